/* An OpSpecConstantOp or OpSpecConstantComposite of ordinary constants is an ordinary constant. */
#include "declarations.h"

#include <assay/unstable/fold.h>

static bool has_constant_operands(const assay_module *m, const assay_inst *inst) {
    assay_foreach_id_operand (use, inst)
        if (!assay_is_constant(assay_def(m, use->word))) return false;
    return true;
}

/* A long composite goes on in the next instruction, whose opcode would have to change too. */
static bool is_continued(const assay_inst *inst) {
    return inst->next && inst->next->opcode == SpvOpSpecConstantCompositeContinuedINTEL;
}

static void fold(assay_run *run, assay_inst *inst) {
    assay_module *m = run->module;
    const uint32_t *words = assay_operand_words(run->scratch, inst);
    if (inst->opcode == SpvOpSpecConstantComposite) {
        /* In place, since it may be the WorkgroupSize. */
        if (assay_allow(m, "fold-spec-composite"))
            assay_rewrite(m, inst, SpvOpConstantComposite, words, inst->count);
        return;
    }
    assay_id value = assay_fold_op(m, words[0], assay_type(inst), words + 1, inst->count - 1u);
    if (!value || !assay_is_constant(assay_def(m, value)) || !assay_allow(m, "fold-spec-op"))
        return;
    const assay_inst *constant = assay_def(m, value);
    if (assay_traits(m, inst->id) & ASSAY_TRAIT_BUILT_IN)
        assay_rewrite(m, inst, constant->opcode, assay_operand_words(run->scratch, constant),
                      constant->count);
    else
        assay_replace(m, inst, value);
}

static void fold_spec_constants(assay_run *run) {
    assay_module *m = run->module;
    uint64_t edits = m->edits;
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if ((inst->opcode == SpvOpSpecConstantOp || inst->opcode == SpvOpSpecConstantComposite) &&
            has_constant_operands(m, inst) && !is_continued(inst))
            fold(run, inst);
    if (m->edits != edits) assay_sort_globals(m);
}

const assay_pass assay_pass_fold_spec_const_op_composite = {
    .name = "fold-spec-const-op-composite",
    .summary = "Fold operations on specialization constants whose operands are all final",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = fold_spec_constants,
};
