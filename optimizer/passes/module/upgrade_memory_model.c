/* Moves a Logical GLSL450 module to the Vulkan memory model. The Coherent and Volatile decorations
 * become operands of each access that they reach:
 *     OpDecorate %b Coherent;  OpLoad %t %p   =>   OpLoad %t %p
 * MakePointerVisible|NonPrivatePointer %scope
 */
#include "memory_operands.h"

enum { COHERENT = 1, VOLATILE = 2 };
enum {
    ORDERS = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
             SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
    MEMORIES = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
               SpvMemorySemanticsImageMemoryMask
};

typedef struct upgrade {
    assay_run *run;
    assay_module *module;
    assay_map reaching; /* by pointer or image: the qualifiers of what it leads into */
    assay_map within;   /* by type: those of its members, at any depth */
    assay_words pending;
} upgrade;

static unsigned qualifiers_of(const assay_module *m, assay_id id, int32_t member) {
    return (assay_find_decoration(m, id, member, SpvDecorationCoherent) ? COHERENT : 0) |
           (assay_find_decoration(m, id, member, SpvDecorationVolatile) ? VOLATILE : 0);
}

/* ---- Finding what each pointer and image is qualified by ---- */

static void qualify(upgrade *u, assay_id id, unsigned qualifiers) {
    if (!(qualifiers & ~assay_map_get(&u->reaching, id))) return;
    *assay_map_at(u->run->scratch, &u->reaching, id) |= qualifiers;
    assay_push(u->run->scratch, &u->pending, id);
}

static void note_type(upgrade *u, const assay_inst *type) {
    unsigned traits = assay_traits(u->module, type->id);
    uint64_t qualifiers = (traits & ASSAY_TRAIT_COHERENT_MEMBER ? COHERENT : 0) |
                          (traits & ASSAY_TRAIT_VOLATILE_MEMBER ? VOLATILE : 0);
    assay_foreach_id_operand (use, type) qualifiers |= assay_map_get(&u->within, use->word);
    if (qualifiers) *assay_map_at(u->run->scratch, &u->within, type->id) = qualifiers;
}

static unsigned qualifiers_on_path(const upgrade *u, const assay_inst *chain, uint32_t first) {
    const assay_module *m = u->module;
    unsigned qualifiers = 0;
    assay_id type = assay_pointee_of(m, assay_word(chain, 0));
    for (uint32_t i = first; i < chain->count && assay_map_get(&u->within, type); i++) {
        uint64_t member = 0;
        if (assay_opcode_of(m, type) == SpvOpTypeStruct &&
            assay_const_bits(m, assay_word(chain, i), &member))
            qualifiers |= qualifiers_of(m, type, (int32_t)member);
        type = assay_indexed_type(m, type, assay_word(chain, i));
    }
    return qualifiers;
}

static void seed(void *user, assay_inst *inst) {
    upgrade *u = user;
    if (!inst->id) return;
    if (inst->opcode == SpvOpTypeStruct || assay_is_array_type(u->module, inst->id))
        note_type(u, inst);
    else if (assay_is_access_chain(inst))
        qualify(u, inst->id, qualifiers_on_path(u, inst, 1));
    else if (assay_is_typed_chain(inst))
        qualify(u, inst->id, qualifiers_on_path(u, inst, 2));
    unsigned traits = assay_traits(u->module, inst->id);
    if (traits & ASSAY_TRAIT_COHERENT) qualify(u, inst->id, COHERENT);
    if (traits & ASSAY_TRAIT_VOLATILE) qualify(u, inst->id, VOLATILE);
}

static bool can_be_qualified(const assay_module *m, const assay_inst *inst) {
    if (!assay_type(inst)) return false;
    uint32_t type = assay_opcode_of(m, assay_type(inst));
    return type == SpvOpTypeImage || type == SpvOpTypeSampledImage ||
           assay_storage_class_of(m, inst->id) != UINT32_MAX;
}

