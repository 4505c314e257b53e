/* The reports of `assay analyze`. Each returns its JSON and appends its text. */
#ifndef ASSAY_CLI_REPORTS_H
#define ASSAY_CLI_REPORTS_H

#include "cli.h"

typedef struct analysis_report {
    const cli_args *args;
    assay_arena *arena;
    assay_module *m;
    assay_text text;
} analysis_report;

json_t *cli_report_uses(analysis_report *report);
json_t *cli_report_readers(analysis_report *report);
json_t *cli_report_array_refs(analysis_report *report);
json_t *cli_report_cfg(analysis_report *report);
json_t *cli_report_uniformity(analysis_report *report);

#endif
