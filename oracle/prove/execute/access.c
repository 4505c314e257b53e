/* Loads and stores, a scalar at a time. */
#include "executor.h"

typedef struct transfer {
    executor *x;
    bool stores;
    unsigned marks;
    const scalar *source;
    scalar *target;
    uint32_t done;  /* parts */
    cells *changed; /* the variable's new cells */
} transfer;

static void transfer_cells(transfer *t, const pointer *p, scalar *s) {
    graph *g = t->x->g;
    const cell_choice *last = &p->choices[p->choice_count - 1];
    term_spend(g, p->choice_count);
    if (t->stores) {
        for (const cell_choice *c = p->choices; c <= last; c++) {
            scalar *cell = &t->changed->parts[c->first];
            *cell = p->choice_count == 1 ? *s : prove_choose(g, c->when, *s, *cell);
        }
        return;
    }
    const scalar *parts = t->x->groups[p->group]->parts;
    *s = parts[last->first];
    for (uint32_t i = p->choice_count - 1; i--;)
        *s = prove_choose(g, p->choices[i].when, parts[p->choices[i].first], *s);
}

/* A component of a cooperative matrix, which only this invocation holds. A matrix that is filled a
 * component at a time starts undefined, so that cannot simply spread to the whole. */
static void transfer_component(transfer *t, const pointer *p, scalar *s) {
    graph *g = t->x->g;
    scalar whole;
    transfer_cells(&(transfer){t->x}, p, &whole);
    term args[] = {whole.bits, whole.undefined, p->component, s->bits, s->undefined};
    term node =
        t->stores
            ? term_intern(g, TERM_OPAQUE, WIDTH_NONE, SpvOpCompositeInsert, args, ASSAY_COUNT(args))
            : term_intern(g, TERM_OPAQUE, p->pointee->width, SpvOpCompositeExtract, args, 3);
    bool is_defined = whole.undefined == TERM_FALSE && (!t->stores || s->undefined == TERM_FALSE);
    *s = (scalar){node, is_defined ? TERM_FALSE : term_hazard(g, HAZARD_UNDEFINED, 0, &node, 1)};
    term_at(g, node)->is_float = p->pointee->is_float;
    if (t->stores) transfer_cells(t, p, s);
}

/* Another invocation may touch the word, unless BEFORE too did the same to it since it last
 * synchronized. Shaders get away with racing stores of one value, so a store excuses no load, and
 * no store of another value. */
static void risk_race(transfer *t, const pointer *p, unsigned flags, term stored) {
    executor *x = t->x;
    term args[] = {prove_cell(x, CELLS_EPOCH), p->at.space, p->at.element, p->at.offset, stored};
    prove_fault(x, term_hazard(x->g, t->stores ? HAZARD_WRITE_RACE : HAZARD_READ_RACE,
                               assay_pair(flags, p->pointee->width), args,
                               ASSAY_COUNT(args) - !t->stores));
}

static void transfer_memory(transfer *t, const pointer *p, scalar *s) {
    executor *x = t->x;
    unsigned width = p->pointee->width,
             flags = (p->marks | t->marks) & (MARK_COHERENT | MARK_NON_PRIVATE);
    bool is_read_only = term_at(x->g, p->at.space)->payload & SPACE_READ_ONLY;
    prove_require(x, !(is_read_only && t->stores));
    if (p->is_shared && !is_read_only) risk_race(t, p, flags, s->bits);
    term memory = prove_cell(x, p->group);
    if (t->stores) {
        prove_set_cell(x, p->group, term_store(x->g, memory, p->at, *s, flags));
        return;
    }
    uint64_t offset, limit = 0;
    if (p->limits && term_is_constant(x->g, p->at.offset, &offset) &&
        offset / PACKED_PART_BYTES < 3)
        limit = p->limits[offset / PACKED_PART_BYTES];
    *s = term_load(x->g, memory, p->at, width, flags | limit << LOAD_LIMIT_SHIFT);
    if (term_is(x->g, s->bits, TERM_LOAD)) term_at(x->g, s->bits)->is_float |= p->pointee->is_float;
}

