/* Instructions that only move parts around. */
#include "executor.h"

#define UNDEFINED_COMPONENT UINT32_MAX

static const value *whole_operand(executor *x, uint32_t i) {
    const value *v = prove_operand(x, i);
    prove_require(x, v->parts);
    return v;
}

/* Checks the widths, which constructors take on trust. */
static void define_moved(executor *x, scalar *parts) {
    for (uint32_t i = 0; i < x->type->parts; i++) {
        unsigned width = x->type->width ? x->type->width : prove_part_type(x->type, i)->width;
        prove_require(x, term_width(x->g, parts[i].bits) == width);
    }
    prove_define(x, parts);
}

static void define_copy(executor *x, const scalar *from, uint32_t count) {
    scalar *parts = prove_new_parts(x, x->type);
    prove_require(x, count == x->type->parts);
    memcpy(parts, from, count * sizeof *parts);
    define_moved(x, parts);
}

static void construct(executor *x, bool replicates) {
    scalar *parts = prove_new_parts(x, x->type);
    uint32_t count = 0;
    for (uint32_t i = 0; replicates ? count < x->type->parts : i < x->count; i++) {
        const value *v = whole_operand(x, replicates ? 0 : i);
        prove_require(x,
                      count + v->type->parts <= x->type->parts && (v->type->parts || !replicates));
        memcpy(parts + count, v->parts, v->type->parts * sizeof *parts);
        count += v->type->parts;
    }
    prove_require(x, count == x->type->parts);
    define_moved(x, parts);
}

/* A cooperative matrix with this value in every place. */
static void splat_opaque(executor *x) {
    scalar *part = prove_new_parts(x, x->type);
    const value *v = whole_operand(x, 0);
    prove_require(x, x->count == 1 && v->type->parts == 1);
    part->bits = term_intern(x->g, TERM_OPAQUE, WIDTH_NONE, SpvOpCompositeConstruct,
                             TERM_LIST(x->type->description, v->parts[0].bits));
    part->undefined = v->parts[0].undefined;
    prove_define(x, part);
}

/* Follows the literal indices from operand `first` on. NULL if they enter an opaque value. */
static const type *find_parts(executor *x, const type *t, uint32_t first, uint32_t *offset) {
    for (uint32_t i = first; i < x->count; i++) {
        uint32_t index = x->operands[i];
        if (t->is_opaque && !t->element) return NULL;
        prove_require(x, index < t->length);
        *offset += t->members ? t->members[index].first_part : index * t->element->parts;
        t = t->members ? t->members[index].type : t->element;
    }
    return t;
}

static bool extract(executor *x) {
    const value *whole = whole_operand(x, 0);
    uint32_t offset = 0;
    const type *found = find_parts(x, whole->type, 1, &offset);
    if (found) define_copy(x, whole->parts + offset, found->parts);
    return found;
}

static bool insert(executor *x) {
    const value *piece = whole_operand(x, 0), *whole = whole_operand(x, 1);
    uint32_t offset = 0;
    const type *found = find_parts(x, whole->type, 2, &offset);
    if (!found) return false;
    prove_require(x, found->parts == piece->type->parts && whole->type->parts == x->type->parts);
    scalar *parts = assay_copy(x->arena, whole->parts, whole->type->parts * sizeof *parts);
    term_spend(x->g, whole->type->parts / 4);
    memcpy(parts + offset, piece->parts, found->parts * sizeof *parts);
    define_moved(x, parts);
    return true;
}

static void shuffle(executor *x) {
    const value *a = whole_operand(x, 0), *b = whole_operand(x, 1);
    scalar *parts = prove_new_parts(x, x->type);
    prove_require(x, x->count == 2 + x->type->parts);
    for (uint32_t i = 0; i < x->type->parts; i++) {
        uint32_t index = x->operands[2 + i], split = a->type->parts;
        prove_require(x, index == UNDEFINED_COMPONENT || index < split + b->type->parts);
        if (index == UNDEFINED_COMPONENT)
            parts[i] = (scalar){term_constant(x->g, x->type->width, 0), TERM_TRUE};
        else
            parts[i] = index < split ? a->parts[index] : b->parts[index - split];
    }
    define_moved(x, parts);
}

