/* Each use of an array of descriptors at a computed index becomes a switch on that index:
 *     use(array[i])   =>   switch (i) { case 0: use(array[0]) ... default: use(array[n - 1]) }
 * An index without NonUniform is the same in all invocations. With it the switch parts them, so a
 * sample takes its derivatives first, and any other use that needs its neighbours keeps its index.
 */
#include "declarations.h"
#include "passes/core/inline.h"

#include <assay/unstable/motion.h>

/* Nested arrays multiply. This many cases may be added to a module; later uses keep their index. */
enum { MOST_CASES = 1 << 18, MOST_ELEMENTS = 4096, MOST_PHI_SCALARS = 1 << 16 };

typedef struct selection {
    assay_run *run;
    uint32_t length;
    assay_inst *chain;
    assay_insts derived; /* the chain, then the pointers and handles that come of it */
    assay_map source;    /* by the id of each: the id that it comes of */
    bool may_diverge;
} selection;

static bool passes_on(const assay_module *m, const assay_inst *user) {
    return assay_is_access_chain(user) || user->opcode == SpvOpCopyObject ||
           user->opcode == SpvOpImageTexelPointer || user->opcode == SpvOpSampledImage ||
           user->opcode == SpvOpImage ||
           (user->opcode == SpvOpLoad &&
            assay_storage_class_of(m, assay_word(user, 0)) == SpvStorageClassUniformConstant);
}

static assay_insts find_final_users(selection *s) {
    const assay_module *m = s->run->module;
    assay_arena *arena = s->run->scratch;
    assay_insts users = {0};
    assay_push(arena, &s->derived, s->chain);
    *assay_map_at(arena, &s->source, s->chain->id) = assay_word(s->chain, 0);
    s->may_diverge = assay_traits(m, assay_word(s->chain, 1)) & ASSAY_TRAIT_NON_UNIFORM;
    for (uint32_t i = 0; i < s->derived.count; i++) {
        assay_id id = s->derived.items[i]->id;
        s->may_diverge |= (assay_traits(m, id) & ASSAY_TRAIT_NON_UNIFORM) != 0;
        assay_foreach_use (use, m, id) {
            if (!passes_on(m, use->user)) {
                assay_push(arena, &users, use->user);
            } else if (!assay_map_get(&s->source, use->user->id)) {
                *assay_map_at(arena, &s->source, use->user->id) = id;
                assay_push(arena, &s->derived, use->user);
            }
        }
    }
    return users;
}

static void replace_operand(assay_module *m, assay_inst *inst, assay_id from, assay_id to) {
    assay_foreach_id_operand (use, inst)
        if (use->word == from) assay_set_operand(m, inst, use->index, to);
}

/* Copies all that leads from the chain to the user, with a constant index. */
static assay_inst *copy_for_element(const selection *s, const assay_inst *user, assay_block *block,
                                    uint32_t element) {
    assay_module *m = s->run->module;
    assay_inst *copy = assay_clone(m, user);
    assay_append(m, copy, block);
    assay_foreach_id_operand (use, copy) {
        assay_inst *later = copy;
        for (assay_id id = use->word; assay_map_get(&s->source, id);
             id = (assay_id)assay_map_get(&s->source, id)) {
            assay_inst *earlier = assay_clone(m, assay_def(m, id));
            assay_insert_before(m, earlier, later);
            replace_operand(m, later, id, earlier->id);
            later = earlier;
        }
        if (later != copy) assay_set_operand(m, later, 1, assay_const_uint(m, element));
    }
    return copy;
}

static bool has_value(const assay_module *m, const assay_inst *inst) {
    return inst->id && assay_is_used(m, inst->id);
}

/* With a bias or a projection, the gradients are not those of the coordinate alone. */
static uint32_t mask_place_if_plain_sample(const assay_module *m, const assay_inst *inst) {
    uint32_t at = inst->opcode == SpvOpImageSampleImplicitLod       ? 2
                  : inst->opcode == SpvOpImageSampleDrefImplicitLod ? 3
                                                                    : 0;
    bool is_plain = at && assay_bit_width(m, assay_type_of(m, assay_word(inst, 1))) == 32 &&
                    (at == inst->count || !(assay_word(inst, at) & SpvImageOperandsBiasMask));
    return is_plain ? at : 0;
}

static void take_gradients(assay_run *run, assay_inst *sample, uint32_t mask_at) {
    assay_module *m = run->module;
    const assay_inst *sampled = assay_def(m, assay_type_of(m, assay_word(sample, 0)));
    uint32_t dim = assay_word(assay_operand_def(m, sampled, 0), 1);
    uint32_t lanes = dim == SpvDim1D ? 1 : dim == SpvDim3D || dim == SpvDimCube ? 3 : 2;
    assay_id at = assay_word(sample, 1),
             type = assay_vector_type(m, assay_float_type(m, 32), lanes);
    if (assay_type_of(m, at) != type && lanes == 1)
        at = assay_emit(m, sample, SpvOpCompositeExtract, type, ASSAY_WORDS(at, 0))->id;
    else if (assay_type_of(m, at) != type)
        at = assay_emit(m, sample, SpvOpVectorShuffle, type, (uint32_t[]){at, at, 0, 1, 2},
                        2 + lanes)
                 ->id;
    assay_words words = {0};
    for (uint32_t i = 0; i < mask_at; i++) assay_push(run->scratch, &words, assay_word(sample, i));
    uint32_t mask = mask_at < sample->count ? assay_word(sample, mask_at) : 0;
    assay_push(run->scratch, &words, mask | SpvImageOperandsGradMask);
    assay_push(run->scratch, &words, assay_emit(m, sample, SpvOpDPdx, type, &at, 1)->id);
    assay_push(run->scratch, &words, assay_emit(m, sample, SpvOpDPdy, type, &at, 1)->id);
    for (uint32_t i = mask_at + 1; i < sample->count; i++)
        assay_push(run->scratch, &words, assay_word(sample, i));
    assay_rewrite(m, sample,
                  mask_at == 2 ? SpvOpImageSampleExplicitLod : SpvOpImageSampleDrefExplicitLod,
                  words.items, words.count);
    run->changed |= ASSAY_CHANGED_FLOATS;
}

