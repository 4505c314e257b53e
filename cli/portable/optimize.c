#include "command.h"
#include <assay/unstable/flags.h>
#include <stdio.h>

typedef struct optimization {
    assay_arena *arena;
    const assay_pipeline *pipeline;
    const assay_binary *binary;
    assay_words output;
} optimization;

static void print_report(void *user, const char *text) { fprintf(user, "%s\n", text); }

static void optimize(void *argument) {
    optimization *o = argument;
    o->output =
        assay_pipeline_optimize_reporting(o->arena, o->pipeline, o->binary, print_report, stderr);
}

assay_words cli_optimize(assay_arena *arena, const assay_pipeline *pipeline, const char *path,
                         const assay_binary *binary) {
    optimization o = {arena, pipeline, binary};
    cli_about(arena->context, path, optimize, &o);
    return o.output;
}