static void follow(upgrade *u, const assay_use *use, unsigned qualifiers) {
    const assay_module *m = u->module;
    const assay_inst *user = use->user;
    if (user->opcode == SpvOpFunctionCall) {
        uint32_t place = 1;
        if (use->index == 0) qualify(u, user->id, qualifiers);
        assay_foreach_param (param, assay_func_of(m, assay_word(user, 0)))
            if (place++ == use->index) qualify(u, param->id, qualifiers);
    } else if (user->opcode == SpvOpReturnValue) {
        qualify(u, user->block->func->id, qualifiers);
    } else if (user->opcode == SpvOpStore) {
        if (use->index == 1) qualify(u, assay_pointer_root(m, assay_word(user, 0))->id, qualifiers);
    } else if (can_be_qualified(m, user)) {
        qualify(u, user->id, qualifiers);
    }
}

static void find_qualifiers(upgrade *u) {
    assay_walk_insts(u->module, seed, u);
    while (u->pending.count) {
        assay_id id = assay_pop(&u->pending);
        assay_foreach_use (use, u->module, id)
            follow(u, use, (unsigned)assay_map_get(&u->reaching, id));
    }
}

/* ---- Rewriting the accesses ---- */

static unsigned access_qualifiers(const upgrade *u, assay_id pointer) {
    unsigned qualifiers =
        (unsigned)(assay_map_get(&u->reaching, pointer) |
                   assay_map_get(&u->within, assay_pointee_of(u->module, pointer)));
    switch (assay_storage_class_of(u->module, pointer)) {
    case SpvStorageClassWorkgroup: return qualifiers | COHERENT;
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer: return qualifiers;
    /* The qualifiers are those of the image, not of its handle. */
    case SpvStorageClassUniformConstant:
    case SpvStorageClassFunction: return 0;
    default: return qualifiers & VOLATILE;
    }
}

static void upgrade_pointer_access(upgrade *u, assay_inst *inst, assay_id pointer, uint32_t at,
                                   uint32_t make_bit) {
    unsigned qualifiers = access_qualifiers(u, pointer);
    assay_kind kind = ASSAY_KIND_MemoryAccess;
    if (qualifiers & VOLATILE)
        assay_set_access_bit(u->run, inst, kind, at, SpvMemoryAccessVolatileMask, ASSAY_NO_ID);
    if (!(qualifiers & COHERENT)) return;
    bool is_shared = assay_storage_class_of(u->module, pointer) == SpvStorageClassWorkgroup;
    assay_id scope =
        assay_const_uint(u->module, is_shared ? SpvScopeWorkgroup : SpvScopeQueueFamily);
    assay_set_access_bit(u->run, inst, kind, at, make_bit, scope);
    assay_set_access_bit(u->run, inst, kind, at, SpvMemoryAccessNonPrivatePointerMask, ASSAY_NO_ID);
}

static void upgrade_load(upgrade *u, assay_inst *load) {
    upgrade_pointer_access(u, load, assay_word(load, 0), 1, SpvMemoryAccessMakePointerVisibleMask);
}

static void upgrade_store(upgrade *u, assay_inst *store) {
    upgrade_pointer_access(u, store, assay_word(store, 0), 2,
                           SpvMemoryAccessMakePointerAvailableMask);
}

/* A load and a store, since before SPIR-V 1.4 one mask has to serve both sides of a copy. */
static void upgrade_copy(upgrade *u, assay_inst *copy) {
    assay_module *m = u->module;
    assay_id target = assay_word(copy, 0), source = assay_word(copy, 1);
    assay_id type = assay_pointee_of(m, source);
    if (!type || !(access_qualifiers(u, target) | access_qualifiers(u, source))) return;
    uint32_t second_mask = ASSAY_MIN(3, copy->count);
    while (second_mask < copy->count && copy->operands[second_mask].kind != ASSAY_KIND_MemoryAccess)
        second_mask++;
    uint32_t *words = assay_operand_words(u->run->scratch, copy);
    uint32_t *load_words = assay_operand_words(u->run->scratch, copy);
    uint32_t first = second_mask < copy->count ? second_mask - 1 : 1;
    load_words[first] = source;
    assay_inst *load =
        assay_emit(m, copy, SpvOpLoad, type, load_words + first, copy->count - first);
    words[1] = load->id;
    assay_rewrite(m, copy, SpvOpStore, words, second_mask);
    upgrade_load(u, load);
    upgrade_store(u, copy);
}

