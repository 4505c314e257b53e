/* Removes unused types, constants, variables and imports. Outputs stay, since the next stage may
 * declare them, and so does whatever a --preserve flag names. */
#include "analysis/effects.h"

#include <assay/unstable/pass.h>

static bool has_decoration(const assay_module *m, assay_id id, uint32_t decoration) {
    return assay_find_decoration(m, id, ASSAY_NO_MEMBER, decoration) != NULL;
}

static bool is_listed(const assay_module *m, assay_id id) {
    assay_foreach_note (use, m, id) {
        if (use->user->opcode == SpvOpEntryPoint) return true;
    }
    return false;
}

static bool variable_may_go(const assay_run *run, const assay_inst *variable) {
    const assay_module *m = run->module;
    if (run->options->preserve_interface && is_listed(m, variable->id)) return false;
    switch (assay_word(variable, 0)) {
    case SpvStorageClassPrivate:
    case SpvStorageClassPushConstant: return true;
    case SpvStorageClassInput: return !assay_acts_unused(m, variable);
    case SpvStorageClassOutput: return !is_listed(m, variable->id);
    /* Blocks in Workgroup memory overlap, so one's initializer also fills the others. */
    case SpvStorageClassWorkgroup: return variable->count == 1;
    case SpvStorageClassUniform:
    case SpvStorageClassUniformConstant:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassAtomicCounter: return !run->options->preserve_bindings;
    default: return false;
    }
}

/* The rest of the debug information describes the source, used or not. */
static bool only_serves_its_users(const assay_inst *debug) {
    uint32_t number = assay_word(debug, 1);
    return number == ShaderDebugInfoDebugInfoNone || number == ShaderDebugInfoDebugInlinedAt ||
           number == ShaderDebugInfoDebugExpression || number == ShaderDebugInfoDebugOperation;
}

static bool is_unused(const assay_module *m, assay_id id) {
    return !assay_is_used(m, id) && !m->ids.items[id].uses[ASSAY_USE_DEBUG];
}

static bool may_go(const assay_run *run, const assay_inst *inst) {
    const assay_module *m = run->module;
    if (!inst->id || assay_is_used(m, inst->id)) return false;
    unsigned traits = assay_traits(m, inst->id);
    if (traits & ASSAY_TRAIT_LINKAGE) return false;
    if (inst->opcode == SpvOpVariable) return variable_may_go(run, inst);
    if (!is_unused(m, inst->id)) return false;
    if (assay_is_debug_info(inst)) return only_serves_its_users(inst);
    /* A constant decorated as WorkgroupSize sets it. */
    if (traits & ASSAY_TRAIT_BUILT_IN) return false;
    if (run->options->preserve_spec_constants && has_decoration(m, inst->id, SpvDecorationSpecId))
        return false;
    unsigned opcode_class = assay_opcode_class(inst->opcode);
    return opcode_class == ASSAY_CLASS_TYPE_DECLARATION ||
           opcode_class == ASSAY_CLASS_CONSTANT_CREATION || inst->opcode == SpvOpUndef;
}

static void mark_markers(void *user, assay_inst *inst) {
    (void)user;
    const assay_location *at = inst->location;
    if (at && at->line) at->line->scratch = true;
    if (at && at->debug_line) at->debug_line->scratch = true;
    if (at && at->scope) at->scope->scratch = true;
}

static void remove_unused_markers(assay_module *m) {
    if (!m->sections[ASSAY_MARKERS].first) return;
    assay_foreach_global (marker, m, ASSAY_MARKERS) marker->scratch = false;
    assay_walk_insts(m, mark_markers, NULL);
    assay_foreach_global (marker, m, ASSAY_MARKERS) {
        if (!marker->scratch) assay_kill(m, marker);
    }
}

static void push_operands(assay_run *run, assay_insts *waiting, const assay_inst *inst) {
    assay_foreach_id_operand (use, inst) {
        assay_inst *def = assay_def(run->module, use->word);
        if (def && def->home == ASSAY_GLOBALS) assay_push(run->scratch, waiting, def);
    }
}

static void run_on_module(assay_run *run) {
    assay_module *m = run->module;
    remove_unused_markers(m);
    assay_insts waiting = {0};
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        if (inst->id && !assay_is_used(m, inst->id)) assay_push(run->scratch, &waiting, inst);
    }
    while (waiting.count) {
        assay_inst *inst = assay_pop(&waiting);
        if (assay_is_dead(inst) || !may_go(run, inst) || !assay_allow(m, "remove a global"))
            continue;
        if (assay_type(inst)) assay_push(run->scratch, &waiting, assay_def(m, assay_type(inst)));
        push_operands(run, &waiting, inst);
        assay_foreach_note (use, m, inst->id) {
            if (use->user->opcode == SpvOpDecorateId) push_operands(run, &waiting, use->user);
        }
        assay_kill(m, inst);
    }
    assay_foreach_global (inst, m, ASSAY_ANNOTATIONS) {
        if (inst->opcode == SpvOpDecorationGroup && is_unused(m, inst->id)) assay_kill(m, inst);
    }
    assay_foreach_global (import, m, ASSAY_IMPORTS) {
        if (is_unused(m, import->id)) assay_kill(m, import);
    }
}

const assay_pass assay_pass_eliminate_dead_globals = {
    .name = "eliminate-dead-globals",
    .summary = "Remove unused types, constants, variables and imports",
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = run_on_module,
};
