#include "cli.h"
#include <unistd.h>

typedef struct listing {
    const cli_args *args;
    assay_text input, output;
} listing;

static void disassemble(void *argument) {
    listing *l = argument;
    const cli_args *args = l->args;
    /* A binary's ids go unchecked: a listing is how one finds out what is wrong with them. */
    const assay_binary *binary =
        assay_has_magic(l->input.items, l->input.count)
            ? assay_binary_read(args->arena, l->input.items, l->input.count)
            : assay_binary_load(args->arena, l->input.items, l->input.count, &args->text);
    unsigned flags = (cli_has(args, "--raw-id") ? ASSAY_DIS_RAW_IDS : 0) |
                     (cli_has(args, "--no-header") ? ASSAY_DIS_NO_HEADER : 0) |
                     (cli_has(args, "--no-indent") ? ASSAY_DIS_NO_INDENT : 0);
    l->output = assay_disassemble(args->arena, binary, flags);
}

static int run(const cli_args *args) {
    const char *path = args->operands.count ? args->operands.items[0] : "-";
    listing l = {args, cli_read(args->arena, path)};
    cli_about(args->arena->context, path, disassemble, &l);
    const char *output = cli_has(args, "-o") ? cli_value(args, "-o") : "-";
    /* Assembly has no way to escape a byte of a string, so only a terminal gets them escaped. */
    if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        cli_put(stdout, l.output.items);
    else
        cli_write(args->arena, output, l.output.items, l.output.count);
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write (default: standard output)"},
    {"--raw-id", NULL, "show ids as numbers"},
    {"--no-header", NULL, "leave out the header's comments"},
    {"--no-indent", NULL, "do not align the opcodes"},
    {NULL},
};

const cli_command cli_command_dis = {
    .name = "dis",
    .usage = "[IN] [-o OUT]",
    .summary = "Disassemble a module into text",
    .options = {options},
    .operands = 1,
    .operand_is_optional = true,
    .run = run,
};
