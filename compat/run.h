/* One run of an optimizer, for the C and the C++ interface alike. */
#ifndef ASSAY_COMPAT_RUN_H
#define ASSAY_COMPAT_RUN_H

#include "records.h"
#include <assay/optimize.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct assay_compat_request {
    int environment; /* an spv_target_env */
    const char *const *flags;
    size_t flag_count;
    assay_compat_options options;
    assay_diagnostics diagnostics;
} assay_compat_request;

/* assay_optimize, after the check that the variable ASSAY_CHECK may ask for. */
assay_status assay_compat_run(assay_context *context, const assay_compat_request *request,
                              const uint32_t *words, size_t word_count, assay_output **output);

#ifdef __cplusplus
}
#endif

#endif
