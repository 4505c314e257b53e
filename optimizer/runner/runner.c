/* Runs a pipeline, and after each pass drops the analyses that it does not preserve. */
#include "debug/debug_info.h"

#include <assay/internal/environment.h>
#include <assay/unstable/motion.h>
#include <assay/unstable/pipeline.h>

/* A group that still changes the module after this many rounds is left at that. */
enum { MOST_ROUNDS = 24 };

typedef struct runner {
    const assay_pipeline *pipeline;
    const assay_observer *observer;
    assay_module *m;
    assay_arena *arena, *scratch;
    /* By pass and argument: 1 + the edit up to which it is known to have nothing to do. */
    assay_map settled_at;
    uint32_t steps_run;
    unsigned changed;
    assay_baseline *baseline;
} runner;

static unsigned verify_flags(const assay_options *options) {
    if (options->skip_validation) return ASSAY_VERIFY_STRUCTURE_ONLY;
    return options->before_legalization ? ASSAY_VERIFY_BEFORE_LEGALIZATION : 0;
}

static void call_pass(runner *r, const assay_step *step, assay_run *run, uint64_t settled_at) {
    const assay_pass *pass = step->pass;
    assay_mark empty = assay_arena_mark(r->scratch);
    assay_foreach_func (f, r->m) {
        if (!f->entry || (pass->run_on_function && f->changed_at < settled_at)) continue;
        if (step->only_with & ~f->contents) continue;
        assay_pack_if_scattered(f);
        if (pass->needs & ~f->valid) assay_require(f, pass->needs);
        if (!pass->run_on_function) continue;
        pass->run_on_function(run, f);
        assay_arena_rewind(r->scratch, empty);
    }
    if (pass->run_on_module) pass->run_on_module(run);
    assay_arena_rewind(r->scratch, empty);
}

/* Before legalization a handle may go through phis, and any pass that removes one forwards it. */
static void localize_forwarded_handles(assay_module *m, uint64_t edits_before) {
    assay_foreach_func (f, m)
        if (f->changed_at > edits_before) assay_localize_handles(m, f);
}

static void drop_analyses(assay_module *m, const assay_pass *pass, uint64_t edits_before) {
    assay_invalidate_module(m, ~pass->preserves);
    assay_foreach_func (f, m) {
        if (f->changed_at <= edits_before) continue;
        assay_invalidate(f, ~pass->preserves);
        if (m->has_records) assay_debug_settle(f);
    }
}

static void audit(runner *r, const assay_pass *pass) {
    unsigned flags = ASSAY_VERIFY_IR | verify_flags(&r->pipeline->options);
    const assay_violation *violation = assay_verify_step(r->arena, r->m, flags, 0, r->baseline);
    if (violation)
        assay_fail(r->arena->context, ASSAY_BROKEN, "after pass '%s': %s", pass->name,
                   assay_violation_text(r->arena, r->m, violation));
}

/* Returns false if the observer stops the run. */
static bool run_step(runner *r, const assay_step *step) {
    assay_module *m = r->m;
    const assay_pass *pass = step->pass;
    uint64_t key =
        assay_hash((uintptr_t)pass, (uint64_t)(uintptr_t)step->argument << 17 | step->only_with) >>
        1;
    uint64_t *settled_at = assay_map_at(r->arena, &r->settled_at, key);
    if (*settled_at > m->edits) return true;

    const assay_observer *observer = r->observer;
    assay_step_report report = {step, ++r->steps_run, m->edits, 0};
    if (observer && observer->before) observer->before(observer->user, m, &report);
    assay_run run = {m, r->scratch, &r->pipeline->options, step->argument, 0};
    call_pass(r, step, &run, *settled_at);
    if (m->edits != report.edits_before) {
        if (run.options->before_legalization) localize_forwarded_handles(m, report.edits_before);
        drop_analyses(m, pass, report.edits_before);
        if (r->pipeline->options.validate_after_all) audit(r, pass);
    }
    *settled_at = 1 + (pass->flags & ASSAY_PASS_IDEMPOTENT ? m->edits : report.edits_before);
    report.changed = run.changed;
    r->changed |= run.changed;
    return !observer || !observer->after || observer->after(observer->user, m, &report);
}

static uint64_t progress(const assay_module *m) { return m->edits - m->interning_edits; }

static void run_steps(runner *r) {
    const assay_step *steps = r->pipeline->steps.items;
    uint32_t count = r->pipeline->steps.count;
    uint64_t *progress_at_start = ASSAY_RAW_ARRAY(r->arena, uint64_t, count);
    uint8_t *rounds = ASSAY_NEW_ARRAY(r->arena, uint8_t, count);
    for (uint32_t i = 0; i < count;) {
        progress_at_start[i] = progress(r->m);
        if (!run_step(r, &steps[i])) return;
        uint32_t first = i + 1 - steps[i].repeats;
        if (steps[i].repeats && progress(r->m) != progress_at_start[first] &&
            ++rounds[i] < MOST_ROUNDS)
            i = first;
        else
            rounds[i++] = 0;
    }
}

unsigned assay_pipeline_run(const assay_pipeline *pipeline, assay_module *m,
                            const assay_observer *observer) {
    runner r = {.pipeline = pipeline, .observer = observer, .m = m};
    r.arena = assay_arena_create(m->arena->context);
    r.scratch = assay_arena_create(m->arena->context);
    if (m->source) r.baseline = assay_baseline_create(r.arena, m->source, &pipeline->options);
    m->listener = pipeline->options.listener;
    run_steps(&r);
    assay_arena_destroy(r.scratch);
    assay_arena_destroy(r.arena);
    return r.changed;
}

/* -O and -Os promise nothing but the same meaning, which a copy has. */
static bool may_leave_alone(assay_arena *arena, const assay_pipeline *pipeline,
                            const assay_binary *binary) {
    uint32_t max_id_bound = pipeline->options.max_id_bound;
    assay_pipeline *usual = assay_pipeline_create(arena);
    usual->options = pipeline->options;
    while (usual->steps.count < pipeline->steps.count) assay_pipeline_add_optimization(usual);
    for (uint32_t i = 0; i < usual->steps.count; i++)
        if (i == pipeline->steps.count ||
            pipeline->steps.items[i].pass != usual->steps.items[i].pass)
            return false;
    return !max_id_bound || binary->bound <= max_id_bound;
}

assay_words assay_pipeline_optimize(assay_arena *arena, const assay_pipeline *pipeline,
                                    const assay_binary *binary, const assay_observer *observer) {
    const assay_options *options = &pipeline->options;
    if (options->target_version && binary->version > options->target_version)
        assay_fail(arena->context, ASSAY_BAD_INPUT,
                   "the module is SPIR-V 1.%u, and the target environment accepts up to 1.%u",
                   binary->version >> 8 & 0xFF, options->target_version >> 8 & 0xFF);
    if (binary->undecoded && may_leave_alone(arena, pipeline, binary)) {
        uint32_t *copy = assay_copy(arena, binary->words, binary->word_count * sizeof *copy);
        return (assay_words){copy, binary->word_count, binary->word_count};
    }
    assay_module *m = assay_module_load_verified(arena, binary, verify_flags(options));
    assay_pipeline_run(pipeline, m, observer);
    return assay_module_write(arena, m, options->max_id_bound);
}
