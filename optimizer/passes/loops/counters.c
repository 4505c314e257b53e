#include "passes/loops/counters.h"

#include <assay/unstable/fold.h>

/* Operations run to count one loop: a few hundredths of a second. */
enum { MAX_STEPS = 1 << 22 };

static const assay_counter *counter_of(const assay_counters *counters, const assay_inst *inst) {
    const assay_counter *all = counters->values.items;
    return inst->scratch < counters->values.count && all[inst->scratch].inst == inst
               ? &all[inst->scratch]
               : NULL;
}

bool assay_counter_bits(const assay_counters *counters, assay_id id, uint64_t *bits) {
    const assay_module *m = counters->shape->run->module;
    const assay_counter *counter = counter_of(counters, assay_def(m, id));
    if (!counter) return assay_const_bits(m, id, bits);
    *bits = counter->bits;
    return counter->is_known;
}

static bool is_integral(const assay_module *m, assay_id type) {
    return type &&
           (assay_opcode_of(m, type) == SpvOpTypeInt || assay_opcode_of(m, type) == SpvOpTypeBool);
}

static bool is_copy(const assay_inst *inst) { return inst->opcode == SpvOpPhi && inst->count == 2; }
static uint32_t input_count(const assay_inst *inst) { return is_copy(inst) ? 1 : inst->count; }

static bool has_known_inputs(const assay_counters *counters, const assay_inst *inst) {
    const assay_module *m = counters->shape->run->module;
    if (!inst->count || inst->count > 3) return false;
    for (uint32_t i = 0; i < input_count(inst); i++) {
        if (!assay_is_id(inst, i)) return false;
        const assay_inst *def = assay_operand_def(m, inst, i);
        if (!counter_of(counters, def) &&
            !(assay_is_constant(def) && is_integral(m, assay_type(def))))
            return false;
    }
    return true;
}

static void add_counter(assay_counters *counters, assay_inst *inst) {
    inst->scratch = counters->values.count;
    assay_push(counters->shape->run->scratch, &counters->values, (assay_counter){inst});
}

assay_counters assay_find_counters(const assay_loop_shape *shape) {
    const assay_module *m = shape->run->module;
    assay_counters counters = {shape};
    assay_foreach_phi (phi, shape->header)
        if (is_integral(m, assay_type(phi)) &&
            assay_is_constant(assay_def(m, assay_phi_value(phi, shape->entry))))
            add_counter(&counters, phi);
    counters.phi_count = counters.values.count;
    for (uint32_t i = shape->header->order; counters.phi_count && i < shape->loop->end;) {
        const assay_block *block = shape->header->func->placed.items[i];
        bool is_inner = block->loop && block->loop != shape->loop;
        i = is_inner ? ASSAY_MAX(block->loop->end, i + 1) : i + 1;
        if (is_inner || !block->reachable) continue;
        assay_foreach_inst (inst, block)
            if (is_integral(m, assay_type(inst)) && has_known_inputs(&counters, inst))
                add_counter(&counters, inst);
    }
    return counters;
}

/* False for an operation that is not understood, or undefined on these operands. */
static bool apply(uint32_t opcode, const uint64_t *in, uint32_t width, uint64_t *out) {
    switch (opcode) {
    case SpvOpPhi:
    case SpvOpCopyObject:
    case SpvOpBitcast:
    case SpvOpUConvert: *out = in[0]; return true;
    case SpvOpSConvert: *out = (uint64_t)assay_sign_extend(in[0], width); return true;
    case SpvOpSelect: *out = in[0] ? in[1] : in[2]; return true;
    default: return assay_fold_integer(opcode, width, in[0], in[1], out);
    }
}

static void evaluate_body(assay_counters *counters) {
    const assay_module *m = counters->shape->run->module;
    for (uint32_t i = counters->phi_count; i < counters->values.count; i++) {
        assay_counter *counter = &counters->values.items[i];
        const assay_inst *inst = counter->inst;
        uint64_t in[3] = {0};
        bool is_known = true;
        for (uint32_t k = 0; k < input_count(inst); k++)
            is_known &= assay_counter_bits(counters, assay_word(inst, k), &in[k]);
        uint32_t width = assay_bit_width(m, assay_type_of(m, assay_word(inst, 0)));
        counter->is_known = is_known && apply(inst->opcode, in, width, &counter->bits);
        counter->bits &= UINT64_MAX >> (64 - assay_bit_width(m, assay_type(inst)));
    }
}

/* Phis read their inputs all at once. */
static void enter_from(assay_counters *counters, const assay_block *pred) {
    assay_counter *phis = counters->values.items;
    for (uint32_t i = 0; i < counters->phi_count; i++)
        phis[i].is_next_known =
            assay_counter_bits(counters, assay_phi_value(phis[i].inst, pred), &phis[i].next_bits);
    for (uint32_t i = 0; i < counters->phi_count; i++) {
        phis[i].bits = phis[i].next_bits;
        phis[i].is_known = phis[i].is_next_known;
    }
    evaluate_body(counters);
}

void assay_first_iteration(assay_counters *counters) {
    enter_from(counters, counters->shape->entry);
}
void assay_next_iteration(assay_counters *counters) {
    enter_from(counters, counters->shape->latch);
}

bool assay_count_trips(assay_counters *counters, uint32_t limit, uint32_t *trips) {
    const assay_loop_shape *shape = counters->shape;
    if (!shape->test) return false;
    limit = ASSAY_MIN(limit, MAX_STEPS / (counters->values.count + 1));
    assay_id condition = assay_word(assay_terminator(shape->test), 0);
    assay_first_iteration(counters);
    for (*trips = 0; *trips <= limit; ++*trips) {
        uint64_t bits = 0;
        if (!assay_counter_bits(counters, condition, &bits)) return false;
        if ((bits != 0) != shape->stays_if) return true;
        assay_next_iteration(counters);
    }
    return false;
}
