/* Shows that a condition never holds. Its diagram knows nothing of what the atoms mean, so each way
 * to satisfy it is examined in turn, and ruled out by something that they do mean. */
#include "comparison.h"

enum { MOST_CASES = 48, MOST_LITERALS = 96 };

typedef struct literal {
    term atom;
    bool holds;
} literal;

typedef struct cube {
    literal literals[MOST_LITERALS];
    uint32_t count;
} cube;

static term condition_of(graph *g, literal l) { return l.holds ? l.atom : term_not(g, l.atom); }

/* A part of a case is enough to rule it out, so a long one is cut, but not its few true atoms. */
static void first_case(graph *g, term condition, cube *result) {
    result->count = 0;
    while (condition > TERM_TRUE && result->count < MOST_LITERALS) {
        term_branches first = term_branches_of(g, condition);
        bool holds = first.otherwise == TERM_FALSE;
        if (holds || result->count < MOST_LITERALS * 3 / 4)
            result->literals[result->count++] = (literal){first.atom, holds};
        condition = holds ? first.then : first.otherwise;
    }
}

static bool is_about_definedness(const graph *g, term atom) {
    return term_is(g, atom, TERM_HAZARD) || term_is(g, atom, TERM_NOT_FINITE);
}

/* The case without two of its literals. */
static term rest_of(graph *g, const cube *k, uint32_t first, uint32_t second) {
    term rest = TERM_TRUE;
    for (uint32_t i = k->count; i--;)
        if (i != first && i != second && !is_about_definedness(g, k->literals[i].atom))
            rest = term_both(g, condition_of(g, k->literals[i]), rest);
    return rest;
}

static term finished_loop(comparison *c, term condition, const cube *k) {
    graph *g = c->g;
    for (uint32_t i = 0; i < k->count; i++) {
        uint32_t number = term_at(g, k->literals[i].atom)->newest_loop;
        if (!number || !prove_loop_has_ended(c, number)) continue;
        term repeats =
            prove_image(c, BEFORE, c->sides[BEFORE].summary->loops.items[number - 1].repeats);
        if (term_both(g, condition, repeats) != TERM_FALSE) return repeats;
    }
    return NO_TERM;
}

/* With the atoms that the case leaves open taken as false. */
static bool holds_in(graph *g, const cube *k, term condition) {
    for (uint32_t i = 0; condition > TERM_TRUE;) {
        term_branches first = term_branches_of(g, condition);
        while (i < k->count && term_order(g, k->literals[i].atom) > term_order(g, first.atom)) i++;
        bool holds = i < k->count && k->literals[i].atom == first.atom && k->literals[i].holds;
        condition = holds ? first.then : first.otherwise;
    }
    return condition == TERM_TRUE;
}

/* Where BEFORE has a fault, nothing needs to hold. */
static term fault_of_before(comparison *c, term condition, const cube *k) {
    graph *g = c->g;
    uint32_t count = prove_faults_in_scope(c, c->scope);
    const fault *faults = count ? prove_faults_of_before(c) : NULL;
    term_spend(g, count / 8);
    for (uint32_t i = 0; i < count; i++) {
        if (!holds_in(g, k, faults[i].condition) || !holds_in(g, k, faults[i].path)) continue;
        term conflict = term_both(g, faults[i].path, faults[i].condition);
        if (term_both(g, condition, conflict) != TERM_FALSE) return conflict;
    }
    return NO_TERM;
}

static bool compares_with_constant(const graph *g, const term_node *atom) {
    return atom->op >= TERM_EQUAL && atom->op <= TERM_SLESS &&
           term_is(g, atom->args[1], TERM_CONSTANT);
}

static bool allows(const graph *g, const literal *bounds, uint32_t count, uint64_t bits) {
    for (uint32_t i = 0; i < count; i++) {
        const term_node *atom = term_at(g, bounds[i].atom), *x = term_at(g, atom->args[0]);
        uint64_t args[] = {bits & term_ones(x->width), term_at(g, atom->args[1])->payload};
        if (args[0] > x->most ||
            term_compute(atom->op, WIDTH_BOOL, x->width, 0, args) != bounds[i].holds)
            return false;
    }
    return true;
}

/* The least number that satisfies some bounds is at one of them, next to one, or where signed or
 * unsigned numbers start. */
