/* New inputs: from a seed alone, under a set-up that the search found, or under one that was given.
 */
#include "setup.h"

enum {
    FEW_INVOCATIONS = 4,
    WAVE_OF_FUEL = 256,   /* invocations that a run's usual fuel is enough for */
    MOST_GIVEN_GROUPS = 4 /* of a given dispatch, that run together */
};

static void set(assay_inputs *inputs, assay_dispatch_setting setting, uint32_t value) {
    assay_inputs_set(inputs, assay_dispatch_place(setting), ASSAY_WORD_UINT, value);
}

bool judge_needs_whole_group(const pair *p) {
    const assay_program *program = judge_program(p, BEFORE);
    return judge_group_size(p) &&
           (program->has_barriers || program->has_subgroups || judge_entry(p, BEFORE)->has_quads);
}

uint32_t judge_waves(const pair *p) {
    return 1 + judge_needs_whole_group(p) * judge_group_size(p) / WAVE_OF_FUEL;
}

static void choose_dispatch(const pair *p, assay_inputs *inputs, uint32_t number) {
    static const uint8_t subgroup_sizes[] = {32, 4, 8, 64, 16};
    const assay_program *program = judge_program(p, BEFORE);
    uint64_t state = inputs->seed;
    uint32_t size = judge_group_size(p), count = FEW_INVOCATIONS;
    bool has_quads = judge_entry(p, BEFORE)->has_quads;
    if (number < 2 && has_quads) count = 2 * FEW_INVOCATIONS;
    if (program->has_subgroups) count = number % 2 ? 12 : 24;
    /* Odd values in one invocation are likely to be defined; in several, seldom all. */
    if (p->corpus->races > 2 || number % 8 == 3 ||
        (inputs->style >= ASSAY_STYLE_EDGES && !program->has_subgroups && number % 4))
        count = 1;
    if (p->judge->sample_size) count = number > 1 ? 1 : has_quads ? 4 : 2;
    if (judge_needs_whole_group(p)) count = UINT32_MAX;
    set(inputs, ASSAY_DISPATCH_INVOCATIONS, count);
    if (size) {
        bool at_origin = number % 2 == 0 || inputs->style == ASSAY_STYLE_TINY;
        uint32_t axes = judge_has_workgroups(p) ? 3 : 0;
        for (uint32_t i = 0; i < axes; i++)
            set(inputs, ASSAY_DISPATCH_FIRST_GROUP_X + i,
                at_origin ? 0 : assay_random(&state) % (size > 8 ? 3 : 12));
        if (count < size)
            set(inputs, ASSAY_DISPATCH_FIRST_INVOCATION,
                number % 4 ? assay_random(&state) % size : 0);
        if (axes && number % 8 == 2 && size <= 64 && !p->corpus->races)
            set(inputs, ASSAY_DISPATCH_GROUPS_X + number / 8 % axes, 2);
        /* Only another workgroup can tell an atomic's scope, or take what it hands over. */
        if (axes && program->has_atomics && number && number % 4 == 0)
            set(inputs, ASSAY_DISPATCH_GROUPS_X, 2);
    }
    set(inputs, ASSAY_DISPATCH_SUBGROUP_SIZE, subgroup_sizes[number % ASSAY_COUNT(subgroup_sizes)]);
    if (program->specs.count) set(inputs, ASSAY_DISPATCH_SPECIALIZE, number % 3 != 0);
    if (program->has_matrices) set(inputs, ASSAY_DISPATCH_MATRIX_SPREAD, number % 4);
    if (program->has_aliases) set(inputs, ASSAY_DISPATCH_ALIAS, number % 3 != 1);
}

assay_inputs *judge_new_inputs(pair *p, assay_arena *arena, uint64_t seed, assay_input_style style,
                               uint32_t number) {
    assay_inputs *inputs = assay_inputs_create(arena, seed, style);
    inputs->integers = &p->judge->integers;
    inputs->floats = &p->judge->floats;
    choose_dispatch(p, inputs, number);
    return inputs;
}

