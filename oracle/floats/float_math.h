/* The interpreter's scalar float arithmetic, as pure functions that give the same bits on every
 * host. A float of `width` 16, 32 or 64 travels as its bits in a uint64_t, or as a double, which
 * holds each of them exactly. Every NaN that is computed is the positive quiet one. */
#ifndef ASSAY_FLOAT_MATH_H
#define ASSAY_FLOAT_MATH_H

#include <assay/unstable/spirv.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* ---- Formats and rounding. A `mode` is an SpvFPRoundingMode..., of which RTE is 0. ---- */

static inline double assay_real_of_half(uint32_t bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? fraction * 0x1p-24
                                  : (1024 + fraction) * 0x1p-25 * (1u << exponent);
    return bits & 0x8000 ? -size : size;
}
double assay_real_from_bits(uint64_t bits, unsigned width);
uint64_t assay_real_to_bits(double value, unsigned width, unsigned mode);
uint64_t assay_real_from_unsigned(uint64_t value, unsigned width, unsigned mode);
uint64_t assay_real_from_signed(int64_t value, unsigned width, unsigned mode);
/* Truncates. False, which is undefined behaviour, if the integer type cannot hold the result. */
bool assay_real_to_integer(double value, unsigned integer_width, bool is_signed, uint64_t *bits);

/* The distance between floats of this width around the value. */
double assay_real_ulp(double value, unsigned width);
/* OpQuantizeToF16 of 32 bits. What is too small for a normal half becomes zero. */
uint32_t assay_real_quantize(uint32_t bits);

/* OpFAdd, OpFSub, OpFMul or OpFDiv, rounded once by RTE or RTZ. */
uint64_t assay_real_arithmetic(uint32_t opcode, double a, double b, unsigned width, unsigned mode);

/* ---- Operations that Vulkan lets be inexact. ---- */

typedef struct assay_real {
    double value;   /* not yet rounded: give it to assay_real_to_bits */
    double error;   /* how far from it a device may be, as an absolute amount; 0 if exact */
    bool undefined; /* then `value` is only what IEEE 754 would give */
} assay_real;

/* OpFRem or OpFMod. */
assay_real assay_real_remainder(uint32_t opcode, double x, double y, unsigned width);

/* The number of operands of a GLSL.std.450 instruction that takes and gives floats, component by
 * component (Round to InverseSqrt, F and N min, max and clamp, FMix, Step, SmoothStep, Fma), and 0
 * for any other. */
unsigned assay_glsl_scalar_arity(uint32_t instruction);
/* Operands past the arity are ignored. */
assay_real assay_glsl_scalar(uint32_t instruction, unsigned width, double x, double y, double z);

/* Length, Distance, Cross, Normalize, FaceForward, Reflect and Refract (whose eta is z[0]) of
 * vectors of `size` components; Determinant and MatrixInverse of `size` columns, one after the
 * other in x. Returns how many results it wrote, at most 16; 0 for any other instruction. */
unsigned assay_glsl_vector(uint32_t instruction, unsigned width, unsigned size, const double *x,
                           const double *y, const double *z, assay_real *results);

assay_real assay_glsl_ldexp(double x, int64_t exponent, unsigned width);
/* Returns the significand. Where that is undefined, so is the exponent. */
assay_real assay_glsl_frexp(double x, int32_t *exponent);
/* Returns the fraction. */
double assay_glsl_modf(double x, double *whole);

/* Pack or Unpack of Snorm4x8, Unorm4x8, Snorm2x16, Unorm2x16 and Half2x16: 4 or 2; else 0. */
unsigned assay_glsl_packed_count(uint32_t instruction);
typedef struct assay_packed {
    uint32_t bits;
    uint32_t other_bits; /* what a device that rounds the other way may give; often the same */
    bool undefined;
} assay_packed;
assay_packed assay_glsl_pack(uint32_t instruction, const double *components);
void assay_glsl_unpack(uint32_t instruction, uint32_t bits, assay_real *components);

/* ---- Elementary functions, good to about 2^-48. Angles must fit a 32-bit float. ---- */

double assay_real_exp(double x);
double assay_real_exp2(double x);
double assay_real_expm1(double x);
double assay_real_log(double x);
double assay_real_log2(double x);
double assay_real_log1p(double x);
void assay_real_sincos(double x, double *sine, double *cosine);
double assay_real_atan2(double y, double x);

#endif
