/* Image instructions and derivatives. */
#include "decoder.h"

/* The operands of OpTypeImage. */
enum { SAMPLED_TYPE, DIM, DEPTH, ARRAYED, MULTISAMPLED, SAMPLED };

static uint32_t narrow(decoder *d, uint32_t operand, uint32_t components) {
    interp_value value = interp_operand(d, operand);
    interp_require(d, value.type->bits && interp_components(value.type) >= components);
    return interp_resize(d, value, 32, true);
}

static interp_image_op *describe(decoder *d, interp_value image) {
    interp_image_op *op = ASSAY_NEW(d->arena, interp_image_op);
    op->image = image.cell;
    if (image.type->opcode == SpvOpTypeSampledImage) {
        op->sampler = image.cell + 1;
        image.type = image.type->element;
    }
    interp_require(d, image.type->opcode == SpvOpTypeImage);
    const uint32_t *traits = image.type->operands;
    op->cube = traits[DIM] == SpvDimCube;
    op->subpass = traits[DIM] == SpvDimSubpassData;
    op->dimensions = traits[DIM] == SpvDim1D || traits[DIM] == SpvDimBuffer ? 1
                     : traits[DIM] == SpvDim3D || op->cube                  ? 3
                                                                            : 2;
    op->arrayed = traits[ARRAYED] && traits[DIM] != SpvDim3D;
    op->sampled = traits[SAMPLED] == 1 || op->subpass;
    return op;
}

static void optional_operands(decoder *d, interp_image_op *op, uint32_t at) {
    uint32_t mask = at < d->count ? d->operands[at++] : 0;
    if (mask & SpvImageOperandsBiasMask) op->bias = narrow(d, at++, 1);
    if (mask & SpvImageOperandsLodMask) op->lod = narrow(d, at++, 1);
    for (uint32_t i = 0; i < 2 && mask & SpvImageOperandsGradMask; i++)
        op->gradient[i] = narrow(d, at++, op->dimensions);
    if (mask & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask)) {
        op->offset_count = op->cube ? 2 : op->dimensions;
        op->offset = narrow(d, at++, op->offset_count);
    }
    if (mask & SpvImageOperandsConstOffsetsMask) {
        op->offset_count = 8;
        op->offset = interp_cells(d, at++, 8);
    }
    if (mask & SpvImageOperandsSampleMask) op->sample = narrow(d, at++, 1);
    if (mask & SpvImageOperandsMinLodMask) op->min_lod = narrow(d, at++, 1);
    op->access = interp_texel_access(d, mask, at);
    if (mask & SpvImageOperandsOffsetsMask) {
        op->offset_count = 8;
        op->offset = interp_cells(d, d->count - 1, 8);
    }
}

static void emit_image(decoder *d, uint32_t opcode, const interp_image_op *data, uint32_t dst,
                       uint32_t n) {
    interp_check_permission(d, d->ids[d->operands[0]].flags, opcode == SpvOpImageRead,
                            opcode == SpvOpImageWrite);
    interp_op *op = interp_emit(d, OP_IMAGE, dst, n);
    op->sub = opcode;
    op->data = data;
    op->order.access = data->access | interp_decorated_access(d, d->ids[d->operands[0]].flags);
    if (d->ids[d->operands[0]].flags & IS_NON_UNIFORM) op->flags |= NON_UNIFORM;
}

/* The machine deals in 32-bit components. 64-bit texels have one component, which takes two. */
static void emit_with_result(decoder *d, uint32_t opcode, interp_image_op *op, interp_type *type,
                             uint32_t dst) {
    uint32_t n = interp_components(type);
    interp_require(d, type->bits && n <= 4);
    op->type = type->is_float ? ASSAY_WORD_FLOAT : type->bits == 32 ? type->word : ASSAY_WORD_UINT;
    if (type->bits == 64 && (opcode == SpvOpImageRead || opcode == SpvOpImageFetch)) {
        op->type = type->word;
        emit_image(d, opcode, op, dst, 2);
        return;
    }
    uint32_t raw = type->bits == 32 ? dst : interp_temporary(d, n);
    emit_image(d, opcode, op, raw, n);
    if (raw != dst)
        interp_convert(d, type->is_float ? SpvOpFConvert : SpvOpUConvert, dst, type->bits, raw, 32,
                       n);
}

/* With integer coordinates, a cube's face and layer are one. */
static uint32_t texel_coordinates(const interp_image_op *op) {
    return op->cube ? 3 : op->dimensions + op->arrayed;
}

static void read_image(decoder *d) {
    uint32_t opcode = d->opcode, dst = interp_result(d), at = 2;
    interp_image_op *op = describe(d, interp_operand(d, 0));
    interp_type *type = d->type;
    if (opcode >= SpvOpImageSparseSampleImplicitLod) {
        opcode = opcode == SpvOpImageSparseRead
                     ? SpvOpImageRead
                     : opcode - SpvOpImageSparseSampleImplicitLod + SpvOpImageSampleImplicitLod;
        interp_require(d, type->members && type->length == 2 && type->members[1].cell == 1);
        op->residency = dst++;
        type = type->members[1].type;
    }
    bool by_texel = opcode == SpvOpImageFetch || opcode == SpvOpImageRead;
    if (opcode <= SpvOpImageSampleProjDrefExplicitLod) {
        uint32_t form = opcode - SpvOpImageSampleImplicitLod;
        op->implicit = !(form & 1);
        op->projective = form & 4;
        if (form & 2) op->reference = narrow(d, at++, 1);
        opcode = SpvOpImageSampleExplicitLod;
    }
    if (opcode == SpvOpImageGather) op->component = narrow(d, at++, 1);
    if (opcode == SpvOpImageDrefGather) op->reference = narrow(d, at++, 1);
    if (opcode == SpvOpImageQueryLod) op->implicit = true, op->arrayed = false;
    if (op->subpass) op->arrayed = false;
    interp_require(d, by_texel || op->sampler);
    op->coordinate = narrow(d, 1,
                            by_texel ? texel_coordinates(op)
                                     : (uint32_t)op->dimensions + op->arrayed + op->projective);
    optional_operands(d, op, at);
    emit_with_result(d, opcode, op, type, dst);
}

