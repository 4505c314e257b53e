/* What integer, bit and logical instructions mean. */
#include "executor.h"

/* One lane of an instruction. Its result is undefined if any operand is. */
typedef struct lane {
    executor *x;
    graph *g;
    unsigned width; /* of the result */
    scalar operands[4];
    term undefined;
} lane;

typedef term lane_meaning(lane *l, uint32_t code, term a, term b);

static term like(lane *l, term t, uint64_t bits) {
    return term_constant(l->g, term_width(l->g, t), bits);
}

static term equals(lane *l, term t, uint64_t bits) {
    return term_binary(l->g, TERM_EQUAL, t, like(l, t, bits));
}

static term complement(lane *l, term t) { return term_subtract(l->g, like(l, t, UINT64_MAX), t); }

static void undefined_if(lane *l, term condition) {
    l->undefined = term_either(l->g, l->undefined, condition);
}

static void alike(lane *l, term a, term b, unsigned result_width) {
    unsigned width = term_width(l->g, a);
    prove_require(l->x, width >= 8 && term_width(l->g, b) == width &&
                            l->width == (result_width ? result_width : width));
}

static term wrapping(graph *g, uint32_t opcode, term a, term b) {
    switch (opcode) {
    case SpvOpIAdd: return term_add(g, a, b);
    case SpvOpISub: return term_subtract(g, a, b);
    case SpvOpIMul: return term_multiply(g, a, b);
    default: return term_scale(g, a, UINT64_MAX);
    }
}

static void promise_no_wrap(lane *l, uint32_t code, term a, term b, term result) {
    graph *g = l->g;
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
        unsigned mark = is_signed ? MARK_NO_SIGNED_WRAP : MARK_NO_UNSIGNED_WRAP;
        if (!(l->x->ids[l->x->inst->id].marks & mark)) continue;
        term_op widen = is_signed ? TERM_SIGN_EXTEND : TERM_RESIZE;
        term wraps = term_hazard(g, HAZARD_MISUSE, code * 2 + is_signed, TERM_LIST(a, b));
        prove_fault(l->x, term_both(g, l->undefined, wraps));
        bool is_plain = code == SpvOpIAdd || code == SpvOpISub || code == SpvOpIMul;
        if (is_plain && l->width <= 32) {
            term exact =
                wrapping(g, code, term_unary(g, widen, 64, a), term_unary(g, widen, 64, b));
            wraps =
                term_not(g, term_binary(g, TERM_EQUAL, exact, term_unary(g, widen, 64, result)));
        }
        prove_fault(l->x, term_unless(g, wraps, l->undefined));
    }
}

static term arithmetic(lane *l, uint32_t code, term a, term b) {
    alike(l, a, b, 0);
    term result = wrapping(l->g, code, a, b);
    promise_no_wrap(l, code, a, b, result);
    return result;
}

static term division(lane *l, uint32_t op, term a, term b) {
    graph *g = l->g;
    alike(l, a, b, 0);
    prove_fault(l->x, term_either(g, l->operands[1].undefined, equals(l, b, 0)));
    term by_minus_one = op == TERM_UDIV || op == TERM_UMOD ? TERM_FALSE : equals(l, b, UINT64_MAX);
    if (by_minus_one != TERM_FALSE) {
        term least = term_if(g, l->operands[0].undefined, term_hazard(g, HAZARD_MISUSE, op, &a, 1),
                             equals(l, a, term_sign_bit(l->width)));
        prove_fault(l->x, term_both(g, by_minus_one, least));
    }
    return term_binary(g, op, a, b);
}

static term bitwise(lane *l, uint32_t op, term a, term b) {
    alike(l, a, b, 0);
    return term_binary(l->g, op, a, b);
}

static term shift(lane *l, uint32_t op, term a, term b) {
    alike(l, a, a, 0);
    alike(l, b, b, l->width);
    undefined_if(l, term_not(l->g, term_binary(l->g, TERM_ULESS, b, like(l, b, l->width))));
    term result = term_binary(l->g, op, a, term_unary(l->g, TERM_RESIZE, l->width, b));
    if (op == TERM_SHL) promise_no_wrap(l, SpvOpShiftLeftLogical, a, b, result);
    return result;
}

static term unary(lane *l, uint32_t op, term a, term b) {
    alike(l, a, b, op == TERM_BIT_REVERSE ? 0 : l->width);
    prove_require(l->x, l->width >= 8);
    return term_unary(l->g, op, l->width, a);
}

static term bit_not(lane *l, uint32_t code, term a, term b) {
    (void)code;
    alike(l, a, b, 0);
    return complement(l, a);
}

