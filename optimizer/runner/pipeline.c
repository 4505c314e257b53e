/* Builds pipelines. */
#include <assay/unstable/pipeline.h>

assay_pipeline *assay_pipeline_create(assay_arena *arena) {
    assay_pipeline *pipeline = ASSAY_NEW(arena, assay_pipeline);
    pipeline->arena = arena;
    return pipeline;
}

void assay_pipeline_add_pass(assay_pipeline *pipeline, const assay_pass *pass, const char *text) {
    assay_arena *arena = pipeline->arena;
    if (text && !pass->parse)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "--%s takes no value", pass->name);
    assay_step step = {.pass = pass};
    if (text) step.text = assay_copy(arena, text, strlen(text) + 1);
    if (pass->parse) step.argument = pass->parse(arena, step.text, &pipeline->options);
    assay_push(arena, &pipeline->steps, step);
}

void assay_pipeline_repeat_from(assay_pipeline *pipeline, uint32_t first) {
    if (first < pipeline->steps.count)
        assay_last(&pipeline->steps).repeats = pipeline->steps.count - first;
}
