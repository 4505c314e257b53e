/* Edits of blocks, their edges and their phis. */
#include "ir/internal.h"

static void set_label(assay_block *block, assay_inst *label, assay_func *f) {
    block->id = label->id;
    block->label = label;
    block->func = f;
    label->block = block;
    label->home = ASSAY_AS_LABEL;
}

assay_func *assay_adopt_func(assay_module *m, assay_inst *function) {
    assay_func *f = ASSAY_NEW(m->arena, assay_func);
    f->id = function->id;
    f->module = m;
    set_label(&f->signature, function, f);
    f->signature.reachable = true;
    f->signature.dom_leave = UINT32_MAX;
    f->previous = m->last_func;
    *(f->previous ? &f->previous->next : &m->first_func) = f;
    m->last_func = f;
    m->valid &= ~(unsigned)ASSAY_EFFECTS;
    assay_touch(m, &f->signature);
    return f;
}

assay_func *assay_add_func(assay_module *m, assay_id return_type, uint32_t control,
                           assay_id function_type) {
    return assay_adopt_func(
        m, assay_create(m, SpvOpFunction, return_type, ASSAY_WORDS(control, function_type)));
}

static void link_block(assay_block *block, assay_func *f, assay_block *after) {
    block->func = f;
    block->previous = after;
    block->next = after ? after->next : f->entry;
    *(after ? &after->next : &f->entry) = block;
    *(block->next ? &block->next->previous : &f->last) = block;
}

void assay_unlink_block(assay_block *block) {
    *(block->previous ? &block->previous->next : &block->func->entry) = block->next;
    *(block->next ? &block->next->previous : &block->func->last) = block->previous;
}

assay_block *assay_adopt_block(assay_module *m, assay_func *f, assay_inst *label,
                               assay_block *after) {
    assay_block *block = ASSAY_NEW(m->arena, assay_block);
    set_label(block, label, f);
    link_block(block, f, after ? after : f->last);
    assay_touch(m, block);
    return block;
}

assay_block *assay_add_block(assay_module *m, assay_func *f, assay_block *after) {
    return assay_adopt_block(m, f, assay_create(m, SpvOpLabel, ASSAY_NO_ID, NULL, 0), after);
}

void assay_move_block(assay_module *m, assay_block *block, assay_block *after) {
    if (block == after || block->previous == after) return;
    assay_touch(m, block);
    after->func->contents |= block->func->contents;
    assay_unlink_block(block);
    link_block(block, after->func, after);
    assay_touch(m, block);
}

void assay_set_merge(assay_module *m, assay_block *block, assay_inst *merge) {
    assay_detach(m, merge);
    merge->home = ASSAY_AS_MERGE;
    merge->block = block;
    merge->previous = merge->next = NULL;
    block->merge = merge;
    assay_touch(m, block);
}

assay_block *assay_split_block(assay_module *m, assay_inst *first) {
    assay_block *head = first->block, *tail = assay_add_block(m, head->func, head);
    assay_move_tail(m, first, tail);
    if (head->merge) assay_set_merge(m, tail, head->merge);
    assay_rename_pred(m, head, tail);
    return tail;
}

void assay_retarget(assay_module *m, assay_block *block, assay_block *from, assay_block *to) {
    assay_foreach_successor (target, block) {
        if (target->word == from->id) assay_set_operand(m, target->user, target->index, to->id);
    }
}

void assay_redirect_edge(assay_module *m, assay_block *block, assay_block *from, assay_block *to) {
    assay_foreach_phi (phi, to) {
        if (assay_phi_value(phi, block)) continue;
        assay_id value = assay_phi_value(phi, from);
        const assay_inst *def = assay_def(m, value);
        if (def && def->opcode == SpvOpPhi && def->block == from)
            value = assay_phi_value(def, block);
        assay_add_incoming(m, phi, value ? value : assay_undef(m, assay_type(phi)), block);
    }
    assay_remove_incoming(m, from, block);
    assay_retarget(m, block, from, to);
}

