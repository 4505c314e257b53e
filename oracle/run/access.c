/* Access chains, loads, stores and atomics, lane by lane. */
#include "decode/cooperative.h"
#include "machine.h"

/* Robust buffer access lets an index into a buffer be anything. */
static void note_bad_index(machine *m, const interp_op *op, uint64_t pointer) {
    bool is_forgiven =
        m->request->robust && !(op->flags & STEPS_HANDLE) && pointer >> 32 != HANDLE_CELLS;
    if (!is_forgiven && !(op->flags & PHYSICAL))
        interp_note(m, op, NOTE_CHAIN_OUT_OF_RANGE, (assay_place){0});
}

/* Whether the active lanes all have the same words in these cells. */
static bool is_alike(const machine *m, uint32_t cell, uint32_t count) {
    uint32_t apart = 0;
    for (; count--; cell++) {
        const uint32_t *words = interp_at(m, cell), first = words[__builtin_ctzll(m->active)];
        for (uint32_t lane = 0; lane < m->width; lane += VECTOR_LANES)
            for (uint32_t k = 0; k < VECTOR_LANES; k++)
                apart |= (words[lane + k] ^ first) & m->masks[lane + k];
    }
    return !apart;
}

/* Gives the active lanes the words that the first of them has. */
static void spread_first(machine *m, uint32_t cell, uint32_t count) {
    for (; count--; cell++) {
        uint32_t *restrict words = interp_at(m, cell), first = words[__builtin_ctzll(m->active)];
        for (const uint32_t *restrict masks = m->masks, *end = masks + m->width; masks < end;
             masks += VECTOR_LANES, words += VECTOR_LANES)
            for (uint32_t k = 0; k < VECTOR_LANES; k++) words[k] ^= (words[k] ^ first) & masks[k];
    }
}

/* Takes back the cost of the lanes that the first has done the work of. */
static void refund_lanes(machine *m, uint32_t each) {
    m->report->cost -=
        (uint64_t)each * (m->active_count - 1 - (m->active_count - 1) / VECTOR_LANES);
}

/* The usual step: forward, within its array. Returns the lanes whose step is not so. */
static uint64_t step_plainly(machine *m, const interp_op *op, uint64_t lanes) {
    const uint32_t *offsets = interp_at(m, op->a), *handles = interp_at(m, op->a + 1);
    const uint32_t *indices = interp_at(m, op->b), limit = op->n ? op->n : INT32_MAX;
    uint32_t *new_offsets = interp_at(m, op->dst), *new_handles = interp_at(m, op->dst + 1);
    const uint64_t stride = op->c & INT32_MAX, addend = op->extra;
    uint64_t others = 0;
    interp_foreach_lane (lane, lanes) {
        uint64_t offset = offsets[lane] + indices[lane] * stride + addend;
        if (indices[lane] >= limit || offset > INT32_MAX) {
            others |= 1ull << lane;
            continue;
        }
        new_handles[lane] = handles[lane];
        new_offsets[lane] = offset;
    }
    return others;
}

