#include "command.h"
#include <stdio.h>
#include <time.h>

typedef struct optimization {
    assay_arena *arena;
    const assay_pipeline *pipeline;
    const assay_binary *binary;
    assay_words output;
    clock_t step_start;
} optimization;

static void print_module(assay_context *context, const char *when, const char *pass,
                         const uint32_t *words, uint32_t count) {
    assay_arena *arena = assay_arena_create(context);
    assay_binary *binary = assay_binary_read(arena, words, count * sizeof *words);
    fprintf(stderr, "; IR %s%s\n%s\n", when, pass, assay_disassemble(arena, binary, 0).items);
    assay_arena_destroy(arena);
}

static void before_step(void *user, assay_module *m, const assay_step_report *report) {
    optimization *o = user;
    if (o->pipeline->print_all) {
        assay_arena *arena = assay_arena_create(o->arena->context);
        assay_words words = assay_module_write(arena, m, 0);
        print_module(arena->context, "before pass ", report->step->pass->name, words.items,
                     words.count);
        assay_arena_destroy(arena);
    }
    o->step_start = clock();
}

static bool after_step(void *user, assay_module *m, const assay_step_report *report) {
    optimization *o = user;
    if (o->pipeline->time_report)
        fprintf(stderr, "%-40s %12.3f %10llu\n", report->step->pass->name,
                1e3 * (double)(clock() - o->step_start) / CLOCKS_PER_SEC,
                (unsigned long long)(m->edits - report->edits_before));
    return true;
}

static void optimize(void *argument) {
    optimization *o = argument;
    const assay_pipeline *pipeline = o->pipeline;
    assay_observer observer = {before_step, after_step, o};
    if (pipeline->time_report) fprintf(stderr, "%-40s %12s %10s\n", "PASS", "CPU ms", "EDITS");
    bool observed = pipeline->print_all || pipeline->time_report;
    o->output = assay_pipeline_optimize(o->arena, pipeline, o->binary, observed ? &observer : NULL);
    if (pipeline->print_all)
        print_module(o->arena->context, "after last pass", "", o->output.items, o->output.count);
}

assay_words cli_optimize(assay_arena *arena, const assay_pipeline *pipeline, const char *path,
                         const assay_binary *binary) {
    optimization o = {arena, pipeline, binary};
    cli_about(arena->context, path, optimize, &o);
    return o.output;
}
