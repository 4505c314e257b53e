/* What legalization needs beyond turning variables into values. A resource is a handle, such as an
 * image, or a logical pointer. Vulkan lets none go through a phi, a select or a local, so each use
 * must be traced to its variable:
 *     OpPhi (OpLoad %all[1]) (OpLoad %all[3]) OpUndef   =>   OpLoad %all[OpPhi 1 3 0] */
#include "declarations.h"

#include <assay/unstable/motion.h>

enum { MOST_SPLIT_ELEMENTS = 1 << 10 }; /* each becomes a choice of its own */

static bool is_choice(const assay_inst *inst) {
    return inst->opcode == SpvOpPhi || inst->opcode == SpvOpSelect ||
           inst->opcode == SpvOpCopyObject;
}

static bool is_chosen(const assay_inst *choice, uint32_t index) {
    return choice->opcode == SpvOpPhi ? index % 2 == 0 : choice->opcode != SpvOpSelect || index > 0;
}

/* Where the code goes that takes the place of a choice. */
static assay_inst *place_of(assay_inst *choice) {
    return choice->opcode == SpvOpPhi ? assay_first_ordinary(choice->block) : choice;
}

/* ---- A choice of structs or arrays becomes one for each element ---- */

static void split_choice(assay_run *run, assay_inst *choice, assay_insts *pending) {
    assay_module *m = run->module;
    assay_words parts = {0};
    for (uint32_t e = 0; e < assay_element_count(m, assay_type(choice)); e++) {
        assay_id type = assay_element_type(m, assay_type(choice), e);
        uint32_t *words = assay_operand_words(run->scratch, choice);
        for (uint32_t i = 0; i < choice->count; i++) {
            if (!is_chosen(choice, i)) continue;
            assay_inst *before = choice->opcode == SpvOpPhi
                                     ? assay_terminator(assay_block_of(m, words[i + 1]))
                                     : choice;
            words[i] =
                assay_opcode_of(m, words[i]) == SpvOpUndef
                    ? assay_undef(m, type)
                    : assay_emit(m, before, SpvOpCompositeExtract, type, ASSAY_WORDS(words[i], e))
                          ->id;
        }
        assay_inst *part = assay_emit(m, choice, choice->opcode, type, words, choice->count);
        assay_push(run->scratch, &parts, part->id);
        if (!assay_is_plain_data(m, type)) assay_push(run->scratch, pending, part);
    }
    assay_inst *whole = assay_emit(m, place_of(choice), SpvOpCompositeConstruct, assay_type(choice),
                                   parts.items, parts.count);
    assay_replace(m, choice, whole->id);
}

/* ---- A web of choices among one variable's elements becomes a choice of indices ---- */

typedef struct web {
    assay_insts choices;
    assay_insts sources; /* the values chosen among, but for OpUndef */
    assay_map members;
    bool is_non_uniform;
} web;

static void join(assay_run *run, web *w, assay_inst *inst) {
    if (inst->opcode == SpvOpUndef || (*assay_map_at(run->scratch, &w->members, inst->id))++)
        return;
    w->is_non_uniform |= (assay_traits(run->module, inst->id) & ASSAY_TRAIT_NON_UNIFORM) != 0;
    assay_insts *list = is_choice(inst) ? &w->choices : &w->sources;
    assay_push(run->scratch, list, inst);
}

static web find_web(assay_run *run, assay_inst *start) {
    web w = {0};
    join(run, &w, start);
    for (uint32_t c = 0; c < w.choices.count; c++) {
        const assay_inst *choice = w.choices.items[c];
        for (uint32_t i = 0; i < choice->count; i++)
            if (is_chosen(choice, i)) join(run, &w, assay_operand_def(run->module, choice, i));
        assay_foreach_use (use, run->module, choice->id)
            if (is_choice(use->user)) join(run, &w, use->user);
    }
    return w;
}

/* The variable, or the access chain into one, that a resource comes from; else NULL. */
static assay_inst *address_of(const assay_module *m, assay_inst *source) {
    if (!assay_pointee_of(m, source->id)) {
        if (source->opcode != SpvOpLoad) return NULL;
        source = assay_operand_def(m, source, 0);
        if (assay_storage_class_of(m, source->id) != SpvStorageClassUniformConstant) return NULL;
    }
    const assay_inst *base =
        assay_is_access_chain(source) ? assay_operand_def(m, source, 0) : source;
    return base->opcode == SpvOpVariable ? source : NULL;
}

