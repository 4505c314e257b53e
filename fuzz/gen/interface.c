/* Resources and stage variables, and the two that every module has: its inputs, and a place for
 * its results. An invocation writes only to places of its own. */
#include "gen.h"

assay_id gen_resource(gen *g, uint32_t storage, assay_id type, gen_binding binding) {
    assay_id variable = gen_global_variable(g, storage, type, ASSAY_NO_ID);
    DECORATE(g, variable, SpvDecorationDescriptorSet, 0);
    DECORATE(g, variable, SpvDecorationBinding, binding);
    if (!g->io.bound[binding]) g->io.bound[binding] = variable;
    return variable;
}

assay_id gen_stage_variable(gen *g, uint32_t storage, assay_id type, uint32_t decoration,
                            uint32_t value) {
    assay_id variable = gen_global_variable(g, storage, type, ASSAY_NO_ID);
    DECORATE(g, variable, decoration, value);
    gen_info(g, variable)->read_only = storage == SpvStorageClassInput;
    return variable;
}

assay_id gen_built_in(gen *g, assay_id type, uint32_t which) {
    uint64_t key = assay_hash(SpvDecorationBuiltIn, which) >> 1;
    assay_id variable = (assay_id)assay_map_get(&g->interned, key);
    if (variable) return variable;
    variable = gen_stage_variable(g, SpvStorageClassInput, type, SpvDecorationBuiltIn, which);
    *assay_map_at(g->arena, &g->interned, key) = variable;
    return variable;
}

assay_id gen_laid_out_struct(gen *g, uint32_t spacing, const uint32_t *members, size_t count) {
    uint32_t words[2 + GEN_MAX_ELEMENTS] = {SpvOpTypeStruct, 0};
    memcpy(words + 2, members, count * sizeof *members);
    assay_id type = gen_define(g, &g->globals, words, 2 + count);
    gen_info(g, type)->laid_out = true;
    for (uint32_t i = 0; i < count; i++)
        EMIT(g, annotations, SpvOpMemberDecorate, type, i, SpvDecorationOffset, i * spacing);
    return type;
}

assay_id gen_block_type(gen *g, bool is_storage, uint32_t spacing, const uint32_t *members,
                        size_t count) {
    assay_id block = gen_laid_out_struct(g, spacing, members, count);
    bool is_old_kind = is_storage && g->io.buffer_class == SpvStorageClassUniform;
    DECORATE(g, block, is_old_kind ? SpvDecorationBufferBlock : SpvDecorationBlock);
    return block;
}

assay_id gen_storage_buffer(gen *g, assay_id member, gen_binding binding) {
    return gen_resource(g, g->io.buffer_class, gen_block_type(g, true, 0, &member, 1), binding);
}

assay_id gen_rows_of(gen *g, assay_id scalar, uint32_t count, uint32_t stride) {
    return gen_array_type(g, gen_vector_type(g, scalar, 4), count, stride);
}

assay_id gen_load(gen *g, assay_id pointer) {
    return OP(g, SpvOpLoad, gen_pointee(g, pointer), pointer);
}

static assay_id chain(gen *g, assay_id pointer, uint32_t member, assay_id index) {
    uint32_t storage = gen_info(g, gen_type_of(g, pointer))->storage;
    assay_id type = gen_element_type(g, gen_pointee(g, pointer), member);
    return OP(g, SpvOpAccessChain, gen_pointer_type(g, storage, type), pointer, index);
}

assay_id gen_element(gen *g, assay_id pointer, assay_id index) {
    return chain(g, pointer, 0, index);
}

assay_id gen_member(gen *g, assay_id pointer, uint32_t index) {
    return chain(g, pointer, index, gen_uint(g, index));
}

assay_id gen_own_element(gen *g, assay_id buffer) {
    return gen_element(g, gen_member(g, buffer, 0), g->invocation);
}

void gen_declare_inputs(gen *g) {
    g->io.buffer_class =
        g->minor_version >= 3 ? SpvStorageClassStorageBuffer : SpvStorageClassUniform;
    uint32_t members[3], count = 0;
    members[count++] = gen_rows_of(g, g->uint_type, 2, GEN_ROW);
    if (HAS(g, FLOATS)) members[count++] = gen_rows_of(g, g->float_type, 2, GEN_ROW);
    if (HAS(g, MATRICES))
        members[count++] = INTERN(g, SpvOpTypeMatrix, 0, gen_vector_type(g, g->float_type, 3), 3);
    assay_id block = gen_block_type(g, false, 2 * GEN_ROW, members, count);
    if (HAS(g, MATRICES)) {
        EMIT(g, annotations, SpvOpMemberDecorate, block, 2,
             ONE_OF(g, SpvDecorationColMajor, SpvDecorationRowMajor));
        EMIT(g, annotations, SpvOpMemberDecorate, block, 2, SpvDecorationMatrixStride, GEN_ROW);
    }
    if (HAS(g, DEBUG_INFO)) EMIT(g, names, SpvOpMemberName, block, 0, 'n');
    g->io.inputs = gen_chance(g, 30)
                       ? gen_global_variable(g, SpvStorageClassPushConstant, block, ASSAY_NO_ID)
                       : gen_resource(g, SpvStorageClassUniform, block, BINDING_INPUTS);
    gen_info(g, g->io.inputs)->read_only = true;
    gen_offer(g, g->io.inputs);
}

