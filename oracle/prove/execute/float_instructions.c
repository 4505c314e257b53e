/* What float instructions mean, those of GLSL.std.450 included. Where Vulkan defines one by a
 * formula, it is that formula under a TERM_FORMULA, which only an inexact step may look through. */
#include "executor.h"

#include <math.h>

enum { HAS_FAST_MATH = 1 << 30, MOST_LANES = 16 };
static const double pi = 0x1.921fb54442d18p1;

/* Arithmetic on scalars of one width, under one instruction's decorations. */
typedef struct algebra {
    executor *x;
    graph *g;
    unsigned width;
    uint64_t flags;
} algebra;

typedef scalar lane_meaning(const algebra *f, uint32_t code, const scalar *operands);

uint64_t prove_float_flags(executor *x) {
    unsigned marks = x->inst->id ? x->ids[x->inst->id].marks : 0;
    uint64_t flags = x->float_flags | (marks & MARK_NO_CONTRACTION ? FLOAT_PRECISE : 0);
    if (marks & MARK_RELAXED) flags |= FLOAT_RELAXED;
    /* Constants are shared by entry points, whose modes may differ. */
    if (!x->summary) flags |= FLOAT_CONTROLLED;
    if (!(marks & MARK_FLOAT_MODE)) return flags;
    const uint32_t *rounding =
        prove_decoration(x, x->inst->id, WHOLE_ID, SpvDecorationFPRoundingMode);
    const uint32_t *fast = prove_decoration(x, x->inst->id, WHOLE_ID, SpvDecorationFPFastMathMode);
    prove_require(x, (!rounding || *rounding < 4) && (!fast || *fast < 1u << 20));
    if (rounding) flags |= (*rounding + 1) << FLOAT_ROUNDING_SHIFT;
    if (fast) flags |= HAS_FAST_MATH | *fast << FLOAT_FAST_MATH_SHIFT;
    return flags | FLOAT_CONTROLLED;
}

static bool is_strict(const algebra *f) { return f->flags & (FLOAT_PRECISE | FLOAT_CONTROLLED); }

static scalar number(const algebra *f, double real) {
    return (scalar){term_real(f->g, f->width, real), TERM_FALSE};
}

static scalar apply(const algebra *f, term_op op, unsigned width, uint64_t payload,
                    const scalar *operands, uint32_t count) {
    term args[3] = {0}, undefined = TERM_FALSE;
    for (uint32_t i = 0; i < count; i++) {
        args[i] = operands[i].bits;
        undefined = term_either(f->g, undefined, operands[i].undefined);
    }
    return (scalar){term_float(f->g, op, width, f->flags | payload, args, count), undefined};
}

static scalar binary(const algebra *f, term_op op, scalar a, scalar b) {
    return apply(f, op, op >= TERM_FLESS ? WIDTH_BOOL : f->width, 0, (scalar[]){a, b}, 2);
}
static scalar negate(const algebra *f, scalar a) {
    return apply(f, TERM_FNEGATE, f->width, 0, &a, 1);
}
static scalar size_of(const algebra *f, scalar a) {
    return apply(f, TERM_FABS, f->width, 0, &a, 1);
}
static scalar add(const algebra *f, scalar a, scalar b) { return binary(f, TERM_FADD, a, b); }
static scalar subtract(const algebra *f, scalar a, scalar b) { return add(f, a, negate(f, b)); }
static scalar multiply(const algebra *f, scalar a, scalar b) { return binary(f, TERM_FMUL, a, b); }
static term less(const algebra *f, scalar a, scalar b) { return binary(f, TERM_FLESS, a, b).bits; }

static scalar call(const algebra *f, uint32_t code, const scalar *operands, uint32_t count) {
    return apply(f, TERM_FUNCTION, f->width, term_function_code(code), operands, count);
}

static scalar formula(const algebra *f, uint32_t code, scalar expression) {
    return apply(f, TERM_FORMULA, f->width, term_function_code(code), &expression, 1);
}

static scalar undefined_if(const algebra *f, term condition, scalar s) {
    return (scalar){s.bits, term_either(f->g, s.undefined, condition)};
}

static term not_finite(const algebra *f, unsigned kind, term t) {
    return term_intern(f->g, TERM_NOT_FINITE, WIDTH_BOOL,
                       kind | (is_strict(f) ? NOT_FINITE_MATTERS : 0), &t, 1);
}

