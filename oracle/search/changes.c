/* Guesses at a set-up. Tiles must divide, depths be multiples of blocks, and pitches no less than
 * widths. Powers of two do all that most often, so values are drawn from those and move by doubling
 * and halving; other numbers come in later, to make edges ragged. */
#include "setup.h"

enum {
    SIZING = USED_AS_BOUND | USED_AS_DIVISOR,
    USUAL_SUBGROUP = 32, /* which defaults take for granted */
    LARGEST_TILE_LOG = 6,
    LARGEST_SIZE_LOG = 10, /* a few of the largest blocks of quantized weights */
    PITCH_UNIT = 256,      /* a multiple of each of those */
    LARGEST_VALUE = 1 << 20
};

static uint32_t below(changer c, uint32_t limit) { return judge_below(c.random, limit); }
static bool one_in(changer c, uint32_t count) { return below(c, count) == 0; }

static bool is_spec(const parameter *which) {
    return assay_kind_of_place(which->place) == ASSAY_PLACE_SPEC;
}

static uint32_t draw_setting(changer c, assay_dispatch_setting setting, bool is_start) {
    static const uint8_t invocations[] = {8, 8, 4, 32, 1, 64};
    switch (setting) {
    case ASSAY_DISPATCH_SUBGROUP_SIZE: return 4u << below(c, 5);
    case ASSAY_DISPATCH_INVOCATIONS: return invocations[below(c, ASSAY_COUNT(invocations))];
    case ASSAY_DISPATCH_FIRST_INVOCATION: return is_start ? 0 : below(c, 2u << below(c, 8));
    case ASSAY_DISPATCH_GROUPS_X:
    case ASSAY_DISPATCH_GROUPS_Y:
    case ASSAY_DISPATCH_GROUPS_Z: return !is_start && one_in(c, 4) ? 2 : 1;
    default: return is_start && !one_in(c, 6) ? 0 : below(c, 4);
    }
}

static uint32_t draw_flags(changer c) {
    return one_in(c, 3) ? 0 : one_in(c, 2) ? 1u << below(c, 32) : below(c, 16);
}

/* `size` is what a size should be near. */
static uint32_t draw(changer c, const parameter *which, uint32_t size, bool has_wide_pitches) {
    if (assay_kind_of_place(which->place) == ASSAY_PLACE_DISPATCH)
        return draw_setting(c, which->place.index, false);
    if (which->type == ASSAY_WORD_BOOL) return below(c, 2);
    if (which->uses & USED_AS_SHIFT && !(which->uses & (USED_AS_INDEX | USED_AS_DIVISOR)))
        return below(c, LARGEST_TILE_LOG + 1);
    if (!which->is_structural && !(which->uses & SIZING)) {
        if (which->uses & USED_AS_INDEX && has_wide_pitches) return PITCH_UNIT * (1 + below(c, 24));
        if (which->uses == USED_IN_FIELDS) return draw_flags(c);
        if (!(which->uses & USED_AS_INDEX)) return below(c, 4);
    }
    uint32_t value = size << below(c, 3) >> 1;
    if (!is_spec(which) && one_in(c, 4)) value = one_in(c, 2) ? 1 + below(c, 3) : 3 * size;
    return ASSAY_MAX(value, 1);
}

void judge_draw_data(changer c, setup *s) {
    static const uint8_t styles[] = {ASSAY_STYLE_TAME,   ASSAY_STYLE_SIGNED, ASSAY_STYLE_TAME,
                                     ASSAY_STYLE_SIGNED, ASSAY_STYLE_FAINT,  ASSAY_STYLE_EXACT,
                                     ASSAY_STYLE_TAME,   ASSAY_STYLE_TINY};
    s->seed = assay_random(c.random);
    s->style = styles[below(c, ASSAY_COUNT(styles))];
}

