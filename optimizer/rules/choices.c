/* Coded rules for phis and selects, of any type. */
#include "simplifier.h"

static bool is_undefined(const assay_module *m, assay_id id) {
    return assay_opcode_of(m, id) == SpvOpUndef;
}

/* A phi that can yield only one value is that value. */
bool assay_simplify_phi(simplifier *s, assay_inst *phi) {
    assay_module *m = s->m;
    assay_id sole = ASSAY_NO_ID, undefined = ASSAY_NO_ID;
    for (uint32_t i = 0; i + 1 < phi->count; i += 2) {
        assay_id value = assay_word(phi, i);
        if (value == phi->id || value == sole ||
            !assay_block_of(m, assay_word(phi, i + 1))->reachable)
            continue;
        if (is_undefined(m, value))
            undefined = value;
        else if (sole)
            return false;
        else
            sole = value;
    }
    if (!sole && !undefined) return false;
    if (!sole) return assay_try_replace(s, phi, assay_undef(m, assay_type(phi)), "undefined_phi");
    const assay_inst *def = assay_def(m, sole);
    if (def->block && def->opcode != SpvOpFunctionParameter &&
        (def->block == phi->block || !assay_dominates(def->block, phi->block)))
        return false;
    return assay_try_replace(s, phi, sole, "trivial_phi");
}

static bool select_by_constant(simplifier *s, assay_inst *select, const constant *condition) {
    uint32_t lanes = condition->shape.lanes, taken = 0;
    uint32_t words[2 + MAX_LANES] = {assay_word(select, 1), assay_word(select, 2)};
    for (uint32_t i = 0; i < lanes; i++) {
        taken += (uint32_t)condition->lanes[i];
        words[2 + i] = condition->lanes[i] ? i : lanes + i;
    }
    if (taken == 0 || taken == lanes)
        return assay_try_replace(s, select, words[!taken], "select_by_constant");
    if (!assay_allow(s->m, "select_as_shuffle")) return false;
    assay_recompute(s, select, SpvOpVectorShuffle, words, 2 + lanes,
                    assay_traits(s->m, select->id));
    return true;
}

bool assay_simplify_select(simplifier *s, assay_inst *select) {
    assay_module *m = s->m;
    const assay_inst *condition = assay_operand_def(m, select, 0);
    assay_id yes = assay_word(select, 1), no = assay_word(select, 2);
    constant known;
    if (assay_read_constant(m, condition->id, &known)) return select_by_constant(s, select, &known);
    if (yes == no || is_undefined(m, no) || condition->opcode == SpvOpUndef)
        return assay_try_replace(s, select, yes, "select_of_one_value");
    if (is_undefined(m, yes)) return assay_try_replace(s, select, no, "select_of_one_value");
    if (condition->opcode == SpvOpLogicalNot && assay_allow(m, "select_by_not")) {
        assay_rewrite_value(s, select, SpvOpSelect, ASSAY_WORDS(assay_word(condition, 0), no, yes));
        return true;
    }
    if (m->version >= SPIRV_1_4 && assay_is_splat(m, condition) &&
        assay_allow(m, "select_by_splat")) {
        assay_change_operand(s, select, 0, assay_word(condition, 0));
        return true;
    }
    for (uint32_t arm = 1; arm <= 2; arm++) {
        const assay_inst *inner = assay_operand_def(m, select, arm);
        if (inner->opcode != SpvOpSelect || assay_word(inner, 0) != condition->id ||
            !assay_allow(m, "select_twice"))
            continue;
        assay_change_operand(s, select, arm, assay_word(inner, arm));
        return true;
    }
    return false;
}

/* ---- f(c ? 1 : 2, 3) is c ? f(1, 3) : f(2, 3), and likewise for a phi ---- */

enum { MAX_CHOICES = 8 }; /* of a phi; each is folded again for each user */

/* The one operand that is not a constant, if it chooses among constants. */
static assay_inst *find_choice(const assay_module *m, const assay_inst *inst) {
    assay_inst *choice = NULL;
    for (uint32_t i = first_argument(inst); i < inst->count; i++) {
        assay_inst *def = assay_operand_def(m, inst, i);
        if (assay_is_constant(def) || def == choice) continue;
        if (choice || (def->opcode != SpvOpSelect && def->opcode != SpvOpPhi)) return NULL;
        choice = def;
    }
    if (!choice || choice->count > 2 * MAX_CHOICES) return NULL;
    bool is_phi = choice->opcode == SpvOpPhi;
    for (uint32_t i = !is_phi; i < choice->count; i += 1 + is_phi)
        if (!assay_is_constant(assay_operand_def(m, choice, i))) return NULL;
    return choice;
}

bool assay_fold_through_choice(simplifier *s, assay_inst *inst) {
    assay_module *m = s->m;
    assay_inst *choice = find_choice(m, inst);
    if (!choice) return false;
    bool is_phi = choice->opcode == SpvOpPhi;
    assay_id type = assay_type(inst);
    uint32_t lanes = assay_lane_count(m, type);
    if (!is_phi) {
        uint32_t condition_lanes = assay_shape_of(m, assay_word(choice, 0)).lanes;
        if (condition_lanes != lanes && (condition_lanes != 1 || m->version < SPIRV_1_4))
            return false;
        if (condition_lanes != 1 && !is_lane_wise(assay_find_operation(assay_operation(inst))))
            return false;
    }
    /* A comparison usually leaves the select's condition, and nothing else. */
    if (!assay_only_feeds(m, choice, inst) &&
        (is_phi || assay_shape_of_type(m, type).class != ASSAY_SCALAR_BOOL))
        return false;
    if (!assay_may_be_constant(m, type) || !assay_is_foldable(inst)) return false;
    uint32_t *words = assay_operand_words(s->arena, choice), arguments[2 + MAX_ARGUMENTS];
    unsigned assumed = 0;
    for (uint32_t i = !is_phi; i < choice->count; i += 1 + is_phi) {
        for (uint32_t k = 0; k < inst->count; k++)
            arguments[k] = k >= first_argument(inst) && assay_word(inst, k) == choice->id
                               ? assay_word(choice, i)
                               : assay_word(inst, k);
        if (!(words[i] = assay_fold(&s->floats, inst, arguments, &assumed))) return false;
    }
    if (!assay_allow(m, "fold_through_choice")) return false;
    assay_use_permissions(&s->floats, assumed);
    assay_replace_value(s, inst,
                        assay_emit_value(s, is_phi ? choice : inst, choice->opcode, type, words,
                                         choice->count, assay_traits(m, inst->id)));
    return true;
}
