/* Runs both modules in one test case, and keeps the books. */
#include "search.h"

enum {
    COSTLY_RUN = 1000000, /* its finding is not worth confirming twice for the sake of its inputs */
    PRECISION_CHECKS = 2, /* the loss of NoContraction shows on almost any input */
    LARGEST_STRUCTURAL = 1024, /* a larger array or workgroup costs much and shows no more */
    LARGEST_GIVEN = 1 << 16
};

/* A result under a view is good for this pair only. */
static run_result *run_logged(pair *p, unsigned which, assay_inputs *inputs, uint64_t fuel) {
    /* What was given, or is replayed, may be larger. */
    const assay_judge_options *given = &p->judge->options;
    bool is_bounded = !given->setup_count && !given->pin_count;
    assay_arena *arena = p->sides[which].view ? p->scratch : p->sides[which].subject->arena;
    run_result result = judge_run(
        p, which, arena, inputs, fuel,
        (interp_options){.log = !p->judge->sample_size,
                         .largest_structural = is_bounded ? LARGEST_STRUCTURAL : LARGEST_GIVEN});
    return assay_copy(arena, &result, sizeof result);
}

static void remember(pair *p, unsigned which, uint32_t index, const run_result *t) {
    const side *s = &p->sides[which];
    if (!s->view)
        *assay_map_at(s->subject->arena, &s->subject->runs, assay_pair(s->entry, index)) =
            (uintptr_t)t;
}

static const run_result *run_on(pair *p, unsigned which, uint32_t index, uint64_t fuel) {
    const side *s = &p->sides[which];
    uintptr_t known = s->view ? 0 : assay_map_get(&s->subject->runs, assay_pair(s->entry, index));
    const run_result *t =
        (const run_result *)known; // NOLINT(performance-no-int-to-ptr): the map holds integers
    if (!t || t->outcome.status == ASSAY_RUN_OUT_OF_FUEL) {
        t = run_logged(p, which, p->corpus->cases.items[index].inputs, fuel);
        remember(p, which, index, t);
    }
    return t;
}

/* Of the runs that judged nothing, the one that got furthest says best what is in the way. */
static bool is_furthest(pair *p, const assay_outcome *outcome) {
    if (!judge_is_hollow(p)) return false;
    uint32_t count = 1, words = judge_program(p, BEFORE)->labels.count / 64 + 1;
    for (uint32_t i = 0; i < words; i++) count += __builtin_popcountll(outcome->blocks[i]);
    if (count <= p->stopped_count) return false;
    p->stopped_count = count;
    p->stopped_blocks = assay_copy(p->scratch, outcome->blocks, words * sizeof(uint64_t));
    uint32_t stopped_in = judge_flow(p, BEFORE)->block_of[outcome->inst];
    if (stopped_in) assay_bit_set(p->stopped_blocks, stopped_in - 1);
    return true;
}

static void discard(pair *p, unsigned which, const assay_inputs *inputs, const run_result *run) {
    assay_run_counts *runs = &p->judgement->runs;
    assay_run_status status = run->outcome.status;
    runs->undefined += status == ASSAY_RUN_UNDEFINED;
    runs->raced += status == ASSAY_RUN_RACE;
    runs->out_of_fuel += status == ASSAY_RUN_OUT_OF_FUEL;
    runs->unsupported += status == ASSAY_RUN_UNSUPPORTED;
    p->over = status == ASSAY_RUN_UNSUPPORTED;
    if (p->over)
        p->discarded_for = judge_fault_text(p, which, &run->outcome);
    else if (is_furthest(p, &run->outcome))
        p->discarded_for =
            assay_format(p->judge->arena, "%s%s", judge_fault_text(p, which, &run->outcome),
                         judge_inputs_to_pin(p, inputs, run->report.fault_taint));
}

/* Looks for the same difference with fewer invocations, and with no input that nothing reads. */
static void simplify_finding(pair *p, test_case found) {
    assay_judgement best = *p->judgement;
    const assay_input *all =
        assay_inputs_find(found.inputs, assay_dispatch_place(ASSAY_DISPATCH_INVOCATIONS));
    bool whole_group =
        judge_entry(p, BEFORE)->group_size[0] && judge_program(p, BEFORE)->has_barriers;
    const uint32_t counts[] = {whole_group ? all->bits : 1, all->bits};
    for (uint32_t i = whole_group; i < ASSAY_COUNT(counts); i++) {
        test_case w = {assay_inputs_create(p->scratch, found.inputs->seed, found.inputs->style),
                       found.fuel};
        w.inputs->fallback = found.inputs;
        assay_foreach (assay_input, input, &found.inputs->values) {
            assay_place_kind kind = assay_kind_of_place(input->place);
            if (kind <= ASSAY_PLACE_SPEC || kind == ASSAY_PLACE_BUFFER_SIZE)
                assay_inputs_set(w.inputs, input->place, input->type,
                                 input == all ? counts[i] : input->bits);
        }
        run_result before = judge_run(p, BEFORE, p->scratch, w.inputs, w.fuel, (interp_options){0});
        if (before.outcome.status != ASSAY_RUN_DONE) continue;
        run_result after = judge_run(p, AFTER, p->scratch, w.inputs,
                                     judge_fuel_for_after(p, &before), (interp_options){0});
        if (after.outcome.status != ASSAY_RUN_UNSUPPORTED &&
            judge_compare(p, w, &before, &after) == RUN_DIFFERS &&
            p->judgement->difference.kind == best.difference.kind)
            return;
    }
    *p->judgement = best;
}

