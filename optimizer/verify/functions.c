/* Function signatures, and the walk over each body: every operand is the right sort of thing, and
 * its definition dominates it. */
#include "verifier.h"

static void define(verifier *v, const assay_inst *inst) {
    id_facts *facts = &v->facts[inst->id];
    facts->type = assay_type(inst);
    facts->opcode = inst->opcode;
    facts->sort = facts->type && inst->opcode != SpvOpFunction ? SORT_VALUE : SORT_OTHER;
}

void assay_verify_signature(verifier *v, assay_func *f) {
    const assay_inst *header = v->inst = f->signature.label;
    const assay_inst *type = assay_operand_def(v->m, header, 1);
    REQUIRE_TYPES(v, type->opcode == SpvOpTypeFunction, "%s is not a function type",
                  id_text(v, type->id));
    REQUIRE_TYPES(v, assay_type(header) == assay_word(type, 0),
                  "the return type is not that of the function type");
    REQUIRE(v, f->entry || assay_traits(v->m, f->id) & ASSAY_TRAIT_LINKAGE, "layout",
            "a function without a body must be imported");
    define(v, header);
    uint32_t position = 1;
    assay_foreach_param (param, f) {
        v->inst = param;
        REQUIRE_TYPES(v,
                      param->opcode == SpvOpFunctionParameter && position < type->count &&
                          assay_type(param) == assay_word(type, position),
                      "the function type has no such parameter");
        position++;
        define(v, param);
    }
    v->inst = header;
    REQUIRE_TYPES(v, position == type->count, "the function has fewer parameters than its type");
}

static bool is_available(const assay_block *def_block, const assay_block *use_block) {
    return def_block == use_block || !use_block->reachable ||
           def_block == &use_block->func->signature || assay_dominates(def_block, use_block);
}

/* Whether an operand may be a type, a function, a string or the like. */
static bool takes_any_sort(const assay_inst *inst, const assay_use *use) {
    if (inst->opcode == SpvOpFunctionCall) return use->index == 0;
    if (inst->set != ASSAY_KIND_NONE) return use->index == 0 || inst->set != ASSAY_KIND_SetGlsl;
    unsigned opcode_class = assay_opcode_class(inst->opcode);
    if (!is_vendor_opcode(inst->opcode)) return opcode_class == ASSAY_CLASS_OTHER;
    return opcode_class == ASSAY_CLASS_OTHER || opcode_class == ASSAY_CLASS_MEMORY ||
           opcode_class == ASSAY_CLASS_MISCELLANEOUS || opcode_class == ASSAY_CLASS_CONTROL_FLOW;
}

static void check_restricted_value(verifier *v, const assay_inst *inst, const assay_inst *def,
                                   unsigned holds) {
    if (assay_set_is_non_semantic(inst->set)) return;
    uint32_t opcode = inst->opcode;
    REQUIRE(v,
            !(holds & HOLDS_STORAGE_ONLY) || opcode == SpvOpStore || opcode == SpvOpCopyObject ||
                assay_op(opcode)->form == ASSAY_FORM_RESIZE,
            "small-types", "without its type's capability, %s can only be stored or converted",
            id_text(v, def->id));
    REQUIRE_IN_FULL(v, def->opcode != SpvOpSampledImage || def->block == inst->block, "handles",
                    "%s is used outside the block of its OpSampledImage", id_text(v, def->id));
}

static void check_operand(verifier *v, const assay_inst *inst, const assay_use *use) {
    const id_facts *facts = &v->facts[use->word];
    const assay_inst *def = assay_def(v->m, use->word);
    REQUIRE(v, def->opcode != SpvOpLabel, "operands", "%s is a label, not a value",
            id_text(v, def->id));
    if (def->block && def->opcode != SpvOpFunction) {
        REQUIRE(v, def->block->func == inst->block->func, "dominance",
                "%s belongs to another function", id_text(v, def->id));
        REQUIRE(v, is_available(def->block, inst->block), "dominance",
                "the definition of %s does not dominate this use", id_text(v, def->id));
    }
    REQUIRE(v, facts->sort != SORT_UNSEEN, "dominance", "%s is used before its definition",
            id_text(v, def->id));
    const id_facts *type = &v->facts[facts->type];
    if (facts->sort != SORT_VALUE || type->opcode == SpvOpTypeVoid) {
        REQUIRE(v, takes_any_sort(inst, use) && use->kind == ASSAY_KIND_IdRef, "operands",
                "%s is not a value", id_text(v, def->id));
        return;
    }
    if (type->holds) check_restricted_value(v, inst, def, type->holds);
    if (use->kind != ASSAY_KIND_IdRef)
        REQUIRE_TYPES(v, is_scalar(type, FAMILY_INT) && type->width == 32,
                      "%s, a scope or memory semantics, is not a 32-bit integer",
                      id_text(v, def->id));
    REQUIRE_TYPES(v,
                  use->kind == ASSAY_KIND_IdRef || !v->is_shader || v->before_legalization ||
                      is_constant_like(v, def->id),
                  "%s, a scope or memory semantics, is not a constant", id_text(v, def->id));
}

