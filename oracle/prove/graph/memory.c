/* A state of memory is a chain of stores on top of blank memory, a choice, or an effect that may
 * have changed anything. Stores that cannot overlap are kept sorted, and one that is overwritten
 * is dropped, so their order in the module does not show. */
#include "graph.h"

enum { MOST_STORES_PASSED = 128 };

unsigned term_bytes_of(unsigned width) { return width >= 8 ? width / 8 : 4; }

static bool spaces_may_overlap(const graph *g, term a, term b) {
    uint64_t x = term_at(g, a)->payload, y = term_at(g, b)->payload;
    return x & y & SPACE_ALIASED || ((x | y) & SPACE_PHYSICAL && x & y & SPACE_BUFFER);
}

/* The constant part of an offset. */
static uint64_t displacement(const graph *g, term offset) {
    const term_node *node = term_at(g, offset);
    return node->op == TERM_SUM || node->op == TERM_CONSTANT ? node->payload : 0;
}

/* Whether the two differ by a constant. */
static bool same_base(const graph *g, term a, term b) {
    const term_node *x = term_at(g, a), *y = term_at(g, b);
    if (a == b || (x->op == TERM_CONSTANT && y->op == TERM_CONSTANT)) return true;
    if (x->op == TERM_SUM && y->op == TERM_SUM)
        return x->count == y->count && !memcmp(x->args, y->args, x->count * sizeof(term));
    const term_node *sum = x->op == TERM_SUM ? x : y;
    return sum->op == TERM_SUM && sum->count == 2 && term_at(g, sum->args[0])->payload == 1 &&
           sum->args[1] == (sum == x ? b : a);
}

static bool are_apart(const graph *g, term_address a, unsigned a_width, term_address b,
                      unsigned b_width) {
    if (a.space != b.space) return !spaces_may_overlap(g, a.space, b.space);
    if (a.element != b.element) return false;
    unsigned width = term_width(g, a.offset);
    if (!same_base(g, a.offset, b.offset)) return false;
    uint64_t gap = displacement(g, b.offset) - displacement(g, a.offset);
    return (gap & term_ones(width)) >= term_bytes_of(a_width) &&
           ((0 - gap) & term_ones(width)) >= term_bytes_of(b_width);
}

term term_overlap(graph *g, term_address a, unsigned a_width, term_address b, unsigned b_width) {
    if (are_apart(g, a, a_width, b, b_width)) return TERM_FALSE;
    if (a.space != b.space || a.element != b.element) return TERM_TRUE;
    unsigned width = term_width(g, a.offset);
    unsigned a_bytes = term_bytes_of(a_width), b_bytes = term_bytes_of(b_width);
    unsigned zeros = ASSAY_MIN(term_at(g, a.offset)->low_zeros, term_at(g, b.offset)->low_zeros);
    if (a_bytes == b_bytes && zeros >= (unsigned)__builtin_ctz(a_bytes))
        return term_binary(g, TERM_EQUAL, a.offset, b.offset);
    term last_of_b = term_add(g, b.offset, term_constant(g, width, b_bytes - 1));
    return term_binary(g, TERM_ULESS, term_subtract(g, last_of_b, a.offset),
                       term_constant(g, width, a_bytes + b_bytes - 1));
}

static unsigned stored_width(const graph *g, const term_node *store) {
    return term_width(g, store->args[STORE_VALUE]);
}

static bool writes_exactly(const graph *g, const term_node *store, term_address at,
                           unsigned width) {
    return store->args[AT_SPACE] == at.space && store->args[AT_ELEMENT] == at.element &&
           store->args[AT_OFFSET] == at.offset && stored_width(g, store) == width;
}

static scalar unresolved_load(graph *g, term memory, term_address at, unsigned width,
                              uint64_t flags) {
    const term_node *node = term_at(g, memory);
    bool is_blank = node->op == TERM_BLANK;
    if (is_blank && node->payload != BLANK_OUTSIDE)
        return (scalar){term_constant(g, width, 0),
                        node->payload == BLANK_ZERO ? TERM_FALSE : TERM_TRUE};
    term load =
        term_intern(g, TERM_LOAD, width, flags, TERM_LIST(memory, at.space, at.element, at.offset));
    if (is_blank && !(term_at(g, at.space)->payload & SPACE_STARTS_UNDEFINED))
        return (scalar){load, TERM_FALSE};
    return (scalar){load,
                    term_hazard(g, HAZARD_UNWRITTEN, width, term_at(g, load)->args, STORE_VALUE)};
}

