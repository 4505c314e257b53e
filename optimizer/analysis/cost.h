/* The one cost model. It is of a machine that runs each lane of a vector as an instruction of its
 * own, does integer work that is uniform on a separate unit, and keeps fewer subgroups in flight
 * the more registers each needs. All but the first need assay_find_uniformity. */
#ifndef ASSAY_COST_H
#define ASSAY_COST_H

#include <assay/unstable/uniformity.h>

/* In simple instructions, were it to vary. */
uint32_t assay_varying_cost(const assay_module *m, const assay_inst *inst);
/* The same, or at most 1 for what the scalar unit does. */
uint32_t assay_cost(const assay_module *m, const assay_inst *inst);
/* The 32-bit vector registers that its result fills. */
uint32_t assay_registers(const assay_module *m, const assay_inst *inst);

/* With more registers in use, common chips start to keep fewer subgroups in flight. */
enum { ASSAY_FREE_REGISTERS = 40 };
/* An estimate of the registers in use all through the loop. */
uint32_t assay_loop_pressure(assay_arena *arena, const assay_loop *loop);

static inline bool assay_is_uniform(const assay_inst *inst) {
    return !inst->block || inst->uniformity >= ASSAY_UNIFORM_IN_SUBGROUP;
}

#endif
