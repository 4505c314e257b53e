/* The interface of each stage, and the operations that involve other invocations or images.
 * Invocations write only to places of their own, or with atomics that commute. */
#include "gen.h"

enum { ROW = 16 };

static void decorate(gen *g, assay_id id, uint32_t decoration, uint32_t value) {
    EMIT(g, annotations, SpvOpDecorate, id, decoration, value);
}

static assay_id resource(gen *g, uint32_t storage, assay_id type, uint32_t binding) {
    assay_id variable = gen_global_variable(g, storage, type, ASSAY_NO_ID);
    decorate(g, variable, SpvDecorationDescriptorSet, 0);
    decorate(g, variable, SpvDecorationBinding, binding);
    return variable;
}

static assay_id stage_variable(gen *g, uint32_t storage, assay_id type, uint32_t decoration,
                               uint32_t value) {
    assay_id variable = gen_global_variable(g, storage, type, ASSAY_NO_ID);
    decorate(g, variable, decoration, value);
    gen_info(g, variable)->read_only = storage == SpvStorageClassInput;
    return variable;
}

static assay_id built_in(gen *g, assay_id type, uint32_t which) {
    return stage_variable(g, SpvStorageClassInput, type, SpvDecorationBuiltIn, which);
}

/* Its members lie `spacing` bytes apart. */
static assay_id laid_out_struct(gen *g, uint32_t spacing, const uint32_t *words, size_t count) {
    assay_id type = gen_define(g, &g->globals, words, count);
    gen_info(g, type)->laid_out = true;
    for (uint32_t i = 0; i + 2 < count; i++)
        EMIT(g, annotations, SpvOpMemberDecorate, type, i, SpvDecorationOffset, i * spacing);
    return type;
}

static assay_id storage_buffer(gen *g, assay_id member, uint32_t binding) {
    assay_id block = laid_out_struct(g, 0, GEN_WORDS(SpvOpTypeStruct, 0, member));
    EMIT(g, annotations, SpvOpDecorate, block,
         g->io.buffer_class == SpvStorageClassUniform ? SpvDecorationBufferBlock
                                                      : SpvDecorationBlock);
    return resource(g, g->io.buffer_class, block, binding);
}

static assay_id rows_of(gen *g, assay_id scalar, uint32_t count, uint32_t stride) {
    return gen_array_type(g, gen_vector_type(g, scalar, 4), count, stride);
}

static void declare_inputs(gen *g) {
    uint32_t words[5] = {SpvOpTypeStruct, 0}, count = 2;
    words[count++] = rows_of(g, g->uint_type, 2, ROW);
    if (HAS(g, FLOATS)) words[count++] = rows_of(g, g->float_type, 2, ROW);
    if (HAS(g, MATRICES))
        words[count++] = INTERN(g, SpvOpTypeMatrix, 0, gen_vector_type(g, g->float_type, 3), 3);
    assay_id block = laid_out_struct(g, 2 * ROW, words, count);
    EMIT(g, annotations, SpvOpDecorate, block, SpvDecorationBlock);
    if (HAS(g, MATRICES)) {
        EMIT(g, annotations, SpvOpMemberDecorate, block, 2,
             ONE_OF(g, SpvDecorationColMajor, SpvDecorationRowMajor));
        EMIT(g, annotations, SpvOpMemberDecorate, block, 2, SpvDecorationMatrixStride, ROW);
    }
    g->io.inputs = gen_chance(g, 25)
                       ? gen_global_variable(g, SpvStorageClassPushConstant, block, ASSAY_NO_ID)
                       : resource(g, SpvStorageClassUniform, block, 0);
    gen_info(g, g->io.inputs)->read_only = true;
    gen_offer(g, g->io.inputs);
}

