/* The words, blocks and names of an AmberScript. */
#include "script.h"

#include <assay/unstable/process.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

void assay_amber_fail(amber_parser *p, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *cause = assay_vformat(p->arena, format, arguments);
    va_end(arguments);
    assay_fail(p->arena->context, ASSAY_BAD_INPUT, "line %u: %s", p->line, cause);
}

void assay_amber_unsupported(amber_parser *p, const char *what) {
    p->script->unsupported =
        assay_format(p->arena, "line %u: %.80s is not supported", p->line, what);
    assay_fail(p->arena->context, ASSAY_BAD_INPUT, "%s", p->script->unsupported);
}

static const char blanks[] = " \t\r\f\v";

bool assay_amber_line_ends(amber_parser *p) {
    for (;;) {
        p->at += strspn(p->at, blanks);
        if (*p->at == '#') p->at += strcspn(p->at, "\n");
        if (*p->at != '\\') return *p->at == '\n' || !*p->at;
        const char *after = p->at + 1 + strspn(p->at + 1, blanks);
        if (*after != '\n') return false;
        p->at = after + 1;
        p->line++;
    }
}

static size_t word_length(const amber_parser *p) { return strcspn(p->at, " \t\r\f\v\n#"); }

void assay_amber_end_line(amber_parser *p) {
    if (!assay_amber_line_ends(p))
        assay_amber_fail(p, "unexpected '%.40s'", assay_amber_word(p, "a word"));
}

bool assay_amber_more(amber_parser *p) {
    for (; assay_amber_line_ends(p) && *p->at; p->at++) p->line++;
    return *p->at;
}

const char *assay_amber_word(amber_parser *p, const char *what) {
    if (assay_amber_line_ends(p)) assay_amber_fail(p, "expected %s before the line ends", what);
    size_t length = word_length(p);
    char *word = assay_copy(p->arena, p->at, length + 1);
    word[length] = '\0';
    p->at += length;
    return word;
}

bool assay_amber_accept(amber_parser *p, const char *keyword) {
    size_t length = strlen(keyword);
    if (assay_amber_line_ends(p) || strncmp(p->at, keyword, length) != 0 ||
        word_length(p) != length)
        return false;
    p->at += length;
    return true;
}

void assay_amber_require(amber_parser *p, const char *keyword) {
    if (!assay_amber_accept(p, keyword))
        assay_amber_fail(p, "expected %s, found '%.40s'", keyword, assay_amber_word(p, keyword));
}

bool assay_amber_number_follows(amber_parser *p) {
    return !assay_amber_line_ends(p) && strchr("0123456789+-.", *p->at);
}

uint32_t assay_amber_count(amber_parser *p, const char *what) {
    const char *word = assay_amber_word(p, what);
    char *end;
    unsigned long long count = strtoull(word, &end, word[0] == '0' && word[1] == 'x' ? 16 : 10);
    if (*end || word[0] == '-' || count > UINT32_MAX)
        assay_amber_fail(p, "expected %s from 0 to %u, found '%.40s'", what, UINT32_MAX, word);
    return (uint32_t)count;
}

double assay_amber_real(amber_parser *p, const char *word) {
    char *end;
    double value = strtod(word, &end);
    if (*end || end == word) assay_amber_fail(p, "expected a number, found '%.40s'", word);
    return value;
}

bool assay_amber_in_block(amber_parser *p, const char *block) {
    if (!assay_amber_more(p)) assay_amber_fail(p, "%s has no END", block);
    return !assay_amber_accept(p, "END");
}

const char *assay_amber_raw_block(amber_parser *p) {
    assay_amber_end_line(p);
    uint32_t first_line = p->line;
    const char *start = p->at + (*p->at == '\n');
    while (*p->at) {
        const char *line = ++p->at;
        p->line++;
        p->at += strspn(p->at, blanks);
        if (*p->at == 'E' && assay_amber_accept(p, "END") && assay_amber_line_ends(p))
            return assay_format(p->arena, "%.*s", (int)(line - start), start);
        p->at += strcspn(p->at, "\n");
    }
    p->line = first_line;
    assay_amber_fail(p, "this block has no END");
}

assay_text assay_amber_file(amber_parser *p, const char *name) {
    if (!p->options.folder) assay_amber_fail(p, "files such as '%.80s' cannot be read here", name);
    const char *path = assay_format(p->arena, "%s/%s", p->options.folder, name);
    if (name[0] == '/') path = name;
    if (access(path, R_OK)) assay_amber_fail(p, "%s: %s", path, strerror(errno));
    return assay_file_read(p->arena, path);
}

/* The slot of this name: the one that holds it, or the empty one where it belongs. */
static uint64_t *name_slot(amber_parser *p, const char *kind, const char *name) {
    uint64_t hash = assay_hash_bytes((uint8_t)kind[0], name, strlen(name)) >> 2;
    for (;; hash++) {
        uint64_t *slot = assay_map_at(p->arena, &p->names, hash);
        if (!*slot) return slot;
        const amber_named *named = &p->named.items[*slot - 1];
        if (!strcmp(named->kind, kind) && !strcmp(named->name, name)) return slot;
    }
}

void assay_amber_declare(amber_parser *p, const char *kind, const char *name, void *thing) {
    uint64_t *slot = name_slot(p, kind, name);
    if (*slot) assay_amber_fail(p, "there already is a %s named '%.80s'", kind, name);
    assay_push(p->arena, &p->named, (amber_named){kind, name, thing});
    *slot = p->named.count;
}

void *assay_amber_reference(amber_parser *p, const char *kind) {
    const char *name = assay_amber_word(p, "a name");
    uint64_t index = *name_slot(p, kind, name);
    if (!index) assay_amber_fail(p, "no %s is named '%.80s'", kind, name);
    return p->named.items[index - 1].thing;
}
