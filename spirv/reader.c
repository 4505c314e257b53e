#include "newer.h"

enum { SWAPPED_MAGIC = 0x03022307 };

typedef struct reader {
    assay_arena *arena;
    assay_binary *binary;
    assay_raw_inst *insts;
    assay_kind *kinds;
    assay_words def_index;
    uint32_t id_ceiling; /* no id may reach it */
    assay_id last_import;
    assay_kind last_set;
    bool admits_newer;
    const char *novelty; /* the first declaration that the grammar lacks, if `admits_newer` */
} reader;

#define REFUSE(r, offset, format, ...)                                                             \
    assay_fail((r)->arena->context, ASSAY_BAD_INPUT, "word %u: " format, (unsigned)(offset),       \
               __VA_ARGS__)

static uint32_t first_word(const void *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

bool assay_has_magic(const void *bytes, size_t size) {
    return size >= 4 && (first_word(bytes) == ASSAY_MAGIC || first_word(bytes) == SWAPPED_MAGIC);
}

static void read_header(reader *r, const void *bytes, size_t size) {
    if (size == 0) REFUSE(r, 0, "%s", "the file is empty");
    if (!assay_has_magic(bytes, size)) REFUSE(r, 0, "%s", "not SPIR-V: no magic number");
    if (size > ASSAY_MAX_MODULE_BYTES)
        assay_fail(r->arena->context, ASSAY_PAST_LIMIT, "the module is above the limit of %d MiB",
                   ASSAY_MAX_MODULE_BYTES >> 20);
    uint32_t count = (uint32_t)(size / 4);
    if (size % 4) REFUSE(r, count, "truncated: %zu bytes are no whole number of words", size);
    if (count < ASSAY_HEADER_WORDS) REFUSE(r, count, "%s", "truncated inside the header");

    uint32_t *words = assay_copy(r->arena, bytes, size);
    if (words[0] == SWAPPED_MAGIC) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t w = words[i];
            words[i] = w << 24 | (w & 0xFF00) << 8 | (w >> 8 & 0xFF00) | w >> 24;
        }
    }
    if ((words[1] & ~0xFF00u) != 0x10000 || (words[1] >> 8 & 0xFF) > ASSAY_GRAMMAR_MINOR_VERSION)
        REFUSE(r, 1, "version 0x%08x is not SPIR-V 1.0 to 1.%d", words[1],
               ASSAY_GRAMMAR_MINOR_VERSION);
    *r->binary = (assay_binary){.words = words,
                                .word_count = count,
                                .version = words[1],
                                .generator = words[2],
                                .bound = words[3]};
    r->id_ceiling = ASSAY_MIN(words[3], ASSAY_MAX((uint32_t)ASSAY_MAX_ID + 1, count));
}

static uint32_t count_instructions(reader *r) {
    const assay_binary *binary = r->binary;
    uint32_t count = 0;
    for (uint32_t at = ASSAY_HEADER_WORDS; at < binary->word_count; count++) {
        uint32_t length = binary->words[at] >> 16;
        if (length == 0) REFUSE(r, at, "%s", "an instruction has a length of 0");
        if (length > binary->word_count - at)
            REFUSE(r, at, "truncated: %s needs %u words and %u remain",
                   assay_opcode_name(binary->words[at] & 0xFFFF), length, binary->word_count - at);
        at += length;
    }
    return count;
}

static void admit_id(reader *r, uint32_t at) {
    assay_id id = r->binary->words[at];
    if (id == ASSAY_NO_ID) REFUSE(r, at, "%s", "0 is not an id");
    if (id >= r->binary->bound)
        REFUSE(r, at, "id %u is not below the header's bound of %u", id, r->binary->bound);
    if (id >= r->id_ceiling)
        assay_fail(r->arena->context, ASSAY_PAST_LIMIT, "word %u: id %u is above the limit of %u",
                   at, id, r->id_ceiling - 1);
    assay_words *index = &r->def_index;
    assay_extend_to(r->arena, index, id);
    r->binary->def_index = index->items;
    r->binary->id_limit = index->count;
}

static inline assay_id read_id(reader *r, uint32_t at) {
    assay_id id = r->binary->words[at];
    if (id == ASSAY_NO_ID || id >= r->def_index.count) admit_id(r, at);
    return id;
}

static uint8_t words_of_number(const assay_binary *binary, assay_id type) {
    const assay_raw_inst *def = assay_raw_def(binary, type);
    if (!def || (def->opcode != SpvOpTypeInt && def->opcode != SpvOpTypeFloat)) return 0;
    uint32_t width = assay_raw_operands(binary, def)[0];
    return width > 1024 ? 0 : (uint8_t)((width + 31) / 32);
}

static assay_operand_hints hints_for(reader *r, const assay_raw_inst *inst,
                                     const uint32_t *operands) {
    assay_operand_hints hints = {ASSAY_KIND_SetUnknown, 0};
    if (inst->count == 0) return hints;
    if (inst->opcode == SpvOpConstant || inst->opcode == SpvOpSpecConstant) {
        hints.number_words = words_of_number(r->binary, inst->type);
    } else if (inst->opcode == SpvOpSwitch) {
        const assay_raw_inst *selector = assay_raw_def(r->binary, operands[0]);
        hints.number_words = selector && words_of_number(r->binary, selector->type) == 2 ? 2 : 1;
    } else if (assay_opcode_is_extended(inst->opcode)) {
        if (operands[0] != r->last_import) r->last_set = assay_raw_set(r->binary, operands[0]);
        r->last_import = operands[0];
        hints.set = r->last_set;
    }
    return hints;
}

