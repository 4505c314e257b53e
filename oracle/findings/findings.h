/* What the files that explain and store a finding share. */
#ifndef ASSAY_FINDINGS_H
#define ASSAY_FINDINGS_H

#include "check/internal.h"

/* ---- explain.c ---- */

/* Fills in the first value that differs and the source line, and the edits if asked. */
void assay_explain(assay_arena *arena, const assay_plan *plan, assay_finding *finding,
                   bool lists_edits);

/* ---- culprit.c ---- */

/* `first` is where a wrong value first shows, or NULL. NULL if no operation is to blame. */
const char *assay_culprit(assay_arena *arena, const assay_finding *finding,
                          const assay_raw_inst *first, bool has_same_ids);

/* ---- command.c ---- */

void assay_blame_command(assay_arena *arena, const assay_plan *plan, assay_check_result *result);
/* The first line that its program prints for --version, or NULL. */
const char *assay_command_version(assay_arena *arena, assay_strings with);

/* ---- tracker.c ---- */

/* Markdown for an issue tracker. `version` is the subject's, or NULL. */
const char *assay_finding_markdown(assay_arena *arena, const assay_plan *plan,
                                   const assay_check_result *result, const char *version);

/* ---- amber_test.c ---- */

/* A script that passes with BEFORE and fails with AFTER on the finding's input, or NULL if the
 * finding is none that a compute script can show. */
const char *assay_finding_amber(assay_arena *arena, const assay_finding *finding,
                                const assay_binary *module);

#endif
