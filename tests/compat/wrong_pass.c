/* The linker puts this in the place of a pass of -O, for a library whose check must fail. */
#include <assay/unstable/pass.h>

static void subtract(assay_run *run, assay_func *f) {
    assay_foreach_block (block, f)
        assay_foreach_inst (inst, block)
            if (inst->opcode == SpvOpIAdd)
                assay_rewrite(run->module, inst, SpvOpISub,
                              ASSAY_WORDS(assay_word(inst, 0), assay_word(inst, 1)));
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
const assay_pass __wrap_assay_pass_simplify_cfg = {.name = "simplify-cfg",
                                                   .run_on_function = subtract};
