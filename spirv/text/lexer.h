/* Splits assembly text into words. */
#ifndef ASSAY_LEXER_H
#define ASSAY_LEXER_H

#include <assay/unstable/containers.h>

/* A length of 0 is the end of the text. A string includes its quotes. */
typedef struct assay_token {
    const char *text;
    uint32_t length, line;
} assay_token;

typedef struct assay_lexer {
    assay_context *context;
    const char *at, *end;
    uint32_t line;
    enum { ASSAY_LF, ASSAY_CRLF, ASSAY_CR } line_end; /* of the last line outside a string */
    /* From the header's comments; 0 if not seen. */
    uint32_t version, generator, bound;
} assay_lexer;

assay_token assay_lex(assay_lexer *lexer);
/* Appends the words of a string token. */
void assay_lex_string(assay_arena *arena, const assay_lexer *lexer, assay_token token,
                      assay_words *out);

#endif
