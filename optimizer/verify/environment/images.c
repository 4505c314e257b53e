/* Image types, and the instructions that each sort of image allows. */
#include "environment.h"

/* The operands of OpTypeImage, and the values of its SAMPLED. */
enum { TEXEL, DIM, DEPTH, ARRAYED, MULTISAMPLED, SAMPLED, FORMAT };
enum { WITH_SAMPLER = 1, AS_STORAGE = 2 };

static unsigned family_of_format(uint32_t format) {
    const char *name = assay_name_of(ASSAY_KIND_ImageFormat, format);
    return name[strlen(name) - 1] == 'i' ? FAMILY_INT : FAMILY_FLOAT;
}

void assay_survey_image_type(survey *s, const assay_inst *type) {
    if (type->opcode == SpvOpTypeSampledImage) {
        const assay_inst *image = assay_operand_def(s->m, type, 0);
        EXPECT(s,
               assay_word(image, SAMPLED) != AS_STORAGE &&
                   (assay_word(image, DIM) != SpvDimBuffer || !is_version(s->v, 6)),
               "image-type", 0, "an image of this type takes no sampler"); /* 06671 */
        return;
    }
    const id_facts *texel = &s->v->facts[assay_word(type, TEXEL)];
    uint32_t sampled = assay_word(type, SAMPLED), format = assay_word(type, FORMAT);
    bool is_wide = texel->width == 64 && texel->family & FAMILY_INT;
    EXPECT(s, texel->width == 32 || is_wide, "image-type", 1,
           "a texel is of 32-bit numbers or 64-bit integers");                    /* 04656 */
    EXPECT(s, sampled, "image-type", 2, "an image is either sampled or storage"); /* 04657 */
    EXPECT(s, format == SpvImageFormatUnknown || texel->family & family_of_format(format),
           "image-type", 3, "the format does not match the sampled type"); /* 04965 */
    EXPECT(s, assay_word(type, DIM) != SpvDimRect, "not-in-vulkan", 2, "Vulkan has no Rect images");
    if (is_wide) expect_capability(s, SpvCapabilityInt64ImageEXT, "a texel of 64 bits");
    if (assay_word(type, DIM) == SpvDimSubpassData)
        EXPECT(s,
               sampled == AS_STORAGE && !assay_word(type, ARRAYED) &&
                   format == SpvImageFormatUnknown,
               "image-type", 4, "subpass data has no sampler, layers or format"); /* 06214 */
    else if (assay_word(type, MULTISAMPLED) && sampled == AS_STORAGE)
        expect_capability(s, SpvCapabilityStorageImageMultisample, "the type");
}

void assay_survey_handle_load(survey *s, const assay_inst *load) {
    const id_facts *type = type_of(s, load->id);
    if (!(type->holds & HOLDS_HANDLE) || is_array(type) || type->opcode == SpvOpTypeStruct) return;
    assay_foreach_use (use, s->m, load->id) {
        if (use->user->block == load->block || assay_set_is_non_semantic(use->user->set)) continue;
        /* Legalization goes by way of phis of images, which are allowed until it ends. */
        if (s->v->before_legalization && use->user->opcode == SpvOpPhi) continue;
        s->inst = use->user;
        assay_note_breach(s, "image-load", 0, "%s is not loaded in the block that uses it",
                          id_text(s->v, load->id));
    }
    s->inst = load;
}

static void check_storage_access(survey *s, const assay_inst *inst, const assay_inst *image) {
    uint32_t dim = assay_word(image, DIM);
    bool is_write = inst->opcode == SpvOpImageWrite, is_arrayed = assay_word(image, ARRAYED);
    EXPECT(s, assay_word(image, SAMPLED) != WITH_SAMPLER && !(is_write && dim == SpvDimSubpassData),
           "image-use", 0, "the image is not for storage");
    EXPECT(s, inst->opcode != SpvOpImageRead || type_of(s, inst->id)->lanes == 4, "image-use", 1,
           "a read gives four components"); /* 04780 */
    if (dim == SpvDim1D) expect_capability(s, SpvCapabilityImage1D, "the image");
    if (dim == SpvDimBuffer) expect_capability(s, SpvCapabilityImageBuffer, "the image");
    if (dim == SpvDimCube && is_arrayed)
        expect_capability(s, SpvCapabilityImageCubeArray, "the image");
    if (assay_word(image, MULTISAMPLED) && is_arrayed)
        expect_capability(s, SpvCapabilityImageMSArray, "the image");
    if (assay_word(image, FORMAT) == SpvImageFormatUnknown && dim < SpvDimSubpassData)
        expect_capability(s,
                          is_write ? SpvCapabilityStorageImageWriteWithoutFormat
                                   : SpvCapabilityStorageImageReadWithoutFormat,
                          "an image without a format");
}

static bool has_levels(const assay_inst *image) {
    return assay_word(image, DIM) <= SpvDimCube && !assay_word(image, MULTISAMPLED);
}

