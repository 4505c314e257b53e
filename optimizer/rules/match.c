/* Matches the declarative rules against an instruction, and applies the first that pays. */
#include "simplifier.h"

typedef struct matcher {
    simplifier *s;
    const operation *root;
    const rule *rule;
    assay_id bound[VARIABLE_COUNT];
    assay_inst *insts[MAX_NODES]; /* those matched so far, each before its operands */
    uint32_t inst_count;
    plan plan;
    unsigned traits;
} matcher;

/* The values that the rest of the pattern must match, in order. */
typedef struct agenda {
    assay_id value;
    const struct agenda *next;
} agenda;

/* ---- Deciding, once the pattern has matched ---- */

static bool describe_variables(matcher *k) {
    const assay_module *m = k->s->m;
    k->plan.variables[0] = (term){0};
    for (uint32_t i = 0; i < VARIABLE_COUNT; i++) {
        if (!k->bound[i]) continue;
        term *t = &k->plan.variables[i];
        assay_id type = assay_type_of(m, k->bound[i]);
        *t = (term){.id = k->bound[i], .is_signed = assay_is_signed_type(m, type)};
        t->is_constant = assay_read_constant(m, t->id, &t->value);
        t->value.shape = assay_shape_of_type(m, type);
        if (!t->value.shape.class) return false;
    }
    return true;
}

static bool is_among(const assay_inst *inst, assay_inst *const *insts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (insts[i] == inst) return true;
    return false;
}

static bool computes(const matcher *k, const assay_inst *inst, const term *t) {
    const assay_module *m = k->s->m;
    const operation *op = assay_find_operation(t->code);
    if (assay_operation(inst) != t->code ||
        assay_is_signed_type(m, assay_type(inst)) != t->is_signed ||
        !same_shape(assay_shape_of(m, inst->id), t->value.shape))
        return false;
    bool straight = true, swapped = op->mirror == op->code;
    for (uint32_t i = 0, first = first_argument(inst); i < op->arity; i++) {
        const term *argument = &k->plan.terms[t->arguments[i]];
        if (argument->needs_cast) return false;
        straight = straight && argument->id == assay_word(inst, first + i);
        swapped = swapped && argument->id == assay_word(inst, first + !i);
    }
    return straight || swapped;
}

/* A right side may repeat part of the left. That part then stays as it is. */
static void reuse_matched(matcher *k) {
    for (uint32_t i = k->plan.count; i--;) {
        term *t = &k->plan.terms[i];
        for (uint32_t j = 1; t->code && j < k->inst_count; j++) {
            const assay_inst *inst = k->insts[j];
            if (!computes(k, inst, t)) continue;
            t->code = 0;
            t->id = inst->id;
            k->plan.cost--;
        }
    }
}

static bool is_kept(const matcher *k, const assay_inst *inst) {
    for (uint32_t i = 0; i < k->plan.count; i++)
        if (k->plan.terms[i].id == inst->id) return true;
    return false;
}

/* The rewrite must not add instructions, nor pull work into a loop. */
static bool pays(const matcher *k) {
    if (k->plan.cost <= 1 && !(k->rule->flags & ALL_DIE)) return true;
    assay_inst *dying[MAX_NODES] = {k->insts[0]};
    uint32_t count = 1;
    for (uint32_t i = 1; i < k->inst_count; i++) {
        assay_inst *inst = k->insts[i];
        if (is_among(inst, k->insts + i + 1, k->inst_count - i - 1)) continue;
        bool dies = inst->block->loop == dying[0]->block->loop && !is_kept(k, inst);
        for (const assay_use *use = assay_first_use(k->s->m, inst->id); use && dies;
             use = use->next)
            dies = is_among(use->user, dying, count);
        if (dies)
            dying[count++] = inst;
        else if (k->rule->flags & ALL_DIE)
            return false;
    }
    return k->plan.cost <= count;
}

static bool is_permitted(matcher *k) {
    k->traits = ASSAY_TRAIT_RELAXED;
    for (uint32_t i = 0; i < k->inst_count; i++) {
        const assay_inst *inst = k->insts[i];
        k->traits = merge_traits(k->traits, assay_traits(k->s->m, inst->id));
        if (k->plan.assumed && (k->plan.assumed & ~assay_float_permissions(&k->s->floats, inst)))
            return false;
    }
    /* A new instruction would lose the fast-math flags of the old ones. */
    unsigned harmless = UNDERSTOOD_TRAITS | (k->plan.cost ? 0 : ASSAY_TRAIT_FLOAT_MODE);
    return !(k->traits & ~harmless);
}

