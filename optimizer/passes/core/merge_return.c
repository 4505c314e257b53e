/* Leaves a function one return, outside all constructs, so that it can be inlined.
 *
 * Where the rest of the function can become an else branch, it does:
 *     if (c) return a; X; return b;   =>   if (c) {} else { X; } return phi(a, b);
 * Other early returns become breaks from a switch around the body, with a flag to carry them
 * out of each loop and switch between. */
#include "passes/core/repair.h"

/* Each else branch that is made nests the rest one deeper, and SPIR-V limits nesting. */
enum { MOST_ELSE_BRANCHES = 32 };

static bool returns(const assay_block *block) {
    return assay_is(assay_terminator(block), ASSAY_OP_RETURNS);
}

static void branch_instead(assay_module *m, assay_block *block, const assay_block *target) {
    assay_rewrite(m, assay_terminator(block), SpvOpBranch, ASSAY_WORDS(target->id));
}

/* Makes the blocks branch to `join`, which is empty, and return from there. */
static void return_through(assay_module *m, assay_block *const *blocks, uint32_t count,
                           assay_block *join) {
    assay_inst *phi = NULL;
    if (assay_terminator(blocks[0])->opcode == SpvOpReturnValue)
        phi = assay_add_phi(m, join, assay_type(join->func->signature.label));
    for (uint32_t i = 0; i < count; i++) {
        if (phi) assay_add_incoming(m, phi, assay_word(assay_terminator(blocks[i]), 0), blocks[i]);
        branch_instead(m, blocks[i], join);
    }
    assay_emit_at_end(m, join, phi ? SpvOpReturnValue : SpvOpReturn, ASSAY_NO_ID,
                      phi ? &phi->id : NULL, phi != NULL);
}

/* Follows plain branches and steps over constructs. Returns the block that returns at the end of
 * that, or NULL if it comes to anything else. `through` is a merge block that it may enter. */
static assay_block *final_return(const assay_module *m, assay_block *block,
                                 const assay_block *through) {
    for (bool by_branch = true;;) {
        if (by_branch && block != through &&
            (block->merge_of || (!assay_is_loop_header(block) && block->preds.count > 1)))
            return NULL;
        if (returns(block)) return block;
        const assay_inst *branch = assay_terminator(block);
        by_branch = !block->merge;
        if (by_branch && branch->opcode != SpvOpBranch) return NULL;
        block = by_branch ? assay_block_of(m, assay_word(branch, 0)) : assay_merge_block(block);
    }
}

static bool join_arms(assay_module *m, assay_block *header) {
    const assay_inst *branch = assay_terminator(header);
    assay_block *merge = assay_merge_block(header), *ends[2];
    if (branch->opcode != SpvOpBranchConditional || merge->preds.count > 1) return false;
    for (unsigned arm = 0; arm < 2; arm++) {
        ends[arm] = final_return(m, assay_block_of(m, assay_word(branch, 1 + arm)), merge);
        if (!ends[arm]) return false;
    }
    if (ends[0] == ends[1]) return false;
    assay_block *join = assay_add_block(m, header->func, NULL);
    assay_set_operand(m, header->merge, 0, join->id);
    join->merge_of = header;
    merge->merge_of = NULL;
    return_through(m, ends, 2, join);
    return true;
}

static bool is_breakable(const assay_block *header) {
    return assay_is_loop_header(header) || assay_terminator(header)->opcode == SpvOpSwitch;
}

static assay_block *breakable_around(const assay_block *block) {
    assay_block *header = block->header;
    while (header && !is_breakable(header)) header = header->header;
    return header;
}

static void make_else_branches(assay_module *m, assay_func *f) {
    unsigned made = 0;
    for (uint32_t i = f->reachable.count; i-- > 0 && made < MOST_ELSE_BRANCHES;) {
        assay_block *block = f->reachable.items[i];
        if (block->merge && !is_breakable(block) && !breakable_around(block))
            made += join_arms(m, block);
    }
    if (!made) return;
    assay_invalidate(f, ASSAY_CFG);
    assay_remove_unreachable_blocks(m, f);
}

typedef struct wrapper {
    assay_module *m;
    assay_arena *scratch;
    assay_block *exit;
    assay_id flag, result; /* variables */
    assay_blocks landings; /* a header's scratch is 1 + the index of its own, or 0 */
} wrapper;

