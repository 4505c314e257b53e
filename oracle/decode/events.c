/* Events: what leaves a shader other than through memory, and what comes back. */
#include "events.h"

void interp_transfer(decoder *d, bool is_output, uint64_t space, uint32_t cell, interp_type *type) {
    const interp_leaf *leaves = interp_leaves(d, type, false);
    for (uint32_t i = 0; !is_output && i < type->cells; i++) {
        if (leaves[i].type != ASSAY_WORD_HANDLE) continue;
        interp_unsupported(d, "a resource that comes from outside the module");
        return;
    }
    if (!type->cells) return;
    interp_op *op = interp_emit(d, OP_TRANSFER, cell, type->cells);
    op->mode = is_output;
    op->a = (uint32_t)space;
    op->b = space >> 32;
    op->data = leaves;
}

event interp_begin_event(decoder *d, uint32_t opcode, bool is_print) {
    interp_op *op = interp_emit(d, OP_EVENT, 0, 0);
    op->sub = opcode;
    op->mode = is_print;
    return (event){assay_space(ASSAY_PLACE_EVENT, is_print), 1, 0};
}

void interp_send(decoder *d, event *e, interp_value value) {
    if (!value.type->cells) return;
    interp_transfer(d, true, e->space, value.cell, value.type);
    assay_last(d->out).extra = e->words;
    e->words += value.type->cells;
}

static void receive(decoder *d, event *e, uint32_t cell, interp_type *type) {
    if (!type->cells) return;
    interp_transfer(d, false, assay_space(ASSAY_PLACE_REPLY, 0), cell, type);
    assay_last(d->out).extra = e->reply_words;
    e->reply_words += type->cells;
}

void interp_exchange(decoder *d, event *e, assay_id id) {
    interp_pointer pointer = interp_pointer_of(d, id);
    interp_require(d, pointer.pointee);
    uint32_t value = interp_temporary(d, pointer.pointee->cells);
    interp_load(d, value, pointer);
    interp_send(d, e, (interp_value){value, pointer.pointee});
    receive(d, e, value, pointer.pointee);
    interp_store(d, pointer, value);
}

static void send_text(decoder *d, event *e, const uint32_t *words) {
    interp_type word = {.bits = 32, .cells = 1, .size = 4};
    uint64_t digest = assay_hash_bytes(0, words, 4 * (size_t)assay_string_words(words));
    interp_send(d, e, (interp_value){interp_constant(d, (uint32_t)digest), &word});
}

void interp_decode_print(decoder *d) {
    const assay_raw_inst *format = assay_raw_def(d->binary, interp_word(d, 2));
    interp_require(d, format && format->opcode == SpvOpString);
    event e = interp_begin_event(d, SpvOpExtInst, true);
    send_text(d, &e, assay_raw_operands(d->binary, format));
    for (uint32_t i = 3; i < d->count; i++) {
        const assay_raw_inst *def = assay_raw_def(d->binary, d->operands[i]);
        if (def && def->opcode == SpvOpString)
            send_text(d, &e, assay_raw_operands(d->binary, def));
        else
            interp_send(d, &e, interp_operand(d, i));
    }
}

void interp_decode_import_call(decoder *d) {
    const uint32_t *name =
        interp_decoration(d, d->operands[0], WHOLE, SpvDecorationLinkageAttributes);
    interp_require(d, name);
    event e = interp_begin_event(d, SpvOpFunctionCall, false);
    send_text(d, &e, name);
    for (uint32_t i = 1; i < d->count; i++) {
        if (interp_operand(d, i).type->opcode == SpvOpTypePointer)
            interp_exchange(d, &e, d->operands[i]);
        else
            interp_send(d, &e, interp_operand(d, i));
    }
    receive(d, &e, interp_result(d), d->type);
}

/* The NV instructions name their payload by its location. */
static assay_id payload_at(decoder *d, uint32_t storage, assay_id location_id) {
    uint64_t location;
    interp_require(d, interp_literal(d, location_id, &location));
    for (const assay_raw_inst *inst = d->binary->insts; inst->opcode != SpvOpFunction; inst++) {
        if (inst->opcode != SpvOpVariable) continue;
        uint32_t class = *assay_raw_operands(d->binary, inst);
        const uint32_t *at = interp_decoration(d, inst->id, WHOLE, SpvDecorationLocation);
        bool incoming = class == (storage == SpvStorageClassRayPayloadKHR
                                      ? SpvStorageClassIncomingRayPayloadKHR
                                      : SpvStorageClassIncomingCallableDataKHR);
        if ((class == storage || incoming) && (at ? *at : 0) == location) return inst->id;
    }
    interp_malformed(d, "no payload has that location");
}

