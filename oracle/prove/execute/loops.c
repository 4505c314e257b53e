/* A loop is either unrolled, which needs it to end after a known number of trips, or summarized:
 * its body runs once, with a TERM_CARRIED for each scalar that some trip changes. Those are found
 * by running the body again until no other changes. After the loop the same terms stand for the
 * start of its last trip. */
#include "executor.h"

enum { MOST_TRIPS = 256, MOST_LOOPS = 4096 };
/* What a header's `changes` hold for a scalar, by its group and part. Phis follow the variables. */
enum { CHANGES_BITS = 1, CHANGES_UNDEFINED = 2, CHANGES_FLOAT = 4 };

/* All that a run of the body can change outside it. */
typedef struct checkpoint {
    arrival **later, *discarded;
    uint32_t faults, loops, opaque_locals;
} checkpoint;

typedef struct loop_run {
    executor *x;
    frame *frame;
    uint32_t position;
    block *header;
    const arrival *entry;
    checkpoint start;
} loop_run;

static size_t later_size(const loop_run *r) {
    return (r->frame->function->blocks.count + 1 - r->header->loop_end) * sizeof(arrival *);
}

static void save(loop_run *r) {
    executor *x = r->x;
    term_spend(x->g, (int64_t)(later_size(r) / 256));
    r->start = (checkpoint){
        assay_copy(x->arena, (const void *)(r->frame->arrivals + r->header->loop_end),
                   later_size(r)),
        x->discarded, x->summary->faults.count, x->summary->loops.count, x->opaque_locals};
}

static void restore(loop_run *r) {
    executor *x = r->x;
    memcpy((void *)(r->frame->arrivals + r->header->loop_end), (const void *)r->start.later,
           later_size(r));
    x->discarded = r->start.discarded;
    x->summary->faults.count = r->start.faults;
    x->summary->loops.count = r->start.loops;
    x->opaque_locals = r->start.opaque_locals;
}

/* Returns the arrival for the next trip, or NULL if there is none. */
static arrival *run_trip(loop_run *r, const arrival *from) {
    r->frame->back = NULL;
    r->frame->was_counted = false;
    prove_run_block(r->x, r->position, prove_copy_arrival(r->x, from));
    prove_run_blocks(r->x, r->position + 1, r->header->loop_end);
    return r->frame->back;
}

static bool should_unroll(const loop_run *r) {
    const unrolling *unroll = &r->x->unroll;
    if (unroll->which != UNROLL_UNMATCHED) return unroll->which == UNROLL_ALL;
    const assay_raw_inst *inst = assay_raw_def(unroll->other, r->header->label);
    if (!inst || inst->opcode != SpvOpLabel) return true;
    const assay_raw_inst *end = unroll->other->insts + unroll->other->inst_count;
    while (inst < end && inst->opcode != SpvOpLoopMerge &&
           !assay_opcode_is_terminator(inst->opcode))
        inst++;
    return inst == end || inst->opcode != SpvOpLoopMerge;
}

/* What later blocks see of the loop's values is that of the trip that left. */
static void gather_escapees(loop_run *r, value *gathered, term reached) {
    executor *x = r->x;
    for (uint32_t i = 0; i < r->header->escapees.count; i++) {
        value *latest = &x->ids[r->header->escapees.items[i]].value;
        if (latest->type && gathered[i].type)
            gathered[i] = prove_choose_value(x, term_given(x->g, reached, r->entry->path), *latest,
                                             gathered[i]);
        else if (latest->type)
            gathered[i] = *latest;
        *latest = (value){0};
    }
}

static bool unroll(loop_run *r) {
    executor *x = r->x;
    if (!r->header->knows_escapees) prove_find_escapees(x, r->frame->function, r->position);
    const assay_words *escapees = &r->header->escapees;
    value *gathered = ASSAY_NEW_ARRAY(x->arena, value, escapees->count);
    assay_foreach (uint32_t, id, escapees) x->ids[*id].value = (value){0};
    const arrival *from = r->entry;
    for (uint32_t trip = 0; from; trip++) {
        if (trip == MOST_TRIPS || (trip && !r->frame->was_counted)) return false;
        term reached = from->path;
        from = run_trip(r, from);
        gather_escapees(r, gathered, reached);
    }
    for (uint32_t i = 0; i < escapees->count; i++) x->ids[escapees->items[i]].value = gathered[i];
    return true;
}

