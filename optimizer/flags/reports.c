/* --print-all and --time-report. */
#include <assay/unstable/flags.h>
#include <assay/unstable/text.h>
#include <time.h>

typedef struct reporter {
    assay_arena *arena; /* rewound after each report */
    const assay_pipeline *pipeline;
    void (*print)(void *user, const char *text);
    void *user;
    clock_t step_start;
} reporter;

static void print_module(const reporter *r, const char *when, const char *pass, assay_words words) {
    assay_binary *binary =
        assay_binary_read(r->arena, words.items, words.count * sizeof *words.items);
    r->print(r->user, assay_format(r->arena, "; IR %s%s\n%s", when, pass,
                                   assay_disassemble(r->arena, binary, 0).items));
}

static void before_step(void *user, assay_module *m, const assay_step_report *report) {
    reporter *r = user;
    assay_mark mark = assay_arena_mark(r->arena);
    if (r->pipeline->print_all)
        print_module(r, "before pass ", report->step->pass->name,
                     assay_module_write(r->arena, m, 0));
    assay_arena_rewind(r->arena, mark);
    r->step_start = clock();
}

static bool after_step(void *user, assay_module *m, const assay_step_report *report) {
    reporter *r = user;
    if (r->pipeline->time_report)
        r->print(r->user, assay_format(r->arena, "%-40s %12.3f %10llu", report->step->pass->name,
                                       1e3 * (double)(clock() - r->step_start) / CLOCKS_PER_SEC,
                                       (unsigned long long)(m->edits - report->edits_before)));
    return true;
}

assay_words assay_pipeline_optimize_reporting(assay_arena *arena, const assay_pipeline *pipeline,
                                              const assay_binary *binary,
                                              void (*print)(void *user, const char *text),
                                              void *user) {
    if (!pipeline->print_all && !pipeline->time_report)
        return assay_pipeline_optimize(arena, pipeline, binary, NULL);
    reporter r = {assay_arena_create(arena->context), pipeline, print, user, 0};
    if (pipeline->time_report)
        print(user, assay_format(r.arena, "%-40s %12s %10s", "PASS", "CPU ms", "EDITS"));
    assay_words output = assay_pipeline_optimize(arena, pipeline, binary,
                                                 &(assay_observer){before_step, after_step, &r});
    if (pipeline->print_all) print_module(&r, "after last pass", "", output);
    assay_arena_destroy(r.arena);
    return output;
}
