#include "numbers.h"

enum { OPCODE_COLUMN = 15 };

typedef struct printer {
    assay_arena *arena;
    const assay_binary *binary;
    const char *const *names;
    assay_text text;
    /* After a !word, an assembler no longer knows the operands' kinds, so names mean nothing. */
    bool untyped;
} printer;

static void put(printer *p, const char *text) {
    assay_text_append(p->arena, &p->text, text, strlen(text));
}

typedef struct decimal {
    char digits[11];
} decimal;

static const char *in_decimal(decimal *buffer, uint32_t number) {
    char *at = buffer->digits + sizeof buffer->digits;
    *--at = '\0';
    do *--at = (char)('0' + number % 10);
    while (number /= 10);
    return at;
}

static void put_number(printer *p, uint32_t number) {
    decimal buffer;
    put(p, in_decimal(&buffer, number));
}

static const char *id_name(const printer *p, assay_id id, decimal *buffer) {
    return p->names && p->names[id] ? p->names[id] : in_decimal(buffer, id);
}

static void put_id(printer *p, assay_id id) {
    decimal buffer;
    put(p, "%");
    put(p, id_name(p, id, &buffer));
}

static void put_words(printer *p, const uint32_t *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        put(p, i ? " !" : "!");
        put_number(p, words[i]);
    }
    p->untyped = true;
}

static void put_string(printer *p, const uint32_t *words) {
    put(p, "\"");
    for (const char *rest = assay_string_decode(p->arena, words); *rest;) {
        size_t plain = strcspn(rest, "\"\\");
        assay_text_append(p->arena, &p->text, rest, plain);
        rest += plain;
        if (*rest) put(p, *rest++ == '"' ? "\\\"" : "\\\\");
    }
    put(p, "\"");
}

static bool put_mask(printer *p, assay_kind kind, uint32_t mask) {
    for (uint32_t rest = mask; rest; rest &= rest - 1)
        if (!assay_entry_by_number(kind, rest & -rest)) return false;
    for (uint32_t rest = mask; rest; rest &= rest - 1) {
        if (rest != mask) put(p, "|");
        put(p, assay_name_of(kind, rest & -rest));
    }
    return true;
}

/* The format as an assembler would know it on reaching the instruction. */
static assay_number_format literal_format(const printer *p, const assay_raw_inst *inst) {
    const assay_raw_inst *typed = inst;
    if (!inst->type) typed = assay_raw_def(p->binary, assay_raw_operands(p->binary, inst)[0]);
    const assay_raw_inst *type = typed ? assay_raw_def(p->binary, typed->type) : NULL;
    return type && type < typed && typed <= inst ? assay_raw_number_format(p->binary, type->id)
                                                 : (assay_number_format){0};
}

/* False if only !words can spell the operand. */
static bool put_typed(printer *p, const assay_raw_inst *inst, assay_kind kind,
                      const uint32_t *words, uint32_t count) {
    if (kind == ASSAY_KIND_LiteralContextDependentNumber || kind == ASSAY_KIND_LiteralFloat) {
        assay_number_format format = {32, 8, false};
        if (kind != ASSAY_KIND_LiteralFloat) format = literal_format(p, inst);
        if (!assay_number_is_canonical(format, words, count)) return false;
        assay_number_text number = assay_number_print(format, assay_number_bits(words, count));
        put(p, number.text);
    } else if (kind == ASSAY_KIND_LiteralExtInstInteger) {
        const assay_entry *entry =
            assay_entry_by_number(assay_raw_set(p->binary, words[-1]), *words);
        decimal buffer;
        put(p, entry ? assay_entry_text(entry) : in_decimal(&buffer, *words));
    } else if (kind == ASSAY_KIND_LiteralSpecConstantOpInteger) {
        put(p, assay_opcode_name(*words) + strlen("Op"));
    } else if (*words && assay_grammar_kinds[kind].category == ASSAY_CATEGORY_MASK) {
        return put_mask(p, kind, *words);
    } else {
        const assay_entry *entry = assay_entry_by_number(kind, *words);
        if (!entry) return false;
        put(p, assay_entry_text(entry));
    }
    return true;
}

static void put_instruction(printer *p, const assay_raw_inst *inst) {
    if (inst->id) {
        put_id(p, inst->id);
        put(p, " = ");
    }
    put(p, assay_opcode_name(inst->opcode));
    if (inst->type) {
        put(p, " ");
        put_id(p, inst->type);
    }
    const uint32_t *operands = assay_raw_operands(p->binary, inst);
    const assay_kind *kinds = assay_raw_kinds(p->binary, inst);
    p->untyped = false;
    for (uint32_t i = 0, count; i < inst->count; i += count) {
        for (count = 1; i + count < inst->count && kinds[i + count] == ASSAY_KIND_Continued;)
            count++;
        put(p, " ");
        if (assay_kind_is_id(kinds[i]))
            put_id(p, operands[i]);
        else if (kinds[i] == ASSAY_KIND_LiteralInteger)
            put_number(p, operands[i]);
        else if (kinds[i] == ASSAY_KIND_LiteralString)
            put_string(p, operands + i);
        else if (p->untyped || !put_typed(p, inst, kinds[i], operands + i, count))
            put_words(p, operands + i, count);
    }
}

const char *assay_raw_text(assay_arena *arena, const assay_binary *binary,
                           const assay_raw_inst *inst, const char *const *names) {
    printer p = {arena, binary, names};
    put_instruction(&p, inst);
    return p.text.items;
}

static void indent(printer *p, const assay_raw_inst *inst) {
    decimal buffer;
    size_t used = inst->id ? strlen(id_name(p, inst->id, &buffer)) + strlen("% = ") : 0;
    if (used < OPCODE_COLUMN)
        assay_text_append(p->arena, &p->text, "               ", OPCODE_COLUMN - used);
}

assay_text assay_disassemble(assay_arena *arena, const assay_binary *binary, unsigned flags) {
    printer p = {arena, binary};
    if (!(flags & ASSAY_DIS_RAW_IDS)) p.names = assay_friendly_names(arena, binary);
    assay_reserve(arena, &p.text, (size_t)binary->word_count * 12);
    put(&p, "");
    if (!(flags & ASSAY_DIS_NO_HEADER))
        assay_text_printf(arena, &p.text,
                          "; SPIR-V\n; Version: 1.%u\n; Generator: %u; %u\n; Bound: %u\n"
                          "; Schema: %u\n",
                          binary->version >> 8 & 0xFF, binary->generator >> 16,
                          binary->generator & 0xFFFF, binary->bound, binary->words[4]);
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        if (!(flags & ASSAY_DIS_NO_INDENT)) indent(&p, &binary->insts[i]);
        put_instruction(&p, &binary->insts[i]);
        put(&p, "\n");
    }
    return p.text;
}
