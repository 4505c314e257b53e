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

#endif
