/* Arithmetic, comparisons and conversions. Products of vectors and matrices become multiplications
 * and additions. */
#include "decoder.h"

/* The code that does this operation on all lanes at once, where there is one. */
static void speed_up(interp_op *op) {
    if (op->bits != 32 || op->a_bits != 32 || op->b_bits != 32 || op->mode ||
        op->flags & (NO_SIGNED_WRAP | NO_UNSIGNED_WRAP))
        return;
    switch (op->sub) {
    case SpvOpIAdd: op->code = OP_ADD; break;
    case SpvOpISub: op->code = OP_SUBTRACT; break;
    case SpvOpIMul: op->code = OP_MULTIPLY; break;
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd: op->code = OP_AND; break;
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr: op->code = OP_OR; break;
    case SpvOpLogicalNotEqual:
    case SpvOpBitwiseXor: op->code = OP_XOR; break;
    case SpvOpShiftLeftLogical: op->code = OP_SHIFT_LEFT; break;
    case SpvOpShiftRightLogical: op->code = OP_SHIFT_RIGHT; break;
    case SpvOpShiftRightArithmetic: op->code = OP_SHIFT_SIGNED; break;
    case SpvOpFAdd: op->code = OP_FADD; break;
    case SpvOpFSub: op->code = OP_FSUBTRACT; break;
    case SpvOpFMul: op->code = OP_FMULTIPLY; break;
    case SpvOpFDiv: op->code = OP_FDIVIDE; break;
    case SpvOpFNegate: op->code = OP_FNEGATE; break;
    case SpvOpConvertSToF: op->code = OP_SIGNED_TO_FLOAT; break;
    case SpvOpConvertUToF: op->code = OP_UNSIGNED_TO_FLOAT; break;
    default: break;
    }
}

interp_op *interp_componentwise(decoder *d, interp_code code, uint32_t sub, uint32_t arity) {
    interp_require(d, d->type->bits);
    uint32_t n = interp_components(d->type), cell[3] = {CELL_ZERO, CELL_ZERO, CELL_ZERO};
    uint8_t step[3] = {0}, bits[3] = {32, 32, 32};
    for (uint32_t i = 0; i < arity; i++) {
        interp_value value = interp_operand(d, i);
        uint32_t components = interp_components(value.type);
        interp_require(d, value.type->bits && (components == n || components == 1));
        cell[i] = value.cell;
        bits[i] = value.type->bits;
        step[i] = components == 1 ? 0 : interp_cells_of(bits[i]);
    }
    interp_op *op = interp_emit(d, code, interp_result(d), n);
    op->sub = sub;
    op->bits = d->type->bits;
    op->a = cell[0], op->a_step = step[0], op->a_bits = bits[0];
    op->b = cell[1], op->b_step = step[1], op->b_bits = bits[1];
    op->c = cell[2], op->c_step = step[2];
    op->extra = bits[2];
    return op;
}

interp_op *interp_binary(decoder *d, uint32_t opcode, unsigned bits, uint32_t dst, uint32_t n,
                         uint32_t a, uint32_t a_step, uint32_t b, uint32_t b_step) {
    bool is_float = opcode == SpvOpFAdd || opcode == SpvOpFMul;
    interp_op *op = interp_emit(d, is_float ? OP_FLOAT : OP_INTEGER, dst, n);
    op->sub = opcode;
    op->bits = op->a_bits = op->b_bits = bits;
    op->a = a, op->a_step = a_step;
    op->b = b, op->b_step = b_step;
    op->c = CELL_ZERO, op->c_step = 0, op->extra = 32;
    speed_up(op);
    return op;
}

void interp_convert(decoder *d, uint32_t opcode, uint32_t dst, unsigned bits, uint32_t source,
                    unsigned source_bits, uint32_t n) {
    interp_op *op =
        interp_binary(d, opcode, bits, dst, n, source, interp_cells_of(source_bits), CELL_ZERO, 0);
    op->code = opcode == SpvOpFConvert ? OP_FLOAT : OP_INTEGER;
    op->a_bits = source_bits;
}

