#include "test.h"

#include <assay/optimize.h>
#include <assay/unstable/flags.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FLAGS(...) ((const char *[]){__VA_ARGS__, NULL})

static assay_pipeline *pipeline_of(assay_arena *arena, const char *const *flags) {
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    size_t count = 0;
    while (flags[count]) count++;
    assay_pipeline_add_flags(pipeline, flags, count);
    return pipeline;
}

static void assert_refused(assay_arena *arena, const char *flag, const char *message) {
    assert_int_equal(assay_check_flags(arena->context, FLAGS(flag)), ASSAY_BAD_USAGE);
    assert_contains(assay_context_error(arena->context), message);
}

ARENA_TEST(bad_flags_are_refused_by_name) {
    assert_refused(arena, "--no-such-pass", "unknown flag '--no-such-pass'");
    assert_refused(arena, "", "unknown flag");
    assert_refused(arena, "--loop-fusion=0", "--loop-fusion takes a number");
    assert_refused(arena, "--loop-fission=", "--loop-fission takes a number");
    assert_refused(arena, "--strip-debug=1", "--strip-debug takes no value");
    assert_refused(arena, "--merge-blocks=1", "--merge-blocks takes no value");
    assert_refused(arena, "--target-env", "needs a value");
    assert_refused(arena, "--target-env=vulkan9", "vulkan9");
    assert_refused(arena, "--max-id-bound=-1", "--max-id-bound takes a number");
    assert_refused(arena, "--scalar-replacement=many", "--scalar-replacement");
    assert_refused(arena, "--set-spec-const-default-value=1", "'1' is not a pair");
    assert_refused(arena, "--set-spec-const-default-value=1:2 1:3", "1 comes twice");
    assert_refused(arena, "--struct-packing=S:tight", "std140");
}

ARENA_TEST(the_peers_other_spellings_work) {
    uint32_t steps = pipeline_of(arena, FLAGS("-O"))->steps.count;
    assert_int_equal(pipeline_of(arena, FLAGS("--O"))->steps.count, steps);
    assert_true(pipeline_of(arena, FLAGS("--Os"))->options.prefer_size);
    assay_pipeline *empty =
        pipeline_of(arena, FLAGS("--scalar-replacement=", "--reduce-load-size="));
    assert_int_equal(empty->steps.count, 2);
    assert_null(empty->steps.items[0].text);
}

ARENA_TEST(a_value_may_be_the_next_word) {
    assay_pipeline *pipeline = pipeline_of(
        arena, FLAGS("--set-spec-const-default-value", "1:2 3:4", "--target-env", "vulkan1.1"));
    assert_int_equal(pipeline->steps.count, 1);
    assert_string_equal(pipeline->steps.items[0].text, "1:2 3:4");
    assert_int_equal(pipeline->options.target_version, 0x10300);
}

static const char *config_flag(assay_arena *arena, const char *text) {
    char *path = assay_format(arena, "flags-XXXXXX");
    int file = mkstemp(path);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
    return assay_format(arena, "-Oconfig=%s", path);
}

ARENA_TEST(a_file_of_flags_is_read_as_people_save_it) {
    const char *flag = config_flag(arena, "\xEF\xBB\xBF# it's a comment\r\n--strip-debug\t-Os\r\n"
                                          "--set-spec-const-default-value \"1:2 3:4\" # more");
    assay_pipeline *pipeline = pipeline_of(arena, FLAGS(flag));
    unlink(strchr(flag, '=') + 1);
    assert_string_equal(pipeline->steps.items[0].pass->name, "strip-debug");
    assert_true(pipeline->options.prefer_size);
    assert_string_equal(assay_last(&pipeline->steps).text, "1:2 3:4");
}

ARENA_TEST(a_bad_file_of_flags_names_the_line) {
    static const char *const cases[][2] = {
        {"-O\n\n--nope\n", "line 3: unknown flag '--nope'"},
        {"-Oconfig=other", "cannot name another"},
        {"--target-env \"vulkan1.1\n", "line 1: a quote is not closed"}};
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++) {
        const char *flag = config_flag(arena, cases[i][0]);
        assert_refused(arena, flag, cases[i][1]);
        unlink(strchr(flag, '=') + 1);
    }
    assert_refused(arena, "-Oconfig=no/such/file", "no/such/file: cannot open");
}

/* Each row starts with the flag and an example of its value. */
ARENA_TEST(each_flag_does_what_its_row_says) {
    unsigned all = 0;
    const char *row = assay_spirv_opt_table(arena);
    while ((row = strstr(row, "\n| `"))) {
        row += strlen("\n| `");
        int length = (int)strcspn(row, "`");
        const char *flag = assay_format(arena, "%.*s", length, row);
        if (strcmp(flag, "-Oconfig=FILE") != 0) pipeline_of(arena, FLAGS(flag));
        all++;
    }
    assert_true(all > 80);
}

ARENA_TEST(the_manual_has_the_current_table) {
    static const char path[] = ASSAY_SOURCE_DIR "/docs/spirv-opt.md";
    enum { ROOM = 1 << 16 };
    char *page = ASSAY_NEW_ARRAY(arena, char, ROOM);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_in_range(fread(page, 1, ROOM - 1, file), 1, ROOM - 2);
    fclose(file);
    const char *table = assay_spirv_opt_table(arena), *old = strstr(page, "| Flag | State |");
    assert_non_null(old);
    if (!strcmp(old, table)) return;
    if (!getenv("ASSAY_UPDATE_DOCS"))
        fail_msg("%s is stale: run this test with ASSAY_UPDATE_DOCS=1", path);
    file = fopen(path, "wb");
    assert_non_null(file);
    fprintf(file, "%.*s%s", (int)(old - page), page, table);
    assert_int_equal(fclose(file), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_flags_are_refused_by_name),
        cmocka_unit_test(the_peers_other_spellings_work),
        cmocka_unit_test(a_value_may_be_the_next_word),
        cmocka_unit_test(a_file_of_flags_is_read_as_people_save_it),
        cmocka_unit_test(a_bad_file_of_flags_names_the_line),
        cmocka_unit_test(each_flag_does_what_its_row_says),
        cmocka_unit_test(the_manual_has_the_current_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
