
#include "passes/core/repair.h"

/* Where an unreachable block must branch to, or NULL if it may end in OpUnreachable. A loop must
 * keep a back edge, and every path through a continue construct must lead to it. */
static assay_block *owed_successor(const assay_block *block) {
    if (block->continue_of && block->continue_of->reachable) return block->continue_of;
    assay_block *header = block->header;
    if (!header || !block->in_continue) return NULL;
    const assay_block *target = assay_continue_block(header);
    if (!target || block->order < target->order) return assay_merge_block(header);
    bool has_latch = header->preds.count && assay_last(&header->preds)->order >= header->order;
    return has_latch ? NULL : header;
}

static bool is_named_by_header(const assay_block *block) {
    return (block->merge_of && block->merge_of->reachable) ||
           (block->continue_of && block->continue_of->reachable);
}

static bool is_stub(const assay_module *m, const assay_block *block, const assay_block *next) {
    const assay_inst *only = block->insts.first;
    if (block->merge) return false;
    if (!next) return only->opcode == SpvOpUnreachable;
    if (only->opcode != SpvOpBranch || assay_word(only, 0) != next->id) return false;
    assay_foreach_phi (phi, next) {
        if (assay_def(m, assay_phi_value(phi, block))->block) return false;
    }
    return true;
}

static void make_stub(assay_module *m, assay_block *block, assay_block *next) {
    if (block->merge) assay_kill(m, block->merge);
    while (block->insts.last) assay_kill(m, block->insts.last);
    if (!next) {
        assay_emit_at_end(m, block, SpvOpUnreachable, ASSAY_NO_ID, NULL, 0);
        return;
    }
    assay_emit_at_end(m, block, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(next->id));
    assay_foreach_phi (phi, next)
        assay_add_incoming(m, phi, assay_undef(m, assay_type(phi)), block);
}

bool assay_remove_unreachable_blocks(assay_module *m, assay_func *f) {
    enum { KEEP, STUB, REMOVE };
    assay_require(f, ASSAY_CFG);
    bool changes = false;
    assay_foreach_block (block, f) {
        block->scratch = KEEP;
        if (block->reachable) continue;
        if (!is_named_by_header(block))
            block->scratch = REMOVE;
        else if (!is_stub(m, block, owed_successor(block)))
            block->scratch = STUB;
        changes |= block->scratch != KEEP;
    }
    if (!changes) return false;
    assay_foreach_block (block, f) {
        if (block->scratch == KEEP) continue;
        assay_foreach_successor (target, block) {
            assay_remove_incoming(m, assay_block_of(m, target->word), block);
        }
    }
    assay_foreach_block (block, f) {
        if (block->scratch == STUB) make_stub(m, block, owed_successor(block));
    }
    assay_foreach_block (block, f) {
        if (block->scratch == REMOVE) assay_kill(m, block->label);
    }
    assay_invalidate(f, ASSAY_CFG);
    assay_require(f, ASSAY_CFG);
    return true;
}

typedef struct restorer {
    assay_module *m;
    assay_arena *scratch;
    assay_map variables; /* by value */
    assay_insts unchecked;
} restorer;

static assay_id variable_holding(restorer *r, assay_inst *def) {
    uint64_t *variable = assay_map_at(r->scratch, &r->variables, def->id);
    if (!*variable) {
        *variable = assay_add_temporary(r->m, def->block->func, assay_type(def))->id;
        assay_inst *after = def->opcode == SpvOpPhi ? assay_first_ordinary(def->block) : def->next;
        assay_emit(r->m, after, SpvOpStore, ASSAY_NO_ID, ASSAY_WORDS((assay_id)*variable, def->id));
    }
    return (assay_id)*variable;
}

/* What cannot go through a variable is computed again. The use demanded the same company of it. */
static bool must_repeat(assay_module *m, const assay_inst *def) {
    if (def->opcode == SpvOpPhi ||
        (assay_effects(m, def) & (ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED)))
        return false;
    return !assay_is_plain_data(m, assay_type(def)) || !assay_may_gain_users(m, def->id);
}

static void restore_operands(restorer *r, assay_inst *inst) {
    assay_module *m = r->m;
    assay_foreach_id_operand (use, inst) {
        assay_inst *def = assay_def(m, use->word);
        if (!def->block || def->home == ASSAY_AS_LABEL) continue;
        assay_block *where = assay_use_block(m, use);
        if (!where->reachable || assay_dominates(def->block, where)) continue;
        assay_inst *before = inst->opcode == SpvOpPhi ? assay_terminator(where) : inst, *stand_in;
        if (must_repeat(m, def)) {
            stand_in = assay_clone(m, def);
            assay_insert_before(m, stand_in, before);
            assay_push(r->scratch, &r->unchecked, stand_in);
        } else {
            stand_in = assay_emit(m, before, SpvOpLoad, assay_type(def),
                                  ASSAY_WORDS(variable_holding(r, def)));
            assay_keep_protections(m, def->id, stand_in->id);
        }
        assay_set_operand(m, inst, use->index, stand_in->id);
    }
}

void assay_restore_dominance(assay_module *m, assay_arena *scratch, assay_func *f) {
    restorer r = {.m = m, .scratch = scratch};
    assay_require(f, ASSAY_DOMINANCE);
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            restore_operands(&r, inst);
            while (r.unchecked.count) restore_operands(&r, assay_pop(&r.unchecked));
        }
    }
}

void assay_forward(assay_module *m, assay_inst *inst, assay_id value) {
    if (assay_can_replace(m, inst, value)) {
        assay_replace(m, inst, value);
        return;
    }
    if (inst->opcode == SpvOpPhi) assay_insert_before(m, inst, assay_first_ordinary(inst->block));
    assay_rewrite(m, inst, SpvOpCopyObject, ASSAY_WORDS(value));
}
