/* Float operations lane by lane: other widths and rounding modes, the built-in functions, and all
 * of them on a device that takes liberties. */
#include "machine.h"

#include <math.h>

uint64_t interp_float_binary(machine *m, const interp_op *op, uint32_t opcode, uint64_t a,
                             uint64_t b, unsigned lane, uint64_t *undefined) {
    interp_op step = *op;
    step.sub = opcode;
    double x = interp_real(m, &step, a, op->bits, lane, undefined);
    double y = interp_real(m, &step, b, op->bits, lane, undefined);
    if (opcode < GLSL_BASE) return interp_arithmetic(m, &step, x, y, lane, undefined);
    return interp_round(m, &step, assay_glsl_scalar(opcode - GLSL_BASE, op->bits, x, y, 0),
                        op->bits, lane, undefined);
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
    if (op->sub < GLSL_BASE)
        return assay_real_remainder(op->sub, x, interp_is_tie(m, op, lane, y) ? 0 : y, width);
    double z = op->c == CELL_ZERO ? 0 : interp_real(m, op, c, width, lane, undefined);
    return assay_glsl_scalar(op->sub - GLSL_BASE, width, x, y, z);
}

/* Vulkan leaves the rounding to the device. */
static uint32_t quantized(machine *m, uint32_t bits) {
    double value = interp_float(bits);
    if (!(fabs(value) < 65504) || !interp_takes_other(m)) return assay_real_quantize(bits);
    uint64_t nearest = assay_real_to_bits(value, 16, SpvFPRoundingModeRTE);
    uint64_t other = assay_real_to_bits(value, 16, SpvFPRoundingModeRTN);
    if (other == nearest) other = assay_real_to_bits(value, 16, SpvFPRoundingModeRTP);
    return assay_real_quantize(interp_float_bits((float)assay_real_from_bits(other, 16)));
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
    case SpvOpConvertUToF: return assay_real_from_unsigned(a, width, interp_rounding(m, op, width));
    case SpvOpConvertSToF:
        return assay_real_from_signed(interp_signed(a, op->a_bits), width,
                                      interp_rounding(m, op, width));
    default: break;
    }
    double x = interp_real(m, op, a, op->a_bits, lane, &state->undefined);
    switch (op->sub) {
    case SpvOpFNegate:
        if (isnan(x) && m->device.doubts)
            a = interp_round(m, op, (assay_real){x}, width, lane, &state->undefined);
        return (isnan(x) ? a : assay_real_to_bits(x, width, 0)) ^ 1ull << (width - 1);
    case SpvOpIsNan: return isnan(x) != 0;
    case SpvOpIsInf: return isinf(x) != 0;
    case SpvOpQuantizeToF16: return quantized(m, a);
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

/* What kernels spend their time on, where the device takes no liberties and rounds to nearest. */
static bool is_plain(const machine *m, const interp_op *op) {
    if (m->slow_floats || op->mode || op->bits > 32 || op->a_bits > 32) return false;
    return op->sub == SpvOpFConvert || op->sub == SpvOpFAdd || op->sub == SpvOpFSub ||
           op->sub == SpvOpFMul || op->sub == GLSL_BASE + GLSLstd450Fma;
}

static void do_plain(machine *m, const interp_op *op, uint32_t i) {
    const uint32_t *a = interp_at(m, op->a + i * op->a_step),
                   *b = interp_at(m, op->b + i * op->b_step),
                   *c = interp_at(m, op->c + i * op->c_step);
    uint32_t *dst = interp_at(m, op->dst + i);
    bool of_halves = op->a_bits == 16;
    interp_foreach_lane (lane, m->active) {
        double x = of_halves ? assay_real_of_half(a[lane]) : interp_float(a[lane]);
        double y = of_halves ? assay_real_of_half(b[lane]) : interp_float(b[lane]);
        switch (op->sub) {
        case SpvOpFConvert: break;
        case SpvOpFAdd: x += y; break;
        case SpvOpFSub: x -= y; break;
        case SpvOpFMul: x *= y; break;
        default:
            x = of_halves ? x * y + assay_real_of_half(c[lane]) : fmaf(x, y, interp_float(c[lane]));
        }
        dst[lane] = op->bits == 32 && !isnan(x) ? interp_float_bits((float)x)
                                                : assay_real_to_bits(x, op->bits, 0);
    }
}

void interp_do_float(machine *m, const interp_op *op) {
    uint32_t cells = interp_cells_of(op->bits);
    bool plain = is_plain(m, op);
    m->report->cost += plain ? 0 : 2ull * op->n * m->active_count;
    if (m->logged) interp_log_extremum(m, op);
    for (uint32_t i = 0; i < op->n; i++) {
        cell_state state = interp_operand_state(m, op, i);
        uint64_t was_undefined = state.undefined;
        if (plain) do_plain(m, op, i);
        interp_foreach_lane (lane, plain ? 0 : m->active) {
            interp_put(m, op->dst + i * cells, lane, op->bits, component(m, op, i, lane, &state));
        }
        if (state.undefined != was_undefined) m->report->undefined_taint |= state.taint;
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
            bool other = interp_takes_other(m);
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
        if (undefined[i] & ~state.undefined) m->report->undefined_taint |= state.taint;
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
