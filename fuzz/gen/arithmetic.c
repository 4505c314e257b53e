/* Expressions over numbers and truth values. An operation that is not defined everywhere gets
 * operands that are constants inside its domain, or are forced into it. */
#include "gen.h"

static assay_id shaped_like(gen *g, assay_id scalar, assay_id type) {
    return gen_vector_type(g, scalar, gen_lanes(g, type));
}

static bool is_signed(const gen *g, assay_id type) {
    return gen_info(g, gen_info(g, type)->scalar)->operands[1];
}

static assay_id with_sign(gen *g, assay_id type, bool sign) {
    return shaped_like(g, gen_int_type(g, gen_info(g, type)->width, sign), type);
}

/* Most integer instructions ignore the signedness of their operands' types. */
static assay_id int_operand(gen *g, assay_id type) {
    return gen_value(g, gen_chance(g, 8) ? with_sign(g, type, !is_signed(g, type)) : type);
}

static assay_id second_operand(gen *g, assay_id type, assay_id first) {
    if (gen_chance(g, 7)) return first;
    if (gen_chance(g, 25)) return gen_constant(g, type);
    return gen_scalar_kind(g, type) == SpvOpTypeInt ? int_operand(g, type) : gen_value(g, type);
}

static assay_id binary(gen *g, uint32_t opcode, assay_id type, assay_id operand_type) {
    assay_id a = gen_value(g, operand_type), b = second_operand(g, operand_type, a);
    assay_id result = gen_chance(g, 80) ? OP(g, opcode, type, a, b) : OP(g, opcode, type, b, a);
    gen_info(g, result)->repeatable = true;
    return result;
}

/* The value where its magnitude is below the limit, else 1. That takes care of NaN too. */
assay_id gen_bounded(gen *g, assay_id value, double limit) {
    if (gen_info(g, value)->is_small) return value;
    assay_id type = gen_type_of(g, value), magnitude = GLSL(g, type, GLSLstd450FAbs, value);
    assay_id is_small = OP(g, SpvOpFOrdLessThan, shaped_like(g, g->bool_type, type), magnitude,
                           gen_float(g, type, limit));
    return OP(g, SpvOpSelect, type, is_small, value, gen_float(g, type, 1));
}

assay_id gen_convert(gen *g, assay_id type, assay_id value) {
    assay_id from = gen_type_of(g, value);
    if (from == type) return value;
    uint32_t kind = gen_scalar_kind(g, type), from_kind = gen_scalar_kind(g, from);
    if (from_kind == SpvOpTypeBool)
        return kind == SpvOpTypeInt
                   ? OP(g, SpvOpSelect, type, value, gen_int(g, type, 1), gen_int(g, type, 0))
                   : OP(g, SpvOpSelect, type, value, gen_float(g, type, 1), gen_float(g, type, 0));
    if (kind == SpvOpTypeBool) {
        if (from_kind == SpvOpTypeFloat)
            return OP(g, SpvOpFOrdLessThan, type, value, gen_float(g, from, 0.5));
        assay_id bit = OP(g, SpvOpBitwiseAnd, from, value, gen_int(g, from, 1u << gen_below(g, 3)));
        return OP(g, SpvOpINotEqual, type, bit, gen_int(g, from, 0));
    }
    if (kind == SpvOpTypeFloat) {
        if (from_kind == SpvOpTypeFloat)
            return OP(g, SpvOpFConvert, type, gen_bounded(g, value, 1000));
        if (gen_info(g, type)->width == 16 || gen_chance(g, 70))
            value = OP(g, SpvOpBitwiseAnd, from, value, gen_int(g, from, 15));
        return OP(g, ONE_OF(g, SpvOpConvertSToF, SpvOpConvertUToF), type, value);
    }
    if (from_kind == SpvOpTypeFloat) {
        value = gen_bounded(g, value, 100);
        if (is_signed(g, type) || gen_chance(g, 30)) return OP(g, SpvOpConvertFToS, type, value);
        return OP(g, SpvOpConvertFToU, type, GLSL(g, from, GLSLstd450FAbs, value));
    }
    if (gen_info(g, type)->width == gen_info(g, from)->width)
        return OP(g, SpvOpBitcast, type, value);
    return OP(g, is_signed(g, type) || gen_chance(g, 30) ? SpvOpSConvert : SpvOpUConvert, type,
              value);
}