static void write_image(decoder *d) {
    interp_image_op *op = describe(d, interp_operand(d, 0));
    interp_value texel = interp_operand(d, 2);
    bool wide = texel.type->bits == 64;
    op->coordinate = narrow(d, 1, texel_coordinates(op));
    op->texel = wide ? texel.cell : interp_resize(d, texel, 32, false);
    op->texel_count = wide ? 2 : ASSAY_MIN(interp_components(texel.type), 4);
    op->type = wide || texel.type->bits == 32 ? texel.type->word
               : texel.type->is_float         ? ASSAY_WORD_FLOAT
                                              : ASSAY_WORD_UINT;
    optional_operands(d, op, 3);
    emit_image(d, d->opcode, op, 0, 0);
}

static void query(decoder *d) {
    interp_image_op *op = describe(d, interp_operand(d, 0));
    if (d->opcode == SpvOpImageQuerySizeLod) op->lod = narrow(d, 1, 1);
    emit_with_result(d, d->opcode, op, d->type, interp_result(d));
}

/* The pointer is to the image. Its `link` is two cells with the texel's index. */
static void texel_pointer(decoder *d) {
    interp_pointer image = interp_pointer_of(d, interp_word(d, 0));
    interp_require(d, image.pointee && d->type->opcode == SpvOpTypePointer);
    uint32_t pointer = interp_result(d);
    interp_move(d, pointer, CELL_ZERO, 1);
    interp_require(d, image.pointee->cells == 1);
    interp_load(d, pointer + 1, image);
    interp_image_op *op = describe(d, (interp_value){pointer + 1, image.pointee});
    op->coordinate = narrow(d, 1, texel_coordinates(op));
    op->sample = narrow(d, 2, 1);
    interp_id *result = &d->ids[d->inst->id];
    result->link = interp_allocate(d, 2);
    result->flags |= image.flags & IS_NON_UNIFORM;
    emit_image(d, d->opcode, op, result->link, 2);
}

static void tensor(decoder *d) {
    bool writes = !d->type, queries = d->opcode == SpvOpTensorQuerySizeARM;
    interp_value value = writes ? interp_operand(d, 2) : (interp_value){interp_result(d), d->type};
    interp_value coordinates = interp_operand(d, 1);
    uint32_t handle = interp_cells(d, 0, 1), mask_at = 2 + writes, outside = 0;
    uint32_t mask = mask_at < d->count ? d->operands[mask_at] : 0;
    unsigned bits = interp_innermost(value.type)->bits;
    if (interp_innermost(coordinates.type)->bits != 32 || (queries && bits != 32)) {
        interp_unsupported(d, "a tensor's coordinate or size that is not 32 bits wide");
        return;
    }
    if (mask & SpvTensorOperandsOutOfBoundsValueARMMask && !writes)
        outside = interp_cells(d, mask_at + 1, interp_cells_of(bits));
    const interp_leaf *leaves = interp_leaves(d, value.type, false);
    uint32_t flags = d->ids[d->operands[0]].flags;
    interp_check_permission(d, flags, !writes && !queries, writes);
    interp_op *op = interp_emit(d, OP_TENSOR, value.cell, value.type->cells);
    op->bits = bits;
    op->a = handle;
    op->b = coordinates.cell;
    op->extra = coordinates.type->cells;
    op->c = outside;
    op->data = leaves;
    op->flags |= flags & IS_NON_UNIFORM ? NON_UNIFORM : 0;
    op->order.access = interp_decorated_access(d, flags) |
                       (mask & SpvTensorOperandsNonPrivateElementARMMask ? ACCESS_COHERENT : 0);
}

static void texels_resident(decoder *d) {
    interp_op *op = interp_componentwise(d, OP_COMPARE_UNSIGNED, EQUAL, 1);
    op->mode = AS_UNSIGNED;
}

static void derivative(decoder *d) {
    interp_op *op = interp_componentwise(d, OP_DERIVATIVE, d->opcode, 1);
    interp_require(d, d->type->is_float && op->a_bits == op->bits);
}

interp_handler *interp_image_handler(uint32_t opcode) {
    if ((opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageRead) ||
        (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather))
        return read_image;
    if (opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse) return derivative;
    switch (opcode) {
    case SpvOpImageSparseRead:
    case SpvOpImageQueryLod: return read_image;
    case SpvOpImageWrite: return write_image;
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQuerySize:
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples: return query;
    case SpvOpTensorReadARM:
    case SpvOpTensorWriteARM:
    case SpvOpTensorQuerySizeARM: return tensor;
    case SpvOpImageTexelPointer: return texel_pointer;
    case SpvOpImageSparseTexelsResident: return texels_resident;
    default: return NULL;
    }
}
