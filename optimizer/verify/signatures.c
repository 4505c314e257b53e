/* Instructions whose types follow a simple pattern, as tables. */
#include "verifier.h"

/* A plural admits a scalar or a vector. FIRST is the first argument. */
typedef enum demand {
    ANY,
    BOOLS,
    INTS,
    UINTS,
    FLOATS,
    PRIMITIVES,
    BOOL,
    INT,
    FLOAT,
    BOOL_VECTOR,
    FLOAT_VECTOR,
    BALLOT,
    INT32,
    INT32_X2,
    FLOAT32_X2,
    FLOAT32_X4,
    FLOAT64,
    FLOATS_X3,
    ACCELERATION_STRUCTURE,
    POINTER,
    SAME,
    SAME_AS_FIRST,
    COMPONENT,
    INTS_ALIKE,
    INTS_LIKE_FIRST,
    INT_LANES,
    FLOAT_LANES,
    FLOATS_OF_RESULT,
    POINTER_TO_SAME
} demand;

enum { ANY_LANES = 0, VECTOR_LANES = 255 };

static const struct {
    const char *text;
    uint8_t family, lanes, width;
} demands[] = {
    [BOOLS] = {"a bool scalar or vector", FAMILY_BOOL},
    [INTS] = {"an integer scalar or vector", FAMILY_INT},
    [UINTS] = {"an unsigned integer scalar or vector", FAMILY_UNSIGNED},
    [FLOATS] = {"a float scalar or vector", FAMILY_FLOAT},
    [PRIMITIVES] = {"a scalar or vector", FAMILY_NUMBER | FAMILY_BOOL},
    [BOOL] = {"a bool", FAMILY_BOOL, 1},
    [INT] = {"an integer scalar", FAMILY_INT, 1},
    [FLOAT] = {"a float scalar", FAMILY_FLOAT, 1},
    [BOOL_VECTOR] = {"a bool vector", FAMILY_BOOL, VECTOR_LANES},
    [FLOAT_VECTOR] = {"a float vector", FAMILY_FLOAT, VECTOR_LANES},
    [BALLOT] = {"a vector of four 32-bit integers", FAMILY_INT, 4, 32},
    [INT32] = {"a 32-bit integer", FAMILY_INT, 1, 32},
    [INT32_X2] = {"a vector of two 32-bit integers", FAMILY_INT, 2, 32},
    [FLOAT32_X2] = {"a vector of two 32-bit floats", FAMILY_FLOAT, 2, 32},
    [FLOAT32_X4] = {"a vector of four 32-bit floats", FAMILY_FLOAT, 4, 32},
    [FLOAT64] = {"a 64-bit float", FAMILY_FLOAT, 1, 64},
    [FLOATS_X3] = {"a vector of three floats", FAMILY_FLOAT, 3},
    [ACCELERATION_STRUCTURE] = {"an acceleration structure"},
    [POINTER] = {"a pointer"},
    [SAME] = {"of the result type"},
    [SAME_AS_FIRST] = {"of the first operand's type"},
    [COMPONENT] = {"of the result's component type"},
    [INTS_ALIKE] = {"an integer with the result's width and component count", FAMILY_INT},
    [INTS_LIKE_FIRST] = {"an integer with the first operand's width and component count",
                         FAMILY_INT},
    [INT_LANES] = {"an integer with the result's component count", FAMILY_INT},
    [FLOAT_LANES] = {"a float with the result's component count", FAMILY_FLOAT},
    [FLOATS_OF_RESULT] = {"a scalar or vector of the result type", FAMILY_FLOAT},
    [POINTER_TO_SAME] = {"a pointer to the result type"},
};

/* The result, then each operand that is a plain id: not a scope, not a literal. */
typedef uint8_t signature[12];

#define UNARY(type)                                                                                \
    { type, SAME }
#define BINARY(type)                                                                               \
    { type, SAME, SAME }
#define TERNARY(type)                                                                              \
    { type, SAME, SAME, SAME }
#define INT_UNARY                                                                                  \
    { INTS, INTS_ALIKE }
#define INT_BINARY                                                                                 \
    { INTS, INTS_ALIKE, INTS_ALIKE }
#define INT_TERNARY                                                                                \
    { INTS, INTS_ALIKE, INTS_ALIKE, INTS_ALIKE }
#define SHIFT                                                                                      \
    { INTS, INTS_ALIKE, INT_LANES }
