/* Creates instructions and changes their operands, keeping the use lists current. */
#include "ir/internal.h"

assay_use_class assay_class_of_use(const assay_inst *user, uint32_t index) {
    bool is_note = index == 0 && assay_op_is(user->opcode, ASSAY_OP_DESCRIBES);
    switch (user->opcode) {
    case SpvOpGroupDecorate:
    case SpvOpGroupMemberDecorate: is_note = index > 0; break;
    case SpvOpEntryPoint: is_note = index > 1; break;
    case SpvOpLine: return ASSAY_USE_DEBUG;
    default: break;
    }
    if (is_note) return ASSAY_USE_NOTE;
    return assay_is_debug_info(user) ? ASSAY_USE_DEBUG : ASSAY_USE_VALUE;
}

assay_id assay_new_id(assay_module *m) {
    assay_push(m->arena, &m->ids, (assay_id_info){0});
    return m->ids.count - 1;
}

static inline void put_operand(assay_module *m, assay_inst *inst, uint32_t index, assay_kind kind,
                               uint32_t word) {
    assay_use *use = &inst->operands[index];
    *use = (assay_use){.word = word, .index = (uint16_t)index, .kind = kind, .user = inst};
    if (!assay_kind_is_id(kind)) return;
    if (!inst->id || inst->set != ASSAY_KIND_NONE)
        use->use_class = (uint8_t)assay_class_of_use(inst, index);
    assay_link_use(m, use);
}

static inline void put_type(assay_module *m, assay_inst *inst, assay_id type) {
    inst->type = (assay_use){.word = type,
                             .index = ASSAY_TYPE_OPERAND,
                             .kind = ASSAY_KIND_IdResultType,
                             .use_class = assay_is_debug_info(inst) ? ASSAY_USE_DEBUG : 0,
                             .user = inst};
    if (type) assay_link_use(m, &inst->type);
}

void assay_unlink_operands(assay_module *m, assay_inst *inst, uint32_t first) {
    for (uint32_t i = first; i < inst->count; i++)
        if (assay_is_id(inst, i)) assay_unlink_use(m, &inst->operands[i]);
}

static void check_operand_count(assay_module *m, uint32_t opcode, uint32_t count) {
    if (count > ASSAY_MAX_OPERANDS + 2u)
        assay_fail(m->arena->context, ASSAY_PAST_LIMIT, "%s would have more than %d operands",
                   assay_opcode_name(opcode), ASSAY_MAX_OPERANDS);
}

assay_inst *assay_create_classified(assay_module *m, assay_id id, uint32_t opcode, assay_id type,
                                    assay_kind set, const uint32_t *words, const assay_kind *kinds,
                                    uint32_t count) {
    assay_inst *inst = assay_alloc(m->arena, sizeof *inst + count * sizeof(assay_use));
    inst->opcode = (uint16_t)opcode;
    inst->count = inst->capacity = (uint16_t)count;
    inst->home = ASSAY_DETACHED;
    inst->set = set;
    inst->id = id;
    inst->scratch = inst->origin = inst->uniformity = 0;
    inst->operands = (assay_use *)(inst + 1);
    inst->previous = inst->next = inst->records = NULL;
    inst->block = NULL;
    inst->location = NULL;
    if (id) m->ids.items[id].def = inst;
    put_type(m, inst, type);
    for (uint32_t i = 0; i < count; i++) put_operand(m, inst, i, kinds[i], words[i]);
    return inst;
}

static assay_kind set_of_import(const assay_module *m, assay_id import) {
    const assay_inst *def = assay_def(m, import);
    char name[64] = ""; /* longer than any name that the grammar has */
    for (uint32_t i = 0; def && i < sizeof name - 1 && i / 4 < def->count; i++)
        name[i] = (char)(assay_word(def, i / 4) >> i % 4 * 8);
    return assay_set_of_import(name);
}

typedef struct classified {
    assay_kind set;
    assay_kind *kinds;
    assay_kind room[64];
} classified;