static bool can_satisfy(const graph *g, const literal *bounds, uint32_t count) {
    unsigned width = term_width(g, term_arg(g, bounds[0].atom, 0));
    if (allows(g, bounds, count, 0) || allows(g, bounds, count, term_sign_bit(width))) return true;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bits = term_at(g, term_arg(g, bounds[i].atom, 1))->payload;
        if (allows(g, bounds, count, bits) || allows(g, bounds, count, bits + 1)) return true;
    }
    return false;
}

static term empty_range(graph *g, const cube *k) {
    for (uint32_t i = 0; i < k->count; i++) {
        const term_node *first = term_at(g, k->literals[i].atom);
        literal bounds[MOST_LITERALS];
        uint32_t count = 0;
        for (uint32_t j = i; j < k->count && compares_with_constant(g, first); j++) {
            const term_node *other = term_at(g, k->literals[j].atom);
            if (compares_with_constant(g, other) && other->args[0] == first->args[0])
                bounds[count++] = k->literals[j];
        }
        term_spend(g, count * count / 8);
        if (count < 2 || can_satisfy(g, bounds, count)) continue;
        /* Without the bounds that it does not need, it rules out more. */
        for (uint32_t j = count; j-- && count > 2;) {
            literal spare = bounds[j];
            bounds[j] = bounds[count - 1];
            bounds[count - 1] = spare;
            count -= !can_satisfy(g, bounds, count - 1);
        }
        term conflict = TERM_TRUE;
        while (count) conflict = term_both(g, conflict, condition_of(g, bounds[--count]));
        return conflict;
    }
    return NO_TERM;
}

/* Atoms that are the same only under a condition are seldom both common to the two sides, and
 * mostly agree on some sample. */
static bool may_be_twins(comparison *c, term a, term b) {
    const term_node *x = term_at(c->g, a), *y = term_at(c->g, b);
    if (x->count != y->count || (prove_is_shared(c, a) && prove_is_shared(c, b))) return false;
    if (!prove_is_shared(c, a) && !prove_is_shared(c, b)) return true;
    for (unsigned sample = 0; sample < SAMPLE_COUNT; sample++) {
        uint32_t i = 0;
        while (i < x->count && (!term_width(c->g, x->args[i]) ||
                                prove_samples_agree(c, x->args[i], y->args[i], 1u << sample)))
            i++;
        if (i == x->count) return true;
    }
    return false;
}

/* Two atoms that are the same, though the case has one true and one false. */
static term twin_atoms(comparison *c, const cube *k, bool in_context) {
    graph *g = c->g;
    for (uint32_t i = 0; i < k->count; i++) {
        for (uint32_t j = 0; j < k->count && k->literals[i].holds; j++) {
            term true_one = k->literals[i].atom, false_one = k->literals[j].atom;
            const term_node *x = term_at(g, true_one), *y = term_at(g, false_one);
            if (k->literals[j].holds || x->op != y->op || x->payload != y->payload || !x->count)
                continue;
            if (in_context && !may_be_twins(c, true_one, false_one)) continue;
            term given = in_context ? rest_of(g, k, i, j) : TERM_TRUE;
            if (in_context && given == TERM_TRUE) continue;
            /* Only AFTER's hazard needs to imply BEFORE's, and it is the true one. */
            bool swaps = !is_about_definedness(g, true_one) && !prove_is_of(c, false_one, BEFORE);
            if (prove_congruent(c, swaps ? true_one : false_one, swaps ? false_one : true_one,
                                given))
                return term_both(g, given, term_unless(g, true_one, false_one));
        }
    }
    return NO_TERM;
}

/* An atom that the rest of the case simplifies. */
static term simpler_atom(comparison *c, term condition, const cube *k) {
    graph *g = c->g;
    for (uint32_t i = 0; i < k->count && c->fuel > 0; i++) {
        term atom = k->literals[i].atom;
        if (!(term_at(g, atom)->traits & TRAIT_CHOICE)) continue;
        term given = rest_of(g, k, i, i);
        term conflict = term_both(g, given, term_differ(g, atom, prove_assuming(c, atom, given)));
        if (term_both(g, condition, conflict) != TERM_FALSE) return conflict;
    }
    return NO_TERM;
}

