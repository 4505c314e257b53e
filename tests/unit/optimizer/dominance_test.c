/* Dominators of random graphs, irreducible ones included, against their definition. */
#include "test.h"

#include <assay/unstable/pass.h>

enum { MOST_BLOCKS = 14, GRAPHS = 500 };

static assay_func *random_function(assay_arena *arena, uint64_t *state) {
    assay_module *m = assay_module_create(arena, 0x10000);
    assay_id type = assay_void_type(m);
    assay_func *f = assay_add_func(m, type, 0, assay_intern(m, SpvOpTypeFunction, 0, &type, 1));
    assay_block *blocks[MOST_BLOCKS];
    uint32_t count = 2 + assay_random(state) % (MOST_BLOCKS - 1);
    for (uint32_t i = 0; i < count; i++) blocks[i] = assay_add_block(m, f, NULL);
    for (uint32_t i = 0; i < count; i++) {
        assay_id a = blocks[1 + assay_random(state) % (count - 1)]->id;
        assay_id b = blocks[1 + assay_random(state) % (count - 1)]->id;
        if (assay_random(state) % 8 == 0)
            assay_emit_at_end(m, blocks[i], SpvOpReturn, 0, NULL, 0);
        else
            assay_emit_at_end(m, blocks[i], SpvOpBranchConditional, 0,
                              ASSAY_WORDS(assay_const_bool(m, true), a, b));
    }
    return f;
}

/* Sets the scratch of each block that the entry leads to without passing `avoided`. */
static void mark_reached(assay_func *f, const assay_block *avoided) {
    assay_foreach_block (block, f) block->scratch = block == f->entry && block != avoided;
    for (unsigned round = 0; round < MOST_BLOCKS; round++) {
        assay_foreach_block (block, f) {
            assay_foreach_successor (target, block) {
                assay_block *next = assay_block_of(f->module, target->word);
                if (block->scratch && !next->scratch) next->scratch = next != avoided;
            }
        }
    }
}

ARENA_TEST(a_dominator_is_on_every_path) {
    uint64_t state = 1;
    for (unsigned i = 0; i < GRAPHS; i++) {
        assay_func *f = random_function(arena, &state);
        assay_require(f, ASSAY_DOMINANCE);
        mark_reached(f, NULL);
        assay_foreach_block (block, f) assert_int_equal(block->reachable, block->scratch);
        assay_foreach_block (a, f) {
            mark_reached(f, a);
            assay_foreach_block (b, f) {
                assert_int_equal(assay_dominates(a, b), b->reachable && !b->scratch);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_dominator_is_on_every_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
