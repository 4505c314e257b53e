/* Operands, cells and emission. */
#include "decoder.h"

_Noreturn void interp_malformed(decoder *d, const char *cause) {
    assay_fail(d->arena->context, ASSAY_BAD_INPUT, "%s at %s: %s",
               assay_opcode_name(d->inst->opcode), assay_raw_place(d->scratch, d->binary, d->inst),
               cause);
}

static uint16_t fast_math_flags(uint32_t mode) {
    enum { SPECIAL = 1 | 2 | 4 | 0x10, REARRANGE = 8 | 0x10 | 0x10000 | 0x20000 | 0x40000 };
    return (mode & SPECIAL ? LOSE_SPECIAL : KEEP_SPECIAL) | (mode & REARRANGE ? NOT_PRECISE : 0);
}

void interp_take(decoder *d, const assay_raw_inst *inst) {
    d->inst = inst;
    d->opcode = inst->opcode;
    d->count = inst->count;
    d->operands = assay_raw_operands(d->binary, inst);
    d->type = inst->type ? interp_type_of(d, inst->type) : NULL;
    d->temporary_count = 0;
    d->op_flags = d->rounding = 0;
    uint32_t flags = d->ids[inst->id].flags;
    if (!flags) return;
    d->op_flags = (flags & IS_NO_CONTRACTION ? PRECISE : 0) | (flags & IS_RELAXED ? RELAXED : 0) |
                  (flags & IS_NO_SIGNED_WRAP ? NO_SIGNED_WRAP : 0) |
                  (flags & IS_NO_UNSIGNED_WRAP ? NO_UNSIGNED_WRAP : 0);
    const uint32_t *mode = interp_decoration(d, inst->id, WHOLE, SpvDecorationFPFastMathMode);
    if (mode) d->op_flags |= fast_math_flags(*mode);
    if (mode && !(d->op_flags & NOT_PRECISE)) d->op_flags |= PRECISE;
    mode = interp_decoration(d, inst->id, WHOLE, SpvDecorationFPRoundingMode);
    if (mode) d->rounding = 1 + (*mode & 3);
    if (d->op_flags & PRECISE) d->program->has_precise = true;
    if (d->op_flags & RELAXED) d->program->has_relaxed = true;
}

interp_id *interp_info(decoder *d, assay_id id) {
    interp_require(d, assay_raw_def(d->binary, id));
    return &d->ids[id];
}

static uint32_t take_cells(decoder *d, uint32_t cells) {
    uint32_t first = d->program->cell_count;
    if (cells >= MOST_CELLS - first) interp_malformed(d, "the module's values are too large");
    d->program->cell_count += cells;
    return first;
}

uint32_t interp_allocate_common(decoder *d, uint32_t cells) {
    assay_program *program = d->program;
    uint32_t first = take_cells(d, cells);
    if (!program->common_cells.count || assay_last(&program->common_cells).end != first)
        assay_push(d->arena, &program->common_cells, (interp_cell_range){first});
    assay_last(&program->common_cells).end = first + cells;
    return first;
}

uint32_t interp_allocate(decoder *d, uint32_t cells) {
    return d->in_block ? take_cells(d, cells) : interp_allocate_common(d, cells);
}

uint32_t interp_temporary(decoder *d, uint32_t cells) {
    enum { SHARED_CELLS = 48 };
    if (cells > SHARED_CELLS - d->temporary_count) return interp_allocate(d, cells);
    if (!d->temporary) d->temporary = interp_allocate_common(d, SHARED_CELLS);
    d->temporary_count += cells;
    return d->temporary + d->temporary_count - cells;
}

interp_value interp_value_of(decoder *d, assay_id id) {
    interp_id *info = interp_info(d, id);
    const assay_raw_inst *def = assay_raw_def(d->binary, id);
    interp_require(d, def->type);
    if (!info->type) info->type = interp_type_of(d, def->type);
    if (!info->cell)
        info->cell = info->pointer       ? interp_pointer_cell(d, interp_pointer_of(d, id))
                     : id == d->inst->id ? interp_allocate(d, info->type->cells)
                                         : interp_allocate_common(d, info->type->cells);
    return (interp_value){info->cell, info->type};
}

uint32_t interp_cells(decoder *d, uint32_t i, uint32_t cells) {
    interp_value value = interp_operand(d, i);
    interp_require(d, value.type->cells >= cells);
    return value.cell;
}

uint32_t interp_result(decoder *d) { return interp_value_of(d, d->inst->id).cell; }

void interp_alias(decoder *d, uint32_t cell) {
    interp_id *info = &d->ids[d->inst->id];
    if (info->cell || d->ids[d->operands[0]].shares_cells ||
        (d->program->hooks && (d->program->hooks->dead_channels || d->program->hooks->trace))) {
        interp_move(d, interp_result(d), cell, d->type->cells);
    } else {
        info->type = d->type;
        info->cell = cell;
    }
}

interp_op *interp_emit(decoder *d, interp_code code, uint32_t dst, uint32_t n) {
    if (n >= LARGE_VALUE && d->out == &d->code) {
        if (code == OP_MOVE || code == OP_UNDEFINE || code == OP_SELECT)
            interp_emit(d, OP_CHARGE, 0, n / 8);
        if (code == OP_LOAD || code == OP_STORE || code == OP_TRANSFER)
            interp_emit(d, OP_CHARGE, 0, 2 * n);
    }
    assay_push(d->scratch, d->out,
               (interp_op){.code = code,
                           .bits = 32,
                           .a_bits = 32,
                           .b_bits = 32,
                           .a_step = 1,
                           .b_step = 1,
                           .c_step = 1,
                           .mode = d->rounding,
                           .sub = d->opcode,
                           .flags = d->op_flags,
                           .n = n,
                           .dst = dst,
                           .inst = d->inst - d->binary->insts});
    return &assay_last(d->out);
}

void interp_move(decoder *d, uint32_t dst, uint32_t source, uint32_t cells) {
    if (!cells || dst == source) return;
    if (d->out->count) {
        interp_op *last = &assay_last(d->out);
        if (last->code == OP_MOVE && &d->binary->insts[last->inst] == d->inst &&
            last->dst + last->n == dst && last->a + last->n == source) {
            last->n += cells;
            return;
        }
    }
    interp_emit(d, OP_MOVE, dst, cells)->a = source;
}

uint32_t interp_constant(decoder *d, uint64_t value) {
    interp_ops *out = d->out;
    uint32_t cell = interp_allocate_common(d, 2);
    d->out = &d->constants;
    if ((uint32_t)value) interp_emit(d, OP_CONSTANT, cell, 1)->a = (uint32_t)value;
    if (value >> 32) interp_emit(d, OP_CONSTANT, cell + 1, 1)->a = value >> 32;
    d->out = out;
    return cell;
}

void interp_unsupported(decoder *d, const char *name) {
    interp_emit(d, OP_UNSUPPORTED, 0, 0)->data = name;
}

bool interp_literal(decoder *d, assay_id id, uint64_t *value) {
    const assay_raw_inst *def = assay_raw_def(d->binary, id);
    if (!def || (def->opcode != SpvOpConstant && def->opcode != SpvOpConstantNull)) return false;
    const interp_type *type = interp_type_of(d, def->type);
    if (type->opcode != SpvOpTypeInt || type->unsupported) return false;
    const uint32_t *words = assay_raw_operands(d->binary, def);
    *value = def->count ? words[0] | (def->count > 1 ? (uint64_t)words[1] << 32 : 0) : 0;
    *value &= interp_ones(type->bits);
    return true;
}
