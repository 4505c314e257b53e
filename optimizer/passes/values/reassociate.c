/* Regroups a sum, product or bitwise chain where that leaves less to do:
 *     (a + 1) + (b - a) + 2   =>   b + 3
 *     a + a + a               =>   a * 3
 *     (i + a) + b             =>   i + (a + b), if only i changes in the loop */
#include "rules/simplifier.h"

enum { MAX_LEAVES = 32 };

typedef struct leaf {
    assay_id id;
    bool negated, varies;
    uint32_t repeats; /* in a sum: how many more times it is added */
} leaf;

typedef struct tree {
    simplifier *s;
    assay_inst *root;
    uint32_t opcode; /* of its family: see family_of */
    leaf leaves[MAX_LEAVES + 1];
    uint32_t leaf_count, size, varying_size; /* sizes count instructions */
    unsigned traits;
    assay_insts *roots; /* still to visit; a long chain is taken in pieces */
} tree;

/* The associative operation that the opcode is a form of, or 0. */
static uint32_t family_of(uint32_t opcode) {
    const assay_op_info *op = assay_op(opcode);
    if (op->base) op = assay_op(op->base);
    return op->properties & ASSAY_OP_ASSOCIATES ? op->code : 0;
}

static bool is_float(uint32_t family) { return family == SpvOpFAdd || family == SpvOpFMul; }

static bool may_regroup(simplifier *s, const assay_inst *inst) {
    return !(assay_traits(s->m, inst->id) & ~UNDERSTOOD_TRAITS) &&
           !(is_float(family_of(inst->opcode)) &&
             (REGROUPED & ~assay_float_permissions(&s->floats, inst)));
}

static bool is_inner(simplifier *s, const assay_inst *inst) {
    const assay_use *use = assay_sole_use(s->m, inst->id);
    return use && inst->block && use->user->block && family_of(inst->opcode) &&
           family_of(inst->opcode) == family_of(use->user->opcode) &&
           inst->block->loop == use->user->block->loop && may_regroup(s, inst) &&
           may_regroup(s, use->user);
}

/* Returns whether the value changes in the root's loop. */
static bool collect(tree *t, assay_inst *inst, bool negated) {
    const assay_module *m = t->s->m;
    if (inst != t->root && (t->size + 1 == MAX_LEAVES || !is_inner(t->s, inst))) {
        const assay_loop *loop = t->root->block->loop;
        bool varies = loop ? inst->block && assay_loop_contains(loop, inst->block) : true;
        t->leaves[t->leaf_count++] = (leaf){inst->id, negated, varies};
        if (t->size + 1 == MAX_LEAVES && is_inner(t->s, inst))
            assay_push(t->s->arena, t->roots, inst);
        return varies;
    }
    t->size++;
    t->traits = merge_traits(t->traits, assay_traits(m, inst->id));
    bool subtracts = inst->opcode == SpvOpISub || inst->opcode == SpvOpFSub;
    bool varies = collect(t, assay_operand_def(m, inst, 0), negated);
    varies |= collect(t, assay_operand_def(m, inst, 1), negated != subtracts);
    t->varying_size += varies;
    return varies;
}

static void drop(tree *t, uint32_t i) {
    t->leaf_count--;
    memmove(t->leaves + i, t->leaves + i + 1, (t->leaf_count - i) * sizeof(leaf));
}

static void cancel_repeats(tree *t) {
    bool is_sum = t->opcode == SpvOpIAdd || t->opcode == SpvOpFAdd;
    if (t->opcode == SpvOpIMul || t->opcode == SpvOpFMul) return;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        for (uint32_t j = i + 1; j < t->leaf_count; j++) {
            if (t->leaves[i].id != t->leaves[j].id ||
                (is_sum && t->leaves[i].negated == t->leaves[j].negated))
                continue;
            drop(t, j--);
            if (!is_sum && t->opcode != SpvOpBitwiseXor) continue;
            drop(t, i--);
            break;
        }
    }
}

/* Three or more of one term become a product. */
static void count_repeats(tree *t) {
    if (t->opcode != SpvOpIAdd && t->opcode != SpvOpFAdd) return;
    for (uint32_t i = 0; i + 2 < t->leaf_count; i++) {
        uint32_t repeats = 0;
        for (uint32_t j = i + 1; j < t->leaf_count; j++)
            repeats += t->leaves[j].id == t->leaves[i].id;
        if (repeats < 2) continue;
        t->leaves[i].repeats = repeats;
        for (uint32_t j = t->leaf_count; --j > i;)
            if (t->leaves[j].id == t->leaves[i].id) drop(t, j);
    }
}

static uint32_t opcode_for(const tree *t, bool subtracts) {
    return !subtracts ? t->opcode : t->opcode == SpvOpIAdd ? SpvOpISub : SpvOpFSub;
}

