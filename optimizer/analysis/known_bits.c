#include "analysis/known_bits.h"

static uint64_t smear_down(uint64_t bits) {
    for (uint32_t shift = 1; shift < 64; shift *= 2) bits |= bits >> shift;
    return bits;
}

/* The run of ones at the bottom. */
static uint64_t low_ones(uint64_t bits) { return bits & ~(bits + 1); }

/* Lets the bits and the range inform each other. Facts that contradict each other belong to code
 * that never runs, and are dropped. */
static facts settle(facts a) {
    uint64_t mask = assay_width_mask(a.width), sign = mask ^ mask >> 1;
    a.zeros &= mask;
    a.ones &= mask;
    int64_t low = assay_sign_extend(a.ones | (sign & ~a.zeros), a.width);
    int64_t high = assay_sign_extend(~a.zeros & ~(sign & ~a.ones), a.width);
    a.low = ASSAY_MAX(a.low, low);
    a.high = ASSAY_MIN(a.high, high);
    uint64_t common = ~smear_down((uint64_t)(a.low ^ a.high)) & mask;
    a.zeros |= common & ~(uint64_t)a.low;
    a.ones |= common & (uint64_t)a.low;
    return a.low > a.high || (a.zeros & a.ones) ? assay_no_facts(a.width) : a;
}

facts assay_no_facts(uint32_t width) {
    int64_t high = (int64_t)(assay_width_mask(width) >> 1);
    return (facts){0, 0, -high - 1, high, width};
}

facts assay_facts_of_bits(uint32_t width, uint64_t bits) {
    int64_t value = assay_sign_extend(bits, width);
    uint64_t mask = assay_width_mask(width);
    return (facts){~bits & mask, bits & mask, value, value, width};
}

facts assay_either_facts(facts a, facts b) {
    return (facts){a.zeros & b.zeros, a.ones & b.ones, ASSAY_MIN(a.low, b.low),
                   ASSAY_MAX(a.high, b.high), a.width};
}

facts assay_bound_facts(facts a, int64_t low, int64_t high) {
    a.low = ASSAY_MAX(a.low, low);
    a.high = ASSAY_MIN(a.high, high);
    return settle(a);
}

static facts from_bits(uint32_t width, uint64_t zeros, uint64_t ones) {
    return settle((facts){zeros, ones, INT64_MIN, INT64_MAX, width});
}

/* The range of an exact result counts only if none of it wraps. */
static facts unless_wrapped(facts a, int64_t low, int64_t high) {
    facts all = assay_no_facts(a.width);
    return low < all.low || high > all.high ? a : assay_bound_facts(a, low, high);
}

static bool is_within(facts a, int bits) {
    return a.low >= -((int64_t)1 << bits) && a.high <= (int64_t)1 << bits;
}

static facts add(facts a, facts b, bool subtracts) {
    uint64_t known = low_ones((a.zeros | a.ones) & (b.zeros | b.ones));
    uint64_t bits = subtracts ? a.ones - b.ones : a.ones + b.ones;
    facts sum = from_bits(a.width, known & ~bits, known & bits);
    if (!is_within(a, 61) || !is_within(b, 61)) return sum;
    return subtracts ? unless_wrapped(sum, a.low - b.high, a.high - b.low)
                     : unless_wrapped(sum, a.low + b.low, a.high + b.high);
}

static facts multiply(facts a, facts b) {
    facts product = from_bits(a.width, (low_ones(a.zeros) + 1) * (low_ones(b.zeros) + 1) - 1, 0);
    if (!is_within(a, 31) || !is_within(b, 31)) return product;
    int64_t w = a.low * b.low, x = a.low * b.high, y = a.high * b.low, z = a.high * b.high;
    return unless_wrapped(product, ASSAY_MIN(ASSAY_MIN(w, x), ASSAY_MIN(y, z)),
                          ASSAY_MAX(ASSAY_MAX(w, x), ASSAY_MAX(y, z)));
}

static facts unsigned_range(uint32_t width, uint64_t low, uint64_t high) {
    facts all = assay_no_facts(width);
    return high > (uint64_t)all.high ? all : assay_bound_facts(all, (int64_t)low, (int64_t)high);
}

static uint64_t shift_signed(uint64_t bits, uint32_t width, uint64_t count) {
    int64_t value = assay_sign_extend(bits, width);
    uint64_t sign = value < 0 ? UINT64_MAX : 0;
    return ((((uint64_t)value ^ sign) >> count) ^ sign) & assay_width_mask(width);
}

static facts shift(uint32_t opcode, facts a, facts amount) {
    uint32_t width = a.width;
    uint64_t count = amount.ones;
    if (!is_single_value(amount) || count >= width) {
        if (opcode == SpvOpShiftLeftLogical) return from_bits(width, low_ones(a.zeros), 0);
        return unsigned_range(width, 0, unsigned_high(a));
    }
    if (opcode == SpvOpShiftLeftLogical)
        return from_bits(width, ~(~a.zeros << count), a.ones << count);
    if (opcode == SpvOpShiftRightArithmetic)
        return assay_bound_facts(
            from_bits(width, shift_signed(a.zeros, width, count),
                      shift_signed(a.ones, width, count)),
            assay_sign_extend(shift_signed((uint64_t)a.low, width, count), width),
            assay_sign_extend(shift_signed((uint64_t)a.high, width, count), width));
    facts range = unsigned_range(width, unsigned_low(a) >> count, unsigned_high(a) >> count);
    return assay_bound_facts(
        from_bits(width, ~((~a.zeros & assay_width_mask(width)) >> count), a.ones >> count),
        range.low, range.high);
}

