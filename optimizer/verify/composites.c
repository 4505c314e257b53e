/* Building composites and taking them apart. */
#include "verifier.h"

/* The length of an array that a specialization constant sizes is not known. */
static const id_facts *element(verifier *v, const id_facts *type, uint32_t index) {
    if (is_cooperative(type)) return &v->facts[type->scalar];
    bool is_array = type->opcode == SpvOpTypeArray;
    REQUIRE_TYPES(v,
                  is_array || type->opcode == SpvOpTypeVector || type->opcode == SpvOpTypeMatrix ||
                      type->opcode == SpvOpTypeStruct,
                  "%s has no elements to take by a literal index", id_text(v, type->type));
    uint64_t count = assay_element_count(v->m, type->type);
    REQUIRE_TYPES(v, index < count || (is_array && !count), "index %u is outside %s", index,
                  id_text(v, type->type));
    return type_part(v, type, type->opcode == SpvOpTypeStruct ? index : 0);
}

static const id_facts *follow_indices(verifier *v, const assay_inst *inst, uint32_t composite) {
    REQUIRE_TYPES(v, inst->count > composite + 1, "the instruction has no index");
    const id_facts *type = operand_type(v, inst, composite);
    for (uint32_t i = composite + 1; i < inst->count; i++)
        type = element(v, type, assay_word(inst, i));
    return type;
}

void assay_verify_constituents(verifier *v, const assay_inst *inst) {
    const id_facts *type = result_type(v, inst);
    REQUIRE_TYPES(v, inst->count || type->opcode == SpvOpTypeStruct, "there are no constituents");
    if (is_vendor_opcode(type->opcode) && !is_cooperative(type)) return;
    for (uint32_t i = 0; i < inst->count; i++)
        REQUIRE_TYPES(v, operand_type(v, inst, i) == element(v, type, i),
                      "%s does not have the type of element %u", id_text(v, assay_word(inst, i)),
                      i);
    REQUIRE_TYPES(v, inst->count >= assay_element_count(v->m, type->type),
                  "there are too few constituents");
}

static void check_vector_construct(verifier *v, const assay_inst *inst, const id_facts *type) {
    uint32_t lanes = 0;
    bool is_known = !is_cooperative(type);
    for (uint32_t i = 0; i < inst->count; i++) {
        const id_facts *part = operand_type(v, inst, i);
        REQUIRE_TYPES(v, part->scalar == type->scalar, "%s has another component type",
                      id_text(v, assay_word(inst, i)));
        lanes += part->lanes;
        is_known &= !is_cooperative(part);
    }
    REQUIRE_TYPES(v, inst->count >= (is_known ? 2 : 1), "there are too few constituents");
    REQUIRE_TYPES(v, !is_known || lanes == type->lanes,
                  "the constituents have %u components, and the result %u", lanes, type->lanes);
}

static void check_shuffle(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst);
    const id_facts *a = operand_type(v, inst, 0), *b = operand_type(v, inst, 1);
    REQUIRE_TYPES(v, result->family && result->lanes != 1, "the result is not a vector");
    REQUIRE_TYPES(v,
                  a->lanes != 1 && b->lanes != 1 && a->scalar == result->scalar &&
                      b->scalar == result->scalar,
                  "the operands are not vectors of the result's component type");
    REQUIRE_TYPES(v, !result->lanes || inst->count - 2u == result->lanes,
                  "the result has %u components", result->lanes);
    for (uint32_t i = 2; i < inst->count && a->lanes && b->lanes; i++)
        REQUIRE_TYPES(v,
                      assay_word(inst, i) < (uint32_t)a->lanes + b->lanes ||
                          assay_word(inst, i) == UINT32_MAX,
                      "component %u is outside the operands", assay_word(inst, i));
}

static bool match(verifier *v, assay_map *matched, const id_facts *a, const id_facts *b) {
    uint64_t pair = assay_pair(a->type, b->type);
    if (a == b || assay_map_get(matched, pair)) return true;
    const assay_inst *left = assay_def(v->m, a->type), *right = assay_def(v->m, b->type);
    if (a->opcode != b->opcode || left->count != right->count) return false;
    uint32_t parts = left->count;
    if (a->opcode == SpvOpTypeArray) {
        uint64_t count = assay_element_count(v->m, a->type);
        if (assay_word(left, 1) != assay_word(right, 1) &&
            (!count || count != assay_element_count(v->m, b->type)))
            return false;
        parts = 1;
    } else if (a->opcode != SpvOpTypeStruct && a->opcode != SpvOpTypeRuntimeArray) {
        return false;
    }
    for (uint32_t i = 0; i < parts; i++)
        if (!match(v, matched, type_part(v, a, i), type_part(v, b, i))) return false;
    /* Without this, types that share parts would take exponential time. */
    *assay_map_at(v->scratch, matched, pair) = 1;
    return true;
}

bool assay_types_match_logically(verifier *v, const id_facts *a, const id_facts *b) {
    return match(v, &v->matching_types, a, b);
}

void assay_verify_composite(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst);
    switch (inst->opcode) {
    case SpvOpCompositeExtract:
        REQUIRE_TYPES(v, follow_indices(v, inst, 0) == result,
                      "the element does not have the result type");
        break;
    case SpvOpCompositeInsert:
        REQUIRE_TYPES(v, operand_type(v, inst, 1) == result,
                      "the composite does not have the result type");
        REQUIRE_TYPES(v, follow_indices(v, inst, 1) == operand_type(v, inst, 0),
                      "the object does not have the element's type");
        break;
    case SpvOpCompositeConstruct:
        if (result->family && result->lanes != 1)
            check_vector_construct(v, inst, result);
        else
            assay_verify_constituents(v, inst);
        break;
    case SpvOpCompositeConstructReplicateEXT:
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT: {
        uint32_t kinds =
            result->opcode == SpvOpTypeStruct ? assay_def(v->m, result->type)->count : 1;
        if (is_vendor_opcode(result->opcode) && !is_cooperative(result)) break;
        for (uint32_t i = 0; i < kinds; i++)
            REQUIRE_TYPES(v, element(v, result, i) == operand_type(v, inst, 0),
                          "the value does not have the elements' type");
        break;
    }
    case SpvOpVectorShuffle: check_shuffle(v, inst); break;
    case SpvOpVectorExtractDynamic:
        REQUIRE_TYPES(v,
                      operand_type(v, inst, 0)->lanes != 1 &&
                          operand_type(v, inst, 0)->scalar == result->type,
                      "the operand is not a vector of the result type");
        REQUIRE_TYPES(v, is_scalar(operand_type(v, inst, 1), FAMILY_INT),
                      "the index is not an integer");
        break;
    case SpvOpCopyLogical:
        REQUIRE_TYPES(v,
                      operand_type(v, inst, 0) != result &&
                          assay_types_match_logically(v, operand_type(v, inst, 0), result),
                      "the types are the same, or do not match logically");
        break;
    default: break;
    }
}
