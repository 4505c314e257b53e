/* Instructions that only move values. Most need no code: the result shares its operand's cells. */
#include "decoder.h"

/* Such a decoration on a resource has its effect wherever the resource ends up. */
static void inherit(decoder *d, uint32_t operand) {
    d->ids[d->inst->id].flags |= interp_info(d, interp_word(d, operand))->flags & POINTER_FLAGS;
}

static void undefined(decoder *d) { interp_emit(d, OP_UNDEFINE, interp_result(d), d->type->cells); }

static void copy(decoder *d) {
    inherit(d, 0);
    interp_id *source = &d->ids[d->operands[0]], *result = &d->ids[d->inst->id];
    if (source->pointer && d->type->cells == 2 && !result->cell) {
        interp_pointer pointer = interp_pointer_of(d, d->operands[0]);
        pointer.flags |= result->flags & POINTER_FLAGS;
        result->pointer = assay_copy(d->scratch, &pointer, sizeof pointer);
        return;
    }
    interp_alias(d, interp_cells(d, 0, d->type->cells));
}

static void replicate(decoder *d) {
    interp_value part = interp_operand(d, 0);
    uint32_t dst = interp_result(d), cells = part.type->cells;
    for (uint32_t at = 0; cells && at + cells <= d->type->cells; at += cells)
        interp_move(d, dst + at, part.cell, cells);
}

static void construct(decoder *d) {
    if (d->type->matrix) {
        replicate(d);
        return;
    }
    uint32_t dst = interp_result(d), filled = 0;
    for (uint32_t i = 0; i < d->count; i++) {
        interp_value part = interp_operand(d, i);
        interp_require(d, part.type->cells <= d->type->cells - filled);
        interp_move(d, dst + filled, part.cell, part.type->cells);
        filled += part.type->cells;
        inherit(d, i);
    }
    interp_require(d, filled == d->type->cells);
}

/* Follows the literal indices from operand `first` on. The cell is counted from the whole's first.
 * The type is NULL past a lane's share of a cooperative matrix, whose length is the device's.
 */
static interp_value select_part(decoder *d, interp_type *type, uint32_t first) {
    uint32_t cell = 0;
    for (uint32_t i = first; i < d->count; i++) {
        uint32_t index = d->operands[i];
        if (type->matrix && index >= type->length) return (interp_value){0, NULL};
        interp_require(d, index < type->length);
        cell += type->members ? type->members[index].cell : index * type->element->cells;
        type = type->members ? type->members[index].type : type->element;
    }
    return (interp_value){cell, type};
}

static void extract(decoder *d) {
    interp_value whole = interp_operand(d, 0), part = select_part(d, whole.type, 1);
    if (!part.type) {
        undefined(d);
        return;
    }
    interp_require(d, part.type->cells == d->type->cells);
    inherit(d, 0);
    interp_alias(d, whole.cell + part.cell);
}

static void insert(decoder *d) {
    uint32_t dst = interp_result(d), whole = interp_cells(d, 1, d->type->cells);
    interp_value part = select_part(d, d->type, 2);
    if (!part.type) {
        undefined(d);
        return;
    }
    uint32_t end = part.cell + part.type->cells;
    interp_move(d, dst, whole, part.cell);
    interp_move(d, dst + part.cell, interp_cells(d, 0, part.type->cells), part.type->cells);
    interp_move(d, dst + end, whole + end, d->type->cells - end);
}

static void shuffle(decoder *d) {
    interp_value first = interp_operand(d, 0), second = interp_operand(d, 1);
    uint32_t dst = interp_result(d), cells = interp_cells_of(d->type->bits);
    interp_require(d, (d->count - 2) * cells == d->type->cells);
    for (uint32_t i = 2; i < d->count; i++, dst += cells) {
        uint64_t at = (uint64_t)d->operands[i] * cells;
        if (d->operands[i] == UINT32_MAX) {
            interp_emit(d, OP_UNDEFINE, dst, cells);
        } else if (at + cells <= first.type->cells) {
            interp_move(d, dst, first.cell + at, cells);
        } else {
            at -= first.type->cells;
            interp_require(d, at < second.type->cells && at + cells <= second.type->cells);
            interp_move(d, dst, second.cell + at, cells);
        }
    }
}