/* A buffer in which each invocation has rows of integers, rows of floats and scratch words. */
void gen_declare_results(gen *g) {
    assay_id uint = g->uint_type;
    g->io.slots = 32;
    uint32_t rows = g->io.slots / 4;
    assay_id part = gen_laid_out_struct(g, rows * GEN_ROW,
                                        GEN_WORDS(gen_rows_of(g, uint, rows, GEN_ROW),
                                                  gen_rows_of(g, g->float_type, rows, GEN_ROW),
                                                  gen_array_type(g, uint, GEN_SCRATCH, 4)));
    assay_id results = gen_storage_buffer(
        g, gen_array_type(g, part, 0, 2 * rows * GEN_ROW + 4 * GEN_SCRATCH), BINDING_RESULTS);
    if (HAS(g, VARIABLE_POINTERS)) {
        gen_capability(g, SpvCapabilityVariablePointersStorageBuffer);
        DECORATE(g, gen_pointer_type(g, g->io.buffer_class, uint), SpvDecorationArrayStride, 4);
    }
    /* Variable pointers must stay within one buffer. */
    if (HAS(g, ALIASING) && !HAS(g, VARIABLE_POINTERS) && gen_chance(g, 65)) {
        g->io.results_again =
            gen_resource(g, g->io.buffer_class, gen_pointee(g, results), BINDING_RESULTS);
        DECORATE(g, results, SpvDecorationAliased);
        DECORATE(g, g->io.results_again, SpvDecorationAliased);
    } else if (HAS(g, PROMISES) && gen_chance(g, 50)) {
        DECORATE(g, results, SpvDecorationRestrict);
    }
}

static assay_id invocation_number(gen *g) {
    assay_id uint = g->uint_type, source = g->io.invocation;
    if (gen_kind(g, gen_pointee(g, source)) == SpvOpTypeArray) source = gen_member(g, source, 0);
    assay_id number = gen_load(g, source);
    if (gen_type_of(g, number) != uint) number = OP(g, SpvOpCompositeExtract, uint, number, 0);
    if (!HAS(g, DERIVATIVES)) return number;
    /* So that branches divide the quad. */
    assay_id pixel = gen_built_in(g, gen_vector_type(g, g->float_type, 4), SpvBuiltInFragCoord);
    assay_id column = OP(g, SpvOpConvertFToU, uint, gen_load(g, gen_member(g, pixel, 0)));
    return OP(g, SpvOpIAdd, uint, number, column);
}

void gen_clear_outputs(gen *g) {
    assay_id outputs[] = {g->int_sink, g->float_sink, g->io.position};
    for (uint32_t i = 0; i < ASSAY_COUNT(outputs) && outputs[i]; i++)
        EMIT(g, code, SpvOpStore, outputs[i],
             INTERN(g, SpvOpConstantNull, gen_pointee(g, outputs[i])));
}

void gen_reach_outputs(gen *g, bool is_entry) {
    g->invocation = invocation_number(g);
    g->int_sink = g->io.int_outputs;
    g->float_sink = g->io.float_outputs;
    if (g->stage == ASSAY_GEN_TESSELLATION_CONTROL) {
        g->int_sink = gen_element(g, g->int_sink, g->invocation);
        g->float_sink = gen_element(g, g->float_sink, g->invocation);
    }
    if (g->int_sink) {
        if (is_entry) gen_clear_outputs(g);
        return;
    }
    assay_id results = g->io.bound[BINDING_RESULTS];
    assay_id part = results ? gen_own_element(g, results) : g->io.incoming;
    g->int_sink = gen_member(g, part, 0);
    g->float_sink = HAS(g, FLOATS) ? gen_member(g, part, 1) : ASSAY_NO_ID;
    if (results) g->scratch = gen_member(g, part, 2);
    if (g->io.results_again)
        g->scratch_again = gen_member(g, gen_own_element(g, g->io.results_again), 2);
}
