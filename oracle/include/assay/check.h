/* The oracle. Each thread needs its own context. */
#ifndef ASSAY_CHECK_H
#define ASSAY_CHECK_H

#include <assay/optimize.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum assay_conclusion {
    ASSAY_CONCLUSION_REFINES = 0, /* proved, or no difference on the inputs tried */
    ASSAY_CONCLUSION_FINDING = 1,
    ASSAY_CONCLUSION_INCONCLUSIVE = 2
} assay_conclusion;

/* Optimizes as assay_optimize would, and audits and judges each pass. A finding is reported as an
 * error, and the reason for an inconclusive result as a warning; the status is ASSAY_OK for both.
 * With any other status, the result is inconclusive. */
assay_status assay_check_passes(assay_context *context, const uint32_t *words, size_t word_count,
                                const char *const *flags, const assay_diagnostics *diagnostics,
                                assay_conclusion *conclusion);

/* Judges whether `after` refines `before`. `flags` may be NULL; they run no pass, and only say what
 * `after` promises, as --preserve-bindings does. */
assay_status assay_check_refinement(assay_context *context, const uint32_t *before,
                                    size_t before_count, const uint32_t *after, size_t after_count,
                                    const char *const *flags, const assay_diagnostics *diagnostics,
                                    assay_conclusion *conclusion);

/* How hard to try for a proof. With the solver, which is opened at run time, what is neither proved
 * nor a finding is inconclusive; if it is missing, the status is ASSAY_BAD_USAGE. */
typedef enum assay_proof_method {
    ASSAY_PROVE_WITHOUT_SOLVER = 0,
    ASSAY_PROVE_WITH_SOLVER = 1
} assay_proof_method;

typedef enum assay_proof_result {
    ASSAY_NOT_PROVED = 0,
    ASSAY_PROVED = 1,         /* for all inputs, by bits */
    ASSAY_PROVED_AS_REALS = 2 /* the same, with some floats equal only as real expressions */
} assay_proof_result;

/* The two calls above, which also tell whether the conclusion is proved. If it is not, and there is
 * no finding, the first step that was not proved is reported as a warning. */
assay_status assay_prove_passes(assay_context *context, const uint32_t *words, size_t word_count,
                                const char *const *flags, assay_proof_method method,
                                const assay_diagnostics *diagnostics, assay_conclusion *conclusion,
                                assay_proof_result *proof);
assay_status assay_prove_refinement(assay_context *context, const uint32_t *before,
                                    size_t before_count, const uint32_t *after, size_t after_count,
                                    const char *const *flags, assay_proof_method method,
                                    const assay_diagnostics *diagnostics,
                                    assay_conclusion *conclusion, assay_proof_result *proof);

#ifdef __cplusplus
}
#endif

#endif
