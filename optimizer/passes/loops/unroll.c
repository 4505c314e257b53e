/* Unrolling puts copies of the body between the header and the body itself. The original thus
 * stays the last iteration, and keeps the continue construct. Where the trip count is known, the
 * exit test is decided in each copy; once none leads back, the loop is gone. */
#include "passes/growth.h"
#include "passes/loops/counters.h"

enum {
    MAX_HINTED_TRIPS = 1 << 16,   /* counted one by one, so this bounds the time */
    MAX_UNHINTED_TRIPS = 32,      /* a longer loop hardly ever gets smaller */
    MAX_UNROLLED_SIZE = 1 << 18,  /* instructions; about a second of optimizing */
    MAX_IDS_FOR_GROWTH = 1 << 21, /* half the universal limit, so that later passes have some */
    /* The merge instruction, two branches and two labels. */
    LOOP_OVERHEAD = 5,
    SELECTION_OVERHEAD = 6
};

typedef struct unroller {
    assay_loop_shape *shape;
    assay_insts phis;
    assay_id *values;  /* of the phis in the next iteration */
    assay_block *tail; /* the block that leads to that iteration */
} unroller;

static unroller start_unrolling(assay_loop_shape *shape, bool from_entry) {
    assay_arena *arena = shape->run->scratch;
    unroller u = {shape, .tail = shape->header};
    assay_foreach_phi (phi, shape->header) assay_push(arena, &u.phis, phi);
    u.values = ASSAY_RAW_ARRAY(arena, assay_id, u.phis.count);
    for (uint32_t i = 0; i < u.phis.count; i++)
        u.values[i] =
            from_entry ? assay_phi_value(u.phis.items[i], shape->entry) : u.phis.items[i]->id;
    return u;
}

static void add_iteration(unroller *u, bool keeps_test) {
    const assay_loop_shape *shape = u->shape;
    assay_module *m = shape->run->module;
    assay_arena *arena = shape->run->scratch;
    assay_mark mark = assay_arena_mark(arena);
    assay_map map = {0};
    for (uint32_t i = 0; i < u->phis.count; i++)
        *assay_map_at(arena, &map, u->phis.items[i]->id) = u->values[i];
    assay_block *first = shape->body.items[0];
    assay_clone_blocks(m, shape->body.items, shape->body.count, first->previous, arena, &map);

    assay_retarget(m, u->tail, first, assay_block_of(m, assay_mapped(&map, first->id)));
    u->tail = assay_block_of(m, assay_mapped(&map, shape->latch->id));
    assay_retarget(m, u->tail, shape->header, first);
    assay_foreach (assay_block *, exit, &shape->exits) {
        assay_block *copy = assay_block_of(m, assay_mapped(&map, (*exit)->id));
        if (*exit == shape->test && !keeps_test) {
            assay_decide_branch(m, copy, shape->stays_if);
            continue;
        }
        assay_foreach_phi (phi, shape->merge)
            assay_add_incoming(m, phi, assay_mapped(&map, assay_phi_value(phi, *exit)), copy);
    }
    for (uint32_t i = 0; i < u->phis.count; i++)
        u->values[i] = assay_mapped(&map, assay_phi_value(u->phis.items[i], shape->latch));
    assay_arena_rewind(arena, mark);
}

/* Makes the original body, and what follows the loop, see the values of the last iteration. */
static void finish_unrolling(const unroller *u, assay_id first_new_id) {
    assay_module *m = u->shape->run->module;
    /* Uses are gathered first: the new value of one phi may be another of them. */
    typedef struct change {
        assay_inst *user;
        uint32_t index;
        assay_id value;
    } change;
    ASSAY_VEC(change) changes = {0};
    for (uint32_t i = 0; i < u->phis.count; i++) {
        for (int use_class = 0; use_class < ASSAY_USE_CLASSES; use_class++) {
            if (use_class == ASSAY_USE_NOTE) continue;
            assay_foreach_use_of_class (use, m, u->phis.items[i]->id, use_class) {
                const assay_block *block = assay_use_block(m, use);
                if (block && block->id < first_new_id)
                    assay_push(u->shape->run->scratch, &changes,
                               (change){use->user, use->index, u->values[i]});
            }
        }
    }
    assay_foreach (change, c, &changes) assay_set_operand(m, c->user, c->index, c->value);
}

static void remove_blocks_after_test(const assay_loop_shape *shape) {
    assay_module *m = shape->run->module;
    for (uint32_t i = shape->body.count; shape->body.items[--i] != shape->test;) {
        assay_remove_incoming(m, shape->merge, shape->body.items[i]);
        assay_kill(m, shape->body.items[i]->label);
    }
}

