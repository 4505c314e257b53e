/* What types may contain, and what each storage class demands of its variables. */
#include "environment.h"

enum { MOST_LOCATIONS = 4096 }; /* far above any device's; counting stops here */

static void survey_number(survey *s, const id_facts *type) {
    static const uint16_t storage_of_8[] = {
        SpvCapabilityStorageBuffer8BitAccess, SpvCapabilityStoragePushConstant8,
        SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR};
    static const uint16_t storage_of_16[] = {
        SpvCapabilityStorageBuffer16BitAccess, SpvCapabilityStoragePushConstant16,
        SpvCapabilityStorageInputOutput16,
        SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR};
    uint8_t *contents = &s->contents[type->type];
    if (type->family & FAMILY_INT || type->width == 64) *contents |= CONTAINS_UNINTERPOLATED;
    if (!(type->holds & HOLDS_STORAGE_ONLY)) return;
    bool is_byte = type->width == 8, is_enabled = false;
    *contents |= is_byte ? CONTAINS_8_BITS : CONTAINS_16_BITS;
    for (size_t i = 0; i < (is_byte ? ASSAY_COUNT(storage_of_8) : ASSAY_COUNT(storage_of_16)); i++)
        is_enabled |= has_capability(s->v, is_byte ? storage_of_8[i] : storage_of_16[i]);
    if (is_enabled) return;
    expect_capability(s,
                      is_byte                        ? SpvCapabilityInt8
                      : type->family == FAMILY_FLOAT ? SpvCapabilityFloat16
                                                     : SpvCapabilityInt16,
                      "the type");
}

static void survey_struct(survey *s, const id_facts *type) {
    uint32_t count = member_count(s, type), built_ins = 0, locations = 0;
    unsigned contents = 0;
    for (uint32_t i = 0; i < count; i++) {
        const id_facts *member = type_part(s->v, type, i);
        const decorations *all = assay_decorations_of(s, type->type, (int32_t)i);
        contents |= s->contents[member->type];
        locations += s->locations[member->type];
        built_ins += has(all, SpvDecorationBuiltIn);
        if (has(all, SpvDecorationOffset) || has(all, SpvDecorationMatrixStride))
            contents |= CONTAINS_LAYOUT;
        EXPECT(s, member->opcode != SpvOpTypeRuntimeArray || (i == count - 1 && is_block(s, type)),
               "runtime-array", 0,
               "a runtime array must be the last member of a block"); /* 04680 */
    }
    EXPECT(s, !built_ins || built_ins == count, "built-in", UINT32_MAX,
           "either all members of a struct are built-ins, or none");
    EXPECT(s, !(contents & CONTAINS_OPAQUE), "opaque-type", 0,
           "a struct cannot hold an image or a sampler"); /* 04667 */
    EXPECT(s, !(contents & CONTAINS_BLOCK) || !is_block(s, type), "block", 0,
           "a block cannot hold a block");
    if (is_block(s, type)) contents |= CONTAINS_BLOCK | CONTAINS_LAYOUT;
    s->contents[type->type] = (uint8_t)contents;
    s->locations[type->type] = (uint16_t)ASSAY_MIN(locations, MOST_LOCATIONS);
}

static void survey_sequence(survey *s, const id_facts *type) {
    const id_facts *element = type_part(s->v, type, 0);
    uint64_t length = ASSAY_MIN(assay_element_count(s->m, type->type), MOST_LOCATIONS);
    bool has_stride = is_decorated(s, type->type, SpvDecorationArrayStride);
    s->contents[type->type] = s->contents[element->type] | (has_stride ? CONTAINS_LAYOUT : 0);
    s->locations[type->type] =
        (uint16_t)ASSAY_MIN(ASSAY_MAX(length, 1) * s->locations[element->type], MOST_LOCATIONS);
    EXPECT(s, element->opcode != SpvOpTypeRuntimeArray, "runtime-array", 1,
           "a runtime array cannot be an element"); /* 04680 */
    EXPECT(s, !has_stride || !is_block(s, element), "block", 1,
           "an array of blocks has no ArrayStride");
}

