/* Induction over the trips of paired loops. All carried values of a pair that could be equal are
 * first taken to be; those that differ at the start, or after a trip, are split off, until what is
 * left holds on every trip. Samples make the early splits, and proofs must confirm the last state.
 */
#include "comparison.h"

static const loop *loop_of(const comparison *c, unsigned which, uint32_t number) {
    return &c->sides[which].summary->loops.items[number - 1];
}

static uint32_t loop_count(const comparison *c, unsigned which) {
    return c->sides[which].summary->loops.count;
}

static bool encloses(const comparison *c, uint32_t outer, uint32_t inner) {
    while (inner > outer) inner = loop_of(c, BEFORE, inner)->parent;
    return inner == outer;
}

bool prove_loop_has_ended(const comparison *c, uint32_t number) {
    if (c->scope == ANY_SCOPE || number > loop_count(c, BEFORE)) return false;
    return number < c->scope ? !encloses(c, number, c->scope)
                             : number != c->scope && encloses(c, c->scope, number);
}

static bool has_header(const comparison *c, unsigned which, assay_id header) {
    term_spend(c->g, loop_count(c, which) / 8);
    assay_foreach (loop, l, &c->sides[which].summary->loops)
        if (l->header == header) return true;
    return false;
}

/* Ids are only a hint: any pairing that passes the checks is a proof. */
bool prove_pair_loops(comparison *c) {
    uint32_t count = loop_count(c, AFTER);
    bool keeps_ids = true;
    uint64_t *taken = assay_bits_create(c->arena, loop_count(c, BEFORE) + 1);
    c->partners = ASSAY_NEW_ARRAY(c->arena, uint32_t, count + 1);
    for (uint32_t j = 1; j <= count; j++)
        keeps_ids &= has_header(c, BEFORE, loop_of(c, AFTER, j)->header);
    for (uint32_t j = 1; j <= count; j++) {
        const loop *later = loop_of(c, AFTER, j);
        bool by_id =
            (keeps_ids || count != loop_count(c, BEFORE)) && has_header(c, BEFORE, later->header);
        for (uint32_t i = 1; i <= loop_count(c, BEFORE) && !c->partners[j]; i++) {
            const loop *earlier = loop_of(c, BEFORE, i);
            if (!assay_bit(taken, i) && earlier->parent == c->partners[later->parent] &&
                (!by_id || earlier->header == later->header))
                c->partners[j] = i;
        }
        if (!c->partners[j]) return false;
        assay_bit_set(taken, c->partners[j]);
    }
    return true;
}

static term step_of(graph *g, const carried *value, uint32_t number) {
    if (term_width(g, value->next.bits) != 32) return NO_TERM;
    term step = term_subtract(g, value->next.bits, value->at_start.bits);
    return term_at(g, step)->newest_loop < number ? step : NO_TERM;
}

static bool is_own_symbol(const graph *g, term t, uint32_t number) {
    return term_is(g, t, TERM_CARRIED) && term_at(g, t)->newest_loop == number;
}

/* Follows the roots into the loops, and makes what carried values come from roots too. */
static uint32_t mark_needed(comparison *c, unsigned which) {
    graph *g = c->g;
    side *s = &c->sides[which];
    assay_words found = {0};
    uint32_t mark = term_new_mark(g);
    for (uint32_t i = 0, seen = 0; i < s->roots.count; i++) {
        term_collect(g, s->roots.items[i], which, mark, c->arena, &found);
        for (; seen < found.count; seen++) {
            const term_node *node = term_at(g, found.items[seen]);
            uint32_t slot = (uint32_t)node->payload;
            if (node->op != TERM_CARRIED || !slot) continue;
            const carried *value =
                &loop_of(c, which, node->newest_loop)->values.items[(slot - 1) / 2];
            assay_push(c->arena, &s->roots,
                       slot % 2 ? value->initial.bits : value->initial.undefined);
            assay_push(c->arena, &s->roots, slot % 2 ? value->next.bits : value->next.undefined);
        }
    }
    return mark;
}

static bool may_be_equal(const comparison *c, const tracked *a, const tracked *b) {
    return a->loop == b->loop && !a->step && !b->step && a->value->kind == b->value->kind &&
           term_width(c->g, a->value->next.bits) == term_width(c->g, b->value->next.bits);
}

static bool is_paired(const comparison *c, uint32_t number) {
    for (uint32_t j = 1; j <= loop_count(c, AFTER); j++)
        if (c->partners[j] == number) return true;
    return false;
}

