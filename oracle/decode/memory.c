/* Pointers, loads, stores and atomics. A chain of constant indices into a variable is resolved
 * here, so that most accesses to Function and Private variables are plain moves. */
#include "decoder.h"

#include <stdlib.h>

interp_memory interp_memory_of(decoder *d, uint32_t storage, interp_type *pointee) {
    switch (storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassRayPayloadKHR:
    case SpvStorageClassHitObjectAttributeNV:
    case SpvStorageClassHitObjectAttributeEXT:
    case SpvStorageClassCallableDataKHR: return MEMORY_CELLS;
    case SpvStorageClassUniformConstant: return MEMORY_DESCRIPTORS;
    case SpvStorageClassPhysicalStorageBuffer: return MEMORY_PHYSICAL;
    case SpvStorageClassWorkgroup: return d->explicit_workgroup ? MEMORY_EXPLICIT : MEMORY_NATURAL;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        if (pointee && interp_is_array(pointee) &&
            interp_innermost(pointee)->flags & (IS_BLOCK | IS_BUFFER_BLOCK) &&
            !interp_decoration(d, pointee->id, WHOLE, SpvDecorationArrayStride))
            return MEMORY_BLOCKS;
        return MEMORY_EXPLICIT;
    case SpvStorageClassPushConstant:
    case SpvStorageClassShaderRecordBufferKHR: return MEMORY_EXPLICIT;
    default: return MEMORY_NATURAL;
    }
}

bool interp_is_visible(const assay_binary *binary, assay_id pointer) {
    const assay_raw_inst *type = assay_raw_def(binary, assay_raw_def(binary, pointer)->type);
    if (!type || !type->count) return false;
    switch (*assay_raw_operands(binary, type)) {
    case SpvStorageClassOutput:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer:
    case SpvStorageClassImage:
    case SpvStorageClassTaskPayloadWorkgroupEXT:
    case SpvStorageClassIncomingRayPayloadKHR:
    case SpvStorageClassIncomingCallableDataKHR: return true;
    default: return false;
    }
}

bool interp_is_visible_store(const assay_binary *binary, const assay_raw_inst *inst) {
    switch (inst->opcode) {
    case SpvOpImageWrite: return true;
    case SpvOpStore:
    case SpvOpCopyMemory:
    case SpvOpCooperativeMatrixStoreKHR:
    case SpvOpCooperativeMatrixStoreNV:
    case SpvOpCooperativeMatrixStoreTensorNV:
        return interp_is_visible(binary, *assay_raw_operands(binary, inst));
    default: return false;
    }
}

static void mark_used(decoder *d, uint32_t handle) {
    if (handle >> HANDLE_SHIFT < FIRST_VARIABLE) return;
    interp_variable *variable = &d->program->variables.items[handle >> HANDLE_SHIFT];
    variable->used = true;
    if (variable->storage == SpvStorageClassInput || variable->storage == SpvStorageClassOutput)
        interp_place_interface(d, variable, ASSAY_MODEL_FUNCTION);
}

/* A parameter may be Restrict itself, and a variable or parameter may hold a RestrictPointer. */
static assay_id restriction_of(const decoder *d, assay_id pointer) {
    const assay_raw_inst *def = assay_raw_def(d->binary, pointer);
    if (def->opcode == SpvOpLoad) pointer = assay_raw_operands(d->binary, def)[0];
    return d->ids[pointer].flags & IS_RESTRICT ? pointer : ASSAY_NO_ID;
}

interp_pointer interp_pointer_of(decoder *d, assay_id id) {
    interp_id *info = interp_info(d, id);
    if (info->pointer) {
        mark_used(d, info->pointer->handle);
        return *info->pointer;
    }
    interp_value value = interp_value_of(d, id);
    bool typed = value.type->opcode == SpvOpTypePointer;
    interp_require(d, typed || value.type->opcode == SpvOpTypeUntypedPointerKHR);
    interp_type *pointee = typed ? interp_type_of(d, value.type->operands[1]) : NULL;
    return (interp_pointer){.pointee = pointee,
                            .cell = value.cell,
                            .flags = info->flags & POINTER_FLAGS,
                            .restricted = restriction_of(d, id),
                            .is_to_push_constants =
                                value.type->operands[0] == SpvStorageClassPushConstant,
                            .memory = interp_memory_of(d, value.type->operands[0], pointee)};
}

