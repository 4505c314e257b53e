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
