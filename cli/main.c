#include "cli.h"
#include <assay/internal/signals.h>
#include <stdio.h>

#define CLI_COMMAND(name) &cli_command_##name,
static const cli_command *const commands[] = {
#include "command_list.h"
};

static void print_overview(FILE *stream) {
    fprintf(stream,
            "Usage: assay COMMAND [OPTIONS] ...\n\n"
            "A SPIR-V optimizer that checks its own work. Start with: assay check -O PATH\n\n"
            "Commands:\n");
    for (size_t i = 0; i < ASSAY_COUNT(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fprintf(stream, "\nEach has --help. A module is a binary or assembly text; - is standard input "
                    "or output.\n"
                    "Exit status: 0 done, 1 a finding, 2 bad input or usage, 3 inconclusive.\n");
}

static int run(const char *name, int argc, char **argv) {
    for (size_t i = 0; i < ASSAY_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) != 0) continue;
        char program[32];
        snprintf(program, sizeof program, "assay %s", name);
        return cli_run(assay_guard_context(), program, commands[i], argc, argv);
    }
    fprintf(stderr, "assay: unknown command '%s'; see `assay --help`\n", name);
    return CLI_BAD_INPUT;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return CLI_BAD_INPUT;
    }
    assay_interrupts_clean_up();
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        cli_print_version();
    } else if (strcmp(name, "help") != 0 && strcmp(name, "--help") != 0 &&
               strcmp(name, "-h") != 0) {
        return run(name, argc - 2, argv + 2);
    } else if (argc > 2) {
        return run(argv[2], 1, (char *[]){"--help"});
    } else {
        print_overview(stdout);
    }
    return CLI_OK;
}