void interp_do_index(machine *m, const interp_op *op) {
    cell_state state = interp_either(interp_state(m, op->a, 2),
                                     interp_state(m, op->b, interp_cells_of(op->b_bits)));
    bool is_uniform = m->active_count >= VECTOR_LANES && !(op->flags & PHYSICAL) &&
                      !(state.undefined & m->active) &&
                      is_alike(m, op->b, interp_cells_of(op->b_bits)) && is_alike(m, op->a, 2);
    uint64_t lanes = is_uniform ? m->active & -m->active : m->active;
    if (op->b_bits == 32 && !(op->flags & (PHYSICAL | STEPS_HANDLE)))
        lanes = (lanes & state.undefined) | step_plainly(m, op, lanes & ~state.undefined);
    interp_foreach_lane (lane, lanes) {
        uint64_t pointer = interp_get(m, op->a, lane, 64);
        int64_t index = interp_signed(interp_get(m, op->b, lane, op->b_bits), op->b_bits);
        bool outside = (index < 0 && !(op->flags & MAY_STEP_BACK)) || (op->n && index >= op->n);
        if (op->n && (outside || state.undefined >> lane & 1)) note_bad_index(m, op, pointer);
        if (op->flags & PHYSICAL) {
            pointer += (uint64_t)index * op->c + op->extra;
            state.undefined |= (uint64_t)outside << lane;
        } else {
            bool on_handle = op->flags & STEPS_HANDLE;
            int64_t old = on_handle ? pointer >> 32 & ELEMENT_MASK : (uint32_t)pointer;
            outside |= (uint32_t)pointer == OUT_OF_RANGE || index != (int32_t)index;
            int64_t step = outside ? 0 : index * (op->c & INT32_MAX) + op->extra;
            outside |= old + step < 0 || old + step > (on_handle ? ELEMENT_MASK : INT32_MAX);
            pointer = outside ? pointer | OUT_OF_RANGE
                              : pointer + ((uint64_t)step << (on_handle ? 32 : 0));
        }
        interp_put(m, op->dst, lane, 64, pointer);
    }
    interp_set_state(m, op->dst, 2, state);
    if (!is_uniform) return;
    spread_first(m, op->dst, 2);
    refund_lanes(m, 1);
}

/* Where one lane's pointer leads. */
typedef struct target {
    const interp_variable *variable; /* NULL for cells and physical memory */
    assay_place_kind kind;           /* ASSAY_PLACE_NONE for cells, inputs and outputs */
    uint64_t space, offset, size, taint;
    const assay_buffer *given;
} target;

static uint64_t buffer_size(machine *m, target *t) {
    t->given = m->request->buffer_count ? interp_given_buffer(m, t->space) : NULL;
    if (t->given) return t->space = t->given->space, t->given->size;
    const interp_type *block = interp_innermost(t->variable->type);
    if (t->kind != ASSAY_PLACE_BUFFER || !block->unsized || !block->members) return INT32_MAX;
    assay_place place = {t->space + assay_space(ASSAY_PLACE_BUFFER_SIZE - ASSAY_PLACE_BUFFER, 0),
                         0};
    const assay_input *known = assay_inputs_find(m->inputs, place);
    if (!known && !t->variable->length_queried && !m->request->robust) return INT32_MAX;
    t->taint |= interp_input_taint(m, place);
    const interp_member *last = &block->members[block->length - 1];
    uint32_t stride = ASSAY_MAX(last->type->stride, 1);
    /* Long enough for the usual indices, yet short enough to loop over. */
    uint32_t size = known
                        ? known->bits
                        : last->offset + stride * (9 + assay_hash(m->inputs->seed, t->space) % 24);
    if (!known) assay_inputs_set(m->inputs, place, ASSAY_WORD_UINT, size);
    /* An element that lies only partly in the buffer is outside the array. */
    return size > last->offset ? size - (size - last->offset) % stride : size;
}

static void report_access(const machine *m, const interp_op *op, const target *t, uint32_t handle) {
    const interp_variable *variable = t->variable;
    uint64_t first = t->offset / 4, count = op->n;
    if (!variable) {
        uint32_t low = 0, high = m->program->locals.count;
        while (high - low > 1) {
            uint32_t middle = (low + high) / 2;
            *(m->program->locals.items[middle].cell <= first ? &low : &high) = middle;
        }
        if (!high) return;
        variable = &m->program->locals.items[low];
        first -= variable->cell;
        if (first >= variable->type->cells) return;
    }
    const interp_type *element = interp_innermost(variable->type);
    uint64_t size = ASSAY_MAX(element->cells, 1);
    if (variable->explicit_layout) first = handle & ELEMENT_MASK, count = size = 1;
    if (op->flags & STEPS_HANDLE)
        first = handle & ELEMENT_MASK, size = ASSAY_MAX(element->descriptors, 1);
    const assay_hooks *hooks = m->program->hooks;
    if (count) hooks->access(hooks->user, variable->id, first / size, (first + count - 1) / size);
}

