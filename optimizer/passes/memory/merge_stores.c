/* Stores to the elements of one composite, in one block, become a store of the whole:
 *     OpStore %p[0] %x  OpStore %p[1] %y   =>   OpStore %p (OpCompositeConstruct %x %y)
 *     OpStore %p %v     OpStore %p[1] %y   =>   OpStore %p (OpCompositeInsert %y %v 1)
 * Elements that the shader did not store are written only where no other invocation can see it. */

#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>

enum {
    MAX_ELEMENTS = 4096,         /* operands of one construct */
    MAX_SCALARS = 1 << 16,       /* bounds the walk over a type */
    MAX_SCALARS_FOR_INSERTS = 16 /* of the largest matrix, since the rest is loaded first */
};

typedef struct group {
    assay_accesses parts; /* the latest first */
    assay_access *whole;  /* a store of the whole composite that comes before them */
    assay_id *values;     /* by element */
    uint32_t element_count, stored_count, extract_count;
} group;

static bool is_simple_store(const assay_module *m, const assay_access *access) {
    return access->place && !access->reads && access->inst->count == 2 &&
           assay_type_of(m, assay_word(access->inst, 1)) == access->place->type &&
           !assay_traits(m, assay_word(access->inst, 0)) &&
           assay_may_gain_users(m, assay_word(access->inst, 1));
}

static uint32_t last_step(const assay_access_path *place) { return place->steps[place->depth - 1]; }

/* Whether a later store can still join the group. */
static bool group_goes_on(const assay_memory *memory, const assay_access *store) {
    const assay_access_path *parent = store->place->parent;
    assay_scan scan = assay_scan_between(memory, parent, store->position,
                                         assay_terminator(store->inst->block)->scratch);
    const assay_access *next = assay_scan_next(&scan);
    return next && is_simple_store(memory->module, next) && next->place != parent &&
           assay_place_covers(parent, next->place) &&
           assay_steps_are_literal(memory->module, next->place, parent->depth);
}

static void gather(const assay_memory *memory, const assay_access *last, group *g) {
    const assay_module *m = memory->module;
    const assay_access_path *parent = last->place->parent;
    assay_scan scan =
        assay_scan_between(memory, parent, last->inst->block->scratch, last->position + 1);
    uint32_t budget = scan.budget;
    for (assay_access *access; (access = assay_scan_previous(&scan)); scan.budget = budget) {
        if (!is_simple_store(m, access)) return;
        if (access->place == parent) g->whole = access;
        if (access->place->parent != parent || last_step(access->place) >= g->element_count) return;
        assay_push(memory->arena, &g->parts, access);
    }
}

static void collect_values(const assay_memory *memory, group *g) {
    g->values = ASSAY_NEW_ARRAY(memory->arena, assay_id, g->element_count);
    assay_foreach (assay_access *, part, &g->parts) {
        assay_id *value = &g->values[last_step((*part)->place)];
        if (*value) continue;
        *value = assay_word((*part)->inst, 1);
        g->stored_count++;
        g->extract_count += assay_opcode_of(memory->module, *value) == SpvOpCompositeExtract;
    }
}

static bool is_worth_inserting(const assay_module *m, const assay_access_path *parent,
                               const group *g) {
    if (!assay_is_unshared(m, parent) ||
        !assay_computable_scalars(m, parent->type, MAX_SCALARS_FOR_INSERTS))
        return false;
    if (g->whole) return true;
    /* The whole must be loaded first. Inserts of extracted lanes fold into one shuffle. */
    uint32_t saved = g->stored_count + (g->extract_count > 1 ? 2 * g->extract_count - 1 : 0);
    return assay_opcode_of(m, parent->type) == SpvOpTypeVector && saved > 2u + (parent->depth > 0);
}

