/* Builds pipelines. */
#include <assay/unstable/pipeline.h>
#include <stdlib.h>

const uint32_t *assay_parse_number(assay_arena *arena, const char *flag, const char *text,
                                   uint32_t least, uint32_t most, uint32_t otherwise) {
    uint32_t *result = ASSAY_NEW(arena, uint32_t);
    *result = otherwise;
    if (!text) return result;
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < least || number > most)
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--%s takes a number from %u to %u, as in --%s=4", flag, least, most, flag);
    *result = (uint32_t)number;
    return result;
}

const assay_pass *assay_find_pass(const char *name) {
    for (unsigned i = 0; i < assay_pass_count; i++)
        if (assay_passes[i]->name[0] == name[0] && strcmp(assay_passes[i]->name, name) == 0)
            return assay_passes[i];
    return NULL;
}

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