#define INT_COMPARISON                                                                             \
    { BOOLS, INT_LANES, INTS_LIKE_FIRST }
#define FLOAT_COMPARISON                                                                           \
    { BOOLS, FLOAT_LANES, SAME_AS_FIRST }
#define FROM_LANE                                                                                  \
    { PRIMITIVES, SAME, INT }

static const signature core[] = {
    [SpvOpConvertFToU] = {UINTS, FLOAT_LANES},
    [SpvOpConvertFToS] = {INTS, FLOAT_LANES},
    [SpvOpConvertSToF] = {FLOATS, INT_LANES},
    [SpvOpConvertUToF] = {FLOATS, INT_LANES},
    [SpvOpUConvert] = {UINTS, INT_LANES},
    [SpvOpSConvert] = {INTS, INT_LANES},
    [SpvOpFConvert] = {FLOATS, FLOAT_LANES},
    [SpvOpQuantizeToF16] = UNARY(FLOATS),
    [SpvOpConvertPtrToU] = {INT, POINTER},
    [SpvOpSatConvertSToU] = {INTS, INT_LANES},
    [SpvOpSatConvertUToS] = {INTS, INT_LANES},
    [SpvOpConvertUToPtr] = {POINTER, INT},
    [SpvOpPtrCastToGeneric] = {POINTER, POINTER},
    [SpvOpGenericCastToPtr] = {POINTER, POINTER},
    [SpvOpGenericCastToPtrExplicit] = {POINTER, POINTER},
    [SpvOpCopyObject] = UNARY(ANY),
    [SpvOpVectorInsertDynamic] = {PRIMITIVES, SAME, COMPONENT, INT},
    [SpvOpSNegate] = INT_UNARY,
    [SpvOpFNegate] = UNARY(FLOATS),
    [SpvOpIAdd] = INT_BINARY,
    [SpvOpFAdd] = BINARY(FLOATS),
    [SpvOpISub] = INT_BINARY,
    [SpvOpFSub] = BINARY(FLOATS),
    [SpvOpIMul] = INT_BINARY,
    [SpvOpFMul] = BINARY(FLOATS),
    [SpvOpUDiv] = BINARY(UINTS),
    [SpvOpSDiv] = INT_BINARY,
    [SpvOpFDiv] = BINARY(FLOATS),
    [SpvOpUMod] = BINARY(UINTS),
    [SpvOpSRem] = INT_BINARY,
    [SpvOpSMod] = INT_BINARY,
    [SpvOpFRem] = BINARY(FLOATS),
    [SpvOpFMod] = BINARY(FLOATS),
    [SpvOpVectorTimesScalar] = {FLOAT_VECTOR, SAME, COMPONENT},
    [SpvOpDot] = {FLOAT, FLOATS_OF_RESULT, SAME_AS_FIRST},
    [SpvOpAny] = {BOOL, BOOL_VECTOR},
    [SpvOpAll] = {BOOL, BOOL_VECTOR},
    [SpvOpIsNan] = {BOOLS, FLOAT_LANES},
    [SpvOpIsInf] = {BOOLS, FLOAT_LANES},
    [SpvOpIsFinite] = {BOOLS, FLOAT_LANES},
    [SpvOpIsNormal] = {BOOLS, FLOAT_LANES},
    [SpvOpSignBitSet] = {BOOLS, FLOAT_LANES},
    [SpvOpLessOrGreater] = FLOAT_COMPARISON,
    [SpvOpOrdered] = FLOAT_COMPARISON,
    [SpvOpUnordered] = FLOAT_COMPARISON,
    [SpvOpLogicalEqual] = BINARY(BOOLS),
    [SpvOpLogicalNotEqual] = BINARY(BOOLS),
    [SpvOpLogicalOr] = BINARY(BOOLS),
    [SpvOpLogicalAnd] = BINARY(BOOLS),
    [SpvOpLogicalNot] = UNARY(BOOLS),
    [SpvOpSelect] = {ANY, BOOLS, SAME, SAME},
    [SpvOpIEqual] = INT_COMPARISON,
    [SpvOpINotEqual] = INT_COMPARISON,
    [SpvOpUGreaterThan] = INT_COMPARISON,
    [SpvOpSGreaterThan] = INT_COMPARISON,
    [SpvOpUGreaterThanEqual] = INT_COMPARISON,
    [SpvOpSGreaterThanEqual] = INT_COMPARISON,
    [SpvOpULessThan] = INT_COMPARISON,
    [SpvOpSLessThan] = INT_COMPARISON,
    [SpvOpULessThanEqual] = INT_COMPARISON,
    [SpvOpSLessThanEqual] = INT_COMPARISON,
    [SpvOpFOrdEqual] = FLOAT_COMPARISON,
    [SpvOpFUnordEqual] = FLOAT_COMPARISON,
    [SpvOpFOrdNotEqual] = FLOAT_COMPARISON,
    [SpvOpFUnordNotEqual] = FLOAT_COMPARISON,
    [SpvOpFOrdLessThan] = FLOAT_COMPARISON,
    [SpvOpFUnordLessThan] = FLOAT_COMPARISON,
    [SpvOpFOrdGreaterThan] = FLOAT_COMPARISON,
    [SpvOpFUnordGreaterThan] = FLOAT_COMPARISON,
    [SpvOpFOrdLessThanEqual] = FLOAT_COMPARISON,
    [SpvOpFUnordLessThanEqual] = FLOAT_COMPARISON,
    [SpvOpFOrdGreaterThanEqual] = FLOAT_COMPARISON,
    [SpvOpFUnordGreaterThanEqual] = FLOAT_COMPARISON,
    [SpvOpShiftRightLogical] = SHIFT,
    [SpvOpShiftRightArithmetic] = SHIFT,
    [SpvOpShiftLeftLogical] = SHIFT,
    [SpvOpBitwiseOr] = INT_BINARY,
    [SpvOpBitwiseXor] = INT_BINARY,
    [SpvOpBitwiseAnd] = INT_BINARY,
    [SpvOpNot] = INT_UNARY,
    [SpvOpBitFieldInsert] = {INTS, SAME, SAME, INT, INT},
    [SpvOpBitFieldSExtract] = {INTS, SAME, INT, INT},
    [SpvOpBitFieldUExtract] = {INTS, SAME, INT, INT},
    [SpvOpBitReverse] = UNARY(INTS),
    [SpvOpBitCount] = {INTS, INT_LANES},
    [SpvOpDPdx] = UNARY(FLOATS),
    [SpvOpDPdy] = UNARY(FLOATS),
    [SpvOpFwidth] = UNARY(FLOATS),
    [SpvOpDPdxFine] = UNARY(FLOATS),
    [SpvOpDPdyFine] = UNARY(FLOATS),
    [SpvOpFwidthFine] = UNARY(FLOATS),
    [SpvOpDPdxCoarse] = UNARY(FLOATS),
    [SpvOpDPdyCoarse] = UNARY(FLOATS),
    [SpvOpFwidthCoarse] = UNARY(FLOATS),
    [SpvOpEmitStreamVertex] = {ANY, INT},
    [SpvOpEndStreamPrimitive] = {ANY, INT},
    [SpvOpGroupAll] = UNARY(BOOL),
    [SpvOpGroupAny] = UNARY(BOOL),
    [SpvOpGroupBroadcast] = {PRIMITIVES, SAME, INTS},
    [SpvOpGroupIAdd] = UNARY(INTS),
    [SpvOpGroupFAdd] = UNARY(FLOATS),
    [SpvOpGroupFMin] = UNARY(FLOATS),
    [SpvOpGroupUMin] = UNARY(INTS),
    [SpvOpGroupSMin] = UNARY(INTS),
    [SpvOpGroupFMax] = UNARY(FLOATS),
    [SpvOpGroupUMax] = UNARY(INTS),
    [SpvOpGroupSMax] = UNARY(INTS),
    [SpvOpImageSparseTexelsResident] = {BOOL, INT},
    [SpvOpGroupNonUniformElect] = {BOOL},
    [SpvOpGroupNonUniformAll] = UNARY(BOOL),
    [SpvOpGroupNonUniformAny] = UNARY(BOOL),
    [SpvOpGroupNonUniformAllEqual] = {BOOL, PRIMITIVES},
    [SpvOpGroupNonUniformBroadcast] = FROM_LANE,
    [SpvOpGroupNonUniformBroadcastFirst] = UNARY(PRIMITIVES),
    [SpvOpGroupNonUniformBallot] = {BALLOT, BOOL},
    [SpvOpGroupNonUniformInverseBallot] = {BOOL, BALLOT},
    [SpvOpGroupNonUniformBallotBitExtract] = {BOOL, BALLOT, INT},
    [SpvOpGroupNonUniformBallotBitCount] = {INT, BALLOT},
    [SpvOpGroupNonUniformBallotFindLSB] = {INT, BALLOT},
    [SpvOpGroupNonUniformBallotFindMSB] = {INT, BALLOT},
    [SpvOpGroupNonUniformShuffle] = FROM_LANE,
    [SpvOpGroupNonUniformShuffleXor] = FROM_LANE,
    [SpvOpGroupNonUniformShuffleUp] = FROM_LANE,
    [SpvOpGroupNonUniformShuffleDown] = FROM_LANE,
    [SpvOpGroupNonUniformIAdd] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformFAdd] = {FLOATS, SAME, INTS},
    [SpvOpGroupNonUniformIMul] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformFMul] = {FLOATS, SAME, INTS},
    [SpvOpGroupNonUniformSMin] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformUMin] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformFMin] = {FLOATS, SAME, INTS},
    [SpvOpGroupNonUniformSMax] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformUMax] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformFMax] = {FLOATS, SAME, INTS},
    [SpvOpGroupNonUniformBitwiseAnd] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformBitwiseOr] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformBitwiseXor] = {INTS, SAME, INTS},
    [SpvOpGroupNonUniformLogicalAnd] = {BOOLS, SAME, INTS},
    [SpvOpGroupNonUniformLogicalOr] = {BOOLS, SAME, INTS},
    [SpvOpGroupNonUniformLogicalXor] = {BOOLS, SAME, INTS},
    [SpvOpGroupNonUniformQuadBroadcast] = FROM_LANE,
    [SpvOpGroupNonUniformQuadSwap] = FROM_LANE,
    [SpvOpPtrEqual] = {BOOL, POINTER, POINTER},
    [SpvOpPtrNotEqual] = {BOOL, POINTER, POINTER},
    [SpvOpPtrDiff] = {INT, POINTER, POINTER},
};