static bool has_right_widths(const matcher *k) {
    if (!(k->rule->flags & (WIDENS | NARROWS))) return true;
    const assay_module *m = k->s->m;
    value_shape outer = assay_shape_of(m, k->insts[0]->id), origin = assay_shape_of(m, k->bound[0]);
    uint32_t middle = assay_shape_of(m, k->insts[1]->id).width;
    if (!(k->rule->flags & WIDENS ? origin.width < middle : outer.width < middle)) return false;
    /* A type that is only for storage allows a change of width and nothing else. */
    return (outer.class == origin.class && outer.width >= 32) ||
           assay_may_be_constant(m, assay_type_of(m, k->bound[0]));
}

static bool accept(matcher *k) {
    const assay_module *m = k->s->m;
    const assay_inst *root = k->insts[0];
    assay_id type = assay_type(root);
    k->plan.m = m;
    if (!has_right_widths(k) || !describe_variables(k) ||
        !assay_plan_condition_holds(&k->plan, k->rule) ||
        !assay_plan_result(&k->plan, k->rule, assay_shape_of_type(m, type),
                           assay_is_signed_type(m, type)))
        return false;
    reuse_matched(k);
    k->plan.assumed |= k->rule->flags & ASSAY_FP_ALL;
    const term *result = &k->plan.terms[0];
    if (result->id && !result->needs_cast && !assay_can_replace(m, root, result->id)) return false;
    return pays(k) && is_permitted(k);
}

/* ---- Matching, with backtracking over the order of operands ---- */

static bool match(matcher *k, const node *at, const agenda *todo);

static bool equals_literal(const assay_module *m, assay_id id, node literal, assay_id first) {
    constant value;
    uint64_t bits;
    if (!assay_read_constant(m, id, &value)) return false;
    uint32_t width = literal == NODE_WIDTH && first ? assay_shape_of(m, first).width : 0;
    if (!assay_literal_bits(literal, value.shape, width, &bits)) return false;
    for (uint32_t i = 0; i < value.shape.lanes; i++)
        if (value.lanes[i] != bits) return false;
    return true;
}

bool assay_is_splat(const assay_module *m, const assay_inst *inst) {
    if (inst->opcode != SpvOpCompositeConstruct ||
        inst->count != assay_lane_count(m, assay_type(inst)) || inst->count < 2)
        return false;
    for (uint32_t i = 1; i < inst->count; i++)
        if (assay_word(inst, i) != assay_word(inst, 0)) return false;
    return true;
}

static bool match_operation(matcher *k, const node *at, assay_inst *inst, const agenda *rest) {
    if (inst->home != ASSAY_IN_BLOCK) return false;
    const operation *op = k->inst_count ? assay_find_operation(*at) : k->root;
    uint32_t code = assay_operation(inst), first = first_argument(inst);
    bool straight = op->code == NODE_SPLAT ? assay_is_splat(k->s->m, inst) : code == op->code;
    bool swapped = code == op->mirror || (straight && (op->properties & ASSAY_OP_COMMUTES));
    if ((!straight && !swapped) || inst->count < first + op->arity) return false;
    agenda operands[3] = {{0}};
    for (uint32_t i = 0; i < op->arity; i++)
        operands[i] =
            (agenda){assay_word(inst, first + i), i + 1 < op->arity ? &operands[i + 1] : rest};
    k->insts[k->inst_count++] = inst;
    if (straight && match(k, at + 1, operands)) return true;
    if (swapped) {
        operands[0].value = assay_word(inst, first + 1);
        operands[1].value = assay_word(inst, first);
        if (match(k, at + 1, operands)) return true;
    }
    k->inst_count--;
    return false;
}

