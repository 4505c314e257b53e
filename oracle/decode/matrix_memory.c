/* Loads and stores of cooperative matrices, which become one access for each element, and the
 * tensor layouts and views that can address them. */
#include "cooperative.h"
#include "decoder.h"

/* The array that a matrix is loaded from or stored to, seen as bytes. */
typedef struct matrix_memory {
    interp_pointer base;
    interp_type *element;
    uint32_t pointer; /* two cells */
    bool stores;
} matrix_memory;

static matrix_memory memory_of(decoder *d, const interp_type *type, uint32_t mask_at, bool stores) {
    interp_check_scope(d, type);
    interp_pointer base = interp_accessed_pointer(d, 0, mask_at, stores);
    base.order.access |= ACCESS_COOPERATIVE;
    base.order.aligned_bits = 0; /* which only the first element keeps */
    if (!base.pointee) base.pointee = type->element;
    interp_require(d, base.memory < MEMORY_DESCRIPTORS);
    base.cell = interp_pointer_cell(d, base);
    interp_check_matrix_operand(d, type, base.cell, 2);
    return (matrix_memory){base, type->element, interp_allocate(d, 2), stores};
}

static interp_pointer pointer_to(decoder *d, const matrix_memory *memory, uint32_t index,
                                 uint32_t stride) {
    interp_op *op = interp_emit(d, OP_INDEX, memory->pointer, 0);
    op->a = memory->base.cell;
    op->b = index;
    op->c = stride;
    op->flags = memory->base.memory == MEMORY_PHYSICAL ? PHYSICAL : 0;
    interp_pointer pointer = memory->base;
    pointer.cell = memory->pointer;
    pointer.pointee = memory->element;
    return pointer;
}

static void repack(decoder *d, uint32_t dst, unsigned bits, uint32_t n, uint32_t source,
                   unsigned source_bits) {
    interp_op *op = interp_emit(d, OP_REPACK, dst, n);
    op->a = source;
    op->bits = bits;
    op->a_bits = source_bits;
}

/* An element that is wider than the scalars of an array without a layout lies in several. */
static void access_pieces(decoder *d, const matrix_memory *memory, interp_pointer at,
                          uint32_t value, interp_type *scalar) {
    uint32_t count = memory->element->bits / scalar->bits, pieces = interp_temporary(d, count);
    interp_type vector = {.opcode = SpvOpTypeVector, .element = scalar};
    vector.cells = vector.length = count;
    at.pointee = &vector;
    if (memory->stores) {
        repack(d, pieces, scalar->bits, count, value, memory->element->bits);
        interp_store(d, at, pieces);
    } else {
        interp_load(d, pieces, at);
        repack(d, value, memory->element->bits, 1, pieces, scalar->bits);
    }
}

/* The element that lies `index` elements past the base. */
static void access_element(decoder *d, const matrix_memory *memory, uint32_t index,
                           uint32_t value) {
    interp_type *scalar = interp_innermost(memory->base.pointee);
    if (scalar->element) scalar = scalar->element;
    uint32_t stride = memory->element->size;
    d->temporary_count = 0;
    /* Without a layout, each narrow scalar has a word to itself. */
    bool is_sparse = memory->base.memory <= MEMORY_NATURAL && scalar->bits && scalar->bits < 32;
    if (is_sparse && stride < scalar->size) {
        uint32_t offset = interp_temporary(d, 2), within = offset + 1;
        interp_binary(d, SpvOpBitwiseAnd, 32, within, 1, index, 0, CELL_ONE, 0);
        interp_binary(d, SpvOpIAdd, 32, offset, 1, index, 0, index, 0);
        interp_binary(d, SpvOpISub, 32, offset, 1, offset, 0, within, 0);
        index = offset;
    } else if (is_sparse) {
        stride = stride / scalar->size * 4;
    }
    interp_pointer at = pointer_to(d, memory, index, stride);
    if (is_sparse && memory->element->bits > scalar->bits)
        access_pieces(d, memory, at, value, scalar);
    else if (memory->stores)
        interp_store(d, at, value);
    else
        interp_load(d, value, at);
}

