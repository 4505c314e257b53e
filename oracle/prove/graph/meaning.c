/* What each operation gives on numbers. Folding and sampling both come here. */
#include "graph.h"

#include <math.h>

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

enum { HALF_FRACTION_BITS = 10, HALF_LEAST_EXPONENT = -14, HALF_INFINITY = 0x7C00 };

static double real_of_half(uint64_t bits) {
    int exponent = (int)(bits >> HALF_FRACTION_BITS & 31);
    double fraction = (double)(bits & term_ones(HALF_FRACTION_BITS)), size;
    if (exponent == 31)
        size = fraction != 0 ? NAN : INFINITY;
    else if (exponent == 0)
        size = ldexp(fraction, HALF_LEAST_EXPONENT - HALF_FRACTION_BITS);
    else
        size = ldexp(fraction + (1 << HALF_FRACTION_BITS), exponent - 15 - HALF_FRACTION_BITS);
    return bits & term_sign_bit(16) ? -size : size;
}

static uint64_t half_of_real(double value) {
    uint64_t sign = signbit(value) ? term_sign_bit(16) : 0;
    double size = fabs(value);
    if (isnan(value)) return HALF_INFINITY | 1u << (HALF_FRACTION_BITS - 1);
    if (size >= 0x1p16) return sign | HALF_INFINITY;
    int exponent = size < 0x1p-14 ? HALF_LEAST_EXPONENT : ilogb(size);
    /* The leading bit, and a carry out of the fraction, add to the exponent. */
    uint64_t significand = (uint64_t)rint(ldexp(size, HALF_FRACTION_BITS - exponent));
    return sign |
           (((uint64_t)(exponent - HALF_LEAST_EXPONENT) << HALF_FRACTION_BITS) + significand);
}

double term_real_of_bits(uint64_t bits, unsigned width) {
    uint32_t word = (uint32_t)bits;
    float single;
    double value;
    memcpy(&single, &word, sizeof single);
    memcpy(&value, &bits, sizeof value);
    return width == 64 ? value : width == 32 ? single : real_of_half(bits);
}

uint64_t term_bits_of_real(double value, unsigned width) {
    float single = (float)value;
    uint32_t word;
    uint64_t bits;
    memcpy(&word, &single, sizeof word);
    memcpy(&bits, &value, sizeof bits);
    return width == 64 ? bits : width == 32 ? word : half_of_real(value);
}

static uint64_t signed_division(term_op op, int64_t x, int64_t y) {
    if (y == 0) return op != TERM_SDIV ? (uint64_t)x : x < 0 ? 1 : UINT64_MAX;
    if (y == -1) return op == TERM_SDIV ? 0 - (uint64_t)x : 0;
    if (op == TERM_SDIV) return (uint64_t)(x / y);
    int64_t rest = x % y;
    return (uint64_t)(op == TERM_SMOD && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest);
}

static uint64_t compute_unary(term_op op, unsigned width, uint64_t a) {
    uint64_t reversed = 0;
    switch (op) {
    case TERM_SIGN_EXTEND: return (uint64_t)term_signed(a, width);
    case TERM_BIT_COUNT: return (uint64_t)__builtin_popcountll(a);
    case TERM_LOWEST_BIT: return a ? (uint64_t)__builtin_ctzll(a) : UINT64_MAX;
    case TERM_HIGHEST_BIT: return a ? (uint64_t)(63 - __builtin_clzll(a)) : UINT64_MAX;
    case TERM_BIT_REVERSE:
        for (unsigned i = 0; i < width; i++) reversed = reversed << 1 | (a >> i & 1);
        return reversed;
    default: return a;
    }
}

static uint64_t compute_binary(term_op op, unsigned width, uint64_t a, uint64_t b) {
    int64_t x = term_signed(a, width), y = term_signed(b, width);
    switch (op) {
    case TERM_UDIV: return b ? a / b : UINT64_MAX;
    case TERM_UMOD: return b ? a % b : a;
    case TERM_AND: return a & b;
    case TERM_OR: return a | b;
    case TERM_XOR: return a ^ b;
    case TERM_SHL: return b < width ? a << b : 0;
    case TERM_SHR: return b < width ? a >> b : 0;
    case TERM_SAR: return (uint64_t)(x >> ASSAY_MIN(b, width - 1));
    case TERM_UMUL_HIGH: return (uint64_t)((unsigned_wide)a * b >> width);
    case TERM_SMUL_HIGH: return (uint64_t)((wide)x * y >> width);
    case TERM_EQUAL: return a == b;
    case TERM_ULESS: return a < b;
    case TERM_SLESS: return x < y;
    default: return signed_division(op, x, y);
    }
}

