/* Splits each shuffle that the hardware cannot do into the fewest that it can, joined by masked
 * writes. For r300, which lacks yxz:
 *     v.yxz   =>   t = v.y__;  t.y = v._x_;  t.z = v.z
 * A masked write is an insert, or a shuffle whose lane i is lane i of either operand. */
#include "lanes.h"

enum { LANES = 4, ALPHA_LANE = 3, NO_SELECTOR = 7, IMPOSSIBLE = 100 };

#define SWIZZLE(x, y, z)                                                                           \
    { ASSAY_SELECT_##x, ASSAY_SELECT_##y, ASSAY_SELECT_##z }
static const uint8_t r300_colour[][3] = {
    SWIZZLE(X, Y, Z),          SWIZZLE(X, X, X),       SWIZZLE(Y, Y, Y),          SWIZZLE(Z, Z, Z),
    SWIZZLE(W, W, W),          SWIZZLE(Y, Z, X),       SWIZZLE(Z, X, Y),          SWIZZLE(W, Z, Y),
    SWIZZLE(ZERO, ZERO, ZERO), SWIZZLE(ONE, ONE, ONE), SWIZZLE(HALF, HALF, HALF),
};

const assay_swizzle_set assay_r300_swizzles = {r300_colour, ASSAY_COUNT(r300_colour),
                                               (1u << NO_SELECTOR) - 1};

typedef struct shuffle {
    assay_module *m;
    const assay_swizzle_set *native;
    assay_inst *inst;
    uint32_t count;
    unsigned used;      /* the lanes that are defined and live */
    unsigned constants; /* those of them that are constants */
    lane lanes[LANES];
    assay_id sources[LANES];
    uint8_t channels[LANES];
    uint8_t literals[LANES]; /* ASSAY_SELECT_ZERO, _ONE or _HALF; else NO_SELECTOR */
} shuffle;

static uint8_t literal_of(assay_module *m, lane l) {
    uint64_t bits;
    if (l.kind != LANE_CONSTANT || !assay_const_bits(m, assay_lane_constant(m, l), &bits))
        return NO_SELECTOR;
    if (bits == 0) return ASSAY_SELECT_ZERO;
    assay_id type = assay_scalar_type(m, assay_type_of(m, l.value));
    uint64_t one = assay_bits_of_one(m, type);
    if (bits == one) return ASSAY_SELECT_ONE;
    /* Its exponent is all ones but the top bit, so taking away its lowest set bit halves it. */
    return one != 1 && bits == (one & (one - 1)) ? ASSAY_SELECT_HALF : NO_SELECTOR;
}

static void read_shuffle(shuffle *s, uint32_t live) {
    for (uint32_t i = 0; i < s->count; i++) {
        uint32_t channel = i;
        const assay_use *source = assay_move_source(s->m, s->inst, &channel);
        s->lanes[i] = assay_trace_lane(s->m, s->inst->id, i, 1);
        if (!(live >> i & 1) || s->lanes[i].kind == LANE_UNDEFINED) {
            s->lanes[i].kind = LANE_UNDEFINED;
            continue;
        }
        s->used |= 1u << i;
        s->constants |= (unsigned)(s->lanes[i].kind == LANE_CONSTANT) << i;
        s->sources[i] = source->word;
        s->channels[i] = (uint8_t)channel;
        s->literals[i] = literal_of(s->m, s->lanes[i]);
    }
}

static uint32_t first_lane(unsigned mask) {
    uint32_t i = 0;
    while (!(mask >> i & 1)) i++;
    return i;
}

static bool is_in_place(const shuffle *s, unsigned mask) {
    for (uint32_t i = 0; i < s->count; i++)
        if (mask >> i & 1 && s->channels[i] != i) return false;
    return true;
}

static bool has_one_source(const shuffle *s, unsigned mask) {
    for (uint32_t i = 0; i < s->count; i++)
        if (mask >> i & 1 && s->sources[i] != s->sources[first_lane(mask)]) return false;
    return true;
}

static bool matches(const shuffle *s, unsigned colour, const uint8_t *pattern) {
    unsigned from_source = 0;
    for (uint32_t i = 0; i < ALPHA_LANE; i++) {
        if (!(colour >> i & 1) || pattern[i] == s->literals[i]) continue;
        if (pattern[i] > ASSAY_SELECT_W || pattern[i] != s->channels[i]) return false;
        from_source |= 1u << i;
    }
    return has_one_source(s, from_source);
}

static bool is_native(const shuffle *s, unsigned mask) {
    unsigned alpha = s->native->alpha & ((1u << NO_SELECTOR) - 1);
    if (mask & ASSAY_ALPHA && !(alpha >> s->literals[ALPHA_LANE] & 1) &&
        !(s->channels[ALPHA_LANE] < LANES && alpha >> s->channels[ALPHA_LANE] & 1))
        return false;
    for (uint32_t i = 0; i < s->native->colour_count; i++)
        if (matches(s, mask & ASSAY_COLOUR, s->native->colour[i])) return true;
    return !(mask & ASSAY_COLOUR);
}

/* How some lanes are gathered before they are written. */
typedef enum piece_kind { AS_IT_IS, CONSTANT, NATIVE, SCALAR, NO_PIECE } piece_kind;

static piece_kind kind_of_piece(const shuffle *s, unsigned mask) {
    if (is_in_place(s, mask) && has_one_source(s, mask)) return AS_IT_IS;
    if (!(mask & ~s->constants)) return CONSTANT;
    if (is_native(s, mask)) return NATIVE;
    return mask & (mask - 1) ? NO_PIECE : SCALAR;
}

/* For each set of lanes, the piece to write last in its cheapest split. */
static void plan_split(const shuffle *s, uint8_t *last_piece) {
    /* Eight for each instruction, and a little more to prefer masked writes, then swizzles. */
    static const unsigned costs[] = {
        [AS_IT_IS] = 8, [CONSTANT] = 8, [NATIVE] = 17, [SCALAR] = 18, [NO_PIECE] = IMPOSSIBLE};
    unsigned least[1 << LANES] = {0};
    for (unsigned mask = 1; mask <= s->used; mask++) {
        least[mask] = UINT32_MAX / 2;
        for (unsigned piece = mask; piece && !(mask & ~s->used); piece = (piece - 1) & mask) {
            unsigned cost = least[mask ^ piece] + costs[kind_of_piece(s, piece)];
            if (cost >= least[mask]) continue;
            least[mask] = cost;
            last_piece[mask] = (uint8_t)piece;
        }
    }
}

static assay_id keep_decorations(const shuffle *s, const assay_inst *made) {
    assay_copy_decorations(s->m, s->inst->id, made->id);
    return made->id;
}

static assay_id gather(const shuffle *s, unsigned piece) {
    piece_kind kind = kind_of_piece(s, piece);
    assay_id type = assay_type(s->inst), source = s->sources[first_lane(piece)];
    if (kind == AS_IT_IS) return source;
    if (kind == CONSTANT) return assay_constant_of_lanes(s->m, type, s->lanes);
    uint32_t words[2 + LANES] = {source, source};
    for (uint32_t i = 0; i < s->count; i++) {
        words[2 + i] = piece >> i & 1 ? s->channels[i] : UINT32_MAX;
        if (!(piece >> i & 1) || s->sources[i] == source) continue;
        words[1] = s->sources[i];
        words[2 + i] += assay_channel_count(s->m, source);
    }
    return keep_decorations(
        s, assay_emit(s->m, s->inst, SpvOpVectorShuffle, type, words, 2 + s->count));
}

static assay_id write_piece(const shuffle *s, assay_id old, unsigned written_before,
                            unsigned piece) {
    assay_module *m = s->m;
    assay_id type = assay_type(s->inst);
    if (kind_of_piece(s, piece) != SCALAR) {
        assay_id written = gather(s, piece);
        if (!old) return written;
        return keep_decorations(s, assay_emit_masked_write(m, s->inst, type, old,
                                                           (assay_channels)written_before, written,
                                                           (assay_channels)piece));
    }
    if (!old) old = assay_undef(m, type);
    if (assay_type_of(m, old) != type)
        old = assay_emit_masked_write(m, s->inst, type, old, (assay_channels)written_before, old, 0)
                  ->id;
    uint32_t i = first_lane(piece);
    assay_id scalar = assay_emit(m, s->inst, SpvOpCompositeExtract, assay_scalar_type(m, type),
                                 ASSAY_WORDS(s->sources[i], s->channels[i]))
                          ->id;
    return keep_decorations(
        s, assay_emit(m, s->inst, SpvOpCompositeInsert, type, ASSAY_WORDS(scalar, old, i)));
}

static bool needs_no_split(const shuffle *s, unsigned mask) {
    return is_in_place(s, mask) || is_native(s, mask);
}

static void split(shuffle *s) {
    uint8_t last_piece[1 << LANES] = {0};
    plan_split(s, last_piece);
    assay_id value = ASSAY_NO_ID;
    for (unsigned left = s->used; left; left ^= last_piece[left])
        value = write_piece(s, value, s->used ^ left, last_piece[left]);
    assay_replace(s->m, s->inst, value);
}

static void legalize(assay_module *m, const assay_swizzle_set *native, assay_inst *inst) {
    shuffle whole = {m, native, inst, inst->count - 2u}, s = whole;
    read_shuffle(&whole, ASSAY_ALL_CHANNELS);
    if (needs_no_split(&whole, whole.used) || !assay_allow(m, "split-swizzle")) return;
    read_shuffle(&s, inst->scratch);
    if (!needs_no_split(&s, s.used)) {
        split(&s);
        return;
    }
    for (uint32_t i = 0; i < s.count; i++)
        if (!(s.used >> i & 1)) assay_set_operand(m, inst, 2 + i, UINT32_MAX);
}

void assay_split_swizzles(assay_run *run, assay_func *f, const assay_swizzle_set *native) {
    assay_module *m = run->module;
    assay_find_live_channels(run->scratch, f, NULL, ASSAY_KEEP_UNUSED);
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block)
            if (inst->opcode == SpvOpVectorShuffle && inst->count <= 2 + LANES &&
                assay_is_move(m, inst))
                legalize(m, native, inst);
}

static void split_swizzles(assay_run *run, assay_func *f) {
    assay_split_swizzles(run, f, run->argument);
}

static const void *parse_hardware(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    if (!text || strcmp(text, "r300") != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--split-swizzles knows no hardware '%s'; for example --split-swizzles=r300",
                   text ? text : "");
    return &assay_r300_swizzles;
}

const assay_pass assay_pass_split_swizzles = {
    .name = "split-swizzles",
    .summary = "Split shuffles into those that some hardware does natively, and masked writes",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .parse = parse_hardware,
    .example = "r300",
    .run_on_function = split_swizzles,
};
