/* Turns a rule's right side or condition into terms, without touching the module: gives each node a
 * shape, folds what is constant, and counts the instructions that remain. Whatever would be
 * ill-typed or undefined fails here, so a rule need not guard against it. */
#include "rule.h"

#include <math.h>

static const value_shape UNKNOWN = {ASSAY_SCALAR_NONE};

bool assay_literal_bits(node literal, value_shape shape, uint32_t first_width, uint64_t *bits) {
    int sixteenths = literal - NODE_NUMBER;
    if (!shape.class) return false;
    if (literal == NODE_SIGN_BIT) {
        *bits = 1ull << (shape.width - 1);
    } else if (literal == NODE_SIGNED_MAX) {
        *bits = assay_width_mask(shape.width) >> 1;
    } else if (literal == NODE_WIDTH) {
        *bits = first_width;
    } else if (shape.class == ASSAY_SCALAR_FLOAT) {
        *bits = assay_float_to_bits(sixteenths / 16.0, shape.width);
    } else {
        *bits = (uint64_t)(int64_t)(sixteenths / 16) & assay_width_mask(shape.width);
        return sixteenths % 16 == 0;
    }
    return true;
}

static value_shape infer(const plan *p, const node *at);

static value_shape infer_any(const plan *p, const node *at, uint32_t count) {
    value_shape shape = UNKNOWN;
    for (uint32_t i = 0; i < count && !shape.class; i++, at = assay_skip_expression(at))
        shape = infer(p, at);
    return shape;
}

/* The shape that an expression has wherever it stands, if any. */
static value_shape infer(const plan *p, const node *at) {
    if (is_variable(*at)) return p->variables[*at - NODE_VARIABLE].value.shape;
    if (is_literal(*at)) return UNKNOWN;
    const operation *op = assay_find_operation(*at);
    switch (op->form) {
    case ASSAY_FORM_SAME: return infer_any(p, at + 1, op->arity);
    case ASSAY_FORM_SHIFT:
    case ASSAY_FORM_SCALE: return infer(p, at + 1);
    case ASSAY_FORM_SELECT: return infer_any(p, assay_skip_expression(at + 1), 2);
    case ASSAY_FORM_COMPARE: {
        value_shape operands = infer_any(p, at + 1, op->arity);
        return operands.class ? bool_shape(operands.lanes) : UNKNOWN;
    }
    case ASSAY_FORM_REDUCE: return with_lanes(infer_any(p, at + 1, op->arity), 1);
    default: return op->code == SpvOpBitCount ? infer(p, at + 1) : UNKNOWN;
    }
}

static value_shape with_lanes_of(value_shape shape, value_shape result) {
    return shape.lanes == result.lanes ? shape : UNKNOWN;
}

/* `operands` are all of them; `own` is the one asked about. */
static value_shape operand_shape(const plan *p, const operation *op, value_shape result,
                                 const node *operands, const node *own) {
    bool is_first = own == operands;
    value_shape shape;
    switch (op->form) {
    case ASSAY_FORM_SAME: return result;
    case ASSAY_FORM_SHIFT:
        shape = is_first ? result : infer(p, own);
        return shape.class ? with_lanes_of(shape, result) : result;
    case ASSAY_FORM_SELECT:
        if (!is_first) return result;
        shape = infer(p, own);
        return shape.lanes == 1 && p->m->version >= SPIRV_1_4 ? bool_shape(1)
                                                              : bool_shape(result.lanes);
    case ASSAY_FORM_REDUCE:
        shape = infer_any(p, operands, op->arity);
        return same_shape(with_lanes(shape, 1), result) ? shape : UNKNOWN;
    case ASSAY_FORM_SCALE:
    case ASSAY_FORM_SPLAT:
        if (result.lanes == 1) return UNKNOWN;
        return op->form == ASSAY_FORM_SCALE && is_first ? result : with_lanes(result, 1);
    default: return with_lanes_of(infer_any(p, operands, op->arity), result);
    }
}

bool assay_is_tame(const evaluation *e) {
    if (e->result.shape.class != ASSAY_SCALAR_FLOAT || e->operation == SpvOpFNegate) return true;
    for (uint32_t i = 0; i < e->result.shape.lanes; i++) {
        double value = assay_float_from_bits(e->result.lanes[i], e->result.shape.width);
        if (!isfinite(value) || (value == 0 && (e->assumed & ASSAY_FP_NEAREST))) return false;
    }
    return !(e->assumed & ASSAY_FP_FLUSH_OPTIONAL);
}

