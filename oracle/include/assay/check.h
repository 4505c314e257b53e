/* The oracle as two calls. Each thread needs its own context. */
#ifndef ASSAY_CHECK_H
#define ASSAY_CHECK_H

#include <assay/optimize.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum assay_conclusion {
    ASSAY_CONCLUSION_REFINES = 0, /* no difference on the inputs tried: evidence, not proof */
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

#ifdef __cplusplus
}
#endif

#endif
