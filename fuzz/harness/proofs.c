/* The prover's target: no pair may be both proved and shown to differ. AFTER is a mutant of a
 * generated module, or of what -O makes of it, so that the pair needs all that the prover can do
 * and is mostly wrong by a little. */
#include "proofs.h"

#include <assay/internal/prove.h>
#include <assay/unstable/mutate.h>

enum { OPTIMIZES = 1, IS_EXACT = 2, USES_SOLVER = 4 | 8 | 16, SWAPS = 32 | 64, MOST_EDITS = 3 };
/* The solver gets only easy questions, or it would take nearly all of the time. */
enum { SEARCH_EFFORT = 2, WORK_PER_QUESTION = 250000 };

static const assay_binary *binary_of(assay_arena *arena, assay_words words) {
    assay_binary *binary = assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
    assay_binary_check_ids(arena, binary);
    return binary;
}

static const assay_binary *optimized(assay_arena *arena, const assay_binary *binary,
                                     bool is_exact) {
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    if (is_exact) assay_pipeline_add_flag(pipeline, "--exact-floats");
    assay_pipeline_add_flag(pipeline, "-O");
    return binary_of(arena, assay_pipeline_optimize(arena, pipeline, binary, NULL));
}

bool assay_test_prover(assay_arena *arena, assay_case input) {
    uint32_t recipe = input.recipe;
    bool is_exact = recipe & IS_EXACT;
    const assay_binary *before = input.module;
    const assay_binary *start = recipe & OPTIMIZES ? optimized(arena, before, is_exact) : before;
    uint32_t edits = 1 + (recipe >> 8) % MOST_EDITS;
    const assay_binary *after =
        binary_of(arena, assay_mutate(arena, start, NULL, recipe, ASSAY_MUTATE_ANY, edits));
    if ((recipe & SWAPS) == SWAPS) {
        const assay_binary *first = after;
        after = before;
        before = first;
    }
    bool uses_solver = (recipe & USES_SOLVER) == USES_SOLVER && !assay_solver_missing();
    assay_prover *prover =
        assay_prover_create(arena, (assay_prover_options){uses_solver, 1, WORK_PER_QUESTION});
    assay_proof proof = assay_prove(prover, before, after, is_exact);
    assay_prover_close(prover);
    if (!proof.proved) return false;
    assay_judge *judge = assay_judge_create(arena, &(assay_judge_options){.effort = SEARCH_EFFORT});
    assay_subject *original = assay_subject_prepare(judge, arena, before);
    assay_judgement judgement =
        assay_judge_pair(judge, original, assay_subject_prepare(judge, arena, after),
                         &(assay_terms){.exact_floats = is_exact});
    /* Without inputs it is about declarations that no code uses, which only the judge compares. */
    bool is_declared = judgement.difference.kind == ASSAY_DIFFERENCE_INTERFACE &&
                       !judgement.difference.input_count;
    if (judgement.verdict == ASSAY_DIFFERS && !is_declared)
        assay_fail(arena->context, ASSAY_BROKEN, "a pair was proved, and differs: %s",
                   judgement.reason);
    return true;
}
