/* GLSL.std.450's float instructions. Errors follow "Precision of GLSL.std.450 Instructions" in
 * Vulkan's SPIR-V environment. Where that says "inherited from" a formula, the formula is
 * evaluated here on values that carry their error. */
#include "float_math.h"

#include <math.h>

static const double pi = 0x1.921fb54442d18p1;

static assay_real exact(double value) { return (assay_real){value, 0, false}; }

static assay_real within(double value, double error) {
    return (assay_real){value, !isfinite(value) ? 0 : isnan(error) ? INFINITY : error, false};
}

static assay_real within_ulps(double value, double ulps, unsigned width) {
    return within(value, ulps * assay_real_ulp(value, width));
}

static assay_real undefined_if(bool undefined, assay_real result) {
    result.undefined |= undefined;
    return result;
}

/* One step of a formula: the error that came in, and that of its own rounding. */
static assay_real step(double value, double inherited, double ulps, unsigned width) {
    return within(value, inherited + ulps * assay_real_ulp(value, width));
}

static assay_real add(assay_real a, assay_real b, unsigned width) {
    return step(a.value + b.value, a.error + b.error, 1, width);
}

static assay_real subtract(assay_real a, assay_real b, unsigned width) {
    return step(a.value - b.value, a.error + b.error, 1, width);
}

static assay_real multiply(assay_real a, assay_real b, unsigned width) {
    double inherited = fabs(a.value) * b.error + (fabs(b.value) + b.error) * a.error;
    return step(a.value * b.value, inherited, 1, width);
}

static assay_real divide(assay_real a, assay_real b, unsigned width) {
    double quotient = a.value / b.value, least = fabs(b.value) - b.error;
    double inherited = least > 0 ? (a.error + fabs(quotient) * b.error) / least : INFINITY;
    return step(quotient, inherited, 2.5, width);
}

/* As 1 / inversesqrt(x). */
static assay_real root(assay_real x, unsigned width) {
    double value = sqrt(x.value);
    if (value == 0 && x.error == 0) return exact(value);
    return step(value, x.error > 0 ? fmin(x.error / value, sqrt(x.error)) : 0, 6.5, width);
}

static assay_real dot(const double *x, const double *y, unsigned size, unsigned width) {
    assay_real sum = multiply(exact(x[0]), exact(y[0]), width);
    for (unsigned i = 1; i < size; i++)
        sum = add(sum, multiply(exact(x[i]), exact(y[i]), width), width);
    return sum;
}

/* 3 ULP, but an absolute bound around 1. */
static double log_error(double x, double value, unsigned width) {
    if (x >= 0.5 && x <= 2) return width == 16 ? 0x1p-7 : 0x1p-21;
    return 3 * assay_real_ulp(value, width);
}

static double exp_ulps(double x, unsigned width) { return (width == 16 ? 1 : 3) + 2 * fabs(x); }

/* Vulkan bounds the error only from -pi to pi. Past that it is taken to grow with the angle, so
 * that such results can still be judged. */
static double sine_error(double x, unsigned width) {
    return (width == 16 ? 0x1p-7 : 0x1p-11) * fmax(1, fabs(x) / pi);
}

static assay_real angle_of(double y, double x, unsigned width) {
    return within_ulps(assay_real_atan2(y, x), width == 16 ? 5 : 4096, width);
}

static assay_real trigonometric(uint32_t instruction, unsigned width, double x) {
    double sine, cosine, error = sine_error(x, width);
    assay_real_sincos(x, &sine, &cosine);
    assay_real result = instruction == GLSLstd450Sin ? within(sine, error)
                        : instruction == GLSLstd450Cos
                            ? within(cosine, error)
                            : divide(within(sine, error), within(cosine, error), width);
    return undefined_if(isinf(x), result);
}

static assay_real hyperbolic(uint32_t instruction, unsigned width, double x) {
    double size = fabs(x), grown = assay_real_expm1(size);
    double cosh_value = (grown + 1 + 1 / (grown + 1)) / 2;
    double sinh_value = isinf(grown) ? grown : (grown + grown / (grown + 1)) / 2;
    double ulps = exp_ulps(x, width) + 1, error = 2 * ulps * assay_real_ulp(cosh_value, width);
    if (instruction == GLSLstd450Sinh) return within(copysign(sinh_value, x), error);
    if (instruction == GLSLstd450Cosh) return within(cosh_value, error);
    if (size > 20)
        return within(copysign(1, x), 4 * exp_ulps(20, width) * assay_real_ulp(1, width));
    return divide(within(copysign(sinh_value, x), error), within(cosh_value, error), width);
}

