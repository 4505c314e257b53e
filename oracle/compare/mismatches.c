/* Words that differ, and whether Vulkan lets them.
 *
 * Doubt belongs to words. Both modules run again on other devices, each of which settles in its own
 * way all that Vulkan leaves open. How far a word moves on them is its spread, and only a
 * difference far outside the spread is a finding. */
#include "floats/float_math.h"
#include "floats/small_formats.h"
#include "words.h"

#include <float.h>
#include <math.h>

enum {
    /* A few devices show less than the worst case. Times the spread, this passes all that
     * spirv-opt does to floats, and still shows a constant that is wrong in its fifth digit. */
    MARGIN = 6,
    /* Past this cost, fewer devices must do. Each still halves the odds of missing a choice. */
    DEVICE_BUDGET = 8000000,
    FEWEST_DEVICES = 12,
    /* Invocations err independently, so where many words differ and few are explained, each device
     * counts as many. */
    MANY_WORDS = 32,
    DEVICES_FOR_MANY_WORDS = 2,
    DEVICES_FOR_NO_END = 2 /* each such run takes all its fuel */
};

enum { INFINITE_HIGH_WORD = 0x7FF00000 };

static double real_distance(double a, double b) {
    if (isnan(a) || isnan(b)) return isnan(a) && isnan(b) ? 0 : INFINITY;
    if (a == b) return signbit(a) == signbit(b) ? 0 : DBL_MIN;
    return fabs(a - b);
}

static bool is_real(unsigned type) {
    return type == ASSAY_WORD_FLOAT || type == ASSAY_WORD_HALVES || interp_is_small_float(type);
}

static unsigned number_width(unsigned type) {
    if (interp_is_small_float(type)) return assay_small_float_width(type);
    return type == ASSAY_WORD_HALVES ? 16 : 32;
}

static unsigned number_count(const mismatch *word) { return 32 / number_width(word->type); }

static double distance(const mismatch *word, uint32_t a, uint32_t b, unsigned number) {
    unsigned width = number_width(word->type);
    a = (a & word->mask) >> number * width & interp_ones(width);
    b = (b & word->mask) >> number * width & interp_ones(width);
    if (interp_is_small_float(word->type))
        return real_distance(assay_small_float_from_bits(a, word->type),
                             assay_small_float_from_bits(b, word->type));
    if (is_real(word->type))
        return real_distance(assay_real_from_bits(a, width), assay_real_from_bits(b, width));
    bool are_nans = word->type == ASSAY_WORD_DOUBLE_HIGH && (a & INT32_MAX) > INFINITE_HIGH_WORD &&
                    (b & INT32_MAX) > INFINITE_HIGH_WORD;
    return are_nans ? 0 : ASSAY_MIN(a - b, b - a);
}

static double tolerance(const mismatch *word, unsigned number) {
    return MARGIN * (word->spreads[BEFORE][number] + word->spreads[AFTER][number]);
}

static bool is_explained(const mismatch *word) {
    const assay_value *values = word->values;
    if (values[AFTER].undefined & ~values[BEFORE].undefined) return false;
    for (unsigned i = 0; i < number_count(word); i++)
        if (distance(word, values[BEFORE].bits, values[AFTER].bits, i) > tolerance(word, i))
            return false;
    return true;
}

/* Whether the tolerance would have let each number be as well 0 as what it is. */
static bool is_swamped(const mismatch *word) {
    for (unsigned i = 0; i < number_count(word); i++)
        if (tolerance(word, i) <=
            fmax(distance(word, word->values[BEFORE].bits, 0, i), 2 * MARGIN * DBL_MIN))
            return false;
    return true;
}

static void count_compared(const pair *p, mismatches *found, const assay_value *before, int step) {
    if (before->inst == NOT_WRITTEN) return;
    const assay_binary *binary = judge_program(p, BEFORE)->binary;
    found->compared += step;
    if (before->inst != found->last_writer)
        found->last_is_store = interp_is_visible_store(binary, &binary->insts[before->inst]);
    found->last_writer = before->inst;
    found->stored += found->last_is_store ? step : 0;
}