uint32_t interp_resize(decoder *d, interp_value value, unsigned bits, bool is_signed) {
    interp_require(d, value.type->bits);
    if (value.type->bits == bits) return value.cell;
    uint32_t n = interp_components(value.type),
             dst = interp_temporary(d, n * interp_cells_of(bits));
    uint32_t opcode = value.type->is_float ? SpvOpFConvert
                      : is_signed          ? SpvOpSConvert
                                           : SpvOpUConvert;
    interp_convert(d, opcode, dst, bits, value.cell, value.type->bits, n);
    return dst;
}

static void integer_unary(decoder *d) { interp_componentwise(d, OP_INTEGER, d->opcode, 1); }
static void integer_binary(decoder *d) {
    speed_up(interp_componentwise(d, OP_INTEGER, d->opcode, 2));
}
static void field_extract(decoder *d) { interp_componentwise(d, OP_INTEGER, d->opcode, 3); }

/* The offset and the count go side by side in c. */
static void field_insert(decoder *d) {
    uint32_t field = interp_temporary(d, 2);
    interp_move(d, field, interp_cells(d, 2, 1), 1);
    interp_move(d, field + 1, interp_cells(d, 3, 1), 1);
    interp_op *op = interp_componentwise(d, OP_INTEGER, d->opcode, 2);
    op->c = field;
    op->extra = 64;
}

static void logical_not(decoder *d) {
    interp_op *op = interp_componentwise(d, OP_INTEGER, SpvOpBitwiseXor, 1);
    op->b = CELL_ONE;
    speed_up(op);
}

static void float_operation(decoder *d) {
    if (interp_decode_small_float(d)) return;
    uint32_t opcode = d->opcode;
    if (opcode == SpvOpVectorTimesScalar || opcode == SpvOpMatrixTimesScalar) opcode = SpvOpFMul;
    if (opcode == SpvOpFmaKHR) opcode = GLSL_BASE + GLSLstd450Fma;
    interp_require(d, d->count >= 1 && d->count <= 3);
    interp_op *op = interp_componentwise(d, OP_FLOAT, opcode, d->count);
    bool from_integer = opcode == SpvOpConvertSToF || opcode == SpvOpConvertUToF;
    bool to_float = opcode != SpvOpConvertFToS && opcode != SpvOpConvertFToU;
    interp_require(d, (from_integer || op->a_bits >= 16) && (!to_float || op->bits >= 16));
    speed_up(op);
}

static void pair_result(decoder *d) {
    interp_type *half = interp_operand(d, 0).type;
    interp_require(d, half->bits && d->type->cells == 2 * half->cells);
    uint32_t a = interp_cells(d, 0, half->cells), b = interp_cells(d, 1, half->cells);
    uint32_t dst = interp_result(d), n = interp_components(half),
             step = interp_cells_of(half->bits);
    uint32_t low = d->opcode == SpvOpIAddCarry    ? SpvOpIAdd
                   : d->opcode == SpvOpISubBorrow ? SpvOpISub
                                                  : SpvOpIMul;
    interp_binary(d, low, half->bits, dst, n, a, step, b, step);
    interp_binary(d, d->opcode, half->bits, dst + half->cells, n, a, step, b, step);
}

static void comparison(decoder *d) {
    static const uint8_t integers[] = {EQUAL,           LESS | GREATER,  GREATER, GREATER,
                                       GREATER | EQUAL, GREATER | EQUAL, LESS,    LESS,
                                       LESS | EQUAL,    LESS | EQUAL};
    static const uint8_t floats[] = {EQUAL,   LESS | GREATER, LESS,
                                     GREATER, LESS | EQUAL,   GREATER | EQUAL};
    uint32_t opcode = d->opcode, relations, mode;
    if (opcode == SpvOpLogicalEqual) opcode = SpvOpIEqual;
    if (opcode >= SpvOpFOrdEqual) {
        relations = floats[(opcode - SpvOpFOrdEqual) / 2] | (opcode % 2 ? UNORDERED : 0);
        mode = AS_FLOAT;
    } else {
        relations = integers[opcode - SpvOpIEqual];
        mode = opcode > SpvOpINotEqual && opcode % 2 ? AS_SIGNED : AS_UNSIGNED;
    }
    interp_op *op = interp_componentwise(d, OP_COMPARE_UNSIGNED + mode, relations, 2);
    interp_require(d, op->bits == 32 && op->a_bits == op->b_bits &&
                          (mode != AS_FLOAT || op->a_bits > 8));
    op->mode = mode;
    if (op->a_bits != 32) op->code = OP_COMPARE_WIDE;
}

