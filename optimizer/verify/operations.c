/* Sends each instruction to its type rules, and holds those of matrices, casts and selections. */
#include "verifier.h"

typedef struct shape {
    uint32_t rows, columns;
    assay_id scalar;
} shape;

static shape matrix_shape(verifier *v, const id_facts *type) {
    REQUIRE_TYPES(v, type->opcode == SpvOpTypeMatrix, "%s is not a matrix type",
                  id_text(v, type->type));
    const id_facts *column = type_part(v, type, 0);
    return (shape){column->lanes, type_word(v, type, 1), column->scalar};
}

static shape column_shape(verifier *v, const id_facts *type) {
    REQUIRE_TYPES(v, is_vector(type, FAMILY_FLOAT), "%s is not a float vector type",
                  id_text(v, type->type));
    return (shape){type->lanes, 1, type->scalar};
}

static shape transposed(shape s) { return (shape){s.columns, s.rows, s.scalar}; }

static void check_product(verifier *v, shape result, shape left, shape right) {
    REQUIRE_TYPES(v,
                  left.columns == right.rows && result.rows == left.rows &&
                      result.columns == right.columns && left.scalar == result.scalar &&
                      right.scalar == result.scalar,
                  "the sizes or component types of the factors and the result do not fit");
}

static void check_matrix_operation(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst), *a = operand_type(v, inst, 0);
    const id_facts *b = operand_type(v, inst, inst->count - 1u);
    switch (inst->opcode) {
    case SpvOpTranspose: {
        shape from = transposed(matrix_shape(v, a)), to = matrix_shape(v, result);
        REQUIRE_TYPES(v, memcmp(&from, &to, sizeof to) == 0,
                      "the result type is not the operand's, transposed");
        break;
    }
    case SpvOpMatrixTimesScalar:
        REQUIRE_TYPES(v,
                      a == result &&
                          b->type == (is_cooperative(a) ? a->scalar : matrix_shape(v, a).scalar),
                      "the operands are not of the result type and its component type");
        break;
    case SpvOpVectorTimesMatrix:
        check_product(v, transposed(column_shape(v, result)), transposed(column_shape(v, a)),
                      matrix_shape(v, b));
        break;
    case SpvOpMatrixTimesVector:
        check_product(v, column_shape(v, result), matrix_shape(v, a), column_shape(v, b));
        break;
    case SpvOpMatrixTimesMatrix:
        check_product(v, matrix_shape(v, result), matrix_shape(v, a), matrix_shape(v, b));
        break;
    default:
        check_product(v, matrix_shape(v, result), column_shape(v, a),
                      transposed(column_shape(v, b)));
    }
}

static void check_extended_arithmetic(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst), *a = operand_type(v, inst, 0);
    unsigned family = inst->opcode == SpvOpSMulExtended ? FAMILY_INT : FAMILY_UNSIGNED;
    REQUIRE_TYPES(v, a->family & family && a == operand_type(v, inst, 1),
                  "the operands are not of one integer type that the operation takes");
    REQUIRE_TYPES(v,
                  result->opcode == SpvOpTypeStruct && assay_def(v->m, result->type)->count == 2 &&
                      type_part(v, result, 0) == a && type_part(v, result, 1) == a,
                  "the result is not a struct of two members of the operands' type");
}

static void check_bitcast(verifier *v, const assay_inst *inst) {
    const id_facts *to = result_type(v, inst), *from = operand_type(v, inst, 0);
    if (is_pointer(to) || is_pointer(from)) {
        const id_facts *other = is_pointer(to) ? from : to;
        REQUIRE_TYPES(v, is_pointer(other) || other->family & FAMILY_INT,
                      "a pointer casts only to and from pointers and integers");
        REQUIRE(v, v->addressing != SpvAddressingModelLogical || v->before_legalization, "pointers",
                "a logical pointer cannot be cast");
        return;
    }
    REQUIRE_TYPES(v, to->family & FAMILY_NUMBER && from->family & FAMILY_NUMBER,
                  "only numbers, vectors of them and pointers can be cast");
    REQUIRE_TYPES(v, to->width * to->lanes == from->width * from->lanes,
                  "the operand and the result differ in size");
}