/* Puts a new merge block in front of the header's, and takes over the edges from the construct. */
static assay_block *add_landing(wrapper *w, assay_block *header) {
    assay_module *m = w->m;
    assay_block *merge = assay_merge_block(header);
    assay_blocks inside = {0};
    assay_foreach_predecessor (pred, merge) {
        if (pred->order < merge->order) assay_push(w->scratch, &inside, pred);
    }
    assay_block *landing = assay_split_edges(m, inside.items, inside.count, merge, NULL);
    assay_inst *branch = assay_terminator(landing);
    assay_id returned = assay_emit(m, branch, SpvOpLoad, assay_bool_type(m), &w->flag, 1)->id;
    assay_rewrite(m, branch, SpvOpBranchConditional, ASSAY_WORDS(returned, w->exit->id, merge->id));
    assay_set_operand(m, header->merge, 0, landing->id);
    assay_push(w->scratch, &w->landings, landing);
    header->scratch = w->landings.count;
    return landing;
}

static void break_out(wrapper *w, assay_block *block) {
    assay_module *m = w->m;
    assay_inst *terminator = assay_terminator(block);
    assay_block *header = breakable_around(block);
    if (w->result)
        assay_emit(m, terminator, SpvOpStore, 0, ASSAY_WORDS(w->result, assay_word(terminator, 0)));
    if (header && !w->flag) {
        w->flag = assay_add_local(m, block->func, assay_bool_type(m))->id;
        assay_add_operand(m, assay_def(m, w->flag), ASSAY_KIND_IdRef, assay_const_bool(m, false));
    }
    if (header)
        assay_emit(m, terminator, SpvOpStore, 0, ASSAY_WORDS(w->flag, assay_const_bool(m, true)));
    branch_instead(m, block, w->exit);
    for (; header; header = breakable_around(header)) {
        bool is_new = !header->scratch;
        assay_block *landing =
            /* NOLINTNEXTLINE(*NullDereference): add_landing alone sets scratch */
            is_new ? add_landing(w, header) : w->landings.items[header->scratch - 1];
        assay_redirect_edge(m, block, w->exit, landing);
        if (!is_new) break;
        block = landing;
    }
}

static void wrap_in_switch(assay_module *m, assay_arena *scratch, assay_func *f,
                           const assay_blocks *returning) {
    wrapper w = {.m = m, .scratch = scratch, .exit = assay_add_block(m, f, NULL)};
    assay_foreach_block (block, f) block->scratch = 0;
    if (assay_terminator(returning->items[0])->opcode == SpvOpReturnValue) {
        assay_id type = assay_type(f->signature.label);
        w.result = assay_add_temporary(m, f, type)->id;
        assay_id value = assay_emit_at_end(m, w.exit, SpvOpLoad, type, &w.result, 1)->id;
        assay_emit_at_end(m, w.exit, SpvOpReturnValue, ASSAY_NO_ID, &value, 1);
    } else {
        assay_emit_at_end(m, w.exit, SpvOpReturn, ASSAY_NO_ID, NULL, 0);
    }
    assay_foreach (assay_block *, block, returning) break_out(&w, *block);

    const assay_block *body = assay_split_block(m, assay_first_ordinary(f->entry));
    assay_emit_at_end(m, f->entry, SpvOpSwitch, 0, ASSAY_WORDS(assay_const_uint(m, 0), body->id));
    assay_set_merge(m, f->entry,
                    assay_create(m, SpvOpSelectionMerge, 0, ASSAY_WORDS(w.exit->id, 0)));
    assay_invalidate(f, ASSAY_CFG);
    if (w.landings.count) assay_restore_dominance(m, scratch, f);
}

/* Empty if the function needs no change. */
static assay_blocks early_returns(assay_arena *scratch, const assay_func *f) {
    assay_blocks found = {0};
    assay_foreach_reachable_block (block, f) {
        if (returns(block)) assay_push(scratch, &found, block);
    }
    if (found.count == 1 && !found.items[0]->header) found.count = 0;
    return found;
}

bool assay_merge_returns(assay_module *m, assay_arena *scratch, assay_func *f) {
    assay_remove_unreachable_blocks(m, f);
    assay_blocks returning = early_returns(scratch, f);
    if (!returning.count) return true;
    assay_foreach (assay_block *, block, &returning) {
        if ((*block)->in_continue) return false;
    }
    if (!assay_allow(m, "merge returns")) return false;
    if (assay_has_capability(m, SpvCapabilityKernel)) {
        return_through(m, returning.items, returning.count, assay_add_block(m, f, NULL));
        assay_invalidate(f, ASSAY_CFG);
    } else {
        make_else_branches(m, f);
        returning = early_returns(scratch, f);
        if (returning.count) wrap_in_switch(m, scratch, f, &returning);
    }
    assay_sort_blocks(m, f);
    return true;
}

static void run_on_function(assay_run *run, assay_func *f) {
    assay_merge_returns(run->module, run->scratch, f);
}

const assay_pass assay_pass_merge_return = {
    .name = "merge-return",
    .summary = "Leave each function a single return",
    .preserves = ASSAY_TABLES,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = run_on_function,
};