static const scalar *parts_of(const executor *x, const arrival *a, uint32_t group,
                              uint32_t *count) {
    if (group < x->group_count) {
        *count = a->groups[group] ? a->groups[group]->count : 0;
        return a->groups[group] ? a->groups[group]->parts : NULL;
    }
    const value *phi = &a->phis[group - x->group_count];
    *count = phi->parts ? phi->type->parts : 0;
    return phi->parts;
}

/* What changes only on the way out of the loop is not carried. */
static bool differs(graph *g, term was, term is, term repeats) {
    if (was == is) return false;
    if (term_width(g, was) != WIDTH_BOOL) return term_under(g, is, repeats) != was;
    return term_both(g, repeats, term_differ(g, was, is)) != TERM_FALSE;
}

/* True if it found a change that was not known. */
static bool note_changes(loop_run *r, const arrival *start, const arrival *back) {
    executor *x = r->x;
    bool found = false;
    for (uint32_t i = 0; i < start->phi_count; i++) {
        /* Only to refuse what cannot be chosen among. */
        if (start->phis[i].pointer != back->phis[i].pointer)
            prove_choose_value(x, term_carried(x->g, WIDTH_BOOL, 0, 0, false), start->phis[i],
                               back->phis[i]);
    }
    for (uint32_t group = 0; group < x->group_count + start->phi_count; group++) {
        uint32_t count, later_count;
        const scalar *was = parts_of(x, start, group, &count),
                     *is = parts_of(x, back, group, &later_count);
        prove_require(x, count <= later_count);
        for (uint32_t i = 0; was != is && i < count; i++) {
            unsigned changes =
                (differs(x->g, was[i].bits, is[i].bits, back->path) ? CHANGES_BITS : 0) |
                (differs(x->g, was[i].undefined, is[i].undefined, back->path) ? CHANGES_UNDEFINED
                                                                              : 0);
            if (!changes) continue;
            uint64_t *known = assay_map_at(x->arena, &r->header->changes, assay_pair(group, i));
            if (!(changes & ~*known)) continue;
            *known |= changes | (term_at(x->g, is[i].bits)->is_float ? CHANGES_FLOAT : 0);
            *assay_map_at(x->arena, &r->header->changes, assay_pair(group, WHOLE_ID)) = 1;
            found = true;
        }
    }
    return found;
}

static scalar *make_changeable(executor *x, arrival *a, uint32_t group) {
    uint32_t count;
    const scalar *old = parts_of(x, a, group, &count);
    cells *copy = prove_new_cells(x, count);
    memcpy(copy->parts, old, count * sizeof *old);
    if (group < x->group_count) {
        a->groups[group] = copy;
    } else {
        a->phis[group - x->group_count].parts = copy->parts;
        a->phis[group - x->group_count].pointer = NULL;
    }
    return copy->parts;
}

/* The arrival at the start of any trip. Lists where each carried value lives. */
static arrival *any_trip(loop_run *r, loop *l, uint32_t number, assay_words *places) {
    executor *x = r->x;
    arrival *start = prove_copy_arrival(x, r->entry);
    for (uint32_t group = 0; group < x->group_count + start->phi_count; group++) {
        uint32_t count;
        if (!parts_of(x, start, group, &count) ||
            !assay_map_get(&r->header->changes, assay_pair(group, WHOLE_ID)))
            continue;
        scalar *parts = make_changeable(x, start, group);
        for (uint32_t i = 0; i < count; i++) {
            uint64_t changes = assay_map_get(&r->header->changes, assay_pair(group, i));
            uint32_t slot = 2 * l->values.count + 1;
            scalar initial = parts[i];
            if (!changes) continue;
            if (changes & CHANGES_BITS)
                parts[i].bits = term_carried(x->g, term_width(x->g, initial.bits), number, slot,
                                             changes & CHANGES_FLOAT);
            if (changes & CHANGES_UNDEFINED)
                parts[i].undefined = term_carried(x->g, WIDTH_BOOL, number, slot + 1, false);
            assay_push(
                x->arena, &l->values,
                (carried){parts[i], initial, .kind = ASSAY_MIN(group, CELLS_FIRST_VARIABLE)});
            assay_push(x->arena, places, group);
            assay_push(x->arena, places, i);
        }
    }
    return start;
}