interp_value interp_low_bits(decoder *d, interp_value value, uint32_t mask) {
    uint32_t constant = interp_constant(d, mask);
    interp_require(d, value.type->cells == 1);
    interp_op *op = interp_emit(d, OP_AND, interp_temporary(d, 1), 1);
    op->a = value.cell;
    op->b = constant;
    return (interp_value){op->dst, value.type};
}

static void call_shader(decoder *d) {
    static const uint32_t masks[] = {0, 0, 0xFF, 0xF, 0xF, 0xFFFF};
    bool traces = d->opcode != SpvOpExecuteCallableKHR && d->opcode != SpvOpExecuteCallableNV;
    assay_id payload = interp_word(d, d->count - 1);
    if (d->opcode == SpvOpTraceNV || d->opcode == SpvOpTraceMotionNV ||
        d->opcode == SpvOpExecuteCallableNV)
        payload = payload_at(
            d, traces ? SpvStorageClassRayPayloadKHR : SpvStorageClassCallableDataKHR, payload);
    event e = interp_begin_event(d, d->opcode, false);
    for (uint32_t i = 0; i + 1 < d->count; i++) {
        interp_value value = interp_operand(d, i);
        interp_send(d, &e,
                    i < ASSAY_COUNT(masks) && masks[i] ? interp_low_bits(d, value, masks[i])
                                                       : value);
    }
    interp_exchange(d, &e, payload);
}

static void plain_event(decoder *d) {
    event e = interp_begin_event(d, d->opcode, false);
    /* An abort starts with a type, and a task launch may end with its payload variable. */
    for (uint32_t i = d->opcode == SpvOpAbortKHR; i < d->count && i < 3; i++)
        interp_send(d, &e, interp_operand(d, i));
    if (d->opcode == SpvOpReportIntersectionKHR) {
        assay_foreach (interp_variable, variable, &d->program->variables) {
            if (variable->storage != SpvStorageClassHitAttributeKHR) continue;
            uint32_t value = interp_temporary(d, variable->type->cells);
            interp_load(d, value, interp_pointer_of(d, variable->id));
            interp_send(d, &e, (interp_value){value, variable->type});
        }
    }
    if (d->type) receive(d, &e, interp_result(d), d->type);
    if (d->opcode == SpvOpIgnoreIntersectionNV || d->opcode == SpvOpTerminateRayNV)
        interp_emit(d, OP_HELPER, 0, 0);
}

interp_handler *interp_event_handler(uint32_t opcode) {
    switch (opcode) {
    case SpvOpTraceRayKHR:
    case SpvOpTraceNV:
    case SpvOpTraceMotionNV:
    case SpvOpTraceRayMotionNV:
    case SpvOpExecuteCallableKHR:
    case SpvOpExecuteCallableNV: return call_shader;
    case SpvOpEmitVertex:
    case SpvOpEndPrimitive:
    case SpvOpEmitStreamVertex:
    case SpvOpEndStreamPrimitive:
    case SpvOpSetMeshOutputsEXT:
    case SpvOpEmitMeshTasksEXT:
    case SpvOpWritePackedPrimitiveIndices4x8NV:
    case SpvOpReportIntersectionKHR:
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpIgnoreIntersectionNV:
    case SpvOpTerminateRayKHR:
    case SpvOpTerminateRayNV:
    case SpvOpAbortKHR:
    case SpvOpReadClockKHR: return plain_event;
    default: return interp_query_handler(opcode);
    }
}

/* The same event as reading the subgroup's clock. */
void interp_decode_amd_time(decoder *d) {
    interp_type word = {.bits = 32, .cells = 1, .size = 4, .word = ASSAY_WORD_UINT};
    event e = interp_begin_event(d, SpvOpReadClockKHR, false);
    interp_send(d, &e, (interp_value){interp_constant(d, SpvScopeSubgroup), &word});
    receive(d, &e, interp_result(d), d->type);
}
