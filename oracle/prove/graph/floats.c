/* Float operations. The constructor uses only identities that keep every bit but a NaN's, given
 * that flushing a denormal is optional. Negations move outward through products and quotients. */
#include "graph.h"

#include <math.h>

enum { MOST_SIGN_DEPTH = 8, GREATEST_EXPANDED_POWER = 256 };

term term_real(graph *g, unsigned width, double value) {
    return term_constant(g, width, term_bits_of_real(value, width));
}

static bool is_real(const graph *g, term t, double *value) {
    *value = term_real_of_bits(term_at(g, t)->payload, term_width(g, t));
    return term_is(g, t, TERM_CONSTANT);
}

static bool is_number(const graph *g, term t, double number) {
    double value;
    return is_real(g, t, &value) && value == number;
}

static bool is_plain(const graph *g, term t, term_op op) {
    return term_is(g, t, op) && !(term_at(g, t)->payload & FLOAT_CONTROLLED);
}

static term negated(graph *g, term t) {
    return term_float(g, TERM_FNEGATE, term_width(g, t), 0, &t, 1);
}

/* Takes the sign off a negation or a negative constant. */
static bool strip_sign(graph *g, term *t) {
    uint64_t bits;
    bool is_negative = is_plain(g, *t, TERM_FNEGATE) ||
                       (term_is_constant(g, *t, &bits) && bits & term_sign_bit(term_width(g, *t)));
    if (is_negative) *t = negated(g, *t);
    return is_negative;
}

static bool is_rounding(uint32_t function) {
    return function == GLSLstd450RoundEven || function == GLSLstd450Trunc ||
           function == GLSLstd450Floor || function == GLSLstd450Ceil;
}

/* Which way Round takes a tie is the device's choice, so it is never folded. */
static bool gives_whole(uint32_t function) {
    return is_rounding(function) || function == GLSLstd450Round;
}

static bool is_whole(const graph *g, term t) {
    const term_node *node = term_at(g, t);
    return node->op == TERM_FROM_SIGNED || node->op == TERM_FROM_UNSIGNED ||
           (node->op == TERM_FUNCTION && gives_whole(term_function_of(node)));
}

static term folded(graph *g, term_op op, unsigned width, uint64_t payload, const term *args,
                   uint32_t count) {
    uint32_t function = (uint32_t)(payload >> FLOAT_FUNCTION_SHIFT);
    bool has_one_answer = function == GLSLstd450Sqrt || function == GLSLstd450FSign;
    if (function && (op == TERM_FORMULA || !(has_one_answer || is_rounding(function))))
        return NO_TERM;
    uint64_t bits[2] = {0};
    for (uint32_t i = 0; i < count; i++)
        if (!term_is_constant(g, args[i], &bits[i])) return NO_TERM;
    uint64_t result = term_compute(op, width, term_width(g, args[0]), payload, bits);
    /* Which NaN an operation makes depends on the host. */
    bool is_arithmetic = op >= TERM_FADD && op <= TERM_FUNCTION;
    if (is_arithmetic && isnan(term_real_of_bits(result, width))) return NO_TERM;
    return term_constant(g, width, result);
}

static bool has_exact_reciprocal(double value, unsigned width) {
    int exponent;
    return frexp(value, &exponent) == 0.5 && exponent > -13 && exponent < (width == 16 ? 15 : 100);
}

static term product_or_quotient(graph *g, term_op op, uint64_t flags, term a, term b) {
    unsigned width = term_width(g, a);
    bool first = strip_sign(g, &a), second = strip_sign(g, &b);
    double value;
    if (first || second) {
        term size = term_float(g, op, width, flags, TERM_LIST(a, b));
        return first == second ? size : negated(g, size);
    }
    if (is_number(g, b, 1)) return a;
    if (op == TERM_FDIV && is_real(g, b, &value) && has_exact_reciprocal(value, width))
        return term_float(g, TERM_FMUL, width, flags, TERM_LIST(a, term_real(g, width, 1 / value)));
    if (op == TERM_FMUL && a == b && is_plain(g, a, TERM_FABS))
        return term_float(g, op, width, flags, TERM_LIST(term_arg(g, a, 0), term_arg(g, a, 0)));
    return NO_TERM;
}