static bool fold_term(plan *p, term *t, const operation *op) {
    evaluation e = {.operation = op->code, .count = op->arity, .result.shape = t->value.shape};
    for (uint32_t i = 0; i < op->arity; i++) e.arguments[i] = &p->terms[t->arguments[i]].value;
    if (op->code == NODE_SPLAT)
        for (uint32_t i = 0; i < e.result.shape.lanes; i++)
            e.result.lanes[i] = p->terms[t->arguments[0]].value.lanes[0];
    else if (!assay_evaluate(&e) || !assay_is_tame(&e))
        return false;
    p->assumed |= e.assumed;
    *t = (term){.is_constant = true, .is_signed = t->is_signed, .value = e.result};
    return true;
}

static bool plan_term(plan *p, const node *at, value_shape shape, bool is_signed, bool strict);

static bool plan_operation(plan *p, term *t, const node *at) {
    const operation *op = assay_find_operation(*at);
    value_shape shape = t->value.shape;
    if (op->result_class && op->result_class != shape.class) return false;
    bool all_constant = true;
    const node *own = at + 1;
    for (uint32_t i = 0; i < op->arity; i++, own = assay_skip_expression(own)) {
        value_shape wanted = operand_shape(p, op, shape, at + 1, own);
        if (op->operand_class && op->operand_class != wanted.class) return false;
        if (needs_vectors(op) && op->form == ASSAY_FORM_REDUCE && wanted.lanes == 1) return false;
        bool is_signed = shape.class == ASSAY_SCALAR_INT ? t->is_signed : p->variables[0].is_signed;
        t->arguments[i] = (uint8_t)p->count;
        if (!plan_term(p, own, wanted, is_signed, is_strict(op))) return false;
        all_constant = all_constant && p->terms[t->arguments[i]].is_constant;
    }
    if (all_constant) return fold_term(p, t, op);
    if (op->code >= ASSAY_GLSL && assay_has_capability(p->m, SpvCapabilityKernel)) return false;
    if ((op->properties & (ASSAY_OP_NARROW | ASSAY_OP_ONLY_32)) && shape.width > 32) return false;
    if (op->form == ASSAY_FORM_RESIZE && same_shape(shape, p->terms[t->arguments[0]].value.shape)) {
        *t = p->terms[t->arguments[0]];
        return true;
    }
    t->code = op->code;
    p->cost++;
    return true;
}

/* If `strict`, the term must have the given signedness, by a cast if need be. */
static bool plan_term(plan *p, const node *at, value_shape shape, bool is_signed, bool strict) {
    term *t = &p->terms[p->count++];
    if (!shape.class) return false;
    if (is_variable(*at)) {
        *t = p->variables[*at - NODE_VARIABLE];
        if (!same_shape(t->value.shape, shape)) return false;
    } else if (is_literal(*at)) {
        *t = (term){.is_constant = true, .value.shape = shape};
        if (!assay_literal_bits(*at, shape, p->variables[0].value.shape.width, t->value.lanes))
            return false;
        for (uint32_t i = 1; i < shape.lanes; i++) t->value.lanes[i] = t->value.lanes[0];
    } else {
        bool may_be_signed =
            shape.class == ASSAY_SCALAR_INT && !gives_unsigned(assay_find_operation(*at));
        *t = (term){.is_signed = is_signed && may_be_signed, .value.shape = shape};
        if (!plan_operation(p, t, at)) return false;
    }
    if (t->is_constant && (!t->id || (strict && t->is_signed != is_signed))) {
        t->id = ASSAY_NO_ID;
        t->is_signed = is_signed;
    }
    t->needs_cast = strict && shape.class == ASSAY_SCALAR_INT && t->is_signed != is_signed;
    p->cost += t->needs_cast;
    return true;
}

bool assay_plan_condition_holds(plan *p, const rule *r) {
    p->count = p->assumed = 0;
    if (!r->when[0]) return true;
    if (!plan_term(p, r->when, infer(p, r->when), false, false) || !p->terms[0].is_constant)
        return false;
    const constant *truth = &p->terms[0].value;
    for (uint32_t i = 0; i < truth->shape.lanes; i++)
        if (!truth->lanes[i]) return false;
    return true;
}

bool assay_plan_result(plan *p, const rule *r, value_shape shape, bool is_signed) {
    p->count = p->cost = 0;
    return plan_term(p, r->build, shape, is_signed, true);
}
