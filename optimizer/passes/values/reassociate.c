/* Regroups a sum, product or bitwise chain where that leaves less to do:
 *     (a + 1) + (b - a) + 2   =>   b + 3
 *     a + a + a               =>   a * 3
 *     (i + a) + b             =>   i + (a + b), if only i changes in the loop, or varies
 *     v * s * t                 =>   v * (s * t), for a vector v
 *     (a * b + c * d) + e       =>   (e + a * b) + c * d, so that both products fuse */
#include "analysis/cost.h"
#include "rules/simplifier.h"

#include <assay/unstable/motion.h>

enum { MAX_LEAVES = 32 }; /* taken at once, since cancelling them is quadratic */
/* Costs are in quarters of an instruction, and a loop is taken to make this many trips. */
enum { SCALAR_UNIT_COST = 1, LANE_COST = 4, TRIPS = 8 };

typedef struct leaf {
    assay_id id;
    bool negated, varies;
    bool is_uniform, fuses; /* the latter of a product that an addition can take in */
    uint32_t lanes;         /* 1 for a vector that repeats a scalar, in a product */
    uint32_t repeats;       /* in a sum: how many more times it is added */
} leaf;

typedef struct tree {
    simplifier *s;
    assay_inst *root;
    uint32_t opcode; /* of its family: see family_of */
    leaf leaves[MAX_LEAVES + 1];
    uint32_t leaf_count, size; /* the size counts instructions */
    uint32_t cost;
    bool only_counts; /* the cost of a grouping, and emits nothing */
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

/* The scalar that a vector repeats in every lane; else the value itself. */
static assay_id unsplat(assay_module *m, const assay_inst *inst) {
    if (inst->opcode != SpvOpCompositeConstruct && inst->opcode != SpvOpConstantComposite)
        return inst->id;
    for (uint32_t i = 1; i < inst->count; i++)
        if (assay_word(inst, i) != assay_word(inst, 0)) return inst->id;
    return inst->count == assay_lane_count(m, assay_type(inst)) ? assay_word(inst, 0) : inst->id;
}

static leaf leaf_of(const tree *t, const assay_inst *inst, bool negated) {
    assay_module *m = t->s->m;
    const assay_loop *loop = t->root->block->loop;
    if (t->opcode == SpvOpFMul) inst = assay_def(m, unsplat(m, inst));
    return (leaf){inst->id,
                  negated,
                  loop && inst->block && assay_loop_contains(loop, inst->block),
                  .is_uniform = !is_float(t->opcode) && assay_is_uniform(inst),
                  .fuses = t->opcode == SpvOpFAdd && family_of(inst->opcode) == SpvOpFMul &&
                           assay_sole_use(m, inst->id),
                  .lanes = assay_lane_count(m, assay_type(inst))};
}

/* Adds the cost of the operation on the two, and describes its result. An integer constant is added
 * for nothing, as part of an address. */
static leaf count_operation(tree *t, leaf a, leaf b) {
    leaf result = {a.id, a.negated, a.varies || b.varies, a.is_uniform && b.is_uniform,
                   .lanes = ASSAY_MAX(a.lanes, b.lanes)};
    bool is_free = a.fuses || b.fuses ||
                   (t->opcode == SpvOpIAdd && b.id && assay_is_constant(assay_def(t->s->m, b.id)));
    if (!is_free)
        t->cost += result.lanes * (result.is_uniform ? SCALAR_UNIT_COST : LANE_COST) *
                   (result.varies ? TRIPS : 1);
    return result;
}

static leaf collect(tree *t, assay_inst *inst, bool negated) {
    const assay_module *m = t->s->m;
    if (inst != t->root && (t->size + 1 == MAX_LEAVES || !is_inner(t->s, inst))) {
        if (t->size + 1 == MAX_LEAVES && is_inner(t->s, inst))
            assay_push(t->s->arena, t->roots, inst);
        return t->leaves[t->leaf_count++] = leaf_of(t, inst, negated);
    }
    t->size++;
    t->traits = merge_traits(t->traits, assay_traits(m, inst->id));
    bool subtracts = inst->opcode == SpvOpISub || inst->opcode == SpvOpFSub;
    leaf first = collect(t, assay_operand_def(m, inst, 0), negated);
    leaf result =
        count_operation(t, first, collect(t, assay_operand_def(m, inst, 1), negated != subtracts));
    result.id = inst->id;
    return result;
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
    into->lanes = ASSAY_MAX(into->lanes, other->lanes);
    return true;
}

/* False if two cannot be merged: rebuilding would put them together all the same. */
static bool gather_constants(tree *t) {
    leaf *first = NULL;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        if (!assay_is_constant(assay_def(t->s->m, t->leaves[i].id))) continue;
        if (!first)
            first = &t->leaves[i];
        else if (merge_constants(t, first, &t->leaves[i]))
            drop(t, i--);
        else if (is_float(t->opcode))
            return false;
    }
    return true;
}

