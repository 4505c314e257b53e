/* Runs a kernel under one set-up, and notes what the run reached and what stopped it. Every run
 * that is defined is also judged. */
#include "searcher.h"

#include <math.h>

enum {
    LONG_RUNS_TO_DOUBLE = 24, /* the fuel, if none between them shows work */
    LONG_RUNS_TO_GO_ON = 16,  /* by then, shrinking has had its chance */
    LONGER = 8,               /* times the fuel, for a run that is let run on */
    RUNAWAY_TRIPS = 40,       /* more than a small set-up needs of any loop */
    MOST_WORDS = 1 << 22,     /* of memory; a set-up that asks for more is not a small one */
    MOST_KEPT = 256           /* set-ups, for later pairs to try */
};

static void add_feature(attempt *a, uint32_t number) {
    a->feature_count += !assay_bit(a->features, number);
    assay_bit_set(a->features, number);
}

/* For each entry, of the loop that this block closes. Where that block also leaves the loop, all
 * trips count as one entry's. */
static uint32_t trips_of(const searcher *s, const interp_visit *visits, uint32_t latch) {
    uint32_t begun = visits[s->flow->blocks[latch].header - 1].count, ended = visits[latch].count;
    uint32_t entries = ASSAY_MAX(begun - ASSAY_MIN(begun, ended), 1);
    return (ended + entries - 1) / entries;
}

/* The test that leaves a loop is in its header or just after, or in its last block. */
uint64_t judge_taint_of_loop(const searcher *s, const interp_visit *visits, uint32_t latch) {
    uint32_t header = s->flow->blocks[latch].header - 1;
    return visits[latch].taint | visits[header].taint | visits[ASSAY_MIN(header + 1, latch)].taint;
}

/* A run that is out of fuel is either large or endless, as when a loop's step comes out as 0. The
 * longest loop that inputs bound is to blame. */
static void find_runaway(const searcher *s, attempt *a) {
    const interp_visit *visits = a->run.report.visits;
    uint32_t most = FEATURES_OF_BLOCK;
    for (uint32_t b = 0; b < s->flow->count; b++) {
        if (!s->flow->blocks[b].header || trips_of(s, visits, b) <= most ||
            !judge_taint_of_loop(s, visits, b))
            continue;
        most = trips_of(s, visits, b);
        a->runs_away = most > RUNAWAY_TRIPS;
        a->cause = judge_taint_of_loop(s, visits, b);
    }
}

uint64_t judge_with_group_size(const searcher *s, uint64_t taint) {
    uint64_t of_index = interp_taint_of(assay_dispatch_place(ASSAY_DISPATCH_FIRST_INVOCATION));
    return taint & of_index ? taint | s->sizing[ASSAY_NO_ID] : taint;
}

static void find_cause(const searcher *s, attempt *a) {
    const assay_binary *binary = judge_program(s->p, BEFORE)->binary;
    const assay_raw_inst *inst = &binary->insts[a->run.outcome.inst];
    a->cause = a->run.report.fault_taint;
    for (uint32_t i = 0; i < inst->count; i++)
        if (assay_kind_is_id(assay_raw_kinds(binary, inst)[i]))
            a->cause |= s->sizing[assay_raw_operands(binary, inst)[i]];
    /* What is read and was never written was left out by some guard. */
    if (a->run.outcome.status == ASSAY_RUN_DONE || a->run.report.undefined_taint) {
        a->cause |= a->run.report.undefined_taint;
        for (uint32_t b = 0; b < s->flow->count; b++) a->cause |= a->run.report.visits[b].taint;
    }
    a->cause = judge_with_group_size(s, a->cause);
}

static void find_features(const searcher *s, assay_arena *arena, attempt *a) {
    const interp_visit *visits = a->run.report.visits;
    a->features = assay_bits_create(arena, s->feature_count);
    for (uint32_t b = 0; b < s->flow->count; b++) {
        uint32_t header = s->flow->blocks[b].header;
        if (!visits[b].count) continue;
        add_feature(a, of_block(b));
        if (!header || a->run.outcome.status != ASSAY_RUN_DONE) continue;
        for (uint32_t more = 1; more < ASSAY_MIN(trips_of(s, visits, b), FEATURES_OF_BLOCK); more++)
            add_feature(a, of_block(b) + more);
    }
    for (uint32_t axis = 0; a->shows_work && axis < AXES; axis++)
        if (judge_has_later_group(s->changer.all, &a->setup, axis))
            add_feature(a, of_axis(s->flow, axis));
    uint32_t stopped_in = s->flow->block_of[a->run.outcome.inst];
    if (a->run.outcome.status != ASSAY_RUN_DONE && stopped_in)
        add_feature(a, of_block(stopped_in - 1));
}

/* In percent of the features. A set-up that costs twice as much must have one more, and a few if it
 * is costly. */