/* Modf and Frexp store through a pointer, and have no place for memory operands. */
static void upgrade_split_float(upgrade *u, assay_inst *inst, uint32_t struct_form) {
    assay_module *m = u->module;
    assay_id pointer = assay_word(inst, 3), part_type = assay_pointee_of(m, pointer);
    if (!part_type || !access_qualifiers(u, pointer)) return;
    assay_id pair_type =
        assay_intern(m, SpvOpTypeStruct, ASSAY_NO_ID, ASSAY_WORDS(assay_type(inst), part_type));
    assay_id pair = assay_emit(m, inst, SpvOpExtInst, pair_type,
                               ASSAY_WORDS(assay_word(inst, 0), struct_form, assay_word(inst, 2)))
                        ->id;
    assay_id part = assay_emit(m, inst, SpvOpCompositeExtract, part_type, ASSAY_WORDS(pair, 1))->id;
    upgrade_store(u, assay_emit(m, inst, SpvOpStore, ASSAY_NO_ID, ASSAY_WORDS(pointer, part)));
    assay_rewrite(m, inst, SpvOpCompositeExtract, ASSAY_WORDS(pair, 0));
}

static void upgrade_texel_access(upgrade *u, assay_inst *inst, uint32_t at, uint32_t make_bit) {
    uint64_t qualifiers = assay_map_get(&u->reaching, assay_word(inst, 0));
    assay_kind kind = ASSAY_KIND_ImageOperands;
    if (qualifiers & VOLATILE)
        assay_set_access_bit(u->run, inst, kind, at, SpvImageOperandsVolatileTexelMask,
                             ASSAY_NO_ID);
    if (!(qualifiers & COHERENT)) return;
    assay_set_access_bit(u->run, inst, kind, at, make_bit,
                         assay_const_uint(u->module, SpvScopeQueueFamily));
    assay_set_access_bit(u->run, inst, kind, at, SpvImageOperandsNonPrivateTexelMask, ASSAY_NO_ID);
}

/* The model has no sequential consistency; Vulkan always took it as acquire and release. Nor does
 * it allow an order without memory to apply to, or the reverse, which never had an effect. */
static uint64_t upgraded_order(const assay_inst *inst, uint32_t index, uint64_t semantics) {
    if (!(semantics & ORDERS) || !(semantics & MEMORIES)) return 0;
    if (!(semantics & SpvMemorySemanticsSequentiallyConsistentMask)) return semantics;
    bool only_reads = inst->opcode == SpvOpAtomicLoad ||
                      (inst->opcode == SpvOpAtomicCompareExchange && index == 3);
    return (semantics ^ SpvMemorySemanticsSequentiallyConsistentMask) |
           (only_reads                         ? SpvMemorySemanticsAcquireMask
            : inst->opcode == SpvOpAtomicStore ? SpvMemorySemanticsReleaseMask
                                               : SpvMemorySemanticsAcquireReleaseMask);
}

static void set_constant(assay_module *m, assay_inst *inst, uint32_t index, uint64_t value) {
    assay_id type = assay_type_of(m, assay_word(inst, index));
    assay_set_operand(m, inst, index, assay_const(m, type, value));
}

/* Device scope was all that GLSL450 had for what is now called QueueFamily. */
static void upgrade_synchronization(upgrade *u, assay_inst *inst) {
    assay_module *m = u->module;
    bool is_atomic = assay_opcode_class(inst->opcode) == ASSAY_CLASS_ATOMIC;
    bool is_volatile = is_atomic && access_qualifiers(u, assay_word(inst, 0)) & VOLATILE;
    for (uint32_t i = 1; i < inst->count; i++) {
        if (inst->operands[i].kind != ASSAY_KIND_IdMemorySemantics) continue;
        uint64_t bits = 0;
        if (inst->operands[i - 1].kind == ASSAY_KIND_IdScope &&
            assay_const_bits(m, assay_word(inst, i - 1), &bits) && bits == SpvScopeDevice)
            set_constant(m, inst, i - 1, SpvScopeQueueFamily);
        if (assay_const_bits(m, assay_word(inst, i), &bits))
            set_constant(m, inst, i,
                         upgraded_order(inst, i, bits) |
                             (is_volatile ? SpvMemorySemanticsVolatileMask : 0));
    }
    uint64_t semantics = 0;
    if (inst->opcode == SpvOpMemoryBarrier &&
        assay_const_bits(m, assay_word(inst, 1), &semantics) && !semantics)
        assay_kill(m, inst);
}