/* The two ways of a choice inside an atom. */
static term opened_atom(comparison *c, term condition, const cube *k) {
    graph *g = c->g;
    for (uint32_t i = 0; i < k->count; i++) {
        term atom = k->literals[i].atom, args[MOST_ARGUMENTS], ways[2];
        const term_node *node = term_at(g, atom);
        if (prove_is_shared(c, atom)) continue;
        for (uint32_t j = 0; j < node->count; j++) {
            const term_node *choice = term_at(g, node->args[j]);
            if (choice->op != TERM_CHOICE) continue;
            memcpy(args, node->args, node->count * sizeof(term));
            for (unsigned way = 0; way < 2; way++) {
                args[j] = choice->args[1 + way];
                ways[way] = term_rebuild(g, atom, args);
            }
            term conflict = term_differ(g, atom, term_if(g, choice->args[0], ways[0], ways[1]));
            if (term_both(g, condition, conflict) != TERM_FALSE) return conflict;
        }
    }
    return NO_TERM;
}

term prove_difference(comparison *c, term a, term b) {
    graph *g = c->g;
    if (term_width(g, a) == WIDTH_BOOL) return term_differ(g, a, b);
    term differ = term_not(g, term_intern(g, TERM_EQUAL, WIDTH_BOOL, 0, TERM_LIST(a, b)));
    for (unsigned i = 0; i < 2; i++) {
        const term_node *node = term_at(g, i ? b : a);
        if (node->op == TERM_FNEGATE || node->op == TERM_FABS) node = term_at(g, node->args[0]);
        if (node->op < TERM_FADD || node->op > TERM_FUNCTION) continue;
        term first = term_float(g, TERM_IS_NAN, WIDTH_BOOL, 0, &a, 1);
        return term_unless(g, differ,
                           term_both(g, first, term_float(g, TERM_IS_NAN, WIDTH_BOOL, 0, &b, 1)));
    }
    return differ;
}

bool prove_ask_solver(comparison *c, term condition) {
    if (!c->solver) return false;
    const summary *before = c->sides[BEFORE].summary;
    solver_query query = {condition, .marks = {c->marks[BEFORE], c->marks[AFTER]},
                          .is_ieee = !c->allows_reals};
    assay_words excluded = {0};
    for (uint32_t i = 0; i < prove_faults_in_scope(c, c->scope); i++) {
        const fault *f = &prove_faults_of_before(c)[i];
        if (f->condition == TERM_FALSE || term_is(c->g, f->condition, TERM_HAZARD)) continue;
        assay_push(c->arena, &excluded, f->condition);
        assay_push(c->arena, &excluded, f->path);
    }
    for (uint32_t number = 1; number <= before->loops.count; number++) {
        if (!prove_loop_has_ended(c, number)) continue;
        term repeats = prove_image(c, BEFORE, before->loops.items[number - 1].repeats);
        assay_push(c->arena, &excluded, repeats);
        assay_push(c->arena, &excluded, TERM_TRUE);
    }
    query.excluded = excluded.items;
    query.excluded_count = excluded.count;
    bool is_impossible = prove_solver_refutes(c->solver, c->g, c->arena, &query);
    c->used_solver |= is_impossible;
    return is_impossible;
}

static term conflict_in_first_case(comparison *c, term condition, uint32_t *cases) {
    cube k;
    first_case(c->g, condition, &k);
    c->fuel -= k.count;
    term conflict = fault_of_before(c, condition, &k);
    if (conflict) return conflict;
    ++*cases;
    conflict = finished_loop(c, condition, &k);
    if (!conflict) conflict = empty_range(c->g, &k);
    if (!conflict) conflict = twin_atoms(c, &k, false);
    if (!conflict) conflict = twin_atoms(c, &k, true);
    if (!conflict) conflict = opened_atom(c, condition, &k);
    return conflict ? conflict : simpler_atom(c, condition, &k);
}

bool prove_impossible(comparison *c, term condition) {
    if (condition <= TERM_TRUE) return condition == TERM_FALSE;
    /* A sample may have a fault of BEFORE's, so it settles only the lesser questions. */
    bool is_goal = c->depth == c->goal_depth && c->scope != ANY_SCOPE;
    if (!is_goal && prove_samples_where(c, condition, condition)) return false;
    bool waited = c->solver_waits;
    c->solver_waits = true;
    for (uint32_t cases = 0; cases < MOST_CASES && condition > TERM_TRUE && c->fuel > 0;) {
        term conflict = conflict_in_first_case(c, condition, &cases);
        if (!conflict) break;
        condition = term_unless(c->g, condition, conflict);
    }
    c->solver_waits = waited;
    return condition == TERM_FALSE || (!waited && prove_ask_solver(c, condition));
}
