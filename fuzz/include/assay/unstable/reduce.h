/* The reducer. It is deterministic, and tests only modules that hold the invariants. */
#ifndef ASSAY_REDUCE_H
#define ASSAY_REDUCE_H

#include <assay/unstable/checker.h>

/* Zeroed, it sets no limit. */
typedef struct assay_reduction {
    uint32_t max_tests; /* then the smallest so far is the result */
    uint32_t tests;     /* made so far */
} assay_reduction;

/* `arena` lasts for the call. */
typedef bool assay_interesting(void *user, assay_arena *arena, const assay_binary *candidate);

/* The input must be verified, and interesting. Returns it if nothing smaller is. */
const assay_binary *assay_reduce_module(assay_arena *arena, const assay_binary *input,
                                        unsigned verify_flags, assay_interesting *interesting,
                                        void *user, assay_reduction *reduction);

/* Shrinks the module, the flags and the inputs of what assay_check found, while the finding stays
 * the same. Replaces `*plan` and `*result` by the smaller ones, which live in `arena`: give it a
 * copy of a shared plan, and call assay_blame afterwards. */
void assay_reduce_finding(assay_arena *arena, assay_plan *plan, assay_check_result *result,
                          assay_reduction *reduction);

/* Labels, parameters, OpFunction and OpFunctionEnd are not counted. */
uint32_t assay_body_instructions(const assay_binary *binary);

#endif