static void upgrade_inst(upgrade *u, assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpLoad: upgrade_load(u, inst); break;
    case SpvOpStore: upgrade_store(u, inst); break;
    case SpvOpCopyMemory: upgrade_copy(u, inst); break;
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
        upgrade_texel_access(u, inst, 2, SpvImageOperandsMakeTexelVisibleMask);
        break;
    case SpvOpImageWrite:
        upgrade_texel_access(u, inst, 3, SpvImageOperandsMakeTexelAvailableMask);
        break;
    default:
        if (assay_glsl_op(inst) == GLSLstd450Modf)
            upgrade_split_float(u, inst, GLSLstd450ModfStruct);
        else if (assay_glsl_op(inst) == GLSLstd450Frexp)
            upgrade_split_float(u, inst, GLSLstd450FrexpStruct);
        else
            upgrade_synchronization(u, inst);
    }
}

/* In GLSL450, a tessellation control barrier orders the outputs without saying so. */
static void order_outputs(assay_module *m, assay_inst *barrier) {
    uint64_t scope = 0, semantics = 0;
    if (!assay_const_bits(m, assay_word(barrier, 1), &scope) ||
        !assay_const_bits(m, assay_word(barrier, 2), &semantics))
        return;
    if (scope == SpvScopeInvocation) set_constant(m, barrier, 1, SpvScopeWorkgroup);
    set_constant(m, barrier, 2,
                 (semantics & ~(uint64_t)ORDERS) | SpvMemorySemanticsAcquireReleaseMask |
                     SpvMemorySemanticsOutputMemoryMask);
}

static void upgrade_tessellation_barriers(assay_run *run) {
    assay_module *m = run->module;
    assay_funcs funcs = {0};
    assay_foreach_global (entry_point, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry_point, 0) == SpvExecutionModelTessellationControl)
            assay_push(run->scratch, &funcs, assay_func_of(m, assay_word(entry_point, 1)));
    assay_add_callees(run->scratch, m, &funcs);
    assay_foreach (assay_func *, f, &funcs)
        assay_foreach_block (block, *f)
            assay_foreach_inst (inst, block)
                if (inst->opcode == SpvOpControlBarrier) order_outputs(m, inst);
}

static void upgrade_memory_model(assay_run *run) {
    assay_module *m = run->module;
    assay_inst *model = m->sections[ASSAY_MEMORY_MODEL].first;
    if (assay_word(model, 1) != SpvMemoryModelGLSL450) return;
    assay_flatten_decoration_groups(m);

    upgrade u = {run, m};
    find_qualifiers(&u);
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block) upgrade_inst(&u, inst);
    upgrade_tessellation_barriers(run);
    assay_foreach_global (annotation, m, ASSAY_ANNOTATIONS) {
        uint32_t decoration = assay_decoration_of(annotation);
        if (decoration == SpvDecorationCoherent || decoration == SpvDecorationVolatile)
            assay_kill(m, annotation);
    }
    assay_set_operand(m, model, 1, SpvMemoryModelVulkan);
    assay_add_capability(m, SpvCapabilityVulkanMemoryModel);
    /* The extension requires 1.3, under which every older module is valid. */
    m->version = ASSAY_MAX(m->version, SPIRV_1_3);
    if (m->version < SPIRV_1_5) assay_add_extension(m, "SPV_KHR_vulkan_memory_model");
    run->changed |= ASSAY_CHANGED_MEMORY_MODEL;
}

const assay_pass assay_pass_upgrade_memory_model = {
    .name = "upgrade-memory-model",
    .summary = "Move from the GLSL450 memory model to Vulkan's",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = upgrade_memory_model,
    .may_change = ASSAY_CHANGED_MEMORY_MODEL,
};
