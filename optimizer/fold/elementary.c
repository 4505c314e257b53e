/* Elementary functions from the four basic operations and sqrt, which IEEE 754 fixes to the bit,
 * so that no folded result depends on the host's libm. Each reduces its argument and sums a series
 * in double precision. */
#include "value.h"

#include <math.h>

static const double PI = 3.14159265358979323846, LN2 = 0.69314718055994530942;

/* The sum over k of x^(first + step k) sign^k / (first + step k)!, for a `first` of 0 or 1. */
static double taylor(double x, int first, int step, double sign) {
    double term = first ? x : 1, sum = term;
    for (int power = first + step; power < 26; power += step) {
        term *= sign * (step == 1 ? x / power : x * x / (power * (power - 1)));
        sum += term;
    }
    return sum;
}

/* atanh(x) for a sign of 1, atan(x) for -1; |x| is at most 1/4. */
static double odd_series(double x, double sign) {
    double sum = 0;
    for (int power = 31; power >= 1; power -= 2) sum = 1.0 / power + sign * x * x * sum;
    return x * sum;
}

static double power_of_two(double x) {
    if (fabs(x) > 1000) return x > 0 ? INFINITY : 0;
    double whole = floor(x + 0.5);
    return ldexp(taylor((x - whole) * LN2, 0, 1, 1), (int)whole);
}

static double exponential(double x) { return power_of_two(x / LN2); }

static double binary_log(double x) {
    if (x <= 0) return NAN;
    int exponent;
    double fraction = frexp(x, &exponent);
    if (fraction < 0.7071) {
        fraction *= 2;
        exponent--;
    }
    return exponent + 2 * odd_series((fraction - 1) / (fraction + 1), 1) / LN2;
}

static double natural_log(double x) { return binary_log(x) * LN2; }

/* sin(x + quarters pi/2). Far from zero, devices agree on nothing. */
static double sine(double x, int quarters) {
    if (fabs(x) > 1e5) return NAN;
    /* The first part of pi/2 has 33 bits, so its product is exact. */
    double turns = floor(x / (PI / 2) + 0.5);
    double rest = x - turns * 1.57079632673412561417 - turns * 6.07710050650619224932e-11;
    unsigned quadrant = (unsigned)((int)turns + quarters);
    double size = taylor(rest, !(quadrant & 1), 2, -1);
    return quadrant & 2 ? -size : size;
}

static double arc_tangent(double x) {
    for (int i = 0; i < 3; i++) x /= 1 + sqrt(1 + x * x);
    return 8 * odd_series(x, -1);
}

static double angle_of(double y, double x) {
    if (x == 0) return y == 0 ? NAN : copysign(PI / 2, y);
    /* On the negative axis, the result would hang on the sign of a zero. */
    if (x < 0 && y == 0) return NAN;
    return arc_tangent(y / x) + (x < 0 ? copysign(PI, y) : 0);
}

static double hyperbolic_sine(double x) {
    return fabs(x) < 0.5 ? taylor(x, 1, 2, 1) : (exponential(x) - exponential(-x)) / 2;
}

static double hyperbolic_cosine(double x) { return (exponential(x) + exponential(-x)) / 2; }

static double area_tangent(double x) {
    if (fabs(x) >= 1) return NAN;
    return fabs(x) < 0.25 ? odd_series(x, 1) : natural_log((1 + x) / (1 - x)) / 2;
}

double assay_elementary(uint32_t operation, double x, double y) {
    switch (operation) {
    case GLSL(Radians): return x * (PI / 180);
    case GLSL(Degrees): return x * (180 / PI);
    case GLSL(Sin): return sine(x, 0);
    case GLSL(Cos): return sine(x, 1);
    case GLSL(Tan): return sine(x, 0) / sine(x, 1);
    case GLSL(Asin): return fabs(x) > 1 ? NAN : angle_of(x, sqrt((1 - x) * (1 + x)));
    case GLSL(Acos): return fabs(x) > 1 ? NAN : x == -1 ? PI : angle_of(sqrt((1 - x) * (1 + x)), x);
    case GLSL(Atan): return arc_tangent(x);
    case GLSL(Atan2): return angle_of(x, y);
    case GLSL(Sinh): return hyperbolic_sine(x);
    case GLSL(Cosh): return hyperbolic_cosine(x);
    case GLSL(Tanh):
        return fabs(x) > 40 ? copysign(1, x) : hyperbolic_sine(x) / hyperbolic_cosine(x);
    case GLSL(Asinh):
        if (fabs(x) < 1) return area_tangent(x / sqrt(1 + x * x));
        return copysign(natural_log(fabs(x) + sqrt(x * x + 1)), x);
    case GLSL(Acosh): return x < 1 ? NAN : natural_log(x + sqrt((x - 1) * (x + 1)));
    case GLSL(Atanh): return area_tangent(x);
    case GLSL(Pow):
        if (x <= 0) return x == 0 && y > 0 ? 0 : NAN;
        return power_of_two(y * binary_log(x));
    case GLSL(Exp): return exponential(x);
    case GLSL(Exp2): return power_of_two(x);
    case GLSL(Log): return natural_log(x);
    case GLSL(Log2): return binary_log(x);
    default: return NAN;
    }
}
