/* Changes an input so that a comparison comes out another way.
 *
 * The comparison's taint names the inputs that may have fed it. One of them is moved by the amount
 * that the operands are apart, which settles copies, sums and masks. If that misses, the two runs
 * give a slope, and the secant method takes over. Every run on the way is judged like any other. */
#include "floats/float_math.h"
#include "search.h"

#include <math.h>

enum {
    STEPS = 3,           /* of the secant method: a linear relation needs one */
    DEEPEST = 3,         /* earlier equalities that are turned back, one within another */
    MOST_CANDIDATES = 64 /* inputs that are considered for one comparison */
};

static double real_operand(const interp_comparison *c, uint64_t bits) {
    if (c->mode == AS_FLOAT) return assay_real_from_bits(bits, c->bits);
    return c->mode == AS_SIGNED ? (double)interp_signed(bits, c->bits) : (double)bits;
}

static int64_t integer_gap(const interp_comparison *c, unsigned target) {
    return interp_signed(c->a - c->b + (target == JUST_LESS) - (target == JUST_GREATER), c->bits);
}

double judge_gap(const interp_comparison *c, unsigned target) {
    if (c->mode != AS_FLOAT) return (double)integer_gap(c, target);
    double b = real_operand(c, c->b), margin = fabs(b) / 16 + 1.0 / 64;
    return real_operand(c, c->a) - b +
           (target == JUST_LESS      ? margin
            : target == JUST_GREATER ? -margin
                                     : 0);
}

static assay_place next_word(assay_place place) {
    place.index += interp_word_step(place);
    return place;
}

static unsigned width_of(const assay_input *input) {
    switch (input->type) {
    case ASSAY_WORD_LONG_LOW:
    case ASSAY_WORD_ADDRESS_LOW:
    case ASSAY_WORD_DOUBLE_LOW: return 64;
    case ASSAY_WORD_HALVES: return 16;
    default: return 32;
    }
}

static bool is_real(const assay_input *input) {
    return input->type == ASSAY_WORD_FLOAT || input->type == ASSAY_WORD_HALVES ||
           input->type == ASSAY_WORD_DOUBLE_LOW;
}

static uint64_t bits_of(const assay_inputs *inputs, const assay_input *input) {
    const assay_input *high =
        width_of(input) == 64 ? assay_inputs_find(inputs, next_word(input->place)) : NULL;
    return assay_pair(high ? high->bits : 0, input->bits) & interp_ones(width_of(input));
}

static double number_of(const assay_input *input, uint64_t bits) {
    return is_real(input) ? assay_real_from_bits(bits, width_of(input))
                          : (double)interp_signed(bits, width_of(input));
}

static uint64_t from_number(const assay_input *input, double number) {
    if (is_real(input)) return assay_real_to_bits(number, width_of(input), 0);
    return fabs(number) < 0x1p62 ? (uint64_t)(int64_t)rint(number) & interp_ones(width_of(input))
                                 : 0;
}

/* A quad's invocations change together, so that they keep taking the same branches. */
static void assign(const pair *p, assay_inputs *inputs, const assay_input *input, uint64_t bits) {
    if (input->type == ASSAY_WORD_HALVES) bits = (bits & 0xFFFF) * 0x10001;
    assay_inputs_set(inputs, input->place, input->type, bits);
    if (width_of(input) == 64)
        assay_inputs_set(inputs, next_word(input->place), input->type + 1, bits >> 32);
    if (!judge_entry(p, BEFORE)->has_quads || !interp_is_per_invocation(input->place)) return;
    for (uint32_t i = 1; i < 4; i++) {
        assay_input *other = assay_inputs_find(
            inputs, (assay_place){input->place.space,
                                  input->place.index ^ assay_invocation_index(i, 0, 0)});
        if (other) other->bits = bits;
    }
}

