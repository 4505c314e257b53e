/* Folds float instructions. All is computed in double precision and rounded once; for the basic
 * operations on narrower floats, that gives the correctly rounded result. */
#include "value.h"

#include <math.h>

/* The helpers below return NaN for what must not be folded. */

static double minimum(double a, double b) {
    if (a == b) return !signbit(a) == !signbit(b) ? a : NAN;
    return a < b ? a : b < a ? b : NAN;
}
static double maximum(double a, double b) { return -minimum(-a, -b); }
static double number_or(double a, double b) { return isnan(a) ? b : a; }

static double round_to_even(double x) {
    double low = floor(x), rest = x - low;
    bool up = rest > 0.5 || (rest == 0.5 && fmod(low, 2) != 0);
    return copysign(up ? low + 1 : low, x);
}
static double round_unless_tied(double x) { return x - floor(x) == 0.5 ? NAN : round_to_even(x); }

static double sum(evaluation *e, double a, double b) {
    double total = a + b;
    if (total - a != b || total - b != a) e->assumed |= ASSAY_FP_NEAREST;
    return total;
}

/* Notes a rounding unless a * b is exactly `product`. */
static void check_product(evaluation *e, double a, double b, double product) {
    bool tiny = fabs(product) < 0x1p-900 && a != 0 && b != 0;
    if (tiny || fma(a, b, -product) != 0) e->assumed |= ASSAY_FP_NEAREST;
}

static double scale(evaluation *e, double x, double exponent) {
    uint32_t width = e->result.shape.width;
    if (fabs(exponent) > (width == 16 ? 14 : width == 32 ? 126 : 1022)) return NAN;
    double factor = ldexp(1, (int)exponent);
    check_product(e, x, factor, x * factor);
    return isinf(assay_float_from_bits(assay_float_to_bits(x * factor, width), width)) ? NAN
                                                                                       : x * factor;
}

static double quantize(evaluation *e, double x) {
    double half = assay_float_from_bits(assay_float_to_bits(x, 16), 16);
    if (half != x) e->assumed |= ASSAY_FP_NEAREST;
    if (x == 0 || fabs(x) >= 0x1p-14) return half;
    e->assumed |= ASSAY_FP_ZERO_SIGN_FREE;
    return fabs(half) < 0x1p-14 ? copysign(0, x) : NAN;
}

/* The operations that have one right answer. False for the others. */
static bool exact_lane(evaluation *e, double a, double b, double c, double *out) {
    switch (e->operation) {
    case SpvOpFNegate: *out = -a; break;
    case SpvOpFAdd: *out = sum(e, a, b); break;
    case SpvOpFSub: *out = sum(e, a, -b); break;
    case SpvOpFMul:
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: check_product(e, a, b, *out = a * b); break;
    case SpvOpFDiv: check_product(e, *out = b == 0 ? NAN : a / b, b, a); break;
    case GLSL(Sqrt):
        *out = a < 0 ? NAN : sqrt(a);
        check_product(e, *out, *out, a);
        break;
    case SpvOpFConvert: *out = a; break;
    case SpvOpQuantizeToF16: *out = quantize(e, a); break;
    case GLSL(Round): *out = round_unless_tied(a); break;
    case GLSL(RoundEven): *out = round_to_even(a); break;
    case GLSL(Trunc): *out = trunc(a); break;
    case GLSL(Floor): *out = floor(a); break;
    case GLSL(Ceil): *out = ceil(a); break;
    case GLSL(Fract): *out = sum(e, a, -floor(a)); break;
    case GLSL(FAbs): *out = fabs(a); break;
    case GLSL(FSign):
        *out = isnan(a) || (a == 0 && signbit(a)) ? NAN : (double)(a > 0) - (a < 0);
        break;
    case GLSL(FMin): *out = minimum(a, b); break;
    case GLSL(FMax): *out = maximum(a, b); break;
    case GLSL(NMin): *out = minimum(number_or(a, b), number_or(b, a)); break;
    case GLSL(NMax): *out = maximum(number_or(a, b), number_or(b, a)); break;
    case GLSL(FClamp): *out = b <= c ? minimum(maximum(a, b), c) : NAN; break;
    case GLSL(NClamp): *out = b <= c ? minimum(maximum(number_or(a, b), b), c) : NAN; break;
    case GLSL(Step): *out = b < a ? 0 : b >= a ? 1 : NAN; break;
    case GLSL(Ldexp): *out = scale(e, a, b); break;
    default: return false;
    }
    return true;
}