uint32_t interp_pointer_cell(decoder *d, interp_pointer pointer) {
    return pointer.cell ? pointer.cell
                        : interp_constant(d, assay_pair(pointer.handle, pointer.offset));
}

static bool is_explicit(interp_pointer pointer) {
    return pointer.memory == MEMORY_EXPLICIT || pointer.memory == MEMORY_PHYSICAL;
}

static interp_op *emit_access(decoder *d, interp_code code, uint32_t dst, interp_pointer pointer) {
    const interp_leaf *leaves = interp_leaves(d, pointer.pointee, is_explicit(pointer));
    bool is_physical = pointer.memory == MEMORY_PHYSICAL;
    if (pointer.memory != MEMORY_DESCRIPTORS)
        interp_check_permission(d, pointer.flags, code == OP_LOAD,
                                code != OP_LOAD && d->opcode != SpvOpAtomicLoad);
    d->program->has_restrict |= is_physical && pointer.restricted;
    if (pointer.indexed_push_array)
        interp_emit_uniform_check(d, NOTE_DIVERGENT_PUSH_INDEX, IN_WORKGROUP,
                                  pointer.indexed_push_array, 1);
    interp_op *op = interp_emit(d, code, dst, pointer.pointee->cells);
    op->order = pointer.order;
    op->order.access |=
        interp_decorated_access(d, pointer.flags | (pointer.pointee->flags & IS_COHERENT));
    op->data = leaves;
    op->a = pointer.cell ? pointer.cell : pointer.offset;
    op->c = is_physical ? pointer.restricted : pointer.handle;
    op->flags |= (pointer.cell ? 0 : FIXED_POINTER) | (is_explicit(pointer) ? EXPLICIT : 0) |
                 (is_physical ? PHYSICAL : 0) | (pointer.flags & IS_NON_UNIFORM ? NON_UNIFORM : 0);
    return op;
}

static bool is_watched(const decoder *d) { return d->program->hooks && d->program->hooks->access; }

static bool is_fixed_cell(const decoder *d, interp_pointer pointer) {
    return !pointer.cell && pointer.handle == HANDLE_CELLS && !is_watched(d);
}

/* A descriptor's value is its handle, in each of its cells. */
static void load_descriptors(decoder *d, uint32_t dst, interp_type *type, uint32_t handle,
                             uint32_t element) {
    if (type->members) {
        for (const interp_member *m = type->members; m < type->members + type->length; m++)
            load_descriptors(d, dst + m->cell, m->type, handle, element + m->descriptor);
    } else if (type->length) {
        for (uint32_t i = 0; type->cells && i < type->length; i++)
            load_descriptors(d, dst + i * type->element->cells, type->element, handle,
                             element + i * type->element->descriptors);
    } else if (type->cells) {
        uint32_t addend = element ? interp_constant(d, element) : CELL_ZERO;
        interp_op *op = interp_emit(d, OP_ADD, dst, type->cells);
        op->a = handle, op->b = addend, op->a_step = op->b_step = 0;
    }
}

void interp_load(decoder *d, uint32_t dst, interp_pointer from) {
    if (is_fixed_cell(d, from)) {
        interp_move(d, dst, from.offset / 4, from.pointee->cells);
    } else if (from.memory == MEMORY_BLOCKS) {
        interp_unsupported(d, "a load of a whole array of buffers");
    } else if (from.memory == MEMORY_DESCRIPTORS) {
        from.cell = interp_pointer_cell(d, from);
        interp_op *check = emit_access(d, OP_LOAD, dst, from);
        check->flags |= STEPS_HANDLE;
        check->n = from.pointee->descriptors;
        load_descriptors(d, dst, from.pointee, from.cell + 1, 0);
    } else {
        interp_op *op = emit_access(d, OP_LOAD, dst, from);
        if (d->opcode == SpvOpLoad && is_explicit(from))
            op->data = interp_leaves_as_used(d, from.pointee, op->data);
    }
}

