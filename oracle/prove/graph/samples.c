/* Each term's values on a few made-up inputs. Terms whose samples differ are not worth trying to
 * prove equal; samples that agree prove nothing. */
#include "graph.h"

#include <math.h>

static uint64_t sample_of(const graph *g, term t, unsigned sample) {
    return term_at(g, t)->samples[sample];
}

/* Without the bits that regrouping may change, if it looks like a float. */
static uint64_t coarse(const graph *g, term t, unsigned sample) {
    unsigned width = term_width(g, t), noise = width == 64 ? 44 : width == 32 ? 16 : 6;
    uint64_t bits = sample_of(g, t, sample);
    if (width >= 16 && bits == term_sign_bit(width)) return 0;
    return width >= 16 && bits >> (width - 5) ? bits >> noise : bits;
}

static uint64_t made_up(const term_node *node, uint64_t seed, unsigned sample) {
    static const uint64_t integer_limits[SAMPLE_COUNT] = {4, 16, 1024, UINT64_MAX};
    uint64_t random = assay_random(&seed);
    if (node->width == WIDTH_NONE) return random;
    if (node->most < term_ones(node->width)) return random % (node->most + 1);
    if (!node->is_float || node->width < 16) return random % integer_limits[sample];
    double size = 0.25 + (double)(random >> 40) * 0x1p-24;
    return term_bits_of_real(sample % 2 && random & 1 ? -size : size, node->width);
}

static uint64_t uninterpreted(const graph *g, const term_node *node, unsigned sample) {
    uint64_t seed = assay_hash(assay_hash(sample + 1, node->op), node->payload);
    bool is_access = node->op == TERM_LOAD || node->op == TERM_STORE;
    uint32_t first = is_access ? AT_SPACE : node->op == TERM_GROUP ? GROUP_OPERANDS : 0;
    for (uint32_t i = first; i < node->count; i++) {
        term t = node->args[i];
        if (is_access && i == STORE_UNDEFINED) break;
        seed = assay_hash(seed, is_access && i == AT_OFFSET ? sample_of(g, t, sample)
                                                            : coarse(g, t, sample));
    }
    /* By a sum, so that the order of stores does not show. */
    if (node->op == TERM_STORE) return seed + sample_of(g, node->args[AT_MEMORY], sample);
    return made_up(node, seed, sample);
}

/* A load sees a recent store that happens to be to its place. */
static uint64_t loaded(const graph *g, const term_node *load, unsigned sample) {
    enum { MOST_STORES = 16 };
    const term_node *store = term_at(g, load->args[AT_MEMORY]);
    for (unsigned i = 0; i < MOST_STORES && store->op == TERM_STORE; i++) {
        if (store->args[AT_SPACE] == load->args[AT_SPACE] &&
            sample_of(g, store->args[AT_OFFSET], sample) ==
                sample_of(g, load->args[AT_OFFSET], sample))
            return sample_of(g, store->args[STORE_VALUE], sample);
        store = term_at(g, store->args[AT_MEMORY]);
    }
    return uninterpreted(g, load, sample);
}

/* From the samples that its arguments have. */
static uint64_t evaluate(const graph *g, const term_node *node, unsigned sample) {
    uint64_t args[2] = {0}, result;
    switch (node->op) {
    case TERM_CONSTANT: return node->payload;
    case TERM_LOAD: return loaded(g, node, sample);
    case TERM_IF:
    case TERM_CHOICE:
        return sample_of(g, node->args[sample_of(g, node->args[0], sample) ? 1 : 2], sample);
    case TERM_SUM:
        result = node->payload;
        for (uint32_t i = 0; i < node->count; i += 2)
            result += sample_of(g, node->args[i], sample) * sample_of(g, node->args[i + 1], sample);
        return result;
    case TERM_PRODUCT:
        result = 1;
        for (uint32_t i = 0; i < node->count; i++) result *= sample_of(g, node->args[i], sample);
        return result;
    default: break;
    }
    if (node->op > TERM_IS_INFINITE) return uninterpreted(g, node, sample);
    for (uint32_t i = 0; i < ASSAY_MIN(node->count, 2u); i++)
        args[i] = sample_of(g, node->args[i], sample);
    unsigned from = term_width(g, node->args[0]);
    result = term_compute(node->op, node->width, from, node->payload, args);
    /* Outside its domain a function is undefined, and a NaN would make all that follows alike. */
    if (node->op == TERM_FUNCTION && isnan(term_real_of_bits(result, node->width))) {
        args[0] &= ~term_sign_bit(from);
        result = term_compute(node->op, node->width, from, node->payload, args);
    }
    return result;
}

const uint64_t *term_samples(graph *g, term t) {
    uint32_t base = g->stack.count;
    if (!term_at(g, t)->sampled) assay_push(g->arena, &g->stack, t);
    while (g->stack.count > base) {
        uint32_t height = g->stack.count;
        term_node *node = term_at(g, assay_last(&g->stack));
        for (uint32_t i = 0; i < node->count; i++)
            if (!term_at(g, node->args[i])->sampled) assay_push(g->arena, &g->stack, node->args[i]);
        if (g->stack.count > height) continue;
        uint64_t mask = node->width ? term_ones(node->width) : UINT64_MAX;
        for (unsigned sample = 0; sample < SAMPLE_COUNT && !node->sampled; sample++)
            node->samples[sample] = evaluate(g, node, sample) & mask;
        node->sampled = true;
        g->stack.count--;
    }
    return term_at(g, t)->samples;
}

bool term_samples_close(const graph *g, term a, term b, unsigned sample, bool as_reals) {
    const term_node *first = term_at(g, a), *second = term_at(g, b);
    if (first->samples[sample] == second->samples[sample]) return true;
    if (first->width < 16 || !(first->is_float || second->is_float)) return false;
    double x = term_real_of_bits(first->samples[sample], first->width);
    double y = term_real_of_bits(second->samples[sample], first->width);
    if (!as_reals) return isnan(x) && isnan(y);
    if (!isfinite(x) || !isfinite(y)) return true;
    double tolerance = first->width == 16 ? 0x1p-5 : 0x1p-10;
    return fabs(x - y) <= tolerance * (fabs(x) + fabs(y) + 0x1p-6);
}