static void transfer_part(transfer *t, const pointer *p) {
    executor *x = t->x;
    scalar s = t->stores ? t->source[t->done] : (scalar){0};
    prove_require(x, !t->stores || term_width(x->g, s.bits) == p->pointee->width);
    if (t->stores && p->marks & MARK_RELAXED) s = prove_imprecise(x, s);
    if (p->component) {
        transfer_component(t, p, &s);
    } else if (p->kind == TO_CELLS) {
        transfer_cells(t, p, &s);
    } else if (p->kind == TO_MEMORY) {
        transfer_memory(t, p, &s);
    } else {
        prove_require(x, !t->stores);
        uint64_t payload = assay_pair(p->marks & (MARK_COHERENT | MARK_VOLATILE), SpvOpLoad);
        x->has_volatile_images |= p->marks & MARK_VOLATILE;
        s.bits = term_intern(x->g, TERM_OPAQUE, WIDTH_NONE, payload,
                             TERM_LIST(p->at.space, p->at.element));
        s.undefined = TERM_FALSE;
    }
    if (!t->stores) t->target[t->done] = p->marks & MARK_RELAXED ? prove_imprecise(x, s) : s;
    t->done++;
}

static void transfer_parts(transfer *t, const pointer *p) {
    const type *pointee = p->pointee;
    if (!pointee->element && !pointee->members) {
        if (pointee->parts) transfer_part(t, p);
        return;
    }
    term_descend(t->x->g);
    for (uint32_t i = 0; i < pointee->length; i++) {
        pointer inner = *p;
        term_spend(t->x->g, 1);
        prove_step_into(t->x, &inner, i);
        transfer_parts(t, &inner);
    }
    term_ascend(t->x->g);
}

/* The bytes that a value covers if they have no gap, or else 0. */
static uint64_t dense_size(const type *t, const member *in) {
    if (t->element && t->opcode == SpvOpTypeMatrix) {
        uint32_t across = in && in->marks & MARK_ROW_MAJOR ? t->length : t->element->length;
        if (!in || in->matrix_stride != across * t->width / 8) return 0;
    }
    if (t->width) return (uint64_t)t->parts * t->width / 8;
    if (t->element)
        return dense_size(t->element, in) == t->stride ? (uint64_t)t->stride * t->length : 0;
    uint64_t size = 0;
    for (const member *m = t->members; m && m < t->members + t->length; m++) {
        uint64_t own = m->offset == size ? dense_size(m->type, m) : 0;
        if (!own) return 0;
        size += own;
    }
    return size;
}

static void run_transfer(transfer *t, const pointer *p) {
    executor *x = t->x;
    const type *pointee = p->pointee;
    prove_require(x, pointee->is_sized && x->groups[p->group]);
    if (t->stores && p->kind == TO_CELLS) {
        const cells *old = x->groups[p->group];
        t->changed = prove_new_cells(x, old->count);
        memcpy(t->changed->parts, old->parts, old->count * sizeof(scalar));
        x->groups[p->group] = t->changed;
    }
    transfer_parts(t, p);
    bool is_aggregate =
        pointee->opcode != SpvOpTypeVector && (pointee->element || pointee->members);
    member in = {.matrix_stride = p->matrix_stride, .marks = p->marks};
    if (t->stores && p->has_layout && is_aggregate && !dense_size(pointee, &in)) {
        term world = prove_cell(x, CELLS_WORLD);
        /* As an effect, so that no store to the padding moves across it. */
        term args[] = {world, p->at.space, p->at.element, p->at.offset, pointee->description};
        prove_set_cell(
            x, CELLS_WORLD,
            term_intern(x->g, TERM_OPAQUE, WIDTH_NONE,
                        assay_pair(p->matrix_stride, SpvOpStore | OPAQUE_WRITES_NO_VARIABLE), args,
                        ASSAY_COUNT(args)));
    }
}

void prove_store(executor *x, const pointer *p, const value *v) {
    prove_require(x, v->parts && v->type->parts == p->pointee->parts);
    run_transfer(&(transfer){x, true, 0, v->parts}, p);
}

/* Takes in the memory operands that start at word i. False if the access is more than a read or a
 * write, and so is an effect. */
static bool is_plain_access(transfer *t, const pointer *p, uint32_t i) {
    executor *x = t->x;
    uint32_t mask = i < x->count ? x->operands[i] : 0;
    uint32_t plain = SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask |
                     SpvMemoryAccessNonPrivatePointerMask;
    unsigned marks = p->marks | p->pointee->marks;
    if (mask & ~plain || (marks & MARK_VOLATILE && p->kind != TO_HANDLE)) return false;
    if (mask & SpvMemoryAccessNonPrivatePointerMask) t->marks |= MARK_NON_PRIVATE;
    if (p->kind != TO_MEMORY || !p->has_layout) return true;
    if (p->storage == SpvStorageClassPhysicalStorageBuffer)
        prove_fault(x,
                    term_hazard(x->g, HAZARD_BAD_ACCESS, 0, TERM_LIST(p->at.space, p->at.offset)));
    uint32_t alignment = mask & SpvMemoryAccessAlignedMask ? prove_literal(x, i + 1) : 0;
    for (; alignment > 1; alignment /= 2)
        prove_fault(x, term_hazard(x->g, HAZARD_MISALIGNED, alignment,
                                   TERM_LIST(p->at.space, p->at.offset)));
    return true;
}