static assay_id build_whole(assay_module *m, assay_inst *store, assay_id pointer, assay_id type,
                            const group *g) {
    if (g->stored_count == g->element_count)
        return assay_emit(m, store, SpvOpCompositeConstruct, type, g->values, g->element_count)->id;
    assay_id whole = g->whole ? assay_word(g->whole->inst, 1)
                              : assay_emit(m, store, SpvOpLoad, type, ASSAY_WORDS(pointer))->id;
    for (uint32_t i = 0; i < g->element_count; i++)
        if (g->values[i])
            whole = assay_emit(m, store, SpvOpCompositeInsert, type,
                               ASSAY_WORDS(g->values[i], whole, i))
                        ->id;
    return whole;
}

static void remove_store(assay_module *m, assay_access *store) {
    assay_kill(m, store->inst);
    store->inst = NULL;
}

/* On success, `last` stores the parent of its place. */
static bool merge_into(assay_memory *memory, assay_access *last) {
    assay_module *m = memory->module;
    assay_access_path *parent = last->place->parent;
    if (!parent || !is_simple_store(m, last) ||
        assay_traits(m, parent->type) & (ASSAY_TRAIT_BLOCK | ASSAY_TRAIT_BUFFER_BLOCK))
        return false;
    uint64_t element_count = assay_element_count(m, parent->type);
    /* A variable that is an array of blocks is an array of descriptors or of vertices. */
    if (element_count > MAX_ELEMENTS || last_step(last->place) >= element_count ||
        assay_traits(m, last->place->type) & (ASSAY_TRAIT_BLOCK | ASSAY_TRAIT_BUFFER_BLOCK) ||
        group_goes_on(memory, last))
        return false;
    /* A store of a whole aggregate may write its padding, and shared outputs may be stored only by
     * vertex or primitive. */
    if (assay_opcode_of(m, parent->type) != SpvOpTypeVector && !assay_is_unshared(m, parent))
        return false;
    /* ESSL 1.00 has varying arrays, but no way to construct an array. */
    if (assay_opcode_of(m, parent->type) == SpvOpTypeArray &&
        assay_storage_class_of(m, assay_word(last->inst, 0)) == SpvStorageClassOutput)
        return false;

    group g = {.element_count = (uint32_t)element_count};
    gather(memory, last, &g);
    bool is_unwrapping = element_count == 1 && !parent->depth;
    if (g.parts.count + (g.whole != NULL) < 2 && !is_unwrapping) return false;
    if (!assay_computable_scalars(m, parent->type, MAX_SCALARS)) return false;
    collect_values(memory, &g);
    if (g.stored_count < g.element_count && !is_worth_inserting(m, parent, &g)) return false;
    if (!assay_allow(m, "merge stores")) return false;

    assay_inst *store = last->inst;
    assay_words path = assay_flatten_pointer(memory->arena, m, assay_word(store, 0));
    assay_id pointer = assay_emit_pointer(m, store, path.items, path.count - 1);
    assay_keep_pointer_protections(m, assay_word(store, 0), pointer);
    assay_set_operand(m, store, 1, build_whole(m, store, pointer, parent->type, &g));
    assay_set_operand(m, store, 0, pointer);
    last->place = parent;
    for (uint32_t i = 1; i < g.parts.count; i++) remove_store(m, g.parts.items[i]);
    if (g.whole) remove_store(m, g.whole);
    /* A store that now begins with a load must not be moved past others by a later merge. */
    last->reads = g.stored_count < g.element_count && !g.whole;
    return !last->reads;
}

static void merge_stores(assay_run *run, assay_func *f) {
    assay_memory *memory =
        assay_memory_create(run->scratch, run->module, run->options->before_legalization);
    assay_find_accesses(memory, f);
    assay_foreach (assay_access *, access, &memory->plain)
        while (merge_into(memory, *access)) continue;
}

const assay_pass assay_pass_merge_stores = {
    .name = "merge-stores",
    .summary = "Merge stores to the elements of a composite into one store",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = merge_stores,
};
