/* Elementary functions from series, since libm's differ between hosts in their last bits. Only
 * operations that IEEE 754 defines exactly are used. */
#include "float_math.h"

#include <math.h>

static const double pi = 0x1.921fb54442d18p1, ln2 = 0x1.62e42fefa39efp-1;

static const double inverse_factorials[] = {1,
                                            1,
                                            1 / 2.,
                                            1 / 6.,
                                            1 / 24.,
                                            1 / 120.,
                                            1 / 720.,
                                            1 / 5040.,
                                            1 / 40320.,
                                            1 / 362880.,
                                            1 / 3628800.,
                                            1 / 39916800.,
                                            1 / 479001600.,
                                            1 / 6227020800.,
                                            1 / 87178291200.,
                                            1 / 1307674368000.};

/* The sum of x^i / (first + i * stride)!. */
static double factorial_series(double x, int first, int stride) {
    double sum = 0;
    for (int n = 15 - (15 - first) % stride; n >= first; n -= stride)
        sum = sum * x + inverse_factorials[n];
    return sum;
}

/* The sum of x^i / (2i + 1), for |x| below 0.04. */
static double odd_series(double x) {
    static const double inverses[] = {1,       1 / 3.,  1 / 5.,  1 / 7.,  1 / 9., 1 / 11.,
                                      1 / 13., 1 / 15., 1 / 17., 1 / 19., 1 / 21.};
    double sum = 0;
    for (int i = 10; i >= 0; i--) sum = sum * x + inverses[i];
    return sum;
}

double assay_real_exp2(double x) {
    if (!(fabs(x) < 1100)) return x > 0 ? INFINITY : x < 0 ? 0 : x;
    double whole = rint(x);
    return ldexp(factorial_series((x - whole) * ln2, 0, 1), (int)whole);
}

double assay_real_exp(double x) {
    if (!(fabs(x) < 750)) return x > 0 ? INFINITY : x < 0 ? 0 : x;
    const double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
    double whole = rint(x / ln2);
    return ldexp(factorial_series(x - whole * ln2_high - whole * ln2_low, 0, 1), (int)whole);
}

double assay_real_expm1(double x) {
    return fabs(x) < 0.5 ? x * factorial_series(x, 1, 1) : assay_real_exp(x) - 1;
}

/* log(1 + x) = 2 atanh(x / (2 + x)) */
static double log_near_one(double x) {
    double s = x / (2 + x);
    return 2 * s * odd_series(s * s);
}

double assay_real_log2(double x) {
    if (!(x > 0 && x < INFINITY)) return x == 0 ? -INFINITY : x > 0 ? x : NAN;
    int exponent;
    double significand = frexp(x, &exponent);
    if (significand < 0.7071) {
        significand *= 2;
        exponent--;
    }
    return exponent + log_near_one(significand - 1) / ln2;
}

double assay_real_log(double x) { return assay_real_log2(x) * ln2; }

double assay_real_log1p(double x) {
    return fabs(x) < 0.25 ? log_near_one(x) : assay_real_log(1 + x);
}

/* Returns x less the nearest multiple of pi/2, and that multiple's low bits. */
static double reduce_angle(double x, unsigned *quadrant) {
    if (fabs(x) < 0x1p16) {
        const double half_pi_high = 0x1.921fb544p0, half_pi_low = 0x1.0b4611a626331p-34;
        double whole = rint(x * (2 / pi));
        *quadrant = (unsigned)(int)whole;
        return whole == 0 ? x : x - whole * half_pi_high - whole * half_pi_low;
    }
    /* 2/pi in digits of 24 bits: the product of each with a float is exact. */
    static const double digits[] = {0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd,
                                    0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb};
    double turns = 0;
    *quadrant = 0;
    for (unsigned i = 0; i < sizeof digits / sizeof *digits; i++) {
        x *= 0x1p-24;
        double term = x * digits[i];
        turns += term - 4 * trunc(term / 4);
        double whole = rint(turns);
        *quadrant += (unsigned)(int)whole;
        turns -= whole;
    }
    return turns * (pi / 2);
}

void assay_real_sincos(double x, double *sine, double *cosine) {
    if (!(fabs(x) < 0x1p128)) {
        *sine = *cosine = NAN;
        return;
    }
    unsigned quadrant;
    double angle = reduce_angle(x, &quadrant);
    double s = angle * factorial_series(-angle * angle, 1, 2);
    double c = factorial_series(-angle * angle, 0, 2);
    double cycle[] = {s, c, -s, -c};
    *sine = cycle[quadrant % 4];
    *cosine = cycle[(quadrant + 1) % 4];
}

/* For x from 0 to 1. Halving the angle twice brings it into the series' range. */
static double small_atan(double x) {
    x /= 1 + sqrt(1 + x * x);
    x /= 1 + sqrt(1 + x * x);
    return 4 * x * odd_series(-x * x);
}

double assay_real_atan2(double y, double x) {
    if (isnan(x) || isnan(y)) return NAN;
    double rise = fabs(y), run = fabs(x);
    double angle = rise == 0     ? 0
                   : rise == run ? pi / 4
                   : rise < run  ? small_atan(rise / run)
                                 : pi / 2 - small_atan(run / rise);
    return copysign(signbit(x) ? pi - angle : angle, y);
}
