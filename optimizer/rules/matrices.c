/* Coded rules for matrix arithmetic. */
#include "simplifier.h"

#include <assay/unstable/channels.h>

static bool permits(simplifier *s, const assay_inst *inst, unsigned assumed) {
    return !(assumed & ~assay_float_permissions(&s->floats, inst)) &&
           !(assay_traits(s->m, inst->id) & ~UNDERSTOOD_TRAITS);
}

static bool is_identity(const assay_module *m, assay_id id) {
    constant value;
    if (!assay_read_constant(m, id, &value) || value.shape.class != ASSAY_SCALAR_FLOAT)
        return false;
    uint32_t size = value.shape.columns;
    if (value.shape.lanes != size * size) return false;
    for (uint32_t i = 0; i < value.shape.lanes; i++)
        if (assay_float_from_bits(value.lanes[i], value.shape.width) != (i % (size + 1) == 0))
            return false;
    return true;
}

static bool drop_identity(simplifier *s, assay_inst *product) {
    unsigned assumed =
        product->opcode == SpvOpMatrixTimesScalar ? ASSAY_FP_FLUSH_OPTIONAL : REGROUPED;
    for (uint32_t i = 0; i < 2; i++) {
        if (!is_identity(s->m, assay_word(product, i)) || !permits(s, product, assumed) ||
            (product->opcode == SpvOpMatrixTimesScalar && i == 0) ||
            !assay_try_replace(s, product, assay_word(product, !i), "times_identity"))
            continue;
        assay_use_permissions(&s->floats, assumed);
        return true;
    }
    return false;
}

/* A product with a vector: the opcode says on which side the matrix is. */
static void product_words(uint32_t opcode, assay_id matrix, assay_id vector, uint32_t words[2]) {
    words[opcode == SpvOpVectorTimesMatrix] = matrix;
    words[opcode != SpvOpVectorTimesMatrix] = vector;
}

/* A product of matrices costs as much as applying one of them to a vector for each column. */
static bool pays_to_take_apart(const assay_module *m, const assay_inst *matrix) {
    uint64_t uses = 0;
    assay_foreach_use (use, m, matrix->id) {
        uint32_t opcode = use->user->opcode;
        if ((opcode != SpvOpMatrixTimesVector && opcode != SpvOpVectorTimesMatrix) ||
            use->user->block->loop != matrix->block->loop ||
            ++uses >= assay_element_count(m, assay_type(matrix)))
            return false;
    }
    return true;
}

/* (A B) v is A (B v), for a fraction of the arithmetic. */
static bool apply_in_turn(simplifier *s, assay_inst *product, const assay_inst *matrix,
                          assay_id vector) {
    assay_module *m = s->m;
    if (!pays_to_take_apart(m, matrix) || matrix->block->loop != product->block->loop ||
        !permits(s, product, REGROUPED) || !permits(s, matrix, REGROUPED))
        return false;
    bool on_left = product->opcode == SpvOpVectorTimesMatrix;
    assay_id near = assay_word(matrix, !on_left), far = assay_word(matrix, on_left);
    if (assay_type_of(m, near) != assay_type_of(m, far) ||
        assay_type_of(m, vector) != assay_type(product) || !assay_allow(m, "apply_in_turn"))
        return false;
    unsigned traits = merge_traits(assay_traits(m, product->id), assay_traits(m, matrix->id));
    uint32_t words[2];
    product_words(product->opcode, near, vector, words);
    vector = assay_emit_value(s, product, product->opcode, assay_type(product), words, 2, traits);
    product_words(product->opcode, far, vector, words);
    assay_recompute(s, product, product->opcode, words, 2, traits);
    assay_use_permissions(&s->floats, REGROUPED);
    return true;
}

/* The matrix that a lane of a vector was taken from, or ASSAY_NO_ID; `at` gets its column and row.
 */
