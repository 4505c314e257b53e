/* Access chains. An index that is out of range or undefined is a fault of the chain itself. */
#include "executor.h"

static void advance(executor *x, pointer *p, term bytes) {
    unsigned width = term_width(x->g, p->at.offset);
    p->at.offset = term_add(x->g, p->at.offset, term_unary(x->g, TERM_RESIZE, width, bytes));
}

static void move_choices(executor *x, pointer *p, uint32_t parts) {
    cell_choice *choices = assay_copy(x->arena, p->choices, p->choice_count * sizeof *choices);
    for (uint32_t i = 0; i < p->choice_count; i++) choices[i].first += parts;
    p->choices = choices;
}

static void enter_member(executor *x, pointer *p, uint32_t index) {
    prove_require(x, index < p->pointee->length && p->kind != TO_HANDLE);
    const member *m = &p->pointee->members[index];
    if (p->kind == TO_CELLS)
        move_choices(x, p, m->first_part);
    else
        advance(x, p, p->has_layout ? prove_word(x, m->offset) : m->packed_offset);
    p->marks = (p->marks & ~MARK_ROW_MAJOR) |
               (m->marks & (MARKS_OF_ACCESS | MARK_RESTRICT | MARK_ROW_MAJOR));
    p->matrix_stride = m->matrix_stride;
    p->pointee = m->type;
}

/* In bytes. Entering a row-major matrix spreads out the components of its column. */
static term element_stride(executor *x, pointer *p) {
    const type *t = p->pointee;
    if (!p->has_layout) return t->element->packed_size;
    uint32_t stride = t->stride, component = t->width / 8;
    if (t->opcode == SpvOpTypeVector) {
        stride = p->component_stride ? p->component_stride : component;
        p->component_stride = 0;
    } else if (t->opcode == SpvOpTypeMatrix) {
        stride = p->marks & MARK_ROW_MAJOR ? component : p->matrix_stride;
        p->component_stride = p->marks & MARK_ROW_MAJOR ? p->matrix_stride : 0;
    }
    prove_require(x, stride);
    return prove_word(x, stride);
}

static void choose_cells(executor *x, pointer *p, term index) {
    graph *g = x->g;
    const type *t = p->pointee;
    uint64_t constant;
    if (term_is_constant(g, index, &constant)) {
        move_choices(x, p, (uint32_t)ASSAY_MIN(constant, t->length - 1) * t->element->parts);
        return;
    }
    cell_choice *choices =
        ASSAY_RAW_ARRAY(x->arena, cell_choice, (size_t)p->choice_count * t->length);
    uint32_t count = 0;
    for (const cell_choice *old = p->choices; old < p->choices + p->choice_count; old++) {
        for (uint32_t i = 0; i < t->length; i++) {
            term here =
                term_binary(g, TERM_EQUAL, index, term_constant(g, term_width(g, index), i));
            term when = term_both(g, old->when, here);
            choices[count] = (cell_choice){when, old->first + i * t->element->parts};
            count += when != TERM_FALSE;
        }
    }
    p->choices = choices;
    p->choice_count = ASSAY_MAX(count, 1u);
}

static void enter_element(executor *x, pointer *p, term index) {
    graph *g = x->g;
    const type *t = p->pointee;
    if (p->kind == TO_CELLS) {
        choose_cells(x, p, index);
    } else if (p->among_descriptors) {
        term length =
            t->length_term ? term_unary(g, TERM_RESIZE, 32, t->length_term) : prove_word(x, 0);
        p->at.element = term_add(g, term_multiply(g, p->at.element, length),
                                 term_unary(g, TERM_RESIZE, 32, index));
        p->among_descriptors = t->element->element && t->element->opcode != SpvOpTypeVector;
    } else {
        unsigned width = term_width(g, p->at.offset);
        term stride = term_unary(g, TERM_RESIZE, width, element_stride(x, p));
        term steps = term_unary(g, TERM_SIGN_EXTEND, width, index);
        uint64_t bytes;
        p->at.offset = term_is_constant(g, stride, &bytes)
                           ? term_add_scaled(g, p->at.offset, bytes, steps)
                           : term_add(g, p->at.offset, term_multiply(g, steps, stride));
    }
    p->pointee = t->element;
}

void prove_step_into(executor *x, pointer *p, uint32_t index) {
    if (p->pointee->members)
        enter_member(x, p, index);
    else
        enter_element(x, p, prove_word(x, index));
}

