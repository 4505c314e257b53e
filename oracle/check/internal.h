/* What the files of the checker share. */
#ifndef ASSAY_CHECK_INTERNAL_H
#define ASSAY_CHECK_INTERNAL_H

#include <assay/internal/prove.h>
#include <assay/unstable/checker.h>

static inline uint32_t assay_plan_timeout(const assay_plan *plan) {
    return plan->timeout ? plan->timeout : ASSAY_DEFAULT_TIMEOUT;
}

/* ---- terms.c ---- */

/* What a chain of steps has declared so far. */
typedef struct assay_changes {
    unsigned flags; /* ASSAY_CHANGED_... */
    ASSAY_VEC(assay_spec_default) spec_defaults;
} assay_changes;

/* Adds a step's declaration; `after` is the module that it left. */
void assay_changes_add(assay_arena *arena, assay_changes *changes, unsigned flags,
                       const assay_binary *after);
assay_terms assay_terms_of_passes(assay_arena *arena, const assay_options *options,
                                  const assay_changes *changes);
/* For another optimizer, whose flags are all that we know of it. */
assay_terms assay_terms_of_flags(assay_arena *arena, const assay_plan *plan);

/* ---- layout.c ---- */

/* What a step that declares ASSAY_CHANGED_LAYOUT must satisfy. */
bool assay_only_layout_differs(assay_arena *arena, const assay_binary *before,
                               const assay_binary *after);

/* ---- referee.c ---- */

/* The judge and the prover of one chain of modules. */
typedef struct assay_referee {
    assay_arena *arena;
    const assay_plan *plan;
    assay_judge *judge;
    assay_prover *prover;
} assay_referee;

typedef struct assay_contest {
    const assay_binary *before, *after;
    assay_subject *subjects[2];
    assay_terms terms;
    uint32_t inputs; /* as for assay_judge_sample, unless it is proved */
    bool is_searched_anyway;
} assay_contest;

assay_referee assay_referee_start(assay_arena *arena, const assay_plan *plan);
void assay_referee_finish(assay_referee *r);
/* Neither proved nor with a reason, if the plan asks for no proofs. */
assay_proof assay_referee_prove(assay_referee *r, const assay_contest *pair);
/* May take the proof back. */
assay_judgement assay_referee_run(assay_referee *r, const assay_contest *pair, assay_proof *proof);
/* Folds a proof into the result, after its judgement. `where` is put before its reason. */
void assay_add_proof(assay_arena *arena, const assay_plan *plan, assay_check_result *result,
                     const assay_proof *proof, const char *where);

/* ---- steps.c ---- */

/* Runs our pipeline. With a `focus` other than 0, only that step is checked, and the run ends
 * there; `last_rewrite`, which may be NULL, then receives the name of its last rewrite. */
assay_check_result assay_check_steps(assay_arena *arena, const assay_plan *plan,
                                     const assay_binary *input, uint32_t focus,
                                     const char **last_rewrite);

/* ---- command.c ---- */

assay_check_result assay_check_command(assay_arena *arena, const assay_plan *plan,
                                       const assay_binary *input);

/* ---- device.c ---- */

assay_check_result assay_check_device(assay_arena *arena, const assay_plan *plan,
                                      const assay_binary *input);
/* AmberScript that shows the driver's fault, or NULL. */
const char *assay_device_script(assay_arena *arena, const assay_plan *plan,
                                const assay_finding *finding);

/* ---- check.c ---- */

assay_finding *assay_add_finding(assay_arena *arena, assay_check_result *result,
                                 assay_finding_kind kind, const char *detail, const char *message);
/* Folds a judgement into the result. Returns the finding if it differs. */
assay_finding *assay_add_judgement(assay_arena *arena, assay_check_result *result,
                                   const assay_judgement *judgement);
/* Reads and verifies what an optimizer wrote. If that fails, adds a finding and returns NULL. */
const assay_binary *assay_read_output(assay_arena *arena, const assay_plan *plan,
                                      assay_check_result *result, const void *bytes, size_t size);

/* The pipeline's options, and those that the words of the plan's command state. */
assay_options assay_plan_options(const assay_plan *plan);
/* Unless the result has a finding: makes one of a rule that `after` breaks and the input obeys. */
void assay_check_rules(assay_arena *arena, const assay_plan *plan, assay_check_result *result,
                       const assay_binary *after);

#endif