static int by_offset(const void *a, const void *b) {
    uint32_t first = ((const interp_leaf *)a)->offset, second = ((const interp_leaf *)b)->offset;
    return (first > second) - (first < second);
}

/* A store of a whole aggregate may write the bytes between its members. */
static void list_padding(decoder *d, interp_op *store) {
    size_t size = store->n * sizeof(interp_leaf);
    interp_leaf *leaves = ASSAY_RAW_ARRAY(d->arena, interp_leaf, 2 * (size_t)store->n);
    interp_leaf *sorted = memcpy(leaves + store->n, store->data, size);
    store->data = memcpy(leaves, store->data, size);
    qsort(sorted, store->n, sizeof *sorted, by_offset);
    for (uint32_t i = 0; i + 1 < store->n; i++) {
        uint32_t end = sorted[i].offset + sorted[i].bytes;
        if (end < sorted[i + 1].offset) sorted[store->extra++].offset = end;
    }
}

static void emit_store(decoder *d, interp_pointer to, uint32_t source) {
    interp_op *op = emit_access(d, OP_STORE, 0, to);
    op->b = source;
    if (is_explicit(to) && op->n && (to.pointee->members || interp_is_array(to.pointee)))
        list_padding(d, op);
}

void interp_store(decoder *d, interp_pointer to, uint32_t source) {
    if (is_fixed_cell(d, to))
        interp_move(d, to.offset / 4, source, to.pointee->cells);
    else if (to.memory >= MEMORY_DESCRIPTORS)
        interp_unsupported(d, "a store to a descriptor");
    else
        emit_store(d, to, source);
}

interp_pointer interp_accessed_pointer(decoder *d, uint32_t operand, uint32_t mask_at,
                                       bool writes) {
    interp_pointer pointer = interp_pointer_of(d, interp_word(d, operand));
    pointer.order = interp_pointer_ordering(d, mask_at, writes);
    return pointer;
}

uint32_t interp_after_memory_operands(decoder *d, uint32_t mask_at) {
    uint32_t without_operand = SpvMemoryAccessVolatileMask | SpvMemoryAccessNontemporalMask |
                               SpvMemoryAccessNonPrivatePointerMask;
    return mask_at + 1 + __builtin_popcount(interp_word(d, mask_at) & ~without_operand);
}

/* The pointer operand of an access to a value of `type`, which may be NULL if the pointer has one.
 */
static interp_pointer accessed(decoder *d, uint32_t operand, interp_type *type, uint32_t mask_at,
                               bool writes) {
    interp_pointer pointer = interp_accessed_pointer(d, operand, mask_at, writes);
    const assay_raw_inst *def = assay_raw_def(d->binary, d->operands[operand]);
    if (type && interp_type_of(d, def->type)->opcode != SpvOpTypePointer) {
        /* A move must stay within its variable. */
        d->program->kept_cells = NULL;
        if (pointer.memory == MEMORY_CELLS) pointer.cell = interp_pointer_cell(d, pointer);
        pointer.pointee = type;
    }
    interp_require(d, pointer.pointee && (!type || pointer.pointee->cells == type->cells));
    return pointer;
}

static void load(decoder *d) {
    interp_pointer from = accessed(d, 0, d->type, 1, false);
    interp_id *result = &d->ids[d->inst->id];
    if (from.memory == MEMORY_DESCRIPTORS) result->flags |= from.flags & POINTER_FLAGS;
    from.flags |= result->flags & IS_NON_UNIFORM;
    interp_load(d, interp_result(d), from);
}

static void store(decoder *d) {
    interp_value value = interp_operand(d, 1);
    if (value.type->unsupported)
        interp_unsupported(d, assay_opcode_name(value.type->unsupported));
    else
        interp_store(d, accessed(d, 0, value.type, 2, true), value.cell);
}

