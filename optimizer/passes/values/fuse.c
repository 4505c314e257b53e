/* Fuses a product with the sums that use it, where contraction is allowed and the product dies:
 *     a * b + c   =>   Fma(a, b, c)
 * Other passes see less in an Fma than in its parts, so this one runs late. */
#include "rules/simplifier.h"

enum {
    /* Unlike core arithmetic, GLSL.std.450 need not keep infinities or the sign of zero. */
    FUSED = ASSAY_FP_EXACT | ASSAY_FP_CONTRACT | ASSAY_FP_ZERO_SIGN_FREE | ASSAY_FP_FINITE,
    MAX_SUMS = 16
};

static bool may_fuse(simplifier *s, const assay_inst *inst) {
    return !(assay_traits(s->m, inst->id) & ~UNDERSTOOD_TRAITS) &&
           !(FUSED & ~assay_float_permissions(&s->floats, inst));
}

static assay_id negated(assay_module *m, assay_id id) {
    const assay_inst *def = assay_def(m, id);
    if (def->opcode == SpvOpFNegate) return assay_word(def, 0);
    constant value;
    assay_read_constant(m, id, &value);
    for (uint32_t i = 0; i < value.shape.lanes; i++)
        value.lanes[i] ^= 1ull << (value.shape.width - 1);
    return assay_intern_constant(m, assay_type(def), &value);
}

static bool can_negate(const assay_module *m, assay_id id) {
    constant value;
    return assay_opcode_of(m, id) == SpvOpFNegate || assay_read_constant(m, id, &value);
}

static bool is_fusable_use(simplifier *s, const assay_inst *product, const assay_use *use) {
    const assay_module *m = s->m;
    const assay_inst *sum = use->user;
    if ((sum->opcode != SpvOpFAdd && sum->opcode != SpvOpFSub) ||
        assay_word(sum, 0) == assay_word(sum, 1) || sum->block->loop != product->block->loop ||
        !sum->block->reachable || !may_fuse(s, sum))
        return false;
    if (sum->opcode == SpvOpFAdd) return true;
    if (use->index == 0) return can_negate(m, assay_word(sum, 1));
    return can_negate(m, assay_word(product, 0)) ||
           (can_negate(m, assay_word(product, 1)) &&
            (product->opcode == SpvOpFMul || assay_is_constant(assay_operand_def(m, product, 1))));
}

static bool is_fusable(simplifier *s, const assay_inst *product) {
    if (product->opcode != SpvOpFMul && product->opcode != SpvOpVectorTimesScalar) return false;
    uint32_t count = 0;
    assay_foreach_use (use, s->m, product->id)
        if (++count > MAX_SUMS || !is_fusable_use(s, product, use)) return false;
    return count && assay_shape_of(s->m, product->id).class && may_fuse(s, product);
}

static void fuse_sum(simplifier *s, const assay_use *use, assay_id a, assay_id b) {
    assay_module *m = s->m;
    assay_inst *sum = use->user;
    assay_id addend = assay_word(sum, !use->index);
    if (sum->opcode == SpvOpFSub) {
        assay_id *flipped = use->index == 0 ? &addend : can_negate(m, a) ? &a : &b;
        *flipped = negated(m, *flipped);
    }
    assay_recompute(s, sum, GLSL(Fma), ASSAY_WORDS(a, b, addend),
                    merge_traits(assay_traits(m, sum->id), assay_traits(m, use->word)));
}

/* `factor` stands for the product's second operand, in the product's type. */
static void fuse_product(simplifier *s, const assay_inst *product, assay_id factor) {
    assay_id other = assay_word(product, 0);
    while (assay_is_used(s->m, product->id))
        fuse_sum(s, assay_first_use(s->m, product->id), other, factor);
    assay_use_permissions(&s->floats, FUSED);
}

/* An Fma needs the scalar in every lane. That pays if the vector exists, or serves two products, or
 * is a shuffle that takes the place of an extract. */
static assay_id spread_scalar(simplifier *s, assay_inst *product) {
    assay_module *m = s->m;
    assay_inst *scalar = assay_operand_def(m, product, 1);
    assay_id type = assay_type(product);
    uint64_t bits;
    if (assay_const_bits(m, scalar->id, &bits)) return assay_const(m, type, bits);
    uint32_t uses = 0, served = 0, lanes = assay_lane_count(m, type), words[2 + MAX_LANES];
    assay_foreach_use (use, m, scalar->id) {
        const assay_inst *user = use->user;
        if (++uses > MAX_SUMS) return ASSAY_NO_ID;
        if (assay_type(user) != type || user->block != product->block) continue;
        /* Earlier instructions are marked. */
        if (user->scratch && assay_is_splat(m, user)) return user->id;
        served += !user->scratch && user->opcode == SpvOpVectorTimesScalar && is_fusable(s, user);
    }
    bool is_lane = scalar->opcode == SpvOpCompositeExtract && scalar->count == 2 &&
                   assay_shape_of(m, assay_word(scalar, 0)).columns == 1;
    bool shuffles = is_lane && uses == 1 && scalar->block->loop == product->block->loop;
    if (!shuffles && served < 2) return ASSAY_NO_ID;
    for (uint32_t i = 0; i < lanes + 2; i++)
        words[i] = shuffles ? assay_word(scalar, i >= 2) : scalar->id;
    assay_id vector =
        assay_emit_value(s, product, shuffles ? SpvOpVectorShuffle : SpvOpCompositeConstruct, type,
                         words, shuffles ? lanes + 2 : lanes, assay_traits(m, scalar->id));
    assay_def(m, vector)->scratch = true;
    return vector;
}

static void fuse_multiply_adds(assay_run *run, assay_func *f) {
    simplifier s = assay_editor_of(run, f);
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) inst->scratch = false;
        /* Where a sum could take either of two products, the one that needs no splat goes first. */
        assay_foreach_inst (inst, block)
            if (inst->opcode == SpvOpFMul && is_fusable(&s, inst) && assay_allow(s.m, "fuse"))
                fuse_product(&s, inst, assay_word(inst, 1));
        assay_foreach_inst (inst, block) {
            if (inst->opcode == SpvOpVectorTimesScalar && is_fusable(&s, inst)) {
                assay_id factor = spread_scalar(&s, inst);
                if (factor && assay_allow(s.m, "fuse_scaled")) fuse_product(&s, inst, factor);
            }
            inst->scratch = true;
        }
    }
}

const assay_pass assay_pass_fuse_multiply_add = {
    .name = "fuse-multiply-add",
    .summary = "Turn a product and the sums that use it into Fma, where contraction is allowed",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = fuse_multiply_adds,
};