/* `argument` is that of the logarithm in the defining formula, with the error it has there. */
static assay_real inverse_hyperbolic(double value, assay_real argument, unsigned width) {
    double inherited = argument.error / argument.value;
    return within(value, inherited + log_error(argument.value, value, width));
}

static assay_real area_sine(double x, unsigned width) {
    double size = fabs(x), square = x * x;
    double value = isinf(x) ? size : assay_real_log1p(size + square / (1 + sqrt(1 + square)));
    assay_real hypotenuse = root(within_ulps(square + 1, 2, width), width);
    return inverse_hyperbolic(copysign(value, x), add(exact(x), hypotenuse, width), width);
}

static assay_real area_cosine(double x, unsigned width) {
    assay_real leg = root(within((x - 1) * (x + 1), 2 * assay_real_ulp(x * x, width)), width);
    assay_real result =
        inverse_hyperbolic(assay_real_log1p(x - 1 + leg.value), add(exact(x), leg, width), width);
    return undefined_if(x < 1, result);
}

static assay_real area_tangent(double x, unsigned width) {
    double value = copysign(assay_real_log1p(2 * fabs(x) / (1 - fabs(x))) / 2, x);
    assay_real ratio = within_ulps((1 + x) / (1 - x), 6.5, width);
    return undefined_if(fabs(x) >= 1, inverse_hyperbolic(value, ratio, width));
}

/* As exp2(y * log2(x)). */
static assay_real power(double x, double y, unsigned width) {
    double logarithm = assay_real_log2(x);
    assay_real exponent =
        multiply(within(logarithm, log_error(x, logarithm, width)), exact(y), width);
    double value = assay_real_exp2(exponent.value);
    assay_real result =
        value == 0 ? exact(0)
                   : step(value, value * exponent.error, exp_ulps(exponent.value, width), width);
    return undefined_if(x < 0 || (x == 0 && y <= 0), result);
}

/* These order -0 below +0, and give the operand that is no NaN. */
static double lesser(double x, double y) {
    return isnan(x) || y < x || (y == x && signbit(y)) ? y : x;
}
static double greater(double x, double y) { return -lesser(-x, -y); }

static assay_real smooth_step(double low, double high, double x, unsigned width) {
    assay_real t = divide(subtract(exact(x), exact(low), width),
                          subtract(exact(high), exact(low), width), width);
    bool undefined = !(low < high) || isnan(t.value);
    if (t.value + t.error <= 0 || t.value - t.error >= 1)
        return undefined_if(undefined, exact(t.value > 0));
    t.value = lesser(greater(t.value, 0), 1);
    assay_real slope = subtract(exact(3), multiply(exact(2), t, width), width);
    return undefined_if(undefined, multiply(multiply(t, t, width), slope, width));
}

/* Fused, though a device may round the product first. */
static assay_real fused(double x, double y, double z, unsigned width) {
    double value = width == 64 ? fma(x, y, z) : x * y + z;
    if (width == 32) value = fmaf((float)x, (float)y, (float)z);
    return step(value, assay_real_ulp(x * y, width), 1, width);
}

unsigned assay_glsl_scalar_arity(uint32_t instruction) {
    switch (instruction) {
    case GLSLstd450SAbs:
    case GLSLstd450SSign: return 0;
    case GLSLstd450Atan2:
    case GLSLstd450Pow:
    case GLSLstd450FMin:
    case GLSLstd450FMax:
    case GLSLstd450NMin:
    case GLSLstd450NMax:
    case GLSLstd450Step: return 2;
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
    case GLSLstd450FMix:
    case GLSLstd450SmoothStep:
    case GLSLstd450Fma: return 3;
    default: return instruction >= GLSLstd450Round && instruction <= GLSLstd450InverseSqrt;
    }
}