static void copy_memory(decoder *d) {
    interp_type *type = interp_pointer_of(d, interp_word(d, 0)).pointee;
    if (!type) type = interp_pointer_of(d, interp_word(d, 1)).pointee;
    interp_require(d, type);
    uint32_t value = interp_temporary(d, type->cells);
    /* A second mask of memory operands is the source's; a single one serves both. */
    uint32_t second = d->count > 2 ? interp_after_memory_operands(d, 2) : d->count;
    interp_load(d, value, accessed(d, 1, type, second < d->count ? second : 2, false));
    interp_store(d, accessed(d, 0, type, 2, true), value);
}

/* A chain in the making. `pending` is a constant that its next OP_INDEX is still to add. */
typedef struct chain {
    interp_pointer at;
    uint32_t pending, result;
} chain;

static bool steps_handle(const chain *c) { return c->at.memory >= MEMORY_DESCRIPTORS; }

static interp_op *emit_index(decoder *d, chain *c, interp_value index, uint32_t stride,
                             uint32_t length) {
    uint32_t base = interp_pointer_cell(d, c->at);
    if (!c->result) c->result = interp_allocate(d, 2);
    interp_op *op = interp_emit(d, OP_INDEX, c->result, length);
    op->a = base;
    op->b = index.cell;
    op->b_bits = index.type ? index.type->bits : 32;
    op->c = stride;
    op->extra = c->pending;
    op->flags = steps_handle(c) ? STEPS_HANDLE : c->at.memory == MEMORY_PHYSICAL ? PHYSICAL : 0;
    c->at.cell = c->result;
    c->pending = 0;
    return op;
}

static void flush(decoder *d, chain *c) {
    if (c->pending) emit_index(d, c, (interp_value){CELL_ZERO, NULL}, 0, 0);
}

/* False if the sum would not fit. */
static bool add_constant(chain *c, uint64_t amount) {
    uint32_t *total = c->at.cell ? &c->pending : steps_handle(c) ? &c->at.handle : &c->at.offset;
    uint32_t limit = steps_handle(c) ? ELEMENT_MASK : INT32_MAX;
    if ((*total & limit) + amount > limit) return false;
    *total += amount;
    return true;
}

static uint32_t stride_of(const chain *c, const interp_type *sequence) {
    if (steps_handle(c))
        return c->at.memory == MEMORY_BLOCKS && !interp_is_array(sequence->element) ? 1
               : c->at.memory == MEMORY_BLOCKS
                   ? sequence->element->descriptors /
                         ASSAY_MAX(interp_innermost(sequence->element)->descriptors, 1)
                   : sequence->element->descriptors;
    return is_explicit(c->at) ? sequence->stride : 4 * sequence->element->cells;
}

static void step_into(decoder *d, chain *c, assay_id index_id) {
    interp_type *type = c->at.pointee;
    uint64_t literal;
    bool known = interp_literal(d, index_id, &literal);
    if (type->members) {
        interp_require(d, known && literal < type->length);
        const interp_member *member = &type->members[literal];
        interp_require(d, add_constant(c, steps_handle(c)      ? member->descriptor
                                          : is_explicit(c->at) ? member->offset
                                                               : 4 * member->cell));
        c->at.flags |= member->flags & POINTER_FLAGS;
        c->at.pointee = member->type;
        c->at.siblings = 0;
        return;
    }
    interp_require(d, type->element && type->opcode != SpvOpTypeSampledImage);
    uint32_t stride = stride_of(c, type);
    interp_value index = interp_value_of(d, index_id);
    interp_require(d, index.type->bits);
    uint64_t limit = type->length ? type->length : c->at.memory == MEMORY_CELLS ? 0 : 1 << 20;
    if (!known || literal >= limit || interp_signed(literal, index.type->bits) < 0 ||
        !add_constant(c, literal * stride))
        emit_index(d, c, index, stride, type->length);
    if (!known && c->at.is_to_push_constants && interp_is_array(type)) {
        c->at.indexed_push_array = c->result;
        c->result = 0;
    }
    c->at.flags |= d->ids[index_id].flags & IS_NON_UNIFORM;
    c->at.pointee = type->element;
    c->at.siblings = !interp_is_array(type) || steps_handle(c) ? 0
                     : type->length                            ? type->length
                                                               : INT32_MAX;
    c->at.stride = stride;
    c->at.position = index;
    if (c->at.memory == MEMORY_BLOCKS && !interp_is_array(type->element)) {
        flush(d, c);
        c->at.memory = MEMORY_EXPLICIT;
    }
}

