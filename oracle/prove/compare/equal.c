/* Equality of two terms under a condition, from the top down: by their arguments, as polynomials,
 * by cases, and last by the solver. */
#include "comparison.h"

enum { MOST_DEPTH = 160, MOST_SPLITS = 10, MOST_REGION = 1024 };
enum { UNKNOWN, FAILED, HOLDS, HOLDS_IF_ROUNDED };

unsigned prove_samples_where(comparison *c, term condition, term about) {
    graph *g = c->g;
    unsigned samples = 0;
    uint32_t newest = ASSAY_MAX(term_at(g, condition)->newest_loop, term_at(g, about)->newest_loop);
    term repeats = TERM_FALSE;
    if (newest && prove_loop_has_ended(c, newest))
        repeats = prove_image(c, BEFORE, c->sides[BEFORE].summary->loops.items[newest - 1].repeats);
    for (unsigned i = 0; i < SAMPLE_COUNT; i++)
        samples |= (unsigned)(term_samples(g, condition)[i] && !term_samples(g, repeats)[i]) << i;
    return samples;
}

bool prove_samples_agree(comparison *c, term a, term b, unsigned samples) {
    if (a == b) return true;
    if (term_width(c->g, a) != term_width(c->g, b)) return false;
    term_samples(c->g, a);
    term_samples(c->g, b);
    for (unsigned i = 0; i < SAMPLE_COUNT; i++)
        if (samples >> i & 1 && !term_samples_close(c->g, a, b, i, c->allows_reals)) return false;
    return true;
}

typedef struct pending {
    term t;
    unsigned sides;
} pending;
typedef ASSAY_VEC(pending) queue;

static void enqueue(comparison *c, queue *q, term t, unsigned sides) {
    uint32_t i = q->count;
    while (i && q->items[i - 1].t > t) i--;
    if (i && q->items[i - 1].t == t) {
        q->items[i - 1].sides |= sides;
        return;
    }
    assay_reserve(c->arena, q, 1);
    memmove(&q->items[i + 1], &q->items[i], (q->count++ - i) * sizeof(pending));
    q->items[i] = (pending){t, sides};
}

region prove_region(comparison *c, term a, term b, bool (*enters)(const term_node *node)) {
    region r = {0};
    queue q = {0};
    enqueue(c, &q, a, 1);
    enqueue(c, &q, b, 2);
    while (q.count && r.own.count < MOST_REGION) {
        pending newest = assay_pop(&q);
        const term_node *node = term_at(c->g, newest.t);
        c->fuel--;
        term_spend(c->g, 1);
        assay_push(c->arena, newest.sides == 3 ? &r.shared : &r.own, newest.t);
        for (uint32_t i = 0; newest.sides != 3 && enters(node) && i < node->count; i++)
            enqueue(c, &q, node->args[i], newest.sides);
    }
    return r;
}

/* What the condition says of this invocation says nothing of the others. They are active, and
 * agree on what is uniform. */
static bool same_across_group(comparison *c, const term_node *a, const term_node *b, term given) {
    graph *g = c->g;
    if (a->args[GROUP_TRIP] != b->args[GROUP_TRIP]) return false;
    uint32_t scope = c->scope;
    term uniform = term_uniform_part(g, given);
    c->scope = term_at(g, a->args[GROUP_TRIP])->newest_loop;
    bool same = prove_same(c, a->args[GROUP_ACTIVE], b->args[GROUP_ACTIVE], uniform);
    term active = term_both(g, uniform, a->args[GROUP_ACTIVE]);
    for (uint32_t i = GROUP_OPERANDS; i < a->count && same; i++)
        same = prove_same(c, a->args[i], b->args[i], active);
    c->scope = scope;
    return same;
}

/* Addends and factors are sorted by age, so their order need not correspond. */
static bool same_in_any_order(comparison *c, const term_node *a, const term_node *b, term given) {
    uint32_t step = a->op == TERM_SUM ? 2 : 1;
    uint64_t taken[MOST_ARGUMENTS / 64 + 1] = {0};
    for (uint32_t i = step - 1; i < a->count; i += step) {
        uint32_t k = step - 1;
        while (k < b->count &&
               (assay_bit(taken, k) || (step == 2 && a->args[i - 1] != b->args[k - 1]) ||
                !prove_same(c, a->args[i], b->args[k], given)))
            k += step;
        if (k >= b->count) return false;
        assay_bit_set(taken, k);
    }
    return true;
}

bool prove_same_operation(const term_node *a, const term_node *b) {
    uint64_t droppable = term_is_float_op(a->op) ? a->payload & FLOAT_RELAXED : 0;
    return a->op == b->op && a->payload == (b->payload | droppable) && a->count == b->count &&
           a->width == b->width;
}

term prove_margin(comparison *c, const term_node *node) {
    if (!c->allows_reals || !term_is_loose(node) ||
        (node->op != TERM_FLESS && node->op != TERM_FEQUAL))
        return NO_TERM;
    unsigned width = term_width(c->g, node->args[0]);
    term negated = term_float(c->g, TERM_FNEGATE, width, 0, node->args, 1);
    return term_float(c->g, TERM_FADD, width, 0, TERM_LIST(node->args[1], negated));
}

