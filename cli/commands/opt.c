#include "cli.h"

static int run(const cli_args *args) {
    assay_arena *arena = args->arena;
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    assay_foreach (const char *, flag, &args->pass_flags) assay_pipeline_add_flag(pipeline, *flag);
    const char *output = cli_required(args, "-o");
    const char *path = args->operands.count ? args->operands.items[0] : "-";
    assay_words words = cli_optimize(arena, pipeline, path, cli_load(arena, args, path));
    cli_write_module(arena, output, words.items, words.count);
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write; text if it ends in .spvasm"},
    {NULL},
};

const cli_command cli_command_opt = {
    .name = "opt",
    .usage = "[PASSES] [IN] -o OUT",
    .summary = "Optimize a module",
    .options = {options},
    .takes_passes = true,
    .operands = 1,
    .operand_is_optional = true,
    .run = run,
};
