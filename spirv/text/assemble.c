/* Text to words. The reader then checks the words, as it would those of a binary. */
#include "lexer.h"
#include "numbers.h"
#include <assay/internal/lines.h>
#include <stdlib.h>

typedef struct id_info {
    const char *name;
    assay_id type;
    assay_number_format format; /* of a type */
    bool is_import;
    assay_kind set;
} id_info;

typedef struct inst_start {
    uint32_t offset, line;
} inst_start;

typedef struct assembler {
    assay_arena *arena, *scratch;
    assay_lexer lexer;
    assay_token token, next;
    assay_words words;
    ASSAY_VEC(inst_start) starts;
    ASSAY_VEC(id_info) ids;
    assay_map id_by_name;
    assay_id last_fresh;
    assay_binary *binary;
} assembler;

static const assay_number_format plain_word = {32, 0, false};

static _Noreturn void ASSAY_PRINTF(3, 4)
    refuse(assembler *a, uint32_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *cause = assay_vformat(a->scratch, format, arguments);
    va_end(arguments);
    assay_fail(a->arena->context, ASSAY_BAD_INPUT, "line %u: %s", line, cause);
}

static const char *quoted(assembler *a, assay_token token) {
    uint32_t length = ASSAY_MIN(token.length, 60);
    char *text = assay_copy(a->scratch, token.text, length);
    for (uint32_t i = 0; i < length; i++)
        if ((uint8_t)text[i] < ' ' || text[i] == 0x7F) text[i] = '?';
    return assay_format(a->scratch, "'%.*s%s'", (int)length, text,
                        length < token.length ? "..." : "");
}

static _Noreturn void expected(assembler *a, const char *what) {
    refuse(a, a->token.line, "expected %s, found %s", what,
           a->token.length ? quoted(a, a->token) : "the end of the file");
}

static void advance(assembler *a) {
    a->token = a->next;
    a->next = assay_lex(&a->lexer);
}

static bool begins_with(assay_token token, char c) { return token.length && token.text[0] == c; }

static bool is_opcode(assay_token t) {
    return t.length > 2 && t.text[0] == 'O' && t.text[1] == 'p' && t.text[2] >= 'A' &&
           t.text[2] <= 'Z';
}

static bool at_instruction_end(const assembler *a) {
    return !a->token.length || is_opcode(a->token) || begins_with(a->next, '=');
}

static void emit(assembler *a, uint32_t word) { assay_push(a->scratch, &a->words, word); }

static id_info *info_of(assembler *a, assay_id id) {
    assay_extend_to(a->scratch, &a->ids, id);
    return &a->ids.items[id];
}

/* For a word that may be anything, since `!` can put it there. */
static id_info known(const assembler *a, uint32_t id) {
    id_info info = id < a->ids.count ? a->ids.items[id] : (id_info){0};
    if (!info.is_import) info.set = ASSAY_KIND_SetUnknown;
    return info;
}

/* A `wanted` of 0 takes the lowest id that is free. */
static assay_id intern_id(assembler *a, assay_token token, assay_id wanted) {
    const char *name = token.text + 1;
    size_t length = token.length - 1;
    for (uint64_t key = assay_hash_bytes(0, name, length) >> 1;; key++) {
        uint64_t *slot = assay_map_at(a->scratch, &a->id_by_name, key);
        if (*slot) {
            const char *other = a->ids.items[*slot].name;
            if (strncmp(other, name, length) == 0 && !other[length]) return (assay_id)*slot;
            continue;
        }
        for (size_t i = 0; i < length; i++)
            if ((uint8_t)name[i] < ' ' || name[i] == '"' || name[i] == ',' || name[i] == '%')
                refuse(a, token.line, "%s is not a valid id", quoted(a, token));
        while (!wanted || info_of(a, wanted)->name) wanted = ++a->last_fresh;
        char *copy = assay_alloc_zeroed(a->arena, length + 1);
        info_of(a, wanted)->name = memcpy(copy, name, length);
        *slot = wanted;
        return wanted;
    }
}