bool term_compute_function(uint32_t instruction, double x, double y, double *result) {
    static double (*const functions[])(double) = {
        [GLSLstd450RoundEven] = rint, [GLSLstd450Trunc] = trunc, [GLSLstd450Floor] = floor,
        [GLSLstd450Ceil] = ceil,      [GLSLstd450Sin] = sin,     [GLSLstd450Cos] = cos,
        [GLSLstd450Tan] = tan,        [GLSLstd450Asin] = asin,   [GLSLstd450Acos] = acos,
        [GLSLstd450Atan] = atan,      [GLSLstd450Sinh] = sinh,   [GLSLstd450Cosh] = cosh,
        [GLSLstd450Tanh] = tanh,      [GLSLstd450Asinh] = asinh, [GLSLstd450Acosh] = acosh,
        [GLSLstd450Atanh] = atanh,    [GLSLstd450Exp] = exp,     [GLSLstd450Log] = log,
        [GLSLstd450Exp2] = exp2,      [GLSLstd450Log2] = log2,   [GLSLstd450Sqrt] = sqrt};
    switch (instruction) {
    case GLSLstd450Atan2: *result = atan2(x, y); return true;
    case GLSLstd450Pow: *result = pow(x, y); return true;
    case GLSLstd450InverseSqrt: *result = 1 / sqrt(x); return true;
    case GLSLstd450FSign: *result = (x > 0) - (x < 0); return true;
    default:
        if (instruction >= ASSAY_COUNT(functions) || !functions[instruction]) return false;
        *result = functions[instruction](x);
        return true;
    }
}

static double lesser(double x, double y) {
    return isnan(x) || y < x || (y == x && signbit(y)) ? y : x;
}

/* Rounds once: a 64-bit integer has more bits than a double. */
static uint64_t from_integer(uint64_t size, bool negative, unsigned width) {
    double value = width == 32 ? (double)(float)size : (double)size;
    return term_bits_of_real(negative ? -value : value, width);
}

static uint64_t to_integer(double x, bool is_signed) {
    if (is_signed) return x >= -0x1p63 && x < 0x1p63 ? (uint64_t)(int64_t)x : 0;
    return x > -1 && x < 0x1p64 ? (uint64_t)x : 0;
}

static uint64_t compute_float(term_op op, unsigned width, unsigned from, uint64_t payload,
                              const uint64_t *args) {
    bool negative = args[0] & term_sign_bit(from);
    if (op == TERM_FROM_UNSIGNED) return from_integer(args[0], false, width);
    if (op == TERM_FROM_SIGNED)
        return from_integer(negative ? (0 - args[0]) & term_ones(from) : args[0], negative, width);
    double x = term_real_of_bits(args[0], from), y = term_real_of_bits(args[1], from), result;
    switch (op) {
    case TERM_FNEGATE: return args[0] ^ term_sign_bit(width);
    case TERM_FABS: return args[0] & ~term_sign_bit(width);
    case TERM_TO_SIGNED:
    case TERM_TO_UNSIGNED: return to_integer(x, op == TERM_TO_SIGNED);
    case TERM_FLESS: return x < y;
    case TERM_FAT_MOST: return x <= y;
    case TERM_FEQUAL: return x == y;
    case TERM_FUNEQUAL: return x < y || x > y;
    case TERM_IS_NAN: return isnan(x) != 0;
    case TERM_IS_INFINITE: return isinf(x) != 0;
    case TERM_FADD: result = x + y; break;
    case TERM_FMUL: result = x * y; break;
    case TERM_FDIV: result = x / y; break;
    case TERM_FMIN: result = lesser(x, y); break;
    case TERM_FMAX: result = -lesser(-x, -y); break;
    case TERM_FUNCTION:
        if (!term_compute_function(payload >> FLOAT_FUNCTION_SHIFT, x, y, &result)) result = x;
        break;
    default: result = x;
    }
    return term_bits_of_real(result, width);
}

uint64_t term_compute(term_op op, unsigned width, unsigned from, uint64_t payload,
                      const uint64_t *args) {
    uint64_t result;
    if (term_is_float_op(op))
        result = compute_float(op, width, from, payload, args);
    else if (op >= TERM_RESIZE && op <= TERM_HIGHEST_BIT)
        result = compute_unary(op, from, args[0]);
    else
        result = compute_binary(op, from, args[0], args[1]);
    return result & term_ones(width);
}

/* Flattened, so that each of the common operations gets a loop without the choice in it. */
__attribute__((flatten)) void term_compute_batch(const term_node *node, unsigned from,
                                                 const uint64_t *restrict a,
                                                 const uint64_t *restrict b,
                                                 uint64_t *restrict results) {
    const unsigned width = node->width;
    const uint64_t payload = node->payload;
#define FOR_ALL(op)                                                                                \
    for (unsigned i = 0; i < TERM_BATCH; i++)                                                      \
    results[i] = term_compute(op, width, from, payload, (const uint64_t[]){a[i], b[i]})
#define CASE(op)                                                                                   \
    case op: FOR_ALL(op); break
    switch (node->op) {
        CASE(TERM_UDIV);
        CASE(TERM_UMOD);
        CASE(TERM_SDIV);
        CASE(TERM_SREM);
        CASE(TERM_SMOD);
        CASE(TERM_AND);
        CASE(TERM_SHL);
        CASE(TERM_RESIZE);
        CASE(TERM_SIGN_EXTEND);
        CASE(TERM_EQUAL);
        CASE(TERM_ULESS);
        CASE(TERM_FLESS);
        CASE(TERM_FAT_MOST);
        CASE(TERM_IS_NAN);
    default: FOR_ALL(node->op);
    }
}
