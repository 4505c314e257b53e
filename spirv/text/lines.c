#include <assay/internal/lines.h>

/* What `spirv-dis > file` writes in Windows PowerShell. */
static assay_text from_utf16(assay_arena *arena, const uint8_t *bytes, size_t size) {
    assay_text text = {0};
    assay_text_append(arena, &text, "", 0);
    bool big_endian = bytes[0] == 0xFE;
    uint32_t pending = 0;
    for (size_t i = 2; i + 1 < size; i += 2) {
        uint32_t code = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if (pending) code = 0x10000 + ((pending & 0x3FF) << 10 | (code & 0x3FF));
        pending = code >> 10 == 0xD800 >> 10 ? code : 0;
        if (pending) continue;
        int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        char utf8[4] = {(char)(rest ? 0xFF80u >> rest | code >> 6 * rest : code)};
        for (int k = 1; k <= rest; k++) utf8[k] = (char)(0x80 | (code >> 6 * (rest - k) & 0x3F));
        assay_text_append(arena, &text, utf8, (size_t)rest + 1);
    }
    return text;
}

static bool starts_with(assay_span span, const char *prefix) {
    return span.length >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static assay_span take(assay_span *span, size_t length) {
    assay_span taken = {span->text, length};
    *span = (assay_span){span->text + length, span->length - length};
    return taken;
}

assay_span assay_text_decode(assay_arena *arena, const void *bytes, size_t size) {
    static const char utf8_mark[] = "\xEF\xBB\xBF";
    assay_span span = {size ? bytes : "", size};
    if (starts_with(span, "\xFF\xFE") || starts_with(span, "\xFE\xFF")) {
        assay_text converted = from_utf16(arena, bytes, size);
        return (assay_span){converted.items, converted.count};
    }
    if (starts_with(span, utf8_mark)) take(&span, strlen(utf8_mark));
    return span;
}

assay_line_reader assay_read_lines(assay_arena *arena, const void *bytes, size_t size) {
    return (assay_line_reader){arena->context, assay_text_decode(arena, bytes, size)};
}

bool assay_next_line(assay_line_reader *reader) {
    assay_span *rest = &reader->rest;
    if (!rest->length) return false;
    reader->number++;
    size_t length = 0;
    while (length < rest->length && rest->text[length] != '\n' && rest->text[length] != '\r')
        length++;
    reader->line = take(rest, length);
    reader->ending = take(rest, starts_with(*rest, "\r\n") ? 2 : rest->length != 0);
    if (memchr(reader->line.text, '\0', length))
        assay_fail(reader->context, ASSAY_BAD_INPUT, "line %u: a NUL byte; this is not UTF-8 text",
                   reader->number);
    return true;
}

assay_text assay_text_with_lf(assay_arena *arena, const void *bytes, size_t size) {
    assay_text text = {0};
    assay_text_append(arena, &text, "", 0);
    for (assay_line_reader r = assay_read_lines(arena, bytes, size); assay_next_line(&r);) {
        assay_text_append(arena, &text, r.line.text, r.line.length);
        if (r.ending.length) assay_text_append(arena, &text, "\n", 1);
    }
    return text;
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

assay_span assay_span_trim(assay_span span) {
    while (span.length && is_blank(*span.text)) take(&span, 1);
    while (span.length && is_blank(span.text[span.length - 1])) span.length--;
    return span;
}

typedef struct line_visit {
    assay_arena *arena;
    assay_line_reader reader;
    void (*visit)(void *user, const char *line);
    void *user;
    bool is_visiting; /* else a failure is the reader's, which names the line itself */
} line_visit;

static void visit_each(void *argument) {
    line_visit *v = argument;
    while (assay_next_line(&v->reader)) {
        assay_span line = v->reader.line;
        const char *comment = memchr(line.text, '#', line.length);
        if (comment) line.length = (size_t)(comment - line.text);
        line = assay_span_trim(line);
        if (!line.length) continue;
        v->is_visiting = true;
        v->visit(v->user, assay_format(v->arena, "%.*s", (int)line.length, line.text));
        v->is_visiting = false;
    }
}

void assay_visit_lines(assay_arena *arena, const char *name, const void *bytes, size_t size,
                       void (*visit)(void *user, const char *line), void *user) {
    assay_context *context = arena->context;
    line_visit v = {arena, assay_read_lines(arena, bytes, size), visit, user};
    assay_status status = assay_try(context, visit_each, &v);
    if (status == ASSAY_OK) return;
    const char *place = v.is_visiting ? assay_format(arena, "line %u: ", v.reader.number) : "";
    assay_fail(context, status, "%s: %s%s", name, place, assay_context_error(context));
}
