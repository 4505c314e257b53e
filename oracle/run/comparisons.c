/* Comparisons lane by lane, and the log of them that guides the search for inputs. */
#include "machine.h"

enum {
    LOGGED_EXECUTIONS = 3, /* of one instruction: the first trips of a loop stand for the rest */
    FEWEST_LOGGED = 96,    /* there is room for so many, and for one more for each block */
    MOST_LOGGED = 2048,
    MOST_LOGGED_CASES = 1024
};

static uint32_t room_in_log(const machine *m) {
    return ASSAY_MIN(FEWEST_LOGGED + m->program->labels.count, MOST_LOGGED);
}

unsigned interp_relation(uint64_t a, uint64_t b, unsigned bits, unsigned mode) {
    if (mode == AS_FLOAT && bits == 32)
        return interp_real_relation(interp_float(a), interp_float(b));
    if (mode == AS_FLOAT)
        return interp_real_relation(assay_real_from_bits(a, bits), assay_real_from_bits(b, bits));
    if (a == b) return EQUAL;
    bool less = mode == AS_SIGNED ? interp_signed(a, bits) < interp_signed(b, bits) : a < b;
    uint64_t distance = (less ? b - a : a - b) & interp_ones(bits);
    return less ? LESS | (distance == 1 ? JUST_LESS : 0)
                : GREATER | (distance == 1 ? JUST_GREATER : 0);
}

static bool is_worth_logging(machine *m, const interp_op *op, uint64_t taint) {
    return taint && m->logged[op->inst] < LOGGED_EXECUTIONS &&
           m->report->comparisons.count < room_in_log(m);
}

/* The operands are those of one lane; the relations, of all. */
void interp_log_comparison(machine *m, const interp_op *op, uint32_t i) {
    uint32_t a = op->a + i * op->a_step, b = op->b + i * op->b_step,
             cells = interp_cells_of(op->a_bits);
    uint64_t taint = interp_state(m, a, cells).taint | interp_state(m, b, cells).taint;
    if (!is_worth_logging(m, op, taint)) return;
    m->logged[op->inst] += i + 1 == op->n;
    unsigned first = __builtin_ctzll(m->active), bits = op->a_bits, relations = 0;
    interp_foreach_lane (lane, m->active) {
        relations |= interp_relation(interp_get(m, a, lane, bits), interp_get(m, b, lane, bits),
                                     bits, op->mode);
    }
    assay_push(m->scratch, &m->report->comparisons,
               (interp_comparison){interp_get(m, a, first, bits), interp_get(m, b, first, bits),
                                   taint, op->inst, interp_invocation(m, first), i, bits, op->mode,
                                   relations, interp_tests_equality(op),
                                   .keeps_nan =
                                       op->mode == AS_FLOAT && interp_keeps_special(m, op, bits)});
}

/* A minimum, maximum or clamp hides what feeds one operand for as long as the other wins. */
void interp_log_extremum(machine *m, const interp_op *op) {
    uint32_t instruction = op->sub - GLSL_BASE;
    bool is_core = instruction >= GLSLstd450FMin && instruction <= GLSLstd450SClamp;
    if (!is_core && (instruction < GLSLstd450NMin || instruction > GLSLstd450NClamp)) return;
    static const uint8_t modes[] = {AS_FLOAT, AS_UNSIGNED, AS_SIGNED};
    interp_op comparison = *op;
    comparison.mode = is_core ? modes[(instruction - GLSLstd450FMin) % 3] : AS_FLOAT;
    comparison.sub = LESS;
    comparison.n = 1;
    uint32_t first = m->report->comparisons.count;
    if (first < room_in_log(m) / 2) interp_log_comparison(m, &comparison, 0);
    if (m->report->comparisons.count == first) return;
    assay_last(&m->report->comparisons).is_implied = true;
    m->logged[op->inst] = LOGGED_EXECUTIONS;
}

void interp_log_switch(machine *m, const interp_op *op) {
    uint64_t taint = interp_state(m, op->a, interp_cells_of(op->a_bits)).taint;
    if (!is_worth_logging(m, op, taint)) return;
    m->logged[op->inst] = LOGGED_EXECUTIONS;
    const interp_case *cases = op->data;
    unsigned first = __builtin_ctzll(m->active);
    uint64_t value = interp_get(m, op->a, first, op->a_bits);
    /* Of many cases, each run offers the search another stretch. */
    uint32_t start =
        op->extra > MOST_LOGGED_CASES ? assay_hash(m->inputs->seed, value) % op->extra : 0;
    for (uint32_t k = 0; k < ASSAY_MIN(op->extra, MOST_LOGGED_CASES); k++) {
        uint32_t i = (start + k) % op->extra;
        assay_push(
            m->scratch, &m->report->comparisons,
            (interp_comparison){value, cases[i].value, taint, op->inst, interp_invocation(m, first),
                                i, op->a_bits, AS_UNSIGNED,
                                interp_relation(value, cases[i].value, op->a_bits, AS_UNSIGNED),
                                true, true});
    }
}

