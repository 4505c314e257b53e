/* Coded rules for matrix arithmetic. */
#include "simplifier.h"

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

/* (A B) v is A (B v): as many instructions, and a fraction of the arithmetic. */
static bool apply_in_turn(simplifier *s, assay_inst *product, const assay_inst *matrix,
                          assay_id vector) {
    assay_module *m = s->m;
    if (!assay_sole_use(m, matrix->id) || matrix->block->loop != product->block->loop ||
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

/* mat3(a.xyz, b.xyz, c.xyz) v is (mat3x4(a, b, c) v).xyz, with one shuffle for three. */
static bool shuffle_last(simplifier *s, const assay_inst *matrix) {
    assay_module *m = s->m;
    const assay_inst *first = assay_operand_def(m, matrix, 0);
    uint32_t columns[4], uses = 0;
    if (matrix->count > 4 || first->opcode != SpvOpVectorShuffle) return false;
    assay_id wide = assay_type_of(m, assay_word(first, 0));
    uint32_t lanes = assay_lane_count(m, wide);
    assay_foreach_use (use, m, matrix->id) {
        if (++uses == matrix->count || use->user->opcode != SpvOpMatrixTimesVector ||
            use->user->block->loop != matrix->block->loop ||
            (assay_traits(m, use->user->id) & ~UNDERSTOOD_TRAITS))
            return false;
    }
    for (uint32_t i = 0; i < matrix->count; i++) {
        const assay_inst *column = assay_operand_def(m, matrix, i);
        if (column->opcode != SpvOpVectorShuffle || !assay_sole_use(m, column->id)) return false;
        columns[i] = assay_word(column, 0);
        if (assay_type_of(m, columns[i]) != wide) return false;
        for (uint32_t k = 2; k < first->count; k++)
            if (assay_word(column, k) != assay_word(first, k) || assay_word(first, k) >= lanes)
                return false;
    }
    if (lanes > 4 || !assay_allow(m, "shuffle_after_product")) return false;
    assay_id type = assay_intern(m, SpvOpTypeMatrix, ASSAY_NO_ID, ASSAY_WORDS(wide, matrix->count));
    assay_id whole = assay_emit_value(s, assay_def(m, matrix->id), SpvOpCompositeConstruct, type,
                                      columns, matrix->count, assay_traits(m, matrix->id));
    uint32_t *words = assay_operand_words(s->arena, first), count = first->count;
    while (uses--) {
        assay_inst *product = assay_first_use(m, matrix->id)->user;
        unsigned traits = assay_traits(m, product->id);
        words[0] = words[1] = assay_emit_value(s, product, SpvOpMatrixTimesVector, wide,
                                               ASSAY_WORDS(whole, assay_word(product, 1)), traits);
        assay_recompute(s, product, SpvOpVectorShuffle, words, count, traits);
    }
    return true;
}

static bool simplify_vector_product(simplifier *s, assay_inst *product) {
    assay_module *m = s->m;
    bool on_left = product->opcode == SpvOpVectorTimesMatrix;
    const assay_inst *matrix = assay_operand_def(m, product, on_left);
    assay_id vector = assay_word(product, !on_left);
    if (matrix->opcode == SpvOpMatrixTimesMatrix) return apply_in_turn(s, product, matrix, vector);
    if (matrix->opcode == SpvOpCompositeConstruct) return !on_left && shuffle_last(s, matrix);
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