assay_real assay_glsl_scalar(uint32_t instruction, unsigned width, double x, double y, double z) {
    switch (instruction) {
    /* The direction of a tie is the device's choice. */
    case GLSLstd450Round: return within(rint(x), fabs(x - rint(x)) == 0.5);
    case GLSLstd450RoundEven: return exact(rint(x));
    case GLSLstd450Trunc: return exact(trunc(x));
    case GLSLstd450FAbs: return exact(fabs(x));
    case GLSLstd450FSign: return undefined_if(isnan(x), exact(x > 0 ? 1 : x < 0 ? -1 : 0));
    case GLSLstd450Floor: return exact(floor(x));
    case GLSLstd450Ceil: return exact(ceil(x));
    case GLSLstd450Fract: return within_ulps(x - floor(x), x < 0, width);
    case GLSLstd450Radians: return within_ulps(x * (pi / 180), 3, width);
    case GLSLstd450Degrees: return within_ulps(x * (180 / pi), 3, width);
    case GLSLstd450Sin:
    case GLSLstd450Cos:
    case GLSLstd450Tan: return trigonometric(instruction, width, x);
    case GLSLstd450Asin:
        return undefined_if(fabs(x) > 1, angle_of(x, sqrt((1 - x) * (1 + x)), width));
    case GLSLstd450Acos:
        return undefined_if(fabs(x) > 1, angle_of(sqrt((1 - x) * (1 + x)), x, width));
    case GLSLstd450Atan: return angle_of(x, 1, width);
    case GLSLstd450Atan2: return undefined_if(x == 0 && y == 0, angle_of(x, y, width));
    case GLSLstd450Sinh:
    case GLSLstd450Cosh:
    case GLSLstd450Tanh: return hyperbolic(instruction, width, x);
    case GLSLstd450Asinh: return area_sine(x, width);
    case GLSLstd450Acosh: return area_cosine(x, width);
    case GLSLstd450Atanh: return area_tangent(x, width);
    case GLSLstd450Pow: return power(x, y, width);
    case GLSLstd450Exp:
    case GLSLstd450Exp2: {
        double value = instruction == GLSLstd450Exp ? assay_real_exp(x) : assay_real_exp2(x);
        return value == 0 ? exact(0) : within_ulps(value, exp_ulps(x, width), width);
    }
    case GLSLstd450Log:
    case GLSLstd450Log2: {
        double value = instruction == GLSLstd450Log ? assay_real_log(x) : assay_real_log2(x);
        return undefined_if(x <= 0, within(value, log_error(x, value, width)));
    }
    case GLSLstd450Sqrt: return undefined_if(x < 0, root(exact(x), width));
    case GLSLstd450InverseSqrt: return undefined_if(x <= 0, within_ulps(1 / sqrt(x), 2, width));
    case GLSLstd450FMin: return undefined_if(isnan(x) != isnan(y), exact(lesser(x, y)));
    case GLSLstd450FMax: return undefined_if(isnan(x) != isnan(y), exact(greater(x, y)));
    case GLSLstd450NMin: return exact(lesser(x, y));
    case GLSLstd450NMax: return exact(greater(x, y));
    case GLSLstd450FClamp:
        return undefined_if(!(y <= z) || isnan(x), exact(lesser(greater(x, y), z)));
    case GLSLstd450NClamp: return undefined_if(y > z, exact(lesser(greater(x, y), z)));
    case GLSLstd450FMix: {
        assay_real rest = subtract(exact(1), exact(z), width);
        return add(multiply(exact(x), rest, width), multiply(exact(y), exact(z), width), width);
    }
    case GLSLstd450Step: return exact(y < x ? 0 : 1);
    case GLSLstd450SmoothStep: return smooth_step(x, y, z, width);
    case GLSLstd450Fma: return fused(x, y, z, width);
    default: return undefined_if(true, exact(NAN));
    }
}

/* As x - y * trunc(x / y), or floor, where the quotient may fall on either side of an integer. */
assay_real assay_real_remainder(uint32_t opcode, double x, double y, unsigned width) {
    double value = fmod(x, y), error = 2 * assay_real_ulp(x, width);
    if (x != 0 && fabs(value) <= 4 * error && fabs(x) >= fabs(y)) error += fabs(y);
    if (fabs(y) - fabs(value) <= 4 * error) error += fabs(y);
    if (opcode == SpvOpFMod && value != 0 && (value < 0) != (y < 0)) value += y;
    if (opcode == SpvOpFMod && value == 0) value = copysign(0, y);
    return undefined_if(y == 0, step(value, error, 1, width));
}

