/* Replaces arithmetic by cheaper arithmetic that gives the same bits:
 *     x * 8   =>   x << 3          x / 4.0   =>   x * 0.25
 * The simplifier already turns unsigned division and remainder into shifts and masks. */
#include "rules/simplifier.h"

static bool take_logarithms(constant *value) {
    for (uint32_t i = 0; i < value->shape.lanes; i++) {
        uint64_t bits = value->lanes[i];
        if (!bits || (bits & (bits - 1))) return false;
        assay_fold_integer(GLSL(FindILsb), 64, bits, 0, &value->lanes[i]);
    }
    return true;
}

static void multiply_by_shifting(simplifier *s, assay_inst *product) {
    for (uint32_t i = 0; i < 2; i++) {
        constant factor;
        if (!assay_read_constant(s->m, assay_word(product, i), &factor) ||
            !take_logarithms(&factor) || !assay_allow(s->m, "multiply_by_shifting"))
            continue;
        assay_id count = assay_intern_constant(s->m, assay_type(product), &factor);
        assay_recompute(s, product, SpvOpShiftLeftLogical,
                        ASSAY_WORDS(assay_word(product, !i), count),
                        assay_traits(s->m, product->id));
        return;
    }
}

static void divide_by_multiplying(simplifier *s, assay_inst *quotient) {
    constant divisor;
    if (!assay_read_constant(s->m, assay_word(quotient, 1), &divisor)) return;
    constant one = {with_lanes(divisor.shape, 1), {assay_float_to_bits(1, divisor.shape.width)}};
    evaluation e = {SpvOpFDiv, 2, {&one, &divisor}, {divisor.shape}};
    if (!assay_evaluate(&e) || e.assumed || !assay_allow(s->m, "exact_reciprocal")) return;
    assay_id reciprocal = assay_intern_constant(s->m, assay_type(quotient), &e.result);
    assay_rewrite_value(s, quotient, SpvOpFMul, ASSAY_WORDS(assay_word(quotient, 0), reciprocal));
}

static void reduce_strength(assay_run *run, assay_func *f) {
    simplifier s = assay_editor_of(run, f);
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (inst->opcode == SpvOpIMul) multiply_by_shifting(&s, inst);
            if (inst->opcode == SpvOpFDiv) divide_by_multiplying(&s, inst);
        }
    }
}

const assay_pass assay_pass_strength_reduction = {
    .name = "strength-reduction",
    .summary = "Shift or multiply in place of multiplying or dividing by a power of two",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = reduce_strength,
};
