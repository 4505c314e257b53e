/* Types, constants and global variables. The walk also gathers the facts about each type. */
#include "verifier.h"

static const id_facts *type_operand(verifier *v, const assay_inst *inst, uint32_t i) {
    const id_facts *type = &v->facts[assay_word(inst, i)];
    REQUIRE_TYPES(v, type->sort == SORT_TYPE, "%s is not a type", id_text(v, assay_word(inst, i)));
    return type;
}

static const id_facts *add_part(verifier *v, id_facts *type, const assay_inst *inst, uint32_t i) {
    const id_facts *part = type_operand(v, inst, i);
    REQUIRE_TYPES(v, part->opcode != SpvOpTypeVoid && part->opcode != SpvOpTypeFunction,
                  "no value has the type %s", id_text(v, part->type));
    type->holds |= part->holds;
    type->depth = ASSAY_MAX(type->depth, part->depth + 1);
    return part;
}

static void describe_number(verifier *v, id_facts *type, const assay_inst *inst) {
    uint32_t width = assay_word(inst, 0);
    bool is_float = inst->opcode == SpvOpTypeFloat, has_encoding = is_float && inst->count > 1;
    bool is_usual = width == 16 || width == 32 || width == 64 || (width == 8 && !is_float);
    bool is_declared =
        has_encoding ||
        (!is_float && has_capability(v, SpvCapabilityArbitraryPrecisionIntegersINTEL));
    REQUIRE_TYPES(v, is_usual || (is_declared && width >= 1 && width <= 64),
                  "a number cannot have %u bits", width);
    REQUIRE_TYPES(v, is_float || assay_word(inst, 1) <= 1, "the signedness is neither 0 nor 1");
    REQUIRE_TYPES(v, is_float || !assay_word(inst, 1) || !has_capability(v, SpvCapabilityKernel),
                  "a kernel's integers have no signedness");
    type->family = is_float ? FAMILY_FLOAT : assay_word(inst, 1) ? FAMILY_SIGNED : FAMILY_UNSIGNED;
    type->width = (uint8_t)width;
    type->lanes = 1;
    type->scalar = inst->id;
    if (width == 32 || has_encoding || !is_usual) return;

    uint32_t needed = width == 8    ? SpvCapabilityInt8
                      : width == 16 ? (is_float ? SpvCapabilityFloat16 : SpvCapabilityInt16)
                                    : (is_float ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    if (has_capability(v, needed) || v->structure_only) return;
    REQUIRE(v, width != 64, "capabilities", "the type needs the capability %s",
            assay_name_of(ASSAY_KIND_Capability, needed));
    if (v->is_shader) type->holds = HOLDS_STORAGE_ONLY;
}

static void describe_lanes(verifier *v, id_facts *type, const assay_inst *inst, uint32_t lanes) {
    const id_facts *component = add_part(v, type, inst, 0);
    REQUIRE_TYPES(v, component->lanes == 1, "the component type is not a scalar");
    type->family = component->family;
    type->width = component->width;
    type->scalar = component->type;
    type->lanes = (uint8_t)lanes;
}

static void describe_vector(verifier *v, id_facts *type, const assay_inst *inst) {
    uint32_t lanes = assay_word(inst, 1);
    bool is_allowed = lanes <= 4 || has_capability(v, SpvCapabilityLongVectorEXT) ||
                      has_capability(v, SpvCapabilityVectorAnyINTEL) ||
                      ((lanes == 8 || lanes == 16) && has_capability(v, SpvCapabilityVector16));
    REQUIRE_TYPES(v, lanes >= 2 && is_allowed, "a vector cannot have %u components", lanes);
    REQUIRE(v, lanes <= MAX_LANES, "limits", "vectors are limited to %d components", MAX_LANES);
    describe_lanes(v, type, inst, lanes);
}

static void check_length(verifier *v, assay_id length) {
    const id_facts *facts = &v->facts[length], *type = &v->facts[facts->type];
    REQUIRE_TYPES(v,
                  facts->sort == SORT_VALUE && facts->opcode != SpvOpUndef &&
                      is_constant_like(v, length) && is_scalar(type, FAMILY_INT),
                  "the length is not an integer constant");
    uint64_t bits;
    if (!assay_const_bits(v->m, length, &bits)) return;
    bool is_negative = type->family == FAMILY_SIGNED && bits >> (type->width - 1) & 1;
    REQUIRE_TYPES(v, bits && !is_negative, "the length is below 1");
}

static void describe_pointer(verifier *v, id_facts *type, const assay_inst *inst) {
    bool is_physical = assay_word(inst, 0) == SpvStorageClassPhysicalStorageBuffer ||
                       v->addressing == SpvAddressingModelPhysical32 ||
                       v->addressing == SpvAddressingModelPhysical64;
    type->holds = is_physical ? 0 : HOLDS_LOGICAL_POINTER;
    if (inst->opcode == SpvOpTypePointer) type->depth = type_operand(v, inst, 1)->depth + 1;
}

static void check_image_type(verifier *v, const assay_inst *inst) {
    const id_facts *sampled = type_operand(v, inst, 0);
    REQUIRE_TYPES(v, is_scalar(sampled, FAMILY_NUMBER) || sampled->opcode == SpvOpTypeVoid,
                  "the sampled type is neither a number nor void");
    REQUIRE_TYPES(v,
                  assay_word(inst, 2) <= 2 && assay_word(inst, 3) <= 1 &&
                      assay_word(inst, 4) <= 1 && assay_word(inst, 5) <= 2,
                  "Depth, Arrayed, MS or Sampled is out of range");
}

static void describe_type(verifier *v, id_facts *type, const assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpTypeBool:
        *type = (id_facts){.scalar = inst->id, .width = 1, .lanes = 1, .family = FAMILY_BOOL};
        break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: describe_number(v, type, inst); break;
    case SpvOpTypeVector: describe_vector(v, type, inst); break;
    case SpvOpTypeCooperativeMatrixNV:
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeVectorNV:
        describe_lanes(v, type, inst, 0);
        type->holds = 0;
        break;
    case SpvOpTypeMatrix: {
        const id_facts *column = add_part(v, type, inst, 0);
        REQUIRE_TYPES(v, column->family == FAMILY_FLOAT && column->lanes > 1,
                      "the column type is not a float vector");
        REQUIRE_TYPES(v, assay_word(inst, 1) >= 2 && assay_word(inst, 1) <= 4,
                      "a matrix has 2, 3 or 4 columns");
        break;
    }
    case SpvOpTypeArray:
        add_part(v, type, inst, 0);
        check_length(v, assay_word(inst, 1));
        break;
    case SpvOpTypeRuntimeArray:
        add_part(v, type, inst, 0);
        type->holds |= HOLDS_RUNTIME_ARRAY;
        break;
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < inst->count; i++) add_part(v, type, inst, i);
        break;
    case SpvOpTypePointer:
    case SpvOpTypeUntypedPointerKHR: describe_pointer(v, type, inst); break;
    case SpvOpTypeFunction:
        type->depth = type_operand(v, inst, 0)->depth + 1;
        REQUIRE_TYPES(v, type_operand(v, inst, 0)->opcode != SpvOpTypeFunction,
                      "a function cannot return a function");
        for (uint32_t i = 1; i < inst->count; i++) add_part(v, type, inst, i);
        break;
    case SpvOpTypeImage:
        check_image_type(v, inst);
        type->holds = HOLDS_HANDLE;
        break;
    case SpvOpTypeSampledImage:
        REQUIRE_TYPES(v, add_part(v, type, inst, 0)->opcode == SpvOpTypeImage,
                      "the operand is not an image type");
        break;
    case SpvOpTypeSampler: type->holds = HOLDS_HANDLE; break;
    default:
        assay_foreach_id_operand (use, inst)
            type->depth = ASSAY_MAX(type->depth, v->facts[use->word].depth + 1);
    }
}

