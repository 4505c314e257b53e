/* Simplifies a term under a condition: choices that it decides, and terms that it says equal a
 * constant. Memory and group operations are left whole. */
#include "comparison.h"

typedef struct assumption {
    comparison *c;
    term given;
    term oldest_known; /* of the terms that equal a constant */
    term_rewriter rewriter;
} assumption;

static bool keeps(void *user, term t) {
    const assumption *a = user;
    const term_node *node = term_at(a->c->g, t);
    if (!node->width || node->op == TERM_CONSTANT) return true;
    return node->width != WIDTH_BOOL && !(node->traits & TRAIT_CHOICE) && t < a->oldest_known;
}

static term decided(graph *g, term condition, term given) {
    term both = term_both(g, given, condition);
    return both == TERM_FALSE ? TERM_FALSE : both == given ? TERM_TRUE : NO_TERM;
}

static term finish(void *user, term original, term rebuilt) {
    assumption *a = user;
    graph *g = a->c->g;
    a->c->fuel--;
    if (term_width(g, original) != WIDTH_BOOL) return rebuilt;
    term known = decided(g, original, a->given);
    if (!known && rebuilt != original) known = decided(g, rebuilt, a->given);
    return known ? known : rebuilt;
}

static void learn_constants(assumption *a) {
    graph *g = a->c->g;
    for (term rest = a->given; rest > TERM_TRUE;) {
        term_branches first = term_branches_of(g, rest);
        const term_node *atom = term_at(g, first.atom);
        if (first.then != TERM_FALSE && first.otherwise != TERM_FALSE) return;
        rest = first.then == TERM_FALSE ? first.otherwise : first.then;
        if (first.then == TERM_FALSE || atom->op != TERM_EQUAL ||
            !term_is(g, atom->args[1], TERM_CONSTANT))
            continue;
        *assay_map_at(a->c->arena, &a->rewriter.images, atom->args[0]) = atom->args[1];
        a->oldest_known = ASSAY_MIN(a->oldest_known, atom->args[0]);
    }
}

term prove_assuming(comparison *c, term t, term given) {
    if (given <= TERM_TRUE) return t;
    uint64_t *number = assay_map_at(c->arena, &c->assumptions, given);
    if (!*number) {
        assumption *a = ASSAY_NEW(c->arena, assumption);
        *a = (assumption){c, given, UINT32_MAX, {c->g, c->arena, a, keeps, finish}};
        assay_push(c->arena, &c->rewriters, &a->rewriter);
        *number = c->rewriters.count;
        learn_constants(a);
    }
    return term_rewrite(c->rewriters.items[*number - 1], t);
}
