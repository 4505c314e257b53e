/* Some drivers miscompile an OpUnreachable inside a loop. It is never executed, so a return can
 * take its place, and unlike a break that adds no edge. */
#include "declarations.h"

static void replace_unreachable(assay_run *run, assay_func *f) {
    assay_foreach_block (block, f) {
        assay_inst *end = assay_terminator(block);
        if (end->opcode == SpvOpUnreachable && block->placed && block->loop && !block->in_continue)
            assay_rewrite_as_return(run->module, end);
    }
}

const assay_pass assay_pass_workaround_1209 = {
    .name = "workaround-1209",
    .summary = "Replace each OpUnreachable inside a loop by a return",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = replace_unreachable,
};
