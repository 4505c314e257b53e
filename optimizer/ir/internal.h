/* The primitives under the edit API. */
#ifndef ASSAY_IR_INTERNAL_H
#define ASSAY_IR_INTERNAL_H

#include "ir/queries.h"

#include <assay/unstable/decorations.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

static inline void assay_touch(assay_module *m, const assay_block *block) {
    m->edits++;
    if (block) block->func->changed_at = m->edits;
}

static inline unsigned assay_contents_of(const assay_module *m, const assay_inst *inst) {
    const assay_inst *type = assay_def(m, assay_type(inst));
    bool is_vector = type && (type->opcode == SpvOpTypeVector || type->opcode == SpvOpTypeMatrix);
    unsigned contents = is_vector ? ASSAY_HAS_VECTORS : 0;
    switch (inst->opcode) {

    case SpvOpLoad: return contents | ASSAY_HAS_LOADS;
    case SpvOpStore: return ASSAY_HAS_STORES;
    case SpvOpVariable: return ASSAY_HAS_LOCALS;
    case SpvOpPhi: return contents | ASSAY_HAS_PHIS;
    case SpvOpCompositeExtract: return contents | ASSAY_HAS_EXTRACTS;
    case SpvOpBranchConditional:
    case SpvOpSwitch: return ASSAY_HAS_CHOICES;
    default: return assay_is_typed_chain(inst) ? ASSAY_HAS_CHAINS : contents;
    }
}

void assay_forget_traits(assay_module *m, assay_id id);
unsigned assay_trait_of(uint32_t decoration);
/* After assay_rewrite. */
void assay_drop_stale_decorations(assay_module *m, const assay_inst *inst);
/* Adds what a global or an annotation brings to the module's `contents`. */
void assay_note_declaration(assay_module *m, const assay_inst *inst);

static inline void assay_link_use(assay_module *m, assay_use *use) {
    assay_use **head = &m->ids.items[use->word].uses[use->use_class];
    use->previous = NULL;
    use->next = *head;
    if (*head) (*head)->previous = use;
    *head = use;
    if (use->use_class == ASSAY_USE_NOTE) assay_forget_traits(m, use->word);
}

static inline void assay_unlink_use(assay_module *m, assay_use *use) {
    if (use->next) use->next->previous = use->previous;
    if (use->previous)
        use->previous->next = use->next;
    else
        m->ids.items[use->word].uses[use->use_class] = use->next;
    if (use->use_class == ASSAY_USE_NOTE) assay_forget_traits(m, use->word);
}

/* Takes an instruction from its place, leaving its debug records there. */
void assay_detach(assay_module *m, assay_inst *inst);
void assay_unlink_operands(assay_module *m, assay_inst *inst, uint32_t first);
assay_inst *assay_create_classified(assay_module *m, assay_id id, uint32_t opcode, assay_id type,
                                    assay_kind set, const uint32_t *words, const assay_kind *kinds,
                                    uint32_t count);
assay_func *assay_adopt_func(assay_module *m, assay_inst *function);
assay_block *assay_adopt_block(assay_module *m, assay_func *f, assay_inst *label,
                               assay_block *after);
void assay_unlink_block(assay_block *block);

/* Puts the records in `*from` before those of `to`, or at the end of `block` if `to` is NULL. */
void assay_hand_over_records(assay_inst **from, assay_block *block, assay_inst *to);
void assay_unlink_record(assay_inst *record);

/* Around any change to a global, so that the type and constant tables follow it. */
void assay_table_insert(assay_module *m, assay_inst *global);
void assay_table_remove(assay_module *m, assay_inst *global);
/* An instruction that a cached table lacks or misfiles, or NULL. */
const assay_inst *assay_find_stale_table_entry(const assay_module *m, unsigned analysis);

#endif
