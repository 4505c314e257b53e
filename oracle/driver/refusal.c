/* What a device must not be given. Vulkan does not check, and a driver may crash instead. */
#include "driver.h"

#include <assay/unstable/analysis.h>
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

static uint32_t decoration_value(const assay_module *m, assay_id id, uint32_t decoration) {
    const assay_use *found = assay_find_decoration(m, id, ASSAY_NO_MEMBER, decoration);
    return found ? found[1].word : 0;
}

static bool is_attached(const assay_job *job, assay_attachment wanted) {
    assay_foreach (assay_attachment, a, &job->attachments)
        if (a->kind == wanted.kind && (a->kind == ASSAY_ATTACH_PUSH_CONSTANTS ||
                                       (a->set == wanted.set && a->binding == wanted.binding &&
                                        a->element == wanted.element)))
            return true;
    return false;
}

static const char *variable_refusal(assay_arena *arena, const assay_module *m, const assay_job *job,
                                    const assay_inst *variable) {
    assay_id type = assay_pointee(m, assay_type(variable));
    assay_attachment wanted = {.set = decoration_value(m, variable->id, SpvDecorationDescriptorSet),
                               .binding = decoration_value(m, variable->id, SpvDecorationBinding)};
    uint32_t opcode = type ? assay_opcode_of(m, type) : SpvOpNop;
    if (opcode == SpvOpTypeArray || opcode == SpvOpTypeRuntimeArray) {
        wanted.element = (uint32_t)ASSAY_MAX(assay_element_count(m, type), 1) - 1;
        type = assay_element_type(m, type, 0);
    }
    switch (assay_word(variable, 0)) {
    case SpvStorageClassStorageBuffer: wanted.kind = ASSAY_ATTACH_STORAGE; break;
    case SpvStorageClassPushConstant: wanted.kind = ASSAY_ATTACH_PUSH_CONSTANTS; break;
    case SpvStorageClassUniform:
        wanted.kind = assay_traits(m, type) & ASSAY_TRAIT_BUFFER_BLOCK ? ASSAY_ATTACH_STORAGE
                                                                       : ASSAY_ATTACH_UNIFORM;
        break;
    case SpvStorageClassUniformConstant: {
        const assay_inst *image = assay_def(m, type);
        if (!type || image->opcode != SpvOpTypeImage || assay_word(image, 1) != SpvDim2D ||
            assay_word(image, 3) || assay_word(image, 4) || assay_word(image, 5) != 2)
            return "of all images, only plain 2D storage images can be given to a device";
        wanted.kind = ASSAY_ATTACH_STORAGE_IMAGE;
        break;
    }
    default: return NULL;
    }
    if (is_attached(job, wanted)) return NULL;
    return assay_format(arena, "nothing of the right kind is bound for %s",
                        assay_id_text(arena, m, variable->id));
}

static const char *limit_refusal(const VkPhysicalDeviceLimits *limits, const assay_job *job) {
    for (unsigned axis = 0; axis < 3; axis++)
        if (job->groups[axis] > limits->maxComputeWorkGroupCount[axis])
            return "the device cannot run that many workgroups";
    assay_foreach (assay_attachment, a, &job->attachments) {
        if (a->kind > ASSAY_ATTACH_STORAGE_IMAGE)
            return "a device is given no sampled image or texel buffer";
        if (!a->size) return "a device cannot be given an empty buffer";
        if (a->kind == ASSAY_ATTACH_PUSH_CONSTANTS) {
            if (a->size > limits->maxPushConstantsSize)
                return "the push constants are too large for the device";
            continue;
        }
        bool is_uniform = a->kind == ASSAY_ATTACH_UNIFORM;
        if (a->set >= limits->maxBoundDescriptorSets || a->binding > 0xFFFF)
            return "a set or binding number is too high for the device";
        if (a->offset % (is_uniform ? limits->minUniformBufferOffsetAlignment
                                    : limits->minStorageBufferOffsetAlignment))
            return "a buffer's offset is not aligned as the device needs";
    }
    return NULL;
}

const char *assay_driver_refusal(assay_arena *arena, const assay_driver *driver,
                                 const assay_job *job) {
    if (job->subgroup_size && job->subgroup_size != driver->subgroups.subgroupSize)
        return assay_format(arena, "the device's subgroups have %u invocations",
                            driver->subgroups.subgroupSize);
    if (job->module->version > 0x10500 && driver->properties.apiVersion < VK_API_VERSION_1_3)
        return "SPIR-V 1.6 needs a device with Vulkan 1.3";
    const assay_module *m = assay_module_load(arena, job->module);
    assay_foreach_global (capability, m, ASSAY_CAPABILITIES)
        if (!has_capability(driver, assay_word(capability, 0)))
            return assay_format(arena, "the capability %s is not enabled on the device",
                                assay_name_of(ASSAY_KIND_Capability, assay_word(capability, 0)));
    assay_foreach_global (mode, m, ASSAY_MODES)
        if (assay_word(mode, 1) == SpvExecutionModeSubgroupUniformControlFlowKHR)
            return "SubgroupUniformControlFlowKHR is not enabled on the device";
    bool has_entry = false;
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        has_entry |= assay_word(entry, 0) == SpvExecutionModelGLCompute &&
                     assay_operand_string_is(entry, 2, job->entry);
    if (!has_entry) return assay_format(arena, "no compute entry point is named '%s'", job->entry);
    assay_foreach_global (global, m, ASSAY_GLOBALS) {
        if (global->opcode != SpvOpVariable || !assay_is_used(m, global->id)) continue;
        const char *why = variable_refusal(arena, m, job, global);
        if (why) return why;
    }
    return limit_refusal(&driver->properties.limits, job);
}
