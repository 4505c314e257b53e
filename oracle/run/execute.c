/* The main loop: control flow, and the 32-bit operations that run on eight lanes at a time. It is
 * compiled twice on x86, with and without AVX2. Both give the same bits. */
#include "machine.h"

/* glibc knows the processor already. __builtin_cpu_supports would ask it again as each process
 * starts, which in a virtual machine takes as long as optimizing a small shader. */
/* A sanitized build tests the other path, and would take a minute more to compile this one. */
#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>) && !defined(ASSAY_POISON_ARENAS)
#include <sys/platform/x86.h>
#define HAS_AVX2_PATH
#endif

typedef uint32_t lanes __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t signed_lanes __attribute__((vector_size(32), aligned(4), may_alias));
typedef float float_lanes __attribute__((vector_size(32), aligned(4), may_alias));

#define INLINE static inline __attribute__((always_inline))
#define LANE_BITS ((lanes){1, 2, 4, 8, 16, 32, 64, 128})
#define BLEND(mask, chosen, other) (((chosen) & (mask)) | ((other) & ~(mask)))

static interp_operation *const lane_by_lane[OP_CODE_COUNT] = {
    [OP_INTEGER] = interp_do_integer,
    [OP_FLOAT] = interp_do_float,
    [OP_FLOAT_VECTOR] = interp_do_float_vector,
    [OP_COMPARE_WIDE] = interp_do_compare,
    [OP_REPACK] = interp_do_repack,
    [OP_DYNAMIC_COMPONENT] = interp_do_dynamic_component,
    [OP_SPEC] = interp_do_spec,
    [OP_INDEX] = interp_do_index,
    [OP_LOAD] = interp_do_load,
    [OP_STORE] = interp_do_store,
    [OP_ATOMIC] = interp_do_atomic,
    [OP_ARRAY_LENGTH] = interp_do_array_length,
    [OP_IMAGE] = interp_do_image,
    [OP_DERIVATIVE] = interp_do_derivative,
    [OP_SUBGROUP] = interp_do_subgroup,
    [OP_EVENT] = interp_do_event,
    [OP_RAY_QUERY] = interp_do_ray_query,
    [OP_TRANSFER] = interp_do_transfer,
    [OP_MATRIX] = interp_do_matrix,
    [OP_SMALL_FLOAT] = interp_do_small_float,
    [OP_CHECK_UNIFORM] = interp_do_check_uniform,
    [OP_IS_FLAT] = interp_do_is_flat,
    [OP_INTERLOCK] = interp_do_interlock,
    [OP_TENSOR] = interp_do_tensor,
    [OP_JUNK] = interp_do_junk,
    [OP_TRACE] = interp_do_trace,
};

INLINE void activate(machine *m, uint64_t active) {
    m->kept_taint = active == m->wave->alive ? 0 : UINT64_MAX;
    if (active == m->active) return;
    m->active = active;
    m->active_count = __builtin_popcountll(active);
    for (uint32_t k = 0; k < m->width; k += VECTOR_LANES)
        *(lanes *)(m->masks + k) = (lanes)((LANE_BITS & (uint32_t)(active >> k)) != 0);
}

/* The lanes whose word has any of `bits`. */
INLINE uint64_t lanes_with(const machine *m, uint32_t cell, uint32_t bits) {
    const uint32_t *words = interp_at(m, cell);
    uint64_t found = 0;
    for (uint32_t k = 0; k < m->width; k += VECTOR_LANES) {
        lanes hit = (lanes)((*(const lanes *)(words + k) & bits) != 0) & LANE_BITS;
        uint64_t pairs[4];
        memcpy(pairs, &hit, sizeof pairs);
        uint64_t pair = pairs[0] | pairs[1] | pairs[2] | pairs[3];
        found |= (uint64_t)(uint32_t)(pair | pair >> 32) << k;
    }
    return found;
}

/* For each component: dst = expression of the vectors a and b, in the active lanes. While no lane
 * rests, the others hold nothing of value, and are overwritten too. */
