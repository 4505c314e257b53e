/* Integer operations other than sums and products. Each identity here holds on every input. */
#include "graph.h"

static bool is_power_of_two(uint64_t bits) { return bits && !(bits & (bits - 1)); }

static bool is_non_negative(const graph *g, term t) {
    return term_at(g, t)->most < term_sign_bit(term_width(g, t));
}

static uint64_t possible_bits(const graph *g, term t) {
    const term_node *node = term_at(g, t);
    if (node->op == TERM_CONSTANT || !node->most) return node->most;
    uint64_t bits = UINT64_MAX >> __builtin_clzll(node->most) & ~term_ones(node->low_zeros);
    bool is_masked = node->op == TERM_AND && term_is(g, node->args[1], TERM_CONSTANT);
    return is_masked ? bits & term_at(g, node->args[1])->payload : bits;
}

static bool is_choice_of_constants(const graph *g, term t) {
    return term_is(g, t, TERM_CHOICE) && term_is(g, term_arg(g, t, 1), TERM_CONSTANT) &&
           term_is(g, term_arg(g, t, 2), TERM_CONSTANT);
}

/* Whether the term is `op` of something and a constant. */
static bool has_constant(const graph *g, term t, term_op op, uint64_t *bits) {
    return term_is(g, t, op) && term_is_constant(g, term_arg(g, t, 1), bits);
}

static term with_constant(graph *g, term_op op, term a, uint64_t bits) {
    return term_binary(g, op, a, term_constant(g, term_width(g, a), bits));
}

static term bitwise_with_constant(graph *g, term_op op, term a, uint64_t bits) {
    unsigned width = term_width(g, a);
    uint64_t inner, possible = possible_bits(g, a);
    if (has_constant(g, a, op, &inner))
        return with_constant(g, op, term_arg(g, a, 0),
                             term_compute(op, width, width, 0, (uint64_t[]){inner, bits}));
    if (op == TERM_AND) {
        if (!(bits & possible)) return term_constant(g, width, 0);
        if (!(possible & ~bits)) return a;
        return bits & ~possible ? with_constant(g, op, a, bits & possible) : NO_TERM;
    }
    if (op == TERM_OR && !(possible & ~bits)) return term_constant(g, width, bits);
    if (op == TERM_XOR && bits == term_ones(width))
        return term_subtract(g, term_constant(g, width, bits), a);
    return NO_TERM;
}

static term shift_by_constant(graph *g, term_op op, term a, uint64_t amount) {
    unsigned width = term_width(g, a);
    uint64_t inner;
    if (!amount) return a;
    if (op == TERM_SAR) {
        if (amount >= width) return with_constant(g, op, a, width - 1);
    } else if (amount >= width || (op == TERM_SHR && !(term_at(g, a)->most >> amount))) {
        return term_constant(g, width, 0);
    }
    if (op == TERM_SHL) return term_scale(g, a, 1ull << amount);
    if (has_constant(g, a, op, &inner))
        return with_constant(g, op, term_arg(g, a, 0), inner + amount);
    return NO_TERM;
}

static term divide_by_constant(graph *g, term_op op, term a, uint64_t divisor) {
    unsigned width = term_width(g, a);
    if (op == TERM_UDIV || op == TERM_UMOD) {
        if (term_at(g, a)->most < divisor) return op == TERM_UMOD ? a : term_constant(g, width, 0);
        if (!is_power_of_two(divisor)) return NO_TERM;
        return op == TERM_UDIV ? with_constant(g, TERM_SHR, a, (unsigned)__builtin_ctzll(divisor))
                               : with_constant(g, TERM_AND, a, divisor - 1);
    }
    if (!divisor || divisor >= term_sign_bit(width)) return NO_TERM;
    if (is_non_negative(g, a) || divisor == 1 || (op == TERM_SMOD && is_power_of_two(divisor)))
        return with_constant(g, op == TERM_SDIV ? TERM_UDIV : TERM_UMOD, a, divisor);
    return NO_TERM;
}

/* An equation is written as: a sum without a constant, whose first factor is positive, equals a
 * constant. */
static term equation(graph *g, term a, term b) {
    unsigned width = term_width(g, a);
    term difference = term_subtract(g, a, b);
    const term_node *node = term_at(g, difference);
    if (node->op == TERM_CONSTANT) return node->payload ? TERM_FALSE : TERM_TRUE;
    if (node->op == TERM_SUM && term_at(g, node->args[0])->payload > term_sign_bit(width))
        difference = term_scale(g, difference, UINT64_MAX);
    uint64_t offset = term_is(g, difference, TERM_SUM) ? term_at(g, difference)->payload : 0;
    term right = term_constant(g, width, 0 - offset), left = term_add(g, difference, right);
    uint64_t bits = term_at(g, right)->payload;
    if (bits > term_at(g, left)->most || bits & ~possible_bits(g, left)) return TERM_FALSE;
    if (!is_choice_of_constants(g, left))
        return term_intern(g, TERM_EQUAL, WIDTH_BOOL, 0, TERM_LIST(left, right));
    return term_if(g, term_arg(g, left, 0), term_arg(g, left, 1) == right ? TERM_TRUE : TERM_FALSE,
                   term_arg(g, left, 2) == right ? TERM_TRUE : TERM_FALSE);
}

