/* Subgroup and quad operations. A wave holds whole subgroups, and its active lanes are theirs. */
#include "machine.h"

#include <math.h>

typedef struct view {
    unsigned lane, first; /* the invocation, and the first of its subgroup */
    uint64_t peers;       /* the active lanes of its subgroup */
} view;

static uint32_t operation_of(uint32_t opcode) {
    static const uint16_t operations[] = {SpvOpIAdd,
                                          SpvOpFAdd,
                                          SpvOpIMul,
                                          SpvOpFMul,
                                          GLSL_BASE + GLSLstd450SMin,
                                          GLSL_BASE + GLSLstd450UMin,
                                          GLSL_BASE + GLSLstd450NMin,
                                          GLSL_BASE + GLSLstd450SMax,
                                          GLSL_BASE + GLSLstd450UMax,
                                          GLSL_BASE + GLSLstd450NMax,
                                          SpvOpBitwiseAnd,
                                          SpvOpBitwiseOr,
                                          SpvOpBitwiseXor,
                                          SpvOpLogicalAnd,
                                          SpvOpLogicalOr,
                                          SpvOpBitwiseXor};
    return operations[opcode - SpvOpGroupNonUniformIAdd];
}

static uint64_t identity_of(uint32_t operation, unsigned bits) {
    switch (operation) {
    case SpvOpIMul:
    case SpvOpLogicalAnd: return 1;
    case SpvOpFMul: return assay_real_to_bits(1, bits, 0);
    case GLSL_BASE + GLSLstd450NMin: return assay_real_to_bits(INFINITY, bits, 0);
    case GLSL_BASE + GLSLstd450NMax: return assay_real_to_bits(-INFINITY, bits, 0);
    case GLSL_BASE + GLSLstd450SMin: return interp_ones(bits - 1);
    case GLSL_BASE + GLSLstd450SMax: return 1ull << (bits - 1);
    case GLSL_BASE + GLSLstd450UMin:
    case SpvOpBitwiseAnd: return interp_ones(bits);
    default: return 0;
    }
}

/* The lanes among `peers` that the group operation takes in, for the one at `position`. */
static uint64_t taken_in(unsigned operation, uint64_t peers, unsigned position) {
    if (operation == SpvGroupOperationInclusiveScan) return peers & interp_ones(position + 1);
    return operation == SpvGroupOperationExclusiveScan ? peers & interp_ones(position) : peers;
}

static uint64_t reduce(machine *m, const interp_op *op, view v, uint32_t cell,
                       uint64_t *undefined) {
    uint32_t operation = operation_of(op->sub), cluster = interp_at(m, op->b)[v.lane];
    uint64_t members = taken_in(op->mode, v.peers, v.lane),
             result = identity_of(operation, op->bits);
    if (op->mode == SpvGroupOperationClusteredReduce) {
        if (!cluster || cluster > m->subgroup_size) return *undefined |= 1ull << v.lane, 0;
        members &= interp_ones(cluster) << (v.lane & ~(cluster - 1));
    }
    if (interp_state(m, cell, interp_cells_of(op->bits)).undefined & members)
        *undefined |= 1ull << v.lane;
    interp_foreach_lane (lane, members) {
        uint64_t value = interp_get(m, cell, lane, op->bits);
        if (rest_ == members)
            result = value;
        else if (op->b_step && op->bits >= 16)
            result = interp_float_binary(m, op, operation, result, value, v.lane, undefined);
        else
            result =
                interp_integer_binary(operation, result, value, op->bits) & interp_ones(op->bits);
    }
    return result;
}

/* The position in the subgroup that a shuffle or broadcast reads; it may be outside. */
static uint64_t source_of(const machine *m, const interp_op *op, view v) {
    uint64_t self = v.lane - v.first, operand = interp_at(m, op->b)[v.lane];
    switch (op->sub) {
    case SpvOpGroupNonUniformBroadcastFirst: return __builtin_ctzll(v.peers) - v.first;
    case SpvOpGroupNonUniformShuffleXor: return self ^ operand;
    case SpvOpGroupNonUniformShuffleUp: return self - operand;
    case SpvOpGroupNonUniformShuffleDown: return self + operand;
    case SpvOpGroupNonUniformQuadBroadcast:
        return operand < 4 ? (self & ~3u) + operand : UINT64_MAX;
    case SpvOpGroupNonUniformQuadSwap: return self ^ (operand + 1);
    case SpvOpGroupNonUniformRotateKHR: {
        uint32_t cluster = interp_at(m, op->c)[v.lane],
                 last = (cluster ? cluster : m->subgroup_size) - 1;
        return ((self + operand) & last) + (self & ~(uint64_t)last);
    }
    default: return operand;
    }
}

static uint64_t votes(const machine *m, const interp_op *op, uint64_t voters) {
    uint64_t ayes = 0;
    interp_foreach_lane (lane, voters) ayes |= (uint64_t)(interp_at(m, op->a)[lane] & 1) << lane;
    return ayes;
}