static scalar load_from_choice(graph *g, term memory, term_address at, unsigned width,
                               uint64_t flags) {
    term key = term_intern(g, TERM_RECORD, width, flags,
                           TERM_LIST(memory, at.space, at.element, at.offset));
    uint64_t known = assay_map_get(&g->reads, key);
    if (known) return (scalar){(term)(known >> 32), (term)known};
    const term_node *choice = term_at(g, memory);
    term_descend(g);
    scalar then = term_load(g, choice->args[1], at, width, flags);
    scalar otherwise = term_load(g, choice->args[2], at, width, flags);
    term_ascend(g);
    term bits = term_choice(g, choice->args[0], then.bits, otherwise.bits);
    term undefined = term_if(g, choice->args[0], then.undefined, otherwise.undefined);
    *assay_map_at(g->arena, &g->reads, key) = assay_pair(bits, undefined);
    return (scalar){bits, undefined};
}

scalar term_load(graph *g, term memory, term_address at, unsigned width, uint64_t flags) {
    if (term_at(g, at.space)->payload & SPACE_READ_ONLY)
        memory = term_leaf(g, TERM_BLANK, WIDTH_NONE, BLANK_OUTSIDE);
    for (;; memory = term_arg(g, memory, AT_MEMORY)) {
        const term_node *last = term_at(g, memory);
        term_spend(g, 1);
        if (last->op == TERM_OPAQUE && last->payload & OPAQUE_WRITES_NO_VARIABLE) continue;
        if (last->op != TERM_STORE) break;
        if (writes_exactly(g, last, at, width))
            return (scalar){last->args[STORE_VALUE], last->args[STORE_UNDEFINED]};
        if (!are_apart(g, at, width, term_address_of(last), stored_width(g, last))) break;
    }
    if (term_is(g, memory, TERM_CHOICE)) return load_from_choice(g, memory, at, width, flags);
    return unresolved_load(g, memory, at, width, flags);
}

term term_load_past_store(graph *g, term load) {
    const term_node *node = term_at(g, load);
    if (node->op != TERM_LOAD || !term_is(g, node->args[AT_MEMORY], TERM_STORE)) return NO_TERM;
    const term_node *store = term_at(g, node->args[AT_MEMORY]);
    term_address at = term_address_of(node), written = term_address_of(store);
    if (at.space != written.space || at.element != written.element ||
        stored_width(g, store) != node->width)
        return NO_TERM;
    term same_place = term_binary(g, TERM_EQUAL, at.offset, written.offset);
    if (term_overlap(g, at, node->width, written, node->width) != same_place) return NO_TERM;
    term earlier = term_load(g, store->args[AT_MEMORY], at, node->width, node->payload).bits;
    term_at(g, earlier)->is_float |= node->is_float && term_is(g, earlier, TERM_LOAD);
    return term_choice(g, same_place, store->args[STORE_VALUE], earlier);
}

static bool sorts_before(const graph *g, term_address a, term_address b) {
    if (a.space != b.space) return a.space < b.space;
    unsigned width = term_width(g, a.offset);
    uint64_t gap = displacement(g, b.offset) - displacement(g, a.offset);
    return term_signed(gap & term_ones(width), width) > 0;
}

static term store_again(graph *g, const term_node *store, term memory) {
    term args[STORE_UNDEFINED + 1];
    memcpy(args, store->args, sizeof args);
    args[AT_MEMORY] = memory;
    return term_intern(g, TERM_STORE, WIDTH_NONE, store->payload, args, ASSAY_COUNT(args));
}

/* A load keeps the state that it read, so an overwritten store can go whatever came between. */
static term without_store(graph *g, term memory, term_address at, unsigned width) {
    const term_node *passed[MOST_STORES_PASSED];
    uint32_t count = 0;
    for (term below = memory; count < MOST_STORES_PASSED && term_is(g, below, TERM_STORE);) {
        const term_node *store = term_at(g, below);
        below = store->args[AT_MEMORY];
        if (writes_exactly(g, store, at, width)) {
            while (count) below = store_again(g, passed[--count], below);
            return below;
        }
        passed[count++] = store;
    }
    term_spend(g, count / 4);
    return memory;
}

term term_store(graph *g, term memory, term_address at, scalar value, uint64_t flags) {
    unsigned width = term_width(g, value.bits);
    const term_node *passed[MOST_STORES_PASSED];
    uint32_t count = 0;
    memory = without_store(g, memory, at, width);
    while (count < MOST_STORES_PASSED && term_is(g, memory, TERM_STORE)) {
        const term_node *store = term_at(g, memory);
        term_address other = term_address_of(store);
        if (!are_apart(g, at, width, other, stored_width(g, store)) || !sorts_before(g, at, other))
            break;
        passed[count++] = store;
        memory = store->args[AT_MEMORY];
    }
    memory = term_intern(
        g, TERM_STORE, WIDTH_NONE, flags,
        TERM_LIST(memory, at.space, at.element, at.offset, value.bits, value.undefined));
    while (count) memory = store_again(g, passed[--count], memory);
    return memory;
}
