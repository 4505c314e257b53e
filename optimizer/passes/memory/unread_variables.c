/* Removes each Function, Private and Workgroup variable that is only ever stored to. */
#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>

static void remove_if_unread(assay_run *run, assay_inst *variable) {
    assay_module *m = run->module;
    unsigned kept = ASSAY_TRAIT_VOLATILE | ASSAY_TRAIT_LINKAGE | ASSAY_TRAIT_ALIASED;
    assay_pointer_uses uses;
    /* Workgroup blocks all lie over the same memory. */
    if (assay_traits(m, variable->id) & kept ||
        assay_traits(m, assay_pointee(m, assay_type(variable))) & ASSAY_TRAIT_BLOCK ||
        !assay_find_pointer_uses(run->scratch, m, variable->id, &uses) || uses.loads.count ||
        !uses.stores.count)
        return;
    assay_foreach (assay_inst *, store, &uses.stores)
        if (assay_effects(m, *store) & ASSAY_ORDERED) return;
    if (!assay_allow(m, "unread variable")) return;
    assay_foreach (assay_inst *, store, &uses.stores) assay_kill(m, *store);
    assay_foreach (assay_inst *, chain, &uses.chains) assay_kill(m, *chain);
    assay_kill(m, variable);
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
