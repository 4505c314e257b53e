/* Float operations lane by lane: other widths and rounding modes, the built-in functions, and the
 * judge's nudged runs, where each result strays as far as Vulkan lets a device. */
#include "machine.h"

#include <math.h>

static double least_normal(unsigned width) {
    return width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1022;
}

static bool is_glsl(const interp_op *op) {
    if (op->code == OP_FLOAT_VECTOR) return true;
    uint32_t instruction = op->sub - GLSL_BASE;
    return op->code == OP_FLOAT && op->sub >= GLSL_BASE && instruction != GLSLstd450NMin &&
           instruction != GLSLstd450NMax && instruction != GLSLstd450NClamp;
}

bool interp_keeps_special(const machine *m, const interp_op *op, unsigned width) {
    if (is_glsl(op) || op->flags & LOSE_SPECIAL) return false;
    return op->flags & KEEP_SPECIAL || m->entry->floats.keep_special & width;
}

static bool is_precise(const machine *m, const interp_op *op) {
    return op->flags & PRECISE ||
           (m->entry->floats.precise & op->bits && !(op->flags & NOT_PRECISE));
}

static unsigned rounding(const machine *m, const interp_op *op, unsigned width) {
    bool converts = op->code == OP_FLOAT && op->mode;
    return converts                               ? op->mode - 1u
           : m->entry->floats.toward_zero & width ? SpvFPRoundingModeRTZ
                                                  : 0;
}

/* RelaxedPrecision promises no more than the range and precision of 16 bits. */
static bool is_relaxed(const machine *m, const interp_op *op) {
    return op->flags & RELAXED && m->device.nudge && !m->device.least_nudged_width;
}

static double flushed(machine *m, double value, unsigned width) {
    if (value == 0 || !(fabs(value) < least_normal(width))) return value;
    bool may = m->device.nudge && !(m->entry->floats.keep_denormals & width);
    bool flushes = may ? assay_random(&m->nudges) & 1 : m->entry->floats.flush_denormals & width;
    return flushes ? copysign(0, value) : value;
}

/* Above this, another grouping of the operands could overflow. */
static double huge_for(unsigned width) {
    return width == 16 ? 0x1p10 : width == 32 ? 0x1p60 : 0x1p500;
}

/* Whether the instruction stands for a formula whose inner products may overflow. */
static bool is_formula(const interp_op *op) {
    if (op->code == OP_FLOAT_VECTOR) return !assay_glsl_packed_count(op->sub);
    return op->code == OP_FLOAT &&
           (op->sub == GLSL_BASE + GLSLstd450FMix || op->sub == GLSL_BASE + GLSLstd450Fma ||
            op->sub == GLSL_BASE + GLSLstd450SmoothStep);
}

double interp_real(machine *m, const interp_op *op, uint64_t bits, unsigned width, unsigned lane,
                   uint64_t *undefined) {
    double value = width == 32 ? interp_float(bits) : assay_real_from_bits(bits, width);
    if (!m->slow_floats) return value;
    if (m->device.doubt && !isfinite(value) && !interp_keeps_special(m, op, width))
        *undefined |= 1ull << lane;
    if (m->device.doubt && fabs(value) > huge_for(width) && is_formula(op))
        *undefined |= 1ull << lane;
    if (is_relaxed(m, op)) {
        if (m->device.doubt && fabs(value) > 0x1p14) *undefined |= 1ull << lane;
        width = 16;
    }
    if (m->device.nudge && value == 0 && !interp_keeps_special(m, op, width)) {
        m->report->met_negative_zero |= signbit(value) != 0;
        if (assay_random(&m->nudges) & 1) return -value;
    }
    return flushed(m, value, width);
}

void interp_note_tie(machine *m, const interp_op *op, uint32_t part, double difference) {
    uint64_t bit = 1ull << (assay_hash(assay_hash(1, op->inst), part) >> 58);
    if (difference < 0) m->report->below_tie |= bit;
    if (difference > 0) m->report->above_tie |= bit;
}

