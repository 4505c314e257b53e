/* An outermost loop that keeps too many values alive becomes two:
 *     for (i...) { A(i); B(i); }   =>   for (i...) A(i); for (i...) B(i)
 * Its results are its writes and the values used after it. The earlier ones go to the first loop,
 * and each loop computes all that its own need, with every branch. A(i) then runs before each B(j),
 * so the two may meet in memory only where that was so already. */
#include "passes/loops/dependence.h"

/* Each round doubles the loops at most, and each cut that is tried compares all accesses. */
enum { MOST_ROUNDS = 4, MOST_CUTS = 16 };
enum { IN_FIRST = 1, IN_SECOND = 2, IN_BOTH = IN_FIRST | IN_SECOND };

typedef struct fission {
    assay_run *run;
    assay_memory *memory;
    assay_counted_loop loop;
    assay_insts results, accesses;
} fission;

static bool is_result(const fission *f, const assay_inst *inst) {
    assay_module *m = f->run->module;
    if (!assay_is_removable(m, inst)) return true;
    if (!inst->id || inst == f->loop.counter) return false;
    assay_foreach_use (use, m, inst->id)
        if (!assay_loop_contains(f->loop.shape.loop, use->user->block)) return true;
    return false;
}

static void keep(const fission *f, uint8_t *parts, assay_inst *root, unsigned part) {
    assay_insts pending = {0};
    assay_push(f->run->scratch, &pending, root);
    while (pending.count) {
        const assay_inst *inst = assay_pop(&pending);
        if (!assay_is_in_loop(&f->loop, inst) || (parts[inst->scratch] & part) == part) continue;
        parts[inst->scratch] |= (uint8_t)part;
        assay_foreach_id_operand (use, inst)
            assay_push(f->run->scratch, &pending, assay_def(f->run->module, use->word));
    }
}

/* By instruction: the loops that need it, if the first gets `cut` results. */
static uint8_t *partition(const fission *f, uint32_t cut) {
    const assay_loop *loop = f->loop.shape.loop;
    uint8_t *parts = ASSAY_NEW_ARRAY(f->run->scratch, uint8_t, f->loop.insts.count);
    for (uint32_t i = loop->header->order; i < loop->end; i++) {
        const assay_inst *branch = assay_terminator(loop->header->func->placed.items[i]);
        keep(f, parts, assay_operand_def(f->run->module, branch, 0), IN_BOTH);
    }
    for (uint32_t i = 0; i < f->results.count; i++)
        keep(f, parts, f->results.items[i], i < cut ? IN_FIRST : IN_SECOND);
    return parts;
}

static bool comes_first_on_each_trip(const fission *f, const assay_inst *a, const assay_inst *b) {
    const assay_loop *loop = f->loop.shape.loop;
    return a->scratch < b->scratch && (a->block->loop == loop || b->block->loop == loop);
}

static bool is_legal(const fission *f, const uint8_t *parts) {
    assay_foreach (assay_inst *, a, &f->accesses) {
        unsigned part = parts[(*a)->scratch];
        /* A call may both write and give a value that the other loop needs. */
        if (part == IN_BOTH && !assay_is_removable(f->run->module, *a)) return false;
        assay_foreach (assay_inst *, b, &f->accesses) {
            if (!(part & IN_FIRST) || !(parts[(*b)->scratch] & IN_SECOND)) continue;
            unsigned meetings = assay_meetings(f->memory, &f->loop, *a, &f->loop, *b);
            if (meetings & ASSAY_FIRST_ON_LATER_TRIP ||
                (meetings & ASSAY_ON_SAME_TRIP && !comes_first_on_each_trip(f, *a, *b)))
                return false;
        }
    }
    return true;
}

/* The legal partition whose larger loop is smallest, if that is smaller than the whole. */
static const uint8_t *best_partition(const fission *f) {
    const uint8_t *best = NULL;
    uint32_t least = UINT32_MAX, count = f->results.count;
    for (uint32_t cut = 1; cut < count; cut += count / MOST_CUTS + 1) {
        const uint8_t *parts = partition(f, cut);
        uint32_t sizes[IN_BOTH + 1] = {0};
        for (uint32_t i = 0; i < f->loop.insts.count; i++) sizes[parts[i]]++;
        uint32_t size = sizes[IN_BOTH] + ASSAY_MAX(sizes[IN_FIRST], sizes[IN_SECOND]);
        if (!sizes[IN_FIRST] || !sizes[IN_SECOND] || size >= least || !is_legal(f, parts)) continue;
        best = parts;
        least = size;
    }
    return best;
}

static void thin_out(fission *f, const uint8_t *parts, const assay_block *block,
                     const assay_map *copies) {
    assay_module *m = f->run->module;
    assay_inst *twin = assay_block_of(m, assay_mapped(copies, block->id))->insts.first;
    for (assay_inst *inst = block->insts.first; inst->next; inst = inst->next, twin = twin->next) {
        unsigned part = parts[inst->scratch];
        if (part == IN_FIRST && inst->id) assay_replace_uses(m, inst->id, twin->id);
        if (!(part & IN_FIRST)) assay_kill(m, twin);
        if (!(part & IN_SECOND)) assay_kill(m, inst);
    }
}

/* The copy is the first loop. */
static void split(fission *f, const uint8_t *parts) {
    assay_module *m = f->run->module;
    assay_loop_shape *shape = &f->loop.shape;
    assay_isolate_loop(shape, false);
    assay_block *between = assay_add_block(m, shape->header->func, shape->entry);
    assay_map copies = {0};
    *assay_map_at(f->run->scratch, &copies, shape->merge->id) = between->id;
    assay_retarget(m, shape->entry, shape->header, assay_copy_loop(shape, &copies));
    assay_emit_at_end(m, between, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(shape->header->id));
    assay_foreach_phi (phi, shape->header)
        for (uint32_t i = 1; i < phi->count; i += 2)
            if (assay_word(phi, i) == shape->entry->id) assay_set_operand(m, phi, i, between->id);
    thin_out(f, parts, shape->header, &copies);
    assay_foreach (assay_block *, block, &shape->body) thin_out(f, parts, *block, &copies);
}

static bool try_split(assay_run *run, const assay_loop *loop) {
    fission f = {run};
    if (loop->parent || !assay_find_counted_loop(run, loop, &f.loop)) return false;
    assay_pressure pressure = assay_pressure_of(&f.loop);
    if (pressure.carried + pressure.peak <= *(const uint32_t *)run->argument ||
        !assay_list_accesses(run, f.loop.insts.items, f.loop.insts.count, &f.accesses))
        return false;
    f.memory = assay_memory_create(run->scratch, run->module, run->options->before_legalization);
    assay_foreach (assay_inst *, inst, &f.loop.insts)
        if (is_result(&f, *inst)) assay_push(run->scratch, &f.results, *inst);
    const uint8_t *parts = best_partition(&f);
    if (!parts || !assay_allow(run->module, "split a loop")) return false;
    split(&f, parts);
    return true;
}

static void split_loops(assay_run *run, assay_func *f) {
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        uint64_t edits = run->module->edits;
        assay_transform_loops(run, f, true, try_split);
        if (run->module->edits == edits) return;
        assay_require(f, ASSAY_CONTROL_FLOW);
    }
}

static const void *parse(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return assay_parse_number(arena, "loop-fission", text ? text : "", 1, INT32_MAX, 0);
}

const assay_pass assay_pass_loop_fission = {
    .name = "loop-fission",
    .summary = "Split each outermost loop in which more than this many values are alive",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .parse = parse,
    .example = "2",
    .run_on_function = split_loops,
};
