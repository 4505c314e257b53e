/* Gathers each id's decorations, and checks what may carry each and which exclude each other. */
#include "environment.h"

enum { CORE_DECORATIONS = 48 };

uint64_t assay_decoration_bit(uint32_t decoration) {
    static const uint16_t later[] = {
        SpvDecorationNoSignedWrap,   SpvDecorationNoUnsignedWrap,  SpvDecorationPerPrimitiveEXT,
        SpvDecorationPerViewNV,      SpvDecorationPerTaskNV,       SpvDecorationPerVertexKHR,
        SpvDecorationNonUniform,     SpvDecorationRestrictPointer, SpvDecorationAliasedPointer,
        SpvDecorationCounterBuffer,  SpvDecorationPassthroughNV,   SpvDecorationExplicitInterpAMD,
        SpvDecorationUserTypeGOOGLE,
    };
    if (decoration < CORE_DECORATIONS) return 1ull << decoration;
    for (unsigned i = 0; i < ASSAY_COUNT(later); i++)
        if (later[i] == decoration) return 1ull << (CORE_DECORATIONS + i);
    return 0;
}

const decorations *assay_decorations_of(const survey *s, assay_id id, int32_t member) {
    static const decorations none;
    const decorations *all = s->decorations[id];
    if (member == ASSAY_NO_MEMBER) return all ? all : &none;
    return all && all->members ? &all->members[member] : &none;
}

static decorations *record_of(survey *s, assay_id id, int32_t member) {
    if (!s->decorations[id]) s->decorations[id] = ASSAY_NEW(s->v->scratch, decorations);
    decorations *all = s->decorations[id];
    if (member == ASSAY_NO_MEMBER) return all;
    if (!all->members)
        all->members = ASSAY_NEW_ARRAY(s->v->scratch, decorations, assay_def(s->m, id)->count);
    return &all->members[member];
}

static uint32_t *value_of(decorations *all, uint32_t decoration) {
    switch (decoration) {
    case SpvDecorationOffset: return &all->offset;
    case SpvDecorationArrayStride: return &all->array_stride;
    case SpvDecorationMatrixStride: return &all->matrix_stride;
    case SpvDecorationLocation: return &all->location;
    case SpvDecorationComponent: return &all->component;
    case SpvDecorationIndex: return &all->index;
    case SpvDecorationBuiltIn: return &all->built_in;
    default: return NULL;
    }
}

static void check_companions(survey *s, const decorations *all, uint32_t added) {
    static const uint16_t rivals[][2] = {
        {SpvDecorationBlock, SpvDecorationBufferBlock},
        {SpvDecorationRowMajor, SpvDecorationColMajor},
        {SpvDecorationRestrict, SpvDecorationAliased},
        {SpvDecorationRestrictPointer, SpvDecorationAliasedPointer},
        {SpvDecorationBuiltIn, SpvDecorationLocation},  /* 04915 */
        {SpvDecorationBuiltIn, SpvDecorationComponent}, /* 04915 */
        {SpvDecorationFPFastMathMode, SpvDecorationNoContraction},
    };
    EXPECT(s, !has(all, added) || added == SpvDecorationFuncParamAttr, "decoration-repeated", added,
           "%s is applied twice", decoration_name(added));
    for (uint32_t i = 0; all->present && i < ASSAY_COUNT(rivals); i++)
        for (unsigned side = 0; side < 2; side++)
            EXPECT(s, added != rivals[i][side] || !has(all, rivals[i][!side]),
                   "decoration-conflict", i, "%s and %s exclude each other",
                   decoration_name(rivals[i][0]), decoration_name(rivals[i][1]));
}

static bool suits_member(uint32_t decoration) {
    switch (decoration) {
    case SpvDecorationAliased:
    case SpvDecorationAliasedPointer:
    case SpvDecorationRestrictPointer:
    case SpvDecorationConstant:
    case SpvDecorationUniform:
    case SpvDecorationIndex:
    case SpvDecorationFPRoundingMode:
    case SpvDecorationFPFastMathMode:
    case SpvDecorationLinkageAttributes:
    case SpvDecorationNoContraction:
    case SpvDecorationInputAttachmentIndex:
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap:
    case SpvDecorationNonUniform: return false;
    default: return true;
    }
}

static bool has_access_to_limit(const survey *s, const assay_inst *target, uint32_t decoration) {
    if (target->opcode != SpvOpVariable) return true;
    uint32_t storage = assay_word(target, 0);
    const id_facts *type = without_arrays(s, data_type(s, target));
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
        return decoration == SpvDecorationNonWritable && is_version(s->v, 4);
    if (storage == SpvStorageClassUniformConstant)
        return type->opcode == SpvOpTypeImage ? type_word(s->v, type, 5) != 1
                                              : is_vendor_opcode(type->opcode);
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer;
}

