/* The search for a smaller module. Each strategy is tried on all of its sites, then on halves,
 * quarters and so on, until a whole round gains nothing. */
#include "edits.h"
#include <assay/internal/signals.h>

#include <assay/unstable/reduce.h>
#include <assay/unstable/verify.h>

typedef struct reducer {
    assay_arena *arena; /* holds the tried set */
    assay_arena *best_arena;
    const assay_binary *best;
    unsigned verify_flags;
    assay_interesting *interesting;
    void *user;
    assay_reduction *reduction;
    assay_map tried; /* hashes of modules */
} reducer;

/* The making of one candidate. */
typedef struct attempt {
    reducer *r;
    assay_arena *arena;
    const reduce_strategy *strategy; /* with the sites from `first`, counted from the end */
    uint32_t first, count, site_count;
    bool keeps_orphans;       /* what only the removed code needed stays */
    const char *const *flags; /* or these passes; with neither, all dead code goes */
    const assay_binary *candidate;
} attempt;

uint32_t assay_body_instructions(const assay_binary *binary) {
    uint32_t count = 0;
    bool inside = false;
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        uint32_t opcode = binary->insts[i].opcode;
        if (opcode == SpvOpLabel || opcode == SpvOpFunctionEnd)
            inside = opcode == SpvOpLabel;
        else
            count += inside;
    }
    return count;
}

/* A null constant counts as long, so that one stays only where the fault needs it. */
static uint64_t size_of(const assay_binary *binary) {
    enum { WORDS_OF_NULL = 32 };
    uint32_t words = binary->word_count;
    for (uint32_t i = 0; i < binary->inst_count; i++)
        words += binary->insts[i].opcode == SpvOpConstantNull ? WORDS_OF_NULL : 0;
    return assay_pair(assay_body_instructions(binary), words);
}

static bool is_spent(const reducer *r) {
    return assay_interrupt_count() ||
           (r->reduction->max_tests && r->reduction->tests >= r->reduction->max_tests);
}

typedef struct listing {
    reduce_draft *draft;
    const reduce_strategy *strategy;
} listing;

static void list_sites(void *user, assay_inst *inst) {
    listing *l = user;
    l->strategy->list(l->draft, inst);
}

static bool apply_strategy(attempt *a, assay_module *m) {
    reduce_draft draft = {a->arena, m, .was_dead = assay_reduce_find_dead(a->arena, m)};
    assay_foreach_func (f, m)
        if (f->entry) assay_require(f, ASSAY_CONTROL_FLOW);
    assay_walk_insts(m, list_sites, &(listing){&draft, a->strategy});
    a->site_count = draft.sites.count;
    if (!a->count || a->first >= a->site_count) return false;
    /* Late instructions first, since each takes much of what precedes it along. */
    for (uint32_t i = a->first; i < ASSAY_MIN(a->first + a->count, a->site_count); i++) {
        reduce_site site = draft.sites.items[a->site_count - 1 - i];
        if (!assay_is_dead(site.inst)) a->strategy->apply(&draft, site);
    }
    if (!assay_reduce_repair(&draft)) return false;
    if (!a->keeps_orphans) assay_reduce_sweep(a->arena, m, draft.was_dead);
    return true;
}

/* Through the checker, whose guard survives a pass that crashes on this module. */
static const assay_binary *run_passes(attempt *a) {
    size_t count = 0;
    while (a->flags[count]) count++;
    assay_plan plan = {.timeout = 2, .judge.impatient = true};
    assay_plan_set_flags(a->arena, &plan, a->flags, count);
    return assay_check(a->arena, &plan, a->r->best).output;
}

static void make_candidate(void *argument) {
    attempt *a = argument;
    const assay_binary *source = a->flags ? run_passes(a) : a->r->best;
    if (!source) return;
    assay_module *m = assay_module_load(a->arena, source);
    if (a->strategy && !apply_strategy(a, m)) return;
    if (!a->strategy && !a->keeps_orphans) assay_reduce_sweep(a->arena, m, NULL);
    assay_words words = assay_module_write(a->arena, m, 0);
    assay_binary *candidate =
        assay_binary_read(a->arena, words.items, words.count * sizeof(uint32_t));
    if (size_of(candidate) >= size_of(a->r->best)) return;
    assay_binary_check_ids(a->arena, candidate);
    assay_module_load_verified(a->arena, candidate, a->r->verify_flags);
    a->candidate = candidate;
}

static bool is_new(reducer *r, const assay_binary *candidate) {
    uint64_t hash =
        assay_hash_bytes(0, candidate->words + ASSAY_HEADER_WORDS,
                         (candidate->word_count - ASSAY_HEADER_WORDS) * sizeof(uint32_t));
    return (*assay_map_at(r->arena, &r->tried, hash >> 1))++ == 0;
}

