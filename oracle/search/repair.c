/* After a run that is discarded, makes the inputs that fed the fault milder, and tries again. */
#include "search.h"

enum {
    LONG_RUN = 100, /* times the fuel */
    LONG_RUNS = 2,
    MENDINGS = 8, /* of one case: each mends a pair of crossed bounds as often as not */
    REPAIRS = 2,
    REPAIRS_WHILE_NONE_IS_JUDGED = 6
};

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
           (judge_group_size(p) ? owner == 0
                                : judge_entry(p, BEFORE)->has_quads && owner == (invocation & ~3u));
}

static uint32_t milder(const assay_inputs *inputs, const assay_input *input, uint32_t step,
                       uint64_t salt) {
    assay_place_kind kind = assay_kind_of_place(input->place);
    if (kind == ASSAY_PLACE_DISPATCH) return 0;
    if (kind == ASSAY_PLACE_BUFFER_SIZE) return ASSAY_MIN(input->bits * 8ull + 64, 1u << 24);
    bool is_integer = input->type <= ASSAY_WORD_INT || input->type == ASSAY_WORD_BYTES ||
                      input->type == ASSAY_WORD_LONG_LOW;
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
    for (uint32_t axis = 0; axis < 3; axis++) {
        assay_input *groups =
            assay_inputs_find(inputs, assay_dispatch_place(ASSAY_DISPATCH_GROUPS_X + axis));
        changed |= groups && groups->bits > 1;
        if (groups) groups->bits = 1;
    }
    if (count->bits > 1 && !judge_needs_whole_group(p) &&
        (status == ASSAY_RUN_RACE || step || !failed->report.fault_taint)) {
        count->bits = 1;
        changed = true;
    }
    if (changed && status == ASSAY_RUN_RACE) return true;
    uint64_t salt = assay_random(&p->corpus->random);
    assay_foreach (assay_input, input, &inputs->values) {
        if (!judge_may_influence(p, input, failed->report.fault_taint, UINT32_MAX) ||
            judge_is_of_setup(p, input->place))
            continue;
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
    for (uint32_t step = 0;
         !runs[AFTER] && !p->over && step < (p->judged ? REPAIRS : REPAIRS_WHILE_NONE_IS_JUDGED);
         step++) {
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

bool judge_is_all_defined(const assay_outcome *outcome) {
    for (uint32_t i = 0; i < outcome->value_count; i++)
        if (outcome->values[i].undefined == 15) return false;
    return true;
}

/* False if nothing that can be drawn had a part. */
static bool redraw(pair *p, assay_inputs *inputs, uint64_t taint) {
    assay_inputs tame = {.seed = assay_random(&p->corpus->random), .style = ASSAY_STYLE_TAME};
    bool changed = false;
    assay_foreach (assay_input, input, &inputs->values) {
        if (!(interp_taint_of(input->place) & taint) || !judge_is_data(p, input->place) ||
            input->type != ASSAY_WORD_FLOAT)
            continue;
        input->bits = assay_inputs_generate(&tame, input->place, input->type);
        changed = true;
    }
    return changed;
}

void judge_mend_undefined(pair *p, uint64_t budget) {
    uint32_t blocks = judge_program(p, BEFORE)->labels.count, words = blocks / 64 + 1;
    uint64_t *defined = assay_bits_create(p->scratch, blocks), limit = p->spent + budget;
    for (uint32_t next = 0, counted = 0, count = p->judged_cases.count; next < count; next++) {
        judged_case judged = p->judged_cases.items[next];
        for (uint32_t tries = 0; tries < MENDINGS && !p->over && p->spent < limit; tries++) {
            for (; counted < p->judged_cases.count; counted++) {
                const assay_outcome *outcome = &p->judged_cases.items[counted].before->outcome;
                if (!judge_is_all_defined(outcome)) continue;
                p->corpus->cases.items[p->judged_cases.items[counted].index].is_essential |=
                    judge_has_other_blocks(p, outcome->blocks, defined);
                for (uint32_t i = 0; i < words; i++) defined[i] |= outcome->blocks[i];
            }
            if (!judge_has_other_blocks(p, judged.before->outcome.blocks, defined)) break;
            assay_inputs *inputs =
                assay_inputs_copy(p->judge->arena, p->corpus->cases.items[judged.index].inputs);
            const run_result *runs[2];
            if (!redraw(p, inputs, judged.before->report.undefined_taint)) break;
            judge_try(p, inputs, runs);
        }
    }
}