static void check_phi_inputs(verifier *v, const assay_inst *phi) {
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const assay_inst *def = assay_operand_def(v->m, phi, i);
        REQUIRE_TYPES(v, assay_type(def) == assay_type(phi) && def->opcode != SpvOpFunction,
                      "%s is not a value of the phi's type", id_text(v, def->id));
        if (!def->block) {
            REQUIRE(v, def->home == ASSAY_GLOBALS, "dominance", "%s is used before its definition",
                    id_text(v, def->id));
            continue;
        }
        const assay_block *pred = assay_block_of(v->m, assay_word(phi, i + 1));
        REQUIRE(v, def->block->func == pred->func && is_available(def->block, pred), "dominance",
                "the definition of %s does not dominate the end of %s", id_text(v, def->id),
                id_text(v, pred->id));
    }
}

static void check_call(verifier *v, const assay_inst *call) {
    const assay_inst *callee = assay_operand_def(v->m, call, 0);
    REQUIRE(v, callee->opcode == SpvOpFunction, "operands", "%s is not a function",
            id_text(v, callee->id));
    const assay_inst *type = assay_operand_def(v->m, callee, 1);
    REQUIRE_TYPES(v, assay_type(call) == assay_type(callee), "the callee returns another type");
    REQUIRE_TYPES(v, call->count == type->count, "the callee takes %u arguments", type->count - 1u);
    for (uint32_t i = 1; i < call->count; i++) {
        const id_facts *given = operand_type(v, call, i), *wanted = &v->facts[assay_word(type, i)];
        bool are_pointers = given->opcode == SpvOpTypePointer && wanted->opcode == SpvOpTypePointer;
        REQUIRE_TYPES(v,
                      given == wanted || (v->before_legalization && are_pointers &&
                                          assay_types_match_logically(v, type_part(v, given, 1),
                                                                      type_part(v, wanted, 1))),
                      "%s does not have the parameter's type", id_text(v, assay_word(call, i)));
        if (!are_pointers || v->before_legalization || v->has_variable_pointers ||
            v->addressing != SpvAddressingModelLogical)
            continue;
        uint32_t origin = v->facts[assay_word(call, i)].opcode;
        REQUIRE(v,
                origin == SpvOpVariable || origin == SpvOpFunctionParameter ||
                    type_word(v, given, 0) == SpvStorageClassUniformConstant,
                "pointers", "the pointer argument %s is neither a variable nor a parameter",
                id_text(v, assay_word(call, i)));
    }
}

static void check_control(verifier *v, const assay_inst *inst) {
    const id_facts *returned = result_type(v, inst->block->func->signature.label);
    switch (inst->opcode) {
    case SpvOpBranch: break;
    case SpvOpBranchConditional:
        check_operand(v, inst, inst->operands);
        REQUIRE_TYPES(v,
                      v->facts[assay_word(inst, 0)].sort == SORT_VALUE &&
                          is_scalar(operand_type(v, inst, 0), FAMILY_BOOL),
                      "the condition is not a bool");
        break;
    case SpvOpSwitch:
        check_operand(v, inst, inst->operands);
        REQUIRE_TYPES(v, is_scalar(operand_type(v, inst, 0), FAMILY_INT),
                      "the selector is not an integer");
        break;
    case SpvOpReturn:
        REQUIRE_TYPES(v, returned->opcode == SpvOpTypeVoid, "the function must return a value");
        break;
    default:
        check_operand(v, inst, inst->operands);
        REQUIRE_TYPES(v, operand_type(v, inst, 0) == returned,
                      "the value does not have the function's return type");
    }
}

