/* Turns local variables into SSA values:
 *     OpStore %v %a ... %x = OpLoad %t %v   =>   %a, or a phi where several stores reach
 * An access through constant indices becomes an extract or an insert. Phis go on the iterated
 * dominance frontier of the stores, and only those that are read get operands and a place. */
#include "debug/debug_info.h"
#include "passes/core/repair.h"
#include "passes/growth.h"

enum { MOST_INDICES = 16 }; /* more than any shader nests; a deeper access stays in memory */
/* About the size of the load or store that a variable sheds for each access. */
enum { ACCESS_SIZE = 5 };

typedef struct variable {
    assay_inst *inst;
    assay_id type;
    assay_id value; /* at the point that the renaming has reached; ASSAY_NO_ID if undefined */
    bool is_promoted;
    uint32_t accesses;
    assay_block *scope;       /* dominates all accesses */
    assay_block *first_store; /* the block of the first access, if that stores the whole */
    assay_blocks stored_in;
} variable;

typedef struct planned_phi {
    struct planned_phi *next; /* in its block */
    variable *var;
    assay_block *block;
    assay_inst *inst;     /* detached and empty until it is known to be read */
    assay_words incoming; /* value and label, in turn */
} planned_phi;

typedef struct block_info {
    assay_blocks frontier;
    planned_phi *phis;
    const variable *has_phi_for, *queued_for;
    const assay_block *last_pred;
    uint32_t undo_count;
} block_info;

typedef struct undo {
    variable *var;
    assay_id value;
} undo;

typedef struct promoter {
    assay_module *m;
    assay_arena *scratch;
    assay_func *f;
    bool before_legalization, has_unstructured_cycle, moved_handles;
    ASSAY_VEC(variable) vars; /* by the OpVariable's scratch */
    block_info *blocks;       /* by the block's scratch */
    assay_id first_phi_id;
    ASSAY_VEC(planned_phi *) phis; /* by id, from first_phi_id */
    ASSAY_VEC(undo) undo_log;
    assay_insts chains;
    assay_blocks joins; /* of the variable in hand */
    int64_t room;       /* for phis, beyond what their variables shed */
} promoter;

/* Extract or insert operands: two slots for the values, then the indices. */
typedef struct path {
    uint32_t words[2 + MOST_INDICES];
    uint32_t count;
    assay_id dynamic_lane; /* an index after those, into a vector */
    assay_id vector_type;
} path;

static bool find_path(const assay_module *m, const assay_inst *pointer, path *out) {
    const assay_inst *chains[MOST_INDICES];
    uint32_t depth = 0;
    for (; assay_is_access_chain(pointer); pointer = assay_operand_def(m, pointer, 0)) {
        if (depth == MOST_INDICES) return false;
        chains[depth++] = pointer;
    }
    out->count = out->dynamic_lane = 0;
    assay_id type = assay_pointee(m, assay_type(pointer));
    while (depth--) {
        for (uint32_t i = 1; i < chains[depth]->count; i++) {
            uint64_t index = 0;
            if (assay_const_bits(m, assay_word(chains[depth], i), &index) &&
                index < assay_element_count(m, type)) {
                if (out->count == MOST_INDICES) return false;
                out->words[2 + out->count++] = (uint32_t)index;
            } else if (assay_opcode_of(m, type) == SpvOpTypeVector) {
                out->dynamic_lane = assay_word(chains[depth], i);
                out->vector_type = type;
            } else {
                return false;
            }
            type = assay_element_type(m, type, index);
        }
    }
    return true;
}

static bool is_ordered(assay_module *m, const assay_inst *access) {
    bool has_mask = access->count > (access->opcode == SpvOpLoad ? 1 : 2);
    return (has_mask || (m->contents & ASSAY_HAS_VOLATILE)) &&
           (assay_effects(m, access) & ASSAY_ORDERED);
}

