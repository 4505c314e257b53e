/* The job's descriptor sets. */
#include "driver.h"

typedef struct binding {
    uint32_t set, number, element;
    VkDescriptorType type;
    const assay_attachment *attachment; /* NULL for a sampler alone */
} binding;

typedef ASSAY_VEC(binding) bindings;

static VkDescriptorType descriptor_type(const assay_attachment *a) {
    switch (a->kind) {
    case ASSAY_ATTACH_STORAGE: return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case ASSAY_ATTACH_UNIFORM: return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case ASSAY_ATTACH_STORAGE_IMAGE: return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    default:
        return a->sampler ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
                          : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    }
}

static bindings list_bindings(dispatch *run) {
    bindings all = {0};
    assay_foreach (assay_attachment, a, &run->job->attachments) {
        if (a->kind == ASSAY_ATTACH_PUSH_CONSTANTS)
            run->push_constants = a;
        else
            assay_push(run->arena, &all,
                       (binding){a->set, a->binding, a->element, descriptor_type(a), a});
    }
    driver_descriptors descriptors =
        driver_descriptors_of(run->arena, assay_module_load(run->arena, run->job->module));
    assay_foreach (const driver_descriptor, d, &descriptors.used)
        for (uint32_t i = 0; d->is_sampler && i < d->count; i++)
            assay_push(run->arena, &all,
                       (binding){d->set, d->binding, i, VK_DESCRIPTOR_TYPE_SAMPLER});
    return all;
}

static void create_set_layout(dispatch *run, const bindings *all, uint32_t set) {
    VkShaderStageFlags stages = driver_stage(run->draw->model);
    if (run->draw->keeper.module) stages |= driver_stage(run->draw->keeper.model);
    ASSAY_VEC(VkDescriptorSetLayoutBinding) own = {0};
    assay_foreach (const binding, b, all) {
        if (b->set != set) continue;
        if (!own.count || assay_last(&own).binding != b->number)
            assay_push(run->arena, &own,
                       (VkDescriptorSetLayoutBinding){b->number, b->type, 0, stages});
        assay_last(&own).descriptorCount = b->element + 1;
    }
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = own.count, .pBindings = own.items};
    CREATE(run, DescriptorSetLayout, &info, &run->set_layouts[set]);
}

static VkSampler create_sampler(dispatch *run, const assay_sampler *given) {
    VkFilter filter = given && given->linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    VkSamplerAddressMode mode = given && given->repeat ? VK_SAMPLER_ADDRESS_MODE_REPEAT
                                                       : VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .magFilter = filter,
                                .minFilter = filter,
                                .addressModeU = mode,
                                .addressModeV = mode,
                                .addressModeW = mode};
    assay_push(run->arena, &run->samplers, VK_NULL_HANDLE);
    CREATE(run, Sampler, &info, &assay_last(&run->samplers));
    return assay_last(&run->samplers);
}

static void write_descriptor(dispatch *run, const binding *b) {
    const assay_attachment *a = b->attachment;
    VkDescriptorBufferInfo buffer = {0};
    VkDescriptorImageInfo image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    if (!a || a->sampler) image.sampler = create_sampler(run, a ? a->sampler : run->job->sampler);
    if (a) {
        VkImageUsageFlags usage = a->kind == ASSAY_ATTACH_STORAGE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT
                                  : a->kind == ASSAY_ATTACH_SAMPLED_IMAGE
                                      ? VK_IMAGE_USAGE_SAMPLED_BIT
                                      : 0;
        const device_store *s = driver_upload(run, a->store, usage);
        const VkPhysicalDeviceLimits *limits = &run->d->properties.limits;
        size_t most = a->kind == ASSAY_ATTACH_UNIFORM ? limits->maxUniformBufferRange
                                                      : limits->maxStorageBufferRange;
        buffer = (VkDescriptorBufferInfo){s->buffer, a->offset, ASSAY_MIN(a->size, most)};
        image.imageView = s->view;
    }
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  NULL,
                                  run->sets[b->set],
                                  b->number,
                                  b->element,
                                  1,
                                  b->type,
                                  &image,
                                  &buffer};
    run->d->UpdateDescriptorSets(run->d->device, 1, &write, 0, NULL);
}

void driver_create_descriptors(dispatch *run) {
    bindings all = list_bindings(run);
    ASSAY_VEC(VkDescriptorPoolSize) sizes = {0};
    assay_foreach (const binding, b, &all) {
        if (b->set >= DRIVER_MAX_SETS) driver_give_up(run, "a descriptor set's number is too high");
        run->set_count = ASSAY_MAX(run->set_count, b->set + 1);
        assay_push(run->arena, &sizes, (VkDescriptorPoolSize){b->type, b->element + 1});
    }
    if (!run->set_count) return;
    for (uint32_t set = 0; set < run->set_count; set++) create_set_layout(run, &all, set);
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = run->set_count, .poolSizeCount = sizes.count,
                                       .pPoolSizes = sizes.items};
    CREATE(run, DescriptorPool, &pool, &run->descriptor_pool);
    VkDescriptorSetAllocateInfo sets = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                        run->descriptor_pool, run->set_count, run->set_layouts};
    CALL(run, AllocateDescriptorSets, run->d->device, &sets, run->sets);
    assay_foreach (const binding, b, &all) write_descriptor(run, b);
}
