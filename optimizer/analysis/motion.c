/* Whether an instruction may run at another place. Each effect has its own condition. */
#include "analysis/effects.h"
#include "ir/queries.h"

#include <assay/unstable/motion.h>

/* Bounds on the walks of one question, which keep a pass linear. Past them the answer is no. */
enum { MOST_DOMINATORS = 48, MOST_BETWEEN = 256 };

void assay_know_uniformity(assay_motion *motion) {
    if (!motion->knows_uniformity) assay_find_uniformity(motion->func);
    motion->knows_uniformity = true;
}

/* ---- Undefined behaviour ---- */

static void find_descriptor_accesses(assay_motion *motion) {
    const assay_module *m = motion->run->module;
    motion->knows_descriptors = true;
    assay_foreach_block (block, motion->func) {
        assay_foreach_inst (inst, block) {
            if (inst->opcode != SpvOpLoad ||
                assay_storage_class_of(m, assay_word(inst, 0)) != SpvStorageClassUniform)
                continue;
            const assay_inst *root = assay_pointer_root(m, assay_word(inst, 0));
            *assay_map_at(motion->run->scratch, &motion->descriptors,
                          assay_pair(root->id, block->id)) = true;
        }
    }
}

/* A uniform buffer that every way here has read is bound. */
static bool is_known_to_be_bound(assay_motion *motion, const assay_inst *variable,
                                 const assay_block *block) {
    if (!motion->knows_descriptors) find_descriptor_accesses(motion);
    for (unsigned i = 0; block && i < MOST_DOMINATORS; i++, block = block->idom)
        if (assay_map_get(&motion->descriptors, assay_pair(variable->id, block->id))) return true;
    return assay_map_get(&motion->descriptors, assay_pair(variable->id, motion->func->entry->id));
}

static bool is_harmless_at(assay_motion *motion, const assay_inst *inst, unsigned effects,
                           const assay_block *block) {
    const assay_module *m = motion->run->module;
    if (inst->opcode != SpvOpLoad) return !(effects & ASSAY_MAY_TRAP);
    if (assay_is_safe_to_load(m, assay_word(inst, 0))) return true;
    const assay_inst *variable = assay_variable_in_bounds(m, assay_word(inst, 0));
    return variable && !(effects & ASSAY_READS) &&
           assay_word(variable, 0) == SpvStorageClassUniform &&
           !assay_is_array_type(m, assay_pointee(m, assay_type(variable))) &&
           is_known_to_be_bound(motion, variable, block);
}

/* ---- Memory ---- */

static bool reads_the_same(assay_motion *motion, const assay_inst *load, const assay_inst *earlier,
                           const assay_inst *later) {
    assay_run *run = motion->run;
    if (!motion->tracks_memory || load->opcode != SpvOpLoad) return false;
    if (!motion->memory) {
        motion->memory =
            assay_memory_create(run->scratch, run->module, run->options->before_legalization);
        assay_find_accesses(motion->memory, motion->func);
    }
    const assay_access_path *place = assay_place_of(motion->memory, assay_word(load, 0));
    return place->origin->is_tracked &&
           !assay_may_write_between(motion->memory, place, earlier, later);
}

/* ---- Other invocations ---- */

static bool leaves_loop(const assay_block *from, const assay_block *to) {
    return from->loop && !assay_loop_contains(from->loop, to);
}

/* Those that left a loop on different trips meet after it, and so do the ways through a switch. */
static bool may_gain_company(const assay_block *from, const assay_block *to) {
    const assay_block *header = assay_is_loop_header(from) ? from : from->header;
    return header && to->order >= assay_merge_block(header)->order;
}

static bool all_agree(assay_motion *motion, const assay_inst *inst, const assay_block *block) {
    if (!block) return false;
    assay_know_uniformity(motion);
    assay_id chosen = assay_is(inst, ASSAY_OP_CHAIN) ? inst->id : assay_word(inst, 0);
    return assay_uniformity_at(motion->run->module, chosen, block) >= ASSAY_UNIFORM_IN_WORKGROUP;
}

/* Whether those that run `from` together all come to `to`, which it dominates, or none does. */
static bool stay_together(assay_motion *motion, const assay_block *from, const assay_block *to) {
    if (from == to) return false;
    assay_know_uniformity(motion);
    for (unsigned i = 0; to != from; i++) {
        if (i == MOST_DOMINATORS || !to->idom ||
            (assay_is_loop_header(to) && assay_branch_uniformity(to) < ASSAY_UNIFORM_IN_WORKGROUP))
            return false;
        to = to->idom;
        if (assay_branch_uniformity(to) < ASSAY_UNIFORM_IN_WORKGROUP) return false;
    }
    return true;
}