static void access_by_stride(decoder *d) {
    bool is_older =
        d->opcode == SpvOpCooperativeMatrixLoadNV || d->opcode == SpvOpCooperativeMatrixStoreNV;
    bool stores = !d->type;
    interp_value value =
        stores ? interp_matrix_operand(d, 1) : (interp_value){interp_result(d), d->type};
    uint32_t layout_at = 1 + stores + is_older, stride_at = 2 + stores - is_older;
    uint32_t layout = interp_structural(d, interp_word(d, layout_at), 0);
    if (layout > SpvCooperativeMatrixLayoutColumnMajorKHR) {
        interp_unsupported(d, "a vendor's layout of a cooperative matrix");
        return;
    }
    matrix_memory memory = memory_of(d, value.type, 3 + stores, stores);
    const interp_matrix *matrix = value.type->matrix;
    uint32_t n = value.type->length, indices = interp_allocate(d, n), pitch = interp_allocate(d, 1);
    uint32_t stride = interp_resize(d, interp_operand(d, stride_at), 32, false);
    interp_check_matrix_operand(d, value.type, stride, 1);
    /* The stride counts what the pointer points at, and the pitch counts elements. */
    uint32_t unit = interp_constant(d, memory.base.pointee->size);
    uint32_t shift = interp_constant(d, __builtin_ctz(memory.element->size));
    interp_binary(d, SpvOpIMul, 32, pitch, 1, stride, 0, unit, 0);
    interp_binary(d, SpvOpShiftRightLogical, 32, pitch, 1, pitch, 0, shift, 0);
    uint32_t major = layout ? matrix->column_cells : matrix->row_cells;
    uint32_t minor = layout ? matrix->row_cells : matrix->column_cells;
    interp_binary(d, SpvOpIMul, 32, indices, n, major, 1, pitch, 0);
    interp_binary(d, SpvOpIAdd, 32, indices, n, indices, 1, minor, 1);
    for (uint32_t i = 0; i < n; i++)
        access_element(d, &memory, indices + i, value.cell + i * memory.element->cells);
}

static uint32_t dimensions_of(decoder *d, const interp_type *type, uint32_t opcode) {
    interp_require(d, type->opcode == opcode);
    uint32_t count = interp_structural(d, type->operands[0], 0);
    interp_require(d, count >= 1 && count <= MOST_TENSOR_DIMENSIONS);
    return count;
}

static void describe_view(decoder *d, interp_tensor_access *tensor, interp_value view) {
    tensor->view = view.cell;
    tensor->view_dimensions = dimensions_of(d, view.type, SpvOpTypeTensorViewNV);
    tensor->view_has_dimensions = interp_structural(d, view.type->operands[1], 0);
    interp_require(d,
                   assay_raw_def(d->binary, view.type->id)->count == 2u + tensor->view_dimensions);
    for (uint32_t i = 0; i < tensor->view_dimensions; i++) {
        uint32_t axis = interp_structural(d, view.type->operands[2 + i], 0);
        interp_require(d, axis < tensor->view_dimensions);
        tensor->permutation[i] = axis;
    }
}

/* The function gets the address of the element's block, and its coordinates. */
static void decode_element(decoder *d, const matrix_memory *memory, assay_id function,
                           uint32_t place, interp_value element) {
    const assay_raw_inst *def = assay_raw_def(d->binary, function);
    interp_require(d, def && def->opcode == SpvOpFunction);
    const interp_type *signature = interp_type_of(d, assay_raw_operands(d->binary, def)[1]);
    interp_require(d, assay_raw_def(d->binary, signature->id)->count == 4);
    interp_type *address = interp_type_of(d, signature->operands[1]);
    interp_require(d, address->opcode == SpvOpTypePointer);
    pointer_to(d, memory, place + ELEMENT_INDEX, interp_type_of(d, address->operands[1])->size);
    if (memory->base.memory != MEMORY_PHYSICAL) {
        uint32_t tag = interp_constant(d, BOUND_ADDRESS_TAG), high = memory->pointer + 1;
        interp_binary(d, SpvOpBitwiseOr, 32, high, 1, high, 0, tag, 0);
        d->program->has_bound_addresses = true;
    }
    interp_type coordinates = {.cells = MOST_TENSOR_DIMENSIONS};
    interp_value arguments[] = {{memory->pointer, address},
                                {place + ELEMENT_BLOCK, &coordinates},
                                {place + ELEMENT_IN_BLOCK, &coordinates}};
    interp_call(d, function, arguments, ASSAY_COUNT(arguments), element);
}

