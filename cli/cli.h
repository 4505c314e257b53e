/* What the commands of `assay` share. commands/NAME.c defines cli_command_NAME, and the build finds
 * it. */
#ifndef ASSAY_CLI_H
#define ASSAY_CLI_H

#include "portable/command.h"
#include "portable/print.h"
#include <assay/unstable/json.h>

#define CLI_COMMAND(name) extern const cli_command cli_command_##name;
#include "command_list.h"
#undef CLI_COMMAND

extern const cli_option cli_json_option[], cli_jobs_option[], cli_inconclusive_option[];

/* -j, by default the number of cores. */
unsigned cli_jobs(const cli_args *args);
/* The first of 1, 2, 3, 0 that either is. */
int cli_worse(int a, int b);

/* ---- JSON ---- */

/* Prints the value on standard output, and releases it. */
void cli_print_json(json_t *value);

/* Bytes that are not UTF-8 are spelled \xNN, and no two paths give the same string. */
json_t *cli_json_path(assay_arena *arena, const char *path);

/* ---- Many files ---- */

/* The operands, with each folder replaced by the modules below it, in a fixed order. */
assay_strings cli_find_modules(const cli_args *args);
/* The same, but a finding's folder stands for itself. */
assay_strings cli_find_tests(const cli_args *args);

/* --shard K/N, with K from 1; 1/1 if it is not given. The two functions above obey it. */
typedef struct cli_shard {
    uint32_t number, count;
} cli_shard;
cli_shard cli_shard_of(const cli_args *args);

typedef struct cli_job {
    const cli_args *args; /* read-only: its arena is the main thread's */
    void *user;
    const char *path;
    assay_arena *arena;
    assay_text out; /* for standard output; left out under --json */
    json_t *json;   /* an object that already has "file" */
    uint32_t batch_size;
} cli_job;

typedef struct cli_batch {
    int status;
    unsigned counts[CLI_STATUS_COUNT];
    json_t *results; /* each job's object, with its "status" and any "error" */
} cli_batch;

/* Runs `work` for each path on -j threads, and prints in the order of the paths. `work` returns an
 * exit status, or fails with a message that names the file. */
cli_batch cli_run_batch(const cli_args *args, assay_strings paths, int (*work)(cli_job *job),
                        void *user);

/* ---- Inputs ---- */

/* PLACE=A,B,C fills the place and the words after it. */
void cli_set_values(assay_inputs *inputs, const char *text);
typedef ASSAY_VEC(assay_setup) cli_setups;
cli_setups cli_read_setups(assay_arena *arena, const char *path);
/* Gives the plan those of NAME.inputs beside the module, unless it has some. */
void cli_add_setups(assay_arena *arena, assay_plan *plan, const char *module);
/* Writes NAME.inputs and returns its path; or NULL if it exists, or there is nothing to write. */
const char *cli_save_setups(assay_arena *arena, const assay_judgement *judgement,
                            const char *module);

/* ---- Checking ---- */

/* Those that choose inputs and what a verdict needs; those that name the optimizer. */
extern const cli_option cli_judge_options[], cli_optimizer_options[];

/* From those options and PASSES. Where neither names a pass or a command, `default_flag` is added,
 * unless it is NULL. */
assay_plan cli_plan(const cli_args *args, const char *default_flag);
/* assay_check, with a failure that names the file. */
assay_check_result cli_check(assay_arena *arena, const assay_plan *plan, const char *path,
                             const assay_binary *input);
/* cli_load, and then the audit. */
const assay_binary *cli_load_valid(assay_arena *arena, const cli_args *args, const assay_plan *plan,
                                   const char *path);
int cli_status_of(assay_verdict verdict);
/* Blames the finding, if there is one, saves it under --out if that is given, and describes the
 * result in the job's text and JSON. Returns its exit status. */
int cli_conclude(cli_job *job, const assay_plan *plan, assay_check_result *result);
/* Adds to the job's JSON what the reports that were asked for need. */
void cli_add_result(cli_job *job, const assay_check_result *result);

/* ---- Reports ---- */

/* --json, --junit and --html. */
extern const cli_option cli_report_options[];
/* Fails if one that was asked for could not be written, so that no long run is made in vain. */
void cli_prepare_reports(const cli_args *args);
/* Writes those that were asked for, and releases the document: an object with "command", "status"
 * and "results", each of which has "file" and "status". A campaign adds "coverage", a list of
 * objects with "seconds" and "count". */
void cli_report(const cli_args *args, json_t *document);
/* The same for a batch. */
void cli_report_batch(const cli_args *args, cli_batch batch);

#endif