static term comparison(lane *l, uint32_t opcode, term a, term b) {
    graph *g = l->g;
    alike(l, a, b, WIDTH_BOOL);
    switch (opcode) {
    case SpvOpIEqual: return term_binary(g, TERM_EQUAL, a, b);
    case SpvOpINotEqual: return term_not(g, term_binary(g, TERM_EQUAL, a, b));
    case SpvOpULessThan: return term_binary(g, TERM_ULESS, a, b);
    case SpvOpSLessThan: return term_binary(g, TERM_SLESS, a, b);
    case SpvOpUGreaterThan: return term_binary(g, TERM_ULESS, b, a);
    case SpvOpSGreaterThan: return term_binary(g, TERM_SLESS, b, a);
    case SpvOpUGreaterThanEqual: return term_not(g, term_binary(g, TERM_ULESS, a, b));
    case SpvOpSGreaterThanEqual: return term_not(g, term_binary(g, TERM_SLESS, a, b));
    case SpvOpULessThanEqual: return term_not(g, term_binary(g, TERM_ULESS, b, a));
    default: return term_not(g, term_binary(g, TERM_SLESS, b, a));
    }
}

static term logic(lane *l, uint32_t opcode, term a, term b) {
    graph *g = l->g;
    prove_require(l->x, l->width == WIDTH_BOOL && term_width(g, a) == WIDTH_BOOL &&
                            term_width(g, b) == WIDTH_BOOL);
    switch (opcode) {
    case SpvOpLogicalAnd: return term_both(g, a, b);
    case SpvOpLogicalOr: return term_either(g, a, b);
    case SpvOpLogicalNotEqual: return term_differ(g, a, b);
    case SpvOpLogicalEqual: return term_not(g, term_differ(g, a, b));
    default: return term_not(g, a);
    }
}

static term bit_field(lane *l, uint32_t opcode, term base, term inserted) {
    graph *g = l->g;
    bool inserts = opcode == SpvOpBitFieldInsert;
    alike(l, base, inserts ? inserted : base, 0);
    term offset = l->operands[1 + inserts].bits, count = l->operands[2 + inserts].bits;
    alike(l, offset, offset, l->width);
    alike(l, count, count, l->width);
    term width = like(l, base, l->width);
    undefined_if(l, term_binary(g, TERM_ULESS, like(l, offset, l->width), offset));
    undefined_if(l, term_binary(g, TERM_ULESS, like(l, count, l->width), count));
    offset = term_unary(g, TERM_RESIZE, l->width, offset);
    count = term_unary(g, TERM_RESIZE, l->width, count);
    term end = term_add(g, offset, count);
    undefined_if(l, term_binary(g, TERM_ULESS, width, end));
    term ones = complement(l, term_binary(g, TERM_SHL, like(l, base, UINT64_MAX), count));
    if (opcode == SpvOpBitFieldUExtract)
        return term_binary(g, TERM_AND, term_binary(g, TERM_SHR, base, offset), ones);
    if (opcode == SpvOpBitFieldSExtract) {
        term at_top = term_binary(g, TERM_SHL, base, term_subtract(g, width, end));
        term field = term_binary(g, TERM_SAR, at_top, term_subtract(g, width, count));
        return term_choice(g, equals(l, count, 0), like(l, base, 0), field);
    }
    term mask = term_binary(g, TERM_SHL, ones, offset);
    term kept = term_binary(g, TERM_AND, base, complement(l, mask));
    term field = term_binary(g, TERM_AND, term_binary(g, TERM_SHL, inserted, offset), mask);
    return term_binary(g, TERM_OR, kept, field);
}

static term extremum(graph *g, term_op less, bool greatest, term a, term b) {
    bool has_constant = term_is(g, a, TERM_CONSTANT) || term_is(g, b, TERM_CONSTANT);
    bool swaps = has_constant ? term_is(g, a, TERM_CONSTANT) : a > b;
    term first = swaps ? b : a, second = swaps ? a : b;
    return term_choice(g, term_binary(g, less, first, second), greatest ? second : first,
                       greatest ? first : second);
}

static term clamp(lane *l, term_op less, term a, term low) {
    term high = l->operands[2].bits;
    alike(l, a, high, 0);
    undefined_if(l, term_binary(l->g, less, high, low));
    return extremum(l->g, less, false, extremum(l->g, less, true, a, low), high);
}