static void declare_compute(gen *g, assay_id entry) {
    assay_id uint = g->uint_type;
    g->io.group_size =
        HAS(g, BARRIERS) || HAS(g, SUBGROUPS) ? ONE_OF(g, 2, 4, 8) : ONE_OF(g, 1, 2, 4);
    EMIT(g, modes, SpvOpExecutionMode, entry, SpvExecutionModeLocalSize, g->io.group_size, 1, 1);
    g->io.invocation = built_in(g, gen_vector_type(g, uint, 3), SpvBuiltInGlobalInvocationId);
    g->io.slots = 32;
    uint32_t rows = g->io.slots / 4;
    assay_id part = laid_out_struct(g, rows * ROW,
                                    GEN_WORDS(SpvOpTypeStruct, 0, rows_of(g, uint, rows, ROW),
                                              rows_of(g, g->float_type, rows, ROW),
                                              gen_array_type(g, uint, GEN_SCRATCH, 4)));
    g->io.results =
        storage_buffer(g, gen_array_type(g, part, 0, 2 * rows * ROW + 4 * GEN_SCRATCH), 1);
    if (HAS(g, VARIABLE_POINTERS)) {
        gen_capability(g, SpvCapabilityVariablePointersStorageBuffer);
        decorate(g, gen_pointer_type(g, g->io.buffer_class, uint), SpvDecorationArrayStride, 4);
    }
    /* Variable pointers must stay within one buffer. */
    if (HAS(g, ALIASING) && !HAS(g, VARIABLE_POINTERS)) {
        g->io.results_again = resource(g, g->io.buffer_class, gen_pointee(g, g->io.results), 1);
        EMIT(g, annotations, SpvOpDecorate, g->io.results, SpvDecorationAliased);
        EMIT(g, annotations, SpvOpDecorate, g->io.results_again, SpvDecorationAliased);
    }
    if (HAS(g, ATOMICS)) g->io.counters = storage_buffer(g, gen_array_type(g, uint, 4, 4), 2);
    if (HAS(g, BARRIERS)) {
        g->io.local_index = built_in(g, uint, SpvBuiltInLocalInvocationIndex);
        g->io.shared = gen_global_variable(
            g, SpvStorageClassWorkgroup, gen_array_type(g, uint, g->io.group_size, 0), ASSAY_NO_ID);
    }
}

static void declare_graphics(gen *g, assay_id entry) {
    bool is_fragment = g->stage == ASSAY_GEN_FRAGMENT;
    assay_id vec4 = gen_vector_type(g, g->float_type, 4);
    g->io.slots = 16;
    g->io.invocation = stage_variable(g, SpvStorageClassInput, gen_vector_type(g, g->uint_type, 3),
                                      SpvDecorationLocation, 0);
    assay_id varying = stage_variable(g, SpvStorageClassInput, vec4, SpvDecorationLocation, 1);
    if (HAS(g, FLOATS)) gen_offer(g, varying);
    g->io.int_outputs = stage_variable(g, SpvStorageClassOutput, rows_of(g, g->uint_type, 4, 0),
                                       SpvDecorationLocation, 0);
    g->io.float_outputs = stage_variable(g, SpvStorageClassOutput, rows_of(g, g->float_type, 4, 0),
                                         SpvDecorationLocation, 4);
    if (is_fragment) {
        EMIT(g, modes, SpvOpExecutionMode, entry, SpvExecutionModeOriginUpperLeft);
        EMIT(g, annotations, SpvOpDecorate, g->io.invocation, SpvDecorationFlat);
        return;
    }
    g->io.position =
        stage_variable(g, SpvStorageClassOutput, vec4, SpvDecorationBuiltIn, SpvBuiltInPosition);
    if (HAS(g, DECORATIONS) && gen_chance(g, 50))
        EMIT(g, annotations, SpvOpDecorate, g->io.position, SpvDecorationInvariant);
    if (HAS(g, FLOATS)) gen_offer(g, g->io.position);
}

static void declare_images(gen *g) {
    uint32_t storage = SpvStorageClassUniformConstant;
    g->io.image_type =
        INTERN(g, SpvOpTypeImage, 0, g->float_type, SpvDim2D, 0, 0, 0, 1, SpvImageFormatUnknown);
    g->io.sampled_type = INTERN(g, SpvOpTypeSampledImage, 0, g->io.image_type);
    g->io.combined = resource(g, storage, gen_array_type(g, g->io.sampled_type, 2, 0), 7);
    g->io.image = resource(g, storage, g->io.image_type, 4);
    g->io.sampler = resource(g, storage, INTERN(g, SpvOpTypeSampler, 0), 5);
    if (g->stage == ASSAY_GEN_COMPUTE)
        g->io.storage_image = resource(
            g, storage,
            INTERN(g, SpvOpTypeImage, 0, g->uint_type, SpvDim2D, 0, 0, 0, 2, SpvImageFormatR32ui),
            6);
}

void gen_declare_interface(gen *g, assay_id entry) {
    g->io.buffer_class =
        g->minor_version >= 3 ? SpvStorageClassStorageBuffer : SpvStorageClassUniform;
    declare_inputs(g);
    if (g->stage == ASSAY_GEN_COMPUTE)
        declare_compute(g, entry);
    else
        declare_graphics(g, entry);
    if (HAS(g, IMAGES)) declare_images(g);
}

