/* Instructions that involve other invocations or the pipeline: barriers, subgroup operations,
 * events and ray queries. */
#include "decoder.h"

static void interlock(decoder *d) { interp_emit(d, OP_INTERLOCK, 0, 0); }

static void helper(decoder *d) {
    interp_require(d, !d->type || d->type->cells == 1);
    interp_emit(d, OP_HELPER, d->type ? interp_result(d) : 0, 1);
}

/* The operation that a subgroup instruction of an extension amounts to; it has no scope operand. */
static uint32_t core_equivalent(uint32_t opcode) {
    switch (opcode) {
    case SpvOpSubgroupBallotKHR: return SpvOpGroupNonUniformBallot;
    case SpvOpSubgroupFirstInvocationKHR: return SpvOpGroupNonUniformBroadcastFirst;
    case SpvOpSubgroupAllKHR: return SpvOpGroupNonUniformAll;
    case SpvOpSubgroupAnyKHR: return SpvOpGroupNonUniformAny;
    case SpvOpSubgroupAllEqualKHR: return SpvOpGroupNonUniformAllEqual;
    case SpvOpSubgroupReadInvocationKHR: return SpvOpGroupNonUniformBroadcast;
    case SpvOpGroupNonUniformQuadAllKHR:
    case SpvOpGroupNonUniformQuadAnyKHR: return opcode;
    default: return 0;
    }
}

/* The same for the older group instructions, which have a scope. */
static uint32_t scoped_equivalent(uint32_t opcode) {
    static const uint16_t equivalents[] = {
        SpvOpGroupNonUniformAll,  SpvOpGroupNonUniformAny,  SpvOpGroupNonUniformBroadcast,
        SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformFAdd, SpvOpGroupNonUniformFMin,
        SpvOpGroupNonUniformUMin, SpvOpGroupNonUniformSMin, SpvOpGroupNonUniformFMax,
        SpvOpGroupNonUniformUMax, SpvOpGroupNonUniformSMax};
    if (opcode >= SpvOpGroupIAddNonUniformAMD && opcode <= SpvOpGroupSMaxNonUniformAMD)
        opcode -= SpvOpGroupIAddNonUniformAMD - SpvOpGroupIAdd;
    return opcode >= SpvOpGroupAll && opcode <= SpvOpGroupSMax ? equivalents[opcode - SpvOpGroupAll]
                                                               : 0;
}

/* a is the value, of `extra` components; b an index, delta or cluster size; c a rotation's cluster.
 */
static void subgroup(decoder *d) {
    uint32_t opcode = core_equivalent(d->opcode), at = !opcode, operation = 0;
    if (!opcode) opcode = scoped_equivalent(d->opcode);
    if (!opcode) opcode = d->opcode;
    uint64_t scope;
    if (at && interp_literal(d, interp_word(d, 0), &scope) && scope != SpvScopeSubgroup) {
        interp_unsupported(d, "a group operation whose scope is not the subgroup");
        return;
    }
    bool reduces = opcode >= SpvOpGroupNonUniformIAdd && opcode <= SpvOpGroupNonUniformLogicalXor;
    if (reduces || opcode == SpvOpGroupNonUniformBallotBitCount) operation = interp_word(d, at++);
    if (operation > SpvGroupOperationClusteredReduce) {
        interp_unsupported(d, assay_name_of(ASSAY_KIND_GroupOperation, operation));
        return;
    }
    interp_type boolean = {.bits = 32, .cells = 1};
    interp_value value =
        at < d->count ? interp_operand(d, at) : (interp_value){CELL_ZERO, &boolean};
    uint32_t b = at + 1 < d->count ? interp_cells(d, at + 1, 1) : CELL_ZERO;
    uint32_t c = at + 2 < d->count ? interp_cells(d, at + 2, 1) : CELL_ZERO;
    bool takes_ballot =
        opcode >= SpvOpGroupNonUniformInverseBallot && opcode <= SpvOpGroupNonUniformBallotFindMSB;
    bool keeps_type =
        opcode == SpvOpGroupNonUniformBroadcast || opcode == SpvOpGroupNonUniformBroadcastFirst ||
        (opcode >= SpvOpGroupNonUniformShuffle && opcode <= SpvOpGroupNonUniformQuadSwap) ||
        opcode == SpvOpGroupNonUniformRotateKHR;
    interp_require(d, value.type->bits && d->type->bits &&
                          (!takes_ballot || value.type->cells == 4) &&
                          (!keeps_type || (value.type->cells == d->type->cells &&
                                           value.type->bits == d->type->bits)));
    interp_op *op = interp_emit(d, OP_SUBGROUP, interp_result(d), interp_components(d->type));
    op->sub = opcode;
    op->mode = operation;
    op->bits = d->type->bits;
    op->a = value.cell, op->a_bits = value.type->bits, op->extra = interp_components(value.type);
    op->b = b, op->c = c;
    op->b_step = value.type->is_float;
    d->program->has_subgroups = true;
}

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

