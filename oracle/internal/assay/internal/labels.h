#ifndef ASSAY_INTERNAL_LABELS_H
#define ASSAY_INTERNAL_LABELS_H

#include <assay/unstable/binary.h>

/* "%name" of a block in a result's coverage. Where the chain of steps started anew, the block may
 * be one that a pass added, which `binary` and its `names` lack. */
const char *assay_label_text(assay_arena *arena, const assay_binary *binary,
                             const char *const *names, assay_id label);

#endif