static void reserve_numeric_ids(assembler *a) {
    assay_lexer lexer = a->lexer;
    for (assay_token t; (t = assay_lex(&lexer)).length;) {
        uint64_t id;
        if (t.length < 2 || t.text[0] != '%' || t.text[1] < '1' || t.text[1] > '9' ||
            !assay_number_parse(plain_word, t.text + 1, t.length - 1, &id))
            continue;
        if (id > ASSAY_MAX_ID)
            refuse(a, t.line, "id %u is above the limit of %u", (unsigned)id, ASSAY_MAX_ID);
        intern_id(a, t, (assay_id)id);
    }
}

static bool token_number(const assembler *a, assay_number_format format, uint64_t *bits) {
    return assay_number_parse(format, a->token.text, a->token.length, bits);
}

static void emit_number(assembler *a, assay_number_format format) {
    uint64_t bits;
    if (!token_number(a, format, &bits))
        expected(a, assay_format(a->scratch, "%s of %d bits",
                                 format.exponent_bits ? "a float"
                                 : format.is_signed   ? "a signed integer"
                                                      : "an unsigned integer",
                                 format.width));
    emit(a, (uint32_t)bits);
    if (format.width > 32) emit(a, (uint32_t)(bits >> 32));
}

static void emit_id(assembler *a) {
    if (a->token.length < 2 || a->token.text[0] != '%') expected(a, "an id, such as %name");
    emit(a, intern_id(a, a->token, 0));
}

static void emit_string(assembler *a) {
    if (!begins_with(a->token, '"')) expected(a, "a string in double quotes");
    assay_lex_string(a->scratch, &a->lexer, a->token, &a->words);
}

/* From a !word to the end of its instruction, the spelling alone tells what an operand is. */
static void emit_untyped(assembler *a) {
    uint64_t bits;
    if (begins_with(a->token, '%')) {
        emit_id(a);
    } else if (begins_with(a->token, '"')) {
        emit_string(a);
    } else if (begins_with(a->token, '!')) {
        if (!assay_number_parse(plain_word, a->token.text + 1, a->token.length - 1, &bits))
            expected(a, "a 32-bit unsigned integer after the !");
        emit(a, (uint32_t)bits);
    } else if (token_number(a, plain_word, &bits) ||
               token_number(a, (assay_number_format){32, 0, true}, &bits) ||
               token_number(a, (assay_number_format){32, 8, false}, &bits)) {
        emit(a, (uint32_t)bits);
    } else {
        expected(a, "a number, a string or an id, as only those may follow a !word");
    }
    advance(a);
}

static uint32_t enumerant(assembler *a, assay_kind kind, assay_token name, const char *what) {
    const assay_entry *entry = assay_entry_by_name(kind, name.text, name.length);
    uint64_t number;
    if (entry) return entry->number;
    if (!assay_number_parse(plain_word, name.text, name.length, &number))
        refuse(a, name.line, "unknown %s %s (grammar: SPIR-V %s)", what, quoted(a, name),
               ASSAY_GRAMMAR_VERSION);
    return (uint32_t)number;
}

static uint32_t mask(assembler *a, assay_kind kind) {
    uint32_t bits = 0;
    for (assay_token rest = a->token;;) {
        const char *bar = memchr(rest.text, '|', rest.length);
        assay_token name = {rest.text, bar ? (uint32_t)(bar - rest.text) : rest.length, rest.line};
        bits |= enumerant(a, kind, name, assay_kind_name(kind));
        if (!bar) return bits;
        rest.text = bar + 1;
        rest.length -= name.length + 1;
    }
}

static uint32_t spec_operation(assembler *a) {
    const char *name =
        assay_format(a->scratch, "Op%.*s", (int)ASSAY_MIN(a->token.length, 200), a->token.text);
    const assay_entry *entry = assay_entry_by_name(ASSAY_KIND_Op, name, strlen(name));
    if (!entry) expected(a, "an operation, such as IAdd");
    return entry->number;
}

static assay_number_format literal_format(assembler *a, const assay_entry *entry) {
    /* A constant's type, or the selector of a switch. */
    assay_id first = a->words.items[assay_last(&a->starts).offset + 1];
    assay_number_format format = known(a, entry->has_type ? first : known(a, first).type).format;
    if (format.width) return format;
    if (!entry->has_type) return (assay_number_format){32, 0, begins_with(a->token, '-')};
    refuse(a, a->token.line, "the type of %s must be an integer or float type, declared earlier",
           assay_entry_text(entry));
}

