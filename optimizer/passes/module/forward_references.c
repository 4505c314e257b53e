/* A non-semantic instruction that names a later one must be an OpExtInstWithForwardRefsKHR. This
 * gives each the opcode that it needs, and the module the extension if any needs it. */
#include "declarations.h"

static bool refers_forward(const assay_module *m, const assay_inst *inst, const uint64_t *is_seen) {
    assay_foreach_id_operand (use, inst) {
        const assay_inst *def = assay_def(m, use->word);
        if (def->set != ASSAY_KIND_NONE && !assay_bit(is_seen, def->id)) return true;
    }
    return false;
}

static void set_opcode(assay_run *run, assay_inst *inst, uint32_t opcode) {
    if (inst->opcode == opcode) return;
    assay_require_opcode(run, opcode, "fix-opextinst-opcodes");
    assay_rewrite(run->module, inst, opcode, assay_operand_words(run->scratch, inst), inst->count);
}

static void note_forward_opcode(void *user, assay_inst *inst) {
    *(bool *)user |= inst->opcode == SpvOpExtInstWithForwardRefsKHR;
}

static void fix_opcodes(assay_run *run) {
    static const char extension[] = "SPV_KHR_relaxed_extended_instruction";
    assay_module *m = run->module;
    uint64_t *is_seen = assay_bits_create(run->scratch, m->ids.count);
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        if (!assay_set_is_non_semantic(inst->set)) continue;
        set_opcode(run, inst,
                   refers_forward(m, inst, is_seen) ? SpvOpExtInstWithForwardRefsKHR
                                                    : SpvOpExtInst);
        assay_bit_set(is_seen, inst->id);
    }
    bool is_needed = false;
    assay_walk_insts(m, note_forward_opcode, &is_needed);
    if (is_needed)
        assay_add_extension(m, extension);
    else
        assay_remove_extension(m, extension);
}

const assay_pass assay_pass_fix_opextinst_opcodes = {
    .name = "fix-opextinst-opcodes",
    .summary = "Use OpExtInstWithForwardRefsKHR exactly where debug information names a later id",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = fix_opcodes,
};
