/* The table of inputs, and the values that a seed gives to places. */
#include "floats/float_math.h"
#include "floats/small_formats.h"
#include "run.h"

#include <math.h>

assay_inputs *assay_inputs_create(assay_arena *arena, uint64_t seed, assay_input_style style) {
    assay_inputs *inputs = ASSAY_NEW(arena, assay_inputs);
    *inputs = (assay_inputs){.arena = arena, .seed = seed, .style = style};
    return inputs;
}

assay_inputs *assay_inputs_copy(assay_arena *arena, const assay_inputs *inputs) {
    assay_inputs *copy = assay_copy(arena, inputs, sizeof *inputs);
    copy->arena = arena;
    copy->values.items =
        assay_copy(arena, inputs->values.items, inputs->values.count * sizeof(assay_input));
    copy->values.capacity = inputs->values.count;
    copy->table = assay_copy(arena, inputs->table, inputs->table_size * sizeof(uint32_t));
    return copy;
}

/* The place's entry in the table, or the empty one where it belongs. */
static uint32_t *entry_for(const assay_inputs *inputs, assay_place place) {
    uint32_t last = inputs->table_size - 1, at = interp_place_hash(place) & last;
    while (inputs->table[at] &&
           !assay_same_place(inputs->values.items[inputs->table[at] - 1].place, place))
        at = (at + 1) & last;
    return &inputs->table[at];
}

assay_input *assay_inputs_find(const assay_inputs *inputs, assay_place place) {
    uint32_t number = inputs->table_size ? *entry_for(inputs, place) : 0;
    return number ? &inputs->values.items[number - 1] : NULL;
}

static void add(assay_inputs *inputs, assay_input input) {
    uint32_t first = inputs->values.count;
    /* NOLINTNEXTLINE(*NullDereference): a vector with room has items */
    assay_push(inputs->arena, &inputs->values, input);
    if (inputs->values.count > inputs->table_size / 2) {
        inputs->table_size = inputs->table_size ? 4 * inputs->table_size : 64;
        inputs->table = ASSAY_NEW_ARRAY(inputs->arena, uint32_t, inputs->table_size);
        first = 0;
    }
    for (uint32_t i = first; i < inputs->values.count; i++)
        *entry_for(inputs, inputs->values.items[i].place) = i + 1;
}

void assay_inputs_set(assay_inputs *inputs, assay_place place, assay_word_type type,
                      uint32_t bits) {
    assay_input *known = assay_inputs_find(inputs, place), input = {place, bits, type};
    if (known)
        *known = input;
    else
        add(inputs, input);
}

uint32_t assay_inputs_read(assay_inputs *inputs, assay_place place, assay_word_type type) {
    /* Later runs mostly read in the order of the first, and a large table is slow to visit. */
    uint32_t next = inputs->after_last_read;
    const assay_input *known =
        next < inputs->values.count && assay_same_place(inputs->values.items[next].place, place)
            ? &inputs->values.items[next]
            : assay_inputs_find(inputs, place);
    if (!known) {
        add(inputs, (assay_input){place, assay_inputs_generate(inputs, place, type), type});
        known = &assay_last(&inputs->values);
    }
    inputs->after_last_read = (uint32_t)(known - inputs->values.items) + 1;
    return known->bits;
}

static uint32_t below(uint64_t *state, uint32_t limit) {
    return (assay_random(state) >> 32) * limit >> 32;
}

static uint32_t pick(uint64_t *state, const assay_words *pool) {
    return pool->items[below(state, pool->count)];
}

