/* What the commands of `assay` share. commands/NAME.c defines cli_command_NAME, and the build finds
 * it. */
#ifndef ASSAY_CLI_H
#define ASSAY_CLI_H

#include "portable/command.h"
#include <jansson.h>

#define CLI_COMMAND(name) extern const cli_command cli_command_##name;
#include "command_list.h"
#undef CLI_COMMAND

extern const cli_option cli_json_option[], cli_jobs_option[], cli_inconclusive_option[];

/* -j, by default the number of cores. */
unsigned cli_jobs(const cli_args *args);
/* The first of 1, 2, 3, 0 that either is. */
int cli_worse(int a, int b);

/* ---- JSON ---- */

/* Any bytes will do: what is not UTF-8 is replaced. NULL gives null. */
json_t *cli_json_string(const char *text);
/* Prints the value on standard output, and releases it. */
void cli_print_json(json_t *value);

/* ---- Many files ---- */

/* The operands, with each folder replaced by the modules below it, in a fixed order. */
cli_strings cli_find_modules(const cli_args *args);

typedef struct cli_job {
    const cli_args *args; /* read-only: its arena is the main thread's */
    void *user;
    const char *path;
    assay_arena *arena;
    assay_text out; /* for standard output; left out under --json */
    json_t *json;   /* an object that already has "file" */
} cli_job;

typedef struct cli_batch {
    int status;
    unsigned counts[CLI_STATUS_COUNT];
    json_t *results; /* each job's object, with its "status" and any "error" */
} cli_batch;

/* Runs `work` for each path on -j threads, and prints in the order of the paths. `work` returns an
 * exit status, or fails with a message that names the file. */
cli_batch cli_run_batch(const cli_args *args, cli_strings paths, int (*work)(cli_job *job),
                        void *user);

#endif
