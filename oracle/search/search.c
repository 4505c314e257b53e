/* Which cases a pair tries: those that earlier pairs found, then seeded ones of each style, then
 * variations that turn a comparison another way. Work is counted in the machine's units of cost,
 * never in time, so the verdict is the same on every host. */
#include "search.h"

enum {
    BUDGET = 40000,
    MOST_ATTEMPTS = 400,
    FEWEST_SEEDS = 4,
    /* Until a run has been judged, the search goes on for this many budgets. */
    PATIENCE = 300,
    PATIENT_ATTEMPTS = 160,
    FIRST_FUEL = 30000,
    LONG_RUN = 100, /* times the fuel */
    LONG_RUNS = 2,
    FEW_INVOCATIONS = 4,
    SMALL_INTEGERS = 6 /* the seeds try these often */
};

static void set(assay_inputs *inputs, assay_dispatch_setting setting, uint32_t value) {
    assay_inputs_set(inputs, assay_dispatch_place(setting), ASSAY_WORD_UINT, value);
}

static uint32_t group_size(const pair *p) {
    const uint32_t *size = judge_entry(p, BEFORE)->group_size;
    return size[0] * size[1] * size[2];
}

/* Otherwise its invocations cannot tell how many others run, and a few stand for all. */
static bool needs_whole_group(const pair *p) {
    const assay_program *program = judge_program(p, BEFORE);
    return group_size(p) &&
           (program->has_barriers || program->has_subgroups || judge_entry(p, BEFORE)->has_quads);
}

static void choose_dispatch(const pair *p, assay_inputs *inputs, uint32_t number) {
    static const uint8_t subgroup_sizes[] = {32, 4, 8, 64, 16};
    const assay_program *program = judge_program(p, BEFORE);
    uint64_t state = inputs->seed;
    uint32_t size = group_size(p), count = FEW_INVOCATIONS;
    bool has_quads = judge_entry(p, BEFORE)->has_quads;
    if (number < 2 && has_quads) count = 2 * FEW_INVOCATIONS;
    if (program->has_subgroups) count = number % 2 ? 12 : 24;
    /* Odd values in one invocation are likely to be defined; in several, seldom all. */
    if (p->corpus->races > 2 || number % 8 == 3 ||
        (inputs->style >= ASSAY_STYLE_EDGES && !program->has_subgroups && number % 4))
        count = 1;
    if (p->judge->sample_size) count = number > 1 ? 1 : has_quads ? 4 : 2;
    if (needs_whole_group(p)) count = UINT32_MAX;
    set(inputs, ASSAY_DISPATCH_INVOCATIONS, count);
    if (size) {
        bool at_origin = number % 2 == 0 || inputs->style == ASSAY_STYLE_TINY;
        uint32_t axes =
            judge_entry(p, BEFORE)->public.model == SpvExecutionModelTessellationControl ? 0 : 3;
        for (uint32_t i = 0; i < axes; i++)
            set(inputs, ASSAY_DISPATCH_FIRST_GROUP_X + i,
                at_origin ? 0 : assay_random(&state) % (size > 8 ? 3 : 12));
        if (count < size)
            set(inputs, ASSAY_DISPATCH_FIRST_INVOCATION,
                number % 4 ? assay_random(&state) % size : 0);
        if (axes && number % 8 == 2 && size <= 64 && !p->corpus->races)
            set(inputs, ASSAY_DISPATCH_GROUPS_X, 2);
    }
    set(inputs, ASSAY_DISPATCH_SUBGROUP_SIZE, subgroup_sizes[number % ASSAY_COUNT(subgroup_sizes)]);
    if (program->specs.count) set(inputs, ASSAY_DISPATCH_SPECIALIZE, number % 3 != 0);
    if (program->has_matrices) set(inputs, ASSAY_DISPATCH_MATRIX_SPREAD, number % 4);
    if (program->has_aliases) set(inputs, ASSAY_DISPATCH_ALIAS, number % 3 != 1);
}

