/* Integer sums and products are polynomials modulo 2^width, sorted by term. One that would grow
 * past a limit keeps its operands whole, as atoms. */
#include "graph.h"

enum { MOST_ADDENDS = 32, MOST_FACTORS = 8 };

typedef struct sum {
    uint64_t constant;
    uint32_t count;
    struct addend {
        term product;
        uint64_t factor;
    } addends[2 * MOST_ADDENDS];
} sum;

static void add_product(sum *s, term product, uint64_t factor) {
    uint32_t i = 0;
    while (i < s->count && s->addends[i].product < product) i++;
    if (i == s->count || s->addends[i].product != product) {
        if (i < s->count)
            memmove(&s->addends[i + 1], &s->addends[i], (s->count - i) * sizeof s->addends[0]);
        s->count++;
        s->addends[i].product = product;
        s->addends[i].factor = 0;
    }
    s->addends[i].factor += factor;
}

static void add_term(const graph *g, sum *s, term t, uint64_t factor) {
    const term_node *node = term_at(g, t);
    if (node->op != TERM_SUM && node->op != TERM_CONSTANT) {
        add_product(s, t, factor);
        return;
    }
    s->constant += node->payload * factor;
    for (uint32_t i = 0; i < node->count; i += 2)
        add_product(s, node->args[i + 1], term_at(g, node->args[i])->payload * factor);
}

static void start(sum *s) { s->constant = s->count = 0; }

static void drop_zeros(sum *s, unsigned width) {
    uint32_t kept = 0;
    s->constant &= term_ones(width);
    for (uint32_t i = 0; i < s->count; i++) {
        uint64_t factor = s->addends[i].factor & term_ones(width);
        s->addends[kept].product = s->addends[i].product;
        s->addends[kept].factor = factor;
        kept += factor != 0;
    }
    s->count = kept;
}

static term finish(graph *g, sum *s, unsigned width) {
    drop_zeros(s, width);
    if (!s->count) return term_constant(g, width, s->constant);
    if (s->count == 1 && !s->constant && s->addends[0].factor == 1) return s->addends[0].product;
    term args[2 * MOST_ADDENDS];
    for (uint32_t i = 0; i < s->count; i++) {
        args[2 * i] = term_constant(g, width, s->addends[i].factor);
        args[2 * i + 1] = s->addends[i].product;
    }
    return term_intern(g, TERM_SUM, width, s->constant, args, 2 * s->count);
}

term term_add_scaled(graph *g, term a, uint64_t factor, term b) {
    unsigned width = term_width(g, a);
    uint64_t first, second;
    if (term_is_constant(g, b, &second)) {
        if (!second) return a;
        if (term_is_constant(g, a, &first)) return term_constant(g, width, first + factor * second);
    }
    if (factor == 1 && term_is_constant(g, a, &first) && !first) return b;
    sum s;
    start(&s);
    add_term(g, &s, a, 1);
    add_term(g, &s, b, factor);
    drop_zeros(&s, width);
    if (s.count > MOST_ADDENDS) {
        start(&s);
        add_product(&s, a, 1);
        add_product(&s, b, factor);
    }
    return finish(g, &s, width);
}

static uint32_t insert_sorted(term *factors, uint32_t count, term factor) {
    uint32_t i = count;
    for (; i && factors[i - 1] > factor; i--) factors[i] = factors[i - 1];
    factors[i] = factor;
    return count + 1;
}

static uint32_t factor_count(const graph *g, term t) {
    return term_is(g, t, TERM_PRODUCT) ? term_at(g, t)->count : 1;
}

static term product_of(graph *g, term a, term b) {
    term factors[MOST_FACTORS], operands[] = {a, b};
    uint32_t count = 0;
    bool flat = factor_count(g, a) + factor_count(g, b) <= MOST_FACTORS;
    for (uint32_t k = 0; k < 2; k++) {
        const term_node *node = term_at(g, operands[k]);
        if (flat && node->op == TERM_PRODUCT)
            for (uint32_t i = 0; i < node->count; i++)
                count = insert_sorted(factors, count, node->args[i]);
        else
            count = insert_sorted(factors, count, operands[k]);
    }
    return term_intern(g, TERM_PRODUCT, term_width(g, a), 0, factors, count);
}

term term_multiply(graph *g, term a, term b) {
    uint64_t bits;
    if (term_is_constant(g, a, &bits)) return term_scale(g, b, bits);
    if (term_is_constant(g, b, &bits)) return term_scale(g, a, bits);
    sum x, y, result;
    start(&x);
    start(&y);
    start(&result);
    add_term(g, &x, a, 1);
    add_term(g, &y, b, 1);
    if (x.count * y.count + x.count + y.count > MOST_ADDENDS) return product_of(g, a, b);
    result.constant = x.constant * y.constant;
    for (uint32_t j = 0; j < y.count; j++)
        add_product(&result, y.addends[j].product, y.addends[j].factor * x.constant);
    for (uint32_t i = 0; i < x.count; i++) {
        add_product(&result, x.addends[i].product, x.addends[i].factor * y.constant);
        for (uint32_t j = 0; j < y.count; j++)
            add_product(&result, product_of(g, x.addends[i].product, y.addends[j].product),
                        x.addends[i].factor * y.addends[j].factor);
    }
    return finish(g, &result, term_width(g, a));
}
