/* Integer operations of any width, lane by lane. Values are zero-extended to 64 bits. */
#include "machine.h"

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

static uint64_t reversed(uint64_t a, unsigned bits) {
    uint64_t result = 0;
    for (unsigned i = 0; i < bits; i++) result |= (a >> i & 1) << (bits - 1 - i);
    return result;
}

static uint64_t highest_bit(uint64_t a) { return a ? 63u - __builtin_clzll(a) : UINT64_MAX; }

uint64_t interp_integer_binary(uint32_t opcode, uint64_t a, uint64_t b, unsigned bits) {
    int64_t x = interp_signed(a, bits), y = interp_signed(b, bits);
    wide most = (wide)(interp_ones(bits) >> 1);
    switch (opcode) {
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpSNegate: return 0 - a;
    case SpvOpNot: return ~a;
    case SpvOpLogicalAnd:
    case SpvOpBitwiseAnd: return a & b;
    case SpvOpLogicalOr:
    case SpvOpBitwiseOr: return a | b;
    case SpvOpLogicalNotEqual:
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpUConvert: return a;
    case SpvOpSConvert: return x;
    case SpvOpBitReverse: return reversed(a, bits);
    case SpvOpBitCount: return __builtin_popcountll(a);
    /* The second members of the instructions that give a pair. */
    case SpvOpIAddCarry: return ((a + b) & interp_ones(bits)) < a;
    case SpvOpISubBorrow: return a < b;
    case SpvOpUMulExtended: return (unsigned_wide)a * b >> bits;
    case SpvOpSMulExtended: return (wide)x * y >> bits;
    /* The last step of a dot product. */
    case SpvOpUDotAccSat: return ASSAY_MIN((unsigned_wide)a + b, interp_ones(bits));
    case SpvOpSDotAccSat: return ASSAY_MAX(ASSAY_MIN((wide)x + y, most), -most - 1);
    case GLSL_BASE + GLSLstd450SAbs: return x < 0 ? 0 - a : a;
    case GLSL_BASE + GLSLstd450SSign: return (x > 0) - (x < 0);
    case GLSL_BASE + GLSLstd450FindILsb: return a ? (uint64_t)__builtin_ctzll(a) : UINT64_MAX;
    case GLSL_BASE + GLSLstd450FindUMsb: return highest_bit(a);
    case GLSL_BASE + GLSLstd450FindSMsb: return highest_bit(x < 0 ? ~x : x);
    case GLSL_BASE + GLSLstd450UMin: return ASSAY_MIN(a, b);
    case GLSL_BASE + GLSLstd450UMax: return ASSAY_MAX(a, b);
    case GLSL_BASE + GLSLstd450SMin: return ASSAY_MIN(x, y);
    default: return ASSAY_MAX(x, y);
    }
}

static bool overflows(const interp_op *op, uint64_t a, uint64_t b, uint64_t result) {
    unsigned bits = op->bits;
    wide x = interp_signed(a, bits), y = interp_signed(b, bits), exact;
    unsigned_wide unsigned_exact;
    switch (op->sub) {
    case SpvOpIAdd: exact = x + y, unsigned_exact = (unsigned_wide)a + b; break;
    case SpvOpISub: exact = x - y, unsigned_exact = (unsigned_wide)a - b; break;
    case SpvOpIMul: exact = x * y, unsigned_exact = (unsigned_wide)a * b; break;
    case SpvOpSNegate: exact = -x, unsigned_exact = result; break;
    case SpvOpShiftLeftLogical:
        if (b >= bits) return false;
        exact = x * ((wide)1 << b), unsigned_exact = (unsigned_wide)a << b;
        break;
    case GLSL_BASE + GLSLstd450SAbs: exact = x < 0 ? -x : x, unsigned_exact = result; break;
    default: return false;
    }
    return (op->flags & NO_SIGNED_WRAP && exact != interp_signed(result, bits)) ||
           (op->flags & NO_UNSIGNED_WRAP && unsigned_exact != result);
}