static leaf multiply_out(tree *t, leaf own) {
    if (!own.repeats || t->only_counts) return own;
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
    if (!a.id || !b.id) return a.id ? a : b;
    if (a.negated > b.negated || a.lanes < b.lanes) return combine(t, b, a);
    leaf result = count_operation(t, a, b);
    if (t->only_counts) {
        result.id = t->root->id;
        return result;
    }
    uint32_t opcode =
        a.lanes != b.lanes ? SpvOpVectorTimesScalar : opcode_for(t, a.negated != b.negated);
    assay_id type = is_float(t->opcode) ? assay_type_of(m, a.id) : assay_type(t->root);
    result.id = assay_emit_value(t->s, t->root, opcode, type, ASSAY_WORDS(a.id, b.id), t->traits);
    assay_def(m, result.id)->uniformity =
        result.is_uniform ? ASSAY_UNIFORM_IN_SUBGROUP : ASSAY_VARYING;
    return result;
}

/* The order of the groups: what does not change comes first, for code motion to take, and what is
 * narrow before what is wide. */
enum { NARROW, WIDE, VARYING_NARROW, VARYING_WIDE, OFFSET, GROUPS };

static uint32_t group_of(const tree *t, leaf own) {
    if (t->opcode == SpvOpIAdd && assay_is_constant(assay_def(t->s->m, own.id))) return OFFSET;
    bool is_wide = t->opcode == SpvOpFMul ? own.lanes > 1 : !is_float(t->opcode) && !own.is_uniform;
    return own.varies ? (is_wide ? VARYING_WIDE : VARYING_NARROW) : is_wide ? WIDE : NARROW;
}

/* Within a group a constant comes last, where the rules look for it. Products come after that, each
 * to fuse with its addition. */
static uint32_t turn_of(const tree *t, leaf own) {
    return own.fuses ? 2 : assay_is_constant(assay_def(t->s->m, own.id));
}

static leaf rebuild(tree *t) {
    leaf result = {ASSAY_NO_ID};
    for (uint32_t group = 0; group < GROUPS; group++) {
        /* What is narrow is put together before it meets what is wide. */
        bool stands_apart = group == VARYING_NARROW && result.id &&
                            (t->opcode == SpvOpFMul ? result.lanes > 1
                                                    : !is_float(t->opcode) && !result.is_uniform);
        leaf part = stands_apart ? (leaf){ASSAY_NO_ID} : result;
        for (uint32_t turn = 0; turn < 3; turn++) {
            for (uint32_t i = 0; i < t->leaf_count; i++) {
                leaf own = t->leaves[i];
                if (group_of(t, own) == group && turn_of(t, own) == turn)
                    part = combine(t, part, multiply_out(t, own));
            }
        }
        result = stands_apart ? combine(t, result, part) : part;
    }
    return result;
}

/* A driver unrolls a short loop, and then folds a constant into what the counter gives. */
static bool scales_a_counter(const tree *t) {
    const assay_module *m = t->s->m;
    bool has_constant = false, has_counter = false;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        const assay_inst *def = assay_def(m, t->leaves[i].id);
        has_constant |= !def->block;
        has_counter |= t->leaves[i].varies && assay_is(def, ASSAY_OP_CONVERTS) &&
                       assay_operand_def(m, def, 0)->opcode == SpvOpPhi;
    }
    return has_constant && has_counter;
}

static bool is_worth_it(tree *t) {
    uint32_t negated = 0, products = 0, old_cost = t->cost, lanes = 0;
    for (uint32_t i = 0; i < t->leaf_count; i++) {
        negated += t->leaves[i].negated;
        products += t->leaves[i].repeats != 0;
        lanes = ASSAY_MAX(lanes, t->leaves[i].lanes);
    }
    if (negated == t->leaf_count || lanes != assay_lane_count(t->s->m, assay_type(t->root)))
        return false;
    if (t->leaf_count + products == 1 &&
        assay_type_of(t->s->m, t->leaves[0].id) != assay_type(t->root))
        return false;
    if (t->leaf_count + products <= t->size) return true;
    if (scales_a_counter(t)) return false;
    t->cost = 0;
    t->only_counts = true;
    rebuild(t);
    t->only_counts = false;
    return t->cost < old_cost;
}

static void reassociate_tree(simplifier *s, assay_inst *root, assay_insts *roots) {
    tree t = {s, root, family_of(root->opcode), .traits = ASSAY_TRAIT_RELAXED, .roots = roots};
    if (!assay_shape_of(s->m, root->id).class) return;
    collect(&t, root, false);
    if (t.size < 2) return;
    cancel_repeats(&t);
    if (!gather_constants(&t)) return;
    count_repeats(&t);
    if (!t.leaf_count)
        t.leaves[t.leaf_count++] =
            leaf_of(&t, assay_def(s->m, assay_const(s->m, assay_type(root), 0)), false);
    if (!is_worth_it(&t) || (t.traits & ASSAY_TRAIT_NON_UNIFORM) || !assay_allow(s->m, "regroup"))
        return;
    if (is_float(t.opcode)) assay_use_permissions(&s->floats, REGROUPED);
    assay_replace_value(s, root, rebuild(&t).id);
}

static void reassociate(assay_run *run, assay_func *f) {
    simplifier s = assay_editor_of(run, f);
    assay_insts roots = {0};
    assay_motion motion = assay_motion_of(run, f);
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!family_of(inst->opcode) || is_inner(&s, inst) || !may_regroup(&s, inst)) continue;
            if (!is_inner(&s, assay_operand_def(s.m, inst, 0)) &&
                !is_inner(&s, assay_operand_def(s.m, inst, 1)))
                continue;
            if (!is_float(family_of(inst->opcode))) assay_know_uniformity(&motion);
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
