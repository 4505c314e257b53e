/* A branch on a value that the loop does not change moves out of it:
 *     loop { if (c) A else B }   =>   if (c) loop { A } else loop { B }
 * The branch stays in both copies, on a constant, for the next pass to remove. */
#include "passes/loops/loop_edit.h"

#include <assay/unstable/motion.h>

enum {
    MAX_SIZE = 1000, /* instructions; each run doubles the loop */
    MAX_DEPTH = 6    /* of the condition's tree, which is walked without a memo */
};

/* The loop might never have reached the branch, and one on an undefined value is undefined
 * behaviour. So the value must come from inputs, by operations that are defined everywhere. */
static bool is_surely_defined(assay_module *m, assay_id value, unsigned depth) {
    const assay_inst *def = assay_def(m, value);
    if (def->opcode == SpvOpConstant || def->opcode == SpvOpConstantNull ||
        assay_is(def, ASSAY_OP_SPECIALIZABLE))
        return true;
    if (def->opcode == SpvOpLoad) return assay_is_read_only(m, assay_word(def, 0));

    if (!assay_is(def, ASSAY_OP_TOTAL) || depth == MAX_DEPTH || assay_effects(m, def)) return false;
    assay_foreach_id_operand (use, def)
        if (!is_surely_defined(m, use->word, depth + 1)) return false;
    return true;
}

/* Invocations that differ in the condition would no longer meet inside the loop. Other loops have
 * been edited, so uniformity is not at hand. */
static bool needs_lanes_together(assay_run *run, const assay_loop *loop) {
    assay_motion motion = assay_motion_of(run, loop->header->func);
    for (uint32_t i = loop->header->order; i < loop->end; i++)
        assay_foreach_inst (inst, loop->header->func->placed.items[i])
            if (inst->next && !assay_may(&motion, ASSAY_SCATTER, inst, NULL)) return true;
    return false;
}

static assay_id find_invariant_condition(assay_module *m, const assay_loop *loop) {
    for (uint32_t i = loop->header->order; i < loop->end; i++) {
        const assay_block *block = loop->header->func->placed.items[i];
        const assay_inst *branch = assay_terminator(block);
        if (!block->reachable || branch->opcode != SpvOpBranchConditional) continue;
        const assay_inst *def = assay_operand_def(m, branch, 0);
        if (!assay_is_constant(def) && !(def->block && assay_loop_contains(loop, def->block)) &&
            is_surely_defined(m, def->id, 0))
            return def->id;
    }
    return ASSAY_NO_ID;
}

static void unswitch(assay_loop_shape *shape, assay_id condition) {
    assay_module *m = shape->run->module;
    assay_isolate_loop(shape, true);
    /* The merge block is copied with the loop, and both then lead to a new one. */
    assay_block *merge = shape->merge, *join = assay_split_block(m, assay_terminator(merge));
    assay_emit_at_end(m, merge, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(join->id));
    assay_push(shape->run->scratch, &shape->body, merge);
    assay_map map = {0};
    assay_block *copy = assay_copy_loop(shape, &map);
    assay_foreach_phi (phi, merge) {
        assay_inst *both = assay_add_phi(m, join, assay_type(phi));
        assay_copy_decorations(m, phi->id, both->id);
        assay_replace_uses(m, phi->id, both->id);
        assay_add_incoming(m, both, phi->id, merge);
        assay_add_incoming(m, both, assay_mapped(&map, phi->id),
                           assay_block_of(m, assay_mapped(&map, merge->id)));
    }
    assay_foreach (assay_block *, block, &shape->body) {
        assay_inst *branch = assay_terminator(*block);
        if (branch->opcode != SpvOpBranchConditional || assay_word(branch, 0) != condition)
            continue;
        assay_set_operand(m, branch, 0, assay_const_bool(m, false));
        assay_set_operand(m, assay_terminator(assay_block_of(m, assay_mapped(&map, (*block)->id))),
                          0, assay_const_bool(m, true));
    }
    assay_rewrite(m, assay_terminator(shape->entry), SpvOpBranchConditional,
                  ASSAY_WORDS(condition, copy->id, shape->header->id));
    assay_set_merge(m, shape->entry,
                    assay_create(m, SpvOpSelectionMerge, ASSAY_NO_ID,
                                 ASSAY_WORDS(join->id, SpvSelectionControlMaskNone)));
}

static bool try_unswitch(assay_run *run, const assay_loop *loop) {
    assay_module *m = run->module;
    assay_loop_shape shape;
    if (loop->end - loop->header->order > MAX_SIZE || !assay_find_loop_shape(run, loop, &shape))
        return false;
    assay_id condition = find_invariant_condition(m, loop);
    if (!condition || assay_loop_size(loop) > MAX_SIZE || needs_lanes_together(run, loop) ||
        !assay_can_close_loop(&shape) || !assay_allow(m, "unswitch a loop"))
        return false;
    unswitch(&shape, condition);
    return true;
}

static void unswitch_loops(assay_run *run, assay_func *f) {
    assay_transform_loops(run, f, true, try_unswitch);
}

const assay_pass assay_pass_loop_unswitch = {
    .name = "loop-unswitch",
    .summary = "Move a branch on an invariant out of a loop, which is copied for each outcome",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .run_on_function = unswitch_loops,
};