/* One memory refines another in one direction only, so BEFORE's are never merged, and AFTER's take
 * them in order. */
static uint32_t first_leader(const comparison *c, const tracked *t) {
    bool is_memory = !term_width(c->g, t->value->next.bits);
    uint32_t own = c->values.count, rank = 0;
    term_spend(c->g, own / 8);
    if (t->side == BEFORE && (is_memory || !is_paired(c, t->loop))) return own;
    assay_foreach (tracked, other, &c->values)
        rank += is_memory && other->side == AFTER && may_be_equal(c, other, t);
    for (uint32_t i = 0; i < own; i++) {
        const tracked *other = &c->values.items[i];
        if (may_be_equal(c, other, t) && (!is_memory || (other->side == BEFORE && !rank--)))
            return i;
    }
    return own;
}

static void track_undefined(comparison *c, const carried *value, uint32_t number) {
    assay_push(c->arena, &c->implications, (implication){value, number});
    *assay_map_at(c->arena, &c->sides[AFTER].carried, value->at_start.undefined) =
        c->implications.count;
}

/* A value is taken to be undefined only when those of BEFORE that it equals are. */
static void guess_implications(comparison *c) {
    assay_foreach (implication, i, &c->implications) {
        uint64_t index = assay_map_get(&c->sides[AFTER].carried, i->value->at_start.bits);
        const tracked *own =
            index && !c->values.items[index - 1].step ? &c->values.items[index - 1] : NULL;
        term_spend(c->g, c->values.count / 4);
        assay_foreach (tracked, t, &c->values)
            if (own && t->side == BEFORE && t->leader == own->leader)
                assay_push(c->arena, &i->implied, t->value);
        if (i->implied.count) continue;
        assay_push(c->arena, &i->implied, NULL);
        assay_foreach (carried, other, &loop_of(c, BEFORE, i->loop)->values)
            if (other->at_start.undefined > TERM_TRUE) assay_push(c->arena, &i->implied, other);
    }
}

static void track_values(comparison *c) {
    graph *g = c->g;
    uint32_t marks[] = {mark_needed(c, BEFORE), mark_needed(c, AFTER)};
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        for (uint32_t number = 1; number <= loop_count(c, which); number++) {
            uint32_t shared = which == BEFORE ? number : c->partners[number];
            assay_foreach (carried, value, &loop_of(c, which, number)->values) {
                term bits = value->at_start.bits, undefined = value->at_start.undefined;
                if (which == AFTER && is_own_symbol(g, undefined, number) &&
                    term_at(g, undefined)->marks[AFTER] == marks[AFTER])
                    track_undefined(c, value, shared);
                if (!is_own_symbol(g, bits, number) ||
                    term_at(g, bits)->marks[which] != marks[which])
                    continue;
                tracked t = {value, which, shared, .step = step_of(g, value, number)};
                t.leader = first_leader(c, &t);
                assay_push(c->arena, &c->values, t);
                *assay_map_at(c->arena, &c->sides[which].carried, bits) = c->values.count;
            }
        }
    }
}

/* A term that equals nothing of BEFORE's. */
static term foreign(comparison *c, term t, uint32_t number) {
    uint64_t name = assay_pair(number, t) | 1ull << CARRIED_FOREIGN_SHIFT;
    name |= (uint64_t)term_at(c->g, t)->is_float << CARRIED_FLOAT_SHIFT;
    return term_leaf(c->g, TERM_CARRIED, term_width(c->g, t), name);
}

term prove_image_of_carried(comparison *c, unsigned which, term t) {
    graph *g = c->g;
    uint32_t slot = (uint32_t)term_at(g, t)->payload, number = term_at(g, t)->newest_loop;
    if (which == AFTER) number = c->partners[number];
    if (!slot) return term_trip(g, number);
    uint64_t index = assay_map_get(&c->sides[which].carried, t);
    if (!index) return which == BEFORE ? t : foreign(c, t, number);
    if (slot % 2 == 0) {
        term all = TERM_TRUE;
        assay_foreach (const carried *, other, &c->implications.items[index - 1].implied)
            all = term_both(
                g, all, *other ? prove_image(c, BEFORE, (*other)->at_start.undefined) : TERM_FALSE);
        return all;
    }
    const tracked *own = &c->values.items[index - 1], *leader = &c->values.items[own->leader];
    if (!own->step)
        return leader->side == BEFORE ? leader->value->at_start.bits
                                      : foreign(c, leader->value->at_start.bits, number);
    term_descend(g);
    term initial = prove_image(c, which, own->value->initial.bits),
         step = prove_image(c, which, own->step);
    term_ascend(g);
    return term_add(g, initial, term_multiply(g, step, term_trip(g, number)));
}