bool prove_congruent(comparison *c, term a, term b, term given) {
    const term_node *x = term_at(c->g, a), *y = term_at(c->g, b);
    if (!prove_same_operation(x, y)) return false;
    bool waited = c->solver_waits, same = true;
    if (!term_is_integer_op(x->op) && x->op != TERM_CHOICE) c->solver_waits = false;
    if (x->op == TERM_GROUP)
        same = same_across_group(c, x, y, given);
    else if (x->op == TERM_SUM || x->op == TERM_PRODUCT || term_commutes(x))
        same = same_in_any_order(c, x, y, given);
    else
        for (uint32_t i = x->count; same && i--;)
            same = prove_same(c, x->args[i], y->args[i], given);
    c->solver_waits = waited;
    term margin = same ? NO_TERM : prove_margin(c, x);
    return same || (margin && prove_same(c, margin, prove_margin(c, y), given));
}

static bool by_cases(comparison *c, term condition, const term *a, const term *b, term given) {
    graph *g = c->g;
    term cases[] = {term_both(g, given, condition), term_unless(g, given, condition)};
    bool splits = cases[0] != TERM_FALSE && cases[1] != TERM_FALSE;
    if (splits && c->splits == MOST_SPLITS) return false;
    c->splits += splits;
    bool same = prove_same(c, a[0], b[0], cases[0]) && prove_same(c, a[1], b[1], cases[1]);
    c->splits -= splits;
    return same;
}

static bool by_arms(comparison *c, term a, term b, term given) {
    graph *g = c->g;
    bool first = term_is(g, a, TERM_CHOICE), second = term_is(g, b, TERM_CHOICE);
    /* The newer one may have the other inside it. */
    const term_node *choice = term_at(g, first && (!second || a > b) ? a : b);
    term whole_a[] = {a, a}, whole_b[] = {b, b};
    const term *arms_a =
        first && term_arg(g, a, 0) == choice->args[0] ? term_at(g, a)->args + 1 : whole_a;
    const term *arms_b =
        second && term_arg(g, b, 0) == choice->args[0] ? term_at(g, b)->args + 1 : whole_b;
    return by_cases(c, choice->args[0], arms_a, arms_b, given);
}

static bool is_local(const term_node *node) { return node->width > WIDTH_BOOL; }

static term first_open_choice(comparison *c, const assay_words *terms, term given) {
    assay_foreach (term, t, terms) {
        const term_node *node = term_at(c->g, *t);
        if (node->op != TERM_CHOICE || !node->width) continue;
        term when = term_both(c->g, given, node->args[0]);
        if (when != TERM_FALSE && when != given) return node->args[0];
    }
    return NO_TERM;
}

static bool by_inner_choice(comparison *c, term a, term b, term given) {
    bool has_choices = (term_at(c->g, a)->traits | term_at(c->g, b)->traits) & TRAIT_CHOICE;
    if (!has_choices && given == TERM_TRUE) return false;
    term simpler_a = prove_assuming(c, a, given), simpler_b = prove_assuming(c, b, given);
    if (simpler_a != a || simpler_b != b) return prove_same(c, simpler_a, simpler_b, given);
    if (!has_choices) return false;
    region r = prove_region(c, a, b, is_local);
    term condition = first_open_choice(c, &r.own, given);
    if (!condition && c->splits < 2) condition = first_open_choice(c, &r.shared, given);
    return condition && by_cases(c, condition, (term[]){a, a}, (term[]){b, b}, given);
}

/* A remainder as what the quotient leaves; any other term as it is. */
static term without_remainder(graph *g, term t) {
    const term_node *node = term_at(g, t);
    uint64_t mask;
    if (node->op == TERM_UMOD || node->op == TERM_SREM) {
        term quotient = term_binary(g, node->op == TERM_UMOD ? TERM_UDIV : TERM_SDIV, node->args[0],
                                    node->args[1]);
        return term_subtract(g, node->args[0], term_multiply(g, quotient, node->args[1]));
    }
    if (node->op != TERM_AND || !term_is_constant(g, node->args[1], &mask)) return t;
    uint64_t above = (mask | (mask - 1)) + 1;
    if (above & (above - 1)) return t;
    /* The mask is a run of ones: the bits from its lowest up, less those above it. */
    term result = term_constant(g, node->width, 0);
    for (unsigned end = 0; end < 2; end++) {
        uint64_t unit = (end ? above : mask & (0 - mask)) & term_ones(node->width);
        if (!unit) continue;
        term high = term_binary(g, TERM_UDIV, node->args[0], term_constant(g, node->width, unit));
        result = term_add_scaled(g, result, end ? 0 - unit : unit, high);
    }
    return result;
}

