/* A local that is stored once, as a whole, need not exist if what it holds is found elsewhere:
 *     OpStore %local (OpLoad %p) ... OpLoad %local[i]    =>   OpLoad %p[i]
 *     OpStore %local %constant   ... OpLoad %local[i]    =>   OpLoad %table[i]
 * where %p is not written in between, and %table is a Private variable with that initializer. The
 * copy may have been taken apart and rebuilt, as it is when the two layouts differ. */
#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>

enum { VALUE_BUDGET = 1 << 14, MAX_NESTING = 64 };

/* Memory that a value is a copy of: a pointer, and constant indices from there. */
typedef struct source {
    assay_words path; /* flattened; see assay_flatten_pointer */
    assay_words literals;
} source;

typedef struct search {
    assay_run *run;
    assay_inst *writable_load; /* the only load from memory that can change, if there is one */
    unsigned budget;
} search;

/* Gives constant indices one form, whether they came from a chain or from an extract. */
static void split_literals(assay_arena *arena, const assay_module *m, source *s) {
    uint32_t first = s->path.count;
    uint64_t bits = 0;
    while (first > 1 && assay_const_bits(m, s->path.items[first - 1], &bits) && bits <= INT8_MAX)
        first--;
    for (uint32_t i = first; i < s->path.count; i++) {
        assay_const_bits(m, s->path.items[i], &bits);
        assay_push(arena, &s->literals, (uint32_t)bits);
    }
    s->path.count = first;
}

static bool same_words(const assay_words *a, const assay_words *b) {
    return a->count == b->count &&
           (!a->count || !memcmp(a->items, b->items, a->count * sizeof *a->items));
}

static assay_id source_type(const assay_module *m, const source *s) {
    assay_id type = assay_path_type(m, s->path.items, s->path.count);
    for (uint32_t i = 0; i < s->literals.count && type; i++)
        type = assay_element_type(m, type, s->literals.items[i]);
    return type;
}

static bool find_source(search *s, assay_id value, unsigned depth, source *found);

static bool find_source_of_elements(search *s, const assay_inst *construct, unsigned depth,
                                    source *found) {
    const assay_module *m = s->run->module;
    if (!construct->count || construct->count != assay_element_count(m, assay_type(construct)))
        return false;
    for (uint32_t i = 0; i < construct->count; i++) {
        source element;
        if (!find_source(s, assay_word(construct, i), depth + 1, &element) ||
            !element.literals.count || assay_pop(&element.literals) != i)
            return false;
        if (i == 0) *found = element;
        if (!same_words(&element.path, &found->path) ||
            !same_words(&element.literals, &found->literals))
            return false;
    }
    assay_id type = source_type(m, found);
    return type && assay_element_count(m, type) == construct->count &&
           (assay_opcode_of(m, type) == SpvOpTypeStruct) ==
               (assay_opcode_of(m, assay_type(construct)) == SpvOpTypeStruct);
}

static bool find_source(search *s, assay_id value, unsigned depth, source *found) {
    assay_module *m = s->run->module;
    assay_inst *def = assay_def(m, value);
    if (!s->budget || depth > MAX_NESTING) return false;
    s->budget--;
    switch (def->opcode) {
    case SpvOpLoad: {
        unsigned effects = assay_effects(m, def);
        if (def->count > 1 || effects & ASSAY_ORDERED ||
            assay_traits(m, assay_word(def, 0)) & ASSAY_TRAIT_NON_UNIFORM)
            return false;
        if (effects & ASSAY_READS) {
            if (s->writable_load && s->writable_load != def) return false;
            s->writable_load = def;
        }
        *found = (source){.path = assay_flatten_pointer(s->run->scratch, m, assay_word(def, 0))};
        split_literals(s->run->scratch, m, found);
        return true;
    }
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpCompositeExtract:
        if (!find_source(s, assay_word(def, 0), depth + 1, found)) return false;
        for (uint32_t i = 1; i < def->count; i++)
            assay_push(s->run->scratch, &found->literals, assay_word(def, i));
        return true;
    case SpvOpCompositeConstruct: return find_source_of_elements(s, def, depth, found);
    default: return false;
    }
}

static assay_memory *accesses_of(assay_run *run, assay_func *f, assay_memory **memory) {
    if (*memory) return *memory;
    assay_require(f, ASSAY_CONTROL_FLOW);
    *memory = assay_memory_create(run->scratch, run->module, run->options->before_legalization);
    assay_find_accesses(*memory, f);
    return *memory;
}