/* Makes one constant of two, unless it would overflow or lose all precision. */
static bool merge_constants(tree *t, leaf *into, const leaf *other) {
    assay_module *m = t->s->m;
    constant a, b;
    if (!assay_read_constant(m, into->id, &a) || !assay_read_constant(m, other->id, &b))
        return false;
    assay_id widest = a.shape.lanes >= b.shape.lanes ? into->id : other->id;
    evaluation e = {
        opcode_for(t, into->negated != other->negated), 2, {&a, &b}, {assay_shape_of(m, widest)}};
    if (!assay_evaluate(&e) || !assay_is_tame(&e)) return false;
    into->id = assay_intern_constant(m, assay_type_of(m, widest), &e.result);
    return true;
}

static void gather_constants(tree *t) {
    leaf *first = NULL;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        if (!assay_is_constant(assay_def(t->s->m, t->leaves[i].id))) continue;
        if (!first)
            first = &t->leaves[i];
        else if (merge_constants(t, first, &t->leaves[i]))
            drop(t, i--);
    }
}

static leaf multiply_out(tree *t, leaf own) {
    if (!own.repeats) return own;
    assay_module *m = t->s->m;
    assay_id type = assay_type(t->root);
    uint64_t times = own.repeats + 1;
    if (is_float(t->opcode)) times = assay_float_to_bits((double)times, assay_bit_width(m, type));
    own.id = assay_emit_value(t->s, t->root, is_float(t->opcode) ? SpvOpFMul : SpvOpIMul, type,
                              ASSAY_WORDS(own.id, assay_const(m, type, times)), t->traits);
    return own;
}

static leaf combine(tree *t, leaf a, leaf b) {
    assay_module *m = t->s->m;
    if (!a.id) return b;
    uint32_t lanes_a = assay_shape_of(m, a.id).lanes, lanes_b = assay_shape_of(m, b.id).lanes;
    if (a.negated > b.negated || lanes_a < lanes_b) return combine(t, b, a);
    uint32_t opcode =
        lanes_a != lanes_b ? SpvOpVectorTimesScalar : opcode_for(t, a.negated != b.negated);
    assay_id type = is_float(t->opcode) ? assay_type_of(m, a.id) : assay_type(t->root);
    a.id = assay_emit_value(t->s, t->root, opcode, type, ASSAY_WORDS(a.id, b.id), t->traits);
    return a;
}

/* What does not change comes first, for code motion to take; otherwise a constant comes last, where
 * the rules look for it. */
static leaf rebuild(tree *t) {
    const assay_module *m = t->s->m;
    leaf result = {ASSAY_NO_ID};
    bool in_loop = t->root->block->loop;
    for (uint32_t round = 0; round < 3; round++) {
        for (uint32_t i = 0; i < t->leaf_count; i++) {
            leaf own = t->leaves[i];
            bool is_constant = assay_is_constant(assay_def(m, own.id));
            if (round == (is_constant ? 2u - in_loop : own.varies * (1u + in_loop)))
                result = combine(t, result, multiply_out(t, own));
        }
    }
    return result;
}

static bool is_worth_it(const tree *t) {
    uint32_t varying = 0, negated = 0, products = 0;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        varying += t->leaves[i].varies;
        negated += t->leaves[i].negated;
        products += t->leaves[i].repeats != 0;
    }
    if (negated == t->leaf_count) return false;
    if (t->leaf_count + products == 1 &&
        assay_type_of(t->s->m, t->leaves[0].id) != assay_type(t->root))
        return false;
    return t->leaf_count + products <= t->size ||
           varying - (varying == t->leaf_count) < t->varying_size;
}

static void reassociate_tree(simplifier *s, assay_inst *root, assay_insts *roots) {
    tree t = {s, root, family_of(root->opcode), .traits = ASSAY_TRAIT_RELAXED, .roots = roots};
    if (!assay_shape_of(s->m, root->id).class) return;
    collect(&t, root, false);
    if (t.size < 2) return;
    cancel_repeats(&t);
    gather_constants(&t);
    count_repeats(&t);
    if (!t.leaf_count) t.leaves[t.leaf_count++] = (leaf){assay_const(s->m, assay_type(root), 0)};
    if (!is_worth_it(&t) || (t.traits & ASSAY_TRAIT_NON_UNIFORM) || !assay_allow(s->m, "regroup"))
        return;
    if (is_float(t.opcode)) assay_use_permissions(&s->floats, REGROUPED);
    assay_replace_value(s, root, rebuild(&t).id);
}

static void reassociate(assay_run *run, assay_func *f) {
    simplifier s = assay_editor_of(run, f);
    assay_insts roots = {0};
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!family_of(inst->opcode) || is_inner(&s, inst) || !may_regroup(&s, inst)) continue;
            reassociate_tree(&s, inst, &roots);
            while (roots.count) {
                assay_inst *root = assay_pop(&roots);
                if (!assay_is_dead(root)) reassociate_tree(&s, root, &roots);
            }
        }
    }
}

const assay_pass assay_pass_reassociate = {
    .name = "reassociate",
    .summary = "Regroup sums and products to merge constants, cancel terms and expose invariants",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = reassociate,
};
