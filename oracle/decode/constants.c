/* Constants become code that runs before the entry point, so specialization constants are inputs
 * like any other. Only those that size an array or the workgroup need the module decoded anew. */
#include "decoder.h"

enum { MOST_POOLED = 256, WALKED = 1 << 30 };

static void pool(decoder *d, assay_words *words, uint32_t value) {
    if (words->count < MOST_POOLED) assay_push(d->arena, words, value);
}

static uint64_t scalar_value(decoder *d) {
    if (d->opcode != SpvOpConstant && d->opcode != SpvOpSpecConstant)
        return d->opcode == SpvOpConstantTrue || d->opcode == SpvOpSpecConstantTrue;
    uint64_t value = interp_word(d, 0) | (d->count > 1 ? (uint64_t)d->operands[1] << 32 : 0);
    assay_program *program = d->program;
    if (d->type->word == ASSAY_WORD_FLOAT) pool(d, &program->floats, value);
    if (!d->type->is_float) pool(d, &program->integers, value);
    if (!d->type->is_float && d->count > 1) pool(d, &program->integers, value >> 32);
    return value & interp_ones(d->type->bits);
}

static void scalar_constant(decoder *d, bool may_specialize) {
    interp_require(d, d->type->bits && !d->type->element);
    uint64_t value = scalar_value(d);
    uint32_t cell = interp_result(d);
    const uint32_t *id =
        may_specialize ? interp_decoration(d, d->inst->id, WHOLE, SpvDecorationSpecId) : NULL;
    if (id) {
        assay_program *program = d->program;
        interp_emit(d, OP_SPEC, cell, d->type->cells)->a = program->specs.count;
        assay_push(d->arena, &program->specs,
                   (interp_spec){*id, d->type->word, d->type->bits, false, value,
                                 d->type->is_float ? 0 : interp_uses_of(d, d->inst->id)});
        d->ids[d->inst->id].link = program->specs.count;
        return;
    }
    /* Cells start as zero. */
    if ((uint32_t)value) interp_emit(d, OP_CONSTANT, cell, 1)->a = (uint32_t)value;
    if (value >> 32) interp_emit(d, OP_CONSTANT, cell + 1, 1)->a = value >> 32;
}

static void decode_as(decoder *d, uint32_t opcode) {
    interp_handler *handler = interp_arithmetic_handler(opcode);
    if (!handler) handler = interp_composite_handler(opcode);
    if (opcode == SpvOpCooperativeMatrixLengthKHR || opcode == SpvOpCooperativeMatrixLengthNV)
        handler = interp_matrix_handler(opcode);
    if (!handler) interp_malformed(d, "its operation is not supported");
    d->opcode = opcode;
    handler(d);
}

void interp_decode_constant(decoder *d) {
    interp_require(d, d->type);
    if (d->type->unsupported) return;
    if (d->type->opcode == SpvOpTypeTensorARM)
        interp_malformed(d, "a tensor that is no descriptor is not supported");
    switch (d->opcode) {
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstant: scalar_constant(d, false); break;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant: scalar_constant(d, true); break;
    case SpvOpConstantNull: break; /* gets cells, which are zero, if it is used */
    case SpvOpConstantSizeOfEXT: interp_decode_descriptor_size(d); break;
    case SpvOpUndef: decode_as(d, SpvOpUndef); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: decode_as(d, SpvOpCompositeConstruct); break;
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
        decode_as(d, SpvOpCompositeConstructReplicateEXT);
        break;
    case SpvOpSpecConstantOp: {
        uint32_t opcode = interp_word(d, 0);
        d->operands++;
        d->count--;
        decode_as(d, opcode);
        break;
    }
    default: interp_malformed(d, "it is not supported");
    }
}

static void mark_structural(decoder *d, assay_id root) {
    assay_words work = {0};
    assay_push(d->scratch, &work, root);
    while (work.count) {
        assay_id id = assay_pop(&work);
        const assay_raw_inst *def = assay_raw_def(d->binary, id);
        interp_id *info = &d->ids[id];
        if (info->flags & WALKED ||
            assay_opcode_class(def->opcode) != ASSAY_CLASS_CONSTANT_CREATION)
            continue;
        info->flags |= WALKED;
        if (info->link) d->program->specs.items[info->link - 1].structural = true;
        for (uint32_t i = 0; i < def->count; i++)
            if (assay_kind_is_id(assay_raw_kinds(d->binary, def)[i]))
                assay_push(d->scratch, &work, assay_raw_operands(d->binary, def)[i]);
    }
}

static interp_evaluated evaluate(decoder *d, assay_id id, uint32_t cell) {
    uint64_t literal;
    if (!cell && interp_literal(d, id, &literal))
        return (interp_evaluated){ASSAY_MIN(literal, UINT32_MAX), 0};
    interp_value value = interp_value_of(d, id);
    interp_require(d, cell < value.type->cells);
    mark_structural(d, id);
    return d->evaluate(d, value.cell + cell);
}

uint32_t interp_structural(decoder *d, assay_id id, uint32_t cell) {
    return evaluate(d, id, cell).value;
}

uint32_t interp_size(decoder *d, assay_id id, uint32_t cell, uint32_t most) {
    interp_evaluated size = evaluate(d, id, cell);
    if (!size.taint || (size.value && size.value <= most)) return size.value;
    if (!d->program->misfit) d->program->misfit = size.taint;
    return 1;
}