/* A demotion or a shader call changes who is there. */
static bool is_in_same_company(assay_module *m, const assay_inst *earlier,
                               const assay_inst *later) {
    if (earlier->block != later->block) return false;
    for (unsigned i = 0; earlier != later; i++, earlier = earlier->next)
        if (!earlier || i == MOST_BETWEEN || (assay_effects(m, earlier) & ASSAY_ORDERED))
            return false;
    return true;
}

static bool company_allows(assay_motion *motion, assay_action action, const assay_inst *inst,
                           const assay_inst *place) {
    assay_module *m = motion->run->module;
    unsigned needs = assay_company_needed(m, inst);
    const assay_block *to = place ? place->block : NULL;
    if (action == ASSAY_SCATTER) {
        if (needs == NEEDS_NO_MORE) return true;
        if (!place) return false;
        assay_know_uniformity(motion);
        return assay_uniformity_at(m, assay_word(place, 0), to) >= ASSAY_UNIFORM_IN_WORKGROUP;
    }
    if (!place) return false;
    if (action == ASSAY_REUSE)
        return needs & NEEDS_THE_SAME
                   ? is_in_same_company(m, place, inst)
                   : needs == NEEDS_NO_MORE || !may_gain_company(to, inst->block);
    if (needs & NEEDS_THE_SAME) return false;
    if (action != ASSAY_SINK) return needs == NEEDS_NO_MORE && all_agree(motion, inst, to);
    return (!(needs & NEEDS_NO_FEWER) ||
            (!leaves_loop(inst->block, to) && stay_together(motion, inst->block, to))) &&
           (!(needs & NEEDS_NO_MORE) || !may_gain_company(inst->block, to) ||
            all_agree(motion, inst, to));
}

/* ---- Handles ---- */

/* Whether it can be had again in any block that it dominates. Real code nests these three deep. */
static bool can_make_again(const assay_module *m, const assay_inst *handle, unsigned depth) {
    enum { MOST_DEPTH = 8 };
    if (handle->opcode == SpvOpLoad)
        return assay_storage_class_of(m, assay_word(handle, 0)) == SpvStorageClassUniformConstant;
    if (handle->opcode != SpvOpSampledImage && handle->opcode != SpvOpImage) return true;
    assay_foreach_id_operand (use, handle)
        if (depth == MOST_DEPTH || !can_make_again(m, assay_def(m, use->word), depth + 1))
            return false;
    return true;
}

static bool may_leave_block(const assay_module *m, assay_action action, const assay_inst *inst) {
    if (!assay_is(inst, ASSAY_OP_USES_IMAGE)) return false;
    return action == ASSAY_REUSE ||
           (action == ASSAY_SINK && can_make_again(m, assay_operand_def(m, inst, 0), 0));
}

bool assay_may(assay_motion *motion, assay_action action, const assay_inst *inst,
               const assay_inst *place) {
    assay_module *m = motion->run->module;
    unsigned effects = assay_effects(m, inst);
    if (action == ASSAY_DELETE) return !(effects & (ASSAY_WRITES | ASSAY_ORDERED));
    if (action == ASSAY_GATHER || action == ASSAY_SCATTER)
        return !(effects & ASSAY_CONVERGENT) || company_allows(motion, action, inst, place);

    if (!inst->id || (effects & (ASSAY_WRITES | ASSAY_ORDERED))) return false;
    if (inst->opcode == SpvOpFunctionCall && action != ASSAY_REUSE) return false;
    if (inst->opcode == SpvOpLoad && inst->count > 1 && action != ASSAY_REUSE &&
        !assay_is_plain_access(inst))
        return false;
    if (effects & ASSAY_PINNED) {
        bool stays =
            inst->block == place->block && (action == ASSAY_REUSE || assay_is_handle(m, inst));
        if (assay_is(inst, ASSAY_OP_VARIABLE) || !(stays || may_leave_block(m, action, inst)))
            return false;
    }
    if (action == ASSAY_SPECULATE && !is_harmless_at(motion, inst, effects, place->block))
        return false;
    if ((effects & ASSAY_READS) &&
        !(action == ASSAY_SINK ? reads_the_same(motion, inst, inst, place)
                               : reads_the_same(motion, inst, place, inst)))
        return false;
    return !(effects & ASSAY_CONVERGENT) || company_allows(motion, action, inst, place);
}