static void any_or_all(decoder *d) {
    interp_value vector = interp_operand(d, 0);
    uint32_t dst = interp_result(d),
             opcode = d->opcode == SpvOpAny ? SpvOpBitwiseOr : SpvOpBitwiseAnd;
    interp_require(d, vector.type->cells >= 2 && d->type->cells);
    for (uint32_t i = 1; i < vector.type->cells; i++)
        interp_binary(d, opcode, 32, dst, 1, i == 1 ? vector.cell : dst, 0, vector.cell + i, 0);
}

/* dst[0..n) = the sum over k of a[k * a_next + i * a_step] * b[k], in cells of one component. */
static void sum_of_products(decoder *d, uint32_t dst, uint32_t n, uint32_t terms, uint32_t a,
                            uint32_t a_next, uint32_t a_step, uint32_t b, uint32_t term) {
    unsigned bits = d->type->bits, w = interp_cells_of(bits);
    for (uint32_t k = 0; k < terms; k++) {
        interp_binary(d, SpvOpFMul, bits, k ? term : dst, n, a + k * a_next * w, a_step * w,
                      b + k * w, 0);
        if (k) interp_binary(d, SpvOpFAdd, bits, dst, n, dst, w, term, w);
    }
}

static void product(decoder *d) {
    if (interp_decode_small_float(d)) return;
    interp_value a = interp_operand(d, 0), b = interp_operand(d, 1);
    unsigned bits = d->type->bits, w = interp_cells_of(bits);
    interp_require(d, d->type->is_float && a.type->bits == bits && b.type->bits == bits &&
                          a.type->length && b.type->length);
    uint32_t n = interp_components(d->type), dst = interp_result(d),
             term = interp_temporary(d, n * w);
    uint32_t a_size = interp_components(a.type), b_size = interp_components(b.type);
    if (d->opcode == SpvOpDot || d->opcode == SpvOpVectorTimesMatrix) {
        interp_require(d, b_size == n * a_size);
        sum_of_products(d, dst, n, a_size, b.cell, 1, a_size, a.cell, term);
        return;
    }
    uint32_t terms = d->opcode == SpvOpOuterProduct ? 1 : a.type->length;
    uint32_t rows = a_size / terms, columns = b_size / terms;
    interp_require(d, rows * columns == n);
    for (uint32_t c = 0; c < columns; c++)
        sum_of_products(d, dst + c * rows * w, rows, terms, a.cell, rows, 1, b.cell + c * terms * w,
                        term);
}

/* The components of a vector, or the four bytes of a packed word, as wide as the result. */
static uint32_t dot_operand(decoder *d, uint32_t i, bool is_signed, uint32_t *n) {
    interp_value value = interp_operand(d, i);
    interp_type bytes = {.bits = 8, .cells = 4};
    interp_require(d, value.type->bits && !value.type->is_float);
    if (!value.type->length) {
        interp_op *op = interp_emit(d, OP_REPACK, interp_temporary(d, 4), 4);
        op->a = value.cell;
        op->bits = 8;
        value = (interp_value){op->dst, &bytes};
    }
    interp_require(d, !*n || *n == interp_components(value.type));
    *n = interp_components(value.type);
    return interp_resize(d, value, d->type->bits, is_signed);
}

