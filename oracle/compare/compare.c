/* Whether AFTER's run is one that BEFORE's allows.
 *
 * Equal bits, the usual case, end it. Otherwise both modules run again several times, with each
 * inexact float result nudged within its allowed error and the invocations in either order. Only a
 * difference far outside the spread of those runs is a finding. */
#include "floats/float_math.h"
#include "pair.h"

#include <float.h>
#include <math.h>

enum { MOST_ROUNDS = 24, MARGIN = 6, PRECISION_ROUNDS = 12 };

/* An outcome's values by place. Both sides mostly write in the same order, so the table is built
 * only when a guess misses. */
typedef struct lookup {
    assay_arena *arena;
    const assay_outcome *outcome;
    uint32_t *table, size;
} lookup;

static uint32_t *entry_for(const lookup *l, assay_place place) {
    uint32_t at = interp_place_hash(place) & (l->size - 1);
    while (l->table[at] && !assay_same_place(l->outcome->values[l->table[at] - 1].place, place))
        at = (at + 1) & (l->size - 1);
    return &l->table[at];
}

static const assay_value *find(lookup *l, assay_place place, uint32_t guess) {
    const assay_value *values = l->outcome->values;
    if (guess < l->outcome->value_count && assay_same_place(values[guess].place, place))
        return &values[guess];
    if (!l->table) {
        for (l->size = 8; l->size < 2 * l->outcome->value_count;) l->size *= 2;
        l->table = ASSAY_NEW_ARRAY(l->arena, uint32_t, l->size);
        for (uint32_t i = 0; i < l->outcome->value_count; i++)
            *entry_for(l, values[i].place) = i + 1;
    }
    uint32_t number = *entry_for(l, place);
    return number ? &values[number - 1] : NULL;
}

/* What a place holds that one run wrote and the other did not. */
static assay_value unwritten(assay_inputs *inputs, const assay_value *other) {
    assay_value value = {.place = other->place, .inst = NOT_WRITTEN, .type = other->type};
    assay_place_kind kind = assay_kind_of_place(other->place);
    if ((kind >= ASSAY_PLACE_BUFFER && kind <= ASSAY_PLACE_TEXEL) || kind == ASSAY_PLACE_PAYLOAD)
        value.bits = assay_inputs_read(inputs, value.place, value.type);
    else if (kind != ASSAY_PLACE_DISCARDED &&
             (kind != ASSAY_PLACE_EVENT || value.place.index & 0xFFFFFF))
        value.undefined = 15;
    return value;
}

static bool is_live(const assay_terms *terms, uint32_t word) {
    for (uint32_t i = 0; i < terms->live_output_count; i++)
        if (terms->live_outputs[i].location == word / 4 &&
            terms->live_outputs[i].channels >> word % 4 & 1)
            return true;
    return false;
}

static bool counts(const pair *p, assay_place place) {
    const assay_terms *terms = p->terms;
    assay_place_kind kind = assay_kind_of_place(place);
    uint32_t word = place.index & 0xFFFFFF;
    if (kind == ASSAY_PLACE_EVENT && place.space & 1) return !terms->prints_stripped;
    if (!terms->only_live_outputs) return true;
    if (kind == ASSAY_PLACE_EVENT &&
        judge_entry(p, BEFORE)->public.model == SpvExecutionModelGeometry &&
        word >= EMITTED_OUTPUT && word < EMITTED_BUILTIN)
        return is_live(terms, word - EMITTED_OUTPUT);
    return kind != ASSAY_PLACE_OUTPUT || is_live(terms, word);
}

/* A word has one number in it, or two halves. */
typedef struct mismatch {
    assay_value values[2];
    uint32_t positions[2]; /* where to look first in each side's values */
    uint32_t mask;         /* the bits that are judged */
    uint8_t type;
    bool strict, cleared;
    double spreads[2][2]; /* by side, then by half */
} mismatch;

