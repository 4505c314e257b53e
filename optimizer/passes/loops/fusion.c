/* Two loops that follow each other and count alike become one:
 *     for (i...) A(i); for (j...) B(j)   =>   for (i...) { A(i); B(i); }
 * B(j) then runs before each A(i) with i > j, so the two must not meet in memory, and B may use no
 * result of A. What stood between the loops goes before them if B needs it, and else after. */
#include "passes/loops/dependence.h"

#include <assay/unstable/motion.h>

/* Each round halves a row of loops, or goes one level into a nest. */
enum { MOST_ROUNDS = 16, MOST_BETWEEN = 256 };

typedef struct fusion {
    assay_run *run;
    assay_memory *memory;
    assay_counted_loop first, second;
    assay_insts between, raised; /* the latter in reverse order */
} fusion;

/* The loop that the merge block leads straight to. */
static const assay_loop *next_loop(fusion *f, const assay_loop *loop) {
    const assay_block *block = loop->merge;
    for (uint32_t steps = 0; steps < MOST_BETWEEN; steps++) {
        if (!block->reachable || block->header != loop->header->header || block->continue_of)
            return NULL;
        if (assay_is_loop_header(block)) return block->loop;
        const assay_inst *branch = assay_terminator(block);
        if (block->preds.count != 1 || branch->opcode != SpvOpBranch) return NULL;
        assay_foreach_inst (inst, block) {
            if (f->between.count == MOST_BETWEEN) return NULL;
            if (inst != branch) assay_push(f->run->scratch, &f->between, inst);
        }
        block = assay_block_of(f->run->module, assay_word(branch, 0));
    }
    return NULL;
}

static bool count_alike(const assay_counted_loop *a, const assay_counted_loop *b) {
    return a->start == b->start && a->stride == b->stride && a->bound_at == b->bound_at &&
           a->shape.stays_if == b->shape.stays_if &&
           a->comparison->opcode == b->comparison->opcode &&
           assay_word(a->comparison, a->bound_at) == assay_word(b->comparison, b->bound_at);
}

/* The body lies between the test and the back edge. */
static bool tests_first(const assay_loop_shape *shape) {
    return assay_terminator(shape->latch)->opcode == SpvOpBranch && !shape->test->in_continue;
}

/* The second loop loses its last pass from the header to the test. */
static bool can_skip_last_test(const fusion *f) {
    const assay_counted_loop *loop = &f->second;
    assay_module *m = f->run->module;
    assay_foreach (assay_inst *, at, &loop->insts) {
        const assay_inst *inst = *at;
        if (inst->block->order > loop->shape.test->order) break;
        if (!assay_is_removable(m, inst)) return false;
        if (!inst->id || (inst->opcode == SpvOpPhi && inst->block == loop->shape.header)) continue;
        assay_foreach_use (use, m, inst->id)
            if (!assay_loop_contains(loop->shape.loop, use->user->block)) return false;
    }
    return true;
}

static bool is_used_in(const assay_module *m, const assay_inst *inst, const assay_loop *loop,
                       const assay_map *others) {
    if (!inst->id) return false;
    assay_foreach_use (use, m, inst->id)
        if (assay_loop_contains(loop, use->user->block) || assay_map_get(others, use->user->id))
            return true;
    return false;
}

/* Whether all that the second loop needs can be had before the first. */
static bool can_raise_inputs(fusion *f) {
    assay_module *m = f->run->module;
    const assay_loop *second = f->second.shape.loop;
    assay_motion motion = assay_motion_of(f->run, second->header->func);
    assay_map is_raised = {0};
    for (uint32_t i = f->between.count; i-- > 0;) {
        assay_inst *inst = f->between.items[i];
        if (!is_used_in(m, inst, second, &is_raised)) continue;
        /* Other loops have been edited, so uniformity is not at hand. */
        if (!assay_may(&motion, ASSAY_GATHER, inst, NULL) ||
            !assay_may(&motion, ASSAY_HOIST, inst, assay_terminator(f->first.shape.entry)))
            return false;
        *assay_map_at(f->run->scratch, &is_raised, inst->id) = true;
        assay_push(f->run->scratch, &f->raised, inst);
    }
    assay_foreach (assay_inst *, inst, &f->first.insts)
        if (is_used_in(m, *inst, second, &is_raised)) return false;
    return true;
}