static void log_edge(machine *m, const interp_op *op, uint32_t part, uint64_t value, uint64_t edge,
                     uint64_t taint) {
    unsigned relation = interp_relation(value, edge, op->a_bits, AS_UNSIGNED);
    assay_push(m->scratch, &m->report->comparisons,
               (interp_comparison){
                   value, edge, taint, op->inst, interp_invocation(m, __builtin_ctzll(m->active)),
                   part, op->a_bits, AS_UNSIGNED, relation, true, true, .is_implied = part == 2});
}

/* No comparison need guard the least integer divided by -1, or ask for the greatest remainder,
 * which is often a loop's count. So the search is told of them. */
void interp_log_division(machine *m, const interp_op *op) {
    unsigned first = __builtin_ctzll(m->active), bits = op->a_bits, cells = interp_cells_of(bits);
    uint64_t a = interp_get(m, op->a, first, bits), a_taint = interp_state(m, op->a, cells).taint;
    uint64_t b = interp_get(m, op->b, first, bits), b_taint = interp_state(m, op->b, cells).taint;
    if (!is_worth_logging(m, op, a_taint | b_taint)) return;
    m->logged[op->inst] = LOGGED_EXECUTIONS;
    if (b_taint && op->sub != SpvOpUDiv && op->sub != SpvOpUMod) {
        log_edge(m, op, 0, b, interp_ones(bits), b_taint);
        log_edge(m, op, 1, a, ~(interp_ones(bits) >> 1) & interp_ones(bits), a_taint);
    }
    if (!b_taint && b > 4 && op->sub >= SpvOpUMod) log_edge(m, op, 2, a % b, b - 1, a_taint);
}

/* Nor need one tell whether an access meets the store before it. */
void interp_log_address(machine *m, const interp_op *op) {
    unsigned first = __builtin_ctzll(m->active);
    bool fixed = op->flags & FIXED_POINTER;
    uint64_t pointer = fixed ? assay_pair(op->c, op->a) : interp_get(m, op->a, first, 64);
    uint64_t taint = fixed ? 0 : m->states[op->a].taint, either = taint | m->stored_taint;
    bool may_meet = m->stored_pointer && pointer >> 32 == m->stored_pointer >> 32 &&
                    (uint32_t)pointer != OUT_OF_RANGE;
    if (may_meet && is_worth_logging(m, op, either)) {
        m->logged[op->inst] = LOGGED_EXECUTIONS;
        uint32_t a = pointer, b = m->stored_pointer;
        assay_push(m->scratch, &m->report->comparisons,
                   (interp_comparison){a, b, either, op->inst, interp_invocation(m, first), 0, 32,
                                       AS_UNSIGNED, interp_relation(a, b, 32, AS_UNSIGNED), true,
                                       true, .is_implied = true});
    }
    if (op->code == OP_STORE && (taint || !may_meet || !m->stored_taint)) {
        m->stored_pointer = pointer;
        m->stored_taint = taint;
    }
}

void interp_do_compare(machine *m, const interp_op *op) {
    unsigned bits = op->a_bits;
    for (uint32_t i = 0; i < op->n; i++) {
        if (m->logged) interp_log_comparison(m, op, i);
        cell_state state = interp_operand_state(m, op, i);
        interp_foreach_lane (lane, m->active) {
            uint64_t a = interp_get(m, op->a + i * op->a_step, lane, bits);
            uint64_t b = interp_get(m, op->b + i * op->b_step, lane, bits);
            unsigned relation;
            if (op->mode == AS_FLOAT) {
                double x = interp_real(m, op, a, bits, lane, &state.undefined);
                double y = interp_real(m, op, b, bits, lane, &state.undefined);
                relation = interp_compare_reals(m, op, x, y, lane, &state.undefined);
            } else {
                relation = interp_relation(a, b, bits, op->mode);
            }
            interp_at(m, op->dst + i)[lane] = (relation & op->sub) != 0;
        }
        interp_set_state(m, op->dst + i, 1, state);
    }
}