assay_id gen_converted_input(gen *g, assay_id type) {
    if (gen_kind(g, type) == SpvOpTypeVector) return gen_construct(g, type);
    assay_id input = gen_load_input(g, gen_kind(g, type) == SpvOpTypeFloat);
    return gen_convert(g, type, input);
}

/* ---- Integers ---- */

/* A constant whose every lane `fit` has put in range. */
static assay_id fitted_constant(gen *g, assay_id type, uint64_t (*fit)(uint64_t, uint32_t),
                                uint32_t width) {
    const gen_id *info = gen_info(g, type);
    if (info->scalar == type || gen_chance(g, 60))
        return gen_int(g, type, fit(gen_edge_bits(g, width), width));
    uint32_t words[6] = {SpvOpConstantComposite, type};
    for (uint32_t i = 0; i < info->count; i++)
        words[2 + i] = gen_int(g, info->scalar, fit(gen_edge_bits(g, width), width));
    return gen_intern(g, words, 2 + info->count);
}

static uint64_t fit_shift(uint64_t bits, uint32_t width) { return bits % width; }
static uint64_t fit_nonzero(uint64_t bits, uint32_t width) {
    return bits << (64 - width) ? bits : 2;
}
static uint64_t fit_signed_divisor(uint64_t bits, uint32_t width) {
    return ~bits << (64 - width) ? fit_nonzero(bits, width) : 1;
}
static uint64_t fit_positive(uint64_t bits, uint32_t width) {
    return fit_nonzero(bits & UINT64_MAX >> (65 - width), width);
}

static assay_id masked(gen *g, assay_id type, uint64_t mask) {
    return OP(g, SpvOpBitwiseAnd, type, gen_value(g, type), gen_int(g, type, mask));
}

static assay_id division(gen *g, assay_id type) {
    uint32_t width = gen_info(g, type)->width;
    uint32_t opcode = ONE_OF(g, SpvOpSDiv, SpvOpSRem, SpvOpSMod, SpvOpUDiv, SpvOpUMod, SpvOpUDiv);
    if (is_signed(g, type) && opcode == SpvOpUDiv) opcode = SpvOpSDiv;
    if (is_signed(g, type) && opcode == SpvOpUMod) opcode = SpvOpSMod;
    bool is_unsigned = opcode == SpvOpUDiv || opcode == SpvOpUMod;
    bool needs_positive = !is_unsigned && opcode != SpvOpSDiv && !HAS(g, NEGATIVE_REMAINDERS);
    assay_id a = needs_positive ? masked(g, type, UINT64_MAX >> (65 - width)) : gen_value(g, type);
    if (gen_chance(g, 65)) {
        uint64_t (*fit)(uint64_t, uint32_t) = is_unsigned      ? fit_nonzero
                                              : needs_positive ? fit_positive
                                                               : fit_signed_divisor;
        return OP(g, opcode, type, a, fitted_constant(g, type, fit, width));
    }
    /* One bit is set and another clear, so it is neither 0 nor -1. */
    assay_id b = masked(g, type, needs_positive || gen_chance(g, 50) ? 0x1e : ~(uint64_t)2);
    b = OP(g, SpvOpBitwiseOr, type, b, gen_int(g, type, 1));
    return OP(g, opcode, type, a, b);
}

static assay_id shift(gen *g, assay_id type) {
    uint32_t width = gen_info(g, type)->width;
    assay_id base = int_operand(g, type);
    assay_id by_type = gen_chance(g, 75) ? type : shaped_like(g, gen_random_int_type(g), type);
    assay_id by = gen_chance(g, 70) ? fitted_constant(g, by_type, fit_shift, width)
                                    : masked(g, by_type, width - 1);
    return OP(g,
              ONE_OF(g, SpvOpShiftLeftLogical, SpvOpShiftRightLogical, SpvOpShiftRightArithmetic),
              type, base, by);
}

