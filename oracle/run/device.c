/* The liberties that Vulkan gives a device with floats. Every float operation reads its operands
 * and rounds its result here, so one seed stands for one device. */
#include "machine.h"

#include <math.h>

/* RelaxedPrecision promises no more than the precision of 16 bits, and this range. */
static const double relaxed_range = 0x1p14;

static double least_normal(unsigned width) {
    return width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022;
}

/* Another grouping of a product with such a factor, or of two such terms, could overflow. */
static bool is_huge(double value, unsigned width) {
    return fabs(value) > (width == 16 ? 0x1p10 : width == 32 ? 0x1p60 : 0x1p500);
}

static bool is_comparison(const interp_op *op) {
    return op->code == OP_COMPARE_FLOAT || op->code == OP_COMPARE_WIDE;
}

static bool is_glsl(const interp_op *op) {
    if (op->code == OP_FLOAT_VECTOR) return true;
    uint32_t instruction = op->sub - GLSL_BASE;
    return op->code == OP_FLOAT && op->sub >= GLSL_BASE && instruction != GLSLstd450NMin &&
           instruction != GLSLstd450NMax && instruction != GLSLstd450NClamp;
}

/* Whether the instruction stands for a formula whose inner products may overflow. */
static bool is_formula(const interp_op *op) {
    if (op->code == OP_FLOAT_VECTOR) return !assay_glsl_packed_count(op->sub);
    return op->code == OP_FLOAT &&
           (op->sub == GLSL_BASE + GLSLstd450FMix || op->sub == GLSL_BASE + GLSLstd450Fma ||
            op->sub == GLSL_BASE + GLSLstd450SmoothStep);
}

/* Whether it treats an infinity as it would a huge number, so that no rewrite gains by assuming
 * that there is none. A running maximum starts at one. */
static bool passes_infinity(const interp_op *op) {
    if (op->code == OP_FLOAT_VECTOR) return false;
    switch (op->sub) {
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFNegate:
    case SpvOpFConvert:
    case GLSL_BASE + GLSLstd450FMin:
    case GLSL_BASE + GLSLstd450FMax:
    case GLSL_BASE + GLSLstd450NMin:
    case GLSL_BASE + GLSLstd450NMax: return true;
    default: return is_comparison(op);
    }
}

static bool is_exponential(const interp_op *op) {
    return op->sub == GLSL_BASE + GLSLstd450Exp || op->sub == GLSL_BASE + GLSLstd450Exp2;
}

bool interp_keeps_special(const machine *m, const interp_op *op, unsigned width) {
    if (is_glsl(op) || op->flags & LOSE_SPECIAL) return false;
    return op->flags & KEEP_SPECIAL || m->entry->floats.keep_special & width;
}

static bool is_precise(const machine *m, const interp_op *op) {
    return op->flags & PRECISE ||
           (m->entry->floats.precise & op->bits && !(op->flags & NOT_PRECISE));
}

static bool is_relaxed(const machine *m, const interp_op *op) {
    return op->flags & RELAXED && m->device.errs && !m->device.least_erring_width;
}

unsigned interp_rounding(const machine *m, const interp_op *op, unsigned width) {
    if (op->code == OP_FLOAT && op->mode) return op->mode - 1u;
    return m->entry->floats.toward_zero & width ? SpvFPRoundingModeRTZ : SpvFPRoundingModeRTE;
}

bool interp_takes_other(machine *m) { return m->device.errs && assay_random(&m->choices) & 1; }

/* Errors drawn at random would never hit a tie. But if they have put a test on both sides of it,
 * some error between them does. A device that has hit one goes on hitting it, as a loop needs. */
bool interp_is_tie(machine *m, const interp_op *op, unsigned lane, double difference) {
    enum { INVOCATION_BITS = 20, COUNT_BITS = 17, AS_NEAR = 8 };
    interp_sides *known = m->device.sides;
    if (!known) return false;
    uint64_t site = (uint64_t)op->inst << INVOCATION_BITS | interp_invocation(m, lane);
    uint64_t earlier = (*assay_map_at(m->scratch, &m->tests, site))++;
    uint64_t test = site << COUNT_BITS | (earlier & interp_ones(COUNT_BITS));
    uint64_t *sides = assay_map_at(known->arena, &known->by_test, test);
    *sides |= interp_real_relation(difference, 0) & (LESS | GREATER);
    if (fabs(difference) < AS_NEAR * interp_float((uint32_t)assay_map_get(&m->ties, site)))
        return true;
    if (*sides != (LESS | GREATER) || !interp_takes_other(m)) return false;
    *assay_map_at(m->scratch, &m->ties, site) = interp_float_bits((float)fabs(difference));
    return true;
}

