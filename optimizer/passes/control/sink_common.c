/* What all the arms of a selection end with is done once, where they meet:
 *     if (c) *p = a; else *p = b;       =>   *p = phi(a, b)
 *     *p = a; if (c) *p = b;            =>   *p = phi(a, b)
 *     phi(a * x, b * x)                 =>   phi(a, b) * x */
#include "ir/queries.h"

#include <assay/unstable/motion.h>

enum {
    MAX_SCALARS = 16,        /* of the largest matrix; more would be a costly phi */
    MAX_STORES_PER_ARM = 16, /* each is looked for in every other arm */
    MAX_REGION_BLOCKS = 64   /* keeps nested selections linear */
};

static bool is_available_at(const assay_module *m, assay_id value, const assay_block *join) {
    const assay_block *block = assay_def(m, value)->block;
    return !block || (block != join && assay_dominates(block, join));
}

/* The store to the place, if that is the last thing in the block to touch it. */
static assay_access *final_store(const assay_memory *memory, const assay_access_path *place,
                                 const assay_block *block, bool *is_touched) {
    assay_scan scan =
        assay_scan_between(memory, place, block->scratch, assay_terminator(block)->scratch);
    assay_access *access = assay_scan_previous(&scan);
    *is_touched = access != NULL;
    return access && access->place == place && access->writes &&
                   assay_may_gain_users(memory->module, assay_word(access->inst, 1)) &&
                   assay_type_of(memory->module, assay_word(access->inst, 1)) == place->type
               ? access
               : NULL;
}

/* Whether all ways from the header come to the join, and touch the place only by `store_count`
 * final stores. */
static bool can_delay_past(const assay_memory *memory, const assay_access_path *place,
                           const assay_block *header, const assay_block *join,
                           uint32_t store_count) {
    if (join->order - header->order > MAX_REGION_BLOCKS) return false;
    for (uint32_t i = header->order; i < join->order; i++) {
        const assay_block *block = header->func->placed.items[i];
        if (!block->reachable) continue;
        if (!assay_next_target(assay_terminator(block), NULL)) return false;
        assay_foreach_successor (target, block) {
            uint32_t order = assay_block_of(memory->module, target->word)->order;
            if (order <= header->order || order > join->order) return false;
        }
    }
    assay_scan scan =
        assay_scan_between(memory, place, assay_terminator(header)->scratch, join->scratch);
    while (assay_scan_next(&scan))
        if (!store_count--) return false;
    return true;
}

static bool sink_stores(assay_motion *motion, assay_block *join, assay_access *model) {
    assay_memory *memory = motion->memory;
    assay_module *m = memory->module;
    const assay_access_path *place = model->place;
    const assay_block *header = join->merge_of;
    assay_id pointer = assay_word(model->inst, 0);
    if (!is_available_at(m, pointer, join) ||
        !assay_computable_scalars(m, place->type, MAX_SCALARS))
        return false;
    assay_accesses stores = {0};
    assay_access *before = NULL;
    uint32_t own_count = 0;
    assay_foreach_predecessor (pred, join) {
        bool is_touched = false;
        assay_access *store = pred == header ? NULL : final_store(memory, place, pred, &is_touched);
        if (store ? assay_terminator(pred)->opcode != SpvOpBranch : is_touched) return false;
        own_count += store != NULL;
        if (!store) store = before = final_store(memory, place, header, &is_touched);
        if (!store || !assay_can_merge(m, model->inst, store->inst) ||
            !assay_may(motion, ASSAY_GATHER, store->inst, assay_first_ordinary(join)))
            return false;
        assay_push(memory->arena, &stores, store);
    }
    if (!own_count || (before && !can_delay_past(memory, place, header, join, own_count)) ||
        !assay_allow(m, "sink stores"))
        return false;

    assay_inst *phi = assay_add_phi(m, join, place->type);
    for (uint32_t i = 0; i < stores.count; i++)
        assay_add_incoming(m, phi, assay_word(stores.items[i]->inst, 1), join->preds.items[i]);
    assay_inst *sunk = assay_clone(m, model->inst);
    assay_set_operand(m, sunk, 1, phi->id);
    assay_insert_before(m, sunk, assay_first_ordinary(join));
    assay_foreach (assay_access *, store, &stores) {
        if (!(*store)->inst) continue;
        assay_merge_promises(m, sunk, (*store)->inst);
        assay_keep_protections(m, assay_word((*store)->inst, 0), pointer);
        assay_kill(m, (*store)->inst);
        (*store)->inst = NULL;
    }
    assay_move_access(model, sunk);
    return true;
}

