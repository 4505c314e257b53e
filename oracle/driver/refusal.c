/* What a device must not be given. Vulkan does not check, and a driver may crash instead. */
#include "driver.h"

#include <assay/unstable/analysis.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

static bool has_subgroup_operations(const assay_driver *d, VkSubgroupFeatureFlags operations) {
    return d->subgroups.supportedOperations & operations;
}

static bool has_capability(const assay_driver *d, uint32_t capability) {
    const VkPhysicalDeviceFeatures *core = &d->features.features;
    switch (capability) {
    case SpvCapabilityMatrix:
    case SpvCapabilityShader:
    case SpvCapabilityImage1D:
    case SpvCapabilitySampled1D:
    case SpvCapabilityImageQuery:
    case SpvCapabilityStorageImageExtendedFormats:
    case SpvCapabilityDenormPreserve:
    case SpvCapabilityDenormFlushToZero:
    case SpvCapabilitySignedZeroInfNanPreserve:
    case SpvCapabilityRoundingModeRTE:
    case SpvCapabilityRoundingModeRTZ: return true;
    case SpvCapabilityClipDistance: return core->shaderClipDistance;
    case SpvCapabilityCullDistance: return core->shaderCullDistance;
    case SpvCapabilityGeometry: return core->geometryShader;
    case SpvCapabilityMeshShadingEXT: return d->mesh.meshShader;
    case SpvCapabilityDerivativeControl: return true;
    case SpvCapabilityDemoteToHelperInvocation: return d->features13.shaderDemoteToHelperInvocation;
    case SpvCapabilitySampledImageArrayDynamicIndexing:
        return core->shaderSampledImageArrayDynamicIndexing;
    case SpvCapabilitySampledImageArrayNonUniformIndexing:
        return d->features12.shaderSampledImageArrayNonUniformIndexing;
    case SpvCapabilityUniformBufferArrayNonUniformIndexing:
        return d->features12.shaderUniformBufferArrayNonUniformIndexing;
    case SpvCapabilityFloat64: return core->shaderFloat64;
    case SpvCapabilityInt64: return core->shaderInt64;
    case SpvCapabilityInt16: return core->shaderInt16;
    case SpvCapabilityStorageImageMultisample: return core->shaderStorageImageMultisample;
    case SpvCapabilityStorageImageReadWithoutFormat:
        return core->shaderStorageImageReadWithoutFormat;
    case SpvCapabilityStorageImageWriteWithoutFormat:
        return core->shaderStorageImageWriteWithoutFormat;
    case SpvCapabilityUniformBufferArrayDynamicIndexing:
        return core->shaderUniformBufferArrayDynamicIndexing;
    case SpvCapabilityStorageBufferArrayDynamicIndexing:
        return core->shaderStorageBufferArrayDynamicIndexing;
    case SpvCapabilityStorageBuffer16BitAccess: return d->features11.storageBuffer16BitAccess;
    case SpvCapabilityUniformAndStorageBuffer16BitAccess:
        return d->features11.uniformAndStorageBuffer16BitAccess;
    case SpvCapabilityStoragePushConstant16: return d->features11.storagePushConstant16;
    case SpvCapabilityVariablePointersStorageBuffer:
        return d->features11.variablePointersStorageBuffer;
    case SpvCapabilityVariablePointers: return d->features11.variablePointers;
    case SpvCapabilityFloat16: return d->features12.shaderFloat16;
    case SpvCapabilityInt8: return d->features12.shaderInt8;
    case SpvCapabilityInt64Atomics: return d->features12.shaderBufferInt64Atomics;
    case SpvCapabilityStorageBuffer8BitAccess: return d->features12.storageBuffer8BitAccess;
    case SpvCapabilityUniformAndStorageBuffer8BitAccess:
        return d->features12.uniformAndStorageBuffer8BitAccess;
    case SpvCapabilityStoragePushConstant8: return d->features12.storagePushConstant8;
    case SpvCapabilityShaderNonUniform:
    case SpvCapabilityRuntimeDescriptorArray: return d->features12.runtimeDescriptorArray;
    case SpvCapabilityStorageBufferArrayNonUniformIndexing:
        return d->features12.shaderStorageBufferArrayNonUniformIndexing;
    case SpvCapabilityVulkanMemoryModel: return d->features12.vulkanMemoryModel;
    case SpvCapabilityVulkanMemoryModelDeviceScope:
        return d->features12.vulkanMemoryModelDeviceScope;
    case SpvCapabilityDotProduct:
    case SpvCapabilityDotProductInputAll:
    case SpvCapabilityDotProductInput4x8Bit:
    case SpvCapabilityDotProductInput4x8BitPacked: return d->features13.shaderIntegerDotProduct;
    case SpvCapabilityCooperativeMatrixKHR: return d->matrix_product_count;
    case SpvCapabilityGroupNonUniform: return true;
    case SpvCapabilityGroupNonUniformVote:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_VOTE_BIT);
    case SpvCapabilityGroupNonUniformArithmetic:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_ARITHMETIC_BIT);
    case SpvCapabilityGroupNonUniformBallot:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_BALLOT_BIT);
    case SpvCapabilityGroupNonUniformShuffle:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_SHUFFLE_BIT);
    case SpvCapabilityGroupNonUniformShuffleRelative:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT);
    case SpvCapabilityGroupNonUniformClustered:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_CLUSTERED_BIT);
    case SpvCapabilityGroupNonUniformQuad:
        return has_subgroup_operations(d, VK_SUBGROUP_FEATURE_QUAD_BIT);
    default: return false;
    }
}

