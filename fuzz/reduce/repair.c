/* Mends a module after blunt edits. */
#include "edits.h"
#include <assay/internal/opcodes.h>

/* A narrow type that may only be stored has no constants, nor has a physical pointer. */
static bool has_types_without_constants(const assay_module *m) {
    assay_foreach_global (type, m, ASSAY_GLOBALS) {
        uint32_t width = type->count ? assay_word(type, 0) : 0, needed = SpvCapabilityMatrix;
        if (type->opcode == SpvOpTypeInt && width < 32)
            needed = width == 8 ? SpvCapabilityInt8 : SpvCapabilityInt16;
        if (type->opcode == SpvOpTypeFloat && width < 32) needed = SpvCapabilityFloat16;
        if (needed != SpvCapabilityMatrix && !assay_has_capability(m, needed)) return true;
    }
    return assay_has_capability(m, SpvCapabilityPhysicalStorageBufferAddresses);
}

assay_id assay_reduce_constant(assay_module *m, assay_id type, bool one) {
    if (!type || !assay_def(m, type)) return ASSAY_NO_ID;
    uint32_t width = assay_bit_width(m, type), opcode = assay_opcode_of(m, type);
    if (!width && opcode != SpvOpTypeMatrix && opcode != SpvOpTypeArray &&
        opcode != SpvOpTypeStruct)
        return ASSAY_NO_ID;
    if (width != 1 && width < 32 && has_types_without_constants(m)) return ASSAY_NO_ID;
    if (!width) return assay_is_plain_data(m, type) ? assay_null(m, type) : ASSAY_NO_ID;
    uint64_t bits = one;
    if (one && assay_opcode_of(m, assay_scalar_type(m, type)) == SpvOpTypeFloat)
        bits = width == 16 ? 0x3c00 : width == 32 ? 0x3f800000 : 0x3ffull << 52;
    return assay_const(m, type, bits);
}

/* The type that a value had before the edits, which may have killed it. */
static assay_id type_of_lost(const assay_module *m, assay_id value) {
    const assay_raw_inst *raw = assay_raw_def(m->source, value);
    return assay_def(m, value) ? assay_type_of(m, value) : raw ? raw->type : ASSAY_NO_ID;
}

/* What remains of a merge block or continue target that no branch reaches. */
static void empty_block(assay_module *m, assay_block *block) {
    assay_foreach_inst (inst, block) assay_kill(m, inst);
    if (block->merge) assay_kill(m, block->merge);
    if (block->continue_of)
        assay_emit_at_end(m, block, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(block->continue_of->id));
    else
        assay_emit_at_end(m, block, SpvOpUnreachable, ASSAY_NO_ID, NULL, 0);
}

static void refresh(assay_func *f) {
    assay_invalidate(f, ASSAY_CONTROL_FLOW);
    assay_require(f, ASSAY_CFG | ASSAY_DOMINANCE);
}

static void remove_unreachable(assay_module *m, assay_func *f) {
    refresh(f);
    assay_foreach_block (block, f)
        if (block->placed && !block->reachable) empty_block(m, block);
    refresh(f);
    assay_foreach_block (block, f)
        if (!block->placed) assay_kill(m, block->label);
    refresh(f);
    assay_sort_blocks(m, f);
}

static bool fit_phi(reduce_draft *draft, assay_inst *phi) {
    assay_module *m = draft->m;
    assay_blocks preds = {0};
    assay_foreach_predecessor (pred, phi->block) assay_push(draft->arena, &preds, pred);
    assay_block *continue_target = assay_continue_block(phi->block);
    if (continue_target && !continue_target->reachable)
        assay_push(draft->arena, &preds, continue_target);

    assay_words words = {0};
    assay_foreach (assay_block *, pred, &preds) {
        assay_id value = assay_phi_value(phi, *pred);
        if (!value) value = assay_reduce_constant(m, assay_type(phi), false);
        if (!value) return false;
        assay_push(draft->arena, &words, value);
        assay_push(draft->arena, &words, (*pred)->id);
    }
    assay_rewrite(m, phi, SpvOpPhi, words.items, words.count);
    return true;
}

static bool is_available(const assay_module *m, const assay_use *use) {
    const assay_inst *def = assay_def(m, use->word);
    if (!def) return false;
    if (def->home != ASSAY_IN_BLOCK || def->opcode == SpvOpFunctionParameter) return true;
    return assay_dominates(def->block, assay_use_block(m, use));
}

static bool mend_operands(assay_module *m, assay_inst *inst) {
    assay_foreach_id_operand (use, inst) {
        if (is_available(m, use)) continue;
        /* One, unlike zero, is a safe divisor. */
        bool divides = assay_op_is(inst->opcode, ASSAY_OP_DIVIDES) || inst->opcode == SpvOpFDiv ||
                       inst->opcode == SpvOpFRem || inst->opcode == SpvOpFMod;
        assay_id constant = assay_reduce_constant(m, type_of_lost(m, use->word), divides);
        if (!constant) return false;
        assay_set_operand(m, inst, use->index, constant);
    }
    return true;
}

/* An instruction that lost a pointer or a handle goes too, and its own users are mended later. */
static bool mend_function(reduce_draft *draft, assay_func *f) {
    assay_module *m = draft->m;
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (inst->opcode == SpvOpPhi || mend_operands(m, inst)) continue;
            if (inst == assay_terminator(block)) return false;
            assay_kill(m, inst);
        }
    }
    assay_foreach_reachable_block (block, f)
        assay_foreach_phi (phi, block)
            if (!fit_phi(draft, phi) || !mend_operands(m, phi)) return false;
    return true;
}

static void note_dangling(void *user, assay_inst *inst) {
    reduce_draft *draft = user;
    bool dangles = assay_type(inst) && !assay_def(draft->m, assay_type(inst));
    assay_foreach_id_operand (use, inst) dangles |= !assay_def(draft->m, use->word);
    if (dangles) reduce_add_site(draft, inst, 0);
}

bool assay_reduce_repair(reduce_draft *draft) {
    assay_foreach_func (f, draft->m) {
        if (!f->entry) continue;
        remove_unreachable(draft->m, f);
        if (!mend_function(draft, f)) return false;
    }
    draft->sites.count = 0;
    assay_walk_insts(draft->m, note_dangling, draft);
    return !draft->sites.count;
}