/* The one operand in which the phi's inputs differ, or -1. */
static int32_t differing_operand(assay_motion *motion, const assay_inst *phi) {
    const assay_module *m = motion->run->module;
    const assay_inst *model = assay_operand_def(m, phi, 0);
    int32_t differing = -1;
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const assay_inst *input = assay_operand_def(m, phi, i);
        if (input->opcode != model->opcode || input->count != model->count || !input->block ||
            !assay_sole_use(m, input->id) || input->block->loop != phi->block->loop ||
            !assay_is(input, ASSAY_OP_COMPUTES) || !assay_may(motion, ASSAY_GATHER, input, NULL) ||
            !assay_same_decorations(m, input->id, model->id))
            return -1;
        for (uint32_t k = 0; k < input->count; k++) {
            if (assay_word(input, k) == assay_word(model, k)) continue;
            if ((differing >= 0 && differing != (int32_t)k) || !assay_is_id(input, k) ||
                !assay_type_of(m, assay_word(input, k)) ||
                assay_type_of(m, assay_word(input, k)) != assay_type_of(m, assay_word(model, k)))
                return -1;
            differing = (int32_t)k;
        }
    }
    return differing;
}

static void sink_operations(assay_motion *motion, assay_inst *phi) {
    assay_module *m = motion->run->module;
    for (int32_t k; (k = differing_operand(motion, phi)) >= 0;) {
        assay_inst *model = assay_operand_def(m, phi, 0);
        assay_id type = assay_type_of(m, assay_word(model, (uint32_t)k));
        if (!assay_computable_scalars(m, type, 4) ||
            assay_traits(m, phi->id) & ~(unsigned)ASSAY_TRAIT_RELAXED ||
            !assay_allow(m, "sink an operation"))
            return;
        assay_inst *inner = assay_add_phi(m, phi->block, type);
        for (uint32_t i = 0; i < phi->count; i += 2)
            assay_add_incoming(m, inner, assay_word(assay_operand_def(m, phi, i), (uint32_t)k),
                               assay_block_of(m, assay_word(phi, i + 1)));
        assay_inst *result = assay_clone(m, model);
        assay_set_operand(m, result, (uint32_t)k, inner->id);
        assay_insert_before(m, result, assay_first_ordinary(phi->block));
        for (uint32_t i = 0; i < phi->count; i += 2) assay_kill_def(m, assay_word(phi, i));
        assay_replace(m, phi, result->id);
        phi = inner;
    }
}

static bool is_plain_join(const assay_module *m, const assay_block *block) {
    if (block->preds.count < 2 || !block->merge_of || assay_is_loop_header(block) ||
        assay_is_loop_header(block->merge_of))
        return false;
    /* A new phi would need values for the predecessors that cannot run, too. */
    assay_foreach_use (use, m, block->id)
        if (!use->user->block->reachable) return false;
    return true;
}

static bool has_store(const assay_block *block) {
    for (const assay_inst *inst = block->insts.last; inst; inst = inst->previous)
        if (inst->opcode == SpvOpStore) return true;
    return false;
}

static void sink_final_stores(assay_motion *motion, assay_block *join) {
    assay_memory *memory = motion->memory;
    const assay_block *arm = assay_last(&join->preds);
    unsigned tries = 0;
    assay_foreach_inst_reverse (inst, arm) {
        if (inst->opcode != SpvOpStore) continue;
        if (tries++ == MAX_STORES_PER_ARM) return;
        const assay_access_path *place = assay_place_of(memory, assay_word(inst, 0));
        bool is_touched = false;
        assay_access *store =
            place->origin->is_tracked ? final_store(memory, place, arm, &is_touched) : NULL;
        if (store && store->inst == inst) sink_stores(motion, join, store);
    }
}

static void sink_common_code(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_motion motion = assay_motion_of(run, f);
    assay_foreach_reachable_block (block, f) {
        if (!is_plain_join(m, block)) continue;
        if (has_store(assay_last(&block->preds))) {
            if (!motion.memory) {
                motion.memory =
                    assay_memory_create(run->scratch, m, run->options->before_legalization);
                assay_find_accesses(motion.memory, f);
            }
            sink_final_stores(&motion, block);
        }
        assay_foreach_phi (phi, block) sink_operations(&motion, phi);
    }
}

const assay_pass assay_pass_sink_common_code = {
    .name = "sink-common-code",
    .summary = "Do once, after a selection, the stores and operations that all its arms end with",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = sink_common_code,
};
