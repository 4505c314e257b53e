/* What a rewrite may assume about floats. A function may be called from any entry point, so the
 * strictest of their execution modes holds. */
#include "value.h"

/* What one operation's error bound covers is not up to the fast-math flags. */
enum { BEYOND_FAST_MATH = ASSAY_FP_EXACT | ASSAY_FP_APPROXIMATE };
enum { REGROUPING = ASSAY_FP_CONTRACT | ASSAY_FP_REASSOCIATE | ASSAY_FP_RECIPROCAL };

static unsigned width_index(uint32_t width) { return width <= 16 ? 0 : width == 32 ? 1 : 2; }

static unsigned from_fast_math(uint64_t mode) {
    if (mode & SpvFPFastMathModeFastMask) return ASSAY_FP_ALL;
    unsigned allowed = BEYOND_FAST_MATH;
    if ((mode & SpvFPFastMathModeNotNaNMask) && (mode & SpvFPFastMathModeNotInfMask))
        allowed |= ASSAY_FP_FINITE;
    if (mode & SpvFPFastMathModeNSZMask) allowed |= ASSAY_FP_ZERO_SIGN_FREE;
    if (mode & SpvFPFastMathModeAllowRecipMask) allowed |= ASSAY_FP_RECIPROCAL;
    if (mode & SpvFPFastMathModeAllowContractMask) allowed |= ASSAY_FP_CONTRACT;
    if (mode & SpvFPFastMathModeAllowTransformMask) allowed |= ASSAY_FP_REASSOCIATE;
    return allowed;
}

/* Once an entry point has a default for one type, the types without one allow nothing. */
static void apply_fast_math_default(assay_floats *floats, const assay_inst *mode, unsigned *named) {
    const assay_module *m = floats->run->module;
    unsigned index = width_index(assay_bit_width(m, assay_word(mode, 2)));
    uint64_t flags;
    if (!assay_const_bits(m, assay_word(mode, 3), &flags)) flags = 0;
    floats->defaults[index] &= from_fast_math(flags);
    *named |= 1u << index;
}

static void read_modes(assay_floats *floats) {
    const assay_module *m = floats->run->module;
    bool kernel = assay_has_capability(m, SpvCapabilityKernel);
    unsigned named = 0;
    for (unsigned i = 0; i < 3; i++) {
        floats->defaults[i] = kernel ? ASSAY_FP_EXACT : ASSAY_FP_ALL;
        floats->ceilings[i] =
            kernel || floats->run->options->exact_floats ? ASSAY_FP_EXACT : ASSAY_FP_ALL;
    }
    assay_foreach_global (mode, m, ASSAY_MODES) {
        if (mode->count < 3) continue;
        unsigned index = width_index(assay_word(mode, 2));
        switch (assay_word(mode, 1)) {
        case SpvExecutionModeSignedZeroInfNanPreserve:
            floats->defaults[index] &= ~(ASSAY_FP_ZERO_SIGN_FREE | ASSAY_FP_FINITE);
            break;
        /* These three ask for particular bits, which regrouping would not give. */
        case SpvExecutionModeDenormFlushToZero:
            floats->ceilings[index] &= ~(ASSAY_FP_FLUSH_OPTIONAL | REGROUPING);
            break;
        case SpvExecutionModeRoundingModeRTZ:
            floats->ceilings[index] &= ~(ASSAY_FP_NEAREST | REGROUPING);
            break;
        case SpvExecutionModeDenormPreserve:
        case SpvExecutionModeRoundingModeRTE: floats->ceilings[index] &= ~REGROUPING; break;
        case SpvExecutionModeFPFastMathDefault:
            if (mode->count == 4) apply_fast_math_default(floats, mode, &named);
            break;
        default: break;
        }
    }
    for (unsigned i = 0; named && i < 3; i++)
        if (!(named >> i & 1)) floats->defaults[i] &= BEYOND_FAST_MATH;
}

/* ---- What flows into Invariant outputs ---- */

static bool is_output(const assay_inst *variable) {
    return variable && variable->opcode == SpvOpVariable &&
           assay_word(variable, 0) == SpvStorageClassOutput;
}

static bool is_invariant(const assay_module *m, const assay_inst *variable) {
    if (assay_traits(m, variable->id) & ASSAY_TRAIT_INVARIANT) return true;
    const assay_inst *type = assay_def(m, assay_pointee(m, assay_type(variable)));
    while (type->opcode == SpvOpTypeArray) type = assay_operand_def(m, type, 0);
    if (!(assay_traits(m, type->id) & ASSAY_TRAIT_MEMBERS)) return false;
    for (uint32_t i = 0; i < type->count; i++)
        if (assay_find_decoration(m, type->id, (int32_t)i, SpvDecorationInvariant)) return true;
    return false;
}