static facts divide(uint32_t opcode, facts a, facts b) {
    facts all = assay_no_facts(a.width);
    switch (opcode) {
    case SpvOpUDiv:
        return unsigned_range(a.width, 0, unsigned_high(a) / ASSAY_MAX(unsigned_low(b), 1));
    case SpvOpUMod:
        return unsigned_range(a.width, 0, ASSAY_MIN(unsigned_high(a), unsigned_high(b) - 1));
    default: break;
    }
    if (b.low <= 0) return all;
    if (opcode == SpvOpSDiv)
        return assay_bound_facts(all, ASSAY_MIN(a.low / b.low, 0), ASSAY_MAX(a.high / b.low, 0));
    return assay_bound_facts(all, opcode == SpvOpSMod || a.low >= 0 ? 0 : 1 - b.high, b.high - 1);
}

static facts extreme(facts a, facts b, bool is_signed, bool greatest) {
    facts either = assay_either_facts(a, b);
    if (is_signed || either.low >= 0)
        return greatest ? assay_bound_facts(either, ASSAY_MAX(a.low, b.low), INT64_MAX)
                        : assay_bound_facts(either, INT64_MIN, ASSAY_MIN(a.high, b.high));
    return greatest ? either
                    : unsigned_range(a.width, 0, ASSAY_MIN(unsigned_high(a), unsigned_high(b)));
}

static facts convert(facts a, uint32_t width, bool is_signed) {
    uint64_t added = ~assay_width_mask(a.width);
    facts bits = is_signed ? from_bits(width, (uint64_t)assay_sign_extend(a.zeros, a.width),
                                       (uint64_t)assay_sign_extend(a.ones, a.width))
                           : from_bits(width, a.zeros | added, a.ones);
    return is_signed || a.low >= 0 ? unless_wrapped(bits, a.low, a.high) : bits;
}

bool assay_always_ordered(ordering o, facts first, facts second) {
    facts a = o.swapped ? second : first, b = o.swapped ? first : second;
    if (o.is_signed) return o.or_equal ? a.high <= b.low : a.high < b.low;
    return o.or_equal ? unsigned_high(a) <= unsigned_low(b) : unsigned_high(a) < unsigned_low(b);
}

static facts compare(uint32_t opcode, facts a, facts b) {
    bool always, never;
    if (is_ordering(opcode)) {
        always = assay_always_ordered(ordering_of(opcode), a, b);
        never = assay_always_ordered(opposite_of(ordering_of(opcode)), a, b);
    } else {
        bool differ = (a.ones & b.zeros) || (a.zeros & b.ones) || a.high < b.low || b.high < a.low;
        bool equal = !differ && is_single_value(a) && is_single_value(b);
        always = opcode == SpvOpIEqual ? equal : differ;
        never = opcode == SpvOpIEqual ? differ : equal;
    }
    return from_bits(1, never, always);
}

facts assay_derive_facts(uint32_t operation, uint32_t width, const facts *in) {
    facts a = in[0], b = in[1], all = assay_no_facts(width);
    if (assay_op_is(operation, ASSAY_OP_COMPARES)) return compare(operation, a, b);
    if (assay_op_is(operation, ASSAY_OP_DIVIDES)) return divide(operation, a, b);
    if (assay_op_is(operation, ASSAY_OP_SHIFTS)) return shift(operation, a, b);
    switch (operation) {
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd:
        return assay_bound_facts(
            from_bits(width, a.zeros | b.zeros, a.ones & b.ones), INT64_MIN,
            ASSAY_MIN(a.low >= 0 ? a.high : INT64_MAX, b.low >= 0 ? b.high : INT64_MAX));
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr: return from_bits(width, a.zeros & b.zeros, a.ones | b.ones);
    case SpvOpBitwiseXor:
        return from_bits(width, (a.zeros & b.zeros) | (a.ones & b.ones),
                         (a.zeros & b.ones) | (a.ones & b.zeros));
    case SpvOpLogicalNot:
    case SpvOpNot: return (facts){a.ones, a.zeros, ~a.high, ~a.low, width};
    case SpvOpSNegate: return add(assay_facts_of_bits(width, 0), a, true);
    case SpvOpIAdd:
    case SpvOpISub: return add(a, b, operation == SpvOpISub);
    case SpvOpIMul: return multiply(a, b);
    case SpvOpUConvert:
    case SpvOpSConvert: return convert(a, width, operation == SpvOpSConvert);
    case SpvOpSelect: return is_single_value(a) ? in[a.ones ? 1 : 2] : assay_either_facts(b, in[2]);
    case SpvOpBitCount: return unsigned_range(width, 0, a.width);
    case SpvOpBitFieldUExtract:
        return unsigned_high(in[2]) < width
                   ? unsigned_range(width, 0, (1ull << unsigned_high(in[2])) - 1)
                   : all;
    case GLSL(FindILsb):
    case GLSL(FindSMsb):
    case GLSL(FindUMsb): return assay_bound_facts(all, -1, a.width - 1);
    case GLSL(SSign): return assay_bound_facts(all, -1, 1);
    case GLSL(SAbs):
        return a.low == all.low ? all : assay_bound_facts(all, 0, ASSAY_MAX(-a.low, a.high));
    case GLSL(SMin):
    case GLSL(UMin): return extreme(a, b, operation == GLSL(SMin), false);
    case GLSL(SMax):
    case GLSL(UMax): return extreme(a, b, operation == GLSL(SMax), true);
    case GLSL(SClamp):
    case GLSL(UClamp): {
        bool is_signed = operation == GLSL(SClamp);
        return extreme(extreme(a, b, is_signed, true), in[2], is_signed, false);
    }
    default: return all;
    }
}
