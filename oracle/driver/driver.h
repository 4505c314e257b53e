/* An open Vulkan device, and the calls that are made on it. */
#ifndef ASSAY_DRIVER_H
#define ASSAY_DRIVER_H

#include "draw.h"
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
    X(CmdCopyImageToBuffer) X(CreateFence) X(DestroyFence) X(QueueSubmit) X(WaitForFences)  \
    X(EnumerateDeviceExtensionProperties) X(CreateSampler) X(DestroySampler)                       \
    X(GetPhysicalDeviceFormatProperties) X(CreateGraphicsPipelines) X(CmdBeginRendering)           \
    X(CmdEndRendering) X(CmdBindVertexBuffers) X(CmdDraw) X(CmdDrawMeshTasksEXT)
// clang-format on

/* VkPhysicalDeviceCooperativeMatrixFeaturesKHR and VkCooperativeMatrixPropertiesKHR. */
typedef struct driver_matrix_features {
    uint32_t type;
    void *next;
    VkBool32 has_matrices, is_robust;
} driver_matrix_features;

typedef struct driver_matrix_product {
    uint32_t type;
    void *next;
    uint32_t m, n, k, components[4], saturates, scope;
} driver_matrix_product;

typedef VkResult driver_product_lister(VkPhysicalDevice, uint32_t *, driver_matrix_product *);

struct assay_driver {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceVulkan12Properties properties12;
    VkPhysicalDeviceMeshShaderPropertiesEXT mesh_limits;
    VkPhysicalDeviceMeshShaderFeaturesEXT mesh; /* all false without the extension */
    bool can_draw;
    VkPhysicalDeviceMemoryProperties memory;
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features features11;
    VkPhysicalDeviceVulkan12Features features12;
    VkPhysicalDeviceVulkan13Features features13;
    driver_matrix_features matrix_features;
    driver_product_lister *list_matrix_products; /* may be NULL */
    driver_matrix_product *matrix_products;
    uint32_t matrix_product_count;
    bool is_busy; /* with a job that did not end: nothing may be destroyed */
#define DECLARE(name) PFN_vk##name name;
    DRIVER_CALLS(DECLARE)
#undef DECLARE
};

/* Adds cooperative matrices to what a device is created with. It must have the extension. */
void driver_enable_matrices(assay_arena *arena, assay_driver *d, VkDeviceCreateInfo *info);
bool driver_has_matrix(const assay_driver *d, const assay_module *m, const assay_inst *type);

/* Why the device cannot be given the job, or NULL. */
const char *driver_refusal(assay_arena *arena, const assay_driver *driver, const assay_job *job,
                           const driver_draw *draw);

enum { DRIVER_MAX_SETS = 32 };

/* Every store lives in a buffer that the host can see. An image is copied in from its buffer before
 * the shader runs, and back after it. */
typedef struct device_store {
    assay_store *store;
    VkBuffer buffer;
    VkDeviceMemory buffer_memory, image_memory;
    void *mapped;
    VkImage image;
    VkImageView view;
} device_store;

/* All that one job takes of the device. A call that fails goes to assay_fail. */
typedef struct dispatch {
    assay_driver *d;
    assay_arena *arena;
    const assay_job *job;
    const driver_draw *draw;
    ASSAY_VEC(device_store) stores;
    ASSAY_VEC(VkSampler) samplers;
    ASSAY_VEC(VkShaderModule) shaders;
    const assay_attachment *push_constants;
    uint32_t set_count;
    VkDescriptorSetLayout set_layouts[DRIVER_MAX_SETS];
    VkDescriptorSet sets[DRIVER_MAX_SETS];
    VkDescriptorPool descriptor_pool;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkFence fence;
} dispatch;

/* dispatch.c */
_Noreturn void driver_give_up(dispatch *run, const char *why);
void driver_check(dispatch *run, const char *call, VkResult result);
#define CALL(run, name, ...) driver_check(run, #name, (run)->d->name(__VA_ARGS__))
#define CREATE(run, name, info, handle)                                                            \
    CALL(run, Create##name, (run)->d->device, info, NULL, handle)
VkShaderStageFlagBits driver_stage(uint32_t model);
VkPipelineShaderStageCreateInfo driver_shader(dispatch *run, uint32_t model,
                                              const assay_binary *module);

/* stores.c */
VkFormat driver_format(const assay_item_format *format);
/* The result is valid until the next call. With a usage, the store is an image too. */
device_store *driver_upload(dispatch *run, assay_store *store, VkImageUsageFlags usage);
void driver_copy_images(dispatch *run, bool inwards);
void driver_release_stores(dispatch *run);

/* bindings.c */
void driver_create_descriptors(dispatch *run);

/* graphics.c */
void driver_create_graphics_pipeline(dispatch *run);
void driver_record_draw(dispatch *run);

#endif
