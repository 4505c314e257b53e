/* The parts of `assay run`. */
#ifndef ASSAY_CLI_RUN_H
#define ASSAY_CLI_RUN_H

#include "cli.h"
#include <assay/unstable/job.h>

typedef struct run_session {
    const cli_args *args;
    assay_arena *arena;
    const char *path;
    assay_text file;
    json_t *json;                  /* NULL without --json */
    assay_driver *driver;          /* NULL without --driver */
    assay_interpreter interpreter; /* the options, for a module too */
    assay_hooks hooks;
    const assay_binary *named; /* the module that `names` are of */
    const char *const *names;
    int status;
} run_session;

/* These set the session's status. Their failures leave it to the caller to name the file. */
void run_script(void *session);
void run_module(void *session);

void run_inconclusive(run_session *s, const char *why);
/* An instruction of the module that is running. */
const char *run_instruction_text(run_session *s, assay_arena *arena, const assay_raw_inst *inst);
/* "2.5 (0x40200000)" or "undefined". `words` are `count` neighbours, of which it takes two for a
 * 64-bit number; `taken` tells how many. */
const char *run_value_text(assay_arena *arena, const assay_value *words, uint32_t count,
                           uint32_t *taken);

assay_inputs *run_inputs(const run_session *s);
/* Runs the entry point on the device as well, and compares what the interpreter wrote. */
void run_compare_with_device(run_session *s, const char *entry, const assay_inputs *inputs,
                             const assay_outcome *outcome);

#endif
