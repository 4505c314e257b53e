/* Loads of the parts of one read-only vector or matrix become one load, where that is shorter:
 *     OpLoad %p[0]  OpLoad %p[1]  OpLoad %p[2]   =>   %v = OpLoad %p, and three extracts
 * At least half of a matrix must be used. Structs and arrays stay apart: translators cannot load a
 * whole block, and a driver would load the parts early and hold them in registers. */
#include <assay/unstable/motion.h>

enum { MAX_SCALARS = 16 }; /* of the largest matrix */

/* The loads of a place and of its parts. */
typedef struct usage {
    assay_inst *first;
    assay_block *dominator;
    uint32_t load_count, saving;
    uint32_t elements_used, scalars_used;
    bool is_loaded_whole;
    bool is_decided;
    assay_id merged;
} usage;

static usage *usage_of(assay_arena *arena, assay_access_path *place) {
    if (!place->data) place->data = ASSAY_NEW(arena, usage);
    return place->data;
}

static bool is_candidate(assay_module *m, const assay_inst *inst) {
    return inst->opcode == SpvOpLoad && inst->count == 1 &&
           !(assay_effects(m, inst) & ~(unsigned)ASSAY_MAY_TRAP) &&
           !((assay_traits(m, inst->id) | assay_traits(m, assay_word(inst, 0))) &
             ASSAY_TRAIT_NON_UNIFORM);
}

static assay_access_path *literal_parent(const assay_module *m, const assay_access_path *place) {
    return place->depth && assay_steps_are_literal(m, place, place->depth - 1) ? place->parent
                                                                               : NULL;
}

static void count_load(assay_memory *memory, assay_inst *load, assay_access_path *place) {
    const assay_module *m = memory->module;
    const assay_inst *pointer = assay_operand_def(m, load, 0);
    bool frees_chain = assay_is_access_chain(pointer) && assay_sole_use(m, pointer->id);
    usage *own = usage_of(memory->arena, place);
    uint32_t scalars = assay_computable_scalars(m, place->type, MAX_SCALARS);
    uint32_t new_scalars = scalars - ASSAY_MIN(own->scalars_used, scalars);
    own->is_loaded_whole = true;
    own->saving++; /* it needs no extract */
    for (assay_access_path *parent; place; place = parent) {
        usage *u = place->data;
        parent = literal_parent(m, place);
        if (parent) {
            usage *above = usage_of(memory->arena, parent);
            above->elements_used += !u->load_count;
        }
        if (!u->first) u->first = load;
        u->dominator =
            u->dominator ? assay_common_dominator(u->dominator, load->block) : load->block;
        u->load_count++;
        u->saving += frees_chain;
        u->scalars_used += new_scalars;
    }
}

static bool may_load_whole(const assay_module *m, const assay_access_path *place, const usage *u) {
    uint32_t opcode = assay_opcode_of(m, place->type);
    uint32_t scalars = assay_computable_scalars(m, place->type, MAX_SCALARS);
    if (!scalars || !place->origin->is_tracked) return false;
    return opcode == SpvOpTypeVector ||
           (opcode == SpvOpTypeMatrix && (u->is_loaded_whole || 2 * u->scalars_used >= scalars));
}

/* Emits the load of the whole place, if that pays. */
static assay_id merged_load(assay_motion *motion, assay_access_path *place) {
    assay_memory *memory = motion->memory;
    assay_module *m = memory->module;
    usage *u = place->data;
    if (u->is_decided) return u->merged;
    u->is_decided = true;
    uint32_t cost = place->depth ? 2 : 1;
    /* Extracts of a vector's lanes often fold into their users, which decides a tie. */
    bool wins_tie = assay_opcode_of(m, place->type) == SpvOpTypeVector || u->is_loaded_whole;
    if (u->load_count < 2 || !u->elements_used || u->saving + wins_tie <= cost ||
        !may_load_whole(m, place, u))
        return ASSAY_NO_ID;
    assay_inst *before = u->first;
    assay_words path = assay_flatten_pointer(memory->arena, m, assay_word(before, 0));
    if (u->dominator != before->block) {
        if (!assay_may(motion, ASSAY_SPECULATE, before, assay_terminator(u->dominator)) ||
            (u->dominator->loop && !assay_loop_contains(u->dominator->loop, before->block)))
            return ASSAY_NO_ID;
        before = assay_terminator(u->dominator);
    }
    if (!assay_allow(m, "merge loads")) return ASSAY_NO_ID;
    assay_id pointer = assay_emit_pointer(m, before, path.items, place->depth + 1);
    assay_keep_pointer_protections(m, assay_word(u->first, 0), pointer);
    return u->merged = assay_emit(m, before, SpvOpLoad, place->type, ASSAY_WORDS(pointer))->id;
}

static void take_from_merged(assay_motion *motion, assay_inst *load) {
    assay_memory *memory = motion->memory;
    assay_module *m = memory->module;
    assay_access_path *place = assay_place_of(memory, assay_word(load, 0));
    uint32_t depth = place->depth;
    for (assay_access_path *above = place; (above = literal_parent(m, above));)
        depth = above->depth;
    for (; depth <= place->depth; depth++) {
        assay_access_path *outer = place;
        while (outer->parent && outer->depth > depth) outer = outer->parent;
        assay_id whole = merged_load(motion, outer);
        if (!whole) continue;
        if (outer == place) {
            assay_replace(m, load, whole);
            return;
        }
        assay_words words = {0};
        assay_push(memory->arena, &words, whole);
        while (depth < place->depth) assay_push(memory->arena, &words, place->steps[depth++]);
        assay_rewrite(m, load, SpvOpCompositeExtract, words.items, words.count);
        return;
    }
}

static void merge_loads(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_insts loads = {0};
    uint32_t part_count = 0;
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!is_candidate(m, inst)) continue;
            assay_push(run->scratch, &loads, inst);
            part_count += assay_is_access_chain(assay_operand_def(m, inst, 0));
        }
    }
    if (!part_count || loads.count < 2) return;
    assay_memory *memory = assay_memory_create(run->scratch, m, run->options->before_legalization);
    uint32_t count = 0;
    assay_foreach (assay_inst *, load, &loads) {
        assay_access_path *place = assay_place_of(memory, assay_word(*load, 0));
        if (place->type != assay_type(*load)) continue;
        count_load(memory, *load, place);
        loads.items[count++] = *load;
    }
    assay_motion motion = assay_motion_of(run, f);
    motion.memory = memory;
    for (uint32_t i = 0; i < count; i++) take_from_merged(&motion, loads.items[i]);
}

const assay_pass assay_pass_merge_loads = {
    .name = "merge-loads",
    .summary =
        "Load a read-only vector or matrix once instead of part by part, where that is shorter",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = merge_loads,
};
