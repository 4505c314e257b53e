/* The version, and the capabilities and extensions whose need the grammar cannot state because it
 * depends on a type or on the value of a constant. */
#include "environment.h"

#include <assay/unstable/edit.h>

static void expect_extension(survey *s, const char *name, const char *what) {
    EXPECT(s, assay_has_extension(s->m, name), "extension",
           (uint32_t)assay_hash_bytes(0, name, strlen(name)), "%s needs the extension %s", what,
           name);
}

static void check_capability(survey *s, uint32_t capability) {
    const char *name = assay_name_of(ASSAY_KIND_Capability, capability);
    EXPECT(s,
           capability != SpvCapabilityKernel && capability != SpvCapabilityAddresses &&
               capability != SpvCapabilityLinkage && capability != SpvCapabilityAtomicStorage,
           "not-in-vulkan", capability, "Vulkan has no capability %s", name);
}

static void check_import(survey *s, const char *name) {
    static const char of_amd[] = "SPV_AMD_";
    if (assay_set_is_non_semantic(assay_set_of_import(name)) && !is_version(s->v, 6))
        expect_extension(s, "SPV_KHR_non_semantic_info", "the instruction set");
    if (strncmp(name, of_amd, sizeof of_amd - 1) == 0)
        expect_extension(s, name, "the instruction set");
}

void assay_survey_declared_features(survey *s) {
    const assay_module *m = s->m;
    uint32_t target = s->options->target_version;
    EXPECT(s, !target || m->version <= target, "version", 0,
           "the module is SPIR-V 1.%u, and the target environment accepts up to 1.%u",
           m->version >> 8 & 0xFF, target >> 8 & 0xFF);
    assay_foreach_global (inst, m, ASSAY_CAPABILITIES)
        check_capability(s, assay_word(s->inst = inst, 0));
    assay_foreach_global (inst, m, ASSAY_IMPORTS)
        check_import(s, assay_operand_string(s->v->scratch, s->inst = inst, 0));
    assay_foreach_global (inst, m, ASSAY_MEMORY_MODEL) {
        if (inst->opcode != SpvOpMemoryModel) continue;
        s->inst = inst;
        s->has_vulkan_model = assay_word(inst, 1) == SpvMemoryModelVulkan;
        EXPECT(s, s->has_vulkan_model || !has_capability(s->v, SpvCapabilityVulkanMemoryModel),
               "memory-model", 0, "the VulkanMemoryModel capability needs that model");
    }
}

static void check_atomic(survey *s, const assay_inst *inst) {
    static const uint16_t to_add[] = {SpvCapabilityAtomicFloat16AddEXT,
                                      SpvCapabilityAtomicFloat32AddEXT,
                                      SpvCapabilityAtomicFloat64AddEXT};
    static const uint16_t to_compare[] = {SpvCapabilityAtomicFloat16MinMaxEXT,
                                          SpvCapabilityAtomicFloat32MinMaxEXT,
                                          SpvCapabilityAtomicFloat64MinMaxEXT};
    const id_facts *type = type_of(s, inst->id ? inst->id : assay_word(inst, inst->count - 1u));
    if (type->lanes != 1) return;
    if (type->family & FAMILY_INT && type->width == 64)
        expect_capability(s, SpvCapabilityInt64Atomics, "an atomic of 64 bits");
    if (inst->opcode == SpvOpAtomicFAddEXT)
        expect_capability(s, to_add[type->width / 32], "this atomic");
    if (inst->opcode == SpvOpAtomicFMinEXT || inst->opcode == SpvOpAtomicFMaxEXT)
        expect_capability(s, to_compare[type->width / 32], "this atomic");
}

static void check_extended(survey *s, const assay_inst *inst) {
    const assay_entry *entry = assay_entry_by_number(inst->set, assay_word(inst, 1));
    if (entry && entry->capability_count == 1)
        expect_capability(s, assay_entry_capability(entry, 0), assay_entry_text(entry));
}

static void check_group_operation(survey *s, const assay_inst *inst) {
    if (inst->count < 2 || inst->operands[1].kind != ASSAY_KIND_GroupOperation) return;
    uint32_t operation = assay_word(inst, 1);
    if (operation == SpvGroupOperationClusteredReduce)
        expect_capability(s, SpvCapabilityGroupNonUniformClustered, "ClusteredReduce");
    else if (operation < SpvGroupOperationClusteredReduce &&
             inst->opcode != SpvOpGroupNonUniformBallotBitCount)
        expect_capability(s, SpvCapabilityGroupNonUniformArithmetic, "this operation");
}

static void check_width(survey *s, const assay_inst *inst) {
    uint32_t operation = assay_glsl_op(inst) ? ASSAY_GLSL + assay_glsl_op(inst) : inst->opcode;
    bool is_bit_field = operation == SpvOpBitFieldInsert || operation == SpvOpBitFieldSExtract ||
                        operation == SpvOpBitFieldUExtract; /* 04781 */
    if (!is_bit_field && !assay_op_is(operation, ASSAY_OP_NARROW | ASSAY_OP_ONLY_32)) return;
    uint32_t width = type_of(s, assay_word(inst, assay_glsl_op(inst) ? 2 : 0))->width;
    EXPECT(s, width == 32 || (width < 32 && assay_op_is(operation, ASSAY_OP_NARROW)), "width",
           width, "the operation is not offered for %u bits", width);
}

/* 07650 to 07652, and SPIR-V's rules for logical pointers. */
static void check_variable_pointer(survey *s, const assay_inst *inst) {
    const id_facts *type = type_of(s, inst->id);
    if (!is_pointer(type) || !(type->holds & HOLDS_LOGICAL_POINTER)) return;
    uint32_t storage = type_word(s->v, type, 0);
    if (storage == SpvStorageClassWorkgroup)
        expect_capability(s, SpvCapabilityVariablePointers, "a variable pointer");
    else if (storage == SpvStorageClassStorageBuffer)
        expect_capability(s, SpvCapabilityVariablePointersStorageBuffer, "a variable pointer");
    else
        assay_note_breach(s, "variable-pointer", storage,
                          "a pointer to %s memory cannot be chosen "
                          "or computed",
                          storage_name(storage));
}

void assay_survey_features_of(survey *s, const assay_inst *inst) {
    const assay_entry *entry = assay_opcode_entry(inst->opcode);
    if (entry->opcode_class == ASSAY_CLASS_ATOMIC) check_atomic(s, inst);
    if (entry->opcode_class == ASSAY_CLASS_NON_UNIFORM) check_group_operation(s, inst);
    if (s->v->is_shader) check_width(s, inst);
    if (inst->set == ASSAY_KIND_SetGlsl) check_extended(s, inst);
    if (inst->opcode == SpvOpSelect || inst->opcode == SpvOpPhi ||
        inst->opcode == SpvOpPtrAccessChain)
        check_variable_pointer(s, inst);
    if (entry->opcode_class == ASSAY_CLASS_GROUP && entry->capability_count == 1)
        expect_capability(s, assay_entry_capability(entry, 0), assay_entry_text(entry));
}
