/* What a loop computes alike in every iteration moves to just before it. The loop may run no
 * iteration at all, so only what is safe to speculate moves. */
#include "analysis/cost.h"

#include <assay/unstable/motion.h>

enum { MAX_LEVELS = 16 };        /* left in one run, which keeps a deep nest linear */
enum { MAX_GUARD_DISTANCE = 8 }; /* in dominators; behind more guards a block is seldom run */
/* Where registers are short, what a value must save on each trip for each one that it fills. */
enum { COST_PER_REGISTER = 8 };

typedef struct mover {
    assay_motion motion;
    uint32_t *pressures; /* by loop: 1 + its estimate, or 0 until that is needed */
} mover;

static bool has_invariant_operands(const assay_module *m, const assay_inst *inst,
                                   const assay_loop *loop) {
    assay_foreach_id_operand (use, inst) {
        const assay_block *block = assay_def(m, use->word)->block;
        if (block && assay_loop_contains(loop, block)) return false;
    }
    return true;
}

/* What only some trips compute would be computed more often before the loop, not less. But a
 * subgroup runs a block if any of its invocations does, so a varying guard saves little. */
static bool runs_on_most_trips(mover *v, const assay_block *block, const assay_loop *loop) {
    for (unsigned steps = 0; !assay_dominates(block, loop->latch); steps++) {
        const assay_inst *guard = assay_terminator(block = block->idom);
        if (steps == MAX_GUARD_DISTANCE || guard->opcode == SpvOpSwitch) return false;
        if (guard->opcode != SpvOpBranchConditional) continue;
        assay_know_uniformity(&v->motion);
        if (assay_is_uniform(guard)) return false;
    }
    return true;
}

/* The registers that keeping the result fills, less those of operands that the loop no longer
 * needs. */
static uint32_t added_registers(const assay_module *m, const assay_inst *inst) {
    uint32_t added = assay_registers(m, inst);
    assay_foreach_id_operand (use, inst)
        if (assay_sole_use(m, use->word))
            added -= ASSAY_MIN(added, assay_registers(m, assay_def(m, use->word)));
    return added;
}

static bool pays(mover *v, const assay_inst *inst, const assay_loop *loop) {
    const assay_module *m = v->motion.run->module;
    if (!assay_varying_cost(m, inst)) return true;
    assay_know_uniformity(&v->motion);
    uint32_t added = added_registers(m, inst), cost = assay_cost(m, inst);
    if (!added) return true;
    uint32_t *pressure = &v->pressures[loop - v->motion.func->loops.items];
    if (!*pressure) *pressure = 1 + assay_loop_pressure(v->motion.run->scratch, loop);
    if (*pressure + added > ASSAY_FREE_REGISTERS && cost < COST_PER_REGISTER * added) return false;
    *pressure += added;
    return true;
}

/* The block before the outermost loop that the instruction can leave, or NULL. */
static assay_block *destination(mover *v, const assay_inst *inst) {
    assay_module *m = v->motion.run->module;
    assay_block *block = inst->block;
    for (unsigned level = 0; level < MAX_LEVELS && block->loop; level++) {
        const assay_loop *loop = block->loop;
        assay_block *before = loop->header->idom;
        if (!loop->latch || !before || before->loop != loop->parent ||
            !has_invariant_operands(m, inst, loop) || !runs_on_most_trips(v, block, loop) ||
            !assay_may(&v->motion, ASSAY_SPECULATE, inst, assay_terminator(before)) ||
            !pays(v, inst, loop))
            break;
        block = before;
    }
    return block == inst->block ? NULL : block;
}

static void move_invariants(assay_run *run, assay_func *f) {
    if (!f->loops.count) return;
    mover v = {assay_motion_of(run, f), ASSAY_NEW_ARRAY(run->scratch, uint32_t, f->loops.count)};
    v.motion.tracks_memory = true;
    assay_foreach_reachable_block (block, f) {
        if (!block->loop) continue;
        assay_foreach_inst (inst, block) {
            if (!inst->id || inst->opcode == SpvOpPhi) continue;
            assay_block *target = destination(&v, inst);
            if (target && assay_allow(run->module, "hoist an invariant"))
                assay_insert_before(run->module, inst, assay_terminator(target));
        }
    }
}

const assay_pass assay_pass_loop_invariant_code_motion = {
    .name = "loop-invariant-code-motion",
    .summary = "Compute before a loop what is the same in all its iterations",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = move_invariants,
};
