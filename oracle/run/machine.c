/* A run from start to end: the dispatch, its waves, and the outcome. */
#include "machine.h"

#include <stdlib.h>

enum { MOST_CELL_BYTES = 1 << 30 };

void interp_fault(machine *m, const interp_op *op, unsigned lane, assay_run_status status,
                  const char *cause, uint64_t taint) {
    if (m->stopped || (m->request->lenient && status < ASSAY_RUN_OUT_OF_FUEL)) return;
    m->stopped = true;
    m->outcome.status = status;
    m->outcome.cause = cause;
    m->outcome.inst = op->inst;
    m->outcome.invocation = m->wave ? interp_invocation(m, lane) : 0;
    m->report->fault_taint = taint;
}

void interp_arithmetic_fault(machine *m, const interp_op *op, unsigned lane, const char *cause,
                             cell_state *result) {
    result->undefined |= 1ull << lane;
    if (!m->in_constants && !m->entry->arithmetic_poison)
        interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, cause, result->taint);
}

uint32_t interp_setting(const assay_inputs *inputs, assay_dispatch_setting which,
                        uint32_t otherwise) {
    const assay_input *input = assay_inputs_find(inputs, assay_dispatch_place(which));
    return input ? input->bits : otherwise;
}

static uint32_t subgroup_size_of(const assay_inputs *inputs) {
    uint32_t wanted = interp_setting(inputs, ASSAY_DISPATCH_SUBGROUP_SIZE, USUAL_SUBGROUP_SIZE),
             size = 4;
    while (size < ASSAY_MIN(wanted, WAVE_LANES)) size *= 2;
    return size;
}

static void test_agreement(const machine *m, const interp_op *op) {
    if (m->slow_floats) return; /* a device may take its liberties lane by lane */
    const assay_hooks *hooks = m->program->hooks;
    unsigned span = op->mode == ASSAY_AGREE_IN_QUAD       ? 4
                    : op->mode == ASSAY_AGREE_IN_SUBGROUP ? m->subgroup_size
                                                          : WAVE_LANES;
    for (uint32_t cell = op->dst; cell < op->dst + op->n; cell++) {
        unsigned first = WAVE_LANES;
        interp_foreach_lane (lane, m->active & ~m->states[cell].undefined) {
            if (first == WAVE_LANES ||
                interp_local_index(m, first) / span != interp_local_index(m, lane) / span)
                first = lane;
            if (interp_at(m, cell)[lane] != interp_at(m, cell)[first])
                hooks->disagreement(hooks->user, m->program->binary->insts[op->inst].id);
        }
    }
}

static void spoil(machine *m, const interp_op *op) {
    enum { BELOW_THE_EXPONENT = 0x555555 };
    const assay_raw_inst *inst = &m->program->binary->insts[op->inst];
    for (uint32_t i = 0; inst->id && i < op->n; i++) {
        uint32_t *words = interp_at(m, op->dst + i);
        interp_foreach_lane (lane, m->active)
            if (m->options->spoils(m->program->hooks->user, inst, words[lane]))
                words[lane] ^= BELOW_THE_EXPONENT;
    }
}

void interp_do_trace(machine *m, const interp_op *op) {
    if (op->mode) {
        test_agreement(m, op);
        return;
    }
    if (m->options->spoils) {
        spoil(m, op);
        return;
    }
    const assay_hooks *hooks = m->program->hooks;
    const interp_leaf *leaves = op->data;
    assay_mark mark = assay_arena_mark(m->scratch);
    assay_value *words = ASSAY_RAW_ARRAY(m->scratch, assay_value, op->n);
    interp_foreach_lane (lane, m->active) {
        for (uint32_t i = 0; i < op->n; i++)
            words[i] =
                (assay_value){.bits = interp_at(m, op->dst + i)[lane],
                              .inst = op->inst,
                              .type = leaves[i].type,
                              .undefined = m->states[op->dst + i].undefined >> lane & 1 ? 15 : 0};
        hooks->trace(hooks->user, &m->program->binary->insts[op->inst], interp_invocation(m, lane),
                     words, op->n);
    }
    assay_arena_rewind(m->scratch, mark);
}

static void start_wave(machine *m, wave *w, uint32_t first, uint32_t count) {
    uint32_t with_helpers =
        m->entry->public.model == SpvExecutionModelFragment ? (count + 3) & ~3u : count;
    w->lanes = w->alive = w->active = interp_ones(with_helpers);
    w->helpers = w->lanes & ~interp_ones(count);
    w->first = first;
    w->acquired = w->interlocked = w->left_interlock = 0;
    w->pc = w->waiting_count = w->frames.count = 0;
    memset(w->events, 0, sizeof w->events);
    m->in_constants = true;
    interp_execute(m, w);
    m->in_constants = false;
    m->report->cost += m->program->entries.items->start;
    w->pc = m->entry->start;
}

static bool same_barrier(const wave *a, const wave *b) {
    return a->at_barrier == b->at_barrier && (!a->at_barrier || a->pc == b->pc);
}