static assay_id matrix_of_lane(const assay_module *m, const assay_inst *def, uint32_t lane,
                               uint32_t at[2]) {
    enum { MOST_MOVES = 8 };
    for (uint32_t i = 0; i < MOST_MOVES && assay_is_move(m, def); i++) {
        const assay_use *source = assay_move_source(m, def, &lane);
        if (!source) return ASSAY_NO_ID;
        def = assay_def(m, source->word);
    }
    if (def->opcode != SpvOpCompositeExtract ||
        assay_opcode_of(m, assay_type_of(m, assay_word(def, 0))) != SpvOpTypeMatrix)
        return ASSAY_NO_ID;
    at[0] = assay_word(def, 1);
    at[1] = def->count == 3 ? assay_word(def, 2) : lane;
    return assay_word(def, 0);
}

/* The 4x4 matrix of which this 3x3 one is the upper left, or that transposed; else ASSAY_NO_ID. */
static assay_id whole_of_corner(const assay_module *m, const assay_inst *corner,
                                bool *is_transposed) {
    value_shape shape = assay_shape_of(m, corner->id);
    if (shape.columns != 3 || shape.lanes != 9) return ASSAY_NO_ID;
    assay_id whole = ASSAY_NO_ID;
    bool is_straight = true;
    *is_transposed = true;
    for (uint32_t i = 0; i < shape.lanes; i++) {
        uint32_t column = i / 3, row = i % 3, at[2] = {0};
        assay_id source = matrix_of_lane(m, assay_operand_def(m, corner, column), row, at);
        if (!source || (whole && source != whole)) return ASSAY_NO_ID;
        whole = source;
        is_straight &= at[0] == column && at[1] == row;
        *is_transposed &= at[0] == row && at[1] == column;
    }
    return (is_straight || *is_transposed) && assay_shape_of(m, whole).lanes == 16 ? whole
                                                                                   : ASSAY_NO_ID;
}

/* The product of a 4x4 matrix and three lanes. ESSL 100 has no matrix that is not square. */
static assay_id apply_to_three(simplifier *s, assay_inst *product, bool on_left, assay_id matrix,
                               assay_id vector) {
    assay_module *m = s->m;
    unsigned traits = assay_traits(m, product->id);
    assay_id wide = assay_element_type(m, assay_type_of(m, matrix), 0),
             scalar = assay_scalar_type(m, wide);
    assay_id dots[4], sum = ASSAY_NO_ID;
#define EMIT(opcode, type, ...)                                                                    \
    assay_emit_value(s, product, opcode, type, ASSAY_WORDS(__VA_ARGS__), traits)
    for (uint32_t i = 0; i < (on_left ? 4u : 3u); i++) {
        assay_id column = EMIT(SpvOpCompositeExtract, wide, matrix, i);
        if (on_left) {
            column = EMIT(SpvOpVectorShuffle, assay_type(product), column, column, 0, 1, 2);
            dots[i] = EMIT(SpvOpDot, scalar, vector, column);
        } else {
            assay_id lane = EMIT(SpvOpCompositeExtract, scalar, vector, i);
            column = EMIT(SpvOpVectorTimesScalar, wide, column, lane);
            sum = sum ? EMIT(SpvOpFAdd, wide, sum, column) : column;
        }
    }
#undef EMIT
    return on_left ? assay_emit_value(s, product, SpvOpCompositeConstruct, wide, dots, 4, traits)
                   : sum;
}

/* mat3(A B) v is (A (B' v)).xyz, where B' lacks the last column. Padding v with a zero instead
 * would bring in that column, which may be infinite or undefined. */
