/* Changes a set-up step by step towards a target. Until the target is reached, an episode turns the
 * guard's comparisons; while the run is undefined, it changes what fed the fault; and then it
 * varies the rest. */
#include "searcher.h"

#include <math.h>

enum {
    EPISODE = 12,    /* attempts, with no obstacle passed */
    FRESH_DRAWS = 6, /* of which one that starts afresh takes the best, as most fail at once */
    VARIATIONS = 3   /* of an episode's, that follow its success */
};

static uint64_t taint_of_guard(const searcher *s, const attempt *a, target t) {
    const interp_visit *visits = a->run.report.visits;
    return t.feature % FEATURES_OF_BLOCK ? judge_taint_of_loop(s, visits, t.guard)
                                         : visits[t.guard].taint;
}

/* One that the branch of the block may hang on, or NULL. */
static const interp_comparison *choose_comparison(searcher *s, const attempt *a, target t,
                                                  uint64_t taint) {
    enum { IN_BLOCK = 16 };
    const interp_comparison *chosen = NULL;
    uint32_t total = 0;
    assay_foreach (interp_comparison, c, &a->run.report.comparisons) {
        bool is_in_block = s->flow->block_of[c->inst] == t.guard + 1;
        if (c->inst == s->flow->blocks[t.guard].last_inst && c->part + 1u == t.edge) return c;
        uint32_t odds = c->taint & ~taint || c->is_case ? 0 : is_in_block ? IN_BLOCK : 1;
        total += odds;
        if (odds && judge_below(s->changer.random, total) < odds) chosen = c;
    }
    return chosen;
}

static void vary(searcher *s, const attempt *a, target t, setup *next) {
    changer c = s->changer;
    uint32_t way = judge_below(c.random, 8);
    const interp_comparison *comparison = way < 2 ? choose_comparison(s, a, t, UINT64_MAX) : NULL;
    if (comparison)
        judge_turn_comparison(c, next, comparison);
    else if (way == 2)
        judge_shrink_setup(c, next, UINT64_MAX);
    else if (way > 3)
        judge_change_setup(c, next, UINT64_MAX);
    if (way > 2) judge_draw_data(c, next);
}

static setup next_setup(searcher *s, const attempt *a, target t) {
    changer c = s->changer;
    setup next = a->setup;
    const assay_outcome *outcome = &a->run.outcome;
    bool at_guard = a->run.report.visits[t.guard].count && !assay_bit(a->features, t.feature);
    if (at_guard && (outcome->status == ASSAY_RUN_DONE || judge_below(c.random, 2))) {
        uint64_t taint = judge_with_group_size(s, taint_of_guard(s, a, t));
        const interp_comparison *comparison = choose_comparison(s, a, t, taint);
        if (comparison && judge_below(c.random, 4))
            judge_turn_comparison(c, &next, comparison);
        else
            judge_change_setup(c, &next, taint);
    } else if (outcome->status == ASSAY_RUN_OUT_OF_FUEL &&
               judge_below(c.random, 4) < (a->runs_away ? 1 : 3)) {
        judge_shrink_setup(c, &next, judge_below(c.random, 3) ? a->cause : UINT64_MAX);
    } else if (!a->shows_work) {
        judge_change_setup(c, &next, judge_below(c.random, 8) ? a->cause : UINT64_MAX);
    } else {
        vary(s, a, t, &next);
        return next;
    }
    if (!judge_below(c.random, 6)) judge_draw_data(c, &next);
    return next;
}

/* How far the run was from the guard's going the other way. */
static double distance(const searcher *s, const attempt *a, target t) {
    double least = INFINITY;
    assay_foreach (interp_comparison, c, &a->run.report.comparisons)
        if (s->flow->block_of[c->inst] == t.guard + 1 && !c->is_implied)
            least = fmin(least, fabs(judge_gap(c, EQUAL)));
    return least;
}

/* Equal steps are taken too, since several values may have to change before anything shows. */
static bool is_no_worse(const searcher *s, const attempt *next, const attempt *old, target t) {
    bool has = assay_bit(next->features, t.feature), had = assay_bit(old->features, t.feature);
    if (has != had) return has;
    if (has) return next->shows_work || next->merit >= old->merit;
    if (!assay_bit(next->features, of_block(t.guard))) return next->merit >= old->merit;
    return next->shows_work >= old->shows_work && !(distance(s, next, t) > distance(s, old, t));
}

