/* Cooperative matrix types, and the instructions that compute with them. */
#include "cooperative.h"
#include "decoder.h"
#include "floats/small_formats.h"

enum { MOST_ELEMENTS = 1 << 17 };

/* The specification has a module state this before any matrix type of Workgroup scope. */
static uint32_t workgroup_size_so_far(decoder *d) {
    uint64_t size = 1;
    for (const assay_raw_inst *inst = d->binary->insts; inst < d->inst; inst++) {
        const uint32_t *words = assay_raw_operands(d->binary, inst);
        const uint32_t *builtin =
            inst->type ? interp_decoration(d, inst->id, WHOLE, SpvDecorationBuiltIn) : NULL;
        bool by_builtin = builtin && *builtin == SpvBuiltInWorkgroupSize;
        bool by_ids = inst->opcode == SpvOpExecutionModeId &&
                      words[1] == SpvExecutionModeLocalSizeId && inst->count == 5;
        bool by_literals = inst->opcode == SpvOpExecutionMode &&
                           words[1] == SpvExecutionModeLocalSize && inst->count == 5;
        if (!by_builtin && !by_ids && !by_literals) continue;
        size = 1;
        for (uint32_t i = 0; i < 3; i++) {
            uint32_t side = by_builtin ? interp_size(d, inst->id, i, MOST_INVOCATIONS)
                            : by_ids   ? interp_size(d, words[2 + i], 0, MOST_INVOCATIONS)
                                       : words[2 + i];
            size *= ASSAY_MIN(side, MOST_INVOCATIONS + 1);
        }
    }
    if (!size || size > MOST_INVOCATIONS) interp_malformed(d, "no workgroup can hold it");
    return size;
}

static interp_op *emit_matrix(decoder *d, uint32_t sub, const interp_type *type, uint32_t dst) {
    interp_op *op = interp_emit(d, OP_MATRIX, dst, type->length);
    op->sub = sub;
    op->bits = type->bits;
    op->data = type;
    return op;
}

void interp_decode_matrix_type(decoder *d, interp_type *type) {
    interp_type *element = interp_type_of(d, interp_word(d, 0));
    uint32_t scope = interp_structural(d, interp_word(d, 1), 0);
    interp_require(d, element->bits && !element->element);
    if (element->unsupported || (scope != SpvScopeSubgroup && scope != SpvScopeWorkgroup)) {
        type->unsupported = type->opcode;
        return;
    }
    interp_matrix *matrix = ASSAY_NEW(d->arena, interp_matrix);
    matrix->rows = interp_size(d, interp_word(d, 2), 0, MOST_ELEMENTS);
    matrix->columns = interp_size(d, interp_word(d, 3), 0, MOST_ELEMENTS);
    matrix->use = d->count > 4 ? interp_structural(d, d->operands[4], 0) : 0;
    matrix->in_workgroup = scope == SpvScopeWorkgroup;
    matrix->holders = matrix->in_workgroup ? workgroup_size_so_far(d) : d->subgroup_size;
    if (!matrix->in_workgroup) d->program->matrix_subgroup_size = d->subgroup_size;
    uint64_t elements = (uint64_t)matrix->rows * matrix->columns;
    if (!elements || elements > MOST_ELEMENTS) interp_malformed(d, "it is empty or too large");
    type->matrix = matrix;
    type->element = element;
    type->length = (elements + matrix->holders - 1) / matrix->holders;
    type->cells = type->length * element->cells;
    type->stride = element->size;
    type->size = type->length * element->size;
    type->bits = element->bits;
    type->word = element->word;
    type->is_float = element->is_float;
    matrix->row_cells = interp_allocate(d, 2 * type->length);
    matrix->column_cells = matrix->row_cells + type->length;
    emit_matrix(d, MATRIX_COORDINATES, type, matrix->row_cells);
    d->program->has_matrices = d->program->has_subgroups = true;
    d->program->has_barriers |= matrix->in_workgroup;
}

interp_value interp_matrix_operand(decoder *d, uint32_t i) {
    interp_value value = interp_operand(d, i);
    interp_require(d, value.type->matrix);
    return value;
}

void interp_check_scope(decoder *d, const interp_type *type) {
    interp_require(d, type->matrix);
    emit_matrix(d, MATRIX_CHECK_SCOPE, type, 0)->n = 0;
}

void interp_check_matrix_operand(decoder *d, const interp_type *type, uint32_t cell,
                                 uint32_t count) {
    unsigned scope = type->matrix->in_workgroup ? IN_WORKGROUP : IN_SUBGROUP;
    interp_emit_uniform_check(d, NOTE_DIVERGENT_MATRIX, scope, cell, count);
}

static void publish(decoder *d, interp_value value, uint32_t number, unsigned mode) {
    interp_op *op = emit_matrix(d, MATRIX_PUBLISH, value.type, 0);
    op->a = value.cell;
    op->b = number;
    op->mode = mode;
}