/* It may be a NaN, or -0.0. */
static bool is_never_below_zero(const graph *g, term t, unsigned depth) {
    const term_node *node = term_at(g, t);
    double value;
    if (is_real(g, t, &value)) return value >= 0;
    if (!term_is_float_op(node->op) || depth == MOST_SIGN_DEPTH) return false;
    term a = node->args[0], b = node->args[node->count - 1];
    switch (node->op) {
    case TERM_FABS:
    case TERM_FROM_UNSIGNED: return true;
    case TERM_FUNCTION: return term_function_of(node) == GLSLstd450Sqrt;
    case TERM_FORMULA: return is_never_below_zero(g, a, depth + 1);
    case TERM_FMAX: return is_real(g, b, &value) && value >= 0;
    case TERM_FMUL:
    case TERM_FADD:
    case TERM_FMIN:
        return (node->op == TERM_FMUL && a == b) ||
               (is_never_below_zero(g, b, depth + 1) && is_never_below_zero(g, a, depth + 1));
    default: return false;
    }
}

/* A clamp takes the maximum first. The orders differ only on a NaN, where FMax is undefined. */
static term as_clamp(graph *g, uint64_t flags, term a, term low) {
    const term_node *inner = term_at(g, a);
    double least, greatest;
    if (inner->op != TERM_FMIN || inner->payload != flags || flags & FLOAT_DROPS_NAN ||
        !is_real(g, low, &least) || !is_real(g, inner->args[1], &greatest) || !(least < greatest))
        return NO_TERM;
    term raised = term_float(g, TERM_FMAX, inner->width, flags, TERM_LIST(inner->args[0], low));
    return term_float(g, TERM_FMIN, inner->width, flags, TERM_LIST(raised, inner->args[1]));
}

static term simplified(graph *g, term_op op, unsigned width, uint64_t payload, term a, term b) {
    uint64_t bits;
    switch (op) {
    case TERM_FNEGATE: return is_plain(g, a, TERM_FNEGATE) ? term_arg(g, a, 0) : NO_TERM;
    case TERM_FABS:
        if (strip_sign(g, &a)) return term_float(g, op, width, payload, &a, 1);
        return is_plain(g, a, TERM_FABS) || term_is(g, a, TERM_FROM_UNSIGNED) ? a : NO_TERM;
    case TERM_FADD:
        if (term_is_constant(g, b, &bits) && bits == term_sign_bit(width)) return a;
        return a == b
                   ? term_float(g, TERM_FMUL, width, payload, TERM_LIST(a, term_real(g, width, 2)))
                   : NO_TERM;
    case TERM_FMUL:
    case TERM_FDIV: return product_or_quotient(g, op, payload, a, b);
    case TERM_FMIN: return a == b ? a : NO_TERM;
    case TERM_FMAX: return a == b ? a : as_clamp(g, payload, a, b);
    case TERM_FCONVERT:
        if (width == term_width(g, a)) return a;
        if (is_plain(g, a, TERM_FCONVERT) && term_width(g, a) > term_width(g, term_arg(g, a, 0)))
            return term_float(g, op, width, payload, term_at(g, a)->args, 1);
        return NO_TERM;
    case TERM_FUNCTION:
        return gives_whole(payload >> FLOAT_FUNCTION_SHIFT) && is_whole(g, a) ? a : NO_TERM;
    case TERM_FORMULA:
        return strip_sign(g, &a) ? negated(g, term_float(g, op, width, payload, &a, 1)) : NO_TERM;
    case TERM_FROM_SIGNED:
        if (term_at(g, a)->most >= term_sign_bit(term_width(g, a))) return NO_TERM;
        return term_float(g, TERM_FROM_UNSIGNED, width, payload, &a, 1);
    case TERM_FLESS:
        return a == b || (is_number(g, b, 0) && is_never_below_zero(g, a, 0)) ? TERM_FALSE
                                                                              : NO_TERM;
    case TERM_FUNEQUAL: return a == b ? TERM_FALSE : NO_TERM;
    default: return NO_TERM;
    }
}