static double nudged(machine *m, const interp_op *op, assay_real real, unsigned width) {
    uint64_t random = assay_random(&m->nudges);
    if (real.value == 0 && random & 2 && !interp_keeps_special(m, op, width))
        real.value = -real.value;
    interp_report *report = m->report;
    bool relaxed = is_relaxed(m, op);
    unsigned precision = relaxed ? 16 : width;
    if (!report->narrowest || precision < report->narrowest) report->narrowest = precision;
    if (width < m->device.least_nudged_width) return real.value;
    if (relaxed && real.error > 0) real.error += fmax(fabs(real.value) * 0x1p-10, 0x1p-24);
    if (!(real.error > 0) || !isfinite(real.value)) return real.value;
    if (fabs(real.value) < least_normal(width) && !(m->entry->floats.keep_denormals & width))
        real.error = fmax(real.error, least_normal(width));
    /* Never so little that rounding would undo it. */
    double amount = real.error * (1 + (double)(random >> 40) * 0x1p-24);
    return random & 1 ? real.value + amount : real.value - amount;
}

uint64_t interp_round(machine *m, const interp_op *op, assay_real real, unsigned width,
                      unsigned lane, uint64_t *undefined) {
    *undefined |= (uint64_t)real.undefined << lane;
    if (!m->slow_floats && width == 32 && !op->mode)
        return isnan(real.value) ? 0x7FC00000 : interp_float_bits((float)real.value);
    if (m->device.doubt && (isinf(real.error) || (is_relaxed(m, op) && fabs(real.value) > 0x1p14)))
        *undefined |= 1ull << lane;
    if (m->device.other_nan && isnan(real.value)) return interp_ones(width);
    double value = m->device.nudge ? nudged(m, op, real, width) : real.value;
    uint64_t bits = assay_real_to_bits(flushed(m, value, width), width, rounding(m, op, width));
    if (m->device.doubt && !interp_keeps_special(m, op, width) &&
        !isfinite(assay_real_from_bits(bits, width)))
        *undefined |= 1ull << lane;
    return bits;
}

/* Sums and products of such numbers come out exact however they are grouped, so ties stay ties. */
static bool is_short(double value, unsigned width) {
    double scaled = value * (width == 16 ? 4 : 256);
    return fabs(value) <= (width == 16 ? 64 : 4096) && scaled == rint(scaled);
}

static uint64_t arithmetic(machine *m, const interp_op *op, uint32_t opcode, double x, double y,
                           unsigned lane, uint64_t *undefined) {
    unsigned width = op->bits;
    uint64_t bits = assay_real_arithmetic(opcode, x, y, width, rounding(m, op, width));
    if (!m->slow_floats) return bits;
    assay_real real = {assay_real_from_bits(bits, width)};
    bool precise = is_precise(m, op), adds = opcode == SpvOpFAdd || opcode == SpvOpFSub;
    ++*(precise ? &m->report->precise_count : &m->report->loose_count);
    double largest = fmax(fmax(fabs(x), fabs(y)), fabs(real.value));
    if (opcode == SpvOpFDiv)
        real.error = x == 0 ? 0 : 2.5 * assay_real_ulp(real.value, width);
    else if (precise || (!adds && (x == 0 || y == 0)) ||
             (is_short(x, width) && is_short(y, width) && is_short(real.value, width)))
        real.error = 0;
    else
        real.error = assay_real_ulp(adds ? largest : real.value,
                                    is_relaxed(m, op) && largest <= 0x1p14 ? 16 : width);

    real.undefined = m->device.doubt && !precise && isfinite(largest) && largest > huge_for(width);
    return interp_round(m, op, real, width, lane, undefined);
}

uint64_t interp_float_binary(machine *m, const interp_op *op, uint32_t opcode, uint64_t a,
                             uint64_t b, unsigned lane, uint64_t *undefined) {
    double x = interp_real(m, op, a, op->bits, lane, undefined);
    double y = interp_real(m, op, b, op->bits, lane, undefined);
    if (opcode < GLSL_BASE) return arithmetic(m, op, opcode, x, y, lane, undefined);
    return interp_round(m, op, assay_glsl_scalar(opcode - GLSL_BASE, op->bits, x, y, 0), op->bits,
                        lane, undefined);
}