static const struct {
    uint16_t opcode;
    signature demands;
} extensions[] = {
    {SpvOpSubgroupBallotKHR, {BALLOT, BOOL}},
    {SpvOpSubgroupFirstInvocationKHR, UNARY(PRIMITIVES)},
    {SpvOpSubgroupAllKHR, UNARY(BOOL)},
    {SpvOpSubgroupAnyKHR, UNARY(BOOL)},
    {SpvOpSubgroupAllEqualKHR, {BOOL, PRIMITIVES}},
    {SpvOpGroupNonUniformRotateKHR, {PRIMITIVES, SAME, INT, INT}},
    {SpvOpSubgroupReadInvocationKHR, FROM_LANE},
    {SpvOpSDot, {INT, INTS, INTS_LIKE_FIRST}},
    {SpvOpUDot, {INT, INTS, INTS_LIKE_FIRST}},
    {SpvOpSUDot, {INT, INTS, INTS_LIKE_FIRST}},
    {SpvOpSDotAccSat, {INT, INTS, INTS_LIKE_FIRST, SAME}},
    {SpvOpUDotAccSat, {INT, INTS, INTS_LIKE_FIRST, SAME}},
    {SpvOpSUDotAccSat, {INT, INTS, INTS_LIKE_FIRST, SAME}},
    {SpvOpIsHelperInvocationEXT, {BOOL}},
    {SpvOpReadClockKHR, {INTS}},
    {SpvOpReportIntersectionKHR, {BOOL, FLOAT, INT32}},
    {SpvOpTraceRayKHR,
     {ANY, ACCELERATION_STRUCTURE, INT32, INT32, INT32, INT32, INT32, FLOATS_X3, FLOAT, FLOATS_X3,
      FLOAT, POINTER}},
    {SpvOpRayQueryInitializeKHR,
     {ANY, POINTER, ACCELERATION_STRUCTURE, INT32, INT32, FLOATS_X3, FLOAT, FLOATS_X3, FLOAT}},
    {SpvOpRayQueryProceedKHR, {BOOL, POINTER}},
    {SpvOpRayQueryTerminateKHR, {ANY, POINTER}},
    {SpvOpRayQueryConfirmIntersectionKHR, {ANY, POINTER}},
    {SpvOpRayQueryGenerateIntersectionKHR, {ANY, POINTER, FLOAT}},
    {SpvOpRayQueryGetIntersectionTypeKHR, {INT32, POINTER, INT32}},
    {SpvOpExecuteCallableKHR, {ANY, INT32, POINTER}},
    {SpvOpSetMeshOutputsEXT, {ANY, INT32, INT32}},
    {SpvOpEmitMeshTasksEXT, {ANY, INT32, INT32, INT32, POINTER}},
    {SpvOpAssumeTrueKHR, {ANY, BOOL}},
    {SpvOpExpectKHR, BINARY(PRIMITIVES)},
};

