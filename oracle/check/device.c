/* Checks a Vulkan driver: the module runs on its device and in the interpreter, on one input. */
#include "driver/child.h"
#include "internal.h"
#include <assay/unstable/verify.h>

static const assay_input_style styles[] = {ASSAY_STYLE_SIGNED, ASSAY_STYLE_TAME, ASSAY_STYLE_EXACT};

static assay_inputs *pinned_inputs(assay_arena *arena, uint64_t seed, assay_input_style style,
                                   const assay_input *pins, uint32_t count) {
    assay_inputs *inputs = assay_inputs_create(arena, seed, style);
    for (uint32_t i = 0; i < count; i++)
        assay_inputs_set(inputs, pins[i].place, pins[i].type, pins[i].bits);
    return inputs;
}

/* On the first input on which the module is defined. */
static const char *prepare(assay_arena *arena, const assay_plan *plan, const assay_binary *module,
                           driver_trial *trial) {
    const char *why = NULL;
    for (size_t i = 0; i < ASSAY_COUNT(styles); i++) {
        assay_inputs *inputs = pinned_inputs(arena, assay_hash(plan->judge.seed, i), styles[i],
                                             plan->judge.pins, plan->judge.pin_count);
        why = driver_prepare_trial(arena, module, inputs, plan->device->subgroup_size, trial);
        if (!why) break;
    }
    return why;
}

static void add_wrong_word(assay_arena *arena, assay_check_result *result, const assay_value *right,
                           uint32_t found) {
    assay_side before = {right->inst > 1 ? &result->input->insts[right->inst] : NULL,
                         assay_word_text(arena, right->type, right->bits), right->bits};
    assay_side after = {
        NULL, assay_format(arena, "%s on the device", assay_word_text(arena, right->type, found)),
        found};
    const char *message =
        assay_format(arena, "%s must be %s, and is %s", assay_place_text(arena, right->place),
                     before.text, after.text);
    assay_add_finding(arena, result, ASSAY_FINDING_DIFFERENCE, "", message)->difference =
        (assay_difference){ASSAY_DIFFERENCE_VALUE, .place = right->place, .before = before,
                           .after = after};
}

static const char *judge_reply(assay_arena *arena, const assay_plan *plan,
                               const driver_trial *trial, assay_check_result *result) {
    uint32_t timeout = assay_plan_timeout(plan), judged = 0;
    driver_reply reply = driver_ask_child(arena, plan->device, trial, timeout);
    if (reply.ending == DRIVER_REFUSED) return reply.why;
    if (reply.ending == DRIVER_DIED)
        assay_add_finding(arena, result, ASSAY_FINDING_CRASH, "", "the driver's process died");
    if (reply.ending == DRIVER_HUNG)
        assay_add_finding(arena, result, ASSAY_FINDING_HANG, "",
                          assay_format(arena, "the driver did not end within %u s", timeout));
    if (reply.ending != DRIVER_RAN) return NULL;
    uint32_t wrong = driver_find_wrong_word(arena, trial, reply.words, &judged);
    if (wrong != UINT32_MAX)
        add_wrong_word(arena, result, &trial->expected[wrong], reply.words[wrong]);
    return judged || result->finding ? NULL : "it wrote nothing that could be compared";
}

assay_check_result assay_check_device(assay_arena *arena, const assay_plan *plan,
                                      const assay_binary *input) {
    assay_module_load_verified(arena, input, 0);
    assay_device_start(arena, plan->device);
    assay_check_result result = {.input = input, .output = input};
    driver_trial trial;
    result.reason = prepare(arena, plan, input, &trial);
    if (!result.reason) result.reason = judge_reply(arena, plan, &trial, &result);
    if (result.reason) result.verdict = ASSAY_INCONCLUSIVE;
    result.overall.runs.judged = !result.reason;
    assay_finding *finding = result.finding;
    if (!finding) return result;
    finding->device = assay_format(arena, "%s", plan->device->description);
    finding->difference.entry = trial.job.entry;
    finding->difference.model = trial.draw.model;
    finding->difference.inputs = trial.inputs->values.items;
    finding->difference.input_count = trial.inputs->values.count;
    return result;
}

const char *assay_device_script(assay_arena *arena, const assay_plan *plan,
                                const assay_finding *finding) {
    const assay_difference *difference = &finding->difference;
    assay_inputs *inputs =
        pinned_inputs(arena, 0, ASSAY_STYLE_ZERO, difference->inputs, difference->input_count);
    driver_trial trial;
    if (driver_prepare_trial(arena, finding->before, inputs, plan->device->subgroup_size, &trial))
        return NULL;
    uint32_t word = 0;
    while (word < trial.word_count &&
           !assay_same_place(trial.expected[word].place, difference->place))
        word++;
    return driver_script(arena, &trial, word < trial.word_count ? word : UINT32_MAX,
                         difference->after.bits);
}