static assay_inputs *seeded(pair *p, uint32_t number) {
    static const uint8_t styles[] = {ASSAY_STYLE_TAME,  ASSAY_STYLE_SIGNED, ASSAY_STYLE_FAINT,
                                     ASSAY_STYLE_EXACT, ASSAY_STYLE_TAME,   ASSAY_STYLE_EDGES,
                                     ASSAY_STYLE_TINY,  ASSAY_STYLE_WILD,   ASSAY_STYLE_SIGNED,
                                     ASSAY_STYLE_EDGES, ASSAY_STYLE_FAINT,  ASSAY_STYLE_EXACT,
                                     ASSAY_STYLE_EDGES, ASSAY_STYLE_WILD,   ASSAY_STYLE_EDGES};
    assay_judge *judge = p->judge;
    uint64_t seed = assay_random(&p->corpus->random);
    /* The low bits say whether a quad's inputs lie close together, which they should at first. */
    assay_inputs *inputs = assay_inputs_create(judge->arena, (seed & ~3ull) | (number + 1) % 4,
                                               styles[number % ASSAY_COUNT(styles)]);
    inputs->integers = &judge->integers;
    inputs->floats = &judge->floats;
    choose_dispatch(p, inputs, number);
    return inputs;
}

bool judge_may_influence(const pair *p, const assay_input *input, uint64_t taint,
                         uint32_t invocation) {
    if (!(interp_taint_of(input->place) & taint)) return false;
    if (assay_kind_of_place(input->place) == ASSAY_PLACE_DISPATCH)
        return input->place.index == ASSAY_DISPATCH_FIRST_INVOCATION ||
               (input->place.index >= ASSAY_DISPATCH_FIRST_GROUP_X &&
                input->place.index <= ASSAY_DISPATCH_FIRST_GROUP_Z);
    if (!interp_is_per_invocation(input->place) || invocation == UINT32_MAX) return true;
    uint32_t owner = interp_invocation_of(input->place);
    return owner == invocation ||
           (group_size(p) ? owner == 0
                          : judge_entry(p, BEFORE)->has_quads && owner == (invocation & ~3u));
}

static uint32_t milder(const assay_inputs *inputs, const assay_input *input, uint32_t step,
                       uint64_t salt) {
    assay_place_kind kind = assay_kind_of_place(input->place);
    if (kind == ASSAY_PLACE_DISPATCH) return 0;
    if (kind == ASSAY_PLACE_BUFFER_SIZE) return ASSAY_MIN(input->bits * 8ull + 64, 1u << 24);
    bool is_integer = input->type <= ASSAY_WORD_INT || input->type == ASSAY_WORD_LONG_LOW;
    if (kind == ASSAY_PLACE_SPEC && is_integer) return 1 + step % 4;
    if (kind == ASSAY_PLACE_IMAGE && input->place.index >= IMAGE_AMPLITUDE) return input->bits;
    if (is_integer && step % 4 < 2) return step % 4 == 0;
    assay_inputs mild = {.seed = inputs->seed + salt,
                         .style = step % 4 == 3 ? ASSAY_STYLE_TINY : ASSAY_STYLE_TAME};
    return assay_inputs_generate(&mild, input->place, input->type);
}

/* False if there is nothing to change. */
static bool repair(pair *p, assay_inputs *inputs, const run_result *failed, uint32_t step) {
    assay_run_status status = failed->outcome.status;
    bool changed = false;
    p->corpus->races += status == ASSAY_RUN_RACE;
    assay_input *count =
        assay_inputs_find(inputs, assay_dispatch_place(ASSAY_DISPATCH_INVOCATIONS));
    assay_input *groups = assay_inputs_find(inputs, assay_dispatch_place(ASSAY_DISPATCH_GROUPS_X));
    if (groups && groups->bits > 1) groups->bits = 1, changed = true;
    if (count->bits > 1 && !needs_whole_group(p) &&
        (status == ASSAY_RUN_RACE || step || !failed->report.fault_taint))
        count->bits = 1, changed = true;
    if (changed && status == ASSAY_RUN_RACE) return true;
    uint64_t salt = assay_random(&p->corpus->random);
    assay_foreach (assay_input, input, &inputs->values) {
        if (!judge_may_influence(p, input, failed->report.fault_taint, UINT32_MAX)) continue;
        input->bits = milder(inputs, input, step, salt);
        changed = true;
    }
    return changed;
}

/* A few times in a chain, a run that may only be long gets far more fuel. */
static void try_longer(pair *p, assay_inputs *inputs, const run_result *runs[2]) {
    uint64_t usual = p->corpus->fuel;
    p->corpus->fuel = usual * LONG_RUN * ASSAY_MIN(p->judge->options.effort, LONG_RUN);
    p->corpus->long_runs++;
    judge_try(p, inputs, runs);
    p->corpus->fuel = runs[AFTER] ? ASSAY_MAX(usual, 2 * judge_fuel_used(runs[BEFORE])) : usual;
}

