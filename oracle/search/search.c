/* Which cases a pair tries: those that earlier pairs found and the set-ups that were given, then
 * seeded ones of each style, set-ups of its own where a kernel needs them, and variations that turn
 * a comparison another way. Work is counted in the machine's units of cost, never in time, so the
 * verdict is the same on every host. */
#include "setup.h"

enum {
    /* For the first pair of a chain: about a millisecond, which is what optimizing a sample takes.
     */
    BUDGET = 40000,
    MOST_ATTEMPTS = 400,
    SEEDS_SHARE = 3,  /* seeds get one part in so many before the goals have their turn */
    LATER_SHARE = 8,  /* and a later pair, which has the earlier ones' cases, one in so many */
    FEWEST_SEEDS = 4, /* the mild styles */
    /* However costly its runs, a pair gets so many for its comparisons, up to so many shares. */
    FIRST_GOAL_RUNS = 16,
    LATER_GOAL_RUNS = 3,
    MOST_SHARES = 16,
    /* Each discovery of a block buys more attempts, so that every arm of a long chain is reached.
     */
    ATTEMPTS_AFTER_DISCOVERY = 24,
    /* In budgets: the limit of that; of the seeds that are always tried; of the search while no
     * run has shown work, and the same for a reducer; and of what a step replays, of
     * other cases and of essential ones. */
    MOST_DISCOVERY = 1000,
    FIRST_SEEDS_BUDGET = 12,
    PATIENCE = 300,
    IMPATIENCE = 8,
    REPLAY_BUDGET = 8,
    ESSENTIAL_BUDGET = 50,
    PATIENT_ATTEMPTS = 160,
    /* Under set-ups, the budget is what so many runs cost, within the allowance. */
    KERNEL_RUNS = 60,
    FIRST_FUEL = 30000, /* and for each instruction: */
    FUEL_PER_INSTRUCTION = 4,
    GIVEN_FUEL = 1000,  /* times that: an application's sizes may be large */
    DATA_PER_SETUP = 4, /* that is given */
    SMALL_INTEGERS = 6, /* the seeds try these often */
    CLOSED_AFTER = 8    /* seeds */
};

static bool may_go_on(const pair *p, uint64_t budget, uint32_t attempts) {
    return !p->over && p->spent < budget && p->attempts < attempts;
}

static void try_seed(pair *p) {
    const run_result *runs[2];
    judge_try_and_repair(p, judge_seeded(p, p->corpus->seed_count++), runs);
}

/* Gives integer inputs each of the modules' constants in turn, and its neighbours. `cursor` counts
 * those tried. False once there are no more. */
static bool sweep_constants(pair *p, uint32_t *cursor, assay_map *swept) {
    const assay_words *pool = &p->judge->integers;
    if (!p->corpus->cases.count) return false;
    const assay_inputs *first = p->corpus->cases.items->inputs;
    while (*cursor < 3 * pool->count) {
        uint32_t value = pool->items[*cursor % pool->count] + *cursor / pool->count - 1,
                 changed = 0;
        ++*cursor;
        if (value < SMALL_INTEGERS || (*assay_map_at(p->scratch, swept, value))++) continue;
        assay_inputs *inputs = assay_inputs_copy(p->judge->arena, first);
        assay_foreach (assay_input, input, &inputs->values) {
            assay_place_kind kind = assay_kind_of_place(input->place);
            if (input->type > ASSAY_WORD_INT || kind == ASSAY_PLACE_DISPATCH ||
                kind == ASSAY_PLACE_IMAGE || kind == ASSAY_PLACE_BUFFER_SIZE)
                continue;
            if (changed++ < 2 || assay_random(&p->corpus->random) & 1) input->bits = value;
        }
        const run_result *runs[2];
        if (changed)
            judge_try(p, inputs, runs);
        else
            *cursor = 3 * pool->count;
        return changed;
    }
    return false;
}

/* Whether the runs so far read nothing but the dispatch, so that other seeds would tell no more. */
static bool is_closed(const pair *p) {
    if (p->corpus->seed_count < CLOSED_AFTER || !p->judged || p->attempts > p->corpus->cases.count)
        return false;
    assay_foreach (test_case, w, &p->corpus->cases) {
        if (assay_kind_of_place(assay_last(&w->inputs->values).place) != ASSAY_PLACE_DISPATCH)
            return false;
    }
    return true;
}