/* What surely goes wrong on the first trip may excuse what AFTER does before the loop. */
static void keep_first_faults(loop_run *r) {
    executor *x = r->x;
    summary *s = x->summary;
    for (uint32_t i = r->start.faults; i < s->faults.count; i++) {
        fault f = s->faults.items[i];
        uint32_t newest =
            ASSAY_MAX(term_at(x->g, f.path)->newest_loop, term_at(x->g, f.condition)->newest_loop);
        if (newest > r->start.loops) continue;
        f.loop = x->loop;
        f.is_repeated = true;
        s->faults.items[r->start.faults++] = f;
    }
}

static void summarize(loop_run *r) {
    executor *x = r->x;
    summary *s = x->summary;
    uint32_t parent = x->loop, number = r->start.loops + 1;
    if (number > MOST_LOOPS) term_give_up(x->g, "it has too many loops");
    loop l;
    assay_words places;
    arrival *start, *back;
    x->loop = number;
    do {
        restore(r);
        l = (loop){r->entry->path, TERM_FALSE, parent, .header = r->header->label};
        places = (assay_words){0};
        assay_push(x->arena, &s->loops, l);
        start = any_trip(r, &l, number, &places);
        back = run_trip(r, start);
    } while (back && note_changes(r, start, back));
    x->loop = parent;
    l.repeats = back ? back->path : TERM_FALSE;
    for (uint32_t i = 0, count; i < l.values.count; i++) {
        const scalar *parts = parts_of(x, back ? back : start, places.items[2 * i], &count);
        scalar next = parts[places.items[2 * i + 1]];
        l.values.items[i].next = (scalar){term_under(x->g, next.bits, l.repeats),
                                          term_under(x->g, next.undefined, l.repeats)};
    }

    l.faults_end = s->faults.count;
    s->loops.items[number - 1] = l;
    /* The last trip does not repeat, so this adds nothing, but it lets the paths close up. */
    arrival **merged = &r->frame->arrivals[r->header->loop_end];
    if (!*merged) return;
    *merged = assay_copy(x->arena, *merged, sizeof **merged);
    (*merged)->path = term_either(x->g, (*merged)->path, l.repeats);
}

static void run_loop(loop_run *r) {
    executor *x = r->x;
    save(r);
    if (should_unroll(r)) {
        if (unroll(r)) return;
        restore(r);
    }
    /* The first trip shows whether there is a second. While an outer loop runs its own first trip,
     * an inner one that is known to repeat skips that, or the cost would double at each level. */
    bool was_scouting = x->is_scouting;
    if (!was_scouting || !r->header->changes.count) {
        x->is_scouting = true;
        const arrival *back = run_trip(r, r->entry);
        x->is_scouting = was_scouting;
        if (!back) return;
        note_changes(r, r->entry, back);
        keep_first_faults(r);
    }
    summarize(r);
}

void prove_run_loop(executor *x, uint32_t position, const arrival *entry) {
    frame *f = x->frame, outer = *f;
    loop_run r = {x, f, position, &f->function->blocks.items[position], entry};
    for (uint32_t i = position + 1; i < r.header->loop_end; i++)
        if (f->arrivals[i]) term_give_up(x->g, "its control flow is not structured");
    f->header = position + 1;
    run_loop(&r);
    f->header = outer.header;
    f->back = outer.back;
    f->was_counted = outer.was_counted;
}