void assay_survey_type(survey *s, const assay_inst *inst) {
    const id_facts *type = &s->v->facts[inst->id];
    s->locations[inst->id] = type->width == 64 && type->lanes > 2 ? 2 : 1;
    switch (inst->opcode) {
    case SpvOpTypeBool: s->contents[inst->id] = CONTAINS_BOOL; break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: survey_number(s, type); break;
    case SpvOpTypeVector: s->contents[inst->id] = s->contents[type->scalar]; break;
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: survey_sequence(s, type); break;
    case SpvOpTypeStruct: survey_struct(s, type); break;
    case SpvOpTypeImage:
    case SpvOpTypeSampledImage:
        assay_survey_image_type(s, inst);
        s->contents[inst->id] = CONTAINS_OPAQUE;
        break;
    case SpvOpTypeSampler:
    case SpvOpTypeAccelerationStructureKHR: s->contents[inst->id] = CONTAINS_OPAQUE; break;
    case SpvOpTypePointer:
        EXPECT(s,
               assay_word(inst, 0) != SpvStorageClassCrossWorkgroup &&
                   assay_word(inst, 0) != SpvStorageClassAtomicCounter,
               "not-in-vulkan", 1, "Vulkan has no %s memory", /* 04643 */
               storage_name(assay_word(inst, 0)));
        break;
    default: break;
    }
}

/* The capability that lets the storage class hold numbers of 8 or 16 bits, or 0 if none does. */
static uint32_t capability_to_store(const survey *s, uint32_t storage, const id_facts *type,
                                    bool is_byte) {
    if (storage == SpvStorageClassUniform &&
        is_decorated(s, without_arrays(s, type)->type, SpvDecorationBufferBlock))
        storage = SpvStorageClassStorageBuffer;
    switch (storage) {
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassShaderRecordBufferKHR:
        return is_byte ? SpvCapabilityStorageBuffer8BitAccess
                       : SpvCapabilityStorageBuffer16BitAccess;
    case SpvStorageClassUniform:
        return is_byte ? SpvCapabilityUniformAndStorageBuffer8BitAccess
                       : SpvCapabilityUniformAndStorageBuffer16BitAccess;
    case SpvStorageClassPushConstant:
        return is_byte ? SpvCapabilityStoragePushConstant8 : SpvCapabilityStoragePushConstant16;
    case SpvStorageClassInput:
    case SpvStorageClassOutput: return is_byte ? 0 : SpvCapabilityStorageInputOutput16;
    case SpvStorageClassWorkgroup:
        return is_byte ? SpvCapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
                       : SpvCapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR;
    default: return 0;
    }
}

static void check_small_storage(survey *s, uint32_t storage, const id_facts *type, bool is_byte) {
    if (!(s->contents[type->type] & (is_byte ? CONTAINS_8_BITS : CONTAINS_16_BITS))) return;
    uint32_t needed = capability_to_store(s, storage, type, is_byte);
    EXPECT(s, needed && has_capability(s->v, needed), "small-storage", storage * 2 + is_byte,
           "a number of %d bits in %s memory needs the capability %s", is_byte ? 8 : 16,
           storage_name(storage),
           needed ? assay_name_of(ASSAY_KIND_Capability, needed) : "to compute with it");
}

static bool is_descriptor(uint32_t storage) {
    return storage == SpvStorageClassUniformConstant || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassStorageBuffer;
}

static bool suits_storage(uint32_t decoration, uint32_t storage) {
    bool is_interface = storage == SpvStorageClassInput || storage == SpvStorageClassOutput;
    bool is_core = storage <= SpvStorageClassStorageBuffer;
    switch (decoration) {
    case SpvDecorationBinding:
    case SpvDecorationDescriptorSet: return is_descriptor(storage); /* 06491 */
    case SpvDecorationInputAttachmentIndex:
        return storage == SpvStorageClassUniformConstant;        /* 06678 */
    case SpvDecorationLocation: return is_interface || !is_core; /* 06672 */
    case SpvDecorationIndex: return storage == SpvStorageClassOutput;
    case SpvDecorationPerVertexKHR: return storage == SpvStorageClassInput; /* 06777 */
    default: return is_interface;                                           /* 04670, 04677 */
    }
}

