/* Simplifies control flow, keeping it structured:
 *     a branch on a constant             =>  a plain branch
 *     a construct that chooses nothing   =>  its blocks alone
 *     a loop that cannot repeat          =>  the same
 *     a block and its only successor     =>  one block
 *     an edge through an empty block     =>  a direct edge */
#include "passes/core/repair.h"

static assay_block *target_at(const assay_module *m, const assay_inst *branch, uint32_t index) {
    return assay_block_of(m, assay_word(branch, index));
}

static bool is_switch_header(const assay_block *block) {
    return assay_terminator(block)->opcode == SpvOpSwitch;
}

/* ---- Branches whose outcome is known ---- */

static assay_block *known_target(const assay_module *m, const assay_block *block) {
    const assay_inst *branch = assay_terminator(block);
    uint64_t bits = 0;
    bool has_one_target =
        branch->opcode == SpvOpBranchConditional && assay_word(branch, 1) == assay_word(branch, 2);
    if (!assay_const_bits(m, assay_word(branch, 0), &bits) && !has_one_target) return NULL;
    return assay_block_of(m, assay_target_on(m, branch, bits));
}

/* Whether the way there is structured only because it leads to a continue target. */
static bool is_reached_by_continue(const assay_block *target, const assay_block *header) {
    if (target == header) return false;
    if (target->preds.count != 1) return true;
    assay_foreach_successor (next, target->preds.items[0])
        if (next->word != target->id && next->word != assay_merge_block(header)->id) return true;
    return false;
}

/* A loop must have a back edge, so one that loses its own gets a continue target that nothing
 * leads to. That works if the old target does not need to be one. */
static bool retire_back_edge(assay_module *m, assay_block *latch, assay_block *header) {
    if (is_reached_by_continue(assay_continue_block(header), header)) return false;
    assay_block *stub = assay_add_block(m, header->func, latch);
    assay_emit_at_end(m, stub, SpvOpBranch, ASSAY_NO_ID, &header->id, 1);
    assay_set_operand(m, header->merge, 1, stub->id);
    assay_foreach_phi (phi, header)
        assay_add_incoming(m, phi, assay_undef(m, assay_type(phi)), stub);
    return true;
}

/* A selection keeps its merge instruction, for dissolve_selection to deal with. */
static bool fold_branch(assay_module *m, assay_block *block) {
    assay_inst *branch = assay_terminator(block);
    assay_block *taken = known_target(m, block);
    if (!taken || (is_switch_header(block) && branch->count == 2 && block->merge) ||
        !assay_allow(m, "fold a branch"))
        return false;
    assay_foreach_successor (target, block) {
        assay_block *next = assay_block_of(m, target->word);
        if (next == taken) continue;
        if (next->order <= block->order && assay_is_loop_header(next) &&
            !retire_back_edge(m, block, next))
            return false;
    }
    assay_foreach_successor (target, block) {
        if (target->word != taken->id)
            assay_remove_incoming(m, assay_block_of(m, target->word), block);
    }
    assay_rewrite(m, branch, SpvOpBranch, &taken->id, 1);
    return true;
}

static bool drop_default_cases(assay_run *run, assay_block *block) {
    assay_inst *branch = assay_terminator(block);
    uint32_t *words = assay_operand_words(run->scratch, branch), count = 2;
    assay_foreach_case (each, run->module, branch) {
        if (each.target->word == words[1]) continue;
        for (uint32_t i = each.first; i <= each.target->index; i++)
            words[count++] = assay_word(branch, i);
    }
    if (count == branch->count || !assay_allow(run->module, "drop cases")) return false;
    assay_rewrite(run->module, branch, SpvOpSwitch, words, count);
    return true;
}

static bool fold_branches(assay_run *run, assay_func *f) {
    bool changed = false;
    assay_foreach_reachable_block (block, f) {
        if (is_switch_header(block)) changed |= drop_default_cases(run, block);
        if (is_switch_header(block) || assay_terminator(block)->opcode == SpvOpBranchConditional)
            changed |= fold_branch(run->module, block);
    }
    return changed;
}

/* ---- Constructs that choose nothing ---- */

/* Whether a branch from inside `header`'s construct to `target` breaks out of or continues a
 * construct around it. */
static bool is_outer_exit(const assay_block *header, const assay_block *target) {
    const assay_block *owner = target->merge_of;
    if (owner && owner->order < header->order) return true;
    return target->continue_of && target->continue_of->order < header->order;
}

static bool has_nested_break(const assay_block *header) {
    const assay_block *merge = assay_merge_block(header);
    assay_foreach_predecessor (pred, merge) {
        if (pred != header && pred->order < merge->order && (pred->header != header || pred->merge))
            return true;
    }
    return false;
}