static void check_operands(survey *s, const assay_inst *inst, const assay_inst *image,
                           unsigned access) {
    const uint32_t offsets = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask |
                             SpvImageOperandsConstOffsetsMask;
    const uint32_t levels = SpvImageOperandsBiasMask | SpvImageOperandsLodMask |
                            SpvImageOperandsGradMask | SpvImageOperandsMinLodMask;
    const uint32_t extensions = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask;
    const uint32_t available = SpvImageOperandsMakeTexelAvailableMask,
                   visible = SpvImageOperandsMakeTexelVisibleMask;
    uint32_t mask = 0;
    for (uint32_t i = 0; i < inst->count; i++)
        if (inst->operands[i].kind == ASSAY_KIND_ImageOperands) mask = assay_word(inst, i);
    uint32_t offset = mask & offsets;
    const struct {
        bool holds;
        const char *rule;
    } rules[] = {
        {!assay_word(image, MULTISAMPLED) || mask & SpvImageOperandsSampleMask,
         "a multisampled image needs Sample"},
        {!(mask & levels) || has_levels(image), "the image has no levels"},
        {!(mask & SpvImageOperandsBiasMask) || access & (IMAGE_IMPLICIT | IMAGE_GATHER),
         "Bias needs an implicit level"},
        {!(mask & SpvImageOperandsLodMask) || access & (IMAGE_EXPLICIT | IMAGE_FETCH),
         "the instruction takes no Lod"},
        {!(mask & SpvImageOperandsGradMask) || access & IMAGE_EXPLICIT,
         "the instruction takes no Grad"},
        {!(mask & SpvImageOperandsMinLodMask) || access & IMAGE_IMPLICIT ||
             mask & SpvImageOperandsGradMask,
         "MinLod needs an implicit level or Grad"},
        {!(offset & (offset - 1)), "there is more than one offset"},
        {!offset || assay_word(image, DIM) != SpvDimCube, "a cube takes no offset"},
        {!(offset & ~(uint32_t)SpvImageOperandsConstOffsetMask) || access & IMAGE_GATHER,
         "only a gather takes Offset or ConstOffsets"}, /* 04663 */
        {!(mask & (inst->id ? available : visible)),
         "a read makes nothing available, and a write makes nothing visible"},
        {!(mask & (available | visible)) || mask & SpvImageOperandsNonPrivateTexelMask,
         "making a texel available or visible needs NonPrivateTexel"},
        {(mask & extensions) != extensions, "SignExtend and ZeroExtend exclude each other"},
    };
    for (uint32_t i = 0; i < ASSAY_COUNT(rules); i++)
        EXPECT(s, rules[i].holds, "image-operand", i, "%s", rules[i].rule);
}

static void check_sampling(survey *s, const assay_inst *inst, const assay_inst *image,
                           unsigned access) {
    uint32_t dim = assay_word(image, DIM);
    EXPECT(s, !assay_word(image, MULTISAMPLED), "image-use", 2,
           "a multisampled image cannot be sampled");
    EXPECT(s, !(access & IMAGE_DREF) || dim != SpvDim3D, "image-use", 3,
           "a 3D image has no depth to compare"); /* 04777 */
    EXPECT(s, !(access & IMAGE_PROJ) || (dim != SpvDimCube && !assay_word(image, ARRAYED)),
           "image-use", 4, "a cube or an array cannot be projected");
    if (!(access & IMAGE_GATHER)) return;
    EXPECT(s, dim == SpvDim2D || dim == SpvDimCube || dim == SpvDimRect, "image-use", 5,
           "only a 2D image or a cube can be gathered");
    EXPECT(s, access & IMAGE_DREF || is_constant_like(s->v, assay_word(inst, 2)), "image-use", 6,
           "the component to gather is not a constant"); /* 04664 */
}

static bool answers_query(const assay_inst *image, uint32_t query) {
    bool is_mipmapped = has_levels(image) && assay_word(image, SAMPLED) == WITH_SAMPLER;
    switch (query) {
    case SpvOpImageQuerySize: return !is_mipmapped;
    case SpvOpImageQuerySamples: return assay_word(image, MULTISAMPLED);
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQueryLevels:
    case SpvOpImageQueryLod: return is_mipmapped; /* 04659 */
    default: return true;
    }
}

void assay_survey_image(survey *s, const assay_inst *inst) {
    if (is_vendor_opcode(inst->opcode)) return;
    const id_facts *type = type_of(s, assay_word(inst, 0));
    if (type->opcode == SpvOpTypeSampledImage) type = type_part(s->v, type, 0);
    if (type->opcode != SpvOpTypeImage) return;
    const assay_inst *image = assay_def(s->m, type->type);
    unsigned access = assay_image_access(inst->opcode);
    EXPECT(s, answers_query(image, inst->opcode), "image-use", inst->opcode,
           "the image cannot answer this query");
    if (access) check_operands(s, inst, image, access);
    if (access & IMAGE_SAMPLED) check_sampling(s, inst, image, access);
    if (access & IMAGE_STORAGE) check_storage_access(s, inst, image);
    if (access & IMAGE_FETCH)
        EXPECT(s, assay_word(image, DIM) != SpvDimCube && assay_word(image, SAMPLED) != AS_STORAGE,
               "image-use", 7, "a cube or a storage image cannot be fetched from");
}
