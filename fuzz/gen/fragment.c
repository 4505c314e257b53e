/* What only fragment shaders have: derivatives, helper invocations, interlocks and samples. */
#include "gen.h"

static assay_id varying_component(gen *g) {
    return gen_load(g, gen_member(g, g->io.varying, gen_below(g, 4)));
}

static assay_id derive(gen *g, const gen_bait *bait) {
    return OP(g, bait->opcode, g->float_type, bait->operands[0]);
}

/* Only a fine derivative says which pixels it takes, so the others get an affine operand. */
void gen_derivative(gen *g) {
    bool is_fine = gen_chance(g, 35);
    uint32_t opcode = is_fine ? ONE_OF(g, SpvOpDPdxFine, SpvOpDPdyFine, SpvOpFwidthFine)
                              : ONE_OF(g, SpvOpDPdx, SpvOpDPdy, SpvOpFwidth, SpvOpDPdx,
                                       SpvOpDPdxCoarse, SpvOpDPdyCoarse, SpvOpFwidthCoarse);
    if (opcode != SpvOpDPdx && opcode != SpvOpDPdy && opcode != SpvOpFwidth)
        gen_capability(g, SpvCapabilityDerivativeControl);
    assay_id factor = is_fine ? gen_value(g, g->float_type) : gen_load_input(g, true);
    gen_bait bait = {derive,
                     opcode,
                     {OP(g, SpvOpFMul, g->float_type, varying_component(g), factor)},
                     .needs_company = true};
    if (gen_chance(g, 70))
        gen_tempt(g, &bait);
    else
        gen_offer(g, derive(g, &bait));
}

static assay_id is_helper(gen *g) {
    if (g->minor_version < 6) return OP(g, SpvOpIsHelperInvocationEXT, g->bool_type);
    uint32_t known = g->ids.count;
    assay_id variable = gen_built_in(g, g->bool_type, SpvBuiltInHelperInvocation);
    if (HAS(g, VULKAN_MEMORY_MODEL))
        return OP(g, SpvOpLoad, g->bool_type, variable, SpvMemoryAccessVolatileMask);
    if (variable >= known) DECORATE(g, variable, SpvDecorationVolatile);
    return gen_load(g, variable);
}

/* A helper's outputs do not count, so only its neighbours' derivatives can show that it is one. */
void gen_demote(gen *g) {
    gen_core_capability(g, SpvCapabilityDemoteToHelperInvocation, 6,
                        "SPV_EXT_demote_to_helper_invocation");
    assay_id before = is_helper(g),
             chosen = gen_masked(
                 g, OP(g, SpvOpIAdd, g->uint_type, gen_uniform_word(g), g->invocation), 3);
    gen_if selection =
        gen_begin_if(g, OP(g, SpvOpIEqual, g->bool_type, chosen, gen_uint(g, 1)), false);
    EMIT(g, code, SpvOpDemoteToHelperInvocation);
    gen_end_if(g, &selection);
    assay_id changed = OP(g, SpvOpLogicalNotEqual, g->bool_type, before, is_helper(g));
    if (!HAS(g, DERIVATIVES) || !g->uniform) {
        gen_offer(g, changed);
        return;
    }
    gen_capability(g, SpvCapabilityDerivativeControl);
    gen_observe(g, OP(g, SpvOpDPdxFine, g->float_type, gen_convert(g, g->float_type, changed)));
}

/* Once in a module, around an update of the pixel's own word. */
void gen_interlock(gen *g) {
    enum { MAX_WIDTH = 1 << 14 };
    g->io.has_interlock = true;
    gen_capability(g, SpvCapabilityFragmentShaderPixelInterlockEXT);
    gen_extension(g, "SPV_EXT_fragment_shader_interlock");
    MODE(g, ONE_OF(g, SpvExecutionModePixelInterlockOrderedEXT,
                   SpvExecutionModePixelInterlockUnorderedEXT));
    assay_id uint = g->uint_type,
             pixels = gen_storage_buffer(g, gen_array_type(g, uint, 0, 4), BINDING_PIXELS);
    gen_make_coherent(g, pixels);
    assay_id position = gen_built_in(g, gen_vector_type(g, g->float_type, 4), SpvBuiltInFragCoord),
             along[2];
    for (uint32_t i = 0; i < 2; i++)
        along[i] = OP(g, SpvOpConvertFToU, uint, gen_load(g, gen_member(g, position, i)));
    assay_id index =
        OP(g, SpvOpIAdd, uint, OP(g, SpvOpIMul, uint, along[1], gen_uint(g, MAX_WIDTH)), along[0]);
    assay_id pixel = gen_element(g, gen_member(g, pixels, 0), index), paint = gen_value(g, uint);
    EMIT(g, code, SpvOpBeginInvocationInterlockEXT);
    assay_id under = gen_load_coherent(g, pixel);
    if (gen_chance(g, 70))
        gen_store_coherent(g, pixel,
                           gen_chance(g, 50) ? paint : OP(g, SpvOpIAdd, uint, under, paint));
    EMIT(g, code, SpvOpEndInvocationInterlockEXT);
    /* A helper reads what it likes. */
    gen_if selection = gen_begin_if(g, gen_value(g, g->bool_type), false);
    gen_output_int(g, under);
    gen_end_if(g, &selection);
}

/* An input that nothing reads, and that still makes the shader run for each sample. */
void gen_declare_sample_shading(gen *g) {
    gen_capability(g, SpvCapabilitySampleRateShading);
    assay_id vec2 = gen_vector_type(g, g->float_type, 2);
    switch (gen_below(g, 4)) {
    case 0: gen_built_in(g, vec2, SpvBuiltInSamplePosition); break;
    case 1:
        DECORATE(g, gen_built_in(g, g->uint_type, SpvBuiltInSampleId), SpvDecorationFlat);
        break;
    case 2:
        DECORATE(g, gen_stage_variable(g, SpvStorageClassInput, vec2, SpvDecorationLocation, 2),
                 SpvDecorationSample);
        break;
    default: {
        assay_id block = GLOBAL(g, SpvOpTypeStruct, 0, vec2);
        DECORATE(g, block, SpvDecorationBlock);
        EMIT(g, annotations, SpvOpMemberDecorate, block, 0, SpvDecorationBuiltIn,
             SpvBuiltInSamplePosition);
        gen_global_variable(g, SpvStorageClassInput, block, ASSAY_NO_ID);
    }
    }
}

void gen_interpolation(gen *g) {
    gen_capability(g, SpvCapabilityInterpolationFunction);
    assay_id type = gen_pointee(g, g->io.varying);
    assay_id offset = gen_float(g, gen_vector_type(g, g->float_type, 2), 0.25);
    switch (gen_below(g, 3)) {
    case 0: gen_offer(g, GLSL(g, type, GLSLstd450InterpolateAtCentroid, g->io.varying)); break;
    case 1:
        gen_offer(g, GLSL(g, type, GLSLstd450InterpolateAtSample, g->io.varying, gen_uint(g, 0)));
        break;
    default: gen_offer(g, GLSL(g, type, GLSLstd450InterpolateAtOffset, g->io.varying, offset));
    }
}
