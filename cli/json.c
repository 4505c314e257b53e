#include "cli.h"
#include <stdio.h>

const cli_option cli_json_option[] = {
    {"--json", NULL, "report as JSON on standard output"},
    {NULL},
};

void cli_print_json(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
}

json_t *cli_json_path(assay_arena *arena, const char *path) {
    return json_string(assay_escape_name(arena, path, assay_utf8_length));
}