typedef struct attempt {
    pair *p;
    goal g;
    const assay_inputs *from;
    const struct attempt *outer; /* whose change this one makes up for, and must keep */
    assay_place moved;
    uint32_t depth;
    bool met, has_restored;
} attempt;

static void solve(attempt a);

/* The change kept the run from the goal's comparison, by turning an earlier one. Another input may
 * turn that back. */
static void restore_path(attempt *a, const assay_inputs *inputs, const interp_comparisons *log) {
    const interp_comparison *old = a->g.comparison - a->g.position;
    if (a->has_restored || a->depth == DEEPEST || a->p->over) return;
    a->has_restored = true;
    for (uint32_t i = 0; i < ASSAY_MIN(a->g.position, log->count); i++) {
        const interp_comparison *now = &log->items[i];
        if (judge_site(now) != judge_site(&old[i])) return;
        if (now->is_implied || !(old[i].relation & EQUAL) || now->relation & EQUAL) continue;
        goal back = {now, inputs, i, a->g.side, EQUAL};
        solve((attempt){a->p, back, inputs, a, .depth = a->depth + 1});
        return;
    }
}

/* The goal's comparison as it came out in these inputs, or NULL if no defined run reached it. */
static const interp_comparison *outcome_in(attempt *a, assay_inputs *inputs) {
    const run_result *runs[2];
    judge_try(a->p, inputs, runs);
    const run_result *t = runs[a->g.side];
    for (uint32_t i = 0; t && i < t->report.comparisons.count; i++) {
        const interp_comparison *c = &t->report.comparisons.items[i];
        if (judge_site(c) != judge_site(a->g.comparison)) continue;
        a->met = c->relation & judge_witness(c, a->g.relation);
        /* The code behind the comparison may want other inputs mended. */
        if (a->met && !runs[AFTER] && !a->p->over) judge_try_and_repair(a->p, inputs, runs);
        return c;
    }
    if (t) restore_path(a, inputs, &t->report.comparisons);
    return NULL;
}

static const interp_comparison *outcome_with(attempt *a, const assay_input *input, uint64_t bits) {
    assay_inputs *inputs = assay_inputs_copy(a->p->judge->arena, a->from);
    assign(a->p, inputs, input, bits);
    return outcome_in(a, inputs);
}

static uint64_t odd_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    for (int i = 0; i < 5; i++) inverse *= 2 - odd * inverse;
    return inverse;
}

static bool is_done(const attempt *a) { return a->met || a->p->over; }

static void move_integer(attempt *a, const assay_input *input) {
    const interp_comparison *c = a->g.comparison, *next;
    uint64_t start = bits_of(a->from, input), apart = integer_gap(c, a->g.relation),
             ones = interp_ones(c->bits);
    bool feeds_b = (start & ones) == c->b && (start & ones) != c->a;
    /* Where the operand is a field of the input, that field moves. */
    unsigned shift = 0;
    for (unsigned at = 1;
         c->a > 1 && (start & 0xFF) != (c->a & 0xFF) && at < width_of(input) && !shift; at++)
        if ((start >> at & interp_ones(64 - __builtin_clzll(c->a))) == c->a) shift = at;
    outcome_with(a, input, feeds_b ? start + apart : start - (apart << shift));
    /* Or the bits that differ flip, which settles an exclusive or. */
    uint64_t flips = c->a ^ (c->a - apart);
    if (!is_done(a) && (start & ones) != c->a && !feeds_b && flips > 255)
        outcome_with(a, input, start ^ flips << shift);
    for (shift = 0; shift < 32 && !is_done(a); shift += 8) {
        next = outcome_with(a, input, start + (1ull << shift));
        if (!next || is_done(a)) return;
        int64_t slope = interp_signed(integer_gap(next, a->g.relation) - apart, c->bits);
        if (!slope && start >> 8 == 0 && c->a) return;
        if (!slope) continue;
        unsigned twos = __builtin_ctzll(slope);
        uint64_t steps = slope != -1 && (int64_t)apart % slope == 0
                             ? (uint64_t)((int64_t)apart / slope)
                             : ((int64_t)apart >> twos) * odd_inverse(slope >> twos);
        outcome_with(a, input, start - (steps << shift));
        return;
    }
}

