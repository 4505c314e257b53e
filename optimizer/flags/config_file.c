/* -Oconfig=FILE: flags separated by white space. Quotes keep a value together, and # starts a
 * comment. */
#include "flags.h"

#include <assay/internal/lines.h>
#include <stdio.h>

enum { MAX_CONFIG_BYTES = 1 << 20 };

static assay_span read_config(assay_arena *arena, const char *path) {
    /* Allocated first, since a failure must not unwind past the open file. */
    char *text = assay_alloc(arena, MAX_CONFIG_BYTES + 1);
    FILE *file = fopen(path, "rb");
    if (!file) assay_fail(arena->context, ASSAY_BAD_USAGE, "%s: cannot open the file", path);
    size_t size = fread(text, 1, MAX_CONFIG_BYTES + 1, file);
    bool failed = ferror(file) != 0;
    failed |= fclose(file) != 0;
    if (failed) assay_fail(arena->context, ASSAY_BAD_USAGE, "%s: cannot read the file", path);
    if (size > MAX_CONFIG_BYTES)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "%s: a file of flags may hold 1 MiB", path);
    return (assay_span){text, size};
}

typedef struct config {
    assay_pipeline *pipeline;
    assay_span file;
    const char *at; /* NULL until the file is known to be text */
    unsigned line;
} config;

/* NULL at the end. */
static const char *next_word(config *c) {
    static const char spaces[] = " \t\r\n";
    for (;; c->at++) {
        if (*c->at == '#') c->at += strcspn(c->at, "\n");
        if (!*c->at) return NULL;
        if (!strchr(spaces, *c->at)) break;
        c->line += *c->at == '\n';
    }
    assay_arena *arena = c->pipeline->arena;
    assay_text word = {0};
    char quote = 0;
    for (; *c->at && *c->at != '\n' && (quote || !strchr(spaces, *c->at)); c->at++) {
        if (*c->at == quote)
            quote = 0;
        else if (!quote && (*c->at == '"' || *c->at == '\''))
            quote = *c->at;
        else
            assay_text_append(arena, &word, c->at, 1);
    }
    if (quote) assay_fail(arena->context, ASSAY_BAD_USAGE, "a quote is not closed");
    return word.items ? word.items : "";
}

static void add_words(void *user) {
    config *c = user;
    c->at = assay_text_with_lf(c->pipeline->arena, c->file.text, c->file.length).items;
    for (const char *flag; (flag = next_word(c));) {
        if (!strncmp(flag, "-Oconfig", strlen("-Oconfig")))
            assay_fail(c->pipeline->arena->context, ASSAY_BAD_USAGE,
                       "a file of flags cannot name another");
        const char *words[] = {flag, assay_flag_takes_next_word(flag) ? next_word(c) : NULL};
        assay_pipeline_add_flags(c->pipeline, words, words[1] ? 2 : 1);
    }
}

void assay_add_config_file(assay_pipeline *pipeline, const char *path) {
    assay_context *context = pipeline->arena->context;
    config c = {pipeline, read_config(pipeline->arena, path), .line = 1};
    assay_status status = assay_try(context, add_words, &c);
    if (status != ASSAY_OK && !c.at)
        assay_fail(context, ASSAY_BAD_USAGE, "%s: %s", path, assay_context_error(context));
    if (status != ASSAY_OK)
        assay_fail(context, status, "%s: line %u: %s", path, c.line, assay_context_error(context));
}