static bool may_be_in_block(const assay_inst *inst) {
    switch (assay_opcode_class(inst->opcode)) {
    case ASSAY_CLASS_DEBUG:
    case ASSAY_CLASS_ANNOTATION:
    case ASSAY_CLASS_MODE_SETTING:
    case ASSAY_CLASS_TYPE_DECLARATION:
    case ASSAY_CLASS_CONSTANT_CREATION: return false;
    case ASSAY_CLASS_EXTENSION: return assay_opcode_is_extended(inst->opcode);
    case ASSAY_CLASS_FUNCTION: return inst->opcode == SpvOpFunctionCall;
    case ASSAY_CLASS_CONTROL_FLOW:
        if (assay_opcode_is_terminator(inst->opcode)) return !inst->next;
        return inst->opcode != SpvOpLoopMerge && inst->opcode != SpvOpSelectionMerge &&
               inst->opcode != SpvOpLabel;
    default: return !inst->next || !assay_opcode_is_terminator(inst->opcode);
    }
}

static void check_position(verifier *v, const assay_inst *inst) {
    REQUIRE(v, may_be_in_block(inst), "layout", "the instruction cannot be inside a block");
    const assay_inst *previous = inst->previous;
    if (inst->opcode == SpvOpPhi)
        REQUIRE(v, !previous || previous->opcode == SpvOpPhi, "phi",
                "phis must come first in their block");
    if (!is_variable(inst->opcode)) return;
    while (previous && assay_set_is_non_semantic(previous->set)) previous = previous->previous;
    REQUIRE(v,
            inst->block == inst->block->func->entry && (!previous || is_variable(previous->opcode)),
            "layout", "variables must come first in the entry block");
}

static void check_inst(verifier *v, const assay_inst *inst) {
    v->inst = inst;
    check_position(v, inst);
    assay_verify_features_of(v, inst);
    REQUIRE_TYPES(v, !assay_type(inst) || result_type(v, inst)->sort == SORT_TYPE,
                  "%s is not a type", id_text(v, assay_type(inst)));
    if (assay_op_is(inst->opcode, ASSAY_OP_BRANCH | ASSAY_OP_RETURNS)) {
        check_control(v, inst);
        return;
    }
    if (inst->opcode == SpvOpPhi) {
        check_phi_inputs(v, inst);
    } else {
        assay_foreach_id_operand (use, inst) check_operand(v, inst, use);
    }
    if (inst->opcode == SpvOpFunctionCall)
        check_call(v, inst);
    else
        assay_verify_operation(v, inst);
    if (inst->id) define(v, inst);
}

static void check_records(verifier *v, const assay_inst *holder) {
    for (const assay_inst *record = holder->records; record; record = record->next) {
        v->inst = record;
        assay_foreach_id_operand (use, record) {
            const assay_inst *def = assay_def(v->m, use->word);
            if (def->home != ASSAY_IN_BLOCK) continue;
            REQUIRE(v,
                    def->block->func == holder->block->func &&
                        is_available(def->block, holder->block) &&
                        v->facts[def->id].sort != SORT_UNSEEN,
                    "dominance", "the definition of %s does not dominate this debug record",
                    id_text(v, def->id));
        }
    }
}

static void check_block(verifier *v, const assay_block *block) {
    /* Records among the phis and variables are written after them. */
    const assay_inst *ordinary = assay_first_ordinary(block), *inst;
    for (inst = block->insts.first; inst != ordinary; inst = inst->next) check_inst(v, inst);
    for (inst = block->insts.first; inst != ordinary; inst = inst->next) check_records(v, inst);
    for (; inst; inst = inst->next) {
        check_records(v, inst);
        check_inst(v, inst);
    }
}

void assay_verify_body(verifier *v, assay_func *f) {
    assay_require(f, ASSAY_CFG | ASSAY_DOMINANCE);
    assay_foreach_block (block, f) {
        v->inst = block->label;
        REQUIRE(v,
                !block->reachable || block == f->entry ||
                    v->facts[block->idom->id].index < v->facts[block->id].index,
                "block-order", "the block comes before its dominator %s",
                id_text(v, block->idom->id));
        check_block(v, block);
    }
}
