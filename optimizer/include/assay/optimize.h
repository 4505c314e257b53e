/* The optimizer as one call: words in, words out. Each thread needs its own context. */
#ifndef ASSAY_OPTIMIZE_H
#define ASSAY_OPTIMIZE_H

#include <assay/context.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum assay_severity {
    ASSAY_SEVERITY_ERROR = 0,   /* why the call fails */
    ASSAY_SEVERITY_WARNING = 1, /* the call goes on */
    ASSAY_SEVERITY_INFO = 2     /* what --print-all and --time-report ask for */
} assay_severity;

typedef struct assay_diagnostics {
    /* Called on the caller's thread. It must return, and must not use the call's context. */
    void (*report)(void *user, assay_severity severity, const char *message);
    void *user;
} assay_diagnostics;

/* Only the library makes these, so a later release may add fields. */
typedef struct assay_output {
    const uint32_t *words;
    size_t word_count;
} assay_output;

/* `flags` are the words of a command line, such as {"-O", "--strip-debug", NULL}. `diagnostics`
 * may be NULL. On failure `*output` is NULL, and assay_context_error also tells the cause. */
assay_status assay_optimize(assay_context *context, const uint32_t *words, size_t word_count,
                            const char *const *flags, const assay_diagnostics *diagnostics,
                            assay_output **output);

/* Tells whether assay_optimize would accept the flags. */
assay_status assay_check_flags(assay_context *context, const char *const *flags);

/* Counts as a call with the output's context. Destroying that releases its outputs too. */
void assay_output_release(assay_output *output);

#ifdef __cplusplus
}
#endif

#endif
