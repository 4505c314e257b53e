/* Runs one job on a device. Every store lives in a buffer that the host can see; an image is copied
 * in from its buffer before the dispatch, and back after it. */
#include "driver.h"

enum { MAX_SETS = 32, TIMEOUT_SECONDS = 60 };

typedef struct device_store {
    assay_store *store;
    VkBuffer buffer;
    VkDeviceMemory buffer_memory, image_memory;
    void *mapped;
    VkImage image;
    VkImageView view;
} device_store;

typedef struct dispatch {
    assay_driver *d;
    assay_arena *arena;
    const assay_job *job;
    ASSAY_VEC(device_store) stores;
    const assay_attachment *push_constants;
    uint32_t set_count;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    VkDescriptorSet sets[MAX_SETS];
    VkDescriptorPool descriptor_pool;
    VkPipelineLayout layout;
    VkShaderModule shader;
    VkPipeline pipeline;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkFence fence;
} dispatch;

_Noreturn static void give_up(dispatch *run, const char *why) {
    assay_fail(run->arena->context, ASSAY_PAST_LIMIT, "%s", why);
}

static void check(dispatch *run, const char *call, VkResult result) {
    if (result != VK_SUCCESS) give_up(run, assay_format(run->arena, "vk%s gave %d", call, result));
}

#define CALL(run, name, ...) check(run, #name, (run)->d->name(__VA_ARGS__))
#define CREATE(run, name, info, handle)                                                            \
    CALL(run, Create##name, (run)->d->device, info, NULL, handle)

static void allocate(dispatch *run, VkMemoryRequirements needs, VkMemoryPropertyFlags flags,
                     VkDeviceMemory *memory) {
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           flags & ~run->d->memory.memoryTypes[info.memoryTypeIndex].propertyFlags)
        if (++info.memoryTypeIndex == run->d->memory.memoryTypeCount)
            give_up(run, "the device has no suitable memory");
    CALL(run, AllocateMemory, run->d->device, &info, NULL, memory);
}

/* VkFormat lists each channel count's number types in a fixed order. */
static VkFormat image_format(const assay_item_format *format) {
    static const VkFormat unsigned_formats[3][4] = {
        {VK_FORMAT_R8_UINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8B8_UINT, VK_FORMAT_R8G8B8A8_UINT},
        {VK_FORMAT_R16_UINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16B16_UINT,
         VK_FORMAT_R16G16B16A16_UINT},
        {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32_UINT,
         VK_FORMAT_R32G32B32A32_UINT}};
    static const int distances[] = {[ASSAY_SCALAR_SINT] = 1,
                                    [ASSAY_SCALAR_FLOAT] = 2,
                                    [ASSAY_SCALAR_UNORM] = -4,
                                    [ASSAY_SCALAR_SNORM] = -3};
    int distance = distances[format->scalar_class];
    if (format->width > (distance < 0 ? 16 : 32)) return VK_FORMAT_UNDEFINED;
    return (VkFormat)((int)unsigned_formats[format->width / 16][format->rows - 1] + distance);
}

static VkExtent3D image_extent(const assay_store *store) {
    return (VkExtent3D){store->extent[0], store->extent[1], 1};
}

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void create_image(dispatch *run, device_store *s) {
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = image_format(&s->store->format),
                              .extent = image_extent(s->store),
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_STORAGE_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImageFormatProperties most;
    if (!info.format || s->store->samples > 1 || s->store->extent[2] > 1 ||
        run->d->GetPhysicalDeviceImageFormatProperties(
            run->d->physical, info.format, info.imageType, info.tiling, info.usage, 0, &most) ||
        info.extent.width > most.maxExtent.width || info.extent.height > most.maxExtent.height)
        give_up(run, assay_format(run->arena, "the device has no image like '%s'", s->store->name));
    CREATE(run, Image, &info, &s->image);
    VkMemoryRequirements needs;
    run->d->GetImageMemoryRequirements(run->d->device, s->image, &needs);
    allocate(run, needs, 0, &s->image_memory);
    CALL(run, BindImageMemory, run->d->device, s->image, s->image_memory, 0);
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = s->image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = info.format,
                                  .subresourceRange = whole_image};
    CREATE(run, ImageView, &view, &s->view);
}

static device_store *upload(dispatch *run, assay_store *store) {
    assay_foreach (device_store, s, &run->stores)
        if (s->store == store) return s;
    assay_push(run->arena, &run->stores, (device_store){store});
    device_store *s = &assay_last(&run->stores);
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = store->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CREATE(run, Buffer, &info, &s->buffer);
    VkMemoryRequirements needs;
    run->d->GetBufferMemoryRequirements(run->d->device, s->buffer, &needs);
    allocate(run, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
             &s->buffer_memory);
    CALL(run, BindBufferMemory, run->d->device, s->buffer, s->buffer_memory, 0);
    CALL(run, MapMemory, run->d->device, s->buffer_memory, 0, VK_WHOLE_SIZE, 0, &s->mapped);
    memcpy(s->mapped, store->bytes, store->size);
    return s;
}