static assay_real real_function(machine *m, const interp_op *op, double x, uint64_t b, uint64_t c,
                                unsigned lane, uint64_t *undefined) {
    unsigned width = op->bits;
    int32_t exponent;
    double whole;
    switch (op->sub) {
    case SpvOpFConvert: {
        bool exact = assay_real_from_bits(assay_real_to_bits(x, width, 0), width) == x;
        return (assay_real){x, exact || op->mode ? 0 : assay_real_ulp(x, width)};
    }
    case GLSL_BASE + GLSLstd450Ldexp:
        return assay_glsl_ldexp(x, interp_signed(b, op->b_bits), width);
    case GLSL_BASE + GLSLstd450Frexp: return assay_glsl_frexp(x, &exponent);
    case GLSL_BASE + GLSLstd450Modf: return (assay_real){assay_glsl_modf(x, &whole)};
    case GLSL_BASE + GLSLstd450ModfStruct: return assay_glsl_modf(x, &whole), (assay_real){whole};
    case GLSL_BASE + GLSLstd450InterpolateAtCentroid: return (assay_real){x + 0.03125};
    case GLSL_BASE + GLSLstd450InterpolateAtSample:
        return (assay_real){x + 0.015625 * (double)(3 + b % 64)};
    case GLSL_BASE + GLSLstd450InterpolateAtOffset:
        x += 0.25 * interp_float(b) - 0.125 * interp_float(c);
        return (assay_real){x, assay_real_ulp(x, width)};
    default: break;
    }
    double y = op->b == CELL_ZERO ? 0 : interp_real(m, op, b, width, lane, undefined);
    m->report->loose_count +=
        op->sub == GLSL_BASE + GLSLstd450Fma || op->sub == GLSL_BASE + GLSLstd450FMix;
    if (op->sub < GLSL_BASE) {
        interp_note_tie(m, op, lane, y);
        return assay_real_remainder(op->sub, x, y, width);
    }
    double z = op->c == CELL_ZERO ? 0 : interp_real(m, op, c, width, lane, undefined);
    return assay_glsl_scalar(op->sub - GLSL_BASE, width, x, y, z);
}

static uint64_t component(machine *m, const interp_op *op, uint32_t i, unsigned lane,
                          cell_state *state) {
    uint64_t a = interp_get(m, op->a + i * op->a_step, lane, op->a_bits);
    uint64_t b = interp_get(m, op->b + i * op->b_step, lane, op->b_bits);
    uint64_t c = interp_get(m, op->c + i * op->c_step, lane, op->extra), bits = 0;
    unsigned width = op->bits;
    switch (op->sub) {
    case SpvOpFAdd:
    case SpvOpFSub:
    case SpvOpFMul:
    case SpvOpFDiv: return interp_float_binary(m, op, op->sub, a, b, lane, &state->undefined);
    case SpvOpConvertUToF: return assay_real_from_unsigned(a, width, rounding(m, op, width));
    case SpvOpConvertSToF:
        return assay_real_from_signed(interp_signed(a, op->a_bits), width, rounding(m, op, width));
    default: break;
    }
    double x = interp_real(m, op, a, op->a_bits, lane, &state->undefined);
    switch (op->sub) {
    case SpvOpFNegate:
        return (isnan(x) ? a : assay_real_to_bits(x, width, 0)) ^ 1ull << (width - 1);
    case SpvOpIsNan: return isnan(x) != 0;
    case SpvOpIsInf: return isinf(x) != 0;
    case SpvOpQuantizeToF16: return assay_real_quantize(a);
    case SpvOpConvertFToS:
    case SpvOpConvertFToU:
        m->report->may_fault |= state->undefined >> lane & 1;
        if (!assay_real_to_integer(x, width, op->sub == SpvOpConvertFToS, &bits) &&
            !(state->undefined >> lane & 1))
            interp_arithmetic_fault(m, op, lane,
                                    "a float converted to an integer that cannot hold it", state);
        return bits;
    case GLSL_BASE + GLSLstd450FrexpStruct: {
        int32_t exponent = 0;
        state->undefined |= (uint64_t)assay_glsl_frexp(x, &exponent).undefined << lane;
        return (uint64_t)(int64_t)exponent;
    }
    default:
        return interp_round(m, op, real_function(m, op, x, b, c, lane, &state->undefined), width,
                            lane, &state->undefined);
    }
}

