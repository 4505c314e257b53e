/* Where an element of a cooperative matrix lies in a tensor, as SPV_NV_cooperative_matrix2 has it:
 * its row and column make an index, which a view may rearrange, and which then counts through the
 * layout's slice. */
#include "decode/cooperative.h"
#include "machine.h"

/* One lane's operands and result. */
typedef struct addressing {
    const interp_tensor_access *tensor;
    uint32_t layout[LAYOUT_CELLS], view[VIEW_CELLS], place[ELEMENT_CELLS];
    const char *fault;
} addressing;

/* Takes the lowest digit off an index. */
static uint32_t take_digit(addressing *at, uint32_t *index, uint32_t base) {
    if (!base) {
        at->fault = "a tensor dimension, span or block size of zero";
        return 0;
    }
    uint32_t digit = *index % base;
    *index /= base;
    return digit;
}

static uint32_t index_through_view(addressing *at, uint32_t row, uint32_t column) {
    const interp_tensor_access *tensor = at->tensor;
    const uint32_t *view = at->view;
    if (row < view[VIEW_ROW_OFFSET] || row - view[VIEW_ROW_OFFSET] >= view[VIEW_ROW_SPAN] ||
        column < view[VIEW_COLUMN_OFFSET] ||
        column - view[VIEW_COLUMN_OFFSET] >= view[VIEW_COLUMN_SPAN]) {
        at->place[ELEMENT_IS_CLIPPED] = at->place[ELEMENT_IS_ABSENT] = true;
        return 0;
    }
    uint32_t width = ASSAY_MIN(tensor->columns, view[VIEW_COLUMN_SPAN]);
    uint32_t index = (row - view[VIEW_ROW_OFFSET]) * width + column - view[VIEW_COLUMN_OFFSET];
    const uint32_t *sizes =
        tensor->view_has_dimensions ? view + VIEW_DIMENSION : at->layout + LAYOUT_SPAN;
    uint32_t position[MOST_TENSOR_DIMENSIONS] = {0}, result = 0, packed_stride = 1;
    for (uint32_t i = tensor->view_dimensions; i--;)
        position[tensor->permutation[i]] = take_digit(at, &index, sizes[tensor->permutation[i]]);
    for (uint32_t i = tensor->view_dimensions; i--;) {
        result +=
            position[i] * (tensor->view_has_dimensions ? view[VIEW_STRIDE + i] : packed_stride);
        packed_stride *= sizes[i];
    }
    return result;
}

static int64_t modulo(int64_t value, int64_t period) {
    return period > 0 ? (value % period + period) % period : 0;
}

/* What a coordinate outside the tensor becomes. */
static int64_t clamped(addressing *at, int64_t position, int64_t size) {
    uint32_t mode = at->tensor->clamp_mode;
    if (mode == SpvTensorClampModeUndefined) at->fault = "an element outside its tensor";
    if (mode <= SpvTensorClampModeConstant || at->tensor->stores) {
        at->place[ELEMENT_IS_ABSENT] = true;
        return 0;
    }
    if (!size) at->fault = "an element outside its tensor";
    if (mode == SpvTensorClampModeClampToEdge) return position < 0 ? 0 : size - 1;
    if (mode == SpvTensorClampModeRepeat) return modulo(position, size);
    position = modulo(position, 2 * size - 2);
    return position < size ? position : 2 * size - 2 - position;
}

static void locate(addressing *at, uint32_t row, uint32_t column) {
    const interp_tensor_access *tensor = at->tensor;
    const uint32_t *layout = at->layout;
    uint32_t *place = memset(at->place, 0, sizeof at->place);
    uint32_t index =
        tensor->view ? index_through_view(at, row, column) : row * tensor->columns + column;
    for (uint32_t i = tensor->dimensions; i-- && !place[ELEMENT_IS_ABSENT];) {
        int64_t position =
            (int32_t)(take_digit(at, &index, layout[LAYOUT_SPAN + i]) + layout[LAYOUT_OFFSET + i]);
        if (position < 0 || position >= layout[LAYOUT_DIMENSION + i])
            position = clamped(at, position, layout[LAYOUT_DIMENSION + i]);
        uint32_t *block = &place[ELEMENT_BLOCK + i];
        *block = position;
        place[ELEMENT_IN_BLOCK + i] = take_digit(at, block, layout[LAYOUT_BLOCK_SIZE + i]);
        place[ELEMENT_INDEX] += *block * layout[LAYOUT_STRIDE + i];
    }
}

void interp_place_in_tensor(machine *m, const interp_op *op) {
    const interp_tensor_access *tensor = op->data;
    uint32_t view_cells = tensor->view ? VIEW_CELLS : 0;
    cell_state state = interp_either(interp_state(m, tensor->layout, LAYOUT_CLAMP_VALUE),
                                     interp_state(m, tensor->view, view_cells));
    /* The layout and the view are the same throughout the matrix's scope. */
    addressing at = {tensor};
    uint32_t scope = WAVE_LANES;
    interp_foreach_lane (lane, m->active) {
        if (scope != (op->mode == IN_SUBGROUP ? lane / m->subgroup_size : 0)) {
            scope = op->mode == IN_SUBGROUP ? lane / m->subgroup_size : 0;
            for (uint32_t i = 0; i < LAYOUT_CLAMP_VALUE; i++)
                at.layout[i] = interp_at(m, tensor->layout + i)[lane];
            for (uint32_t i = 0; i < view_cells; i++)
                at.view[i] = interp_at(m, tensor->view + i)[lane];
        }
        locate(&at, interp_at(m, op->a)[lane], interp_at(m, op->b)[lane]);
        if (state.undefined >> lane & 1) at.fault = "an undefined tensor layout or view";
        if (at.fault) interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED, at.fault, state.taint);
        for (uint32_t i = 0; i < op->n; i++) interp_at(m, op->dst + i)[lane] = at.place[i];
    }
    interp_set_state(m, op->dst, op->n, state);
    m->report->cost += LAYOUT_CELLS;
}
