/* Removes capabilities that nothing needs, and the extensions that only they needed. The grammar
 * tells what each instruction and operand needs; the rules that it cannot express are here. A
 * capability whose rules are not all known stays. */
#include "declarations.h"

static const uint32_t trimmable[] = {
    /* The grammar names all that needs these. */
    SpvCapabilityClipDistance, SpvCapabilityCullDistance, SpvCapabilityDemoteToHelperInvocation,
    SpvCapabilityDerivativeControl, SpvCapabilityDeviceGroup, SpvCapabilityDrawParameters,
    SpvCapabilityFragmentBarycentricKHR, SpvCapabilityFragmentShaderPixelInterlockEXT,
    SpvCapabilityFragmentShaderSampleInterlockEXT,
    SpvCapabilityFragmentShaderShadingRateInterlockEXT, SpvCapabilityFragmentShadingRateKHR,
    SpvCapabilityGeometry, SpvCapabilityGeometryStreams, SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot, SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformPartitionedNV, SpvCapabilityGroupNonUniformQuad,
    SpvCapabilityGroupNonUniformShuffle, SpvCapabilityGroupNonUniformShuffleRelative,
    SpvCapabilityGroupNonUniformVote, SpvCapabilityGroups, SpvCapabilityImageGatherExtended,
    SpvCapabilityImageQuery, SpvCapabilityInputAttachment, SpvCapabilityInterpolationFunction,
    SpvCapabilityMinLod, SpvCapabilityMultiView, SpvCapabilityPhysicalStorageBufferAddresses,
    SpvCapabilityRayQueryKHR, SpvCapabilityRayTracingKHR, SpvCapabilitySampleRateShading,
    SpvCapabilityShaderClockKHR, SpvCapabilityShaderNonUniform, SpvCapabilitySparseResidency,
    SpvCapabilityStencilExportEXT, SpvCapabilityStorageImageExtendedFormats,
    SpvCapabilityTessellation, SpvCapabilityTransformFeedback,
    /* These have rules below. */
    SpvCapabilityFloat16, SpvCapabilityFloat64, SpvCapabilityImage1D, SpvCapabilityImageBuffer,
    SpvCapabilityImageCubeArray, SpvCapabilityImageMSArray, SpvCapabilityInt16, SpvCapabilityInt64,
    SpvCapabilityInt64Atomics, SpvCapabilityInt8, SpvCapabilityLinkage, SpvCapabilitySampled1D,
    SpvCapabilitySampledBuffer, SpvCapabilitySampledCubeArray,
    SpvCapabilityStorageBuffer16BitAccess, SpvCapabilityStorageBuffer8BitAccess,
    SpvCapabilityStorageImageMultisample, SpvCapabilityStorageImageReadWithoutFormat,
    SpvCapabilityStorageImageWriteWithoutFormat, SpvCapabilityStorageInputOutput16,
    SpvCapabilityStoragePushConstant16, SpvCapabilityStoragePushConstant8,
    SpvCapabilityUniformAndStorageBuffer16BitAccess,
    SpvCapabilityUniformAndStorageBuffer8BitAccess};

typedef struct needs {
    assay_arena *arena;
    assay_module *module;
    assay_map capabilities;
    assay_map extensions; /* by the hash of the name */
    assay_map widths;     /* by type: the widths of all the scalars in it, ORed */
} needs;

static bool is_trimmable(uint32_t capability) {
    for (size_t i = 0; i < ASSAY_COUNT(trimmable); i++)
        if (trimmable[i] == capability) return true;
    return false;
}

static uint64_t name_key(const char *name) { return assay_hash_bytes(0, name, strlen(name)) >> 1; }

static void need(needs *n, uint32_t capability) {
    *assay_map_at(n->arena, &n->capabilities, capability) = true;
}

static void add_extensions(assay_arena *arena, assay_map *set, const assay_entry *entry) {
    for (unsigned i = 0; entry && i < entry->extension_count; i++)
        *assay_map_at(arena, set, name_key(assay_entry_extension(entry, i))) = true;
}

/* Any one of its capabilities would do; all count as needed. */
static void need_entry(needs *n, const assay_entry *entry) {
    for (unsigned i = 0; entry && i < entry->capability_count; i++)
        need(n, assay_entry_capability(entry, i));
    add_extensions(n->arena, &n->extensions, entry);
}