term term_float(graph *g, term_op op, unsigned width, uint64_t payload, const term *args,
                uint32_t count) {
    term sorted[2];
    if (width == WIDTH_BOOL) payload &= ~(uint64_t)FLOAT_RELAXED;
    if (term_commutes(&(term_node){.op = op})) {
        bool first = term_is(g, args[0], TERM_CONSTANT),
             second = term_is(g, args[1], TERM_CONSTANT);
        bool swaps = first != second ? first : args[0] > args[1];
        sorted[0] = args[swaps];
        sorted[1] = args[!swaps];
        args = sorted;
    }
    if (!(payload & FLOAT_CONTROLLED) && count <= 2) {
        /* Nothing can be contracted with a change of sign. */
        if (op == TERM_FNEGATE || op == TERM_FABS) payload = 0;
        term simpler = folded(g, op, width, payload, args, count);
        if (!simpler) simpler = simplified(g, op, width, payload, args[0], args[count - 1]);
        if (simpler) return simpler;
    }
    return term_intern(g, op, width, payload, args, count);
}

/* These two keep the decorations of the node that they replace. */
static term function_of(graph *g, const term_node *like, uint32_t function, term x) {
    uint64_t payload = term_function_code(function) | (uint32_t)like->payload;
    return term_float(g, TERM_FUNCTION, like->width, payload, &x, 1);
}

static term arithmetic(graph *g, const term_node *like, term_op op, term a, term b) {
    return term_float(g, op, like->width, (uint32_t)like->payload, TERM_LIST(a, b));
}

static term inverse_root(graph *g, const term_node *like, term x) {
    term root = function_of(g, like, GLSLstd450Sqrt, x);
    return arithmetic(g, like, TERM_FDIV, term_real(g, like->width, 1), root);
}

static term by_squaring(graph *g, const term_node *like, term base, unsigned exponent) {
    if (exponent == 1) return base;
    term half = by_squaring(g, like, base, exponent / 2),
         square = arithmetic(g, like, TERM_FMUL, half, half);
    return exponent % 2 ? arithmetic(g, like, TERM_FMUL, square, base) : square;
}

static term loosened_power(graph *g, term t, term base, term exponent) {
    const term_node *node = term_at(g, t);
    term one = term_real(g, node->width, 1);
    double power;
    if (is_real(g, exponent, &power) && power >= 1 && power <= GREATEST_EXPANDED_POWER &&
        power == floor(power))
        return by_squaring(g, node, base, (unsigned)power);
    if (is_number(g, exponent, 0.5)) return function_of(g, node, GLSLstd450Sqrt, base);
    if (is_number(g, exponent, -0.5)) return inverse_root(g, node, base);
    if (is_number(g, exponent, -1)) return arithmetic(g, node, TERM_FDIV, one, base);
    if (is_number(g, exponent, 0) || base == one) return one;
    return is_number(g, base, 2) ? function_of(g, node, GLSLstd450Exp2, exponent) : t;
}

term term_loosen(graph *g, term t) {
    const term_node *node = term_at(g, t);
    if (node->op == TERM_NOT_FINITE) return node->payload & NOT_FINITE_MATTERS ? t : TERM_FALSE;
    if (!term_is_loose(node)) return t;
    term a = node->args[0], b = node->args[node->count - 1];
    switch (node->op) {
    /* A constant's formula stays, to show that it was rounded. */
    case TERM_FORMULA: return term_is(g, a, TERM_CONSTANT) ? t : a;
    case TERM_FAT_MOST:
        return term_not(g, term_float(g, TERM_FLESS, WIDTH_BOOL, 0, TERM_LIST(b, a)));
    case TERM_FUNEQUAL:
        return term_not(g, term_float(g, TERM_FEQUAL, WIDTH_BOOL, 0, TERM_LIST(a, b)));
    case TERM_FUNCTION:
        if (term_function_of(node) == GLSLstd450Pow) return loosened_power(g, t, a, b);
        return term_function_of(node) == GLSLstd450InverseSqrt ? inverse_root(g, node, a) : t;
    default: return t;
    }
}