static void emit_operand(assembler *a, const assay_entry *entry, assay_pattern *pattern,
                         assay_kind kind) {
    if (assay_kind_is_id(kind)) {
        emit_id(a);
    } else if (kind == ASSAY_KIND_LiteralInteger) {
        emit_number(a, plain_word);
    } else if (kind == ASSAY_KIND_LiteralFloat) {
        emit_number(a, (assay_number_format){32, 8, false});
    } else if (kind == ASSAY_KIND_LiteralContextDependentNumber) {
        emit_number(a, literal_format(a, entry));
    } else if (kind == ASSAY_KIND_LiteralString) {
        emit_string(a);
    } else {
        uint32_t word;
        if (kind == ASSAY_KIND_LiteralExtInstInteger) {
            pattern->set = known(a, assay_last(&a->words)).set;
            word = enumerant(a, pattern->set, a->token, "extended instruction");
        } else if (kind == ASSAY_KIND_LiteralSpecConstantOpInteger) {
            word = spec_operation(a);
        } else if (assay_grammar_kinds[kind].category == ASSAY_CATEGORY_MASK) {
            word = mask(a, kind);
        } else {
            word = enumerant(a, kind, a->token, assay_kind_name(kind));
        }
        if (!assay_pattern_take(pattern, kind, word))
            refuse(a, a->token.line, "the operands that follow %s are unknown (grammar: SPIR-V %s)",
                   quoted(a, a->token), ASSAY_GRAMMAR_VERSION);
        emit(a, word);
    }
    advance(a);
}

static void emit_operands(assembler *a, const assay_entry *entry, bool untyped) {
    assay_pattern pattern;
    assay_pattern_start(&pattern, entry);
    while (!at_instruction_end(a)) {
        assay_kind kind = untyped ? ASSAY_KIND_Continued : assay_pattern_next(&pattern);
        if (kind == ASSAY_KIND_NONE) {
            if (begins_with(a->token, '!')) return;
            expected(a, assay_format(a->scratch, "a new instruction, since %s takes no more",
                                     assay_entry_text(entry)));
        }
        untyped |= begins_with(a->token, '!');
        if (untyped)
            emit_untyped(a);
        else
            emit_operand(a, entry, &pattern, kind);
    }
    assay_kind missing = untyped ? ASSAY_KIND_NONE : assay_pattern_missing(&pattern);
    if (missing != ASSAY_KIND_NONE)
        refuse(a, assay_last(&a->starts).line, "%s lacks its %s operand", assay_entry_text(entry),
               assay_kind_name(missing));
}

static void note_definition(assembler *a, const assay_entry *entry, const uint32_t *words,
                            uint32_t count) {
    id_info *info = info_of(a, words[1 + entry->has_type]);
    if (entry->has_type)
        info->type = words[1];
    else if (entry->number != SpvOpExtInstImport)
        info->format = assay_number_format_of(entry->number, words + 2, count - 2);
    else if (count > 2 && words[count - 1] >> 24 == 0)
        *info = (id_info){.name = info->name,
                          .is_import = true,
                          .set = assay_set_of_import(assay_string_decode(a->scratch, words + 2))};
}

static void emit_instruction(assembler *a) {
    inst_start start = {a->words.count, a->token.line};
    assay_push(a->scratch, &a->starts, start);
    if (begins_with(a->token, '!')) {
        do emit_untyped(a);
        while (!at_instruction_end(a));
        return;
    }
    assay_token result = {0};
    if (a->token.length > 1 && begins_with(a->token, '%')) {
        result = a->token;
        advance(a);
        if (!begins_with(a->token, '=')) expected(a, "'=' after the result id");
        advance(a);
    }
    if (!is_opcode(a->token)) expected(a, result.length ? "an opcode" : "an opcode or '%id ='");
    const assay_entry *entry = assay_entry_by_name(ASSAY_KIND_Op, a->token.text, a->token.length);
    if (!entry)
        refuse(a, a->token.line, "unknown opcode %s (grammar: SPIR-V %s)", quoted(a, a->token),
               ASSAY_GRAMMAR_VERSION);
    const char *opcode = assay_entry_text(entry);
    if (entry->has_result != (result.length > 0))
        refuse(a, start.line, entry->has_result ? "%s needs a result id" : "%s has no result",
               opcode);
    advance(a);

    emit(a, entry->number);
    bool untyped = entry->has_type && begins_with(a->token, '!');
    if (untyped) {
        emit_untyped(a);
    } else if (entry->has_type) {
        if (at_instruction_end(a)) refuse(a, start.line, "%s lacks its result type", opcode);
        emit_operand(a, entry, NULL, ASSAY_KIND_IdResultType);
    }
    if (entry->has_result) emit(a, intern_id(a, result, 0));
    emit_operands(a, entry, untyped);

    uint32_t count = a->words.count - start.offset;
    if (count > UINT16_MAX)
        refuse(a, start.line, "%s has %u words, above the limit of 65535", opcode, count);
    a->words.items[start.offset] |= count << 16;
    if (entry->has_result) note_definition(a, entry, a->words.items + start.offset, count);
}

