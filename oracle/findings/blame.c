/* Narrows a finding to one rewrite of our pass, or to the fewest flags of another optimizer. */
#include "findings.h"

static bool shows(const assay_check_result *rerun, const assay_finding *finding) {
    return rerun->finding && rerun->finding->kind == finding->kind &&
           rerun->finding->step == finding->step;
}

static bool shows_under_limit(assay_context *context, assay_plan *plan,
                              const assay_check_result *result, uint64_t limit) {
    assay_arena *scratch = assay_arena_create(context);
    plan->rewrite_limit = limit;
    assay_check_result rerun =
        assay_check_steps(scratch, plan, result->input, result->finding->step, NULL);
    bool shown = shows(&rerun, result->finding);
    assay_arena_destroy(scratch);
    return shown;
}

static void bisect_rewrites(assay_arena *arena, assay_plan plan, assay_check_result *result) {
    assay_finding *finding = result->finding;
    plan.limits_rewrites = plan.keeps_steps = true;
    plan.judge.pins = finding->difference.inputs;
    plan.judge.pin_count = finding->difference.input_count;
    uint64_t good = finding->rewrites_before, bad = finding->rewrites_after;
    if (good == bad || shows_under_limit(arena->context, &plan, result, good)) return;
    while (bad - good > 1) {
        uint64_t middle = good + (bad - good) / 2;
        *(shows_under_limit(arena->context, &plan, result, middle) ? &bad : &good) = middle;
    }
    const char *rewrite;
    plan.rewrite_limit = bad;
    assay_check_result first =
        assay_check_steps(arena, &plan, result->input, finding->step, &rewrite);
    if (!shows(&first, finding)) return;
    finding->rewrite = rewrite;
    finding->rewrite_number = bad;
    if (!first.finding->after) return;

    /* The two modules that this one rewrite separates tell most clearly what it did. */
    plan.rewrite_limit = good;
    assay_check_result last = assay_check_steps(arena, &plan, result->input, finding->step, NULL);
    assay_finding narrow = *first.finding;
    if (last.steps.count && last.steps.items[0].after) {
        narrow.before = last.steps.items[0].after;
        narrow.difference.before.inst = NULL;
    }
    assay_explain(arena, &plan, &narrow, true);
    finding->edits = narrow.edits;
    finding->first_value = narrow.first_value;
    finding->source = narrow.source;
}

static bool is_placeholder(const char *word) {
    return strstr(word, "{in}") || strstr(word, "{out}");
}

/* How many words from `at` make one flag that may go; 0 if none. Other single-dash flags stay,
 * since they tend to be a wrapper's own, like the -c of a shell. */
static uint32_t flag_length(assay_strings words, uint32_t at) {
    const char *word = words.items[at];
    if (word[0] != '-' || (word[1] != '-' && word[1] != 'O') || is_placeholder(word)) return 0;
    const char *next = at + 1 < words.count ? words.items[at + 1] : "-";
    return 1 + (!strchr(word, '=') && next[0] != '-' && !is_placeholder(next));
}

static void narrow_flags(assay_arena *arena, assay_plan plan, assay_check_result *result) {
    for (uint32_t at = plan.with.count; at-- > 1;) {
        uint32_t length = flag_length(plan.with, at);
        if (!length) continue;
        assay_plan fewer = plan;
        fewer.with = (assay_strings){0};
        for (uint32_t i = 0; i < plan.with.count; i++)
            if (i < at || i >= at + length) assay_push(arena, &fewer.with, plan.with.items[i]);
        /* The terms stay those of the whole command. */
        fewer.flags.capacity = fewer.flags.count;
        assay_push(arena, &fewer.flags, plan.with.items[at]);

        assay_arena *scratch = assay_arena_create(arena->context);
        assay_check_result rerun = assay_check(scratch, &fewer, result->input);
        bool same = rerun.finding && assay_same_finding(rerun.finding, result->finding);
        assay_arena_destroy(scratch);
        if (same) plan = fewer;
    }
    if (plan.with.count == result->finding->with.count) return;
    assay_check_result narrow = assay_check(arena, &plan, result->input);
    if (narrow.finding) *result = narrow;
}

void assay_blame(assay_arena *arena, const assay_plan *plan, assay_check_result *result) {
    /* Each rerun of a hang would take the whole time limit, and a failure is any failure. */
    assay_finding_kind kind = result->finding ? result->finding->kind : ASSAY_FINDING_HANG;
    if (kind == ASSAY_FINDING_HANG || kind == ASSAY_FINDING_FAILURE) return;
    if (result->finding->pass)
        bisect_rewrites(arena, *plan, result);
    else if (result->finding->with.count)
        narrow_flags(arena, *plan, result);
    if (!result->finding->rewrite && result->finding->after && kind == ASSAY_FINDING_DIFFERENCE)
        assay_explain(arena, plan, result->finding, result->finding->pass != NULL);
}