static void run_group(machine *m, wave *waves, uint32_t wave_count, uint32_t first) {
    bool together = m->program->has_barriers, waits = false;
    interp_start_group(m);
    for (uint32_t turn = 0; turn < wave_count && !m->stopped; turn++) {
        uint32_t i = m->device.reverse ? wave_count - 1 - turn : turn;
        wave *w = &waves[together ? i : 0];
        w->number = i;
        start_wave(m, w, first + i * WAVE_LANES,
                   ASSAY_MIN(m->invocations - i * WAVE_LANES, WAVE_LANES));
        if (!m->stopped) interp_execute(m, w);
        waits |= w->at_barrier;
    }
    while (waits && !m->stopped) {
        for (uint32_t i = 1; i < wave_count; i++)
            if (!same_barrier(waves, waves + i))
                interp_fault(m, &m->program->ops.items[waves[waves->at_barrier ? 0 : i].pc - 1], 0,
                             ASSAY_RUN_UNDEFINED, "a barrier that only some invocations reach",
                             m->report->fault_taint);
        if (m->stopped) return;
        const interp_op *barrier = &m->program->ops.items[waves->pc - 1];
        if (barrier->code == OP_MEET)
            m->meetings++;
        else
            interp_pass_workgroup_barrier(m, barrier);
        waits = false;
        for (uint32_t turn = 0; turn < wave_count && !m->stopped; turn++) {
            wave *w = &waves[m->device.reverse ? wave_count - 1 - turn : turn];
            if (w->at_barrier) interp_execute(m, w);
            waits |= w->at_barrier;
        }
    }
}

static void dispatch(machine *m) {
    const uint32_t *size = m->entry->group_size;
    uint32_t group_size = size[0] * size[1] * size[2], most = group_size ? group_size : WAVE_LANES;
    m->invocations = interp_setting(m->inputs, ASSAY_DISPATCH_INVOCATIONS, group_size);
    m->invocations = ASSAY_MIN(ASSAY_MAX(m->invocations, 1), most);
    uint32_t first = group_size ? interp_setting(m->inputs, ASSAY_DISPATCH_FIRST_INVOCATION, 0) : 0;
    first = ASSAY_MIN(first, most - m->invocations);
    if (m->program->has_subgroups || m->entry->has_quads) first -= first % m->subgroup_size;
    m->report->first_invocation = first;
    m->aliased = m->program->has_aliases && interp_setting(m->inputs, ASSAY_DISPATCH_ALIAS, 0);
    m->width = (ASSAY_MIN(m->invocations, WAVE_LANES) + VECTOR_LANES - 1) & ~(VECTOR_LANES - 1);

    uint32_t wave_count = (m->invocations + WAVE_LANES - 1) / WAVE_LANES;
    uint32_t held = m->program->has_barriers ? wave_count : 1, cells = m->program->cell_count;
    if (m->invocations > MOST_INVOCATIONS ||
        (uint64_t)held * cells * m->width * 4 > MOST_CELL_BYTES) {
        interp_fault(m, m->program->ops.items, 0, ASSAY_RUN_UNSUPPORTED, "a workgroup this large",
                     0);
        return;
    }
    if (m->options->most_words && (uint64_t)held * cells * m->width > m->options->most_words) {
        interp_fault(m, m->program->ops.items, 0, ASSAY_RUN_OUT_OF_FUEL, "too many values",
                     m->report->fault_taint);
        return;
    }
    wave *waves = ASSAY_NEW_ARRAY(m->scratch, wave, held);
    interp_take_cells(m, waves, held);

    uint32_t start[3];
    for (uint32_t i = 0; i < 3; i++) {
        start[i] = interp_setting(m->inputs, ASSAY_DISPATCH_FIRST_GROUP_X + i, 0) & 0xFFFF;
        uint32_t count = group_size ? interp_setting(m->inputs, ASSAY_DISPATCH_GROUPS_X + i, 1) : 1;
        m->group_end[i] = start[i] + ASSAY_MIN(count, 1u << 24);
    }
    uint32_t *at = m->group;
    for (at[2] = start[2]; at[2] < m->group_end[2] && !m->stopped; at[2]++)
        for (at[1] = start[1]; at[1] < m->group_end[1] && !m->stopped; at[1]++)
            for (at[0] = start[0]; at[0] < m->group_end[0] && !m->stopped;
                 at[0]++, m->group_number++)
                run_group(m, waves, wave_count, first);
    interp_give_back_cells(m, waves, held);
}

/* Such a geometry shader emits no vertices: its outputs hold for the primitive that it was given.
 */
static bool passes_through(const machine *m) {
    assay_foreach (uint32_t, index, &m->entry->interface) {
        const interp_variable *variable = &m->program->variables.items[*index];
        if (variable->slot_count && variable->slots->flags & IS_PASSTHROUGH) return true;
    }
    return false;
}