static bool try_attempt(reducer *r, attempt *a) {
    if (is_spent(r)) return false;
    assay_context *context = r->arena->context;
    a->r = r;
    a->arena = assay_arena_create(context);
    a->candidate = NULL;
    /* A blunt edit often gives an invalid module, which is simply not tested. */
    if (assay_try(context, make_candidate, a) == ASSAY_OUT_OF_MEMORY)
        assay_fail(context, ASSAY_OUT_OF_MEMORY, "%s", assay_context_error(context));
    bool accepted = a->candidate && is_new(r, a->candidate);
    if (accepted) {
        assay_arena *scratch = assay_arena_create(context);
        r->reduction->tests++;
        /* An interrupt kills a command, which must not count as its hang. */
        accepted = r->interesting(r->user, scratch, a->candidate) && !assay_interrupt_count();
        assay_arena_destroy(scratch);
    }
    assay_arena_destroy(accepted ? r->best_arena : a->arena);
    if (accepted) {
        r->best_arena = a->arena;
        r->best = a->candidate;
    }
    return accepted;
}

/* The fault may need some dead code. */
static void try_passes(reducer *r, const char *const *flags) {
    if (!try_attempt(r, &(attempt){.flags = flags}))
        try_attempt(r, &(attempt){.flags = flags, .keeps_orphans = true});
}

/* Batches are halved down to `smallest`, so that a first round can stay coarse. */
static void try_strategy(reducer *r, const reduce_strategy *strategy, uint32_t fineness,
                         bool keeps_orphans) {
    attempt a = {.strategy = strategy, .keeps_orphans = keeps_orphans};
    try_attempt(r, &a);
    a.count = strategy->one_at_a_time ? 1 : a.site_count;
    while (a.count && a.site_count && a.site_count / a.count <= fineness && !is_spent(r)) {
        for (a.first = 0; a.first < a.site_count && !is_spent(r);)
            if (!try_attempt(r, &a)) a.first += a.count;
        a.count = a.count > 4 ? ASSAY_MIN(a.count, a.site_count + 1) / 2 : a.count > 1;
    }
}

static void run_round(reducer *r, uint32_t fineness) {
    static const reduce_strategy *const strategies[] = {
        &assay_reduce_entry_points, &assay_reduce_effects,    &assay_reduce_constructs,
        &assay_reduce_branches,     &assay_reduce_cases,      &assay_reduce_loops,
        &assay_reduce_blocks,       &assay_reduce_dead_code,  &assay_reduce_early_stores,
        &assay_reduce_to_zero,      &assay_reduce_to_operand, &assay_reduce_to_one,
        &assay_reduce_to_ancestor};
    try_attempt(r, &(attempt){0});
    for (size_t i = 0; i < ASSAY_COUNT(strategies); i++)
        try_strategy(r, strategies[i], fineness, false);
}

#define PASSES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The optimizer's own passes remove variables and calls, which no blunt edit can. */
static void promote(reducer *r) {
    uint64_t before = size_of(r->best);
    try_passes(r, PASSES("--inline-entry-points-exhaustive", "--private-to-local",
                         "--scalar-replacement", "--ssa-rewrite", "--merge-blocks"));
    if (size_of(r->best) < before) return;
    try_passes(r, PASSES("--inline-entry-points-exhaustive", "--merge-blocks"));
    try_passes(r, PASSES("--ssa-rewrite"));
}

static void shrink_code(reducer *r) {
    /* Coarse rounds first: single sites cost least once the module is small. */
    for (uint32_t fineness = 8;;) {
        uint64_t before = size_of(r->best);
        run_round(r, fineness);
        promote(r);
        if (size_of(r->best) < before) continue;
        if (is_spent(r) || fineness == UINT32_MAX) return;
        fineness = fineness < 32 ? 32 : UINT32_MAX;
    }
}

const assay_binary *assay_reduce_module(assay_arena *arena, const assay_binary *input,
                                        unsigned verify_flags, assay_interesting *interesting,
                                        void *user, assay_reduction *reduction) {
    reducer r = {assay_arena_create(arena->context),
                 assay_arena_create(arena->context),
                 input,
                 verify_flags,
                 interesting,
                 user,
                 reduction};
    try_passes(&r, PASSES("--strip-debug", "--strip-nonsemantic"));
    uint64_t before;
    do {
        shrink_code(&r);
        before = size_of(r.best);
        try_strategy(&r, &assay_reduce_paths, UINT32_MAX, false);
        try_passes(&r, PASSES("--simplify-instructions"));
        try_strategy(&r, &assay_reduce_to_value, UINT32_MAX, false);
        if (size_of(r.best) == before) try_strategy(&r, &assay_reduce_to_null, UINT32_MAX, false);
        try_strategy(&r, &assay_reduce_effects, UINT32_MAX, true);
        try_strategy(&r, &assay_reduce_to_zero, UINT32_MAX, true);
    } while (size_of(r.best) < before);
    try_strategy(&r, &assay_reduce_nulls, UINT32_MAX, false);
    try_strategy(&r, &assay_reduce_decorations, UINT32_MAX, false);
    try_passes(&r, PASSES("--eliminate-dead-members"));
    try_passes(&r, PASSES("--trim-capabilities"));

    const assay_binary *best = r.best;
    if (best != input)
        best = assay_binary_read(arena, best->words, best->word_count * sizeof(uint32_t));
    assay_arena_destroy(r.best_arena);
    assay_arena_destroy(r.arena);
    return best;
}