/* The Element operand of a pointer access chain. */
static void step_beside(decoder *d, chain *c, assay_id base, uint32_t operand) {
    interp_value index = interp_operand(d, operand);
    interp_require(d, index.type->bits);
    uint32_t stride = interp_type_of(d, assay_raw_def(d->binary, base)->type)->stride;
    if (c->at.memory == MEMORY_CELLS) d->program->kept_cells = NULL;
    bool beside_buffer = c->at.memory == MEMORY_EXPLICIT && !stride &&
                         c->at.pointee->flags & (IS_BLOCK | IS_BUFFER_BLOCK);
    if (steps_handle(c) || beside_buffer)
        stride = beside_buffer ? 1 : c->at.pointee->descriptors;
    else if (!is_explicit(c->at))
        stride = 4 * c->at.pointee->cells;
    else if (!stride)
        stride = c->at.pointee->size;
    emit_index(d, c, index, stride, 0)->flags |= MAY_STEP_BACK | (beside_buffer ? STEPS_HANDLE : 0);
    if (stride != c->at.stride) c->at.siblings = 0;
    if (!c->at.siblings) return;
    /* The step must stay within the array. */
    interp_type *word =
        assay_copy(d->scratch, &(interp_type){.bits = 32, .cells = 1}, sizeof *word);
    uint32_t old = interp_resize(d, c->at.position, 32, true),
             step = interp_resize(d, index, 32, true);
    interp_op *sum = interp_emit(d, OP_ADD, interp_allocate(d, 1), 1);
    sum->a = old, sum->b = step;
    c->at.position = (interp_value){sum->dst, word};
    emit_index(d, c, c->at.position, 0, c->at.siblings);
}

static bool is_into_heap(const decoder *d, interp_pointer pointer) {
    return d->program->variables.items[pointer.handle >> HANDLE_SHIFT].is_heap;
}

static void access_chain(decoder *d) {
    uint32_t opcode = d->opcode;
    uint32_t next = opcode > SpvOpInBoundsPtrAccessChain; /* the untyped ones start with a type */
    assay_id base = interp_word(d, next++);
    chain c = {interp_pointer_of(d, base)};
    if (next == 2) {
        c.at.pointee = interp_type_of(d, d->operands[0]);
        d->program->kept_cells = NULL;
        if (c.at.memory == MEMORY_CELLS) c.at.cell = interp_pointer_cell(d, c.at);
    }
    interp_id *result = &d->ids[d->inst->id];
    interp_require(d, c.at.pointee && d->type->cells == 2);
    if (c.at.pointee->unsupported) {
        interp_unsupported(d, assay_opcode_name(c.at.pointee->unsupported));
        return;
    }
    if (is_into_heap(d, c.at) && !interp_fits_heap(d, c.at.pointee)) {
        interp_unsupported(d, "a heap that holds more than descriptors in a row");
        return;
    }
    if (opcode == SpvOpPtrAccessChain || opcode == SpvOpInBoundsPtrAccessChain ||
        opcode == SpvOpUntypedPtrAccessChainKHR || opcode == SpvOpUntypedInBoundsPtrAccessChainKHR)
        step_beside(d, &c, base, next++);
    while (next < d->count) step_into(d, &c, d->operands[next++]);
    flush(d, &c);
    c.at.flags |= result->flags & POINTER_FLAGS;
    result->pointer = assay_copy(d->scratch, &c.at, sizeof c.at);
}

