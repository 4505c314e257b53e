/* Buffers and images on the device. */
#include "driver.h"

static void allocate(dispatch *run, VkMemoryRequirements needs, VkMemoryPropertyFlags flags,
                     VkDeviceMemory *memory) {
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           flags & ~run->d->memory.memoryTypes[info.memoryTypeIndex].propertyFlags)
        if (++info.memoryTypeIndex == run->d->memory.memoryTypeCount)
            driver_give_up(run, "the device has no suitable memory");
    CALL(run, AllocateMemory, run->d->device, &info, NULL, memory);
}

/* VkFormat lists each channel count's number types in a fixed order. */
VkFormat driver_format(const assay_item_format *format) {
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

static void create_image(dispatch *run, device_store *s, VkImageUsageFlags usage) {
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = driver_format(&s->store->format),
                              .extent = image_extent(s->store),
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImageFormatProperties most;
    if (!info.format || s->store->samples > 1 || s->store->extent[2] > 1 ||
        run->d->GetPhysicalDeviceImageFormatProperties(
            run->d->physical, info.format, info.imageType, info.tiling, info.usage, 0, &most) ||
        info.extent.width > most.maxExtent.width || info.extent.height > most.maxExtent.height)
        driver_give_up(
            run, assay_format(run->arena, "the device has no image like '%s'", s->store->name));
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

static device_store *upload_bytes(dispatch *run, assay_store *store) {
    assay_foreach (device_store, s, &run->stores)
        if (s->store == store) return s;
    assay_push(run->arena, &run->stores, (device_store){store});
    device_store *s = &assay_last(&run->stores);
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = store->size,
        .usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT};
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

device_store *driver_upload(dispatch *run, assay_store *store, VkImageUsageFlags usage) {
    device_store *s = upload_bytes(run, store);
    if (usage && !s->image) create_image(run, s, usage);
    return s;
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

void driver_copy_images(dispatch *run, bool inwards) {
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

void driver_release_stores(dispatch *run) {
    assay_driver *d = run->d;
    assay_foreach (device_store, s, &run->stores) {
        d->DestroyImageView(d->device, s->view, NULL);
        d->DestroyImage(d->device, s->image, NULL);
        d->DestroyBuffer(d->device, s->buffer, NULL);
        d->FreeMemory(d->device, s->image_memory, NULL);
        d->FreeMemory(d->device, s->buffer_memory, NULL);
    }
}
