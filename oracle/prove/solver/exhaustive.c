/* Tries every value of the terms that a question depends on, where they have few bits between them.
 * That settles what is hard for the solver: quotients, products, and library functions. */
#include "solver.h"

#include <math.h>

enum { MOST_TERMS = 128 };

typedef struct enumeration {
    graph *g;
    const solver_query *query;
    bool is_whole;     /* it goes down to the parameters, through floats too */
    assay_words terms; /* oldest first, so arguments come before their users */
    assay_map steps;   /* by term */
} enumeration;

/* A term's values on one batch of cases. */
typedef struct step {
    const term_node *node;
    const struct step **args; /* NULL if the term is free */
    unsigned shift;           /* of a free term's bits in the number of a case */
    bool has_only_low_bits;   /* so it is the same in every batch */
    uint64_t values[TERM_BATCH];
} step;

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

static void fill(uint64_t *values, uint64_t bits) {
    for (unsigned i = 0; i < TERM_BATCH; i++) values[i] = bits;
}

static void evaluate_polynomial(const step *s, uint64_t *restrict out) {
    bool is_sum = s->node->op == TERM_SUM;
    uint64_t ones = term_ones(s->node->width);
    fill(out, is_sum ? s->node->payload : 1);
    for (uint32_t k = is_sum; k < s->node->count; k += 1u + is_sum) {
        const uint64_t *x = s->args[k]->values, factor = is_sum ? s->args[k - 1]->node->payload : 0;
        for (unsigned i = 0; i < TERM_BATCH; i++)
            out[i] = (is_sum ? out[i] + factor * x[i] : out[i] * x[i]) & ones;
    }
}

static void evaluate_choice(const step *s, uint64_t *restrict out) {
    const uint64_t *when = s->args[0]->values, *then = s->args[1]->values,
                   *otherwise = s->args[2]->values;
    for (unsigned i = 0; i < TERM_BATCH; i++)
        out[i] = (then[i] & (0 - when[i])) | (otherwise[i] & (when[i] - 1));
}

static void evaluate(step *s, uint64_t first_case) {
    const term_node *node = s->node;
    if (!s->args) {
        uint64_t ones = term_ones(bits_in(node));
        for (unsigned i = 0; i < TERM_BATCH; i++)
            s->values[i] = (first_case + i) >> s->shift & ones;
    } else if (node->op == TERM_CONSTANT) {
        fill(s->values, node->payload);
    } else if (node->op == TERM_IF || node->op == TERM_CHOICE) {
        evaluate_choice(s, s->values);
    } else if (node->op == TERM_SUM || node->op == TERM_PRODUCT) {
        evaluate_polynomial(s, s->values);
    } else if (node->op == TERM_NOT_FINITE) {
        for (unsigned i = 0; i < TERM_BATCH; i++) {
            double real = term_real_of_bits(s->args[0]->values[i], s->args[0]->node->width);
            s->values[i] = isnan(real) || (isinf(real) && !(node->payload & NOT_FINITE_ONLY_NAN));
        }
    } else if (node->op == TERM_FORMULA) {
        memcpy(s->values, s->args[0]->values, sizeof s->values);
    } else {
        term_compute_batch(node, s->args[0]->node->width, s->args[0]->values,
                           s->args[node->count - 1]->values, s->values);
    }
}

static step *make_steps(enumeration *e, assay_arena *arena) {
    step *steps = ASSAY_NEW_ARRAY(arena, step, e->terms.count);
    unsigned shift = 0;
    for (uint32_t n = 0; n < e->terms.count; n++) {
        step *s = &steps[n];
        s->node = term_at(e->g, e->terms.items[n]);
        *assay_map_at(arena, &e->steps, e->terms.items[n]) = n;
        if (is_free(e, s->node)) {
            s->shift = shift;
            shift += bits_in(s->node);
            s->has_only_low_bits = 1ull << shift <= TERM_BATCH;
            continue;
        }
        s->args = ASSAY_NEW_ARRAY(arena, const step *, s->node->count);
        s->has_only_low_bits = true;
        for (uint32_t i = 0; i < s->node->count; i++) {
            s->args[i] = &steps[assay_map_get(&e->steps, s->node->args[i])];
            s->has_only_low_bits &= s->args[i]->has_only_low_bits;
        }
    }
    return steps;
}

static bool has_witness(const enumeration *e, const step *steps) {
    const solver_query *query = e->query;
    uint64_t holds[TERM_BATCH], any = 0;
    memcpy(holds, steps[assay_map_get(&e->steps, query->condition)].values, sizeof holds);
    for (uint32_t k = 0; k < query->excluded_count; k += 2) {
        const uint64_t *fault = steps[assay_map_get(&e->steps, query->excluded[k])].values,
                       *path = steps[assay_map_get(&e->steps, query->excluded[k + 1])].values;
        for (unsigned i = 0; i < TERM_BATCH; i++) holds[i] &= ~(fault[i] & path[i]);
    }
    for (unsigned i = 0; i < TERM_BATCH; i++) any |= holds[i];
    return any;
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
    step *steps = make_steps(&e, arena);
    for (uint64_t first = 0; first <= term_ones(bits); first += TERM_BATCH) {
        for (step *s = steps; s < steps + e.terms.count; s++)
            if (!first || !s->has_only_low_bits) evaluate(s, first);
        if (has_witness(&e, steps)) return false;
    }
    return true;
}