static double approximate_lane(const evaluation *e, double a, double b, double c) {
    switch (e->operation) {
    case SpvOpFRem: return b == 0 ? NAN : fmod(a, b);
    case SpvOpFMod: {
        double rest = b == 0 ? NAN : fmod(a, b);
        return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case GLSL(InverseSqrt): return a > 0 ? 1 / sqrt(a) : NAN;
    case GLSL(Fma): return fma(a, b, c);
    case GLSL(FMix): return a * (1 - c) + b * c;
    case GLSL(SmoothStep): {
        if (a >= b) return NAN;
        double t = c <= a ? 0 : c >= b ? 1 : (c - a) / (b - a);
        return t * t * (3 - 2 * t);
    }
    default: return e->result.shape.width <= 32 ? assay_elementary(e->operation, a, b) : NAN;
    }
}

static bool store(evaluation *e, uint32_t lane, double value) {
    uint32_t width = e->result.shape.width;
    uint64_t bits = assay_float_to_bits(value, width);
    double stored = assay_float_from_bits(bits, width);
    if (stored != value) e->assumed |= ASSAY_FP_NEAREST;
    /* A result may be flushed before it is rounded up to the least normal number. */
    if (assay_float_is_denormal(bits, width) ||
        (stored != value && assay_float_is_denormal(bits - 1, width)))
        e->assumed |= ASSAY_FP_FLUSH_OPTIONAL;
    e->result.lanes[lane] = bits;
    return e->assumed & ASSAY_FP_APPROXIMATE ? isfinite(stored) : !isnan(value);
}

static bool compare(uint32_t operation, double a, double b, uint64_t *result) {
    bool unordered = isnan(a) || isnan(b);
    switch (operation) {
    case SpvOpIsNan: *result = isnan(a) != 0; break;
    case SpvOpIsInf: *result = isinf(a) != 0; break;
    case SpvOpIsFinite: *result = isfinite(a) != 0; break;
    case SpvOpOrdered: *result = !unordered; break;
    case SpvOpUnordered: *result = unordered; break;
    case SpvOpFOrdEqual: *result = a == b; break;
    case SpvOpFUnordEqual: *result = unordered || a == b; break;
    case SpvOpLessOrGreater:
    case SpvOpFOrdNotEqual: *result = !unordered && a != b; break;
    case SpvOpFUnordNotEqual: *result = a != b; break;
    case SpvOpFOrdLessThan: *result = a < b; break;
    case SpvOpFUnordLessThan: *result = unordered || a < b; break;
    case SpvOpFOrdGreaterThan: *result = a > b; break;
    case SpvOpFUnordGreaterThan: *result = unordered || a > b; break;
    case SpvOpFOrdLessThanEqual: *result = a <= b; break;
    case SpvOpFUnordLessThanEqual: *result = unordered || a <= b; break;
    case SpvOpFOrdGreaterThanEqual: *result = a >= b; break;
    case SpvOpFUnordGreaterThanEqual: *result = unordered || a >= b; break;
    default: return false;
    }
    return true;
}

static bool float_to_integer(const evaluation *e, double value, uint64_t *result) {
    uint32_t width = e->result.shape.width;
    bool is_signed = e->operation == SpvOpConvertFToS;
    double whole = trunc(value), limit = ldexp(1, (int)width - is_signed);
    if (!(whole < limit && whole >= (is_signed ? -limit : 0))) return false;
    *result = (is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole) & assay_width_mask(width);
    return true;
}

static double integer_to_float(evaluation *e, uint64_t bits) {
    int64_t value = assay_sign_extend(bits, e->arguments[0]->shape.width);
    bool negative = e->operation == SpvOpConvertSToF && value < 0;
    uint64_t size = negative ? 0 - (uint64_t)value : bits;
    if (size >> 53) {
        if (size & 0x7FF) e->assumed |= ASSAY_FP_NEAREST;
        /* A sticky bit keeps the rounding to a narrower float the only one. */
        if (e->result.shape.width < 64 && (size & 0x7FF)) size = (size & ~0x7FFull) | 0x800;
    }
    double rounded = (double)(size >> 32) * 0x1p32 + (double)(size & UINT32_MAX);
    return negative ? -rounded : rounded;
}

static bool is_snorm(uint32_t operation) {
    return operation == GLSL(PackSnorm4x8) || operation == GLSL(PackSnorm2x16) ||
           operation == GLSL(UnpackSnorm4x8) || operation == GLSL(UnpackSnorm2x16);
}

static bool pack(evaluation *e, const double *in) {
    uint32_t lanes = e->arguments[0]->shape.lanes, width = 32 / lanes;
    bool snorm = is_snorm(e->operation);
    e->result.lanes[0] = 0;
    for (uint32_t i = 0; i < lanes; i++) {
        uint64_t field;
        if (isnan(in[i])) return false;
        if (e->operation == GLSL(PackHalf2x16)) {
            field = assay_float_to_bits(in[i], 16);
            if (assay_float_from_bits(field, 16) != in[i]) e->assumed |= ASSAY_FP_NEAREST;
            if (in[i] != 0 && fabs(in[i]) < 0x1p-14) return false;
        } else {
            double low = snorm ? -1 : 0, clamped = ASSAY_MIN(ASSAY_MAX(in[i], low), 1);
            double scaled = clamped * (double)assay_width_mask(width - snorm);
            double whole = round_unless_tied(scaled);
            if (whole != round_unless_tied((float)scaled)) return false;
            field = (uint64_t)(int64_t)whole & assay_width_mask(width);
        }
        e->result.lanes[0] |= field << i * width;
    }
    return true;
}

static bool unpack(evaluation *e) {
    uint32_t lanes = e->result.shape.lanes, width = 32 / lanes;
    bool snorm = is_snorm(e->operation);
    for (uint32_t i = 0; i < lanes; i++) {
        uint64_t field = e->arguments[0]->lanes[0] >> i * width & assay_width_mask(width);
        double value = snorm ? (double)assay_sign_extend(field, width) : (double)field;
        value = ASSAY_MAX(value / (double)assay_width_mask(width - snorm), -1);
        if (e->operation == GLSL(UnpackHalf2x16)) {
            if (assay_float_is_denormal(field, 16)) return false;
            value = assay_float_from_bits(field, 16);
        }
        if (!store(e, i, value)) return false;
    }
    return true;
}

static void transpose(evaluation *e) {
    const constant *from = e->arguments[0];
    uint32_t columns = from->shape.columns, rows = from->shape.lanes / columns;
    for (uint32_t i = 0; i < from->shape.lanes; i++)
        e->result.lanes[i % rows * columns + i / rows] = from->lanes[i];
}

/* False if some argument is not finite. */
static bool decode(evaluation *e, double in[][MAX_LANES]) {
    bool finite = true;
    for (uint32_t i = 0; i < e->count; i++) {
        value_shape shape = e->arguments[i]->shape;
        for (uint32_t lane = 0; lane < ASSAY_MAX(shape.lanes, e->result.shape.lanes); lane++) {
            if (shape.lanes > 1 && lane >= shape.lanes) break;
            uint64_t bits = lane_of(e->arguments[i], lane);
            if (shape.class != ASSAY_SCALAR_FLOAT) {
                in[i][lane] = (double)assay_sign_extend(bits, shape.width);
                continue;
            }
            in[i][lane] = assay_float_from_bits(bits, shape.width);
            finite = finite && isfinite(in[i][lane]);
            if (assay_float_is_denormal(bits, shape.width)) e->assumed |= ASSAY_FP_FLUSH_OPTIONAL;
        }
    }
    return finite;
}

static bool fold_lane(evaluation *e, double in[][MAX_LANES], uint32_t lane, bool finite) {
    double a = in[0][lane], b = in[1][lane], c = in[2][lane], value;
    uint64_t *result = &e->result.lanes[lane];
    if (e->result.shape.class == ASSAY_SCALAR_BOOL) return compare(e->operation, a, b, result);
    if (e->operation == SpvOpConvertFToS || e->operation == SpvOpConvertFToU)
        return float_to_integer(e, a, result);
    if (e->result.shape.class != ASSAY_SCALAR_FLOAT) return false;
    if (e->operation == SpvOpConvertSToF || e->operation == SpvOpConvertUToF)
        return store(e, lane, integer_to_float(e, lane_of(e->arguments[0], lane)));
    if (exact_lane(e, a, b, c, &value)) return store(e, lane, value);
    e->assumed |= ASSAY_FP_APPROXIMATE;
    return finite && store(e, lane, approximate_lane(e, a, b, c));
}

bool assay_evaluate_floats(evaluation *e) {
    if (e->operation == SpvOpTranspose) {
        transpose(e);
        return true;
    }
    double in[MAX_ARGUMENTS][MAX_LANES] = {{0}}, out[MAX_LANES] = {0};
    bool finite = decode(e, in);
    if (e->operation >= GLSL(PackSnorm4x8) && e->operation <= GLSL(PackHalf2x16))
        return pack(e, in[0]);
    if (e->operation >= GLSL(UnpackSnorm2x16) && e->operation <= GLSL(UnpackUnorm4x8))
        return unpack(e);
    bool mixes_lanes = assay_evaluate_geometry(e, in, out);
    if (mixes_lanes) e->assumed |= ASSAY_FP_APPROXIMATE;
    for (uint32_t lane = 0; lane < e->result.shape.lanes; lane++)
        if (mixes_lanes ? !finite || !store(e, lane, out[lane]) : !fold_lane(e, in, lane, finite))
            return false;
    return true;
}
