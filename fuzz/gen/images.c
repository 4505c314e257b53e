/* Sampled images of at least 2 by 2 texels, and storage images with a texel for each invocation. */
#include "gen.h"

static assay_id vector(gen *g, assay_id scalar, uint32_t lanes) {
    return gen_vector_type(g, scalar, lanes);
}

static assay_id image_type(gen *g, bool is_depth) {
    return INTERN(g, SpvOpTypeImage, 0, g->float_type, SpvDim2D, is_depth, 0, 0, 1,
                  SpvImageFormatUnknown);
}

static assay_id sampled_type(gen *g, bool is_depth) {
    return INTERN(g, SpvOpTypeSampledImage, 0, image_type(g, is_depth));
}

static assay_id handle(gen *g, assay_id type, gen_binding binding) {
    return g->io.bound[binding] ? g->io.bound[binding]
                                : gen_resource(g, SpvStorageClassUniformConstant, type, binding);
}

assay_id gen_combined_images(gen *g) {
    if (g->io.bound[BINDING_COMBINED]) return g->io.bound[BINDING_COMBINED];
    return handle(g, gen_array_type(g, sampled_type(g, false), 2, 0), BINDING_COMBINED);
}

assay_id gen_storage_image(gen *g, gen_binding binding) {
    return handle(
        g, INTERN(g, SpvOpTypeImage, 0, g->uint_type, SpvDim2D, 0, 0, 0, 2, SpvImageFormatR32ui),
        binding);
}

static assay_id texel_place(gen *g, assay_id x) {
    return OP(g, SpvOpCompositeConstruct, vector(g, g->uint_type, 2), x, gen_uint(g, 0));
}

assay_id gen_read_texel(gen *g, assay_id image, assay_id x) {
    assay_id texel =
        OP(g, SpvOpImageRead, vector(g, g->uint_type, 4), gen_load(g, image), texel_place(g, x));
    return OP(g, SpvOpCompositeExtract, g->uint_type, texel, 0);
}

void gen_write_texel(gen *g, assay_id image, assay_id x, assay_id word) {
    assay_id texel =
        OP(g, SpvOpCompositeConstruct, vector(g, g->uint_type, 4), word, word, word, word);
    EMIT(g, code, SpvOpImageWrite, gen_load(g, image), texel_place(g, x), texel);
}

static void storage_image_statement(gen *g) {
    assay_id uint = g->uint_type, image = gen_storage_image(g, BINDING_STORAGE_IMAGE);
    if (gen_chance(g, 50)) gen_offer(g, gen_read_texel(g, image, g->invocation));
    if (HAS(g, ATOMICS) && gen_chance(g, 40)) {
        assay_id texel =
            OP(g, SpvOpImageTexelPointer, gen_pointer_type(g, SpvStorageClassImage, uint), image,
               texel_place(g, g->invocation), gen_uint(g, 0));
        gen_offer(g, OP(g, SpvOpAtomicIAdd, uint, texel, gen_uint(g, SpvScopeWorkgroup),
                        gen_uint(g, 0), gen_value(g, uint)));
    } else {
        gen_write_texel(g, image, g->invocation, gen_value(g, uint));
    }
    gen_offer(g, gen_read_texel(g, image, g->invocation));
}

/* A handle is loaded in the block that uses it. */
static assay_id sampled_image(gen *g, bool is_combined) {
    if (is_combined) return gen_load(g, gen_member(g, gen_combined_images(g), 1));
    return OP(g, SpvOpSampledImage, sampled_type(g, false),
              gen_load(g, handle(g, image_type(g, false), BINDING_IMAGE)),
              gen_load(g, handle(g, INTERN(g, SpvOpTypeSampler, 0), BINDING_SAMPLER)));
}

static assay_id channel(gen *g, assay_id texel) {
    return OP(g, SpvOpCompositeExtract, gen_info(g, gen_type_of(g, texel))->scalar, texel,
              gen_below(g, 2));
}

enum { PLACE, IS_COMBINED, LEVEL }; /* the bait's operands */

static assay_id plain_texel(gen *g, const gen_bait *bait) {
    assay_id vec4 = vector(g, g->float_type, 4),
             image = sampled_image(g, bait->operands[IS_COMBINED]);
    assay_id place = bait->operands[PLACE];
    if (bait->opcode == SpvOpImageSampleImplicitLod) return OP(g, bait->opcode, vec4, image, place);
    if (bait->opcode == SpvOpImageFetch) image = OP(g, SpvOpImage, image_type(g, false), image);
    return OP(g, bait->opcode, vec4, image, place, SpvImageOperandsLodMask, bait->operands[LEVEL]);
}

static assay_id plain_channel(gen *g, const gen_bait *bait) {
    return channel(g, plain_texel(g, bait));
}

static bool has_quads(const gen *g) { return g->stage == ASSAY_GEN_FRAGMENT && g->uniform; }