static double merit_of(const searcher *s, const attempt *a) {
    enum {
        FOR_WORK = 1000,
        FOR_DEFINED = 20,
        FOR_NO_END = 10,
        COSTLY_LOG = 18,
        PER_COSTLY_DOUBLING = 4
    };
    const assay_outcome *outcome = &a->run.outcome;
    double merit = 100.0 * a->feature_count / s->flow->count;
    uint32_t stopped_in = outcome->status == ASSAY_RUN_DONE ? 0 : s->flow->block_of[outcome->inst];
    if (outcome->status == ASSAY_RUN_OUT_OF_FUEL) {
        merit -= a->runs_away ? FOR_NO_END : 0;
    } else if (stopped_in) {
        const flow_block *block = &s->flow->blocks[stopped_in - 1];
        merit -= 100.0 * (block->last_inst - outcome->inst) /
                 (block->last_inst - block->first_inst) / s->flow->count;
    }
    int doublings;
    double fraction = frexp((double)a->run.report.cost, &doublings),
           size = doublings + 2 * fraction;
    merit -= PER_COSTLY_DOUBLING * fmax(size - COSTLY_LOG, 0);
    if (!a->shows_work) return merit;
    uint32_t defined = 0;
    for (uint32_t i = 0; i < outcome->value_count; i++)
        defined += outcome->values[i].undefined != 15;
    return merit + FOR_WORK + (double)FOR_DEFINED * defined / ASSAY_MAX(outcome->value_count, 1) -
           size;
}

static attempt *copy_of(const searcher *s, const attempt *a) {
    attempt *copy = assay_copy(s->kept, a, sizeof *a);
    interp_report *report = &copy->run.report;
    copy->features =
        assay_copy(s->kept, a->features, (s->feature_count / 64 + 1) * sizeof(uint64_t));
    report->visits = assay_copy(s->kept, report->visits, s->flow->count * sizeof(interp_visit));
    report->comparisons.items = assay_copy(s->kept, report->comparisons.items,
                                           report->comparisons.count * sizeof(interp_comparison));
    return copy;
}

static void record(searcher *s, const attempt *a) {
    attempt *copy = NULL;
    for (uint32_t i = 0; i < s->feature_count; i++) {
        feature *f = &s->features[i];
        if (!assay_bit(a->features, i)) continue;
        if (!f->best || (a->shows_work && !f->shown)) {
            s->last_progress = s->attempts;
            s->spent_at_progress = s->p->spent;
        }
        s->shown_blocks +=
            a->shows_work && !f->shown && i % FEATURES_OF_BLOCK == 0 && i < of_axis(s->flow, 0);
        f->shown += a->shows_work;
        if (f->best && f->best->merit >= a->merit) continue;
        f->best = copy = copy ? copy : copy_of(s, a);
    }
    if (!a->shows_work) return;
    /* A fair sample of them all, for later pairs. */
    corpus *c = s->p->corpus;
    uint32_t at = s->worked++ < MOST_KEPT ? c->setups.count : judge_below(&c->random, s->worked);
    if (at == c->setups.count && at < MOST_KEPT)
        assay_push(s->p->judge->arena, &c->setups, ASSAY_NEW(s->p->judge->arena, setup));
    if (at < MOST_KEPT) *c->setups.items[at] = a->setup;
}

const attempt *judge_attempt(searcher *s, const setup *next, unsigned turn, uint64_t fuel) {
    assay_arena *arena = s->turns[turn];
    assay_arena_rewind(arena, s->empty[turn]);
    attempt *a = ASSAY_NEW(arena, attempt);
    a->setup = *next;
    test_case w = {judge_inputs_of_setup(s->p, arena, next), fuel};
    interp_options options = {.log = true, .counts_visits = true, .most_words = MOST_WORDS};
    a->shows_work = judge_shows_work(s->p, judge_try_once(s->p, arena, w, options, &a->run));
    s->attempts++;
    bool is_long = a->run.outcome.status == ASSAY_RUN_OUT_OF_FUEL;
    find_cause(s, a);
    if (is_long) find_runaway(s, a);
    if (is_long && !a->runs_away) {
        s->spent_in_vain += a->run.report.cost;
        /* Now and then one runs on, in case no set-up is any shorter. */
        s->long_runs++;
        if (!s->worked && fuel == s->fuel && s->long_runs >= LONG_RUNS_TO_GO_ON &&
            !(s->long_runs & (s->long_runs - 1)))
            return judge_attempt(s, next, turn, ASSAY_MIN(LONGER * fuel, MOST_FUEL + 1));
    }
    if (a->shows_work && !s->worked) s->fuel = ASSAY_MAX(s->fuel, judge_fuel_used(&a->run));
    if (s->spent_in_vain > LONG_RUNS_TO_DOUBLE * COST_OF_STEP * s->fuel) {
        s->fuel = ASSAY_MIN(2 * s->fuel, MOST_FUEL);
        s->spent_in_vain = 0;
    }
    if (a->shows_work) s->spent_in_vain = 0;
    find_features(s, arena, a);
    a->merit = merit_of(s, a);
    record(s, a);
    return a;
}
