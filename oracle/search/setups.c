/* The search for set-ups under which a kernel does its work.
 *
 * A feature is a block, or a loop's making two trips or three. Each episode takes one as its
 * target, and starts from the best set-up known to have it, or to reach the guard before it. Until
 * the target is reached, it turns the guard's comparisons; while the run is undefined, it changes
 * what fed the fault; and then it varies the rest. Every run that is defined is also judged. */
#include "setup.h"

#include <math.h>

enum {
    FEATURES_OF_BLOCK = 3, /* it ran; it led back to a header twice for each entry; three times */
    EPISODE = 12,          /* attempts */
    FRESH_DRAWS = 6, /* of which one that starts afresh takes the best, as most fail at once */
    VARIATIONS = 3,  /* of an episode's, that follow its success */
    /* The search ends after so many attempts with nothing new, and more for each parameter. */
    PATIENCE = 24,
    PATIENCE_PER_PARAMETER = 12,
    MORE_PATIENCE = 6, /* times that, for a narrow difference or while much is unshown */
    FEW_UNSHOWN = 12,  /* one block in so many, as kernels have ways out that show no work */
    /* In the machine's units, of which about forty million take a second. */
    BUDGET = 16000000,
    BUDGET_FOR_NARROW = 32000000,
    BUDGET_FOR_MUCH = 80000000,
    BUDGET_WHILE_HOLLOW = 160000000,
    FEW_SHOWINGS = 16, /* of a narrow difference */
    FIRST_FUEL = 16000,
    FUEL_PER_INSTRUCTION = 8,
    MOST_FUEL = 2000000,
    LONG_RUNS_TO_DOUBLE = 24, /* the fuel, if none between them shows work */
    LONGER = 8,
    RUNAWAY_TRIPS = 40,
    MOST_WORDS = 1 << 22,
    MOST_KEPT = 256,
    AIM = 40 /* how much more a block is worth where the modules differ */
};

typedef struct attempt {
    setup setup;
    run_result run;
    uint64_t *features;
    uint32_t feature_count;
    bool shows_work, runs_away;
    double merit;
    uint64_t cause;    /* the taint of what kept it from showing work */
    uint32_t episodes; /* that started from it */
} attempt;

typedef struct feature {
    attempt *best;
    uint32_t shown;    /* by so many runs that showed work */
    uint32_t episodes; /* that had it as their target */
} feature;

typedef struct searcher {
    pair *p;
    const flow *flow;
    changer changer;
    assay_arena *turns[2], *kept; /* the present attempt and the next take turns */
    assay_mark empty[2];
    const uint64_t *differing;
    feature *features;
    assay_map tried;
    assay_map experience; /* by obstacle, parameter and direction: changes that helped, and all */
    const uint64_t *sizing;
    float *worths; /* by block: of the best that lies behind it */
    uint32_t feature_count;
    uint32_t attempts, last_progress, long_runs, worked, shown_blocks;
    uint64_t fuel, start, spent_at_progress, spent_in_vain;
} searcher;

static uint32_t of_block(uint32_t block) { return block * FEATURES_OF_BLOCK; }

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
static uint64_t taint_of_loop(const searcher *s, const interp_visit *visits, uint32_t latch) {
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
            !taint_of_loop(s, visits, b))
            continue;
        most = trips_of(s, visits, b);
        a->runs_away = most > RUNAWAY_TRIPS;
        a->cause = taint_of_loop(s, visits, b);
    }
}