static bool apply_corner_in_turn(simplifier *s, assay_inst *product, const assay_inst *corner,
                                 assay_id vector) {
    assay_module *m = s->m;
    bool is_transposed = false;
    assay_id id = whole_of_corner(m, corner, &is_transposed);
    const assay_inst *whole = id ? assay_def(m, id) : corner;
    unsigned traits = assay_traits(m, product->id);
    if (whole->opcode != SpvOpMatrixTimesMatrix || whole->block->loop != product->block->loop ||
        assay_type_of(m, assay_word(whole, 0)) != assay_type(whole) ||
        !assay_sole_use(m, corner->id) || !permits(s, product, REGROUPED) ||
        !permits(s, whole, REGROUPED) ||
        ((assay_traits(m, corner->id) | assay_traits(m, id)) & ~traits) ||
        (traits & ~assay_traits(m, id)) || !assay_allow(m, "apply_corner_in_turn"))
        return false;
    bool on_left = (product->opcode == SpvOpVectorTimesMatrix) != is_transposed;
    uint32_t opcode = on_left ? SpvOpVectorTimesMatrix : SpvOpMatrixTimesVector, words[2];
    assay_id wide = assay_element_type(m, assay_type(whole), 0);
    vector = apply_to_three(s, product, on_left, assay_word(whole, !on_left), vector);
    product_words(opcode, assay_word(whole, on_left), vector, words);
    vector = assay_emit_value(s, product, opcode, wide, words, 2, traits);
    assay_recompute(s, product, SpvOpVectorShuffle, ASSAY_WORDS(vector, vector, 0, 1, 2), traits);
    assay_use_permissions(&s->floats, REGROUPED);
    return true;
}

static bool simplify_vector_product(simplifier *s, assay_inst *product) {
    assay_module *m = s->m;
    bool on_left = product->opcode == SpvOpVectorTimesMatrix;
    const assay_inst *matrix = assay_operand_def(m, product, on_left);
    assay_id vector = assay_word(product, !on_left);
    if (matrix->opcode == SpvOpMatrixTimesMatrix) return apply_in_turn(s, product, matrix, vector);
    if (matrix->opcode == SpvOpCompositeConstruct)
        return apply_corner_in_turn(s, product, matrix, vector);
    if (matrix->opcode != SpvOpTranspose || !assay_allow(m, "product_with_transpose")) return false;
    uint32_t opcode = on_left ? SpvOpMatrixTimesVector : SpvOpVectorTimesMatrix, words[2];
    product_words(opcode, assay_word(matrix, 0), vector, words);
    assay_rewrite_value(s, product, opcode, words, 2);
    return true;
}

/* The product of two transposes is the transpose of the product in the other order. */
static bool merge_transposes(simplifier *s, assay_inst *product) {
    assay_module *m = s->m;
    const assay_inst *a = assay_operand_def(m, product, 0), *b = assay_operand_def(m, product, 1);
    assay_id type = assay_type(product);
    unsigned traits = assay_traits(m, product->id);
    if (a->opcode != SpvOpTranspose || b->opcode != SpvOpTranspose ||
        (traits & ~UNDERSTOOD_TRAITS) || assay_type_of(m, assay_word(a, 0)) != type ||
        assay_type_of(m, assay_word(b, 0)) != type || !assay_sole_use(m, a->id) ||
        !assay_sole_use(m, b->id) || a->block != product->block ||
        !assay_allow(m, "product_of_transposes"))
        return false;
    assay_id swapped = assay_emit_value(s, product, SpvOpMatrixTimesMatrix, type,
                                        ASSAY_WORDS(assay_word(b, 0), assay_word(a, 0)), traits);
    assay_recompute(s, product, SpvOpTranspose, &swapped, 1, traits);
    return true;
}

bool assay_simplify_matrix(simplifier *s, assay_inst *inst) {
    const assay_inst *first = assay_operand_def(s->m, inst, 0);
    if (inst->opcode == SpvOpTranspose)
        return first->opcode == SpvOpTranspose &&
               assay_try_replace(s, inst, assay_word(first, 0), "transpose_twice");
    if (drop_identity(s, inst)) return true;
    if (inst->opcode == SpvOpMatrixTimesMatrix) return merge_transposes(s, inst);
    return inst->opcode != SpvOpMatrixTimesScalar && simplify_vector_product(s, inst);
}