static bool can_select(const selection *s, const assay_inst *user) {
    assay_module *m = s->run->module;
    if (assay_is_dead(user) || !user->next || user->opcode == SpvOpPhi) return false;
    assay_motion motion = assay_motion_of(s->run, user->block->func);
    return (!s->may_diverge || assay_may(&motion, ASSAY_SCATTER, user, NULL) ||
            (mask_place_if_plain_sample(m, user) && !s->run->options->exact_floats)) &&
           (!has_value(m, user) ||
            (assay_computable_scalars(m, assay_type(user), MOST_PHI_SCALARS) &&
             assay_may_gain_users(m, user->id)));
}

static void select_element(const selection *s, assay_inst *user) {
    assay_module *m = s->run->module;
    assay_id index = assay_word(s->chain, 1);
    uint32_t mask_at = s->may_diverge ? mask_place_if_plain_sample(m, user) : 0;
    if (mask_at) take_gradients(s->run, user, mask_at);
    assay_block *head = user->block, *join = assay_split_block(m, user), *arm = head;
    if (assay_bit_width(m, assay_type_of(m, index)) != 32)
        index =
            assay_emit_at_end(m, head, SpvOpSConvert, assay_int_type(m, 32, true), &index, 1)->id;
    assay_inst *phi = has_value(m, user) ? assay_add_phi(m, join, assay_type(user)) : NULL;
    assay_words cases = {0};
    assay_push(s->run->scratch, &cases, index);
    assay_push(s->run->scratch, &cases, ASSAY_NO_ID);
    for (uint32_t element = 0; element < s->length; element++) {
        arm = assay_add_block(m, head->func, arm);
        const assay_inst *copy = copy_for_element(s, user, arm, element);
        assay_emit_at_end(m, arm, SpvOpBranch, ASSAY_NO_ID, &join->id, 1);
        if (phi) assay_add_incoming(m, phi, copy->id, arm);
        if (element + 1 == s->length) break;
        assay_push(s->run->scratch, &cases, element);
        assay_push(s->run->scratch, &cases, arm->id);
    }
    /* An index past the end is undefined, so the last element can be the default. */
    cases.items[1] = arm->id;
    assay_emit_at_end(m, head, SpvOpSwitch, ASSAY_NO_ID, cases.items, cases.count);
    assay_set_merge(m, head,
                    assay_create(m, SpvOpSelectionMerge, ASSAY_NO_ID,
                                 ASSAY_WORDS(join->id, SpvSelectionControlMaskNone)));
    if (phi)
        assay_replace(m, user, phi->id);
    else
        assay_kill(m, user);
}

static void replace_index(selection *s, uint32_t *cases) {
    assay_module *m = s->run->module;
    assay_insts users = find_final_users(s);
    assay_foreach (assay_inst *, user, &users) {
        if (!can_select(s, *user) || *cases + s->length > MOST_CASES ||
            !assay_allow(m, "switch on a descriptor's index") ||
            (assay_is_loop_header((*user)->block) && !assay_empty_loop_header(m, (*user)->block)))
            continue;
        *cases += s->length;
        select_element(s, *user);
    }
    while (s->derived.count) {
        assay_inst *inst = assay_pop(&s->derived);
        if (!assay_is_used(m, inst->id)) assay_kill(m, inst);
    }
}

static void replace_indices(assay_run *run) {
    assay_module *m = run->module;
    uint64_t edits = m->edits;
    uint32_t cases = 0;
    assay_foreach_global (variable, m, ASSAY_GLOBALS) {
        if (!assay_is_descriptor(m, variable)) continue;
        assay_id type = assay_pointee_of(m, variable->id);
        uint64_t length = assay_is_array_type(m, type) ? assay_element_count(m, type) : 0;
        if (!length || length > MOST_ELEMENTS) continue;
        assay_insts chains = assay_users(run->scratch, m, variable->id);
        assay_foreach (assay_inst *, chain, &chains)
            if (!assay_is_dead(*chain) && assay_is_access_chain(*chain) && (*chain)->count > 1 &&
                !assay_is_constant(assay_operand_def(m, *chain, 1)))
                replace_index(&(selection){run, (uint32_t)length, *chain}, &cases);
    }
    assay_foreach_func (f, m) {
        if (f->changed_at <= edits) continue;
        assay_invalidate(f, ASSAY_CONTROL_FLOW);
        assay_localize_handles(m, f);
    }
}

const assay_pass assay_pass_replace_desc_array_access_using_var_index = {
    .name = "replace-desc-array-access-using-var-index",
    .summary = "Replace a computed index into descriptors by a switch over the constant ones",
    .preserves = ASSAY_TABLES,
    .run_on_module = replace_indices,
};
