/* Makes instructions that a rule matches. Shapes and constants are drawn until the rule's
 * conditions hold, and only then is anything emitted. */
#include "rule.h"

#include <assay/unstable/rules.h>

enum { ATTEMPTS = 2000 }; /* draws of constants, enough for the rarest condition of a rule */

typedef struct instance {
    assay_module *m;
    const assay_rule_request *request;
    const rule *rule;
    node pattern[MAX_NODES];
    value_shape shapes[MAX_NODES];
    uint32_t length;
    uint32_t odd_node; /* the one that a near miss gets wrong, or MAX_NODES */
    plan plan;
    assay_id ids[MAX_NODES];
} instance;

static uint32_t pick(const instance *n, uint32_t count) {
    return (uint32_t)(assay_random(n->request->random) % count);
}

/* ---- Shapes ---- */

static value_shape pick_shape(const instance *n, unsigned class, uint32_t lanes) {
    if (!class) class = ASSAY_SCALAR_BOOL + pick(n, 3);
    if (class == ASSAY_SCALAR_BOOL) return bool_shape(lanes);
    unsigned widths =
        class == ASSAY_SCALAR_INT ? n->request->int_widths : n->request->float_widths & ~8u;
    for (uint32_t i = 0, start = pick(n, class == ASSAY_SCALAR_INT ? 4 : 3); i < 4; i++) {
        uint32_t width = 64u >> (start + i) % 4;
        if (widths & width)
            return (value_shape){(uint8_t) class, (uint8_t)width, (uint8_t)lanes, 1};
    }
    return (value_shape){ASSAY_SCALAR_NONE};
}

static uint32_t pick_lanes(const instance *n) { return pick(n, 2) ? 1 : 2 + pick(n, 3); }

static bool suits(const operation *op, value_shape result, value_shape operand) {
    uint32_t lanes = ASSAY_MAX(result.lanes, operand.lanes);
    if (op->form == ASSAY_FORM_RESIZE && result.width == operand.width) return false;
    if ((op->properties & ASSAY_OP_ONLY_32) && (result.width != 32 || operand.width != 32))
        return false;
    return (!op->result_class || op->result_class == result.class) &&
           !((op->properties & ASSAY_OP_NARROW) && result.width > 32) &&
           !(needs_vectors(op) && lanes == 1) && !(needs_three_lanes(op) && lanes != 3);
}

/* `drawn` is a shape of the operation's operand class, with the result's lanes. */
static value_shape operand_shape(const instance *n, const operation *op, value_shape result,
                                 value_shape drawn, uint32_t i) {
    switch (op->form) {
    case ASSAY_FORM_SAME: return result;
    case ASSAY_FORM_SHIFT: return i && !pick(n, 4) ? drawn : result;
    case ASSAY_FORM_SELECT:
        return i ? result : bool_shape(n->m->version >= SPIRV_1_4 && pick(n, 2) ? 1 : result.lanes);
    case ASSAY_FORM_REDUCE: return with_lanes(result, drawn.lanes);
    case ASSAY_FORM_SCALE: return i ? with_lanes(result, 1) : result;
    case ASSAY_FORM_SPLAT: return with_lanes(result, 1);
    default: return drawn;
    }
}

static bool assign_shapes(instance *n, uint32_t *at, value_shape shape) {
    node code = n->pattern[*at];
    n->shapes[(*at)++] = shape;
    uint64_t bits;
    if (!shape.class) return false;
    if (is_literal(code)) return assay_literal_bits(code, shape, 0, &bits);
    if (is_variable(code)) {
        value_shape *known = &n->plan.variables[code - NODE_VARIABLE].value.shape;
        if (!known->class) *known = shape;
        return same_shape(*known, shape);
    }
    const operation *op = assay_find_operation(code);
    bool reduces = op->form == ASSAY_FORM_REDUCE;
    if (reduces && shape.lanes > 1) return false;
    value_shape drawn = pick_shape(n, op->operand_class, reduces ? pick_lanes(n) : shape.lanes);
    for (uint32_t i = 0; i < op->arity; i++) {
        value_shape operand = operand_shape(n, op, shape, drawn, i);
        if (!suits(op, shape, operand) || !assign_shapes(n, at, operand)) return false;
    }
    return true;
}

/* ---- Constants ---- */