static assay_inputs *of_seed(pair *p, assay_arena *arena, uint32_t number) {
    static const uint8_t styles[] = {ASSAY_STYLE_TAME,  ASSAY_STYLE_SIGNED, ASSAY_STYLE_FAINT,
                                     ASSAY_STYLE_EXACT, ASSAY_STYLE_TAME,   ASSAY_STYLE_EDGES,
                                     ASSAY_STYLE_TINY,  ASSAY_STYLE_WILD,   ASSAY_STYLE_SIGNED,
                                     ASSAY_STYLE_EDGES, ASSAY_STYLE_FAINT,  ASSAY_STYLE_EXACT,
                                     ASSAY_STYLE_EDGES, ASSAY_STYLE_WILD,   ASSAY_STYLE_EDGES};
    uint64_t seed = assay_random(&p->corpus->random);
    /* The low bits say whether a quad's inputs lie close together, which they should at first. */
    return judge_new_inputs(p, arena, (seed & ~3ull) | (number + 1) % 4,
                            styles[number % ASSAY_COUNT(styles)], number);
}

assay_inputs *judge_seeded(pair *p, uint32_t number) {
    enum { ONE_WITHOUT = 8 }; /* seeds in so many go without a set-up, for its edge cases */
    corpus *c = p->corpus;
    assay_inputs *inputs = of_seed(p, p->judge->arena, number);
    if (c->best_setups.count && number % ONE_WITHOUT != ONE_WITHOUT - 1) {
        uint32_t chosen =
            judge_below(&c->random, 1 + judge_below(&c->random, c->best_setups.count));
        judge_apply_setup(c->parameters, c->best_setups.items[chosen], inputs);
    }
    return inputs;
}

/* Of a large dispatch, one workgroup runs: the last, the first, and then any. */
static void choose_groups(pair *p, assay_inputs *inputs, const uint32_t counts[3],
                          uint32_t number) {
    bool is_small = (uint64_t)counts[0] * counts[1] <= MOST_GIVEN_GROUPS &&
                    (uint64_t)counts[0] * counts[1] * counts[2] <= MOST_GIVEN_GROUPS;
    for (uint32_t axis = 0; axis < 3; axis++) {
        bool runs_all = is_small && number % 3 == 2;
        uint32_t first = runs_all || number == 1 ? 0
                         : number                ? judge_below(&p->corpus->random, counts[axis])
                                                 : counts[axis] - 1;
        set(inputs, ASSAY_DISPATCH_FIRST_GROUP_X + axis, first);
        set(inputs, ASSAY_DISPATCH_GROUPS_X + axis, runs_all ? counts[axis] : 1);
    }
}

assay_inputs *judge_given_setup(pair *p, assay_arena *arena, uint32_t index, uint32_t number) {
    const assay_setup *given = &p->judge->options.setups[index];
    assay_inputs *inputs = of_seed(p, arena, number);
    uint32_t counts[3] = {1, 1, 1};
    bool has_counts = false, has_first = false;
    set(inputs, ASSAY_DISPATCH_SPECIALIZE, 0);
    set(inputs, ASSAY_DISPATCH_SUBGROUP_SIZE, 32);
    for (uint32_t axis = 0; axis < 3; axis++) set(inputs, ASSAY_DISPATCH_FIRST_GROUP_X + axis, 0);
    for (const assay_input *pin = given->pins; pin < given->pins + given->pin_count; pin++) {
        assay_inputs_set(inputs, pin->place, pin->type, pin->bits);
        for (uint32_t axis = 0; axis < 3; axis++) {
            has_first |= assay_same_place(
                pin->place, assay_dispatch_place(ASSAY_DISPATCH_FIRST_GROUP_X + axis));
            if (!assay_same_place(pin->place, assay_dispatch_place(ASSAY_DISPATCH_GROUPS_X + axis)))
                continue;
            counts[axis] = ASSAY_MAX(pin->bits, 1);
            has_counts = true;
        }
    }
    if (has_counts && !has_first) choose_groups(p, inputs, counts, number);
    return inputs;
}
