/* Folds constants and applies local rewrites until none is left. Each instruction is visited once,
 * after its operands, and again whenever something near it changes. */
#include "rules/simplifier.h"

#include <assay/unstable/rules.h>

static bool fold(simplifier *s, assay_inst *inst) {
    unsigned assumed = 0;
    if (!assay_try_replace(s, inst, assay_fold(&s->floats, inst, NULL, &assumed), "fold"))
        return false;
    assay_use_permissions(&s->floats, assumed);
    return true;
}

/* Only where the result can be any value at all: 0 * undef, for one, cannot. */
static bool spread_undefined(simplifier *s, assay_inst *inst) {
    if (!assay_is(inst, ASSAY_OP_ONTO)) return false;
    assay_foreach_id_operand (use, inst)
        if (assay_opcode_of(s->m, use->word) == SpvOpUndef)
            return assay_try_replace(s, inst, assay_undef(s->m, assay_type(inst)), "undefined");
    return false;
}

static bool simplify_operation(simplifier *s, assay_inst *inst) {
    const operation *op = assay_find_operation(assay_operation(inst));
    if (!op || inst->count != first_argument(inst) + op->arity) return false;
    if (op->operand_class == ASSAY_SCALAR_INT && !is_strict(op) &&
        assay_ignore_signedness(s, inst, first_argument(inst)))
        return true;
    return assay_apply_rules(s, inst, op) || spread_undefined(s, inst) ||
           assay_fold_through_choice(s, inst);
}

static bool simplify_copy(simplifier *s, assay_inst *copy) {
    /* A copy may exist to carry a decoration. */
    return !(assay_traits(s->m, copy->id) & ~UNDERSTOOD_TRAITS) &&
           assay_try_replace(s, copy, assay_word(copy, 0), "copy");
}

static bool simplify_image(simplifier *s, assay_inst *image) {
    const assay_inst *pair = assay_operand_def(s->m, image, 0);
    return pair->opcode == SpvOpSampledImage &&
           assay_try_replace(s, image, assay_word(pair, 0), "image_of_sampled_image");
}

/* The order of blocks depends on that of the targets, so this comes after all that needs it. */
static void branch_without_not(simplifier *s, assay_func *f) {
    bool swapped = false;
    assay_foreach_reachable_block (block, f) {
        assay_inst *branch = assay_terminator(block);
        if (branch->opcode != SpvOpBranchConditional) continue;
        const assay_inst *condition = assay_operand_def(s->m, branch, 0);
        if (condition->opcode != SpvOpLogicalNot || !assay_allow(s->m, "branch_on_not")) continue;
        /* The targets, and then their weights if there are any. */
        for (uint32_t i = 1; i + 1 < branch->count; i += 2) {
            uint32_t first = assay_word(branch, i);
            assay_set_operand(s->m, branch, i, assay_word(branch, i + 1));
            assay_set_operand(s->m, branch, i + 1, first);
        }
        assay_change_operand(s, branch, 0, assay_word(condition, 0));
        swapped = true;
    }
    if (swapped) assay_invalidate(f, ASSAY_CONTROL_FLOW);
}

static bool visit(simplifier *s, assay_inst *inst) {
    if (!inst->id) return false;
    if (assay_kill_if_unused(s, inst) || fold(s, inst)) return true;
    switch (inst->opcode) {
    case SpvOpLoad: return false;
    case SpvOpUndef:
        return assay_try_replace(s, inst, assay_undef(s->m, assay_type(inst)), "undef");
    case SpvOpCopyObject: return simplify_copy(s, inst);
    case SpvOpImage: return simplify_image(s, inst);
    case SpvOpPhi: return assay_simplify_phi(s, inst);
    case SpvOpSelect: return assay_simplify_select(s, inst) || simplify_operation(s, inst);
    case SpvOpBitcast: return assay_simplify_bitcast(s, inst) || simplify_operation(s, inst);
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: return assay_ignore_signedness(s, inst, 1);
    case SpvOpCompositeExtract: return assay_simplify_extract(s, inst);
    case SpvOpCompositeInsert: return assay_simplify_insert(s, inst);
    case SpvOpCompositeConstruct: return assay_simplify_construct(s, inst);
    case SpvOpCopyLogical: return assay_simplify_logical_copy(s, inst);
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic: return assay_simplify_dynamic_lane(s, inst);
    case SpvOpTranspose:
    case SpvOpMatrixTimesScalar:
    case SpvOpMatrixTimesVector:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesMatrix: return assay_simplify_matrix(s, inst);
    default: return simplify_operation(s, inst);
    }
}

void assay_simplify(assay_run *run, assay_func *f, uint64_t *firings) {
    assay_require(f, ASSAY_CONTROL_FLOW);
    simplifier s = assay_editor_of(run, f);
    s.has_worklist = true;
    s.firings = firings;
    /* Keeps the pass linear even if two rules were to undo each other. */
    enum { BASE_REWRITES = 256, REWRITES_PER_INSTRUCTION = 16 };
    uint64_t fuel = BASE_REWRITES;
    for (uint32_t i = f->reachable.count; i--;) {
        assay_foreach_inst_reverse (inst, f->reachable.items[i]) {
            inst->scratch = true;
            assay_push(s.arena, &s.pending, inst);
            fuel += REWRITES_PER_INSTRUCTION;
        }
    }
    while (s.pending.count && fuel) {
        assay_inst *inst = assay_pop(&s.pending);
        inst->scratch = false;
        if (!assay_is_dead(inst)) fuel -= visit(&s, inst);
    }
    branch_without_not(&s, f);
}

static void simplify(assay_run *run, assay_func *f) { assay_simplify(run, f, NULL); }

const assay_pass assay_pass_simplify = {
    .name = "simplify",
    .summary = "Fold constants and apply algebraic and structural rewrite rules",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = simplify,
};