static void access_tensor(decoder *d) {
    enum { OBJECT = 1, LAYOUT, MEMORY_OPERANDS };
    interp_value object = interp_matrix_operand(d, OBJECT), layout = interp_operand(d, LAYOUT);
    interp_tensor_access *tensor = ASSAY_NEW(d->arena, interp_tensor_access);
    const interp_matrix *matrix = object.type->matrix;
    tensor->stores = !d->type;
    tensor->layout = layout.cell;
    tensor->columns = matrix->columns;
    tensor->dimensions = dimensions_of(d, layout.type, SpvOpTypeTensorLayoutNV);
    tensor->clamp_mode = interp_structural(d, layout.type->operands[1], 0);
    uint32_t at = interp_after_memory_operands(d, MEMORY_OPERANDS), mask = interp_word(d, at++);
    if (mask & SpvTensorAddressingOperandsTensorViewMask)
        describe_view(d, tensor, interp_operand(d, at++));
    assay_id function =
        mask & SpvTensorAddressingOperandsDecodeFuncMask ? interp_word(d, at) : ASSAY_NO_ID;
    matrix_memory memory = memory_of(d, object.type, MEMORY_OPERANDS, tensor->stores);
    interp_require(d, tensor->stores ? !function : d->type->cells == object.type->cells);
    interp_check_matrix_operand(d, object.type, tensor->layout, LAYOUT_CELLS);
    if (tensor->view) interp_check_matrix_operand(d, object.type, tensor->view, VIEW_CELLS);
    uint32_t cells = memory.element->cells, place = interp_allocate(d, ELEMENT_CELLS);
    uint32_t value = tensor->stores ? object.cell : interp_result(d);
    uint32_t clamp_value = interp_allocate(d, cells);
    interp_convert(d, SpvOpUConvert, clamp_value, object.type->bits,
                   layout.cell + LAYOUT_CLAMP_VALUE, 32, 1);
    for (uint32_t i = 0; i < object.type->length; i++, value += cells) {
        interp_op *op = interp_emit(d, OP_MATRIX, place, function ? ELEMENT_CELLS : ELEMENT_BLOCK);
        op->mode = matrix->in_workgroup ? IN_WORKGROUP : IN_SUBGROUP;
        op->sub = MATRIX_TENSOR_PLACE;
        op->a = matrix->row_cells + i;
        op->b = matrix->column_cells + i;
        op->data = tensor;
        if (!tensor->stores) {
            op = interp_emit(d, OP_SELECT, value, cells);
            op->a = object.cell + i * cells;
            op->b = clamp_value;
            op->c = place + ELEMENT_IS_CLIPPED;
            op->c_step = 0;
        }
        uint32_t skip = interp_begin_skip(d, place + ELEMENT_IS_ABSENT);
        if (function)
            decode_element(d, &memory, function, place, (interp_value){value, memory.element});
        else
            access_element(d, &memory, place + ELEMENT_INDEX, value);
        interp_end_skip(d, skip);
    }
}

static void fill(decoder *d, uint32_t dst, uint32_t n, uint32_t source) {
    interp_op *op = interp_emit(d, OP_OR, dst, n);
    op->a = op->b = source;
    op->a_step = op->b_step = 0;
}

static void create_layout(decoder *d) {
    interp_require(d, d->type->opcode == SpvOpTypeTensorLayoutNV);
    fill(d, interp_result(d), LAYOUT_CELLS, CELL_ZERO);
    fill(d, interp_result(d) + LAYOUT_BLOCK_SIZE, MOST_TENSOR_DIMENSIONS, CELL_ONE);
}

static void create_view(decoder *d) {
    interp_require(d, d->type->opcode == SpvOpTypeTensorViewNV);
    fill(d, interp_result(d), VIEW_CELLS, CELL_ZERO);
    fill(d, interp_result(d) + VIEW_ROW_SPAN, 1, CELL_ALL_ONES);
    fill(d, interp_result(d) + VIEW_COLUMN_SPAN, 1, CELL_ALL_ONES);
}

/* The result starts as a copy of the first operand. */
static uint32_t copied(decoder *d, uint32_t type, uint32_t most_operands) {
    interp_require(d, d->type->opcode == type && d->count >= 2 && d->count <= 1 + most_operands);
    uint32_t dst = interp_result(d);
    interp_move(d, dst, interp_cells(d, 0, d->type->cells), d->type->cells);
    return dst;
}

static uint32_t set_fields(decoder *d, uint32_t type, uint32_t field, uint32_t most) {
    uint32_t dst = copied(d, type, most);
    for (uint32_t i = 1; i < d->count; i++)
        interp_move(d, dst + field + i - 1, interp_cells(d, i, 1), 1);
    return dst;
}