static bool can_read_source(assay_memory *memory, const search *s, const source *from,
                            const assay_inst *store, const assay_inst *load) {
    const assay_module *m = memory->module;
    if (!assay_dominates(store->block, load->block) || store->scratch > load->scratch ||
        load->count > 1)
        return false;
    assay_words path = assay_flatten_pointer(memory->arena, m, assay_word(load, 0));
    assay_id type = source_type(m, from);
    for (uint32_t i = 1; i < path.count && type; i++) {
        uint64_t member = 0;
        if (assay_opcode_of(m, type) == SpvOpTypeStruct &&
            !assay_const_bits(m, path.items[i], &member))
            return false;
        type = assay_element_type(m, type, member);
    }
    if (type != assay_type(load)) return false;
    if (!s->writable_load) return true;
    const assay_place *place = assay_place_of(memory, assay_word(s->writable_load, 0));
    return place->origin->is_tracked &&
           !assay_may_write_between(memory, place, s->writable_load, load);
}

static void redirect_loads(assay_run *run, assay_inst *variable, const assay_pointer_uses *uses,
                           const source *from) {
    assay_module *m = run->module;
    assay_foreach (assay_inst *, load, &uses->loads) {
        assay_words own = assay_flatten_pointer(run->scratch, m, assay_word(*load, 0)), path = {0};
        assay_foreach (uint32_t, id, &from->path) assay_push(run->scratch, &path, *id);
        assay_foreach (uint32_t, literal, &from->literals)
            assay_push(run->scratch, &path, assay_const_uint(m, *literal));
        for (uint32_t i = 1; i < own.count; i++) assay_push(run->scratch, &path, own.items[i]);
        assay_set_operand(m, *load, 0, assay_emit_pointer(m, *load, path.items, path.count));
    }
    assay_foreach (assay_inst *, store, &uses->stores) assay_kill(m, *store);
    assay_foreach (assay_inst *, chain, &uses->chains) assay_kill(m, *chain);
    assay_kill(m, variable);
}

static assay_id table_of(assay_run *run, assay_id constant, assay_map *tables) {
    assay_module *m = run->module;
    uint64_t *table = assay_map_at(run->scratch, tables, constant);
    if (*table) return (assay_id)*table;
    assay_id type = assay_pointer_type(m, SpvStorageClassPrivate, assay_type_of(m, constant));
    assay_id id = assay_emit_global(m, ASSAY_GLOBALS, SpvOpVariable, type,
                                    ASSAY_WORDS(SpvStorageClassPrivate, constant))
                      ->id;
    *table = id;
    if (m->version >= 0x10400)
        assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
            assay_add_operand(m, entry, ASSAY_KIND_IdRef, id);
    return id;
}

typedef struct propagation {
    assay_memory *memory; /* built when first needed */
    assay_map tables;
} propagation;

static void propagate(assay_run *run, propagation *p, assay_inst *variable) {
    assay_module *m = run->module;
    assay_id type = assay_pointee(m, assay_type(variable));
    assay_pointer_uses uses;
    if (assay_traits(m, variable->id) & ASSAY_TRAIT_VOLATILE ||
        !assay_find_pointer_uses(run->scratch, m, variable->id, &uses) || !uses.chains.count ||
        uses.stores.count + (variable->count > 1) != 1)
        return;
    const assay_inst *store = uses.stores.count ? uses.stores.items[0] : NULL;
    if (store && assay_word(store, 0) != variable->id) return;
    assay_id value = assay_word(store ? store : variable, 1);

    source from = {0};
    if (assay_opcode_of(m, value) == SpvOpConstantComposite) {
        bool is_indexed = false;
        assay_foreach (assay_inst *, chain, &uses.chains)
            for (uint32_t i = 1; i < (*chain)->count; i++)
                is_indexed |= !assay_is_constant(assay_operand_def(m, *chain, i));
        if (!is_indexed || assay_type_of(m, value) != type ||
            assay_has_capability(m, SpvCapabilityKernel) || !assay_allow(m, "constant table"))
            return;
        assay_push(run->scratch, &from.path, table_of(run, value, &p->tables));
    } else {
        search s = {run, .budget = VALUE_BUDGET};
        if (!store || !store->block->reachable || !find_source(&s, value, 0, &from)) return;
        assay_memory *memory = accesses_of(run, variable->block->func, &p->memory);
        assay_foreach (assay_inst *, load, &uses.loads)
            if (!can_read_source(memory, &s, &from, store, *load)) return;
        if (!assay_allow(m, "propagate a copy")) return;
    }
    redirect_loads(run, variable, &uses, &from);
}

static void copy_propagate_arrays(assay_run *run, assay_func *f) {
    propagation p = {0};
    ASSAY_FOREACH_FROM(inst, f->entry->insts.first, inst->opcode == SpvOpVariable) {
        propagate(run, &p, inst);
    }
}

const assay_pass assay_pass_copy_propagate_arrays = {
    .name = "copy-propagate-arrays",
    .summary = "Read a local that only holds a copy or a constant from where that came",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = copy_propagate_arrays,
};