static uint64_t integer(const assay_inputs *inputs, uint64_t *state, unsigned bits) {
    uint64_t top = 1ull << (bits - 1);
    switch (inputs->style) {
    case ASSAY_STYLE_FAINT:
    case ASSAY_STYLE_TAME: return 1 + below(state, inputs->seed & 16 ? 3 : 7) - !below(state, 6);
    case ASSAY_STYLE_SIGNED: return below(state, 40) - (inputs->seed & 16 ? 0 : 12ull);
    case ASSAY_STYLE_EXACT: return below(state, 5);
    case ASSAY_STYLE_TINY: return below(state, 2);
    case ASSAY_STYLE_WILD: {
        uint64_t any = assay_random(state);
        return below(state, 3) ? any : any >> (64 - bits + below(state, bits));
    }
    default: break;
    }
    uint64_t beside = below(state, 2) ? 0 : below(state, 2) ? 1 : UINT64_MAX;
    /* Some inputs have nothing but the limits, so that two of them meet. */
    switch (below(state, inputs->seed & 64 ? 3 : 8)) {
    case 0:
    case 1: return top - below(state, 2);
    case 2: return 0ull - below(state, 2);
    case 3: return (1ull << below(state, bits)) + beside;
    case 4: return below(state, 5) - 1ull;
    default:
        if (!inputs->integers || !inputs->integers->count) return below(state, 33);
        uint64_t low = (int32_t)pick(state, inputs->integers);
        if (bits == 64 && below(state, 2)) low = assay_pair(pick(state, inputs->integers), low);
        return low + beside;
    }
}

static double real(const assay_inputs *inputs, uint64_t *state) {
    static const double edges[] = {0,        0,        1,        0.5,    1.5,
                                   2.5,      0x1p-140, 0x1p-126, 0x1p23, 0x1p24,
                                   0x1p30,   0x1p31,   0x1p32,   1e20,   0x1.fffffep127,
                                   INFINITY, INFINITY, NAN,      NAN};
    double unit = (double)(assay_random(state) >> 11) * 0x1p-53, sign = below(state, 2) ? -1 : 1;
    switch (inputs->style) {
    case ASSAY_STYLE_TAME: return 0.05 + 0.9 * unit;
    case ASSAY_STYLE_SIGNED: return sign * unit * (inputs->seed & 32 ? 4 : 1);
    case ASSAY_STYLE_FAINT:
        return (inputs->seed & 32 ? unit : sign * unit) * (inputs->seed & 16 ? 0.125 : 0.3);
    case ASSAY_STYLE_EXACT: return 0.5 * below(state, 13) - (inputs->seed & 32 ? 0 : 3);
    case ASSAY_STYLE_TINY: return below(state, 3) * 0.5;
    case ASSAY_STYLE_WILD:
        return ldexp(inputs->seed & 32 ? 1 + unit : sign * (1 + unit), (int)below(state, 16) - 6);
    default: break;
    }
    if (below(state, inputs->seed & 64 ? 2 : 5) == 0)
        return sign * edges[below(state, ASSAY_COUNT(edges))];
    if (below(state, 2) || !inputs->floats || !inputs->floats->count)
        return sign * 0.5 * below(state, 8);
    double constant = interp_float(pick(state, inputs->floats));
    return below(state, 2) ? constant : constant * (1 + sign / 64);
}

/* Bytes, nibbles or bits. A block of quantized weights keeps its scale beside them, often in the
 * same word, so each half is also an ordinary 16-bit float: of a size from 1/16 to 2. */
static uint32_t packed(uint64_t *state) {
    enum { SIGN_AND_FRACTION = 0x83FF, FRACTION_BITS = 10, LEAST_EXPONENT = 11, EXPONENTS = 5 };
    uint32_t word = 0;
    for (unsigned at = 0; at < 32; at += 16) {
        uint32_t exponent = LEAST_EXPONENT + below(state, EXPONENTS);
        word |= (uint32_t)((assay_random(state) & SIGN_AND_FRACTION) | exponent << FRACTION_BITS)
                << at;
    }
    return word;
}

static bool is_high_word(assay_word_type type) {
    return type == ASSAY_WORD_LONG_HIGH || type == ASSAY_WORD_DOUBLE_HIGH ||
           type == ASSAY_WORD_ADDRESS_HIGH;
}

