/* Ray queries and hit objects. */
#include "events.h"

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
        if (d->opcode == SpvOpRayQueryInitializeKHR && i == 3)
            value = interp_low_bits(d, value, 0xFF);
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

/* The hundred instructions on hit objects and ray queries say in their names what they do. */
static bool name_has(uint32_t opcode, const char *part) {
    return assay_opcode_entry(opcode) && strstr(assay_opcode_name(opcode), part);
}

/* A hit object is kept as a ray query is: its state is a digest of all that it was told. */
static void tell_hit_object(decoder *d, uint32_t state, uint32_t opcode, interp_value value) {
    enum { MOST_AT_ONCE = 32 };
    for (uint32_t i = 0; i < value.type->cells; i += MOST_AT_ONCE) {
        interp_op *op = interp_emit(d, OP_RAY_QUERY, 0, 0);
        op->sub = opcode;
        op->a = value.cell + i;
        op->extra = ASSAY_MIN(value.type->cells - i, MOST_AT_ONCE);
        op->b = state;
        op->c = value.type->is_float ? UINT32_MAX : 0;
    }
}

static void ask_hit_object(decoder *d, uint32_t state, interp_value answer) {
    const interp_leaf *leaves = interp_leaves(d, answer.type, false);
    interp_op *op = interp_emit(d, OP_RAY_QUERY, answer.cell, answer.type->cells);
    op->b = state;
    op->data = leaves;
}

/* Of an operand that is a value, or a pointer to one. */
static interp_value value_behind(decoder *d, uint32_t i) {
    interp_value value = interp_operand(d, i);
    if (value.type->opcode != SpvOpTypePointer) return value;
    interp_pointer pointer = interp_pointer_of(d, d->operands[i]);
    value = (interp_value){interp_temporary(d, pointer.pointee->cells), pointer.pointee};
    interp_load(d, value.cell, pointer);
    return value;
}

/* One that traces or executes is an event too, whose pointer operand is the payload. */
static void change_hit_object(decoder *d, interp_value state) {
    bool traces = name_has(d->opcode, "Trace"), calls = traces || name_has(d->opcode, "Execute");
    event e = calls ? interp_begin_event(d, d->opcode, false) : (event){0};
    if (traces || name_has(d->opcode, "HitObjectRecord")) {
        bool has_scene =
            d->count > 1 && interp_operand(d, 1).type->opcode == SpvOpTypeAccelerationStructureKHR;
        interp_type two_words = {.cells = 2};
        tell_hit_object(d, state.cell, SpvOpRayQueryInitializeKHR,
                        has_scene ? interp_operand(d, 1) : (interp_value){CELL_ZERO, &two_words});
        tell_hit_object(d, state.cell, d->opcode, (interp_value){CELL_ZERO, &two_words});
    }
    for (uint32_t i = 1; i < d->count; i++) {
        uint32_t type = interp_operand(d, i).type->opcode;
        if (calls && type == SpvOpTypePointer) {
            interp_exchange(d, &e, d->operands[i]);
            break;
        }
        if (type != SpvOpTypeAccelerationStructureKHR)
            tell_hit_object(d, state.cell, d->opcode, value_behind(d, i));
    }
    if (!calls) return;
    interp_type word = {.bits = 32, .cells = 1, .size = 4};
    interp_send(d, &e, (interp_value){state.cell, &word});
    interp_type real = {.bits = 32, .word = ASSAY_WORD_FLOAT, .cells = 1, .size = 4};
    interp_send(d, &e, (interp_value){state.cell + 1, &real});
}

static void hit_object(decoder *d) {
    interp_pointer object = interp_pointer_of(d, interp_word(d, 0));
    interp_require(d, object.pointee && object.pointee->cells == 3);
    interp_value state = value_behind(d, 0);
    if (d->type) {
        ask_hit_object(d, state.cell, (interp_value){interp_result(d), d->type});
    } else if (name_has(d->opcode, "GetAttributes")) {
        interp_value attributes = value_behind(d, 1);
        if (attributes.type->cells) ask_hit_object(d, state.cell, attributes);
        interp_store(d, interp_pointer_of(d, d->operands[1]), attributes.cell);
    } else {
        change_hit_object(d, state);
        interp_store(d, object, state.cell);
    }
}

interp_handler *interp_query_handler(uint32_t opcode) {
    if (name_has(opcode, "OpHitObject")) return hit_object;
    return name_has(opcode, "OpRayQuery") ? ray_query : NULL;
}
