/* Runs both modules in one test case, and keeps the books. */
#include "search.h"

enum {
    PRECISION_CHECKS = 2,     /* the loss of NoContraction shows on almost any input */
    LARGEST_STRUCTURAL = 1024 /* a larger array or workgroup costs much and shows no more */
};

/* A result under a view is good for this pair only. */
static run_result *run_logged(pair *p, unsigned which, assay_inputs *inputs, uint64_t fuel) {
    assay_arena *arena = p->sides[which].view ? p->scratch : p->sides[which].subject->arena;
    run_result result = judge_run(
        p, which, arena, inputs, fuel,
        (interp_options){.log = !p->judge->sample_size, .largest_structural = LARGEST_STRUCTURAL});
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

static void discard(pair *p, unsigned which, const assay_outcome *outcome) {
    assay_run_counts *runs = &p->judgement->runs;
    runs->undefined += outcome->status == ASSAY_RUN_UNDEFINED;
    runs->raced += outcome->status == ASSAY_RUN_RACE;
    runs->out_of_fuel += outcome->status == ASSAY_RUN_OUT_OF_FUEL;
    runs->unsupported += outcome->status == ASSAY_RUN_UNSUPPORTED;
    p->over = outcome->status == ASSAY_RUN_UNSUPPORTED;
    if (p->over || !p->discarded_for) p->discarded_for = judge_fault_text(p, which, outcome);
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

static void judge_case(pair *p, uint32_t index, const run_result *runs[2]) {
    test_case w = p->corpus->cases.items[index];
    const run_result *before = runs[BEFORE];
    const run_result *after = runs[AFTER] =
        run_on(p, AFTER, index, judge_fuel_for_after(p, before));
    p->spent += after->report.cost;
    if (after->outcome.status == ASSAY_RUN_UNSUPPORTED) {
        discard(p, AFTER, &after->outcome);
        return;
    }
    run_verdict verdict = judge_compare(p, w, before, after);
    if (verdict != RUN_SKIPPED && verdict != RUN_DIFFERS && judge_program(p, BEFORE)->has_precise &&
        w.inputs->style == ASSAY_STYLE_TAME && p->precision_checks++ < PRECISION_CHECKS &&
        judge_lost_precision(p, w, before, after))
        verdict = RUN_DIFFERS;
    if (verdict == RUN_SKIPPED) {
        p->judgement->runs.skipped++;
        p->discarded_for = "all that it writes is undefined";
    } else {
        p->judged++;
        p->judgement->runs.judged++;
        for (uint32_t i = 0; i <= judge_program(p, BEFORE)->labels.count / 64; i++)
            p->reached[i] |= before->outcome.blocks[i];
    }
    p->over = verdict == RUN_DIFFERS;
    if (p->over && p->judgement->difference.inputs &&
        after->outcome.status != ASSAY_RUN_OUT_OF_FUEL)
        simplify_finding(p, w);
    if (!p->over) judge_note_comparisons(p, w.inputs, runs);
}

static bool admit(pair *p, const run_result *before, const run_result *runs[2]) {
    runs[BEFORE] = before;
    runs[AFTER] = NULL;
    p->attempts++;
    p->spent += before->report.cost;
    if (before->outcome.status != ASSAY_RUN_DONE) discard(p, BEFORE, &before->outcome);
    return before->outcome.status == ASSAY_RUN_DONE;
}

void judge_replay(pair *p, uint32_t index, const run_result *runs[2]) {
    if (admit(p, run_on(p, BEFORE, index, p->corpus->cases.items[index].fuel), runs))
        judge_case(p, index, runs);
}

void judge_try(pair *p, assay_inputs *inputs, const run_result *runs[2]) {
    const assay_judge_options *options = &p->judge->options;
    for (uint32_t i = 0; i < options->pin_count; i++)
        assay_inputs_set(inputs, options->pins[i].place, options->pins[i].type,
                         options->pins[i].bits);
    p->spent += inputs->values.count / 2;
    if (!admit(p, run_logged(p, BEFORE, inputs, p->corpus->fuel), runs)) {
        /* Another way through the code may avoid the fault, or leave the loop. */
        if (!p->judged || runs[BEFORE]->outcome.status == ASSAY_RUN_OUT_OF_FUEL)
            judge_note_comparisons(p, inputs, runs);
        return;
    }
    /* Later forms of the module may take more steps. */
    uint32_t index = p->corpus->cases.count;
    assay_push(p->judge->arena, &p->corpus->cases,
               (test_case){inputs, judge_fuel_for_after(p, runs[BEFORE])});
    remember(p, BEFORE, index, runs[BEFORE]);
    judge_case(p, index, runs);
}
