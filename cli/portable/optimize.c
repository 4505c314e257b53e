#include "command.h"
#include "print.h"
#include <assay/unstable/flags.h>
#include <stdio.h>

typedef struct optimization {
    assay_arena *arena;
    const assay_pipeline *pipeline;
    const assay_binary *binary;
    uint64_t rewrite_limit;
    assay_words output;
} optimization;

static void print_report(void *user, const char *text) { cli_printf(user, "%s\n", text); }

static void limit_rewrites(void *user, assay_module *m, const assay_step_report *report) {
    (void)report;
    m->rewrite_limit = ((optimization *)user)->rewrite_limit;
}

static void optimize(void *argument) {
    optimization *o = argument;
    if (o->rewrite_limit == UINT64_MAX)
        o->output = assay_pipeline_optimize_reporting(o->arena, o->pipeline, o->binary,
                                                      print_report, stderr);
    else
        o->output = assay_pipeline_optimize(o->arena, o->pipeline, o->binary,
                                            &(assay_observer){limit_rewrites, NULL, o});
}

assay_words cli_optimize(assay_arena *arena, const assay_pipeline *pipeline, const char *path,
                         const assay_binary *binary, uint64_t rewrite_limit) {
    optimization o = {arena, pipeline, binary, rewrite_limit};
    cli_about(arena->context, path, optimize, &o);
    if (binary->undecoded)
        cli_printf(stderr, "assay: warning: %s: copied unchanged: %s\n", cli_file_name(path),
                   binary->undecoded);
    return o.output;
}
