/* GLSL.std.450. The operands in hand start after the instruction's number. */
#include "decoder.h"
#include "floats/float_math.h"

/* An operation on whole vectors or matrices: n is their size, and `extra` the result's. */
static void whole_vectors(decoder *d, uint32_t instruction, uint32_t arity) {
    interp_value a = interp_operand(d, 0);
    bool is_matrix = instruction == GLSLstd450Determinant || instruction == GLSLstd450MatrixInverse;
    uint32_t components = interp_components(a.type), size = is_matrix ? a.type->length : components;
    interp_require(d, a.type->bits >= 16 && d->type->bits >= 16 && size && size <= 4 &&
                          (!is_matrix || (size > 1 && components == size * size)) &&
                          (instruction != GLSLstd450Cross || size == 3) &&
                          interp_components(d->type) <= 16);
    uint32_t b = arity > 1 ? interp_cells(d, 1, a.type->cells) : 0, c = 0;
    if (instruction == GLSLstd450Refract)
        c = interp_resize(d, interp_operand(d, 2), a.type->bits, true);
    else if (arity > 2)
        c = interp_cells(d, 2, a.type->cells);
    interp_op *op = interp_emit(d, OP_FLOAT_VECTOR, interp_result(d), size);
    op->sub = instruction;
    op->a = a.cell, op->b = b, op->c = c;
    op->a_bits = a.type->bits;
    op->bits = d->type->bits;
    op->extra = interp_components(d->type);
}

/* Modf and Frexp have a second result, which goes through a pointer or into a struct. */
static void two_results(decoder *d, uint32_t first, uint32_t second) {
    interp_value x = interp_operand(d, 0);
    bool by_pointer = d->count > 1;
    interp_pointer pointer =
        by_pointer ? interp_pointer_of(d, d->operands[1]) : (interp_pointer){0};
    interp_require(d, by_pointer || (d->type->members && d->type->length == 2));
    interp_type *types[2] = {x.type, by_pointer ? pointer.pointee : d->type->members[1].type};
    uint32_t n = interp_components(x.type);
    interp_require(d, x.type->is_float && types[1] && types[1]->bits >= 16 &&
                          interp_components(types[1]) == n &&
                          d->type->cells == x.type->cells + (by_pointer ? 0 : types[1]->cells));
    uint32_t dst[2] = {interp_result(d), interp_result(d) + x.type->cells};
    if (by_pointer) dst[1] = interp_temporary(d, types[1]->cells);
    for (uint32_t i = 0; i < 2; i++) {
        interp_op *op = interp_emit(d, OP_FLOAT, dst[i], n);
        op->sub = GLSL_BASE + (i ? second : first);
        op->bits = types[i]->bits;
        op->a = x.cell, op->a_bits = x.type->bits, op->a_step = interp_cells_of(x.type->bits);
        op->b = op->c = CELL_ZERO, op->b_step = op->c_step = 0, op->extra = 32;
    }
    if (by_pointer) interp_store(d, pointer, dst[1]);
}

/* Before legalization the operand is a part of the input's value. Gives the pointer that it was
 * loaded through, or for a pointer that itself. */
static assay_id interpolant(decoder *d, assay_id id) {
    const assay_raw_inst *def = assay_raw_def(d->binary, id);
    for (const assay_raw_inst *later = d->inst; def && def < later;
         def = assay_raw_def(d->binary, id)) {
        if (def->opcode != SpvOpCompositeExtract && def->opcode != SpvOpLoad) break;
        id = assay_raw_operands(d->binary, def)[0];
        later = def;
    }
    return id;
}

/* The input at the pixel's centre, moved in proportion to the offset or the sample's number.
 * A Flat one is the same everywhere. */
