/* Proves that one module refines another on every input, or says why it could not. It never says
 * that they differ: only a run does that. docs/proving.md has the method and what it claims.
 *
 * A prover serves one chain of modules. It remembers the last AFTER, so that costs nothing as the
 * next BEFORE. The same calls in the same order give the same results. */
#ifndef ASSAY_PROVE_H
#define ASSAY_PROVE_H

#include <assay/unstable/binary.h>
#include <assay/unstable/inputs.h>

typedef struct assay_prover assay_prover;

typedef struct assay_prover_options {
    bool uses_solver;
    uint32_t effort;            /* multiplies the budgets of work; 0 means 1 */
    uint32_t work_per_question; /* for the solver, in its units; 0 is the default */
    /* For exported functions: what the solver leaves open is tried on all inputs, if they have no
     * more bits than this, at most 32. No budget limits that. */
    unsigned exhaustive_bits;
    bool is_hurried; /* it gives up where a few runs would be quicker */
} assay_prover_options;

typedef struct assay_proof {
    bool proved;
    bool as_reals;          /* it relies on Vulkan's float permissions */
    bool used_solver;       /* it relies on the solver */
    bool tried_every_input; /* for some part of it */
    const char *reason;     /* unless proved: one line, in the prover's arena */
} assay_proof;

/* NULL if the solver can be opened, or else what to install. */
const char *assay_solver_missing(void);

/* The prover lives in `arena`. If it uses the solver, it must be closed. */
assay_prover *assay_prover_create(assay_arena *arena, assay_prover_options options);
void assay_prover_close(assay_prover *prover);

/* The ids of both modules must have been checked. Unless `exact_floats`, the two may be equal only
 * as real expressions. */
assay_proof assay_prove(assay_prover *prover, const assay_binary *before, const assay_binary *after,
                        bool exact_floats);

/* After a proof has failed: inputs on which the solver thinks that the modules may differ, in the
 * prover's arena. Each call gives another guess; false when there are no more. */
bool assay_prover_guess(assay_prover *prover, const assay_input **inputs, uint32_t *count);

#endif