static void dynamic_component(executor *x, bool inserts) {
    graph *g = x->g;
    uint32_t count = whole_operand(x, 0)->type->parts;
    const scalar *vector = prove_parts(x, 0, count, x->type->width);
    scalar index = prove_integer(x, inserts ? 2 : 1), *parts = prove_new_parts(x, x->type);
    unsigned width = term_width(g, index.bits);
    prove_require(x, x->type->parts == (inserts ? count : 1) && count <= term_ones(width));
    term inside = term_binary(g, TERM_ULESS, index.bits, term_constant(g, width, count));
    prove_fault(x, term_either(g, index.undefined, term_not(g, inside)));
    parts[0] = vector[count - 1];
    for (uint32_t i = count - !inserts; i--;) {
        term here = term_binary(g, TERM_EQUAL, index.bits, term_constant(g, width, i));
        if (inserts)
            parts[i] = prove_choose(g, here, *prove_parts(x, 1, 1, x->type->width), vector[i]);
        else
            parts[0] = prove_choose(g, here, vector[i], parts[0]);
    }
    prove_define(x, parts);
}

static void transpose(executor *x) {
    prove_require(x, x->type->opcode == SpvOpTypeMatrix);
    const scalar *from = prove_parts(x, 0, x->type->parts, x->type->width);
    scalar *parts = prove_new_parts(x, x->type);
    uint32_t columns = x->type->length, rows = x->type->element->length;
    for (uint32_t i = 0; i < x->type->parts; i++) parts[i] = from[i % rows * columns + i / rows];
    prove_define(x, parts);
}

static void select_parts(executor *x) {
    uint32_t conditions = whole_operand(x, 0)->type->parts;
    const scalar *condition = prove_parts(x, 0, conditions, WIDTH_BOOL);
    const value *a = whole_operand(x, 1), *b = whole_operand(x, 2);
    scalar *parts = prove_new_parts(x, x->type);
    prove_require(x, (conditions == 1 || conditions == x->type->parts) &&
                         a->type->description == x->type->description &&
                         b->type->description == x->type->description);
    if (x->type->opcode == SpvOpTypePointer) prove_choose_value(x, condition->bits, *a, *b);
    for (uint32_t i = 0; i < x->type->parts; i++) {
        scalar c = condition[conditions == 1 ? 0 : i];
        parts[i] = prove_choose(x->g, c.bits, a->parts[i], b->parts[i]);
        parts[i].undefined = term_either(x->g, parts[i].undefined, c.undefined);
    }
    prove_define(x, parts);
}

static void copy_object(executor *x) {
    value v = *prove_operand(x, 0);
    prove_require(x, v.type->description == x->type->description);
    prove_define_value(x, x->inst->id, v);
}

bool prove_composite_instruction(executor *x) {
    if (!x->type) return false;
    bool is_opaque = x->type->is_opaque && !x->type->width;
    switch (x->opcode) {
    case SpvOpUndef:
    case SpvOpPoisonKHR: prove_define(x, prove_filled(x, x->type, TERM_TRUE)); return true;
    case SpvOpConstantNull: prove_define(x, prove_filled(x, x->type, TERM_FALSE)); return true;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        if (is_opaque && x->count != 1) return false;
        is_opaque ? splat_opaque(x) : construct(x, false);
        return true;
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
    case SpvOpCompositeConstructReplicateEXT:
        is_opaque ? splat_opaque(x) : construct(x, true);
        return true;
    case SpvOpCompositeExtract: return extract(x);
    case SpvOpCompositeInsert: return insert(x);
    case SpvOpVectorShuffle: shuffle(x); return true;
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        if (!whole_operand(x, 0)->type->width) return false;
        dynamic_component(x, x->opcode == SpvOpVectorInsertDynamic);
        return true;
    case SpvOpTranspose: transpose(x); return true;
    case SpvOpSelect: select_parts(x); return true;
    case SpvOpCopyObject: copy_object(x); return true;
    case SpvOpCopyLogical:
        define_copy(x, whole_operand(x, 0)->parts, whole_operand(x, 0)->type->parts);
        return true;
    default: return false;
    }
}