/* Those without an entry have rules of their own, further down. */
static const signature glsl[] = {
    [GLSLstd450Round] = UNARY(FLOATS),
    [GLSLstd450RoundEven] = UNARY(FLOATS),
    [GLSLstd450Trunc] = UNARY(FLOATS),
    [GLSLstd450FAbs] = UNARY(FLOATS),
    [GLSLstd450SAbs] = INT_UNARY,
    [GLSLstd450FSign] = UNARY(FLOATS),
    [GLSLstd450SSign] = INT_UNARY,
    [GLSLstd450Floor] = UNARY(FLOATS),
    [GLSLstd450Ceil] = UNARY(FLOATS),
    [GLSLstd450Fract] = UNARY(FLOATS),
    [GLSLstd450Radians] = UNARY(FLOATS),
    [GLSLstd450Degrees] = UNARY(FLOATS),
    [GLSLstd450Sin] = UNARY(FLOATS),
    [GLSLstd450Cos] = UNARY(FLOATS),
    [GLSLstd450Tan] = UNARY(FLOATS),
    [GLSLstd450Asin] = UNARY(FLOATS),
    [GLSLstd450Acos] = UNARY(FLOATS),
    [GLSLstd450Atan] = UNARY(FLOATS),
    [GLSLstd450Sinh] = UNARY(FLOATS),
    [GLSLstd450Cosh] = UNARY(FLOATS),
    [GLSLstd450Tanh] = UNARY(FLOATS),
    [GLSLstd450Asinh] = UNARY(FLOATS),
    [GLSLstd450Acosh] = UNARY(FLOATS),
    [GLSLstd450Atanh] = UNARY(FLOATS),
    [GLSLstd450Atan2] = BINARY(FLOATS),
    [GLSLstd450Pow] = BINARY(FLOATS),
    [GLSLstd450Exp] = UNARY(FLOATS),
    [GLSLstd450Log] = UNARY(FLOATS),
    [GLSLstd450Exp2] = UNARY(FLOATS),
    [GLSLstd450Log2] = UNARY(FLOATS),
    [GLSLstd450Sqrt] = UNARY(FLOATS),
    [GLSLstd450InverseSqrt] = UNARY(FLOATS),
    [GLSLstd450Modf] = {FLOATS, SAME, POINTER_TO_SAME},
    [GLSLstd450FMin] = BINARY(FLOATS),
    [GLSLstd450UMin] = INT_BINARY,
    [GLSLstd450SMin] = INT_BINARY,
    [GLSLstd450FMax] = BINARY(FLOATS),
    [GLSLstd450UMax] = INT_BINARY,
    [GLSLstd450SMax] = INT_BINARY,
    [GLSLstd450FClamp] = TERNARY(FLOATS),
    [GLSLstd450UClamp] = INT_TERNARY,
    [GLSLstd450SClamp] = INT_TERNARY,
    [GLSLstd450FMix] = TERNARY(FLOATS),
    [GLSLstd450Step] = BINARY(FLOATS),
    [GLSLstd450SmoothStep] = TERNARY(FLOATS),
    [GLSLstd450Fma] = TERNARY(FLOATS),
    [GLSLstd450Frexp] = {FLOATS, SAME, POINTER},
    [GLSLstd450Ldexp] = {FLOATS, SAME, INT_LANES},
    [GLSLstd450PackSnorm4x8] = {INT32, FLOAT32_X4},
    [GLSLstd450PackUnorm4x8] = {INT32, FLOAT32_X4},
    [GLSLstd450PackSnorm2x16] = {INT32, FLOAT32_X2},
    [GLSLstd450PackUnorm2x16] = {INT32, FLOAT32_X2},
    [GLSLstd450PackHalf2x16] = {INT32, FLOAT32_X2},
    [GLSLstd450PackDouble2x32] = {FLOAT64, INT32_X2},
    [GLSLstd450UnpackSnorm2x16] = {FLOAT32_X2, INT32},
    [GLSLstd450UnpackUnorm2x16] = {FLOAT32_X2, INT32},
    [GLSLstd450UnpackHalf2x16] = {FLOAT32_X2, INT32},
    [GLSLstd450UnpackSnorm4x8] = {FLOAT32_X4, INT32},
    [GLSLstd450UnpackUnorm4x8] = {FLOAT32_X4, INT32},
    [GLSLstd450UnpackDouble2x32] = {INT32_X2, FLOAT64},
    [GLSLstd450Length] = {FLOAT, FLOATS_OF_RESULT},
    [GLSLstd450Distance] = {FLOAT, FLOATS_OF_RESULT, SAME_AS_FIRST},
    [GLSLstd450Cross] = BINARY(FLOATS_X3),
    [GLSLstd450Normalize] = UNARY(FLOATS),
    [GLSLstd450FaceForward] = TERNARY(FLOATS),
    [GLSLstd450Reflect] = BINARY(FLOATS),
    [GLSLstd450Refract] = {FLOATS, SAME, SAME, FLOAT},
    [GLSLstd450FindILsb] = INT_UNARY,
    [GLSLstd450FindSMsb] = INT_UNARY,
    [GLSLstd450FindUMsb] = INT_UNARY,
    [GLSLstd450InterpolateAtCentroid] = {FLOATS, POINTER_TO_SAME},
    [GLSLstd450InterpolateAtSample] = {FLOATS, POINTER_TO_SAME, INT32},
    [GLSLstd450InterpolateAtOffset] = {FLOATS, POINTER_TO_SAME, FLOAT_VECTOR},
    [GLSLstd450NMin] = BINARY(FLOATS),
    [GLSLstd450NMax] = BINARY(FLOATS),
    [GLSLstd450NClamp] = TERNARY(FLOATS),
};

