/* What runs that agree in every value may still differ in: the notes that each side took.
 *
 * All of it is relative. A note of AFTER's is a finding unless BEFORE has one that covers it, and a
 * rule that BEFORE breaks is a warning. */
#include "pair.h"

enum {
    /* Each costs a run of both sides. */
    MOST_SHIFTED_ADDRESSES = 16,
    /* Enough that a branch which float error decides goes both ways. */
    OTHER_DEVICES = 12
};

static bool is_descriptor(interp_note_kind kind) {
    return kind == NOTE_DESCRIPTOR_USED || kind == NOTE_DIVERGENT_DESCRIPTOR ||
           kind == NOTE_DIVERGENT_IN_SUBGROUP;
}

static uint64_t key_of(const pair *p, interp_note_kind kind, assay_place place) {
    bool bindings_moved = p->terms->samplers_combined && is_descriptor(kind);
    return interp_note_key(kind, bindings_moved ? (assay_place){0} : place);
}

/* Each of BEFORE's notes, and those that are no worse. */
static void add_covered(const pair *p, assay_arena *arena, assay_map *covered,
                        const run_result *before) {
    assay_foreach (interp_noted, note, &before->report.notes) {
        assay_place place = note->place;
        *assay_map_at(arena, covered, key_of(p, note->kind, place)) = 1;
        if (note->kind == NOTE_UNORDERED)
            *assay_map_at(arena, covered, key_of(p, NOTE_INCOHERENT, place)) = 1;
        if (note->kind == NOTE_RESTRICTED)
            *assay_map_at(arena, covered, key_of(p, NOTE_RESTRICT_BROKEN, place)) = 1;
        while (note->kind == NOTE_ALIGNMENT && (place.index /= 2))
            *assay_map_at(arena, covered, key_of(p, NOTE_ALIGNMENT, place)) = 1;
    }
}

static bool was_written(const assay_outcome *outcome, assay_place place) {
    for (uint32_t i = 0; i < outcome->value_count; i++)
        if (assay_same_place(outcome->values[i].place, place)) return true;
    return false;
}

static bool matters(const pair *p, const interp_noted *note, const run_result *after) {
    if (note->kind == NOTE_RESTRICTED) return false;
    if (note->kind == NOTE_DESCRIPTOR_USED)
        return !p->terms->buffers_bound || assay_kind_of_place(note->place) != ASSAY_PLACE_BUFFER;
    /* An interlock does nothing for a word that no invocation changes. */
    if (note->kind == NOTE_OUTSIDE_INTERLOCK) return was_written(&after->outcome, note->place);
    /* The older model's memory barrier ahead of a control barrier acquires nothing in the newer. */
    return note->kind != NOTE_UNORDERED || !p->terms->memory_model_upgraded;
}

/* AFTER's first note that is not covered: a promise of alignment, or anything else. */
static const interp_noted *first_new(const pair *p, const assay_map *covered,
                                     const run_result *after, bool is_promise) {
    assay_foreach (interp_noted, note, &after->report.notes) {
        if ((note->kind == NOTE_ALIGNMENT) == is_promise &&
            !assay_map_get(covered, key_of(p, note->kind, note->place)) && matters(p, note, after))
            return note;
    }
    return NULL;
}

/* Runs both sides anew, since one may have added to the inputs since the other ran. */
static bool confirm(pair *p, assay_arena *arena, test_case w) {
    run_result before = judge_run(p, BEFORE, arena, w.inputs, w.fuel, (interp_options){0});
    if (before.outcome.status != ASSAY_RUN_DONE) return false;
    uint64_t fuel = judge_fuel_for_after(p, &before);
    run_result after = judge_run(p, AFTER, arena, w.inputs, fuel, (interp_options){0});
    p->spent += before.report.cost + after.report.cost;
    if (after.outcome.status != ASSAY_RUN_DONE) return false;
    assay_map covered = {0};
    add_covered(p, arena, &covered, &before);
    const interp_noted *note = first_new(p, &covered, &after, false);
    interp_sides sides = {arena};
    for (uint32_t round = 1; note && !p->terms->exact_floats && round <= OTHER_DEVICES; round++) {
        interp_options options = {.device = {.seed = assay_hash(w.inputs->seed, round) | 1,
                                             .errs = true,
                                             .doubts = true,
                                             .sides = &sides}};
        run_result again = judge_run(p, BEFORE, arena, w.inputs, fuel, options);
        p->spent += again.report.cost;
        /* A device on which BEFORE is undefined might have gone on to anything. */
        if (again.outcome.status == ASSAY_RUN_UNDEFINED) return false;
        add_covered(p, arena, &covered, &again);
        note = first_new(p, &covered, &after, false);
    }
    if (!note) return false;
    const assay_binary *binary = judge_program(p, AFTER)->binary;
    judge_report_guarantee(p, interp_note_name(note->kind), w.inputs, &binary->insts[note->inst],
                           interp_note_text(p->judge->arena, binary, note));
    return true;
}

static bool is_pinned(const pair *p, assay_place place) {
    for (uint32_t i = 0; i < p->judge->options.pin_count; i++)
        if (assay_same_place(p->judge->options.pins[i].place, place)) return true;
    return false;
}

/* The addresses that inputs get keep any promise. So the one that a new promise is about is moved
 * by half of it, which keeps every weaker one. */
static bool breaks_promise(pair *p, assay_arena *arena, test_case w, assay_place promise) {
    uint32_t region = (uint32_t)(promise.space << REGION_BITS);
    for (uint32_t i = 0; i < w.inputs->values.count; i++) {
        assay_input input = w.inputs->values.items[i];
        bool is_address = input.type == ASSAY_WORD_ADDRESS_LOW || input.type == ASSAY_WORD_LONG_LOW;
        if (!is_address || input.bits >> REGION_BITS != region >> REGION_BITS) continue;
        if (p->shifted_addresses++ >= MOST_SHIFTED_ADDRESSES) return false;
        test_case shifted = {assay_inputs_copy(arena, w.inputs), w.fuel};
        assay_inputs_set(shifted.inputs, input.place, input.type, input.bits + promise.index / 2);
        if (!is_pinned(p, input.place) && confirm(p, arena, shifted)) return true;
    }
    return false;
}

static bool has_new_note(pair *p, test_case w, const run_result *before, const run_result *after) {
    const interp_notes *was = &before->report.notes, *is = &after->report.notes;
    interp_list_warnings(p->judge->arena, judge_program(p, BEFORE)->binary, was,
                         &p->judgement->warnings);
    bool are_alike = is->count <= was->count;
    for (uint32_t i = 0; are_alike && i < is->count; i++)
        are_alike = is->items[i].kind == was->items[i].kind &&
                    assay_same_place(is->items[i].place, was->items[i].place);
    if (are_alike) return false;
    assay_arena *arena = assay_arena_create(p->scratch->context);
    assay_map covered = {0};
    add_covered(p, arena, &covered, before);
    const interp_noted *promise = first_new(p, &covered, after, true);
    bool is_lost = (first_new(p, &covered, after, false) && confirm(p, arena, w)) ||
                   (promise && breaks_promise(p, arena, w, promise->place));
    assay_arena_destroy(arena);
    return is_lost;
}

bool judge_lost_guarantee(pair *p, test_case w, const run_result *before, const run_result *after) {
    /* Junk in dead channels tests values alone: it is not uniform, whatever it replaces. */
    if (judge_program(p, AFTER)->hooks) return false;
    return has_new_note(p, w, before, after) || judge_lowered_precision(p, w, before);
}