/* The start of the first trip, or of the next. */
typedef enum moment { AT_ENTRY, AFTER_TRIP } moment;

static scalar value_at(const carried *value, moment when) {
    return when == AT_ENTRY ? value->initial : value->next;
}

static term start_claim_at(comparison *c, uint32_t number, moment when) {
    const loop *l = loop_of(c, BEFORE, number);
    term given = prove_image(c, BEFORE, when == AT_ENTRY ? l->entered : l->repeats);
    prove_start_claim(c, when == AT_ENTRY ? l->parent : number);
    return given;
}

static bool agree(comparison *c, const tracked *leader, const tracked *t) {
    for (moment when = AT_ENTRY; when <= AFTER_TRIP; when++) {
        term a = prove_image(c, leader->side, value_at(leader->value, when).bits);
        term b = prove_image(c, t->side, value_at(t->value, when).bits);
        if (a == b) continue;
        if (!c->merges) {
            if (term_width(c->g, a) && !prove_samples_agree(c, a, b, (1u << SAMPLE_COUNT) - 1))
                return false;
            continue;
        }
        term given = start_claim_at(c, t->loop, when);
        c->goal_depth = UINT16_MAX;
        bool same = prove_same(c, a, b, given) && (t->side == AFTER || prove_same(c, b, a, given));
        c->goal_depth = 0;
        if (!same) return false;
    }
    return true;
}

/* The images depend on the leaders, so those change only once all have been checked. */
static bool split_values(comparison *c) {
    uint32_t *leaders = ASSAY_RAW_ARRAY(c->arena, uint32_t, c->values.count);
    bool split = false;
    for (uint32_t i = 0; i < c->values.count; i++) {
        const tracked *t = &c->values.items[i];
        leaders[i] = t->leader;
        if (t->leader == i || agree(c, &c->values.items[t->leader], t)) continue;
        split = true;
        leaders[i] = i;
        term_spend(c->g, (i - t->leader) / 4);
        for (uint32_t k = t->leader + 1; k < i && leaders[i] == i; k++) {
            const tracked *other = &c->values.items[k];
            if (leaders[k] == k && other->leader == t->leader && agree(c, other, t)) leaders[i] = k;
        }
    }
    for (uint32_t i = 0; i < c->values.count; i++) c->values.items[i].leader = leaders[i];
    return split;
}

static bool implies(comparison *c, const implication *i, const carried *other) {
    for (moment when = AT_ENTRY; when <= AFTER_TRIP; when++) {
        term excuse = other ? prove_image(c, BEFORE, value_at(other, when).undefined) : TERM_FALSE;
        term spoiled =
            term_unless(c->g, prove_image(c, AFTER, value_at(i->value, when).undefined), excuse);
        term given = start_claim_at(c, i->loop, when);
        c->solver_waits = true;
        if (!prove_impossible(c, term_both(c->g, given, spoiled))) return false;
    }
    return true;
}

static assay_words *check_implications(comparison *c) {
    assay_words *failed = ASSAY_NEW_ARRAY(c->arena, assay_words, c->implications.count);
    for (uint32_t i = 0; i < c->implications.count; i++) {
        const implication *own = &c->implications.items[i];
        for (uint32_t k = 0; k < own->implied.count; k++)
            if (!implies(c, own, own->implied.items[k])) assay_push(c->arena, &failed[i], k);
    }
    return failed;
}

static bool drop_implications(comparison *c, assay_words *failed) {
    bool dropped = false;
    for (uint32_t i = 0; i < c->implications.count; i++) {
        implication *own = &c->implications.items[i];
        dropped |= failed[i].count;
        while (failed[i].count) {
            const carried *last = assay_pop(&own->implied);
            own->implied.items[assay_pop(&failed[i])] = last;
        }
    }
    return dropped;
}

void prove_match_values(comparison *c) {
    if (loop_count(c, BEFORE)) {
        track_values(c);
        do prove_start_sweep(c, false);
        while (split_values(c));
        guess_implications(c);
    }
    for (bool changed = true; changed;) {
        prove_start_sweep(c, true);
        assay_words *failed = check_implications(c);
        changed = split_values(c);
        changed |= drop_implications(c, failed);
    }
    c->doubts.count = 0;
}