static scalar undefined_at_poles(const algebra *f, scalar s) {
    return undefined_if(f, not_finite(f, 0, s.bits), s);
}

static scalar undefined_if_nan(const algebra *f, scalar operand, scalar s) {
    uint64_t bits;
    if (term_is_constant(f->g, operand.bits, &bits) && !isnan(term_real_of_bits(bits, f->width)))
        return s;
    term tested = operand.bits;
    while (term_is(f->g, tested, TERM_FNEGATE)) tested = term_arg(f->g, tested, 0);
    return undefined_if(f, not_finite(f, NOT_FINITE_ONLY_NAN, tested), s);
}

static scalar choose(const algebra *f, scalar condition, scalar then, scalar otherwise) {
    return undefined_if(f, condition.undefined,
                        prove_choose(f->g, condition.bits, then, otherwise));
}

static scalar dot(const algebra *f, const scalar *a, uint32_t a_step, const scalar *b,
                  uint32_t count) {
    algebra inner = *f;
    if (is_strict(f)) inner.flags |= FLOAT_ANY_ORDER;
    scalar sum = multiply(&inner, a[0], b[0]);
    for (uint32_t i = 1; i < count; i++)
        sum = add(&inner, sum, multiply(&inner, a[i * a_step], b[i]));
    return sum;
}

static scalar arithmetic(const algebra *f, uint32_t opcode, const scalar *v) {
    switch (opcode) {
    case SpvOpFNegate: return negate(f, v[0]);
    case SpvOpFAdd: return add(f, v[0], v[1]);
    case SpvOpFSub: return subtract(f, v[0], v[1]);
    case SpvOpFDiv: return binary(f, TERM_FDIV, v[0], v[1]);
    default: return multiply(f, v[0], v[1]);
    }
}

static scalar comparison(const algebra *f, uint32_t opcode, const scalar *v) {
    static const struct {
        uint16_t opcode;
        uint8_t op;
        bool swapped, negated;
    } meanings[] = {{SpvOpFOrdLessThan, TERM_FLESS, false, false},
                    {SpvOpFOrdGreaterThan, TERM_FLESS, true, false},
                    {SpvOpFUnordGreaterThanEqual, TERM_FLESS, false, true},
                    {SpvOpFUnordLessThanEqual, TERM_FLESS, true, true},
                    {SpvOpFOrdLessThanEqual, TERM_FAT_MOST, false, false},
                    {SpvOpFOrdGreaterThanEqual, TERM_FAT_MOST, true, false},
                    {SpvOpFUnordGreaterThan, TERM_FAT_MOST, false, true},
                    {SpvOpFUnordLessThan, TERM_FAT_MOST, true, true},
                    {SpvOpFOrdEqual, TERM_FEQUAL, false, false},
                    {SpvOpFUnordNotEqual, TERM_FEQUAL, false, true},
                    {SpvOpFOrdNotEqual, TERM_FUNEQUAL, false, false},
                    {SpvOpFUnordEqual, TERM_FUNEQUAL, false, true}};
    for (size_t i = 0; i < ASSAY_COUNT(meanings); i++) {
        if (meanings[i].opcode != opcode) continue;
        scalar s = binary(f, meanings[i].op, v[meanings[i].swapped], v[!meanings[i].swapped]);
        return (scalar){meanings[i].negated ? term_not(f->g, s.bits) : s.bits, s.undefined};
    }
    return apply(f, opcode == SpvOpIsNan ? TERM_IS_NAN : TERM_IS_INFINITE, WIDTH_BOOL, 0, v, 1);
}

static void require_range(const algebra *f, bool is_signed, unsigned width, scalar v) {
    graph *g = f->g;
    double limit = ldexp(1, (int)width - is_signed), least = is_signed ? -limit : 0;
    scalar below = number(f, least - 1);
    bool has_room = term_real_of_bits(term_at(g, below.bits)->payload, f->width) != least;
    term above = has_room ? less(f, below, v) : binary(f, TERM_FAT_MOST, below, v).bits;
    term inside = term_both(g, above, less(f, v, number(f, limit)));
    prove_fault(f->x, term_unless(g, term_not(g, inside), v.undefined));
    if (v.undefined != TERM_FALSE)
        prove_fault(
            f->x, term_both(g, v.undefined, term_hazard(g, HAZARD_CONVERSION, width, &v.bits, 1)));
}

