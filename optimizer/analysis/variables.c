/* Where a pointer or a handle comes from, and what a variable's declaration means. */
#include "analysis/effects.h"
#include "ir/queries.h"

assay_inst *assay_pointer_root(const assay_module *m, assay_id pointer) {
    assay_inst *def = assay_def(m, pointer);
    /* Unreachable code may define a pointer in terms of itself. */
    for (uint32_t steps = 0; steps < m->ids.count; steps++) {
        uint64_t is = assay_op(def->opcode)->properties;
        if (!(is & ASSAY_OP_CHAIN) && def->opcode != SpvOpCopyObject) break;
        def = assay_operand_def(m, def, is & ASSAY_OP_UNTYPED ? 1 : 0);
    }
    return def;
}

assay_inst *assay_resource_of(const assay_module *m, assay_id value) {
    assay_inst *def = assay_pointer_root(m, value);
    for (uint32_t steps = 0;
         (def->opcode == SpvOpImage || def->opcode == SpvOpSampledImage) && steps < m->ids.count;
         steps++)
        def = assay_pointer_root(m, assay_word(def, 0));
    return def->opcode == SpvOpLoad && assay_is_handle(m, def)
               ? assay_pointer_root(m, assay_word(def, 0))
               : def;
}

bool assay_variable_or_member(const assay_module *m, const assay_inst *variable,
                              assay_decoration_test *test) {
    if (assay_traits(m, variable->id) && test(m, variable->id, ASSAY_NO_MEMBER)) return true;
    assay_id pointee = assay_pointee(m, assay_type(variable));
    const assay_inst *block = pointee ? assay_def(m, assay_without_arrays(m, pointee)) : NULL;
    if (!block || !(assay_traits(m, block->id) & ASSAY_TRAIT_MEMBERS)) return false;
    for (uint32_t i = 0; i < block->count; i++)
        if (test(m, block->id, (int32_t)i)) return true;
    return false;
}

uint32_t assay_built_in_of(const assay_module *m, assay_id id, int32_t member) {
    if (member == ASSAY_NO_MEMBER && !(assay_traits(m, id) & ASSAY_TRAIT_BUILT_IN))
        return UINT32_MAX;
    const assay_use *found = assay_find_decoration(m, id, member, SpvDecorationBuiltIn);
    return found ? found[1].word : UINT32_MAX;
}

bool assay_built_in_changes(uint32_t built_in, uint32_t model) {
    switch (built_in) {
    case SpvBuiltInHelperInvocation: return model == SpvExecutionModelFragment;
    case SpvBuiltInRayTmaxKHR: return model == SpvExecutionModelIntersectionKHR;
    case SpvBuiltInSMIDNV:
    case SpvBuiltInWarpIDNV:
    case SpvBuiltInSubgroupSize:
    case SpvBuiltInSubgroupLocalInvocationId:
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask:
        /* An invocation may be repacked at each shader call. */
        return model == SpvExecutionModelRayGenerationKHR ||
               model == SpvExecutionModelClosestHitKHR || model == SpvExecutionModelMissKHR ||
               model == SpvExecutionModelIntersectionKHR || model == SpvExecutionModelCallableKHR;
    default: return false;
    }
}

static bool is_changing_input(const assay_module *m, assay_id id, int32_t member) {
    uint32_t built_in = assay_built_in_of(m, id, member);
    if (built_in == UINT32_MAX) return false;
    /* A library's functions may run in any stage. */
    if (!m->sections[ASSAY_ENTRY_POINTS].first) return true;
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        if (assay_built_in_changes(built_in, assay_word(entry, 0))) return true;
    return false;
}

bool assay_is_read_only(const assay_module *m, assay_id pointer) {
    const assay_inst *root = assay_pointer_root(m, pointer);
    unsigned traits = assay_traits(m, root->id);
    assay_id pointee = assay_pointee(m, assay_type(root));
    switch (assay_storage_class_of(m, root->id)) {
    /* On an image, the decorations are about its texels and not about the handle. */
    case SpvStorageClassUniformConstant: return true;
    case SpvStorageClassPushConstant: return !(traits & ASSAY_TRAIT_VOLATILE);
    case SpvStorageClassInput:
        return root->opcode == SpvOpVariable && !(traits & ASSAY_TRAIT_VOLATILE) &&
               !assay_variable_or_member(m, root, is_changing_input);
    /* An Aliased buffer may be written under another name. */
    case SpvStorageClassShaderRecordBufferKHR:
        return !(traits & (ASSAY_TRAIT_VOLATILE | ASSAY_TRAIT_ALIASED));
    case SpvStorageClassUniform:
        return root->opcode == SpvOpVariable &&
               !(traits & (ASSAY_TRAIT_VOLATILE | ASSAY_TRAIT_ALIASED)) &&
               (assay_traits(m, assay_without_arrays(m, pointee)) & ASSAY_TRAIT_BLOCK);
    default: return false;
    }
}

static bool acts_by_declaration(const assay_module *m, assay_id id, int32_t member) {
    uint32_t built_in = assay_built_in_of(m, id, member);
    return built_in == SpvBuiltInSampleId || built_in == SpvBuiltInSamplePosition ||
           assay_find_decoration(m, id, member, SpvDecorationSample) ||
           assay_find_decoration(m, id, member, SpvDecorationPassthroughNV) ||
           assay_find_decoration(m, id, member, SpvDecorationXfbBuffer);
}

bool assay_acts_unused(const assay_module *m, const assay_inst *variable) {
    return assay_variable_or_member(m, variable, acts_by_declaration);
}