void interp_do_float(machine *m, const interp_op *op) {
    uint32_t cells = interp_cells_of(op->bits);
    m->report->cost += 2ull * op->n * m->active_count;
    if (m->logged) interp_log_extremum(m, op);
    for (uint32_t i = 0; i < op->n; i++) {
        cell_state state = interp_operand_state(m, op, i);
        interp_foreach_lane (lane, m->active) {
            interp_put(m, op->dst + i * cells, lane, op->bits, component(m, op, i, lane, &state));
        }
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
}

/* Which result components are undefined because operand components are. */
static cell_state vector_state(const machine *m, const interp_op *op, const uint32_t *counts,
                               uint32_t i) {
    uint32_t cells = interp_cells_of(op->a_bits), operands[3] = {op->a, op->b, op->c};
    cell_state state = {0};
    for (uint32_t k = 0; k < 3; k++) {
        for (uint32_t j = 0; j < counts[k]; j++) {
            bool feeds = op->sub == GLSLstd450Cross                   ? j != i
                         : op->sub == GLSLstd450FaceForward && k == 0 ? j == i
                                                                      : true;
            if (feeds)
                state = interp_either(state, interp_state(m, operands[k] + j * cells, cells));
        }
    }
    return state;
}

void interp_do_float_vector(machine *m, const interp_op *op) {
    bool is_matrix = op->sub == GLSLstd450Determinant || op->sub == GLSLstd450MatrixInverse;
    bool packs = op->sub >= GLSLstd450PackSnorm4x8 && op->sub <= GLSLstd450PackHalf2x16;
    bool unpacks = !packs && assay_glsl_packed_count(op->sub);
    uint32_t operands[3] = {op->a, op->b, op->c}, cells = interp_cells_of(op->bits);
    uint32_t counts[3] = {is_matrix ? op->n * op->n : op->n, op->b ? op->n : 0,
                          !op->c                         ? 0
                          : op->sub == GLSLstd450Refract ? 1
                                                         : op->n};
    uint64_t doubted = 0, undefined[16] = {0};
    double values[3][16] = {{0}};
    assay_real results[16] = {{0}};
    m->report->cost += 4ull * counts[0] * m->active_count;
    interp_foreach_lane (lane, m->active) {
        for (uint32_t k = 0; k < 3 && !unpacks; k++)
            for (uint32_t j = 0; j < counts[k]; j++) {
                uint64_t bits =
                    interp_get(m, operands[k] + j * interp_cells_of(op->a_bits), lane, op->a_bits);
                values[k][j] = interp_real(m, op, bits, op->a_bits, lane, &doubted);
            }
        if (packs) {
            assay_packed packed = assay_glsl_pack(op->sub, values[0]);
            bool other = m->device.nudge && assay_random(&m->nudges) & 1;
            interp_at(m, op->dst)[lane] = other ? packed.other_bits : packed.bits;
            doubted |= (uint64_t)packed.undefined << lane;
            continue;
        }
        if (unpacks)
            assay_glsl_unpack(op->sub, interp_at(m, op->a)[lane], results);
        else
            assay_glsl_vector(op->sub, op->a_bits, op->n, values[0], values[1], values[2], results);
        for (uint32_t i = 0; i < op->extra; i++)
            interp_put(m, op->dst + i * cells, lane, op->bits,
                       interp_round(m, op, results[i], op->bits, lane, &undefined[i]));
    }
    for (uint32_t i = 0; i < op->extra; i++) {
        cell_state state = vector_state(m, op, counts, i);
        state.undefined |= doubted | undefined[i];
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
}

/* A coarse derivative is the same over the quad. A device may give a fine one in its place. */
void interp_do_derivative(machine *m, const interp_op *op) {
    uint32_t form = op->sub - SpvOpDPdx, axis = form % 3, cells = interp_cells_of(op->bits);
    m->report->chose_derivatives |= form / 3 != 1;
    uint64_t partial = m->entry->has_quads ? interp_whole_quads(~m->active) : UINT64_MAX;
    for (uint32_t i = 0; i < op->n; i++) {
        uint32_t source = op->a + i * op->a_step;
        cell_state state = interp_state(m, source, cells);
        state.undefined = interp_whole_quads(state.undefined) | partial;
        interp_foreach_lane (lane, m->active) {
            unsigned base = form / 3 == 1 || m->device.fine_derivatives ? lane : lane & ~3u;
            uint64_t slopes[2] = {0};
            for (unsigned k = 0; k < 2; k++)
                if (axis == k || axis == 2)
                    slopes[k] = interp_float_binary(
                        m, op, SpvOpFSub, interp_get(m, source, base | 1u << k, op->bits),
                        interp_get(m, source, base & ~(1u << k), op->bits), lane, &state.undefined);
            uint64_t size = interp_ones(op->bits - 1);
            interp_put(m, op->dst + i * cells, lane, op->bits,
                       axis < 2 ? slopes[axis]
                                : interp_float_binary(m, op, SpvOpFAdd, slopes[0] & size,
                                                      slopes[1] & size, lane, &state.undefined));
        }
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
}