static bool out_of_range(machine *m, const interp_op *op, unsigned lane, const target *t) {
    bool forgiven =
        m->request->robust && (t->kind == ASSAY_PLACE_BUFFER || t->kind == ASSAY_PLACE_ALIASED);
    if (!forgiven)
        interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, "an access out of range", t->taint);
    return false;
}

/* False if the access does not take place. */
static bool resolve(machine *m, const interp_op *op, unsigned lane, target *t) {
    cell_state state = op->flags & FIXED_POINTER ? (cell_state){0} : interp_state(m, op->a, 2);
    uint64_t pointer =
        op->flags & FIXED_POINTER ? assay_pair(op->c, op->a) : interp_get(m, op->a, lane, 64);
    *t = (target){.offset = (uint32_t)pointer, .size = UINT64_MAX, .taint = state.taint};
    if (state.undefined >> lane & 1) {
        interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, "an access at an undefined address",
                     t->taint);
        if (m->stopped) return false;
    }
    if (op->flags & PHYSICAL && m->program->has_bound_addresses &&
        (pointer >> 32 & BOUND_ADDRESS_MASK) == BOUND_ADDRESS_TAG) {
        pointer ^= assay_pair(BOUND_ADDRESS_TAG, 0);
    } else if (op->flags & PHYSICAL) {
        t->kind = ASSAY_PLACE_ADDRESS;
        t->space = assay_space(t->kind, 0);
        t->offset = pointer;
        interp_choose_access(m, op, NULL);
        if (op->order.aligned_bits) interp_note_alignment(m, op, pointer);
        return true;
    }
    uint32_t handle = pointer >> 32;
    if (handle != HANDLE_CELLS) {
        if (!(t->variable = interp_resource(m, op, lane, handle, &t->space))) return false;
        t->kind = t->space >> 56;
        interp_choose_access(m, op, t->variable);
    }
    if (t->offset == OUT_OF_RANGE) return out_of_range(m, op, lane, t);
    if ((t->variable && t->variable->explicit_layout) != !!(op->flags & EXPLICIT) ||
        (t->kind == ASSAY_PLACE_TEXEL && op->code != OP_ATOMIC) != !!(op->flags & STEPS_HANDLE)) {
        interp_fault(m, op, lane, ASSAY_RUN_UNSUPPORTED,
                     "a pointer whose type has the wrong storage class", 0);
        return false;
    }
    if (!t->variable && t->offset / 4 + op->n > m->program->cell_count)
        return out_of_range(m, op, lane, t);
    if (op->flags & EXPLICIT)
        t->size = buffer_size(m, t);
    else if (t->kind == ASSAY_PLACE_WORKGROUP)
        t->size = 4 * (uint64_t)t->variable->type->cells;
    if (m->program->hooks && m->program->hooks->access && !op->mode)
        report_access(m, op, t, handle);
    return true;
}

/* The word at a byte offset of the target, which is not in cells and no input. */
static memory_word *word_at(machine *m, const target *t, unsigned lane, uint64_t offset,
                            assay_word_type type, bool needs_value) {
    const interp_variable *variable = t->variable;
    uint32_t owner = variable && variable->shared ? m->group_number : interp_invocation(m, lane);
    assay_place place = {t->space, offset & ~3ull};
    bool is_new, invariant = false;
    switch (t->kind) {
    case ASSAY_PLACE_NONE: {
        const interp_slot *slot = &variable->slots[offset / 4 % variable->slot_count];
        place = (assay_place){
            slot->space,
            assay_invocation_index(owner, offset / 4 / variable->slot_count, slot->word)};
        invariant = slot->flags & IS_INVARIANT;
        break;
    }
    case ASSAY_PLACE_WORKGROUP: place.index |= (uint64_t)m->group_number << 32; break;
    case ASSAY_PLACE_PAYLOAD:
    case ASSAY_PLACE_TASK_PAYLOAD:
        place.index = assay_invocation_index(owner, 0, offset / 4);
        if (m->entry->public.model == SpvExecutionModelTaskEXT ||
            m->entry->public.model == SpvExecutionModelIntersectionKHR)
            break;
        /* fall through */
    default: return interp_shared_word(m, place, type, needs_value);
    }
    memory_word *word = interp_touch(m, place, &is_new);
    if (is_new && variable && variable->zeroed) word->value.undefined = 0;
    word->value.invariant = invariant;
    return word;
}

