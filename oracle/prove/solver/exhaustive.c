/* Tries every input, where a function's parameters are all that a question is about and have few
 * bits between them. It settles what the solver cannot: wide products, and library functions. */
#include "solver.h"

#include <math.h>

/* An operation that samples only pretend to compute. */
static bool is_unknown(const term_node *node) {
    double unused;
    if (node->op == TERM_FUNCTION)
        return !term_compute_function(term_function_of(node), 1, 1, &unused);
    if (term_is_float_op(node->op)) return !term_is_loose(node) || node->payload & FLOAT_RELAXED;
    return node->op > TERM_NOT_FINITE && node->op != TERM_PARAMETER;
}

static void evaluate_all(graph *g, const assay_words *terms, uint64_t first_case) {
    unsigned shift = 0;
    assay_foreach (term, t, terms) {
        term_node *node = term_at(g, *t);
        for (unsigned i = 0; i < SAMPLE_COUNT; i++) {
            uint64_t bits;
            if (node->op == TERM_PARAMETER) {
                bits = (first_case + i) >> shift;
            } else if (node->op == TERM_NOT_FINITE) {
                const term_node *x = term_at(g, node->args[0]);
                double real = term_real_of_bits(x->samples[i], x->width);
                bits = isnan(real) || (isinf(real) && !(node->payload & NOT_FINITE_ONLY_NAN));
            } else {
                bits = term_evaluate(g, node, i);
            }
            node->samples[i] = bits & term_ones(node->width);
        }
        if (node->op == TERM_PARAMETER) shift += node->width;
        node->sampled = false;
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

bool prove_by_every_input(graph *g, assay_arena *arena, const solver_query *query,
                          unsigned most_bits) {
    assay_words terms = {0};
    assay_map seen = {0};
    unsigned bits = 0;
    assay_push(arena, &terms, query->condition);
    for (uint32_t i = 0; i < query->excluded_count; i++)
        assay_push(arena, &terms, query->excluded[i]);
    assay_words needed = {0};
    while (terms.count) {
        term t = assay_pop(&terms);
        const term_node *node = term_at(g, t);
        if ((*assay_map_at(arena, &seen, t))++) continue;
        if (node->op == TERM_PARAMETER) bits += node->width;
        if (is_unknown(node) || bits > most_bits) return false;
        assay_push(arena, &needed, t);
        for (uint32_t i = 0; i < node->count; i++) assay_push(arena, &terms, node->args[i]);
    }
    term_sort(&needed);
    bool found = false;
    for (uint64_t first = 0; first <= term_ones(bits) && !found; first += SAMPLE_COUNT) {
        evaluate_all(g, &needed, first);
        found = has_witness(g, query);
    }
    /* The samples of all that depends on these are now out of step with them. */
    for (term t = TERM_FALSE; t < g->nodes.count; t++) term_at(g, t)->sampled = false;
    return !found;
}
