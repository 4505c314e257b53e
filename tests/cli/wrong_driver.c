/* Stands in for the Vulkan loader, and passes all on to the real one, which REAL_LOADER names. But
 * it takes a subtraction for an addition, and with WRONG_DRIVER_CRASHES set, dies of one. */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name);

enum { HEADER_WORDS = 5, ADDITION = 5 << 16 | 128, SUBTRACTION = 5 << 16 | 130 };

static PFN_vkCreateShaderModule create_rightly;

static VkResult create_wrongly(VkDevice device, const VkShaderModuleCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    uint32_t *words = malloc(info->codeSize);
    memcpy(words, info->pCode, info->codeSize);
    for (size_t at = HEADER_WORDS; at < info->codeSize / sizeof *words; at += words[at] >> 16) {
        if (words[at] != SUBTRACTION) continue;
        if (getenv("WRONG_DRIVER_CRASHES")) abort();
        words[at] = ADDITION;
    }
    VkShaderModuleCreateInfo changed = *info;
    changed.pCode = words;
    VkResult result = create_rightly(device, &changed, allocator, module);
    free(words);
    return result;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    void *symbol = dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
    PFN_vkGetInstanceProcAddr find;
    memcpy(&find, &symbol, sizeof find);
    if (strcmp(name, "vkCreateShaderModule") != 0) return find(instance, name);
    create_rightly = (PFN_vkCreateShaderModule)find(instance, name);
    return (PFN_vkVoidFunction)create_wrongly;
}
