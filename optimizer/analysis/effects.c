/* What executing an instruction may do besides giving its result. The opcode table gives the most
 * that an opcode may do, and the operands and decorations may show it to be less. */
#include "analysis/effects.h"
#include "ir/queries.h"

_Static_assert((int)ASSAY_EFFECT_ANY == ASSAY_ANY_EFFECT &&
                   (int)ASSAY_EFFECT_TRAPS == ASSAY_MAY_TRAP,
               "the table's effects are those of assay_effects");

/* Members looked at for a Volatile one, since shared members make a type's tree exponential. */
enum { MOST_MEMBERS = 1024 };
/* From an image's user back to its load; real code has at most three instructions between. */
enum { MOST_HANDLE_STEPS = 8 };

/* ---- Pointers ---- */

/* An index is signed. */
static bool is_index_below(const assay_module *m, assay_id index, uint64_t count, uint64_t *bits) {
    if (!assay_const_bits(m, index, bits) || *bits >= count) return false;
    return *bits <= INT8_MAX || !(*bits >> (assay_bit_width(m, assay_type_of(m, index)) - 1));
}

static bool must_agree(const assay_module *m, uint32_t storage, assay_id indexed) {
    if (storage == SpvStorageClassPushConstant) return true;
    if (!assay_is_descriptor_class(storage) || !assay_is_array_type(m, indexed)) return false;
    return storage == SpvStorageClassUniformConstant ||
           (assay_traits(m, assay_without_arrays(m, indexed)) &
            (ASSAY_TRAIT_BLOCK | ASSAY_TRAIT_BUFFER_BLOCK));
}

/* ASSAY_MAY_TRAP if an index may be out of range, ASSAY_CONVERGENT if invocations must agree on
 * one, and ASSAY_ORDERED if the chain passes through a Volatile member. */
static unsigned chain_effects(const assay_module *m, const assay_inst *chain) {
    uint64_t is = assay_op(chain->opcode)->properties;
    bool is_untyped = is & ASSAY_OP_UNTYPED, steps = is & ASSAY_OP_STEPS;
    unsigned effects = is_untyped || steps ? ASSAY_MAY_TRAP : 0;
    assay_id type = is_untyped ? assay_word(chain, 0) : assay_pointee_of(m, assay_word(chain, 0));
    for (uint32_t i = 1u + is_untyped + steps; i < chain->count; i++) {
        if (!type) return effects | ASSAY_MAY_TRAP;
        uint64_t index = 0;
        if (!is_index_below(m, assay_word(chain, i), assay_element_count(m, type), &index)) {
            effects |= ASSAY_MAY_TRAP;
            if (assay_operand_def(m, chain, i)->block &&
                must_agree(m, assay_storage_class_of(m, chain->id), type))
                effects |= ASSAY_CONVERGENT;
        }
        if ((m->contents & ASSAY_HAS_VOLATILE) &&
            (assay_traits(m, type) & ASSAY_TRAIT_VOLATILE_MEMBER) &&
            assay_find_decoration(m, type, (int32_t)index, SpvDecorationVolatile))
            effects |= ASSAY_ORDERED;
        type = assay_element_type(m, type, index);
    }
    return effects;
}

bool assay_stays_in_bounds(const assay_module *m, const assay_inst *chain) {
    return !(chain_effects(m, chain) & ASSAY_MAY_TRAP);
}

static bool holds_volatile_member(const assay_module *m, assay_id type, int *budget) {
    const assay_inst *def = assay_def(m, assay_without_arrays(m, type));
    if (def->opcode != SpvOpTypeStruct) return false;
    *budget -= def->count + 1;
    if (*budget < 0 || (assay_traits(m, def->id) & ASSAY_TRAIT_VOLATILE_MEMBER)) return true;
    for (uint32_t i = 0; i < def->count; i++)
        if (holds_volatile_member(m, assay_word(def, i), budget)) return true;
    return false;
}

static bool may_be_volatile(const assay_module *m, assay_id pointer, const assay_inst *root,
                            uint32_t storage) {
    if (!(m->contents & ASSAY_HAS_VOLATILE) || storage == SpvStorageClassUniformConstant)
        return false;
    assay_id pointee = assay_pointee_of(m, pointer);
    int budget = MOST_MEMBERS;
    bool is_known = root->opcode == SpvOpVariable || storage == SpvStorageClassFunction;
    return !is_known || !pointee || (assay_traits(m, root->id) & ASSAY_TRAIT_VOLATILE) ||
           holds_volatile_member(m, pointee, &budget);
}

/* NonUniform lifts the demand on descriptors, but not that on push constants. */
static unsigned unless_non_uniform(const assay_module *m, assay_id operand, unsigned effects) {
    bool is_lifted = (effects & ASSAY_CONVERGENT) &&
                     (assay_traits(m, operand) & ASSAY_TRAIT_NON_UNIFORM) &&
                     assay_storage_class_of(m, operand) != SpvStorageClassPushConstant;
    return is_lifted ? effects & ~(unsigned)ASSAY_CONVERGENT : effects;
}