/* Defaults may be a set-up that works, if a large one, or placeholders. */
void judge_draw_setup(changer c, setup *s) {
    bool takes_defaults = one_in(c, 2), has_wide_pitches = !one_in(c, 4), are_equal = one_in(c, 2);
    uint32_t halvings = below(c, 4), tile = 2u << below(c, LARGEST_TILE_LOG - 1);
    uint32_t size = 1u << below(c, LARGEST_SIZE_LOG);
    for (uint32_t i = 0; i < c.all->count; i++) {
        const parameter *which = &c.all->items[i];
        bool is_size = which->is_structural || which->uses & SIZING;
        if (i < c.all->of_dispatch && which->place.index == ASSAY_DISPATCH_SUBGROUP_SIZE)
            s->values[i] =
                takes_defaults ? (uint32_t)USUAL_SUBGROUP >> halvings : ASSAY_MAX(tile, 4);
        else if (i < c.all->of_dispatch)
            s->values[i] = draw_setting(c, which->place.index, true);
        else if (!is_spec(which) && are_equal && which->uses & SIZING &&
                 !(which->uses & USED_AS_SHIFT))
            s->values[i] = size;
        else if (!is_spec(which))
            s->values[i] = draw(c, which, size, has_wide_pitches);
        else if (takes_defaults && which->usual > 4 && is_size)
            s->values[i] = ASSAY_MAX(which->usual >> halvings, 1);
        else if (takes_defaults && (which->usual > 1 || !one_in(c, is_size ? 2 : 6)))
            s->values[i] = which->usual;
        else if (are_equal && which->is_structural && !(which->uses & USED_AS_SHIFT) &&
                 !one_in(c, 4))
            s->values[i] = tile;
        else
            s->values[i] = draw(c, which, one_in(c, 4) ? 2 : tile, false);
    }
    judge_draw_data(c, s);
}

/* The subgroup's size leaves no taint on what it bounds. */
static uint32_t odds_of(const parameter *which, uint64_t taint) {
    enum { TAINTED = 32, BOUNDING = 8, OTHER = 1 };
    bool is_setting = assay_kind_of_place(which->place) == ASSAY_PLACE_DISPATCH;
    if (is_setting && which->place.index == ASSAY_DISPATCH_SUBGROUP_SIZE) return BOUNDING;
    if (is_setting && which->place.index <= ASSAY_DISPATCH_GROUPS_Z) return 2 * OTHER;
    bool is_size = which->is_structural || which->uses & ~USED_AS_INDEX;
    if (interp_taint_of(which->place) & taint)
        return is_setting || (!is_size && taint == UINT64_MAX) ? BOUNDING : TAINTED;
    return which->is_structural ? 2 * OTHER : OTHER;
}

static uint32_t choose(changer c, uint64_t taint) {
    uint32_t total = 0, chosen = 0;
    for (uint32_t i = 0; i < c.all->count; i++) {
        uint32_t odds = odds_of(&c.all->items[i], taint);
        total += odds;
        if (below(c, total) < odds) chosen = i;
    }
    return chosen;
}

static uint32_t doubled(uint32_t value, uint32_t times) {
    return value < LARGEST_VALUE ? ASSAY_MAX(value, 1) << times : 1;
}

static uint32_t halved(uint32_t value, uint32_t times) { return ASSAY_MAX(value >> times, 1); }

static uint32_t changed(changer c, const setup *s, uint32_t i, uint64_t taint) {
    const parameter *which = &c.all->items[i];
    uint32_t value = s->values[i], other = s->values[choose(c, taint)];
    if (i < c.all->of_dispatch) return draw_setting(c, which->place.index, false);
    if (which->type == ASSAY_WORD_BOOL) return !value;
    if (which->uses & USED_IN_FIELDS && one_in(c, which->uses & ~USED_IN_FIELDS ? 8 : 2))
        return value ^ 1u << below(c, one_in(c, 2) ? 4 : 32);
    if (which->uses & USED_AS_SHIFT && other && one_in(c, 3))
        return 31 - __builtin_clz(other) - (other > 1 && one_in(c, 4));
    uint32_t largest = is_spec(which) ? LARGEST_TILE_LOG + 1 : LARGEST_SIZE_LOG + 1;
    switch (below(c, which->is_structural ? 14 : 18)) {
    case 0:
    case 1:
    case 2: return doubled(value, 1);
    case 3:
    case 4:
    case 5: return halved(value, 1);
    case 6: return doubled(value, 2 + below(c, 2));
    case 7: return halved(value, 2 + below(c, 2));
    case 8:
    case 9: return draw(c, which, 1u << below(c, largest), one_in(c, 2));
    case 10: return other;
    case 11:
        return one_in(c, 2) ? other * s->values[choose(c, taint)] % LARGEST_VALUE
                            : value + value / 2;
    case 12: return below(c, 4);
    case 13: return is_spec(which) && one_in(c, 2) ? which->usual : value + 1;
    case 14: return value - (value > 1);
    case 15: return value + 1 + below(c, 3);
    case 16: return doubled(value, 1) + (value >> below(c, 3));
    default: return 1 + below(c, doubled(value, 1));
    }
}

