/* A pair of modules, entry point by entry point, with ever more effort: loops as they are, then
 * unrolled; without the solver, then with it. */
#include "compare/comparison.h"
#include <assay/internal/prove.h>

/* One execution or comparison may take this much work. A chain may take a few times as much, so
 * that a module that is hard to prove does not cost more than running it would. */
enum { WORK_PER_ATTEMPT = 200000, WORK_PER_WORD = 40, MOST_WORK = 4000000, ATTEMPTS_PER_CHAIN = 6 };
/* Where a proof is required, each of those is this many times greater. */
enum { PATIENCE = 10 };
/* Where it is not, once a step was too large only easy ones are worth proving. */
enum { SHARE_AFTER_FAILURE = 4 };
/* In a hurry, an execution and a comparison each get about what it costs to run the module. */
enum { HURRIED_EXECUTION_PER_WORD = 20, HURRIED_COMPARISON_PER_WORD = 3 };
enum { SOLVER_WORK_PER_QUESTION = 6000000, HARD_QUESTIONS_PER_CHAIN = 22, MOST_GUESSES = 2 };
enum { MOST_TERMS_KEPT = 200000 };

typedef struct remembered {
    assay_words words;
    summaries summaries;
    const char *gave_up;
} remembered;

struct assay_prover {
    assay_arena *arena, *graph_arena;
    assay_mark empty;
    assay_prover_options options;
    graph *g;
    solver solver;
    remembered last;
    int64_t spent; /* by the whole chain */
    uint64_t most_words;
    bool has_failed; /* without the solver, for want of work */

    /* Of the last failure. */
    assay_words doubts, faults;
    uint32_t guesses;
};

typedef struct attempt {
    assay_prover *prover;
    const assay_binary *modules[2];
    bool exact_floats, uses_solver;
    unrolling unroll;
    summaries summaries[2];
    assay_proof proof;
} attempt;

const char *assay_solver_missing(void) { return prove_solver_missing(); }

assay_prover *assay_prover_create(assay_arena *arena, assay_prover_options options) {
    assay_prover *p = ASSAY_NEW(arena, assay_prover);
    p->arena = arena;
    p->options = options;
    if (!p->options.effort) p->options.effort = 1;
    if (!p->options.work_per_question) p->options.work_per_question = SOLVER_WORK_PER_QUESTION;
    uint64_t limit = (uint64_t)p->options.work_per_question * p->options.effort;
    p->solver = (solver){arena, .budget = (int64_t)limit * HARD_QUESTIONS_PER_CHAIN, .limit = limit,
                         .exhaustive_bits = ASSAY_MIN(options.exhaustive_bits, 32u)};
    p->graph_arena = assay_arena_create(arena->context);
    p->empty = assay_arena_mark(p->graph_arena);
    return p;
}

void assay_prover_close(assay_prover *p) {
    prove_solver_close(&p->solver);
    assay_arena_destroy(p->graph_arena);
}

static void renew_graph(assay_prover *p) {
    assay_arena_rewind(p->graph_arena, p->empty);
    p->g = term_graph_create(p->graph_arena);
    p->last = (remembered){0};
}

/* Runs the body on a fresh budget. NULL, or why it gave up. */
static const char *within_budget(assay_prover *p, uint64_t words, uint32_t hurried_per_word,
                                 void (*body)(void *), void *argument) {
    assay_context *context = p->arena->context;
    p->most_words = ASSAY_MAX(p->most_words, words);
    int64_t share =
        (int64_t)ASSAY_MIN(WORK_PER_ATTEMPT + WORK_PER_WORD * p->most_words, (uint64_t)MOST_WORK);
    share *= (int64_t)p->options.effort * (p->options.uses_solver ? PATIENCE : 1);
    int64_t budget = ASSAY_MIN(share, share * ATTEMPTS_PER_CHAIN - p->spent);
    if (p->has_failed) budget = ASSAY_MIN(budget, share / SHARE_AFTER_FAILURE);
    if (p->options.is_hurried) budget = ASSAY_MIN(budget, (int64_t)(words * hurried_per_word));
    if (budget <= 0) return "the budget for proofs is spent";
    p->g->budget = budget;
    p->g->gave_up = NULL;
    assay_status status = assay_try(context, body, argument);
    p->spent += budget - p->g->budget;
    if (status != ASSAY_OK && !p->g->gave_up)
        assay_fail(context, status, "%s", assay_context_error(context));
    p->has_failed |= p->g->budget < 0 && !p->options.uses_solver;
    return p->g->gave_up;
}

typedef struct execution {
    graph *g;
    const assay_binary *binary;
    unrolling unroll;
    summaries summaries;
} execution;