typedef struct mismatches {
    assay_arena *arena;
    ASSAY_VEC(mismatch) words;
    uint32_t written, judged, open;
} mismatches;

static double real_distance(double a, double b) {
    if (isnan(a) || isnan(b)) return isnan(a) && isnan(b) ? 0 : INFINITY;
    if (a == b) return signbit(a) == signbit(b) ? 0 : DBL_MIN;
    return fabs(a - b);
}

static double distance(const mismatch *s, uint32_t a, uint32_t b, unsigned half) {
    a &= s->mask, b &= s->mask;
    if (s->type == ASSAY_WORD_HALVES)
        return real_distance(assay_real_from_bits(a >> 16 * half & 0xFFFF, 16),
                             assay_real_from_bits(b >> 16 * half & 0xFFFF, 16));
    if (half) return 0;
    if (s->type == ASSAY_WORD_FLOAT) return real_distance(interp_float(a), interp_float(b));
    if (s->type == ASSAY_WORD_DOUBLE_HIGH && (a & INT32_MAX) > 0x7FF00000 &&
        (b & INT32_MAX) > 0x7FF00000)
        return 0;
    return ASSAY_MIN(a - b, b - a);
}

static bool is_explained(const mismatch *s) {
    if (s->values[AFTER].undefined & ~s->values[BEFORE].undefined) return false;
    for (unsigned half = 0; half < 2; half++) {
        double apart = distance(s, s->values[BEFORE].bits, s->values[AFTER].bits, half);
        if (apart > MARGIN * (s->spreads[BEFORE][half] + s->spreads[AFTER][half])) return false;
    }
    return true;
}

static bool is_nan_pattern(uint32_t bits) { return (bits & INT32_MAX) > 0x7F800000; }

static void examine(const pair *p, mismatches *q, const assay_value *before,
                    const assay_value *after, uint32_t position) {
    if (!counts(p, before->place)) return;
    q->written += before->inst != NOT_WRITTEN;
    if (before->undefined == 15) return;
    q->judged++;
    if (before->bits == after->bits && !after->undefined) return;
    mismatch s = {{*before, *after}, {position, position}, .type = before->type};
    for (unsigned byte = 0; byte < 4; byte++)
        s.mask |= before->undefined >> byte & 1 ? 0 : 0xFFu << 8 * byte;
    if (after->type == ASSAY_WORD_FLOAT && before->type <= ASSAY_WORD_INT)
        s.type = ASSAY_WORD_FLOAT;
    if (is_explained(&s)) return;
    /* No step promises the bits of a NaN, even one that is stored as an integer, and one may be
     * what became undefined. */
    s.strict = (p->terms->exact_floats || (p->terms->exact_invariants && before->invariant)) &&
               !(is_nan_pattern(before->bits) && is_nan_pattern(after->bits)) && !after->undefined;
    assay_push(q->arena, &q->words, s);
    q->open++;
}

static void find_mismatches(const pair *p, mismatches *q, assay_inputs *inputs,
                            const assay_outcome *before, const assay_outcome *after) {
    lookup in_before = {q->arena, before}, in_after = {q->arena, after};
    uint32_t matched = 0;
    for (uint32_t i = 0; i < before->value_count; i++) {
        const assay_value *value = &before->values[i], *other = find(&in_after, value->place, i);
        assay_value absent;
        matched += other != NULL;
        if (!other) absent = unwritten(inputs, value), other = &absent;
        examine(p, q, value, other, i);
    }
    for (uint32_t i = 0; matched < after->value_count && i < after->value_count; i++) {
        if (find(&in_before, after->values[i].place, i)) continue;
        assay_value absent = unwritten(inputs, &after->values[i]);
        examine(p, q, &absent, &after->values[i], i);
    }
}

