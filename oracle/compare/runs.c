/* One side of a pair, run on one set of inputs. */
#include "pair.h"

enum {
    COST_OF_STARTING = 60, /* an arena, tables and the dispatch, in the machine's units */
    /* AFTER may take so many times BEFORE's fuel, and so much more, before it counts as endless. No
     * pass that users would keep slows a shader down that far. */
    SLOWDOWN = 32,
    SPARE_FUEL = 200000,
    FUEL_PER_CELL = 4 /* to initialize values that BEFORE did not have */
};

run_result judge_run(pair *p, unsigned which, assay_arena *arena, assay_inputs *inputs,
                     uint64_t fuel, interp_options options) {
    side *s = &p->sides[which];
    assay_request request = {
        .entry = s->entry, .inputs = inputs, .fuel = fuel, .robust = p->judge->options.robust};
    options.view = s->view;
    if (!s->variant.arena && s->subject->program->specs.count) {
        s->variant.arena = assay_arena_create(p->scratch->context);
        s->variant.empty = assay_arena_mark(s->variant.arena);
    }
    options.variant = s->variant.arena ? &s->variant : NULL;
    options.device.fine_derivatives = p->fine_derivatives && which == BEFORE;
    run_result result = {.report.cost = COST_OF_STARTING};
    result.outcome = interp_run(s->subject->program, arena, &request, &options, &result.report);
    return result;
}

uint64_t judge_fuel_for_after(const pair *p, const run_result *before) {
    const assay_program *after = judge_program(p, AFTER);
    uint64_t waves = before->outcome.instructions / ASSAY_MAX(before->outcome.steps, 1) + 1;
    return SLOWDOWN * judge_fuel_used(before) + SPARE_FUEL +
           waves * (after->binary->inst_count + (uint64_t)FUEL_PER_CELL * after->cell_count);
}