static bool may_repeat(uint32_t opcode) {
    return assay_op_is(opcode, ASSAY_OP_ARRAY_TYPE) || opcode == SpvOpTypeStruct ||
           opcode == SpvOpTypePointer || is_vendor_opcode(opcode);
}

static void check_distinct(verifier *v, const assay_inst *inst) {
    uint64_t hash = assay_hash(0, inst->opcode);
    for (uint32_t i = 0; i < inst->count; i++) hash = assay_hash(hash, assay_word(inst, i));
    uint64_t *slot = assay_map_at(v->scratch, &v->distinct_types, hash >> 1);
    const assay_inst *other = *slot ? assay_def(v->m, (assay_id)*slot) : NULL;
    *slot = inst->id;
    if (!other || other->opcode != inst->opcode || other->count != inst->count) return;
    for (uint32_t i = 0; i < inst->count; i++)
        if (assay_word(inst, i) != assay_word(other, i)) return;
    assay_violate(v, "types", "the type repeats %s, as only aggregates and pointers may",
                  id_text(v, other->id));
}

static void check_type(verifier *v, const assay_inst *inst) {
    id_facts type = {0};
    describe_type(v, &type, inst);
    REQUIRE(v, type.depth <= MAX_TYPE_DEPTH, "limits", "types nest more than %d deep",
            MAX_TYPE_DEPTH);
    type.sort = SORT_TYPE;
    type.type = inst->id;
    type.opcode = inst->opcode;
    v->facts[inst->id] = type;
    if (!may_repeat(inst->opcode)) check_distinct(v, inst);
}

