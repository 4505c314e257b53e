/* The extended instructions of SPV_AMD_shader_ballot and SPV_AMD_gcn_shader, as steps of the
 * operations that other instructions have. */
#include "decoder.h"
#include "floats/float_math.h"

enum { FLOAT_BITS = 32, BALLOT_CELLS = 4 };

static uint32_t on_words(decoder *d, uint32_t opcode, uint32_t a, uint32_t b) {
    return interp_binary(d, opcode, 32, interp_temporary(d, 1), 1, a, 0, b, 0)->dst;
}

static uint32_t compare(decoder *d, uint32_t mode, uint32_t relations, uint32_t a, uint32_t b) {
    interp_op *op = interp_binary(d, 0, 32, interp_temporary(d, 1), 1, a, 0, b, 0);
    op->code = OP_COMPARE_UNSIGNED + mode;
    op->sub = relations;
    op->mode = mode;
    return op->dst;
}

static uint32_t choose(decoder *d, uint32_t condition, uint32_t a, uint32_t b, uint32_t cells) {
    interp_op *op = interp_emit(d, OP_SELECT, interp_temporary(d, cells), cells);
    op->a = a;
    op->b = b;
    op->c = condition;
    op->c_step = 0;
    return op->dst;
}

static uint32_t filled(decoder *d, uint32_t cells, uint32_t word) {
    uint32_t first = interp_temporary(d, cells), constant = interp_constant(d, word);
    for (uint32_t i = 0; i < cells; i++) interp_move(d, first + i, constant, 1);
    return first;
}

/* Takes `given` components at `a`, and gives `count` of the same width. */
static interp_op *in_subgroup(decoder *d, uint32_t opcode, unsigned bits, uint32_t count,
                              uint32_t a, uint32_t given) {
    interp_op *op =
        interp_emit(d, OP_SUBGROUP, interp_temporary(d, count * interp_cells_of(bits)), count);
    op->sub = opcode;
    op->bits = op->a_bits = bits;
    op->a = a;
    op->extra = given;
    op->b = op->c = CELL_ZERO;
    op->b_step = 0;
    d->program->has_subgroups = true;
    return op;
}

static uint32_t count_below(decoder *d, uint32_t ballot) {
    interp_op *op = in_subgroup(d, SpvOpGroupNonUniformBallotBitCount, 32, 1, ballot, BALLOT_CELLS);
    op->mode = SpvGroupOperationExclusiveScan;
    return op->dst;
}

static uint32_t source_of_swizzle(decoder *d, uint32_t instruction, uint32_t self) {
    bool in_quad = instruction == AmdShaderBallotSwizzleInvocationsAMD;
    uint32_t pattern = interp_cells(d, 1, in_quad ? 4 : 3), group = in_quad ? 3 : 31;
    uint32_t place = on_words(d, SpvOpBitwiseAnd, self, interp_constant(d, group)),
             chosen = pattern;
    for (uint32_t i = 1; in_quad && i <= group; i++)
        chosen = choose(d, compare(d, AS_UNSIGNED, EQUAL, place, interp_constant(d, i)),
                        pattern + i, chosen, 1);
    if (!in_quad) {
        chosen =
            on_words(d, SpvOpBitwiseOr, on_words(d, SpvOpBitwiseAnd, place, pattern), pattern + 1);
        chosen = on_words(d, SpvOpBitwiseXor, chosen, pattern + 2);
    }
    return on_words(d, SpvOpIAdd, on_words(d, SpvOpBitwiseXor, self, place), chosen);
}

/* An invocation that is not active gives zero. */
static uint32_t swizzle(decoder *d, uint32_t source) {
    uint32_t cells = d->type->cells, count = interp_components(d->type);
    uint32_t active =
        in_subgroup(d, SpvOpGroupNonUniformBallot, 32, BALLOT_CELLS, interp_constant(d, 1), 1)->dst;
    interp_op *op =
        in_subgroup(d, SpvOpGroupNonUniformBallotBitExtract, 32, 1, active, BALLOT_CELLS);
    op->b = source;
    uint32_t is_active = op->dst;
    op = in_subgroup(d, SpvOpGroupNonUniformShuffle, d->type->bits, count,
                     interp_cells(d, 0, cells), count);
    op->b = source;
    uint32_t data = op->dst;
    return choose(d, is_active, data, filled(d, cells, 0), cells);
}