static void read_words(void *argument) {
    assembler *a = argument;
    a->binary = assay_binary_read(a->arena, a->words.items, a->words.count * sizeof(uint32_t));
}

/* Offsets must ascend from call to call with the same `index`. */
static uint32_t line_at(const assembler *a, uint32_t *index, unsigned long offset) {
    while (*index + 1 < a->starts.count && a->starts.items[*index + 1].offset <= offset) ++*index;
    return a->starts.items[*index].line;
}

static void finish(assembler *a) {
    assay_context *context = a->arena->context;
    uint32_t index = 0;
    assay_status status = assay_try(context, read_words, a);
    if (status != ASSAY_OK) {
        const char *error = assay_context_error(context);
        if (strncmp(error, "word ", 5) != 0) assay_fail(context, status, "%s", error);
        char *cause;
        uint32_t line = line_at(a, &index, strtoul(error + 5, &cause, 10));
        assay_fail(context, status, "line %u%s", line, cause);
    }
    assay_binary *binary = a->binary;
    uint32_t *lines = ASSAY_RAW_ARRAY(a->arena, uint32_t, binary->inst_count);
    for (uint32_t i = 0; i < binary->inst_count; i++)
        lines[i] = line_at(a, &index, binary->insts[i].offset);
    const char **names = ASSAY_NEW_ARRAY(a->arena, const char *, binary->id_limit);
    for (assay_id id = 1; id < ASSAY_MIN(a->ids.count, binary->id_limit); id++)
        if (a->ids.items[id].name) names[id] = a->ids.items[id].name;
    binary->lines = lines;
    binary->id_names = names;
}

assay_binary *assay_assemble(assay_arena *arena, const char *text, size_t size,
                             const assay_assemble_options *options) {
    if (size > ASSAY_MAX_MODULE_BYTES)
        assay_fail(arena->context, ASSAY_PAST_LIMIT, "the module is above the limit of %d MiB",
                   ASSAY_MAX_MODULE_BYTES >> 20);
    assay_assemble_options chosen = options ? *options : (assay_assemble_options){0};
    assay_span source = assay_text_decode(arena, text, size);
    assembler a = {.arena = arena,
                   .scratch = assay_arena_create(arena->context),
                   .lexer = {arena->context, source.text, source.text + source.length, 1}};
    if (chosen.preserve_numeric_ids) reserve_numeric_ids(&a);
    for (int i = 0; i < ASSAY_HEADER_WORDS; i++) emit(&a, 0);
    advance(&a);
    advance(&a);
    do emit_instruction(&a);
    while (a.token.length);

    uint32_t *header = a.words.items;
    header[0] = ASSAY_MAGIC;
    header[1] = a.lexer.version ? a.lexer.version : chosen.version ? chosen.version : 0x10600;
    header[2] = a.lexer.generator;
    header[3] = ASSAY_MAX(a.ids.count, 1);
    if (chosen.preserve_numeric_ids && a.lexer.bound <= ASSAY_MAX_ID + 1)
        header[3] = ASSAY_MAX(header[3], a.lexer.bound);
    finish(&a);
    a.binary->version_is_assumed = !a.lexer.version && !chosen.version;
    assay_arena_destroy(a.scratch);
    return a.binary;
}
