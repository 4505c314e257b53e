/* Tries every value of the terms that a question depends on, where they have few bits between them.
 * That settles what is hard for the solver: quotients, products, and library functions. */
#include "solver.h"

#include <math.h>

enum { MOST_TERMS = 128 };

typedef struct enumeration {
    graph *g;
    const solver_query *query;
    bool is_whole; /* it goes down to the parameters, through floats too */
    assay_words terms;
} enumeration;

static bool is_free(const enumeration *e, const term_node *node) {
    double unused;
    if (node->op <= TERM_IF) return false;
    if (!e->is_whole)
        return node->op > TERM_SLESS ||
               (node->marks[0] == e->query->marks[0] && node->marks[1] == e->query->marks[1]);
    if (node->op == TERM_FUNCTION && !term_compute_function(term_function_of(node), 1, 1, &unused))
        return true;
    if (term_is_float_op(node->op)) return !term_is_loose(node) || node->payload & FLOAT_RELAXED;
    return node->op > TERM_NOT_FINITE;
}

static unsigned bits_in(const term_node *node) {
    return node->most ? 64 - (unsigned)__builtin_clzll(node->most) : 0;
}

static void evaluate_all(const enumeration *e, uint64_t first_case) {
    unsigned shift = 0;
    assay_foreach (term, t, &e->terms) {
        term_node *node = term_at(e->g, *t);
        bool varies = is_free(e, node);
        for (unsigned i = 0; i < SAMPLE_COUNT; i++) {
            uint64_t bits;
            if (varies) {
                bits = (first_case + i) >> shift & term_ones(bits_in(node));
            } else if (node->op == TERM_NOT_FINITE) {
                const term_node *x = term_at(e->g, node->args[0]);
                double real = term_real_of_bits(x->samples[i], x->width);
                bits = isnan(real) || (isinf(real) && !(node->payload & NOT_FINITE_ONLY_NAN));
            } else {
                bits = term_evaluate(e->g, node, i);
            }
            node->samples[i] = bits & term_ones(node->width);
        }
        if (varies) shift += bits_in(node);
    }
}

static bool has_witness(const graph *g, const solver_query *query) {
    for (unsigned i = 0; i < SAMPLE_COUNT; i++) {
        bool holds = term_at(g, query->condition)->samples[i];
        for (uint32_t k = 0; holds && k < query->excluded_count; k += 2)
            holds = !term_at(g, query->excluded[k])->samples[i] ||
                    !term_at(g, query->excluded[k + 1])->samples[i];
        if (holds) return true;
    }
    return false;
}

/* The number of bits to try, or more than `most_bits`. */
static unsigned gather(enumeration *e, assay_arena *arena, unsigned most_bits) {
    assay_words stack = {0};
    assay_map seen = {0};
    unsigned bits = 0;
    assay_push(arena, &stack, e->query->condition);
    for (uint32_t i = 0; i < e->query->excluded_count; i++)
        assay_push(arena, &stack, e->query->excluded[i]);
    while (stack.count && bits <= most_bits) {
        term t = assay_pop(&stack);
        const term_node *node = term_at(e->g, t);
        if ((*assay_map_at(arena, &seen, t))++) continue;
        assay_push(arena, &e->terms, t);
        if (!node->width || e->terms.count > MOST_TERMS) return most_bits + 1;
        if (is_free(e, node)) bits += bits_in(node);
        for (uint32_t i = 0; !is_free(e, node) && i < node->count; i++)
            assay_push(arena, &stack, node->args[i]);
    }
    term_sort(&e->terms);
    return bits;
}

bool prove_by_every_input(graph *g, assay_arena *arena, const solver_query *query,
                          unsigned most_bits, bool is_whole) {
    solver_query own = *query;
    if (!is_whole) own.excluded_count = 0;
    enumeration e = {g, &own, is_whole};
    unsigned bits = gather(&e, arena, most_bits);
    if (bits > most_bits) return false;
    term_node *saved = ASSAY_RAW_ARRAY(arena, term_node, e.terms.count);
    for (uint32_t i = 0; i < e.terms.count; i++) saved[i] = *term_at(g, e.terms.items[i]);
    bool found = false;
    for (uint64_t first = 0; first <= term_ones(bits) && !found; first += SAMPLE_COUNT) {
        evaluate_all(&e, first);
        found = has_witness(g, &own);
    }
    for (uint32_t i = 0; i < e.terms.count; i++)
        memcpy(term_at(g, e.terms.items[i])->samples, saved[i].samples, sizeof saved[i].samples);
    return !found;
}
