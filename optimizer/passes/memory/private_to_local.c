/* A Private variable becomes a Function variable of each function that uses it, if those are all
 * entry points that nothing calls. In any other function its value could carry from call to call.
 */
#include "debug/debug_info.h"

#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>

static bool runs_once(const assay_module *m, const assay_func *f) {
    bool is_entry_point = false;
    assay_foreach_use (use, m, f->id) {
        if (use->user->block) return false;
        is_entry_point |= use->user->opcode == SpvOpEntryPoint;
    }
    return is_entry_point && !(assay_traits(m, f->id) & ASSAY_TRAIT_LINKAGE);
}

/* Gathers the pointers derived from the variable, whose types must change with it. */
static bool can_retype(assay_run *run, const assay_inst *variable, assay_insts *derived,
                       bool *is_written) {
    const assay_module *m = run->module;
    assay_id pointer = variable->id;
    for (uint32_t next = 0;; pointer = derived->items[next++]->id) {
        assay_foreach_use (use, m, pointer) {
            assay_inst *user = use->user;
            if (!user->block || !user->block->func->scratch) return false;
            if (assay_is_access_chain(user) || user->opcode == SpvOpCopyObject)
                assay_push(run->scratch, derived, user);
            else if ((user->opcode == SpvOpStore && use->index == 0) ||
                     user->opcode == SpvOpCopyMemory || assay_glsl_op(user) == GLSLstd450Modf ||
                     assay_glsl_op(user) == GLSLstd450Frexp)
                *is_written = true;
            else if (user->opcode != SpvOpLoad)
                return false;
        }
        if (next == derived->count) return true;
    }
}

static bool has_dynamic_index(const assay_module *m, const assay_insts *chains) {
    assay_foreach (assay_inst *, chain, chains)
        for (uint32_t i = 1; i < (*chain)->count; i++)
            if (!assay_is_constant(assay_operand_def(m, *chain, i))) return true;
    return false;
}

static assay_id add_local_copy(assay_run *run, assay_func *f, const assay_inst *variable) {
    assay_module *m = run->module;
    assay_inst *local = assay_add_local(m, f, assay_pointee(m, assay_type(variable)));
    if (variable->count > 1) assay_add_operand(m, local, ASSAY_KIND_IdRef, assay_word(variable, 1));
    assay_copy_decorations(m, variable->id, local->id);
    const char *name = assay_name(run->scratch, m, variable->id);
    if (name) assay_set_name(m, local->id, name);
    assay_debug_note_localized(m, variable, local);
    return local->id;
}

static void localize(assay_run *run, assay_inst *variable) {
    assay_module *m = run->module;
    assay_insts derived = {0};
    bool is_written = false;
    if (!assay_is_used(m, variable->id) ||
        assay_traits(m, variable->id) & (ASSAY_TRAIT_LINKAGE | ASSAY_TRAIT_VOLATILE) ||
        !can_retype(run, variable, &derived, &is_written))
        return;
    /* A table of constants is best left where it is. */
    if (!is_written && variable->count > 1 && has_dynamic_index(m, &derived)) return;
    if (!assay_allow(m, "private to local")) return;

    assay_map locals = {0};
    assay_foreach_use (use, m, variable->id) {
        assay_func *f = use->user->block->func;
        uint64_t *local = assay_map_at(run->scratch, &locals, f->id);
        if (!*local) *local = add_local_copy(run, f, variable);
        assay_set_operand(m, use->user, use->index, (assay_id)*local);
    }
    assay_foreach (assay_inst *, pointer, &derived) {
        assay_id pointee = assay_pointee(m, assay_type(*pointer));
        assay_set_type(m, *pointer, assay_pointer_type(m, SpvStorageClassFunction, pointee));
    }
    assay_kill(m, variable);
}

static void private_to_local(assay_run *run) {
    assay_module *m = run->module;
    assay_foreach_func (f, m) f->scratch = runs_once(m, f);
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (inst->opcode == SpvOpVariable && assay_word(inst, 0) == SpvStorageClassPrivate)
            localize(run, inst);
}

const assay_pass assay_pass_private_to_local = {
    .name = "private-to-local",
    .summary = "Turn Private variables that only entry points use into Function variables",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = private_to_local,
};