static bool never_changes(const assay_module *m, const assay_inst *root) {
    return assay_storage_class_of(m, root->id) != SpvStorageClassFunction &&
           assay_is_read_only(m, root->id);
}

static unsigned access_effects(const assay_module *m, assay_id pointer, unsigned access) {
    const assay_inst *def = assay_def(m, pointer);
    unsigned effects = 0;
    for (uint32_t steps = 0; def->opcode != SpvOpVariable && steps < m->ids.count; steps++) {
        uint64_t is = assay_op(def->opcode)->properties;
        if (is & ASSAY_OP_CHAIN)
            effects |= chain_effects(m, def);
        else if (def->opcode != SpvOpCopyObject)
            break;
        def = assay_operand_def(m, def, is & ASSAY_OP_UNTYPED ? 1 : 0);
    }
    uint32_t storage = assay_storage_class_of(m, def->id);
    /* A descriptor may be left unbound where it is not used. */
    bool is_descriptor = assay_is_descriptor_class(storage);
    if (is_descriptor || def->opcode != SpvOpVariable) effects |= ASSAY_MAY_TRAP;
    if ((is_descriptor || storage == SpvStorageClassPushConstant) &&
        !assay_is(def, ASSAY_OP_VARIABLE))
        effects |= ASSAY_CONVERGENT;
    if (may_be_volatile(m, pointer, def, storage)) effects |= ASSAY_ORDERED;
    bool is_constant = access == ASSAY_READS && !(effects & ASSAY_ORDERED) && never_changes(m, def);
    return unless_non_uniform(m, pointer, is_constant ? effects : effects | access);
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

/* ---- Images ---- */

/* Whether invocations must agree on the descriptors that the handle came from. */
static bool handle_must_agree(const assay_module *m, const assay_inst *handle, unsigned steps) {
    if (assay_traits(m, handle->id) & ASSAY_TRAIT_NON_UNIFORM) return false;
    if (steps == MOST_HANDLE_STEPS) return true;
    switch (handle->opcode) {
    case SpvOpLoad:
        return assay_storage_class_of(m, assay_word(handle, 0)) != SpvStorageClassUniformConstant ||
               (access_effects(m, assay_word(handle, 0), 0) & ASSAY_CONVERGENT);
    case SpvOpSampledImage:
    case SpvOpImage:
    case SpvOpCopyObject:
        assay_foreach_id_operand (use, handle)
            if (handle_must_agree(m, assay_def(m, use->word), steps + 1)) return true;
        return false;
    default: return true;
    }
}

static uint32_t image_operands_of(const assay_inst *inst) {
    for (uint32_t i = 2; i < inst->count; i++)
        if (inst->operands[i].kind == ASSAY_KIND_ImageOperands) return assay_word(inst, i);
    return 0;
}

/* With a bias, which an extension allows it, a gather's level of detail is implicit too. */
static bool takes_derivatives(const assay_inst *inst) {
    return assay_is(inst, ASSAY_OP_DERIVES | ASSAY_OP_INTERPOLATES) ||
           (image_operands_of(inst) & SpvImageOperandsBiasMask);
}

static bool image_must_agree(const assay_module *m, const assay_inst *inst) {
    const assay_inst *image = assay_operand_def(m, inst, 0);
    return assay_is_handle(m, image) ? handle_must_agree(m, image, 0)
                                     : access_effects(m, image->id, 0) & ASSAY_CONVERGENT;
}

static unsigned image_effects(const assay_module *m, const assay_inst *inst, unsigned effects) {
    const uint32_t ordering = SpvImageOperandsVolatileTexelMask |
                              SpvImageOperandsMakeTexelAvailableMask |
                              SpvImageOperandsMakeTexelVisibleMask;
    const assay_inst *image = assay_resource_of(m, assay_word(inst, 0));
    unsigned traits = assay_traits(m, image->id);
    /* An image of unknown origin may be a Volatile one. */
    if (image->opcode != SpvOpVariable || image->block)
        traits |= m->contents & ASSAY_HAS_VOLATILE ? ASSAY_TRAIT_VOLATILE : 0;
    if (traits & ASSAY_TRAIT_ALIASED) effects |= ASSAY_READS;
    if ((effects & (ASSAY_READS | ASSAY_WRITES)) &&
        ((traits & ASSAY_TRAIT_VOLATILE) || (image_operands_of(inst) & ordering)))
        effects |= ASSAY_ORDERED;
    if (takes_derivatives(inst) || image_must_agree(m, inst)) effects |= ASSAY_CONVERGENT;
    return effects | ASSAY_PINNED;
}

/* ---- Any instruction ---- */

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

static bool is_cooperative(const assay_module *m, assay_id type) {
    return type && assay_op_is(assay_opcode_of(m, type), ASSAY_OP_COOPERATIVE_TYPE);
}

static bool touches_cooperative_matrix(const assay_module *m, const assay_inst *inst) {
    if (!(m->contents & ASSAY_HAS_COOPERATIVE_TYPES) || inst->opcode == SpvOpPhi ||
        inst->opcode == SpvOpUndef)
        return false;
    assay_foreach_id_operand (use, inst)
        if (assay_def(m, use->word) && is_cooperative(m, assay_type_of(m, use->word))) return true;
    return is_cooperative(m, assay_type(inst));
}

static unsigned own_effects(assay_module *m, const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    if (op->properties & ASSAY_OP_DIVIDES)
        return is_safe_divisor(m, assay_word(inst, 1), op->properties & ASSAY_OP_SIGNED)
                   ? 0
                   : ASSAY_MAY_TRAP;
    if (op->properties & ASSAY_OP_COMPUTES)
        return op->effects | (op->result_class == ASSAY_SCALAR_INT &&
                                      (assay_traits(m, inst->id) & ASSAY_TRAIT_NO_WRAP)
                                  ? ASSAY_MAY_TRAP
                                  : 0);
    if (op->properties & ASSAY_OP_CHAIN)
        return unless_non_uniform(m, inst->id, chain_effects(m, inst)) & ~(unsigned)ASSAY_ORDERED;
    if (op->properties & ASSAY_OP_USES_IMAGE) return image_effects(m, inst, op->effects);
    switch (op->code) {
    case SpvOpLoad:
        return access_effects(m, assay_word(inst, 0), ASSAY_READS) |
               memory_operand_effects(inst, 1) | (assay_is_handle(m, inst) ? ASSAY_PINNED : 0);
    case SpvOpStore:
        return access_effects(m, assay_word(inst, 0), ASSAY_WRITES) |
               memory_operand_effects(inst, 2);
    case SpvOpCopyMemory:
        return access_effects(m, assay_word(inst, 0), ASSAY_WRITES) |
               access_effects(m, assay_word(inst, 1), ASSAY_READS) |
               memory_operand_effects(inst, 2);
    case SpvOpArrayLength:
        return (access_effects(m, assay_word(inst, 0), 0) & ASSAY_CONVERGENT) | op->effects;
    case GLSL(Modf):
    case GLSL(Frexp): return access_effects(m, assay_word(inst, 3), ASSAY_WRITES);
    default: break;
    }
    if (inst->opcode == SpvOpFunctionCall) {
        if (!(m->valid & ASSAY_EFFECTS)) assay_compute_effects(m);
        return assay_func_of(m, assay_word(inst, 0))->effects;
    }
    return inst->set == ASSAY_KIND_SetAmdTrinaryMinmax ? 0 : op->effects;
}

unsigned assay_effects(assay_module *m, const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    /* Most instructions are plain arithmetic. */
    if ((op->properties & (ASSAY_OP_COMPUTES | ASSAY_OP_DIVIDES)) == ASSAY_OP_COMPUTES &&
        !m->ids.items[inst->id].uses[ASSAY_USE_NOTE] &&
        !(m->contents & ASSAY_HAS_COOPERATIVE_TYPES))
        return op->effects;
    return own_effects(m, inst) | (touches_cooperative_matrix(m, inst) ? ASSAY_CONVERGENT : 0);
}

unsigned assay_memory_effects(assay_module *m, const assay_inst *inst) {
    bool stores = inst->opcode == SpvOpStore;
    if ((!stores && inst->opcode != SpvOpLoad) || (m->contents & ASSAY_HAS_VOLATILE))
        return assay_effects(m, inst) & (ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED);
    unsigned access = stores                                                         ? ASSAY_WRITES
                      : never_changes(m, assay_pointer_root(m, assay_word(inst, 0))) ? 0
                                                                                     : ASSAY_READS;
    return access | memory_operand_effects(inst, 1u + stores);
}

unsigned assay_company_needed(const assay_module *m, const assay_inst *inst) {
    const unsigned all = NEEDS_NO_FEWER | NEEDS_NO_MORE | NEEDS_THE_SAME;
    if (inst->opcode == SpvOpFunctionCall || (assay_op_of(inst)->effects & ASSAY_EFFECT_ORDERED))
        return all;
    if (assay_is(inst, ASSAY_OP_USES_IMAGE))
        return (takes_derivatives(inst) ? NEEDS_NO_FEWER : 0) |
               (image_must_agree(m, inst) ? NEEDS_NO_MORE : 0);
    if (touches_cooperative_matrix(m, inst))
        return assay_is(inst, ASSAY_OP_COMPUTES) ? NEEDS_NO_FEWER : all;
    if (takes_derivatives(inst)) return NEEDS_NO_FEWER;
    bool is_access = assay_is(inst, ASSAY_OP_CHAIN) || inst->opcode == SpvOpLoad ||
                     inst->opcode == SpvOpStore || inst->opcode == SpvOpArrayLength;
    return is_access ? NEEDS_NO_MORE : all;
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
