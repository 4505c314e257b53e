/* What executing an instruction may do besides giving its result. */
#include "analysis/effects.h"
#include "ir/queries.h"

#include <assay/unstable/types.h>

static bool derives_pointer(const assay_inst *inst) {
    return assay_is_typed_chain(inst) || inst->opcode == SpvOpCopyObject;
}

assay_inst *assay_pointer_root(const assay_module *m, assay_id pointer) {
    assay_inst *def = assay_def(m, pointer);
    /* Unreachable code may define a pointer in terms of itself. */
    for (uint32_t steps = 0; derives_pointer(def) && steps < m->ids.count; steps++)
        def = assay_operand_def(m, def, 0);
    return def;
}

static uint32_t storage_of(const assay_module *m, assay_id pointer) {
    const assay_inst *type = assay_def(m, assay_type_of(m, pointer));
    return type->opcode == SpvOpTypePointer ? assay_word(type, 0) : SpvStorageClassGeneric;
}

static bool built_in_can_change(const assay_module *m, assay_id variable) {
    if (!(assay_traits(m, variable) & ASSAY_TRAIT_BUILT_IN)) return false;
    switch (assay_find_decoration(m, variable, ASSAY_NO_MEMBER, SpvDecorationBuiltIn)[1].word) {
    case SpvBuiltInHelperInvocation:
    case SpvBuiltInRayTmaxKHR: return true;
    case SpvBuiltInSubgroupSize:
    case SpvBuiltInSubgroupLocalInvocationId:
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask:
    case SpvBuiltInSMIDNV:
    case SpvBuiltInWarpIDNV:
        /* A ray-tracing invocation may be repacked at each shader call. */
        assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS) {
            uint32_t model = assay_word(entry, 0);
            if (model >= SpvExecutionModelRayGenerationKHR && model <= SpvExecutionModelCallableKHR)
                return true;
        }
        return false;
    default: return false;
    }
}

static bool root_is_read_only(const assay_module *m, const assay_inst *root) {
    if (assay_traits(m, root->id) & ASSAY_TRAIT_VOLATILE) return false;
    switch (storage_of(m, root->id)) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassPushConstant:
    case SpvStorageClassShaderRecordBufferKHR: return true;
    case SpvStorageClassInput:
        return root->opcode == SpvOpVariable && !built_in_can_change(m, root->id);
    case SpvStorageClassUniform:
        return assay_traits(m, assay_without_arrays(m, assay_pointee(m, assay_type(root)))) &
               ASSAY_TRAIT_BLOCK;
    default: return false;
    }
}

bool assay_is_read_only(const assay_module *m, assay_id pointer) {
    return root_is_read_only(m, assay_pointer_root(m, pointer));
}

/* ASSAY_ORDERED if the chain passes through a Volatile member, and ASSAY_MAY_TRAP if an index may
 * be out of range. */
static unsigned chain_effects(const assay_module *m, const assay_inst *chain) {
    unsigned effects = assay_is_access_chain(chain) ? 0 : ASSAY_MAY_TRAP;
    assay_id type = assay_pointee(m, assay_type_of(m, assay_word(chain, 0)));
    for (uint32_t i = effects ? 2 : 1; i < chain->count && type; i++) {
        uint64_t index = 0;
        if (!assay_const_bits(m, assay_word(chain, i), &index) ||
            index >= assay_element_count(m, type))
            effects |= ASSAY_MAY_TRAP;
        if ((assay_traits(m, type) & ASSAY_TRAIT_VOLATILE_MEMBER) &&
            assay_find_decoration(m, type, (int32_t)index, SpvDecorationVolatile))
            effects |= ASSAY_ORDERED;
        type = assay_element_type(m, type, index);
    }
    return effects;
}

static unsigned access_effects(const assay_module *m, assay_id pointer, unsigned access) {
    const assay_inst *def = assay_def(m, pointer);
    assay_id pointee = assay_pointee(m, assay_type(def));
    unsigned effects = 0;
    if (pointee &&
        (assay_traits(m, assay_without_arrays(m, pointee)) & ASSAY_TRAIT_VOLATILE_MEMBER))
        effects |= ASSAY_ORDERED;
    for (uint32_t steps = 0; derives_pointer(def) && steps < m->ids.count; steps++) {
        if (def->opcode != SpvOpCopyObject) effects |= chain_effects(m, def);
        def = assay_operand_def(m, def, 0);
    }
    uint32_t storage = storage_of(m, def->id);
    if (def->opcode != SpvOpVariable || storage == SpvStorageClassUniform ||
        storage == SpvStorageClassStorageBuffer)
        effects |= ASSAY_MAY_TRAP;
    /* On an image, Volatile is about its texels and not about the handle. */
    if ((assay_traits(m, def->id) & ASSAY_TRAIT_VOLATILE) &&
        storage != SpvStorageClassUniformConstant)
        effects |= ASSAY_ORDERED;
    bool is_constant =
        access == ASSAY_READS && !(effects & ASSAY_ORDERED) && root_is_read_only(m, def);
    return is_constant ? effects : effects | access;
}

static unsigned memory_operand_effects(const assay_inst *inst, uint32_t first) {
    const uint32_t ordering = SpvMemoryAccessVolatileMask |
                              SpvMemoryAccessMakePointerAvailableMask |
                              SpvMemoryAccessMakePointerVisibleMask;
    for (uint32_t i = first; i < inst->count; i++)
        if (inst->operands[i].kind == ASSAY_KIND_MemoryAccess && (assay_word(inst, i) & ordering))
            return ASSAY_ORDERED;
    return 0;
}