static bool meets(const verifier *v, demand wanted, const id_facts *type, const id_facts *result,
                  const id_facts *first) {
    unsigned family = demands[wanted].family, lanes = demands[wanted].lanes;
    if (family && !(type->family & family)) return false;
    switch (wanted) {
    case SAME: return type == result;
    case SAME_AS_FIRST: return type == first;
    case COMPONENT: return type->type == result->scalar;
    case INTS_ALIKE: return type->lanes == result->lanes && type->width == result->width;
    case INTS_LIKE_FIRST: return type->lanes == first->lanes && type->width == first->width;
    case INT_LANES:
    case FLOAT_LANES: return type->lanes == result->lanes;
    case FLOATS_OF_RESULT: return type->scalar == result->type;
    case ACCELERATION_STRUCTURE: return type->opcode == SpvOpTypeAccelerationStructureKHR;
    case POINTER: return is_pointer(type);
    case POINTER_TO_SAME:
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
    for (uint32_t i = start, at = 1; i < inst->count && at < sizeof(signature) && wanted[at]; i++) {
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
    if (inst->opcode < ASSAY_COUNT(core)) {
        check(v, inst, core[inst->opcode], 0);
        return;
    }
    for (size_t i = 0; i < ASSAY_COUNT(extensions); i++)
        if (extensions[i].opcode == inst->opcode) check(v, inst, extensions[i].demands, 0);
    if (inst->opcode >= SpvOpRayQueryGetRayTMinKHR &&
        inst->opcode <= SpvOpRayQueryGetIntersectionWorldToObjectKHR)
        check(v, inst, (signature){ANY, POINTER, INT32}, 0);
}

static bool is_square_matrix(const verifier *v, const id_facts *type) {
    return type->opcode == SpvOpTypeMatrix && type_part(v, type, 0)->lanes == type_word(v, type, 1);
}

static bool is_exponent_of(const id_facts *exponent, const id_facts *value) {
    return exponent->family & FAMILY_INT && exponent->lanes == value->lanes;
}

void assay_verify_glsl(verifier *v, const assay_inst *inst) {
    uint32_t op = assay_glsl_op(inst);
    REQUIRE(v, op < ASSAY_COUNT(glsl) && op != GLSLstd450IMix && inst->count > 2, "operands",
            "GLSL.std.450 has no such instruction");
    check(v, inst, glsl[op], 2);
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
