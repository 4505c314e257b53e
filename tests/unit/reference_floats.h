/* IEEE 754 arithmetic from MPFR, for tests of our own. */
#ifndef ASSAY_REFERENCE_FLOATS_H
#define ASSAY_REFERENCE_FLOATS_H

#include "test.h"
#include <assay/unstable/spirv.h>
#include <math.h>

#include <mpfr.h>

#define assert_same_float(found, expected)                                                         \
    do {                                                                                           \
        double a_ = (found), b_ = (expected);                                                      \
        if (isnan(a_) ? !isnan(b_) : a_ != b_ || !signbit(a_) != !signbit(b_))                     \
            fail_msg("%a is not %a", a_, b_);                                                      \
    } while (0)

static inline int reference_precision(unsigned width) {
    return width == 16 ? 11 : width == 32 ? 24 : 53;
}
static inline int reference_bias(unsigned width) {
    return width == 16 ? 15 : width == 32 ? 127 : 1023;
}

static inline double reference_value(uint64_t bits, unsigned width) {
    int places = reference_precision(width) - 1, bias = reference_bias(width);
    uint64_t fraction = bits & ((1ull << places) - 1);
    int exponent = (int)(bits >> places & (2u * bias + 1));
    double size = exponent > 2 * bias ? (fraction ? NAN : INFINITY)
                  : exponent ? ldexp((double)(fraction | 1ull << places), exponent - bias - places)
                             : ldexp((double)fraction, 1 - bias - places);
    return bits >> (width - 1) & 1 ? -size : size;
}

/* Bits of a float: often near 1, at either end of the range, or short, so that ties occur. */
static inline uint64_t reference_sample(uint64_t *seed, unsigned width) {
    uint64_t choice = assay_random(seed), fraction = assay_random(seed);
    unsigned places = reference_precision(width) - 1, bias = reference_bias(width);
    uint64_t exponents[] = {bias - 4 + choice % 9, bias - 14 + choice % 29, choice % (2 * bias + 2),
                            choice % 2 ? choice % 3 : 2 * bias + 1 - choice % 3};
    fraction >>= 64 - places;
    if (choice >> 20 & 1) fraction &= UINT64_MAX << (choice >> 24) % (places + 1);
    return (choice >> 63) << (width - 1) | exponents[choice >> 40 & 3] << places | fraction;
}

static inline double reference_round(mpfr_t exact, unsigned width, mpfr_rnd_t mode) {
    mpfr_t result;
    mpfr_init2(result, reference_precision(width));
    int direction = mpfr_set(result, exact, mode);
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(3 - reference_bias(width) - reference_precision(width));
    mpfr_set_emax(reference_bias(width) + 1);
    mpfr_subnormalize(result, mpfr_check_range(result, direction, mode), mode);
    mpfr_set_emin(least);
    mpfr_set_emax(most);
    double value = mpfr_get_d(result, mode);
    mpfr_clear(result);
    return value;
}

/* OpFAdd, OpFSub, OpFMul or OpFDiv. */
static inline double reference_arithmetic(uint32_t opcode, double x, double y, unsigned width,
                                          mpfr_rnd_t mode) {
    /* Enough for any sum to be exact, and for no quotient to pass for a tie. */
    MPFR_DECL_INIT(exact, 2200);
    mpfr_set_d(exact, x, MPFR_RNDN);
    (opcode == SpvOpFAdd   ? mpfr_add_d
     : opcode == SpvOpFSub ? mpfr_sub_d
     : opcode == SpvOpFMul ? mpfr_mul_d
                           : mpfr_div_d)(exact, exact, y, MPFR_RNDN);
    return reference_round(exact, width, mode);
}

#endif