static bool differ_only_in_indices(const assay_module *m, const assay_inst *a,
                                   const assay_inst *b) {
    if (a == b) return true;
    if (!assay_is_access_chain(a) || !assay_is_access_chain(b) || a->count != b->count ||
        assay_word(a, 0) != assay_word(b, 0))
        return false;
    assay_id type = assay_pointee_of(m, assay_word(a, 0));
    for (uint32_t i = 1; i < a->count; i++) {
        assay_id x = assay_word(a, i), y = assay_word(b, i);
        if (assay_opcode_of(m, type) == SpvOpTypeStruct
                ? x != y
                : assay_bit_width(m, assay_type_of(m, x)) !=
                      assay_bit_width(m, assay_type_of(m, y)))
            return false;
        type = assay_indexed_type(m, type, x);
    }
    return true;
}

/* Builds a web of the same shape over operand `place` of the sources' access chains. Returns the
 * index that goes with each member. */
static assay_map choose_index(assay_run *run, const web *w, const assay_inst *model,
                              uint32_t place) {
    assay_module *m = run->module;
    assay_id first = assay_word(model, place), type = assay_type_of(m, first);
    bool is_fixed = !assay_def(m, first)->block;
    assay_map indices = {0};
    assay_foreach (assay_inst *, source, &w->sources) {
        assay_id index = assay_word(address_of(m, *source), place);
        is_fixed &= index == first;
        if (assay_type_of(m, index) != type)
            index = assay_emit(m, *source, SpvOpBitcast, type, &index, 1)->id;
        *assay_map_at(run->scratch, &indices, (*source)->id) = index;
    }
    assay_foreach (assay_inst *, choice, &w->choices)
        *assay_map_at(run->scratch, &indices, (*choice)->id) = is_fixed ? first : assay_new_id(m);
    for (uint32_t c = 0; !is_fixed && c < w->choices.count; c++) {
        assay_inst *choice = w->choices.items[c];
        uint32_t *words = assay_operand_words(run->scratch, choice);
        for (uint32_t i = 0; i < choice->count; i++) {
            if (!is_chosen(choice, i)) continue;
            assay_id index = (assay_id)assay_map_get(&indices, words[i]);
            words[i] = index ? index : assay_const(m, type, 0);
        }
        assay_insert_before(m,
                            assay_create_as(m, assay_mapped(&indices, choice->id), choice->opcode,
                                            type, words, choice->count),
                            choice);
    }
    return indices;
}

static assay_id repeat(assay_module *m, const web *w, assay_inst *model, assay_inst *before,
                       const uint32_t *words) {
    assay_inst *copy = assay_clone(m, model);
    assay_rewrite(m, copy, model->opcode, words, model->opcode == SpvOpLoad ? 1 : model->count);
    assay_insert_before(m, copy, before);
    if (w->is_non_uniform && !(assay_traits(m, copy->id) & ASSAY_TRAIT_NON_UNIFORM))
        assay_decorate(m, copy->id, SpvDecorationNonUniform, NULL, 0);
    return copy->id;
}

static void resolve_web(assay_run *run, web *w) {
    assay_module *m = run->module;
    assay_inst *model = w->sources.count ? address_of(m, w->sources.items[0]) : NULL;
    if (!model) return;
    assay_foreach (assay_inst *, source, &w->sources) {
        const assay_inst *address = address_of(m, *source);
        if (!address || !differ_only_in_indices(m, model, address)) return;
        w->is_non_uniform |= (assay_traits(m, address->id) & ASSAY_TRAIT_NON_UNIFORM) != 0;
    }
    if (!assay_allow(m, "trace a resource")) return;

    uint32_t count = assay_is_access_chain(model) ? model->count : 0;
    assay_map *indices = ASSAY_NEW_ARRAY(run->scratch, assay_map, count);
    for (uint32_t i = 1; i < count; i++) indices[i] = choose_index(run, w, model, i);
    uint32_t *words = assay_operand_words(run->scratch, model);
    assay_foreach (assay_inst *, choice, &w->choices) {
        for (uint32_t i = 1; i < count; i++) words[i] = assay_mapped(&indices[i], (*choice)->id);
        assay_inst *before = place_of(*choice);
        assay_id resource = count ? repeat(m, w, model, before, words) : model->id;
        if (w->sources.items[0] != model)
            resource = repeat(m, w, w->sources.items[0], before, &resource);
        assay_replace(m, *choice, resource);
    }
}