static inline bool is_within(machine *m, const interp_op *op, unsigned lane, const target *t,
                             interp_leaf leaf) {
    uint64_t offset = t->offset + leaf.offset;
    if (offset & (leaf.bytes - 1u)) {
        interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, "a misaligned access", t->taint);
        return false;
    }
    bool empty = t->variable && t->kind == ASSAY_PLACE_NONE && !t->variable->slot_count;
    return (!empty && offset <= t->size - leaf.bytes && t->size >= leaf.bytes) ||
           out_of_range(m, op, lane, t);
}

static void load_leaf(machine *m, const interp_op *op, unsigned lane, const target *t, uint32_t i) {
    interp_leaf leaf = ((const interp_leaf *)op->data)[i];
    const interp_variable *variable = t->variable;
    uint64_t offset = t->offset + leaf.offset;
    cell_state *state = &m->states[op->dst + i];
    uint32_t bits = 0;
    if (!is_within(m, op, lane, t, leaf)) {
        bits = 0;
    } else if (variable && variable->storage == SpvStorageClassInput) {
        uint32_t cell = offset / 4, count = variable->slot_count,
                 vertex = cell < count ? 0 : cell / count;
        bits = interp_read_input(m, lane, &variable->slots[cell - vertex * count], vertex,
                                 &state->taint);
        if (m->discarded >> lane & 1 && !(m->access & ACCESS_VOLATILE) &&
            variable->slots->space ==
                assay_space(ASSAY_PLACE_BUILTIN_INPUT, SpvBuiltInHelperInvocation))
            interp_note(m, op, NOTE_STALE_HELPER, (assay_place){0});
    } else if (variable && variable->read_only && !t->given && t->kind != ASSAY_PLACE_ALIASED) {
        assay_place place = {t->space, offset & ~3ull};
        bits = assay_inputs_read(m->inputs, place, leaf.type);
        state->taint |= interp_input_taint(m, place);
    } else {
        memory_word *word = word_at(m, t, lane, offset, leaf.type, true);
        interp_track_read(m, op, lane, word, interp_ones(leaf.bytes) << offset % 4, t->taint);
        bits = word->value.bits;
        state->taint |= word->taint;
        if (word->value.undefined >> offset % 4 & interp_ones(leaf.bytes)) {
            state->undefined |= 1ull << lane;
            m->report->undefined_taint |= t->taint;
        }
    }
    bits = bits >> offset % 4 * 8 & interp_ones(8 * leaf.bytes);
    interp_at(m, op->dst + i)[lane] = leaf.type == ASSAY_WORD_BOOL ? bits != 0 : bits;
}

static void copy_cell(machine *m, uint32_t to, uint32_t from, unsigned lane) {
    uint64_t bit = 1ull << lane;
    interp_at(m, to)[lane] = interp_at(m, from)[lane];
    m->states[to].undefined = (m->states[to].undefined & ~bit) | (m->states[from].undefined & bit);
    m->states[to].taint |= m->states[from].taint | m->work;
}

/* Whether each active lane has the same, defined, pointer. */
static bool is_uniform(machine *m, const interp_op *op) {
    if (op->flags & FIXED_POINTER) return true;
    if (is_alike(m, op->a, 2)) return !(interp_state(m, op->a, 2).undefined & m->active);
    if ((op->flags & (EXPLICIT | PHYSICAL)) == EXPLICIT) interp_check_uniform(m, op, op->a + 1);
    return false;
}

