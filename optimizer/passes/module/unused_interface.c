/* Takes each variable that an entry point never uses off its interface list. An output that the
 * next stage declares may then be missing, so no pipeline does this unasked. */
#include "analysis/effects.h"
#include "declarations.h"

static bool must_stay(const assay_run *run, const assay_inst *variable) {
    switch (assay_word(variable, 0)) {
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        return run->options->preserve_interface || variable->count > 1 ||
               assay_acts_unused(run->module, variable);
    case SpvStorageClassUniform:
    case SpvStorageClassUniformConstant:
    case SpvStorageClassStorageBuffer: return run->options->preserve_bindings;
    case SpvStorageClassPrivate:
    case SpvStorageClassWorkgroup:
    case SpvStorageClassPushConstant: return false;
    /* Payloads can be named by their location alone. */
    default: return true;
    }
}

static void mark_used(assay_arena *arena, const assay_module *m, assay_map *used, assay_id id) {
    /* A variable's initializer may be another variable. */
    for (const assay_inst *def = assay_def(m, id); def->home == ASSAY_GLOBALS;
         def = assay_operand_def(m, def, 1))
        if ((*assay_map_at(arena, used, def->id))++ || def->opcode != SpvOpVariable ||
            def->count < 2)
            break;
}

static void trim_interface(assay_run *run, assay_inst *entry_point) {
    assay_module *m = run->module;
    assay_map used = {0};
    assay_funcs funcs = assay_entry_point_funcs(run->scratch, m, entry_point);
    assay_foreach (assay_func *, f, &funcs)
        assay_foreach_block (block, *f)
            assay_foreach_inst (inst, block)
                assay_foreach_id_operand (use, inst) mark_used(run->scratch, m, &used, use->word);

    assay_words kept = {0};
    for (uint32_t i = 0; i < entry_point->count; i++) {
        if (i > 1 && assay_is_id(entry_point, i)) {
            const assay_inst *variable = assay_operand_def(m, entry_point, i);
            if (!assay_map_get(&used, variable->id) && !must_stay(run, variable)) {
                if (assay_word(variable, 0) == SpvStorageClassOutput)
                    run->changed |= ASSAY_CHANGED_UNUSED_OUTPUTS;
                continue;
            }
        }
        assay_push(run->scratch, &kept, assay_word(entry_point, i));
    }
    if (kept.count != entry_point->count)
        assay_rewrite(m, entry_point, SpvOpEntryPoint, kept.items, kept.count);
}

static void remove_unused_interface_variables(assay_run *run) {
    assay_foreach_global (entry_point, run->module, ASSAY_ENTRY_POINTS) {
        assay_mark mark = assay_arena_mark(run->scratch);
        if (entry_point->opcode == SpvOpEntryPoint) trim_interface(run, entry_point);
        assay_arena_rewind(run->scratch, mark);
    }
}

const assay_pass assay_pass_remove_unused_interface_variables = {
    .name = "remove-unused-interface-variables",
    .summary = "Take unused variables, outputs too, off each entry point's interface",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = remove_unused_interface_variables,
    .may_change = ASSAY_CHANGED_UNUSED_OUTPUTS,
};
