/* What a loop computes alike in every iteration moves to just before it. The loop may run no
 * iteration at all, so only what is safe to speculate moves. */
#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>

enum { MAX_LEVELS = 16 };

typedef struct mover {
    assay_run *run;
    assay_memory *memory; /* built when first needed */
} mover;

static bool has_invariant_operands(const assay_module *m, const assay_inst *inst,
                                   const assay_loop *loop) {
    assay_foreach_id_operand (use, inst) {
        const assay_block *block = assay_def(m, use->word)->block;
        if (block && assay_loop_contains(loop, block)) return false;
    }
    return true;
}

static bool is_invariant_load(mover *v, const assay_inst *inst, const assay_loop *loop) {
    assay_module *m = v->run->module;
    if (inst->opcode != SpvOpLoad || !assay_is_plain_access(inst) ||
        assay_effects(m, inst) & ASSAY_ORDERED || !assay_is_safe_to_load(m, assay_word(inst, 0)))
        return false;
    if (!v->memory) {
        v->memory = assay_memory_create(v->run->scratch, m, v->run->options->before_legalization);
        assay_find_accesses(v->memory, loop->header->func);
    }
    const assay_place *place = assay_place_of(v->memory, assay_word(inst, 0));
    return place->origin->is_tracked && !assay_loop_may_write(v->memory, loop, place);
}

/* The block before the outermost loop that the instruction can leave, or NULL. */
static assay_block *destination(mover *v, const assay_inst *inst) {
    assay_module *m = v->run->module;
    assay_block *block = inst->block;
    for (unsigned level = 0; level < MAX_LEVELS && block->loop; level++) {
        const assay_loop *loop = block->loop;
        assay_block *before = loop->header->idom;
        /* What only some iterations compute would then be computed more often, not less. */
        if (!loop->latch || !assay_dominates(block, loop->latch) || !before ||
            before->loop != loop->parent || !has_invariant_operands(m, inst, loop) ||
            !(assay_can_speculate(m, inst) || is_invariant_load(v, inst, loop)))
            break;
        block = before;
    }
    return block == inst->block ? NULL : block;
}

static void move_invariants(assay_run *run, assay_func *f) {
    if (!f->loops.count) return;
    mover v = {run};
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