static void classify(assay_module *m, uint32_t opcode, const uint32_t *words, uint32_t count,
                     classified *out) {
    const assay_entry *entry = assay_opcode_entry(opcode);
    if (!entry) assay_fail(m->arena->context, ASSAY_BROKEN, "unknown opcode %u", opcode);
    check_operand_count(m, opcode, count);
    out->kinds = count <= sizeof out->room ? out->room : assay_alloc(m->arena, count);
    assay_operand_hints hints = {ASSAY_KIND_NONE, 0};
    if (assay_opcode_is_extended(opcode) && count) hints.set = set_of_import(m, words[0]);
    if (opcode == SpvOpSwitch && count > 2)
        hints.number_words = assay_bit_width(m, assay_type_of(m, words[0])) > 32 ? 2 : 1;
    out->set = hints.set;
    assay_operand_error error;
    if (!assay_classify_operands(entry, words, count, hints, out->kinds, &error))
        assay_fail(m->arena->context, ASSAY_BROKEN, "a new %s %s", assay_entry_text(entry),
                   error.cause);
    for (uint32_t i = 0; i < count; i++)
        if (assay_kind_is_id(out->kinds[i]) && words[i] - 1 >= m->ids.count - 1)
            assay_fail(m->arena->context, ASSAY_BROKEN, "operand %u of a new %s is no id", i,
                       assay_entry_text(entry));
}

assay_inst *assay_create_as(assay_module *m, assay_id id, uint32_t opcode, assay_id type,
                            const uint32_t *words, uint32_t count) {
    classified operands;
    classify(m, opcode, words, count, &operands);
    return assay_create_classified(m, id, opcode, type, operands.set, words, operands.kinds, count);
}

assay_inst *assay_create(assay_module *m, uint32_t opcode, assay_id type, const uint32_t *words,
                         uint32_t count) {
    const assay_entry *entry = assay_opcode_entry(opcode);
    assay_id id = entry && entry->has_result ? assay_new_id(m) : ASSAY_NO_ID;
    return assay_create_as(m, id, opcode, type, words, count);
}

static inline void begin_change(assay_module *m, assay_inst *inst) {
    if (inst->home == ASSAY_GLOBALS) assay_table_remove(m, inst);
    if (inst->home == ASSAY_IN_BLOCK) m->code_size -= inst->count;
}

static inline void end_change(assay_module *m, assay_inst *inst) {
    if (inst->home == ASSAY_GLOBALS) assay_table_insert(m, inst);
    if (inst->home == ASSAY_IN_BLOCK) m->code_size += inst->count;
    if (inst->home == ASSAY_ANNOTATIONS) {
        assay_foreach_id_operand (use, inst) assay_forget_traits(m, use->word);
        assay_note_declaration(m, inst);
    }
    assay_touch(m, inst->block);
}

static inline void set_use(assay_module *m, assay_use *use, uint32_t word) {
    if (use->word == word) return;
    bool is_id = assay_kind_is_id(use->kind);
    begin_change(m, use->user);
    if (is_id && use->word) assay_unlink_use(m, use);
    use->word = word;
    if (is_id && word) assay_link_use(m, use);
    end_change(m, use->user);
}

void assay_set_operand(assay_module *m, assay_inst *inst, uint32_t index, uint32_t word) {
    set_use(m, index == ASSAY_TYPE_OPERAND ? &inst->type : &inst->operands[index], word);
}

void assay_set_type(assay_module *m, assay_inst *inst, assay_id type) {
    set_use(m, &inst->type, type);
    if (inst->block) inst->block->func->contents |= assay_contents_of(m, inst);
}

void assay_rewrite(assay_module *m, assay_inst *inst, uint32_t opcode, const uint32_t *words,
                   uint32_t count) {
    classified operands;
    classify(m, opcode, words, count, &operands);
    begin_change(m, inst);
    assay_unlink_operands(m, inst, 0);
    if (count > inst->capacity) {
        inst->operands = ASSAY_RAW_ARRAY(m->arena, assay_use, count);
        inst->capacity = (uint16_t)count;
    }
    inst->opcode = (uint16_t)opcode;
    inst->count = (uint16_t)count;
    if (inst->set != operands.set) {
        if (assay_type(inst)) assay_unlink_use(m, &inst->type);
        inst->set = operands.set;
        put_type(m, inst, assay_type(inst));
    }
    for (uint32_t i = 0; i < count; i++) put_operand(m, inst, i, operands.kinds[i], words[i]);
    if (inst->block) inst->block->func->contents |= assay_contents_of(m, inst);
    end_change(m, inst);
    if (inst->block && assay_traits(m, inst->id)) assay_drop_stale_decorations(m, inst);
}

