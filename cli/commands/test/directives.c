#include "directives.h"
#include <assay/internal/lines.h>
#include <ctype.h>

const char *const test_directive_names[NO_DIRECTIVE] = {
    "passes", "with", "input", "robust", "run", "check", "check-not", "expect", "error", "needs"};

enum { LONGEST_LABEL = 40 };

/* What stands between the semicolons and the colon. */
typedef struct label {
    char name[LONGEST_LABEL + 1]; /* in lower case, with one '-' between its words */
    bool has_blanks, has_lower, has_upper;
} label;

static bool read_label(assay_span text, label *out) {
    *out = (label){""};
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        int c = (unsigned char)text.text[i];
        bool separates = isblank(c) || c == '-' || c == '_';
        if (length == LONGEST_LABEL || !(isalnum(c) || (separates && length))) return false;
        out->has_blanks |= isblank(c) != 0;
        out->has_lower |= islower(c) != 0;
        out->has_upper |= isupper(c) != 0;
        if (!separates || out->name[length - 1] != '-')
            out->name[length++] = separates ? '-' : (char)tolower(c);
    }
    return length;
}

/* One letter added, dropped or changed, or two swapped. */
static bool is_typo(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return (*a && strcmp(a + 1, b) == 0) || (*b && strcmp(a, b + 1) == 0) ||
           (*a && *b && strcmp(a + 1, b + 1) == 0) ||
           (*a && *b && a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0);
}

/* Prose is let through: several words, as in "; check this:", or a capital, as in "; Checks:". */
static bool is_near_miss(const label *l, const char *name) {
    static const char *const other_tools[] = {"check-next", "check-same", "check-dag",
                                              "check-label"};
    for (size_t i = 0; i < ASSAY_COUNT(other_tools); i++)
        if (strcmp(l->name, other_tools[i]) == 0) return strcmp(name, "check") == 0;
    size_t length = strlen(name);
    if (l->has_blanks) return false;
    if (strncmp(l->name, name, length) == 0 && l->name[length] == '-') return true;
    /* "pass", "runs", "expected". */
    size_t own = strlen(l->name);
    bool is_variant = strncmp(l->name, name, ASSAY_MIN(own, length)) == 0 && own >= 4 &&
                      own <= length + 2 && own + 2 >= length;
    /* Among short words, too many are one letter from another: "fun", "width". */
    return !(l->has_lower && l->has_upper) &&
           ((length > 4 && is_typo(l->name, name)) || is_variant);
}

static void read_directive(assay_arena *arena, const assay_line_reader *reader, line *out) {
    assay_span text = assay_span_trim(reader->line);
    const char *colon = memchr(text.text, ':', text.length), *start = text.text;
    if (!colon || *start != ';') return;
    while (*start == ';' || *start == ' ' || *start == '\t') start++;
    assay_span written = assay_span_trim((assay_span){start, (size_t)(colon - start)});
    label l;
    if (!read_label(written, &l)) return;
    for (directive d = 0; d < NO_DIRECTIVE; d++) {
        if (strcmp(l.name, test_directive_names[d]) != 0) continue;
        assay_span value =
            assay_span_trim((assay_span){colon + 1, (size_t)(text.text + text.length - colon - 1)});
        out->directive = d;
        out->value = assay_format(arena, "%.*s", (int)value.length, value.text);
        return;
    }
    for (directive d = 0; d < NO_DIRECTIVE; d++)
        if (is_near_miss(&l, test_directive_names[d]))
            assay_fail(arena->context, ASSAY_BAD_INPUT,
                       "line %u: '%.*s:' is no directive; the nearest is '%s:'", reader->number,
                       (int)written.length, written.text, test_directive_names[d]);
}

test_lines test_read_lines(assay_arena *arena, assay_text file) {
    test_lines lines = {0};
    for (assay_line_reader r = assay_read_lines(arena, file.items, file.count);
         assay_next_line(&r);) {
        const char *ending = r.ending.length == 2     ? "\r\n"
                             : !r.ending.length       ? ""
                             : *r.ending.text == '\r' ? "\r"
                                                      : "\n";
        line l = {r.line.text, (int)(r.line.length + r.ending.length), ending, NO_DIRECTIVE};
        read_directive(arena, &r, &l);
        assay_push(arena, &lines, l);
    }
    return lines;
}