static void interpolate(decoder *d, uint32_t instruction) {
    assay_id input = interpolant(d, interp_word(d, 0));
    interp_pointer pointer = interp_pointer_of(d, input);
    bool is_loaded = input != d->operands[0];
    interp_require(d, d->type->is_float && pointer.pointee &&
                          (is_loaded || pointer.pointee->cells == d->type->cells));
    uint32_t cells = d->type->cells, where = CELL_ZERO;
    uint32_t centre = is_loaded ? interp_cells(d, 0, cells) : interp_temporary(d, cells);
    if (!is_loaded) interp_load(d, centre, pointer);
    if (instruction != GLSLstd450InterpolateAtCentroid) {
        interp_cells(d, 1, instruction == GLSLstd450InterpolateAtOffset ? 2 : 1);
        where = interp_resize(d, interp_operand(d, 1), 32, true);
    }
    uint32_t moved = interp_temporary(d, d->type->cells), is_flat = interp_temporary(d, 1);
    uint32_t address = interp_pointer_cell(d, pointer);
    interp_emit(d, OP_IS_FLAT, is_flat, 1)->a = address;
    interp_op *op = interp_emit(d, OP_FLOAT, moved, interp_components(d->type));
    op->sub = GLSL_BASE + instruction;
    op->bits = op->a_bits = d->type->bits;
    op->a = centre, op->a_step = interp_cells_of(op->bits);
    op->b = where, op->b_step = op->c_step = 0, op->extra = 32;
    op->c = instruction == GLSLstd450InterpolateAtOffset ? where + 1 : CELL_ZERO;
    op = interp_emit(d, OP_SELECT, interp_result(d), d->type->cells);
    op->a = centre;
    op->b = moved;
    op->c = is_flat;
    op->c_step = 0;
}

static void float_components(decoder *d, uint32_t instruction, uint32_t arity) {
    interp_op *op = interp_componentwise(d, OP_FLOAT, GLSL_BASE + instruction, arity);
    interp_require(d, d->type->is_float && op->a_bits == op->bits);
}

/* SPV_AMD_shader_trinary_minmax numbers the least, the greatest and the middle of three, each of
 * floats, unsigned and signed integers. */
void interp_decode_trinary(decoder *d, uint32_t instruction) {
    uint32_t kind = (instruction - 1) % 3, form = (instruction - 1) / 3;
    uint32_t least = GLSL_BASE + GLSLstd450FMin + kind,
             greatest = GLSL_BASE + GLSLstd450FMax + kind;
    uint32_t cells = d->type->cells, third = interp_cells(d, 2, cells),
             upper = interp_temporary(d, cells);
    interp_op step =
        *interp_componentwise(d, kind ? OP_INTEGER : OP_FLOAT, form == 1 ? greatest : least, 2);
    interp_require(d, d->type->is_float == !kind && step.a_bits == step.bits &&
                          step.b_bits == step.bits);
    uint32_t result = step.dst;
    if (form == 2) {
        step.sub = greatest, step.dst = upper;
        *interp_emit(d, step.code, 0, 0) = step;
        step.sub = least, step.a = upper;
    } else {
        step.a = result;
    }
    step.b = third, step.a_step = step.b_step = interp_cells_of(step.bits);
    *interp_emit(d, step.code, 0, 0) = step;
    if (form != 2) return;
    step.sub = greatest, step.dst = step.b = result;
    *interp_emit(d, step.code, 0, 0) = step;
}

void interp_decode_glsl(decoder *d, uint32_t instruction) {
    uint32_t arity = assay_glsl_scalar_arity(instruction);
    if (arity) {
        float_components(d, instruction, arity);
        return;
    }
    if (assay_glsl_packed_count(instruction)) {
        whole_vectors(d, instruction, 1);
        return;
    }
    switch (instruction) {
    case GLSLstd450SAbs:
    case GLSLstd450SSign:
    case GLSLstd450FindILsb:
    case GLSLstd450FindSMsb:
    case GLSLstd450FindUMsb: interp_componentwise(d, OP_INTEGER, GLSL_BASE + instruction, 1); break;
    case GLSLstd450UMin:
    case GLSLstd450SMin:
    case GLSLstd450UMax:
    case GLSLstd450SMax: interp_componentwise(d, OP_INTEGER, GLSL_BASE + instruction, 2); break;
    case GLSLstd450UClamp:
    case GLSLstd450SClamp: interp_componentwise(d, OP_INTEGER, GLSL_BASE + instruction, 3); break;
    case GLSLstd450Ldexp: float_components(d, instruction, 2); break;
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: two_results(d, GLSLstd450Modf, GLSLstd450ModfStruct); break;
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: two_results(d, GLSLstd450Frexp, GLSLstd450FrexpStruct); break;
    case GLSLstd450Length:
    case GLSLstd450Normalize:
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse: whole_vectors(d, instruction, 1); break;
    case GLSLstd450Distance:
    case GLSLstd450Cross:
    case GLSLstd450Reflect: whole_vectors(d, instruction, 2); break;
    case GLSLstd450FaceForward:
    case GLSLstd450Refract: whole_vectors(d, instruction, 3); break;
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: interp_composite_handler(SpvOpBitcast)(d); break;
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: interpolate(d, instruction); break;
    default: interp_unsupported(d, assay_name_of(ASSAY_KIND_SetGlsl, instruction));
    }
}
