/* Shrinks a finding: the module under the plan as given, so that the same command shows it again,
 * then the flags, then the input. */
#include <assay/internal/signals.h>
#include <assay/internal/subject.h>
#include <assay/unstable/reduce.h>

enum { SECONDS_OF_A_HANG = 2 };

typedef struct shrinker {
    assay_arena *arena;
    assay_plan plan;
    const assay_finding *finding;
    const assay_binary *module;
    bool must_be_defined;
    assay_reduction *reduction;
} shrinker;

typedef struct trial {
    assay_arena *arena;
    const assay_plan *plan;
    const assay_binary *module;
    assay_check_result result;
} trial;

static void run_trial(void *argument) {
    trial *t = argument;
    t->result = assay_check(t->arena, t->plan, t->module);
}

static bool shows_finding(const shrinker *s, assay_arena *arena, const assay_plan *plan,
                          const assay_binary *module) {
    trial t = {arena, plan, module};
    assay_status status = assay_try(arena->context, run_trial, &t);
    if (status == ASSAY_OUT_OF_MEMORY)
        assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
    return status == ASSAY_OK && t.result.finding &&
           assay_same_finding(s->finding, t.result.finding);
}

static bool is_defined(const shrinker *s, assay_arena *arena, const assay_binary *module) {
    assay_judge *judge = assay_judge_create(arena, &s->plan.judge);
    assay_subject *before = assay_subject_prepare(judge, arena, module);
    assay_subject *after = assay_subject_prepare(judge, arena, module);
    return assay_judge_pair(judge, before, after, NULL).verdict == ASSAY_REFINES;
}

static bool is_interesting(void *user, assay_arena *arena, const assay_binary *candidate) {
    const shrinker *s = user;
    return shows_finding(s, arena, &s->plan, candidate) &&
           (!s->must_be_defined || is_defined(s, arena, candidate));
}

/* Adopts the plan if it shows the finding. */
static bool try_plan(shrinker *s, const assay_plan *plan) {
    if (s->reduction->max_tests && s->reduction->tests >= s->reduction->max_tests) return false;
    if (assay_interrupt_count()) return false;
    s->reduction->tests++;
    assay_arena *scratch = assay_arena_create(s->arena->context);
    bool shows = shows_finding(s, scratch, plan, s->module);
    assay_arena_destroy(scratch);
    if (shows) s->plan = *plan;
    return shows;
}

/* The flags that are left when `count` from `first` are taken out. */
static bool try_flags(shrinker *s, assay_strings flags, uint32_t first, uint32_t count) {
    assay_strings rest = {0};
    for (uint32_t i = 0; i < flags.count; i++)
        if (i < first || i - first >= count) assay_push(s->arena, &rest, flags.items[i]);
    if (!rest.count) return false;
    assay_plan plan = s->plan;
    assay_plan_set_flags(s->arena, &plan, rest.items, rest.count);
    return try_plan(s, &plan);
}

static void shrink_flags(shrinker *s) {
    assay_check_result result = assay_check(s->arena, &s->plan, s->module);
    try_flags(s, assay_flags_of_steps(s->arena, &s->plan, &result), 0, 0);
    for (uint32_t count = s->plan.flags.count - 1; count && s->plan.flags.count > 1; count /= 2)
        for (uint32_t first = 0; first < s->plan.flags.count;)
            if (!try_flags(s, s->plan.flags, first, count)) first += count;
}

/* Sizes and settings are left alone: zero is no simpler there. */
static bool is_data(const assay_input *input) {
    assay_place_kind kind = assay_kind_of_place(input->place);
    return kind != ASSAY_PLACE_DISPATCH && kind != ASSAY_PLACE_BUFFER_SIZE &&
           kind != ASSAY_PLACE_IMAGE;
}

