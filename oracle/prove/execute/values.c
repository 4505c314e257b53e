/* Operands, results and faults. */
#include "executor.h"

enum { MOST_CHOICES_OPENED = 8 };

const scalar *prove_parts(executor *x, uint32_t i, uint32_t count, unsigned width) {
    const value *v = prove_operand(x, i);
    prove_require(x, v->parts && v->type->parts == count && width && v->type->width == width);
    return v->parts;
}

scalar prove_integer(executor *x, uint32_t i) {
    const value *v = prove_operand(x, i);
    prove_require(x, v->type->opcode == SpvOpTypeInt);
    return v->parts[0];
}

scalar *prove_new_parts(executor *x, const type *t) {
    prove_require(x, t && t->is_sized);
    term_spend(x->g, t->parts / 4);
    return ASSAY_RAW_ARRAY(x->arena, scalar, t->parts);
}

const type *prove_part_type(const type *t, uint32_t part) {
    while (t->element || t->members) {
        if (t->element) {
            t = t->element;
            part %= t->parts;
            continue;
        }
        const member *m = t->members;
        while (part >= m->first_part + m->type->parts) m++;
        part -= m->first_part;
        t = m->type;
    }
    return t;
}

scalar *prove_filled(executor *x, const type *t, term undefined) {
    scalar *parts = prove_new_parts(x, t);
    for (uint32_t i = 0; i < t->parts; i++)
        parts[i] = (scalar){term_constant(x->g, prove_part_type(t, i)->width, 0), undefined};
    return parts;
}

/* Whether it has no more precision to lose: a relaxed result, or a constant that 16 bits hold. */
static bool is_already_relaxed(const term_node *node) {
    if (node->op != TERM_CONSTANT)
        return term_is_float_op(node->op) && node->payload & FLOAT_RELAXED;
    if (node->width != 32 || node->payload <= INT16_MAX) return true;
    double real = term_real_of_bits(node->payload, 32);
    return term_real_of_bits(term_bits_of_real(real, 16), 16) == real;
}

static term loses_precision(executor *x, term t, unsigned depth) {
    const term_node *node = term_at(x->g, t);
    term_spend(x->g, 1);
    if ((node->op == TERM_FNEGATE || node->op == TERM_FABS) && depth < MOST_CHOICES_OPENED)
        return loses_precision(x, node->args[0], depth + 1);
    if (node->width == WIDTH_BOOL || is_already_relaxed(node)) return TERM_FALSE;
    if (node->op != TERM_CHOICE || depth == MOST_CHOICES_OPENED)
        return term_hazard(x->g, HAZARD_IMPRECISE, 0, &t, 1);
    term then = loses_precision(x, node->args[1], depth + 1);
    return term_if(x->g, node->args[0], then, loses_precision(x, node->args[2], depth + 1));
}

/* A value that may have lost precision counts as one that may be undefined: it can flow only where
 * BEFORE let it. */
scalar prove_imprecise(executor *x, scalar s) {
    return (scalar){s.bits, term_either(x->g, s.undefined, loses_precision(x, s.bits, 0))};
}

static void mark_pointer(executor *x, assay_id id, value *v, unsigned marks) {
    if (marks & MARK_RESTRICT) prove_fault(x, term_hazard(x->g, HAZARD_PROMISE, id, NULL, 0));
    if (!(marks & MARKS_OF_ACCESS) || !v->pointer) return;
    pointer *p = assay_copy(x->arena, v->pointer, sizeof *p);
    p->marks |= marks & MARKS_OF_ACCESS;
    v->pointer = p;
}

void prove_apply_marks(executor *x, assay_id id) {
    unsigned marks = x->ids[id].marks;
    value v = x->ids[id].value;
    if (marks) {
        prove_require(x, !(marks & MARK_OTHER));
        prove_require(x, v.pointer || !(marks & (MARK_COHERENT | MARK_VOLATILE)));
        v.was_marked |= (marks & MARK_NON_UNIFORM) != 0;
        mark_pointer(x, id, &v, marks);
    }
    if ((marks & MARK_RELAXED || x->spec_fault != TERM_FALSE) && v.parts && !v.pointer) {
        scalar *parts = prove_new_parts(x, v.type);
        for (uint32_t i = 0; i < v.type->parts; i++) {
            parts[i] = marks & MARK_RELAXED ? prove_imprecise(x, v.parts[i]) : v.parts[i];
            parts[i].undefined = term_either(x->g, parts[i].undefined, x->spec_fault);
        }
        v.parts = parts;
    }
    x->ids[id].value = v;
}