static term library(lane *l, uint32_t code, term a, term b) {
    graph *g = l->g;
    alike(l, a, b, 0);
    term zero = like(l, a, 0);
    switch (code) {
    case GLSLstd450UMin: return extremum(g, TERM_ULESS, false, a, b);
    case GLSLstd450UMax: return extremum(g, TERM_ULESS, true, a, b);
    case GLSLstd450SMin: return extremum(g, TERM_SLESS, false, a, b);
    case GLSLstd450SMax: return extremum(g, TERM_SLESS, true, a, b);
    case GLSLstd450UClamp: return clamp(l, TERM_ULESS, a, b);
    case GLSLstd450SClamp: return clamp(l, TERM_SLESS, a, b);
    default: break;
    }
    term negative = term_binary(g, TERM_SLESS, a, zero);
    if (code == GLSLstd450FindSMsb)
        return term_unary(g, TERM_HIGHEST_BIT, l->width,
                          term_choice(g, negative, complement(l, a), a));
    if (code == GLSLstd450SSign)
        return term_choice(g, negative, like(l, a, UINT64_MAX),
                           term_choice(g, equals(l, a, 0), zero, like(l, a, 1)));
    term size = term_choice(g, negative, term_subtract(g, zero, a), a);
    promise_no_wrap(l, SpvOpExtInst, a, a, size);
    return size;
}

/* An operand that is a scalar stands in every lane. */
static bool by_lanes(executor *x, uint32_t arity, lane_meaning *meaning, uint32_t code) {
    prove_require(x, x->type && x->count == arity);
    if (x->type->is_opaque) return false;
    scalar *parts = prove_new_parts(x, x->type);
    for (uint32_t i = 0; i < x->type->parts; i++) {
        lane l = {x, x->g, x->type->width, .undefined = TERM_FALSE};
        for (uint32_t k = 0; k < arity; k++) {
            const value *v = prove_operand(x, k);
            prove_require(x, v->type->width && (v->type->parts == 1 || v->type->parts > i));
            l.operands[k] = v->parts[v->type->parts == 1 ? 0 : i];
            undefined_if(&l, l.operands[k].undefined);
        }
        parts[i].bits = meaning(&l, code, l.operands[0].bits, l.operands[arity > 1].bits);
        parts[i].undefined = l.undefined;
    }
    prove_define(x, parts);
    return true;
}

static bool any_or_all(executor *x) {
    uint32_t count = prove_operand(x, 0)->type->parts;
    const scalar *lanes = prove_parts(x, 0, count, WIDTH_BOOL);
    prove_require(x, x->type->opcode == SpvOpTypeBool);
    scalar *result = assay_copy(x->arena, lanes, sizeof *lanes);
    for (uint32_t i = 1; i < count; i++) {
        result->bits = x->opcode == SpvOpAny ? term_either(x->g, result->bits, lanes[i].bits)
                                             : term_both(x->g, result->bits, lanes[i].bits);
        result->undefined = term_either(x->g, result->undefined, lanes[i].undefined);
    }
    prove_define(x, result);
    return true;
}

static bool two_results(executor *x) {
    graph *g = x->g;
    const type *half = prove_operand(x, 0)->type;
    uint32_t count = half->parts;
    const scalar *a = prove_parts(x, 0, count, half->width),
                 *b = prove_parts(x, 1, count, half->width);
    prove_require(x, x->type->members && x->type->length == 2 && half->width >= 8);
    for (uint32_t i = 0; i < 2; i++)
        prove_require(x, x->type->members[i].type->parts == count &&
                             x->type->members[i].type->width == half->width);
    scalar *parts = prove_new_parts(x, x->type);
    term one = term_constant(g, half->width, 1), zero = term_constant(g, half->width, 0);
    for (uint32_t i = 0; i < count; i++) {
        term low, high, p = a[i].bits, q = b[i].bits;
        if (x->opcode == SpvOpIAddCarry) {
            low = term_add(g, p, q);
            high = term_choice(g, term_binary(g, TERM_ULESS, low, ASSAY_MIN(p, q)), one, zero);
        } else if (x->opcode == SpvOpISubBorrow) {
            low = term_subtract(g, p, q);
            high = term_choice(g, term_binary(g, TERM_ULESS, p, q), one, zero);
        } else {
            low = term_multiply(g, p, q);
            high = term_binary(g, x->opcode == SpvOpUMulExtended ? TERM_UMUL_HIGH : TERM_SMUL_HIGH,
                               p, q);
        }
        parts[i] = (scalar){low, term_either(g, a[i].undefined, b[i].undefined)};
        parts[count + i] = (scalar){high, parts[i].undefined};
    }
    prove_define(x, parts);
    return true;
}

