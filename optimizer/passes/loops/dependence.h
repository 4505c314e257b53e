/* What loop fusion and fission share: a counted loop's instructions, and whether all trips of one
 * part may run before the first trip of another. */
#ifndef ASSAY_DEPENDENCE_H
#define ASSAY_DEPENDENCE_H

#include "passes/loops/loop_edit.h"

#include <assay/unstable/alias.h>

/* A loop whose only way out tests a counter against a value that the loop does not change. It holds
 * nothing that must keep its turn, such as a barrier or an atomic. */
typedef struct assay_counted_loop {
    assay_loop_shape shape;
    assay_inst *counter;
    const assay_inst *comparison;
    uint32_t bound_at; /* the operand of the comparison that is not the counter */
    assay_id start;
    int64_t stride;
    uint32_t most_trips; /* 0 if that is not known */
    assay_insts insts;   /* in order, without terminators; each one's `scratch` is its index */
} assay_counted_loop;

bool assay_find_counted_loop(assay_run *run, const assay_loop *loop, assay_counted_loop *counted);

static inline bool assay_is_in_loop(const assay_counted_loop *counted, const assay_inst *inst) {
    return inst->scratch < counted->insts.count && counted->insts.items[inst->scratch] == inst;
}

/* An estimate of the values that are alive at once. */
typedef struct assay_pressure {
    uint32_t carried; /* throughout: phis, and values from before the loop */
    uint32_t peak;    /* of the others */
} assay_pressure;
assay_pressure assay_pressure_of(const assay_counted_loop *counted);

/* Those of the instructions that read or write memory that can change. False if they are too many
 * to compare in pairs. */
bool assay_list_accesses(assay_run *run, assay_inst *const *insts, uint32_t count,
                         assay_insts *accesses);

/* When two accesses, one of which writes, may touch the same memory. */
enum { ASSAY_ON_SAME_TRIP = 1, ASSAY_FIRST_ON_LATER_TRIP = 2, ASSAY_ON_OTHER_TRIPS = 4 };
/* The two loops may be one, and must count alike. An access outside its loop meets on all trips. */
unsigned assay_meetings(assay_memory *memory, const assay_counted_loop *first_loop,
                        const assay_inst *first, const assay_counted_loop *second_loop,
                        const assay_inst *second);

#endif