static void check_forward_pointer(verifier *v, const assay_inst *inst) {
    const assay_inst *pointer = assay_operand_def(v->m, inst, 0);
    bool is_typed = pointer->opcode == SpvOpTypePointer;
    REQUIRE_TYPES(v,
                  (is_typed || pointer->opcode == SpvOpTypeUntypedPointerKHR) &&
                      assay_word(pointer, 0) == assay_word(inst, 1),
                  "%s is not a pointer type of this storage class", id_text(v, pointer->id));
    REQUIRE_TYPES(v, !is_typed || assay_operand_def(v->m, pointer, 1)->opcode == SpvOpTypeStruct,
                  "a forward pointer must point to a struct");
    id_facts *facts = &v->facts[pointer->id];
    if (facts->sort == SORT_UNSEEN)
        *facts = (id_facts){.type = pointer->id, .opcode = pointer->opcode, .sort = SORT_TYPE};
}

static void check_constant_operands(verifier *v, const assay_inst *inst, bool allow_variables) {
    assay_foreach_id_operand (use, inst) {
        const id_facts *facts = &v->facts[use->word];
        REQUIRE_TYPES(
            v,
            facts->sort == SORT_VALUE &&
                (is_constant_like(v, use->word) || (allow_variables && is_variable(facts->opcode))),
            "%s is not a constant", id_text(v, use->word));
    }
}

static void check_spec_operation(verifier *v, const assay_inst *inst) {
    assay_inst inner = *inst;
    inner.opcode = (uint16_t)assay_word(inst, 0);
    inner.operands++;
    inner.count--;
    switch (assay_opcode_class(inner.opcode)) {
    case ASSAY_CLASS_MEMORY:
        if (is_vendor_opcode(inner.opcode)) return;
        REQUIRE_TYPES(v, inner.opcode != SpvOpVariable && inner.opcode != SpvOpLoad,
                      "the operation cannot make a constant");
        break;
    case ASSAY_CLASS_ARITHMETIC:
    case ASSAY_CLASS_BIT:
    case ASSAY_CLASS_COMPOSITE:
    case ASSAY_CLASS_CONVERSION:
    case ASSAY_CLASS_RELATIONAL_AND_LOGICAL: break;
    default:
        REQUIRE_TYPES(v, is_vendor_opcode(inner.opcode), "the operation cannot make a constant");
        return;
    }
    check_constant_operands(v, inst, true);
    assay_verify_operation(v, &inner);
}

static void check_literal(verifier *v, const assay_inst *inst, const id_facts *type) {
    REQUIRE_TYPES(v, is_scalar(type, FAMILY_NUMBER), "the type is not a number");
    REQUIRE_TYPES(v, inst->count == (type->width + 31) / 32, "the literal has the wrong size");
    if (type->width >= 32) return;
    uint32_t word = assay_word(inst, 0);
    bool is_negative = type->family == FAMILY_SIGNED && word >> (type->width - 1) & 1;
    REQUIRE_TYPES(v, (is_negative ? ~word : word) >> type->width == 0,
                  "the literal is not extended to 32 bits as its type demands");
}