static void need_operand(needs *n, const assay_use *operand) {
    if (operand->kind >= ASSAY_KIND_SetOtherNonSemantic) return;
    unsigned category = assay_grammar_kinds[operand->kind].category;
    if (category == ASSAY_CATEGORY_ENUM)
        need_entry(n, assay_entry_by_number(operand->kind, operand->word));
    for (uint32_t bit = 1; category == ASSAY_CATEGORY_MASK && bit; bit <<= 1)
        if (operand->word & bit) need_entry(n, assay_entry_by_number(operand->kind, bit));
}

/* An untyped pointer may reach any width. */
static void need_for_storage(needs *n, uint32_t storage, uint64_t widths) {
    static const struct {
        uint32_t storage, of_8_bits, of_16_bits;
    } rules[] = {
#define BUFFER SpvCapabilityStorageBuffer8BitAccess, SpvCapabilityStorageBuffer16BitAccess
        {SpvStorageClassStorageBuffer, BUFFER},
        {SpvStorageClassPhysicalStorageBuffer, BUFFER},
        {SpvStorageClassShaderRecordBufferKHR, BUFFER},
        {SpvStorageClassUniform, BUFFER},
#undef BUFFER
        {SpvStorageClassUniform, SpvCapabilityUniformAndStorageBuffer8BitAccess,
         SpvCapabilityUniformAndStorageBuffer16BitAccess},
        {SpvStorageClassPushConstant, SpvCapabilityStoragePushConstant8,
         SpvCapabilityStoragePushConstant16},
        {SpvStorageClassInput, SpvCapabilityInt8, SpvCapabilityStorageInputOutput16},
        {SpvStorageClassOutput, SpvCapabilityInt8, SpvCapabilityStorageInputOutput16},
    };
    for (size_t i = 0; i < ASSAY_COUNT(rules); i++) {
        if (storage != UINT32_MAX && rules[i].storage != storage) continue;
        if (widths & 8) need(n, rules[i].of_8_bits);
        if (widths & 16) need(n, rules[i].of_16_bits);
    }
}

static void need_for_scalar(needs *n, const assay_inst *type) {
    uint32_t width = assay_word(type, 0);
    bool is_int = type->opcode == SpvOpTypeInt;
    *assay_map_at(n->arena, &n->widths, type->id) = width;
    if (width == 32) return;
    uint32_t arithmetic = width == 8    ? SpvCapabilityInt8
                          : width == 16 ? (is_int ? SpvCapabilityInt16 : SpvCapabilityFloat16)
                          : is_int      ? SpvCapabilityInt64
                                        : SpvCapabilityFloat64;
    need(n, arithmetic);
    /* Without that, a storage capability is what allows the type. */
    if (!assay_has_capability(n->module, arithmetic)) need_for_storage(n, UINT32_MAX, width);
}

static void need_for_image(needs *n, const assay_inst *image) {
    uint32_t dim = assay_word(image, 1);
    bool arrayed = assay_word(image, 3), multisampled = assay_word(image, 4);
    bool may_be_storage = assay_word(image, 5) != 1;
    if (dim == SpvDim1D) need(n, SpvCapabilitySampled1D);
    if (dim == SpvDimBuffer) need(n, SpvCapabilitySampledBuffer);
    if (dim == SpvDimCube && arrayed) need(n, SpvCapabilitySampledCubeArray);
    if (assay_bit_width(n->module, assay_word(image, 0)) == 64) need(n, SpvCapabilityInt64Atomics);
    if (!may_be_storage) return;
    if (dim == SpvDim1D) need(n, SpvCapabilityImage1D);
    if (dim == SpvDimBuffer) need(n, SpvCapabilityImageBuffer);
    if (dim == SpvDimCube && arrayed) need(n, SpvCapabilityImageCubeArray);
    if (multisampled) need(n, SpvCapabilityStorageImageMultisample);
    if (multisampled && arrayed) need(n, SpvCapabilityImageMSArray);
}

static void need_for_texel_access(needs *n, const assay_inst *inst, uint32_t capability) {
    const assay_inst *image = assay_def(n->module, assay_type_of(n->module, assay_word(inst, 0)));
    if (assay_word(image, 6) == SpvImageFormatUnknown && assay_word(image, 1) != SpvDimSubpassData)
        need(n, capability);
}

static void need_for_atomic(needs *n, const assay_inst *inst) {
    assay_id type = inst->opcode == SpvOpAtomicStore ? assay_type_of(n->module, assay_word(inst, 3))
                                                     : assay_type(inst);
    if (type && assay_bit_width(n->module, type) == 64) need(n, SpvCapabilityInt64Atomics);
}

