#include "run.h"

#include <assay/spirv_tools.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef ASSAY_HAS_ORACLE
#include <assay/check.h>
#include <stdatomic.h>
#endif

enum { MOST_OPTION_FLAGS = 6 };

/* Only the newest SPIR-V that the environment accepts matters here. */
static const char *target_flag(spv_target_env env) {
    switch (env) {
    case SPV_ENV_UNIVERSAL_1_1: return "--target-env=spv1.1";
    case SPV_ENV_UNIVERSAL_1_2:
    case SPV_ENV_OPENCL_2_2:
    case SPV_ENV_OPENCL_EMBEDDED_2_2: return "--target-env=spv1.2";
    case SPV_ENV_UNIVERSAL_1_3:
    case SPV_ENV_VULKAN_1_1: return "--target-env=spv1.3";
    case SPV_ENV_UNIVERSAL_1_4:
    case SPV_ENV_VULKAN_1_1_SPIRV_1_4: return "--target-env=spv1.4";
    case SPV_ENV_UNIVERSAL_1_5:
    case SPV_ENV_VULKAN_1_2: return "--target-env=spv1.5";
    default: return env >= SPV_ENV_UNIVERSAL_1_6 ? "--target-env=spv1.6" : "--target-env=spv1.0";
    }
}

static void say(const assay_compat_request *request, assay_severity severity, const char *message) {
    request->diagnostics.report(request->diagnostics.user, severity, message);
}

#ifdef ASSAY_HAS_ORACLE
static atomic_bool a_check_failed;

/* glslang prints the message of a failed run, writes the module as it was, and exits with 0. So, as
 * a sanitizer does, a check that was asked for has the last word on the exit status. */
__attribute__((destructor)) static void fail_at_exit(void) {
    if (!a_check_failed) return;
    fflush(NULL);
    _Exit(EXIT_FAILURE);
}

static assay_status check(assay_context *context, const assay_compat_request *request,
                          const char *const *flags, const uint32_t *words, size_t word_count,
                          bool is_strict) {
    assay_conclusion conclusion;
    assay_status status =
        assay_check_passes(context, words, word_count, flags, &request->diagnostics, &conclusion);
    if (status == ASSAY_OK && conclusion == ASSAY_CONCLUSION_REFINES) return status;
    if (status == ASSAY_OK && conclusion == ASSAY_CONCLUSION_INCONCLUSIVE) {
        say(request, is_strict ? ASSAY_SEVERITY_ERROR : ASSAY_SEVERITY_WARNING,
            "ASSAY_CHECK: the check is inconclusive");
        if (!is_strict) return status;
    }
    a_check_failed = true;
    return status == ASSAY_OK ? ASSAY_BROKEN : status;
}
#endif

static assay_status check_if_asked(assay_context *context, const assay_compat_request *request,
                                   const char *const *flags, const uint32_t *words,
                                   size_t word_count) {
    const char *wish = getenv("ASSAY_CHECK");
    if (!wish || !*wish || strcmp(wish, "0") == 0) return ASSAY_OK;
#ifdef ASSAY_HAS_ORACLE
    return check(context, request, flags, words, word_count, strcmp(wish, "strict") == 0);
#else
    (void)context, (void)flags, (void)words, (void)word_count;
    say(request, ASSAY_SEVERITY_ERROR,
        "ASSAY_CHECK is set, but this library was built without the oracle");
    return ASSAY_BAD_USAGE;
#endif
}

assay_status assay_compat_run(assay_context *context, const assay_compat_request *request,
                              const uint32_t *words, size_t word_count, assay_output **output) {
    const char **flags = calloc(MOST_OPTION_FLAGS + request->flag_count + 1, sizeof *flags);
    if (!flags) return ASSAY_OUT_OF_MEMORY;
    const assay_compat_options *options = &request->options;
    if (options->is_unknown)
        say(request, ASSAY_SEVERITY_WARNING,
            "the options cannot be read, so all bindings and specialization constants are kept; "
            "link Assay's library before libSPIRV-Tools");
    char bound[sizeof "--max-id-bound=4294967295"];
    snprintf(bound, sizeof bound, "--max-id-bound=%lu", (unsigned long)options->max_id_bound);
    size_t count = 0;
    /* That a module suits the environment is a matter of validation. */
    flags[count++] = options->skip_validation ? "--skip-validation"
                                              : target_flag((spv_target_env)request->environment);
    if (options->max_id_bound) flags[count++] = bound;
    if (options->preserve_bindings) flags[count++] = "--preserve-bindings";
    if (options->preserve_spec_constants) flags[count++] = "--preserve-spec-constants";
    if (options->relaxed.before_legalization || options->relaxed.logical_pointer ||
        options->relaxed.store_struct)
        flags[count++] = "--before-hlsl-legalization";
    for (size_t i = 0; i < request->flag_count; i++) flags[count++] = request->flags[i];

    assay_status status = check_if_asked(context, request, flags, words, word_count);
    if (status == ASSAY_OK)
        status = assay_optimize(context, words, word_count, flags, &request->diagnostics, output);
    free(flags);
    return status;
}