static void await_publishers(decoder *d, const interp_type *type) {
    if (type->matrix->in_workgroup) interp_emit(d, OP_MEET, 0, 0);
}

/* The rows or the columns to gather from. A step of 0 repeats one. */
typedef struct coordinates {
    uint32_t cell;
    uint8_t step;
} coordinates;

static coordinates rows_of(const interp_type *type) {
    return (coordinates){type->matrix->row_cells, 1};
}

static coordinates columns_of(const interp_type *type) {
    return (coordinates){type->matrix->column_cells, 1};
}

static void gather(decoder *d, interp_value to, interp_value from, coordinates rows,
                   coordinates columns) {
    interp_require(d, to.type->bits == from.type->bits &&
                          to.type->matrix->holders == from.type->matrix->holders);
    publish(d, from, 0, AS_UNSIGNED);
    await_publishers(d, from.type);
    interp_op *op = emit_matrix(d, MATRIX_GATHER, from.type, to.cell);
    op->n = to.type->length;
    op->a = rows.cell;
    op->a_step = rows.step;
    op->b = columns.cell;
    op->b_step = columns.step;
}

static interp_value checked_result(decoder *d) {
    interp_check_scope(d, d->type);
    return (interp_value){interp_result(d), d->type};
}

void interp_decode_elementwise(decoder *d, interp_handler *handler) {
    interp_value result = checked_result(d), last = interp_operand(d, d->count - 1);
    if (!last.type->matrix) interp_check_matrix_operand(d, d->type, last.cell, last.type->cells);
    if (d->opcode == SpvOpMatrixTimesScalar && !d->type->is_float) {
        interp_componentwise(d, OP_INTEGER, SpvOpIMul, 2);
        return;
    }
    handler(d);
    const interp_matrix *source = interp_operand(d, 0).type->matrix;
    if (!source || source->use == d->type->matrix->use) return;
    /* A conversion to another use leaves its elements spread as the operand's were. */
    interp_type *converted = assay_copy(d->arena, d->type, sizeof *converted);
    converted->matrix = source;
    interp_require(d, interp_operand(d, 0).type->length == converted->length);
    gather(d, result, (interp_value){result.cell, converted}, rows_of(d->type),
           columns_of(d->type));
}

static void length(decoder *d) {
    const interp_type *type = interp_type_of(d, interp_word(d, 0));
    interp_require(d, d->type->cells == 1);
    if (type->matrix)
        interp_move(d, interp_result(d), interp_constant(d, type->length), 1);
    else
        interp_unsupported(d, assay_opcode_name(type->opcode));
}

static unsigned reading_of(const interp_type *type, uint32_t is_signed) {
    return type->is_float ? AS_FLOAT : is_signed ? AS_SIGNED : AS_UNSIGNED;
}

static void multiply_add(decoder *d) {
    interp_value result = checked_result(d), operands[3];
    uint32_t mask = d->count > 3 ? d->operands[3] : 0;
    for (uint32_t i = 0; i < 3; i++) {
        operands[i] = interp_matrix_operand(d, i);
        interp_require(d, operands[i].type->is_float == d->type->is_float &&
                              operands[i].type->matrix->holders == d->type->matrix->holders);
        /* The older instruction takes signedness from the types. */
        if (d->opcode == SpvOpCooperativeMatrixMulAddNV && !d->type->is_float)
            mask |= (operands[i].type->element->operands[1] & 1) << i;
    }
    const interp_matrix *a = operands[0].type->matrix, *b = operands[1].type->matrix,
                        *c = operands[2].type->matrix, *sum = d->type->matrix;
    interp_require(d, a->columns == b->rows && a->rows == sum->rows && c->rows == sum->rows &&
                          b->columns == sum->columns && c->columns == sum->columns &&
                          c->use == sum->use);
    for (uint32_t i = 0; i < 2; i++)
        publish(d, operands[i], i, reading_of(operands[i].type, mask >> i & 1));
    await_publishers(d, d->type);
    interp_value addend = interp_widen_small_float(d, operands[2]);
    bool narrows = interp_is_small_float(d->type->word);
    uint32_t dst = narrows ? interp_temporary(d, d->type->length) : result.cell;
    interp_op *op = emit_matrix(d, MATRIX_MULTIPLY_ADD, d->type, dst);
    op->bits = narrows ? 32 : d->type->bits;
    op->a = a->columns;
    op->c = addend.cell;
    op->b_bits = addend.type->bits;
    op->extra = mask;
    if (narrows) interp_narrow_small_float(d, result, dst, 32);
}

static void convert(decoder *d) {
    interp_value result = checked_result(d);
    coordinates rows = rows_of(d->type), columns = columns_of(d->type);
    bool transposes = d->opcode == SpvOpCooperativeMatrixTransposeNV;
    gather(d, result, interp_matrix_operand(d, 0), transposes ? columns : rows,
           transposes ? rows : columns);
}

static interp_value element_of(interp_value matrix, uint32_t i) {
    return (interp_value){matrix.cell + i * matrix.type->element->cells, matrix.type->element};
}

