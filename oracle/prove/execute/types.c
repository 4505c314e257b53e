/* Types. A value is a flat list of parts: its scalars and handles, in order. */
#include "executor.h"

enum { MOST_PARTS = 1 << 14, MOST_TYPE_DEPTH = 64 };

static void make_leaf(executor *x, type *t, unsigned width) {
    t->width = width;
    t->parts = 1;
    t->is_sized = true;
    t->packed_size = prove_word(x, PACKED_PART_BYTES);
}

static void make_sequence(executor *x, type *t, term length) {
    const type *element = prove_type(x, x->operands[0]);
    uint64_t count = 0;
    unsigned depth = 0;
    for (const type *inner = element; inner->element; inner = inner->element) depth++;
    prove_require(x, depth < MOST_TYPE_DEPTH);
    if (!length || !term_is_constant(x->g, length, &count) || count > UINT32_MAX) count = 0;
    t->element = element;
    t->length = (uint32_t)count;
    t->length_term = length;
    t->marks |= element->marks;
    t->is_sized = count && element->is_sized && count * element->parts <= MOST_PARTS;
    t->parts = t->is_sized ? t->length * element->parts : 0;
    t->packed_size = prove_word(x, 0);
    if (length)
        t->packed_size =
            term_multiply(x->g, element->packed_size, term_unary(x->g, TERM_RESIZE, 32, length));
    const uint32_t *stride = prove_decoration(x, t->id, WHOLE_ID, SpvDecorationArrayStride);
    t->stride = stride ? *stride : 0;
}

static void make_vector_or_matrix(executor *x, type *t) {
    make_sequence(x, t, prove_word(x, prove_literal(x, 1)));
    bool is_matrix = x->opcode == SpvOpTypeMatrix;
    prove_require(x,
                  t->is_sized && t->element->width &&
                      (is_matrix ? t->element->opcode == SpvOpTypeVector : !t->element->element));
    t->width = t->element->width;
    t->is_float = t->element->is_float;
    t->is_opaque = t->element->is_opaque;
}

static void decorate_members(executor *x, type *t, member *members) {
    for (const decoration *d = x->ids[t->id].decorations; d; d = d->next) {
        const assay_raw_inst *inst = d->inst;
        const uint32_t *words = assay_raw_operands(x->binary, inst);
        if (inst->opcode != SpvOpMemberDecorate) continue;
        prove_require(x, words[1] < t->length);
        member *m = &members[words[1]];
        m->marks |= prove_marks_of(words[2], words + 3);
        if (words[2] == SpvDecorationOffset) m->offset = words[3];
        if (words[2] == SpvDecorationMatrixStride) m->matrix_stride = words[3];
    }
}

static void make_struct(executor *x, type *t) {
    member *members = ASSAY_NEW_ARRAY(x->arena, member, x->count);
    uint64_t parts = 0;
    t->members = members;
    t->length = x->count;
    t->is_sized = true;
    t->packed_size = prove_word(x, 0);
    decorate_members(x, t, members);
    for (uint32_t i = 0; i < x->count; i++) {
        member *m = &members[i];
        m->type = prove_type(x, x->operands[i]);
        m->first_part = (uint32_t)parts;
        m->packed_offset = t->packed_size;
        parts += m->type->parts;
        t->packed_size = term_add(x->g, t->packed_size, m->type->packed_size);
        t->is_sized &= m->type->is_sized && parts <= MOST_PARTS;
        t->marks |= m->marks | (m->type->marks & ~(MARK_BLOCK | MARK_BUFFER_BLOCK));
    }
    t->parts = t->is_sized ? (uint32_t)parts : 0;
}

/* What a pointer points at shows where it is used, and may be declared after it. */
static void make_pointer(executor *x, type *t, const assay_raw_inst *inst) {
    const uint32_t *words = assay_raw_operands(x->binary, inst);
    const uint32_t *stride = prove_decoration(x, inst->id, WHOLE_ID, SpvDecorationArrayStride);
    *t = (type){.id = inst->id, .opcode = SpvOpTypePointer, .storage = words[0]};
    t->pointee_id = words[1];
    t->stride = stride ? *stride : 0;
    t->packed_size = prove_word(x, 0);
    t->description = term_leaf(x->g, TERM_RECORD, WIDTH_NONE, assay_pair(t->opcode, t->storage));
    if (t->storage == SpvStorageClassPhysicalStorageBuffer) make_leaf(x, t, 64);
}

static void declare_forward_pointers(executor *x) {
    const assay_kind *kinds = assay_raw_kinds(x->binary, x->inst);
    for (uint32_t i = 0; i < x->count; i++) {
        if (!assay_kind_is_id(kinds[i])) continue;
        const assay_raw_inst *def = assay_raw_def(x->binary, x->operands[i]);
        if (!def || def->opcode != SpvOpTypePointer || x->ids[def->id].type) continue;
        x->ids[def->id].type = ASSAY_NEW(x->arena, type);
        make_pointer(x, x->ids[def->id].type, def);
    }
}

static void make_number(executor *x, type *t) {
    uint32_t width = x->operands[0];
    prove_require(x, width == 8 || width == 16 || width == 32 || width == 64);
    make_leaf(x, t, width);
    t->is_float = x->opcode == SpvOpTypeFloat;
    t->is_opaque = t->is_float && (x->count > 1 || width == 8);
}

void prove_read_type(executor *x) {
    prove_require(x, x->inst->id);
    if (x->ids[x->inst->id].type) return;
    type *t = ASSAY_NEW(x->arena, type);
    *t = (type){.id = x->inst->id, .opcode = x->opcode, .marks = x->ids[x->inst->id].marks};
    if (x->opcode != SpvOpTypePointer) declare_forward_pointers(x);
    switch (x->opcode) {
    case SpvOpTypePointer: make_pointer(x, t, x->inst); break;
    case SpvOpTypeVoid:
    case SpvOpTypeFunction:
        t->is_sized = true;
        t->packed_size = prove_word(x, 0);
        break;
    case SpvOpTypeBool: make_leaf(x, t, WIDTH_BOOL); break;
    case SpvOpTypeInt:
    case SpvOpTypeFloat: make_number(x, t); break;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: make_vector_or_matrix(x, t); break;
    case SpvOpTypeArray: make_sequence(x, t, prove_integer(x, 1).bits); break;
    case SpvOpTypeRuntimeArray: make_sequence(x, t, NO_TERM); break;
    case SpvOpTypeStruct: make_struct(x, t); break;
    default: make_leaf(x, t, WIDTH_NONE); t->is_opaque = true;
    }
    if (!t->description) t->description = prove_describe_instruction(x, x->inst, 0);
    if (x->ids[t->id].decorations && x->opcode != SpvOpTypePointer) {
        term decorations = prove_describe_decorations(x, t->id);
        t->description =
            term_intern(x->g, TERM_RECORD, WIDTH_NONE, 0, TERM_LIST(t->description, decorations));
    }
    x->ids[t->id].type = t;
}