assay_block *assay_split_edges(assay_module *m, assay_block *const *preds, uint32_t count,
                               assay_block *to, assay_block *after) {
    assay_block *between = assay_add_block(m, to->func, after);
    assay_emit_at_end(m, between, SpvOpBranch, ASSAY_NO_ID, &to->id, 1);
    assay_foreach_phi (phi, to) {
        assay_inst *inner = assay_add_phi(m, between, assay_type(phi));
        assay_copy_decorations(m, phi->id, inner->id);
        for (uint32_t i = 0; i < count; i++) {
            assay_id value = assay_phi_value(phi, preds[i]);
            assay_add_incoming(m, inner, value ? value : assay_undef(m, assay_type(phi)), preds[i]);
        }
        assay_add_incoming(m, phi, inner->id, between);
    }
    for (uint32_t i = 0; i < count; i++) {
        assay_remove_incoming(m, to, preds[i]);
        assay_retarget(m, preds[i], to, between);
    }
    return between;
}

void assay_rename_pred(assay_module *m, assay_block *from, assay_block *to) {
    assay_foreach_use (use, m, from->id) {
        if (use->user->opcode == SpvOpPhi) assay_set_operand(m, use->user, use->index, to->id);
    }
}

assay_inst *assay_add_phi(assay_module *m, assay_block *block, assay_id type) {
    assay_inst *phi = assay_create(m, SpvOpPhi, type, NULL, 0);
    assay_prepend(m, phi, block);
    return phi;
}

void assay_add_incoming(assay_module *m, assay_inst *phi, assay_id value, assay_block *pred) {
    assay_add_operand(m, phi, ASSAY_KIND_IdRef, value);
    assay_add_operand(m, phi, ASSAY_KIND_IdRef, pred->id);
}

void assay_remove_incoming(assay_module *m, assay_block *block, const assay_block *pred) {
    /* Found from the label and filled from the end, so that a wide phi costs nothing extra. */
    assay_use *use = assay_first_use(m, pred->id);
    while (use) {
        assay_use *next = use->next;
        assay_inst *phi = use->user;
        if (phi->opcode == SpvOpPhi && phi->block == block) {
            uint32_t last = phi->count - 1u;
            assay_set_operand(m, phi, use->index - 1u, assay_word(phi, last - 1));
            assay_set_operand(m, phi, use->index, assay_word(phi, last));
            assay_remove_operands(m, phi, last - 1, 2);
        }
        use = next;
    }
}

assay_inst *assay_first_ordinary(const assay_block *block) {
    assay_inst *inst = block->insts.first;
    while (inst && (inst->opcode == SpvOpPhi || assay_is(inst, ASSAY_OP_VARIABLE)))
        inst = inst->next;
    return inst;
}

assay_id assay_phi_value(const assay_inst *phi, const assay_block *pred) {
    /* Searches the phi and the label's uses in step, since either list may be long. */
    const assay_use *use = assay_first_use(pred->func->module, pred->id);
    for (uint32_t i = 1; i < phi->count && use; i += 2, use = use->next) {
        if (assay_word(phi, i) == pred->id) return assay_word(phi, i - 1);
        if (use->user == phi) return assay_word(phi, use->index - 1u);
    }
    return ASSAY_NO_ID;
}

assay_switch_case assay_next_case(const assay_module *m, const assay_inst *branch,
                                  const assay_use *target) {
    uint32_t width = assay_bit_width(m, assay_type_of(m, assay_word(branch, 0)));
    uint32_t first = target ? target->index + 1u : 2, words = width > 32 ? 2 : 1;
    if (first + words >= branch->count) return (assay_switch_case){0};
    uint64_t bits =
        assay_pair(words == 2 ? assay_word(branch, first + 1) : 0, assay_word(branch, first));
    return (assay_switch_case){bits & assay_width_mask(width), &branch->operands[first + words],
                               first};
}

assay_id assay_target_on(const assay_module *m, const assay_inst *branch, uint64_t bits) {
    if (branch->opcode == SpvOpBranchConditional) return assay_word(branch, bits ? 1 : 2);
    assay_foreach_case (each, m, branch)
        if (each.value == bits) return each.target->word;
    return assay_word(branch, 1);
}
