/* Runs both modules in one world, and keeps the books. */
#include "match.h"

enum { COST_OF_STARTING = 60, PRECISION_CHECKS = 2 };

trial judge_run(match *m, unsigned which, assay_arena *arena, assay_inputs *inputs, uint64_t fuel,
                interp_probe probe) {
    const side *s = &m->sides[which];
    assay_request request = {
        .entry = s->entry, .inputs = inputs, .fuel = fuel, .robust = m->judge->options.robust};
    probe.view = s->view;
    probe.fine_derivatives = m->fine_derivatives && which == BEFORE;
    probe.cost = COST_OF_STARTING;
    assay_outcome outcome = interp_run(s->subject->program, arena, &request, &probe);
    return (trial){outcome, probe};
}

uint64_t judge_fuel_for_after(const match *m, const trial *before) {
    uint64_t waves = before->outcome.instructions / ASSAY_MAX(before->outcome.steps, 1) + 1;
    return 32 * judge_fuel_used(before) + 200000 +
           waves * (judge_program(m, AFTER)->binary->inst_count +
                    4ull * judge_program(m, AFTER)->cell_count);
}

/* A trial under a view is good for this pair only. */
static trial *run_logged(match *m, unsigned which, assay_inputs *inputs, uint64_t fuel) {
    assay_arena *arena = m->sides[which].view ? m->scratch : m->sides[which].subject->arena;
    trial result = judge_run(m, which, arena, inputs, fuel,
                             (interp_probe){.log = !m->judge->sample_size, .refuses_huge = true});
    return assay_copy(arena, &result, sizeof result);
}

static void remember(match *m, unsigned which, uint32_t index, const trial *t) {
    const side *s = &m->sides[which];
    if (!s->view)
        *assay_map_at(s->subject->arena, &s->subject->trials, assay_pair(s->entry, index)) =
            (uintptr_t)t;
}

static const trial *trial_in(match *m, unsigned which, uint32_t index, uint64_t fuel) {
    const side *s = &m->sides[which];
    uintptr_t known = s->view ? 0 : assay_map_get(&s->subject->trials, assay_pair(s->entry, index));
    const trial *t =
        (const trial *)known; // NOLINT(performance-no-int-to-ptr): the map holds integers
    if (!t || t->outcome.status == ASSAY_RUN_OUT_OF_FUEL) {
        t = run_logged(m, which, m->corpus->worlds.items[index].inputs, fuel);
        remember(m, which, index, t);
    }
    return t;
}

static void discard(match *m, unsigned which, const assay_outcome *outcome) {
    assay_run_counts *runs = &m->judgement->runs;
    runs->undefined += outcome->status == ASSAY_RUN_UNDEFINED;
    runs->raced += outcome->status == ASSAY_RUN_RACE;
    runs->out_of_fuel += outcome->status == ASSAY_RUN_OUT_OF_FUEL;
    runs->unsupported += outcome->status == ASSAY_RUN_UNSUPPORTED;
    m->over = outcome->status == ASSAY_RUN_UNSUPPORTED;
    if (m->over || !m->discarded_for) m->discarded_for = judge_fault_text(m, which, outcome);
}

/* Looks for the same difference with fewer invocations, and with no input that nothing reads. */
static void simplify_finding(match *m, world found) {
    assay_judgement best = *m->judgement;
    const assay_input *all =
        assay_inputs_find(found.inputs, assay_dispatch_place(ASSAY_DISPATCH_INVOCATIONS));
    bool whole_group =
        judge_entry(m, BEFORE)->group_size[0] && judge_program(m, BEFORE)->has_barriers;
    const uint32_t counts[] = {whole_group ? all->bits : 1, all->bits};
    for (uint32_t i = whole_group; i < ASSAY_COUNT(counts); i++) {
        world w = {assay_inputs_create(m->scratch, found.inputs->seed, found.inputs->style),
                   found.fuel};
        w.inputs->fallback = found.inputs;
        assay_foreach (assay_input, input, &found.inputs->values) {
            assay_place_kind kind = assay_kind_of_place(input->place);
            if (kind <= ASSAY_PLACE_SPEC || kind == ASSAY_PLACE_BUFFER_SIZE)
                assay_inputs_set(w.inputs, input->place, input->type,
                                 input == all ? counts[i] : input->bits);
        }
        trial before = judge_run(m, BEFORE, m->scratch, w.inputs, w.fuel, (interp_probe){0});
        if (before.outcome.status != ASSAY_RUN_DONE) continue;
        trial after = judge_run(m, AFTER, m->scratch, w.inputs, judge_fuel_for_after(m, &before),
                                (interp_probe){0});
        if (after.outcome.status != ASSAY_RUN_UNSUPPORTED &&
            judge_compare(m, w, &before, &after) == RUN_DIFFERS &&
            m->judgement->difference.kind == best.difference.kind)
            return;
    }
    *m->judgement = best;
}