static void check_chosen_type(verifier *v, const id_facts *type) {
    REQUIRE_TYPES(v, type->opcode != SpvOpTypeVoid && type->opcode != SpvOpTypeFunction,
                  "no value has the result type");
    if (!type->holds || v->before_legalization) return;
    REQUIRE(v,
            !(type->holds & HOLDS_LOGICAL_POINTER) || !is_pointer(type) || v->has_variable_pointers,
            "pointers", "choosing between logical pointers needs variable pointers");
    bool is_handle = assay_op_is(type->opcode, ASSAY_OP_HANDLE_TYPE);
    REQUIRE(v, !is_handle || !v->is_shader || has_capability(v, SpvCapabilityBindlessTextureNV),
            "handles", "an image or sampler cannot go through a phi or select");
    REQUIRE(v, !(type->holds & HOLDS_STORAGE_ONLY), "small-types",
            "without its capability, an 8- or 16-bit value can only be stored or converted");
}

static void check_select(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst), *condition = operand_type(v, inst, 0);
    check_chosen_type(v, result);
    if (condition->lanes == result->lanes) return;
    REQUIRE_TYPES(v, condition->lanes == 1, "the condition has another component count");
    bool is_composite = !is_pointer(result) && !assay_op_is(result->opcode, ASSAY_OP_HANDLE_TYPE);
    REQUIRE_IN_FULL(v, !is_composite || is_version(v, 4) || !inst->block, "types",
                    "selecting a composite by one bool needs SPIR-V 1.4");
}

static void require_constant(verifier *v, const assay_inst *inst, uint32_t i) {
    REQUIRE_TYPES(v, is_constant_like(v, assay_word(inst, i)), "%s is not a constant",
                  id_text(v, assay_word(inst, i)));
}

static void check_beyond_signature(verifier *v, const assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpUndef:
        REQUIRE_TYPES(v,
                      result_type(v, inst)->opcode != SpvOpTypeVoid &&
                          result_type(v, inst)->opcode != SpvOpTypeFunction,
                      "no value has the result type");
        break;
    case SpvOpPhi: check_chosen_type(v, result_type(v, inst)); break;
    case SpvOpSelect: check_select(v, inst); break;
    case SpvOpBitcast: check_bitcast(v, inst); break;
    case SpvOpUConvert:
    case SpvOpSConvert:
    case SpvOpFConvert: {
        const id_facts *to = result_type(v, inst), *from = operand_type(v, inst, 0);
        bool changes_encoding = to->family == FAMILY_FLOAT && to->scalar != from->scalar;
        REQUIRE_TYPES(v, to->width != from->width || changes_encoding || is_cooperative(to),
                      "the conversion does not change the width");
        break;
    }
    case SpvOpDot:
    case SpvOpVectorInsertDynamic:
        REQUIRE_TYPES(v, operand_type(v, inst, 0)->lanes != 1, "the operand is not a vector");
        break;
    case SpvOpTranspose:
    case SpvOpMatrixTimesScalar:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct: check_matrix_operation(v, inst); break;
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended: check_extended_arithmetic(v, inst); break;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformQuadBroadcast:
        if (!is_version(v, 5)) require_constant(v, inst, 2);
        break;
    case SpvOpGroupNonUniformQuadSwap: require_constant(v, inst, 2); break;
    case SpvOpEmitStreamVertex:
    case SpvOpEndStreamPrimitive: require_constant(v, inst, 0); break;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR:
        REQUIRE(v, v->facts[assay_word(inst, 0)].opcode == SpvOpExtInstImport, "operands",
                "%s is not an instruction set", id_text(v, assay_word(inst, 0)));
        if (inst->set == ASSAY_KIND_SetGlsl) assay_verify_glsl(v, inst);
        break;
    default: break;
    }
}

void assay_verify_operation(verifier *v, const assay_inst *inst) {
    switch (assay_opcode_class(inst->opcode)) {
    case ASSAY_CLASS_MEMORY: assay_verify_memory(v, inst); break;
    case ASSAY_CLASS_COMPOSITE: assay_verify_composite(v, inst); break;
    case ASSAY_CLASS_IMAGE: assay_verify_image(v, inst); break;
    case ASSAY_CLASS_ATOMIC: assay_verify_atomic(v, inst); return;
    default: break;
    }
    assay_verify_by_signature(v, inst);
    check_beyond_signature(v, inst);
}