/* Vulkan has these for 32 bits only. */
static assay_id bit_operation(gen *g, assay_id type) {
    assay_id x = gen_value(g, type);
    if (gen_chance(g, 25)) return OP(g, ONE_OF(g, SpvOpBitCount, SpvOpBitReverse), type, x);
    if (gen_chance(g, 30))
        return GLSL(g, type, ONE_OF(g, GLSLstd450FindILsb, GLSLstd450FindSMsb, GLSLstd450FindUMsb),
                    x);
    uint32_t first = ONE_OF(g, 0, 0, 1, 8, 15, 16, 31);
    assay_id offset =
        first < 15 || gen_chance(g, 70) ? gen_uint(g, first) : masked(g, g->uint_type, 15);
    assay_id count = gen_uint(g, gen_chance(g, 30) ? 32 - first : gen_below(g, 33 - first));
    if (gen_chance(g, 30))
        return OP(g, SpvOpBitFieldInsert, type, x, gen_value(g, type), offset, count);
    return OP(g, ONE_OF(g, SpvOpBitFieldSExtract, SpvOpBitFieldUExtract), type, x, offset, count);
}

static assay_id extended_arithmetic(gen *g, assay_id type) {
    uint32_t opcode = is_signed(g, type)
                          ? SpvOpSMulExtended
                          : ONE_OF(g, SpvOpIAddCarry, SpvOpISubBorrow, SpvOpUMulExtended);
    assay_id pair = OP(g, opcode, INTERN(g, SpvOpTypeStruct, 0, type, type), gen_value(g, type),
                       gen_value(g, type));
    return OP(g, SpvOpCompositeExtract, type, pair, gen_below(g, 2));
}

/* The same bits, split into another number of lanes. */
static assay_id regrouped(gen *g, assay_id type) {
    assay_id scalar = gen_random_int_type(g);
    uint32_t bits = gen_info(g, type)->width * gen_lanes(g, type),
             width = gen_info(g, scalar)->width;
    if (bits % width || bits / width > 4) return gen_value(g, type);
    assay_id from = gen_vector_type(g, scalar, bits / width);
    return OP(g, from == type ? SpvOpCopyObject : SpvOpBitcast, type, gen_value(g, from));
}

static assay_id other_number_type(gen *g, assay_id type) {
    assay_id scalar = gen_info(g, gen_any_type(g))->scalar;
    if (!scalar || gen_chance(g, 50))
        scalar =
            HAS(g, FLOATS) && gen_chance(g, 35) ? gen_random_float_type(g) : gen_random_int_type(g);
    return shaped_like(g, scalar, type);
}

static assay_id conversion(gen *g, assay_id type) {
    return gen_convert(g, type, gen_value(g, other_number_type(g, type)));
}

static assay_id clamp(gen *g, assay_id type, uint32_t operation, uint32_t max) {
    assay_id x = gen_value(g, type);
    if (gen_scalar_kind(g, type) == SpvOpTypeFloat) {
        double low = (double)ONE_OF(g, 0, 1, 1, 2) - 1;
        return GLSL(g, type, operation, x, gen_float(g, type, low),
                    gen_float(g, type, low + ONE_OF(g, 0, 1, 1, 8)));
    }
    assay_id low = gen_value(g, type), high = GLSL(g, type, max, low, gen_value(g, type));
    return GLSL(g, type, operation, x, low, high);
}