static uint64_t edge_bits(const instance *n, value_shape shape) {
    static const double floats[] = {0, 1, 2, 0.5, 3, 0.1, 4, 10, 255, 0.25, 1.5, 1000};
    uint64_t mask = assay_width_mask(shape.width), bit = 1ull << pick(n, shape.width);
    if (shape.class == ASSAY_SCALAR_FLOAT)
        return assay_float_to_bits(floats[pick(n, ASSAY_COUNT(floats))] * (pick(n, 3) ? 1 : -1),
                                   shape.width);
    uint64_t small = pick(n, 4), sign = mask ^ mask >> 1;
    const uint64_t integers[] = {small,
                                 0 - small,
                                 bit,
                                 bit - 1,
                                 0 - bit,
                                 pick(n, shape.width),
                                 sign,
                                 sign - 1 + small,
                                 shape.width - small,
                                 assay_random(n->request->random)};
    return integers[pick(n, ASSAY_COUNT(integers))] & mask;
}

static void pick_constant(const instance *n, constant *value) {
    bool splat = pick(n, 4);
    for (uint32_t i = 0; i < value->shape.lanes; i++)
        value->lanes[i] = i && splat ? value->lanes[0] : edge_bits(n, value->shape);
}

/* ---- Drawing ---- */

static void swap_operation(instance *n, uint32_t at) {
    const operation *old = assay_find_operation(n->pattern[at]);
    for (uint32_t i = 0, start = pick(n, assay_operation_count); i < assay_operation_count; i++) {
        const operation *op =
            assay_find_operation(assay_operations[(start + i) % assay_operation_count]);
        if (op == old || op->arity != old->arity || op->form != old->form ||
            op->result_class != old->result_class || op->operand_class != old->operand_class)
            continue;
        n->pattern[at] = op->code;
        return;
    }
}

static bool has_right_widths(const instance *n) {
    if (n->rule->flags & WIDENS) return n->shapes[2].width < n->shapes[1].width;
    return !(n->rule->flags & NARROWS) || n->shapes[0].width < n->shapes[1].width;
}

static bool draw(instance *n) {
    memcpy(n->pattern, n->rule->match, sizeof n->pattern);
    memset(n->plan.variables, 0, sizeof n->plan.variables);
    /* One past the pattern stands for the condition. */
    n->odd_node = n->request->near_miss ? pick(n, n->length + (n->rule->when[0] != 0)) : MAX_NODES;
    if (n->odd_node < n->length && is_operation(n->pattern[n->odd_node]) && pick(n, 2)) {
        swap_operation(n, n->odd_node);
        n->odd_node = MAX_NODES;
    }
    uint32_t at = 0;
    unsigned class = assay_find_operation(n->pattern[0])->result_class;
    if (!assign_shapes(n, &at, pick_shape(n, class, pick_lanes(n)))) return false;
    for (uint32_t i = NODE_CONSTANT - NODE_VARIABLE; i < VARIABLE_COUNT; i++) {
        term *t = &n->plan.variables[i];
        t->is_constant = t->value.shape.class != ASSAY_SCALAR_NONE;
        if (t->is_constant) pick_constant(n, &t->value);
    }
    if (n->request->near_miss && n->odd_node >= n->length)
        return n->odd_node != n->length || !assay_plan_condition_holds(&n->plan, n->rule);
    return (n->request->near_miss || has_right_widths(n)) &&
           assay_plan_condition_holds(&n->plan, n->rule) &&
           assay_plan_result(&n->plan, n->rule, n->shapes[0], false);
}

/* ---- Emitting ---- */

static assay_id place(const instance *n, uint32_t opcode, assay_id type, const uint32_t *words,
                      uint32_t count) {
    const assay_rule_request *r = n->request;
    return r->before ? assay_emit(n->m, r->before, opcode, type, words, count)->id
                     : assay_emit_at_end(n->m, r->block, opcode, type, words, count)->id;
}

static assay_id emit_leaf(instance *n, uint32_t at, assay_id type) {
    node code = n->pattern[at];
    constant value = {n->shapes[at]};
    if (at == n->odd_node) {
        if (pick(n, 2)) return n->request->operand(n->request->user, type);
        pick_constant(n, &value);
        return assay_intern_constant(n->m, type, &value);
    }
    if (is_literal(code)) {
        assay_literal_bits(code, value.shape, 0, value.lanes);
        return assay_const(n->m, type, value.lanes[0]);
    }
    const term *t = &n->plan.variables[code - NODE_VARIABLE];
    return t->is_constant ? assay_intern_constant(n->m, type, &t->value)
                          : n->request->operand(n->request->user, type);
}