void interp_decode_amd_ballot(decoder *d, uint32_t instruction) {
    interp_require(d, d->type->bits);
    uint32_t cells = d->type->cells, result;
    uint32_t self = count_below(d, filled(d, BALLOT_CELLS, UINT32_MAX));
    if (instruction == AmdShaderBallotMbcntAMD) {
        interp_value mask = interp_operand(d, 0);
        interp_require(d, cells == 1 && mask.type->cells <= 2);
        uint32_t ballot = filled(d, BALLOT_CELLS, 0);
        interp_move(d, ballot, mask.cell, mask.type->cells);
        result = count_below(d, ballot);
    } else if (instruction == AmdShaderBallotWriteInvocationAMD) {
        uint32_t is_chosen = compare(d, AS_UNSIGNED, EQUAL, self, interp_cells(d, 2, 1));
        uint32_t written = interp_cells(d, 1, cells);
        result = choose(d, is_chosen, written, interp_cells(d, 0, cells), cells);
    } else {
        result = swizzle(d, source_of_swizzle(d, instruction, self));
    }
    interp_move(d, interp_result(d), result, cells);
}

static uint32_t real(decoder *d, double value) {
    return interp_constant(d, assay_real_to_bits(value, FLOAT_BITS, SpvFPRoundingModeRTE));
}

static uint32_t on_reals(decoder *d, uint32_t operation, uint32_t a, uint32_t b) {
    interp_op *op = interp_binary(d, SpvOpFAdd, FLOAT_BITS, interp_temporary(d, 1), 1, a, 0, b, 0);
    op->code = OP_FLOAT;
    op->sub = operation;
    return op->dst;
}

enum { INDEX, MAJOR, ACROSS, DOWN, FACE_CELLS };

/* A row of Vulkan's table "Cube map face and coordinate selection". Axes count from 1, so that they
 * can have signs. */
static uint32_t describe_face(decoder *d, uint32_t direction, uint32_t index) {
    static const int8_t axes[][FACE_CELLS - 1] = {{1, -3, -2}, {-1, 3, -2}, {2, 1, 3},
                                                  {-2, 1, -3}, {3, 1, -2},  {-3, -1, -2}};
    uint32_t face = interp_temporary(d, FACE_CELLS);
    interp_move(d, face + INDEX, real(d, index), 1);
    for (uint32_t i = MAJOR; i < FACE_CELLS; i++) {
        int axis = (int)axes[index][i - MAJOR];
        uint32_t value = direction + (uint32_t)(axis < 0 ? -axis : axis) - 1;
        interp_move(d, face + i, axis < 0 ? on_reals(d, SpvOpFNegate, value, CELL_ZERO) : value, 1);
    }
    return face;
}

void interp_decode_amd_cube(decoder *d, uint32_t instruction) {
    bool wants_index = instruction == AmdGcnShaderCubeFaceIndexAMD;
    interp_require(d, d->type->bits == FLOAT_BITS && d->type->cells == (wants_index ? 1 : 2));
    uint32_t direction = interp_cells(d, 0, 3), face = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t is_negative = compare(d, AS_FLOAT, LESS, direction + axis, CELL_ZERO);
        uint32_t positive = describe_face(d, direction, 2 * axis);
        uint32_t rival =
            choose(d, is_negative, describe_face(d, direction, 2 * axis + 1), positive, FACE_CELLS);
        /* A later axis wins a tie. */
        face = axis == 0
                   ? rival
                   : choose(d, compare(d, AS_FLOAT, GREATER | EQUAL, rival + MAJOR, face + MAJOR),
                            rival, face, FACE_CELLS);
    }
    if (wants_index) interp_move(d, interp_result(d), face + INDEX, 1);
    for (uint32_t i = 0; !wants_index && i < 2; i++) {
        uint32_t half = real(d, 0.5),
                 ratio = on_reals(d, SpvOpFDiv, face + ACROSS + i, face + MAJOR);
        interp_move(d, interp_result(d) + i,
                    on_reals(d, SpvOpFAdd, on_reals(d, SpvOpFMul, ratio, half), half), 1);
    }
}
