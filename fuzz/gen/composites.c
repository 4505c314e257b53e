/* Expressions that build, take apart and multiply vectors, matrices, arrays and structs. */
#include "gen.h"

enum { MAX_PATH = 4 };

static bool is_composite(const gen *g, const gen_id *value, uint32_t unused) {
    (void)unused;
    return gen_info(g, value->type)->count > 0;
}

static bool is_vector_of(const gen *g, const gen_id *value, uint32_t scalar) {
    return value->type != scalar && gen_info(g, value->type)->scalar == scalar;
}

/* Appends literal indices to `words`, and returns the type that they lead to. */
static assay_id random_path(gen *g, assay_id type, uint32_t *words, uint32_t *count) {
    for (uint32_t depth = 0; depth < MAX_PATH && gen_info(g, type)->count; depth++) {
        if (depth > 0 && gen_chance(g, 30)) break;
        uint32_t index = gen_below(g, gen_info(g, type)->count);
        words[(*count)++] = index;
        type = gen_element_type(g, type, index);
    }
    return type;
}

assay_id gen_extract(gen *g) {
    assay_id source = gen_find(g, is_composite, 0), type = gen_type_of(g, source);
    if (!source) return ASSAY_NO_ID;
    const gen_id *info = gen_info(g, type);
    if (info->opcode == SpvOpTypeVector && gen_chance(g, 15))
        return OP(g, SpvOpVectorExtractDynamic, info->scalar, source,
                  gen_index_below(g, info->count));
    uint32_t words[3 + MAX_PATH] = {SpvOpCompositeExtract, 0, source}, count = 3;
    words[1] = random_path(g, type, words, &count);
    return gen_define(g, &g->code, words, count);
}

/* Often a channel of `source`, perhaps negated, as swizzles have them. */
static assay_id lane(gen *g, assay_id scalar, assay_id source, uint32_t position) {
    if (!source || gen_chance(g, 25)) return gen_value(g, scalar);
    uint32_t lanes = gen_lanes(g, gen_type_of(g, source));
    uint32_t channel = position < lanes && gen_chance(g, 50) ? position : gen_below(g, lanes);
    assay_id value = OP(g, SpvOpCompositeExtract, scalar, source, channel);
    if (scalar == g->bool_type || gen_chance(g, 80)) return value;
    return OP(g, gen_kind(g, scalar) == SpvOpTypeInt ? SpvOpSNegate : SpvOpFNegate, scalar, value);
}

assay_id gen_construct(gen *g, assay_id type) {
    const gen_id *info = gen_info(g, type);
    uint32_t words[2 + GEN_MAX_ELEMENTS] = {SpvOpCompositeConstruct, type}, count = 2;
    if (info->opcode != SpvOpTypeVector) {
        assay_id source = gen_chance(g, 30) ? gen_find_of_type(g, type) : ASSAY_NO_ID;
        for (uint32_t i = 0; i < info->count; i++) {
            assay_id element = gen_element_type(g, type, i);
            uint32_t from = info->element && gen_chance(g, 15) ? gen_below(g, info->count) : i;
            words[count++] = source && gen_chance(g, 85)
                                 ? OP(g, SpvOpCompositeExtract, element, source, from)
                                 : gen_value(g, element);
        }
        return gen_define(g, &g->code, words, count);
    }
    assay_id source = gen_chance(g, 50) ? gen_find(g, is_vector_of, info->scalar) : ASSAY_NO_ID;
    bool is_splat = gen_chance(g, 15);
    for (uint32_t i = 0; i < info->count; i++, count++) {
        if (is_splat && i > 0) {
            words[count] = words[2];
        } else if (!is_splat && info->count > 2 && i + 2 <= info->count && gen_chance(g, 15)) {
            words[count] = gen_value(g, gen_vector_type(g, info->scalar, 2));
            i++;
        } else {
            words[count] = lane(g, info->scalar, source, i);
        }
    }
    return gen_define(g, &g->code, words, count);
}

static assay_id shuffle(gen *g, assay_id type) {
    const gen_id *info = gen_info(g, type);
    assay_id a = gen_find(g, is_vector_of, info->scalar);
    if (!a) a = gen_value(g, type);
    assay_id b = a;
    if (gen_chance(g, 60)) {
        uint32_t lanes = gen_chance(g, 70) ? info->count : 2 + gen_below(g, 3);
        b = gen_value(g, gen_vector_type(g, info->scalar, lanes));
    }
    uint32_t a_lanes = gen_lanes(g, gen_type_of(g, a)), b_lanes = gen_lanes(g, gen_type_of(g, b));
    uint32_t words[8] = {SpvOpVectorShuffle, type, a, b};
    bool stays_in_lane = gen_chance(g, 25);
    for (uint32_t i = 0; i < info->count; i++)
        words[4 + i] = stays_in_lane && i < a_lanes && i < b_lanes
                           ? i + a_lanes * gen_below(g, 2)
                           : gen_below(g, a_lanes + b_lanes);
    return gen_define(g, &g->code, words, 4 + info->count);
}