static void check_decorations(survey *s, const assay_inst *variable, uint32_t storage) {
    static const uint16_t restricted[] = {
        SpvDecorationBinding,  SpvDecorationDescriptorSet, SpvDecorationInputAttachmentIndex,
        SpvDecorationLocation, SpvDecorationComponent,     SpvDecorationIndex,
        SpvDecorationFlat,     SpvDecorationNoPerspective, SpvDecorationSample,
        SpvDecorationCentroid, SpvDecorationInvariant,     SpvDecorationPerVertexKHR,
        SpvDecorationBuiltIn,
    };
    const decorations *all = own_decorations(s, variable->id);
    for (size_t i = 0; all->present && i < ASSAY_COUNT(restricted); i++)
        EXPECT(s, !has(all, restricted[i]) || suits_storage(restricted[i], storage),
               "decoration-target", restricted[i], "%s cannot decorate a variable in %s memory",
               decoration_name(restricted[i]), storage_name(storage));
    if (!is_descriptor(storage) || has(all, SpvDecorationBuiltIn)) return;
    EXPECT(s, has(all, SpvDecorationDescriptorSet), "descriptor-set", storage,
           "the resource has no DescriptorSet"); /* 06677 */
    EXPECT(s, has(all, SpvDecorationBinding), "binding", storage, "the resource has no Binding");
}

static void check_resource_type(survey *s, uint32_t storage, const id_facts *type) {
    if (type->opcode == SpvOpTypeRuntimeArray) {
        EXPECT(s, is_descriptor(storage), "runtime-array", 2,
               "only an array of descriptors can be a variable without a length"); /* 04680 */
        expect_capability(s, SpvCapabilityRuntimeDescriptorArray, "a variable without a length");
    }
    if (is_descriptor(storage) && is_array(type)) type = type_part(s->v, type, 0);
    if (storage == SpvStorageClassUniformConstant) {
        EXPECT(s, type->holds == HOLDS_HANDLE || is_vendor_opcode(type->opcode), "opaque-type", 1,
               "UniformConstant memory holds only images, samplers and the like"); /* 04655 */
        EXPECT(s, !is_array(type), "opaque-type", 2, "an array of descriptors has one dimension");
    } else if (is_descriptor(storage) || storage == SpvStorageClassPushConstant) {
        bool is_storage = is_decorated(s, type->type, SpvDecorationBufferBlock);
        EXPECT(s, is_block(s, type) && (!is_storage || storage == SpvStorageClassUniform), "block",
               storage, "a variable in %s memory must be a Block", /* 06675, 06676, 06807 */
               storage_name(storage));
        EXPECT(s,
               !(type->holds & HOLDS_RUNTIME_ARRAY) || is_storage ||
                   storage == SpvStorageClassStorageBuffer,
               "runtime-array", 3, "only a storage buffer can end in a runtime array"); /* 04680 */
    }
}

/* 10684. Up to SPIR-V 1.4 a local could not be copied from a buffer but through its own type. */
static bool may_have_layout(const survey *s, uint32_t storage) {
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
        return !is_version(s->v, 5);
    if (storage == SpvStorageClassWorkgroup)
        return has_capability(s->v, SpvCapabilityWorkgroupMemoryExplicitLayoutKHR);
    return storage != SpvStorageClassUniformConstant;
}

static void check_initializer(survey *s, uint32_t storage, const assay_inst *value) {
    EXPECT(s,
           storage == SpvStorageClassOutput || storage == SpvStorageClassPrivate ||
               storage == SpvStorageClassFunction ||
               (storage == SpvStorageClassWorkgroup && value->opcode == SpvOpConstantNull),
           "initializer", storage, "a variable in %s memory cannot have this initializer",
           storage_name(storage)); /* 04651, 04734 */
}

void assay_survey_variable(survey *s, const assay_inst *variable) {
    uint32_t storage = assay_word(variable, 0);
    const id_facts *type = data_type(s, variable);
    check_decorations(s, variable, storage);
    if (!type) return;
    check_resource_type(s, storage, type);
    check_small_storage(s, storage, type, true);
    check_small_storage(s, storage, type, false);
    unsigned contents = s->contents[type->type];
    EXPECT(s, !(contents & CONTAINS_LAYOUT) || may_have_layout(s, storage), "needless-layout", 0,
           "a type in %s memory cannot have Block, Offset or a stride", storage_name(storage));
    EXPECT(s,
           !(contents & CONTAINS_BOOL) ||
               !(is_descriptor(storage) || storage == SpvStorageClassPushConstant),
           "visible-bool", storage, "%s memory cannot hold a bool", storage_name(storage));
    if (variable->opcode == SpvOpVariable && variable->count > 1)
        check_initializer(s, storage, assay_operand_def(s->m, variable, 1));
}