static void check_value(verifier *v, const assay_inst *inst) {
    const id_facts *type = result_type(v, inst);
    switch (inst->opcode) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
        REQUIRE_TYPES(v, type->opcode == SpvOpTypeBool, "the type is not bool");
        break;
    case SpvOpConstant:
    case SpvOpSpecConstant: check_literal(v, inst, type); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        check_constant_operands(v, inst, !v->is_shader);
        assay_verify_constituents(v, inst);
        break;
    case SpvOpConstantNull:
        REQUIRE_TYPES(v,
                      type->opcode != SpvOpTypeVoid && type->opcode != SpvOpTypeFunction &&
                          !(type->holds & (HOLDS_HANDLE | HOLDS_RUNTIME_ARRAY)),
                      "the type has no null value");
        break;
    case SpvOpConstantSampler:
        REQUIRE_TYPES(v, type->opcode == SpvOpTypeSampler, "the type is not a sampler");
        break;
    case SpvOpSpecConstantOp: check_spec_operation(v, inst); break;
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
        check_constant_operands(v, inst, false);
        assay_verify_composite(v, inst);
        break;
    case SpvOpUndef:
    case SpvOpVariable: assay_verify_operation(v, inst); break;
    default: return;
    }
    REQUIRE(v, !(type->holds & HOLDS_STORAGE_ONLY), "small-types",
            "without its capability, an 8- or 16-bit type has no constants");
}

static bool may_refer_forward(const verifier *v, const assay_inst *inst, const assay_inst *def) {
    if (inst->opcode == SpvOpTypeForwardPointer) return true;
    if (def->block) return def->opcode == SpvOpFunction;
    /* A compiler may leave it to --fix-opextinst-opcodes to choose that opcode. */
    if (v->before_legalization && assay_set_is_non_semantic(inst->set)) return true;
    return inst->opcode == SpvOpExtInstWithForwardRefsKHR ||
           (assay_is_debug_info(inst) && inst->set != ASSAY_KIND_SetShaderDebugInfo);
}

static void check_global(verifier *v, const assay_inst *inst) {
    assay_verify_features_of(v, inst);
    assay_foreach_id_operand (use, inst)
        REQUIRE(v,
                v->facts[use->word].sort != SORT_UNSEEN ||
                    may_refer_forward(v, inst, assay_def(v->m, use->word)),
                "dominance", "%s is used before its definition", id_text(v, use->word));
    if (inst->opcode == SpvOpTypeForwardPointer) check_forward_pointer(v, inst);
    if (!inst->id) return;
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_TYPE_DECLARATION) {
        check_type(v, inst);
        return;
    }
    if (assay_opcode_is_extended(inst->opcode)) {
        REQUIRE(v, v->facts[assay_word(inst, 0)].opcode == SpvOpExtInstImport, "operands",
                "%s is not an instruction set", id_text(v, assay_word(inst, 0)));
        REQUIRE(v, assay_is_debug_info(inst) || assay_set_is_non_semantic(inst->set), "layout",
                "the instruction must be in a block");
    }
    if (assay_type(inst)) {
        REQUIRE_TYPES(v, result_type(v, inst)->sort == SORT_TYPE, "%s is not a type declared above",
                      id_text(v, assay_type(inst)));
        check_value(v, inst);
    }
    v->facts[inst->id] = (id_facts){.type = assay_type(inst),
                                    .opcode = inst->opcode,
                                    .sort = assay_type(inst) ? SORT_VALUE : SORT_OTHER};
}

void assay_verify_globals(verifier *v) {
    for (unsigned section = ASSAY_IMPORTS; section < ASSAY_GLOBALS; section++)
        assay_foreach_global (inst, v->m, section)
            if (inst->id)
                v->facts[inst->id] = (id_facts){.opcode = inst->opcode, .sort = SORT_OTHER};
    assay_foreach_global (inst, v->m, ASSAY_GLOBALS) {
        v->inst = inst;
        check_global(v, inst);
    }
}