static double flushed(machine *m, double value, unsigned width) {
    if (value == 0 || !(fabs(value) < least_normal(width))) return value;
    bool is_open = m->device.errs && !(m->entry->floats.keep_denormals & width);
    bool flushes = is_open ? interp_takes_other(m) : m->entry->floats.flush_denormals & width;
    return flushes ? copysign(0, value) : value;
}

static bool is_doubtful_operand(const machine *m, const interp_op *op, double value,
                                unsigned width) {
    if (is_relaxed(m, op) && fabs(value) > relaxed_range) return true;
    if (fabs(value) <= 1) return false;
    if (is_huge(value, width) && is_formula(op)) return true;
    if (isfinite(value) || interp_keeps_special(m, op, width)) return false;
    return isnan(value) || !(passes_infinity(op) || is_exponential(op));
}

double interp_real(machine *m, const interp_op *op, uint64_t bits, unsigned width, unsigned lane,
                   uint64_t *undefined) {
    double value = width == 32 ? interp_float(bits) : assay_real_from_bits(bits, width);
    if (!m->slow_floats) return value;
    if (isnan(value)) m->last_nan = bits;
    if (interp_doubts_values(m) && is_doubtful_operand(m, op, value, width))
        *undefined |= 1ull << lane;
    if (is_relaxed(m, op)) width = 16;
    if (value != 0) return flushed(m, value, width);
    if (!m->device.errs || interp_keeps_special(m, op, width)) return value;
    m->report->ignored_sign |= signbit(value) != 0;
    return interp_takes_other(m) ? -value : value;
}

/* What nearly cancels may do so wholly, and a shader has many ways to depend on that. */
static bool may_vanish(machine *m, const interp_op *op, unsigned lane, assay_real real) {
    enum { INHERITED_ERRORS = 64 };
    double size = fabs(real.value);
    if (!m->device.sides || size == 0 || size > INHERITED_ERRORS * real.error) return false;
    return interp_is_tie(m, op, lane, real.value) || (size <= real.error && interp_takes_other(m));
}

static double strayed(machine *m, const interp_op *op, assay_real real, unsigned width,
                      unsigned lane) {
    uint64_t random = assay_random(&m->choices);
    if (real.value == 0 && random & 2 && !interp_keeps_special(m, op, width))
        real.value = -real.value;
    bool relaxed = is_relaxed(m, op);
    unsigned precision = relaxed ? 16 : width;
    if (!m->report->narrowest || precision < m->report->narrowest) m->report->narrowest = precision;
    if (width < m->device.least_erring_width) return real.value;
    if (relaxed && real.error > 0) real.error += fmax(fabs(real.value) * 0x1p-10, 0x1p-24);
    if (!(real.error > 0) || !isfinite(real.value)) return real.value;
    if (fabs(real.value) < least_normal(width) && !(m->entry->floats.keep_denormals & width))
        real.error = fmax(real.error, least_normal(width));
    if (may_vanish(m, op, lane, real)) return copysign(0, real.value);
    if (m->device.most_error > 0) real.error = fmin(real.error, m->device.most_error);
    /* From once to twice the bound: never so little that rounding would undo it. */
    double amount = real.error * (1 + (double)(random >> 40) * 0x1p-24);
    return random & 1 ? real.value + amount : real.value - amount;
}

static bool is_doubtful_result(const machine *m, const interp_op *op, assay_real real,
                               uint64_t bits, unsigned width) {
    if (isinf(real.error) || (is_relaxed(m, op) && fabs(real.value) > relaxed_range)) return true;
    if (isfinite(assay_real_from_bits(bits, width)) || interp_keeps_special(m, op, width))
        return false;
    return !isinf(real.value) || !passes_infinity(op);
}

