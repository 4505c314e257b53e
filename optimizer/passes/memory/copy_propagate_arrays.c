/* A local that is stored once, as a whole, need not exist if what it holds is found elsewhere:
 *     OpStore %local (OpLoad %p) ... OpLoad %local[i]    =>   OpLoad %p[i]
 *     OpStore %local %constant   ... OpLoad %local[i]    =>   OpLoad %table[i]
 * where %p is not written in between, and %table is a Private variable with that initializer. The
 * copy may have been taken apart and rebuilt: for another layout, or as an array of structs from
 * one input array per member. So each read is traced back on its own. */
#include "ir/queries.h"

#include <assay/unstable/motion.h>

/* The work allowed for a variable is a multiple of its reads, and a little more. */
enum { BUDGET = 1 << 16, BUDGET_PER_READ = 64, MAX_NESTING = 64 };

/* Indices as in assay_access_path, so that those of chains and of extracts compare equal. The path
 * of a source begins with the id of its origin. */
typedef assay_words path;

/* A load of the local, or an extract from one, and where its value can be loaded instead. */
typedef struct redirection {
    assay_inst *load, *reader;
    path source;
} redirection;

typedef struct search {
    assay_run *run;
    assay_motion *motion;
    const assay_inst *load; /* of the local; the source must be unchanged until then */
    uint32_t budget;
    assay_map originals; /* of constructs; see original_of */
    ASSAY_VEC(redirection) found;
} search;

static void append(const search *s, path *p, const uint32_t *steps, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) assay_push(s->run->scratch, p, steps[i]);
}

static path steps_of_pointer(const search *s, assay_id pointer, bool with_origin) {
    const assay_module *m = s->run->module;
    path p = assay_flatten_pointer(s->run->scratch, m, pointer);
    for (uint32_t i = 1; i < p.count; i++) p.items[i] = assay_step_of(m, p.items[i]);
    return with_origin ? p : (path){p.items + 1, p.count - 1, p.count - 1};
}

static void append_literals(const search *s, path *p, const assay_inst *extract) {
    for (uint32_t i = 1; i < extract->count; i++)
        assay_push(s->run->scratch, p, assay_word(extract, i));
}

static assay_id type_at(const assay_module *m, const path *source) {
    assay_id type = assay_pointee(m, assay_type_of(m, source->items[0]));
    for (uint32_t i = 1; i < source->count && type; i++) {
        bool is_struct = assay_opcode_of(m, type) == SpvOpTypeStruct;
        if (is_struct && source->items[i] & ASSAY_DYNAMIC_STEP) return ASSAY_NO_ID;
        type = assay_element_type(m, type, is_struct ? source->items[i] : 0);
    }
    return type;
}

static bool can_load_again(const search *s, const assay_inst *load) {
    const assay_module *m = s->run->module;
    if (load->count > 1 || (assay_traits(m, assay_word(load, 0)) & ASSAY_TRAIT_NON_UNIFORM))
        return false;
    /* A descriptor's handle is simply loaded again, in the block that needs it. */
    return assay_storage_class_of(m, assay_word(load, 0)) == SpvStorageClassUniformConstant ||
           assay_may(s->motion, ASSAY_SINK, load, s->load);
}

/* The array whose elements the construct repeats in order, or the construct itself. Remembered, so
 * that many reads of a large copy do not each look at all its elements. */
static assay_id original_of(search *s, const assay_inst *construct) {
    const assay_module *m = s->run->module;
    uint64_t *original = assay_map_at(s->run->scratch, &s->originals, construct->id);
    for (uint32_t i = *original ? construct->count : 0; i < construct->count; i++) {
        const assay_inst *element = assay_operand_def(m, construct, i);
        if (element->opcode != SpvOpCompositeExtract || element->count != 2 ||
            assay_word(element, 1) != i || (i && assay_word(element, 0) != *original) ||
            assay_opcode_of(m, assay_type_of(m, assay_word(element, 0))) != SpvOpTypeArray)
            return (assay_id)(*original = construct->id);
        *original = assay_word(element, 0);
    }
    return (assay_id)*original;
}

static bool trace(search *s, assay_id value, path steps, unsigned depth, path *source);