static void dynamic_component(decoder *d) {
    bool inserts = d->opcode == SpvOpVectorInsertDynamic;
    interp_value vector = interp_operand(d, 0), index = interp_operand(d, 1 + inserts);
    uint32_t dst = interp_result(d), cells = interp_cells_of(vector.type->bits);
    interp_require(d, vector.type->opcode == SpvOpTypeVector && index.type->bits &&
                          d->type->cells == (inserts ? vector.type->cells : cells));
    uint32_t source = inserts ? interp_cells(d, 1, cells) : vector.cell;
    if (inserts) interp_move(d, dst, vector.cell, vector.type->cells);
    interp_op *op = interp_emit(d, OP_DYNAMIC_COMPONENT, dst, vector.type->length);
    op->a = source;
    op->b = index.cell;
    op->bits = vector.type->bits;
    op->b_bits = index.type->bits;
}

static void transpose(decoder *d) {
    interp_require(d, d->type->opcode == SpvOpTypeMatrix);
    uint32_t source = interp_cells(d, 0, d->type->cells), dst = interp_result(d);
    uint32_t columns = d->type->length, rows = d->type->element->length;
    uint32_t cells = interp_cells_of(d->type->bits);
    for (uint32_t c = 0; c < columns; c++)
        for (uint32_t r = 0; r < rows; r++)
            interp_move(d, dst + (c * rows + r) * cells, source + (r * columns + c) * cells, cells);
}

static void choose(decoder *d) {
    interp_value condition = interp_operand(d, 0);
    uint32_t cells = d->type->cells, parts = condition.type->cells;
    uint32_t a = interp_cells(d, 1, cells), b = interp_cells(d, 2, cells), dst = interp_result(d);
    interp_require(d, parts && cells % parts == 0);
    bool whole = parts == 1 || parts == cells;
    for (uint32_t i = 0, n = whole ? cells : cells / parts; i < (whole ? 1 : parts); i++) {
        interp_op *op = interp_emit(d, OP_SELECT, dst + i * n, n);
        op->a = a + i * n;
        op->b = b + i * n;
        op->c = condition.cell + i;
        op->c_step = parts == cells;
    }
}

static void bitcast(decoder *d) {
    interp_value source = interp_operand(d, 0);
    /* A pointer counts as 64 bits. */
    unsigned from = source.type->bits ? source.type->bits : 64;
    unsigned to = d->type->bits ? d->type->bits : 64;
    uint32_t n = d->type->cells / interp_cells_of(to);
    interp_require(d, n * to == source.type->cells / interp_cells_of(from) * from && n);
    if (from == to) {
        interp_alias(d, interp_cells(d, 0, d->type->cells));
        return;
    }
    interp_op *op = interp_emit(d, OP_REPACK, interp_result(d), n);
    op->a = source.cell;
    op->bits = to;
    op->a_bits = from;
}

static void convert_pointer(decoder *d) {
    interp_value source = interp_operand(d, 0);
    unsigned from = source.type->cells == 2 ? 64 : source.type->bits;
    unsigned to = d->type->cells == 2 ? 64 : d->type->bits;
    interp_require(d, from && to);
    interp_convert(d, SpvOpUConvert, interp_result(d), to, source.cell, from, 1);
}

static void sampled_image(decoder *d) {
    interp_require(d, d->type->cells == 2);
    inherit(d, 0);
    inherit(d, 1);
    interp_move(d, interp_result(d), interp_cells(d, 0, 1), 1);
    interp_move(d, interp_result(d) + 1, interp_cells(d, 1, 1), 1);
}

interp_handler *interp_composite_handler(uint32_t opcode) {
    switch (opcode) {
    case SpvOpUndef:
    case SpvOpPoisonKHR: return undefined;
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpExpectKHR:
    case SpvOpArithmeticFenceEXT:
    case SpvOpImage: return copy;
    case SpvOpCompositeConstruct: return construct;
    case SpvOpCompositeConstructReplicateEXT: return replicate;
    case SpvOpCompositeExtract: return extract;
    case SpvOpCompositeInsert: return insert;
    case SpvOpVectorShuffle: return shuffle;
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic: return dynamic_component;
    case SpvOpTranspose: return transpose;
    case SpvOpSelect: return choose;
    case SpvOpBitcast: return bitcast;
    case SpvOpConvertPtrToU:
    case SpvOpConvertUToPtr:
    case SpvOpConvertUToAccelerationStructureKHR: return convert_pointer;
    case SpvOpSampledImage: return sampled_image;
    default: return NULL;
    }
}