#define EACH_VECTOR(has_b, expression)                                                             \
    do {                                                                                           \
        size_t a_at = op->a, b_at = op->b, dst_at = op->dst, end = dst_at + op->n;                 \
        do {                                                                                       \
            cell_state state = has_b ? interp_either(states[a_at], states[b_at]) : states[a_at];   \
            state.taint |= work;                                                                   \
            if (some_rest) {                                                                       \
                state.undefined = BLEND(active, state.undefined, states[dst_at].undefined);        \
                state.taint |= states[dst_at].taint;                                               \
            }                                                                                      \
            states[dst_at] = state;                                                                \
            const lanes *a_lanes = vectors + a_at * count,                                         \
                        *b_lanes = vectors + has_b * b_at * count;                                 \
            lanes *dst = vectors + dst_at * count;                                                 \
            for (size_t k = 0; k < count; k++) {                                                   \
                lanes mask = masks[k], a = a_lanes[k], b = has_b ? b_lanes[k] : a;                 \
                (void)b;                                                                           \
                lanes result = (lanes)(expression);                                                \
                if (some_rest) result = BLEND(mask, result, dst[k]);                               \
                dst[k] = result;                                                                   \
            }                                                                                      \
        } while (++dst_at < end && (a_at += op->a_step, b_at += op->b_step, true));                \
    } while (0);
#define UNARY(expression) EACH_VECTOR(false, expression)
#define BINARY(expression) EACH_VECTOR(true, expression)

/* Resting lanes are zeroed, since their stale denormals would be slow. Every NaN is the same. */
#define FLOAT_BINARY(operator)                                                                     \
    if (m->slow_floats) {                                                                          \
        interp_do_float(m, op);                                                                    \
        break;                                                                                     \
    }                                                                                              \
    BINARY((a = (lanes)((float_lanes)(a & mask) operator(float_lanes)(b &mask)),                   \
            b = (lanes)((signed_lanes)(a & 0x7FFFFFFFu) > 0x7F800000), BLEND(b, 0x7FC00000u, a)))

#define WANTS(relation) (op->sub & (relation) ? 1u : 0u)
#define COMPARE(type)                                                                              \
    if (m->logged)                                                                                 \
        for (uint32_t i = 0; i < op->n; i++) interp_log_comparison(m, op, i);                      \
    BINARY(((lanes)((type)a < (type)b) & WANTS(LESS)) |                                            \
           ((lanes)((type)a == (type)b) & WANTS(EQUAL)) |                                          \
           ((lanes)((type)a > (type)b) & WANTS(GREATER)) |                                         \
           (~(lanes)(((type)a <= (type)b) | ((type)a > (type)b)) & WANTS(UNORDERED)))

#define SHIFT(expression)                                                                          \
    if (shifts_too_far(m, op)) {                                                                   \
        interp_do_integer(m, op);                                                                  \
        break;                                                                                     \
    }                                                                                              \
    BINARY((b &= 31, expression))

INLINE bool shifts_too_far(const machine *m, const interp_op *op) {
    for (uint32_t i = 0; i < op->n; i++)
        if (lanes_with(m, op->b + i * op->b_step, ~31u) & m->active) return true;
    return false;
}

INLINE void select_lanes(machine *m, const interp_op *op) {
    for (uint32_t i = 0; i < op->n; i++) {
        uint32_t condition = op->c + i * op->c_step;
        uint64_t chosen = lanes_with(m, condition, 1);
        cell_state a = m->states[op->a + i], b = m->states[op->b + i], state = m->states[condition];
        state.undefined |= BLEND(chosen, a.undefined, b.undefined);
        /* Another input may choose the other operand, but no work of it counts in this run. */
        state.taint |= (a.taint & (chosen & m->active ? UINT64_MAX : ~m->tracing)) |
                       (b.taint & (~chosen & m->active ? UINT64_MAX : ~m->tracing));
        interp_set_state(m, op->dst + i, 1, state);
        for (uint32_t k = 0; k < m->width; k += VECTOR_LANES) {
            lanes pick = (lanes)(*(lanes *)(interp_at(m, condition) + k) != 0);
            lanes result = BLEND(pick, *(lanes *)(interp_at(m, op->a + i) + k),
                                 *(lanes *)(interp_at(m, op->b + i) + k));
            lanes *dst = (lanes *)(interp_at(m, op->dst + i) + k);
            *dst = BLEND(*(lanes *)(m->masks + k), result, *dst);
        }
    }
}

