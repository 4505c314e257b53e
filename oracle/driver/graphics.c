/* The pipeline and the commands of a draw. A fragment or mesh shader's is rasterized, on 2 by 2
 * pixels. */
#include "driver.h"

enum { ITEM_BYTES = 16, SIDE = 2, TRIANGLE_VERTICES = 3 };

static bool has_targets(const dispatch *run) {
    return run->draw->model == SpvExecutionModelFragment;
}

static uint32_t target_count(const dispatch *run) {
    uint32_t count = 0;
    for (uint32_t i = 0; has_targets(run) && i < DRAW_LOCATIONS; i++)
        if (run->draw->outputs[i]) count = i + 1;
    return count;
}

void driver_create_graphics_pipeline(dispatch *run) {
    const driver_draw *draw = run->draw;
    const driver_stage_module modules[] = {
        draw->feeder, {draw->model, draw->probed ? draw->probed : run->job->module}, draw->keeper};
    VkPipelineShaderStageCreateInfo stages[ASSAY_COUNT(modules)];
    uint32_t stage_count = 0;
    for (size_t i = 0; i < ASSAY_COUNT(modules); i++)
        if (modules[i].module)
            stages[stage_count++] = driver_shader(run, modules[i].model, modules[i].module);

    VkVertexInputBindingDescription bindings[DRAW_LOCATIONS];
    VkVertexInputAttributeDescription attributes[DRAW_LOCATIONS];
    VkFormat formats[DRAW_LOCATIONS] = {0};
    VkPipelineColorBlendAttachmentState blends[DRAW_LOCATIONS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < DRAW_LOCATIONS; i++) {
        if (draw->outputs[i] && has_targets(run)) {
            driver_upload(run, draw->outputs[i], VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
            formats[i] = driver_format(&draw->outputs[i]->format);
            blends[i].colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                                       VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT;
        }
        if (!draw->attributes[i]) continue;
        bindings[count] = (VkVertexInputBindingDescription){i, ITEM_BYTES};
        attributes[count++] =
            (VkVertexInputAttributeDescription){i, i, driver_format(&draw->attributes[i]->format)};
    }
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               .colorAttachmentCount = target_count(run),
                                               .pColorAttachmentFormats = formats};
    VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        NULL,
        0,
        count,
        bindings,
        count,
        attributes};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = has_targets(run) ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
                                     : VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    VkPipelineViewportStateCreateInfo viewport = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        NULL,
        0,
        1,
        &(VkViewport){0, 0, 2 * SIDE, 2 * SIDE, 0, 1},
        1,
        &(VkRect2D){.extent = {SIDE, SIDE}}};
    VkPipelineRasterizationStateCreateInfo rasterization = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = draw->model == SpvExecutionModelVertex, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendStateCreateInfo blend = {
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = target_count(run), .pAttachments = blends};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         &rendering,
                                         .stageCount = stage_count,
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &rasterization,
                                         .pMultisampleState = &samples,
                                         .pColorBlendState = &blend,
                                         .layout = run->layout};
    CALL(run, CreateGraphicsPipelines, run->d->device, VK_NULL_HANDLE, 1, &info, NULL,
         &run->pipeline);
}

void driver_record_draw(dispatch *run) {
    const driver_draw *draw = run->draw;
    VkRenderingAttachmentInfo targets[DRAW_LOCATIONS];
    for (uint32_t i = 0; i < DRAW_LOCATIONS; i++) {
        targets[i] = (VkRenderingAttachmentInfo){VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                                 .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
        if (draw->outputs[i]) targets[i].imageView = driver_upload(run, draw->outputs[i], 0)->view;
        if (draw->attributes[i])
            run->d->CmdBindVertexBuffers(run->commands, i, 1,
                                         &driver_upload(run, draw->attributes[i], 0)->buffer,
                                         &(VkDeviceSize){0});
    }
    VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {SIDE, SIDE},
                            .layerCount = 1, .colorAttachmentCount = target_count(run),
                            .pColorAttachments = targets};
    run->d->CmdBeginRendering(run->commands, &info);
    if (draw->model == SpvExecutionModelMeshEXT)
        run->d->CmdDrawMeshTasksEXT(run->commands, 1, 1, 1);
    else
        run->d->CmdDraw(run->commands, has_targets(run) ? TRIANGLE_VERTICES : DRAW_INVOCATIONS, 1,
                        0, 0);
    run->d->CmdEndRendering(run->commands);
}
