/* What is known of each term's bits: an upper bound, and how many low bits are zero. */
#include "graph.h"

static unsigned trailing_zeros(uint64_t bits, unsigned width) {
    return bits ? (unsigned)__builtin_ctzll(bits) : width;
}

static uint64_t filled(uint64_t bits) { return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0; }

static uint64_t saturating_product(uint64_t a, uint64_t b) {
    return b && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static void bound_sum(const graph *g, term_node *node) {
    uint64_t most = node->payload;
    unsigned zeros = trailing_zeros(node->payload, node->width);
    for (uint32_t i = 0; i < node->count; i += 2) {
        const term_node *factor = term_at(g, node->args[i]), *x = term_at(g, node->args[i + 1]);
        uint64_t part = saturating_product(factor->payload, x->most);
        most = part > UINT64_MAX - most ? UINT64_MAX : most + part;
        zeros = ASSAY_MIN(zeros, (unsigned)factor->low_zeros + x->low_zeros);
    }
    node->most = most;
    node->low_zeros = zeros;
}

static void bound_product(const graph *g, term_node *node) {
    unsigned zeros = 0;
    node->most = 1;
    for (uint32_t i = 0; i < node->count; i++) {
        node->most = saturating_product(node->most, term_at(g, node->args[i])->most);
        zeros += term_at(g, node->args[i])->low_zeros;
    }
    node->low_zeros = ASSAY_MIN(zeros, node->width);
}

static void bound_binary(term_node *node, const term_node *a, const term_node *b) {
    uint64_t constant = b->op == TERM_CONSTANT ? b->payload : 0;
    switch (node->op) {
    case TERM_CHOICE:
        node->most = ASSAY_MAX(a->most, b->most);
        node->low_zeros = ASSAY_MIN(a->low_zeros, b->low_zeros);
        break;
    case TERM_AND:
        node->most = ASSAY_MIN(a->most, b->most);
        node->low_zeros = ASSAY_MAX(a->low_zeros, b->low_zeros);
        break;
    case TERM_OR:
    case TERM_XOR:
        node->most = filled(a->most | b->most);
        node->low_zeros = ASSAY_MIN(a->low_zeros, b->low_zeros);
        break;
    case TERM_UDIV:
        if (constant) node->most = a->most / constant;
        break;
    case TERM_UMOD: node->most = constant ? ASSAY_MIN(a->most, constant - 1) : a->most; break;
    case TERM_SHR: node->most = constant < node->width ? a->most >> constant : 0; break;
    default: break;
    }
}

void term_find_bounds(const graph *g, term_node *node) {
    node->most = UINT64_MAX;
    if (node->op == TERM_CONSTANT) {
        node->most = node->payload;
        node->low_zeros = trailing_zeros(node->payload, node->width);
    } else if (node->op == TERM_SUM) {
        bound_sum(g, node);
    } else if (node->op == TERM_PRODUCT) {
        bound_product(g, node);
    } else if (node->op == TERM_LOAD) {
        node->most = (node->payload >> LOAD_LIMIT_SHIFT) - 1;
    } else if (node->op == TERM_RESIZE) {
        node->most = term_at(g, node->args[0])->most;
    } else if (node->op == TERM_BIT_COUNT) {
        node->most = term_width(g, node->args[0]);
    } else if (node->op <= TERM_SAR) {
        const term *last_two = node->args + node->count - 2;
        bound_binary(node, term_at(g, last_two[0]), term_at(g, last_two[1]));
    }
    node->most = ASSAY_MIN(node->most, term_ones(node->width));
}