/* The elements' sources must differ in one index only, which counts up from 0. */
static bool trace_elements(search *s, const assay_inst *construct, uint32_t index, path rest,
                           unsigned depth, path *source) {
    if (!trace(s, assay_word(construct, 0), rest, depth, source)) return false;
    uint32_t at = 0;
    for (uint32_t i = 1; i < construct->count; i++) {
        path element;
        if (!trace(s, assay_word(construct, i), rest, depth, &element) ||
            element.count != source->count)
            return false;
        while (i == 1 && at < element.count && element.items[at] == source->items[at]) at++;
        if (at == 0 || at == element.count || element.items[at] != i) return false;
        element.items[at] = 0;
        if (memcmp(element.items, source->items, element.count * sizeof *element.items) != 0)
            return false;
    }
    /* A dynamic index into descriptors needs capabilities and uniformity. */
    uint32_t storage_class = assay_storage_class_of(s->run->module, source->items[0]);
    if (at == 1 &&
        (assay_is_buffer_class(storage_class) || storage_class == SpvStorageClassUniformConstant))
        return false;
    if (at) source->items[at] = index;
    return true;
}

/* Finds the memory that holds the part of `value` at `steps`. */
static bool trace(search *s, assay_id value, path steps, unsigned depth, path *source) {
    const assay_module *m = s->run->module;
    const assay_inst *def = assay_def(m, value);
    if (!s->budget || depth > MAX_NESTING) return false;
    s->budget--;
    switch (def->opcode) {
    case SpvOpLoad:
        if (!can_load_again(s, def)) return false;
        *source = steps_of_pointer(s, assay_word(def, 0), true);
        append(s, source, steps.items, steps.count);
        return true;
    case SpvOpCopyObject:
    case SpvOpCopyLogical:
    case SpvOpCompositeExtract: {
        path longer = {0};
        append_literals(s, &longer, def);
        append(s, &longer, steps.items, steps.count);
        return trace(s, assay_word(def, 0), longer, depth + 1, source);
    }
    case SpvOpCompositeConstruct: {
        if (!steps.count || !def->count || def->count != assay_element_count(m, assay_type(def)))
            return false;
        assay_id original = original_of(s, def);
        if (original != value) return trace(s, original, steps, depth + 1, source);
        uint32_t first = steps.items[0];
        path rest = {steps.items + 1, steps.count - 1};
        if (first & ASSAY_DYNAMIC_STEP)
            return trace_elements(s, def, first, rest, depth + 1, source);
        return first < def->count && trace(s, assay_word(def, first), rest, depth + 1, source);
    }
    default: return false;
    }
}

/* Any invocation may index a local as it likes, but all must agree on an index into push constants.
 */
static bool may_index(const search *s, const path *source) {
    const assay_module *m = s->run->module;
    if (assay_storage_class_of(m, source->items[0]) != SpvStorageClassPushConstant) return true;
    for (uint32_t i = 1; i < source->count; i++) {
        if (!(source->items[i] & ASSAY_DYNAMIC_STEP)) continue;
        assay_know_uniformity(s->motion);
        if (assay_uniformity_at(m, source->items[i] ^ ASSAY_DYNAMIC_STEP, s->load->block) <
            ASSAY_UNIFORM_IN_WORKGROUP)
            return false;
    }
    return true;
}

static bool trace_reader(search *s, assay_id value, assay_inst *load, assay_inst *reader) {
    redirection r = {load, reader};
    path steps = steps_of_pointer(s, assay_word(load, 0), false);
    if (reader != load) append_literals(s, &steps, reader);
    s->load = load;
    s->budget += BUDGET_PER_READ;
    if (!trace(s, value, steps, 0, &r.source) ||
        type_at(s->run->module, &r.source) != assay_type(reader) || !may_index(s, &r.source))
        return false;
    assay_push(s->run->scratch, &s->found, r);
    return true;
}

static bool trace_load(search *s, const assay_inst *store, assay_inst *load) {
    if (!assay_dominates(store->block, load->block) || store->scratch > load->scratch ||
        load->count > 1)
        return false;
    if (trace_reader(s, assay_word(store, 1), load, load)) return true;
    assay_foreach_use (use, s->run->module, load->id)
        if (use->user->opcode != SpvOpCompositeExtract ||
            !trace_reader(s, assay_word(store, 1), load, use->user))
            return false;
    return true;
}

