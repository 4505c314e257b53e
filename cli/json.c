#include "cli.h"
#include <stdio.h>
#include <stdlib.h>

const cli_option cli_json_option[] = {
    {"--json", NULL, "report as JSON on standard output"},
    {NULL},
};

json_t *cli_json_string(const char *text) {
    json_t *string = text ? json_string(text) : json_null();
    if (string) return string;
    char *ascii = strdup(text);
    for (char *c = ascii; c && *c; c++)
        if (*c & 0x80) *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

void cli_print_json(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
}