static void copy_cells(machine *m, uint32_t to, uint32_t from, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *words = interp_at(m, to + i), copied[VECTOR_LANES];
        for (uint32_t lane = 0; lane < m->width; lane += VECTOR_LANES) {
            memcpy(copied, interp_at(m, from + i) + lane, sizeof copied);
            for (uint32_t k = 0; k < VECTOR_LANES; k++)
                copied[k] ^= (copied[k] ^ words[lane + k]) & ~m->masks[lane + k];
            memcpy(words + lane, copied, sizeof copied);
        }
        interp_set_state(m, to + i, 1, m->states[from + i]);
    }
    refund_lanes(m, count + 1);
}

/* Only what others can reach makes an event of it. */
static bool is_volatile(const machine *m, const interp_op *op, const target *t) {
    return m->access & ACCESS_VOLATILE &&
           (op->flags & EXPLICIT || t->kind == ASSAY_PLACE_WORKGROUP);
}

void interp_do_load(machine *m, const interp_op *op) {
    if (m->logged && m->stored_pointer && op->flags & EXPLICIT) interp_log_address(m, op);
    bool uniform = is_uniform(m, op), checks_only = op->flags & STEPS_HANDLE, reaches = false;
    unsigned first = __builtin_ctzll(m->active);
    target t;
    uint64_t taint = op->flags & FIXED_POINTER ? 0 : m->states[op->a].taint;
    if (!checks_only) interp_set_state(m, op->dst, op->n, (cell_state){0, taint});
    interp_foreach_lane (lane, m->active) {
        if (!uniform || lane == first) reaches = resolve(m, op, lane, &t);
        if (m->stopped) return;
        if (checks_only) continue;
        if (uniform && reaches && !t.variable && !t.kind) {
            copy_cells(m, op->dst, t.offset / 4, op->n);
            for (uint32_t i = 0; i < op->n; i++) m->states[op->dst + i].taint |= taint;
            return;
        }
        if (reaches && is_volatile(m, op, &t))
            interp_volatile_event(m, op, lane, (assay_place){t.space, t.offset});
        for (uint32_t i = 0; i < op->n; i++) {
            if (!reaches)
                interp_at(m, op->dst + i)[lane] = 0;
            else if (t.variable || t.kind)
                load_leaf(m, op, lane, &t, i);
            else
                copy_cell(m, op->dst + i, t.offset / 4 + i, lane);
        }
        if (uniform && reaches && t.variable && t.variable->read_only && t.variable->shared &&
            t.kind != ASSAY_PLACE_ALIASED && !is_volatile(m, op, &t)) {
            spread_first(m, op->dst, op->n);
            refund_lanes(m, op->n + 1);
            return;
        }
    }
}

static void note_padding(machine *m, const interp_op *op, const target *t) {
    const interp_leaf *padding = (const interp_leaf *)op->data + op->n;
    for (uint32_t i = 0; i < op->extra && t->kind != ASSAY_PLACE_WORKGROUP; i++)
        interp_note(m, op, NOTE_PADDING_WRITTEN,
                    (assay_place){t->space, t->offset + padding[i].offset});
}