static unsigned texel_effects(const assay_module *m, const assay_inst *inst, unsigned access) {
    const uint32_t ordering = SpvImageOperandsVolatileTexelMask |
                              SpvImageOperandsMakeTexelAvailableMask |
                              SpvImageOperandsMakeTexelVisibleMask;
    uint32_t mask_index = access == ASSAY_WRITES ? 3 : 2;
    bool is_ordered = inst->count > mask_index && (assay_word(inst, mask_index) & ordering);
    const assay_inst *image = assay_pointer_root(m, assay_word(inst, 0));
    if (image->opcode == SpvOpLoad) image = assay_pointer_root(m, assay_word(image, 0));
    /* An image of unknown origin may be a Volatile one. */
    is_ordered |= image->opcode != SpvOpVariable || image->block ||
                  (assay_traits(m, image->id) & ASSAY_TRAIT_VOLATILE);
    return access | ASSAY_MAY_TRAP | (is_ordered ? ASSAY_ORDERED : 0);
}

static bool is_safe_divisor(const assay_module *m, assay_id divisor, bool is_signed) {
    const assay_inst *def = assay_def(m, divisor);
    bool is_vector = def->opcode == SpvOpConstantComposite;
    for (uint32_t i = 0; i < (is_vector ? def->count : 1u); i++) {
        assay_id lane = is_vector ? assay_word(def, i) : divisor;
        uint64_t bits;
        if (!assay_const_bits(m, lane, &bits) || bits == 0) return false;
        uint64_t minus_one = UINT64_MAX >> (64 - assay_bit_width(m, assay_type_of(m, lane)));
        if (is_signed && bits == minus_one) return false;
    }
    return true;
}

_Static_assert((int)ASSAY_EFFECT_ANY == ASSAY_ANY_EFFECT &&
                   (int)ASSAY_EFFECT_TRAPS == ASSAY_MAY_TRAP,
               "the table's effects are those of assay_effects");

unsigned assay_effects(assay_module *m, const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    switch (op->code) {
    case SpvOpLoad:
        return access_effects(m, assay_word(inst, 0), ASSAY_READS) |
               memory_operand_effects(inst, 1);
    case SpvOpStore:
        return access_effects(m, assay_word(inst, 0), ASSAY_WRITES) |
               memory_operand_effects(inst, 2);
    case SpvOpCopyMemory:
        return access_effects(m, assay_word(inst, 0), ASSAY_WRITES) |
               access_effects(m, assay_word(inst, 1), ASSAY_READS) |
               memory_operand_effects(inst, 2);
    case GLSL(Modf):
    case GLSL(Frexp): return access_effects(m, assay_word(inst, 3), ASSAY_WRITES);
    case SpvOpImageRead:
    case SpvOpImageSparseRead: return texel_effects(m, inst, ASSAY_READS);
    case SpvOpImageWrite: return texel_effects(m, inst, ASSAY_WRITES);
    case SpvOpImageGather:
    case SpvOpImageSparseGather:
        /* With a bias, which an extension allows, the level of detail is implicit. */
        return inst->count > 3 && (assay_word(inst, 3) & SpvImageOperandsBiasMask)
                   ? ASSAY_CONVERGENT | ASSAY_MAY_TRAP
                   : ASSAY_MAY_TRAP;
    default: break;
    }
    if (op->properties & ASSAY_OP_DIVIDES)
        return is_safe_divisor(m, assay_word(inst, 1), op->properties & ASSAY_OP_SIGNED)
                   ? 0
                   : ASSAY_MAY_TRAP;
    if (op->properties & ASSAY_OP_COMPUTES)
        return op->effects | (assay_traits(m, inst->id) & ASSAY_TRAIT_NO_WRAP ? ASSAY_MAY_TRAP : 0);
    if (inst->opcode == SpvOpFunctionCall) {
        if (!(m->valid & ASSAY_EFFECTS)) assay_compute_effects(m);
        return assay_func_of(m, assay_word(inst, 0))->effects;
    }
    return inst->set == ASSAY_KIND_SetAmdTrinaryMinmax ? 0 : op->effects;
}

static bool is_own_business(const assay_module *m, const assay_inst *inst) {
    if (inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore) {
        const assay_inst *root = assay_pointer_root(m, assay_word(inst, 0));
        return root->opcode == SpvOpVariable && root->block;
    }
    return assay_is(inst, ASSAY_OP_TERMINATOR) && !assay_is(inst, ASSAY_OP_ABORTS);
}

void assay_compute_effects(assay_module *m) {
    m->valid |= ASSAY_EFFECTS;
    assay_foreach_func (f, m) f->effects = ASSAY_ANY_EFFECT;
    assay_arena *arena = assay_arena_create(m->arena->context);
    assay_funcs order = assay_callees_first(arena, m, NULL);
    assay_foreach (assay_func *, f, &order) {
        unsigned effects = ASSAY_MAY_TRAP;
        assay_foreach_block (block, *f) {
            assay_foreach_inst (inst, block) {
                if (!is_own_business(m, inst)) effects |= assay_effects(m, inst);
            }
        }
        (*f)->effects = effects & ASSAY_ANY_EFFECT;
    }
    assay_arena_destroy(arena);
}