/* Of the rows and columns in the two masks, by expansion along the first column. */
static assay_real determinant(const double *matrix, unsigned size, unsigned columns, unsigned rows,
                              unsigned width) {
    unsigned column = (unsigned)__builtin_ctz(columns), later = columns & (columns - 1);
    if (!later) return exact(matrix[column * size + (unsigned)__builtin_ctz(rows)]);
    assay_real sum = exact(0);
    bool negate = false;
    for (unsigned row = 0; row < size; row++) {
        if (!(rows >> row & 1)) continue;
        assay_real rest = determinant(matrix, size, later, rows ^ 1u << row, width);
        assay_real term = multiply(exact(matrix[column * size + row]), rest, width);
        sum = negate ? subtract(sum, term, width) : add(sum, term, width);
        negate = !negate;
    }
    return sum;
}

static void invert(const double *matrix, unsigned size, unsigned width, assay_real *results) {
    unsigned all = (1u << size) - 1;
    assay_real whole = determinant(matrix, size, all, all, width);
    bool poorly_conditioned = !(fabs(whole.value) > whole.error);
    for (unsigned column = 0; column < size; column++) {
        for (unsigned row = 0; row < size; row++) {
            assay_real cofactor =
                determinant(matrix, size, all ^ 1u << row, all ^ 1u << column, width);
            if ((row + column) % 2) cofactor.value = -cofactor.value;
            results[column * size + row] =
                undefined_if(poorly_conditioned, divide(cofactor, whole, width));
        }
    }
}

static void refract(const double *incident, const double *normal, double eta, unsigned size,
                    unsigned width, assay_real *results) {
    assay_real cosine = dot(normal, incident, size, width);
    assay_real sine_squared = subtract(exact(1), multiply(cosine, cosine, width), width);
    assay_real eta_squared = multiply(exact(eta), exact(eta), width);
    assay_real k = subtract(exact(1), multiply(eta_squared, sine_squared, width), width);
    assay_real scale = add(multiply(exact(eta), cosine, width),
                           root(within(fabs(k.value), k.error), width), width);
    for (unsigned i = 0; i < size; i++) {
        assay_real bent = subtract(multiply(exact(eta), exact(incident[i]), width),
                                   multiply(scale, exact(normal[i]), width), width);
        results[i] = k.value < 0 ? exact(0) : bent;
        if (fabs(k.value) <= k.error) results[i].error = fabs(bent.value) + bent.error;
    }
}

unsigned assay_glsl_vector(uint32_t instruction, unsigned width, unsigned size, const double *x,
                           const double *y, const double *z, assay_real *results) {
    switch (instruction) {
    case GLSLstd450Length: results[0] = root(dot(x, x, size, width), width); return 1;
    case GLSLstd450Distance: {
        assay_real sum = exact(0);
        for (unsigned i = 0; i < size; i++) {
            assay_real side = subtract(exact(x[i]), exact(y[i]), width);
            sum = add(sum, multiply(side, side, width), width);
        }
        results[0] = root(sum, width);
        return 1;
    }
    case GLSLstd450Cross:
        for (unsigned i = 0; i < 3; i++) {
            unsigned next = (i + 1) % 3, last = (i + 2) % 3;
            results[i] = subtract(multiply(exact(x[next]), exact(y[last]), width),
                                  multiply(exact(y[next]), exact(x[last]), width), width);
        }
        return 3;
    case GLSLstd450Normalize: {
        assay_real length = root(dot(x, x, size, width), width);
        for (unsigned i = 0; i < size; i++)
            results[i] = undefined_if(length.value == 0, divide(exact(x[i]), length, width));
        return size;
    }
    case GLSLstd450FaceForward: {
        assay_real facing = dot(z, y, size, width);
        bool may_flip = facing.value != 0 && fabs(facing.value) <= facing.error;
        for (unsigned i = 0; i < size; i++)
            results[i] = within(facing.value < 0 ? x[i] : -x[i], may_flip ? 2 * fabs(x[i]) : 0);
        return size;
    }
    case GLSLstd450Reflect: {
        assay_real scale = multiply(exact(2), dot(y, x, size, width), width);
        for (unsigned i = 0; i < size; i++)
            results[i] = subtract(exact(x[i]), multiply(scale, exact(y[i]), width), width);
        return size;
    }
    case GLSLstd450Refract: refract(x, y, z[0], size, width, results); return size;
    case GLSLstd450Determinant:
        results[0] = determinant(x, size, (1u << size) - 1, (1u << size) - 1, width);
        return 1;
    case GLSLstd450MatrixInverse: invert(x, size, width, results); return size * size;
    default: return 0;
    }
}