static uint32_t plain_bits(const assay_input *input, bool one) {
    switch (input->type) {
    case ASSAY_WORD_FLOAT: return one ? 0x3f800000 : 0;
    case ASSAY_WORD_UINT:
    case ASSAY_WORD_INT:
    case ASSAY_WORD_BOOL: return one;
    default: return one || input->type >= ASSAY_WORD_ADDRESS_LOW ? input->bits : 0;
    }
}

static bool try_plain_pins(shrinker *s, uint32_t first, uint32_t count, bool one) {
    assay_plan plan = s->plan;
    assay_input *pins = assay_copy(s->arena, plan.judge.pins, plan.judge.pin_count * sizeof *pins);
    bool changed = false;
    for (assay_input *pin = pins + first; pin != pins + first + count; pin++) {
        if (!is_data(pin) || !pin->bits) continue;
        changed |= pin->bits != plain_bits(pin, one);
        pin->bits = plain_bits(pin, one);
    }
    plan.judge.pins = pins;
    return !changed || try_plan(s, &plan);
}

/* Splits only the ranges that fail, and gives up on a large input after a few tests. */
static void shrink_pins(shrinker *s, uint32_t first, uint32_t count, uint32_t *tests_left) {
    if (!*tests_left) return;
    --*tests_left;
    if (try_plain_pins(s, first, count, false) || try_plain_pins(s, first, count, true) ||
        count == 1)
        return;
    shrink_pins(s, first, count / 2, tests_left);
    shrink_pins(s, first + count / 2, count - count / 2, tests_left);
}

static void shrink_input(shrinker *s) {
    const assay_finding *finding = assay_check(s->arena, &s->plan, s->module).finding;
    if (!finding || finding->kind != ASSAY_FINDING_DIFFERENCE || !finding->difference.input_count)
        return;
    assay_plan pinned = s->plan;
    pinned.judge.pins = finding->difference.inputs;
    pinned.judge.pin_count = finding->difference.input_count;
    uint32_t tests_left = 24;
    if (try_plan(s, &pinned)) shrink_pins(s, 0, pinned.judge.pin_count, &tests_left);
}

void assay_reduce_finding(assay_arena *arena, assay_plan *plan, assay_check_result *result,
                          assay_reduction *reduction) {
    shrinker s = {arena, *plan, result->finding, result->input, .reduction = reduction};
    s.plan.keeps_steps = false;
    /* A difference in what is computed implies a defined run. */
    const assay_finding *finding = result->finding;
    if (finding->kind != ASSAY_FINDING_DIFFERENCE ||
        finding->difference.kind == ASSAY_DIFFERENCE_INTERFACE)
        s.must_be_defined = is_defined(&s, arena, s.module);

    s.plan.judge.impatient = true;
    s.plan.is_hurried = false;
    /* What is left must still hang under the whole limit, which is checked last. */
    if (finding->kind == ASSAY_FINDING_HANG && assay_subject_is_foreign(plan) && plan->timeout != 1)
        s.plan.timeout = SECONDS_OF_A_HANG;
    if (!is_interesting(&s, arena, s.module)) s.plan.judge.impatient = false;

    /* The passes before the fault have done much of the work, if it survives them running again. */
    if (finding->before &&
        assay_body_instructions(finding->before) < assay_body_instructions(s.module) &&
        is_interesting(&s, arena, finding->before))
        s.module = finding->before;
    s.module = assay_reduce_module(arena, s.module, assay_plan_verify_flags(plan), is_interesting,
                                   &s, reduction);
    if (!assay_subject_is_foreign(plan)) shrink_flags(&s);
    shrink_input(&s);

    s.plan.keeps_steps = plan->keeps_steps;
    s.plan.timeout = plan->timeout;
    s.plan.judge.impatient = plan->judge.impatient;
    assay_check_result reduced = assay_check(arena, &s.plan, s.module);
    /* Another optimizer need not be deterministic. */
    if (!reduced.finding || !assay_same_finding(finding, reduced.finding)) return;
    *plan = s.plan;
    *result = reduced;
}