/* Random bits would never be an operand's, which is what most hardware gives, with either sign. */
static uint64_t any_nan(machine *m, uint64_t quiet, unsigned width) {
    uint64_t random = assay_random(&m->choices), sign = 1ull << (width - 1);
    bool passes_on = m->device.seed & 2 && m->last_nan <= interp_ones(width) &&
                     isnan(assay_real_from_bits(m->last_nan, width));
    return passes_on ? m->last_nan ^ (random & sign) : quiet | (random & interp_ones(width));
}

uint64_t interp_round(machine *m, const interp_op *op, assay_real real, unsigned width,
                      unsigned lane, uint64_t *undefined) {
    *undefined |= (uint64_t)real.undefined << lane;
    if (!m->slow_floats && width == 32 && !op->mode)
        return isnan(real.value) ? 0x7FC00000 : interp_float_bits((float)real.value);
    double value = m->device.errs ? strayed(m, op, real, width, lane) : real.value;
    uint64_t bits =
        assay_real_to_bits(flushed(m, value, width), width, interp_rounding(m, op, width));
    if (interp_doubts_values(m) && is_doubtful_result(m, op, real, bits, width))
        *undefined |= 1ull << lane;
    return m->device.doubts && isnan(value) ? any_nan(m, bits, width) : bits;
}

/* Sums and products of such numbers come out exact however they are grouped, so ties stay ties. */
static bool is_short(double value, unsigned width) {
    double scaled = value * (width == 16 ? 4 : 256);
    return fabs(value) <= (width == 16 ? 64 : 4096) && scaled == (int32_t)scaled;
}

/* How far another grouping, or the other rounding, may put the result. */
static double error_of(const machine *m, const interp_op *op, double x, double y, double result) {
    unsigned width = op->bits;
    if (op->sub == SpvOpFDiv) return x == 0 ? 0 : 2.5 * assay_real_ulp(result, width);
    bool multiplies = op->sub == SpvOpFMul;
    bool doubles = op->sub == SpvOpFAdd && x == y && !is_relaxed(m, op);
    unsigned precision = is_relaxed(m, op) ? 16 : width;
    if (is_precise(m, op) || doubles || (multiplies && (x == 0 || y == 0)) ||
        (is_short(x, precision) && is_short(y, precision) && is_short(result, precision)))
        return 0;
    double largest = fmax(fmax(fabs(x), fabs(y)), fabs(result));
    return assay_real_ulp(multiplies ? result : largest,
                          largest <= relaxed_range ? precision : width);
}

static bool may_overflow(const machine *m, const interp_op *op, double x, double y, double result) {
    unsigned width = op->bits;
    bool is_finite = isfinite(x) && isfinite(y);
    if (!isfinite(result) && interp_keeps_special(m, op, width)) return false;
    if (is_finite && isinf(result)) return true;
    if (is_precise(m, op) || (!is_finite && interp_keeps_special(m, op, width))) return false;
    if (passes_infinity(op)) return is_huge(x, width) && is_huge(y, width);
    return is_huge(x, width) || is_huge(y, width) || is_huge(result, width);
}

uint64_t interp_arithmetic(machine *m, const interp_op *op, double x, double y, unsigned lane,
                           uint64_t *undefined) {
    unsigned width = op->bits;
    uint64_t bits = assay_real_arithmetic(op->sub, x, y, width, interp_rounding(m, op, width));
    if (!m->slow_floats) return bits;
    ++*(is_precise(m, op) ? &m->report->precise_count : &m->report->loose_count);
    double result = assay_real_from_bits(bits, width);
    assay_real real = {result, m->device.errs ? error_of(m, op, x, y, result) : 0,
                       interp_doubts_values(m) && may_overflow(m, op, x, y, result)};
    return interp_round(m, op, real, width, lane, undefined);
}

unsigned interp_compare_reals(machine *m, const interp_op *op, double x, double y, unsigned lane,
                              uint64_t *undefined) {
    unsigned width = op->a_bits;
    if (interp_doubts_values(m) && (isinf(x) || isinf(y)) && is_huge(x, width) &&
        is_huge(y, width) && !interp_keeps_special(m, op, width))
        *undefined |= 1ull << lane;
    if (interp_tests_equality(op) && interp_is_tie(m, op, lane, x - y)) return EQUAL;
    return interp_real_relation(x, y);
}