/* Each of these modes names a width, which the device must have it for. */
static bool has_mode(const assay_driver *d, const assay_inst *mode) {
    const VkPhysicalDeviceVulkan12Properties *p = &d->properties12;
#define FOR_WIDTH(name)                                                                            \
    (assay_word(mode, 2) == 16   ? p->name##16                                                     \
     : assay_word(mode, 2) == 32 ? p->name##32                                                     \
                                 : p->name##64)
    switch (assay_word(mode, 1)) {
    case SpvExecutionModeSignedZeroInfNanPreserve:
        return FOR_WIDTH(shaderSignedZeroInfNanPreserveFloat);
    case SpvExecutionModeDenormPreserve: return FOR_WIDTH(shaderDenormPreserveFloat);
    case SpvExecutionModeDenormFlushToZero: return FOR_WIDTH(shaderDenormFlushToZeroFloat);
    case SpvExecutionModeRoundingModeRTE: return FOR_WIDTH(shaderRoundingModeRTEFloat);
    case SpvExecutionModeRoundingModeRTZ: return FOR_WIDTH(shaderRoundingModeRTZFloat);
    case SpvExecutionModeLocalSizeId: return d->features13.maintenance4;
    case SpvExecutionModeSubgroupUniformControlFlowKHR:
    case SpvExecutionModeMaximallyReconvergesKHR: return false;
    default: return true;
    }
}

static const char *feature_refusal(assay_arena *arena, const assay_driver *d, const assay_module *m,
                                   uint32_t model) {
    assay_foreach_global (capability, m, ASSAY_CAPABILITIES)
        if (!has_capability(d, assay_word(capability, 0)))
            return assay_format(arena, "the capability %s is not enabled on the device",
                                assay_name_of(ASSAY_KIND_Capability, assay_word(capability, 0)));
    assay_foreach_global (mode, m, ASSAY_MODES)
        if (!has_mode(d, mode))
            return assay_format(arena, "%s is not enabled on the device",
                                assay_name_of(ASSAY_KIND_ExecutionMode, assay_word(mode, 1)));
    if (assay_has_capability(m, SpvCapabilityGroupNonUniform) &&
        !(d->subgroups.supportedStages & driver_stage(model)))
        return "the device has no subgroup operations in this stage";
    return NULL;
}

static const char *draw_refusal(const assay_driver *d, const driver_draw *draw) {
    const VkPhysicalDeviceFeatures *core = &d->features.features;
    if (draw->model == SpvExecutionModelGLCompute) return NULL;
    if (!d->can_draw) return "a draw needs a graphics queue and Vulkan 1.3";
    if (!core->vertexPipelineStoresAndAtomics || !core->fragmentStoresAndAtomics ||
        !core->geometryShader)
        return "a draw needs geometry shaders, and stores in every stage";
    if (draw->feeder.model == SpvExecutionModelTaskEXT && !d->mesh.taskShader)
        return "the device has no task shaders";
    if (draw->probed && draw->probed_bytes > d->mesh_limits.maxMeshOutputMemorySize)
        return "the device has too little memory for the outputs of the mesh shader";
    for (uint32_t i = d->properties.limits.maxColorAttachments; i < DRAW_LOCATIONS; i++)
        if (draw->model == SpvExecutionModelFragment && draw->outputs[i])
            return "the device has too few colour attachments";
    return NULL;
}

static bool is_attached(const assay_job *job, const driver_descriptor *d) {
    assay_foreach (assay_attachment, a, &job->attachments)
        if (a->kind == d->kind && (a->kind == ASSAY_ATTACH_PUSH_CONSTANTS ||
                                   (a->set == d->set && a->binding == d->binding &&
                                    a->element + 1 >= d->count && (a->sampler || !d->is_combined))))
            return true;
    return false;
}

static const char *descriptor_refusal(assay_arena *arena, const assay_module *m,
                                      const assay_job *job) {
    driver_descriptors descriptors = driver_descriptors_of(arena, m);
    assay_foreach (const driver_descriptor, d, &descriptors.used)
        if (d->is_sampler ? !job->sampler : !is_attached(job, d))
            return assay_format(arena, "nothing of the right kind is bound for %s",
                                assay_id_text(arena, m, d->variable->id));
    return descriptors.problem;
}

static const char *attachment_refusal(const assay_driver *d, const assay_job *job,
                                      const assay_attachment *a) {
    const VkPhysicalDeviceLimits *limits = &d->properties.limits;
    if (a->kind == ASSAY_ATTACH_TEXEL_BUFFER) return "a device is given no texel buffer";
    if (!a->size) return "a device cannot be given an empty buffer";
    if (a->kind == ASSAY_ATTACH_PUSH_CONSTANTS)
        return a->size > limits->maxPushConstantsSize
                   ? "the push constants are too large for the device"
                   : NULL;
    if (a->set >= limits->maxBoundDescriptorSets || a->binding > 0xFFFF)
        return "a set or binding number is too high for the device";
    if (a->offset % (a->kind == ASSAY_ATTACH_UNIFORM ? limits->minUniformBufferOffsetAlignment
                                                     : limits->minStorageBufferOffsetAlignment))
        return "a buffer's offset is not aligned as the device needs";
    const assay_sampler *sampler = a->sampler ? a->sampler : job->sampler;
    if (a->kind != ASSAY_ATTACH_SAMPLED_IMAGE || !sampler || !sampler->linear) return NULL;
    VkFormatProperties format;
    d->GetPhysicalDeviceFormatProperties(d->physical, driver_format(&a->store->format), &format);
    return format.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT
               ? NULL
               : "the device cannot filter an image of that format";
}

static const char *attachments_refusal(const assay_driver *d, const assay_job *job) {
    const VkPhysicalDeviceLimits *limits = &d->properties.limits;
    uint32_t left[] = {[ASSAY_ATTACH_STORAGE] = limits->maxPerStageDescriptorStorageBuffers,
                       [ASSAY_ATTACH_UNIFORM] = limits->maxPerStageDescriptorUniformBuffers,
                       [ASSAY_ATTACH_PUSH_CONSTANTS] = 1,
                       [ASSAY_ATTACH_STORAGE_IMAGE] = limits->maxPerStageDescriptorStorageImages,
                       [ASSAY_ATTACH_SAMPLED_IMAGE] =
                           ASSAY_MIN(limits->maxPerStageDescriptorSampledImages,
                                     limits->maxPerStageDescriptorSamplers)};
    assay_foreach (assay_attachment, a, &job->attachments) {
        const char *why = attachment_refusal(d, job, a);
        if (why) return why;
        if (!left[a->kind]--) return "there are too many descriptors for the device";
    }
    return NULL;
}

/* Of a constant, as the job specializes it. One that an operation computes counts as 1. */
static uint64_t size_value(const assay_module *m, const assay_job *job, assay_id id) {
    const assay_inst *def = assay_def(m, id);
    if (def->opcode != SpvOpConstant && def->opcode != SpvOpSpecConstant) return 1;
    if (assay_find_decoration(m, id, ASSAY_NO_MEMBER, SpvDecorationSpecId))
        assay_foreach (const assay_specialization, value, &job->specializations)
            if (value->id == driver_decoration(m, id, SpvDecorationSpecId))
                return (uint32_t)value->bits;
    return assay_word(def, 0);
}

static void find_group_size(const assay_module *m, const assay_job *job, assay_id entry,
                            uint64_t size[3]) {
    assay_foreach_global (mode, m, ASSAY_MODES) {
        bool is_literal = assay_word(mode, 1) == SpvExecutionModeLocalSize;
        if (assay_word(mode, 0) != entry ||
            (!is_literal && assay_word(mode, 1) != SpvExecutionModeLocalSizeId))
            continue;
        for (uint32_t i = 0; i < 3; i++)
            size[i] =
                is_literal ? assay_word(mode, 2 + i) : size_value(m, job, assay_word(mode, 2 + i));
    }
    assay_foreach_global (global, m, ASSAY_GLOBALS)
        if (global->id && global->count == 3 &&
            driver_decoration(m, global->id, SpvDecorationBuiltIn) == SpvBuiltInWorkgroupSize)
            for (uint32_t i = 0; i < 3; i++) size[i] = size_value(m, job, assay_word(global, i));
}

/* Without padding, so the least that a device could need. Types come before their uses. */
static double shared_bytes(assay_arena *arena, const assay_module *m, const assay_job *job) {
    double *bytes = ASSAY_NEW_ARRAY(arena, double, m->ids.count), total = 0;
    assay_foreach_global (global, m, ASSAY_GLOBALS) {
        double *own = &bytes[global->id];
        switch (global->opcode) {
        case SpvOpTypeBool: *own = 4; break;
        case SpvOpTypeInt:
        case SpvOpTypeFloat: *own = assay_word(global, 0) / 8.0; break;
        case SpvOpTypeVector:
        case SpvOpTypeMatrix: *own = bytes[assay_word(global, 0)] * assay_word(global, 1); break;
        case SpvOpTypeArray:
            *own = bytes[assay_word(global, 0)] * (double)size_value(m, job, assay_word(global, 1));
            break;
        case SpvOpTypeStruct:
            for (uint32_t i = 0; i < global->count; i++) *own += bytes[assay_word(global, i)];
            break;
        case SpvOpVariable:
            if (assay_word(global, 0) == SpvStorageClassWorkgroup && assay_is_used(m, global->id))
                total += bytes[assay_pointee(m, assay_type(global))];
            break;
        default: break;
        }
    }
    return total;
}

static const char *workgroup_refusal(assay_arena *arena, const assay_driver *d,
                                     const assay_module *m, const assay_job *job,
                                     const assay_inst *entry) {
    const VkPhysicalDeviceLimits *limits = &d->properties.limits;
    bool is_mesh = assay_word(entry, 0) == SpvExecutionModelMeshEXT;
    uint64_t size[3] = {1, 1, 1};
    find_group_size(m, job, assay_word(entry, 1), size);
    for (unsigned axis = 0; axis < 3; axis++) {
        if (job->groups[axis] > limits->maxComputeWorkGroupCount[axis])
            return "the device cannot run that many workgroups";
        if (!size[axis] || size[axis] > (is_mesh ? d->mesh_limits.maxMeshWorkGroupSize
                                                 : limits->maxComputeWorkGroupSize)[axis])
            return "the device has no workgroups of that size";
    }
    if (size[0] * size[1] * size[2] > (is_mesh ? d->mesh_limits.maxMeshWorkGroupInvocations
                                               : limits->maxComputeWorkGroupInvocations))
        return "the device has no workgroups of that size";
    if (shared_bytes(arena, m, job) >
        (is_mesh ? d->mesh_limits.maxMeshSharedMemorySize : limits->maxComputeSharedMemorySize))
        return "the device has too little workgroup memory";
    return NULL;
}

const char *driver_refusal(assay_arena *arena, const assay_driver *driver, const assay_job *job,
                           const driver_draw *draw) {
    if (job->subgroup_size && job->subgroup_size != driver->subgroups.subgroupSize)
        return assay_format(arena, "the device's subgroups have %u invocations",
                            driver->subgroups.subgroupSize);
    if (job->module->version > 0x10500 && driver->properties.apiVersion < VK_API_VERSION_1_3)
        return "SPIR-V 1.6 needs a device with Vulkan 1.3";
    const assay_module *m = assay_module_load(arena, job->module);
    assay_foreach_global (type, m, ASSAY_GLOBALS)
        if (type->opcode == SpvOpTypeCooperativeMatrixKHR && !driver_has_matrix(driver, m, type))
            return assay_format(
                arena,
                "the device lacks the cooperative matrix type %s, or its size is not constant",
                assay_id_text(arena, m, type->id));
    const char *why = feature_refusal(arena, driver, m, draw->model);
    if (why) return why;
    const assay_inst *found = NULL;
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry, 0) == draw->model && assay_operand_string_is(entry, 2, job->entry))
            found = entry;
    if (!found) return assay_format(arena, "no compute entry point is named '%s'", job->entry);
    why = draw_refusal(driver, draw);
    if (!why) why = descriptor_refusal(arena, m, job);
    if (!why) why = attachments_refusal(driver, job);
    return why ? why : workgroup_refusal(arena, driver, m, job, found);
}