static void move_number(attempt *a, const assay_input *input) {
    const interp_comparison *c = a->g.comparison;
    uint64_t start = bits_of(a->from, input);
    double x = number_of(input, start), y = judge_gap(c, a->g.relation);
    bool feeds_b = start == c->b && start != c->a;
    double next_x = feeds_b ? x + y : x - y;
    /* An input that is itself an operand needs to pass the other only just, in case a window is
     * narrow. */
    if (is_real(input) && (start == c->a || feeds_b) && a->g.relation != EQUAL) {
        double other = real_operand(c, feeds_b ? c->a : c->b);
        next_x = other + copysign(fabs(other) * 0x1p-14 + 0x1p-14, next_x - other);
    }
    if (!is_real(input) && fabs(next_x - x) < 1) next_x = x + 1;
    for (uint32_t step = 0; step < STEPS && isfinite(next_x) && !is_done(a); step++) {
        uint64_t bits = from_number(input, next_x);
        const interp_comparison *next = outcome_with(a, input, bits);
        double next_y = next ? judge_gap(next, a->g.relation) : y;
        if (next_y == y) return;
        next_x = number_of(input, bits);
        double root = next_x - next_y * (next_x - x) / (next_y - y);
        x = next_x, y = next_y, next_x = root;
    }
}

/* Two 32-bit inputs may be the halves of a 64-bit operand. */
static void replace_halves(attempt *a, const assay_input *candidates, uint32_t count) {
    const interp_comparison *c = a->g.comparison;
    uint64_t wanted = c->a - integer_gap(c, a->g.relation);
    assay_inputs *inputs = assay_inputs_copy(a->p->judge->arena, a->from);
    bool has_low = false;
    for (uint32_t i = 0; i < count; i++) {
        bool is_low = !has_low && candidates[i].bits == (uint32_t)c->a;
        has_low |= is_low;
        if (is_low || candidates[i].bits == c->a >> 32)
            assign(a->p, inputs, &candidates[i], is_low ? wanted : wanted >> 32);
    }
    if (has_low) outcome_in(a, inputs);
}

/* As when each invocation walks a list, and all must find its end. */
static void replace_all(attempt *a) {
    const interp_comparison *c = a->g.comparison;
    assay_inputs *inputs = assay_inputs_copy(a->p->judge->arena, a->from);
    assay_foreach (assay_input, input, &inputs->values) {
        if (input->type <= ASSAY_WORD_INT &&
            assay_kind_of_place(input->place) >= ASSAY_PLACE_PUSH &&
            assay_kind_of_place(input->place) != ASSAY_PLACE_BUFFER_SIZE &&
            judge_may_influence(a->p, input, c->taint, UINT32_MAX))
            input->bits = c->a - integer_gap(c, a->g.relation);
    }
    outcome_in(a, inputs);
}

static void draw_again(attempt *a) {
    static const uint8_t styles[] = {ASSAY_STYLE_SIGNED, ASSAY_STYLE_TINY, ASSAY_STYLE_WILD,
                                     ASSAY_STYLE_EXACT};
    assay_inputs *inputs = assay_inputs_copy(a->p->judge->arena, a->from), other = *inputs;
    other.seed = assay_random(&a->p->corpus->random);
    other.style = styles[other.seed >> 62];
    assay_foreach (assay_input, input, &inputs->values) {
        if (assay_kind_of_place(input->place) > ASSAY_PLACE_DISPATCH &&
            assay_kind_of_place(input->place) != ASSAY_PLACE_BUFFER_SIZE &&
            judge_may_influence(a->p, input, a->g.comparison->taint, UINT32_MAX))
            input->bits = assay_inputs_generate(&other, input->place, input->type);
    }
    outcome_in(a, inputs);
}

