/* spvOptimizer...: an optimizer is a list of flags. */
#include "run.h"

#include <assay/spirv_tools.h>
#include <stdlib.h>
#include <string.h>

struct spv_optimizer_t {
    spv_target_env env;
    spv_message_consumer consumer;
    char **flags;
    size_t flag_count;
    bool lost_a_flag; /* to lack of memory, in a call that may have no way to say so */
};

static void report(void *user, assay_severity severity, const char *message) {
    const spv_optimizer_t *optimizer = user;
    spv_message_level_t level = severity == ASSAY_SEVERITY_ERROR     ? SPV_MSG_ERROR
                                : severity == ASSAY_SEVERITY_WARNING ? SPV_MSG_WARNING
                                                                     : SPV_MSG_INFO;
    if (optimizer->consumer) optimizer->consumer(level, "", &(spv_position_t){0}, message);
}

spv_optimizer_t *spvOptimizerCreate(spv_target_env env) {
    spv_optimizer_t *optimizer = calloc(1, sizeof *optimizer);
    if (optimizer) optimizer->env = env;
    return optimizer;
}

void spvOptimizerDestroy(spv_optimizer_t *optimizer) {
    if (!optimizer) return;
    for (size_t i = 0; i < optimizer->flag_count; i++) free(optimizer->flags[i]);
    free(optimizer->flags);
    free(optimizer);
}

void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer) {
    optimizer->consumer = consumer;
}

static bool keep_flag(spv_optimizer_t *optimizer, const char *flag) {
    char **flags = realloc(optimizer->flags, (optimizer->flag_count + 1) * sizeof *flags);
    if (!flags) return false;
    optimizer->flags = flags;
    size_t size = strlen(flag) + 1;
    char *copy = malloc(size);
    if (copy) flags[optimizer->flag_count++] = memcpy(copy, flag, size);
    return copy != NULL;
}

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag) {
    assay_context *context = assay_context_create(NULL);
    assay_status status =
        context ? assay_check_flags(context, (const char *[]){flag, NULL}) : ASSAY_OUT_OF_MEMORY;
    if (status == ASSAY_OK && !keep_flag(optimizer, flag)) status = ASSAY_OUT_OF_MEMORY;
    if (status == ASSAY_OUT_OF_MEMORY)
        optimizer->lost_a_flag = true;
    else if (status != ASSAY_OK)
        report(optimizer, ASSAY_SEVERITY_ERROR, assay_context_error(context));
    assay_context_destroy(context);
    return status == ASSAY_OK;
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags,
                                         size_t flag_count) {
    for (size_t i = 0; i < flag_count; i++)
        if (!spvOptimizerRegisterPassFromFlag(optimizer, flags[i])) return false;
    return true;
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer,
                                                                    const char **flags,
                                                                    size_t flag_count) {
    return spvOptimizerRegisterPassFromFlag(optimizer, "--preserve-interface") &&
           spvOptimizerRegisterPassesFromFlags(optimizer, flags, flag_count);
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer) {
    spvOptimizerRegisterPassFromFlag(optimizer, "--legalize-hlsl");
}

void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer) {
    spvOptimizerRegisterPassFromFlag(optimizer, "-O");
}

void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer) {
    spvOptimizerRegisterPassFromFlag(optimizer, "-Os");
}

/* In two blocks, as the real spvBinaryDestroy frees them if it is linked first. */
static spv_binary binary_of(const assay_output *output) {
    size_t size = output->word_count * sizeof *output->words;
    spv_binary binary = malloc(sizeof *binary);
    uint32_t *code = malloc(size);
    assay_compat_record *record = malloc(sizeof *record);
    if (!binary || !code || !record) {
        free(binary);
        free(code);
        free(record);
        return NULL;
    }
    *binary = (spv_binary_t){memcpy(code, output->words, size), output->word_count};
    *record = (assay_compat_record){.object = binary};
    assay_compat_remember(record);
    return binary;
}

spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *binary, size_t word_count,
                             spv_binary *optimized_binary, spv_optimizer_options options) {
    if (!optimizer || !optimized_binary) return SPV_ERROR_INVALID_POINTER;
    *optimized_binary = NULL;
    assay_context *context = optimizer->lost_a_flag ? NULL : assay_context_create(NULL);
    if (!context) return SPV_ERROR_OUT_OF_MEMORY;
    assay_output *output = NULL;
    assay_compat_request request = {optimizer->env,
                                    (const char *const *)optimizer->flags,
                                    optimizer->flag_count,
                                    assay_compat_options_of(options),
                                    {report, optimizer}};
    assay_status status = assay_compat_run(context, &request, binary, word_count, &output);
    if (status == ASSAY_OK) *optimized_binary = binary_of(output);
    assay_context_destroy(context);
    switch (status) {
    case ASSAY_OK: return *optimized_binary ? SPV_SUCCESS : SPV_ERROR_OUT_OF_MEMORY;
    case ASSAY_BAD_INPUT:
    case ASSAY_PAST_LIMIT: return SPV_ERROR_INVALID_BINARY;
    case ASSAY_BAD_USAGE: return SPV_ERROR_INVALID_VALUE;
    case ASSAY_OUT_OF_MEMORY: return SPV_ERROR_OUT_OF_MEMORY;
    default: return SPV_ERROR_INTERNAL;
    }
}
