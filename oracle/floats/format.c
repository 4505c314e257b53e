/* Conversion and rounding, done on the bits, so that the host's rounding mode is never changed. */
#include "float_math.h"

#include <float.h>
#include <math.h>
#include <string.h>

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static int fraction_bits(unsigned width) { return width == 16 ? 10 : width == 32 ? 23 : 52; }
/* Of the smallest normal number. */
static int least_exponent(unsigned width) { return width == 16 ? -14 : width == 32 ? -126 : -1022; }

static uint64_t infinity_bits(unsigned width) {
    return (1ull << (width - 1)) - (1ull << fraction_bits(width));
}

double assay_real_from_bits(uint64_t bits, unsigned width) {
    if (width == 32) {
        uint32_t word = (uint32_t)bits;
        float single;
        memcpy(&single, &word, sizeof single);
        return single;
    }
    if (width == 64) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    return assay_real_of_half(bits);
}

static bool rounds_away(unsigned mode, bool negative) {
    return mode == (negative ? SpvFPRoundingModeRTN : SpvFPRoundingModeRTP);
}

/* Rounds significand * 2^(exponent - 63), where the significand's top bit is set. */
static uint64_t encode(bool negative, uint64_t significand, int exponent, unsigned width,
                       unsigned mode) {
    int least = least_exponent(width), fraction = fraction_bits(width);
    int dropped = 63 - fraction + (exponent < least ? least - exponent : 0);
    uint64_t kept = dropped < 64 ? significand >> dropped : 0;
    uint64_t rest = dropped < 64 ? significand << (64 - dropped) : dropped == 64 ? significand : 1;
    const uint64_t half = 1ull << 63;
    if (mode == SpvFPRoundingModeRTE)
        kept += rest > half || (rest == half && kept & 1);
    else
        kept += rest && rounds_away(mode, negative);

    /* The leading bit, and any carry out of the fraction, add to the exponent field. */
    uint64_t bits = kept + (exponent > least ? (uint64_t)(exponent - least) << fraction : 0);
    if (bits >= infinity_bits(width))
        bits =
            infinity_bits(width) - (mode != SpvFPRoundingModeRTE && !rounds_away(mode, negative));
    return bits | (uint64_t)negative << (width - 1);
}

uint64_t assay_real_to_bits(double value, unsigned width, unsigned mode) {
    if (isnan(value)) return infinity_bits(width) | 1ull << (fraction_bits(width) - 1);
    uint64_t bits = bits_of(value);
    if (width == 64) return bits;
    if (width == 32 && mode == SpvFPRoundingModeRTE && fabs(value) <= FLT_MAX) {
        float single = (float)value;
        uint32_t word;
        memcpy(&word, &single, sizeof word);
        return word;
    }
    uint64_t sign = bits >> 63 << (width - 1);
    if (value == 0) return sign;
    if (isinf(value)) return sign | infinity_bits(width);
    /* A denormal double is misread as another number far below the narrow formats: no matter. */
    return encode(value < 0, bits << 11 | 1ull << 63, (int)(bits >> 52 & 2047) - 1023, width, mode);
}

static uint64_t from_magnitude(bool negative, uint64_t magnitude, unsigned width, unsigned mode) {
    if (!magnitude) return 0;
    int zeros = __builtin_clzll(magnitude);
    return encode(negative, magnitude << zeros, 63 - zeros, width, mode);
}

uint64_t assay_real_from_unsigned(uint64_t value, unsigned width, unsigned mode) {
    return from_magnitude(false, value, width, mode);
}

uint64_t assay_real_from_signed(int64_t value, unsigned width, unsigned mode) {
    return from_magnitude(value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, width,
                          mode);
}

bool assay_real_to_integer(double value, unsigned integer_width, bool is_signed, uint64_t *bits) {
    double whole = trunc(value), half_range = (double)(1ull << (integer_width - 1));
    bool fits = is_signed ? whole >= -half_range && whole < half_range
                          : whole >= 0 && whole < 2 * half_range;
    *bits = !fits ? 0 : is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    *bits &= UINT64_MAX >> (64 - integer_width);
    return fits;
}

double assay_real_ulp(double value, unsigned width) {
    if (!isfinite(value)) return 0;
    int exponent = (int)(bits_of(value) >> 52 & 2047) - 1023, least = least_exponent(width);
    exponent = (exponent < least ? least : exponent) - fraction_bits(width);
    return assay_real_from_bits(
        exponent >= -1022 ? (uint64_t)(exponent + 1023) << 52 : 1ull << (exponent + 1074), 64);
}

uint32_t assay_real_quantize(uint32_t bits) {
    uint64_t half = assay_real_to_bits(assay_real_from_bits(bits, 32), 16, SpvFPRoundingModeRTE);
    if (!(half & 0x7c00)) half &= 0x8000;
    return (uint32_t)assay_real_to_bits(assay_real_from_bits(half, 16), 32, SpvFPRoundingModeRTE);
}

/* Has the sign of the exact result less `nearest`. All three are finite. */
static double residual(uint32_t opcode, double a, double b, double nearest) {
    if (opcode == SpvOpFAdd) return fabs(a) >= fabs(b) ? b - (nearest - a) : a - (nearest - b);
    /* On the significands, so that the residual cannot underflow. */
    int a_exponent, b_exponent;
    a = frexp(a, &a_exponent);
    b = frexp(b, &b_exponent);
    if (opcode == SpvOpFMul) return fma(a, b, -ldexp(nearest, -a_exponent - b_exponent));
    return fma(-ldexp(nearest, b_exponent - a_exponent), b, a) * b;
}

uint64_t assay_real_arithmetic(uint32_t opcode, double a, double b, unsigned width, unsigned mode) {
    if (opcode == SpvOpFSub) {
        opcode = SpvOpFAdd;
        b = -b;
    }
    double result = opcode == SpvOpFAdd ? a + b : opcode == SpvOpFMul ? a * b : a / b;
    /* Rounding twice to nearest is harmless, as a double has over twice the narrow precision. */
    if (mode == SpvFPRoundingModeRTZ && isfinite(a) && isfinite(b) && b != 0 && result != 0) {
        double beyond = isinf(result) ? -result : residual(opcode, a, b, result);
        if (beyond != 0 && (beyond < 0) != (result < 0)) result = nextafter(result, 0);
    }
    return assay_real_to_bits(result, width, mode);
}
