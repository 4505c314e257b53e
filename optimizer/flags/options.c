/* The flags that are no single pass: pipelines and settings. */
#include "flags.h"

#include <assay/unstable/text.h>

static void optimize(assay_pipeline *pipeline, const char *value) {
    (void)value;
    assay_pipeline_add_optimization(pipeline);
}

static void optimize_for_size(assay_pipeline *pipeline, const char *value) {
    pipeline->options.prefer_size = true;
    optimize(pipeline, value);
}

static void set_target(assay_pipeline *pipeline, const char *value) {
    pipeline->options.target_version = assay_version_of_environment(value);
    if (!pipeline->options.target_version)
        assay_fail(pipeline->arena->context, ASSAY_BAD_USAGE,
                   "unknown target environment '%s'; examples are vulkan1.2 and spv1.5", value);
}

static uint32_t positive_number(const assay_pipeline *pipeline, const char *flag,
                                const char *value) {
    uint64_t number = 0;
    if (!assay_number_parse((assay_number_format){.width = 32}, value, strlen(value), &number) ||
        !number)
        assay_fail(pipeline->arena->context, ASSAY_BAD_USAGE,
                   "%s takes a number from 1 to 4294967295, not '%s'", flag, value);
    return (uint32_t)number;
}

static void set_max_id_bound(assay_pipeline *pipeline, const char *value) {
    pipeline->options.max_id_bound = positive_number(pipeline, "--max-id-bound", value);
}

static void set_peeling_threshold(assay_pipeline *pipeline, const char *value) {
    pipeline->options.peeling_threshold =
        positive_number(pipeline, "--loop-peeling-threshold", value);
}

static void allow_scalar_layout(assay_pipeline *pipeline, const char *value) {
    (void)value;
    pipeline->options.block_layout = ASSAY_MAX(pipeline->options.block_layout, ASSAY_SCALAR_LAYOUT);
}

static void allow_any_layout(assay_pipeline *pipeline, const char *value) {
    (void)value;
    pipeline->options.block_layout = ASSAY_ANY_LAYOUT;
}

/* The audit's layouts are the relaxed ones already. */
static void allow_relaxed_layout(assay_pipeline *pipeline, const char *value) {
    (void)pipeline;
    (void)value;
}

#define SWITCH(name, field)                                                                        \
    static void name(assay_pipeline *pipeline, const char *value) {                                \
        (void)value;                                                                               \
        pipeline->field = true;                                                                    \
    }
SWITCH(accept_illegal, options.before_legalization)
SWITCH(exact_floats, options.exact_floats)
SWITCH(preserve_bindings, options.preserve_bindings)
SWITCH(preserve_interface, options.preserve_interface)
SWITCH(preserve_spec_constants, options.preserve_spec_constants)
SWITCH(skip_validation, options.skip_validation)
SWITCH(validate_after_all, options.validate_after_all)
SWITCH(print_all, print_all)
SWITCH(time_report, time_report)

#define SCALAR_LAYOUT "The audit lets the output have the scalar block layout"
#define AS_BEFORE_LEGALIZATION "As `--before-hlsl-legalization`"

static const assay_option options[] = {
    {"-O", NULL, optimize, "Optimize for speed"},
    {"-Os", NULL, optimize_for_size, "Optimize for size"},
    {"--O", NULL, optimize, "As `-O`"},
    {"--Os", NULL, optimize_for_size, "As `-Os`"},
    {"-Oconfig", "FILE", assay_add_config_file, "Read flags from a file"},
    {"--before-hlsl-legalization", NULL, accept_illegal,
     "Accept what an HLSL compiler emits before legalization"},
    {"--exact-floats", NULL, exact_floats, "Keep every float result bit for bit"},
    {"--legalize-hlsl", NULL, assay_add_legalization,
     "Turn an HLSL compiler's output into valid Vulkan SPIR-V"},
    {"--loop-peeling-threshold", "200", set_peeling_threshold,
     "Peel no loop of more instructions than this"},
    {"--max-id-bound", "4194303", set_max_id_bound, "Keep the output's id bound within this"},
    {"--preserve-bindings", NULL, preserve_bindings, "Keep unused bindings"},
    {"--preserve-interface", NULL, preserve_interface, "Keep unused inputs and outputs"},
    {"--preserve-spec-constants", NULL, preserve_spec_constants,
     "Keep unused specialization constants"},
    {"--print-all", NULL, print_all, "Print the module before each pass and after the last"},
    {"--relax-block-layout", NULL, allow_relaxed_layout,
     "The audit always allows the relaxed block layout"},
    {"--relax-logical-pointer", NULL, accept_illegal, AS_BEFORE_LEGALIZATION},
    {"--relax-struct-store", NULL, accept_illegal, AS_BEFORE_LEGALIZATION},
    {"--scalar-block-layout", NULL, allow_scalar_layout, SCALAR_LAYOUT},
    {"--skip-block-layout", NULL, allow_any_layout,
     "The audit lets the output have any block layout"},
    {"--skip-validation", NULL, skip_validation,
     "Check only what the passes rely on: ids, types and control flow"},
    {"--target-env", "vulkan1.2", set_target, "Refuse a module that is too new for this target"},
    {"--time-report", NULL, time_report, "Print the time that each pass takes"},
    {"--validate-after-all", NULL, validate_after_all, "Audit the module after each pass"},
    {"--workgroup-scalar-block-layout", NULL, allow_scalar_layout, SCALAR_LAYOUT},
};

const assay_option *assay_find_option(const char *flag) {
    for (size_t i = 0; i < ASSAY_COUNT(options); i++)
        if (!strcmp(options[i].flag, flag)) return &options[i];
    return NULL;
}
