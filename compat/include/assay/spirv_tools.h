/* The optimizer's part of SPIRV-Tools' C interface, with the same binary interface. A program may
 * include <spirv-tools/libspirv.h> in place of this file, but not both. */
#ifndef ASSAY_SPIRV_TOOLS_H
#define ASSAY_SPIRV_TOOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum spv_result_t {
    SPV_SUCCESS = 0,
    SPV_ERROR_INTERNAL = -1,
    SPV_ERROR_OUT_OF_MEMORY = -2,
    SPV_ERROR_INVALID_POINTER = -3,
    SPV_ERROR_INVALID_BINARY = -4,
    SPV_ERROR_INVALID_VALUE = -7
} spv_result_t;

typedef enum spv_message_level_t {
    SPV_MSG_FATAL,
    SPV_MSG_INTERNAL_ERROR,
    SPV_MSG_ERROR,
    SPV_MSG_WARNING,
    SPV_MSG_INFO,
    SPV_MSG_DEBUG
} spv_message_level_t;

typedef enum spv_target_env {
    SPV_ENV_UNIVERSAL_1_0,
    SPV_ENV_VULKAN_1_0,
    SPV_ENV_UNIVERSAL_1_1,
    SPV_ENV_OPENCL_2_1,
    SPV_ENV_OPENCL_2_2,
    SPV_ENV_OPENGL_4_0,
    SPV_ENV_OPENGL_4_1,
    SPV_ENV_OPENGL_4_2,
    SPV_ENV_OPENGL_4_3,
    SPV_ENV_OPENGL_4_5,
    SPV_ENV_UNIVERSAL_1_2,
    SPV_ENV_OPENCL_1_2,
    SPV_ENV_OPENCL_EMBEDDED_1_2,
    SPV_ENV_OPENCL_2_0,
    SPV_ENV_OPENCL_EMBEDDED_2_0,
    SPV_ENV_OPENCL_EMBEDDED_2_1,
    SPV_ENV_OPENCL_EMBEDDED_2_2,
    SPV_ENV_UNIVERSAL_1_3,
    SPV_ENV_VULKAN_1_1,
    SPV_ENV_WEBGPU_0,
    SPV_ENV_UNIVERSAL_1_4,
    SPV_ENV_VULKAN_1_1_SPIRV_1_4,
    SPV_ENV_UNIVERSAL_1_5,
    SPV_ENV_VULKAN_1_2,
    SPV_ENV_UNIVERSAL_1_6,
    SPV_ENV_VULKAN_1_3,
    SPV_ENV_VULKAN_1_4
} spv_target_env;

typedef enum spv_validator_limit {
    spv_validator_limit_max_struct_members,
    spv_validator_limit_max_struct_depth,
    spv_validator_limit_max_local_variables,
    spv_validator_limit_max_global_variables,
    spv_validator_limit_max_switch_branches,
    spv_validator_limit_max_function_args,
    spv_validator_limit_max_control_flow_nesting_depth,
    spv_validator_limit_max_access_chain_indexes,
    spv_validator_limit_max_id_bound
} spv_validator_limit;

typedef struct spv_binary_t {
    uint32_t *code;
    size_t wordCount;
} spv_binary_t, *spv_binary;

typedef struct spv_position_t {
    size_t line, column, index;
} spv_position_t;

typedef struct spv_optimizer_t spv_optimizer_t;
typedef struct spv_optimizer_options_t spv_optimizer_options_t, *spv_optimizer_options;
typedef struct spv_validator_options_t spv_validator_options_t, *spv_validator_options;

typedef void (*spv_message_consumer)(spv_message_level_t level, const char *source,
                                     const spv_position_t *position, const char *message);

/* Each of the three Create functions returns NULL if memory runs out. */
spv_optimizer_t *spvOptimizerCreate(spv_target_env env);
void spvOptimizerDestroy(spv_optimizer_t *optimizer);
void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer);
void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer);
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer);
void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer);
bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag);
bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags,
                                         size_t flag_count);
bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer,
                                                                    const char **flags,
                                                                    size_t flag_count);
/* Leaves the optimizer as it is, so many threads may share one. `options` may be NULL. */
spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *binary, size_t word_count,
                             spv_binary *optimized_binary, spv_optimizer_options options);
void spvBinaryDestroy(spv_binary binary);

spv_optimizer_options spvOptimizerOptionsCreate(void);
void spvOptimizerOptionsDestroy(spv_optimizer_options options);
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool value);
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options,
                                            spv_validator_options value);
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t value);
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool value);
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool value);

spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool value);
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool value);
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool value);
/* These concern rules that Assay never enforces. They reach libSPIRV-Tools, where it is loaded. */
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool value);
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool value);
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool value);
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool value);
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool value);
void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit kind,
                                          uint32_t limit);
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size,
                                                  uint32_t alignment);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size,
                                                 uint32_t alignment);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size,
                                                   uint32_t alignment);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size,
                                                  uint32_t alignment);

#ifdef __cplusplus
}
#endif

#endif
