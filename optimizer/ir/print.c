/* Operands as strings, and instructions as text for messages. */
#include <assay/unstable/ir.h>

uint32_t *assay_operand_words(assay_arena *arena, const assay_inst *inst) {
    uint32_t *words = ASSAY_RAW_ARRAY(arena, uint32_t, inst->count);
    for (uint32_t i = 0; i < inst->count; i++) words[i] = assay_word(inst, i);
    return words;
}

static char string_byte(const assay_inst *inst, uint32_t first, size_t i) {
    size_t index = first + i / 4;
    return index < inst->count ? (char)(inst->operands[index].word >> i % 4 * 8) : '\0';
}

char *assay_operand_string(assay_arena *arena, const assay_inst *inst, uint32_t first) {
    size_t size = 1;
    while (string_byte(inst, first, size - 1)) size++;
    char *text = assay_alloc(arena, size);
    for (size_t i = 0; i < size; i++) text[i] = string_byte(inst, first, i);
    return text;
}

bool assay_operand_string_is(const assay_inst *inst, uint32_t first, const char *text) {
    for (size_t i = 0; string_byte(inst, first, i) == text[i]; i++)
        if (!text[i]) return true;
    return false;
}

const char *assay_id_text(assay_arena *arena, const assay_module *m, assay_id id) {
    return m->source && !m->renumbered ? assay_raw_id_text(arena, m->source, id)
                                       : assay_format(arena, "%%%u", id);
}

static const char *operand_text(assay_arena *arena, const assay_module *m, const assay_use *use) {
    const assay_inst *inst = use->user;
    if (assay_kind_is_id(use->kind)) return assay_id_text(arena, m, use->word);
    if (use->kind == ASSAY_KIND_LiteralString) {
        char *text = assay_operand_string(arena, inst, use->index);
        for (char *c = text; *c; c++)
            if ((unsigned char)*c < ' ' || *c == 0x7F) *c = '?';
        return assay_format(arena, "\"%.60s\"", text);
    }
    assay_kind kind = use->kind;
    if (kind == ASSAY_KIND_LiteralExtInstInteger) kind = inst->set;
    if (kind == ASSAY_KIND_LiteralSpecConstantOpInteger) kind = ASSAY_KIND_Op;
    const assay_entry *entry = assay_entry_by_number(kind, use->word);
    return entry ? assay_entry_text(entry) : assay_format(arena, "%u", use->word);
}

const char *assay_inst_text(assay_arena *arena, const assay_module *m, const assay_inst *inst) {
    enum { MOST_OPERANDS = 24 };
    assay_text text = {0};
    if (inst->id) assay_text_printf(arena, &text, "%s = ", assay_id_text(arena, m, inst->id));
    assay_text_printf(arena, &text, "%s", assay_opcode_name(inst->opcode));
    if (assay_type(inst))
        assay_text_printf(arena, &text, " %s", assay_id_text(arena, m, assay_type(inst)));
    bool in_string = false;
    for (uint32_t i = 0, shown = 0; i < inst->count; i++) {
        const assay_use *use = &inst->operands[i];
        if (use->kind == ASSAY_KIND_Continued && in_string) continue;
        in_string = use->kind == ASSAY_KIND_LiteralString;
        bool is_cut = ++shown > MOST_OPERANDS;
        assay_text_printf(arena, &text, " %s", is_cut ? "..." : operand_text(arena, m, use));
        if (is_cut) break;
    }
    return text.items;
}