/* Starts from OpUndef and fills every element, as compilers that scalarize do. */
static assay_id fill_undefined(gen *g, assay_id type) {
    uint32_t count = gen_info(g, type)->count, first = gen_below(g, count);
    assay_id value = gen_chance(g, 70) ? INTERN(g, SpvOpUndef, type) : OP(g, SpvOpUndef, type);
    for (uint32_t n = 0; n < count; n++) {
        uint32_t i = (first + n) % count;
        value =
            OP(g, SpvOpCompositeInsert, type, gen_value(g, gen_element_type(g, type, i)), value, i);
    }
    return value;
}

assay_id gen_rearrange(gen *g, assay_id type) {
    const gen_id *info = gen_info(g, type);
    bool is_vector = info->opcode == SpvOpTypeVector;
    if (is_vector && gen_chance(g, 40)) return shuffle(g, type);
    if (gen_chance(g, 35)) return gen_construct(g, type);
    if (info->count <= 4 && gen_chance(g, 12)) return fill_undefined(g, type);
    if (is_vector && gen_chance(g, 15))
        return OP(g, SpvOpVectorInsertDynamic, type, gen_value(g, type), gen_value(g, info->scalar),
                  gen_index_below(g, info->count));
    uint32_t words[4 + MAX_PATH] = {SpvOpCompositeInsert, type, 0, gen_value(g, type)}, count = 4;
    words[2] = gen_value(g, random_path(g, type, words, &count));
    return gen_define(g, &g->code, words, count);
}

static assay_id matrix_type(gen *g, assay_id scalar, uint32_t rows, uint32_t columns) {
    return INTERN(g, SpvOpTypeMatrix, 0, gen_vector_type(g, scalar, rows), columns);
}

static assay_id matrix_expression(gen *g, assay_id type);

static assay_id factor(gen *g, assay_id type) {
    bool is_product = gen_kind(g, type) == SpvOpTypeMatrix && g->budget > 0 && gen_chance(g, 30);
    return is_product ? matrix_expression(g, type) : gen_value(g, type);
}

static assay_id product(gen *g, uint32_t opcode, assay_id type, assay_id left, assay_id right) {
    return OP(g, opcode, type, factor(g, left), factor(g, right));
}

static assay_id matrix_expression(gen *g, assay_id type) {
    assay_id column = gen_info(g, type)->element, scalar = gen_info(g, column)->scalar;
    uint32_t rows = gen_lanes(g, column), columns = gen_info(g, type)->count;
    switch (gen_below(g, 4)) {
    case 0: return product(g, SpvOpMatrixTimesScalar, type, type, scalar);
    case 1: return OP(g, SpvOpTranspose, type, gen_value(g, matrix_type(g, scalar, columns, rows)));
    case 2: return product(g, SpvOpOuterProduct, type, column, gen_vector_type(g, scalar, columns));
    default:
        return product(g, SpvOpMatrixTimesMatrix, type, type,
                       matrix_type(g, scalar, columns, columns));
    }
}

assay_id gen_linear_algebra(gen *g, assay_id type) {
    if (gen_kind(g, type) == SpvOpTypeMatrix) return matrix_expression(g, type);
    assay_id scalar = gen_info(g, type)->scalar;
    uint32_t lanes = gen_lanes(g, type), inner = 2 + gen_below(g, 3);
    assay_id other = gen_vector_type(g, scalar, inner);
    if (lanes == 1) {
        if (HAS(g, MATRICES) && gen_chance(g, 15))
            return GLSL(g, type, GLSLstd450Determinant,
                        gen_value(g, matrix_type(g, scalar, inner, inner)));
        if (HAS(g, ELEMENTARY) && gen_chance(g, 30))
            return gen_chance(g, 50) ? GLSL(g, type, GLSLstd450Length, gen_value(g, other))
                                     : GLSL(g, type, GLSLstd450Distance, gen_value(g, other),
                                            gen_value(g, other));
        return product(g, SpvOpDot, type, other, other);
    }
    if (lanes == 3 && gen_chance(g, 20))
        return GLSL(g, type, GLSLstd450Cross, gen_value(g, type), gen_value(g, type));
    if (!HAS(g, MATRICES) || gen_chance(g, 40))
        return product(g, SpvOpVectorTimesScalar, type, type, scalar);
    if (gen_chance(g, 50))
        return product(g, SpvOpMatrixTimesVector, type, matrix_type(g, scalar, lanes, inner),
                       other);
    return product(g, SpvOpVectorTimesMatrix, type, other, matrix_type(g, scalar, inner, lanes));
}