static void need_by_rule(needs *n, const assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: need_for_scalar(n, inst); return;
    case SpvOpTypeImage: need_for_image(n, inst); return;
    case SpvOpTypePointer:
        need_for_storage(n, assay_word(inst, 0), assay_map_get(&n->widths, assay_word(inst, 1)));
        return;
    case SpvOpTypeUntypedPointerKHR: need_for_storage(n, assay_word(inst, 0), 8 | 16); return;
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
        need_for_texel_access(n, inst, SpvCapabilityStorageImageReadWithoutFormat);
        return;
    case SpvOpImageWrite:
        need_for_texel_access(n, inst, SpvCapabilityStorageImageWriteWithoutFormat);
        return;
    default: break;
    }
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_ATOMIC) need_for_atomic(n, inst);
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_TYPE_DECLARATION && inst->id) {
        uint64_t widths = 0;
        assay_foreach_id_operand (use, inst) widths |= assay_map_get(&n->widths, use->word);
        *assay_map_at(n->arena, &n->widths, inst->id) = widths;
    }
}

static void need_for_inst(void *user, assay_inst *inst) {
    needs *n = user;
    if (inst->opcode == SpvOpCapability) return;
    need_entry(n, assay_opcode_entry(inst->opcode));
    if (inst->set < ASSAY_KIND_SetOtherNonSemantic)
        need_entry(n, assay_entry_by_number(inst->set, assay_word(inst, 1)));
    for (uint32_t i = 0; i < inst->count; i++) need_operand(n, &inst->operands[i]);
    need_by_rule(n, inst);
}

/* The declared capabilities and all that they imply. */
static assay_words enabled_capabilities(assay_arena *arena, const assay_module *m, assay_map *set) {
    assay_words pending = {0}, enabled = {0};
    assay_foreach_global (inst, m, ASSAY_CAPABILITIES)
        assay_push(arena, &pending, assay_word(inst, 0));
    while (pending.count) {
        uint32_t capability = assay_pop(&pending);
        if ((*assay_map_at(arena, set, capability))++) continue;
        assay_push(arena, &enabled, capability);
        const assay_entry *entry = assay_entry_by_number(ASSAY_KIND_Capability, capability);
        for (unsigned i = 0; entry && i < entry->capability_count; i++)
            assay_push(arena, &pending, assay_entry_capability(entry, i));
    }
    return enabled;
}

static bool is_wanted(const needs *n, uint32_t capability) {
    return !is_trimmable(capability) || assay_map_get(&n->capabilities, capability);
}

static void trim_capabilities(assay_run *run) {
    assay_module *m = run->module;
    needs n = {run->scratch, m};
    assay_walk_insts(m, need_for_inst, &n);
    if (!m->sections[ASSAY_ENTRY_POINTS].first) need(&n, SpvCapabilityLinkage);

    assay_words before = enabled_capabilities(n.arena, m, &(assay_map){0});
    assay_foreach_global (inst, m, ASSAY_CAPABILITIES)
        if (!is_wanted(&n, assay_word(inst, 0))) assay_kill(m, inst);

    /* What a removed capability implied may still be wanted. */
    assay_map enabled = {0}, freed_extensions = {0};
    enabled_capabilities(n.arena, m, &enabled);
    assay_foreach (uint32_t, capability, &before) {
        if (is_wanted(&n, *capability) && !assay_map_get(&enabled, *capability)) {
            assay_add_capability(m, *capability);
            enabled = (assay_map){0};
            enabled_capabilities(n.arena, m, &enabled);
        }
    }
    assay_foreach (uint32_t, capability, &before)
        add_extensions(n.arena,
                       assay_map_get(&enabled, *capability) ? &n.extensions : &freed_extensions,
                       assay_entry_by_number(ASSAY_KIND_Capability, *capability));
    /* An extended instruction set may need the extension that has its name. */
    assay_foreach_global (import, m, ASSAY_IMPORTS)
        *assay_map_at(n.arena, &n.extensions, name_key(assay_operand_string(n.arena, import, 0))) =
            true;
    assay_foreach_global (extension, m, ASSAY_EXTENSIONS) {
        uint64_t key = name_key(assay_operand_string(n.arena, extension, 0));
        if (assay_map_get(&freed_extensions, key) && !assay_map_get(&n.extensions, key))
            assay_kill(m, extension);
    }
}

const assay_pass assay_pass_trim_capabilities = {
    .name = "trim-capabilities",
    .summary = "Remove capabilities that nothing needs, with their extensions",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = trim_capabilities,
};