static void unroll_fully(assay_loop_shape *shape, uint32_t trips) {
    assay_module *m = shape->run->module;
    bool has_breaks = shape->exits.count > 1;
    assay_isolate_loop(shape, has_breaks);
    unroller u = start_unrolling(shape, true);
    for (uint32_t i = 0; i < trips; i++) add_iteration(&u, false);
    for (uint32_t i = 0; i < u.phis.count; i++) assay_replace(m, u.phis.items[i], u.values[i]);
    assay_decide_branch(m, shape->test, !shape->stays_if);
    remove_blocks_after_test(shape);
    if (!has_breaks) {
        assay_kill(m, shape->header->merge);
        return;
    }
    /* The breaks still need a construct to leave: a loop that never comes round. */
    assay_block *never = assay_add_block(m, shape->header->func, shape->test);
    assay_emit_at_end(m, never, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(shape->header->id));
    assay_rewrite(m, shape->header->merge, SpvOpLoopMerge,
                  ASSAY_WORDS(shape->merge->id, never->id, SpvLoopControlMaskNone));
}

/* An access to a local array at a counter: once unrolled, the array can live in registers. */
static bool becomes_scalar(const assay_counters *counters, const assay_inst *inst) {
    const assay_module *m = counters->shape->run->module;
    if (inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore)
        inst = assay_operand_def(m, inst, 0);
    if (!assay_is_access_chain(inst)) return false;
    const assay_inst *base = assay_operand_def(m, inst, 0);
    uint64_t bits = 0;
    for (uint32_t i = 1; i < inst->count; i++)
        if (!assay_counter_bits(counters, assay_word(inst, i), &bits)) return false;
    return base->opcode == SpvOpVariable &&
           (base->block || (assay_word(base, 0) == SpvStorageClassPrivate && base->count > 1));
}

static bool is_converted_counter(const assay_counters *counters, const assay_inst *inst) {
    uint64_t bits = 0;
    return (inst->opcode == SpvOpConvertSToF || inst->opcode == SpvOpConvertUToF) &&
           assay_counter_bits(counters, assay_word(inst, 0), &bits);
}

static bool unrolls_no_larger(const assay_counters *counters, uint32_t trips) {
    const assay_loop_shape *shape = counters->shape;
    uint64_t before = shape->exits.count > 1 ? 0 : LOOP_OVERHEAD, after = 0, bits = 0;
    if (shape->test != shape->latch) before += 2; /* the label and branch of the body */
    for (uint32_t i = shape->header->order; i < shape->loop->end; i++) {
        const assay_block *block = shape->header->func->placed.items[i];
        uint32_t copies = trips + (i <= shape->test->order);
        assay_foreach_inst (inst, block) {
            bool branches = inst->opcode == SpvOpBranchConditional || inst->opcode == SpvOpSwitch;
            uint32_t cost = inst->next                         ? 1
                            : branches && block != shape->test ? SELECTION_OVERHEAD
                                                               : 0;
            assay_id decided_by = branches ? assay_word(inst, 0) : inst->id;
            bool folds = (block == shape->header && inst->opcode == SpvOpPhi) ||
                         (decided_by && assay_counter_bits(counters, decided_by, &bits)) ||
                         becomes_scalar(counters, inst) || is_converted_counter(counters, inst);
            before += cost;
            after += folds ? 0 : (uint64_t)cost * copies;
        }
    }
    return after <= before;
}

static bool has_room(const assay_loop_shape *shape, uint32_t copies) {
    const assay_run *run = shape->run;
    uint64_t size = (uint64_t)assay_loop_size(shape->loop) * copies;
    uint32_t bound = run->options->max_id_bound;
    return size <= MAX_UNROLLED_SIZE &&
           run->module->ids.count + size <=
               (bound ? ASSAY_MIN(bound, MAX_IDS_FOR_GROWTH) : MAX_IDS_FOR_GROWTH);
}

static bool chooses_image(const assay_loop *loop, const assay_inst *inst) {
    const assay_inst *index = assay_varying_image_index(loop->header->func->module, inst);
    return index && index->block && assay_loop_contains(loop, index->block);
}