static assay_id int_expression(gen *g, assay_id type) {
    bool is_word = gen_info(g, type)->width == 32;
    switch (gen_below(g, 22)) {
    case 0:
    case 1: return division(g, type);
    case 2:
    case 3: return shift(g, type);
    case 4:
    case 5: return OP(g, ONE_OF(g, SpvOpSNegate, SpvOpNot), type, int_operand(g, type));
    case 6:
    case 7: return conversion(g, type);
    case 8: return is_word ? bit_operation(g, type) : conversion(g, type);
    case 9:
        return GLSL(g, type,
                    ONE_OF(g, GLSLstd450SMin, GLSLstd450SMax, GLSLstd450UMin, GLSLstd450UMax),
                    gen_value(g, type), gen_value(g, type));
    case 10:
        switch (gen_below(g, 6)) {
        case 0: return clamp(g, type, GLSLstd450SClamp, GLSLstd450SMax);
        case 1: return clamp(g, type, GLSLstd450UClamp, GLSLstd450UMax);
        case 2: return is_word ? extended_arithmetic(g, type) : regrouped(g, type);
        case 3: return regrouped(g, type);
        default:
            return GLSL(g, type, ONE_OF(g, GLSLstd450SAbs, GLSLstd450SSign), gen_value(g, type));
        }
    default:
        return binary(g,
                      ONE_OF(g, SpvOpIAdd, SpvOpIAdd, SpvOpISub, SpvOpISub, SpvOpIMul, SpvOpIMul,
                             SpvOpBitwiseAnd, SpvOpBitwiseOr, SpvOpBitwiseXor),
                      type, type);
    }
}

/* ---- Floats ---- */

/* Bits that are forced to be those of a number between 1 and 2, of either sign. */
static assay_id reinterpreted(gen *g, assay_id type) {
    if (gen_info(g, type)->width != 32) return conversion(g, type);
    assay_id words = shaped_like(g, g->uint_type, type);
    assay_id bits =
        OP(g, SpvOpBitwiseOr, words, masked(g, words, 0x807fffff), gen_int(g, words, 0x3f800000));
    return OP(g, SpvOpBitcast, type, bits);
}

static assay_id float_expression(gen *g, assay_id type) {
    switch (gen_below(g, 22)) {
    case 0:
    case 1:
        return OP(g, gen_chance(g, 85) ? SpvOpFDiv : ONE_OF(g, SpvOpFMod, SpvOpFRem), type,
                  gen_value(g, type), gen_positive_float(g, type));
    case 2:
    case 3: return OP(g, SpvOpFNegate, type, gen_value(g, type));
    case 4: return gen_chance(g, 85) ? conversion(g, type) : reinterpreted(g, type);
    case 5:
    case 6:
        return GLSL(g, type,
                    ONE_OF(g, GLSLstd450FAbs, GLSLstd450FAbs, GLSLstd450FSign, GLSLstd450Floor,
                           GLSLstd450Ceil, GLSLstd450Trunc, GLSLstd450RoundEven, GLSLstd450Fract),
                    gen_value(g, type));
    case 7:
        return GLSL(g, type,
                    ONE_OF(g, GLSLstd450FMin, GLSLstd450FMax, GLSLstd450NMin, GLSLstd450NMax,
                           GLSLstd450Step),
                    gen_value(g, type), gen_value(g, type));
    case 8:
        return GLSL(g, type, ONE_OF(g, GLSLstd450FMix, GLSLstd450Fma), gen_value(g, type),
                    gen_value(g, type), gen_value(g, type));
    case 9: return clamp(g, type, ONE_OF(g, GLSLstd450FClamp, GLSLstd450NClamp), 0);
    case 10:
    case 11: return HAS(g, ELEMENTARY) ? gen_elementary(g, type) : binary(g, SpvOpFMul, type, type);
    case 12:
    case 13:
        return HAS(g, VECTORS) ? gen_linear_algebra(g, type) : binary(g, SpvOpFAdd, type, type);
    default: return binary(g, ONE_OF(g, SpvOpFAdd, SpvOpFSub, SpvOpFMul), type, type);
    }
}

/* ---- Truth values ---- */