/* Widens the spreads by another run of one side. */
static void observe(mismatches *q, unsigned which, assay_inputs *inputs,
                    const assay_outcome *outcome, bool nudged) {
    lookup in_outcome = {q->arena, outcome};
    assay_foreach (mismatch, s, &q->words) {
        if (s->cleared || (s->strict && nudged)) continue;
        const assay_value *first = &s->values[which],
                          *found = find(&in_outcome, first->place, s->positions[which]);
        assay_value again = found ? *found : unwritten(inputs, first);
        /* Where even definedness wavers, there is nothing to judge. */
        bool wavers = which == BEFORE ? again.undefined & ~first->undefined
                                      : again.undefined != first->undefined;
        for (unsigned half = 0; half < 2; half++)
            s->spreads[which][half] =
                fmax(s->spreads[which][half], distance(s, first->bits, again.bits, half));
        /* Nor where BEFORE is a NaN only for some of the permitted errors. */
        wavers |= which == BEFORE && s->values[AFTER].undefined && isinf(s->spreads[BEFORE][0]);
        s->cleared = wavers || is_explained(s);
        q->open -= s->cleared;
        q->judged -= wavers;
    }
}

/* Vulkan lets arithmetic ignore the sign of a zero, and so whatever selects by its result. */
static void excuse_zero_signs(mismatches *q) {
    assay_foreach (mismatch, s, &q->words) {
        if (s->cleared || s->strict || s->type != ASSAY_WORD_FLOAT || s->values[AFTER].undefined ||
            (s->values[BEFORE].bits | s->values[AFTER].bits) & INT32_MAX)
            continue;
        s->cleared = true;
        q->open--;
    }
}

/* No step promises which NaN arithmetic gives, so a word that depends on that is not judged. */
static void excuse_nan_bits(pair *p, mismatches *q, test_case w, const run_result *before) {
    run_result again = judge_run(p, BEFORE, q->arena, w.inputs, judge_fuel_for_after(p, before),
                                 (interp_options){.device.other_nan = true});
    lookup in_outcome = {q->arena, &again.outcome};
    assay_foreach (mismatch, s, &q->words) {
        const assay_value *first = &s->values[BEFORE],
                          *found = find(&in_outcome, first->place, s->positions[BEFORE]);
        if (s->cleared || !found || s->values[AFTER].undefined ||
            !(distance(s, first->bits, found->bits, 0) + distance(s, first->bits, found->bits, 1) >
              0))
            continue;
        s->cleared = true;
        q->open--;
        q->judged--;
    }
}

static bool needs_nudges(const pair *p, const mismatches *q, const run_result *after) {
    if (after->outcome.status != ASSAY_RUN_DONE) return !p->terms->exact_floats;
    assay_foreach (mismatch, s, &q->words) {
        if (!s->strict && !s->cleared) return true;
    }
    return false;
}

/* False if the run turns out to be one that cannot be judged. */
static bool vary(pair *p, mismatches *q, test_case w, const run_result *before,
                 const run_result *after) {
    bool faulted = after->outcome.status != ASSAY_RUN_DONE, reorders = before->report.atomics_met;
    uint32_t rounds = after->outcome.status == ASSAY_RUN_OUT_OF_FUEL ? 2 : MOST_ROUNDS;
    uint64_t only_below = 0, only_above = 0;
    for (uint32_t round = !reorders; round <= rounds && (faulted || q->open); round++) {
        if (round && !needs_nudges(p, q, after)) break;
        interp_device device = {.nudge = round ? assay_hash(w.inputs->seed, round) | 1 : 0,
                                .reverse = reorders && round % 2 == 0};
        bool nudged = false;
        uint8_t narrowest = 0;
        for (unsigned which = BEFORE; which <= AFTER && (faulted || q->open); which++) {
            assay_mark mark = assay_arena_mark(q->arena);
            device.doubt = round && which == BEFORE;
            /* AFTER's own error excuses nothing if it comes of narrower floats than BEFORE's. */
            device.least_nudged_width = which == BEFORE || p->terms->precision_relaxed ? 0
                                        : narrowest                                    ? narrowest
                                                                                       : 32;
            run_result again =
                judge_run(p, which, q->arena, w.inputs, judge_fuel_for_after(p, before),
                          (interp_options){.device = device});
            bool done = again.outcome.status == ASSAY_RUN_DONE;
            p->spent += again.report.cost;
            nudged |= again.report.nudged;
            if (which == BEFORE) narrowest = again.report.narrowest;
            if (which == BEFORE ? !done || (faulted && again.report.may_fault) : done && faulted)
                return false;
            if (done && !faulted) observe(q, which, w.inputs, &again.outcome, round);
            if (which == BEFORE && round) {
                if (again.report.met_negative_zero) excuse_zero_signs(q);
                only_below |= again.report.below_tie & ~again.report.above_tie;
                only_above |= again.report.above_tie & ~again.report.below_tie;
            }
            assay_arena_rewind(q->arena, mark);
        }
        if (round && !nudged) break;
    }
    if (!faulted && q->open) excuse_nan_bits(p, q, w, before);
    /* Permitted errors put a value on both sides of a tie, so some error hits the tie itself. */
    return !(faulted || q->open) || !(only_below & only_above);
}

