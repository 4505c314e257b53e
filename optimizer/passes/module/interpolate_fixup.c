/* An HLSL compiler can only hand an interpolation the value of an input, where it needs the input:
 *     InterpolateAtCentroid (OpLoad %input)   =>   InterpolateAtCentroid %input */
#include "declarations.h"

void assay_fix_interpolant(assay_run *run, assay_inst *inst) {
    assay_module *m = run->module;
    assay_insts extracts = {0};
    assay_inst *source = assay_operand_def(m, inst, 2);
    for (; source->opcode == SpvOpCompositeExtract; source = assay_operand_def(m, source, 0))
        assay_push(run->scratch, &extracts, source);
    if (source->opcode != SpvOpLoad ||
        assay_storage_class_of(m, assay_word(source, 0)) != SpvStorageClassInput)
        return;
    assay_words path = {0};
    assay_push(run->scratch, &path, assay_word(source, 0));
    while (extracts.count) {
        const assay_inst *extract = assay_pop(&extracts);
        for (uint32_t i = 1; i < extract->count; i++)
            assay_push(run->scratch, &path, assay_const_uint(m, assay_word(extract, i)));
    }
    assay_id pointer = path.items[0];
    if (path.count > 1) {
        assay_id type = assay_pointer_type(m, SpvStorageClassInput, assay_type(inst));
        pointer = assay_emit(m, inst, SpvOpAccessChain, type, path.items, path.count)->id;
    }
    assay_set_operand(m, inst, 2, pointer);
}

static void fix_interpolants(assay_run *run, assay_func *f) {
    assay_foreach_reachable_block (block, f)
        assay_foreach_inst (inst, block)
            if (assay_is(inst, ASSAY_OP_INTERPOLATES)) assay_fix_interpolant(run, inst);
}

const assay_pass assay_pass_interpolate_fixup = {
    .name = "interpolate-fixup",
    .summary = "Interpolate inputs and not their loaded values",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = fix_interpolants,
};
