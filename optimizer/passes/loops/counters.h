/* Runs the integer arithmetic of a loop that depends only on constants, iteration by iteration.
 * That finds the trip count whatever the step, the comparison and the wrapping. */
#ifndef ASSAY_COUNTERS_H
#define ASSAY_COUNTERS_H

#include "passes/loops/loop_edit.h"

typedef struct assay_counter {
    const assay_inst *inst;
    uint64_t bits, next_bits;
    bool is_known, is_next_known;
} assay_counter;

/* Uses the `scratch` of the loop's instructions. */
typedef struct assay_counters {
    const assay_loop_shape *shape;
    ASSAY_VEC(assay_counter) values; /* the header's phis first */
    uint32_t phi_count;
} assay_counters;

assay_counters assay_find_counters(const assay_loop_shape *shape);
void assay_first_iteration(assay_counters *counters);
void assay_next_iteration(assay_counters *counters);
/* The value in the current iteration; false if it is not known. */
bool assay_counter_bits(const assay_counters *counters, assay_id id, uint64_t *bits);
/* How often the back edge is taken before the shape's test leaves. False if that is unknown or
 * above `limit`. Leaves the counters at the last iteration. */
bool assay_count_trips(assay_counters *counters, uint32_t limit, uint32_t *trips);

#endif