void prove_define(executor *x, scalar *parts) {
    for (uint32_t i = 0; i < x->type->parts; i++) {
        if (parts[i].undefined == TERM_TRUE)
            parts[i].bits = term_constant(x->g, term_width(x->g, parts[i].bits), 0);
    }
    prove_define_value(x, x->inst->id, (value){x->type, parts});
}

/* The bits of an undefined value are free, so they are taken from the other arm. */
scalar prove_choose(graph *g, term condition, scalar then, scalar otherwise) {
    if (then.undefined == TERM_TRUE) then.bits = otherwise.bits;
    if (otherwise.undefined == TERM_TRUE) otherwise.bits = then.bits;
    term bits = then.bits == otherwise.bits ? then.bits
                                            : term_choice(g, condition, then.bits, otherwise.bits);
    return (scalar){bits, term_if(g, condition, then.undefined, otherwise.undefined)};
}

/* A physical pointer that says nothing but its address. */
static bool is_bare(const value *v) {
    return v->parts && (!v->pointer || !(v->pointer->marks || v->pointer->matrix_stride));
}

value prove_choose_value(executor *x, term condition, value then, value otherwise) {
    if (condition == TERM_FALSE) return otherwise;
    if (condition == TERM_TRUE ||
        (then.parts == otherwise.parts && then.pointer == otherwise.pointer))
        return then;
    if (!is_bare(&then) || !is_bare(&otherwise))
        term_give_up(x->g, "a choice among pointers is not modelled");
    prove_require(x, then.type->description == otherwise.type->description);
    scalar *parts = prove_new_parts(x, then.type);
    for (uint32_t i = 0; i < then.type->parts; i++)
        parts[i] = prove_choose(x->g, condition, then.parts[i], otherwise.parts[i]);
    return (value){then.type, parts, .was_marked = then.was_marked || otherwise.was_marked};
}

static bool covers(executor *x, const fault *earlier, term condition) {
    return earlier->condition == condition && earlier->loop == x->loop && !earlier->is_repeated &&
           term_implies(x->g, x->path, earlier->path);
}

static void add_fault(executor *x, term condition) {
    summary *s = x->summary;
    uint64_t *last = assay_map_at(x->arena, &x->last_fault, condition);
    if (*last && *last <= s->faults.count && covers(x, &s->faults.items[*last - 1], condition))
        return;
    assay_push(x->arena, &s->faults, (fault){x->path, condition, x->loop, x->opcode});
    *last = s->faults.count;
}

void prove_fault(executor *x, term condition) {
    if (!x->summary) {
        x->spec_fault = term_either(x->g, x->spec_fault, condition);
        return;
    }
    /* One fault for each alternative, so that each can find its own match. */
    while (condition > TERM_TRUE) {
        term_branches first = term_branches_of(x->g, condition);
        if (first.then != TERM_TRUE && first.otherwise != TERM_TRUE) break;
        bool is_positive = first.then == TERM_TRUE;
        add_fault(x, is_positive ? first.atom : term_not(x->g, first.atom));
        condition = is_positive ? first.otherwise : first.then;
    }
    if (condition != TERM_FALSE) add_fault(x, condition);
}

term prove_across_group(executor *x, uint64_t payload, const term *args, uint32_t count) {
    term all[MOST_ARGUMENTS];
    prove_require(x, count <= MOST_ARGUMENTS - GROUP_OPERANDS);
    all[GROUP_ACTIVE] = x->path;
    all[GROUP_TRIP] = x->loop ? term_trip(x->g, x->loop) : prove_word(x, 0);
    for (uint32_t i = 0; i < count; i++) all[GROUP_OPERANDS + i] = args[i];
    return term_intern(x->g, TERM_GROUP, WIDTH_NONE, payload, all, GROUP_OPERANDS + count);
}

void prove_needs_uniform(executor *x, hazard kind, term t) {
    if (!term_varies(x->g, t)) return;
    term across = prove_across_group(x, SpvOpNop, &t, 1);
    prove_fault(x, term_hazard(x->g, kind, 0, &across, 1));
}

void prove_use_descriptor(executor *x, uint32_t i, term descriptor) {
    if (x->ids[x->operands[i]].marks & MARK_NON_UNIFORM) return;
    prove_needs_uniform(x, HAZARD_DIVERGES, descriptor);
    if (!prove_operand(x, i)->was_marked) prove_needs_uniform(x, HAZARD_UNMARKED, descriptor);
}
