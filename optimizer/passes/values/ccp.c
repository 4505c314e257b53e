/* Sparse conditional constant propagation. It assumes the best of every value and branch until it
 * sees otherwise, so it finds the constants that go round a loop:
 *     x = 1; while (...) { if (x != 1) x = 2; }   =>   x is 1
 * Branches get constant conditions; removing them is left to the passes on control flow. */
#include "rules/simplifier.h"

/* An instruction's scratch is one of these or its constant, a terminator's is one of these or the
 * label that it goes to, and a block's says whether it runs. */
static const uint32_t UNSEEN = 0, VARYING = UINT32_MAX;

typedef struct propagation {
    simplifier s;
    assay_insts changed;
    assay_blocks entered;
    unsigned assumed;
} propagation;

static uint32_t state_of(const assay_module *m, assay_id id) {
    const assay_inst *def = assay_def(m, id);
    if (def->home == ASSAY_IN_BLOCK) return def->scratch;
    return assay_is_constant(def) ? id : VARYING;
}

static void lower(propagation *p, assay_inst *inst, uint32_t state) {
    if (state == UNSEEN || state == inst->scratch || inst->scratch == VARYING) return;
    inst->scratch = inst->scratch == UNSEEN ? state : VARYING;
    assay_push(p->s.arena, &p->changed, inst);
}

static bool is_taken(const assay_block *from, const assay_block *to) {
    uint32_t target = from->scratch ? assay_terminator(from)->scratch : UNSEEN;
    return target == VARYING || target == to->id;
}

static uint32_t target_of(const assay_module *m, const assay_inst *branch) {
    if (branch->opcode == SpvOpBranch) return VARYING;
    uint32_t state = state_of(m, assay_word(branch, 0));
    uint64_t bits;
    if (state == UNSEEN || state == VARYING) return state;
    if (!assay_const_bits(m, state, &bits)) return VARYING;
    return assay_target_on(m, branch, bits);
}

/* One component of a result is enough to decide these. */
static uint32_t decided_early(const assay_module *m, const assay_inst *inst) {
    uint64_t bits;
    bool zero_wins = inst->opcode == SpvOpLogicalAnd || inst->opcode == SpvOpBitwiseAnd ||
                     inst->opcode == SpvOpIMul;
    if (!zero_wins && inst->opcode != SpvOpLogicalOr) return VARYING;
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t state = state_of(m, assay_word(inst, i));
        if (state == UNSEEN) return UNSEEN;
        if (state != VARYING && assay_const_bits(m, state, &bits) && !bits == zero_wins &&
            assay_type_of(m, state) == assay_type(inst))
            return state;
    }
    return VARYING;
}

static void evaluate_select(propagation *p, assay_inst *select, uint32_t condition) {
    uint64_t bits = 0;
    bool known = condition != VARYING && assay_const_bits(p->s.m, condition, &bits);
    if (!known || bits) lower(p, select, state_of(p->s.m, assay_word(select, 1)));
    if (!known || !bits) lower(p, select, state_of(p->s.m, assay_word(select, 2)));
}

static uint32_t fold_states(propagation *p, const assay_inst *inst) {
    const assay_module *m = p->s.m;
    uint32_t words[2 + MAX_LANES];
    if (!assay_is_foldable(inst) || inst->count > ASSAY_COUNT(words)) return VARYING;
    bool waits = false;
    for (uint32_t i = 0; i < inst->count; i++) {
        words[i] = assay_word(inst, i);
        if (i < first_argument(inst) || !assay_is_id(inst, i)) continue;
        words[i] = state_of(m, words[i]);
        if (words[i] == VARYING) return decided_early(m, inst);
        waits |= words[i] == UNSEEN;
    }
    if (waits) return UNSEEN;
    assay_id result = assay_fold(&p->s.floats, inst, words, &p->assumed);
    return result ? result : VARYING;
}

static void evaluate(propagation *p, assay_inst *inst) {
    const assay_module *m = p->s.m;
    if (inst->scratch == VARYING) return;
    if (assay_is(inst, ASSAY_OP_BRANCH)) {
        lower(p, inst, target_of(m, inst));
    } else if (inst->opcode == SpvOpSelect && assay_shape_of(m, assay_word(inst, 0)).lanes == 1) {
        uint32_t condition = state_of(m, assay_word(inst, 0));
        if (condition != UNSEEN) evaluate_select(p, inst, condition);
    } else if (inst->id && inst->opcode != SpvOpPhi) {
        lower(p, inst, fold_states(p, inst));
    }
}

static void enter(propagation *p, assay_block *block) {
    if (block->scratch) return;
    block->scratch = true;
    assay_push(p->s.arena, &p->entered, block);
}

/* Looks at one incoming value only, so that a wide phi costs no more than its width. */
static void meet_incoming(propagation *p, const assay_use *use) {
    const assay_module *m = p->s.m;
    if (is_taken(assay_use_block(m, use), use->user->block))
        lower(p, use->user, state_of(m, assay_word(use->user, use->index & ~1u)));
}

static void notify(propagation *p, const assay_inst *inst) {
    const assay_module *m = p->s.m;
    if (!inst->id) {
        assay_foreach_successor (target, inst->block)
            if (is_taken(inst->block, assay_block_of(m, target->word)))
                enter(p, assay_block_of(m, target->word));
    }
    assay_foreach_use (use, m, inst->id ? inst->id : inst->block->id) {
        if (use->user->opcode == SpvOpPhi)
            meet_incoming(p, use);
        else if (inst->id && use->user->home == ASSAY_IN_BLOCK && use->user->block->scratch)
            evaluate(p, use->user);
    }
}

static void propagate_constants(assay_run *run, assay_func *f) {
    propagation p = {assay_editor_of(run, f)};
    assay_foreach_param (param, f) param->scratch = VARYING;
    assay_foreach_block (block, f) {
        block->scratch = false;
        assay_foreach_inst (inst, block) inst->scratch = UNSEEN;
    }
    enter(&p, f->entry);
    while (p.entered.count || p.changed.count) {
        if (p.entered.count) {
            assay_block *block = assay_pop(&p.entered);
            assay_foreach_inst (inst, block) evaluate(&p, inst);
        } else {
            notify(&p, assay_pop(&p.changed));
        }
    }
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (inst->id && inst->scratch != VARYING &&
                assay_try_replace(&p.s, inst, inst->scratch, "constant"))
                assay_use_permissions(&p.s.floats, p.assumed);
        }
    }
}

const assay_pass assay_pass_ccp = {
    .name = "ccp",
    .summary = "Propagate constants through phis, following only the branches that can be taken",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = propagate_constants,
};