/* Adds the variable's chains to p->chains, each after its base. */
static bool is_only_accessed(promoter *p, assay_inst *inst) {
    uint32_t next = p->chains.count;
    for (const assay_inst *pointer = inst;; pointer = p->chains.items[next++]) {
        assay_foreach_use (use, p->m, pointer->id) {
            assay_inst *user = use->user;

            path unused;
            if (use->index != 0) return false;
            if (assay_is_access_chain(user) && find_path(p->m, user, &unused))
                assay_push(p->scratch, &p->chains, user);
            else if ((user->opcode != SpvOpLoad && user->opcode != SpvOpStore) ||
                     is_ordered(p->m, user))
                return false;
        }
        if (next == p->chains.count) return true;
    }
}

static void find_variables(promoter *p) {
    ASSAY_FOREACH_FROM(inst, p->f->entry->insts.first, inst->opcode == SpvOpVariable) {
        uint32_t chains_before = p->chains.count;
        if ((assay_traits(p->m, inst->id) & ASSAY_TRAIT_VOLATILE) || !is_only_accessed(p, inst)) {
            p->chains.count = chains_before;
            continue;
        }
        inst->scratch = p->vars.count;
        assay_push(p->scratch, &p->vars,
                   (variable){.inst = inst,
                              .type = assay_pointee(p->m, assay_type(inst)),
                              .value = inst->count > 1 ? assay_word(inst, 1) : ASSAY_NO_ID,
                              .is_promoted = true});
    }
}

static inline variable *variable_of(const promoter *p, const assay_inst *pointer) {
    for (unsigned i = 0; i < MOST_INDICES && assay_is_access_chain(pointer); i++)
        pointer = assay_operand_def(p->m, pointer, 0);
    if (pointer->scratch >= p->vars.count) return NULL;
    variable *var = &p->vars.items[pointer->scratch];
    return var->inst == pointer && var->is_promoted ? var : NULL;
}

static inline variable *accessed_by(const promoter *p, const assay_inst *inst) {
    if (inst->opcode != SpvOpLoad && inst->opcode != SpvOpStore) return NULL;
    return variable_of(p, assay_operand_def(p->m, inst, 0));
}

static void survey_accesses(promoter *p) {
    assay_foreach_reachable_block (block, p->f) {
        assay_foreach_inst (inst, block) {
            variable *var = accessed_by(p, inst);
            if (!var) continue;
            var->accesses++;
            bool stores = inst->opcode == SpvOpStore;
            if (!var->scope && stores && assay_word(inst, 0) == var->inst->id)
                var->first_store = block;
            var->scope = var->scope ? assay_common_dominator(var->scope, block) : block;
            if (stores && (!var->stored_in.count || assay_last(&var->stored_in) != block))
                assay_push(p->scratch, &var->stored_in, block);
        }
    }
}

static void find_frontiers(promoter *p) {
    uint32_t count = 0;
    assay_foreach_block (block, p->f) block->scratch = count++;
    p->blocks = ASSAY_NEW_ARRAY(p->scratch, block_info, count);
    assay_foreach_reachable_block (block, p->f) {
        if (block->preds.count < 2) continue;
        p->has_unstructured_cycle |=
            assay_last(&block->preds)->order >= block->order && !assay_is_loop_header(block);
        assay_foreach_predecessor (pred, block) {
            for (assay_block *at = pred; at && at != block->idom; at = at->idom) {
                assay_blocks *frontier = &p->blocks[at->scratch].frontier;
                if (frontier->count && assay_last(frontier) == block) break;
                assay_push(p->scratch, frontier, block);
            }
        }
    }
}

static void plan_phi(promoter *p, variable *var, assay_block *block) {
    block_info *info = &p->blocks[block->scratch];
    planned_phi *phi = ASSAY_NEW(p->scratch, planned_phi);
    *phi = (planned_phi){info->phis, var, block, assay_create(p->m, SpvOpPhi, var->type, NULL, 0)};
    info->phis = phi;
    assay_push(p->scratch, &p->phis, phi);
}

/* Fills p->joins with the blocks that need a phi. False if there is no room for them: a switch in a
 * loop needs an operand for each variable and case. */
