/* A loop with a branch that goes one way on its first few iterations and the other way on the
 * rest, or on the last few, is split in two at that iteration. The branch is then constant in both
 * loops, and full unrolling finishes the short one. */
#include "passes/loops/counters.h"

enum {
    MAX_TRIPS = 1 << 16,    /* they are counted one by one */
    MAX_PEELED_TRIPS = 8,   /* more would not be unrolled afterwards */
    MAX_BRANCHES = 8,       /* tried in one loop, each over all its trips */
    DEFAULT_MAX_SIZE = 1000 /* as spirv-opt's threshold */
};

typedef struct split {
    assay_block *block; /* ends with the branch */
    uint32_t iteration; /* the first of the second loop */
    bool first_outcome;
} split;

static bool flips_once(assay_counters *counters, uint32_t last_iteration, split *s) {
    assay_id condition = assay_word(assay_terminator(s->block), 0);
    s->iteration = 0;
    assay_first_iteration(counters);
    for (uint32_t i = 0; i <= last_iteration; i++, assay_next_iteration(counters)) {
        uint64_t bits = 0;
        if (!assay_counter_bits(counters, condition, &bits)) return false;
        if (i == 0) s->first_outcome = bits;
        bool has_flipped = (bits != 0) != s->first_outcome;
        if (s->iteration && !has_flipped) return false;
        if (!s->iteration && has_flipped) s->iteration = i;
    }
    return s->iteration &&
           (s->iteration <= MAX_PEELED_TRIPS || last_iteration - s->iteration < MAX_PEELED_TRIPS);
}

static bool find_split(const assay_loop_shape *shape, split *s) {
    assay_counters counters = assay_find_counters(shape);
    uint32_t trips = 0, tries = 0;
    if (!assay_count_trips(&counters, MAX_TRIPS, &trips) || !trips) return false;
    for (uint32_t i = shape->header->order + 1; i < shape->loop->end && tries < MAX_BRANCHES; i++) {
        s->block = shape->header->func->placed.items[i];
        if (s->block == shape->test || s->block->loop != shape->loop ||
            assay_terminator(s->block)->opcode != SpvOpBranchConditional)
            continue;
        tries++;
        if (flips_once(&counters, trips - (i > shape->test->order), s)) return true;
    }
    return false;
}

/* Makes a copied header leave for `exit` after this many iterations. */
static void add_exit_at(assay_module *m, assay_block *header, assay_block *entry,
                        assay_block *latch, assay_block *exit, uint32_t iterations) {
    assay_id type = assay_int_type(m, 32, false);
    assay_inst *count = assay_add_phi(m, header, type), *branch = assay_terminator(header);
    assay_id next =
        assay_emit(m, branch, SpvOpIAdd, type, ASSAY_WORDS(count->id, assay_const_uint(m, 1)))->id;
    assay_add_incoming(m, count, assay_const_uint(m, 0), entry);
    assay_add_incoming(m, count, next, latch);
    assay_id goes_on = assay_emit(m, branch, SpvOpULessThan, assay_bool_type(m),
                                  ASSAY_WORDS(count->id, assay_const_uint(m, iterations)))
                           ->id;
    assay_rewrite(m, branch, SpvOpBranchConditional,
                  ASSAY_WORDS(goes_on, assay_word(branch, 0), exit->id));
}

static void set_hint(assay_module *m, assay_inst *merge, assay_id merge_block, bool is_short) {
    uint32_t kept =
        assay_word(merge, 2) & (SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask);
    assay_rewrite(m, merge, SpvOpLoopMerge,
                  ASSAY_WORDS(merge_block, assay_word(merge, 1),
                              is_short && !kept ? SpvLoopControlUnrollMask : kept));
}

static void split_loop(assay_loop_shape *shape, const split *s) {
    assay_module *m = shape->run->module;
    assay_isolate_loop(shape, false);
    assay_map map = {0};
    assay_block *first = assay_copy_loop(shape, &map), *second = shape->header;
    assay_block *between = assay_add_block(m, second->func, second->previous);
    assay_emit_at_end(m, between, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(second->id));
    assay_retarget(m, shape->entry, second, first);
    assay_foreach_phi (phi, second)
        assay_add_incoming(m, phi, assay_mapped(&map, phi->id), between);
    assay_remove_incoming(m, second, shape->entry);

    assay_decide_branch(m, assay_block_of(m, assay_mapped(&map, shape->test->id)), shape->stays_if);
    add_exit_at(m, first, shape->entry, assay_block_of(m, assay_mapped(&map, shape->latch->id)),
                between, s->iteration);
    set_hint(m, first->merge, between->id, s->iteration <= MAX_PEELED_TRIPS);
    set_hint(m, second->merge, shape->merge->id, false);
    assay_set_operand(m, assay_terminator(assay_block_of(m, assay_mapped(&map, s->block->id))), 0,
                      assay_const_bool(m, s->first_outcome));
    assay_set_operand(m, assay_terminator(s->block), 0, assay_const_bool(m, !s->first_outcome));
}

static uint32_t threshold_of(const assay_run *run) {
    if (run->argument) return *(const uint32_t *)run->argument;
    return run->options->peeling_threshold ? run->options->peeling_threshold : DEFAULT_MAX_SIZE;
}

static bool try_peel(assay_run *run, const assay_loop *loop) {
    assay_loop_shape shape;
    split s;
    if (!assay_find_loop_shape(run, loop, &shape) || shape.exits.count > 1 ||
        !find_split(&shape, &s) || assay_loop_size(loop) > threshold_of(run) ||
        !assay_allow(run->module, "peel a loop"))
        return false;
    split_loop(&shape, &s);
    return true;
}

static void peel_loops(assay_run *run, assay_func *f) {
    assay_transform_loops(run, f, true, try_peel);
}

static const void *parse_size(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return text ? assay_parse_number(arena, "loop-peeling", text, 1, 1000000, DEFAULT_MAX_SIZE)
                : NULL;
}

const assay_pass assay_pass_loop_peeling = {
    .name = "loop-peeling",
    .summary = "Split off the first or last iterations, which a branch singles out, of loops of up "
               "to this many instructions (1000)",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .parse = parse_size,
    .example = "200",
    .run_on_function = peel_loops,
};