/* Sizes that must agree go on doing so if they are scaled together. */
static void scale_some(changer c, setup *s, uint64_t taint, bool grows) {
    for (uint32_t i = c.all->of_dispatch; i < c.all->count; i++) {
        const parameter *which = &c.all->items[i];
        bool is_size = which->is_structural || which->uses & SIZING;
        if (is_size && which->type != ASSAY_WORD_BOOL && s->values[i] &&
            (interp_taint_of(which->place) & taint || which->is_structural) && one_in(c, 2))
            s->values[i] = grows ? doubled(s->values[i], 1) : halved(s->values[i], 1);
    }
}

void judge_change_setup(changer c, setup *s, uint64_t taint) {
    if (one_in(c, 8)) {
        scale_some(c, s, taint, one_in(c, 2));
        return;
    }
    do {
        uint32_t i = choose(c, taint);
        s->values[i] = changed(c, s, i, taint);
    } while (one_in(c, 3));
}

/* Tiles stay unless all shrinks, since smaller ones make more trips. */
void judge_shrink_setup(changer c, setup *s, uint64_t taint) {
    if (taint == UINT64_MAX && one_in(c, 2)) {
        scale_some(c, s, taint, false);
        return;
    }
    uint32_t times = 1 + below(c, 3);
    for (uint32_t i = c.all->of_dispatch; i < c.all->count; i++) {
        const parameter *which = &c.all->items[i];
        if (which->uses & SIZING && interp_taint_of(which->place) & taint && s->values[i] &&
            !(which->is_structural && !one_in(c, 4)) && !one_in(c, 4))
            s->values[i] = halved(s->values[i], times);
    }
}

void judge_take_later_group(changer c, setup *s, uint32_t axis, uint32_t earlier_tries) {
    assay_place group = assay_dispatch_place(ASSAY_DISPATCH_FIRST_GROUP_X + axis);
    for (uint32_t i = 0; i < c.all->count; i++) {
        const parameter *which = &c.all->items[i];
        if (assay_same_place(which->place, group)) s->values[i] = 1;
        if (i >= c.all->of_dispatch && !which->is_structural && which->uses & SIZING &&
            which->type != ASSAY_WORD_BOOL && s->values[i] &&
            (earlier_tries > 1 ? one_in(c, 2) : earlier_tries))
            s->values[i] = doubled(s->values[i], 1);
    }
}

/* The parameter whose value is an operand, if there is one; else any that has a part in it. */
static uint32_t choose_operand(changer c, const setup *s, const interp_comparison *comparison) {
    uint32_t chosen = choose(c, comparison->taint), found = 0;
    for (uint32_t i = c.all->of_dispatch; i < c.all->count; i++)
        if (interp_taint_of(c.all->items[i].place) & comparison->taint &&
            (s->values[i] == comparison->a || s->values[i] == comparison->b) &&
            one_in(c, ++found) && (comparison->is_case || !one_in(c, 4)))
            chosen = i;
    return chosen;
}

void judge_turn_comparison(changer c, setup *s, const interp_comparison *comparison) {
    uint32_t i = choose_operand(c, s, comparison), value = s->values[i];
    uint32_t a = comparison->a, b = comparison->b;
    if (comparison->mode == AS_FLOAT || (i < c.all->of_dispatch && value != a) ||
        (!comparison->is_case && one_in(c, 3))) {
        s->values[i] = changed(c, s, i, comparison->taint);
        return;
    }
    /* As if the operand rose one for one with the parameter. */
    bool feeds_a = value == a || (value != b && one_in(c, 2));
    uint32_t tie = feeds_a ? value + b - a : value + a - b;
    if (tie > LARGEST_VALUE && value != a && value != b) tie = value;
    bool wants_tie = comparison->is_case || (comparison->tests_equality && a != b);
    switch (wants_tie ? 0 : below(c, 6)) {
    case 0: s->values[i] = tie; break;
    case 1: s->values[i] = tie + 1; break;
    case 2: s->values[i] = tie - (tie > 0); break;
    case 3: s->values[i] = halved(tie, 1); break;
    default: s->values[i] = doubled(tie, 1 + below(c, 3));
    }
}
