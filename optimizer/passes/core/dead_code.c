/* Removes all that no effect of the function depends on: instructions, stores to locals that are
 * never read, and whole selections and loops. Everything starts dead, so dead cycles go too.
 *
 * A construct is live if something in it is, if a live phi tells its paths apart, or if it breaks
 * out of or continues a live one. */
#include "analysis/effects.h"
#include "ir/queries.h"
#include "passes/core/repair.h"

/* The low bits of an instruction's scratch. A variable's other bits index its last store. */
enum { LIVE = 1, PASSED = 2, STORE_SHIFT = 2 };

typedef struct local_store {
    assay_inst *inst;
    uint32_t earlier; /* 1 + the index of the one before it to the same variable, or 0 */
} local_store;

typedef struct marker {
    assay_module *m;
    assay_arena *scratch;
    assay_func *f;
    assay_insts waiting;
    uint32_t unmarked;
    bool saw_undef;
    ASSAY_VEC(local_store) stores;
} marker;

static inline void mark(marker *k, assay_inst *inst) {
    if (inst->scratch & LIVE) return;
    inst->scratch |= LIVE;
    k->unmarked--;
    if (inst->scratch & PASSED) assay_push(k->scratch, &k->waiting, inst);
}

/* A construct is live when its header's terminator is. */
static inline void mark_construct(marker *k, const assay_block *header) {
    if (header) mark(k, assay_terminator(header));
}

static void mark_edge_from(marker *k, const assay_block *pred) {
    if (pred->reachable) mark_construct(k, pred->merge ? pred : pred->header);
}

/* Branches without a merge instruction belong to the construct around them. */
static void mark_own_branches(marker *k, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end;) {
        const assay_block *block = k->f->placed.items[i];
        if (!block->merge && assay_terminator(block)->count > 1) mark(k, assay_terminator(block));
        i = block->merge ? ASSAY_MAX(assay_merge_block(block)->order, i + 1) : i + 1;
    }
}

static void follow_header(marker *k, const assay_block *header) {
    const assay_block *merge = assay_merge_block(header), *target = assay_continue_block(header);
    mark_own_branches(k, header->order + 1, merge->order);
    assay_foreach_predecessor (pred, merge) {
        if (pred->order < merge->order) mark_edge_from(k, pred);
    }
    if (target && target != header) {
        assay_foreach_predecessor (pred, target) mark_edge_from(k, pred);
    }
}

static void follow(marker *k, assay_inst *inst) {
    const assay_block *block = inst->block;
    if (block->merge && !inst->next) follow_header(k, block);
    mark_construct(k, assay_is_loop_header(block) && inst->next ? block : block->header);
    assay_foreach_id_operand (use, inst) {
        assay_inst *def = assay_def(k->m, use->word);
        if (def->home == ASSAY_IN_BLOCK && def->opcode != SpvOpFunctionParameter)
            mark(k, def);
        else if (inst->opcode == SpvOpPhi && def->opcode == SpvOpLabel)
            mark_edge_from(k, def->block);
    }
    if (inst->opcode != SpvOpVariable) return;
    for (uint32_t i = inst->scratch >> STORE_SHIFT; i; i = k->stores.items[i - 1].earlier)
        /* NOLINTNEXTLINE(*NullDereference): scratch counts only stores that were pushed */
        mark(k, k->stores.items[i - 1].inst);
}

static void consider(marker *k, assay_inst *inst) {
    inst->scratch = 0;
    k->unmarked++;
    k->saw_undef |= inst->opcode == SpvOpUndef;
    if (assay_is(inst, ASSAY_OP_BRANCH) || inst->opcode == SpvOpUnreachable) {
        /* A loop that cannot end must not fall into the OpUnreachable after it. */
        if (assay_is_loop_header(inst->block) && !assay_merge_block(inst->block)->reachable)
            mark(k, inst);
        /* A plain branch goes only with its construct. */
        else if (!inst->block->merge && inst->count < 2)
            k->unmarked--;
        return;
    }
    if (assay_is(inst, ASSAY_OP_COMPUTES | ASSAY_OP_CHAIN)) return;
    unsigned effects = assay_memory_effects(k->m, inst);
    if (!(effects & (ASSAY_WRITES | ASSAY_ORDERED))) return;
    bool is_plain_store = (inst->opcode == SpvOpStore || inst->opcode == SpvOpCopyMemory) &&
                          !(effects & ASSAY_ORDERED);
    assay_inst *root = is_plain_store ? assay_pointer_root(k->m, assay_word(inst, 0)) : NULL;
    if (root && root->opcode == SpvOpVariable && root->block) {
        assay_push(k->scratch, &k->stores, (local_store){inst, root->scratch >> STORE_SHIFT});
        root->scratch = k->stores.count << STORE_SHIFT;
    } else {
        mark(k, inst);
    }
}

static void sweep_block(assay_module *m, assay_block *block) {
    ASSAY_FOREACH_FROM(inst, block->insts.first, inst->next) {
        if (!(inst->scratch & LIVE))
            assay_kill(m, inst);
        else if (inst->opcode == SpvOpUndef)
            assay_replace(m, inst, assay_undef(m, assay_type(inst)));
    }
}

static void sweep(assay_module *m, assay_func *f) {
    bool changed_branches = false;
    for (uint32_t i = 0; i < f->placed.count;) {
        assay_block *block = f->placed.items[i++];
        sweep_block(m, block);
        if (!block->merge || (assay_terminator(block)->scratch & LIVE)) continue;
        const assay_block *merge = assay_merge_block(block);
        assay_kill(m, block->merge);
        assay_rewrite(m, assay_terminator(block), SpvOpBranch, &merge->id, 1);
        while (i < merge->order) assay_kill(m, f->placed.items[i++]->label);
        changed_branches = true;
    }
    if (changed_branches) assay_invalidate(f, ASSAY_CFG);
}

static void run_on_function(assay_run *run, assay_func *f) {
    marker k = {run->module, run->scratch, f};
    if (!assay_allow(k.m, "remove dead code")) return;
    assay_remove_unreachable_blocks(k.m, f);
    assay_foreach (assay_block *, block, &f->placed) {
        for (assay_inst *inst = (*block)->insts.first; inst; inst = inst->next) consider(&k, inst);
    }
    mark_own_branches(&k, 0, f->placed.count);
    /* One sweep from the end, in memory order, settles all but what loops carry back. */
    for (uint32_t i = f->placed.count; i-- > 0;) {
        for (assay_inst *inst = f->placed.items[i]->insts.last; inst; inst = inst->previous) {
            inst->scratch |= PASSED;
            if (inst->scratch & LIVE) follow(&k, inst);
            while (k.waiting.count) follow(&k, assay_pop(&k.waiting));
        }
    }
    if (k.unmarked || k.saw_undef) sweep(k.m, f);
}

const assay_pass assay_pass_eliminate_dead_code = {
    .name = "eliminate-dead-code",
    .summary = "Remove instructions, selections and loops that no effect depends on",
    /* It drops the control flow analyses itself, only where it removes a construct. */
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = run_on_function,
};
