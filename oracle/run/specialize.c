/* Specialization constants. Most are inputs like any other. Those that size something are
 * structural: the module is decoded anew for their values, and the decoder has them evaluated here.
 */
#include "decode/decoder.h"
#include "machine.h"

enum {
    MOST_VARIANTS = 12,      /* that a program keeps, so that its arena stays small */
    LARGEST_SEEDED_SIZE = 8, /* keeps a seed's arrays and workgroup cheap */
    COST_OF_DECODING = 8     /* one operation */
};

static uint64_t spec_value(const interp_spec *spec, assay_inputs *inputs, const interp_view *view) {
    uint64_t value = spec->value, replaced = view ? assay_map_get(&view->defaults, spec->id) : 0;
    if (replaced) value = view->default_values.items[replaced - 1] & interp_ones(spec->bits);
    if (view && assay_map_get(&view->frozen, spec->id)) return value;
    assay_place place = assay_spec_place(spec->id, 0);
    if (!assay_inputs_find(inputs, place)) {
        if (!interp_setting(inputs, ASSAY_DISPATCH_SPECIALIZE, 0)) return value;
        if (spec->structural)
            assay_inputs_set(inputs, place, spec->type,
                             1 + assay_hash(inputs->seed, spec->id) % LARGEST_SEEDED_SIZE);
    }
    value = assay_inputs_read(inputs, place, spec->type);
    if (spec->bits == 64)
        value |= (uint64_t)assay_inputs_read(inputs, assay_spec_place(spec->id, 1), spec->type + 1)
                 << 32;
    return spec->type == ASSAY_WORD_BOOL ? value != 0 : value & interp_ones(spec->bits);
}

void interp_do_spec(machine *m, const interp_op *op) {
    const interp_spec *spec = &m->program->specs.items[op->a];
    uint64_t value = spec_value(spec, m->inputs, m->options->view);
    interp_foreach_lane (lane, m->active) interp_put(m, op->dst, lane, spec->bits, value);
    interp_set_state(m, op->dst, op->n,
                     (cell_state){0, interp_input_taint(m, assay_spec_place(spec->id, 0))});
}

struct interp_evaluation {
    wave wave;
    uint32_t capacity, done;
};

static interp_evaluated evaluate_constant(decoder *d, uint32_t cell) {
    if (!d->evaluation) d->evaluation = ASSAY_NEW(d->scratch, struct interp_evaluation);
    if (!d->specs) d->specs = assay_inputs_create(d->scratch, 0, ASSAY_STYLE_ZERO);
    struct interp_evaluation *e = d->evaluation;
    assay_program program = *d->program;
    machine m = {.program = &program,
                 .entry = &(interp_entry){0},
                 .request = &(assay_request){0},
                 .inputs = d->specs,
                 .options = &(interp_options){0},
                 .report = &(interp_report){.cost = 0},
                 .scratch = d->scratch,
                 .width = VECTOR_LANES,
                 .in_constants = true};
    if (program.cell_count > e->capacity) {
        wave old = e->wave;
        interp_allocate_wave(&m, &e->wave, 2 * program.cell_count);
        if (old.cells) memcpy(e->wave.cells, old.cells, (size_t)e->capacity * 4 * VECTOR_LANES);
        if (old.cells) memcpy(e->wave.states, old.states, e->capacity * sizeof(cell_state));
        e->capacity = 2 * program.cell_count;
    }
    assay_push(d->scratch, &d->constants, (interp_op){.code = OP_END});
    program.ops = d->constants;
    e->wave.lanes = e->wave.alive = e->wave.active = 1;
    e->wave.pc = e->done;
    interp_execute(&m, &e->wave);
    e->done = --d->constants.count;
    return (interp_evaluated){e->wave.cells[(size_t)cell * VECTOR_LANES],
                              e->wave.states[cell].taint};
}

assay_program *assay_program_decode(assay_arena *arena, const assay_binary *binary,
                                    const assay_hooks *hooks) {
    return interp_decode(arena, &(assay_program){.binary = binary, .hooks = hooks}, NULL,
                         USUAL_SUBGROUP_SIZE, evaluate_constant);
}

static bool fits(const machine *m, const assay_program *program, const uint64_t *values) {
    for (uint32_t i = 0; i < program->specs.count; i++)
        if (program->specs.items[i].structural && program->specs.items[i].value != values[i])
            return false;
    return !program->matrix_subgroup_size || program->matrix_subgroup_size == m->subgroup_size;
}

static assay_program *decode_variant(machine *m, assay_arena *arena, const assay_program *base,
                                     const uint64_t *values) {
    assay_inputs *specs = assay_inputs_create(m->scratch, 0, ASSAY_STYLE_ZERO);
    for (uint32_t i = 0; i < base->specs.count; i++)
        for (uint32_t word = 0; word < 2 && base->specs.items[i].structural; word++)
            assay_inputs_set(specs, assay_spec_place(base->specs.items[i].id, word),
                             ASSAY_WORD_UINT, values[i] >> 32 * word);
    assay_program *variant = interp_decode(arena, base, specs, m->subgroup_size, evaluate_constant);
    m->report->cost += COST_OF_DECODING * (uint64_t)variant->ops.count + base->binary->inst_count;
    if (variant->failure) return NULL;
    /* They are always specialized, to these values, when it runs. */
    for (uint32_t i = 0; i < base->specs.count; i++)
        if (base->specs.items[i].structural) variant->specs.items[i].value = values[i];
    return variant;
}

static const assay_program *variant_for(machine *m, assay_program *base, const uint64_t *values) {
    uint32_t kept = 0;
    for (const assay_program *known = base; known; known = known->next_variant, kept++)
        if (fits(m, known, values)) return known;
    interp_variant *last = m->options->variant;
    if (last && !(last->program && fits(m, last->program, values))) {
        assay_arena_rewind(last->arena, last->empty);
        last->program = decode_variant(m, last->arena, base, values);
    }
    if (last) return last->program;
    if (kept >= MOST_VARIANTS) return decode_variant(m, m->scratch, base, values);
    assay_program *variant = decode_variant(m, base->arena, base, values);
    if (!variant) return NULL;
    variant->next_variant = base->next_variant;
    return base->next_variant = variant;
}

const assay_program *interp_specialize(machine *m, assay_program *base) {
    uint64_t *values = ASSAY_NEW_ARRAY(m->scratch, uint64_t, base->specs.count);
    uint32_t largest = m->options->largest_structural;
    for (uint32_t i = 0; i < base->specs.count; i++) {
        const interp_spec *spec = &base->specs.items[i];
        if (!spec->structural) continue;
        uint64_t taint = interp_taint_of(assay_spec_place(spec->id, 0));
        values[i] = spec_value(spec, m->inputs, m->options->view);
        m->report->fault_taint |= taint;
        if (!largest || values[i] == spec->value || values[i] <= largest) continue;
        m->report->fault_taint = taint;
        return NULL;
    }
    const assay_program *program = variant_for(m, base, values);
    if (!program || !program->misfit) return program;
    m->report->fault_taint = program->misfit;
    return NULL;
}
