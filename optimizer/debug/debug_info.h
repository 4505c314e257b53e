/* What passes call to keep debug information valid and useful. None of it changes the code. */
#ifndef ASSAY_DEBUG_INFO_H
#define ASSAY_DEBUG_INFO_H

#include <assay/unstable/pass.h>

/* Drops each record that names a value which no longer dominates it. The runner calls this. */
void assay_debug_settle(assay_func *f);

/* `variable` is about to go, and holds `value` from just before `position` on. */
void assay_debug_note_value(assay_module *m, const assay_inst *variable, assay_id value,
                            assay_inst *position);

/* `whole` is about to go, and the variable `part` takes the place of its element `index`. */
void assay_debug_note_part(assay_module *m, const assay_inst *whole, uint32_t index,
                           const assay_inst *part);

/* The global is about to go, and the variable `local` takes its place in one function. */
void assay_debug_note_localized(assay_module *m, const assay_inst *global, assay_inst *local);

/* The blocks from `first` to `last`, in layout order, are a callee's body put in for `call`. */
void assay_debug_note_inlined(assay_module *m, const assay_inst *call, assay_block *first,
                              assay_block *last);

#endif
