/* Operations of a subgroup. Only reductions and votes are made where some of it may be missing. */
#include "gen.h"

enum { MATRIX_SIDE = 8, MATRIX_WORDS = MATRIX_SIDE * MATRIX_SIDE };

static assay_id scope(gen *g) { return gen_uint(g, SpvScopeSubgroup); }

static assay_id as_word(gen *g, assay_id value) { return gen_convert(g, g->uint_type, value); }

static bool is_reduction(const gen *g, const gen_id *value, uint32_t unused) {
    (void)g, (void)unused;
    return value->opcode == SpvOpGroupNonUniformIAdd || value->opcode == SpvOpGroupNonUniformUMax ||
           value->opcode == SpvOpGroupNonUniformBitwiseXor;
}

static assay_id plain_operation(gen *g) {
    assay_id uint = g->uint_type;
    /* The same again, where other invocations may be active. */
    const gen_id *model =
        gen_info(g, gen_chance(g, 60) ? gen_find(g, is_reduction, 0) : ASSAY_NO_ID);
    if (model->id)
        return OP(g, model->opcode, uint, scope(g), model->operands[1], model->operands[2]);
    switch (gen_below(g, 5)) {
    case 0:
        gen_capability(g, SpvCapabilityGroupNonUniformVote);
        return OP(g,
                  ONE_OF(g, SpvOpGroupNonUniformAll, SpvOpGroupNonUniformAny,
                         SpvOpGroupNonUniformAllEqual),
                  g->bool_type, scope(g), gen_value(g, g->bool_type));
    case 1:
        gen_capability(g, SpvCapabilityGroupNonUniformBallot);
        if (gen_chance(g, 50))
            return OP(g, SpvOpGroupNonUniformBroadcastFirst, uint, scope(g), gen_value(g, uint));
        return OP(g, SpvOpGroupNonUniformBallot, gen_vector_type(g, uint, 4), scope(g),
                  gen_value(g, g->bool_type));
    default:
        gen_capability(g, SpvCapabilityGroupNonUniformArithmetic);
        /* Often the same operand, so that two in different blocks look alike. */
        return OP(g,
                  ONE_OF(g, SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformIAdd,
                         SpvOpGroupNonUniformUMax, SpvOpGroupNonUniformBitwiseXor),
                  uint, scope(g),
                  ONE_OF(g, 0, 0, SpvGroupOperationInclusiveScan, SpvGroupOperationExclusiveScan),
                  gen_chance(g, 50) ? g->invocation : gen_value(g, uint));
    }
}

void gen_subgroup_statement(gen *g) { gen_offer(g, plain_operation(g)); }

static assay_id elect(gen *g, const gen_bait *bait) {
    return as_word(g, OP(g, bait->opcode, g->bool_type, scope(g)));
}

static assay_id reduce(gen *g, const gen_bait *bait) {
    assay_id type = gen_type_of(g, bait->operands[0]);
    assay_id result =
        OP(g, bait->opcode, type, scope(g), SpvGroupOperationReduce, bait->operands[0]);
    return type == g->bool_type ? as_word(g, result) : result;
}

static assay_id ask_ballot(gen *g, const gen_bait *bait) {
    assay_id uint = g->uint_type;
    assay_id ballot = OP(g, SpvOpGroupNonUniformBallot, gen_vector_type(g, uint, 4), scope(g),
                         gen_int(g, g->bool_type, true));
    switch (bait->opcode) {
    case SpvOpGroupNonUniformBallotBitCount:
        return OP(g, bait->opcode, uint, scope(g), SpvGroupOperationInclusiveScan, ballot);
    case SpvOpGroupNonUniformBallotBitExtract:
        return as_word(g, OP(g, bait->opcode, g->bool_type, scope(g), ballot, gen_uint(g, 1)));
    case SpvOpGroupNonUniformInverseBallot:
        return as_word(g, OP(g, bait->opcode, g->bool_type, scope(g), ballot));
    default: return OP(g, bait->opcode, uint, scope(g), ballot);
    }
}

