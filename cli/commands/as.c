#include "cli.h"

static int run(const cli_args *given) {
    cli_args args = *given;
    args.text.preserve_numeric_ids = cli_has(&args, "--preserve-numeric-ids");
    const char *output = cli_has(&args, "-o") ? cli_value(&args, "-o") : "out.spv";
    assay_binary *binary =
        cli_load(args.arena, &args, args.operands.count ? args.operands.items[0] : "-");
    cli_write(args.arena, output, binary->words, binary->word_count * sizeof(uint32_t));
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write (default: out.spv)"},
    {"--preserve-numeric-ids", NULL, "give %7 the id 7"},
    {NULL},
};

const cli_command cli_command_as = {
    .name = "as",
    .usage = "[IN] [-o OUT]",
    .summary = "Assemble text into a binary module",
    .details = "The version is that of the \"; Version:\" comment, else of --target-env, else 1.6.",
    .options = {options},
    .operands = 1,
    .operand_is_optional = true,
    .run = run,
};
