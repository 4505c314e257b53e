#include "generator.h"
#include <assay/unstable/mutate.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static assay_words mutant(assay_arena *arena, const assay_binary *model, uint64_t seed,
                          bool keeps_meaning) {
    enum { EDITS = 12 };
    assay_words words = assay_generate(arena, seed, NULL);
    const assay_binary *donor =
        assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
    return assay_mutate(arena, model, donor, seed,
                        keeps_meaning ? ASSAY_MUTATE_KEEPING : ASSAY_MUTATE_ANY, EDITS);
}

static int run(const cli_args *args) {
    const char *output = cli_required(args, "-o");
    uint64_t first = cli_number(args, "--seed", 0, 0, UINT64_MAX);
    uint64_t count = cli_number(args, "--count", 1, 1, 1000000);
    assay_gen_options options = cli_generator(args);
    const char *model_path = cli_value(args, "--mutate");
    bool keeps_meaning = cli_has(args, "--keep-meaning");
    if (keeps_meaning && !model_path) cli_usage_error(args, "--keep-meaning needs --mutate FILE");
    assay_plan plan = {0};
    assay_plan_set_flags(args->arena, &plan, NULL, 0);
    const assay_binary *model =
        model_path ? cli_load_valid(args->arena, args, &plan, model_path) : NULL;
    bool is_folder = cli_has(args, "--count");
    if (is_folder && mkdir(output, 0777) != 0 && errno != EEXIST)
        cli_usage_error(args, "%s: %s", output, strerror(errno));
    for (uint64_t seed = first; seed - first < count; seed++) {
        assay_arena *arena = assay_arena_create(args->arena->context);
        assay_words words = model ? mutant(arena, model, seed, keeps_meaning)
                                  : assay_generate(arena, seed, &options);
        const char *path =
            is_folder ? assay_format(arena, "%s/%llu.spv", output, (unsigned long long)seed)
                      : output;
        cli_write_module(arena, path, words.items, words.count);
        assay_arena_destroy(arena);
    }
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write; text if it ends in .spvasm"},
    {"--seed", "N", "which module (default: 0)"},
    {"--count", "N", "write this many, from the seed on, as SEED.spv in the folder OUT"},
    {"--mutate", "FILE", "write a valid mutant of this module instead"},
    {"--keep-meaning", NULL, "one that computes the same"},
    {NULL},
};

#define FEATURE_NAME(constant, name) "\n  " name

const cli_command cli_command_gen = {
    .name = "gen",
    .usage = "--seed N -o OUT",
    .summary = "Write a random valid module with defined behaviour",
    .details = "A seed gives the same module within a release. Each picks some of these "
               "features:" ASSAY_FEATURES(FEATURE_NAME) ASSAY_DEVICE_FEATURES(FEATURE_NAME),
    .options = {options, cli_generator_options},
    .run = run,
};