static bool has_invariant_output(const assay_module *m) {
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS) {
        assay_foreach_id_operand (use, entry) {
            const assay_inst *variable = assay_def(m, use->word);
            if (is_output(variable) && is_invariant(m, variable)) return true;
        }
    }
    return false;
}

static bool is_only_written(const assay_module *m, assay_id pointer, bool through_chains) {
    assay_foreach_use (use, m, pointer) {
        const assay_inst *user = use->user;
        if (!user->block || (user->opcode == SpvOpStore && use->index == 0)) continue;
        if (!through_chains || !assay_is_access_chain(user) || !is_only_written(m, user->id, false))
            return false;
    }
    return true;
}

static bool stores_to_variant_output(const assay_floats *floats, const assay_inst *inst,
                                     assay_map *verdicts) {
    const assay_module *m = floats->run->module;
    if (inst->opcode != SpvOpStore) return false;
    const assay_inst *root = assay_pointer_root(m, assay_word(inst, 0));
    if (!is_output(root)) return false;
    uint64_t *verdict = assay_map_at(floats->run->scratch, verdicts, root->id);
    if (!*verdict) *verdict = 1 + (!is_invariant(m, root) && is_only_written(m, root->id, true));
    return *verdict == 2;
}

/* Whatever leaves the function or steers it may reach an Invariant output, but for stores to other
 * outputs that nothing reads back. */
static void find_invariant_values(assay_floats *floats) {
    assay_module *m = floats->run->module;
    assay_arena *arena = floats->run->scratch;
    floats->id_limit = m->ids.count;
    floats->invariant = assay_bits_create(arena, floats->id_limit);
    assay_insts pending = {0};
    assay_map verdicts = {0};
    assay_foreach_block (block, floats->func) {
        assay_foreach_inst (inst, block) {
            bool escapes = inst->opcode == SpvOpFunctionCall || !assay_is_removable(m, inst);
            if (escapes && !stores_to_variant_output(floats, inst, &verdicts))
                assay_push(arena, &pending, inst);
        }
    }
    while (pending.count) {
        const assay_inst *inst = assay_pop(&pending);
        assay_foreach_id_operand (use, inst) {
            assay_inst *def = assay_def(m, use->word);
            if (!def || def->home != ASSAY_IN_BLOCK || assay_bit(floats->invariant, def->id))
                continue;
            assay_bit_set(floats->invariant, def->id);
            assay_push(arena, &pending, def);
        }
    }
}

/* ---- One instruction ---- */

static unsigned for_type(const assay_floats *floats, assay_id type, const assay_use *fast_math) {
    value_shape shape = assay_shape_of_type(floats->run->module, type);
    if (shape.class != ASSAY_SCALAR_FLOAT) return ASSAY_FP_ALL;
    unsigned index = width_index(shape.width);
    return floats->ceilings[index] &
           (fast_math ? from_fast_math(fast_math[1].word) : floats->defaults[index]);
}

unsigned assay_float_permissions(assay_floats *floats, const assay_inst *inst) {
    const assay_module *m = floats->run->module;
    if (!floats->known) {
        floats->known = true;
        read_modes(floats);
        if (floats->func && has_invariant_output(m)) find_invariant_values(floats);
    }
    unsigned traits = assay_traits(m, inst->id), allowed = ASSAY_FP_ALL;
    const assay_use *fast_math = NULL;
    if (traits & ASSAY_TRAIT_FLOAT_MODE) {
        fast_math =
            assay_find_decoration(m, inst->id, ASSAY_NO_MEMBER, SpvDecorationFPFastMathMode);
        if (assay_find_decoration(m, inst->id, ASSAY_NO_MEMBER, SpvDecorationFPRoundingMode))
            allowed = ASSAY_FP_FLUSH_OPTIONAL;
    }
    /* Authors who write `precise` count on zeros and NaNs too, though Vulkan does not promise it.
     * An instruction newer than the analysis may be part of an Invariant value. */
    if ((traits & ASSAY_TRAIT_NO_CONTRACTION) ||
        (floats->invariant &&
         (inst->id >= floats->id_limit || assay_bit(floats->invariant, inst->id))))
        allowed &= ASSAY_FP_EXACT;
    allowed &= for_type(floats, assay_type(inst), fast_math);
    uint32_t first = inst->set == ASSAY_KIND_SetGlsl ? 2 : 0;
    if (first < inst->count && assay_is_id(inst, first)) {
        assay_id type = assay_type_of(m, assay_word(inst, first));
        if (type && type != assay_type(inst)) allowed &= for_type(floats, type, fast_math);
    }
    return allowed;
}
