/* bfloat16 and the 8-bit floats. They have no arithmetic of their own: whatever takes or gives one
 * goes through 32-bit floats, which hold each of them exactly. */
#include "decoder.h"
#include "floats/small_formats.h"

static interp_op *emit_conversion(decoder *d, uint32_t dst, const interp_type *small) {
    interp_op *op = interp_emit(d, OP_SMALL_FLOAT, dst, interp_components(small));
    op->extra = small->word;
    return op;
}

/* The same shape, with 32-bit floats for components. */
static interp_type *widened(decoder *d, const interp_type *small) {
    interp_type *type = assay_copy(d->scratch, small, sizeof *small);
    type->bits = 32;
    type->word = ASSAY_WORD_FLOAT;
    return type;
}

interp_value interp_widen_small_float(decoder *d, interp_value value) {
    if (!interp_is_small_float(value.type->word)) return value;
    uint32_t dst = interp_temporary(d, value.type->cells);
    interp_op *op = emit_conversion(d, dst, value.type);
    op->a = value.cell;
    op->a_bits = value.type->bits;
    return (interp_value){dst, widened(d, value.type)};
}

void interp_narrow_small_float(decoder *d, interp_value result, uint32_t source, unsigned bits) {
    bool saturates = d->ids[d->inst->id].flags & IS_SATURATED;
    interp_op *op = emit_conversion(d, result.cell, result.type);
    op->bits = result.type->bits;
    op->a = source;
    op->a_bits = bits;
    op->a_step = interp_cells_of(bits);
    op->b = saturates;
}

static interp_op *emit_on_floats(decoder *d, uint32_t opcode, uint32_t dst, unsigned bits,
                                 interp_value source) {
    interp_convert(d, SpvOpFConvert, dst, bits, source.cell, source.type->bits,
                   interp_components(source.type));
    assay_last(d->out).sub = opcode;
    return &assay_last(d->out);
}

static void convert(decoder *d) {
    interp_value source = interp_widen_small_float(d, interp_operand(d, 0));
    interp_value result = {interp_result(d), d->type};
    uint32_t n = interp_components(d->type);
    interp_require(d, source.type->bits && d->type->bits && interp_components(source.type) == n);
    if (!interp_is_small_float(d->type->word)) {
        emit_on_floats(d, d->opcode, result.cell, d->type->bits, source);
    } else if (source.type->is_float) {
        interp_narrow_small_float(d, result, source.cell, source.type->bits);
    } else {
        uint32_t floats = interp_temporary(d, n);
        emit_on_floats(d, d->opcode, floats, 32, source);
        interp_narrow_small_float(d, result, floats, 32);
    }
}

static uint32_t dot_operand(decoder *d, uint32_t i, unsigned bits, uint32_t n) {
    interp_value value = interp_widen_small_float(d, interp_operand(d, i));
    interp_require(d, value.type->is_float && value.type->cells == n && value.type->bits <= 32);
    return interp_resize(d, value, bits, true);
}

void interp_decode_mixed_dot(decoder *d) {
    bool narrows = interp_is_small_float(d->type->word);
    unsigned bits = narrows ? 32 : d->type->bits;
    uint32_t n = interp_operand(d, 0).type->cells, terms = interp_temporary(d, n);
    interp_require(d, n && d->type->is_float && d->type->cells == 1);
    uint32_t a = dot_operand(d, 0, bits, n), b = dot_operand(d, 1, bits, n);
    interp_binary(d, SpvOpFMul, bits, terms, n, a, 1, b, 1);
    for (uint32_t i = 1; i < n; i++)
        interp_binary(d, SpvOpFAdd, bits, terms, 1, terms, 0, terms + i, 0);
    if (d->count > 2)
        interp_binary(d, SpvOpFAdd, bits, terms, 1, terms, 0, dot_operand(d, 2, bits, 1), 0);
    if (narrows)
        interp_narrow_small_float(d, (interp_value){interp_result(d), d->type}, terms, 32);
    else
        interp_move(d, interp_result(d), terms, 1);
}

bool interp_decode_small_float(decoder *d) {
    bool gives = interp_is_small_float(d->type->word);
    if (!gives && !interp_is_small_float(interp_operand(d, 0).type->word)) return false;
    if (d->opcode == SpvOpDot && gives)
        interp_decode_mixed_dot(d);
    else if (assay_opcode_class(d->opcode) == ASSAY_CLASS_CONVERSION)
        convert(d);
    else
        interp_unsupported(d, "arithmetic on bfloat16 or an 8-bit float");
    return true;
}
