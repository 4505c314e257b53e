#include "lexer.h"
#include <assay/unstable/binary.h>

typedef struct comment {
    const char *at, *end;
} comment;

static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Reads `label` and the number after it. */
static bool take_field(comment *c, const char *label, uint32_t *number) {
    const char *at = c->at;
    while (at < c->end && is_space(*at)) at++;
    size_t length = strlen(label);
    if ((size_t)(c->end - at) <= length || memcmp(at, label, length) != 0) return false;
    for (at += length; at < c->end && is_space(*at);) at++;
    const char *digits = at;
    uint64_t value = 0;
    while (at < c->end && *at >= '0' && *at <= '9' && value <= UINT32_MAX)
        value = value * 10 + (uint64_t)(*at++ - '0');
    *number = (uint32_t)value;
    c->at = at;
    return at > digits && value <= UINT32_MAX;
}

static void read_header_comment(assay_lexer *lexer, comment c) {
    uint32_t first, second;
    if (!lexer->version && take_field(&c, "Version:", &first) && take_field(&c, ".", &second)) {
        if (first != 1 || second > ASSAY_GRAMMAR_MINOR_VERSION)
            assay_fail(lexer->context, ASSAY_BAD_INPUT,
                       "line %u: version %u.%u is not SPIR-V 1.0 to 1.%d", lexer->line, first,
                       second, ASSAY_GRAMMAR_MINOR_VERSION);
        lexer->version = 1 << 16 | second << 8;
    } else if (take_field(&c, "Generator:", &first) && take_field(&c, ";", &second)) {
        lexer->generator = first << 16 | (second & 0xFFFF);
    } else if (take_field(&c, "Bound:", &first)) {
        lexer->bound = first;
    }
}

static void skip_blanks(assay_lexer *lexer) {
    const char *at = lexer->at;
    for (; at < lexer->end; at++) {
        if (*at == ' ') continue;
        if (*at == ';') {
            const char *stop = at;
            while (stop < lexer->end && *stop != '\n' && *stop != '\r') stop++;
            read_header_comment(lexer, (comment){at + 1, stop});
            at = stop - 1;
        } else if (*at == '\n') {
            lexer->line_end = at > lexer->at && at[-1] == '\r' ? ASSAY_CRLF : ASSAY_LF;
            lexer->line++;
        } else if (*at == '\r' && (at + 1 == lexer->end || at[1] != '\n')) {
            lexer->line_end = ASSAY_CR;
            lexer->line++;
        } else if (!is_space(*at)) {
            break;
        }
    }
    lexer->at = at;
}

static const char *skip_string(assay_lexer *lexer) {
    uint32_t first_line = lexer->line;
    for (const char *at = lexer->at + 1; at < lexer->end; at++) {
        if (*at == '"') return at + 1;
        at += *at == '\\' && at + 1 < lexer->end;
        if (*at == '\0') break;
        lexer->line += *at == (lexer->line_end == ASSAY_CR ? '\r' : '\n');
    }
    assay_fail(lexer->context, ASSAY_BAD_INPUT, "line %u: a string lacks its closing quote",
               first_line);
}

assay_token assay_lex(assay_lexer *lexer) {
    skip_blanks(lexer);
    assay_token token = {lexer->at, 0, lexer->line};
    const char *at = lexer->at;
    if (at == lexer->end) return token;
    if (*at == '"')
        at = skip_string(lexer);
    else if (*at++ != '=')
        while (at < lexer->end && !is_space(*at) && *at != ';' && *at != '=') at++;
    token.length = (uint32_t)(at - token.text);
    lexer->at = at;
    return token;
}

void assay_lex_string(assay_arena *arena, const assay_lexer *lexer, assay_token token,
                      assay_words *out) {
    char *bytes = assay_alloc(arena, token.length);
    size_t length = 0;
    for (const char *at = token.text + 1; at < token.text + token.length - 1; at++) {
        /* An editor put the file's line ends there, in strings as elsewhere. */
        if (lexer->line_end == ASSAY_CRLF && at[0] == '\r' && at[1] == '\n') continue;
        at += *at == '\\';
        bytes[length++] = lexer->line_end == ASSAY_CR && *at == '\r' ? '\n' : *at;
    }
    assay_string_encode(arena, out, bytes, length);
}
