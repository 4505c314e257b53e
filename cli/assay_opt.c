/* assay-opt: the optimizer alone, with spirv-opt's command line. */
#include "portable/command.h"

static int run(const cli_args *args) {
    assay_arena *arena = args->arena;
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    assay_foreach (const char *, flag, &args->pass_flags) {
        if (strcmp(*flag, "--check") == 0)
            cli_usage_error(args, "--check needs the oracle: use `assay opt --check`");
        assay_pipeline_add_flag(pipeline, *flag);
    }
    const char *output = cli_required(args, "-o");
    const char *path = args->operands.count ? args->operands.items[0] : "-";
    assay_words words =
        cli_optimize(arena, pipeline, path, cli_load_any(arena, args, path), UINT64_MAX);
    cli_write_module(arena, output, words.items, words.count);
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write; text if it ends in .spvasm"},
    {NULL},
};

int main(int argc, char **argv) {
    static const cli_command command = {
        .usage = "[PASSES] [IN] -o OUT",
        .summary = "Optimize a SPIR-V module",
        .details = "IN is a binary or assembly text; without it, standard input is read.",
        .options = {options},
        .takes_passes = true,
        .operands = 1,
        .operand_is_optional = true,
        .run = run,
    };
    return cli_run(assay_context_create(NULL), "assay-opt", &command, argc - 1, argv + 1);
}
