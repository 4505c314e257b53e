/* What a campaign's board counts. */
#include "test.h"

#include "../../../fuzz/campaign/internal.h"
#include <assay/unstable/generate.h>

static uint64_t runs_counted(assay_arena *arena, bool has_engine) {
    static const uint64_t seeds[] = {1, 1, 1, 2, 1};
    assay_board *board = ASSAY_NEW(arena, assay_board);
    board->has_engine = has_engine;
    assay_plan plan = {.inputs_per_step = 1, .inputs_end_to_end = 1};
    assay_plan_set_flags(arena, &plan, (const char *[]){"--simplify"}, 1);
    for (size_t i = 0; i < ASSAY_COUNT(seeds); i++) {
        assay_words words = assay_generate(arena, seeds[i], &(assay_gen_options){.size = 10});
        assay_check_case(arena, &plan,
                         assay_binary_read(arena, words.items, words.count * sizeof(uint32_t)),
                         board);
    }
    assert_int_equal(board->valid, board->runs);
    return board->runs;
}

ARENA_TEST(an_input_that_an_engine_repeats_is_one_run) {
    assert_int_equal(runs_counted(arena, true), 2);
    assert_int_equal(runs_counted(arena, false), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_that_an_engine_repeats_is_one_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
