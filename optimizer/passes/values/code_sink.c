/* Moves a computation, or a load of read-only memory, into the branch that needs it:
 *     t = a * b; if (c) f(t);   =>   if (c) f(a * b); */
#include "ir/queries.h"

#include <assay/unstable/motion.h>

/* Keeps the walks up the dominator tree short. */
enum { MAX_DISTANCE = 48 };

static assay_block *block_of_uses(assay_module *m, const assay_inst *inst) {
    assay_block *common = NULL;
    assay_foreach_use (use, m, inst->id) {
        assay_block *block = assay_use_block(m, use);
        if (block == inst->block || !block->reachable ||
            block->dom_depth > inst->block->dom_depth + MAX_DISTANCE)
            return NULL;
        /* Shaders compute a coordinate before a branch so that the whole quad has it. */
        if (assay_is(use->user, ASSAY_OP_DERIVES | ASSAY_OP_INTERPOLATES)) return NULL;
        common = common ? assay_common_dominator(common, block) : block;
    }
    return common;
}

/* Whether the block runs as often as its dominator does, or more. */
static bool saves_nothing(const assay_block *block, const assay_block *origin) {
    if (block->loop && !assay_loop_contains(block->loop, origin)) return true;
    return block->preds.count > 1 || assay_terminator(block->idom)->opcode == SpvOpBranch;
}

static void sink(assay_motion *motion, assay_inst *inst) {
    assay_module *m = motion->run->module;
    assay_block *target = inst->id && inst->opcode != SpvOpPhi ? block_of_uses(m, inst) : NULL;
    if (!target) return;
    /* Past the end of a loop, its operands would have to be kept instead. */
    const assay_loop *loop = inst->block->loop;
    for (; target != inst->block; target = target->idom) {
        if (saves_nothing(target, inst->block) || (loop && !assay_loop_contains(loop, target)) ||
            !assay_may(motion, ASSAY_SINK, inst, assay_first_ordinary(target)))
            continue;
        if (assay_allow(m, "sink")) assay_move(m, inst, assay_first_ordinary(target));
        return;
    }
}

static void sink_code(assay_run *run, assay_func *f) {
    if (f->reachable.count == 1) return;
    assay_motion motion = assay_motion_of(run, f);
    for (uint32_t i = f->reachable.count; i--;)
        assay_foreach_inst_reverse (inst, f->reachable.items[i]) sink(&motion, inst);
}

const assay_pass assay_pass_code_sink = {
    .name = "code-sink",
    .summary = "Move computations and read-only loads into the branches that use them",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = sink_code,
};