static bool load(executor *x) {
    const pointer *p = prove_pointer(x, 0);
    transfer t = {x, false, .target = prove_new_parts(x, x->type)};
    if (!is_plain_access(&t, p, 1)) return false;
    prove_require(x, x->type->description == p->pointee->description);
    prove_use_pointer(x, 0, p);
    run_transfer(&t, p);
    bool was_marked = p->kind == TO_HANDLE && prove_operand(x, 0)->was_marked;
    prove_define_value(x, x->inst->id, (value){x->type, t.target, .was_marked = was_marked});
    return true;
}

static bool store(executor *x) {
    const pointer *p = prove_pointer(x, 0);
    const value *v = prove_operand(x, 1);
    transfer t = {x, true, 0, v->parts};
    if (!is_plain_access(&t, p, 2)) return false;
    prove_require(x, v->parts && v->type->parts == p->pointee->parts);
    prove_use_pointer(x, 0, p);
    run_transfer(&t, p);
    return true;
}

static bool copy_memory(executor *x) {
    const pointer *to = prove_pointer(x, 0), *from = prove_pointer(x, 1);
    scalar *parts = prove_new_parts(x, from->pointee);
    transfer read = {x, false, .target = parts}, write = {x, true, 0, parts};
    if (x->count > 2 || !is_plain_access(&read, from, 2) || !is_plain_access(&write, to, 2))
        return false;
    prove_require(x, from->pointee->parts == to->pointee->parts);
    prove_use_pointer(x, 0, to);
    prove_use_pointer(x, 1, from);
    run_transfer(&read, from);
    run_transfer(&write, to);
    return true;
}

static void array_length(executor *x) {
    pointer p = *prove_pointer(x, 0);
    prove_require(x, p.kind == TO_MEMORY && p.pointee->members && x->type->opcode == SpvOpTypeInt);
    prove_use_pointer(x, 0, &p);
    prove_step_into(x, &p, prove_literal(x, 1));
    scalar *length = prove_new_parts(x, x->type);
    length->bits = term_intern(x->g, TERM_OPAQUE, x->type->width,
                               assay_pair(p.pointee->stride, SpvOpArrayLength),
                               TERM_LIST(p.at.space, p.at.element, p.at.offset));
    length->undefined = TERM_FALSE;
    prove_define(x, length);
}

/* Only atomics use such a pointer, and they are opaque, so it need only say which texel it is. */
static void texel_pointer(executor *x) {
    pointer *p = assay_copy(x->arena, prove_pointer(x, 0), sizeof *p);
    prove_require(x, p->kind == TO_HANDLE && !p->among_descriptors &&
                         x->type->opcode == SpvOpTypePointer);
    assay_words texel = {0};
    for (uint32_t i = 1; i < x->count; i++) {
        const value *v = prove_operand(x, i);
        for (uint32_t k = 0; v->parts && k < v->type->parts; k++) {
            prove_fault(x, v->parts[k].undefined);
            assay_push(x->arena, &texel, v->parts[k].bits);
        }
    }
    p->kind = TO_MEMORY;
    p->marks |= MARK_VOLATILE;
    p->pointee = prove_type(x, x->type->pointee_id);
    prove_require(x, !p->pointee->members && !p->pointee->element);
    p->at.offset =
        term_intern(x->g, TERM_OPAQUE, 32, SpvOpImageTexelPointer, texel.items, texel.count);
    prove_define_value(x, x->inst->id, (value){x->type, NULL, p, prove_operand(x, 0)->was_marked});
}

bool prove_memory_instruction(executor *x) {
    switch (x->opcode) {
    case SpvOpLoad: return load(x);
    case SpvOpStore: return store(x);
    case SpvOpCopyMemory: return copy_memory(x);
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain: prove_access_chain(x); return true;
    case SpvOpVariable: prove_start_local(x); return true;
    case SpvOpArrayLength: array_length(x); return true;
    case SpvOpImageTexelPointer: texel_pointer(x); return true;
    default: return false;
    }
}
