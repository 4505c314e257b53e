/* Conversions to and from bfloat16 and the 8-bit floats, whose word type is in `extra`. */
#include "floats/small_formats.h"
#include "machine.h"

#include <math.h>

static uint32_t narrowed(machine *m, const interp_op *op, uint64_t bits, unsigned lane,
                         uint64_t *undefined) {
    assay_word_type type = op->extra;
    double value = interp_real(m, op, bits, op->a_bits, lane, undefined);
    unsigned mode = op->mode ? op->mode - 1u : SpvFPRoundingModeRTE;
    uint32_t result = assay_small_float_to_bits(value, type, mode, op->b);
    if (op->mode || !isfinite(value) || assay_small_float_from_bits(result, type) == value)
        return result;
    /* Without a rounding mode, a device may give either neighbour. */
    assay_real real = {value, assay_small_float_ulp(value, type)};
    unsigned width = ASSAY_MAX(op->a_bits, 32);
    value = assay_real_from_bits(interp_round(m, op, real, width, lane, undefined), width);
    return assay_small_float_to_bits(value, type, mode, op->b);
}

void interp_do_small_float(machine *m, const interp_op *op) {
    for (uint32_t i = 0; i < op->n; i++) {
        uint32_t source = op->a + i * op->a_step;
        cell_state state = interp_state(m, source, interp_cells_of(op->a_bits));
        interp_foreach_lane (lane, m->active) {
            uint64_t bits = interp_get(m, source, lane, op->a_bits);
            interp_at(m, op->dst + i)[lane] =
                op->bits == 32
                    ? assay_real_to_bits(assay_small_float_from_bits(bits, op->extra), 32, 0)
                    : narrowed(m, op, bits, lane, &state.undefined);
        }
        interp_set_state(m, op->dst + i, 1, state);
    }
}
