/* Copies of instructions and of regions. */
#include "ir/internal.h"

static assay_inst *copy_as(assay_module *m, const assay_inst *inst, assay_id id,
                           const assay_map *map) {
    enum { ROOM = 32 };
    uint32_t word_room[ROOM], *words = word_room;
    assay_kind kind_room[ROOM], *kinds = kind_room;
    if (inst->count > ROOM) {
        words = ASSAY_RAW_ARRAY(m->arena, uint32_t, inst->count);
        kinds = ASSAY_RAW_ARRAY(m->arena, assay_kind, inst->count);
    }
    for (uint32_t i = 0; i < inst->count; i++) {
        kinds[i] = inst->operands[i].kind;
        words[i] = assay_word(inst, i);
        if (map && assay_kind_is_id(kinds[i])) words[i] = assay_mapped(map, words[i]);
    }
    assay_inst *copy = assay_create_classified(m, id, inst->opcode, assay_type(inst), inst->set,
                                               words, kinds, inst->count);
    copy->location = inst->location;
    copy->origin = inst->origin;
    if (id) assay_copy_decorations(m, inst->id, id);
    return copy;
}

assay_inst *assay_clone(assay_module *m, const assay_inst *inst) {
    return copy_as(m, inst, inst->id ? assay_new_id(m) : ASSAY_NO_ID, NULL);
}

static void assign_id(assay_module *m, assay_arena *arena, assay_map *map, assay_id id) {
    uint64_t *mapped = assay_map_at(arena, map, id);
    if (!*mapped) *mapped = assay_new_id(m);
}

static void copy_body(assay_module *m, const assay_block *block, assay_block *copy,
                      const assay_map *map, assay_id first_new_id) {
    const assay_inst *uncopied_records = NULL;
    assay_foreach_inst (inst, block) {
        if (!uncopied_records) uncopied_records = inst;
        assay_id id = inst->id ? assay_mapped(map, inst->id) : ASSAY_NO_ID;
        if (id && id < first_new_id) continue;
        assay_inst *twin = copy_as(m, inst, id, map);
        assay_append(m, twin, copy);
        for (const assay_inst *at = uncopied_records; at && at != inst->next; at = at->next)
            for (const assay_inst *record = at->records; record; record = record->next)
                assay_add_record(m, copy_as(m, record, assay_new_id(m), map), twin);
        uncopied_records = NULL;
    }
    if (block->merge) assay_set_merge(m, copy, copy_as(m, block->merge, ASSAY_NO_ID, map));
}

void assay_clone_blocks(assay_module *m, assay_block *const *blocks, uint32_t count,
                        assay_block *after, assay_arena *arena, assay_map *map) {
    assay_id first_new_id = m->ids.count;
    for (uint32_t i = 0; i < count; i++) {
        assay_id label = assay_new_id(m);
        *assay_map_at(arena, map, blocks[i]->id) = label;
        assay_foreach_inst (inst, blocks[i]) {
            if (inst->id) assign_id(m, arena, map, inst->id);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        assay_inst *label = copy_as(m, blocks[i]->label, assay_mapped(map, blocks[i]->id), NULL);
        after = assay_adopt_block(m, after->func, label, after);
        copy_body(m, blocks[i], after, map, first_new_id);
    }
}

void assay_copy_decorations(assay_module *m, assay_id from, assay_id to) {
    assay_foreach_note (use, m, from) {
        assay_inst *note = use->user;
        if (note->opcode == SpvOpGroupDecorate) {
            assay_emit_global(m, ASSAY_ANNOTATIONS, note->opcode, ASSAY_NO_ID,
                              ASSAY_WORDS(assay_word(note, 0), to));
        } else if (note->opcode == SpvOpGroupMemberDecorate) {
            assay_emit_global(
                m, ASSAY_ANNOTATIONS, note->opcode, ASSAY_NO_ID,
                ASSAY_WORDS(assay_word(note, 0), to, assay_word(note, use->index + 1u)));
        } else if (note->home == ASSAY_ANNOTATIONS) {
            assay_inst *copy = assay_clone(m, note);
            assay_set_operand(m, copy, 0, to);
            assay_append_global(m, copy, ASSAY_ANNOTATIONS);
        }
    }
}