static uint32_t first_waiting(const wave *w) {
    return w->frames.count ? assay_last(&w->frames).first_waiting : 0;
}

static void wait_at(wave *w, uint32_t pc, uint64_t waiting_lanes) {
    if (!waiting_lanes) return;
    uint32_t at = w->waiting_count, first = first_waiting(w);
    while (at > first && w->waiting[at - 1].pc < pc) at--;
    if (at > first && w->waiting[at - 1].pc == pc) {
        w->waiting[at - 1].lanes |= waiting_lanes;
        return;
    }
    for (uint32_t i = w->waiting_count++; i > at; i--) w->waiting[i] = w->waiting[i - 1];
    w->waiting[at] = (waiting){waiting_lanes, pc};
}

/* The lanes to run next, or none if the wave has ended. */
static waiting take_next(wave *w) {
    while (w->waiting_count == first_waiting(w)) {
        if (!w->frames.count) return (waiting){0};
        frame caller = assay_pop(&w->frames);
        if (caller.lanes & w->alive) return (waiting){caller.lanes & w->alive, caller.return_pc};
    }
    return w->waiting[--w->waiting_count];
}

INLINE bool has_fuel(machine *m, const interp_op *op) {
    if (m->outcome.steps + m->report->cost / COST_OF_STEP <= m->fuel) return true;
    interp_fault(m, op, __builtin_ctzll(m->active), ASSAY_RUN_OUT_OF_FUEL, "out of fuel",
                 m->report->fault_taint);
    return false;
}

/* False if the run must stop. */
INLINE bool end_block(machine *m, const interp_op *op) {
    assay_bit_set(m->blocks, op->dst);
    if (m->visits) m->visits[op->dst].count++;
    m->outcome.instructions += (uint64_t)op->n * m->active_count;
    m->outcome.steps += op->n;
    return has_fuel(m, op);
}

/* The doubted lanes go together, as they may have to meet at a barrier. Half the devices always go
 * one way, since chance would soon leave any loop. */
static void choose_way(machine *m, uint32_t condition, uint64_t doubted) {
    bool way = interp_takes_other(m); /* in any case: a draw shows that there was a choice */
    if (m->device.seed & 4) way = m->device.seed & 8;
    m->report->may_fault = true;
    interp_foreach_lane (lane, doubted) interp_at(m, condition)[lane] = way;
}

INLINE bool check_selector(machine *m, const interp_op *op) {
    cell_state state = interp_state(m, op->a, interp_cells_of(op->a_bits));
    if (state.taint) m->report->fault_taint = state.taint;
    if (m->visits) m->visits[op->dst].taint |= state.taint;
    if (m->tracing) interp_trace_control(m, op, state.taint);
    if (state.undefined & m->active && op->code == OP_BRANCH && interp_doubts_values(m))
        choose_way(m, op->a, state.undefined & m->active);
    else if (state.undefined & m->active)
        interp_fault(m, op, __builtin_ctzll(state.undefined & m->active), ASSAY_RUN_UNDEFINED,
                     "a branch on an undefined value", state.taint);
    return !m->stopped && end_block(m, op);
}

static void switch_lanes(machine *m, const interp_op *op) {
    const interp_case *cases = op->data;
    if (m->logged) interp_log_switch(m, op);
    for (uint64_t rest = m->active; rest;) {
        uint64_t value = interp_get(m, op->a, __builtin_ctzll(rest), op->a_bits), alike = 0;
        interp_foreach_lane (lane, rest) {
            alike |= (uint64_t)(interp_get(m, op->a, lane, op->a_bits) == value) << lane;
        }
        uint32_t i = 0;
        while (i < op->extra && cases[i].value != value) i++;
        m->outcome.steps += i / 16;
        wait_at(m->wave, i < op->extra ? cases[i].target : op->b, alike);
        rest &= ~alike;
    }
}