static void raw_access_chain(decoder *d) {
    chain c = {interp_pointer_of(d, interp_word(d, 0))};
    uint64_t stride;
    interp_require(d, is_explicit(c.at) && d->type->opcode == SpvOpTypePointer &&
                          interp_literal(d, interp_word(d, 1), &stride));
    for (uint32_t i = 2; i < 4; i++) {
        interp_require(d, interp_operand(d, i).type->bits);
        emit_index(d, &c, interp_operand(d, i), i == 2 ? stride : 1, 0);
    }
    interp_id *result = &d->ids[d->inst->id];
    c.at.pointee = interp_type_of(d, d->type->operands[1]);
    c.at.flags |= result->flags & POINTER_FLAGS;
    result->pointer = assay_copy(d->scratch, &c.at, sizeof c.at);
}

static void array_length(decoder *d) {
    uint32_t untyped = d->opcode != SpvOpArrayLength, member = interp_word(d, 1 + untyped);
    interp_pointer pointer = interp_pointer_of(d, d->operands[untyped]);
    interp_type *block = untyped ? interp_type_of(d, d->operands[0]) : pointer.pointee;
    interp_require(d, block && block->members && member < block->length &&
                          block->members[member].type->stride && d->type->bits);
    assay_program *program = d->program;
    if (program->has_heaps && pointer.handle >> HANDLE_SHIFT < FIRST_VARIABLE) {
        interp_unsupported(d, "the length of a buffer from a heap");
        return;
    }
    if (pointer.handle >> HANDLE_SHIFT >= FIRST_VARIABLE)
        program->variables.items[pointer.handle >> HANDLE_SHIFT].length_queried = true;
    else
        assay_foreach (interp_variable, variable, &program->variables) {
            if (variable->type && interp_innermost(variable->type) == block)
                variable->length_queried = true;
        }
    uint32_t cell = interp_pointer_cell(d, pointer);
    interp_op *op = interp_emit(d, OP_ARRAY_LENGTH, interp_result(d), 1);
    op->bits = d->type->bits;
    op->a = cell;
    op->b = block->members[member].offset;
    op->c = block->members[member].type->stride;
}

static void atomic(decoder *d) {
    bool compares = d->opcode == SpvOpAtomicCompareExchange;
    uint32_t value_at = compares ? 4 : 3;
    interp_value value = {CELL_ONE, d->type};
    if (value_at < d->count) value = interp_operand(d, value_at);
    interp_require(d, value.type && value.type->bits &&
                          (!d->type || d->type->cells == value.type->cells));
    if (value.type->length) {
        interp_unsupported(d, "an atomic on a vector");
        return;
    }
    interp_pointer pointer = accessed(d, 0, value.type, UINT32_MAX, true);
    pointer.order = interp_atomic_ordering(d);
    pointer.flags &= ~IS_COHERENT;
    uint32_t comparator = compares ? interp_cells(d, 5, value.type->cells) : CELL_ZERO;
    const assay_raw_inst *def = assay_raw_def(d->binary, d->operands[0]);
    bool on_texel = interp_type_of(d, def->type)->operands[0] == SpvStorageClassImage;
    if (on_texel && def->opcode != SpvOpImageTexelPointer) {
        interp_unsupported(d, "a texel pointer that was copied");
        return;
    }
    interp_op *op = emit_access(d, OP_ATOMIC, d->type ? interp_result(d) : 0, pointer);
    op->b = value.cell;
    op->extra = comparator;
    op->bits = value.type->bits;
    op->mode = on_texel;
    d->program->has_atomics = true;
    if (on_texel) op->c = d->ids[d->operands[0]].link;
}

interp_handler *interp_memory_handler(uint32_t opcode) {
    switch (opcode) {
    case SpvOpLoad: return load;
    case SpvOpStore: return store;
    case SpvOpCopyMemory: return copy_memory;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR: return access_chain;
    case SpvOpRawAccessChainNV: return raw_access_chain;
    case SpvOpBufferPointerEXT: return interp_decode_buffer_pointer;
    case SpvOpArrayLength:
    case SpvOpUntypedArrayLengthKHR: return array_length;
    case SpvOpAtomicFAddEXT:
    case SpvOpAtomicFMinEXT:
    case SpvOpAtomicFMaxEXT: return atomic;
    case SpvOpAtomicCompareExchangeWeak: return NULL;
    default: return opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor ? atomic : NULL;
    }
}
