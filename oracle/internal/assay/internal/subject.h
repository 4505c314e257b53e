/* The passes that a plan names, ours or another optimizer's. */
#ifndef ASSAY_INTERNAL_SUBJECT_H
#define ASSAY_INTERNAL_SUBJECT_H

#include <assay/unstable/checker.h>

/* Another optimizer, or a driver. */
static inline bool assay_subject_is_foreign(const assay_plan *plan) {
    return plan->with.count || plan->device;
}

/* ---- Firing ---- */

typedef struct assay_named_pass {
    const char *name;     /* a flag as it was given, or a whole command */
    assay_strings passes; /* ours that it stands for; none for a command */
} assay_named_pass;

typedef ASSAY_VEC(assay_named_pass) assay_named_passes;

/* Options are left out, and so is a flag that is given again. */
assay_named_passes assay_plan_named_passes(assay_arena *arena, const assay_plan *plan);
/* Whether it changed the module. */
bool assay_has_fired(const assay_named_pass *named, const assay_check_result *result);

/* ---- Another optimizer that has spirv-opt's flags ---- */

typedef struct assay_split_command {
    assay_strings rest;   /* all but the flags that run passes */
    uint32_t position;    /* in `rest`, where the first of those stood */
    assay_strings passes; /* one flag for each, with -O and the like spelt out */
} assay_split_command;

/* Asks the command itself, through --print-all. One that lacks that flag has no passes. */
assay_split_command assay_command_split(assay_arena *arena, const assay_plan *plan);
assay_strings assay_command_with(assay_arena *arena, const assay_split_command *split,
                                 const char *const *passes, uint32_t count);
/* Blames the first pass that goes wrong. Where it does so alone, the plan becomes that pass and the
 * result's input what it was given; else the plan keeps the fewest flags that show the fault. */
void assay_isolate_pass(assay_arena *arena, const assay_split_command *split, assay_plan *plan,
                        assay_check_result *result);

/* Passes share code, such as a folder. So a reduced finding goes to the first of the command's
 * passes that, run alone, goes wrong in the same way. */
void assay_blame_first_alike(assay_arena *arena, const assay_split_command *split, assay_plan *plan,
                             assay_check_result *result);

/* False for a finding that was stored before signatures named what changed. */
bool assay_signature_is_current(assay_arena *arena, const char *folder);

#endif