static uint64_t divide(machine *m, const interp_op *op, uint32_t i, unsigned lane,
                       cell_state *state) {
    unsigned bits = op->a_bits;
    uint32_t divisor = op->b + i * op->b_step;
    uint64_t a = interp_get(m, op->a + i * op->a_step, lane, bits),
             b = interp_get(m, divisor, lane, bits);
    int64_t x = interp_signed(a, bits), y = interp_signed(b, bits);
    cell_state of_divisor = interp_state(m, divisor, interp_cells_of(bits));
    bool is_signed = op->sub != SpvOpUDiv && op->sub != SpvOpUMod;
    if (of_divisor.undefined >> lane & 1 || !b) {
        const char *cause = b ? "division by an undefined value" : "division by zero";
        interp_arithmetic_fault(m, op, lane, cause, &of_divisor);
        state->undefined |= 1ull << lane;
        return 0;
    }
    m->report->may_fault |= is_signed && y == -1 && state->undefined >> lane & 1;
    if (is_signed && y == -1 && a == 1ull << (bits - 1)) {
        if (!(state->undefined >> lane & 1))
            interp_arithmetic_fault(m, op, lane, "the least integer divided by -1", state);
        return op->sub == SpvOpSDiv ? a : 0;
    }
    switch (op->sub) {
    case SpvOpUDiv: return a / b;
    case SpvOpUMod: return a % b;
    case SpvOpSDiv: return x / y;
    case SpvOpSRem: return x % y;
    default: return x % y && (x % y < 0) != (y < 0) ? x % y + y : x % y;
    }
}

/* Sets *undefined where the specification leaves the result so. */
static uint64_t evaluate(const interp_op *op, uint64_t a, uint64_t b, uint64_t c, bool *undefined) {
    unsigned bits = op->a_bits;
    switch (op->sub) {
    case SpvOpShiftLeftLogical: return *undefined = b >= bits, a << b % bits;
    case SpvOpShiftRightLogical: return *undefined = b >= bits, a >> b % bits;
    case SpvOpShiftRightArithmetic:
        return *undefined = b >= bits, interp_signed(a, bits) >> b % bits;
    case SpvOpBitFieldUExtract:
    case SpvOpBitFieldSExtract:
        *undefined = b > bits || c > bits - b;
        if (*undefined || !c) return 0;
        a = a >> b & interp_ones(c);
        return op->sub == SpvOpBitFieldSExtract ? (uint64_t)interp_signed(a, c) : a;
    case SpvOpBitFieldInsert: {
        uint64_t offset = (uint32_t)c, count = c >> 32;
        *undefined = offset + count > bits;
        if (*undefined || !count) return a;
        uint64_t field = interp_ones(count) << offset;
        return (a & ~field) | (b << offset & field);
    }
    case GLSL_BASE + GLSLstd450UClamp: return *undefined = b > c, ASSAY_MIN(ASSAY_MAX(a, b), c);
    case GLSL_BASE + GLSLstd450SClamp: {
        int64_t low = interp_signed(b, bits), high = interp_signed(c, bits);
        *undefined = low > high;
        return ASSAY_MIN(ASSAY_MAX(interp_signed(a, bits), low), high);
    }
    default: return interp_integer_binary(op->sub, a, b, bits);
    }
}

/* Index arithmetic divides unsigned words. Returns the lanes that it left undone. */
static uint64_t divide_words(machine *m, const interp_op *op, uint32_t i, uint64_t undefined) {
    if (op->bits != 32 || (op->sub != SpvOpUDiv && op->sub != SpvOpUMod)) return m->active;
    const uint32_t *a = interp_at(m, op->a + i * op->a_step),
                   *b = interp_at(m, op->b + i * op->b_step);
    uint32_t *dst = interp_at(m, op->dst + i);
    uint64_t others = m->active & undefined;
    interp_foreach_lane (lane, m->active & ~undefined) {
        if (b[lane])
            dst[lane] = op->sub == SpvOpUDiv ? a[lane] / b[lane] : a[lane] % b[lane];
        else
            others |= 1ull << lane;
    }
    return others;
}

