/* Sampling, fetching, reading, writing and querying images. */
#include "verifier.h"

typedef struct image {
    const id_facts *sampled_type;
    uint32_t dim, plane; /* the number of coordinates within a layer */
    bool is_arrayed, is_multisampled;
} image;

unsigned assay_image_access(uint32_t opcode) {
    static const struct {
        uint16_t opcode, access;
    } rows[] = {
        {SpvOpImageSampleImplicitLod, IMAGE_SAMPLED | IMAGE_IMPLICIT},
        {SpvOpImageSampleExplicitLod, IMAGE_SAMPLED | IMAGE_EXPLICIT},
        {SpvOpImageFetch, IMAGE_FETCH},
        {SpvOpImageRead, IMAGE_STORAGE},
        {SpvOpImageWrite, IMAGE_STORAGE},
        {SpvOpImageSampleDrefImplicitLod, IMAGE_SAMPLED | IMAGE_IMPLICIT | IMAGE_DREF},
        {SpvOpImageSampleDrefExplicitLod, IMAGE_SAMPLED | IMAGE_EXPLICIT | IMAGE_DREF},
        {SpvOpImageSampleProjImplicitLod, IMAGE_SAMPLED | IMAGE_IMPLICIT | IMAGE_PROJ},
        {SpvOpImageSampleProjExplicitLod, IMAGE_SAMPLED | IMAGE_EXPLICIT | IMAGE_PROJ},
        {SpvOpImageSampleProjDrefImplicitLod,
         IMAGE_SAMPLED | IMAGE_IMPLICIT | IMAGE_PROJ | IMAGE_DREF},
        {SpvOpImageSampleProjDrefExplicitLod,
         IMAGE_SAMPLED | IMAGE_EXPLICIT | IMAGE_PROJ | IMAGE_DREF},
        {SpvOpImageGather, IMAGE_SAMPLED | IMAGE_GATHER},
        {SpvOpImageDrefGather, IMAGE_SAMPLED | IMAGE_GATHER | IMAGE_DREF},
    };
    uint32_t dense = assay_op(opcode)->base;
    for (size_t i = 0; i < ASSAY_COUNT(rows); i++)
        if (rows[i].opcode == (dense ? dense : opcode))
            return rows[i].access | (dense ? IMAGE_SPARSE : 0);
    return 0;
}

static image image_operand(verifier *v, const assay_inst *inst, bool is_sampled) {
    const id_facts *type = operand_type(v, inst, 0);
    REQUIRE_TYPES(v, type->opcode == (is_sampled ? SpvOpTypeSampledImage : SpvOpTypeImage),
                  "%s is not %s", id_text(v, assay_word(inst, 0)),
                  is_sampled ? "a sampled image" : "an image");
    if (is_sampled) type = type_part(v, type, 0);
    uint32_t dim = type_word(v, type, 1);
    uint32_t plane = dim == SpvDim1D || dim == SpvDimBuffer ? 1
                     : dim == SpvDim3D || dim == SpvDimCube ? 3
                                                            : 2;
    return (image){type_part(v, type, 0), dim, plane, type_word(v, type, 3), type_word(v, type, 4)};
}

static void require_operand(verifier *v, const assay_inst *inst, uint32_t i, unsigned family,
                            uint32_t least, uint32_t most, const char *role) {
    const id_facts *type = operand_type(v, inst, i);
    REQUIRE_TYPES(v, type->family & family && type->lanes >= least && type->lanes <= most,
                  "the %s needs %u %s component%s", role, least,
                  family == FAMILY_INT ? "integer" : "float", least == 1 ? "" : "s");
}

static void require_constant_offset(verifier *v, const assay_inst *inst, uint32_t i) {
    REQUIRE_TYPES(v, is_constant_like(v, assay_word(inst, i)) || v->before_legalization,
                  "the offset is not a constant");
}

static void check_offsets(verifier *v, const assay_inst *inst, uint32_t i) {
    const id_facts *type = operand_type(v, inst, i);
    REQUIRE_TYPES(v,
                  type->opcode == SpvOpTypeArray && assay_element_count(v->m, type->type) == 4 &&
                      type_part(v, type, 0)->family & FAMILY_INT &&
                      type_part(v, type, 0)->lanes == 2,
                  "the offsets are not an array of four pairs of integers");
}

static void check_image_operands(verifier *v, const assay_inst *inst, uint32_t at, unsigned access,
                                 const image *img) {
    uint32_t mask = at < inst->count ? assay_word(inst, at++) : 0;
    uint32_t level = mask & (SpvImageOperandsLodMask | SpvImageOperandsGradMask);
    REQUIRE_TYPES(v,
                  !(access & IMAGE_EXPLICIT) || level == SpvImageOperandsLodMask ||
                      level == SpvImageOperandsGradMask,
                  "an explicit level of detail needs one of Lod and Grad");
    REQUIRE_TYPES(v, !(access & IMAGE_IMPLICIT) || !level,
                  "an implicit level of detail takes neither Lod nor Grad");
    if (mask & SpvImageOperandsBiasMask) require_operand(v, inst, at++, FAMILY_FLOAT, 1, 1, "bias");
    if (mask & SpvImageOperandsLodMask)
        require_operand(v, inst, at++, access & IMAGE_SAMPLED ? FAMILY_FLOAT : FAMILY_INT, 1, 1,
                        "level");
    for (int i = 0; i < 2 && mask & SpvImageOperandsGradMask; i++)
        require_operand(v, inst, at++, FAMILY_FLOAT, img->plane, img->plane, "gradient");
    if (mask & SpvImageOperandsConstOffsetMask) {
        require_constant_offset(v, inst, at);
        require_operand(v, inst, at++, FAMILY_INT, img->plane, img->plane, "offset");
    }
    if (mask & SpvImageOperandsOffsetMask)
        require_operand(v, inst, at++, FAMILY_INT, img->plane, img->plane, "offset");
    if (mask & SpvImageOperandsConstOffsetsMask) {
        require_constant_offset(v, inst, at);
        check_offsets(v, inst, at++);
    }
    if (mask & SpvImageOperandsSampleMask) {
        REQUIRE_TYPES(v, img->is_multisampled, "the image has no samples to choose from");
        require_operand(v, inst, at++, FAMILY_INT, 1, 1, "sample");
    }
    if (mask & SpvImageOperandsMinLodMask)
        require_operand(v, inst, at, FAMILY_FLOAT, 1, 1, "least level");
}