static bool keeps_order_of_accesses(fusion *f) {
    assay_insts first = {0}, between = {0}, second = {0};
    if (!assay_list_accesses(f->run, f->first.insts.items, f->first.insts.count, &first) ||
        !assay_list_accesses(f->run, f->between.items, f->between.count, &between) ||
        !assay_list_accesses(f->run, f->second.insts.items, f->second.insts.count, &second))
        return false;
    assay_foreach (assay_inst *, inst, &f->between)
        if (assay_effects(f->run->module, *inst) & ASSAY_ORDERED) return false;
    assay_foreach (assay_inst *, b, &second) {
        assay_foreach (assay_inst *, a, &first)
            if (assay_meetings(f->memory, &f->first, *a, &f->second, *b) &
                ASSAY_FIRST_ON_LATER_TRIP)
                return false;
        assay_foreach (assay_inst *, a, &between)
            if (assay_meetings(f->memory, &f->first, *a, &f->second, *b)) return false;
    }
    return true;
}

static bool fits_registers(const fusion *f) {
    assay_pressure a = assay_pressure_of(&f->first), b = assay_pressure_of(&f->second);
    uint32_t shared_counter = 1;
    return a.carried + b.carried - shared_counter + ASSAY_MAX(a.peak, b.peak) <=
           *(const uint32_t *)f->run->argument;
}

static void rename_incoming(assay_module *m, const assay_block *block, const assay_block *from,
                            const assay_block *to) {
    assay_foreach_phi (phi, block)
        for (uint32_t i = 1; i < phi->count; i += 2)
            if (assay_word(phi, i) == from->id) assay_set_operand(m, phi, i, to->id);
}

static void fuse(fusion *f) {
    assay_module *m = f->run->module;
    assay_loop_shape *a = &f->first.shape, *b = &f->second.shape;
    assay_isolate_loop(b, false);
    assay_isolate_loop(a, false);
    while (f->raised.count) assay_move(m, assay_pop(&f->raised), assay_terminator(a->entry));

    assay_replace(m, f->second.counter, f->first.counter->id);
    rename_incoming(m, a->header, a->latch, b->latch);
    rename_incoming(m, b->header, b->entry, a->entry);
    assay_foreach_phi (phi, b->header) assay_prepend(m, phi, a->header);
    assay_retarget(m, b->latch, b->header, a->header);
    assay_retarget(m, a->latch, a->header, b->header);
    rename_incoming(m, b->merge, b->test, b->entry);
    assay_decide_branch(m, b->test, b->stays_if);
    assay_retarget(m, b->entry, b->header, b->merge);

    /* Any other loop control is a promise about one of the two bodies. */
    uint32_t control = assay_word(a->header->merge, 2) & assay_word(b->header->merge, 2) &
                       (SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask);
    assay_rewrite(m, a->header->merge, SpvOpLoopMerge,
                  ASSAY_WORDS(a->merge->id, assay_word(b->header->merge, 1), control));
    assay_kill(m, b->header->merge);
}

static bool can_fuse(fusion *f, const assay_loop *first, const assay_loop *second) {
    return assay_find_counted_loop(f->run, first, &f->first) &&
           assay_find_counted_loop(f->run, second, &f->second) &&
           count_alike(&f->first, &f->second) && f->first.shape.has_linear_body &&
           tests_first(&f->first.shape) && tests_first(&f->second.shape) && can_skip_last_test(f) &&
           can_raise_inputs(f) && keeps_order_of_accesses(f) && fits_registers(f);
}

static bool fuse_pairs(assay_run *run, assay_func *func) {
    assay_memory *memory =
        assay_memory_create(run->scratch, run->module, run->options->before_legalization);
    const assay_loop *loops = func->loops.items;
    bool *is_stale = ASSAY_NEW_ARRAY(run->scratch, bool, func->loops.count), changed = false;
    /* From the last, so that each loop comes after those inside it and after the next. */
    for (uint32_t i = func->loops.count; i-- > 0;) {
        fusion f = {run, memory};
        const assay_loop *next = is_stale[i] ? NULL : next_loop(&f, &loops[i]);
        if (next && !is_stale[next - loops] && can_fuse(&f, &loops[i], next) &&
            assay_allow(run->module, "fuse two loops")) {
            fuse(&f);
            changed = is_stale[i] = true;
        }
        if (is_stale[i] && loops[i].parent) is_stale[loops[i].parent - loops] = true;
    }
    return changed;
}

static void fuse_loops(assay_run *run, assay_func *f) {
    for (unsigned round = 0;
         round < MOST_ROUNDS && !assay_has_stray_blocks(f) && fuse_pairs(run, f); round++) {
        assay_invalidate(f, ASSAY_CONTROL_FLOW);
        assay_sort_blocks(run->module, f);
        assay_require(f, ASSAY_CONTROL_FLOW);
    }
}

static const void *parse(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return assay_parse_number(arena, "loop-fusion", text ? text : "", 1, INT32_MAX, 0);
}

const assay_pass assay_pass_loop_fusion = {
    .name = "loop-fusion",
    .summary = "Join adjacent loops that count alike, if at most this many values are then alive",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .parse = parse,
    .example = "200",
    .run_on_function = fuse_loops,
};
