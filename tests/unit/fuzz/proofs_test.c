/* The prover's fuzz target, on fixed seeds. */
#include "../../../fuzz/harness/proofs.h"
#include "test.h"

#include <assay/unstable/generate.h>

enum { PAIRS = 200, SIZE = 40, A_SOLVER_BIT = 4 };

ARENA_TEST(no_mutant_is_both_proved_and_different) {
    unsigned proved = 0;
    for (uint64_t seed = 0; seed < PAIRS; seed++) {
        assay_arena *own = assay_arena_create(arena->context);
        uint64_t random = seed;
        assay_words words = assay_generate(own, seed, &(assay_gen_options){.size = SIZE});
        const assay_binary *module =
            assay_binary_read(own, words.items, words.count * sizeof(uint32_t));
        proved += assay_test_prover(
            own, (assay_case){module, assay_random(&random) & ASSAY_RECIPE_MASK & ~A_SOLVER_BIT});
        assay_arena_destroy(own);
    }
    assert_in_range(proved, PAIRS / 10, PAIRS * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_mutant_is_both_proved_and_different)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