/* A loop that is left keeps its mark. Copies of a loop within it would gain nothing. */
static bool fits_budget(const assay_loop_shape *shape, uint32_t trips) {
    enum { MOST_IMAGES = 16 }; /* that ESSL promises a stage */
    int64_t size = 0;
    bool is_plain = shape->exits.count == 1 && trips <= MOST_IMAGES, chooses = false;
    for (uint32_t i = shape->header->order; i < shape->loop->end; i++) {
        const assay_block *block = shape->header->func->placed.items[i];
        if (block->loop != shape->loop && trips > 1) return false;
        assay_foreach_inst (inst, block) {
            if (inst->opcode != SpvOpBranch && (block != shape->header || inst->opcode != SpvOpPhi))
                size += assay_size_of(inst);
            is_plain &= !assay_is(inst, ASSAY_OP_RETURNS | ASSAY_OP_ABORTS);
            chooses |= chooses_image(shape->loop, inst);
        }
    }
    if (is_plain && chooses) return true;
    return !shape->run->options->prefer_size &&
           size * ((int64_t)trips - 1) <= assay_room_to_grow(shape->run->module);
}

static bool try_full_unroll(assay_run *run, const assay_loop *loop) {
    assay_loop_shape shape;
    if (assay_loop_has_hint(loop, SpvLoopControlDontUnrollMask) ||
        !assay_find_loop_shape(run, loop, &shape) || !shape.test || !shape.has_linear_body)
        return false;
    bool is_asked = assay_loop_has_hint(loop, SpvLoopControlUnrollMask);
    assay_counters counters = assay_find_counters(&shape);
    uint32_t trips = 0;
    if (!assay_count_trips(&counters, is_asked ? MAX_HINTED_TRIPS : MAX_UNHINTED_TRIPS, &trips) ||
        !((is_asked && (!run->argument || fits_budget(&shape, trips))) ||
          (trips <= MAX_UNHINTED_TRIPS && unrolls_no_larger(&counters, trips))) ||
        !has_room(&shape, trips) || (shape.exits.count > 1 && !assay_can_close_loop(&shape)) ||
        !assay_allow(run->module, "unroll a loop"))
        return false;
    unroll_fully(&shape, trips);
    return true;
}

static void unroll_loops(assay_run *run, assay_func *f) {
    assay_transform_loops(run, f, false, try_full_unroll);
}

static const void *parse_budget(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return assay_parse_budget(arena, "loop-unroll", text);
}

const assay_pass assay_pass_loop_unroll = {
    .name = "loop-unroll",
    .summary = "Fully unroll loops that are marked Unroll, and any that get no larger by it",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .parse = parse_budget,
    .example = assay_within_budget,
    .run_on_function = unroll_loops,
};

static bool try_partial_unroll(assay_run *run, const assay_loop *loop) {
    assay_module *m = run->module;
    uint32_t factor = *(const uint32_t *)run->argument, trips = 0;
    assay_loop_shape shape;
    if (factor < 2 || !assay_loop_has_hint(loop, SpvLoopControlUnrollMask) ||
        !assay_find_loop_shape(run, loop, &shape) || !shape.has_linear_body ||
        !has_room(&shape, factor) || !assay_can_close_loop(&shape))
        return false;
    assay_counters counters = assay_find_counters(&shape);
    bool is_counted = assay_count_trips(&counters, MAX_HINTED_TRIPS, &trips);
    if (!assay_allow(m, "partly unroll a loop")) return false;

    assay_isolate_loop(&shape, true);
    assay_id first_new_id = m->ids.count;
    unroller u = start_unrolling(&shape, false);
    for (uint32_t i = 0; i + 1 < factor; i++) add_iteration(&u, !is_counted || trips % factor == i);
    finish_unrolling(&u, first_new_id);
    if (is_counted && trips % factor != factor - 1)
        assay_decide_branch(m, shape.test, shape.stays_if);
    /* The other hints count iterations, which are no longer the same. */
    assay_inst *merge = shape.header->merge;
    assay_rewrite(
        m, merge, SpvOpLoopMerge,
        ASSAY_WORDS(assay_word(merge, 0), assay_word(merge, 1), SpvLoopControlDontUnrollMask));
    return true;
}

static void unroll_loops_partly(assay_run *run, assay_func *f) {
    assay_transform_loops(run, f, false, try_partial_unroll);
}

static const void *parse_factor(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return assay_parse_number(arena, "loop-unroll-partial", text, 1, 1000000, 2);
}

const assay_pass assay_pass_loop_unroll_partial = {
    .name = "loop-unroll-partial",
    .summary = "Repeat the body of each loop that is marked Unroll this many times (2)",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .parse = parse_factor,
    .example = "4",
    .run_on_function = unroll_loops_partly,
};
