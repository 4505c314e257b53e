/* Instructions that involve other invocations: barriers, helpers and subgroup operations. */
#include "events.h"

static void interlock(decoder *d) { interp_emit(d, OP_INTERLOCK, 0, 0); }

static void helper(decoder *d) {
    interp_require(d, !d->type || d->type->cells == 1);
    interp_emit(d, OP_HELPER, d->type ? interp_result(d) : 0, 1);
}

/* The operation that a subgroup instruction of an extension amounts to; it has no scope operand. */
static uint32_t core_equivalent(uint32_t opcode) {
    switch (opcode) {
    case SpvOpSubgroupBallotKHR: return SpvOpGroupNonUniformBallot;
    case SpvOpSubgroupFirstInvocationKHR: return SpvOpGroupNonUniformBroadcastFirst;
    case SpvOpSubgroupAllKHR: return SpvOpGroupNonUniformAll;
    case SpvOpSubgroupAnyKHR: return SpvOpGroupNonUniformAny;
    case SpvOpSubgroupAllEqualKHR: return SpvOpGroupNonUniformAllEqual;
    case SpvOpSubgroupReadInvocationKHR: return SpvOpGroupNonUniformBroadcast;
    case SpvOpGroupNonUniformQuadAllKHR:
    case SpvOpGroupNonUniformQuadAnyKHR: return opcode;
    default: return 0;
    }
}

/* The same for the older group instructions, which have a scope. */
static uint32_t scoped_equivalent(uint32_t opcode) {
    static const uint16_t equivalents[] = {
        SpvOpGroupNonUniformAll,  SpvOpGroupNonUniformAny,  SpvOpGroupNonUniformBroadcast,
        SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformFAdd, SpvOpGroupNonUniformFMin,
        SpvOpGroupNonUniformUMin, SpvOpGroupNonUniformSMin, SpvOpGroupNonUniformFMax,
        SpvOpGroupNonUniformUMax, SpvOpGroupNonUniformSMax};
    if (opcode >= SpvOpGroupIAddNonUniformAMD && opcode <= SpvOpGroupSMaxNonUniformAMD)
        opcode -= SpvOpGroupIAddNonUniformAMD - SpvOpGroupIAdd;
    return opcode >= SpvOpGroupAll && opcode <= SpvOpGroupSMax ? equivalents[opcode - SpvOpGroupAll]
                                                               : 0;
}

/* a is the value, of `extra` components; b an index, delta or cluster size; c a rotation's cluster.
 */
static void subgroup(decoder *d) {
    uint32_t opcode = core_equivalent(d->opcode), at = !opcode, operation = 0;
    if (!opcode) opcode = scoped_equivalent(d->opcode);
    if (!opcode) opcode = d->opcode;
    uint64_t scope;
    if (at && interp_literal(d, interp_word(d, 0), &scope) && scope != SpvScopeSubgroup) {
        interp_unsupported(d, "a group operation whose scope is not the subgroup");
        return;
    }
    bool reduces = opcode >= SpvOpGroupNonUniformIAdd && opcode <= SpvOpGroupNonUniformLogicalXor;
    if (reduces || opcode == SpvOpGroupNonUniformBallotBitCount) operation = interp_word(d, at++);
    if (operation > SpvGroupOperationClusteredReduce) {
        interp_unsupported(d, assay_name_of(ASSAY_KIND_GroupOperation, operation));
        return;
    }
    interp_type boolean = {.bits = 32, .cells = 1};
    interp_value value =
        at < d->count ? interp_operand(d, at) : (interp_value){CELL_ZERO, &boolean};
    uint32_t b = at + 1 < d->count ? interp_cells(d, at + 1, 1) : CELL_ZERO;
    uint32_t c = at + 2 < d->count ? interp_cells(d, at + 2, 1) : CELL_ZERO;
    bool takes_ballot =
        opcode >= SpvOpGroupNonUniformInverseBallot && opcode <= SpvOpGroupNonUniformBallotFindMSB;
    bool keeps_type =
        opcode == SpvOpGroupNonUniformBroadcast || opcode == SpvOpGroupNonUniformBroadcastFirst ||
        (opcode >= SpvOpGroupNonUniformShuffle && opcode <= SpvOpGroupNonUniformQuadSwap) ||
        opcode == SpvOpGroupNonUniformRotateKHR;
    interp_require(d, value.type->bits && d->type->bits &&
                          (!takes_ballot || value.type->cells == 4) &&
                          (!keeps_type || (value.type->cells == d->type->cells &&
                                           value.type->bits == d->type->bits)));
    interp_op *op = interp_emit(d, OP_SUBGROUP, interp_result(d), interp_components(d->type));
    op->sub = opcode;
    op->mode = operation;
    op->bits = d->type->bits;
    op->a = value.cell, op->a_bits = value.type->bits, op->extra = interp_components(value.type);
    op->b = b, op->c = c;
    op->b_step = value.type->is_float;
    d->program->has_subgroups = true;
}

interp_handler *interp_effect_handler(uint32_t opcode) {
    if ((opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
        opcode == SpvOpGroupNonUniformRotateKHR || core_equivalent(opcode) ||
        scoped_equivalent(opcode))
        return subgroup;
    switch (opcode) {
    case SpvOpControlBarrier: return interp_decode_control_barrier;
    case SpvOpMemoryBarrier: return interp_decode_memory_barrier;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: return interlock;
    case SpvOpDemoteToHelperInvocation:
    case SpvOpIsHelperInvocationEXT: return helper;
    default: return interp_event_handler(opcode);
    }
}
