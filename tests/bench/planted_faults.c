/* Ten plausible faults, each a pass, for the reducer's benchmark and tests. */
#include <assay/unstable/plugin.h>

static bool has_constant(const assay_module *m, const assay_inst *inst, uint32_t operand) {
    return assay_is_constant(assay_operand_def(m, inst, operand));
}

static void change_opcode(assay_module *m, assay_inst *inst, uint32_t opcode) {
    assay_rewrite(m, inst, opcode, assay_operand_words(m->arena, inst), inst->count);
}

static void swap(assay_module *m, assay_inst *inst, uint32_t a, uint32_t b) {
    uint32_t kept = assay_word(inst, a);
    assay_set_operand(m, inst, a, assay_word(inst, b));
    assay_set_operand(m, inst, b, kept);
}

static bool overwritten_later(const assay_inst *store) {
    for (const assay_inst *later = store->next; later; later = later->next)
        if (later->opcode == SpvOpStore && assay_word(later, 0) == assay_word(store, 0))
            return true;
    return false;
}

#define FAULT(pass, flag, condition, rewrite)                                                      \
    static void run_##pass(assay_run *run, assay_func *f) {                                        \
        assay_module *m = run->module;                                                             \
        assay_foreach_block (block, f)                                                             \
            assay_foreach_inst (inst, block)                                                       \
                if ((condition) && assay_allow(m, #pass)) rewrite;                                 \
    }                                                                                              \
    static const assay_pass pass = {flag, "Wrong on purpose", .run_on_function = run_##pass};

FAULT(commute, "commute-subtraction", inst->opcode == SpvOpFSub || inst->opcode == SpvOpISub,
      swap(m, inst, 0, 1))
FAULT(shift, "logical-shift", inst->opcode == SpvOpShiftRightArithmetic,
      change_opcode(m, inst, SpvOpShiftRightLogical))
FAULT(compare, "inclusive-comparison", inst->opcode == SpvOpSLessThan,
      change_opcode(m, inst, SpvOpSLessThanEqual))
FAULT(choose, "swap-select", inst->opcode == SpvOpSelect, swap(m, inst, 1, 2))
FAULT(branch, "swap-branch",
      inst->opcode == SpvOpBranchConditional && block->merge && !assay_is_loop_header(block),
      swap(m, inst, 1, 2))
FAULT(scale, "drop-scale", inst->opcode == SpvOpFMul && has_constant(m, inst, 1),
      assay_replace(m, inst, assay_word(inst, 0)))
FAULT(shuffle, "swap-shuffle", inst->opcode == SpvOpVectorShuffle, swap(m, inst, 2, 3))
FAULT(store, "hasty-dead-store", inst->opcode == SpvOpStore && overwritten_later(inst),
      assay_kill(m, inst))
FAULT(phi, "first-of-phi",
      inst->opcode == SpvOpPhi && inst->count == 4 && assay_is_loop_header(block),
      assay_replace(m, inst, assay_word(inst, 0)))
FAULT(extreme, "max-as-min",
      assay_glsl_op(inst) >= GLSLstd450FMax && assay_glsl_op(inst) <= GLSLstd450SMax,
      assay_set_operand(m, inst, 1, assay_glsl_op(inst) - (GLSLstd450FMax - GLSLstd450FMin)))

ASSAY_PLUGIN(&commute, &shift, &compare, &choose, &branch, &scale, &shuffle, &store, &phi,
             &extreme);
