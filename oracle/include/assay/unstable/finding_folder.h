/* A finding as a folder that stands alone; docs/findings.md gives the format. */
#ifndef ASSAY_FINDING_FOLDER_H
#define ASSAY_FINDING_FOLDER_H

#include <assay/unstable/checker.h>

enum { ASSAY_FINDING_FORMAT = 1 };

/* "value-simplify-sdiv_by_pow2": the kind and the culprit, fit to name a folder. It is more exact
 * after assay_blame. */
const char *assay_finding_signature(assay_arena *arena, const assay_finding *finding);

/* Writes the result's input, the plan and the finding to `folder`, whole or not at all, creating
 * its parents. It replaces a finding that is there, but nothing else. */
void assay_finding_save(assay_arena *arena, const char *folder, const assay_plan *plan,
                        const assay_check_result *result);

typedef struct assay_saved_finding {
    const assay_binary *module; /* before.spvasm */
    assay_strings flags, with;
    assay_judge_options judge; /* its pins are the stored input */
    uint32_t timeout;
    const char *signature, *kind;
    const char *pass;   /* or NULL */
    bool is_pair;       /* from `equiv`: there is no optimizer to run again */
    bool is_expected;   /* known, and not yet fixed */
    bool is_driver;     /* from `fuzz --driver` */
    const char *device; /* the name that it was given, or NULL */
} assay_saved_finding;

bool assay_is_finding_folder(assay_arena *arena, const char *folder);
/* Fails with the file and the field at fault. */
assay_saved_finding assay_finding_load(assay_arena *arena, const char *folder);

#endif