/* The first component is the least significant. */
static bool bitcast(executor *x) {
    graph *g = x->g;
    const value *v = prove_operand(x, 0);
    unsigned from = v->type->width, to = x->type->width;
    if (!from || !to) return false;
    prove_require(x, from >= 8 && to >= 8 && v->type->parts * from == x->type->parts * to);
    scalar *parts = prove_filled(x, x->type, TERM_FALSE);
    for (uint32_t bit = 0; bit < x->type->parts * to; bit += ASSAY_MIN(from, to)) {
        scalar source = v->parts[bit / from], *target = &parts[bit / to];
        term piece = term_binary(g, TERM_SHR, source.bits, term_constant(g, from, bit % from));
        piece = term_unary(g, TERM_RESIZE, to, piece);
        target->bits = term_add_scaled(g, target->bits, 1ull << bit % to, piece);
        target->undefined = term_either(g, target->undefined, source.undefined);
    }
    prove_define(x, parts);
    return true;
}

bool prove_integer_instruction(executor *x) {
    uint32_t opcode = x->opcode;
    switch (opcode) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul: return by_lanes(x, 2, arithmetic, opcode);
    case SpvOpSNegate: return by_lanes(x, 1, arithmetic, opcode);
    case SpvOpUDiv: return by_lanes(x, 2, division, TERM_UDIV);
    case SpvOpUMod: return by_lanes(x, 2, division, TERM_UMOD);
    case SpvOpSDiv: return by_lanes(x, 2, division, TERM_SDIV);
    case SpvOpSRem: return by_lanes(x, 2, division, TERM_SREM);
    case SpvOpSMod: return by_lanes(x, 2, division, TERM_SMOD);
    case SpvOpBitwiseAnd: return by_lanes(x, 2, bitwise, TERM_AND);
    case SpvOpBitwiseOr: return by_lanes(x, 2, bitwise, TERM_OR);
    case SpvOpBitwiseXor: return by_lanes(x, 2, bitwise, TERM_XOR);
    case SpvOpNot: return by_lanes(x, 1, bit_not, opcode);
    case SpvOpShiftLeftLogical: return by_lanes(x, 2, shift, TERM_SHL);
    case SpvOpShiftRightLogical: return by_lanes(x, 2, shift, TERM_SHR);
    case SpvOpShiftRightArithmetic: return by_lanes(x, 2, shift, TERM_SAR);
    case SpvOpUConvert:
    case SpvOpConvertUToPtr:
    case SpvOpConvertPtrToU: return by_lanes(x, 1, unary, TERM_RESIZE);
    case SpvOpSConvert: return by_lanes(x, 1, unary, TERM_SIGN_EXTEND);
    case SpvOpBitCount: return by_lanes(x, 1, unary, TERM_BIT_COUNT);
    case SpvOpBitReverse: return by_lanes(x, 1, unary, TERM_BIT_REVERSE);
    case SpvOpBitFieldInsert: return by_lanes(x, 4, bit_field, opcode);
    case SpvOpBitFieldUExtract:
    case SpvOpBitFieldSExtract: return by_lanes(x, 3, bit_field, opcode);
    case SpvOpIEqual:
    case SpvOpINotEqual:
    case SpvOpULessThan:
    case SpvOpSLessThan:
    case SpvOpUGreaterThan:
    case SpvOpSGreaterThan:
    case SpvOpULessThanEqual:
    case SpvOpSLessThanEqual:
    case SpvOpUGreaterThanEqual:
    case SpvOpSGreaterThanEqual: return by_lanes(x, 2, comparison, opcode);
    case SpvOpLogicalAnd:
    case SpvOpLogicalOr:
    case SpvOpLogicalEqual:
    case SpvOpLogicalNotEqual: return by_lanes(x, 2, logic, opcode);
    case SpvOpLogicalNot: return by_lanes(x, 1, logic, opcode);
    case SpvOpAny:
    case SpvOpAll: return any_or_all(x);
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended: return two_results(x);
    case SpvOpBitcast: return bitcast(x);
    default: return false;
    }
}

bool prove_integer_function(executor *x, uint32_t code) {
    switch (code) {
    case GLSLstd450SAbs:
    case GLSLstd450SSign:
    case GLSLstd450FindSMsb: return by_lanes(x, 1, library, code);
    case GLSLstd450FindILsb: return by_lanes(x, 1, unary, TERM_LOWEST_BIT);
    case GLSLstd450FindUMsb: return by_lanes(x, 1, unary, TERM_HIGHEST_BIT);
    case GLSLstd450UMin:
    case GLSLstd450UMax:
    case GLSLstd450SMin:
    case GLSLstd450SMax: return by_lanes(x, 2, library, code);
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: return by_lanes(x, 3, library, code);
    default: return false;
    }
}