/* Notes that it now is. */
static bool was_tried(searcher *s, const setup *next) {
    uint64_t key =
        assay_hash_bytes(next->seed, next->values, s->changer.all->count * sizeof(uint32_t));
    return (*assay_map_at(s->kept, &s->tried, key >> 1))++;
}

/* What stands between the attempt and showing the target: an instruction at fault, the guard, or
 * undefined values. 0 if nothing does. */
static uint64_t obstacle_of(const attempt *a, target t) {
    enum { UNDEFINED = 1, GUARD, FAULT };
    const assay_outcome *outcome = &a->run.outcome;
    if (outcome->status == ASSAY_RUN_OUT_OF_FUEL || (outcome->status && !a->feature_count))
        return assay_hash(FAULT, a->cause) | 1;
    if (outcome->status != ASSAY_RUN_DONE) return assay_pair(FAULT, outcome->inst);
    if (!assay_bit(a->features, t.feature)) return assay_pair(GUARD, t.feature);
    return a->shows_work ? 0 : assay_pair(UNDEFINED, a->feature_count);
}

static uint64_t key_of_change(uint64_t obstacle, const setup *old, const setup *next, uint32_t i) {
    return assay_hash(assay_hash(0, obstacle), 2 * i + (next->values[i] > old->values[i])) >> 1;
}

static void learn(searcher *s, uint64_t obstacle, const setup *old, const setup *next,
                  bool helped) {
    for (uint32_t i = 0; obstacle && i < s->changer.all->count; i++)
        if (next->values[i] != old->values[i])
            *assay_map_at(s->kept, &s->experience, key_of_change(obstacle, old, next, i)) +=
                assay_pair(helped, 1);
}

/* How often the best of these changes has helped; what is untried is given the benefit of doubt. */
static double promise(const searcher *s, uint64_t obstacle, const setup *old, const setup *next) {
    double best = 0;
    for (uint32_t i = 0; i < s->changer.all->count; i++) {
        if (next->values[i] == old->values[i]) continue;
        uint64_t known = assay_map_get(&s->experience, key_of_change(obstacle, old, next, i));
        best = fmax(best, ((double)(known >> 32) + 0.5) / ((uint32_t)known + 2.0));
    }
    return best;
}

/* The same obstacles come up again and again, and drawing a change costs far less than a run. */
static setup most_promising(searcher *s, const attempt *a, target t) {
    enum { CANDIDATES = 4 };
    uint64_t obstacle = obstacle_of(a, t);
    setup best = next_setup(s, a, t);
    for (uint32_t i = 1; obstacle && best.seed == a->setup.seed && i < CANDIDATES; i++) {
        setup other = next_setup(s, a, t);
        if (promise(s, obstacle, &a->setup, &other) > promise(s, obstacle, &a->setup, &best))
            best = other;
    }
    for (uint32_t i = 0; i < EPISODE && was_tried(s, &best); i++)
        judge_change_setup(s->changer, &best, a->cause);
    return best;
}

void judge_run_episode(searcher *s, target t) {
    enum { GROWTH = 3 }; /* of the fuel, past a run that ended */
    const attempt *a = t.start;
    unsigned turn = 0;
    for (uint32_t draws = a ? 0 : FRESH_DRAWS;
         draws-- && (!a || (!a->shows_work && judge_may_go_on(s)));) {
        setup start;
        judge_draw_setup(s->changer, &start);
        was_tried(s, &start);
        const attempt *drawn = judge_attempt(s, &start, turn, s->fuel);
        if (a && drawn->merit <= a->merit) continue;
        a = drawn;
        turn ^= 1;
    }
    for (uint32_t left = EPISODE, successes = 0;
         left && successes <= VARIATIONS && judge_may_go_on(s);) {
        uint64_t used =
            a->run.outcome.status == ASSAY_RUN_OUT_OF_FUEL ? 0 : judge_fuel_used(&a->run);
        setup changed = most_promising(s, a, t);
        const attempt *next =
            judge_attempt(s, &changed, turn, ASSAY_MAX(s->fuel, GROWTH * ASSAY_MIN(used, s->fuel)));
        /* What was refused before it ran cost next to nothing. */
        left -= next->feature_count || !judge_below(s->changer.random, EPISODE / 2);
        bool is_taken = is_no_worse(s, next, a, t);
        bool helped = is_taken && obstacle_of(next, t) != obstacle_of(a, t);
        learn(s, obstacle_of(a, t), &a->setup, &changed, helped);
        if (is_taken) {
            if (helped && next->merit > a->merit) left = EPISODE;
            a = next;
            turn ^= 1;
        }
        successes += a->shows_work && assay_bit(a->features, t.feature);
    }
}