/* A length or a product of many inputs hardly moves with one of them, so all are scaled at once. */
static void scale_all(attempt *a, const assay_input *candidates, uint32_t count) {
    const interp_comparison *c = a->g.comparison;
    double x = 1, y = judge_gap(c, a->g.relation);
    double factor = fabs(real_operand(c, c->a)) > fabs(real_operand(c, c->b)) ? 0.7 : 1.4;
    for (uint32_t step = 0; step < STEPS && isfinite(factor) && !is_done(a); step++) {
        assay_inputs *inputs = assay_inputs_copy(a->p->judge->arena, a->from);
        for (const assay_input *input = candidates; input < candidates + count; input++)
            if (is_real(input))
                assign(a->p, inputs, input,
                       from_number(input, factor * number_of(input, bits_of(a->from, input))));
        const interp_comparison *next = outcome_in(a, inputs);
        double next_y = next ? judge_gap(next, a->g.relation) : y;
        if (next_y == y) return;
        double root = factor - next_y * (factor - x) / (next_y - y);
        x = factor, y = next_y, factor = root;
    }
}

static bool is_high_half(const assay_input *input) {
    return input->type == ASSAY_WORD_LONG_HIGH || input->type == ASSAY_WORD_DOUBLE_HIGH ||
           input->type == ASSAY_WORD_ADDRESS_HIGH;
}

static bool is_taken(const attempt *a, const assay_input *input) {
    for (const attempt *outer = a->outer; outer; outer = outer->outer)
        if (assay_same_place(outer->moved, input->place)) return true;
    return false;
}

static void solve(attempt a) {
    pair *p = a.p;
    goal g = a.g;
    const interp_comparison *c = g.comparison;

    assay_input candidates[MOST_CANDIDATES];
    uint32_t count = 0, chosen = 0, best = 0;
    p->spent += a.from->values.count / 4 + 1;
    assay_foreach (assay_input, input, &a.from->values) {
        if (count == MOST_CANDIDATES || is_high_half(input) || is_taken(&a, input) ||
            !judge_may_influence(p, input, c->taint, c->invocation))
            continue;
        /* An input that equals an operand is likely to be that operand; of two, the later one
         * disturbs less of what came before. */
        uint64_t bits = bits_of(a.from, input);
        uint32_t score = (bits == c->a   ? 3
                          : bits == c->b ? 2
                                         : 0)
                             << 16 |
                         (is_real(input) == (c->mode == AS_FLOAT)) << 15 |
                         (assay_random(&p->corpus->random) & 0x7FFF);
        if (score >= best) best = score, chosen = count;
        candidates[count++] = *input;
    }
    if (!count) return;
    const assay_input *input = &candidates[chosen];
    a.moved = input->place;
    if (g.escapes && c->mode != AS_FLOAT && input->bits == c->a)
        replace_all(&a);
    else if (c->bits == 64 && c->mode != AS_FLOAT && width_of(input) == 32)
        replace_halves(&a, candidates, count);
    if (is_done(&a)) return;
    if (g.relation == UNORDERED)
        outcome_with(&a, input, is_real(input) ? from_number(input, NAN) : UINT64_MAX);
    else if (input->type == ASSAY_WORD_BOOL)
        outcome_with(&a, input, !input->bits);
    else if (c->mode != AS_FLOAT && !is_real(input))
        move_integer(&a, input);
    else if (c->mode == AS_FLOAT && count > 6 && g.relation != EQUAL &&
             assay_random(&p->corpus->random) & 1)
        scale_all(&a, candidates, count);
    else
        move_number(&a, input);
    if (!is_done(&a) && count > 1) draw_again(&a);
}

void judge_solve(pair *p, goal g) { solve((attempt){p, g, g.inputs}); }
