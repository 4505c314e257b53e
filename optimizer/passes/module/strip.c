/* Removes what does not affect execution: names, source text, lines and debug information; or
 * reflection decorations and every non-semantic instruction. */
#include "declarations.h"

typedef struct selection {
    assay_arena *arena;
    bool (*wanted)(const assay_inst *inst);
    assay_insts insts;
} selection;

static void select_inst(void *user, assay_inst *inst) {
    selection *s = user;
    if (s->wanted(inst)) assay_push(s->arena, &s->insts, inst);
}

/* Repeats, since the death of debug information may leave a DebugInfoNone in its place. */
static void kill_all(assay_run *run, bool (*wanted)(const assay_inst *inst)) {
    for (;;) {
        selection s = {run->scratch, wanted, {0}};
        assay_walk_insts(run->module, select_inst, &s);
        if (!s.insts.count) return;
        while (s.insts.count) assay_kill(run->module, assay_pop(&s.insts));
    }
}

static bool is_referred_to(const assay_module *m, assay_id id) {
    return assay_is_used(m, id) || m->ids.items[id].uses[ASSAY_USE_DEBUG];
}

static void remove_unused_imports_and_strings(assay_run *run) {
    assay_module *m = run->module;
    assay_foreach_global (inst, m, ASSAY_SOURCES)
        if (inst->opcode == SpvOpString && !is_referred_to(m, inst->id)) assay_kill(m, inst);

    bool any_non_semantic = false;
    assay_foreach_global (import, m, ASSAY_IMPORTS) {
        assay_kind set = assay_set_of_import(assay_operand_string(run->scratch, import, 0));
        bool is_debug = set == ASSAY_KIND_SetDebugInfo || set == ASSAY_KIND_SetOpenClDebugInfo;
        if (is_referred_to(m, import->id))
            any_non_semantic |= assay_set_is_non_semantic(set);
        else if (is_debug || assay_set_is_non_semantic(set))
            assay_kill(m, import);
    }
    if (any_non_semantic) return;
    assay_remove_extension(m, "SPV_KHR_non_semantic_info");
    assay_remove_extension(m, "SPV_KHR_relaxed_extended_instruction");
}

static bool is_debug(const assay_inst *inst) {
    return assay_is_debug_info(inst) ||
           (assay_opcode_class(inst->opcode) == ASSAY_CLASS_DEBUG && inst->opcode != SpvOpString);
}

static void strip_debug(assay_run *run) {
    kill_all(run, is_debug);
    remove_unused_imports_and_strings(run);
}

static bool is_non_semantic(const assay_inst *inst) {
    if (inst->home != ASSAY_ANNOTATIONS)
        return assay_opcode_is_extended(inst->opcode) && assay_set_is_non_semantic(inst->set);
    uint32_t decoration = assay_decoration_of(inst);
    return decoration == SpvDecorationUserSemantic || decoration == SpvDecorationCounterBuffer ||
           decoration == SpvDecorationUserTypeGOOGLE;
}

static void strip_non_semantic(assay_run *run) {
    assay_module *m = run->module;
    assay_foreach_global (import, m, ASSAY_IMPORTS)
        if (assay_operand_string_is(import, 0, "NonSemantic.DebugPrintf"))
            run->changed |= ASSAY_CHANGED_PRINTS;
    kill_all(run, is_non_semantic);
    remove_unused_imports_and_strings(run);

    assay_remove_extension(m, "SPV_GOOGLE_user_type");
    assay_foreach_global (inst, m, ASSAY_ANNOTATIONS)
        if (inst->opcode == SpvOpDecorateString || inst->opcode == SpvOpMemberDecorateString)
            return;
    assay_remove_extension(m, "SPV_GOOGLE_hlsl_functionality1");
    assay_remove_extension(m, "SPV_GOOGLE_decorate_string");
}

const assay_pass assay_pass_strip_debug = {
    .name = "strip-debug",
    .summary = "Remove names, source text, lines and debug information",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = strip_debug,
};

const assay_pass assay_pass_strip_nonsemantic = {
    .name = "strip-nonsemantic",
    .summary = "Remove reflection decorations and non-semantic instructions, debug prints too",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = strip_non_semantic,
    .may_change = ASSAY_CHANGED_PRINTS,
};
