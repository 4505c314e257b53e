/* The AmberScript reader and its expectations, on scripts that run no shader. */
#include "test.h"
#include <assay/unstable/amber.h>

typedef struct reading {
    assay_arena *arena;
    const char *text;
    size_t size;
    assay_amber_result result;
} reading;

static const char *refuse(void *user, assay_arena *arena, const assay_job *job) {
    (void)user, (void)arena, (void)job;
    return "not run";
}

static void read_and_run(void *argument) {
    reading *r = argument;
    assay_amber *script =
        assay_amber_parse(r->arena, r->text, r->size, &(assay_amber_options){.max_bytes = 1 << 16});
    r->result = assay_amber_run(r->arena, script, (assay_executor){refuse});
}

/* "met", or the first failure, reason or error. */
static const char *verdict(assay_arena *arena, const char *body) {
    reading r = {arena, assay_format(arena, "#!amber\n%s", body)};
    r.size = strlen(r.text);
    if (assay_try(arena->context, read_and_run, &r) != ASSAY_OK)
        return assay_context_error(arena->context);
    if (r.result.failed) return r.result.failures.items[0];
    return r.result.inconclusive   ? r.result.inconclusive
           : r.result.expectations ? "met"
                                   : "nothing expected";
}

#define assert_met(body) assert_string_equal(verdict(arena, body), "met")

ARENA_TEST(layouts_pad_as_glsl_does) {
    assert_met("BUFFER b DATA_TYPE vec3<int32> DATA 1 2 3 4 5 6 END\nEXPECT b IDX 16 EQ 4 5 6");
    assert_met("BUFFER b DATA_TYPE vec3<int32> DATA 1 2 3 4 5 6 END\nEXPECT b IDX 0 EQ 1 2 3 4");
    assert_met("BUFFER b DATA_TYPE mat2x2<float> STD140 DATA 1 2 3 4 END\nEXPECT b IDX 16 EQ 3 4");
    assert_met("BUFFER b DATA_TYPE mat2x2<float> DATA 1 2 3 4 END\nEXPECT b IDX 8 EQ 3 4");
    assert_met("BUFFER b DATA_TYPE uint8[] STD140 SIZE 3 SERIES_FROM 254 INC_BY 1\nEXPECT b IDX 16 "
               "EQ 255 0");
}

ARENA_TEST(comparisons_can_fail) {
    const char *floats = "BUFFER b DATA_TYPE float DATA 1.5 nan END\nEXPECT b IDX %s";
    assert_met(assay_format(arena, floats, "0 TOLERANCE 0.1 EQ 1.59 nan"));
    assert_met(assay_format(arena, floats, "0 TOLERANCE 10% EQ 1.65"));
    assert_contains(verdict(arena, assay_format(arena, floats, "0 TOLERANCE 0.1 EQ 1.61")),
                    "line 3: b at byte 0 is 1.5");
    assert_contains(verdict(arena, assay_format(arena, floats, "4 TOLERANCE 9 EQ 0")), "is nan");
    assert_contains(verdict(arena, assay_format(arena, floats, "0 LT 1.5")), "expected LT 1.5");
    assert_met("BUFFER b DATA_TYPE int64 DATA -0x7fffffffffffffff END\nEXPECT b IDX 0 GT "
               "-9223372036854775808");
    assert_contains(
        verdict(arena, "BUFFER b DATA_TYPE uint64 SIZE 1 FILL -1\nEXPECT b IDX 0 EQ -2"),
        "is 18446744073709551615");
}

ARENA_TEST(buffers_and_images_compare) {
    const char *two =
        "BUFFER a DATA_TYPE int16 SIZE 4 FILL 3\nBUFFER b DATA_TYPE int16 SIZE 4 FILL 1\n%s";
    assert_contains(verdict(arena, assay_format(arena, two, "EXPECT a EQ_BUFFER b")),
                    "is 3, but b has 1");
    assert_met(assay_format(arena, two, "REPEAT 2\nCOPY a TO b\nEXPECT a EQ_BUFFER b\nEND"));
    assert_met(assay_format(arena, two, "EXPECT a RMSE_BUFFER b TOLERANCE 2"));
    assert_contains(
        verdict(arena, assay_format(arena, two, "EXPECT a RMSE_BUFFER b TOLERANCE 1.9")), "error");
    assert_contains(verdict(arena, "IMAGE i FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2 FILL 7\n"
                                   "EXPECT i IDX 1 1 SIZE 1 1 EQ_RGBA 7 7 8 7"),
                    "at 1, 1 has B = 7");
}

ARENA_TEST(text_as_people_save_it) {
    assert_met("BUFFER b \\ \r\n\tDATA_TYPE int8 DATA # one\r\n-1#two\r\nEND\r\n\r\nEXPECT b IDX 0 "
               "EQ -1\r\n");
    assert_true(assay_is_amber("\xef\xbb\xbf#!amber", 10));
}

ARENA_TEST(errors_name_the_line) {
    assert_contains(verdict(arena, "\nBUFER b"), "line 3: unknown command 'BUFER'");
    assert_contains(verdict(arena, "SHADER compute s GLSL\nvoid main() {}\n"),
                    "line 2: this block has no END");
    assert_contains(verdict(arena, "EXPECT b IDX 0 EQ 1"), "no buffer is named 'b'");
    assert_contains(verdict(arena, "BUFFER b DATA_TYPE int32 SIZE 1 FILL 0.5"),
                    "expected an integer");
    assert_contains(verdict(arena, "BUFFER b DATA_TYPE int32 SIZE 1 FILL 0\nEXPECT b IDX 1 EQ 0"),
                    "pass the end");
    assert_contains(verdict(arena, "BUFFER b DATA_TYPE int32 SIZE 4000000000 FILL 0"), "limit");
    assert_contains(verdict(arena, "BUFFER b DATA_TYPE int32 SIZE 1 FILE TEXT x"),
                    "cannot be read");
    assert_contains(verdict(arena, "PIPELINE graphics p\nEND"), "not supported");
}

ARENA_TEST(every_prefix_is_read_or_refused) {
    const char *text =
        "#!amber\nSHADER multi s SPIRV-HEX TARGET_ENV spv1.3\n0x03\nEND\n"
        "BUFFER b DATA_TYPE mat3x2<double> STD140 DATA 1 2 END\n"
        "PIPELINE compute p\nATTACH s TYPE compute ENTRY_POINT m SPECIALIZE 1 AS float 2\n"
        "BIND BUFFER_ARRAY b b AS storage DESCRIPTOR_SET 0 BINDING 1 DESCRIPTOR_RANGE -1 8\n"
        "SUBGROUP s\nREQUIRED_SIZE 8\nEND\nEND\nDERIVE_PIPELINE q FROM p\nEND\n"
        "EXPECT b IDX 0 TOLERANCE 1 2% EQ 1 2";
    for (size_t size = 0; size <= strlen(text); size++) {
        reading r = {arena, text, size};
        assay_status status = assay_try(arena->context, read_and_run, &r);
        if (status != ASSAY_OK) assert_contains(assay_context_error(arena->context), "line ");
        if (size == strlen(text)) assert_int_equal(r.result.expectations, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_pad_as_glsl_does),
        cmocka_unit_test(comparisons_can_fail),
        cmocka_unit_test(buffers_and_images_compare),
        cmocka_unit_test(text_as_people_save_it),
        cmocka_unit_test(errors_name_the_line),
        cmocka_unit_test(every_prefix_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