static const char *changed_dispatch(const pair *p, const run_result *before,
                                    const run_result *after) {
    const uint32_t *was = before->report.group_size, *is = after->report.group_size;
    if (memcmp(was, is, sizeof before->report.group_size) == 0 || !is[0]) return NULL;
    return assay_format(p->judge->arena,
                        "the workgroup size was %u x %u x %u and is now %u x %u x %u", was[0],
                        was[1], was[2], is[0], is[1], is[2]);
}

static const char *blame(const pair *p, uint32_t number, const char *what) {
    const assay_binary *binary = judge_program(p, AFTER)->binary;
    const assay_raw_inst *inst = &binary->insts[number - 1];
    return assay_format(p->judge->arena, "%s at %s %s", assay_opcode_name(inst->opcode),
                        assay_raw_place(p->judge->arena, binary, inst), what);
}

static const char *lost_guarantee(const pair *p, const run_result *before,
                                  const run_result *after) {
    if (after->report.divergent_access && !before->report.divergent_access)
        return blame(p, after->report.divergent_access,
                     "uses a descriptor that differs among invocations, without NonUniform");
    if (after->report.weakly_ordered && !before->report.weakly_ordered)
        return blame(p, after->report.weakly_ordered,
                     "follows a barrier that no longer orders its kind of memory");
    return NULL;
}

static run_verdict compare_runs(pair *p, mismatches *q, test_case w, const run_result *before,
                                const run_result *after, bool reports) {
    const char *change = changed_dispatch(p, before, after);
    bool faulted = after->outcome.status != ASSAY_RUN_DONE;
    if (!change && after->report.first_invocation != before->report.first_invocation)
        return RUN_SKIPPED;
    if (!change && after->outcome.status == ASSAY_RUN_UNDEFINED && before->report.may_fault)
        return RUN_SKIPPED;
    if (!change && after->outcome.status == ASSAY_RUN_RACE && before->report.may_race)
        return RUN_SKIPPED;
    if (!change && !faulted) find_mismatches(p, q, w.inputs, &before->outcome, &after->outcome);
    if (!change && (faulted || q->open) && !vary(p, q, w, before, after)) return RUN_SKIPPED;
    if (!change && !faulted && !q->open) change = lost_guarantee(p, before, after);
    if (!change && !faulted && !q->open) return q->written && !q->judged ? RUN_SKIPPED : RUN_AGREES;
    if (!reports) return RUN_DIFFERS;
    if (change) {
        judge_report_interface(p->judge->arena, p->judgement, &judge_entry(p, BEFORE)->public,
                               change);
    } else if (faulted) {
        judge_report_fault(p, w.inputs, &after->outcome);
    } else {
        const mismatch *s = q->words.items;
        while (s->cleared) s++;
        judge_report_value(p, w.inputs, &s->values[BEFORE], &s->values[AFTER]);
    }
    return RUN_DIFFERS;
}