static void examine(const pair *p, mismatches *found, const assay_value *before,
                    const assay_value *after, uint32_t position) {
    found->written += before->inst != NOT_WRITTEN;
    bool counts = judge_counts(p, before->place);
    if (counts && before->undefined == 15) return;
    count_compared(p, found, before, 1);
    if (!counts) return;
    if (before->bits == after->bits && !after->undefined) {
        if (before->inst == NOT_WRITTEN || after->inst == NOT_WRITTEN) found->unseen = *before;
        return;
    }
    mismatch word = {{*before, *after}, position, .type = before->type};
    for (unsigned byte = 0; byte < 4; byte++)
        word.mask |= before->undefined >> byte & 1 ? 0 : 0xFFu << 8 * byte;
    if (after->type == ASSAY_WORD_FLOAT && before->type <= ASSAY_WORD_INT)
        word.type = ASSAY_WORD_FLOAT;
    if (is_explained(&word)) return;
    /* What became undefined may hang on a NaN that no step need keep. */
    word.is_exact = !after->undefined &&
                    (p->terms->exact_floats || (p->terms->exact_invariants && before->invariant));
    assay_push(found->arena, &found->words, word);
    found->open++;
}

/* A double whose high word looks infinite is a NaN if its low word is not 0. */
static assay_value whole(word_table *words, const assay_value *word) {
    assay_value value = *word;
    if (value.type != ASSAY_WORD_DOUBLE_HIGH || (value.bits & INT32_MAX) != INFINITE_HIGH_WORD)
        return value;
    assay_place before = {value.place.space, value.place.index - interp_word_step(value.place)};
    const assay_value *low = judge_find(words, before, 0);
    value.bits |= low && low->bits;
    return value;
}

void judge_find_mismatches(const pair *p, mismatches *found, assay_inputs *inputs,
                           const assay_outcome *before, const assay_outcome *after) {
    word_table in_before = {found->arena, before}, in_after = {found->arena, after};
    uint32_t matched = 0;
    for (uint32_t i = 0; i < before->value_count; i++) {
        assay_value value = whole(&in_before, &before->values[i]);
        const assay_value *written = judge_find(&in_after, value.place, i);
        assay_value other = written ? whole(&in_after, written) : judge_unwritten(inputs, &value);
        matched += written != NULL;
        examine(p, found, &value, &other, i);
    }
    for (uint32_t i = 0; matched < after->value_count && i < after->value_count; i++) {
        if (judge_find(&in_before, after->values[i].place, i)) continue;
        assay_value absent = judge_unwritten(inputs, &after->values[i]);
        examine(p, found, &absent, &after->values[i], i);
    }
}

/* Widens the word's spread by what another device made of it. True if that leaves nothing to judge,
 * as even whether it is defined, or a number, depends on the device. */
static bool widen(mismatch *word, unsigned which, const assay_value *again,
                  const interp_report *report) {
    const assay_value *first = &word->values[which];
    double *spreads = word->spreads[which];
    /* Whatever is chosen by a zero's sign, or by arithmetic on it, may have the other sign. */
    double least = which == BEFORE && report->ignored_sign && is_real(word->type) ? DBL_MIN : 0;
    for (unsigned i = 0; i < number_count(word); i++)
        spreads[i] = fmax(fmax(spreads[i], least), distance(word, first->bits, again->bits, i));
    if (which == AFTER) return again->undefined != first->undefined;
    /* A branch on a doubted value is undefined behaviour to a step that assumed no NaN. */
    return again->undefined & ~first->undefined ||
           (word->values[AFTER].undefined && (isinf(spreads[0]) || report->may_fault));
}

static void excuse(pair *p, mismatches *found, const mismatch *word) {
    count_compared(p, found, &word->values[BEFORE], -1);
    if (word->values[BEFORE].inst == NOT_WRITTEN) return;
    if (!found->excused) found->excused = assay_bits_create(p->scratch, found->written);
    assay_bit_set(found->excused, word->position);
}

