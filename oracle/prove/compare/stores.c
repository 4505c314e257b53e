/* Two states of memory are the same if their stores pair up, from the last one down. AFTER may
 * store anything where BEFORE stores an undefined value. */
#include "comparison.h"

enum { MOST_PASSED = 64, MOST_ERASING_WORK = 512 };

static unsigned width_of(const graph *g, const term_node *store) {
    return term_width(g, store->args[STORE_VALUE]);
}

static bool same_place(comparison *c, const term_node *a, const term_node *b, term given) {
    return a->args[AT_SPACE] == b->args[AT_SPACE] && a->payload == b->payload &&
           width_of(c->g, a) == width_of(c->g, b) &&
           prove_same(c, a->args[AT_ELEMENT], b->args[AT_ELEMENT], given) &&
           prove_same(c, a->args[AT_OFFSET], b->args[AT_OFFSET], given);
}

static bool commute(comparison *c, const term_node *a, const term_node *b, term given) {
    graph *g = c->g;
    term overlap =
        term_overlap(g, term_address_of(a), width_of(g, a), term_address_of(b), width_of(g, b));
    return overlap != TERM_TRUE && prove_impossible(c, term_both(g, given, overlap));
}

/* The memory without its stores to a place that is about to be overwritten. */
static term erased(comparison *c, term memory, const term_node *later, uint32_t *work) {
    graph *g = c->g;
    const term_node *node = term_at(g, memory);
    if (++*work > MOST_ERASING_WORK) return memory;
    term_spend(g, 1);
    if (node->op == TERM_CHOICE) {
        term then = erased(c, node->args[1], later, work),
             otherwise = erased(c, node->args[2], later, work);
        return term_rebuild(g, memory, (term[]){node->args[0], then, otherwise});
    }
    if (node->op != TERM_STORE) return memory;
    term args[STORE_UNDEFINED + 1];
    memcpy(args, node->args, sizeof args);
    args[AT_MEMORY] = erased(c, node->args[AT_MEMORY], later, work);
    bool is_overwritten = !memcmp(node->args + AT_SPACE, later->args + AT_SPACE,
                                  (STORE_VALUE - AT_SPACE) * sizeof(term)) &&
                          width_of(g, node) == width_of(g, later);
    return is_overwritten ? args[AT_MEMORY] : term_rebuild(g, memory, args);
}

/* Finds the store to the same place that could have come last, and takes it out of `*memory`. */
static const term_node *take_partner(comparison *c, const term_node *store, term *memory,
                                     term given) {
    graph *g = c->g;
    term passed[MOST_PASSED], below = *memory;
    uint32_t count = 0;
    while (count < MOST_PASSED && term_is(g, below, TERM_STORE) &&
           !same_place(c, store, term_at(g, below), given)) {
        passed[count++] = below;
        below = term_arg(g, below, AT_MEMORY);
    }
    const term_node *partner = term_at(g, below);
    if (count == MOST_PASSED || partner->op != TERM_STORE) return NULL;
    below = partner->args[AT_MEMORY];
    while (count--) {
        term args[STORE_UNDEFINED + 1];
        if (!commute(c, partner, term_at(g, passed[count]), given)) return NULL;
        memcpy(args, term_at(g, passed[count])->args, sizeof args);
        args[AT_MEMORY] = below;
        below = term_rebuild(g, passed[count], args);
    }
    *memory = below;
    return partner;
}

bool prove_refines_scalar(comparison *c, scalar a, scalar b, term given) {
    graph *g = c->g;
    term defined = term_unless(g, given, a.undefined), spoiled = term_both(g, defined, b.undefined);
    uint32_t outer = c->goal_depth;
    c->goal_depth = c->depth;
    bool stays_defined = prove_impossible(c, spoiled);
    bool same = stays_defined && (prove_same(c, a.bits, b.bits, given) ||
                                  (defined != given && prove_same(c, a.bits, b.bits, defined)));
    c->goal_depth = outer;
    if (!same && term_width(g, a.bits) && term_width(g, a.bits) == term_width(g, b.bits))
        prove_doubt(c, stays_defined ? term_both(g, defined, prove_difference(c, a.bits, b.bits))
                                     : spoiled);
    return same;
}

static scalar stored(const term_node *store) {
    return (scalar){store->args[STORE_VALUE], store->args[STORE_UNDEFINED]};
}

/* Looks at the choices under the stores, which may hide the partner. */
static bool by_lower_choice(comparison *c, term a, term b, term given) {
    graph *g = c->g;
    term below = b, passed[MOST_PASSED], ways[2];
    uint32_t count = 0;
    for (; count < MOST_PASSED && term_is(g, below, TERM_STORE);
         below = term_arg(g, below, AT_MEMORY))
        passed[count++] = below;
    if (!count || !term_is(g, below, TERM_CHOICE)) return false;
    for (unsigned way = 0; way < 2; way++) {
        ways[way] = term_arg(g, below, 1 + way);
        for (uint32_t i = count; i--;)
            ways[way] = term_store(g, ways[way], term_address_of(term_at(g, passed[i])),
                                   stored(term_at(g, passed[i])), term_at(g, passed[i])->payload);
    }
    return prove_same(c, a, term_choice(g, term_arg(g, below, 0), ways[0], ways[1]), given);
}

bool prove_same_stores(comparison *c, term a, term b, term given) {
    graph *g = c->g;
    if (!term_is(g, a, TERM_STORE)) return false;
    while (a != b && term_is(g, a, TERM_STORE) && term_is(g, b, TERM_STORE)) {
        const term_node *store = term_at(g, a), *partner = take_partner(c, store, &b, given);
        if (!partner) return by_lower_choice(c, a, b, given);
        if (!prove_refines_scalar(c, stored(store), stored(partner), given)) return false;
        a = store->args[AT_MEMORY];
        if (a == b) return true;
        a = erased(c, a, store, &(uint32_t){0});
        b = erased(c, b, partner, &(uint32_t){0});
    }
    if (term_is(g, a, TERM_STORE) && a != b && !term_is(g, b, TERM_CHOICE)) return false;
    return prove_same(c, a, b, given);
}