/* Follows the one path through a construct from `block`. Returns the first block that chooses
 * between the merge block and going on, which needs the merge instruction; or NULL. */
static assay_block *first_conditional_break(const assay_module *m, const assay_block *header,
                                            assay_block *block) {
    const assay_block *merge = assay_merge_block(header);
    while (block && block != merge && !is_outer_exit(header, block)) {
        assay_block *next = assay_merge_block(block);
        bool breaks = false;
        if (!next) {
            assay_foreach_successor (target, block) {
                assay_block *to = assay_block_of(m, target->word);
                breaks |= to == merge;
                if (to != merge && !is_outer_exit(header, to)) next = to;
            }
        }
        if (breaks && next) return block;
        block = next && next->order > block->order ? next : NULL;
    }
    return NULL;
}

static bool dissolve_selection(assay_module *m, assay_block *header) {
    assay_inst *branch = assay_terminator(header);
    assay_block *inner = NULL;
    assay_foreach_successor (target, header) {
        assay_block *next = assay_block_of(m, target->word);
        if (branch->opcode == SpvOpBranchConditional && is_outer_exit(header, next)) continue;
        if (inner) return false;
        inner = next;
    }
    if (has_nested_break(header)) {
        if (branch->opcode != SpvOpBranch) return false;
        assay_rewrite(m, branch, SpvOpSwitch,
                      ASSAY_WORDS(assay_const_uint(m, 0), assay_word(branch, 0)));
        return true;
    }
    if (branch->opcode != SpvOpBranch && !assay_allow(m, "dissolve a selection")) return false;
    assay_block *heir = first_conditional_break(m, header, inner);
    if (heir)
        assay_set_merge(m, heir, header->merge);
    else
        assay_kill(m, header->merge);
    if (branch->opcode == SpvOpSwitch)
        assay_rewrite(m, branch, SpvOpBranch, ASSAY_WORDS(assay_word(branch, 1)));
    return true;
}

/* A loop's break may come from inside a switch; a switch's may not. */
static bool breaks_from_switch(const assay_block *header) {
    const assay_block *merge = assay_merge_block(header);
    assay_foreach_predecessor (pred, merge) {
        for (const assay_block *at = pred; at && at->order > header->order; at = at->header)
            if (at->order < merge->order && at->merge && is_switch_header(at)) return true;
    }
    return false;
}

static bool loop_to_switch(assay_module *m, assay_block *header) {
    assay_block *stub = assay_continue_block(header), *merge = assay_merge_block(header);
    assay_inst *branch = assay_terminator(header);
    if (stub->reachable || stub->merge_of || breaks_from_switch(header)) return false;
    if (branch->opcode == SpvOpBranchConditional && assay_word(branch, 1) != merge->id &&
        assay_word(branch, 2) != merge->id)
        return false;
    if (!assay_allow(m, "dissolve a loop")) return false;
    assay_remove_incoming(m, header, stub);
    assay_rewrite(m, assay_terminator(stub), SpvOpUnreachable, NULL, 0);
    assay_rewrite(m, header->merge, SpvOpSelectionMerge, ASSAY_WORDS(merge->id, 0));
    const assay_block *body = assay_split_block(m, branch);
    assay_set_merge(m, header, body->merge);
    assay_emit_at_end(m, header, SpvOpSwitch, 0, ASSAY_WORDS(assay_const_uint(m, 0), body->id));
    return true;
}

static bool dissolve_selections(assay_run *run, assay_func *f) {
    bool changed = false;
    assay_foreach_reachable_block (block, f) {
        /* One that has just inherited its merge instruction waits for a fresh CFG. */
        if (block->merge && !assay_is_loop_header(block) &&
            assay_merge_block(block)->merge_of == block)
            changed |= dissolve_selection(run->module, block);
    }
    return changed;
}

static bool dissolve_loops(assay_run *run, assay_func *f) {
    bool changed = false;
    assay_foreach_reachable_block (block, f) {
        if (assay_is_loop_header(block)) changed |= loop_to_switch(run->module, block);
    }
    return changed;
}

/* ---- Blocks ---- */

static bool may_gather(assay_run *run, const assay_block *block) {
    assay_motion motion = assay_motion_of(run, block->func);
    assay_foreach_inst (inst, block)
        if (!assay_may(&motion, ASSAY_GATHER, inst, NULL)) return false;
    return true;
}

/* Such a block would become a predecessor that the absorbing block's phis do not name. */
static bool has_unreachable_pred(const assay_module *m, const assay_block *block) {
    assay_foreach_use (use, m, block->id) {
        const assay_block *from = use->user->block;
        if (from && !from->reachable && use->user == assay_terminator(from)) return true;
    }
    return false;
}