static void judge_world(match *m, uint32_t index, const trial *trials[2]) {
    world w = m->corpus->worlds.items[index];
    const trial *before = trials[BEFORE];
    const trial *after = trials[AFTER] = trial_in(m, AFTER, index, judge_fuel_for_after(m, before));
    m->spent += after->probe.cost;
    if (after->outcome.status == ASSAY_RUN_UNSUPPORTED) {
        discard(m, AFTER, &after->outcome);
        return;
    }
    run_verdict verdict = judge_compare(m, w, before, after);
    if (verdict == RUN_AGREES && judge_program(m, BEFORE)->has_precise &&
        w.inputs->style == ASSAY_STYLE_TAME && m->precision_checks++ < PRECISION_CHECKS &&
        judge_lost_precision(m, w, before, after))
        verdict = RUN_DIFFERS;
    if (verdict == RUN_SKIPPED) {
        m->judgement->runs.skipped++;
        m->discarded_for = "all that it writes is undefined";
    } else {
        m->judged++;
        m->judgement->runs.judged++;
        for (uint32_t i = 0; i <= judge_program(m, BEFORE)->labels.count / 64; i++)
            m->reached[i] |= before->outcome.blocks[i];
    }
    m->over = verdict == RUN_DIFFERS;
    if (m->over && m->judgement->difference.inputs &&
        after->outcome.status != ASSAY_RUN_OUT_OF_FUEL)
        simplify_finding(m, w);
    if (!m->over) judge_note_comparisons(m, w.inputs, trials);
}

static bool admit(match *m, const trial *before, const trial *trials[2]) {
    trials[BEFORE] = before;
    trials[AFTER] = NULL;
    m->attempts++;
    m->spent += before->probe.cost;
    if (before->outcome.status != ASSAY_RUN_DONE) discard(m, BEFORE, &before->outcome);
    return before->outcome.status == ASSAY_RUN_DONE;
}

void judge_replay(match *m, uint32_t index, const trial *trials[2]) {
    if (admit(m, trial_in(m, BEFORE, index, m->corpus->worlds.items[index].fuel), trials))
        judge_world(m, index, trials);
}

void judge_try(match *m, assay_inputs *inputs, const trial *trials[2]) {
    const assay_judge_options *options = &m->judge->options;
    for (uint32_t i = 0; i < options->pin_count; i++)
        assay_inputs_set(inputs, options->pins[i].place, options->pins[i].type,
                         options->pins[i].bits);
    m->spent += inputs->values.count / 2;
    if (!admit(m, run_logged(m, BEFORE, inputs, m->corpus->fuel), trials)) {
        /* Another way through the code may avoid the fault, or leave the loop. */
        if (!m->judged || trials[BEFORE]->outcome.status == ASSAY_RUN_OUT_OF_FUEL)
            judge_note_comparisons(m, inputs, trials);
        return;
    }
    /* Later forms of the module may take more steps. */
    uint32_t index = m->corpus->worlds.count;
    assay_push(m->judge->arena, &m->corpus->worlds,
               (world){inputs, judge_fuel_for_after(m, trials[BEFORE])});
    remember(m, BEFORE, index, trials[BEFORE]);
    judge_world(m, index, trials);
}