assay_real assay_glsl_ldexp(double x, int64_t exponent, unsigned width) {
    int most = width == 16 ? 16 : width == 32 ? 128 : 1024;
    double value = ldexp(x, (int)(exponent > 4096 ? 4096 : exponent < -4096 ? -4096 : exponent));
    double rounded =
        assay_real_from_bits(assay_real_to_bits(value, width, SpvFPRoundingModeRTE), width);
    bool may_flush = exponent < 2 - most;
    return undefined_if(exponent > most || (isinf(rounded) && isfinite(x)),
                        within(value, may_flush ? fabs(value) : 0));
}

assay_real assay_glsl_frexp(double x, int32_t *exponent) {
    int found = 0;
    double significand = isfinite(x) ? frexp(x, &found) : x;
    *exponent = found;
    return undefined_if(!isfinite(x), exact(significand));
}

double assay_glsl_modf(double x, double *whole) { return modf(x, whole); }

unsigned assay_glsl_packed_count(uint32_t instruction) {
    switch (instruction) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackUnorm4x8: return 4;
    case GLSLstd450PackSnorm2x16:
    case GLSLstd450PackUnorm2x16:
    case GLSLstd450PackHalf2x16:
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackUnorm2x16:
    case GLSLstd450UnpackHalf2x16: return 2;
    default: return 0;
    }
}

assay_packed assay_glsl_pack(uint32_t instruction, const double *components) {
    bool is_signed =
        instruction == GLSLstd450PackSnorm4x8 || instruction == GLSLstd450PackSnorm2x16;
    unsigned count = assay_glsl_packed_count(instruction), field = count == 4 ? 8 : 16;
    uint32_t mask = (1u << field) - 1;
    assay_packed packed = {0};
    for (unsigned i = 0; i < count; i++) {
        uint32_t nearest, other;
        if (instruction == GLSLstd450PackHalf2x16) {
            nearest = (uint32_t)assay_real_to_bits(components[i], 16, SpvFPRoundingModeRTE);
            other = (uint32_t)assay_real_to_bits(components[i], 16, SpvFPRoundingModeRTZ);
        } else {
            double scaled =
                lesser(greater(components[i], is_signed ? -1 : 0), 1) * (mask >> is_signed);
            double whole = rintf((float)scaled), off = scaled - whole;
            bool near_tie = fabs(off) >= 0.5 - assay_real_ulp(scaled, 32);
            nearest = (uint32_t)(int32_t)whole;
            other = (uint32_t)(int32_t)(near_tie ? whole + copysign(1, off) : whole);
        }
        packed.bits |= (nearest & mask) << i * field;
        packed.other_bits |= (other & mask) << i * field;
        packed.undefined |= isnan(components[i]) != 0;
    }
    return packed;
}

void assay_glsl_unpack(uint32_t instruction, uint32_t bits, assay_real *components) {
    bool is_signed =
        instruction == GLSLstd450UnpackSnorm4x8 || instruction == GLSLstd450UnpackSnorm2x16;
    unsigned count = assay_glsl_packed_count(instruction), field = count == 4 ? 8 : 16;
    uint32_t mask = (1u << field) - 1;
    for (unsigned i = 0; i < count; i++) {
        uint32_t raw = bits >> i * field & mask;
        double number = is_signed && raw > mask / 2 ? (double)raw - mask - 1 : raw;
        components[i] = instruction == GLSLstd450UnpackHalf2x16
                            ? exact(assay_real_from_bits(raw, 16))
                            : within_ulps(greater(number / (mask >> is_signed), -1), 2.5, 32);
    }
}
