/* The two ends of --legalize-hlsl. */
#include "declarations.h"

#include <assay/unstable/verify.h>

static bool holds_resource(const assay_module *m, assay_id type) {
    assay_id pointee = assay_pointee(m, type);
    if (pointee && assay_word(assay_def(m, type), 0) != SpvStorageClassFunction) return true;
    return assay_opcode_of(m, type) != SpvOpTypeVoid &&
           !assay_is_plain_data(m, pointee ? pointee : type);
}

/* Whether a resource or a mistyped pointer may cross the function's boundary. */
static bool handles_resources(const assay_module *m, const assay_func *f) {
    const assay_inst *signature = assay_operand_def(m, f->signature.label, 1);
    assay_foreach_id_operand (use, signature)
        if (holds_resource(m, use->word)) return true;
    assay_foreach_use (use, m, f->id)
        for (uint32_t i = 1; use->user->opcode == SpvOpFunctionCall && i < signature->count; i++)
            if (assay_type_of(m, assay_word(use->user, i)) != assay_word(signature, i)) return true;
    return false;
}

static void allow_inlining(assay_run *run) {
    assay_module *m = run->module;
    bool has_static_resource = false;
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (inst->opcode == SpvOpVariable && assay_word(inst, 0) == SpvStorageClassPrivate)
            has_static_resource |= !assay_is_plain_data(m, assay_pointee_of(m, inst->id));
    assay_foreach_func (f, m) {
        uint32_t control = assay_word(f->signature.label, 0);
        if (control & SpvFunctionControlDontInlineMask &&
            (has_static_resource || handles_resources(m, f)))
            assay_set_operand(m, f->signature.label, 0, control ^ SpvFunctionControlDontInlineMask);
    }
}

const assay_pass assay_pass_allow_needed_inlining = {
    .name = "allow-needed-inlining",
    .summary = "Drop DontInline from functions that resources pass through",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = allow_inlining,
};

static const assay_inst *find_stored_handle(const assay_module *m) {
    if (assay_has_capability(m, SpvCapabilityKernel) ||
        assay_has_capability(m, SpvCapabilityBindlessTextureNV))
        return NULL;
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block) {
                if (inst->opcode != SpvOpStore) continue;
                assay_id type = assay_without_arrays(m, assay_type_of(m, assay_word(inst, 1)));
                if (assay_is(assay_def(m, type), ASSAY_OP_HANDLE_TYPE)) return inst;
            }
    return NULL;
}

static void require_legal(assay_run *run) {
    const assay_violation *violation = assay_verify(run->scratch, run->module, 0, 0);
    assay_violation stored = {"handles", "an image or sampler is still kept in a variable",
                              find_stored_handle(run->module)};
    if (!violation && stored.inst) violation = &stored;
    if (violation)
        assay_fail(run->scratch->context, ASSAY_BAD_INPUT, "the module cannot be made legal: %s",
                   assay_violation_text(run->scratch, run->module, violation));
}

const assay_pass assay_pass_require_legal = {
    .name = "require-legal",
    .summary = "Refuse a module that still needs legalization",
    .preserves = ASSAY_KEEPS_CODE,
    .run_on_module = require_legal,
};