/* Returns only if the module has declared something that may explain it. */
static void pass_over(reader *r, uint32_t offset, const char *cause) {
    if (r->admits_newer && !r->novelty) r->novelty = assay_unknown_declaration(r->arena, r->binary);
    if (!r->novelty) REFUSE(r, offset, "%s", cause);
    if (r->binary->undecoded) return;
    r->binary->undecoded = assay_format(
        r->arena, "word %u: %s; the module declares %s, which is newer than the grammar", offset,
        cause, r->novelty);
}

static void read_instruction(reader *r, uint32_t index, uint32_t offset) {
    const uint32_t *words = r->binary->words;
    uint32_t opcode = words[offset] & 0xFFFF, end = offset + (words[offset] >> 16);
    const assay_entry *entry = assay_opcode_entry(opcode);
    assay_raw_inst *inst = &r->insts[index];
    if (!entry) {
        *inst = (assay_raw_inst){offset, .opcode = (uint16_t)opcode};
        pass_over(r, offset,
                  assay_format(r->arena, "unknown opcode %u (grammar: SPIR-V %s)", opcode,
                               ASSAY_GRAMMAR_VERSION));
        return;
    }
    uint32_t at = offset + 1;
    if (at + entry->has_type + entry->has_result > end)
        REFUSE(r, offset, "%s lacks its result", assay_entry_text(entry));

    inst->offset = offset;
    inst->opcode = (uint16_t)opcode;
    inst->type = entry->has_type ? read_id(r, at++) : ASSAY_NO_ID;
    inst->id = entry->has_result ? read_id(r, at++) : ASSAY_NO_ID;
    inst->count = (uint16_t)(end - at);

    assay_operand_error error;
    if (entry->only_ids && inst->count == entry->operand_count) {
        for (; at < end; at++) {
            r->kinds[at] = ASSAY_KIND_IdRef;
            read_id(r, at);
        }
    } else if (!assay_classify_operands(entry, words + at, inst->count,
                                        hints_for(r, inst, words + at), r->kinds + at, &error)) {
        if (!error.may_be_newer) REFUSE(r, offset, "%s %s", assay_entry_text(entry), error.cause);
        pass_over(r, offset, assay_format(r->arena, "%s %s", assay_entry_text(entry), error.cause));
    }
    for (; at < end; at++)
        if (assay_kind_is_id(r->kinds[at])) read_id(r, at);
    if (inst->id && !r->def_index.items[inst->id]) r->def_index.items[inst->id] = index + 1;
}

static assay_binary *read_module(assay_arena *arena, const void *bytes, size_t size,
                                 bool admits_newer) {
    reader r = {.arena = arena, .last_set = ASSAY_KIND_SetUnknown, .admits_newer = admits_newer};
    assay_binary *binary = r.binary = ASSAY_NEW(arena, assay_binary);
    read_header(&r, bytes, size);
    binary->inst_count = count_instructions(&r);
    binary->insts = r.insts = ASSAY_RAW_ARRAY(arena, assay_raw_inst, binary->inst_count);
    binary->kinds = r.kinds = ASSAY_RAW_ARRAY(arena, assay_kind, binary->word_count);
    memset(r.kinds, ASSAY_KIND_NONE, binary->word_count);

    assay_extend_to(arena, &r.def_index, ASSAY_MIN(binary->bound, binary->word_count));
    r.def_index.count = 1;
    binary->def_index = r.def_index.items;
    binary->id_limit = 1;

    for (uint32_t i = 0, at = ASSAY_HEADER_WORDS; i < binary->inst_count; i++) {
        read_instruction(&r, i, at);
        at += binary->words[at] >> 16;
    }
    return binary;
}

assay_binary *assay_binary_read(assay_arena *arena, const void *bytes, size_t size) {
    return read_module(arena, bytes, size, false);
}

assay_binary *assay_binary_read_any(assay_arena *arena, const void *bytes, size_t size) {
    assay_binary *binary = read_module(arena, bytes, size, true);
    if (binary->undecoded) {
        assay_check_outline(arena, binary);
        binary->inst_count = 0;
        binary->id_limit = 1;
    }
    assay_binary_check_ids(arena, binary);
    return binary;
}

const char *assay_raw_place(assay_arena *arena, const assay_binary *binary,
                            const assay_raw_inst *inst) {
    return binary->lines ? assay_format(arena, "line %u", binary->lines[inst - binary->insts])
                         : assay_format(arena, "word %u", inst->offset);
}

const char *assay_raw_id_text(assay_arena *arena, const assay_binary *binary, assay_id id) {
    const char *name = binary->id_names && id < binary->id_limit ? binary->id_names[id] : NULL;
    return name ? assay_format(arena, "%%%s", name) : assay_format(arena, "%%%u", id);
}

static _Noreturn void refuse_id(assay_arena *arena, const assay_binary *binary,
                                const assay_raw_inst *inst, assay_id id, const char *cause) {
    assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: %s names %s, which %s",
               assay_raw_place(arena, binary, inst), assay_opcode_name(inst->opcode),
               assay_raw_id_text(arena, binary, id), cause);
}

void assay_binary_check_ids(assay_arena *arena, const assay_binary *binary) {
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (inst->id && binary->def_index[inst->id] != i + 1)
            refuse_id(arena, binary, inst, inst->id, "is already defined");
        if (inst->type && !binary->def_index[inst->type])
            refuse_id(arena, binary, inst, inst->type, "is never defined");
        const uint32_t *operands = assay_raw_operands(binary, inst);
        const assay_kind *kinds = assay_raw_kinds(binary, inst);
        for (uint32_t k = 0; k < inst->count; k++)
            if (assay_kind_is_id(kinds[k]) && !binary->def_index[operands[k]])
                refuse_id(arena, binary, inst, operands[k], "is never defined");
    }
}