/* False if the place is like any other. */
static bool special_value(const assay_inputs *inputs, assay_place place, uint64_t *state,
                          uint32_t *bits) {
    uint32_t word = place.index & 0xFFFFFF;
    if (assay_kind_of_place(place) == ASSAY_PLACE_IMAGE) {
        bool flat = inputs->style == ASSAY_STYLE_EXACT || inputs->style == ASSAY_STYLE_TINY;
        if (word == IMAGE_AMPLITUDE) return *bits = interp_float_bits(flat ? 0 : 0.375f), true;
        if (word == IMAGE_PATTERN) return *bits = assay_random(state), true;
        if (word >= IMAGE_SIZE && word < IMAGE_LEVELS) return *bits = 3 + below(state, 62), true;
    }
    if (assay_kind_of_place(place) != ASSAY_PLACE_BUILTIN_INPUT) return false;
    switch ((uint32_t)place.space) {
    case SpvBuiltInFragCoord: return *bits = interp_float_bits((float)below(state, 64)), word < 2;
    case SpvBuiltInLaunchSizeKHR: return *bits = 48 + below(state, 16), true;
    case SpvBuiltInLaunchIdKHR: return *bits = below(state, word < 2 ? 48 : 2), true;
    case SpvBuiltInVertexIndex:
        /* Distinct, as those of one draw are, and mostly small enough to index a short table. */
        return *bits = interp_invocation_of(place),
               inputs->style != ASSAY_STYLE_SIGNED && inputs->style < ASSAY_STYLE_EDGES;
    default: return false;
    }
}

uint32_t assay_inputs_generate(const assay_inputs *inputs, assay_place place,
                               assay_word_type type) {
    const assay_input *known = inputs->fallback ? assay_inputs_find(inputs->fallback, place) : NULL;
    if (known) return known->bits;
    if (inputs->style == ASSAY_STYLE_ZERO) return 0;
    /* Both words of a 64-bit value come from the place of the low one. */
    if (is_high_word(type)) place.index -= interp_word_step(place);
    uint64_t state = assay_hash(inputs->seed, interp_place_hash(place)), value = 0;
    uint32_t bits;
    if (special_value(inputs, place, &state, &bits)) return bits;
    switch (type) {
    case ASSAY_WORD_BOOL: return below(&state, 2);
    case ASSAY_WORD_FLOAT: return interp_float_bits((float)real(inputs, &state));
    case ASSAY_WORD_HALVES:
        for (unsigned at = 0; at < 32; at += 16)
            value |= assay_real_to_bits(real(inputs, &state), 16, 0) << at;
        break;
    case ASSAY_WORD_BFLOATS:
    case ASSAY_WORD_E4M3S:
    case ASSAY_WORD_E5M2S:
        for (unsigned at = 0; at < 32; at += assay_small_float_width(type))
            value |= assay_small_float_to_bits(real(inputs, &state), type, 0, false) << at;
        break;
    case ASSAY_WORD_BYTES:
        if (inputs->style < ASSAY_STYLE_TINY) return packed(&state);
        /* fall through */
    case ASSAY_WORD_SHORTS:
        for (unsigned at = 0, width = type == ASSAY_WORD_BYTES ? 8 : 16; at < 32; at += width)
            value |= (integer(inputs, &state, width) & interp_ones(width)) << at;
        break;
    case ASSAY_WORD_DOUBLE_LOW:
    case ASSAY_WORD_DOUBLE_HIGH: value = assay_real_to_bits(real(inputs, &state), 64, 0); break;
    case ASSAY_WORD_LONG_LOW:
    case ASSAY_WORD_LONG_HIGH:
        value = integer(inputs, &state, 64);
        /* These are often addresses, which must be aligned and should not overlap. */
        if (inputs->style == ASSAY_STYLE_TAME && inputs->seed & 64) value <<= 16;
        break;
    case ASSAY_WORD_ADDRESS_LOW:
    case ASSAY_WORD_ADDRESS_HIGH: {
        bool few = inputs->style == ASSAY_STYLE_TINY || inputs->style == ASSAY_STYLE_EXACT;
        value = (1ull << 32) + ((uint64_t)below(&state, few ? 2 : 4096) << 20);
        break;
    }
    default: value = integer(inputs, &state, 32);
    }
    return is_high_word(type) ? value >> 32 : value;
}
