/* Loads, stores, atomics and barriers: their memory operands, scopes and semantics. */
#include "environment.h"

enum {
    ACQUIRES = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsAcquireReleaseMask,
    RELEASES = SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask,
    ORDERS = ACQUIRES | RELEASES | SpvMemorySemanticsSequentiallyConsistentMask,
    MEMORIES = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
               SpvMemorySemanticsImageMemoryMask | SpvMemorySemanticsOutputMemoryMask,
    OF_VULKAN_MODEL = SpvMemorySemanticsOutputMemoryMask | SpvMemorySemanticsMakeAvailableMask |
                      SpvMemorySemanticsMakeVisibleMask | SpvMemorySemanticsVolatileMask
};

static uint32_t storage_of(const survey *s, assay_id pointer) {
    const id_facts *type = type_of(s, pointer);
    return is_pointer(type) ? type_word(s->v, type, 0) : SpvStorageClassGeneric;
}

static bool is_shared(uint32_t storage) {
    return storage == SpvStorageClassUniform || storage == SpvStorageClassWorkgroup ||
           storage == SpvStorageClassImage || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassPhysicalStorageBuffer ||
           storage == SpvStorageClassTaskPayloadWorkgroupEXT;
}

static void check_memory_operands(survey *s, const assay_inst *inst, uint32_t mask) {
    const uint32_t available = SpvMemoryAccessMakePointerAvailableMask,
                   visible = SpvMemoryAccessMakePointerVisibleMask;
    bool is_copy = inst->opcode == SpvOpCopyMemory || inst->opcode == SpvOpCopyMemorySized;
    EXPECT(s, is_copy || !(mask & (inst->id ? available : visible)), "memory-operand", 0,
           "a load makes nothing available, and a store makes nothing visible");
    if (!(mask & SpvMemoryAccessNonPrivatePointerMask)) {
        EXPECT(s, !(mask & (available | visible)), "memory-operand", 1,
               "making a pointer available or visible needs NonPrivatePointer");
        return;
    }
    uint32_t storage = storage_of(s, assay_word(inst, 0));
    EXPECT(s, is_shared(storage) || is_copy, "memory-operand", 2,
           "NonPrivatePointer is not for %s memory", storage_name(storage));
}

static void check_execution_scope(survey *s, const assay_inst *inst, uint64_t scope,
                                  unsigned stages) {
    bool is_barrier = inst->opcode == SpvOpControlBarrier;
    EXPECT(s, scope == SpvScopeSubgroup || (is_barrier && scope == SpvScopeWorkgroup), "scope",
           is_barrier, "Vulkan does not run this at %s scope", /* 04636, 04642 */
           assay_name_of(ASSAY_KIND_Scope, (uint32_t)scope));
    if (scope == SpvScopeWorkgroup)
        assay_expect_stages(s, stages, IN_WORKGROUPS | CONTROL, "Workgroup scope"); /* 04637 */
}

static void check_memory_scope(survey *s, uint64_t scope, unsigned stages) {
    EXPECT(s, scope != SpvScopeCrossDevice && scope <= SpvScopeShaderCallKHR, "scope", 2,
           "Vulkan has no such memory scope"); /* 04638 */
    if (scope == SpvScopeDevice && s->has_vulkan_model)
        expect_capability(s, SpvCapabilityVulkanMemoryModelDeviceScope, "Device scope");
    if (scope == SpvScopeQueueFamily)
        expect_capability(s, SpvCapabilityVulkanMemoryModel, "QueueFamily scope");
    if (scope == SpvScopeWorkgroup) /* 07320, 07321 */
        assay_expect_stages(s, stages, IN_WORKGROUPS | (s->has_vulkan_model ? CONTROL : 0),
                            "Workgroup scope for memory");
    if (scope == SpvScopeShaderCallKHR)
        assay_expect_stages(s, stages, RAY_STAGES, "ShaderCallKHR scope"); /* 04640 */
}

static void check_scope(survey *s, const assay_inst *inst, const assay_use *use, unsigned stages) {
    unsigned opcode_class = assay_opcode_class(inst->opcode);
    uint64_t scope;
    if (!assay_const_bits(s->m, use->word, &scope)) return;
    if (inst->opcode == SpvOpReadClockKHR)
        EXPECT(s, scope == SpvScopeSubgroup || scope == SpvScopeDevice, "scope", 3,
               "a clock is the subgroup's or the device's"); /* 04652 */
    else if (opcode_class == ASSAY_CLASS_NON_UNIFORM || opcode_class == ASSAY_CLASS_GROUP ||
             (inst->opcode == SpvOpControlBarrier && use->index == 0))
        check_execution_scope(s, inst, scope, stages);
    else
        check_memory_scope(s, scope, stages);
}