/* Where an invocation's index has a part, so has the workgroup's size. */
static uint64_t with_group_size(const searcher *s, uint64_t taint) {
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
    a->cause = with_group_size(s, a->cause);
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
        s->shown_blocks += a->shows_work && !f->shown && i % FEATURES_OF_BLOCK == 0;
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

/* The result lives until the next attempt in the same turn. */
static const attempt *try_setup(searcher *s, const setup *next, unsigned turn, uint64_t fuel) {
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
        if (!s->worked && fuel == s->fuel && s->long_runs > 1 &&
            !(s->long_runs & (s->long_runs - 1)))
            return try_setup(s, next, turn, ASSAY_MIN(LONGER * fuel, MOST_FUEL + 1));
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

typedef struct target {
    uint32_t feature;
    uint32_t guard, edge; /* the block whose branch decides it, or its own */
    attempt *start;
} target;

static float worth_of(const searcher *s, uint32_t block) {
    enum { USUAL_SIZE = 8 };
    const flow_block *b = &s->flow->blocks[block];
    float size = 1 + (float)(b->last_inst - b->first_inst) / USUAL_SIZE;
    bool is_wanted = assay_bit(s->differing, block) || (!s->worked && b->effect > RUN_IDLE);
    return is_wanted ? AIM * size : size;
}

/* Callees come after their callers, and loops seldom matter, so one pass does. */
static void find_worths(searcher *s) {
    for (uint32_t b = s->flow->count; b--;) {
        s->worths[b] = s->features[of_block(b)].shown ? 0 : worth_of(s, b);
        for (uint32_t i = 0; s->worths[b] && i < s->flow->blocks[b].edge_count; i++)
            s->worths[b] = fmaxf(s->worths[b], s->worths[flow_edges(s->flow, b)[i]]);
    }
}

typedef struct lottery {
    target winner;
    double total;
} lottery;

static void enter(searcher *s, lottery *l, target t, double worth) {
    /* One set-up that cannot be mended is the best for all the blocks that only it reached. */
    double tried = 1 + s->features[t.feature].episodes + (t.start->shows_work ? 0 : t.start->episodes);
    double odds = worth / (tried * tried);
    l->total += odds;
    if ((double)(assay_random(s->changer.random) >> 11) * 0x1p-53 * l->total < odds) l->winner = t;
}

/* False if no run has reached anything. */
static bool choose_target(searcher *s, target *chosen) {
    enum { SHOWN_DIVISOR = 8, FAULTY_DIVISOR = 8 };
    lottery l = {{0}, 0};
    find_worths(s);
    for (uint32_t b = 0; b < s->flow->count; b++) {
        const feature *own = &s->features[of_block(b)];
        const flow_block *block = &s->flow->blocks[b];
        if (!own->best) continue;
        /* What has been shown is still worth variations, the more so the rarer it is. */
        double tried = 1 + own->episodes;
        enter(s, &l, (target){of_block(b), b, .start = own->best},
              own->shown ? worth_of(s, b) * tried * tried / (SHOWN_DIVISOR + own->shown)
                         : s->worths[b] / FAULTY_DIVISOR);
        for (uint32_t i = block->call_count; flow_decides(s->flow, b) && i < block->edge_count; i++) {
            uint32_t next = flow_edges(s->flow, b)[i];
            const feature *behind = &s->features[of_block(next)];
            if (own->shown ? !behind->shown : !behind->best)
                enter(s, &l, (target){of_block(next), b, i - block->call_count, own->best},
                      s->worths[next] / (own->shown ? 1 : FAULTY_DIVISOR));
        }
        for (uint32_t more = 1; block->header && own->shown && more < FEATURES_OF_BLOCK; more++)
            if (!own[more].shown && own[more - 1].shown)
                enter(s, &l, (target){of_block(b) + more, b, .start = own[more - 1].best}, AIM / SHOWN_DIVISOR);
    }
    *chosen = l.winner;
    return l.total > 0;
}

static uint64_t taint_of_guard(const searcher *s, const attempt *a, target t) {
    const interp_visit *visits = a->run.report.visits;
    return t.feature % FEATURES_OF_BLOCK ? taint_of_loop(s, visits, t.guard)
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
        uint64_t taint = with_group_size(s, taint_of_guard(s, a, t));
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

static bool has_unshown_difference(const searcher *s) {
    for (uint32_t b = 0; b < s->flow->count; b++)
        if (assay_bit(s->differing, b) && s->features[of_block(b)].shown < FEW_SHOWINGS)
            return true;
    return false;
}

/* Effort goes in proportion to what is still to be seen. */
static bool may_go_on(const searcher *s) {
    pair *p = s->p;
    uint64_t effort = p->judge->options.effort, budget = BUDGET, patience = effort;
    bool is_narrow = judge_is_narrow(p);
    bool lacks_much = is_narrow ? has_unshown_difference(s)
                                : s->flow->count - s->shown_blocks > s->flow->count / FEW_UNSHOWN;
    if (is_narrow || lacks_much) patience *= MORE_PATIENCE;
    if (is_narrow) budget = BUDGET_FOR_NARROW;
    if (lacks_much) budget = BUDGET_FOR_MUCH;
    if (!s->worked) budget = BUDGET_WHILE_HOLLOW;
    uint32_t own = s->changer.all->count - s->changer.all->of_dispatch;
    return !p->over && p->spent - s->start < budget * effort &&
           s->attempts - s->last_progress < patience * (PATIENCE + PATIENCE_PER_PARAMETER * own) &&
           (judge_is_hollow(p) || p->spent - s->spent_at_progress < patience * judge_allowance(p));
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

static void learn(searcher *s, uint64_t obstacle, const setup *old, const setup *next, bool helped) {
    for (uint32_t i = 0; obstacle && i < s->changer.all->count; i++)
        if (next->values[i] != old->values[i])
            *assay_map_at(s->kept, &s->experience, key_of_change(obstacle, old, next, i)) += assay_pair(helped, 1);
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
        if (promise(s, obstacle, &a->setup, &other) > promise(s, obstacle, &a->setup, &best)) best = other;
    }
    for (uint32_t i = 0; i < EPISODE && was_tried(s, &best); i++)
        judge_change_setup(s->changer, &best, a->cause);
    return best;
}

/* Starts afresh where there is no `a`. */
static void run_episode(searcher *s, const attempt *a, target t) {
    enum { GROWTH = 3 }; /* of the fuel, past a run that ended */
    unsigned turn = 0;
    for (uint32_t draws = a ? 0 : FRESH_DRAWS;
         draws-- && (!a || (!a->shows_work && may_go_on(s)));) {
        setup start;
        judge_draw_setup(s->changer, &start);
        was_tried(s, &start);
        const attempt *drawn = try_setup(s, &start, turn, s->fuel);
        if (a && drawn->merit <= a->merit) continue;
        a = drawn;
        turn ^= 1;
    }
    for (uint32_t left = EPISODE, successes = 0; left && successes <= VARIATIONS && may_go_on(s);) {
        uint64_t used =
            a->run.outcome.status == ASSAY_RUN_OUT_OF_FUEL ? 0 : judge_fuel_used(&a->run);
        setup changed = most_promising(s, a, t);
        const attempt *next =
            try_setup(s, &changed, turn, ASSAY_MAX(s->fuel, GROWTH * ASSAY_MIN(used, s->fuel)));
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

/* The best set-ups that have all features between them become test cases. */
static void keep_cover(searcher *s) {
    pair *p = s->p;
    corpus *c = p->corpus;
    uint64_t *covered = assay_bits_create(s->kept, s->feature_count);
    while (!p->over) {
        const attempt *best = NULL;
        for (uint32_t i = 0; i < s->feature_count; i++) {
            const attempt *a = s->features[i].best;
            if (a && a->run.outcome.status == ASSAY_RUN_DONE && !assay_bit(covered, i) &&
                (!best || a->merit > best->merit))
                best = a;
        }
        if (!best) return;
        for (uint32_t i = 0; i <= s->feature_count / 64; i++) covered[i] |= best->features[i];
        if (best->shows_work) c->setup_cost = ASSAY_MAX(c->setup_cost, best->run.report.cost);
        if (best->shows_work)
            assay_push(p->judge->arena, &c->best_setups,
                       (setup *)assay_copy(p->judge->arena, &best->setup, sizeof(setup)));
        c->fuel = ASSAY_MAX(c->fuel, 2 * judge_fuel_used(&best->run));
        const run_result *runs[2];
        judge_try(p, judge_inputs_of_setup(p, p->judge->arena, &best->setup), runs);
        if (runs[AFTER]) assay_last(&c->cases).is_essential = true;
    }
}

void judge_search_setups(pair *p) {
    enum { FRESH_WHILE_HOLLOW = 2, FRESH = 10 }; /* one episode in so many starts afresh */
    assay_context *context = p->scratch->context;
    const flow *f = judge_flow(p, BEFORE);
    searcher s = {p,
                  f,
                  {p->corpus->parameters, &p->corpus->random},
                  {assay_arena_create(context), assay_arena_create(context)},
                  assay_arena_create(context),
                  .differing = judge_differing_blocks(p),
                  .feature_count = of_block(f->count),
                  .start = p->spent,
                  .spent_at_progress = p->spent};
    s.fuel = (FIRST_FUEL +
              FUEL_PER_INSTRUCTION * (uint64_t)judge_program(p, BEFORE)->binary->inst_count) *
             judge_waves(p);
    s.sizing = judge_sizing_taints(p, s.kept);
    s.features = ASSAY_NEW_ARRAY(s.kept, feature, s.feature_count);
    s.worths = ASSAY_NEW_ARRAY(s.kept, float, f->count);
    for (unsigned i = 0; i < 2; i++) s.empty[i] = assay_arena_mark(s.turns[i]);
    for (uint32_t i = 0; i < p->judge->options.setup_count && may_go_on(&s); i++) {
        setup given;
        judge_draw_setup(s.changer, &given);
        judge_read_setup(s.changer.all, judge_given_setup(p, s.kept, i, 0), &given);
        try_setup(&s, &given, 0, MOST_FUEL);
    }
    while (may_go_on(&s)) {
        target t = {0};
        bool is_fresh = !judge_below(&p->corpus->random, s.worked ? FRESH : FRESH_WHILE_HOLLOW) ||
                        !choose_target(&s, &t);
        if (!is_fresh) {
            s.features[t.feature].episodes++;
            t.start->episodes++;
        }
        run_episode(&s, is_fresh ? NULL : t.start, t);
    }
    keep_cover(&s);
    assay_arena_destroy(s.kept);
    for (unsigned i = 2; i--;) assay_arena_destroy(s.turns[i]);
}

void judge_retry_setups(pair *p) {
    assay_arena *arena = assay_arena_create(p->scratch->context);
    assay_mark empty = assay_arena_mark(arena);
    uint64_t limit = p->spent + judge_allowance(p) * p->judge->options.effort;
    for (uint32_t i = 0; i < p->corpus->setups.count && !p->over && p->spent < limit; i++) {
        run_result run;
        test_case w = {judge_inputs_of_setup(p, arena, p->corpus->setups.items[i]), MOST_FUEL};
        judge_try_once(p, arena, w, (interp_options){0}, &run);
        assay_arena_rewind(arena, empty);
    }
    assay_arena_destroy(arena);
}
