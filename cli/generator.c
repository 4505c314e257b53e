#include "generator.h"

const cli_option cli_generator_options[] = {
    {"--size", "N", "about how many instructions a generated module's functions have"},
    {"--stage", "NAME", "compute, vertex, fragment, mesh, closest-hit or another stage"},
    {"--enable", "LIST", "features that every generated module has, such as loops,int64"},
    {"--disable", "LIST", "features that none has"},
    {NULL},
};

static const char *listed(assay_arena *arena, const char *const *names, uint32_t count) {
    assay_text list = {0};
    for (uint32_t i = 0; i < count; i++)
        assay_text_printf(arena, &list, "%s%s", i ? ", " : "", names[i]);
    return list.items;
}

static uint32_t bit_of(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return 1u << i;
    return 0;
}

static void add_feature(const cli_args *args, const char *name, uint32_t *mask,
                        uint32_t *device_mask) {
    uint32_t bit = bit_of(assay_feature_names, ASSAY_FEATURE_COUNT, name);
    uint32_t device_bit = bit_of(assay_device_feature_names, ASSAY_DEVICE_FEATURE_COUNT, name);
    if (!bit && !device_bit)
        cli_usage_error(
            args, "no feature '%s'; they are %s, %s", name,
            listed(args->arena, assay_feature_names, ASSAY_FEATURE_COUNT),
            listed(args->arena, assay_device_feature_names, ASSAY_DEVICE_FEATURE_COUNT));
    *mask |= bit;
    *device_mask |= device_bit;
}

static void add_features(const cli_args *args, const char *option, uint32_t *mask,
                         uint32_t *device_mask) {
    assay_strings lists = cli_values(args, option);
    assay_foreach (const char *, list, &lists) {
        for (const char *name = *list; *(name += strspn(name, ", "));) {
            int length = (int)strcspn(name, ", ");
            add_feature(args, assay_format(args->arena, "%.*s", length, name), mask, device_mask);
            name += length;
        }
    }
}

static assay_gen_stage stage(const cli_args *args) {
    const char *name = cli_value(args, "--stage");
    if (!name) return ASSAY_GEN_ANY_STAGE;
    for (uint32_t i = 0; i < ASSAY_GEN_STAGE_COUNT; i++)
        if (strcmp(name, assay_gen_stage_names[i]) == 0) return i;
    cli_usage_error(args, "no stage '%s'; they are %s", name,
                    listed(args->arena, assay_gen_stage_names, ASSAY_GEN_STAGE_COUNT));
}

assay_gen_options cli_generator(const cli_args *args) {
    assay_gen_options options = {stage(args)};
    options.size = (uint32_t)cli_number(args, "--size", 0, 1, ASSAY_GEN_MAX_SIZE);
    add_features(args, "--enable", &options.with, &options.device_with);
    add_features(args, "--disable", &options.without, &options.device_without);
    return options;
}
