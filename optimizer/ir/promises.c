/* The one rule by which decorations and memory operands follow a value: promises may only be lost,
 * and protections only kept. */
#include "ir/internal.h"

static bool is_global(const assay_module *m, assay_id id) {
    return assay_def(m, id) && assay_def(m, id)->home == ASSAY_GLOBALS;
}

/* A constant or the address of a global is uniform. */
static bool lacks_non_uniform(const assay_module *m, assay_id from, assay_id to) {
    return (assay_traits(m, from) & ASSAY_TRAIT_NON_UNIFORM) &&
           !(assay_traits(m, to) & ASSAY_TRAIT_NON_UNIFORM) && !is_global(m, to);
}

bool assay_may_gain_users(const assay_module *m, assay_id value) {
    return !(assay_traits(m, value) & ASSAY_TRAIT_ROUNDING) ||
           assay_has_capability(m, SpvCapabilityKernel);
}

bool assay_can_replace(const assay_module *m, const assay_inst *inst, assay_id value) {
    return !lacks_non_uniform(m, inst->id, value) && assay_may_gain_users(m, value);
}

void assay_keep_protections(assay_module *m, assay_id from, assay_id to) {
    if (lacks_non_uniform(m, from, to)) assay_decorate(m, to, SpvDecorationNonUniform, NULL, 0);
}

static bool gives_trait(const assay_inst *note, unsigned traits) {
    return assay_is(note, ASSAY_OP_DESCRIBES) && note->home == ASSAY_ANNOTATIONS &&
           !assay_is(note, ASSAY_OP_OF_MEMBER) && (assay_trait_of(assay_word(note, 1)) & traits);
}

/* The id gets the group's decorations as its own. */
static void leave_group(assay_module *m, const assay_use *member) {
    assay_inst *list = member->user;
    assay_id id = member->word;
    assay_foreach_note (note, m, assay_word(list, 0)) {
        if (note->user->home != ASSAY_ANNOTATIONS) continue;
        assay_inst *copy = assay_clone(m, note->user);
        assay_set_operand(m, copy, 0, id);
        assay_append_global(m, copy, ASSAY_ANNOTATIONS);
    }
    assay_remove_operands(m, list, member->index, 1);
    if (list->count == 1) assay_kill(m, list);
}

void assay_drop_traits(assay_module *m, assay_id id, unsigned traits) {
    for (const assay_use *note = m->ids.items[id].uses[ASSAY_USE_NOTE];
         note && (assay_traits(m, id) & traits);) {
        if (note->user->opcode == SpvOpGroupDecorate) {
            leave_group(m, note);
        } else if (gives_trait(note->user, traits)) {
            assay_kill(m, note->user);
        } else {
            note = note->next;
            continue;
        }
        note = m->ids.items[id].uses[ASSAY_USE_NOTE];
    }
}

void assay_drop_stale_decorations(assay_module *m, const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    bool concerns_floats = (op->properties & ASSAY_OP_CONTRACTS) ||
                           op->result_class == ASSAY_SCALAR_FLOAT ||
                           op->operand_class == ASSAY_SCALAR_FLOAT;
    unsigned stale = ASSAY_TRAIT_NO_WRAP;
    if (!(op->properties & ASSAY_OP_CONVERTS))
        stale |= ASSAY_TRAIT_ROUNDING | ASSAY_TRAIT_SATURATED;
    if (!concerns_floats && (op->properties & ASSAY_OP_COMPUTES) && op->code != SpvOpSelect)
        stale |= ASSAY_TRAIT_NO_CONTRACTION | ASSAY_TRAIT_FAST_MATH;
    assay_drop_traits(m, inst->id, stale);
}

/* ---- Merging ---- */

/* Of a load or a store; else past its operands. */
static uint32_t mask_index(const assay_inst *inst) {
    return inst->opcode == SpvOpLoad ? 1 : inst->opcode == SpvOpStore ? 2 : inst->count;
}

static uint32_t mask_of(const assay_inst *inst) {
    return mask_index(inst) < inst->count ? assay_word(inst, mask_index(inst)) : 0;
}

bool assay_can_merge(const assay_module *m, const assay_inst *kept, const assay_inst *other) {
    /* A physical access must stay Aligned, so both must be. */
    uint32_t mask = mask_of(kept) | mask_of(other), differing = mask_of(kept) ^ mask_of(other);
    if (mask & ~(uint32_t)(SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask)) {
        if (kept->count != other->count) return false;
        for (uint32_t i = mask_index(kept); i < kept->count; i++)
            if (assay_word(kept, i) != assay_word(other, i)) return false;
    } else if (differing & SpvMemoryAccessAlignedMask) {
        return false;
    }
    /* Precision must match too: an Invariant output is computed as it was written. */
    unsigned a = assay_traits(m, kept->id), b = assay_traits(m, other->id);
    unsigned reconciled = ASSAY_TRAIT_NON_UNIFORM | ASSAY_TRAIT_NO_WRAP;
    unsigned plain = reconciled | ASSAY_TRAIT_RELAXED | ASSAY_TRAIT_NO_CONTRACTION;
    return (a | b) & ~plain ? assay_same_decorations(m, kept->id, other->id)
                            : !((a ^ b) & ~reconciled);
}

void assay_merge_promises(assay_module *m, assay_inst *kept, const assay_inst *other) {
    uint32_t at = mask_index(kept), both = mask_of(kept) & mask_of(other);
    if (both != mask_of(kept)) assay_set_operand(m, kept, at, both);
    if (both & SpvMemoryAccessAlignedMask)
        assay_set_operand(m, kept, at + 1,
                          ASSAY_MIN(assay_word(kept, at + 1), assay_word(other, at + 1)));
    if ((assay_traits(m, kept->id) & ASSAY_TRAIT_NO_WRAP) &&
        !assay_same_decorations(m, kept->id, other->id))
        assay_drop_traits(m, kept->id, ASSAY_TRAIT_NO_WRAP);
    assay_keep_protections(m, other->id, kept->id);
}
