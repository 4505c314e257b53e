/* What cooperative matrices do across invocations. Each first publishes its share of an operand,
 * and then reads what it needs of the whole. The waves of a workgroup meet in between. */
#include "decode/cooperative.h"
#include "floats/small_formats.h"
#include "machine.h"

#include <math.h>

typedef struct element {
    union {
        uint64_t bits;
        double real;
    };
    bool undefined;
} element;

/* The matrices of all the scope's instances in a wave, one after the other, each by rows. */
typedef struct published {
    ASSAY_VEC(element) elements;
    cell_state state; /* of all elements together, none of them undefined */
    uint32_t meeting;
} published;

/* By the parity of the meetings so far, since one wave may publish its next operands before another
 * has read the last. */
struct interp_published {
    published operands[2][2];
};

/* Of ASSAY_DISPATCH_MATRIX_SPREAD. */
enum { SPREAD_IN_TURN = 1, SPREAD_BY_COLUMNS = 2 };

/* Where the shares hold more than the matrix has, elements repeat. */
static void find_coordinates(machine *m, const interp_type *type) {
    const interp_matrix *matrix = type->matrix;
    const assay_input *input =
        assay_inputs_find(m->inputs, assay_dispatch_place(ASSAY_DISPATCH_MATRIX_SPREAD));
    uint32_t spread = (input ? input->bits : 0) + matrix->use;
    uint32_t run = spread & SPREAD_BY_COLUMNS ? matrix->rows : matrix->columns;
    uint32_t major = spread & SPREAD_BY_COLUMNS ? matrix->column_cells : matrix->row_cells;
    uint32_t minor = spread & SPREAD_BY_COLUMNS ? matrix->row_cells : matrix->column_cells;
    interp_foreach_lane (lane, m->active) {
        uint32_t holder = interp_local_index(m, lane) % matrix->holders;
        for (uint32_t i = 0; i < type->length; i++) {
            uint32_t number =
                spread & SPREAD_IN_TURN ? i * matrix->holders + holder : holder * type->length + i;
            number %= matrix->rows * matrix->columns;
            interp_at(m, major + i)[lane] = number / run;
            interp_at(m, minor + i)[lane] = number % run;
        }
    }
}

static void check_scope(machine *m, const interp_op *op, const interp_matrix *matrix) {
    unsigned first = __builtin_ctzll(m->active);
    if (matrix->in_workgroup ? m->invocations != matrix->holders
                             : m->invocations % matrix->holders) {
        interp_fault(m, op, first, ASSAY_RUN_UNDEFINED,
                     "a cooperative matrix whose subgroup or workgroup is not full",
                     m->report->fault_taint);
        return;
    }
    uint32_t size = matrix->in_workgroup ? WAVE_LANES : matrix->holders;
    for (uint32_t lane = 0; lane < WAVE_LANES; lane += size) {
        uint64_t scope = interp_ones(size) << lane & m->wave->lanes;
        if (scope & m->active && scope & ~m->active)
            interp_note(m, op, NOTE_DIVERGENT_MATRIX, (assay_place){0});
    }
}

/* Where the matrix of the lane's instance starts. */
static size_t first_element(const interp_matrix *matrix, unsigned lane, size_t size) {
    return matrix->in_workgroup ? 0 : lane / matrix->holders * size;
}

static element read_element(machine *m, const interp_op *op, uint32_t cell, unsigned lane,
                            uint64_t undefined) {
    const interp_type *type = op->data;
    element e = {.bits = interp_get(m, cell, lane, type->bits)};
    if (op->mode == AS_SIGNED) e.bits = interp_signed(e.bits, type->bits);
    if (op->mode == AS_FLOAT)
        e.real = interp_is_small_float(type->word)
                     ? assay_small_float_from_bits(e.bits, type->word)
                     : interp_real(m, op, e.bits, type->bits, lane, &undefined);
    e.undefined = undefined >> lane & 1;
    return e;
}

static void publish(machine *m, const interp_op *op) {
    const interp_type *type = op->data;
    const interp_matrix *matrix = type->matrix;
    if (!m->published) m->published = ASSAY_NEW(m->scratch, struct interp_published);
    published *whole = &m->published->operands[m->meetings % 2][op->b];
    size_t size = (size_t)matrix->rows * matrix->columns;
    assay_reserve(m->scratch, &whole->elements, first_element(matrix, m->width - 1, size) + size);
    if (!matrix->in_workgroup || whole->meeting != m->meetings) whole->state = (cell_state){0};
    whole->meeting = m->meetings;
    for (uint32_t i = 0, cells = type->element->cells; i < type->length; i++) {
        uint32_t cell = op->a + i * cells;
        cell_state state = interp_state(m, cell, cells);
        const uint32_t *rows = interp_at(m, matrix->row_cells + i);
        const uint32_t *columns = interp_at(m, matrix->column_cells + i);
        interp_foreach_lane (lane, m->wave->lanes) {
            size_t at = (size_t)rows[lane] * matrix->columns + columns[lane];
            whole->elements.items[first_element(matrix, lane, size) + at] =
                read_element(m, op, cell, lane, state.undefined | ~m->active);
        }
        whole->state = interp_either(whole->state, state);
    }
    whole->state.undefined = 0;
}