/* An event in the making. Its first word, which OP_EVENT writes, is the opcode. */
typedef struct event {
    uint64_t space;
    uint32_t words, reply_words;
} event;

static event begin_event(decoder *d, uint32_t opcode, bool is_print) {
    interp_op *op = interp_emit(d, OP_EVENT, 0, 0);
    op->sub = opcode;
    op->mode = is_print;
    return (event){assay_space(ASSAY_PLACE_EVENT, is_print), 1, 0};
}

static void send(decoder *d, event *e, interp_value value) {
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

/* What the pointer points at goes out, and may come back changed. */
static void exchange(decoder *d, event *e, assay_id id) {
    interp_pointer pointer = interp_pointer_of(d, id);
    interp_require(d, pointer.pointee);
    uint32_t value = interp_temporary(d, pointer.pointee->cells);
    interp_load(d, value, pointer);
    send(d, e, (interp_value){value, pointer.pointee});
    receive(d, e, value, pointer.pointee);
    interp_store(d, pointer, value);
}

static void send_text(decoder *d, event *e, const uint32_t *words) {
    interp_type word = {.bits = 32, .cells = 1, .size = 4};
    uint64_t digest = assay_hash_bytes(0, words, 4 * (size_t)assay_string_words(words));
    send(d, e, (interp_value){interp_constant(d, (uint32_t)digest), &word});
}

void interp_decode_print(decoder *d) {
    const assay_raw_inst *format = assay_raw_def(d->binary, interp_word(d, 2));
    interp_require(d, format && format->opcode == SpvOpString);
    event e = begin_event(d, SpvOpExtInst, true);
    send_text(d, &e, assay_raw_operands(d->binary, format));
    for (uint32_t i = 3; i < d->count; i++) {
        const assay_raw_inst *def = assay_raw_def(d->binary, d->operands[i]);
        if (def && def->opcode == SpvOpString)
            send_text(d, &e, assay_raw_operands(d->binary, def));
        else
            send(d, &e, interp_operand(d, i));
    }
}

void interp_decode_import_call(decoder *d) {
    const uint32_t *name =
        interp_decoration(d, d->operands[0], WHOLE, SpvDecorationLinkageAttributes);
    interp_require(d, name);
    event e = begin_event(d, SpvOpFunctionCall, false);
    send_text(d, &e, name);
    for (uint32_t i = 1; i < d->count; i++) {
        if (interp_operand(d, i).type->opcode == SpvOpTypePointer)
            exchange(d, &e, d->operands[i]);
        else
            send(d, &e, interp_operand(d, i));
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

/* Keeps only the low bits, which are all that the instruction reads. */
static interp_value low_bits(decoder *d, interp_value value, uint32_t mask) {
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
    event e = begin_event(d, d->opcode, false);
    for (uint32_t i = 0; i + 1 < d->count; i++) {
        interp_value value = interp_operand(d, i);
        send(d, &e, i < ASSAY_COUNT(masks) && masks[i] ? low_bits(d, value, masks[i]) : value);
    }
    exchange(d, &e, payload);
}

static void plain_event(decoder *d) {
    event e = begin_event(d, d->opcode, false);
    /* An abort starts with a type, and a task launch may end with its payload variable. */
    for (uint32_t i = d->opcode == SpvOpAbortKHR; i < d->count && i < 3; i++)
        send(d, &e, interp_operand(d, i));
    if (d->opcode == SpvOpReportIntersectionKHR) {
        assay_foreach (interp_variable, variable, &d->program->variables) {
            if (variable->storage != SpvStorageClassHitAttributeKHR) continue;
            uint32_t value = interp_temporary(d, variable->type->cells);
            interp_load(d, value, interp_pointer_of(d, variable->id));
            send(d, &e, (interp_value){value, variable->type});
        }
    }
    if (d->type) receive(d, &e, interp_result(d), d->type);
    if (d->opcode == SpvOpIgnoreIntersectionNV || d->opcode == SpvOpTerminateRayNV)
        interp_emit(d, OP_HELPER, 0, 0);
}

/* b is the query's state, loaded before and stored after. a holds `extra` cells of operands. */
static void ray_query(decoder *d) {
    interp_pointer query = interp_pointer_of(d, interp_word(d, 0));
    interp_require(d, query.pointee && query.pointee->opcode == SpvOpTypeRayQueryKHR);
    uint32_t state = interp_temporary(d, query.pointee->cells), cells = 0, floats = 0;
    for (uint32_t i = 1; i < d->count; i++) cells += interp_operand(d, i).type->cells;
    interp_require(d, cells <= 32);
    uint32_t operands = interp_temporary(d, cells);
    for (uint32_t i = 1, at = 0; i < d->count; i++) {
        interp_value value = interp_operand(d, i);
        if (d->opcode == SpvOpRayQueryInitializeKHR && i == 3) value = low_bits(d, value, 0xFF);
        interp_move(d, operands + at, value.cell, value.type->cells);
        if (value.type->is_float) floats |= interp_ones(value.type->cells) << at;
        at += value.type->cells;
    }
    if (d->opcode != SpvOpRayQueryInitializeKHR) interp_load(d, state, query);
    const interp_leaf *leaves = d->type ? interp_leaves(d, d->type, false) : NULL;
    interp_op *op =
        interp_emit(d, OP_RAY_QUERY, d->type ? interp_result(d) : 0, d->type ? d->type->cells : 0);
    op->a = operands, op->extra = cells, op->c = floats;
    op->b = state;
    op->data = leaves;
    if (!d->type || d->opcode == SpvOpRayQueryProceedKHR) interp_store(d, query, state);
}

interp_handler *interp_effect_handler(uint32_t opcode) {
    if ((opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
        opcode == SpvOpGroupNonUniformRotateKHR || core_equivalent(opcode) ||
        scoped_equivalent(opcode))
        return subgroup;
    if ((opcode >= SpvOpRayQueryInitializeKHR && opcode <= SpvOpRayQueryGetIntersectionTypeKHR) ||
        (opcode >= SpvOpRayQueryGetRayTMinKHR &&
         opcode <= SpvOpRayQueryGetIntersectionWorldToObjectKHR) ||
        opcode == SpvOpRayQueryGetIntersectionTriangleVertexPositionsKHR)
        return ray_query;
    switch (opcode) {
    case SpvOpControlBarrier: return interp_decode_control_barrier;
    case SpvOpMemoryBarrier: return interp_decode_memory_barrier;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: return interlock;
    case SpvOpDemoteToHelperInvocation:
    case SpvOpIsHelperInvocationEXT: return helper;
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
    default: return NULL;
    }
}
