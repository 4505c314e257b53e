#include "passes/loops/dependence.h"

#include "passes/loops/counters.h"

enum {
    MOST_INSTRUCTIONS = 2000,
    MOST_ACCESSES = 128,
    MOST_TRIPS = 1 << 14, /* that are counted */
    MOST_INDEX_DEPTH = 4,
    /* Terms below this, times MOST_TRIPS, cannot wrap around in 32 bits. */
    SMALL_TERM = 1 << 16
};

static bool signed_constant(const assay_module *m, assay_id id, int64_t *value) {
    uint64_t bits;
    if (!assay_const_bits(m, id, &bits)) return false;
    *value = assay_sign_extend(bits, assay_bit_width(m, assay_type_of(m, id)));
    return true;
}

static bool list_instructions(assay_counted_loop *counted) {
    assay_run *run = counted->shape.run;
    const assay_loop *loop = counted->shape.loop;
    for (uint32_t i = loop->header->order; i < loop->end; i++) {
        const assay_block *block = loop->header->func->placed.items[i];
        if (!block->reachable || !assay_is(assay_terminator(block), ASSAY_OP_BRANCH)) return false;
        assay_foreach_inst (inst, block) {
            if (!inst->next) break;
            if (assay_effects(run->module, inst) & ASSAY_ORDERED) return false;
            inst->scratch = counted->insts.count;
            assay_push(run->scratch, &counted->insts, inst);
        }
    }
    return true;
}

static bool is_invariant(const assay_counted_loop *counted, const assay_inst *def) {
    return !def->block || !assay_loop_contains(counted->shape.loop, def->block);
}

static bool find_counter(assay_counted_loop *counted) {
    const assay_loop_shape *shape = &counted->shape;
    const assay_module *m = shape->run->module;
    const assay_inst *comparison = assay_operand_def(m, assay_terminator(shape->test), 0);
    if (!assay_is(comparison, ASSAY_OP_COMPARES)) return false;
    counted->comparison = comparison;
    counted->bound_at = is_invariant(counted, assay_operand_def(m, comparison, 1));
    assay_inst *counter = assay_operand_def(m, comparison, !counted->bound_at);
    if (!is_invariant(counted, assay_operand_def(m, comparison, counted->bound_at)) ||
        counter->opcode != SpvOpPhi || counter->block != shape->header)
        return false;
    const assay_inst *next = assay_def(m, assay_phi_value(counter, shape->latch));
    if (next->opcode != SpvOpIAdd && next->opcode != SpvOpISub) return false;
    uint32_t step_at = next->opcode == SpvOpISub || assay_word(next, 0) == counter->id;
    if (assay_word(next, !step_at) != counter->id ||
        !signed_constant(m, assay_word(next, step_at), &counted->stride) ||
        counted->stride <= -SMALL_TERM || counted->stride >= SMALL_TERM)
        return false;
    if (next->opcode == SpvOpISub) counted->stride = -counted->stride;
    counted->counter = counter;
    counted->start = assay_phi_value(counter, shape->entry);
    return counted->stride != 0;
}

bool assay_find_counted_loop(assay_run *run, const assay_loop *loop, assay_counted_loop *counted) {
    *counted = (assay_counted_loop){0};
    assay_loop_shape *shape = &counted->shape;
    if (loop->end - loop->header->order > MOST_INSTRUCTIONS ||
        !assay_find_loop_shape(run, loop, shape) || shape->exits.count != 1 || !shape->test ||
        !find_counter(counted) || assay_loop_size(loop) > MOST_INSTRUCTIONS)
        return false;
    assay_counters counters = assay_find_counters(shape);
    uint32_t trips;
    /* What comes before the test runs once more. */
    if (assay_count_trips(&counters, MOST_TRIPS - 1, &trips)) counted->most_trips = trips + 1;
    return list_instructions(counted);
}