/* Each reads within its own quad, which is whole. A shift by one has a source in half the lanes. */
static assay_id read_lane(gen *g, const gen_bait *bait) {
    assay_id uint = g->uint_type, one = gen_uint(g, 1);
    assay_id word = OP(g, bait->opcode, uint, scope(g), bait->operands[0], one);
    if (bait->opcode != SpvOpGroupNonUniformShuffleUp &&
        bait->opcode != SpvOpGroupNonUniformShuffleDown)
        return word;
    assay_id lane = gen_load(g, gen_built_in(g, uint, SpvBuiltInSubgroupLocalInvocationId));
    assay_id has_source =
        OP(g, bait->opcode == SpvOpGroupNonUniformShuffleUp ? SpvOpIEqual : SpvOpINotEqual,
           g->bool_type, gen_masked(g, lane, 1), one);
    return OP(g, SpvOpSelect, uint, has_source, word, one);
}

static gen_bait lane_bait(gen *g, assay_id word) {
    static const uint32_t reads[][2] = {
        {SpvOpGroupNonUniformShuffle, SpvCapabilityGroupNonUniformShuffle},
        {SpvOpGroupNonUniformShuffleXor, SpvCapabilityGroupNonUniformShuffle},
        {SpvOpGroupNonUniformShuffleUp, SpvCapabilityGroupNonUniformShuffleRelative},
        {SpvOpGroupNonUniformShuffleDown, SpvCapabilityGroupNonUniformShuffleRelative},
        {SpvOpGroupNonUniformBroadcast, SpvCapabilityGroupNonUniformBallot},
        {SpvOpGroupNonUniformQuadBroadcast, SpvCapabilityGroupNonUniformQuad},
        {SpvOpGroupNonUniformQuadSwap, SpvCapabilityGroupNonUniformQuad}};
    const uint32_t *read = reads[gen_below(g, ASSAY_COUNT(reads))];
    gen_capability(g, read[1]);
    return (gen_bait){read_lane, read[0], {word}, .needs_company = true};
}

static gen_bait reduction_bait(gen *g, assay_id word) {
    gen_capability(g, SpvCapabilityGroupNonUniformArithmetic);
    if (HAS(g, FLOATS) && gen_chance(g, 30))
        return (gen_bait){reduce,
                          ONE_OF(g, SpvOpGroupNonUniformFAdd, SpvOpGroupNonUniformFMul,
                                 SpvOpGroupNonUniformFMin, SpvOpGroupNonUniformFMax),
                          {OP(g, SpvOpConvertUToF, g->float_type, gen_masked(g, word, 1))}};
    if (gen_chance(g, 25))
        return (gen_bait){reduce,
                          ONE_OF(g, SpvOpGroupNonUniformLogicalAnd, SpvOpGroupNonUniformLogicalOr,
                                 SpvOpGroupNonUniformLogicalXor),
                          {gen_divergent_condition(g)}};
    return (gen_bait){reduce,
                      ONE_OF(g, SpvOpGroupNonUniformIMul, SpvOpGroupNonUniformSMin,
                             SpvOpGroupNonUniformUMin, SpvOpGroupNonUniformSMax,
                             SpvOpGroupNonUniformBitwiseAnd, SpvOpGroupNonUniformBitwiseOr),
                      {word}};
}

void gen_shuffle(gen *g) {
    gen_capability(g, SpvCapabilityGroupNonUniformBallot);
    assay_id word = OP(g, SpvOpIAdd, g->uint_type, gen_value(g, g->uint_type), g->invocation);
    gen_bait bait = {elect, SpvOpGroupNonUniformElect};
    if (g->uniform && gen_chance(g, 55))
        bait = lane_bait(g, word);
    else if (gen_chance(g, 45))
        bait = reduction_bait(g, word);
    else if (gen_chance(g, 60))
        bait = (gen_bait){ask_ballot, ONE_OF(g, SpvOpGroupNonUniformBallotBitCount,
                                             SpvOpGroupNonUniformBallotBitExtract,
                                             SpvOpGroupNonUniformInverseBallot,
                                             SpvOpGroupNonUniformBallotFindLSB,
                                             SpvOpGroupNonUniformBallotFindMSB)};
    gen_tempt(g, &bait);
}

/* ---- Cooperative matrices ---- */

static assay_id matrix_type(gen *g, uint32_t use) {
    assay_id side = gen_uint(g, MATRIX_SIDE);
    return INTERN(g, SpvOpTypeCooperativeMatrixKHR, 0, g->uint_type, scope(g), side, side,
                  gen_uint(g, use));
}

static assay_id matrix_words(gen *g, gen_binding binding, assay_id first) {
    if (!g->io.bound[binding])
        gen_storage_buffer(g, gen_array_type(g, g->uint_type, 0, 4), binding);
    return gen_element(g, gen_member(g, g->io.bound[binding], 0), first);
}

