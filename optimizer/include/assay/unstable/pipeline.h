/* A list of passes with their options, and the runner. Once built, a pipeline is read-only and may
 * run on many threads. */
#ifndef ASSAY_PIPELINE_H
#define ASSAY_PIPELINE_H

#include <assay/unstable/pass.h>

typedef struct assay_step {
    const assay_pass *pass;
    const char *text; /* of its argument, or NULL */
    const void *argument;
    /* On the last step of a group that runs until it changes nothing: the group's length. */
    uint32_t repeats;
    unsigned only_with; /* ASSAY_HAS_...: a function that lacks any of these is skipped */
} assay_step;

typedef struct assay_pipeline {
    assay_arena *arena;
    ASSAY_VEC(assay_step) steps;
    assay_options options;
    ASSAY_VEC(const assay_pass *) extra_passes; /* the caller's own, which flags may then name */
    bool print_all, time_report;                /* asked for by flags; the caller prints */
} assay_pipeline;

assay_pipeline *assay_pipeline_create(assay_arena *arena);
/* These fail with ASSAY_BAD_USAGE. */
void assay_pipeline_add_pass(assay_pipeline *pipeline, const assay_pass *pass, const char *text);
/* A pass, a pipeline such as -O, an option, or one of spirv-opt's flags. */
void assay_pipeline_add_flag(assay_pipeline *pipeline, const char *flag);
/* Whether the flag, when it has no "=", takes the next word of a command line as its value, as
 * spirv-opt's --set-spec-const-default-value does. The caller then joins the two with "=". */
bool assay_flag_takes_next_word(const char *flag);
/* The `may_change` of the passes that a flag stands for; 0 for any other word. */
unsigned assay_flag_may_change(assay_arena *arena, const char *flag);
/* Makes a group of the steps from `first` on. */
void assay_pipeline_repeat_from(assay_pipeline *pipeline, uint32_t first);

/* -O; -Os is that with `prefer_size`. */
void assay_pipeline_add_optimization(assay_pipeline *pipeline);

typedef struct assay_step_report {
    const assay_step *step;
    uint32_t number;       /* counts the steps run so far, from 1 */
    uint64_t edits_before; /* the module's; it changed if `edits` is now more */
    unsigned changed;      /* ASSAY_CHANGED_... */
} assay_step_report;

typedef struct assay_observer {
    void (*before)(void *user, assay_module *m, const assay_step_report *report);
    /* Called once the analyses that the pass does not preserve are dropped. False stops the run. */
    bool (*after)(void *user, assay_module *m, const assay_step_report *report);
    void *user;
} assay_observer;

/* The observer, or either of its functions, may be NULL. Returns all steps' ASSAY_CHANGED_... */
unsigned assay_pipeline_run(const assay_pipeline *pipeline, assay_module *m,
                            const assay_observer *observer);

/* Loads, verifies, runs and writes, as the options say. */
assay_words assay_pipeline_optimize(assay_arena *arena, const assay_pipeline *pipeline,
                                    const assay_binary *binary, const assay_observer *observer);

#endif