assay_pressure assay_pressure_of(const assay_counted_loop *counted) {
    assay_run *run = counted->shape.run;
    const assay_module *m = run->module;
    uint32_t count = counted->insts.count, alive = 0;
    uint32_t *deaths = ASSAY_NEW_ARRAY(run->scratch, uint32_t, count + 1);
    assay_map is_counted = {0};
    assay_pressure pressure = {0};
    for (uint32_t i = 0; i < count; i++) {
        const assay_inst *inst = counted->insts.items[i];
        if (inst->opcode == SpvOpPhi && inst->block == counted->shape.header) {
            pressure.carried++;
            continue;
        }
        assay_foreach_id_operand (use, inst) {
            const assay_inst *def = assay_def(m, use->word);
            if (def->home == ASSAY_IN_BLOCK && !assay_is_in_loop(counted, def))
                pressure.carried += !(*assay_map_at(run->scratch, &is_counted, def->id))++;
        }
        alive -= deaths[i];
        if (!inst->id) continue;
        uint32_t last_use = i + 1;
        assay_foreach_use (use, m, inst->id) {
            bool is_ahead = assay_is_in_loop(counted, use->user) && use->user->scratch > i;
            if (!assay_is(use->user, ASSAY_OP_BRANCH))
                last_use = ASSAY_MAX(last_use, is_ahead ? use->user->scratch : count);
        }
        deaths[last_use]++;
        alive++;
        pressure.peak = ASSAY_MAX(pressure.peak, alive);
    }
    return pressure;
}

bool assay_list_accesses(assay_run *run, assay_inst *const *insts, uint32_t count,
                         assay_insts *accesses) {
    for (uint32_t i = 0; i < count; i++)
        if (assay_effects(run->module, insts[i]) & (ASSAY_READS | ASSAY_WRITES))
            assay_push(run->scratch, accesses, insts[i]);
    return accesses->count <= MOST_ACCESSES;
}

/* scale * counter + invariant + constant, in the counter's width. */
typedef struct affine {
    int64_t scale, constant;
    assay_id invariant;
} affine;

static bool is_small(int64_t term) { return term > -SMALL_TERM && term < SMALL_TERM; }

static bool find_affine(const assay_counted_loop *counted, assay_id id, unsigned depth,
                        affine *form) {
    const assay_module *m = counted->shape.run->module;
    const assay_inst *def = assay_def(m, id);
    *form = (affine){.scale = def == counted->counter};
    if (form->scale) return true;
    if (signed_constant(m, id, &form->constant)) return is_small(form->constant);
    if (is_invariant(counted, def)) {
        form->invariant = id;
        return true;
    }
    if (depth == MOST_INDEX_DEPTH || assay_opcode_of(m, assay_type(def)) != SpvOpTypeInt)
        return false;
    if (def->opcode == SpvOpBitcast)
        return assay_opcode_of(m, assay_type_of(m, assay_word(def, 0))) == SpvOpTypeInt &&
               find_affine(counted, assay_word(def, 0), depth + 1, form);
    affine a, b;
    if ((def->opcode != SpvOpIAdd && def->opcode != SpvOpISub && def->opcode != SpvOpIMul) ||
        !find_affine(counted, assay_word(def, 0), depth + 1, &a) ||
        !find_affine(counted, assay_word(def, 1), depth + 1, &b))
        return false;
    if (def->opcode == SpvOpIMul) {
        if (a.invariant || b.invariant || (a.scale && b.scale)) return false;
        *form = (affine){a.scale * b.constant + b.scale * a.constant, a.constant * b.constant};
    } else {
        int64_t sign = def->opcode == SpvOpIAdd ? 1 : -1;
        if (b.invariant && (a.invariant || sign < 0)) return false;
        *form = (affine){a.scale + sign * b.scale, a.constant + sign * b.constant,
                         a.invariant | b.invariant};
    }
    return is_small(form->scale) && is_small(form->constant);
}

enum { ON_ALL_TRIPS = ASSAY_ON_SAME_TRIP | ASSAY_FIRST_ON_LATER_TRIP | ASSAY_ON_OTHER_TRIPS };

typedef struct range {
    int64_t least, most;
} range;

static bool find_range(const assay_counted_loop *loop, affine index, range *values) {
    const assay_module *m = loop->shape.run->module;
    int64_t start, step = index.scale * loop->stride;
    if (index.invariant || !loop->most_trips || !is_small(step) ||
        assay_bit_width(m, assay_type(loop->counter)) < 32 ||
        !signed_constant(m, loop->start, &start) || !is_small(start) ||
        !is_small(start * index.scale))
        return false;
    int64_t first = start * index.scale + index.constant,
            last = first + step * (loop->most_trips - 1);
    *values = (range){ASSAY_MIN(first, last), ASSAY_MAX(first, last)};
    return true;
}

