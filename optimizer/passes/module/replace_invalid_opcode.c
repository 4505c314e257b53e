/* Shared code may take derivatives, or sample at an implicit level of detail, in a stage that has
 * neither. Such a result has no meaning, and becomes a constant that is easy to spot. */
#include "declarations.h"
#include "verify/environment/stages.h"

static assay_id conspicuous_value(assay_module *m, assay_id type) {
    const uint64_t bits = 0xDEADBEEFDEADBEEF; /* as spirv-opt chooses */
    return assay_bit_width(m, type) ? assay_const(m, type, bits) : assay_null(m, type);
}

static void replace_invalid(assay_run *run) {
    assay_module *m = run->module;
    const uint16_t *stages = assay_stages_of_functions(run->scratch, m, NULL);
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block)
                if (stages[f->id] && assay_is(inst, ASSAY_OP_DERIVES | ASSAY_OP_INTERPOLATES) &&
                    !(stages[f->id] & assay_stages_of_inst(m, inst)) &&
                    assay_allow(m, "replace an instruction of another stage"))
                    assay_replace(m, inst, conspicuous_value(m, assay_type(inst)));
}

const assay_pass assay_pass_replace_invalid_opcode = {
    .name = "replace-invalid-opcode",
    .summary =
        "Replace derivatives and implicit levels of detail by constants, in stages without them",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = replace_invalid,
};