static VkDescriptorType descriptor_type(const assay_attachment *a) {
    return a->kind == ASSAY_ATTACH_STORAGE   ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
           : a->kind == ASSAY_ATTACH_UNIFORM ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                             : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
}

static void create_set_layout(dispatch *run, uint32_t set) {
    ASSAY_VEC(VkDescriptorSetLayoutBinding) bindings = {0};
    assay_foreach (assay_attachment, a, &run->job->attachments) {
        if (a == run->push_constants || a->set != set) continue;
        if (!bindings.count || assay_last(&bindings).binding != a->binding)
            assay_push(run->arena, &bindings,
                       (VkDescriptorSetLayoutBinding){a->binding, descriptor_type(a), 0,
                                                      VK_SHADER_STAGE_COMPUTE_BIT});
        assay_last(&bindings).descriptorCount = a->element + 1;
    }
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = bindings.count,
                                            .pBindings = bindings.items};
    CREATE(run, DescriptorSetLayout, &info, &run->set_layouts[set]);
}

static void write_descriptor(dispatch *run, const assay_attachment *a) {
    device_store *s = upload(run, a->store);
    if (a->kind == ASSAY_ATTACH_STORAGE_IMAGE && !s->image) create_image(run, s);
    const VkPhysicalDeviceLimits *limits = &run->d->properties.limits;
    size_t most = a->kind == ASSAY_ATTACH_UNIFORM ? limits->maxUniformBufferRange
                                                  : limits->maxStorageBufferRange;
    VkDescriptorBufferInfo buffer = {s->buffer, a->offset, ASSAY_MIN(a->size, most)};
    VkDescriptorImageInfo image = {VK_NULL_HANDLE, s->view, VK_IMAGE_LAYOUT_GENERAL};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  NULL,
                                  run->sets[a->set],
                                  a->binding,
                                  a->element,
                                  1,
                                  descriptor_type(a),
                                  &image,
                                  &buffer};
    run->d->UpdateDescriptorSets(run->d->device, 1, &write, 0, NULL);
}

static void create_descriptors(dispatch *run) {
    assay_foreach (assay_attachment, a, &run->job->attachments) {
        if (a->kind == ASSAY_ATTACH_PUSH_CONSTANTS)
            run->push_constants = a;
        else if (a->set < MAX_SETS)
            run->set_count = ASSAY_MAX(run->set_count, a->set + 1);
        else
            give_up(run, "a descriptor set's number is too high");
    }
    if (!run->set_count) return;
    for (uint32_t set = 0; set < run->set_count; set++) create_set_layout(run, set);
    uint32_t count = run->job->attachments.count;
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count},
                                    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, count}};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = run->set_count,
                                       .poolSizeCount = ASSAY_COUNT(sizes), .pPoolSizes = sizes};
    CREATE(run, DescriptorPool, &pool, &run->descriptor_pool);
    VkDescriptorSetAllocateInfo sets = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                        run->descriptor_pool, run->set_count, run->set_layouts};
    CALL(run, AllocateDescriptorSets, run->d->device, &sets, run->sets);
    assay_foreach (assay_attachment, a, &run->job->attachments)
        if (a != run->push_constants) write_descriptor(run, a);
}

static void create_pipeline(dispatch *run) {
    const assay_job *job = run->job;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                 run->d->properties.limits.maxPushConstantsSize};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         NULL,
                                         0,
                                         run->set_count,
                                         run->set_layouts,
                                         1,
                                         &range};
    CREATE(run, PipelineLayout, &layout, &run->layout);
    VkShaderModuleCreateInfo shader = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = job->module->word_count * sizeof(uint32_t),
                                       .pCode = job->module->words};
    CREATE(run, ShaderModule, &shader, &run->shader);

    uint32_t count = job->specializations.count;
    VkSpecializationMapEntry *entries =
        ASSAY_NEW_ARRAY(run->arena, VkSpecializationMapEntry, count);
    for (uint32_t i = 0; i < count; i++) {
        const assay_specialization *value = &job->specializations.items[i];
        entries[i] = (VkSpecializationMapEntry){
            value->id, i * sizeof *value + offsetof(assay_specialization, bits), value->size};
    }
    VkSpecializationInfo specialization = {count, entries, count * sizeof(assay_specialization),
                                           job->specializations.items};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, NULL, 0,
                  VK_SHADER_STAGE_COMPUTE_BIT, run->shader, job->entry, &specialization},
        .layout = run->layout};
    CALL(run, CreateComputePipelines, run->d->device, VK_NULL_HANDLE, 1, &info, NULL,
         &run->pipeline);
}