static bool can_absorb(assay_run *run, const assay_block *block, const assay_block *next) {
    const assay_module *m = run->module;
    if (next->preds.count != 1 || assay_is_loop_header(next)) return false;
    if (block->insts.first->opcode == SpvOpPhi && has_unreachable_pred(m, next)) return false;
    uint32_t ending = assay_terminator(next)->opcode;
    if (block->merge) {
        if (next->merge || next->merge_of) return false;
        if (ending != SpvOpBranch && ending != SpvOpBranchConditional) return false;
        if (!next->continue_of) return true;
        assay_foreach_successor (target, next) {
            if (target->word == block->id) return !block->merge_of;
        }
        return false;
    }
    if (!next->merge_of && !next->continue_of) return true;
    /* The block would take over the other's role. */
    if (block->merge_of || block->continue_of) return false;
    if (next->continue_of) return block->header == next->continue_of;
    /* A case must not become its switch's merge block, nor lanes meet earlier than they did. */
    const assay_block *header = block->header;
    return header == next->merge_of && !assay_is_dead(header->label) && !is_switch_header(header) &&
           may_gather(run, block);
}

static void absorb(assay_module *m, assay_block *block, assay_block *next) {
    assay_foreach_phi (phi, next) assay_forward(m, phi, assay_phi_value(phi, block));
    assay_kill(m, assay_terminator(block));
    assay_move_tail(m, next->insts.first, block);
    if (next->merge) assay_set_merge(m, block, next->merge);
    if (next->merge_of) {
        block->merge_of = next->merge_of;
        block->header = next->header;
    }
    if (next->continue_of) block->continue_of = next->continue_of;
    assay_replace(m, next->label, block->id);
}

static bool merge_blocks(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    bool changed = false;
    assay_foreach_reachable_block (block, f) {
        while (!assay_is_dead(block->label) && assay_terminator(block)->opcode == SpvOpBranch) {
            assay_block *next = target_at(m, assay_terminator(block), 0);
            if (!can_absorb(run, block, next) || !assay_allow(m, "merge blocks")) break;
            absorb(m, block, next);
            changed = true;
        }
    }
    return changed;
}

static bool can_bypass(const assay_block *pred, const assay_block *empty, const assay_block *to) {
    if (!to->merge_of && !to->continue_of && !assay_is_loop_header(to)) return false;
    if (is_switch_header(pred) && assay_merge_block(pred) != to) return false;
    if (to->order <= empty->order) return false;
    assay_foreach_phi (phi, to) {
        assay_id direct = assay_phi_value(phi, pred);
        if (direct && direct != assay_phi_value(phi, empty)) return false;
    }
    return true;
}

static bool bypass_empty_blocks(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    bool changed = false;
    assay_foreach_reachable_block (empty, f) {
        const assay_inst *only = empty->insts.first;
        if (only->opcode != SpvOpBranch || empty->preds.count != 1 || empty->merge ||
            empty->merge_of || empty->continue_of)
            continue;
        assay_block *pred = empty->preds.items[0], *to = target_at(m, only, 0);
        if (assay_is_dead(pred->label) || assay_terminator(pred)->opcode == SpvOpBranch ||
            !can_bypass(pred, empty, to) || !assay_allow(m, "bypass an empty block"))
            continue;
        assay_redirect_edge(m, pred, empty, to);
        assay_remove_incoming(m, to, empty);
        assay_replace(m, empty->label, to->id);
        /* SPIR-V 1.6 forbids two equal arms. */
        assay_inst *branch = assay_terminator(pred);
        if (branch->opcode == SpvOpBranchConditional &&
            assay_word(branch, 1) == assay_word(branch, 2))
            assay_rewrite(m, branch, SpvOpBranch, &to->id, 1);
        changed = true;
    }
    return changed;
}

/* dissolve_selections follows each step that can leave a selection with a plain branch. */
static bool (*const steps[])(assay_run *, assay_func *) = {
    fold_branches, dissolve_selections, dissolve_loops,
    merge_blocks,  bypass_empty_blocks, dissolve_selections};

static void run_on_function(assay_run *run, assay_func *f) {
    if (f->entry == f->last) return;
    bool changed = assay_remove_unreachable_blocks(run->module, f);
    for (unsigned i = 0, idle = 0; idle < ASSAY_COUNT(steps); i = (i + 1) % ASSAY_COUNT(steps)) {
        idle++;
        if (!steps[i](run, f)) continue;
        assay_invalidate(f, ASSAY_CFG);
        assay_remove_unreachable_blocks(run->module, f);
        changed = true;
        idle = 0;
    }
    if (changed) assay_sort_blocks(run->module, f);
}

const assay_pass assay_pass_simplify_cfg = {
    .name = "simplify-cfg",
    .summary = "Fold known branches, merge blocks, and remove unreachable and empty ones",
    /* It recomputes the CFG itself after each change. */
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = run_on_function,
};
