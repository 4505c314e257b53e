#include "shader_text.h"
#include <assay/unstable/array_refs.h>

/* Declares %y, a Private float[outer][3][4]. */
static assay_module *with_array(assay_arena *arena, const char *outer, const char *body) {
    const char *globals = assay_format(arena,
                                       "%%i = OpUndef %%int\n%%n = %s\n%%row = OpTypeArray %%float "
                                       "%%i4\n%%plane = OpTypeArray %%row %%i3\n"
                                       "%%cube = OpTypeArray %%plane %%n\n%%p0 = OpTypePointer "
                                       "Private %%cube\n%%p1 = OpTypePointer Private %%plane\n"
                                       "%%p2 = OpTypePointer Private %%row\n%%p3 = OpTypePointer "
                                       "Private %%float\n%%y = OpVariable %%p0 Private\n"
                                       "%%takes = OpTypeFunction %%void %%p0",
                                       outer);
    return load_shader(
        arena, (shader_text){body, globals, "OpDecorate %y RelaxedPrecision",
                             .functions =
                                 "%f = OpFunction %void None %takes\n%param = OpFunctionParameter "
                                 "%p0\n%b = OpLabel\nOpReturn\nOpFunctionEnd"});
}

static const char *ranges(assay_arena *arena, const assay_module *m, unsigned flags) {
    const assay_array_refs *refs = assay_find_array_refs(arena, m, inst_named(m, "y"), flags);
    assay_element_ranges found = assay_referenced_ranges(arena, refs, 8);
    assay_text text = {0};
    assay_text_printf(arena, &text, "%s", found.is_exact ? "" : "~");
    assay_foreach (const assay_element_range, range, &found.list)
        assay_text_printf(arena, &text, "%llu-%lld ", (unsigned long long)range->first,
                          range->last == ASSAY_NO_LAST_ELEMENT ? -1 : (long long)range->last);
    return text.items;
}

#define TWO "OpConstant %int 2"
#define READ(indices) "%p = OpAccessChain %p3 %y " indices "\n%x = OpLoad %float %p\n"

ARENA_TEST(constant_dynamic_and_whole_references) {
    assert_string_equal(ranges(arena, with_array(arena, TWO, READ("%i1 %i %i3")), 0),
                        "15-15 19-19 23-23 ");
    assert_string_equal(ranges(arena, with_array(arena, TWO, READ("%i %i1 %i")), 0), "4-7 16-19 ");
    assert_string_equal(
        ranges(arena,
               with_array(arena, TWO, "%p = OpAccessChain %p1 %y %i1\n%x = OpLoad %plane %p"), 0),
        "12-23 ");
    assert_string_equal(ranges(arena,
                               with_array(arena, TWO,
                                          "%q = OpAccessChain %p1 %y %i1\n%p = OpAccessChain %p3 "
                                          "%q %i0 %i2\n%x = OpLoad %float %p"),
                               0),
                        "14-14 ");
    assert_string_equal(ranges(arena, with_array(arena, TWO, "%x = OpFunctionCall %void %f %y"), 0),
                        "0-23 ");
}

ARENA_TEST(declarations_are_no_references) {
    assay_module *m = with_array(arena, TWO, "");
    static const char *const names[] = {"y", "param", "in"};
    for (size_t i = 0; i < ASSAY_COUNT(names); i++)
        assert_false(assay_find_array_refs(arena, m, inst_named(m, names[i]), 0)->is_referenced);
}

ARENA_TEST(a_store_is_a_reference_but_no_read) {
    assay_module *m =
        with_array(arena, TWO, "%p = OpAccessChain %p3 %y %i0 %i0 %i1\nOpStore %p %f1");
    assert_string_equal(ranges(arena, m, 0), "1-1 ");
    assert_string_equal(ranges(arena, m, ASSAY_ONLY_READS), "");
}

ARENA_TEST(size_costs_nothing) {
    const char *huge = "OpConstant %int 2000000000", *unknown = "OpSpecConstant %int 2";
    assert_string_equal(ranges(arena, with_array(arena, huge, READ("%i %i %i")), 0),
                        "0-23999999999 ");
    assert_string_equal(ranges(arena, with_array(arena, unknown, READ("%i %i %i")), 0), "0--1 ");
    assert_string_equal(ranges(arena, with_array(arena, unknown, READ("%i4 %i0 %i")), 0), "48-51 ");
    assay_module *m = with_array(arena, huge, READ("%i %i0 %i1"));
    assert_contains(ranges(arena, m, 0), "~1-1 13-13 ");
    const assay_array_refs *refs = assay_find_array_refs(arena, m, inst_named(m, "y"), 0);
    assert_true(assay_element_is_referenced(refs, 12000000001));
    assert_false(assay_element_is_referenced(refs, 12000000002));
}

/* Returns the elements of float[2][3][4] that a random access marks. */
static uint32_t add_random_access(assay_arena *arena, assay_text *body, int number,
                                  uint64_t *seed) {
    static const uint32_t sizes[] = {2, 3, 4}, strides[] = {12, 4, 1};
    static const char *const types[] = {"plane", "row", "float"};
    uint32_t depth = assay_random(seed) % 4 ? 3 : 1 + assay_random(seed) % 2, marked = 0xFFFFFF;
    assay_text_printf(arena, body, "%%at%d = OpAccessChain %%p%u %%y", number, depth);
    for (uint32_t d = 0; d < depth; d++) {
        uint32_t position = assay_random(seed) % (sizes[d] + 1);
        assay_text_printf(arena, body, position == sizes[d] ? " %%i" : " %%i%u", position);
        for (uint32_t e = 0; e < 24 && position < sizes[d]; e++)
            if (e / strides[d] % sizes[d] != position) marked &= ~(1u << e);
    }
    assay_text_printf(arena, body, "\n%%x%d = OpLoad %%%s %%at%d\n", number, types[depth - 1],
                      number);
    return marked;
}

ARENA_TEST(queries_and_ranges_agree_with_a_bit_set) {
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        assay_text body = {0};
        uint32_t expected = 0, listed = 0;
        for (int i = 0; i <= round % 6; i++) expected |= add_random_access(arena, &body, i, &seed);
        assay_module *m = with_array(arena, TWO, body.items);
        const assay_array_refs *refs = assay_find_array_refs(arena, m, inst_named(m, "y"), 0);
        for (uint32_t e = 0; e < 24; e++)
            assert_int_equal(assay_element_is_referenced(refs, e), expected >> e & 1);
        assert_int_equal(
            assay_sub_array_is_referenced(refs, (uint64_t[]){ASSAY_ANY_POSITION, 1}, 2),
            (expected & 0x0F00F0) != 0);
        assay_element_ranges found = assay_referenced_ranges(arena, refs, 100);
        assay_foreach (const assay_element_range, range, &found.list) {
            assert_true(range == found.list.items || range[-1].last + 1 < range->first);
            listed |= (2u << range->last) - (1u << range->first);
        }
        assert_int_equal(listed, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_dynamic_and_whole_references),
        cmocka_unit_test(declarations_are_no_references),
        cmocka_unit_test(a_store_is_a_reference_but_no_read),
        cmocka_unit_test(size_costs_nothing),
        cmocka_unit_test(queries_and_ranges_agree_with_a_bit_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