static bool find_joins(promoter *p, variable *var) {
    /* A value that leaves the scope is read again only if a cycle leads back to a load. */
    bool dies_with_scope =
        var->first_store == var->scope || (!var->scope->loop && !p->has_unstructured_cycle);
    int64_t room = p->room + (int64_t)var->accesses * ACCESS_SIZE;
    assay_blocks *queue = &var->stored_in;
    assay_foreach (assay_block *, block, queue) p->blocks[(*block)->scratch].queued_for = var;
    while (queue->count) {
        const assay_blocks *frontier = &p->blocks[assay_pop(queue)->scratch].frontier;
        assay_foreach (assay_block *, at, frontier) {
            assay_block *join = *at;
            block_info *info = &p->blocks[join->scratch];
            if (info->has_phi_for == var ||
                (dies_with_scope && (join == var->scope || !assay_dominates(var->scope, join))))
                continue;
            room -= 3 + 2 * (int64_t)join->preds.count;
            if (room < 0) return false;
            info->has_phi_for = var;
            assay_push(p->scratch, &p->joins, join);
            if (info->queued_for != var) assay_push(p->scratch, queue, join);
            info->queued_for = var;
        }
    }
    p->room = room;
    return true;
}

static void plan_phis(promoter *p, variable *var) {
    /* A handle or logical pointer may go through no phi, and may not be undefined. */
    bool is_handle = !assay_is_plain_data(p->m, var->type);
    bool is_restricted = is_handle && !p->before_legalization;
    p->joins.count = 0;
    if ((is_restricted && var->scope &&
         (var->first_store != var->scope || var->stored_in.count > 1)) ||
        (var->scope && !find_joins(p, var)) || !assay_allow(p->m, "promote a variable")) {
        var->is_promoted = false;
        return;
    }
    p->moved_handles |= is_handle;
    assay_foreach (assay_block *, join, &p->joins) plan_phi(p, var, *join);
}

static assay_id current_value(promoter *p, const variable *var) {
    return var->value ? var->value : assay_undef(p->m, var->type);
}

static void set_value(promoter *p, variable *var, assay_id value, assay_inst *position) {
    assay_push(p->scratch, &p->undo_log, (undo){var, var->value});
    var->value = value;
    if (p->m->has_records) assay_debug_note_value(p->m, var->inst, value, position);
}

/* The vector in `whole` that a path's dynamic lane indexes. */
static assay_id indexed_vector(promoter *p, assay_inst *before, assay_id whole, path *to) {
    if (!to->count) return whole;
    to->words[1] = whole;
    return assay_emit(p->m, before, SpvOpCompositeExtract, to->vector_type, to->words + 1,
                      to->count + 1)
        ->id;
}

static void rewrite_load(promoter *p, variable *var, assay_inst *load, path *to) {
    assay_id whole = to->words[1] = current_value(p, var);
    if (to->dynamic_lane)
        assay_rewrite(p->m, load, SpvOpVectorExtractDynamic,
                      ASSAY_WORDS(indexed_vector(p, load, whole, to), to->dynamic_lane));
    else if (to->count)
        assay_rewrite(p->m, load, SpvOpCompositeExtract, to->words + 1, to->count + 1);
    else
        assay_forward(p->m, load, whole);
}

static void rewrite_store(promoter *p, variable *var, assay_inst *store, path *to) {
    assay_id value = assay_word(store, 1);
    if (to->dynamic_lane) {
        assay_id vector = indexed_vector(p, store, current_value(p, var), to);
        value = assay_emit(p->m, store, SpvOpVectorInsertDynamic, to->vector_type,
                           ASSAY_WORDS(vector, value, to->dynamic_lane))
                    ->id;
    }
    if (to->count) {
        to->words[0] = value;
        to->words[1] = current_value(p, var);
        value =
            assay_emit(p->m, store, SpvOpCompositeInsert, var->type, to->words, to->count + 2)->id;
    }
    set_value(p, var, value, store);
    assay_kill(p->m, store);
}

