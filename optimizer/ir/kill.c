/* Removes instructions, and all that exists only to describe them. */
#include "ir/internal.h"

static void drop_note(assay_module *m, assay_use *use) {
    assay_inst *note = use->user;
    switch (note->opcode) {
    case SpvOpEntryPoint:
    case SpvOpGroupDecorate: assay_remove_operands(m, note, use->index, 1); break;
    case SpvOpGroupMemberDecorate: assay_remove_operands(m, note, use->index, 2); break;
    default: assay_kill(m, note); return;
    }
    if (note->count == 1) assay_kill(m, note);
}

static void drop_debug_use(assay_module *m, assay_use *use) {
    assay_inst *user = use->user;
    if (user->home != ASSAY_GLOBALS || use->index == ASSAY_TYPE_OPERAND || use->index == 0) {
        assay_kill(m, user);
        return;
    }
    /* Every debug set numbers DebugInfoNone alike. */
    assay_inst *none = assay_emit(m, user, SpvOpExtInst, assay_type(user),
                                  ASSAY_WORDS(assay_word(user, 0), ShaderDebugInfoDebugInfoNone));
    assay_set_operand(m, user, use->index, none->id);
}

static void kill_contents(assay_module *m, assay_block *block) {
    if (block->merge) assay_kill(m, block->merge);
    while (block->insts.last) assay_kill(m, block->insts.last);
    while (block->trailing_records) assay_kill(m, block->trailing_records);
}

static void kill_func(assay_module *m, assay_func *f) {
    while (f->last) assay_kill(m, f->last->label);
    kill_contents(m, &f->signature);
    *(f->previous ? &f->previous->next : &m->first_func) = f->next;
    *(f->next ? &f->next->previous : &m->last_func) = f->previous;
}

void assay_kill(assay_module *m, assay_inst *inst) {
    if (assay_is_dead(inst)) return;
    if (inst->home == ASSAY_AS_LABEL && inst->opcode == SpvOpFunction) {
        kill_func(m, inst->block->func);
    } else if (inst->home == ASSAY_AS_LABEL) {
        kill_contents(m, inst->block);
        assay_unlink_block(inst->block);
    }
    assay_detach(m, inst);
    inst->home = ASSAY_DEAD;
    if (assay_type(inst)) assay_unlink_use(m, &inst->type);
    assay_unlink_operands(m, inst, 0);
    if (!inst->id) return;
    for (assay_use *use; (use = m->ids.items[inst->id].uses[ASSAY_USE_NOTE]);) drop_note(m, use);
    for (assay_use *use; (use = m->ids.items[inst->id].uses[ASSAY_USE_DEBUG]);)
        drop_debug_use(m, use);
    m->ids.items[inst->id].def = NULL;
}

bool assay_kill_def(assay_module *m, assay_id id) {
    assay_inst *def = id < m->ids.count ? assay_def(m, id) : NULL;
    if (def) assay_kill(m, def);
    return def != NULL;
}