uint32_t gen_comparison(gen *g, uint32_t operand_class) {
    uint32_t opcodes[GEN_MAX_ELEMENTS], count = 0;
    for (const assay_op_info *row = assay_op_rows; row < assay_op_rows + assay_op_row_count; row++)
        if (row->properties & ASSAY_OP_COMPARES && row->operand_class == operand_class &&
            count < ASSAY_COUNT(opcodes) && !assay_opcode_entry(row->code)->capability_count)
            opcodes[count++] = row->code;
    return gen_one_of(g, opcodes, count);
}

static assay_id bool_expression(gen *g, assay_id type) {
    switch (gen_below(g, 12)) {
    case 0: return OP(g, SpvOpLogicalNot, type, gen_value(g, type));
    case 1:
    case 2:
        return binary(
            g, ONE_OF(g, SpvOpLogicalAnd, SpvOpLogicalOr, SpvOpLogicalEqual, SpvOpLogicalNotEqual),
            type, type);
    case 3:
        if (type != g->bool_type || !HAS(g, VECTORS)) break;
        assay_id vector = gen_value(g, gen_vector_type(g, type, 2 + gen_below(g, 2)));
        return OP(g, ONE_OF(g, SpvOpAny, SpvOpAll), type, vector);
    default: break;
    }
    assay_id compared = other_number_type(g, type);
    switch (gen_scalar_kind(g, compared)) {
    case SpvOpTypeInt: return binary(g, gen_comparison(g, ASSAY_SCALAR_INT), type, compared);
    case SpvOpTypeFloat:
        if (gen_chance(g, 5))
            return OP(g, ONE_OF(g, SpvOpIsNan, SpvOpIsInf), type, gen_value(g, compared));
        return binary(g, gen_comparison(g, ASSAY_SCALAR_FLOAT), type, compared);
    default: return gen_convert(g, type, gen_value(g, shaped_like(g, g->uint_type, type)));
    }
}

assay_id gen_select(gen *g, assay_id type) {
    bool is_scalar_condition = g->minor_version >= 4 && gen_chance(g, 40);
    assay_id condition = is_scalar_condition ? g->bool_type : shaped_like(g, g->bool_type, type);
    return OP(g, SpvOpSelect, type, gen_value(g, condition), gen_value(g, type),
              gen_value(g, type));
}

static bool is_repeatable(const gen *g, const gen_id *value, uint32_t unused) {
    (void)g, (void)unused;
    return value->repeatable;
}

/* An earlier operation again, or one that differs from it in one thing. */
assay_id gen_repeat(gen *g) {
    const gen_id *model = gen_info(g, gen_find(g, is_repeatable, 0));
    if (!model->id) return ASSAY_NO_ID;
    uint32_t opcode = model->opcode;
    assay_id a = model->operands[0], b = model->operands[1];
    gen_observe(g, model->id);
    if (gen_chance(g, 20)) b = gen_value(g, gen_type_of(g, b));
    if (assay_op_is(opcode, ASSAY_OP_COMPARES) &&
        assay_op(opcode)->operand_class == ASSAY_SCALAR_INT && gen_chance(g, 40))
        opcode = gen_comparison(g, ASSAY_SCALAR_INT);
    return gen_chance(g, 50) ? OP(g, opcode, model->type, a, b) : OP(g, opcode, model->type, b, a);
}

assay_id gen_expression(gen *g, assay_id type) {
    const gen_id *info = gen_info(g, type);
    if (gen_chance(g, 2)) return OP(g, SpvOpCopyObject, type, gen_value(g, type));
    if ((info->scalar || g->minor_version >= 4) && gen_chance(g, 9)) return gen_select(g, type);
    if (info->opcode == SpvOpTypeMatrix && gen_chance(g, 50)) return gen_linear_algebra(g, type);
    if (!info->scalar || (info->scalar != type && gen_chance(g, 45))) return gen_rearrange(g, type);
    switch (gen_scalar_kind(g, type)) {
    case SpvOpTypeInt: return int_expression(g, type);
    case SpvOpTypeFloat: return float_expression(g, type);
    default: return bool_expression(g, type);
    }
}
