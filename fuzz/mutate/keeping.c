/* Mutations that keep what a module computes. The oracle must agree, which tests the oracle. */
#include "mutator.h"

/* A loop header must keep its merge instruction, and a sampled image its block. */
static bool can_split(const mutator *x, const assay_inst *site) {
    const assay_block *block = site->block;
    if (assay_is_loop_header(block) || (x->m->has_records && block == block->func->entry))
        return false;
    assay_foreach_inst (inst, block)
        if (inst->opcode == SpvOpSampledImage) return false;
    return true;
}

static void end_with(mutator *x, assay_block *block, uint32_t opcode, const uint32_t *words,
                     uint32_t count) {
    assay_emit_at_end(x->m, block, opcode, ASSAY_NO_ID, words, count);
}

static void set_merge(mutator *x, assay_block *header, uint32_t opcode, const uint32_t *words,
                      uint32_t count) {
    assay_set_merge(x->m, header, assay_create(x->m, opcode, ASSAY_NO_ID, words, count));
}

/* True, in a way that takes more or less work to see. */
static assay_id opaque_truth(mutator *x, assay_inst *before) {
    assay_module *m = x->m;
    assay_id bool_type = assay_bool_type(m), uint = assay_int_type(m, 32, false);
    switch (mutator_below(x, 4)) {
    case 0: return assay_const_bool(m, true);
    case 1: {
        assay_id local = assay_add_local(m, before->block->func, bool_type)->id;
        assay_emit(m, before, SpvOpStore, ASSAY_NO_ID,
                   ASSAY_WORDS(local, assay_const_bool(m, true)));
        return assay_emit(m, before, SpvOpLoad, bool_type, &local, 1)->id;
    }
    default: {
        /* Whatever the specialization, a square is never 2 modulo 4. */
        assay_id n = assay_intern(m, SpvOpSpecConstant, uint, ASSAY_WORDS(mutator_below(x, 100)));
        if (mutator_below(x, 2)) assay_decorate(m, n, SpvDecorationSpecId, ASSAY_WORDS(1000 + n));
        assay_id square = assay_emit(m, before, SpvOpIMul, uint, ASSAY_WORDS(n, n))->id;
        assay_id rest = assay_emit(m, before, SpvOpBitwiseAnd, uint,
                                   ASSAY_WORDS(square, assay_const_uint(m, 3)))
                            ->id;
        return assay_emit(m, before, SpvOpINotEqual, bool_type,
                          ASSAY_WORDS(rest, assay_const_uint(m, 2)))
            ->id;
    }
    }
}

/* A block that never runs, and would spoil a store, leave the function or divide by zero. */
bool mutate_dead_block(mutator *x, assay_inst *site) {
    if (!can_split(x, site)) return false;
    assay_module *m = x->m;
    assay_block *header = site->block;
    bool in_continue = header->in_continue || header->continue_of;
    assay_id condition = opaque_truth(x, site), uint = assay_int_type(m, 32, false);
    assay_id dividend = mutator_value(x, site, uint);
    assay_block *rest = assay_split_block(m, site),
                *dead = assay_add_block(m, header->func, header);
    set_merge(x, header, SpvOpSelectionMerge, ASSAY_WORDS(rest->id, 0));
    end_with(x, header, SpvOpBranchConditional, ASSAY_WORDS(condition, rest->id, dead->id));

    assay_id quotient =
        assay_emit_at_end(m, dead, SpvOpUDiv, uint, ASSAY_WORDS(dividend, assay_const_uint(m, 0)))
            ->id;
    if (site->opcode == SpvOpStore) {
        uint32_t *words = assay_operand_words(x->arena, site);
        assay_id type = assay_type_of(m, words[1]);
        if (mutator_scalar_kind(m, type))
            words[1] = type == uint ? quotient : mutator_constant(x, type);
        end_with(x, dead, SpvOpStore, words, site->count);
    }
    bool returns_nothing =
        assay_opcode_of(m, assay_type(header->func->signature.label)) == SpvOpTypeVoid;
    if (in_continue || mutator_below(x, 2))
        end_with(x, dead, SpvOpBranch, ASSAY_WORDS(rest->id));
    else
        end_with(x, dead, returns_nothing && mutator_below(x, 2) ? SpvOpReturn : SpvOpUnreachable,
                 NULL, 0);
    return true;
}

/* Puts a computation or a store under a condition that always holds. */
bool mutate_opaque_branch(mutator *x, assay_inst *site) {
    assay_module *m = x->m;
    if (!can_split(x, site)) return false;
    if (site->opcode != SpvOpStore &&
        (!mutator_is_computation(m, site) || assay_traits(m, site->id)))
        return false;
    assay_block *header = site->block;
    assay_id condition = opaque_truth(x, site);
    assay_id otherwise = site->id ? mutator_value(x, site, assay_type(site)) : ASSAY_NO_ID;
    assay_block *rest = assay_split_block(m, site->next),
                *taken = assay_add_block(m, header->func, header);
    assay_move_tail(m, site, taken);
    set_merge(x, header, SpvOpSelectionMerge, ASSAY_WORDS(rest->id, 0));
    end_with(x, header, SpvOpBranchConditional, ASSAY_WORDS(condition, taken->id, rest->id));
    end_with(x, taken, SpvOpBranch, ASSAY_WORDS(rest->id));
    if (!site->id) return true;
    assay_inst *phi = assay_add_phi(m, rest, assay_type(site));
    assay_replace_uses(m, site->id, phi->id);
    assay_add_incoming(m, phi, site->id, taken);
    assay_add_incoming(m, phi, otherwise, header);
    return true;
}