static bool suits_id(const survey *s, const assay_inst *target, const assay_use *decoration) {
    bool is_value = assay_type(target) && target->opcode != SpvOpFunction;
    switch (decoration->word) {
    case SpvDecorationNonReadable:
    case SpvDecorationNonWritable: return has_access_to_limit(s, target, decoration->word);
    case SpvDecorationRelaxedPrecision: return target->opcode != SpvOpTypeStruct;
    case SpvDecorationUniform:
    case SpvDecorationUniformId: return is_value;
    case SpvDecorationXfbBuffer:
    case SpvDecorationXfbStride:
    case SpvDecorationStream:
        return is_variable(target->opcode) || target->opcode == SpvOpFunctionParameter;
    case SpvDecorationRestrict:
    case SpvDecorationAliased:
    case SpvDecorationVolatile:
    case SpvDecorationCoherent:
        return target->opcode != SpvOpFunctionParameter || is_pointer(type_of(s, target->id));
    case SpvDecorationBuiltIn:
        return is_variable(target->opcode) != (decoration[1].word == SpvBuiltInWorkgroupSize);
    default: return true;
    }
}

/* In a shader it says how a conversion to 16 bits rounds on its way into memory, and no more. */
static void check_rounding_mode(survey *s, const assay_inst *target, uint32_t mode) {
    EXPECT(s, mode == SpvFPRoundingModeRTE || mode == SpvFPRoundingModeRTZ, "rounding-mode", 0,
           "Vulkan rounds only to nearest even and toward zero"); /* 04675 */
    bool is_stored = target->opcode == SpvOpFConvert && type_of(s, target->id)->width == 16;
    assay_foreach_use (use, s->m, target->id) {
        if (!is_stored || assay_set_is_non_semantic(use->user->set)) continue;
        const id_facts *pointer =
            use->user->opcode == SpvOpStore ? type_of(s, assay_word(use->user, 0)) : NULL;
        uint32_t storage = pointer ? type_word(s->v, pointer, 0) : SpvStorageClassFunction;
        is_stored = storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
                    storage == SpvStorageClassPhysicalStorageBuffer ||
                    storage == SpvStorageClassOutput;
    }
    EXPECT(s, is_stored, "rounding-mode", 1,
           "FPRoundingMode is only for an OpFConvert to 16 bits that is only stored, to a buffer "
           "or an output");
}

static void check_in_vulkan(survey *s, const assay_inst *target, const assay_use *decoration) {
    uint32_t number = decoration->word;
    if (number == SpvDecorationFPRoundingMode) check_rounding_mode(s, target, decoration[1].word);
    EXPECT(s, number != SpvDecorationGLSLShared && number != SpvDecorationGLSLPacked,
           "not-in-vulkan", 0, "Vulkan has no %s", decoration_name(number)); /* 04669 */
    EXPECT(s,
           !s->has_vulkan_model ||
               (number != SpvDecorationCoherent && number != SpvDecorationVolatile),
           "memory-model", number, "the Vulkan memory model has no %s decoration",
           decoration_name(number));
    EXPECT(s, number != SpvDecorationBufferBlock || !is_version(s->v, 4), "version", number,
           "BufferBlock ends with SPIR-V 1.3");
}

static void add(survey *s, assay_id id, int32_t member, const assay_use *decoration) {
    const assay_inst *target = assay_def(s->m, id);
    uint32_t number = decoration->word;
    decorations *all = record_of(s, id, member);
    check_companions(s, all, number);
    all->present |= assay_decoration_bit(number);
    uint32_t *value = value_of(all, number);
    if (value) *value = decoration[1].word;
    EXPECT(s, member == ASSAY_NO_MEMBER ? suits_id(s, target, decoration) : suits_member(number),
           "decoration-target", number, "%s cannot decorate %s%s", decoration_name(number),
           member == ASSAY_NO_MEMBER ? "" : "a member of ", id_text(s->v, id));
    if (s->v->is_shader) check_in_vulkan(s, target, decoration);
}

static bool decorates_id(const assay_inst *note) {
    return assay_op_is(note->opcode, ASSAY_OP_DESCRIBES) &&
           !assay_op_is(note->opcode, ASSAY_OP_OF_MEMBER) && note->home == ASSAY_ANNOTATIONS;
}

static void add_group(survey *s, const assay_inst *application) {
    bool of_members = application->opcode == SpvOpGroupMemberDecorate;
    uint64_t seen = 0; /* so that the work is bounded for each target */
    assay_foreach_note (note, s->m, assay_word(application, 0)) {
        if (!decorates_id(note->user) || note->index != 0) continue;
        uint64_t bit = assay_decoration_bit(assay_word(note->user, 1));
        if (!(bit & ~seen)) continue;
        seen |= bit;
        for (uint32_t i = 1; i < application->count; i += 1u + of_members)
            add(s, assay_word(application, i),
                of_members ? (int32_t)assay_word(application, i + 1) : ASSAY_NO_MEMBER,
                &note->user->operands[1]);
    }
}

void assay_survey_decorations(survey *s) {
    assay_foreach_global (note, s->m, ASSAY_ANNOTATIONS) {
        s->inst = note;
        if (note->opcode == SpvOpMemberDecorate || note->opcode == SpvOpMemberDecorateString)
            add(s, assay_word(note, 0), (int32_t)assay_word(note, 1), &note->operands[2]);
        else if (note->opcode == SpvOpGroupDecorate || note->opcode == SpvOpGroupMemberDecorate)
            add_group(s, note);
        else if (decorates_id(note) &&
                 assay_operand_def(s->m, note, 0)->opcode != SpvOpDecorationGroup)
            add(s, assay_word(note, 0), ASSAY_NO_MEMBER, &note->operands[1]);
    }
}
