/* Instructions whose types follow a simple pattern, which the opcode table gives. */
#include "verifier.h"

#include <assay/internal/opcodes.h>

enum { ANY_LANES = 0, VECTOR_LANES = 255 };

static const struct {
    const char *text;
    uint8_t family, lanes, width;
} demands[] = {
    [ASSAY_DEMAND_BOOLS] = {"a bool scalar or vector", FAMILY_BOOL},
    [ASSAY_DEMAND_INTS] = {"an integer scalar or vector", FAMILY_INT},
    [ASSAY_DEMAND_UINTS] = {"an unsigned integer scalar or vector", FAMILY_UNSIGNED},
    [ASSAY_DEMAND_FLOATS] = {"a float scalar or vector", FAMILY_FLOAT},
    [ASSAY_DEMAND_PRIMITIVES] = {"a scalar or vector", FAMILY_NUMBER | FAMILY_BOOL},
    [ASSAY_DEMAND_BOOL] = {"a bool", FAMILY_BOOL, 1},
    [ASSAY_DEMAND_INT] = {"an integer scalar", FAMILY_INT, 1},
    [ASSAY_DEMAND_FLOAT] = {"a float scalar", FAMILY_FLOAT, 1},
    [ASSAY_DEMAND_BOOL_VECTOR] = {"a bool vector", FAMILY_BOOL, VECTOR_LANES},
    [ASSAY_DEMAND_FLOAT_VECTOR] = {"a float vector", FAMILY_FLOAT, VECTOR_LANES},
    [ASSAY_DEMAND_BALLOT] = {"a vector of four 32-bit integers", FAMILY_INT, 4, 32},
    [ASSAY_DEMAND_INT32] = {"a 32-bit integer", FAMILY_INT, 1, 32},
    [ASSAY_DEMAND_INT32_X2] = {"a vector of two 32-bit integers", FAMILY_INT, 2, 32},
    [ASSAY_DEMAND_FLOAT32_X2] = {"a vector of two 32-bit floats", FAMILY_FLOAT, 2, 32},
    [ASSAY_DEMAND_FLOAT32_X4] = {"a vector of four 32-bit floats", FAMILY_FLOAT, 4, 32},
    [ASSAY_DEMAND_FLOAT64] = {"a 64-bit float", FAMILY_FLOAT, 1, 64},
    [ASSAY_DEMAND_FLOATS_X3] = {"a vector of three floats", FAMILY_FLOAT, 3},
    [ASSAY_DEMAND_ACCELERATION_STRUCTURE] = {"an acceleration structure"},
    [ASSAY_DEMAND_POINTER] = {"a pointer"},
    [ASSAY_DEMAND_SAME] = {"of the result type"},
    [ASSAY_DEMAND_SAME_AS_FIRST] = {"of the first operand's type"},
    [ASSAY_DEMAND_COMPONENT] = {"of the result's component type"},
    [ASSAY_DEMAND_INTS_ALIKE] = {"an integer with the result's width and component count",
                                 FAMILY_INT},
    [ASSAY_DEMAND_INTS_LIKE_FIRST] =
        {"an integer with the first operand's width and component count", FAMILY_INT},
    [ASSAY_DEMAND_INT_LANES] = {"an integer with the result's component count", FAMILY_INT},
    [ASSAY_DEMAND_FLOAT_LANES] = {"a float with the result's component count", FAMILY_FLOAT},
    [ASSAY_DEMAND_FLOATS_OF_RESULT] = {"a scalar or vector of the result type", FAMILY_FLOAT},
    [ASSAY_DEMAND_POINTER_TO_SAME] = {"a pointer to the result type"},
};

