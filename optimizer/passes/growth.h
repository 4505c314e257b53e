/* The one budget for the growth that inlining, unrolling and phis cause under -O and -Os. Each of
 * those passes keeps to it when its flag ends in =budget. */
#ifndef ASSAY_GROWTH_H
#define ASSAY_GROWTH_H

#include "ir/queries.h"

#include <assay/unstable/pass.h>

extern const char assay_within_budget[];
/* For `parse`: NULL, or assay_within_budget. */
const void *assay_parse_budget(assay_arena *arena, const char *flag, const char *text);
/* How much `code_size` may still grow; never negative. */
int64_t assay_room_to_grow(const assay_module *m);
/* ESSL can index an array of images only by constants, so to make such an index constant is worth
 * any size. Gives what computes the index of `inst`, or NULL if it has none of that kind. */
const assay_inst *assay_varying_image_index(const assay_module *m, const assay_inst *inst);

#endif