static void try_given_setups(pair *p) {
    corpus *c = p->corpus;
    if (c->has_tried_given) return;
    c->has_tried_given = true;
    uint64_t usual = c->fuel;
    for (uint32_t number = 0; number < DATA_PER_SETUP; number++) {
        for (uint32_t i = 0; i < p->judge->options.setup_count && !p->over; i++) {
            if (number && p->spent > (uint64_t)PATIENCE * BUDGET && !judge_is_hollow(p)) break;
            const run_result *runs[2];
            c->fuel = usual * GIVEN_FUEL;
            judge_try(p, judge_given_setup(p, p->judge->arena, i, number), runs);
            if (runs[AFTER] && !number) assay_last(&c->cases).is_essential = true;
        }
    }
    c->fuel = usual;
}

/* Seeds alone, the most telling styles first. A few more are tried only if none shows work. */
static void sample(pair *p) {
    static const uint8_t numbers[] = {1, 5, 3, 6, 7, 4, 9, 2};
    corpus *c = p->corpus;
    const run_result *runs[2];
    uint32_t wanted = p->judge->sample_size;
    for (uint32_t i = 0;
         i < c->cases.count && (p->judged < wanted || judge_is_hollow(p)) && !p->over; i++)
        judge_replay(p, i, runs);
    try_given_setups(p);
    while (c->sample_count < (judge_is_hollow(p) ? ASSAY_COUNT(numbers) : wanted) &&
           may_go_on(p, (uint64_t)wanted * BUDGET, UINT32_MAX))
        judge_try_and_repair(p, judge_seeded(p, numbers[c->sample_count++ % ASSAY_COUNT(numbers)]),
                             runs);
}

/* A step leaves the costliest cases to the end of its chain, unless it has nothing else. */
static void replay(pair *p, uint64_t budget) {
    corpus *c = p->corpus;
    const run_result *runs[2];
    uint32_t count = c->cases.count;
    uint64_t essential_limit = p->judge->in_step ? ESSENTIAL_BUDGET * budget : UINT64_MAX;
    uint64_t limit = (p->judge->in_step ? REPLAY_BUDGET : PATIENCE) * budget;
    uint64_t *left_out = assay_bits_create(p->scratch, count);
    for (uint32_t i = 0; i < count && !p->over; i++) {
        test_case w = c->cases.items[i];
        if (p->spent + w.cost < (w.is_essential ? essential_limit : limit))
            judge_replay(p, i, runs);
        else
            assay_bit_set(left_out, i);
    }
    for (uint32_t i = 0; i < count && !p->over && judge_is_hollow(p); i++)
        if (assay_bit(left_out, i) && c->cases.items[i].is_essential) judge_replay(p, i, runs);
}

/* Whether the entry point has sizes that must agree, and seeds alone have not done it justice. */
static bool needs_setup(pair *p) {
    const assay_run_counts *runs = &p->judgement->runs;
    if (p->over || p->judge->options.impatient || !(judge_has_workgroups(p) || judge_is_hollow(p)))
        return false;
    const parameters *all = p->corpus->parameters = judge_list_parameters(p);
    if (judge_is_hollow(p) && judge_has_workgroups(p)) return all->count > all->of_dispatch;
    return all->sizes + all->structural > 1 &&
           (all->structural || runs->judged < p->attempts ||
            judge_has_other_blocks(p, judge_entry_blocks(p, BEFORE), p->reached));
}

static void try_first_seeds(pair *p, uint64_t budget) {
    uint64_t limit =
        p->judge->options.impatient ? budget / SEEDS_SHARE : FIRST_SEEDS_BUDGET * budget;
    while (p->corpus->seed_count < FEWEST_SEEDS * p->judge->options.effort &&
           (!p->corpus->seed_count || may_go_on(p, limit, UINT32_MAX)) && !p->over)
        try_seed(p);
}

static void search_for_work(pair *p, uint64_t budget) {
    uint64_t limit = p->spent + (p->judge->options.impatient ? IMPATIENCE : PATIENCE) * budget;
    uint32_t most = p->attempts + PATIENT_ATTEMPTS * p->judge->options.effort;
    for (uint32_t tries = 1; judge_is_hollow(p) && may_go_on(p, limit, most); tries++)
        if (tries % 2 || !judge_pursue(p, false)) try_seed(p);
}