static scalar conversion(const algebra *f, uint32_t op, const scalar *v) {
    unsigned width = f->x->type->width;
    if (op == TERM_TO_SIGNED || op == TERM_TO_UNSIGNED)
        require_range(f, op == TERM_TO_SIGNED, width, v[0]);
    return apply(f, op, width, 0, v, 1);
}

static scalar extremum(const algebra *f, term_op op, bool drops_nan, scalar a, scalar b) {
    scalar s = apply(f, op, f->width, drops_nan ? FLOAT_DROPS_NAN : 0, (scalar[]){a, b}, 2);
    return drops_nan ? s : undefined_if_nan(f, a, undefined_if_nan(f, b, s));
}

static scalar clamp(const algebra *f, bool drops_nan, const scalar *v) {
    scalar s =
        extremum(f, TERM_FMIN, drops_nan, extremum(f, TERM_FMAX, drops_nan, v[0], v[1]), v[2]);
    return undefined_if(f, less(f, v[2], v[1]), s);
}

static scalar fused(const algebra *f, uint32_t code, const scalar *v) {
    scalar sum = add(f, multiply(f, v[0], v[1]), v[2]);
    term one = number(f, 1).bits;
    bool is_exact = size_of(f, v[0]).bits == one || size_of(f, v[1]).bits == one;
    return is_exact ? sum : formula(f, code, sum);
}

static scalar library(const algebra *f, uint32_t code, const scalar *v) {
    scalar one = number(f, 1), zero = number(f, 0);
    switch (code) {
    case GLSLstd450FAbs: return size_of(f, v[0]);
    case GLSLstd450FMin:
    case GLSLstd450NMin: return extremum(f, TERM_FMIN, code == GLSLstd450NMin, v[0], v[1]);
    case GLSLstd450FMax:
    case GLSLstd450NMax: return extremum(f, TERM_FMAX, code == GLSLstd450NMax, v[0], v[1]);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp: return clamp(f, code == GLSLstd450NClamp, v);
    case GLSLstd450Step: return choose(f, binary(f, TERM_FLESS, v[1], v[0]), zero, one);
    case GLSLstd450Fma: return fused(f, code, v);
    case GLSLstd450Radians:
        return formula(f, code, multiply(f, v[0], formula(f, code, number(f, pi / 180))));
    case GLSLstd450Degrees:
        return formula(f, code, multiply(f, v[0], formula(f, code, number(f, 180 / pi))));
    case GLSLstd450Fract:
        return formula(f, code, subtract(f, v[0], call(f, GLSLstd450Floor, v, 1)));
    case GLSLstd450FMix:
        return formula(f, code,
                       add(f, multiply(f, v[0], subtract(f, one, v[2])), multiply(f, v[1], v[2])));
    case GLSLstd450SmoothStep:
        return undefined_if(f, term_not(f->g, less(f, v[0], v[1])),
                            undefined_at_poles(f, call(f, code, v, 3)));
    case GLSLstd450Sqrt: return undefined_if(f, less(f, v[0], zero), call(f, code, v, 1));
    case GLSLstd450InverseSqrt:
    case GLSLstd450Log:
    case GLSLstd450Log2:
    case GLSLstd450Pow:
        return undefined_if(f, less(f, v[0], zero),
                            undefined_at_poles(f, call(f, code, v, f->x->count)));
    case GLSLstd450Asin:
    case GLSLstd450Acos:
    case GLSLstd450Atanh:
        return undefined_if(f, less(f, one, size_of(f, v[0])),
                            undefined_at_poles(f, call(f, code, v, 1)));
    case GLSLstd450Acosh: return undefined_if(f, less(f, v[0], one), call(f, code, v, 1));
    case GLSLstd450Atan2:
        return undefined_if(f,
                            term_both(f->g, binary(f, TERM_FEQUAL, v[0], zero).bits,
                                      binary(f, TERM_FEQUAL, v[1], zero).bits),
                            call(f, code, v, 2));
    case GLSLstd450FSign: return undefined_if_nan(f, v[0], call(f, code, v, 1));
    case GLSLstd450Sin:
    case GLSLstd450Cos:
    case GLSLstd450Tan: return undefined_at_poles(f, call(f, code, v, 1));
    default: return call(f, code, v, 1);
    }
}