static run_verdict compare(pair *p, test_case w, const run_result *before,
                           const run_result *after) {
    p->spent += after->report.cost;
    if (after->outcome.status == ASSAY_RUN_UNSUPPORTED) {
        discard(p, AFTER, w.inputs, after);
        return RUN_SKIPPED;
    }
    run_verdict verdict = judge_compare(p, w, before, after);
    if (verdict != RUN_SKIPPED && verdict != RUN_DIFFERS && judge_program(p, BEFORE)->has_precise &&
        w.inputs->style == ASSAY_STYLE_TAME && p->precision_checks++ < PRECISION_CHECKS &&
        judge_lost_precision(p, w, before, after))
        verdict = RUN_DIFFERS;
    if (verdict == RUN_SKIPPED) {
        p->judgement->runs.skipped++;
        if (is_furthest(p, &before->outcome)) p->discarded_for = "all that it writes is undefined";
        return verdict;
    }
    p->judged++;
    p->judgement->runs.judged++;
    p->best = ASSAY_MAX(p->best, verdict);
    p->over = verdict == RUN_DIFFERS;
    if (p->over && p->judgement->difference.inputs &&
        after->outcome.status != ASSAY_RUN_OUT_OF_FUEL && before->report.cost < COSTLY_RUN)
        simplify_finding(p, w);
    return verdict;
}

/* Whether the run reached a block that no other had. */
static bool note_blocks(pair *p, const run_result *before) {
    uint64_t news = 0;
    for (uint32_t i = 0; i <= judge_program(p, BEFORE)->labels.count / 64; i++) {
        news |= before->outcome.blocks[i] & ~p->reached[i];
        p->reached[i] |= before->outcome.blocks[i];
    }
    p->discoveries += news != 0;
    return news;
}

static void judge_case(pair *p, uint32_t index, const run_result *runs[2]) {
    test_case *w = &p->corpus->cases.items[index];
    const run_result *before = runs[BEFORE];
    runs[AFTER] = run_on(p, AFTER, index, judge_fuel_for_after(p, before));
    run_verdict best = p->best, verdict = compare(p, *w, before, runs[AFTER]);
    if (verdict != RUN_SKIPPED) {
        w->is_essential |= note_blocks(p, before) || verdict > best;
        assay_push(p->scratch, &p->judged_cases, (judged_case){index, verdict, before, p->excused});
    }
    if (!p->over) judge_note_comparisons(p, w->inputs, runs);
}

static bool is_defined(pair *p, const assay_inputs *inputs, const run_result *before) {
    p->attempts++;
    p->spent += before->report.cost;
    if (before->outcome.status != ASSAY_RUN_DONE) discard(p, BEFORE, inputs, before);
    return before->outcome.status == ASSAY_RUN_DONE;
}

static void pin(pair *p, assay_inputs *inputs) {
    const assay_judge_options *options = &p->judge->options;
    for (uint32_t i = 0; i < options->pin_count; i++)
        assay_inputs_set(inputs, options->pins[i].place, options->pins[i].type,
                         options->pins[i].bits);
    p->spent += inputs->values.count / 2;
}

run_verdict judge_try_once(pair *p, assay_arena *arena, test_case w, interp_options options,
                           run_result *before) {
    pin(p, w.inputs);
    options.largest_structural = LARGEST_STRUCTURAL;
    *before = judge_run(p, BEFORE, arena, w.inputs, w.fuel, options);
    if (!is_defined(p, w.inputs, before)) return RUN_SKIPPED;
    run_result after =
        judge_run(p, AFTER, arena, w.inputs, judge_fuel_for_after(p, before), (interp_options){0});
    run_verdict verdict = compare(p, w, before, &after);
    if (verdict == RUN_DIFFERS) note_blocks(p, before);
    return verdict;
}

void judge_replay(pair *p, uint32_t index, const run_result *runs[2]) {
    test_case w = p->corpus->cases.items[index];
    runs[BEFORE] = run_on(p, BEFORE, index, w.fuel);
    runs[AFTER] = NULL;
    if (is_defined(p, w.inputs, runs[BEFORE])) judge_case(p, index, runs);
}

void judge_try(pair *p, assay_inputs *inputs, const run_result *runs[2]) {
    pin(p, inputs);
    runs[BEFORE] = run_logged(p, BEFORE, inputs, p->corpus->fuel);
    runs[AFTER] = NULL;
    if (!is_defined(p, inputs, runs[BEFORE])) {
        /* Another way through the code may avoid the fault, or leave the loop. */
        if (judge_is_hollow(p) || runs[BEFORE]->outcome.status == ASSAY_RUN_OUT_OF_FUEL)
            judge_note_comparisons(p, inputs, runs);
        return;
    }
    /* Later forms of the module may take more steps. */
    uint32_t index = p->corpus->cases.count;
    assay_push(
        p->judge->arena, &p->corpus->cases,
        (test_case){inputs, judge_fuel_for_after(p, runs[BEFORE]), runs[BEFORE]->report.cost});
    remember(p, BEFORE, index, runs[BEFORE]);
    judge_case(p, index, runs);
}