static assay_id coordinates(gen *g) {
    assay_id vec2 = vector(g, g->float_type, 2);
    if (g->stage != ASSAY_GEN_FRAGMENT || gen_chance(g, 40)) return gen_value(g, vec2);
    assay_id varying = gen_load(g, g->io.varying);
    return OP(g, SpvOpVectorShuffle, vec2, varying, varying, 0, 1);
}

void gen_image_statement(gen *g) {
    if (g->io.group_size && gen_chance(g, 40)) {
        storage_image_statement(g);
        return;
    }
    gen_bait bait = {plain_channel, .operands[IS_COMBINED] = gen_chance(g, 50)};
    if (gen_chance(g, 25)) {
        assay_id uvec2 = vector(g, g->uint_type, 2);
        bait.opcode = SpvOpImageFetch;
        bait.operands[PLACE] =
            OP(g, SpvOpBitwiseAnd, uvec2, gen_value(g, uvec2), gen_int(g, uvec2, 1));
        bait.operands[LEVEL] = gen_uint(g, 0);
    } else {
        bait.needs_company = has_quads(g);
        bait.opcode =
            bait.needs_company ? SpvOpImageSampleImplicitLod : SpvOpImageSampleExplicitLod;
        bait.operands[PLACE] = coordinates(g);
        bait.operands[LEVEL] = gen_value(g, g->float_type);
    }
    if (gen_chance(g, 50))
        gen_tempt(g, &bait);
    else
        gen_offer(g, plain_texel(g, &bait));
}

static assay_id query(gen *g) {
    gen_capability(g, SpvCapabilityImageQuery);
    assay_id uint = g->uint_type, uvec2 = vector(g, uint, 2);
    if (has_quads(g) && gen_chance(g, 50)) {
        assay_id place = coordinates(g);
        return OP(g, SpvOpImageQueryLod, vector(g, g->float_type, 2), sampled_image(g, true),
                  place);
    }
    assay_id image = gen_load(g, handle(g, image_type(g, false), BINDING_IMAGE));
    return gen_chance(g, 50) ? OP(g, SpvOpImageQueryLevels, uint, image)
                             : OP(g, SpvOpImageQuerySizeLod, uvec2, image, gen_uint(g, 0));
}

static assay_id gather(gen *g) {
    assay_id vec4 = vector(g, g->float_type, 4), place = coordinates(g);
    if (gen_chance(g, 60))
        return OP(g, SpvOpImageGather, vec4, sampled_image(g, false), place,
                  gen_uint(g, gen_below(g, 4)));
    assay_id reference = gen_value(g, g->float_type);
    return OP(g, SpvOpImageDrefGather, vec4,
              gen_load(g, handle(g, sampled_type(g, true), BINDING_DEPTH)), place, reference);
}

static assay_id sample(gen *g) {
    static const uint32_t opcodes[2][2][2] = {
        /* by projection, comparison and implicit level */
        {{SpvOpImageSampleExplicitLod, SpvOpImageSampleImplicitLod},
         {SpvOpImageSampleDrefExplicitLod, SpvOpImageSampleDrefImplicitLod}},
        {{SpvOpImageSampleProjExplicitLod, SpvOpImageSampleProjImplicitLod},
         {SpvOpImageSampleProjDrefExplicitLod, SpvOpImageSampleProjDrefImplicitLod}}};
    bool projects = gen_chance(g, 40), compares = gen_chance(g, 40), is_implicit = has_quads(g);
    assay_id real = g->float_type, vec2 = vector(g, real, 2), place = coordinates(g);
    if (projects)
        place =
            OP(g, SpvOpCompositeConstruct, vector(g, real, 3), place, gen_positive_float(g, real));
    uint32_t words[10] = {opcodes[projects][compares][is_implicit],
                          compares ? real : vector(g, real, 4), 0, place},
             count = 4;
    if (compares) words[count++] = gen_value(g, real);
    uint32_t level = is_implicit ? SpvImageOperandsBiasMask
                                 : ONE_OF(g, SpvImageOperandsLodMask, SpvImageOperandsGradMask);
    words[count++] = level | SpvImageOperandsConstOffsetMask;
    if (level == SpvImageOperandsGradMask) words[count++] = gen_value(g, vec2);
    words[count++] = gen_value(g, level == SpvImageOperandsGradMask ? vec2 : real);
    words[count++] = gen_int(g, vector(g, gen_int_type(g, 32, true), 2), gen_below(g, 3) - 1ull);
    words[2] = compares ? gen_load(g, handle(g, sampled_type(g, true), BINDING_DEPTH))
                        : sampled_image(g, gen_chance(g, 50));
    return gen_define(g, &g->code, words, count);
}

void gen_image_with_operands(gen *g) {
    uint32_t choice = gen_below(g, 5);
    gen_offer(g, choice == 0 ? query(g) : choice == 1 ? gather(g) : sample(g));
}
