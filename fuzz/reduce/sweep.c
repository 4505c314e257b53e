/* Dead code, found here and not by the optimizer's passes: those are under suspicion, and a fault
 * may need some dead code to stay. */
#include "edits.h"

typedef struct marker {
    assay_arena *arena;
    assay_module *m;
    const uint64_t *kept;
    assay_insts work, dead;
} marker;

static void mark(marker *k, assay_inst *inst) {
    if (!inst || inst->scratch) return;
    inst->scratch = 1;
    assay_push(k->arena, &k->work, inst);
}

static bool is_unobservable_variable(const assay_inst *inst) {
    return inst->opcode == SpvOpVariable && (assay_word(inst, 0) == SpvStorageClassFunction ||
                                             assay_word(inst, 0) == SpvStorageClassPrivate ||
                                             assay_word(inst, 0) == SpvStorageClassWorkgroup);
}

static assay_inst *chain_base(const assay_module *m, assay_inst *pointer) {
    while (pointer && assay_is_access_chain(pointer)) pointer = assay_operand_def(m, pointer, 0);
    return pointer;
}

static void mark_stores_into(marker *k, assay_inst *variable) {
    assay_insts pointers = {0};
    assay_push(k->arena, &pointers, variable);
    while (pointers.count) {
        assay_id pointer = assay_pop(&pointers)->id;
        assay_foreach_use (use, k->m, pointer) {
            if (use->index != 0) continue;
            if (use->user->opcode == SpvOpStore) mark(k, use->user);
            if (assay_is_access_chain(use->user)) assay_push(k->arena, &pointers, use->user);
        }
    }
}

static bool is_root(marker *k, assay_inst *inst) {
    assay_module *m = k->m;
    if (k->kept && assay_bit(k->kept, inst->origin)) return true;
    if (assay_is_debug_info(inst)) return true;
    if (inst->opcode == SpvOpFunction)
        return assay_traits(m, inst->id) & ASSAY_TRAIT_LINKAGE && assay_func_of(m, inst->id)->entry;
    if (inst->home == ASSAY_IMPORTS) return false;
    if (inst->home == ASSAY_GLOBALS && inst->id)
        return inst->opcode != SpvOpVariable && assay_traits(m, inst->id) & ASSAY_TRAIT_BUILT_IN &&
               assay_type(inst);
    if (inst->home != ASSAY_IN_BLOCK || inst->opcode == SpvOpFunctionParameter) return true;
    if (inst->opcode == SpvOpStore)
        return !is_unobservable_variable(chain_base(m, assay_operand_def(m, inst, 0)));
    return !inst->id || inst->opcode == SpvOpFunctionCall || !assay_is_removable(m, inst);
}

static void unmark(void *user, assay_inst *inst) {
    (void)user;
    inst->scratch = 0;
}

static void mark_in_function(void *user, assay_inst *inst) {
    if (is_root(user, inst)) mark(user, inst);
}

static void mark_outside_functions(void *user, assay_inst *inst) {
    if (!inst->block || inst->opcode == SpvOpFunction) mark_in_function(user, inst);
}

static void collect_dead(void *user, assay_inst *inst) {
    marker *k = user;
    if (!inst->scratch) assay_push(k->arena, &k->dead, inst);
}

static assay_insts find_dead(assay_arena *arena, assay_module *m, const uint64_t *kept) {
    marker k = {arena, m, kept};
    assay_walk_insts(m, unmark, NULL);
    assay_walk_insts(m, mark_outside_functions, &k);
    while (k.work.count) {
        assay_inst *inst = assay_pop(&k.work);
        if (assay_type(inst)) mark(&k, assay_def(m, assay_type(inst)));
        assay_foreach_id_operand (use, inst)
            if (use->use_class != ASSAY_USE_NOTE) mark(&k, assay_def(m, use->word));
        if (inst->opcode == SpvOpFunction)
            assay_walk_func(assay_func_of(m, inst->id), mark_in_function, &k);
        if (is_unobservable_variable(inst)) mark_stores_into(&k, inst);
    }
    assay_walk_insts(m, collect_dead, &k);
    return k.dead;
}

const uint64_t *assay_reduce_find_dead(assay_arena *arena, assay_module *m) {
    uint64_t *origins = assay_bits_create(arena, m->source->inst_count + 1);
    assay_insts dead = find_dead(arena, m, NULL);
    assay_foreach (assay_inst *, inst, &dead) assay_bit_set(origins, (*inst)->origin);
    assay_bit_clear(origins, 0);
    return origins;
}

void assay_reduce_sweep(assay_arena *arena, assay_module *m, const uint64_t *kept) {
    assay_insts dead = find_dead(arena, m, kept);
    while (dead.count) assay_kill(m, assay_pop(&dead));
}
