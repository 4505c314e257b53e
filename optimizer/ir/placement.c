/* Puts instructions into blocks and sections, and takes them out. */
#include "ir/internal.h"

static assay_list *list_of(assay_module *m, const assay_inst *inst) {
    return inst->block ? &inst->block->insts : &m->sections[inst->home];
}

void assay_detach(assay_module *m, assay_inst *inst) {
    if (inst->home == ASSAY_DETACHED) return;
    assay_touch(m, inst->block);
    if (inst->home == ASSAY_AS_MERGE) {
        inst->block->merge = NULL;
    } else if (inst->home == ASSAY_AS_RECORD) {
        assay_unlink_record(inst);
    } else if (inst->home != ASSAY_AS_LABEL) {
        if (inst->home == ASSAY_GLOBALS) assay_table_remove(m, inst);
        if (inst->records) assay_hand_over_records(&inst->records, inst->block, inst->next);
        if (inst->block) {
            inst->block->func->removals++;
            m->code_size -= assay_size_of(inst);
        }
        assay_list *list = list_of(m, inst);
        *(inst->previous ? &inst->previous->next : &list->first) = inst->next;
        *(inst->next ? &inst->next->previous : &list->last) = inst->previous;
    }
    inst->home = ASSAY_DETACHED;
}

static void attach(assay_module *m, assay_inst *inst, assay_block *block, assay_home home,
                   assay_inst *next) {
    inst->block = block;
    inst->home = (uint8_t)home;
    assay_list *list = list_of(m, inst);
    inst->next = next;
    inst->previous = next ? next->previous : list->last;
    *(inst->previous ? &inst->previous->next : &list->first) = inst;
    *(next ? &next->previous : &list->last) = inst;
    if (home == ASSAY_GLOBALS) assay_table_insert(m, inst);
    if (!block) {
        assay_note_declaration(m, inst);
    } else {
        block->func->placements++;
        m->code_size += assay_size_of(inst);
        block->func->contents |= assay_contents_of(m, inst);
    }
    if (block && !next && block->trailing_records)
        assay_hand_over_records(&block->trailing_records, block, inst);
    assay_touch(m, block);
}

static void inherit_location(assay_inst *inst, const assay_inst *neighbour) {
    if (!inst->location && neighbour && inst->block) inst->location = neighbour->location;
}

void assay_insert_before(assay_module *m, assay_inst *inst, assay_inst *position) {
    if (inst == position) return;
    assay_detach(m, inst);
    attach(m, inst, position->block, position->home, position);
    inherit_location(inst, position);
}

void assay_insert_after(assay_module *m, assay_inst *inst, assay_inst *position) {
    if (inst == position) return;
    assay_detach(m, inst);
    attach(m, inst, position->block, position->home, position->next);
    inherit_location(inst, position);
}

void assay_prepend(assay_module *m, assay_inst *inst, assay_block *block) {
    assay_detach(m, inst);
    attach(m, inst, block, ASSAY_IN_BLOCK, block->insts.first);
    inherit_location(inst, inst->next);
}

void assay_append(assay_module *m, assay_inst *inst, assay_block *block) {
    assay_detach(m, inst);
    attach(m, inst, block, ASSAY_IN_BLOCK, NULL);
    inherit_location(inst, inst->previous);
}

void assay_append_global(assay_module *m, assay_inst *inst, assay_home section) {
    assay_detach(m, inst);
    if (inst->block) inst->location = NULL;
    attach(m, inst, NULL, section, NULL);
}

void assay_move_tail(assay_module *m, assay_inst *first, assay_block *block) {
    assay_list *from = &first->block->insts, *to = &block->insts;
    assay_touch(m, first->block);
    block->func->contents |= first->block->func->contents;
    for (assay_inst *inst = first; inst; inst = inst->next) {
        inst->block = block;
        for (assay_inst *record = inst->records; record; record = record->next)
            record->block = block;
    }
    assay_inst *last = from->last;
    from->last = first->previous;
    *(from->last ? &from->last->next : &from->first) = NULL;
    first->previous = to->last;
    *(to->last ? &to->last->next : &to->first) = first;
    to->last = last;
    if (block->trailing_records) assay_hand_over_records(&block->trailing_records, block, first);
    assay_touch(m, block);
}

assay_inst *assay_emit(assay_module *m, assay_inst *before, uint32_t opcode, assay_id type,
                       const uint32_t *words, uint32_t count) {
    assay_inst *inst = assay_create(m, opcode, type, words, count);
    assay_insert_before(m, inst, before);
    return inst;
}

assay_inst *assay_emit_at_end(assay_module *m, assay_block *block, uint32_t opcode, assay_id type,
                              const uint32_t *words, uint32_t count) {
    assay_inst *inst = assay_create(m, opcode, type, words, count);
    assay_append(m, inst, block);
    return inst;
}

assay_inst *assay_emit_global(assay_module *m, assay_home section, uint32_t opcode, assay_id type,
                              const uint32_t *words, uint32_t count) {
    assay_inst *inst = assay_create(m, opcode, type, words, count);
    assay_append_global(m, inst, section);
    return inst;
}

assay_inst *assay_add_local(assay_module *m, assay_func *f, assay_id pointee) {
    assay_id type = assay_pointer_type(m, SpvStorageClassFunction, pointee);
    assay_inst *variable =
        assay_create(m, SpvOpVariable, type, ASSAY_WORDS(SpvStorageClassFunction));
    assay_prepend(m, variable, f->entry);
    return variable;
}

assay_inst *assay_add_temporary(assay_module *m, assay_func *f, assay_id pointee) {
    assay_inst *variable = assay_add_local(m, f, pointee);
    const assay_inst *held = assay_def(m, assay_without_arrays(m, pointee));
    if (held->opcode == SpvOpTypePointer &&
        assay_word(held, 0) == SpvStorageClassPhysicalStorageBuffer)
        assay_decorate(m, variable->id, SpvDecorationAliasedPointer, NULL, 0);
    return variable;
}

void assay_set_location(assay_module *m, assay_inst *inst, const assay_location *location) {
    if (inst->location == location) return;
    inst->location = location;
    assay_touch(m, inst->block);
}
