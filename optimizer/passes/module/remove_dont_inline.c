/* Takes DontInline off every function, so that --inline may have it. */
#include "declarations.h"

static void remove_dont_inline(assay_run *run) {
    assay_foreach_func (f, run->module) {
        uint32_t control = assay_word(f->signature.label, 0);
        if (control & SpvFunctionControlDontInlineMask)
            assay_set_operand(run->module, f->signature.label, 0,
                              control ^ SpvFunctionControlDontInlineMask);
    }
}

const assay_pass assay_pass_remove_dont_inline = {
    .name = "remove-dont-inline",
    .summary = "Drop DontInline from every function",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = remove_dont_inline,
};
