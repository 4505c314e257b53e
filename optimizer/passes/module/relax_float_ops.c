/* Decorates each operation on 32-bit floats with RelaxedPrecision; not types or variables. */
#include "declarations.h"

static bool is_float_operation(const assay_module *m, const assay_inst *inst) {
    if (assay_is(inst, ASSAY_OP_COMPARES))
        return assay_holds_floats(m, assay_type_of(m, assay_word(inst, 0)));
    if (!assay_holds_floats(m, assay_type(inst)) || inst->opcode == SpvOpBitcast) return false;
    switch (assay_opcode_class(inst->opcode)) {
    case ASSAY_CLASS_ARITHMETIC:
    case ASSAY_CLASS_COMPOSITE:
    case ASSAY_CLASS_CONVERSION:
    case ASSAY_CLASS_DERIVATIVE:
    case ASSAY_CLASS_IMAGE: return true;
    default:
        return inst->opcode == SpvOpLoad || inst->opcode == SpvOpPhi ||
               inst->opcode == SpvOpSelect || assay_glsl_op(inst);
    }
}

static void relax_float_ops(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    if (assay_has_capability(m, SpvCapabilityKernel)) return;
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!is_float_operation(m, inst) || assay_traits(m, inst->id) & ASSAY_TRAIT_RELAXED)
                continue;
            assay_decorate(m, inst->id, SpvDecorationRelaxedPrecision, NULL, 0);
            run->changed |= ASSAY_CHANGED_PRECISION | ASSAY_CHANGED_FLOATS;
        }
    }
}

const assay_pass assay_pass_relax_float_ops = {
    .name = "relax-float-ops",
    .summary = "Decorate every operation on 32-bit floats with RelaxedPrecision",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_function = relax_float_ops,
    .may_change = ASSAY_CHANGED_PRECISION,
};