static void check_semantics(survey *s, const assay_inst *inst, const assay_use *use) {
    uint64_t bits, scope = SpvScopeDevice;
    if (!assay_const_bits(s->m, use->word, &bits)) return;
    uint64_t order = bits & ORDERS;
    bool follows_scope = use[-1].kind == ASSAY_KIND_IdScope;
    if (follows_scope) assay_const_bits(s->m, use[-1].word, &scope);
    /* The second semantics of a compare-exchange are for when it only reads. */
    bool only_reads = inst->opcode == SpvOpAtomicLoad || !follows_scope;
    if (bits & OF_VULKAN_MODEL)
        expect_capability(s, SpvCapabilityVulkanMemoryModel, "these semantics");
    const struct {
        bool holds;
        const char *rule;
    } rules[] = {
        {!(order & (order - 1)), "name at most one order"},
        {!(bits & SpvMemorySemanticsSequentiallyConsistentMask), "not be SequentiallyConsistent"},
        {!only_reads || !(order & RELEASES), "not release on a read"}, /* 04731 */
        {inst->opcode != SpvOpAtomicStore || !(order & ACQUIRES), "not acquire on a store"},
        {inst->opcode != SpvOpMemoryBarrier || order, "name an order on a memory barrier"},
        {!order || bits & MEMORIES, "name the memory that they order"}, /* 04650, 04733 */
        {order || !(bits & MEMORIES), "name an order for the memory that they name"},
        {!order || scope != SpvScopeInvocation, "order nothing at Invocation scope"}, /* 04641 */
        {!(bits & SpvMemorySemanticsMakeAvailableMask) || order & RELEASES,
         "release what they make available"},
        {!(bits & SpvMemorySemanticsMakeVisibleMask) || order & ACQUIRES,
         "acquire what they make visible"},
        {!(bits & SpvMemorySemanticsVolatileMask) ||
             assay_opcode_class(inst->opcode) == ASSAY_CLASS_ATOMIC,
         "be Volatile only on an atomic"},
    };
    for (uint32_t i = 0; i < ASSAY_COUNT(rules); i++)
        EXPECT(s, rules[i].holds, "memory-semantics", i, "the semantics must %s", rules[i].rule);
}

static void check_store(survey *s, const assay_inst *store, unsigned stages) {
    uint32_t storage = storage_of(s, assay_word(store, 0));
    EXPECT(s, !(s->contents[type_of(s, assay_word(store, 1))->type] & CONTAINS_OPAQUE),
           "opaque-type", 3, "an image or a sampler cannot be stored"); /* 06924 */
    if (storage == SpvStorageClassHitAttributeKHR)                      /* 04703 */
        assay_expect_stages(s, stages, INTERSECTION, "a store to a hit attribute");
    bool is_read_only = storage == SpvStorageClassShaderRecordBufferKHR;
    if (storage == SpvStorageClassUniform) {
        const assay_inst *root = assay_pointer_root(s->m, assay_word(store, 0));
        is_read_only =
            root->opcode == SpvOpVariable &&
            is_decorated(s, without_arrays(s, data_type(s, root))->type, SpvDecorationBlock);
    }
    EXPECT(s, !is_read_only, "read-only", storage, "this buffer cannot be written"); /* 06925 */
}

static void check_chain(survey *s, const assay_inst *chain) {
    uint32_t storage = storage_of(s, chain->id);
    bool is_untyped = assay_op_is(chain->opcode, ASSAY_OP_UNTYPED);
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassUniform &&
        storage != SpvStorageClassPushConstant && storage != SpvStorageClassPhysicalStorageBuffer)
        return;
    EXPECT(s, !is_untyped || s->v->facts[assay_word(chain, 0)].opcode != SpvOpTypeMatrix,
           "matrix-layout", 2,
           "an untyped access chain cannot start at a matrix, whose layout it does not know");
    if (assay_op_is(chain->opcode, ASSAY_OP_STEPS))
        EXPECT(s,
               is_decorated(s, type_of(s, assay_word(chain, is_untyped))->type,
                            SpvDecorationArrayStride),
               "array-stride", 1, "the base's type has no ArrayStride to step by");
}

void assay_survey_access(survey *s, const assay_inst *inst, unsigned stages) {
    if (inst->opcode == SpvOpStore) check_store(s, inst, stages);
    if (assay_op_is(inst->opcode, ASSAY_OP_CHAIN)) check_chain(s, inst);
    if (inst->opcode == SpvOpLoad) assay_survey_handle_load(s, inst);
    if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_ATOMIC) {
        uint32_t storage = storage_of(s, assay_word(inst, 0));
        EXPECT(s, is_shared(storage), "atomic", storage, "%s memory has no atomics", /* 04686 */
               storage_name(storage));
    }
    if (assay_opcode_entry(inst->opcode)->only_ids) return;
    for (const assay_use *use = inst->operands; use != inst->operands + inst->count; use++) {
        if (use->kind == ASSAY_KIND_MemoryAccess) check_memory_operands(s, inst, use->word);
        if (use->kind == ASSAY_KIND_IdScope) check_scope(s, inst, use, stages);
        if (use->kind == ASSAY_KIND_IdMemorySemantics && use->index) check_semantics(s, inst, use);
    }
}