static void execute(void *argument) {
    execution *e = argument;
    assay_arena *scratch = assay_arena_create(e->g->arena->context);
    e->summaries = prove_summarize(e->g, scratch, e->binary, e->unroll);
    assay_arena_destroy(scratch);
}

static bool is_remembered(const remembered *r, const assay_binary *binary) {
    return r->words.items && r->words.count == binary->word_count &&
           !memcmp(r->words.items, binary->words, binary->word_count * sizeof(uint32_t));
}

static const char *summarize(attempt *a, unsigned which) {
    assay_prover *p = a->prover;
    const assay_binary *binary = a->modules[which];
    bool is_plain = a->unroll.which == UNROLL_NONE;
    if (is_plain && is_remembered(&p->last, binary)) {
        a->summaries[which] = p->last.summaries;
        return p->last.gave_up;
    }
    execution e = {p->g, binary, {a->unroll.which, a->modules[!which]}};
    const char *gave_up =
        within_budget(p, binary->word_count, HURRIED_EXECUTION_PER_WORD, execute, &e);
    a->summaries[which] = e.summaries;
    if (is_plain && which == AFTER) {
        remembered *last = &p->last;
        last->words.count = 0;
        assay_reserve(p->graph_arena, &last->words, binary->word_count);
        memcpy(last->words.items, binary->words, binary->word_count * sizeof(uint32_t));
        last->words.count = binary->word_count;
        last->summaries = e.summaries;
        last->gave_up = gave_up;
    }
    return gave_up;
}

/* Terms of a loop's trip name no input, so only the doubts without them are worth solving. */
static void keep_doubts(assay_prover *p, const comparison *c) {
    uint32_t count = 0;
    assay_foreach (term, doubt, &c->doubts) {
        if (term_at(p->g, *doubt)->newest_loop) continue;
        if (!count++) p->doubts.count = p->faults.count = 0;
        assay_push(p->graph_arena, &p->doubts, *doubt);
    }
    assay_foreach (fault, f, &c->sides[BEFORE].summary->faults) {
        if (!count || f->loop || term_is(p->g, f->condition, TERM_HAZARD)) continue;
        assay_push(p->graph_arena, &p->faults, f->condition);
        assay_push(p->graph_arena, &p->faults, f->path);
    }
}

static bool refines(attempt *a, const summary *before, const summary *after, bool allows_reals,
                    bool only_invariants) {
    assay_prover *p = a->prover;
    comparison c = {p->g,
                    assay_arena_create(p->arena->context),
                    a->uses_solver ? &p->solver : NULL,
                    allows_reals,
                    only_invariants,
                    {{.summary = before}, {.summary = after}}};
    bool holds = prove_refinement(&c);
    if (holds) {
        a->proof.as_reals |= c.used_reals;
        a->proof.used_solver |= c.used_solver;
        a->proof.tried_every_input = p->solver.tried_every_input;
    } else {
        a->proof.reason = c.failure;
        keep_doubts(p, &c);
    }
    assay_arena_destroy(c.arena);
    return holds;
}

static bool has_invariants(const summary *s) {
    assay_foreach (output, o, &s->outputs)
        if (o->is_invariant) return true;
    return s->has_invariants_in_memory;
}

static bool entry_refines(attempt *a, const summary *before, const summary *after) {
    if (a->exact_floats) return refines(a, before, after, false, false);
    return refines(a, before, after, true, false) &&
           (!has_invariants(before) || refines(a, before, after, false, true));
}

static const summary *counterpart(graph *g, const summaries *all, const summary *wanted) {
    const summary *found = NULL;
    term_spend(g, all->count);
    assay_foreach (summary, s, all) {
        if (s->model != wanted->model || strcmp(s->name, wanted->name) != 0) continue;
        if (found) return NULL;
        found = s;
    }
    return found;
}

static void compare(void *argument) {
    attempt *a = argument;
    graph *g = a->prover->g;
    a->proof = (assay_proof){.reason = "the entry points differ"};
    if (a->summaries[BEFORE].count != a->summaries[AFTER].count) return;
    assay_foreach (summary, after, &a->summaries[AFTER]) {
        const summary *before = counterpart(g, &a->summaries[BEFORE], after);
        if (!before || !counterpart(g, &a->summaries[AFTER], before) ||
            !entry_refines(a, before, after))
            return;
    }
    a->proof.proved = true;
    a->proof.reason = NULL;
}

static uint32_t count_loops(const summaries *all) {
    uint32_t count = 0;
    assay_foreach (summary, s, all) count += s->loops.count;
    return count;
}

