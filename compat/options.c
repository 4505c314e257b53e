#include "options.h"

#include <stdlib.h>

spv_optimizer_options spvOptimizerOptionsCreate(void) {
    return calloc(1, sizeof(spv_optimizer_options_t));
}

void spvOptimizerOptionsDestroy(spv_optimizer_options options) { free(options); }

void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool value) {
    options->skip_validation = !value;
}

void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options,
                                            spv_validator_options value) {
    options->validator = *value;
}

void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t value) {
    options->max_id_bound = value;
}

void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool value) {
    options->preserve_bindings = value;
}

void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool value) {
    options->preserve_spec_constants = value;
}

spv_validator_options spvValidatorOptionsCreate(void) {
    return calloc(1, sizeof(spv_validator_options_t));
}

void spvValidatorOptionsDestroy(spv_validator_options options) { free(options); }

void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool value) {
    options->before_legalization = value;
}

void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool value) {
    options->relax_logical_pointer = value;
}

void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool value) {
    options->relax_store_struct = value;
}

#define ALWAYS_ALLOWED(name)                                                                       \
    void spvValidatorOptionsSet##name(spv_validator_options options, bool value) {                 \
        (void)options;                                                                             \
        (void)value;                                                                               \
    }
ALWAYS_ALLOWED(AllowLocalSizeId)
ALWAYS_ALLOWED(AllowOffsetTextureOperand)
ALWAYS_ALLOWED(AllowVulkan32BitBitwise)
ALWAYS_ALLOWED(RelaxBlockLayout)
ALWAYS_ALLOWED(ScalarBlockLayout)
ALWAYS_ALLOWED(SkipBlockLayout)
ALWAYS_ALLOWED(UniformBufferStandardLayout)
ALWAYS_ALLOWED(WorkgroupScalarBlockLayout)