static void stop_lanes(machine *m, const interp_op *op) {
    if (op->sub == SpvOpUnreachable)
        interp_fault(m, op, __builtin_ctzll(m->active), ASSAY_RUN_UNDEFINED, "OpUnreachable",
                     m->report->fault_taint);
    if (op->sub == SpvOpKill || op->sub == SpvOpTerminateInvocation) interp_discard(m, op);
    m->wave->alive &= ~m->active;
    m->ended_lanes = true;
}

/* True if the wave must wait for the others. */
static bool reach_barrier(machine *m, const interp_op *op) {
    wave *w = m->wave;
    if (op->a || !m->entry->group_size[0]) {
        if (op->code == OP_BARRIER) interp_pass_subgroup_barrier(m, op);
        return false;
    }
    if (m->active != w->lanes)
        interp_fault(m, op, __builtin_ctzll(m->active), ASSAY_RUN_UNDEFINED,
                     "a barrier that only some invocations reach", m->report->fault_taint);
    return true;
}

static void call(machine *m, const interp_op *op) {
    wave *w = m->wave;
    if (w->frames.count > m->program->labels.count)
        interp_fault(m, op, __builtin_ctzll(m->active), ASSAY_RUN_UNSUPPORTED, "recursion", 0);
    uint32_t next = op + 1 - m->program->ops.items;
    assay_push(m->scratch, &w->frames, (frame){m->active, next, w->waiting_count});
    if (m->tracing) interp_trace_control(m, op, 0);
}

/* Runs operations up to the next one that is about control, and returns that, or NULL after a
 * fault. `count` is the number of vectors in a cell. */
INLINE const interp_op *run_straight(machine *m, const interp_op *op, size_t count,
                                     bool some_rest) {
    lanes *vectors = (lanes *)m->cells;
    const lanes *masks = (const lanes *)m->masks;
    cell_state *states = m->states;
    const uint64_t active = m->active, work = m->work;
    for (;; op++) {
        switch ((interp_code)op->code) {
        case OP_MOVE: UNARY(a) break;
        case OP_CONSTANT:
            for (size_t k = 0; k < op->n * count; k++)
                vectors[op->dst * count + k] = (lanes){0} + op->a;
            break;
        case OP_UNDEFINE: interp_set_state(m, op->dst, op->n, (cell_state){UINT64_MAX, 0}); break;
        case OP_ADD: BINARY(a + b) break;
        case OP_SUBTRACT: BINARY(a - b) break;
        case OP_MULTIPLY: BINARY(a * b) break;
        case OP_AND: BINARY(a & b) break;
        case OP_OR: BINARY(a | b) break;
        case OP_XOR: BINARY(a ^ b) break;
        case OP_SHIFT_LEFT: SHIFT(a << b) break;
        case OP_SHIFT_RIGHT: SHIFT(a >> b) break;
        case OP_SHIFT_SIGNED: SHIFT((signed_lanes)a >> (signed_lanes)b) break;
        case OP_COMPARE_UNSIGNED: COMPARE(lanes) break;
        case OP_COMPARE_SIGNED: COMPARE(signed_lanes) break;
        case OP_COMPARE_FLOAT:
            if (m->slow_floats) {
                interp_do_compare(m, op);
                break;
            }
            COMPARE(float_lanes) break;
        case OP_SELECT: select_lanes(m, op); break;
        case OP_FADD: FLOAT_BINARY(+) break;
        case OP_FSUBTRACT: FLOAT_BINARY(-) break;
        case OP_FMULTIPLY: FLOAT_BINARY(*) break;
        case OP_FDIVIDE: FLOAT_BINARY(/) break;
        case OP_FNEGATE:
        case OP_SIGNED_TO_FLOAT:
        case OP_UNSIGNED_TO_FLOAT:
            if (m->slow_floats)
                interp_do_float(m, op);
            else if (op->code == OP_FNEGATE)
                UNARY(a ^ 0x80000000u)
            else if (op->code == OP_SIGNED_TO_FLOAT)
                UNARY(__builtin_convertvector((signed_lanes)a, float_lanes))
            else
                UNARY(__builtin_convertvector(a, float_lanes))
            break;
        default:
            if (!lane_by_lane[op->code]) return op;
            m->report->cost += (uint64_t)m->active_count * (op->code == OP_INDEX ? 1 : op->n + 1);
            if (m->tracing) interp_trace_operands(m, op);
            lane_by_lane[op->code](m, op);
            m->work = work;
            if (m->stopped) return NULL;
        }
    }
}