/* AFTER may have comparisons that no earlier module had, so every pair does this. */
static void pursue_goals(pair *p, uint64_t share, uint32_t runs, uint32_t attempts) {
    uint64_t effort = p->judge->options.effort, each = p->spent / ASSAY_MAX(p->attempts, 1);
    uint64_t allowance = ASSAY_MAX(share, ASSAY_MIN(runs * each * effort, MOST_SHARES * share));
    uint64_t limit = p->spent + allowance, end = limit + effort * MOST_DISCOVERY * BUDGET;
    uint32_t most = p->attempts + attempts, discoveries = p->discoveries;
    while (may_go_on(p, limit, most) && judge_pursue(p, false)) {
        if (p->discoveries == discoveries) continue;
        discoveries = p->discoveries;
        most = ASSAY_MAX(most, p->attempts + ATTEMPTS_AFTER_DISCOVERY);
        uint64_t more = ATTEMPTS_AFTER_DISCOVERY * ASSAY_MIN(each, share);
        limit = ASSAY_MIN(ASSAY_MAX(limit, p->spent + more), end);
    }
}

/* Goals in other circumstances, the modules' constants as inputs, and more seeds, by turns. */
static void spend_the_rest(pair *p, uint64_t limit, uint32_t attempts) {
    enum { SPARE_GOALS = 2, TURNS = 3 };
    assay_map swept = {0};
    for (uint32_t turn = 0, cursor = 0; may_go_on(p, limit, attempts); turn++) {
        if (judge_pursue(p, false) ||
            (turn % TURNS >= TURNS - SPARE_GOALS && judge_pursue(p, true)))
            continue;
        if (turn % 2 && sweep_constants(p, &cursor, &swept)) continue;
        if (turn % CLOSED_AFTER == 0 && is_closed(p)) break;
        try_seed(p);
    }
}

/* Finds set-ups, and returns the budget for varying the data under them: 0 if they cost too much.
 */
static uint64_t find_setups(pair *p, uint64_t budget) {
    corpus *c = p->corpus;
    uint32_t earlier_goals = p->goals.goals.count;
    judge_search_setups(p);
    /* Those from runs without a set-up would only crowd out the rest. */
    if (c->best_setups.count) p->goals.next = earlier_goals;
    uint64_t cost = c->setup_cost, allowance = judge_allowance(p) * p->judge->options.effort;
    /* What follows counts its own costs alone. */
    p->spent = p->attempts = 0;
    return cost > allowance ? 0 : ASSAY_MAX(ASSAY_MIN(KERNEL_RUNS * cost, allowance), budget);
}

static void search_first_pair(pair *p, uint64_t budget, uint32_t attempts) {
    try_given_setups(p);
    try_first_seeds(p, budget);
    uint64_t usual = budget;
    if (!judge_has_workgroups(p)) search_for_work(p, usual);
    if (needs_setup(p)) budget = find_setups(p, budget);
    if (!budget) return;
    if (judge_has_workgroups(p)) search_for_work(p, usual);
    while (may_go_on(p, budget / SEEDS_SHARE, attempts / SEEDS_SHARE)) try_seed(p);
    pursue_goals(p, budget > usual ? budget / 2 : budget, budget > usual ? 0 : FIRST_GOAL_RUNS,
                 attempts / 2);
    spend_the_rest(p, budget, attempts);
    judge_mend_undefined(p, REPLAY_BUDGET * usual);
    if (!p->over && !p->judge->options.impatient && judge_is_narrow(p))
        judge_aim(p, ASSAY_MAX(usual, budget / MOST_SHARES));
}

void judge_search(pair *p) {
    corpus *c = p->corpus;
    uint32_t effort = p->judge->options.effort, attempts = MOST_ATTEMPTS * effort;
    uint64_t budget = (uint64_t)BUDGET * effort;
    const assay_program *program = judge_program(p, BEFORE);
    uint64_t fuel = FIRST_FUEL + (uint64_t)FUEL_PER_INSTRUCTION * program->binary->inst_count;
    c->fuel = ASSAY_MAX(c->fuel, (fuel + program->copies) * judge_waves(p));
    if (p->judge->sample_size) {
        sample(p);
        return;
    }
    replay(p, budget);
    if (!c->seed_count) {
        search_first_pair(p, budget, attempts);
        return;
    }
    if (!p->judged && !p->over) try_seed(p);
    if (!p->judged && c->cases.count) search_for_work(p, budget);
    if (c->setup_cost > (p->judge->in_step ? REPLAY_BUDGET : ESSENTIAL_BUDGET) * budget) return;
    pursue_goals(p, budget / LATER_SHARE, LATER_GOAL_RUNS, attempts / LATER_SHARE);
    if (!p->judge->in_step && c->setups.count) judge_retry_setups(p);
}
