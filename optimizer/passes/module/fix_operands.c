/* Repairs two operands that an HLSL compiler can only emit as values:
 *     InterpolateAtCentroid (OpLoad %input)   =>   InterpolateAtCentroid %input
 *     OpImageFetch ... Offset %constant       =>   OpImageFetch ... ConstOffset %constant */
#include "declarations.h"

/* No bit lies between the two, so the parameter keeps its place. */
static void fix_offset(assay_module *m, assay_inst *inst) {
    enum { BOTH = SpvImageOperandsOffsetMask | SpvImageOperandsConstOffsetMask };
    uint32_t at = 0;
    while (at < inst->count && inst->operands[at].kind != ASSAY_KIND_ImageOperands) at++;
    uint32_t mask = at < inst->count ? assay_word(inst, at) : 0;
    if ((mask & BOTH) != SpvImageOperandsOffsetMask) return;
    uint32_t place = at + 1 + !!(mask & SpvImageOperandsBiasMask) +
                     !!(mask & SpvImageOperandsLodMask) + 2 * !!(mask & SpvImageOperandsGradMask);
    if (assay_is_constant(assay_operand_def(m, inst, place)))
        assay_set_operand(m, inst, at, mask ^ BOTH);
}

static void fix_operands(assay_run *run, assay_func *f) {
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (assay_is(inst, ASSAY_OP_INTERPOLATES))
                assay_fix_interpolant(run, inst);
            else if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_IMAGE)
                fix_offset(run->module, inst);
        }
    }
}

const assay_pass assay_pass_fix_operands = {
    .name = "fix-operands",
    .summary = "Interpolate inputs and not their values, and make constant offsets ConstOffset",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = fix_operands,
};
