/* The optimizer's quick answer about memory is its full answer, on generated modules. */
#include "test.h"

#include "../../../optimizer/analysis/effects.h"
#include <assay/unstable/generate.h>

enum { SEEDS = 400 };

ARENA_TEST(memory_effects_are_those_among_all_effects) {
    unsigned kinds_seen = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        assay_arena *own = assay_arena_create(arena->context);
        assay_words words = assay_generate(own, seed, NULL);
        assay_module *m = assay_module_load(
            own, assay_binary_read(own, words.items, words.count * sizeof(uint32_t)));
        assay_foreach_func (f, m) {
            assay_foreach_block (block, f) {
                assay_foreach_inst (inst, block) {
                    if (inst->opcode != SpvOpLoad && inst->opcode != SpvOpStore) continue;
                    unsigned quick = assay_memory_effects(m, inst);
                    assert_int_equal(quick, assay_effects(m, inst) &
                                                (ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED));
                    kinds_seen |= quick;
                }
            }
        }
        assay_arena_destroy(own);
    }
    assert_int_equal(kinds_seen, ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_effects_are_those_among_all_effects)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
