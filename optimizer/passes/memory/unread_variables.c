/* Removes each Function, Private and Workgroup variable that is only ever stored to. */
#include <assay/unstable/pass.h>

/* Whether the instruction does nothing but write through its first operand. */
static bool only_writes(assay_module *m, const assay_inst *inst) {
    if (inst->opcode != SpvOpAtomicStore)
        return inst->opcode == SpvOpStore && !(assay_effects(m, inst) & ASSAY_ORDERED);
    uint64_t semantics = 0;
    uint32_t ordering = SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask |
                        SpvMemorySemanticsSequentiallyConsistentMask |
                        SpvMemorySemanticsVolatileMask;
    return assay_const_bits(m, assay_word(inst, 2), &semantics) && !(semantics & ordering);
}

/* Gathers the chains into the variable and the stores through them; false if there is more. */
static bool find_writers(assay_run *run, assay_inst *variable, assay_insts *found) {
    assay_module *m = run->module;
    assay_push(run->scratch, found, variable);
    for (uint32_t i = 0; i < found->count; i++) {
        if (!found->items[i]->id) continue;
        assay_foreach_use (use, m, found->items[i]->id) {
            if (use->index != 0 || !(assay_is_access_chain(use->user) || only_writes(m, use->user)))
                return false;
            assay_push(run->scratch, found, use->user);
        }
    }
    return true;
}

static void remove_if_unread(assay_run *run, assay_inst *variable) {
    assay_module *m = run->module;
    unsigned kept = ASSAY_TRAIT_VOLATILE | ASSAY_TRAIT_LINKAGE | ASSAY_TRAIT_ALIASED;
    assay_insts writers = {0};
    /* Workgroup blocks all lie over the same memory. */
    if (!assay_is_used(m, variable->id) || assay_traits(m, variable->id) & kept ||
        assay_traits(m, assay_pointee(m, assay_type(variable))) & ASSAY_TRAIT_BLOCK ||
        !find_writers(run, variable, &writers) || !assay_allow(m, "unread variable"))
        return;
    while (writers.count) assay_kill(m, assay_pop(&writers));
}

static void eliminate_unread_variables(assay_run *run) {
    assay_module *m = run->module;
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (inst->opcode == SpvOpVariable && (assay_word(inst, 0) == SpvStorageClassPrivate ||
                                              assay_word(inst, 0) == SpvStorageClassWorkgroup))
            remove_if_unread(run, inst);
    assay_foreach_func (f, m) {
        if (!f->entry) continue;
        ASSAY_FOREACH_FROM(inst, f->entry->insts.first, inst->opcode == SpvOpVariable) {
            remove_if_unread(run, inst);
        }
    }
}

const assay_pass assay_pass_eliminate_unread_variables = {
    .name = "eliminate-unread-variables",
    .summary = "Remove Function, Private and Workgroup variables that nothing reads",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_module = eliminate_unread_variables,
};
