/* Wherever AFTER has a fault, BEFORE must have had one. */
#include "comparison.h"

enum { MOST_COMBINED = 16 };

typedef struct excuses {
    fault *faults;      /* BEFORE's, as images */
    uint32_t *same;     /* by index: 1 + the previous one with the same condition */
    assay_map last;     /* by condition */
    assay_map in_after; /* the conditions that AFTER has too */
} excuses;

/* One that comes after a loop happens only on its last trip. */
uint32_t prove_faults_in_scope(const comparison *c, uint32_t scope) {
    const summary *before = c->sides[BEFORE].summary;
    if (scope == ANY_SCOPE) return 0;
    return scope ? before->loops.items[scope - 1].faults_end : before->faults.count;
}

static bool is_precise(void *user, term t) {
    const term_node *node = term_at(user, t);
    return !(node->traits & TRAIT_IMPRECISE) || (node->op != TERM_IF && node->op != TERM_HAZARD) ||
           (node->op == TERM_HAZARD && term_hazard_kind(node) != HAZARD_IMPRECISE);
}

static term without_imprecision(void *user, term original, term rebuilt) {
    return term_is(user, original, TERM_HAZARD) ? TERM_FALSE : rebuilt;
}

/* To branch on a value of relaxed precision is a fault only so that AFTER may not start to. It does
 * not excuse anything else. */
const fault *prove_faults_of_before(comparison *c) {
    const summary *before = c->sides[BEFORE].summary;
    if (c->faults) return c->faults;
    term_rewriter precise = {c->g, c->arena, c->g, is_precise, without_imprecision};
    fault *faults = ASSAY_RAW_ARRAY(c->arena, fault, before->faults.count);
    for (uint32_t i = 0; i < before->faults.count; i++) {
        faults[i] = before->faults.items[i];
        faults[i].path = prove_image(c, BEFORE, faults[i].path);
        faults[i].condition = term_rewrite(&precise, prove_image(c, BEFORE, faults[i].condition));
    }
    return c->faults = faults;
}

static const term_node *leading_atom(const graph *g, term condition) {
    return term_at(g, condition <= TERM_TRUE ? condition : term_branches_of(g, condition).atom);
}

static bool are_akin(const graph *g, term a, term b) {
    const term_node *x = leading_atom(g, a), *y = leading_atom(g, b);
    if (x->op == TERM_HAZARD || y->op == TERM_HAZARD)
        return x->op == y->op && x->payload == y->payload;
    return true;
}

/* Takes away from `open` the paths on which a fault of another form is the same one. */
static term after_similar_faults(comparison *c, const excuses *e, term open, term condition,
                                 bool orphans) {
    graph *g = c->g;
    for (uint32_t i = 0;
         i < prove_faults_in_scope(c, c->scope) && open != TERM_FALSE && c->fuel > 0; i++) {
        const fault *f = &e->faults[i];
        term_spend(g, 1);
        if (f->condition <= TERM_FALSE ||
            (assay_map_get(&e->in_after, f->condition) == 0) != orphans)
            continue;
        if (f->condition != TERM_TRUE && !are_akin(g, f->condition, condition)) continue;
        term both = term_both(g, open, f->path);
        c->solver_waits = true;
        c->depth++;
        if (both != TERM_FALSE && prove_impossible(c, term_unless(g, both, f->condition)))
            open = term_unless(g, open, f->path);
        c->depth--;
    }
    return open;
}

/* The paths may differ in form, or several faults together may cover it. */
static bool is_covered(comparison *c, const excuses *e, term open, term condition) {
    graph *g = c->g;
    uint32_t combined = 0;
    c->solver_waits = false;
    if (prove_impossible(c, open)) return true;
    for (uint32_t i = 0; i < prove_faults_in_scope(c, c->scope) && combined < MOST_COMBINED; i++) {
        const fault *f = &e->faults[i];
        if (f->condition == TERM_FALSE || assay_map_get(&e->in_after, f->condition) ||
            !are_akin(g, f->condition, condition) || term_both(g, open, f->path) == TERM_FALSE)
            continue;
        open = term_unless(g, open, term_both(g, f->path, f->condition));
        combined++;
    }
    return combined && prove_impossible(c, open);
}

static bool is_excused(comparison *c, const excuses *e, const fault *f) {
    graph *g = c->g;
    term condition = prove_image(c, AFTER, f->condition), open = prove_image(c, AFTER, f->path);
    prove_start_claim(c, f->loop ? c->partners[f->loop] : 0);
    if (condition == TERM_FALSE) return true;
    uint32_t usable = prove_faults_in_scope(c, c->scope);
    for (uint64_t i = assay_map_get(&e->last, condition); i && open != TERM_FALSE;
         i = e->same[i - 1])
        if (i <= usable) open = term_unless(g, open, e->faults[i - 1].path);
    open = term_both(g, open, condition);
    if (open == TERM_FALSE) return true;
    c->solver_waits = true;
    if (prove_impossible(c, open)) return true;
    open = after_similar_faults(c, e, open, condition, true);
    open = after_similar_faults(c, e, open, condition, false);
    if (is_covered(c, e, open, condition)) return true;
    prove_doubt(c, open);
    return false;
}

static const char *kind_of(const graph *g, term condition) {
    const term_node *atom = leading_atom(g, condition);
    if (atom->op != TERM_HAZARD) return "have undefined behaviour";
    switch (term_hazard_kind(atom)) {
    case HAZARD_UNBOUND: return "use a descriptor";
    case HAZARD_BAD_INDEX:
    case HAZARD_BAD_ACCESS: return "be out of range";
    case HAZARD_DIVERGES:
    case HAZARD_UNMARKED: return "not be uniform";
    case HAZARD_READ_RACE:
    case HAZARD_WRITE_RACE: return "race";
    case HAZARD_MISALIGNED:
    case HAZARD_PROMISE: return "break a promise";
    case HAZARD_IMPRECISE: return "depend on relaxed precision";
    default: return "have undefined behaviour";
    }
}

bool prove_no_new_faults(comparison *c) {
    const summary *before = c->sides[BEFORE].summary, *after = c->sides[AFTER].summary;
    excuses e = {ASSAY_RAW_ARRAY(c->arena, fault, before->faults.count),
                 ASSAY_RAW_ARRAY(c->arena, uint32_t, before->faults.count)};
    for (uint32_t i = 0; i < before->faults.count; i++) {

        e.faults[i].path = prove_image(c, BEFORE, before->faults.items[i].path);
        e.faults[i].condition = prove_image(c, BEFORE, before->faults.items[i].condition);
        uint64_t *last = assay_map_at(c->arena, &e.last, e.faults[i].condition);
        e.same[i] = (uint32_t)*last;
        *last = i + 1;
    }
    assay_foreach (fault, f, &after->faults) {
        term condition = f->is_repeated ? TERM_FALSE : prove_image(c, AFTER, f->condition);
        *assay_map_at(c->arena, &e.in_after, condition) = 1;
    }
    assay_foreach (fault, f, &after->faults) {
        if (f->is_repeated || is_excused(c, &e, f)) continue;
        c->failure = assay_format(c->g->arena, "%s may %s where it did not",
                                  assay_opcode_name(f->opcode), kind_of(c->g, f->condition));
        return false;
    }
    return true;
}
