/* A signed division by a power of two becomes a shift:
 *     %q = OpSDiv %int %x %int_8   =>   %q = OpShiftRightArithmetic %int %x %int_3
 * This is wrong on purpose; docs/writing-a-pass.md finds out why, and fixes it. */
#include <assay/unstable/plugin.h>

/* 0 unless the id is a 32-bit constant 2, 4, 8 and so on. */
static uint32_t logarithm_of(const assay_module *m, assay_id id) {
    uint64_t value;
    if (!assay_const_bits(m, id, &value) || assay_bit_width(m, assay_type_of(m, id)) != 32)
        return 0;
    for (uint32_t shift = 1; shift < 31; shift++)
        if (value == 1u << shift) return shift;
    return 0;
}

static void replace_by_shift(assay_module *m, assay_inst *division, uint32_t shift) {
    assay_id type = assay_type(division), x = assay_word(division, 0);
    assay_rewrite(m, division, SpvOpShiftRightArithmetic,
                  ASSAY_WORDS(x, assay_const(m, type, shift)));
}

static void replace_divisions(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            uint32_t shift = inst->opcode == SpvOpSDiv ? logarithm_of(m, assay_word(inst, 1)) : 0;
            if (shift && assay_allow(m, "sdiv_by_pow2")) replace_by_shift(m, inst, shift);
        }
    }
}

const assay_pass divide_pass = {
    .name = "divide",
    .summary = "Replace signed division by a power of two by a shift",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = replace_divisions,
};

ASSAY_PLUGIN(&divide_pass);