static void compare_within_budget(attempt *a) {
    uint64_t words = (uint64_t)a->modules[BEFORE]->word_count + a->modules[AFTER]->word_count;
    const char *gave_up = within_budget(a->prover, words, HURRIED_COMPARISON_PER_WORD, compare, a);
    if (gave_up) a->proof = (assay_proof){.reason = gave_up};
}

/* False if there is nothing to compare. */
static bool summarize_both(attempt *a) {
    const char *first = summarize(a, BEFORE), *second = summarize(a, AFTER);
    a->proof = (assay_proof){.reason = first ? first : second};
    return !a->proof.reason;
}

static uint32_t loops_in(const attempt *a) {
    return count_loops(&a->summaries[BEFORE]) + count_loops(&a->summaries[AFTER]);
}

static bool may_gain_by_unrolling(const attempt *a) {
    if (!a->prover->options.is_hurried) return loops_in(a);
    return count_loops(&a->summaries[BEFORE]) != count_loops(&a->summaries[AFTER]);
}

/* Leaves the attempts that are worth repeating with the solver. */
static uint32_t try_without_solver(attempt *attempts) {
    uint32_t count = 0;
    for (unsigned which = UNROLL_NONE; which <= UNROLL_ALL; which++) {
        attempt *a = &attempts[count];
        if (count) *a = attempts[0];
        a->unroll.which = which;
        if (!summarize_both(a)) return count;
        /* If no loop was unrolled, nothing is new. */
        if (count && loops_in(a) == loops_in(a - 1) &&
            a->summaries[BEFORE].items->faults.count == a[-1].summaries[BEFORE].items->faults.count)
            continue;
        compare_within_budget(a);
        count++;
        if (a->proof.proved || a->prover->g->gave_up || !may_gain_by_unrolling(a) ||
            !a->summaries[BEFORE].count)
            break;
    }
    return count;
}

/* Of the header, only the version has a meaning. */
static bool same_code(const assay_binary *a, const assay_binary *b) {
    return a->word_count == b->word_count && a->version == b->version &&
           !memcmp(a->words + ASSAY_HEADER_WORDS, b->words + ASSAY_HEADER_WORDS,
                   (a->word_count - ASSAY_HEADER_WORDS) * sizeof(uint32_t));
}

assay_proof assay_prove(assay_prover *p, const assay_binary *before, const assay_binary *after,
                        bool exact_floats) {
    if (!p->g || p->g->nodes.count > MOST_TERMS_KEPT) renew_graph(p);
    p->doubts = p->faults = (assay_words){0};
    p->guesses = 0;
    p->solver.gave_up = p->solver.tried_every_input = false;

    attempt attempts[UNROLL_ALL + 1] = {{p, {before, after}, exact_floats}};
    uint32_t count = try_without_solver(attempts);
    if (!count && same_code(before, after)) return (assay_proof){.proved = true};
    if (count && attempts[count - 1].proof.proved) return attempts[count - 1].proof;
    for (uint32_t i = 0; i < count && p->options.uses_solver; i++) {
        /* With loops gone from one side, the first attempt cannot succeed. */
        attempt *a = &attempts[i];
        if (i + 1 < count &&
            count_loops(&a->summaries[BEFORE]) != count_loops(&a->summaries[AFTER]))
            continue;
        a->uses_solver = true;
        compare_within_budget(a);
        if (a->proof.proved) return a->proof;
    }
    const char *note = p->solver.gave_up ? ", and the solver ran out of work" : "";
    return (assay_proof){.reason = assay_format(p->arena, "%s%s", attempts[0].proof.reason, note)};
}

typedef struct guess {
    assay_prover *prover;
    solver_inputs inputs;
    bool found;
} guess;

static void solve_doubt(void *argument) {
    guess *next = argument;
    assay_prover *p = next->prover;
    assay_arena *scratch = assay_arena_create(p->arena->context);
    solver_query query = {p->doubts.items[p->guesses], p->faults.items, p->faults.count,
                          .is_ieee = true};
    next->found = prove_solver_satisfies(&p->solver, p->g, scratch, &query, &next->inputs);
    assay_arena_destroy(scratch);
}

bool assay_prover_guess(assay_prover *p, const assay_input **inputs, uint32_t *count) {
    guess next = {p};
    for (; p->options.uses_solver && !next.found &&
           p->guesses < ASSAY_MIN(p->doubts.count, (uint32_t)MOST_GUESSES);
         p->guesses++)
        within_budget(p, 0, 0, solve_doubt, &next);
    *inputs = next.inputs.items;
    *count = next.inputs.count;
    return next.found;
}