static void check_texel(verifier *v, const assay_inst *inst, unsigned access, const image *img) {
    const id_facts *texel = assay_type(inst) ? result_type(v, inst) : operand_type(v, inst, 2);
    if (access & IMAGE_SPARSE) {
        REQUIRE_TYPES(v,
                      texel->opcode == SpvOpTypeStruct &&
                          assay_def(v->m, texel->type)->count == 2 &&
                          is_scalar(type_part(v, texel, 0), FAMILY_INT),
                      "the result is not a struct of a residency code and a texel");
        texel = type_part(v, texel, 1);
    }
    uint32_t lanes = access & IMAGE_DREF && !(access & IMAGE_GATHER) ? 1 : 4;
    bool fits =
        access & IMAGE_STORAGE ? texel->lanes >= 1 && texel->lanes <= 4 : texel->lanes == lanes;
    REQUIRE_TYPES(v, texel->family & FAMILY_NUMBER && fits,
                  "the texel is no number, or has the wrong component count");
    REQUIRE_TYPES(
        v, img->sampled_type->opcode == SpvOpTypeVoid || texel->scalar == img->sampled_type->type,
        "the texel's components are not of the image's sampled type");
}

static void check_access(verifier *v, const assay_inst *inst, unsigned access) {
    image img = image_operand(v, inst, access & IMAGE_SAMPLED);
    check_texel(v, inst, access, &img);
    /* A cube's storage is addressed by face and layer in one coordinate. */
    bool has_layer = img.is_arrayed && !(access & IMAGE_STORAGE && img.dim == SpvDimCube);
    unsigned family = access & IMAGE_SAMPLED ? FAMILY_FLOAT : FAMILY_INT;
    if (!v->is_shader || access & IMAGE_STORAGE || inst->opcode == SpvOpImageSampleExplicitLod)
        family = FAMILY_NUMBER;
    require_operand(v, inst, 1, family, img.plane + has_layer + !!(access & IMAGE_PROJ), MAX_LANES,
                    "coordinate");
    uint32_t at = 2;
    if (access & IMAGE_DREF)
        require_operand(v, inst, at++, FAMILY_FLOAT, 1, 1, "depth reference");
    else if (access & IMAGE_GATHER)
        require_operand(v, inst, at++, FAMILY_INT, 1, 1, "component");
    else if (inst->opcode == SpvOpImageWrite)
        at++;
    check_image_operands(v, inst, at, access, &img);
}

static void check_query(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst);
    bool is_lod = inst->opcode == SpvOpImageQueryLod;
    image img = image_operand(v, inst, is_lod);
    uint32_t lanes = is_lod ? 2 : 1;
    if (inst->opcode == SpvOpImageQuerySize || inst->opcode == SpvOpImageQuerySizeLod)
        lanes = (img.dim == SpvDimCube ? 2 : img.plane) + img.is_arrayed;
    REQUIRE_TYPES(v,
                  result->family & (is_lod ? FAMILY_FLOAT : FAMILY_INT) && result->lanes == lanes,
                  "the result needs %u %s components", lanes, is_lod ? "float" : "integer");
    if (is_lod)
        require_operand(v, inst, 1, v->is_shader ? FAMILY_FLOAT : FAMILY_NUMBER, img.plane,
                        MAX_LANES, "coordinate");
    if (inst->opcode == SpvOpImageQuerySizeLod)
        require_operand(v, inst, 1, FAMILY_INT, 1, 1, "level");
}

/* Whether it holds depth is all that may differ. */
static bool is_same_image(const verifier *v, const id_facts *a, const id_facts *b) {
    for (uint32_t i = 0; i < 7 && a != b; i++)
        if (i != 2 && type_word(v, a, i) != type_word(v, b, i)) return false;
    return true;
}

void assay_verify_image(verifier *v, const assay_inst *inst) {
    const id_facts *result = result_type(v, inst);
    unsigned access = assay_image_access(inst->opcode);
    if (access) {
        check_access(v, inst, access);
    } else if (inst->opcode == SpvOpSampledImage) {
        image_operand(v, inst, false);
        REQUIRE_TYPES(v,
                      result->opcode == SpvOpTypeSampledImage &&
                          is_same_image(v, type_part(v, result, 0), operand_type(v, inst, 0)),
                      "the result is not a sampled image of the image's type");
        REQUIRE_TYPES(v, operand_type(v, inst, 1)->opcode == SpvOpTypeSampler,
                      "%s is not a sampler", id_text(v, assay_word(inst, 1)));
    } else if (inst->opcode == SpvOpImage) {
        image_operand(v, inst, true);
        REQUIRE_TYPES(v, type_part(v, operand_type(v, inst, 0), 0) == result,
                      "the result does not have the sampled image's image type");
    } else if (!is_vendor_opcode(inst->opcode) && inst->opcode != SpvOpImageSparseTexelsResident) {
        check_query(v, inst);
    }
}