static bool all_equal(const machine *m, const interp_op *op, view v) {
    unsigned mode = op->b_step ? AS_FLOAT : AS_UNSIGNED, first = __builtin_ctzll(v.peers);
    for (uint32_t i = 0; i < op->extra; i++) {
        uint32_t cell = op->a + i * interp_cells_of(op->a_bits);
        interp_foreach_lane (lane, v.peers) {
            if (interp_relation(interp_get(m, cell, lane, op->a_bits),
                                interp_get(m, cell, first, op->a_bits), op->a_bits, mode) != EQUAL)
                return false;
        }
    }
    return true;
}

static uint64_t of_ballot(const machine *m, const interp_op *op, view v, uint64_t *undefined) {
    uint64_t ballot = interp_get(m, op->a, v.lane, 64) & interp_ones(m->subgroup_size);
    uint64_t index = op->sub == SpvOpGroupNonUniformInverseBallot ? v.lane - v.first
                                                                  : interp_at(m, op->b)[v.lane];
    *undefined |= interp_state(m, op->a, m->subgroup_size > 32 ? 2 : 1).undefined & 1ull << v.lane;
    if (op->sub == SpvOpGroupNonUniformBallotBitCount)
        return __builtin_popcountll(taken_in(op->mode, ballot, v.lane - v.first));
    bool finds = op->sub >= SpvOpGroupNonUniformBallotFindLSB;
    if (finds ? !ballot : index >= m->subgroup_size) return *undefined |= 1ull << v.lane, 0;
    if (!finds) return ballot >> index & 1;
    return op->sub == SpvOpGroupNonUniformBallotFindLSB ? __builtin_ctzll(ballot)
                                                        : 63 - __builtin_clzll(ballot);
}

static uint64_t component(machine *m, const interp_op *op, view v, uint32_t i,
                          uint64_t *undefined) {
    uint32_t cells = interp_cells_of(op->a_bits), cell = op->a + i * cells;
    uint64_t self = 1ull << v.lane;
    if (op->sub >= SpvOpGroupNonUniformIAdd && op->sub <= SpvOpGroupNonUniformLogicalXor)
        return reduce(m, op, v, cell, undefined);
    if (op->sub >= SpvOpGroupNonUniformInverseBallot &&
        op->sub <= SpvOpGroupNonUniformBallotFindMSB)
        return of_ballot(m, op, v, undefined);
    if (op->sub == SpvOpGroupNonUniformElect) return v.lane == (unsigned)__builtin_ctzll(v.peers);
    bool in_quad =
        op->sub == SpvOpGroupNonUniformQuadAllKHR || op->sub == SpvOpGroupNonUniformQuadAnyKHR;
    if (in_quad) v.peers &= interp_whole_quads(self);
    if (in_quad || op->sub <= SpvOpGroupNonUniformAllEqual ||
        op->sub == SpvOpGroupNonUniformBallot) {
        if (interp_state(m, op->a, op->extra * cells).undefined & v.peers) *undefined |= self;
        if (op->sub == SpvOpGroupNonUniformAllEqual) return all_equal(m, op, v);
        uint64_t ayes = votes(m, op, v.peers);
        if (op->sub == SpvOpGroupNonUniformBallot)
            return i * op->bits < 64 ? ayes >> v.first >> i * op->bits : 0;
        bool wants_all =
            op->sub == SpvOpGroupNonUniformAll || op->sub == SpvOpGroupNonUniformQuadAllKHR;
        return wants_all ? ayes == v.peers : ayes != 0;
    }
    uint64_t source = source_of(m, op, v);
    if (source >= m->subgroup_size || !(v.peers >> (v.first + source) & 1))
        return *undefined |= self, 0;
    if (interp_state(m, cell, cells).undefined >> (v.first + source) & 1) *undefined |= self;
    return interp_get(m, cell, v.first + source, op->a_bits);
}

void interp_do_subgroup(machine *m, const interp_op *op) {
    uint32_t cells = interp_cells_of(op->bits);
    uint64_t taint = interp_state(m, op->a, op->extra * interp_cells_of(op->a_bits)).taint;
    for (uint32_t i = 0; i < op->n; i++) {
        cell_state state = {m->states[op->b].undefined, m->states[op->b].taint | taint};
        interp_foreach_lane (lane, m->active) {
            unsigned first = lane & ~(m->subgroup_size - 1);
            view v = {lane, first, m->active & interp_ones(m->subgroup_size) << first};
            interp_put(m, op->dst + i * cells, lane, op->bits,
                       component(m, op, v, i, &state.undefined));
        }
        interp_set_state(m, op->dst + i * cells, cells, state);
    }
    m->report->cost += (uint64_t)m->active_count * m->subgroup_size / 4;
}
