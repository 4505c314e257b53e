#include <assay/optimize.h>
#include <assay/unstable/flags.h>

typedef struct owned_output {
    assay_output output;
    assay_arena *arena;
} owned_output;

typedef struct call {
    assay_context *context;
    const uint32_t *words;
    size_t word_count;
    const char *const *flags;
    const assay_diagnostics *diagnostics;
    owned_output *result;
} call;

static assay_pipeline *pipeline_of(assay_arena *arena, const char *const *flags) {
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    size_t count = 0;
    while (flags && flags[count]) count++;
    assay_pipeline_add_flags(pipeline, flags, count);
    return pipeline;
}

static void report(const call *c, assay_severity severity, const char *message) {
    if (c->diagnostics && c->diagnostics->report)
        c->diagnostics->report(c->diagnostics->user, severity, message);
}

static void report_info(void *user, const char *text) { report(user, ASSAY_SEVERITY_INFO, text); }

static void optimize(void *argument) {
    call *c = argument;
    assay_arena *work = assay_arena_create(c->context);
    assay_pipeline *pipeline = pipeline_of(work, c->flags);
    if (!c->words) assay_fail(c->context, ASSAY_BAD_INPUT, "the module is empty");
    assay_binary *binary =
        assay_binary_read_any(work, c->words, assay_array_size(c->word_count, sizeof *c->words));
    assay_words words = assay_pipeline_optimize_reporting(work, pipeline, binary, report_info, c);
    if (binary->undecoded)
        report(c, ASSAY_SEVERITY_WARNING,
               assay_format(work, "copied unchanged: %s", binary->undecoded));

    assay_arena *kept = assay_arena_create(c->context);
    owned_output *result = ASSAY_NEW(kept, owned_output);
    *result = (owned_output){
        {assay_copy(kept, words.items, words.count * sizeof *words.items), words.count}, kept};
    assay_arena_destroy(work);
    c->result = result;
}

assay_status assay_optimize(assay_context *context, const uint32_t *words, size_t word_count,
                            const char *const *flags, const assay_diagnostics *diagnostics,
                            assay_output **output) {
    call c = {context, words, word_count, flags, diagnostics, NULL};
    assay_status status = assay_try(context, optimize, &c);
    if (status != ASSAY_OK) report(&c, ASSAY_SEVERITY_ERROR, assay_context_error(context));
    *output = c.result ? &c.result->output : NULL;
    return status;
}

static void check_flags(void *argument) {
    const call *c = argument;
    assay_arena *work = assay_arena_create(c->context);
    pipeline_of(work, c->flags);
    assay_arena_destroy(work);
}

assay_status assay_check_flags(assay_context *context, const char *const *flags) {
    return assay_try(context, check_flags, &(call){.context = context, .flags = flags});
}

void assay_output_release(assay_output *output) {
    if (output) assay_arena_destroy(((owned_output *)output)->arena);
}