void judge_try_and_repair(pair *p, assay_inputs *inputs, const run_result *runs[2]) {
    judge_try(p, inputs, runs);
    for (uint32_t step = 0; !runs[AFTER] && !p->over && step < (p->judged ? 2u : 6u); step++) {
        bool is_long = runs[BEFORE]->outcome.status == ASSAY_RUN_OUT_OF_FUEL;
        if (is_long && !p->judged && !p->judge->options.impatient &&
            p->corpus->long_runs < LONG_RUNS &&
            (!runs[BEFORE]->report.fault_taint || (step == 2 && p->corpus->seed_count > 2))) {
            try_longer(p, inputs, runs);
            continue;
        }
        if (is_long && step > (p->judged ? 0 : 2)) return;
        inputs = assay_inputs_copy(p->judge->arena, inputs);
        if (!repair(p, inputs, runs[BEFORE], step)) return;
        judge_try(p, inputs, runs);
    }
}

static bool may_go_on(const pair *p, uint64_t budget, uint32_t attempts) {
    return !p->over && p->spent < budget && p->attempts < attempts;
}

static void try_seed(pair *p) {
    const run_result *runs[2];
    judge_try_and_repair(p, seeded(p, p->corpus->seed_count++), runs);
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
    if (p->corpus->seed_count < 8 || !p->judged || p->attempts > p->corpus->cases.count)
        return false;
    assay_foreach (test_case, w, &p->corpus->cases) {
        if (assay_kind_of_place(assay_last(&w->inputs->values).place) != ASSAY_PLACE_DISPATCH)
            return false;
    }
    return true;
}

/* Seeds alone, the most telling styles first. A few more are tried only if none is judged. */
static void sample(pair *p) {
    static const uint8_t numbers[] = {1, 5, 3, 6, 7, 4, 9, 2};
    corpus *c = p->corpus;
    const run_result *runs[2];
    uint32_t wanted = p->judge->sample_size;
    for (uint32_t i = 0; i < c->cases.count && p->judged < wanted && !p->over; i++)
        judge_replay(p, i, runs);
    while (c->sample_count < (p->judged ? wanted : ASSAY_COUNT(numbers)) &&
           may_go_on(p, (uint64_t)wanted * BUDGET, UINT32_MAX))
        judge_try_and_repair(p, seeded(p, numbers[c->sample_count++ % ASSAY_COUNT(numbers)]), runs);
}

void judge_search(pair *p) {
    corpus *c = p->corpus;
    uint32_t effort = ASSAY_MIN(p->judge->options.effort, 1u << 20),
             attempts = MOST_ATTEMPTS * effort;
    uint64_t budget = (uint64_t)BUDGET * effort,
             size = judge_program(p, BEFORE)->binary->inst_count;
    c->fuel = ASSAY_MAX(c->fuel,
                        (FIRST_FUEL + 4 * size) * (1 + needs_whole_group(p) * group_size(p) / 256));
    if (p->judge->sample_size) {
        sample(p);
        return;
    }
    const run_result *runs[2];
    bool is_first = !c->seed_count;
    for (uint32_t i = 0, count = c->cases.count; i < count && !p->over; i++)
        judge_replay(p, i, runs);

    uint32_t tries = 0;
    uint64_t patience = p->judge->options.impatient ? 8 : PATIENCE;
    if (!is_first && !p->judged && !p->over) try_seed(p);
    while (!p->judged && may_go_on(p, patience * budget, PATIENT_ATTEMPTS * effort) &&
           (is_first || c->cases.count))
        if (++tries % 2 || !judge_pursue(p, false)) try_seed(p);
    while (c->seed_count < FEWEST_SEEDS * effort &&
           may_go_on(p, patience / 24 * budget, UINT32_MAX))
        try_seed(p);
    while (is_first && may_go_on(p, budget / 3, attempts / 3)) try_seed(p);

    /* However costly its runs, a module gets some for its comparisons: AFTER may have new ones. */
    uint64_t each = p->spent / ASSAY_MAX(p->attempts, 1), share = is_first ? budget : budget / 8;
    uint64_t limit =
        p->spent + ASSAY_MAX(share, ASSAY_MIN((is_first ? 16 : 3) * each * effort, 16 * share));
    uint32_t most = p->attempts + attempts / (is_first ? 2 : 8);
    while (may_go_on(p, limit, most) && judge_pursue(p, false)) continue;

    assay_map swept = {0};
    for (uint32_t turn = 0, cursor = 0; is_first && may_go_on(p, budget, attempts); turn++) {
        if (judge_pursue(p, false) || (turn % 3 && judge_pursue(p, true))) continue;
        if (turn % 2 && sweep_constants(p, &cursor, &swept)) continue;
        if (turn % 8 == 0 && is_closed(p)) break;
        try_seed(p);
    }
}