/* The same expression, earlier in the pattern. */
static assay_id find_repeat(const instance *n, uint32_t at, uint32_t end) {
    if (is_literal(n->pattern[at]) || (n->odd_node >= at && n->odd_node < end)) return ASSAY_NO_ID;
    for (uint32_t i = 0; i + (end - at) <= at; i++)
        if (i != n->odd_node && same_shape(n->shapes[i], n->shapes[at]) &&
            !memcmp(n->pattern + i, n->pattern + at, (end - at) * sizeof(node)))
            return n->ids[i];
    return ASSAY_NO_ID;
}

static uint32_t end_of(const instance *n, uint32_t at) {
    return (uint32_t)(assay_skip_expression(n->pattern + at) - n->pattern);
}

static assay_id emit(instance *n, uint32_t at, bool is_signed);

static assay_id emit_operation(instance *n, uint32_t at, bool is_signed) {
    assay_module *m = n->m;
    const operation *op = assay_find_operation(n->pattern[at]);
    is_signed = is_signed && !gives_unsigned(op);
    assay_id type = assay_type_of_shape(m, n->shapes[at], is_signed);
    uint32_t words[2 + MAX_LANES] = {0}, *arguments = words + 2, count = op->arity, code = op->code;
    bool strict = is_strict(op) || op->code == NODE_SPLAT;
    for (uint32_t i = 0, own = at + 1; i < count; i++, own = end_of(n, own)) {
        arguments[i] = emit(n, own, is_signed != (!strict && !pick(n, 4)));
        assay_id wanted = assay_type_of_shape(m, n->shapes[own], is_signed);
        if (strict && assay_type_of(m, arguments[i]) != wanted)
            arguments[i] = place(n, SpvOpBitcast, wanted, &arguments[i], 1);
    }
    bool mirrors = op->mirror && pick(n, 2);
    if (mirrors) code = op->mirror;
    if (mirrors || (at == n->odd_node && count > 1 && op->form != ASSAY_FORM_SELECT &&
                    same_shape(n->shapes[at + 1], n->shapes[end_of(n, at + 1)]))) {
        assay_id first = arguments[0];
        arguments[0] = arguments[1];
        arguments[1] = first;
    }
    if (code == NODE_SPLAT) {
        for (; count < n->shapes[at].lanes; count++) arguments[count] = arguments[0];
        code = SpvOpCompositeConstruct;
    }
    if (code < ASSAY_GLSL) return place(n, code, type, arguments, count);
    words[0] = assay_import(m, "GLSL.std.450");
    words[1] = code - ASSAY_GLSL;
    return place(n, SpvOpExtInst, type, words, count + 2);
}

static assay_id emit(instance *n, uint32_t at, bool is_signed) {
    assay_id id = find_repeat(n, at, end_of(n, at));
    if (!id)
        id = is_operation(n->pattern[at])
                 ? emit_operation(n, at, is_signed)
                 : emit_leaf(n, at, assay_type_of_shape(n->m, n->shapes[at], is_signed));
    return n->ids[at] = id;
}

static bool needs_floats(const rule *r) {
    for (const node *at = r->match, *end = assay_skip_expression(at); at < end; at++) {
        if (!is_operation(*at)) continue;
        const operation *op = assay_find_operation(*at);
        if (op->result_class == ASSAY_SCALAR_FLOAT || op->operand_class == ASSAY_SCALAR_FLOAT)
            return true;
    }
    return false;
}

assay_id assay_instantiate_rule(assay_module *m, const assay_rule_request *request) {
    instance n = {m, request, assay_rule_by_number(request->number), .plan.m = m};
    n.length = (uint32_t)(assay_skip_expression(n.rule->match) - n.rule->match);
    if (!request->float_widths && needs_floats(n.rule)) return ASSAY_NO_ID;
    for (uint32_t i = 0; i < ATTEMPTS; i++)
        if (draw(&n)) return emit(&n, 0, pick(&n, 2));
    return ASSAY_NO_ID;
}
