/* What leaves a shader other than through memory, and what comes back. An event is observable, so
 * its reply can be a plain input. A ray query is not, so its answers depend on all that it was
 * told. */
#include "machine.h"

#include <math.h>

/* Of the lane's latest event. */
static assay_place event_place(const machine *m, uint64_t space, unsigned lane, uint32_t word) {
    assay_place_kind kind = space >> 56;
    bool numbered = kind == ASSAY_PLACE_EVENT || kind == ASSAY_PLACE_REPLY;
    uint32_t number = numbered ? m->wave->events[space & 1][lane] - 1 : 0;
    return (assay_place){space, assay_invocation_index(interp_invocation(m, lane), number, word)};
}

static void begin_event(machine *m, const interp_op *op, unsigned lane, bool is_print) {
    m->wave->events[is_print][lane]++;
    interp_record(m, op, event_place(m, assay_space(ASSAY_PLACE_EVENT, is_print), lane, 0),
                  ASSAY_WORD_UINT, op->sub, false);
}

/* The outputs become words of the event, and are undefined afterwards. */
static void emit_vertex(machine *m, unsigned lane) {
    assay_foreach (uint32_t, index, &m->entry->interface) {
        const interp_variable *variable = &m->program->variables.items[*index];
        if (variable->storage != SpvStorageClassOutput || !variable->used) continue;
        for (const interp_slot *slot = variable->slots;
             slot < variable->slots + variable->slot_count; slot++) {
            bool is_new;
            assay_place place = {slot->space,
                                 assay_invocation_index(interp_invocation(m, lane), 0, slot->word)};
            memory_word *output = interp_touch(m, place, &is_new);
            assay_value value = output->value;
            uint64_t taint = output->taint;
            if (value.undefined == 15) continue;
            output->value.undefined = 15;
            uint32_t word = slot->space >> 56 == ASSAY_PLACE_OUTPUT
                                ? EMITTED_OUTPUT + slot->word
                                : EMITTED_BUILTIN + (uint32_t)slot->space * 64 + slot->word % 64;
            value.place = event_place(m, assay_space(ASSAY_PLACE_EVENT, 0), lane, word);
            memory_word *emitted = interp_touch(m, value.place, &is_new);
            emitted->value = value;
            emitted->taint = taint | m->work;
            emitted->written = true;
        }
    }
}

void interp_do_event(machine *m, const interp_op *op) {
    interp_foreach_lane (lane, m->active & ~m->wave->helpers) {
        begin_event(m, op, lane, op->mode);
        if (op->sub == SpvOpEmitVertex || op->sub == SpvOpEmitStreamVertex) emit_vertex(m, lane);
    }
}

void interp_volatile_event(machine *m, const interp_op *op, unsigned lane, assay_place place) {
    const interp_view *view = m->options->view;
    if (m->wave->helpers >> lane & 1 || (view && view->ignore_volatile)) return;
    uint32_t opcode = op->code == OP_LOAD ? SpvOpLoad : op->code == OP_STORE ? SpvOpStore : op->sub;
    /* Workgroup memory has no name that lasts. */
    if (assay_kind_of_place(place) == ASSAY_PLACE_WORKGROUP) place = (assay_place){0};
    interp_op access = {.sub = opcode, .inst = op->inst};
    begin_event(m, &access, lane, false);
    interp_record(m, op, event_place(m, assay_space(ASSAY_PLACE_EVENT, 0), lane, 1),
                  ASSAY_WORD_HANDLE, interp_place_hash(place), false);
}

/* A handle means nothing outside its module, so what goes out is a digest of its binding. */
static uint32_t portable_handle(machine *m, const interp_op *op, unsigned lane, uint32_t bits) {
    uint32_t index = bits >> HANDLE_SHIFT;
    uint64_t space;
    if (index < FIRST_VARIABLE || index >= m->program->variables.count ||
        m->program->variables.items[index].storage != SpvStorageClassUniformConstant)
        return bits;
    return interp_resource(m, op, lane, bits, &space) ? assay_hash(0, space) >> 32 : 0;
}

void interp_do_transfer(machine *m, const interp_op *op) {
    const interp_leaf *leaves = op->data;
    uint64_t space = assay_pair(op->b, op->a);
    for (uint32_t i = 0; i < op->n; i++) {
        uint32_t *words = interp_at(m, op->dst + i);
        cell_state state = {0};
        interp_foreach_lane (lane, op->mode ? m->active & ~m->wave->helpers : m->active) {
            assay_place place = event_place(m, space, lane, op->extra + i);
            if (op->mode) {
                bool is_handle = leaves[i].type == ASSAY_WORD_HANDLE;
                interp_record(m, op, place, leaves[i].type,
                              is_handle ? portable_handle(m, op, lane, words[lane]) : words[lane],
                              m->states[op->dst + i].undefined >> lane & 1);
                continue;
            }
            uint32_t bits = assay_inputs_read(m->inputs, place, leaves[i].type) &
                            interp_ones(8 * leaves[i].bytes);
            words[lane] = leaves[i].type == ASSAY_WORD_BOOL ? bits != 0 : bits;
            state.taint |= interp_input_taint(m, place);
        }
        if (!op->mode) interp_set_state(m, op->dst + i, 1, state);
    }
}