/* In a sum, and in the products that it adds. */
static term without_remainders(graph *g, term t, unsigned levels) {
    const term_node *node = term_at(g, t);
    term args[MOST_ARGUMENTS];
    if (!levels || (node->op != TERM_SUM && node->op != TERM_PRODUCT))
        return without_remainder(g, t);
    for (uint32_t i = 0; i < node->count; i++)
        args[i] = without_remainders(g, node->args[i], levels - 1);
    return term_rebuild(g, t, args);
}

static bool same_integers(comparison *c, term a, term b) {
    graph *g = c->g;
    term zero = term_constant(g, term_width(g, a), 0), difference = term_subtract(g, a, b);
    for (unsigned round = 0; round < 2 && difference != zero; round++)
        difference = without_remainders(g, difference, 2);
    return difference == zero;
}

static bool past_store(comparison *c, term a, term b, term given) {
    term newer = ASSAY_MAX(term_is(c->g, a, TERM_LOAD) ? a : NO_TERM,
                           term_is(c->g, b, TERM_LOAD) ? b : NO_TERM);
    term choice = newer ? term_load_past_store(c->g, newer) : NO_TERM;
    return choice &&
           (newer == a ? prove_same(c, choice, b, given) : prove_same(c, a, choice, given));
}

static bool by_structure(comparison *c, term a, term b, term given) {
    const term_node *x = term_at(c->g, a), *y = term_at(c->g, b);
    if (x->op == TERM_CHOICE || y->op == TERM_CHOICE) return by_arms(c, a, b, given);
    if (x->op == TERM_STORE || y->op == TERM_STORE) return prove_same_stores(c, a, b, given);
    if (!x->width) return prove_congruent(c, a, b, given);
    if (c->allows_reals && (prove_is_real_expression(x) || prove_is_real_expression(y)) &&
        prove_same_reals(c, a, b, given))
        return c->used_reals = true;
    if ((term_is_integer_op(x->op) || term_is_integer_op(y->op)) && same_integers(c, a, b))
        return true;
    return prove_congruent(c, a, b, given) || past_store(c, a, b, given) ||
           by_inner_choice(c, a, b, given);
}

static bool is_for_solver(const comparison *c, const term_node *node) {
    if (node->op >= TERM_FADD && node->op <= TERM_FDIV) return !c->allows_reals;
    /* The roundings and the sign come first in GLSL.std.450. */
    if (node->op == TERM_FUNCTION) return term_function_of(node) <= GLSLstd450Ceil;
    return node->width && node->op != TERM_CONSTANT && node->op != TERM_FORMULA &&
           node->op <= TERM_IS_INFINITE &&
           !(node->op == TERM_CHOICE && node->is_float && !term_is(c->g, node->args[1], TERM_LOAD));
}

static bool find_same(comparison *c, term a, term b, term given) {
    graph *g = c->g;
    unsigned width = term_width(g, a);
    if (width == WIDTH_BOOL) return prove_impossible(c, term_both(g, given, term_differ(g, a, b)));
    unsigned samples = prove_samples_where(c, given, ASSAY_MAX(a, b));
    bool looks_equal = !width || prove_samples_agree(c, a, b, samples);
    bool asks =
        !c->solver_waits && (is_for_solver(c, term_at(g, a)) || is_for_solver(c, term_at(g, b)));
    /* The samples may have a fault of BEFORE's, which the solver can rule out. */
    if (!looks_equal)
        return asks && c->depth == c->goal_depth + 1 && c->scope != ANY_SCOPE &&
               prove_ask_solver(c, term_both(g, given, prove_difference(c, a, b)));
    bool waited = c->solver_waits;
    c->solver_waits |= asks;
    bool same = by_structure(c, a, b, given) || (!samples && prove_impossible(c, given));
    c->solver_waits = waited;
    if (!same && !width && given != TERM_TRUE && !c->doubts.count) prove_doubt(c, given);
    return same || (asks && prove_ask_solver(c, term_both(g, given, prove_difference(c, a, b))));
}

bool prove_same(comparison *c, term a, term b, term given) {
    if (a == b || given == TERM_FALSE) return true;
    if (term_width(c->g, a) != term_width(c->g, b) || --c->fuel < 0 || c->depth == MOST_DEPTH)
        return false;
    term question = term_intern(c->g, TERM_RECORD, WIDTH_NONE,
                                assay_pair(c->solver_waits, c->scope), TERM_LIST(a, b, given));
    uint64_t *answer = assay_map_at(c->arena, &c->answers, question);
    c->roundings += *answer == HOLDS_IF_ROUNDED;
    if (*answer != UNKNOWN) return *answer != FAILED;
    *answer = FAILED;
    uint32_t roundings = c->roundings;
    c->depth++;
    bool same = find_same(c, a, b, given);
    c->depth--;
    uint64_t if_same = c->roundings == roundings ? HOLDS : HOLDS_IF_ROUNDED;
    *assay_map_at(c->arena, &c->answers, question) = same          ? if_same
                                                     : c->fuel < 0 ? UNKNOWN
                                                                   : FAILED;
    return same;
}