static void barrier(dispatch *run, VkImage new_image) {
    VkAccessFlags any =
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                              any};
    VkImageMemoryBarrier image = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                  NULL,
                                  0,
                                  any,
                                  VK_IMAGE_LAYOUT_UNDEFINED,
                                  VK_IMAGE_LAYOUT_GENERAL,
                                  VK_QUEUE_FAMILY_IGNORED,
                                  VK_QUEUE_FAMILY_IGNORED,
                                  new_image,
                                  whole_image};
    run->d->CmdPipelineBarrier(run->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                               VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
                               1, &memory, 0, NULL, new_image != VK_NULL_HANDLE, &image);
}

static void copy_images(dispatch *run, bool inwards) {
    assay_foreach (device_store, s, &run->stores) {
        if (!s->image) continue;
        VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = image_extent(s->store)};
        barrier(run, inwards ? s->image : VK_NULL_HANDLE);
        if (inwards)
            run->d->CmdCopyBufferToImage(run->commands, s->buffer, s->image,
                                         VK_IMAGE_LAYOUT_GENERAL, 1, &region);
        else
            run->d->CmdCopyImageToBuffer(run->commands, s->image, VK_IMAGE_LAYOUT_GENERAL,
                                         s->buffer, 1, &region);
    }
    barrier(run, VK_NULL_HANDLE);
}

static void record(dispatch *run) {
    assay_driver *d = run->d;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = d->queue_family};
    CREATE(run, CommandPool, &pool, &run->command_pool);
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = run->command_pool,
                                          .commandBufferCount = 1};
    CALL(run, AllocateCommandBuffers, d->device, &buffer, &run->commands);
    CALL(run, BeginCommandBuffer, run->commands,
         &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
    copy_images(run, true);
    d->CmdBindPipeline(run->commands, VK_PIPELINE_BIND_POINT_COMPUTE, run->pipeline);
    if (run->set_count)
        d->CmdBindDescriptorSets(run->commands, VK_PIPELINE_BIND_POINT_COMPUTE, run->layout, 0,
                                 run->set_count, run->sets, 0, NULL);
    const assay_attachment *push = run->push_constants;
    if (push) {
        uint32_t size = (uint32_t)(push->size + 3) & ~3u;
        void *padded = memcpy(assay_alloc_zeroed(run->arena, size),
                              push->store->bytes + push->offset, push->size);
        d->CmdPushConstants(run->commands, run->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, size,
                            padded);
    }
    d->CmdDispatch(run->commands, run->job->groups[0], run->job->groups[1], run->job->groups[2]);
    copy_images(run, false);
    CALL(run, EndCommandBuffer, run->commands);
}

static void run_job(void *argument) {
    dispatch *run = argument;
    create_descriptors(run);
    create_pipeline(run);
    record(run);
    CREATE(run, Fence, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, &run->fence);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &run->commands};
    CALL(run, QueueSubmit, run->d->queue, 1, &submit, run->fence);
    VkResult result = run->d->WaitForFences(run->d->device, 1, &run->fence, VK_TRUE,
                                            TIMEOUT_SECONDS * 1000000000ull);
    run->d->is_busy = result == VK_TIMEOUT;
    if (run->d->is_busy) give_up(run, "the device did not finish within a minute");
    check(run, "WaitForFences", result);
    assay_foreach (device_store, s, &run->stores)
        memcpy(s->store->bytes, s->mapped, s->store->size);
}

static void release(dispatch *run) {
    assay_driver *d = run->d;
    d->DestroyFence(d->device, run->fence, NULL);
    d->DestroyCommandPool(d->device, run->command_pool, NULL);
    d->DestroyPipeline(d->device, run->pipeline, NULL);
    d->DestroyShaderModule(d->device, run->shader, NULL);
    d->DestroyPipelineLayout(d->device, run->layout, NULL);
    d->DestroyDescriptorPool(d->device, run->descriptor_pool, NULL);
    for (uint32_t set = 0; set < run->set_count; set++)
        d->DestroyDescriptorSetLayout(d->device, run->set_layouts[set], NULL);
    assay_foreach (device_store, s, &run->stores) {
        d->DestroyImageView(d->device, s->view, NULL);
        d->DestroyImage(d->device, s->image, NULL);
        d->DestroyBuffer(d->device, s->buffer, NULL);
        d->FreeMemory(d->device, s->image_memory, NULL);
        d->FreeMemory(d->device, s->buffer_memory, NULL);
    }
}

static const char *execute(void *driver, assay_arena *arena, const assay_job *job) {
    const char *why = assay_driver_refusal(arena, driver, job);
    if (why) return why;
    dispatch run = {driver, arena, job};
    if (assay_try(arena->context, run_job, &run) != ASSAY_OK)
        why = assay_context_error(arena->context);
    if (!run.d->is_busy) release(&run);
    return why ? assay_format(arena, "%s", why) : NULL;
}

assay_executor assay_driver_executor(assay_driver *driver) {
    return (assay_executor){execute, driver};
}
