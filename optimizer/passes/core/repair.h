/* Steps that restore validity, shared by the passes that reshape control flow. */
#ifndef ASSAY_REPAIR_H
#define ASSAY_REPAIR_H

#include "ir/queries.h"

#include <assay/unstable/motion.h>

/* Removes the unreachable blocks, but for a stub of each that a reachable header names. Leaves the
 * CFG computed, and returns whether it changed anything. */
bool assay_remove_unreachable_blocks(assay_module *m, assay_func *f);

/* Gives each use that its definition no longer dominates the value that the definition last had,
 * through a variable or by computing it again. */
void assay_restore_dominance(assay_module *m, assay_arena *scratch, assay_func *f);

/* assay_replace, or a copy where the result's NonUniform must stay. */
void assay_forward(assay_module *m, assay_inst *inst, assay_id value);

/* Leaves the function at most one return, outside all constructs. False if that cannot be done. */
bool assay_merge_returns(assay_module *m, assay_arena *scratch, assay_func *f);

#endif