/* One side may have given the test case a buffer's size or a specialization since the other ran. */
static run_verdict compare_runs_afresh(pair *p, assay_arena *arena, test_case w, bool reports) {
    run_result before = judge_run(p, BEFORE, arena, w.inputs, w.fuel, (interp_options){0});
    if (before.outcome.status != ASSAY_RUN_DONE) return RUN_SKIPPED;
    run_result after =
        judge_run(p, AFTER, arena, w.inputs, judge_fuel_for_after(p, &before), (interp_options){0});
    if (after.outcome.status == ASSAY_RUN_UNSUPPORTED) return RUN_SKIPPED;
    return compare_runs(p, &(mismatches){arena}, w, &before, &after, reports);
}

run_verdict judge_compare(pair *p, test_case w, const run_result *before, const run_result *after) {
    assay_arena *arena = assay_arena_create(p->scratch->context);
    run_verdict verdict = compare_runs(p, &(mismatches){arena}, w, before, after, false);
    if (verdict == RUN_DIFFERS && before->report.chose_derivatives) {
        p->fine_derivatives = true;
        verdict = compare_runs_afresh(p, arena, w, false);
        p->fine_derivatives = false;
    }
    if (verdict == RUN_DIFFERS) verdict = compare_runs_afresh(p, arena, w, true);
    assay_arena_destroy(arena);
    return verdict;
}

/* Clears the bit of each of BEFORE's values that a nudged run of one side gives otherwise. */
static run_result keep_steady(pair *p, unsigned which, test_case w, const run_result *before,
                              uint32_t round, uint64_t *steady) {
    interp_options options = {.device.nudge = assay_hash(w.inputs->seed, round) | 1};
    run_result again =
        judge_run(p, which, p->scratch, w.inputs, judge_fuel_for_after(p, before), options);
    lookup in_again = {p->scratch, &again.outcome};
    for (uint32_t i = 0; i < before->outcome.value_count; i++) {
        const assay_value *value = &before->outcome.values[i],
                          *other = find(&in_again, value->place, i);
        if (!other || (other->bits != value->bits && (other->bits | value->bits) << 1))
            assay_bit_clear(steady, i);
    }
    return again;
}

bool judge_lost_precision(pair *p, test_case w, const run_result *before, const run_result *after) {
    uint32_t count = before->outcome.value_count;
    uint64_t *steady[2];
    run_result first[2];
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        steady[which] =
            memset(assay_bits_create(p->scratch, count), 0xFF, (count / 64 + 1) * sizeof(uint64_t));
        first[which] = keep_steady(p, which, w, before, 0, steady[which]);
    }
    if (first[AFTER].outcome.status != ASSAY_RUN_DONE ||
        first[AFTER].report.precise_count >= first[BEFORE].report.precise_count ||
        first[AFTER].report.loose_count <= first[BEFORE].report.loose_count)
        return false;
    for (uint32_t round = 1; round < PRECISION_ROUNDS; round++)
        keep_steady(p, BEFORE, w, before, round, steady[BEFORE]);
    lookup in_after = {p->scratch, &after->outcome};
    for (uint32_t i = 0; i < count; i++) {
        const assay_value *value = &before->outcome.values[i];
        if (value->undefined || !counts(p, value->place) || !assay_bit(steady[BEFORE], i) ||
            assay_bit(steady[AFTER], i) || !find(&in_after, value->place, i))
            continue;
        assay_arena *arena = p->judge->arena;
        judge_report_interface(arena, p->judgement, &judge_entry(p, BEFORE)->public,
                               assay_format(arena,
                                            "%s was computed under NoContraction and no longer is",
                                            assay_place_text(arena, value->place)));
        return true;
    }
    return false;
}
