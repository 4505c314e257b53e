/* Text files as people save them: UTF-8 with or without a byte order mark, or UTF-16 with one, and
 * lines that end with LF, CRLF or CR. Every format that has lines is read through these. */
#ifndef ASSAY_LINES_H
#define ASSAY_LINES_H

#include <assay/unstable/containers.h>

typedef struct assay_span {
    const char *text;
    size_t length;
} assay_span;

/* As UTF-8 without the mark. Line ends stay as they are, and the result may point into `bytes`. */
assay_span assay_text_decode(assay_arena *arena, const void *bytes, size_t size);

typedef struct assay_line_reader {
    assay_context *context;
    assay_span rest;
    /* The line that was read last: its number from 1, its text, and the line end after that. */
    uint32_t number;
    assay_span line, ending;
} assay_line_reader;

assay_line_reader assay_read_lines(assay_arena *arena, const void *bytes, size_t size);
/* False after the last line. Fails, with the line's number, on a NUL byte. */
bool assay_next_line(assay_line_reader *reader);

/* The whole text with each line ended by LF, for a parser whose items span lines. */
assay_text assay_text_with_lf(assay_arena *arena, const void *bytes, size_t size);

/* Without the spaces and tabs around it. */
assay_span assay_span_trim(assay_span span);

/* Calls `visit` with each line that holds more than blanks and a # comment, and with those taken
 * off. The message of a failure gains "NAME: line N: ". */
void assay_visit_lines(assay_arena *arena, const char *name, const void *bytes, size_t size,
                       void (*visit)(void *user, const char *line), void *user);

#endif