/* A constant is kept on the right. */
static term inequality(graph *g, term_op op, term a, term b) {
    unsigned width = term_width(g, a);
    uint64_t bits, least = op == TERM_SLESS ? term_sign_bit(width) : 0;
    if (a == b) return TERM_FALSE;
    if (op == TERM_SLESS && is_non_negative(g, a) && is_non_negative(g, b))
        return term_binary(g, TERM_ULESS, a, b);
    if (term_is_constant(g, a, &bits)) {
        bool is_greatest = ((bits + 1) & term_ones(width)) == least;
        return is_greatest ? TERM_FALSE : term_not(g, with_constant(g, op, b, bits + 1));
    }
    if (!term_is_constant(g, b, &bits)) return NO_TERM;
    if (bits == least) return TERM_FALSE;
    if (op == TERM_SLESS) return is_non_negative(g, a) ? TERM_FALSE : NO_TERM;
    if (term_at(g, a)->most < bits) return TERM_TRUE;
    return bits == 1 ? with_constant(g, TERM_EQUAL, a, 0) : NO_TERM;
}

/* NO_TERM if there is nothing simpler. */
static term simplified(graph *g, term_op op, term a, term b) {
    uint64_t bits;
    bool constant = term_is_constant(g, b, &bits);
    switch (op) {
    case TERM_EQUAL: return equation(g, a, b);
    case TERM_ULESS:
    case TERM_SLESS: return inequality(g, op, a, b);
    case TERM_AND:
    case TERM_OR:
    case TERM_XOR:
        if (a == b) return op == TERM_XOR ? term_constant(g, term_width(g, a), 0) : a;
        if (op != TERM_AND && !(possible_bits(g, a) & possible_bits(g, b)))
            return term_add(g, a, b);
        return constant ? bitwise_with_constant(g, op, a, bits) : NO_TERM;
    case TERM_SAR:
        if (is_non_negative(g, a)) return term_binary(g, TERM_SHR, a, b);
        return constant ? shift_by_constant(g, op, a, bits) : NO_TERM;
    case TERM_SHL:
    case TERM_SHR: return constant ? shift_by_constant(g, op, a, bits) : NO_TERM;
    case TERM_UMUL_HIGH:
    case TERM_SMUL_HIGH: return NO_TERM;
    default: return constant ? divide_by_constant(g, op, a, bits) : NO_TERM;
    }
}

term term_binary(graph *g, term_op op, term a, term b) {
    unsigned from = term_width(g, a), width = op >= TERM_EQUAL ? WIDTH_BOOL : from;
    uint64_t bits[2];
    bool first = term_is_constant(g, a, &bits[0]), second = term_is_constant(g, b, &bits[1]);
    if (first && second) return term_constant(g, width, term_compute(op, width, from, 0, bits));
    if (term_commutes(&(term_node){.op = op}) && (first || (!second && a > b)))
        return term_binary(g, op, b, a);
    if (second && is_choice_of_constants(g, a)) {
        term then = term_binary(g, op, term_arg(g, a, 1), b);
        return term_choice(g, term_arg(g, a, 0), then, term_binary(g, op, term_arg(g, a, 2), b));
    }
    term simpler = simplified(g, op, a, b);
    return simpler ? simpler : term_intern(g, op, width, 0, TERM_LIST(a, b));
}

term term_unary_open(graph *g, term_op op, unsigned width, term a) {
    const term_node *node = term_at(g, a);
    if (op == TERM_SIGN_EXTEND && (width <= node->width || is_non_negative(g, a))) op = TERM_RESIZE;
    if (op == TERM_RESIZE && width == node->width) return a;
    if (node->op == TERM_CONSTANT)
        return term_constant(g, width, term_compute(op, width, node->width, 0, &node->payload));
    if (node->op == TERM_RESIZE || node->op == TERM_SIGN_EXTEND) {
        bool widened = node->width > term_width(g, node->args[0]);
        bool narrows = op == TERM_RESIZE && width < node->width;
        if (narrows || (widened && op == node->op))
            return term_unary(g, node->op, width, node->args[0]);
    }
    return term_intern(g, op, width, 0, &a, 1);
}