/* These have no number in GLSL.std.450, so they take their opcodes. */
static scalar remainder_of(const algebra *f, uint32_t opcode, const scalar *v) {
    scalar quotient = binary(f, TERM_FDIV, v[0], v[1]);
    scalar whole = call(f, opcode == SpvOpFMod ? GLSLstd450Floor : GLSLstd450Trunc, &quotient, 1);
    return undefined_at_poles(f, formula(f, opcode, subtract(f, v[0], multiply(f, v[1], whole))));
}

static scalar quantize(const algebra *f, uint32_t opcode, const scalar *v) {
    const term_node *operand = term_at(f->g, v[0].bits);
    bool is_done = operand->op == TERM_FUNCTION && term_function_of(operand) == opcode;
    return is_done ? v[0] : call(f, opcode, v, 1);
}

static bool is_modelled(executor *x) {
    bool modelled = x->type && x->type->width && !x->type->is_opaque && x->count;
    for (uint32_t i = 0; i < x->count && modelled; i++) {
        const type *t = prove_operand(x, i)->type;
        modelled = t->width >= 8 && !t->is_opaque;
    }
    return modelled;
}

static algebra algebra_of(executor *x) {
    return (algebra){x, x->g, prove_operand(x, 0)->type->width, prove_float_flags(x)};
}

/* An operand that is a scalar stands in every lane. */
static bool by_lanes(executor *x, uint32_t arity, lane_meaning *meaning, uint32_t code) {
    if (!is_modelled(x)) return false;
    algebra f = algebra_of(x);
    scalar *parts = prove_new_parts(x, x->type), operands[3];
    prove_require(x, x->count == arity && (meaning != conversion || x->type->width >= 8));
    for (uint32_t i = 0; i < x->type->parts; i++) {
        for (uint32_t k = 0; k < arity; k++) {
            uint32_t count = prove_operand(x, k)->type->parts == 1 ? 1 : x->type->parts;
            operands[k] = prove_parts(x, k, count, f.width)[count == 1 ? 0 : i];
        }
        parts[i] = meaning(&f, code, operands);
        prove_require(x, term_width(x->g, parts[i].bits) == x->type->width);
    }
    prove_define(x, parts);
    return true;
}

/* Every product of vectors and matrices, as one of matrices stored by columns. */
static bool matrix_product(executor *x) {
    if (!is_modelled(x)) return false;
    algebra f = algebra_of(x);
    const type *left = prove_operand(x, 0)->type;
    uint32_t rows = 1, inner = left->parts;
    if (left->opcode == SpvOpTypeMatrix) {
        rows = left->element->length;
        inner = left->length;
    } else if (x->opcode == SpvOpOuterProduct) {
        rows = left->parts;
        inner = 1;
    }
    prove_require(x, x->type->width == f.width && x->type->parts % rows == 0);
    const scalar *a = prove_operand(x, 0)->parts;
    const scalar *b = prove_parts(x, 1, x->type->parts / rows * inner, f.width);
    scalar *parts = prove_new_parts(x, x->type);
    for (uint32_t i = 0; i < x->type->parts; i++)
        parts[i] = dot(&f, a + i % rows, rows, b + i / rows * inner, inner);
    prove_define(x, parts);
    return true;
}

static scalar length_of(const algebra *f, const scalar *v, uint32_t count) {
    if (count == 1) return size_of(f, v[0]);
    scalar square = dot(f, v, 1, v, count);
    return call(f, GLSLstd450Sqrt, &square, 1);
}

static scalar geometric_lane(const algebra *f, uint32_t code, const scalar *const *v,
                             uint32_t count, uint32_t i) {
    scalar sides[MOST_LANES] = {{0}};
    switch (code) {
    case GLSLstd450Length: return length_of(f, v[0], count);
    case GLSLstd450Distance:
        for (uint32_t k = 0; k < count; k++) sides[k] = subtract(f, v[0][k], v[1][k]);
        return length_of(f, sides, count);
    case GLSLstd450Normalize: {
        scalar length = length_of(f, v[0], count);
        term is_zero = not_finite(f, 0, binary(f, TERM_FDIV, number(f, 1), length).bits);
        return undefined_if(f, is_zero, binary(f, TERM_FDIV, v[0][i], length));
    }
    case GLSLstd450Cross: {
        uint32_t next = (i + 1) % 3, last = (i + 2) % 3;
        return subtract(f, multiply(f, v[0][next], v[1][last]),
                        multiply(f, v[1][next], v[0][last]));
    }
    case GLSLstd450Reflect: {
        scalar twice = multiply(f, number(f, 2), dot(f, v[1], 1, v[0], count));
        return subtract(f, v[0][i], multiply(f, twice, v[1][i]));
    }
    default: {
        scalar facing = binary(f, TERM_FLESS, dot(f, v[2], 1, v[1], count), number(f, 0));
        return choose(f, facing, v[0][i], negate(f, v[0][i]));
    }
    }
}

