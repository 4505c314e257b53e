/* Whether AFTER's run is one that BEFORE's allows. Equal bits, the usual case, end it. */
#include "words.h"

enum {
    FEW_DEVICES = 3,  /* explain nearly every difference that is only rounding */
    MANY_DEVICES = 24 /* must fail to explain a finding */
};

static const char *changed_dispatch(const pair *p, const run_result *before,
                                    const run_result *after) {
    const uint32_t *was = before->report.group_size, *is = after->report.group_size;
    if (memcmp(was, is, sizeof before->report.group_size) == 0 || !is[0]) return NULL;
    return assay_format(p->judge->arena,
                        "the workgroup size was %u x %u x %u and is now %u x %u x %u", was[0],
                        was[1], was[2], is[0], is[1], is[2]);
}

/* Whether AFTER's fault is one that BEFORE's run left open, or the runs are not of one dispatch. */
static bool is_excused(const run_result *before, const run_result *after) {
    assay_run_status status = after->outcome.status;
    return after->report.first_invocation != before->report.first_invocation ||
           (status == ASSAY_RUN_UNDEFINED && before->report.may_fault) ||
           (status == ASSAY_RUN_RACE && before->report.may_race);
}

static run_verdict report_change(pair *p, const char *change, bool reports) {
    if (reports)
        judge_report_interface(p->judge->arena, p->judgement, &judge_entry(p, BEFORE)->public,
                               change);
    return RUN_DIFFERS;
}

static run_verdict compare_runs(pair *p, assay_arena *arena, test_case w,
                                const run_result *const runs[2], uint32_t devices, bool reports) {
    const run_result *before = runs[BEFORE], *after = runs[AFTER];
    const char *change = changed_dispatch(p, before, after);
    if (change) return report_change(p, change, reports);
    if (is_excused(before, after)) return RUN_SKIPPED;
    mismatches found = {arena};
    bool faults = after->outcome.status != ASSAY_RUN_DONE;
    if (!faults) judge_find_mismatches(p, &found, w.inputs, &before->outcome, &after->outcome);
    if ((faults || found.open) && !judge_try_devices(p, &found, w, runs, devices))
        return RUN_SKIPPED;
    if (faults && reports) judge_report_fault(p, w.inputs, &after->outcome);
    if (found.open && reports) {
        const mismatch *word = found.words.items;
        while (word->is_cleared) word++;
        judge_report_value(p, w.inputs, &word->values[BEFORE], &word->values[AFTER]);
    }
    if (faults || found.open) return RUN_DIFFERS;
    p->excused = found.excused;
    p->unseen = found.unseen;
    return found.stored     ? RUN_STORED
           : found.compared ? RUN_ACTED
           : found.written  ? RUN_SKIPPED
                            : RUN_IDLE;
}

/* One side may have given the test case a buffer's size or a specialization since the other ran. */
static run_verdict compare_afresh(pair *p, assay_arena *arena, test_case w, bool reports) {
    run_result before = judge_run(p, BEFORE, arena, w.inputs, w.fuel, (interp_options){0});
    if (before.outcome.status != ASSAY_RUN_DONE) return RUN_SKIPPED;
    run_result after =
        judge_run(p, AFTER, arena, w.inputs, judge_fuel_for_after(p, &before), (interp_options){0});
    if (after.outcome.status == ASSAY_RUN_UNSUPPORTED) return RUN_SKIPPED;
    return compare_runs(p, arena, w, (const run_result *[]){&before, &after}, MANY_DEVICES,
                        reports);
}

/* A store of what the word happened to hold looks like no store, so it is given something else. */
static bool differs_over_other_word(pair *p, assay_arena *arena, test_case w) {
    enum { MOST_CHECKS = 2, NOT_ZERO = 0x3C003C01 }; /* ordinary as a float and as halves */
    assay_value word = p->unseen;
    if (!assay_inputs_find(w.inputs, word.place) || judge_is_pinned(p, word.place) ||
        p->judge->options.replays || p->unseen_checks++ >= MOST_CHECKS)
        return false;
    const uint64_t *excused = p->excused;
    w.inputs = assay_inputs_copy(arena, w.inputs);
    assay_inputs_set(w.inputs, word.place, word.type, word.bits ? 0 : NOT_ZERO);
    bool differs = compare_afresh(p, arena, w, true) == RUN_DIFFERS;
    p->excused = excused;
    return differs;
}

run_verdict judge_compare(pair *p, test_case w, const run_result *before, const run_result *after) {
    assay_arena *arena = assay_arena_create(p->scratch->context);
    run_verdict verdict =
        compare_runs(p, arena, w, (const run_result *[]){before, after}, FEW_DEVICES, false);
    if (verdict == RUN_DIFFERS && before->report.chose_derivatives) {
        p->fine_derivatives = true;
        verdict = compare_afresh(p, arena, w, false);
        p->fine_derivatives = false;
    }
    if (verdict == RUN_DIFFERS) verdict = compare_afresh(p, arena, w, true);
    bool agrees = verdict != RUN_DIFFERS && verdict != RUN_SKIPPED;
    bool differs = agrees && p->unseen.place.space && differs_over_other_word(p, arena, w);
    assay_arena_destroy(arena);
    if (differs) return RUN_DIFFERS;
    return agrees && judge_lost_guarantee(p, w, before, after) ? RUN_DIFFERS : verdict;
}