static void check_index(executor *x, pointer *p, term index) {
    graph *g = x->g;
    const type *t = p->pointee;
    if (p->storage == SpvStorageClassPushConstant && t->opcode == SpvOpTypeArray)
        prove_needs_uniform(x, HAZARD_DIVERGES, index);
    if (t->length_term) {
        unsigned width = ASSAY_MAX(term_width(g, index), term_width(g, t->length_term));
        term inside = term_binary(g, TERM_ULESS, term_unary(g, TERM_RESIZE, width, index),
                                  term_unary(g, TERM_RESIZE, width, t->length_term));
        /* With robust access it is no fault, so nothing may be inferred from it. */
        term matters = p->has_descriptor ? term_hazard(g, HAZARD_BAD_INDEX, 0, NULL, 0) : TERM_TRUE;
        prove_fault(x, term_unless(g, matters, inside));
        return;
    }
    term args[] = {p->at.space, p->at.element, p->at.offset, index};
    prove_fault(x, term_hazard(g, HAZARD_BAD_INDEX, t->stride, args, ASSAY_COUNT(args)));
    p->bound = term_hazard(g, HAZARD_BAD_ACCESS, t->stride, args, ASSAY_COUNT(args));
}

static void enter_opaque(executor *x, pointer *p, term index) {
    const assay_raw_inst *matrix = assay_raw_def(x->binary, p->pointee->id);
    prove_fault(x,
                term_hazard(x->g, HAZARD_BAD_INDEX, 0, TERM_LIST(p->pointee->description, index)));
    p->component = index;
    p->pointee = prove_type(x, assay_raw_operands(x->binary, matrix)[0]);
    prove_require(x, p->pointee->width && !p->pointee->element);
}

/* Indices are signed. */
static term index_operand(executor *x, uint32_t i) {
    scalar index = prove_integer(x, i);
    prove_fault(x, index.undefined);
    return term_unary(x->g, TERM_SIGN_EXTEND, ASSAY_MAX(term_width(x->g, index.bits), 32u),
                      index.bits);
}

const pointer *prove_pointer(executor *x, uint32_t i) {
    const value *v = prove_operand(x, i);
    if (v->pointer) return v->pointer;
    prove_require(x, v->type->opcode == SpvOpTypePointer && v->parts && v->type->width);
    pointer *p = ASSAY_NEW(x->arena, pointer);
    *p = (pointer){prove_type(x, v->type->pointee_id), TO_MEMORY, .storage = v->type->storage};
    term none = prove_word(x, 0);
    term space = term_intern(x->g, TERM_SPACE, WIDTH_NONE, SPACE_PHYSICAL | SPACE_BUFFER,
                             TERM_LIST(prove_word(x, p->storage), none, none, TERM_FALSE));
    p->at = (term_address){space, none, v->parts[0].bits};
    p->has_layout = p->is_shared = true;
    prove_fault(x, v->parts[0].undefined);
    return p;
}

void prove_access_chain(executor *x) {
    graph *g = x->g;
    const value *base = prove_operand(x, 0);
    pointer *p = assay_copy(x->arena, prove_pointer(x, 0), sizeof *p);
    bool was_marked = base->was_marked;
    uint32_t first = 1;
    if (x->opcode == SpvOpPtrAccessChain) {
        prove_require(x, base->parts && base->type->stride);
        term index = term_unary(g, TERM_SIGN_EXTEND, 64, index_operand(x, first++));
        advance(x, p, term_scale(g, index, base->type->stride));
    }
    for (uint32_t i = first; i < x->count; i++) {
        term index = index_operand(x, i);
        uint64_t constant;
        was_marked |= prove_operand(x, i)->was_marked;
        if (p->pointee->members) {
            prove_require(x,
                          term_is_constant(g, index, &constant) && constant < p->pointee->length);
            enter_member(x, p, (uint32_t)constant);
        } else if (p->pointee->opcode == SpvOpTypeCooperativeMatrixKHR && p->kind == TO_CELLS) {
            enter_opaque(x, p, index);
        } else {
            prove_require(x, p->pointee->element);
            check_index(x, p, index);
            enter_element(x, p, index);
        }
    }
    prove_require(x, x->type->opcode == SpvOpTypePointer && !x->type->width == !base->parts);
    scalar *address = base->parts ? prove_new_parts(x, x->type) : NULL;
    if (address) *address = (scalar){p->at.offset, TERM_FALSE};
    prove_define_value(x, x->inst->id, (value){x->type, address, p, was_marked});
}

void prove_use_pointer(executor *x, uint32_t i, const pointer *p) {
    graph *g = x->g;
    if (p->bound) prove_fault(x, p->bound);
    if (p->marks & MARK_RESTRICT)
        prove_fault(x, term_hazard(g, HAZARD_PROMISE, p->at.space ? 0 : x->operands[i],
                                   &p->at.space, p->at.space != NO_TERM));
    if (!p->has_descriptor) return;
    prove_require(x, !p->among_descriptors);
    prove_fault(x,
                term_hazard(g, HAZARD_UNBOUND, p->storage, TERM_LIST(p->at.space, p->at.element)));
    if (p->kind != TO_HANDLE) prove_use_descriptor(x, i, p->at.element);
}