/* Puts some instructions in a loop that runs once. */
bool mutate_single_trip(mutator *x, assay_inst *site) {
    if (!can_split(x, site) || !site->next) return false;
    assay_module *m = x->m;
    assay_block *before = site->block;
    assay_inst *end = site->next;
    for (uint32_t n = mutator_below(x, 8); n > 0 && end->next; n--) end = end->next;
    assay_id done = opaque_truth(x, site);
    assay_block *rest = assay_split_block(m, end), *loop = assay_add_block(m, before->func, before);
    assay_move_tail(m, site, loop);
    end_with(x, before, SpvOpBranch, ASSAY_WORDS(loop->id));
    set_merge(x, loop, SpvOpLoopMerge, ASSAY_WORDS(rest->id, loop->id, 0));
    end_with(x, loop, SpvOpBranchConditional, ASSAY_WORDS(done, rest->id, loop->id));
    return true;
}

/* Moves a computation into a function of its own. */
bool mutate_outline(mutator *x, assay_inst *site) {
    enum { MAX_OPERANDS = 8 };
    assay_module *m = x->m;
    if (!mutator_is_computation(m, site) || assay_traits(m, site->id) || site->count > MAX_OPERANDS)
        return false;
    uint32_t signature[1 + MAX_OPERANDS] = {assay_type(site)}, call[1 + MAX_OPERANDS], count = 1;
    uint32_t *words = assay_operand_words(x->arena, site), first = assay_glsl_op(site) ? 2 : 0;
    for (uint32_t i = first; i < site->count; i++) {
        if (!assay_is_id(site, i)) continue;
        call[count] = words[i];
        signature[count++] = assay_type_of(m, words[i]);
    }
    assay_func *f = assay_add_func(
        m, assay_type(site), 0, assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, signature, count));
    for (uint32_t i = first; i < site->count; i++)
        if (assay_is_id(site, i))
            words[i] = assay_emit_at_end(m, &f->signature, SpvOpFunctionParameter,
                                         assay_type_of(m, words[i]), NULL, 0)
                           ->id;
    assay_block *body = assay_add_block(m, f, NULL);
    assay_id result =
        assay_emit_at_end(m, body, site->opcode, assay_type(site), words, site->count)->id;
    end_with(x, body, SpvOpReturnValue, &result, 1);
    call[0] = f->id;
    assay_rewrite(m, site, SpvOpFunctionCall, call, count);
    return true;
}

/* An operand that may be replaced by an equal value; NonUniform and the like would not follow. */
static assay_use *plain_operand(mutator *x, assay_inst *site) {
    assay_use *use = mutator_free_operand(x, site);
    return use && !assay_traits(x->m, use->word) ? use : NULL;
}

static assay_id pair_type(mutator *x, assay_id type) {
    if (mutator_below(x, 2))
        return assay_intern(x->m, SpvOpTypeStruct, ASSAY_NO_ID, ASSAY_WORDS(type, type));
    return assay_intern(x->m, SpvOpTypeArray, ASSAY_NO_ID,
                        ASSAY_WORDS(type, assay_const_uint(x->m, 2)));
}

bool mutate_through_memory(mutator *x, assay_inst *site) {
    assay_module *m = x->m;
    assay_use *use = plain_operand(x, site);
    if (!use) return false;
    assay_id type = assay_type_of(m, use->word);
    bool is_element = mutator_below(x, 2);
    assay_id place =
        assay_add_local(m, site->block->func, is_element ? pair_type(x, type) : type)->id;
    if (is_element) {
        assay_id index = assay_const_uint(m, mutator_below(x, 2));
        place = assay_emit(m, site, SpvOpAccessChain,
                           assay_pointer_type(m, SpvStorageClassFunction, type),
                           ASSAY_WORDS(place, index))
                    ->id;
    }
    assay_emit(m, site, SpvOpStore, ASSAY_NO_ID, ASSAY_WORDS(place, use->word));
    assay_set_operand(m, site, use->index, assay_emit(m, site, SpvOpLoad, type, &place, 1)->id);
    return true;
}

bool mutate_through_composite(mutator *x, assay_inst *site) {
    assay_module *m = x->m;
    assay_use *use = plain_operand(x, site);
    if (!use) return false;
    assay_id type = assay_type_of(m, use->word), elements[2];
    uint32_t index = mutator_below(x, 2);
    elements[index] = use->word;
    elements[!index] = mutator_value(x, site, type);
    assay_id whole =
        assay_lane_count(m, type) == 1 ? assay_vector_type(m, type, 2) : pair_type(x, type);
    assay_id pair = assay_emit(m, site, SpvOpCompositeConstruct, whole, elements, 2)->id;
    assay_set_operand(
        m, site, use->index,
        assay_emit(m, site, SpvOpCompositeExtract, type, ASSAY_WORDS(pair, index))->id);
    return true;
}

/* Applies an operation that is its own inverse, twice. */
bool mutate_identity(mutator *x, assay_inst *site) {
    assay_use *use = plain_operand(x, site);
    if (!use) return false;
    assay_id type = assay_type_of(x->m, use->word), operands[2] = {use->word};
    uint32_t kind = mutator_scalar_kind(x->m, type), count = 1, opcode = SpvOpCopyObject;
    if (kind == SpvOpTypeBool) opcode = SpvOpLogicalNot;
    if (kind == SpvOpTypeInt) {
        static const uint32_t involutions[] = {SpvOpNot, SpvOpSNegate, SpvOpBitwiseXor};
        opcode = MUTATOR_PICK(x, involutions);
        if (opcode == SpvOpBitwiseXor) operands[count++] = mutator_constant(x, type);
    }
    for (int times = 0; times < 2; times++)
        operands[0] = assay_emit(x->m, site, opcode, type, operands, count)->id;
    assay_set_operand(x->m, site, use->index, operands[0]);
    return true;
}
