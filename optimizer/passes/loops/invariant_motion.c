/* What a loop computes alike in every iteration moves to just before it. The loop may run no
 * iteration at all, so only what is safe to speculate moves. */
#include <assay/unstable/motion.h>

enum { MAX_LEVELS = 16 };

static bool has_invariant_operands(const assay_module *m, const assay_inst *inst,
                                   const assay_loop *loop) {
    assay_foreach_id_operand (use, inst) {
        const assay_block *block = assay_def(m, use->word)->block;
        if (block && assay_loop_contains(loop, block)) return false;
    }
    return true;
}

/* The block before the outermost loop that the instruction can leave, or NULL. */
static assay_block *destination(assay_motion *motion, const assay_inst *inst) {
    assay_module *m = motion->run->module;
    assay_block *block = inst->block;
    for (unsigned level = 0; level < MAX_LEVELS && block->loop; level++) {
        const assay_loop *loop = block->loop;
        assay_block *before = loop->header->idom;
        /* What only some iterations compute would then be computed more often, not less. */
        if (!loop->latch || !assay_dominates(block, loop->latch) || !before ||
            before->loop != loop->parent || !has_invariant_operands(m, inst, loop) ||
            !assay_may(motion, ASSAY_SPECULATE, inst, assay_terminator(before)))
            break;
        block = before;
    }
    return block == inst->block ? NULL : block;
}

static void move_invariants(assay_run *run, assay_func *f) {
    if (!f->loops.count) return;
    assay_motion motion = assay_motion_of(run, f);
    motion.tracks_memory = true;
    assay_foreach_reachable_block (block, f) {
        if (!block->loop) continue;
        assay_foreach_inst (inst, block) {
            if (!inst->id || inst->opcode == SpvOpPhi) continue;
            assay_block *target = destination(&motion, inst);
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
