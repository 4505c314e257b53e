#include "small_formats.h"

#include <assay/unstable/spirv.h>
#include <math.h>

typedef struct format {
    int fraction_bits, least_exponent;
    uint32_t sign, largest, overflow, nan; /* bits; E4M3 has no infinity, and overflows to NaN */
} format;

static format format_of(assay_word_type type) {
    if (type == ASSAY_WORD_BFLOATS) return (format){7, -126, 0x8000, 0x7F7F, 0x7F80, 0x7FC0};
    if (type == ASSAY_WORD_E4M3S) return (format){3, -6, 0x80, 0x7E, 0x7F, 0x7F};
    return (format){2, -14, 0x80, 0x7B, 0x7C, 0x7E};
}

double assay_small_float_from_bits(uint32_t bits, assay_word_type type) {
    format f = format_of(type);
    uint32_t magnitude = bits & (f.sign - 1), one = 1u << f.fraction_bits;
    int field = (int)(magnitude >> f.fraction_bits);
    double size = ldexp(magnitude % one + (field ? one : 0),
                        f.least_exponent + ASSAY_MAX(field - 1, 0) - f.fraction_bits);
    if (magnitude > f.largest)
        size = magnitude == f.overflow && f.overflow != f.nan ? INFINITY : NAN;
    return bits & f.sign ? -size : size;
}

static int exponent_of(double size, format f) {
    return size == 0 ? f.least_exponent : ASSAY_MAX(ilogb(size), f.least_exponent);
}

uint32_t assay_small_float_to_bits(double value, assay_word_type type, unsigned mode,
                                   bool saturates) {
    format f = format_of(type);
    uint32_t sign = signbit(value) ? f.sign : 0;
    if (isnan(value)) return f.nan;
    if (isinf(value)) return sign | (saturates ? f.largest : f.overflow);
    int exponent = exponent_of(value, f);
    double units = ldexp(fabs(value), f.fraction_bits - exponent);
    bool away = mode == (sign ? SpvFPRoundingModeRTN : SpvFPRoundingModeRTP);
    bool nearest = mode == SpvFPRoundingModeRTE;
    units = nearest ? rint(units) : away ? ceil(units) : floor(units);
    /* The leading bit, and any carry out of the fraction, add to the exponent field. */
    uint32_t magnitude =
        (uint32_t)units + ((uint32_t)(exponent - f.least_exponent) << f.fraction_bits);
    if (magnitude > f.largest) magnitude = !saturates && (nearest || away) ? f.overflow : f.largest;
    return sign | magnitude;
}

double assay_small_float_ulp(double value, assay_word_type type) {
    format f = format_of(type);
    return ldexp(1, exponent_of(value, f) - f.fraction_bits);
}