/* ---- Locals that other passes cannot turn into values ---- */

/* The value in a variable that is stored to just before `user`, and has no other use; or NULL. */
static assay_inst *handed_value(const assay_module *m, const assay_inst *user) {
    const assay_inst *variable = assay_operand_def(m, user, 0), *store = NULL;
    assay_foreach_use (use, m, variable->id) {
        if (use->user == user) continue;
        if (store || use->user->opcode != SpvOpStore) return NULL;
        store = use->user;
    }
    if (variable->opcode != SpvOpVariable || !store || store != user->previous) return NULL;
    return assay_operand_def(m, store, 1);
}

/* A texel pointer takes the image's address. It first gets a local of its own, which frees the
 * others to become values; the value stored there then tells the address. */
static void trace_texel_pointer(assay_module *m, assay_inst *texel) {
    assay_id pointer = assay_word(texel, 0), type = assay_pointee_of(m, pointer);
    uint32_t storage = assay_storage_class_of(m, pointer);
    if (storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate) return;
    assay_inst *image = handed_value(m, texel);
    if (!image) {
        assay_id own = assay_add_local(m, texel->block->func, type)->id;
        image = assay_emit(m, texel, SpvOpLoad, type, &pointer, 1);
        assay_emit(m, texel, SpvOpStore, ASSAY_NO_ID, ASSAY_WORDS(own, image->id));
        assay_set_operand(m, texel, 0, own);
        return;
    }
    while (image->opcode == SpvOpCopyObject) image = assay_operand_def(m, image, 0);
    if (image->opcode == SpvOpLoad &&
        assay_storage_class_of(m, assay_word(image, 0)) == SpvStorageClassUniformConstant)
        assay_set_operand(m, texel, 0, assay_word(image, 0));
}

/* An index into a local array of resources must become a constant. */
static void ask_to_unroll(assay_module *m, const assay_inst *chain) {
    if (assay_storage_class_of(m, chain->id) != SpvStorageClassFunction) return;
    assay_id type = assay_pointee_of(m, assay_word(chain, 0));
    for (uint32_t i = 1; i < chain->count && !assay_is_plain_data(m, type); i++) {
        const assay_block *block = assay_operand_def(m, chain, i)->block;
        type = assay_indexed_type(m, type, assay_word(chain, i));
        if (!block || !block->loop || assay_opcode_of(m, type) == SpvOpTypeRayQueryKHR) continue;
        assay_inst *merge = block->loop->header->merge;
        if (assay_word(merge, 2) != SpvLoopControlUnrollMask)
            assay_rewrite(
                m, merge, SpvOpLoopMerge,
                ASSAY_WORDS(assay_word(merge, 0), assay_word(merge, 1), SpvLoopControlUnrollMask));
    }
}

static void trace_resources(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_insts pending = {0};
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (inst->opcode == SpvOpImageTexelPointer)
                trace_texel_pointer(m, inst);
            else if (assay_is_access_chain(inst))
                ask_to_unroll(m, inst);
            else if ((inst->opcode == SpvOpPhi || inst->opcode == SpvOpSelect) &&
                     !assay_is_plain_data(m, assay_type(inst)))
                assay_push(run->scratch, &pending, inst);
        }
    }
    assay_map tried = {0};
    for (uint32_t i = 0; i < pending.count; i++) {
        assay_inst *choice = pending.items[i];
        if (assay_is_dead(choice) || assay_map_get(&tried, choice->id)) continue;
        uint64_t count = assay_element_count(m, assay_type(choice));
        if (count && count <= MOST_SPLIT_ELEMENTS) split_choice(run, choice, &pending);
        if (count) continue;
        web w = find_web(run, choice);
        assay_foreach (assay_inst *, member, &w.choices)
            *assay_map_at(run->scratch, &tried, (*member)->id) = true;
        resolve_web(run, &w);
    }
    if (pending.count) assay_localize_handles(m, f);
}

const assay_pass assay_pass_trace_resources = {
    .name = "trace-resources",
    .summary = "Trace images and buffers through phis, selects and locals to their variables",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_KEEPS_CODE,
    .run_on_function = trace_resources,
};