void assay_add_operand(assay_module *m, assay_inst *inst, assay_kind kind, uint32_t word) {
    check_operand_count(m, inst->opcode, inst->count + 1u);
    begin_change(m, inst);
    if (inst->count == inst->capacity) {
        const assay_use *old = inst->operands;
        assay_unlink_operands(m, inst, 0);
        inst->capacity = (uint16_t)ASSAY_MIN(ASSAY_MAX(inst->count * 2, 4), UINT16_MAX);
        inst->operands = ASSAY_RAW_ARRAY(m->arena, assay_use, inst->capacity);
        for (uint32_t i = 0; i < inst->count; i++)
            put_operand(m, inst, i, old[i].kind, old[i].word);
    }
    put_operand(m, inst, inst->count++, kind, word);
    end_change(m, inst);
}

void assay_remove_operands(assay_module *m, assay_inst *inst, uint32_t first, uint32_t count) {
    if (!count) return;
    begin_change(m, inst);
    assay_unlink_operands(m, inst, first);
    inst->count = (uint16_t)(inst->count - count);
    for (uint32_t i = first; i < inst->count; i++)
        put_operand(m, inst, i, inst->operands[i + count].kind, assay_word(inst, i + count));
    end_change(m, inst);
}

void assay_remap(assay_module *m, assay_inst *inst, assay_id (*map)(void *user, assay_id id),
                 void *user) {
    if (assay_type(inst)) set_use(m, &inst->type, map(user, assay_type(inst)));
    assay_foreach_id_operand (use, inst) set_use(m, use, map(user, use->word));
}

static bool move_uses(assay_module *m, assay_id from, assay_id to, assay_use_class use_class) {
    assay_use *const *head = &m->ids.items[from].uses[use_class];
    if (from == to || !*head) return false;
    while (*head) set_use(m, *head, to);
    return true;
}

bool assay_replace_uses(assay_module *m, assay_id from, assay_id to) {
    bool moved_debug = move_uses(m, from, to, ASSAY_USE_DEBUG);
    return move_uses(m, from, to, ASSAY_USE_VALUE) || moved_debug;
}

bool assay_replace_all_uses(assay_module *m, assay_id from, assay_id to) {
    bool moved_notes = move_uses(m, from, to, ASSAY_USE_NOTE);
    return assay_replace_uses(m, from, to) || moved_notes;
}

void assay_replace(assay_module *m, assay_inst *inst, assay_id value) {
    assay_keep_protections(m, inst->id, value);
    assay_replace_uses(m, inst->id, value);
    assay_kill(m, inst);
}

void assay_renumber(assay_module *m, const assay_id *new_ids, uint32_t id_limit) {
    assay_id_info *infos = ASSAY_NEW_ARRAY(m->arena, assay_id_info, id_limit);
    for (assay_id id = 1; id < m->ids.count; id++) {
        assay_id_info *info = &m->ids.items[id];
        if (!info->def) continue;
        assay_id new_id = info->def->id = new_ids[id];
        if (info->def->home == ASSAY_AS_LABEL) info->def->block->id = new_id;
        for (unsigned c = 0; c < ASSAY_USE_CLASSES; c++)
            for (assay_use *use = info->uses[c]; use; use = use->next) use->word = new_id;
        infos[new_id] = *info;
    }
    m->ids.items = infos;
    m->ids.count = m->ids.capacity = id_limit;
    m->renumbered = true;
    assay_touch(m, NULL);
    assay_foreach_func (f, m) {
        f->id = f->signature.id;
        f->changed_at = m->edits;
    }
}
