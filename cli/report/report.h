/* JUnit XML and the HTML page, both made from a command's JSON document. */
#ifndef ASSAY_CLI_REPORT_H
#define ASSAY_CLI_REPORT_H

#include "cli.h"

typedef struct markup {
    assay_arena *arena;
    assay_text text;
} markup;

#define put(out, ...) assay_text_printf((out)->arena, &(out)->text, __VA_ARGS__)
/* Safe as XML or HTML text and inside a quoted attribute. NULL gives "". */
const char *cli_escaped(assay_arena *arena, const char *text);

/* NULL if the object has no such string. */
static inline const char *cli_text_field(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}
static inline int cli_number_field(const json_t *object, const char *key) {
    return (int)json_number_value(json_object_get(object, key));
}
/* What to tell of a result that did not pass. */
const char *cli_result_message(const json_t *result);

assay_text cli_junit(assay_arena *arena, const json_t *document);
assay_text cli_html(assay_arena *arena, const json_t *document);
/* A module's part of the page: its sizes, its control flow and each step's diff. */
const char *cli_html_details(assay_arena *arena, const assay_check_result *result);

void cli_html_diff(markup *out, const assay_binary *before, const assay_binary *after);
void cli_html_graph(markup *out, const assay_binary *binary, const assay_judgement *judgement);

#endif