void interp_do_integer(machine *m, const interp_op *op) {
    uint32_t cells = interp_cells_of(op->bits);
    bool divides = op->sub >= SpvOpUDiv && op->sub <= SpvOpSMod;
    if (m->logged) interp_log_extremum(m, op);
    if (m->logged && divides) interp_log_division(m, op);
    for (uint32_t i = 0; i < op->n; i++) {
        cell_state state = interp_operand_state(m, op, i);
        interp_foreach_lane (lane, divide_words(m, op, i, state.undefined)) {
            uint64_t a = interp_get(m, op->a + i * op->a_step, lane, op->a_bits);
            uint64_t b = interp_get(m, op->b + i * op->b_step, lane, op->b_bits);
            uint64_t c = interp_get(m, op->c + i * op->c_step, lane, op->extra);
            bool undefined = false;
            uint64_t result =
                divides ? divide(m, op, i, lane, &state) : evaluate(op, a, b, c, &undefined);
            result &= interp_ones(op->bits);
            state.undefined |= (uint64_t)undefined << lane;
            bool may_not_wrap = op->flags & (NO_SIGNED_WRAP | NO_UNSIGNED_WRAP);
            if (may_not_wrap && state.undefined >> lane & 1)
                m->report->may_fault = true;
            else if (may_not_wrap && overflows(op, a, b, result))
                interp_arithmetic_fault(m, op, lane, "overflow where wrapping is ruled out",
                                        &state);
            interp_put(m, op->dst + i * cells, lane, op->bits, result);
        }
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
}

/* A bitcast between components of different widths. The first component is the least significant.
 */
void interp_do_repack(machine *m, const interp_op *op) {
    unsigned from = ASSAY_MIN(op->a_bits, 32), to = ASSAY_MIN(op->bits, 32);
    for (uint32_t i = 0; i < op->n * interp_cells_of(op->bits); i++) {
        uint32_t first = op->a + i * to / from, count = ASSAY_MAX(to / from, 1);
        interp_foreach_lane (lane, m->active) {
            uint32_t value = 0;
            for (uint32_t k = 0; k < count; k++) value |= interp_at(m, first + k)[lane] << k * from;
            interp_put(m, op->dst + i, lane, to, value >> i * to % from);
        }
        interp_set_state(m, op->dst + i, 1, interp_state(m, first, count));
    }
}

void interp_do_dynamic_component(machine *m, const interp_op *op) {
    bool inserts = op->sub == SpvOpVectorInsertDynamic;
    uint32_t cells = interp_cells_of(op->bits);
    cell_state index_state = interp_state(m, op->b, interp_cells_of(op->b_bits));
    if (!inserts) interp_set_state(m, op->dst, cells, (cell_state){0});
    interp_foreach_lane (lane, m->active) {
        uint64_t index = interp_get(m, op->b, lane, op->b_bits), bit = 1ull << lane;
        if (index >= op->n || index_state.undefined & bit) {
            interp_fault(m, op, lane, ASSAY_RUN_UNDEFINED,
                         index_state.undefined & bit ? "an undefined vector index"
                                                     : "a vector index out of range",
                         index_state.taint);
            continue;
        }
        for (uint32_t k = 0; k < cells; k++) {
            uint32_t from = op->a + k + (inserts ? 0 : index * cells);
            uint32_t to = op->dst + k + (inserts ? index * cells : 0);
            interp_at(m, to)[lane] = interp_at(m, from)[lane];
            m->states[to].undefined =
                (m->states[to].undefined & ~bit) | (m->states[from].undefined & bit);
            m->states[to].taint |= m->states[from].taint | index_state.taint | m->work;
        }
    }
}

/* The junk is an ordinary value, so a lane that could make a division undefined may not be dead:
 * it is often zero. */
void interp_do_junk(machine *m, const interp_op *op) {
    uint32_t cells = interp_cells_of(op->bits);
    for (uint32_t i = 0; i < op->n; i++) {
        if (!(op->a >> i & 1)) continue;
        interp_foreach_lane (lane, m->active) {
            uint64_t state = m->inputs->seed + assay_pair(op->inst, i * WAVE_LANES + lane);
            uint64_t junk = assay_random(&state) & 3 ? assay_random(&state) : 0;
            interp_put(m, op->dst + i * cells, lane, op->bits, op->b ? junk & 1 : junk);
        }
        interp_set_state(m, op->dst + i * cells, cells, (cell_state){0});
    }
}
