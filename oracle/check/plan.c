#include "internal.h"

void assay_plan_set_flags(assay_arena *arena, assay_plan *plan, const char *const *flags,
                          size_t count) {
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    assay_foreach (const assay_pass *, pass, &plan->extra_passes)
        assay_push(arena, &pipeline->extra_passes, *pass);
    assay_strings kept = {0};
    for (size_t i = 0; i < count; i++) {
        assay_pipeline_add_flag(pipeline, flags[i]);
        assay_push(arena, &kept, flags[i]);
    }
    plan->flags = kept;
    plan->pipeline = pipeline;
}

static bool mentions(assay_strings words, const char *placeholder) {
    assay_foreach (const char *, word, &words)
        if (strstr(*word, placeholder)) return true;
    return false;
}

void assay_plan_set_command(assay_arena *arena, assay_plan *plan, const char *command) {
    plan->with = assay_split_words(arena, command);
    if (!mentions(plan->with, "{in}") || !mentions(plan->with, "{out}"))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "the command must name {in} and {out}, as in 'spirv-opt -O {in} -o {out}'");
}

assay_strings assay_flags_of_steps(assay_arena *arena, const assay_plan *plan,
                                   const assay_check_result *result) {
    const assay_options *options = &plan->pipeline->options;
    const struct {
        bool set;
        const char *flag;
    } switches[] = {
        {options->exact_floats, "--exact-floats"},
        {options->preserve_bindings, "--preserve-bindings"},
        {options->preserve_interface, "--preserve-interface"},
        {options->preserve_spec_constants, "--preserve-spec-constants"},
        {options->before_legalization, "--before-hlsl-legalization"},
    };
    assay_strings flags = {0};
    for (size_t i = 0; i < ASSAY_COUNT(switches); i++)
        if (switches[i].set) assay_push(arena, &flags, switches[i].flag);
    assay_foreach (assay_checked_step, step, &result->steps) assay_push(arena, &flags, step->flag);
    return flags;
}
