#include "cli.h"
#include <stdio.h>
#include <unistd.h>

const cli_option cli_json_option[] = {
    {"--json", NULL, "report as JSON on standard output"},
    {NULL},
};

void cli_print_json(json_t *value) {
    /* JSON escapes only the first 32 control characters, and a terminal heeds others too. */
    size_t escapes = isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0;
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9) | escapes);
    putchar('\n');
    json_decref(value);
}

json_t *cli_json_path(assay_arena *arena, const char *path) {
    return json_string(assay_escape_name(arena, path, assay_utf8_length));
}
