/* Live channels, backward from whatever has an effect. A mask only grows, so each instruction is
 * visited at most once for each of its channels.
 *
 * The channels of a scalar or vector variable that is only loaded and stored are followed too,
 * without regard to order: a stored channel is live if any load of it is. */
#include "analysis/effects.h"

#include <assay/unstable/channels.h>

typedef struct liveness {
    assay_arena *arena;
    assay_module *m;
    assay_insts pending;
    assay_map variables; /* followed ones: FOLLOWED | the channels loaded */
} liveness;

enum { FOLLOWED = 1 << 16, QUEUED = 1 << 16 };

static void make_live(liveness *l, assay_inst *inst, uint32_t mask) {
    if (!(mask & ~inst->scratch)) return;
    if (!(inst->scratch & QUEUED)) assay_push(l->arena, &l->pending, inst);
    inst->scratch |= mask | QUEUED;
}

static bool is_plain_access(assay_module *m, const assay_use *use) {
    const assay_inst *user = use->user;
    return use->index == 0 && (user->opcode == SpvOpLoad || user->opcode == SpvOpStore) &&
           !(assay_memory_effects(m, user) & ASSAY_ORDERED);
}

static bool selects_channel(const assay_module *m, const assay_inst *chain, uint64_t *channel) {
    return assay_is_access_chain(chain) && chain->count == 2 &&
           assay_const_bits(m, assay_word(chain, 1), channel) && *channel < ASSAY_MAX_LANES;
}

static bool can_follow(assay_module *m, const assay_inst *variable) {
    if (!assay_bit_width(m, assay_pointee(m, assay_type(variable)))) return false;
    assay_foreach_use (use, m, variable->id) {
        uint64_t channel;
        if (is_plain_access(m, use)) continue;
        if (!selects_channel(m, use->user, &channel)) return false;
        assay_foreach_use (inner, m, use->user->id)
            if (!is_plain_access(m, inner)) return false;
    }
    return true;
}

/* The followed variable that a load or store accesses, or ASSAY_NO_ID. */
static assay_id followed_variable(const liveness *l, const assay_inst *access, uint64_t *channel) {
    if (!l->variables.count) return ASSAY_NO_ID;
    const assay_inst *pointer = assay_operand_def(l->m, access, 0);
    *channel = 0;
    assay_id id = selects_channel(l->m, pointer, channel) ? assay_word(pointer, 0) : pointer->id;
    return assay_map_get(&l->variables, id) ? id : ASSAY_NO_ID;
}

static void make_stores_live(liveness *l, assay_id pointer, uint32_t mask) {
    assay_foreach_use (use, l->m, pointer) {
        uint64_t channel;
        if (use->user->opcode == SpvOpStore)
            make_live(l, use->user, mask & assay_write_mask(l->m, use->user));
        else if (selects_channel(l->m, use->user, &channel))
            make_stores_live(l, use->user->id, mask >> channel & 1);
    }
}

static void follow_load(liveness *l, const assay_inst *load) {
    uint64_t channel;
    assay_id variable = followed_variable(l, load, &channel);
    if (!variable) return;
    uint64_t *loaded = assay_map_at(l->arena, &l->variables, variable);
    uint32_t added = (uint32_t)(load->scratch << channel & ~*loaded);
    *loaded |= added;
    if (added) make_stores_live(l, variable, added);
}

static void make_operands_live(liveness *l, const assay_inst *inst, assay_channels part) {
    assay_foreach_id_operand (use, inst) {
        assay_inst *def = assay_def(l->m, use->word);
        if (def->home == ASSAY_IN_BLOCK) make_live(l, def, assay_read_mask(l->m, use, part));
    }
}

static bool may_trap(assay_module *m, const assay_inst *inst) {
    return assay_effects(m, inst) & ASSAY_MAY_TRAP;
}

static void propagate(liveness *l) {
    while (l->pending.count) {
        assay_inst *inst = assay_pop(&l->pending);
        inst->scratch &= ~(uint32_t)QUEUED;
        /* A division is undefined if any lane's divisor is 0, whether or not that lane is used. */
        bool needs_all =
            inst->id && inst->scratch != assay_write_mask(l->m, inst) && may_trap(l->m, inst);
        make_operands_live(l, inst, needs_all ? ASSAY_ALL_CHANNELS : (assay_channels)inst->scratch);
        if (inst->opcode == SpvOpLoad) follow_load(l, inst);
    }
}

/* What matters of an instruction's writes, whoever uses its result. */
static uint32_t observed(const liveness *l, const assay_inst *inst, const assay_options *options) {
    assay_module *m = l->m;
    if (inst->id && assay_is_removable(m, inst)) return 0;
    uint64_t channel;
    if (inst->opcode == SpvOpStore && followed_variable(l, inst, &channel)) return 0;
    if (inst->opcode == SpvOpStore && options && options->live_output &&
        !(assay_effects(m, inst) & ASSAY_ORDERED))
        return assay_live_output_channels(m, options, assay_word(inst, 0));
    return assay_write_mask(m, inst) | 1u;
}

static void keep_from_trapping(liveness *l, const assay_inst *inst) {
    if (inst->opcode == SpvOpStore) {
        assay_inst *pointer = assay_operand_def(l->m, inst, 0);
        if (pointer->block) make_live(l, pointer, 1);
    } else if (may_trap(l->m, inst) || assay_is_access_chain(inst)) {
        make_operands_live(l, inst, ASSAY_ALL_CHANNELS);
    }
}

bool assay_find_live_channels(assay_arena *arena, assay_func *f, const assay_options *options,
                              unsigned flags) {
    assay_module *m = f->module;
    liveness l = {.arena = arena, .m = m};
    assay_foreach_param (param, f) param->scratch = 0;
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block) inst->scratch = 0;
    assay_foreach_inst (inst, f->entry)
        if (inst->opcode == SpvOpVariable && can_follow(m, inst))
            *assay_map_at(arena, &l.variables, inst->id) = FOLLOWED;

    bool used_options = false;
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            uint32_t mask = observed(&l, inst, options);
            used_options |= inst->opcode == SpvOpStore && mask != observed(&l, inst, NULL);
            make_live(&l, inst, mask);
            if (mask == 0 && flags & ASSAY_KEEP_UNUSED) keep_from_trapping(&l, inst);
        }
    }
    propagate(&l);
    return used_options;
}