/* The strides of a packed tensor that has so many blocks along each axis. */
static void pack_strides(decoder *d, uint32_t strides, uint32_t blocks, uint32_t count) {
    fill(d, strides + count - 1, 1, CELL_ONE);
    for (uint32_t i = count - 1; i; i--)
        interp_binary(d, SpvOpIMul, 32, strides + i - 1, 1, strides + i, 0, blocks + i, 0);
}

static void set_layout_dimensions(decoder *d) {
    uint32_t dst = set_fields(d, SpvOpTypeTensorLayoutNV, LAYOUT_DIMENSION, MOST_TENSOR_DIMENSIONS);
    uint32_t n = d->count - 1, blocks = interp_temporary(d, n), sizes = dst + LAYOUT_BLOCK_SIZE;
    interp_move(d, dst + LAYOUT_SPAN, dst + LAYOUT_DIMENSION, n);
    fill(d, dst + LAYOUT_OFFSET, n, CELL_ZERO);
    interp_binary(d, SpvOpIAdd, 32, blocks, n, dst + LAYOUT_DIMENSION, 1, sizes, 1);
    interp_binary(d, SpvOpISub, 32, blocks, n, blocks, 1, CELL_ONE, 0);
    interp_binary(d, SpvOpUDiv, 32, blocks, n, blocks, 1, sizes, 1);
    pack_strides(d, dst + LAYOUT_STRIDE, blocks, n);
}

static void slice_layout(decoder *d) {
    uint32_t dst = copied(d, SpvOpTypeTensorLayoutNV, 2 * MOST_TENSOR_DIMENSIONS);
    for (uint32_t i = 0; 2 * i + 1 < d->count; i++) {
        uint32_t offset = dst + LAYOUT_OFFSET + i;
        interp_binary(d, SpvOpIAdd, 32, offset, 1, offset, 0, interp_cells(d, 2 * i + 1, 1), 0);
        interp_move(d, dst + LAYOUT_SPAN + i, interp_cells(d, 2 * i + 2, 1), 1);
    }
}

static void set_view_dimensions(decoder *d) {
    uint32_t dst = set_fields(d, SpvOpTypeTensorViewNV, VIEW_DIMENSION, MOST_TENSOR_DIMENSIONS);
    pack_strides(d, dst + VIEW_STRIDE, dst + VIEW_DIMENSION, d->count - 1);
}

static void set_block_sizes(decoder *d) {
    set_fields(d, SpvOpTypeTensorLayoutNV, LAYOUT_BLOCK_SIZE, MOST_TENSOR_DIMENSIONS);
}

static void set_layout_strides(decoder *d) {
    set_fields(d, SpvOpTypeTensorLayoutNV, LAYOUT_STRIDE, MOST_TENSOR_DIMENSIONS);
}

static void set_clamp_value(decoder *d) {
    set_fields(d, SpvOpTypeTensorLayoutNV, LAYOUT_CLAMP_VALUE, 1);
}

static void set_view_strides(decoder *d) {
    set_fields(d, SpvOpTypeTensorViewNV, VIEW_STRIDE, MOST_TENSOR_DIMENSIONS);
}

static void set_clip(decoder *d) {
    set_fields(d, SpvOpTypeTensorViewNV, VIEW_ROW_OFFSET, VIEW_CELLS - VIEW_ROW_OFFSET);
}

interp_handler *interp_matrix_memory_handler(uint32_t opcode) {
    switch (opcode) {
    case SpvOpCooperativeMatrixLoadKHR:
    case SpvOpCooperativeMatrixStoreKHR:
    case SpvOpCooperativeMatrixLoadNV:
    case SpvOpCooperativeMatrixStoreNV: return access_by_stride;
    case SpvOpCooperativeMatrixLoadTensorNV:
    case SpvOpCooperativeMatrixStoreTensorNV: return access_tensor;
    case SpvOpCreateTensorLayoutNV: return create_layout;
    case SpvOpTensorLayoutSetDimensionNV: return set_layout_dimensions;
    case SpvOpTensorLayoutSetBlockSizeNV: return set_block_sizes;
    case SpvOpTensorLayoutSetStrideNV: return set_layout_strides;
    case SpvOpTensorLayoutSliceNV: return slice_layout;
    case SpvOpTensorLayoutSetClampValueNV: return set_clamp_value;
    case SpvOpCreateTensorViewNV: return create_view;
    case SpvOpTensorViewSetDimensionNV: return set_view_dimensions;
    case SpvOpTensorViewSetStrideNV: return set_view_strides;
    case SpvOpTensorViewSetClipNV: return set_clip;
    default: return NULL;
    }
}