static bool is_observable(const machine *m, const memory_word *word) {
    uint32_t model = m->entry->public.model, invocation = interp_invocation_of(word->value.place);
    switch (assay_kind_of_place(word->value.place)) {
    case ASSAY_PLACE_WORKGROUP: return false;
    case ASSAY_PLACE_PAYLOAD: return model != SpvExecutionModelIntersectionKHR;
    case ASSAY_PLACE_OUTPUT:
    case ASSAY_PLACE_BUILTIN_OUTPUT:
        if (model == SpvExecutionModelFragment)
            return invocation < m->invocations && !(m->discarded >> invocation & 1);
        return model != SpvExecutionModelGeometry || passes_through(m);
    default: return !word->given || word->value.undefined;
    }
}

static void gather_values(machine *m, assay_arena *arena) {
    assay_outcome *outcome = &m->outcome;
    uint32_t count = 0;
    assay_foreach (memory_word, word, &m->words) count += word->written && is_observable(m, word);
    outcome->values = ASSAY_RAW_ARRAY(arena, assay_value, count);
    uint64_t *taints = m->tracing ? ASSAY_RAW_ARRAY(arena, uint64_t, count) : NULL;
    m->report->taints = taints;
    assay_foreach (memory_word, word, &m->words) {
        if (!word->written) continue;
        size_t size;
        uint8_t *bytes = word->given ? interp_given_bytes(m, word->value.place, &size) : NULL;
        if (bytes) memcpy(bytes, &word->value.bits, size);
        uint8_t *undefined = bytes ? interp_given_undefined(m, word->value.place) : NULL;
        for (size_t i = 0; undefined && i < size; i++)
            undefined[i] = word->value.undefined >> i & 1;
        if (!is_observable(m, word)) continue;
        if (taints) taints[outcome->value_count] = word->taint;
        outcome->values[outcome->value_count++] = word->value;
    }
}

assay_outcome interp_run(assay_program *program, assay_arena *arena, const assay_request *request,
                         const interp_options *options, interp_report *report) {
    uint64_t *blocks = assay_bits_create(arena, program->labels.count);
    if (program->failure)
        return (assay_outcome){
            .status = ASSAY_RUN_UNSUPPORTED, .cause = program->failure, .blocks = blocks};
    machine m = {.request = request,
                 .inputs = request->inputs,
                 .options = options,
                 .device = options->device,
                 .report = report,
                 .scratch = assay_arena_create(arena->context),
                 .subgroup_size = subgroup_size_of(request->inputs),
                 .choices = options->device.seed,
                 .fuel = request->fuel ? request->fuel : UINT64_MAX,
                 .blocks = blocks,
                 .tracing = options->tracing ? UINT64_MAX : 0};
    m.outcome.blocks = blocks;
    if (options->counts_visits)
        report->visits = m.visits = ASSAY_NEW_ARRAY(arena, interp_visit, program->labels.count);
    m.program = interp_specialize(&m, program);
    if (m.program) {
        m.entry = &m.program->entries.items[request->entry];
        m.slow_floats =
            m.device.seed || m.entry->floats.toward_zero || m.entry->floats.flush_denormals;
        if (options->log)
            m.logged = ASSAY_NEW_ARRAY(m.scratch, uint8_t, program->binary->inst_count);
        memcpy(report->group_size, m.entry->group_size, sizeof report->group_size);
        dispatch(&m);
    } else {
        m.outcome.status = ASSAY_RUN_UNDEFINED;
        m.outcome.cause = "a specialization that makes the module invalid";
    }
    if (m.outcome.status == ASSAY_RUN_DONE) gather_values(&m, arena);
    if (m.outcome.status == ASSAY_RUN_UNSUPPORTED)
        m.outcome.cause = assay_format(arena, "%s", m.outcome.cause);
    report->cost += m.outcome.steps * (1 + m.width / 16) + 4 * (uint64_t)m.words.count;
    report->chose = m.choices != m.device.seed;
    if (report->comparisons.count)
        report->comparisons.items =
            assay_copy(arena, report->comparisons.items,
                       report->comparisons.count * sizeof(interp_comparison));
    if (report->notes.count)
        report->notes.items =
            assay_copy(arena, report->notes.items, report->notes.count * sizeof(interp_noted));
    assay_arena_destroy(m.scratch);
    return m.outcome;
}

int interp_compare_places(assay_place a, assay_place b) {
    if (a.space != b.space) return a.space < b.space ? -1 : 1;
    return (a.index > b.index) - (a.index < b.index);
}

static int by_place(const void *a, const void *b) {
    return interp_compare_places(((const assay_value *)a)->place, ((const assay_value *)b)->place);
}

assay_outcome assay_program_run(assay_program *program, assay_arena *arena,
                                const assay_request *request) {
    interp_report report = {.cost = 0};
    assay_outcome outcome = interp_run(program, arena, request, &(interp_options){0}, &report);
    interp_list_warnings(arena, program->binary, &report.notes, &outcome.warnings);
    if (outcome.value_count)
        qsort(outcome.values, outcome.value_count, sizeof(assay_value), by_place);
    return outcome;
}

const assay_value *assay_outcome_find(const assay_outcome *outcome, assay_place place) {
    if (!outcome->value_count) return NULL;
    return bsearch(&(assay_value){.place = place}, outcome->values, outcome->value_count,
                   sizeof(assay_value), by_place);
}
