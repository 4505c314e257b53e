/* Opens the Vulkan loader and a device, with every feature that the device has. */
#include "driver.h"

#include <dlfcn.h>
#include <strings.h>

enum { MAX_DEVICES = 16, MAX_QUEUE_FAMILIES = 16 };

static const char *open_instance(assay_arena *arena, assay_driver *d) {
    /* Never closed: drivers leave threads and exit handlers behind. */
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    void *symbol = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    if (!symbol) return assay_format(arena, "no Vulkan loader: %s", dlerror());
    PFN_vkGetInstanceProcAddr find;
    memcpy(&find, &symbol, sizeof find);

    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "assay", .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkResult result =
        ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &d->instance);
    if (result != VK_SUCCESS)
        return assay_format(arena, "no Vulkan driver: vkCreateInstance gave %d", result);
#define LOAD(name) d->name = (PFN_vk##name)find(d->instance, "vk" #name);
    DRIVER_CALLS(LOAD)
#undef LOAD
    d->list_matrix_products = (driver_product_lister *)find(
        d->instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    return NULL;
}

static bool contains(const char *text, const char *part) {
    for (; *text; text++)
        if (!strncasecmp(text, part, strlen(part))) return true;
    return false;
}

static bool find_compute_queue(assay_driver *d) {
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    d->GetPhysicalDeviceQueueFamilyProperties(d->physical, &count, families);
    static const VkQueueFlags wishes[] = {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT,
                                          VK_QUEUE_COMPUTE_BIT};
    for (size_t i = 0; i < ASSAY_COUNT(wishes); i++) {
        d->can_draw =
            wishes[i] & VK_QUEUE_GRAPHICS_BIT && d->properties.apiVersion >= VK_API_VERSION_1_3;
        for (d->queue_family = 0; d->queue_family < count; d->queue_family++)
            if ((families[d->queue_family].queueFlags & wishes[i]) == wishes[i]) return true;
    }
    return false;
}

static const char *choose_device(assay_arena *arena, assay_driver *d, const char *name) {
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    if (d->EnumeratePhysicalDevices(d->instance, &count, devices) < 0) count = 0;
    assay_text others = {0};
    for (uint32_t i = 0; i < count; i++) {
        d->physical = devices[i];
        d->GetPhysicalDeviceProperties(d->physical, &d->properties);
        if (d->properties.apiVersion < VK_API_VERSION_1_2 || !find_compute_queue(d)) continue;
        if (!name || contains(d->properties.deviceName, name)) return NULL;
        assay_text_printf(arena, &others, "\n  %s", d->properties.deviceName);
    }
    if (!others.count) return "no device has Vulkan 1.2 and a compute queue";
    return assay_format(arena, "no device is named like '%s'; there are:%s", name, others.items);
}

static bool has_extension(assay_arena *arena, const assay_driver *d, const char *name) {
    uint32_t count = 0;
    d->EnumerateDeviceExtensionProperties(d->physical, NULL, &count, NULL);
    VkExtensionProperties *all = ASSAY_NEW_ARRAY(arena, VkExtensionProperties, count);
    d->EnumerateDeviceExtensionProperties(d->physical, NULL, &count, all);
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(all[i].extensionName, name) == 0) return true;
    return false;
}

static const char *open_device(assay_arena *arena, assay_driver *d) {
    static const char *const mesh_extension = VK_EXT_MESH_SHADER_EXTENSION_NAME;
    static const char *const matrix_extension = "VK_KHR_cooperative_matrix";
    bool has_meshes = d->can_draw && has_extension(arena, d, mesh_extension);
    d->subgroups.pNext = &d->properties12;
    d->properties12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
    d->mesh_limits.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT;
    d->mesh.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT;
    if (has_meshes) {
        d->properties12.pNext = &d->mesh_limits;
        d->features13.pNext = &d->mesh;
    }
    d->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              &d->subgroups};
    d->GetPhysicalDeviceProperties2(d->physical, &properties);
    d->GetPhysicalDeviceMemoryProperties(d->physical, &d->memory);

    d->features =
        (VkPhysicalDeviceFeatures2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &d->features11};
    d->features11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
    d->features11.pNext = &d->features12;
    d->features12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    if (d->properties.apiVersion >= VK_API_VERSION_1_3) d->features12.pNext = &d->features13;
    d->features13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
    d->GetPhysicalDeviceFeatures2(d->physical, &d->features);

    d->mesh.primitiveFragmentShadingRateMeshShader = false; /* it needs another extension */

    float priority = 1;
    const char *extensions[2];
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = d->queue_family, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &d->features,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .ppEnabledExtensionNames = extensions};
    if (has_meshes) extensions[info.enabledExtensionCount++] = mesh_extension;
    if (d->list_matrix_products && has_extension(arena, d, matrix_extension)) {
        extensions[info.enabledExtensionCount++] = matrix_extension;
        driver_enable_matrices(arena, d, &info);
    }
    VkResult result = d->CreateDevice(d->physical, &info, NULL, &d->device);
    if (result != VK_SUCCESS) return assay_format(arena, "vkCreateDevice gave %d", result);
    d->GetDeviceQueue(d->device, d->queue_family, 0, &d->queue);
    return NULL;
}

assay_driver *assay_driver_open(assay_arena *arena, const char *name, const char **why) {
    assay_driver *d = ASSAY_NEW(arena, assay_driver);
    *why = open_instance(arena, d);
    if (*why) return NULL;
    *why = choose_device(arena, d, name);
    if (!*why) *why = open_device(arena, d);
    if (!*why) return d;
    d->DestroyInstance(d->instance, NULL);
    return NULL;
}

void assay_driver_close(assay_driver *driver) {
    if (driver->is_busy) return;
    driver->DestroyDevice(driver->device, NULL);
    driver->DestroyInstance(driver->instance, NULL);
}

const char *assay_driver_name(const assay_driver *driver) { return driver->properties.deviceName; }

uint32_t assay_driver_subgroup_size(const assay_driver *driver) {
    return driver->subgroups.subgroupSize;
}

const char *driver_description(assay_arena *arena, const assay_driver *driver) {
    return assay_format(arena, "%s, %s", driver->properties.deviceName,
                        driver->properties12.driverInfo);
}
