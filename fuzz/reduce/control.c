/* Strategies that remove control flow. */
#include "edits.h"

static void branch_to(assay_module *m, assay_block *block, assay_id target) {
    assay_rewrite(m, assay_terminator(block), SpvOpBranch, ASSAY_WORDS(target));
}

static bool is_branch(const assay_inst *inst) {
    return inst->opcode == SpvOpBranchConditional || inst->opcode == SpvOpSwitch;
}

static void list_construct(reduce_draft *draft, assay_inst *inst) {
    if (inst->home == ASSAY_AS_MERGE) reduce_add_site(draft, inst, 0);
}

static void skip_construct(reduce_draft *draft, reduce_site site) {
    branch_to(draft->m, site.inst->block, assay_word(site.inst, 0));
    assay_kill(draft->m, site.inst);
}

const reduce_strategy assay_reduce_constructs = {list_construct, skip_construct};

static void list_targets(reduce_draft *draft, assay_inst *inst) {
    if (!is_branch(inst)) return;
    assay_foreach_successor (target, inst->block) reduce_add_site(draft, inst, target->word);
}

static void take_branch(reduce_draft *draft, reduce_site site) {
    assay_block *block = site.inst->block;
    if (!is_branch(site.inst)) return;
    branch_to(draft->m, block, site.choice);
    if (block->merge && !assay_is_loop_header(block)) assay_kill(draft->m, block->merge);
}

const reduce_strategy assay_reduce_branches = {list_targets, take_branch};

static void list_cases(reduce_draft *draft, assay_inst *inst) {
    if (inst->opcode != SpvOpSwitch) return;
    assay_foreach_successor (target, inst->block)
        if (target->index > 1) reduce_add_site(draft, inst, target->word);
}

static void remove_case(reduce_draft *draft, reduce_site site) {
    uint32_t first = 2;
    assay_foreach_successor (target, site.inst->block) {
        if (target->index == 1) continue;
        if (target->word == site.choice) {
            assay_remove_operands(draft->m, site.inst, first, target->index + 1 - first);
            return;
        }
        first = target->index + 1u;
    }
}

const reduce_strategy assay_reduce_cases = {list_cases, remove_case};

static void list_loop(reduce_draft *draft, assay_inst *inst) {
    if (inst->opcode == SpvOpLoopMerge) reduce_add_site(draft, inst, 0);
}

/* The body runs once: each conditional exit stays inside, and the back edge leaves. */
static void run_once(reduce_draft *draft, reduce_site site) {
    assay_module *m = draft->m;
    assay_block *header = site.inst->block, *merge = assay_merge_block(header);
    const assay_loop *loop = header->loop;
    assay_kill(m, site.inst);
    if (!loop || loop->header != header) return;
    for (uint32_t i = header->order; i < loop->end; i++) {
        assay_block *block = header->func->placed.items[i];
        const assay_inst *last = assay_terminator(block);
        if (block == loop->latch) {
            branch_to(m, block, merge->id);
        } else if (last->opcode == SpvOpBranchConditional && !block->merge) {
            if (assay_word(last, 1) == merge->id)
                branch_to(m, block, assay_word(last, 2));
            else if (assay_word(last, 2) == merge->id)
                branch_to(m, block, assay_word(last, 1));
        }
    }
}

const reduce_strategy assay_reduce_loops = {list_loop, run_once, true};

static bool can_absorb_successor(const assay_module *m, const assay_inst *branch) {
    if (branch->opcode != SpvOpBranch || branch->block->merge) return false;
    const assay_block *next = assay_block_of(m, assay_word(branch, 0));
    assay_foreach_use (use, m, next->id)
        if (use->user != branch && use->user->opcode != SpvOpPhi) return false;
    return next != branch->block && !assay_is_loop_header(next);
}

static void list_block(reduce_draft *draft, assay_inst *inst) {
    if (can_absorb_successor(draft->m, inst)) reduce_add_site(draft, inst, 0);
}

static void absorb_successor(reduce_draft *draft, reduce_site site) {
    assay_module *m = draft->m;
    if (!can_absorb_successor(m, site.inst)) return;
    assay_block *block = site.inst->block, *next = assay_block_of(m, assay_word(site.inst, 0));
    assay_foreach_phi (phi, next) assay_replace(m, phi, assay_word(phi, 0));
    assay_rename_pred(m, next, block);
    assay_kill(m, site.inst);
    assay_move_tail(m, next->insts.first, block);
    if (next->merge) assay_set_merge(m, block, next->merge);
    assay_kill(m, next->label);
}

const reduce_strategy assay_reduce_blocks = {list_block, absorb_successor};