static void observe(pair *p, mismatches *found, unsigned which, assay_inputs *inputs,
                    const run_result *run, bool erred) {
    word_table in_run = {found->arena, &run->outcome};
    assay_foreach (mismatch, word, &found->words) {
        if (word->is_cleared || (word->is_exact && erred)) continue;
        const assay_value *first = &word->values[which];
        const assay_value *written = judge_find(&in_run, first->place, word->position);
        assay_value again = written ? *written : judge_unwritten(inputs, first);
        bool wavers = widen(word, which, &again, &run->report);
        if (!wavers && !is_explained(word)) continue;
        word->is_cleared = true;
        found->open--;
        if (wavers || is_swamped(word)) excuse(p, found, word);
    }
}

static bool has_inexact_mismatch(const mismatches *found) {
    assay_foreach (mismatch, word, &found->words) {
        if (!word->is_exact && !word->is_cleared) return true;
    }
    return false;
}

typedef struct device_trial {
    pair *p;
    mismatches *found;
    assay_inputs *inputs;
    uint64_t fuel;
    bool after_faults, chose;
} device_trial;

/* False if this device shows that the run cannot be judged. */
static bool try_device(device_trial *t, interp_device device) {
    pair *p = t->p;
    assay_arena *arena = t->found->arena;
    t->chose = false;
    for (unsigned which = BEFORE; which <= AFTER && (t->after_faults || t->found->open); which++) {
        assay_mark mark = assay_arena_mark(arena);
        run_result run =
            judge_run(p, which, arena, t->inputs, t->fuel, (interp_options){.device = device});
        bool is_done = run.outcome.status == ASSAY_RUN_DONE;
        p->spent += run.report.cost;
        t->chose |= run.report.chose;
        if (which == BEFORE ? !is_done || (t->after_faults && run.report.may_fault)
                            : is_done && t->after_faults)
            return false;
        if (is_done && !t->after_faults) observe(p, t->found, which, t->inputs, &run, device.errs);
        assay_arena_rewind(arena, mark);
        /* AFTER may not excuse itself by a NaN, a tie or narrower floats than BEFORE has. */
        device.doubts = false;
        device.sides = NULL;
        if (!p->terms->precision_relaxed)
            device.least_erring_width = run.report.narrowest ? run.report.narrowest : 32;
    }
    return true;
}

static uint32_t fewest_devices(const mismatches *found) {
    bool is_plain = found->open >= MANY_WORDS && 2 * found->open > found->words.count;
    return is_plain ? DEVICES_FOR_MANY_WORDS : FEWEST_DEVICES;
}

bool judge_try_devices(pair *p, mismatches *found, test_case w, const run_result *const runs[2],
                       uint32_t devices) {
    assay_run_status status = runs[AFTER]->outcome.status;
    device_trial t = {p, found, w.inputs, judge_fuel_for_after(p, runs[BEFORE]),
                      .after_faults = status != ASSAY_RUN_DONE};
    interp_sides sides = {assay_arena_create(found->arena->context)};
    bool reorders = runs[BEFORE]->report.atomics_met, is_judged = true;
    uint64_t limit = p->spent + DEVICE_BUDGET;
    if (status == ASSAY_RUN_OUT_OF_FUEL) devices = DEVICES_FOR_NO_END;
    /* The first has the other order alone, which an exact step must allow for as well. */
    for (uint32_t i = !reorders; i <= devices && is_judged && (t.after_faults || found->open);
         i++) {
        bool errs = i && (t.after_faults ? !p->terms->exact_floats : has_inexact_mismatch(found));
        is_judged = try_device(&t, (interp_device){.seed = assay_hash(w.inputs->seed, i) | 1,
                                                   .errs = errs,
                                                   .doubts = true,
                                                   .reverse = reorders && i % 2 == 0,
                                                   .sides = errs ? &sides : NULL,
                                                   .most_error = interp_most_error(i)});
        if (i && (!t.chose || (i >= fewest_devices(found) && p->spent > limit))) break;
    }
    assay_arena_destroy(sides.arena);
    return is_judged;
}
