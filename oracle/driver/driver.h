/* An open Vulkan device, and the calls that are made on it. */
#ifndef ASSAY_DRIVER_H
#define ASSAY_DRIVER_H

#include <assay/unstable/job.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// clang-format off
#define DRIVER_CALLS(X)                                                                            \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(GetPhysicalDeviceProperties)                  \
    X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2)                                  \
    X(GetPhysicalDeviceQueueFamilyProperties) X(GetPhysicalDeviceMemoryProperties)                 \
    X(GetPhysicalDeviceImageFormatProperties)                                                      \
    X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) X(AllocateMemory) X(FreeMemory)             \
    X(MapMemory) X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements)                   \
    X(BindBufferMemory) X(CreateImage) X(DestroyImage) X(GetImageMemoryRequirements)               \
    X(BindImageMemory) X(CreateImageView) X(DestroyImageView) X(CreateShaderModule)                \
    X(DestroyShaderModule) X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout)              \
    X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateComputePipelines) X(DestroyPipeline)  \
    X(CreateDescriptorPool) X(DestroyDescriptorPool) X(AllocateDescriptorSets)                     \
    X(UpdateDescriptorSets) X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers)   \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdBindPipeline) X(CmdBindDescriptorSets)          \
    X(CmdPushConstants) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdCopyBufferToImage)               \
    X(CmdCopyImageToBuffer) X(CreateFence) X(DestroyFence) X(QueueSubmit) X(WaitForFences)
// clang-format on

struct assay_driver {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceMemoryProperties memory;
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features features11;
    VkPhysicalDeviceVulkan12Features features12;
    VkPhysicalDeviceVulkan13Features features13;
    bool is_busy; /* with a job that did not end: nothing may be destroyed */
#define DECLARE(name) PFN_vk##name name;
    DRIVER_CALLS(DECLARE)
#undef DECLARE
};

/* Why the device cannot be given the job, or NULL. */
const char *assay_driver_refusal(assay_arena *arena, const assay_driver *driver,
                                 const assay_job *job);

#endif