static void rename_in(promoter *p, assay_block *block) {
    block_info *info = &p->blocks[block->scratch];
    info->undo_count = p->undo_log.count;
    for (const planned_phi *phi = info->phis; phi; phi = phi->next)
        set_value(p, phi->var, phi->inst->id, block->insts.first);
    assay_foreach_inst (inst, block) {
        variable *var = accessed_by(p, inst);
        path to;
        if (!var || !find_path(p->m, assay_operand_def(p->m, inst, 0), &to)) continue;
        (inst->opcode == SpvOpLoad ? rewrite_load : rewrite_store)(p, var, inst, &to);
    }
    assay_foreach_successor (target, block) {
        block_info *next = &p->blocks[assay_block_of(p->m, target->word)->scratch];
        if (next->last_pred == block) continue;
        next->last_pred = block;
        for (planned_phi *phi = next->phis; phi; phi = phi->next) {
            assay_push(p->scratch, &phi->incoming, phi->var->value);
            assay_push(p->scratch, &phi->incoming, block->id);
        }
    }
}

static void leave(promoter *p, const assay_block *block) {
    while (p->undo_log.count > p->blocks[block->scratch].undo_count) {
        undo last = assay_pop(&p->undo_log);
        last.var->value = last.value;
    }
}

static void rename_all(promoter *p) {
    for (assay_block *block = p->f->entry; block;) {
        rename_in(p, block);
        assay_block *next = block->first_child;
        for (; !next && block; block = block->idom) {
            leave(p, block);
            next = block->next_sibling;
        }
        block = next;
    }
    assay_foreach_block (block, p->f) {
        if (block->reachable) continue;
        rename_in(p, block);
        leave(p, block);
    }
}

static void place_phis(promoter *p) {
    assay_module *m = p->m;
    assay_words needed = {0};
    assay_foreach (planned_phi *, phi, &p->phis) {
        if (assay_is_used(m, (*phi)->inst->id)) assay_push(p->scratch, &needed, (*phi)->inst->id);
    }
    while (needed.count) {
        assay_id id = assay_pop(&needed);
        if (assay_def(m, id)->home != ASSAY_DETACHED) continue;
        planned_phi *phi = p->phis.items[id - p->first_phi_id];
        for (uint32_t i = 0; i < phi->incoming.count; i += 2) {
            assay_id *value = &phi->incoming.items[i];
            if (!*value) *value = assay_undef(m, phi->var->type);
            assay_push(p->scratch, &needed, *value);
        }
        assay_rewrite(m, phi->inst, SpvOpPhi, phi->incoming.items, phi->incoming.count);
        assay_prepend(m, phi->inst, phi->block);
        if (assay_traits(m, phi->var->inst->id) & ASSAY_TRAIT_RELAXED)
            assay_decorate(m, id, SpvDecorationRelaxedPrecision, NULL, 0);
    }
    assay_foreach (planned_phi *, phi, &p->phis) {
        if ((*phi)->inst->home == ASSAY_DETACHED) assay_kill(m, (*phi)->inst);
    }
}

static void run_on_function(assay_run *run, assay_func *f) {
    promoter p = {run->module, run->scratch, f, run->options->before_legalization};
    p.room = run->argument ? assay_room_to_grow(p.m) : INT64_MAX / 2;
    find_variables(&p);
    if (!p.vars.count) return;
    assay_require(f, ASSAY_LOOPS);
    survey_accesses(&p);
    find_frontiers(&p);
    p.first_phi_id = p.m->ids.count;
    assay_foreach (variable, var, &p.vars) plan_phis(&p, var);
    rename_all(&p);
    place_phis(&p);
    while (p.chains.count) {
        assay_inst *chain = assay_pop(&p.chains);
        if (variable_of(&p, chain)) assay_kill(p.m, chain);
    }
    assay_foreach (variable, var, &p.vars) {
        if (var->is_promoted) assay_kill(p.m, var->inst);
    }
    if (p.moved_handles) assay_localize_handles(p.m, f);
}

static const void *parse(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return assay_parse_budget(arena, "ssa-rewrite", text);
}

const assay_pass assay_pass_ssa_rewrite = {
    .name = "ssa-rewrite",
    .summary = "Turn local variables into SSA values",
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .parse = parse,
    .example = assay_within_budget,
    .run_on_function = run_on_function,
};