static bool match(matcher *k, const node *at, const agenda *todo) {
    if (!todo) return accept(k);
    const assay_module *m = k->s->m;
    assay_inst *def = assay_def(m, todo->value);
    if (is_operation(*at)) return match_operation(k, at, def, todo->next);
    if (is_literal(*at))
        return equals_literal(m, todo->value, *at, k->bound[0]) && match(k, at + 1, todo->next);
    assay_id *bound = &k->bound[*at - NODE_VARIABLE];
    if (*bound) return *bound == todo->value && match(k, at + 1, todo->next);
    if (*at >= NODE_NON_CONSTANT && assay_is_constant(def) != (*at >= NODE_CONSTANT)) return false;
    *bound = todo->value;
    if (match(k, at + 1, todo->next)) return true;
    *bound = ASSAY_NO_ID;
    return false;
}

/* The keys that the instruction's operands have. */
static uint64_t keys_of(const assay_module *m, const assay_inst *inst, const operation *op) {
    uint64_t keys = 1u << KEY_NONE;
    uint32_t first = first_argument(inst);
    for (uint32_t i = 0; i < op->arity; i++) {
        const assay_inst *def = assay_operand_def(m, inst, first + i);
        const operation *inner = assay_find_operation(
            def->opcode == SpvOpCompositeConstruct ? NODE_SPLAT : assay_operation(def));
        /* Of two mirrored comparisons, patterns name the one that has rules. */
        if (inner)
            keys |= 1ull << KEY_OF_OPERATION(inner->mirror && !assay_rules_of(inner) ? inner->mirror
                                                                                     : inner->code);
        if (assay_is_constant(def)) keys |= 1u << KEY_CONSTANT;
        if (i && def->id == assay_word(inst, first + i - 1)) keys |= 1u << KEY_TWINS;
    }
    return keys;
}

/* ---- Building ---- */

static assay_id build(matcher *k, const term *t);

static uint32_t build_arguments(matcher *k, const term *t, uint32_t *words) {
    uint32_t count = assay_find_operation(t->code)->arity;
    for (uint32_t i = 0; i < count; i++) words[i] = build(k, &k->plan.terms[t->arguments[i]]);
    if (t->code == NODE_SPLAT)
        for (; count < t->value.shape.lanes; count++) words[count] = words[0];
    return count;
}

static uint32_t code_of(const term *t) {
    return t->code == NODE_SPLAT ? SpvOpCompositeConstruct : t->code;
}

static assay_id build(matcher *k, const term *t) {
    assay_module *m = k->s->m;
    assay_id id = t->id;
    if (!id) {
        assay_id type = assay_type_of_shape(m, t->value.shape, t->is_signed);
        if (t->is_constant) return assay_intern_constant(m, type, &t->value);
        uint32_t words[MAX_LANES] = {0}, count = build_arguments(k, t, words);
        id = assay_emit_value(k->s, k->insts[0], code_of(t), type, words, count, k->traits);
    }
    if (!t->needs_cast) return id;
    /* A relaxed cast would read the high bits by the other signedness. */
    return assay_emit_value(k->s, k->insts[0], SpvOpBitcast,
                            assay_type_of_shape(m, t->value.shape, !t->is_signed), &id, 1,
                            k->traits & ASSAY_TRAIT_NON_UNIFORM);
}

static void apply(matcher *k) {
    const term *result = &k->plan.terms[0];
    assay_use_permissions(&k->s->floats, k->plan.assumed);
    if (result->code && !result->needs_cast) {
        uint32_t words[MAX_LANES] = {0}, count = build_arguments(k, result, words);
        assay_recompute(k->s, k->insts[0], code_of(result), words, count, k->traits);
    } else {
        assay_replace_value(k->s, k->insts[0], build(k, result));
    }
}

bool assay_apply_rules(simplifier *s, assay_inst *inst, const operation *op) {
    if (!assay_rules_of(op) && op->mirror) op = assay_find_operation(op->mirror);
    const rule_list *rules = assay_rules_of(op);
    if (!rules) return false;
    uint64_t keys = keys_of(s->m, inst, op);
    matcher k;
    k.s = s;
    k.root = op;
    k.inst_count = 0;
    memset(k.bound, 0, sizeof k.bound);
    for (const rule *r = rules->items, *end = r + rules->count; r != end; r++) {
        if (!(keys >> r->key & 1)) continue;
        k.rule = r;
        if (!match_operation(&k, r->match, inst, NULL)) continue;
        if (!assay_allow(s->m, r->name)) return false;
        if (s->firings) s->firings[assay_rule_number(op, r)]++;
        apply(&k);
        return true;
    }
    return false;
}
