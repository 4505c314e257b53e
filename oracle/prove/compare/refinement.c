/* The claims that make up refinement: the same interface, loops that start and repeat together, no
 * new fault, the same effects and memory, and the same outputs wherever BEFORE's are defined. */
#include "comparison.h"

static bool fail(comparison *c, const char *why) {
    c->failure = why;
    return false;
}

static bool same_scalar(scalar a, scalar b) {
    return a.bits == b.bits && a.undefined == b.undefined;
}

static bool same_loop(const loop *a, const loop *b) {
    if (a->entered != b->entered || a->repeats != b->repeats || a->parent != b->parent ||
        a->values.count != b->values.count)
        return false;
    for (uint32_t i = 0; i < a->values.count; i++) {
        const carried *x = &a->values.items[i], *y = &b->values.items[i];
        if (!same_scalar(x->at_start, y->at_start) || !same_scalar(x->initial, y->initial) ||
            !same_scalar(x->next, y->next))
            return false;
    }
    return true;
}

/* Whether AFTER's faults are some of BEFORE's, in the same order. */
static bool keeps_faults(const summary *before, const summary *after) {
    const fault *old = before->faults.items;
    uint32_t next = 0;
    assay_foreach (fault, f, &after->faults) {
        while (next < before->faults.count &&
               (old[next].path != f->path || old[next].condition != f->condition ||
                old[next].loop != f->loop))
            next++;
        if (next++ == before->faults.count) return false;
    }
    return true;
}

/* Most steps change nothing that the graph shows. */
static bool are_identical(const summary *before, const summary *after) {
    if (before->memory != after->memory || before->outputs.count != after->outputs.count ||
        before->loops.count != after->loops.count)
        return false;
    for (uint32_t i = 0; i < before->outputs.count; i++) {
        const output *a = &before->outputs.items[i], *b = &after->outputs.items[i];
        if (a->name != b->name || !same_scalar(a->final, b->final)) return false;
    }
    for (uint32_t i = 0; i < before->loops.count; i++)
        if (!same_loop(&before->loops.items[i], &after->loops.items[i])) return false;
    return keeps_faults(before, after);
}

/* Anything refines such a module, and saying that it is proved would hide what is wrong with it. */
static bool is_never_defined(const summary *s) {
    assay_foreach (fault, f, &s->faults)
        if (f->path == TERM_TRUE && f->condition == TERM_TRUE) return true;
    assay_foreach (loop, l, &s->loops)
        if (l->repeats == TERM_TRUE) return true;
    return false;
}

static void list_roots(comparison *c, side *s) {
    const summary *of = s->summary;
    assay_words *roots = &s->roots;
    s->c = c;
    assay_push(c->arena, roots, of->ends);
    assay_push(c->arena, roots, of->returns);
    assay_push(c->arena, roots, of->memory);
    assay_foreach (output, o, &of->outputs) {
        assay_push(c->arena, roots, o->final.bits);
        assay_push(c->arena, roots, o->final.undefined);
    }
    assay_foreach (fault, f, &of->faults) {
        assay_push(c->arena, roots, f->path);
        assay_push(c->arena, roots, f->condition);
    }
    assay_foreach (loop, l, &of->loops) {
        assay_push(c->arena, roots, l->entered);
        assay_push(c->arena, roots, l->repeats);
    }
}

static bool same_under(comparison *c, term a, term b, term given, uint32_t scope) {
    a = prove_image(c, BEFORE, a);
    b = prove_image(c, AFTER, b);
    given = prove_image(c, BEFORE, given);
    prove_start_claim(c, scope);
    return prove_same(c, a, b, given);
}

static bool loops_run_together(comparison *c) {
    const summary *before = c->sides[BEFORE].summary, *after = c->sides[AFTER].summary;
    for (uint32_t j = 1; j <= after->loops.count; j++) {
        const loop *a = &before->loops.items[c->partners[j] - 1], *b = &after->loops.items[j - 1];
        if (!same_under(c, a->entered, b->entered, TERM_TRUE, a->parent))
            return fail(c, "a loop may be entered under another condition");
        if (!same_under(c, a->repeats, b->repeats, TERM_TRUE, c->partners[j]))
            return fail(c, "a loop may make another number of trips");
    }
    return true;
}

static scalar image_of(comparison *c, unsigned which, scalar s) {
    term bits = prove_image(c, which, s.bits);
    return (scalar){bits, prove_image(c, which, s.undefined)};
}

static bool same_outputs(comparison *c) {
    assay_map indices[2] = {{0}};
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        const summary *s = c->sides[which].summary;
        for (uint32_t i = 0; i < s->outputs.count; i++)
            *assay_map_at(c->arena, &indices[which], s->outputs.items[i].name) = i + 1;
    }
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        assay_foreach (output, o, &c->sides[which].summary->outputs) {
            uint64_t other = assay_map_get(&indices[!which], o->name);
            if ((which == AFTER && other) || (c->only_invariants && !o->is_invariant)) continue;
            scalar values[2];
            values[which] = image_of(c, which, o->final);
            values[!which] =
                other
                    ? image_of(c, !which, c->sides[!which].summary->outputs.items[other - 1].final)
                    : o->initial;
            term given = prove_image(c, BEFORE, c->sides[BEFORE].summary->returns);
            prove_start_claim(c, 0);
            if (!prove_refines_scalar(c, values[BEFORE], values[AFTER], given))
                return fail(c, c->only_invariants ? "an Invariant output may differ in its bits"
                                                  : "an output may differ");
        }
    }
    return true;
}

static bool same_memory(comparison *c) {
    const summary *before = c->sides[BEFORE].summary, *after = c->sides[AFTER].summary;
    if (c->only_invariants && !before->has_invariants_in_memory) return true;
    return same_under(c, before->memory, after->memory, before->ends, 0) ||
           fail(c, "a store or an effect may differ");
}

/* Only the doubts of the claim that fails are of use. */
static bool holds(comparison *c, bool (*claim)(comparison *)) {
    c->doubts.count = 0;
    return claim(c);
}

bool prove_refinement(comparison *c) {
    const summary *before = c->sides[BEFORE].summary, *after = c->sides[AFTER].summary;
    if (before->interface != after->interface) return fail(c, "the interface differs");
    if (is_never_defined(before)) return fail(c, "no run of the input is defined and ends");
    if (are_identical(before, after)) return true;
    if (!prove_pair_loops(c)) return fail(c, "a loop has no counterpart");
    list_roots(c, &c->sides[BEFORE]);
    list_roots(c, &c->sides[AFTER]);
    prove_match_values(c);
    return loops_run_together(c) && holds(c, same_memory) && holds(c, same_outputs) &&
           (c->only_invariants || holds(c, prove_no_new_faults));
}