void interp_discard(machine *m, const interp_op *op) {
    interp_foreach_lane (lane, m->active & ~m->wave->helpers) {
        interp_record(m, op, event_place(m, assay_space(ASSAY_PLACE_DISCARDED, 0), lane, 0),
                      ASSAY_WORD_BOOL, 1, false);
    }
    m->discarded |= m->active;
    m->wave->helpers |= m->active;
}

void interp_do_helper(machine *m, const interp_op *op) {
    if (!op->dst) {
        interp_discard(m, op);
        return;
    }
    interp_foreach_lane (lane, m->active)
        interp_at(m, op->dst)[lane] = m->wave->helpers >> lane & 1;
    interp_set_state(m, op->dst, 1, (cell_state){0});
}

/* The cells of a query: a digest of the integers it was given, a weighted sum of the floats, and
 * how often it has proceeded. */
enum { QUERY_DIGEST, QUERY_SUM, QUERY_STEP, QUERY_CELLS, MOST_CANDIDATES = 3 };

static void tell_query(machine *m, const interp_op *op, unsigned lane) {
    bool starts = op->sub == SpvOpRayQueryInitializeKHR;
    uint32_t *digest = interp_at(m, op->b + QUERY_DIGEST) + lane,
             *sum = interp_at(m, op->b + QUERY_SUM) + lane;
    uint64_t hash = assay_hash(starts ? 0 : *digest, op->sub);
    double total = starts ? 0 : interp_float(*sum);
    for (uint32_t i = 0; i < op->extra; i++) {
        uint32_t bits = interp_at(m, op->a + i)[lane];
        if (op->c >> i & 1)
            total += 0.25 * (1 + 0.17 * i) * interp_float(bits) /
                     (1 + fabs((double)interp_float(bits)) / 16);
        else
            hash = assay_hash(hash, starts && i < 2 ? portable_handle(m, op, lane, bits) : bits);
    }
    *digest = hash >> 32;
    *sum = interp_float_bits(isfinite(total) ? (float)total : 0);
    uint32_t *step = interp_at(m, op->b + QUERY_STEP) + lane;
    *step = starts ? 0 : op->sub == SpvOpRayQueryTerminateKHR ? MOST_CANDIDATES : *step;
}

static uint32_t ask_query(machine *m, const interp_op *op, unsigned lane, uint32_t i,
                          cell_state *state) {
    uint32_t *step = interp_at(m, op->b + QUERY_STEP) + lane,
             committed = op->extra ? interp_at(m, op->a)[lane] & 1 : 0;
    assay_word_type type = ((const interp_leaf *)op->data)[i].type;
    assay_place place = {
        assay_space(ASSAY_PLACE_RAY_QUERY, op->sub),
        assay_invocation_index(interp_invocation(m, lane), *step, committed * 16 + i)};
    uint32_t bits = assay_inputs_read(m->inputs, place, type),
             digest = interp_at(m, op->b + QUERY_DIGEST)[lane];
    double sum = interp_float(interp_at(m, op->b + QUERY_SUM)[lane]);
    state->taint |= interp_input_taint(m, place);
    if (type == ASSAY_WORD_FLOAT) {
        double value = interp_float(bits) + fabs(sum) / 16 + (digest & 255) * 0x1p-11;
        return interp_round(m, op, (assay_real){value, fabs(value) * 0x1p-23}, 32, lane,
                            &state->undefined);
    }
    uint32_t shift = digest + (uint32_t)(int32_t)floor(fmin(fmax(16 * sum, -1e6), 1e6));
    if (op->sub == SpvOpRayQueryProceedKHR)
        return ((bits + shift) & 1) && *step < MOST_CANDIDATES ? ++*step, 1 : 0;
    if (op->sub == SpvOpRayQueryGetIntersectionTypeKHR) return (bits + shift % 6) % (2 + committed);
    return type == ASSAY_WORD_BOOL ? (bits + shift) & 1 : bits + shift % 4;
}

void interp_do_ray_query(machine *m, const interp_op *op) {
    cell_state state = interp_state(m, op->a, op->extra);
    if (op->sub != SpvOpRayQueryInitializeKHR)
        state = interp_either(state, interp_state(m, op->b, QUERY_CELLS));
    if (!op->n) {
        interp_foreach_lane (lane, m->active) tell_query(m, op, lane);
        interp_set_state(m, op->b, QUERY_CELLS, state);
    }
    for (uint32_t i = 0; i < op->n; i++) {
        cell_state answer = {state.undefined, 0};
        interp_foreach_lane (lane, m->active)
            interp_at(m, op->dst + i)[lane] = ask_query(m, op, lane, i, &answer);
        interp_set_state(m, op->dst + i, 1, answer);
    }
}