static void redirect(assay_module *m, const redirection *r) {
    uint32_t *steps = r->source.items;
    for (uint32_t i = 1; i < r->source.count; i++)
        steps[i] = steps[i] & ASSAY_DYNAMIC_STEP ? steps[i] ^ ASSAY_DYNAMIC_STEP
                                                 : assay_const_uint(m, steps[i]);
    assay_id pointer = assay_emit_pointer(m, r->load, steps, r->source.count);
    assay_keep_pointer_protections(m, assay_word(r->load, 0), pointer);
    if (r->reader != r->load) {
        assay_insert_before(m, r->reader, r->load);
        r->reader->scratch = r->load->scratch;
    }
    assay_rewrite(m, r->reader, SpvOpLoad, ASSAY_WORDS(pointer));
    assay_localize_handle(m, r->reader);
}

static void remove_local(assay_module *m, assay_inst *variable, const assay_pointer_uses *uses) {
    assay_foreach (assay_inst *, load, &uses->loads)
        if (assay_pointer_root(m, assay_word(*load, 0)) == variable) assay_kill(m, *load);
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
    if (m->version >= SPIRV_1_4)
        assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
            assay_add_operand(m, entry, ASSAY_KIND_IdRef, id);
    return id;
}

static assay_motion *with_accesses(assay_motion *motion) {
    if (motion->memory) return motion;
    assay_run *run = motion->run;
    assay_require(motion->func, ASSAY_CONTROL_FLOW);
    motion->tracks_memory = true;
    motion->memory =
        assay_memory_create(run->scratch, run->module, run->options->before_legalization);
    assay_find_accesses(motion->memory, motion->func);
    return motion;
}

typedef struct propagation {
    assay_motion motion;
    assay_map tables;
} propagation;

static bool read_from_table(assay_run *run, propagation *p, assay_id constant,
                            const assay_pointer_uses *uses) {
    assay_module *m = run->module;
    bool is_indexed = false;
    assay_foreach (assay_inst *, chain, &uses->chains)
        for (uint32_t i = 1; i < (*chain)->count; i++)
            is_indexed |= !assay_is_constant(assay_operand_def(m, *chain, i));
    if (!is_indexed || assay_has_capability(m, SpvCapabilityKernel) ||
        !assay_allow(m, "constant table"))
        return false;
    assay_foreach (assay_inst *, load, &uses->loads) {
        assay_words ids = assay_flatten_pointer(run->scratch, m, assay_word(*load, 0));
        ids.items[0] = table_of(run, constant, &p->tables);
        assay_set_operand(m, *load, 0, assay_emit_pointer(m, *load, ids.items, ids.count));
    }
    return true;
}

static bool read_from_source(assay_run *run, propagation *p, const assay_inst *store,
                             const assay_pointer_uses *uses) {
    search s = {run, with_accesses(&p->motion), .budget = BUDGET};
    assay_foreach (assay_inst *, load, &uses->loads)
        if (!trace_load(&s, store, *load)) return false;
    if (!assay_allow(run->module, "propagate a copy")) return false;
    assay_foreach (redirection, r, &s.found) redirect(run->module, r);
    return true;
}

static void propagate(assay_run *run, propagation *p, assay_inst *variable) {
    assay_module *m = run->module;
    assay_pointer_uses uses;
    if (assay_traits(m, variable->id) & ASSAY_TRAIT_VOLATILE ||
        !assay_find_pointer_uses(run->scratch, m, variable->id, &uses) || !uses.chains.count ||
        uses.stores.count + (variable->count > 1) != 1)
        return;
    const assay_inst *store = uses.stores.count ? uses.stores.items[0] : NULL;
    const assay_inst *value = assay_operand_def(m, store ? store : variable, 1);
    if ((store && assay_word(store, 0) != variable->id) ||
        assay_type(value) != assay_pointee(m, assay_type(variable)))
        return;
    if (value->opcode == SpvOpConstantComposite ? read_from_table(run, p, value->id, &uses)
                                                : store && read_from_source(run, p, store, &uses))
        remove_local(m, variable, &uses);
}

static void copy_propagate_arrays(assay_run *run, assay_func *f) {
    propagation p = {assay_motion_of(run, f)};
    ASSAY_FOREACH_FROM(inst, f->entry->insts.first, inst->opcode == SpvOpVariable) {
        propagate(run, &p, inst);
    }
}

const assay_pass assay_pass_copy_propagate_arrays = {
    .name = "copy-propagate-arrays",
    .summary = "Read a local that only holds a copy or a constant from where that came",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = copy_propagate_arrays,
};
