/* A matrix whose columns gather one lane of each of some vectors is those vectors, transposed:
 *     mat2(vec2(a.x, b.x), vec2(a.y, b.y))   =>   OpTranspose (mat2(a, b))
 * Compilers for languages with row-major matrices load every matrix this way. */
#include "lanes.h"

enum { MOST_ROWS = 4 };

bool assay_find_transpose(assay_module *m, assay_inst *construct) {
    assay_id type = assay_type(construct), rows[MOST_ROWS] = {0};
    if (assay_opcode_of(m, type) != SpvOpTypeMatrix) return false;
    uint32_t row_count = assay_lane_count(m, assay_element_type(m, type, 0)), unshared = 0;
    if (row_count > MOST_ROWS) return false;
    for (uint32_t column = 0; column < construct->count; column++) {
        if (!assay_is_move(m, assay_operand_def(m, construct, column))) return false;
        unshared += assay_sole_use(m, assay_word(construct, column)) != NULL;
        for (uint32_t row = 0; row < row_count; row++) {
            lane l = assay_trace_lane(m, assay_word(construct, column), row, MOST_MOVES);
            if (column == 0) rows[row] = l.value;
            if (l.kind != LANE_OF_VECTOR || l.value != rows[row] || l.channel != column)
                return false;
        }
    }
    if (unshared < construct->count || !assay_allow(m, "transpose")) return false;

    assay_id scalar = assay_scalar_type(m, assay_type_of(m, rows[0]));
    assay_id row_type = assay_vector_type(m, scalar, construct->count);
    for (uint32_t row = 0; row < row_count; row++) {
        if (assay_type_of(m, rows[row]) == row_type) continue;
        const uint32_t words[] = {rows[row], rows[row], 0, 1, 2, 3};
        rows[row] =
            assay_emit(m, construct, SpvOpVectorShuffle, row_type, words, 2u + construct->count)
                ->id;
    }
    assay_id by_rows = assay_intern(m, SpvOpTypeMatrix, 0, ASSAY_WORDS(row_type, row_count));
    assay_inst *matrix =
        assay_emit(m, construct, SpvOpCompositeConstruct, by_rows, rows, row_count);
    assay_rewrite(m, construct, SpvOpTranspose, &matrix->id, 1);
    return true;
}