INLINE void run_wave(machine *m, wave *w, size_t count) {
    const interp_op *ops = m->program->ops.items, *op = ops + w->pc;
    m->active = 0;
    activate(m, w->active);
    for (;;) {
        if (m->tracing) interp_trace_arrival(m, op);
        op = m->kept_taint ? run_straight(m, op, count, true) : run_straight(m, op, count, false);
        if (!op) return;
        uint64_t taken = m->active;
        switch (op->code) {
        case OP_JUMP:
        case OP_BRANCH:
            if (op->code == OP_JUMP ? !end_block(m, op) : !check_selector(m, op)) return;
            if (op->code == OP_BRANCH) taken &= lanes_with(m, op->a, 1);
            if (!w->waiting_count && (taken == m->active || !taken)) {
                op = ops + (taken ? op->b : op->c);
                continue;
            }
            wait_at(w, op->b, taken);
            wait_at(w, op->c, m->active & ~taken);
            break;
        case OP_SWITCH:
            if (!check_selector(m, op)) return;
            switch_lanes(m, op);
            break;
        case OP_STOP: stop_lanes(m, op); /* fall through */
        case OP_RETURN:
            if (m->stopped || !end_block(m, op)) return;
            break;
        case OP_CALL:
            call(m, op);
            if (m->stopped) return;
            op = ops + op->b;
            continue;
        case OP_HELPER:
            if (op->sub != SpvOpDemoteToHelperInvocation && op->sub != SpvOpIsHelperInvocationEXT) {
                stop_lanes(m, op);
                break;
            }
            interp_do_helper(m, op++);
            continue;
        case OP_CHARGE:
            m->outcome.steps += op->n * count;
            if (!has_fuel(m, op++)) return;
            continue;
        case OP_SKIP:
            taken &= lanes_with(m, op->a, UINT32_MAX);
            wait_at(w, op - ops + op->n, taken);
            wait_at(w, op - ops + 1, m->active & ~taken);
            break;
        case OP_FENCE: interp_do_fence(m, op++); continue;
        case OP_MEET:
        case OP_BARRIER:
            if (!reach_barrier(m, op++)) continue;
            w->at_barrier = true;
            w->pc = op - ops;
            w->active = m->active;
            return;
        case OP_UNSUPPORTED:
            interp_fault(m, op, __builtin_ctzll(m->active), ASSAY_RUN_UNSUPPORTED, op->data, 0);
            return;
        default: return;
        }
        waiting next = take_next(w);
        if (!next.lanes) return;
        activate(m, next.lanes);
        op = ops + next.pc;
    }
}

#ifdef HAS_AVX2_PATH
__attribute__((target("avx2,popcnt"))) static void run_with_avx2(machine *m, wave *w) {
    if (m->width == VECTOR_LANES)
        run_wave(m, w, 1);
    else
        run_wave(m, w, m->width / VECTOR_LANES);
}
#endif

void interp_execute(machine *m, wave *w) {
    m->wave = w;
    m->cells = w->cells;
    m->states = w->states;
    w->at_barrier = false;
#ifdef HAS_AVX2_PATH
    if (CPU_FEATURE_ACTIVE(AVX2)) {
        run_with_avx2(m, w);
        return;
    }
#endif
    run_wave(m, w, m->width / VECTOR_LANES);
}