static void per_element(decoder *d) {
    interp_value result = checked_result(d);
    interp_type word = {.bits = 32, .cells = 1};
    interp_require(d, d->count >= 2 && interp_matrix_operand(d, 0).type->length == d->type->length);
    uint32_t count = d->count + 1;
    interp_value *arguments = ASSAY_RAW_ARRAY(d->scratch, interp_value, count);
    for (uint32_t i = 0; i < d->type->length; i++) {
        arguments[0] = (interp_value){d->type->matrix->row_cells + i, &word};
        arguments[1] = (interp_value){d->type->matrix->column_cells + i, &word};
        for (uint32_t k = 2; k < count; k++) {
            interp_value operand = interp_operand(d, k == 2 ? 0 : k - 1);
            interp_require(d, !operand.type->matrix || operand.type->length == d->type->length);
            arguments[k] = operand.type->matrix ? element_of(operand, i) : operand;
        }
        interp_call(d, d->operands[1], arguments, count, element_of(result, i));
    }
}

/* New cells with the result of an operation on each coordinate and a constant. */
static coordinates with_constant(decoder *d, uint32_t opcode, coordinates of, uint32_t n,
                                 uint32_t constant) {
    uint32_t dst = interp_allocate(d, n), operand = interp_constant(d, constant);
    interp_binary(d, opcode, 32, dst, n, of.cell, of.step, operand, 0);
    return (coordinates){dst, 1};
}

/* One level of a tree: each element at a multiple of twice the distance along the axis takes in the
 * one that is so far beyond it. */
static void combine(decoder *d, interp_value sums, bool along_row, uint32_t distance) {
    const interp_type *type = sums.type;
    uint32_t n = type->length, extent = along_row ? type->matrix->columns : type->matrix->rows;
    coordinates own = along_row ? columns_of(type) : rows_of(type);
    coordinates other = with_constant(d, SpvOpIAdd, own, n, distance);
    interp_value partners = {interp_allocate(d, type->cells), sums.type};
    gather(d, partners, sums, along_row ? rows_of(type) : other,
           along_row ? other : columns_of(type));
    uint32_t rests = with_constant(d, SpvOpBitwiseAnd, own, n, 2 * distance - 1).cell;
    /* The difference has its top bit set where the partner is past the end. */
    uint32_t room = interp_allocate(d, n), last = interp_constant(d, extent - 1);
    interp_binary(d, SpvOpISub, 32, room, n, last, 0, other.cell, 1);
    coordinates past = with_constant(d, SpvOpShiftRightLogical, (coordinates){room, 1}, n, 31);
    interp_binary(d, SpvOpBitwiseOr, 32, rests, n, rests, 1, past.cell, 1);
    for (uint32_t i = 0; i < n; i++) {
        uint32_t skip = interp_begin_skip(d, rests + i);
        interp_value pair[2] = {element_of(sums, i), element_of(partners, i)};
        interp_call(d, d->operands[2], pair, 2, pair[0]);
        interp_end_skip(d, skip);
    }
}

static void reduce(decoder *d) {
    interp_value result = checked_result(d), source = interp_matrix_operand(d, 0);
    interp_value sums = {interp_allocate(d, source.type->cells), source.type};
    interp_require(d, d->count == 3);
    uint32_t mask = d->operands[1];
    bool by_squares = mask & SpvCooperativeMatrixReduce2x2Mask;
    const interp_matrix *matrix = source.type->matrix;
    interp_move(d, sums.cell, source.cell, source.type->cells);
    coordinates at[2] = {rows_of(d->type), columns_of(d->type)};
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t wanted =
            axis ? SpvCooperativeMatrixReduceRowMask : SpvCooperativeMatrixReduceColumnMask;
        if (!by_squares && !(mask & wanted)) continue;
        uint32_t extent = by_squares ? 2 : axis ? matrix->columns : matrix->rows;
        for (uint32_t distance = 1; distance < extent; distance *= 2)
            combine(d, sums, axis, distance);
        at[axis] = by_squares ? with_constant(d, SpvOpIMul, at[axis], d->type->length, 2)
                              : (coordinates){CELL_ZERO, 0};
    }
    gather(d, result, sums, at[0], at[1]);
}

interp_handler *interp_matrix_handler(uint32_t opcode) {
    switch (opcode) {
    case SpvOpCooperativeMatrixLengthKHR:
    case SpvOpCooperativeMatrixLengthNV: return length;
    case SpvOpCooperativeMatrixMulAddKHR:
    case SpvOpCooperativeMatrixMulAddNV: return multiply_add;
    case SpvOpCooperativeMatrixConvertNV:
    case SpvOpCooperativeMatrixTransposeNV: return convert;
    case SpvOpCooperativeMatrixPerElementOpNV: return per_element;
    case SpvOpCooperativeMatrixReduceNV: return reduce;
    default: return interp_matrix_memory_handler(opcode);
    }
}
