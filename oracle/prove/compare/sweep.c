/* Rewrites AFTER from the inputs upward. A term that BEFORE lacks is replaced by one of BEFORE's
 * that has the same samples, if the two can be shown equal, so each difference is proved once and
 * in its own small neighbourhood, and all that follows it is then shared. */
#include "comparison.h"

enum { MOST_CANDIDATES = 4, FUEL_OF_MERGE = 20000, FUEL_OF_CLAIM = 200000 };

static bool keeps(void *user, term t) {
    const side *s = user;
    const comparison *c = s->c;
    const term_node *node = term_at(c->g, t);
    if (node->newest_loop || (c->allows_reals && node->traits & TRAIT_FLOAT)) return false;
    return !c->merges || s == &c->sides[BEFORE] || prove_is_of(c, t, BEFORE);
}

static bool arguments_agree(comparison *c, const term_node *a, const term_node *b) {
    unsigned all = (1u << SAMPLE_COUNT) - 1;
    if (!prove_same_operation(a, b)) return false;
    term margin = prove_margin(c, a);
    if (margin && prove_samples_agree(c, margin, prove_margin(c, b), all)) return true;
    bool agree = true;
    for (uint32_t i = 0; i < a->count && agree; i++)
        agree = prove_samples_agree(c, a->args[i], b->args[i], all);
    return agree || (term_commutes(a) && prove_samples_agree(c, a->args[0], b->args[1], all) &&
                     prove_samples_agree(c, a->args[1], b->args[0], all));
}

/* A condition's own samples say too little. */
static bool looks_the_same(comparison *c, term a, term b) {
    const term_node *old = term_at(c->g, a), *new = term_at(c->g, b);
    if (old->width != new->width) return false;
    if (new->width == WIDTH_BOOL) return arguments_agree(c, old, new);
    return prove_samples_agree(c, a, b, (1u << SAMPLE_COUNT) - 1);
}

static bool is_always_same(comparison *c, term candidate, term t) {
    comparison claim = *c;
    c->scope = ANY_SCOPE;
    c->fuel = FUEL_OF_MERGE;
    c->depth = c->splits = 0;
    c->solver_waits = false;
    bool same = term_width(c->g, t) == WIDTH_BOOL ? prove_congruent(c, candidate, t, TERM_TRUE)
                                                  : prove_same(c, candidate, t, TERM_TRUE);
    c->scope = claim.scope;
    c->fuel = claim.fuel;
    c->depth = claim.depth;
    c->splits = claim.splits;
    c->solver_waits = claim.solver_waits;
    c->doubts.count = claim.doubts.count;
    return same;
}

/* Closeness is not transitive. Once merged, the term would pass for any of BEFORE's that equals the
 * candidate, though that one may have had no constant to round. */
static bool is_close_to_its_equals(comparison *c, term candidate, term t) {
    term_spend(c->g, c->terms.count / 8);
    assay_foreach (term, other, &c->terms) {
        if (*other == candidate || !looks_the_same(c, *other, candidate)) continue;
        if (!is_always_same(c, *other, t) && is_always_same(c, *other, candidate)) return false;
    }
    return true;
}

static bool can_merge(comparison *c, term candidate, term t) {
    uint32_t roundings = c->roundings;
    return is_always_same(c, candidate, t) &&
           (c->roundings == roundings || is_close_to_its_equals(c, candidate, t));
}

static term merged(comparison *c, term t) {
    const term_node *node = term_at(c->g, t);
    if (prove_is_of(c, t, BEFORE) || node->op == TERM_IF || node->op == TERM_CONSTANT) return t;
    uint32_t tries = 0;
    term_spend(c->g, c->orphans.count / 8);
    /* One with the same operation is the likelier. */
    for (unsigned pass = 0; pass < 2; pass++) {
        assay_foreach (term, candidate, &c->orphans) {
            if (term_is(c->g, *candidate, node->op) == pass || !looks_the_same(c, *candidate, t))
                continue;
            if (can_merge(c, *candidate, t)) return *candidate;
            if (++tries == MOST_CANDIDATES) return t;
        }
    }
    return t;
}

static term finish(void *user, term original, term rebuilt) {
    side *s = user;
    comparison *c = s->c;
    unsigned which = s == &c->sides[AFTER];
    if (term_is(c->g, original, TERM_CARRIED)) return prove_image_of_carried(c, which, original);
    if (c->allows_reals) {
        term loose = term_loosen(c->g, rebuilt);
        c->used_reals |= loose != rebuilt;
        rebuilt = loose;
    }
    return which == AFTER && c->merges ? merged(c, rebuilt) : rebuilt;
}

term prove_image(comparison *c, unsigned which, term t) {
    return term_rewrite(&c->sides[which].rewriter, t);
}

static void find_orphans(comparison *c) {
    assay_words terms[2] = {{0}};
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        c->marks[which] = term_new_mark(c->g);
        assay_foreach (term, root, &c->sides[which].roots)
            term_collect(c->g, prove_image(c, which, *root), which, c->marks[which], c->arena,
                         &terms[which]);
    }
    c->terms = terms[BEFORE];
    c->orphans.count = 0;
    assay_foreach (term, t, &terms[BEFORE]) {
        const term_node *node = term_at(c->g, *t);
        if (!prove_is_of(c, *t, AFTER) && node->op != TERM_IF && node->op != TERM_CONSTANT)
            assay_push(c->arena, &c->orphans, *t);
    }
    term_sort(&c->orphans);
}

void prove_start_sweep(comparison *c, bool merges) {
    c->merges = false;
    c->faults = NULL;
    c->answers = c->assumptions = (assay_map){0};
    for (side *s = c->sides; s <= &c->sides[AFTER]; s++)
        s->rewriter = (term_rewriter){c->g, c->arena, s, keeps, finish};
    if (!merges) return;
    find_orphans(c);
    c->merges = true;
    c->sides[AFTER].rewriter.images = (assay_map){0};
}

void prove_start_claim(comparison *c, uint32_t scope) {
    c->scope = scope;
    c->fuel = FUEL_OF_CLAIM;
    c->depth = c->splits = 0;
    c->solver_waits = false;
}