static bool geometric(executor *x, uint32_t arity, uint32_t code) {
    if (!is_modelled(x)) return false;
    algebra f = algebra_of(x);
    uint32_t count = prove_operand(x, 0)->type->parts;
    bool reduces = code == GLSLstd450Length || code == GLSLstd450Distance;
    prove_require(x, x->type->width == f.width && x->type->parts == (reduces ? 1 : count) &&
                         count <= MOST_LANES && (code != GLSLstd450Cross || count == 3));
    const scalar *v[3];
    for (uint32_t k = 0; k < 3; k++) v[k] = prove_parts(x, k < arity ? k : 0, count, f.width);
    scalar *parts = prove_new_parts(x, x->type);
    for (uint32_t i = 0; i < x->type->parts; i++)
        parts[i] = formula(&f, code, geometric_lane(&f, code, v, count, i));
    prove_define(x, parts);
    return true;
}

bool prove_float_instruction(executor *x) {
    uint32_t opcode = x->opcode;
    switch (opcode) {
    case SpvOpFNegate: return by_lanes(x, 1, arithmetic, opcode);
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpFDiv:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: return by_lanes(x, 2, arithmetic, opcode);
    case SpvOpFMod:
    case SpvOpFRem: return by_lanes(x, 2, remainder_of, opcode);
    case SpvOpQuantizeToF16: return by_lanes(x, 1, quantize, opcode);
    case SpvOpDot:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct: return matrix_product(x);
    case SpvOpFConvert: return by_lanes(x, 1, conversion, TERM_FCONVERT);
    case SpvOpConvertSToF: return by_lanes(x, 1, conversion, TERM_FROM_SIGNED);
    case SpvOpConvertUToF: return by_lanes(x, 1, conversion, TERM_FROM_UNSIGNED);
    case SpvOpConvertFToS: return by_lanes(x, 1, conversion, TERM_TO_SIGNED);
    case SpvOpConvertFToU: return by_lanes(x, 1, conversion, TERM_TO_UNSIGNED);
    case SpvOpIsNan:
    case SpvOpIsInf: return by_lanes(x, 1, comparison, opcode);
    case SpvOpFOrdEqual:
    case SpvOpFUnordEqual:
    case SpvOpFOrdNotEqual:
    case SpvOpFUnordNotEqual:
    case SpvOpFOrdLessThan:
    case SpvOpFUnordLessThan:
    case SpvOpFOrdGreaterThan:
    case SpvOpFUnordGreaterThan:
    case SpvOpFOrdLessThanEqual:
    case SpvOpFUnordLessThanEqual:
    case SpvOpFOrdGreaterThanEqual:
    case SpvOpFUnordGreaterThanEqual: return by_lanes(x, 2, comparison, opcode);
    default: return false;
    }
}

bool prove_float_function(executor *x, uint32_t code) {
    double unused;
    switch (code) {
    case GLSLstd450Length:
    case GLSLstd450Normalize: return geometric(x, 1, code);
    case GLSLstd450Distance:
    case GLSLstd450Cross:
    case GLSLstd450Reflect: return geometric(x, 2, code);
    case GLSLstd450FaceForward: return geometric(x, 3, code);
    case GLSLstd450Round:
    case GLSLstd450FAbs:
    case GLSLstd450Fract:
    case GLSLstd450Radians:
    case GLSLstd450Degrees: return by_lanes(x, 1, library, code);
    case GLSLstd450Atan2:
    case GLSLstd450Pow:
    case GLSLstd450FMin:
    case GLSLstd450FMax:
    case GLSLstd450NMin:
    case GLSLstd450NMax:
    case GLSLstd450Step: return by_lanes(x, 2, library, code);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
    case GLSLstd450FMix:
    case GLSLstd450SmoothStep:
    case GLSLstd450Fma: return by_lanes(x, 3, library, code);
    default: return term_compute_function(code, 1, 1, &unused) && by_lanes(x, 1, library, code);
    }
}