/* When the two indices are equal. */
static unsigned meetings_of_indices(const assay_counted_loop *loop, affine first, affine second) {
    range a, b;
    if (find_range(loop, first, &a) && find_range(loop, second, &b) &&
        (a.most < b.least || b.most < a.least))
        return 0;
    if (!first.scale || first.scale != second.scale || first.invariant != second.invariant)
        return ON_ALL_TRIPS;
    int64_t gap = second.constant - first.constant, step = first.scale * loop->stride;
    /* If the counter came back to a value, so would the test, and the loop would never end. An odd
     * scale keeps distinct values apart. */
    if (!gap && first.scale % 2) return ASSAY_ON_SAME_TRIP;
    const assay_module *m = loop->shape.run->module;
    if (!loop->most_trips || !is_small(step) || assay_bit_width(m, assay_type(loop->counter)) < 32)
        return ON_ALL_TRIPS;
    int64_t lag = gap / step; /* the first's trip, less the second's */
    if (gap % step || lag >= loop->most_trips || -lag >= loop->most_trips) return 0;
    return lag == 0  ? ASSAY_ON_SAME_TRIP
           : lag > 0 ? ASSAY_FIRST_ON_LATER_TRIP
                     : ASSAY_ON_OTHER_TRIPS;
}

static const assay_access_path *place_of(assay_memory *memory, const assay_inst *access) {
    if ((access->opcode != SpvOpLoad && access->opcode != SpvOpStore) ||
        !assay_is_plain_access(access))
        return NULL;
    const assay_access_path *place = assay_place_of(memory, assay_word(access, 0));
    return place->origin->is_tracked ? place : NULL;
}

static bool index_at(const assay_counted_loop *loop, const assay_access_path *place, uint32_t depth,
                     affine *form) {
    uint32_t step = place->steps[depth];
    if (step & ASSAY_DYNAMIC_STEP) return find_affine(loop, step ^ ASSAY_DYNAMIC_STEP, 0, form);
    *form = (affine){.constant = step};
    return is_small(step);
}

unsigned assay_meetings(assay_memory *memory, const assay_counted_loop *first_loop,
                        const assay_inst *first, const assay_counted_loop *second_loop,
                        const assay_inst *second) {
    assay_module *m = memory->module;
    if (!((assay_effects(m, first) | assay_effects(m, second)) & ASSAY_WRITES)) return 0;
    const assay_access_path *a = place_of(memory, first), *b = place_of(memory, second);
    if (!a || !b) return ON_ALL_TRIPS;
    const assay_inst *origin = a->origin->def;
    /* A pointer that a loop computes is another one on each trip. */
    bool is_fixed = is_invariant(first_loop, origin) && is_invariant(second_loop, origin);
    if (a->origin == b->origin && !is_fixed) return ON_ALL_TRIPS;
    /* Two descriptors of an array may be bound to one buffer, and an index may differ by trip. */
    bool picks_descriptor = assay_is_descriptor_class(a->origin->storage_class) &&
                            assay_is_array_type(m, assay_pointee_of(m, origin->id));
    if (a->origin == b->origin && picks_descriptor && a->depth && b->depth &&
        (a->steps[0] != b->steps[0] || a->steps[0] & ASSAY_DYNAMIC_STEP))
        return ON_ALL_TRIPS;
    if (!assay_may_overlap(memory, a, b)) return 0;
    unsigned meetings = ON_ALL_TRIPS;
    if (a->origin != b->origin || !assay_is_in_loop(first_loop, first) ||
        !assay_is_in_loop(second_loop, second))
        return meetings;
    for (uint32_t depth = 0; depth < ASSAY_MIN(a->depth, b->depth); depth++) {
        affine x, y;
        if (index_at(first_loop, a, depth, &x) && index_at(second_loop, b, depth, &y))
            meetings &= meetings_of_indices(first_loop, x, y);
    }
    return meetings;
}