static const published *operands_of(const machine *m, const interp_matrix *matrix) {
    return m->published->operands[(m->meetings - matrix->in_workgroup) % 2];
}

static void gather(machine *m, const interp_op *op) {
    const interp_matrix *matrix = ((const interp_type *)op->data)->matrix;
    const published *whole = operands_of(m, matrix);
    size_t size = (size_t)matrix->rows * matrix->columns;
    for (uint32_t i = 0, cells = interp_cells_of(op->bits); i < op->n; i++) {
        cell_state state = whole->state;
        interp_foreach_lane (lane, m->active) {
            size_t row = interp_at(m, op->a + i * op->a_step)[lane];
            size_t column = interp_at(m, op->b + i * op->b_step)[lane];
            element e = {.undefined = true};
            if (row < matrix->rows && column < matrix->columns)
                e = whole->elements
                        .items[first_element(matrix, lane, size) + row * matrix->columns + column];
            interp_put(m, op->dst + i * cells, lane, op->bits, e.bits);
            state.undefined |= (uint64_t)e.undefined << lane;
        }
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
}

/* A row of A and a column of B. */
typedef struct factors {
    const element *row, *column;
    size_t count, column_step;
} factors;

/* The order and the internal precision are the device's, so each term may cost a rounding. */
static uint64_t sum_floats(machine *m, const interp_op *op, factors f, uint64_t addend,
                           unsigned lane, uint64_t *undefined) {
    assay_real sum = {interp_real(m, op, addend, op->b_bits, lane, undefined)};
    double magnitude = fabs(sum.value);
    for (size_t k = 0; k < f.count; k++) {
        const element *a = &f.row[k], *b = &f.column[k * f.column_step];
        double term = a->real * b->real;
        sum.value += term;
        magnitude += fabs(term);
        sum.undefined |= a->undefined | b->undefined;
    }
    sum.error = magnitude == 0 ? 0 : assay_real_ulp(magnitude, op->bits) * sqrt((double)f.count);
    return interp_round(m, op, sum, op->bits, lane, undefined);
}

static uint64_t sum_integers(const interp_op *op, factors f, uint64_t addend, unsigned lane,
                             uint64_t *undefined) {
    uint64_t sum = 0;
    for (size_t k = 0; k < f.count; k++) {
        const element *a = &f.row[k], *b = &f.column[k * f.column_step];
        sum += a->bits * b->bits;
        *undefined |= (uint64_t)(a->undefined | b->undefined) << lane;
    }
    if (op->extra & SpvCooperativeMatrixOperandsMatrixCSignedComponentsKHRMask)
        addend = interp_signed(addend, op->b_bits);
    if (!(op->extra & SpvCooperativeMatrixOperandsSaturatingAccumulationKHRMask))
        return sum + addend;
    /* Only the last addition saturates. An overflow before it leaves the result undefined. */
    bool is_signed = op->extra & SpvCooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask;
    uint64_t ones = interp_ones(op->bits);
    uint64_t kept = is_signed ? (uint64_t)interp_signed(sum, op->bits) : sum & ones;
    *undefined |= (uint64_t)(kept != sum) << lane;
    return interp_integer_binary(is_signed ? SpvOpSDotAccSat : SpvOpUDotAccSat, sum & ones,
                                 addend & ones, op->bits);
}

static void multiply_add(machine *m, const interp_op *op) {
    const interp_type *type = op->data;
    const interp_matrix *matrix = type->matrix;
    const published *operands = operands_of(m, matrix);
    uint32_t cells = interp_cells_of(op->bits), addend_cells = interp_cells_of(op->b_bits);
    factors f = {.count = op->a, .column_step = matrix->columns};
    for (uint32_t i = 0; i < op->n; i++) {
        uint32_t source = op->c + i * addend_cells;
        cell_state state = interp_either(interp_either(operands[0].state, operands[1].state),
                                         interp_state(m, source, addend_cells));
        interp_foreach_lane (lane, m->active) {
            f.row = operands[0].elements.items +
                    first_element(matrix, lane, matrix->rows * f.count) +
                    interp_at(m, matrix->row_cells + i)[lane] * f.count;
            f.column = operands[1].elements.items +
                       first_element(matrix, lane, matrix->columns * f.count) +
                       interp_at(m, matrix->column_cells + i)[lane];
            uint64_t addend = interp_get(m, source, lane, op->b_bits);
            interp_put(m, op->dst + i * cells, lane, op->bits,
                       type->is_float ? sum_floats(m, op, f, addend, lane, &state.undefined)
                                      : sum_integers(op, f, addend, lane, &state.undefined));
        }
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
    enum { TERMS_PER_UNIT_OF_COST = 8 };
    m->report->cost += f.count * op->n * m->active_count / TERMS_PER_UNIT_OF_COST;
}

void interp_do_matrix(machine *m, const interp_op *op) {
    switch (op->sub) {
    case MATRIX_COORDINATES: find_coordinates(m, op->data); break;
    case MATRIX_CHECK_SCOPE: check_scope(m, op, ((const interp_type *)op->data)->matrix); break;
    case MATRIX_PUBLISH: publish(m, op); break;
    case MATRIX_GATHER: gather(m, op); break;
    case MATRIX_MULTIPLY_ADD: multiply_add(m, op); break;
    default: interp_place_in_tensor(m, op);
    }
}
