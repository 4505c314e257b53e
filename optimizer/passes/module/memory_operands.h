/* Edits to the mask and parameters that end a memory or image access. */
#ifndef ASSAY_MEMORY_OPERANDS_H
#define ASSAY_MEMORY_OPERANDS_H

#include "declarations.h"

/* Sets a bit of the mask at operand `at`, which is added if the instruction ends there. A
 * `parameter` other than ASSAY_NO_ID goes among the others in the order of the bits. `kind` is
 * ASSAY_KIND_MemoryAccess or ASSAY_KIND_ImageOperands. */
void assay_set_access_bit(assay_run *run, assay_inst *inst, assay_kind kind, uint32_t at,
                          uint32_t bit, assay_id parameter);

#endif