static bool meets(const verifier *v, assay_demand wanted, const id_facts *type,
                  const id_facts *result, const id_facts *first) {
    unsigned family = demands[wanted].family, lanes = demands[wanted].lanes;
    if (family && !(type->family & family)) return false;
    switch (wanted) {
    case ASSAY_DEMAND_SAME: return type == result;
    case ASSAY_DEMAND_SAME_AS_FIRST: return type == first;
    case ASSAY_DEMAND_COMPONENT: return type->type == result->scalar;
    case ASSAY_DEMAND_INTS_ALIKE:
        return type->lanes == result->lanes && type->width == result->width;
    case ASSAY_DEMAND_INTS_LIKE_FIRST:
        return type->lanes == first->lanes && type->width == first->width;
    case ASSAY_DEMAND_INT_LANES:
    case ASSAY_DEMAND_FLOAT_LANES: return type->lanes == result->lanes;
    case ASSAY_DEMAND_FLOATS_OF_RESULT: return type->scalar == result->type;
    case ASSAY_DEMAND_ACCELERATION_STRUCTURE:
        return type->opcode == SpvOpTypeAccelerationStructureKHR;
    case ASSAY_DEMAND_POINTER: return is_pointer(type);
    case ASSAY_DEMAND_POINTER_TO_SAME:
        /* HLSL compilers interpolate the loaded value. */
        if (v->before_legalization && type == result) return true;
        return is_pointer(type) &&
               (type->opcode != SpvOpTypePointer || type_part(v, type, 1) == result);
    default:
        if (demands[wanted].width && type->width != demands[wanted].width) return false;
        return lanes == ANY_LANES || is_cooperative(type) ||
               (lanes == VECTOR_LANES ? type->lanes > 1 : type->lanes == lanes);
    }
}

static void check(verifier *v, const assay_inst *inst, const uint8_t *wanted, uint32_t start) {
    const id_facts *result = result_type(v, inst), *first = result;
    REQUIRE_TYPES(v, meets(v, wanted[0], result, result, first), "the result is not %s",
                  demands[wanted[0]].text);
    for (uint32_t i = start, at = 1; i < inst->count && at < ASSAY_SIGNATURE_LENGTH && wanted[at];
         i++) {
        if (inst->operands[i].kind != ASSAY_KIND_IdRef) continue;
        const id_facts *type = operand_type(v, inst, i);
        if (at == 1) first = type;
        REQUIRE_TYPES(v,
                      v->facts[assay_word(inst, i)].sort == SORT_VALUE &&
                          meets(v, wanted[at], type, result, first),
                      "%s is not %s", id_text(v, assay_word(inst, i)), demands[wanted[at]].text);
        at++;
    }
}

void assay_verify_by_signature(verifier *v, const assay_inst *inst) {
    check(v, inst, assay_op(inst->opcode)->signature, 0);
}

static bool is_square_matrix(const verifier *v, const id_facts *type) {
    return type->opcode == SpvOpTypeMatrix && type_part(v, type, 0)->lanes == type_word(v, type, 1);
}

static bool is_exponent_of(const id_facts *exponent, const id_facts *value) {
    return exponent->family & FAMILY_INT && exponent->lanes == value->lanes;
}

void assay_verify_glsl(verifier *v, const assay_inst *inst) {
    uint32_t op = assay_glsl_op(inst);
    REQUIRE(v, assay_op(ASSAY_GLSL + op)->code && op != GLSLstd450IMix && inst->count > 2,
            "operands", "GLSL.std.450 has no such instruction");
    check(v, inst, assay_op(ASSAY_GLSL + op)->signature, 2);
    const id_facts *result = result_type(v, inst), *x = operand_type(v, inst, 2);
    switch (op) {
    case GLSLstd450Determinant:
        REQUIRE_TYPES(v, is_square_matrix(v, x) && type_part(v, x, 0)->scalar == result->type,
                      "the operand is not a square matrix of the result type");
        break;
    case GLSLstd450MatrixInverse:
        REQUIRE_TYPES(v, is_square_matrix(v, x) && x == result,
                      "the operand is not a square matrix of the result type");
        break;
    case GLSLstd450Frexp: {
        const id_facts *pointer = operand_type(v, inst, 3);
        REQUIRE_TYPES(
            v, pointer->opcode != SpvOpTypePointer || is_exponent_of(type_part(v, pointer, 1), x),
            "the exponent is not an integer with the result's component count");
        break;
    }
    case GLSLstd450ModfStruct:
    case GLSLstd450FrexpStruct:
        REQUIRE_TYPES(v,
                      x->family == FAMILY_FLOAT && result->opcode == SpvOpTypeStruct &&
                          assay_def(v->m, result->type)->count == 2 &&
                          type_part(v, result, 0) == x &&
                          (op == GLSLstd450ModfStruct ? type_part(v, result, 1) == x
                                                      : is_exponent_of(type_part(v, result, 1), x)),
                      "the result is not a struct of the operand's two parts");
        break;
    default: break;
    }
}