static assay_id load(gen *g, assay_id pointer) {
    return OP(g, SpvOpLoad, gen_pointee(g, pointer), pointer);
}

static assay_id element(gen *g, assay_id pointer, uint32_t member, assay_id index) {
    uint32_t storage = gen_info(g, gen_type_of(g, pointer))->storage;
    assay_id type = gen_element_type(g, gen_pointee(g, pointer), member);
    return OP(g, SpvOpAccessChain, gen_pointer_type(g, storage, type), pointer, index);
}

static assay_id member(gen *g, assay_id pointer, uint32_t index) {
    return element(g, pointer, index, gen_uint(g, index));
}

void gen_reach_outputs(gen *g, bool is_entry) {
    g->invocation = OP(g, SpvOpCompositeExtract, g->uint_type, load(g, g->io.invocation), 0);
    if (g->stage == ASSAY_GEN_COMPUTE) {
        assay_id part = element(g, member(g, g->io.results, 0), 0, g->invocation);
        g->int_sink = member(g, part, 0);
        g->float_sink = HAS(g, FLOATS) ? member(g, part, 1) : ASSAY_NO_ID;
        g->scratch = member(g, part, 2);
        if (g->io.results_again)
            g->scratch_again =
                member(g, element(g, member(g, g->io.results_again, 0), 0, g->invocation), 2);
        return;
    }
    g->int_sink = g->io.int_outputs;
    g->float_sink = g->io.float_outputs;
    assay_id outputs[] = {g->int_sink, g->float_sink, g->io.position};
    for (uint32_t i = 0; is_entry && i < ASSAY_COUNT(outputs) && outputs[i]; i++)
        EMIT(g, code, SpvOpStore, outputs[i],
             INTERN(g, SpvOpConstantNull, gen_pointee(g, outputs[i])));
}

static assay_id storage_image_statement(gen *g) {
    assay_id uint = g->uint_type, texel = gen_vector_type(g, uint, 4);
    assay_id place =
        OP(g, SpvOpCompositeConstruct, gen_vector_type(g, uint, 2), g->invocation, gen_uint(g, 0));
    assay_id image = load(g, g->io.storage_image);
    if (gen_chance(g, 60)) EMIT(g, code, SpvOpImageWrite, image, place, gen_value(g, texel));
    return OP(g, SpvOpCompositeExtract, uint, OP(g, SpvOpImageRead, texel, image, place), 0);
}

static assay_id image_statement(gen *g) {
    if (g->io.storage_image && gen_chance(g, 40)) return storage_image_statement(g);
    assay_id vec4 = gen_vector_type(g, g->float_type, 4),
             vec2 = gen_vector_type(g, g->float_type, 2);
    assay_id sampled = gen_chance(g, 50) ? load(g, member(g, g->io.combined, gen_below(g, 2)))
                                         : OP(g, SpvOpSampledImage, g->io.sampled_type,
                                              load(g, g->io.image), load(g, g->io.sampler));
    if (gen_chance(g, 25)) {
        assay_id uvec2 = gen_vector_type(g, g->uint_type, 2);
        assay_id place = OP(g, SpvOpBitwiseAnd, uvec2, gen_value(g, uvec2), gen_int(g, uvec2, 1));
        return OP(g, SpvOpImageFetch, vec4, OP(g, SpvOpImage, g->io.image_type, sampled), place,
                  SpvImageOperandsLodMask, gen_uint(g, 0));
    }
    assay_id place = gen_value(g, vec2);
    if (g->stage == ASSAY_GEN_FRAGMENT && g->uniform)
        return OP(g, SpvOpImageSampleImplicitLod, vec4, sampled, place);
    return OP(g, SpvOpImageSampleExplicitLod, vec4, sampled, place, SpvImageOperandsLodMask,
              gen_value(g, g->float_type));
}

