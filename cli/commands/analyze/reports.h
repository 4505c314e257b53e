/* The reports of `assay analyze`. Each returns its JSON and appends its text. */
#ifndef ASSAY_CLI_REPORTS_H
#define ASSAY_CLI_REPORTS_H

#include "cli.h"

typedef struct cli_report {
    const cli_args *args;
    assay_arena *arena;
    assay_module *m;
    assay_text text;
} cli_report;

json_t *cli_report_uses(cli_report *report);
json_t *cli_report_readers(cli_report *report);
json_t *cli_report_array_refs(cli_report *report);
json_t *cli_report_cfg(cli_report *report);

#endif
