#include "analyze/reports.h"
#include <assay/unstable/verify.h>
#include <stdio.h>

static const struct {
    const char *option;
    json_t *(*make)(analysis_report *report);
} reports[] = {
    {"--uses", cli_report_uses},
    {"--readers", cli_report_readers},
    {"--array-refs", cli_report_array_refs},
    {"--cfg", cli_report_cfg},
    {"--uniformity", cli_report_uniformity},
};

typedef struct loading {
    analysis_report *report;
    const assay_binary *binary;
} loading;

static void load(void *argument) {
    loading *l = argument;
    bool is_hlsl = cli_has(l->report->args, "--before-hlsl-legalization");
    l->report->m = assay_module_load_verified(l->report->arena, l->binary,
                                              is_hlsl ? ASSAY_VERIFY_BEFORE_LEGALIZATION : 0);
}

static int run(const cli_args *args) {
    size_t chosen = 0, count = 0;
    for (size_t i = 0; i < ASSAY_COUNT(reports); i++) {
        if (!cli_has(args, reports[i].option)) continue;
        chosen = i;
        count++;
    }
    if (count != 1)
        cli_usage_error(
            args,
            "give one of --uses, --readers, --array-refs, --cfg and --uniformity; for example "
            "assay analyze --cfg shader.spv");
    const char *half = cli_value(args, "--half");
    if (half && strcmp(half, "colour") != 0 && strcmp(half, "color") != 0 &&
        strcmp(half, "alpha") != 0)
        cli_usage_error(args, "--half is colour or alpha, not '%s'; for example --half=alpha",
                        half);

    analysis_report report = {args, args->arena};
    const char *path = args->operands.items[0];
    cli_about(args->arena->context, path, load,
              &(loading){&report, cli_load(args->arena, args, path)});
    json_t *json = reports[chosen].make(&report);
    if (cli_has(args, "--json")) {
        cli_print_json(json);
    } else {
        json_decref(json);
        if (report.text.count) cli_put(stdout, report.text.items);
    }
    return CLI_OK;
}

static const cli_option options[] = {
    {"--uses", NULL, "each definition with its uses"},
    {"--readers", NULL, "who reads which channels of each result and each store to a local"},
    {"--array-refs", NULL, "which variables, and which of their elements, are referenced"},
    {"--cfg", NULL, "blocks, branches, dominators and loops"},
    {"--uniformity", NULL, "the widest scope in which invocations agree on each value and block"},
    {"--half", "colour|alpha", "with --readers: only xyz, or only w"},
    {"--stop-at-ambiguity", NULL, "with --readers: leave out readers that may see another writer"},
    {"--before-hlsl-legalization", NULL, "accept what an HLSL compiler emits before legalization"},
    {NULL},
};

const cli_command cli_command_analyze = {
    .name = "analyze",
    .usage = "--uses|--readers|--array-refs|--cfg|--uniformity FILE",
    .summary = "Print an analysis of a module",
    .options = {options, cli_json_option},
    .operands = 1,
    .run = run,
};
