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

void assay_blame(assay_arena *arena, const assay_plan *plan, assay_check_result *result) {
    /* Each rerun of a hang would take the whole time limit, and a failure is any failure. */
    assay_finding_kind kind = result->finding ? result->finding->kind : ASSAY_FINDING_HANG;
    if (kind == ASSAY_FINDING_HANG || kind == ASSAY_FINDING_FAILURE) return;
    if (result->finding->pass)
        bisect_rewrites(arena, *plan, result);
    else if (result->finding->with.count)
        assay_blame_command(arena, plan, result);
    kind = result->finding->kind;
    if (!result->finding->rewrite && !result->finding->with.count && result->finding->after &&
        kind == ASSAY_FINDING_DIFFERENCE)
        assay_explain(arena, plan, result->finding, result->finding->pass != NULL);
}
