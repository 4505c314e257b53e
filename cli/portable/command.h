/* What a command is, and its arguments and files. A command runs inside assay_try: assay_fail
 * prints its message and exits with CLI_BAD_INPUT, or CLI_FINDING for ASSAY_BROKEN. */
#ifndef ASSAY_CLI_COMMAND_H
#define ASSAY_CLI_COMMAND_H

#include <assay/internal/files.h>
#include <assay/unstable/pipeline.h>
#include <assay/unstable/text.h>

enum { CLI_OK, CLI_FINDING, CLI_BAD_INPUT, CLI_INCONCLUSIVE, CLI_STATUS_COUNT };

/* A list of them ends with a NULL name. A value comes as "--name=V", "--name V" or "-nV". */
typedef struct cli_option {
    const char *name;  /* with its dashes */
    const char *value; /* what the help calls its value; NULL if it takes none */
    const char *help;
} cli_option;

typedef struct cli_args cli_args;

typedef struct cli_command {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *details; /* further lines of its help, or NULL */
    const cli_option *options[8];
    bool takes_passes;        /* any other flag then goes to the pipeline */
    int operands;             /* how many; CLI_ONE_OR_MORE */
    bool operand_is_optional; /* one fewer will do */
    int (*run)(const cli_args *args);
} cli_command;

enum { CLI_ONE_OR_MORE = -1 };

struct cli_args {
    assay_arena *arena;  /* the main thread's; lasts until exit */
    const char *program; /* "assay check" */
    const cli_command *command;
    assay_strings operands;
    assay_strings pass_flags;    /* each one word */
    assay_strings names, values; /* of the options given, in order */
    assay_assemble_options text; /* from --target-env, which every command takes */
};

/* Parses the words after the command's name, answers --help and --version, and runs it. */
int cli_run(assay_context *context, const char *program, const cli_command *command, int argc,
            char **argv);
void cli_print_version(void);

#define cli_usage_error(args, ...) assay_fail((args)->arena->context, ASSAY_BAD_USAGE, __VA_ARGS__)

/* The last value given, "" for an option that takes none, or NULL. */
const char *cli_value(const cli_args *args, const char *name);
static inline bool cli_has(const cli_args *args, const char *name) {
    return cli_value(args, name) != NULL;
}
assay_strings cli_values(const cli_args *args, const char *name);
const char *cli_required(const cli_args *args, const char *name);
uint64_t cli_number(const cli_args *args, const char *name, uint64_t otherwise, uint64_t least,
                    uint64_t most);

/* ---- Files. "-" is standard input or output. A failure names the file. ---- */

const char *cli_file_name(const char *path);
assay_text cli_read(assay_arena *arena, const char *path);
/* Whole or not at all. */
void cli_write(assay_arena *arena, const char *path, const void *bytes, size_t size);
/* Fails now, before a long run, if cli_write would find no place to write. */
void cli_expect_writable(assay_arena *arena, const char *path);
/* Text if the path ends in .spvasm, else binary. */
void cli_write_module(assay_arena *arena, const char *path, const uint32_t *words, uint32_t count);
/* A binary or text with its ids checked, but not verified. */
assay_binary *cli_load(assay_arena *arena, const cli_args *args, const char *path);
/* The same, but a module that is newer than the grammar comes back `undecoded`. */
assay_binary *cli_load_any(assay_arena *arena, const cli_args *args, const char *path);
/* Runs `body`, and puts the file's name before the message of its failure. */
void cli_about(assay_context *context, const char *path, void (*body)(void *), void *argument);
bool cli_ends_with(const char *text, const char *suffix);
/* In any letter case; `extension` is in lower case, with its dot. */
bool cli_has_extension(const char *path, const char *extension);

/* ---- Optimizing ---- */

/* Optimizes a module, printing what --print-all and --time-report ask for. */
assay_words cli_optimize(assay_arena *arena, const assay_pipeline *pipeline, const char *path,
                         const assay_binary *binary, uint64_t rewrite_limit);

#endif
