/* Runs one job on a device. */
#include "driver.h"

enum { TIMEOUT_SECONDS = 60 };

void driver_give_up(dispatch *run, const char *why) {
    assay_fail(run->arena->context, ASSAY_PAST_LIMIT, "%s", why);
}

void driver_check(dispatch *run, const char *call, VkResult result) {
    if (result != VK_SUCCESS)
        driver_give_up(run, assay_format(run->arena, "vk%s gave %d", call, result));
}

VkShaderStageFlagBits driver_stage(uint32_t model) {
    switch (model) {
    case SpvExecutionModelVertex: return VK_SHADER_STAGE_VERTEX_BIT;
    case SpvExecutionModelGeometry: return VK_SHADER_STAGE_GEOMETRY_BIT;
    case SpvExecutionModelFragment: return VK_SHADER_STAGE_FRAGMENT_BIT;
    case SpvExecutionModelTaskEXT: return VK_SHADER_STAGE_TASK_BIT_EXT;
    case SpvExecutionModelMeshEXT: return VK_SHADER_STAGE_MESH_BIT_EXT;
    default: return VK_SHADER_STAGE_COMPUTE_BIT;
    }
}

static const VkSpecializationInfo *specialization(dispatch *run) {
    const assay_job *job = run->job;
    uint32_t count = job->specializations.count;
    VkSpecializationMapEntry *entries =
        ASSAY_NEW_ARRAY(run->arena, VkSpecializationMapEntry, count);
    for (uint32_t i = 0; i < count; i++) {
        const assay_specialization *value = &job->specializations.items[i];
        entries[i] = (VkSpecializationMapEntry){
            value->id, i * sizeof *value + offsetof(assay_specialization, bits), value->size};
    }
    VkSpecializationInfo info = {count, entries, count * sizeof(assay_specialization),
                                 job->specializations.items};
    return assay_copy(run->arena, &info, sizeof info);
}

VkPipelineShaderStageCreateInfo driver_shader(dispatch *run, uint32_t model,
                                              const assay_binary *module) {
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = module->word_count * sizeof(uint32_t),
                                     .pCode = module->words};
    assay_push(run->arena, &run->shaders, VK_NULL_HANDLE);
    CREATE(run, ShaderModule, &info, &assay_last(&run->shaders));
    bool is_subject = model == run->draw->model;
    return (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             NULL,
                                             0,
                                             driver_stage(model),
                                             assay_last(&run->shaders),
                                             is_subject ? run->job->entry : "main",
                                             is_subject ? specialization(run) : NULL};
}

static bool is_compute(const dispatch *run) {
    return run->draw->model == SpvExecutionModelGLCompute;
}

static void create_pipeline(dispatch *run) {
    VkPushConstantRange range = {driver_stage(run->draw->model), 0,
                                 run->d->properties.limits.maxPushConstantsSize};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         NULL,
                                         0,
                                         run->set_count,
                                         run->set_layouts,
                                         1,
                                         &range};
    CREATE(run, PipelineLayout, &layout, &run->layout);
    if (!is_compute(run)) {
        driver_create_graphics_pipeline(run);
        return;
    }
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = driver_shader(run, run->draw->model, run->job->module), .layout = run->layout};
    CALL(run, CreateComputePipelines, run->d->device, VK_NULL_HANDLE, 1, &info, NULL,
         &run->pipeline);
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
    driver_copy_images(run, true);
    VkPipelineBindPoint point =
        is_compute(run) ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;
    d->CmdBindPipeline(run->commands, point, run->pipeline);
    if (run->set_count)
        d->CmdBindDescriptorSets(run->commands, point, run->layout, 0, run->set_count, run->sets, 0,
                                 NULL);
    const assay_attachment *push = run->push_constants;
    if (push) {
        uint32_t size = (uint32_t)(push->size + 3) & ~3u;
        void *padded = memcpy(assay_alloc_zeroed(run->arena, size),
                              push->store->bytes + push->offset, push->size);
        d->CmdPushConstants(run->commands, run->layout, driver_stage(run->draw->model), 0, size,
                            padded);
    }
    if (is_compute(run))
        d->CmdDispatch(run->commands, run->job->groups[0], run->job->groups[1],
                       run->job->groups[2]);
    else
        driver_record_draw(run);
    driver_copy_images(run, false);
    CALL(run, EndCommandBuffer, run->commands);
}

static void run_job(void *argument) {
    dispatch *run = argument;
    driver_create_descriptors(run);
    create_pipeline(run);
    record(run);
    CREATE(run, Fence, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, &run->fence);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &run->commands};
    CALL(run, QueueSubmit, run->d->queue, 1, &submit, run->fence);
    VkResult result = run->d->WaitForFences(run->d->device, 1, &run->fence, VK_TRUE,
                                            TIMEOUT_SECONDS * 1000000000ull);
    run->d->is_busy = result == VK_TIMEOUT;
    if (run->d->is_busy) driver_give_up(run, "the device did not finish within a minute");
    driver_check(run, "WaitForFences", result);
    assay_foreach (device_store, s, &run->stores)
        memcpy(s->store->bytes, s->mapped, s->store->size);
}

static void release(dispatch *run) {
    assay_driver *d = run->d;
    d->DestroyFence(d->device, run->fence, NULL);
    d->DestroyCommandPool(d->device, run->command_pool, NULL);
    d->DestroyPipeline(d->device, run->pipeline, NULL);
    assay_foreach (VkShaderModule, shader, &run->shaders)
        d->DestroyShaderModule(d->device, *shader, NULL);
    assay_foreach (VkSampler, sampler, &run->samplers) d->DestroySampler(d->device, *sampler, NULL);
    d->DestroyPipelineLayout(d->device, run->layout, NULL);
    d->DestroyDescriptorPool(d->device, run->descriptor_pool, NULL);
    for (uint32_t set = 0; set < run->set_count; set++)
        d->DestroyDescriptorSetLayout(d->device, run->set_layouts[set], NULL);
    driver_release_stores(run);
}

const char *driver_execute(assay_arena *arena, assay_driver *driver, const assay_job *job,
                           const driver_draw *draw) {
    const char *why = driver_refusal(arena, driver, job, draw);
    if (why) return why;
    dispatch run = {driver, arena, job, draw};
    if (assay_try(arena->context, run_job, &run) != ASSAY_OK)
        why = assay_context_error(arena->context);
    if (!run.d->is_busy) release(&run);
    return why ? assay_format(arena, "%s", why) : NULL;
}

static const char *execute(void *driver, assay_arena *arena, const assay_job *job) {
    return driver_execute(arena, driver, job, &(driver_draw){SpvExecutionModelGLCompute});
}

assay_executor assay_driver_executor(assay_driver *driver) {
    return (assay_executor){execute, driver};
}