void interp_do_store(machine *m, const interp_op *op) {
    if (m->logged && op->flags & EXPLICIT) interp_log_address(m, op);
    bool uniform = is_uniform(m, op), reaches = false;
    unsigned first = __builtin_ctzll(m->active);
    target t;
    interp_foreach_lane (lane, m->active) {
        if (!uniform || lane == first) reaches = resolve(m, op, lane, &t);
        if (m->stopped) return;
        if (uniform && reaches && !t.variable && !t.kind) {
            copy_cells(m, t.offset / 4, op->b, op->n);
            return;
        }
        if (!reaches || (t.kind && m->wave->helpers >> lane & 1)) continue;
        if (t.variable && t.variable->read_only) {
            interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, "a store to read-only memory", 0);
            return;
        }
        if (op->flags & INITIALIZES && t.variable && t.variable->shared &&
            interp_local_index(m, lane))
            continue;
        if (is_volatile(m, op, &t))
            interp_volatile_event(m, op, lane, (assay_place){t.space, t.offset});
        note_padding(m, op, &t);
        for (uint32_t i = 0; i < op->n; i++) {
            interp_leaf leaf = ((const interp_leaf *)op->data)[i];
            if (!t.variable && !t.kind) {
                copy_cell(m, t.offset / 4 + i, op->b + i, lane);
            } else if (is_within(m, op, lane, &t, leaf)) {
                uint64_t offset = t.offset + leaf.offset;
                leaf.offset = offset % 4;
                interp_write_word(m, op, lane,
                                  word_at(m, &t, lane, offset, leaf.type, leaf.bytes < 4),
                                  op->b + i, leaf, t.taint);
            }
        }
    }
}

static uint64_t atomic_result(machine *m, const interp_op *op, unsigned lane, uint64_t old,
                              uint64_t *undefined) {
    uint64_t value = interp_get(m, op->b, lane, op->bits);
    uint32_t operation;
    switch (op->sub) {
    case SpvOpAtomicStore:
    case SpvOpAtomicExchange: return value;
    case SpvOpAtomicCompareExchange:
        return old == interp_get(m, op->extra, lane, op->bits) ? value : old;
    case SpvOpAtomicFAddEXT:
        return interp_float_binary(m, op, SpvOpFAdd, old, value, lane, undefined);
    case SpvOpAtomicFMinEXT:
        return interp_float_binary(m, op, GLSL_BASE + GLSLstd450NMin, old, value, lane, undefined);
    case SpvOpAtomicFMaxEXT:
        return interp_float_binary(m, op, GLSL_BASE + GLSLstd450NMax, old, value, lane, undefined);
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIAdd: operation = SpvOpIAdd; break;
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicISub: operation = SpvOpISub; break;
    case SpvOpAtomicSMin: operation = GLSL_BASE + GLSLstd450SMin; break;
    case SpvOpAtomicUMin: operation = GLSL_BASE + GLSLstd450UMin; break;
    case SpvOpAtomicSMax: operation = GLSL_BASE + GLSLstd450SMax; break;
    case SpvOpAtomicUMax: operation = GLSL_BASE + GLSLstd450UMax; break;
    case SpvOpAtomicAnd: operation = SpvOpBitwiseAnd; break;
    case SpvOpAtomicOr: operation = SpvOpBitwiseOr; break;
    default: operation = SpvOpBitwiseXor; break;
    }
    return interp_integer_binary(operation, old, value, op->bits);
}

/* Applications clear their counters and flags, so half of the seeds do. */
static void clear_counter(machine *m, assay_place place, assay_word_type type) {
    enum { CLEARS_COUNTERS = 4 };
    assay_inputs *inputs = m->inputs;
    if (inputs->seed & CLEARS_COUNTERS && inputs->style < ASSAY_STYLE_EDGES && !inputs->fallback &&
        !assay_inputs_find(inputs, place))
        assay_inputs_set(inputs, place, type, 0);
}

/* With `mode` set the pointer is to an image, and c holds the texel's index. */
static memory_word *atomic_word(machine *m, const interp_op *op, unsigned lane, const target *t,
                                uint32_t i) {
    assay_word_type type = ((const interp_leaf *)op->data)[i].type;
    if (t->kind == ASSAY_PLACE_BUFFER && !t->given)
        clear_counter(m, (assay_place){t->space, t->offset + 4 * i}, type);
    if (!op->mode) return word_at(m, t, lane, t->offset + 4 * i, type, true);
    return interp_shared_word(m, (assay_place){t->space, interp_get(m, op->c, lane, 64) + i}, type,
                              true);
}