static assay_id atomic_statement(gen *g) {
    static const uint32_t commuting[] = {SpvOpAtomicIAdd, SpvOpAtomicXor, SpvOpAtomicUMax,
                                         SpvOpAtomicSMin};
    assay_id uint = g->uint_type, value = gen_value(g, uint);
    assay_id scope = gen_uint(g, SpvScopeDevice), relaxed = gen_uint(g, 0);
    if (gen_chance(g, 35)) {
        uint32_t which = gen_below(g, 4);
        OP(g, commuting[which], uint, member(g, member(g, g->io.counters, 0), which), scope,
           relaxed, value);
        return ASSAY_NO_ID;
    }
    assay_id own = element(g, g->scratch, 0, gen_index_below(g, GEN_SCRATCH));
    switch (gen_below(g, 6)) {
    case 0:
        return OP(g, ONE_OF(g, SpvOpAtomicLoad, SpvOpAtomicIIncrement), uint, own, scope, relaxed);
    case 1: EMIT(g, code, SpvOpAtomicStore, own, scope, relaxed, value); return ASSAY_NO_ID;
    case 2:
        return OP(g, SpvOpAtomicCompareExchange, uint, own, scope, relaxed, relaxed, value,
                  gen_value(g, uint));
    default:
        return OP(g,
                  ONE_OF(g, SpvOpAtomicExchange, SpvOpAtomicISub, SpvOpAtomicAnd, SpvOpAtomicOr,
                         SpvOpAtomicUMin),
                  uint, own, scope, relaxed, value);
    }
}

static void barrier(gen *g) {
    assay_id scope = gen_uint(g, SpvScopeWorkgroup);
    EMIT(g, code, SpvOpControlBarrier, scope, scope,
         gen_uint(g, SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask));
}

static assay_id exchange_through_shared_memory(gen *g) {
    assay_id own = element(g, g->io.shared, 0, load(g, g->io.local_index));
    EMIT(g, code, SpvOpStore, own, gen_value(g, g->uint_type));
    barrier(g);
    assay_id value = load(g, element(g, g->io.shared, 0, gen_index_below(g, g->io.group_size)));
    barrier(g);
    return value;
}

static bool is_reduction(const gen *g, const gen_id *value, uint32_t unused) {
    (void)g, (void)unused;
    return value->opcode >= SpvOpGroupNonUniformIAdd &&
           value->opcode <= SpvOpGroupNonUniformBitwiseXor;
}

static assay_id subgroup_statement(gen *g) {
    assay_id uint = g->uint_type, scope = gen_uint(g, SpvScopeSubgroup);
    /* The same again, where other invocations may be active. */
    const gen_id *model =
        gen_info(g, gen_chance(g, 60) ? gen_find(g, is_reduction, 0) : ASSAY_NO_ID);
    if (model->id) return OP(g, model->opcode, uint, scope, model->operands[1], model->operands[2]);
    switch (gen_below(g, 5)) {
    case 0:
        gen_capability(g, SpvCapabilityGroupNonUniformVote);
        return OP(g, ONE_OF(g, SpvOpGroupNonUniformAll, SpvOpGroupNonUniformAny), g->bool_type,
                  scope, gen_value(g, g->bool_type));
    case 1:
        gen_capability(g, SpvCapabilityGroupNonUniformBallot);
        if (gen_chance(g, 50))
            return OP(g, SpvOpGroupNonUniformBroadcastFirst, uint, scope, gen_value(g, uint));
        return OP(g, SpvOpGroupNonUniformBallot, gen_vector_type(g, uint, 4), scope,
                  gen_value(g, g->bool_type));
    default:
        gen_capability(g, SpvCapabilityGroupNonUniformArithmetic);
        /* Often the same operand, so that two in different blocks look alike. */
        return OP(g,
                  ONE_OF(g, SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformIAdd,
                         SpvOpGroupNonUniformUMax, SpvOpGroupNonUniformBitwiseXor),
                  uint, scope,
                  ONE_OF(g, 0, 0, SpvGroupOperationInclusiveScan, SpvGroupOperationExclusiveScan),
                  gen_chance(g, 50) ? g->invocation : gen_value(g, uint));
    }
}

void gen_stage_statement(gen *g) {
    for (uint32_t n = 1 + gen_below(g, 3); n > 0; n--) {
        uint32_t choice = gen_below(g, 4);
        if (choice == 0 && HAS(g, IMAGES))
            gen_offer(g, image_statement(g));
        else if (choice == 1 && HAS(g, ATOMICS))
            gen_offer(g, atomic_statement(g));
        else if (choice == 2 && HAS(g, SUBGROUPS))
            gen_offer(g, subgroup_statement(g));
        else if (choice == 3 && g->uniform && HAS(g, BARRIERS))
            gen_offer(g, exchange_through_shared_memory(g));
        else if (choice == 3 && g->uniform && g->stage == ASSAY_GEN_FRAGMENT && HAS(g, FLOATS))
            gen_offer(g, OP(g, ONE_OF(g, SpvOpDPdx, SpvOpDPdy, SpvOpFwidth), g->float_type,
                            gen_value(g, g->float_type)));
    }
}