static void integer_dot(decoder *d) {
    interp_require(d, d->type->bits && !d->type->is_float);
    uint32_t form = (d->opcode - SpvOpSDot) % 3, n = 0, dst = interp_result(d); /* S, U or SU */
    uint32_t a = dot_operand(d, 0, form != 1, &n), b = dot_operand(d, 1, form == 0, &n);
    unsigned bits = d->type->bits, w = interp_cells_of(bits);
    uint32_t terms = interp_temporary(d, n * w);
    interp_binary(d, SpvOpIMul, bits, terms, n, a, w, b, w);
    for (uint32_t i = 1; i < n; i++)
        interp_binary(d, SpvOpIAdd, bits, dst, 1, i == 1 ? terms : dst, 0, terms + i * w, 0);
    if (d->opcode >= SpvOpSDotAccSat)
        interp_binary(d, form == 1 ? SpvOpUDotAccSat : SpvOpSDotAccSat, bits, dst, 1, dst, 0,
                      interp_cells(d, 2, w), 0);
}

static void pointer_comparison(decoder *d) {
    interp_value a = interp_operand(d, 0);
    uint32_t b = interp_cells(d, 1, 2), dst = interp_result(d);
    interp_require(d, a.type->cells == 2 && d->type->bits);
    if (d->opcode == SpvOpPtrDiff) {
        uint32_t distance = interp_temporary(d, 2);
        const interp_type *pointee = interp_pointer_of(d, d->operands[0]).pointee;
        uint32_t stride = a.type->stride ? a.type->stride : pointee ? pointee->size : 0;
        interp_require(d, stride);
        interp_binary(d, SpvOpISub, 64, distance, 1, a.cell, 0, b, 0);
        interp_binary(d, SpvOpSDiv, 64, distance, 1, distance, 0, interp_constant(d, stride), 0);
        interp_convert(d, SpvOpSConvert, dst, d->type->bits, distance, 64, 1);
        return;
    }
    interp_op *op = interp_binary(d, 0, 64, dst, 1, a.cell, 0, b, 0);
    op->code = OP_COMPARE_WIDE;
    op->sub = d->opcode == SpvOpPtrEqual ? EQUAL : LESS | GREATER;
    op->mode = AS_UNSIGNED;
}

interp_handler *interp_arithmetic_handler(uint32_t opcode) {
    if (opcode >= SpvOpIEqual && opcode <= SpvOpFUnordGreaterThanEqual) return comparison;
    if (opcode >= SpvOpShiftRightLogical && opcode <= SpvOpBitwiseAnd) return integer_binary;
    if (opcode >= SpvOpUDiv && opcode <= SpvOpSMod && opcode != SpvOpFDiv) return integer_binary;
    if (opcode >= SpvOpVectorTimesMatrix && opcode <= SpvOpDot) return product;
    if (opcode >= SpvOpIAddCarry && opcode <= SpvOpSMulExtended) return pair_result;
    if (opcode >= SpvOpConvertFToU && opcode <= SpvOpConvertUToF) return float_operation;
    if (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat) return integer_dot;
    if (opcode >= SpvOpPtrEqual && opcode <= SpvOpPtrDiff) return pointer_comparison;
    switch (opcode) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpLogicalAnd:
    case SpvOpLogicalOr:
    case SpvOpLogicalNotEqual: return integer_binary;
    case SpvOpSNegate:
    case SpvOpNot:
    case SpvOpBitReverse:
    case SpvOpBitCount:
    case SpvOpUConvert:
    case SpvOpSConvert: return integer_unary;
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: return field_extract;
    case SpvOpBitFieldInsert: return field_insert;
    case SpvOpLogicalNot: return logical_not;
    case SpvOpLogicalEqual: return comparison;
    case SpvOpAny:
    case SpvOpAll: return any_or_all;
    case SpvOpFNegate:
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpFDiv:
    case SpvOpFRem:
    case SpvOpFMod:
    case SpvOpFmaKHR:
    case SpvOpFConvert:
    case SpvOpQuantizeToF16:
    case SpvOpIsNan:
    case SpvOpIsInf:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: return float_operation;
    default: return NULL;
    }
}