static assay_id load_matrix(gen *g, uint32_t use) {
    assay_id source =
        matrix_words(g, BINDING_MATRIX_SOURCE, gen_uint(g, MATRIX_SIDE * gen_below(g, 2)));
    return OP(g, SpvOpCooperativeMatrixLoadKHR, matrix_type(g, use), source,
              gen_uint(g, gen_below(g, 2)), gen_uint(g, MATRIX_SIDE));
}

static assay_id matrix_operation(gen *g, uint32_t opcode, assay_id matrix) {
    assay_id type = gen_type_of(g, matrix);
    if (opcode == SpvOpMatrixTimesScalar) return OP(g, opcode, type, matrix, gen_uniform_word(g));
    if (opcode != SpvOpCooperativeMatrixMulAddKHR) return OP(g, opcode, type, matrix, matrix);
    return OP(g, opcode, type, load_matrix(g, SpvCooperativeMatrixUseMatrixAKHR),
              load_matrix(g, SpvCooperativeMatrixUseMatrixBKHR), matrix);
}

static assay_id first_element(gen *g, const gen_bait *bait) {
    return OP(g, SpvOpCompositeExtract, g->uint_type,
              matrix_operation(g, bait->opcode, bait->operands[0]), 0);
}

static assay_id element_plus_row(gen *g, assay_id matrix) {
    gen_capability(g, SpvCapabilityCooperativeMatrixPerElementOperationsNV);
    gen_extension(g, "SPV_NV_cooperative_matrix2");
    assay_id uint = g->uint_type;
    assay_words *code = &g->helpers_code;
    assay_id function = gen_define(
        g, code,
        GEN_WORDS(SpvOpFunction, uint, 0, INTERN(g, SpvOpTypeFunction, 0, uint, uint, uint, uint)));
    assay_id parameters[3]; /* row, column and element */
    for (uint32_t i = 0; i < 3; i++)
        parameters[i] = gen_define(g, code, GEN_WORDS(SpvOpFunctionParameter, uint));
    gen_define(g, code, GEN_WORDS(SpvOpLabel, 0));
    assay_id sum = gen_define(g, code, GEN_WORDS(SpvOpIAdd, uint, parameters[0], parameters[2]));
    EMIT(g, helpers_code, SpvOpReturnValue, sum);
    EMIT(g, helpers_code, SpvOpFunctionEnd);
    return OP(g, SpvOpCooperativeMatrixPerElementOpNV, gen_type_of(g, matrix), matrix, function);
}

void gen_cooperative_matrices(gen *g) {
    gen_capability(g, SpvCapabilityCooperativeMatrixKHR);
    gen_extension(g, "SPV_KHR_cooperative_matrix");
    assay_id uint = g->uint_type,
             type = matrix_type(g, SpvCooperativeMatrixUseMatrixAccumulatorKHR);
    assay_id matrix = gen_chance(g, 70)
                          ? load_matrix(g, SpvCooperativeMatrixUseMatrixAccumulatorKHR)
                          : OP(g, SpvOpCompositeConstruct, type, gen_uniform_word(g));
    uint32_t opcode =
        ONE_OF(g, SpvOpIAdd, SpvOpIMul, SpvOpMatrixTimesScalar, SpvOpCooperativeMatrixMulAddKHR);
    if (gen_chance(g, 65)) {
        gen_tempt(g, &(gen_bait){first_element, opcode, {matrix}, .needs_company = true});
        if (gen_chance(g, 30)) gen_offer(g, OP(g, SpvOpCooperativeMatrixLengthKHR, uint, type));
        return;
    }
    matrix = matrix_operation(g, opcode, matrix);
    if (HAS(g, CALLS) && assay_opcode_entry(SpvOpCooperativeMatrixPerElementOpNV) &&
        gen_chance(g, 30))
        matrix = element_plus_row(g, matrix);
    gen_capability(g, SpvCapabilityGroupNonUniformBallot);
    assay_id leader = OP(g, SpvOpGroupNonUniformBroadcastFirst, uint, scope(g), g->invocation);
    assay_id target = matrix_words(g, BINDING_MATRIX_RESULTS,
                                   OP(g, SpvOpIMul, uint, leader, gen_uint(g, MATRIX_WORDS)));
    EMIT(g, code, SpvOpCooperativeMatrixStoreKHR, target, matrix, gen_uint(g, 0),
         gen_uint(g, MATRIX_SIDE));
}
