/* The one query on what may move. It reads the opcode table, types, storage classes, decorations,
 * memory operands and uniformity, and says no of whatever it does not understand. That the operands
 * are available at the new place, and that the move pays, is the caller's to know. */
#ifndef ASSAY_MOTION_H
#define ASSAY_MOTION_H

#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>
#include <assay/unstable/uniformity.h>

/* `place` is the instruction before which it would run, unless the action says otherwise. */
typedef enum assay_action {
    ASSAY_DELETE,    /* once its result is unused; there is no place */
    ASSAY_SPECULATE, /* to the end of a dominator, from which not every way leads to it */
    ASSAY_HOIST,     /* the same, where every way leads to it or a twin before any ordered effect */
    ASSAY_SINK,      /* to a place that it dominates, where it may run less often or once again */
    ASSAY_REUSE,     /* `place` is a twin that dominates it, and whose result replaces its own */
    /* These two keep its turn in each invocation, so they suit stores too. Copying a whole loop's
     * iterations changes neither, and is always allowed. The place may be NULL. */
    ASSAY_GATHER, /* to where invocations have met again that ran it, or a twin, apart */
    ASSAY_SCATTER /* into a copy for each outcome of the branch `place` */
} assay_action;

/* Lives in the run's scratch arena, and analyzes the function when a question first needs it. */
typedef struct assay_motion {
    assay_run *run;
    assay_func *func;
    /* Set it to let loads of memory that can change move too. That takes the `scratch` of
     * instructions and blocks, as assay_find_accesses does. */
    bool tracks_memory;
    bool knows_uniformity, knows_descriptors;
    assay_memory *memory;
    assay_map descriptors; /* by variable and block: whether the block accesses it */
} assay_motion;

static inline assay_motion assay_motion_of(assay_run *run, assay_func *f) {
    return (assay_motion){.run = run, .func = f};
}
/* Unless it has been done. A pass that changes branches as it asks calls this before it does. */
void assay_know_uniformity(assay_motion *motion);

/* Needs ASSAY_CONTROL_FLOW where there is a place. */
bool assay_may(assay_motion *motion, assay_action action, const assay_inst *inst,
               const assay_inst *place);

/* assay_insert_before, and loads the images and samplers that it uses again there, since SPIR-V
 * wants each in the block of its users. */
void assay_move(assay_module *m, assay_inst *inst, assay_inst *place);
/* Does that for each user of one handle, or of all in a function, after blocks were split or a
 * handle was forwarded. */
void assay_localize_handle(assay_module *m, const assay_inst *handle);
void assay_localize_handles(assay_module *m, assay_func *f);

/* For inlining: whether the parameter's protections can pass to the argument, and passes them. */
bool assay_can_bind_parameter(const assay_module *m, const assay_inst *parameter,
                              assay_id argument);
void assay_bind_parameter(assay_module *m, const assay_inst *parameter, assay_id argument);

#endif