static void atomic_lane(machine *m, const interp_op *op, unsigned lane, cell_state *result) {
    const interp_leaf *leaves = op->data;
    uint64_t bit = 1ull << lane, old = 0, undefined = 0;
    target t;
    if (op->dst) interp_put(m, op->dst, lane, op->bits, 0);
    if (!resolve(m, op, lane, &t) || !is_within(m, op, lane, &t, leaves[op->n - 1])) return;
    if (op->mode && interp_get(m, op->c, lane, 64) == UINT64_MAX) return;
    if (op->bits < 32 || (!t.variable && !t.kind) || (t.variable && t.variable->read_only)) {
        interp_fault(m, op, lane, ASSAY_RUN_UNSUPPORTED,
                     "an atomic that is narrow or not on shared memory", 0);
        return;
    }
    for (uint32_t i = 0; i < op->n; i++) {
        memory_word *word = atomic_word(m, op, lane, &t, i);
        old |= (uint64_t)word->value.bits << 32 * i;
        undefined |= word->value.undefined ? bit : 0;
        result->taint |= word->taint;
    }
    if (is_volatile(m, op, &t))
        interp_volatile_event(m, op, lane, (assay_place){t.space, t.offset});
    bool writes = op->sub == SpvOpAtomicCompareExchange
                      ? old == interp_get(m, op->extra, lane, op->bits)
                      : op->sub != SpvOpAtomicLoad;
    for (uint32_t i = 0; i < op->n; i++)
        interp_track_atomic(m, op, lane, atomic_word(m, op, lane, &t, i), writes, t.taint);
    if (op->dst) interp_put(m, op->dst, lane, op->bits, old);
    result->undefined |= undefined;
    if (op->sub == SpvOpAtomicLoad) return;
    cell_state operands =
        interp_either(interp_state(m, op->b, op->n), interp_state(m, op->extra, op->n));
    if (op->sub == SpvOpAtomicStore || op->sub == SpvOpAtomicExchange) undefined = 0;
    undefined |= operands.undefined;
    uint64_t value = atomic_result(m, op, lane, old, &undefined);
    for (uint32_t i = 0; i < op->n; i++) {
        memory_word *word = atomic_word(m, op, lane, &t, i);
        word->value = (assay_value){word->value.place, value >> 32 * i, op->inst, leaves[i].type,
                                    undefined & bit ? 15 : 0};
        word->taint |= operands.taint | m->work;
        word->written = true;
    }
}

void interp_do_atomic(machine *m, const interp_op *op) {
    cell_state result = {m->wave->helpers, 0};
    if (op->mode)
        interp_check_uniform(m, op, op->a + 1);
    else
        is_uniform(m, op);
    for (uint64_t rest = m->active & ~m->wave->helpers; rest && !m->stopped;) {
        unsigned lane = m->device.reverse ? 63 - __builtin_clzll(rest) : __builtin_ctzll(rest);
        rest &= ~(1ull << lane);
        atomic_lane(m, op, lane, &result);
    }
    if (op->dst) interp_set_state(m, op->dst, op->n, result);
}

void interp_do_array_length(machine *m, const interp_op *op) {
    cell_state state = interp_state(m, op->a, 2);
    interp_foreach_lane (lane, m->active) {
        uint64_t pointer = interp_get(m, op->a, lane, 64), length = 0;
        target t = {.taint = state.taint};
        if ((uint32_t)pointer == OUT_OF_RANGE || state.undefined >> lane & 1)
            out_of_range(m, op, lane, &t);
        else if ((t.variable = interp_resource(m, op, lane, pointer >> 32, &t.space))) {
            t.kind = t.space >> 56;
            uint64_t size = buffer_size(m, &t), start = (uint64_t)(uint32_t)pointer + op->b;
            length = size > start ? (size - start) / op->c : 0;
            if (m->program->hooks && m->program->hooks->access)
                report_access(m, op, &t, pointer >> 32);
        }
        interp_put(m, op->dst, lane, op->bits, length);
        state.taint |= t.taint;
    }
    interp_set_state(m, op->dst, interp_cells_of(op->bits), state);
}
