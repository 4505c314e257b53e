/* A chain whose base is another chain becomes one:
 *     %row = OpAccessChain %p %m %i
 *     %x   = OpAccessChain %q %row %j      =>   OpAccessChain %q %m %i %j
 *     %y   = OpPtrAccessChain %p %row %k   =>   OpAccessChain %p %m (%i + %k)
 * Definitions come before their uses in the walk, so a long run collapses in one go. */
#include "ir/queries.h"

#include <assay/unstable/pass.h>

enum { MOST_INDICES = 255 }; /* the specification's universal limit */

static bool has_element(const assay_inst *chain) { return assay_is(chain, ASSAY_OP_STEPS); }

static bool is_in_bounds(const assay_inst *chain) { return assay_is(chain, ASSAY_OP_IN_BOUNDS); }

/* Indices are signed, whatever their type says. */
static bool constant_index(const assay_module *m, assay_id id, int64_t *index) {
    uint64_t bits;
    if (!assay_const_bits(m, id, &bits)) return false;
    uint64_t sign = 1ull << (assay_bit_width(m, assay_type_of(m, id)) - 1);
    *index = (int64_t)((bits ^ sign) - sign);
    return true;
}

static bool is_zero(const assay_module *m, assay_id id) {
    int64_t index;
    return constant_index(m, id, &index) && index == 0;
}

/* 0 where the layout is implicit. */
static uint32_t stride_of(const assay_module *m, assay_id type) {
    const assay_use *stride =
        assay_find_decoration(m, type, ASSAY_NO_MEMBER, SpvDecorationArrayStride);
    return stride ? stride[1].word : 0;
}

/* Whether one more of the chain's last index moves as far as one more element of its result. */
static bool steps_like_its_result(const assay_module *m, const assay_inst *chain) {
    assay_id type = assay_type_of(m, assay_word(chain, 0));
    uint32_t first = 1 + has_element(chain);
    if (chain->count > first) {
        type = assay_pointee(m, type);
        for (uint32_t i = first; i + 1 < chain->count && type; i++) {
            uint64_t member = 0;
            assay_const_bits(m, assay_word(chain, i), &member);
            type = assay_element_type(m, type, member);
        }
        if (!type || (assay_opcode_of(m, type) != SpvOpTypeArray &&
                      assay_opcode_of(m, type) != SpvOpTypeRuntimeArray))
            return false;
    }
    return stride_of(m, type) == stride_of(m, assay_type(chain));
}

static assay_id widened(assay_module *m, assay_inst *before, assay_id index, assay_id type) {
    int64_t value;
    if (assay_bit_width(m, assay_type_of(m, index)) == assay_bit_width(m, type)) return index;
    if (constant_index(m, index, &value)) return assay_const(m, type, (uint64_t)value);
    return assay_emit(m, before, SpvOpSConvert, type, &index, 1)->id;
}

/* The width in which the sum cannot wrap, or 0 if the module has none. Within an array a valid sum
 * fits 32 bits, but two steps of a physical pointer need not. */
static uint32_t width_of_sum(const assay_module *m, const assay_inst *inner, assay_id a,
                             assay_id b) {
    uint32_t width =
        ASSAY_MAX(assay_bit_width(m, assay_type_of(m, a)), assay_bit_width(m, assay_type_of(m, b)));
    if (width > 32) return 64;
    int64_t x, y;
    uint32_t storage = assay_word(assay_def(m, assay_type(inner)), 0);
    bool may_wrap = width == 32 && has_element(inner) && inner->count == 2 &&
                    (storage == SpvStorageClassPhysicalStorageBuffer ||
                     storage == SpvStorageClassCrossWorkgroup || storage == SpvStorageClassGeneric);
    if (constant_index(m, a, &x) && constant_index(m, b, &y))
        may_wrap = x + y < INT32_MIN || x + y > INT32_MAX;
    if (!may_wrap) return 32;
    return assay_has_capability(m, SpvCapabilityInt64) ? 64 : 0;
}

static assay_id add_indices(assay_module *m, assay_inst *before, assay_id a, assay_id b,
                            uint32_t width) {
    if (is_zero(m, a)) return b;
    assay_id type = assay_type_of(m, a);
    if (assay_bit_width(m, type) != width) type = assay_type_of(m, b);
    if (assay_bit_width(m, type) != width) type = assay_int_type(m, width, false);
    int64_t x, y;
    if (constant_index(m, a, &x) && constant_index(m, b, &y))
        return assay_const(m, type, (uint64_t)x + (uint64_t)y);
    assay_id left = widened(m, before, a, type), right = widened(m, before, b, type);
    assay_id sum = assay_emit(m, before, SpvOpIAdd, type, ASSAY_WORDS(left, right))->id;
    assay_keep_protections(m, a, sum);
    assay_keep_protections(m, b, sum);
    return sum;
}

static void combine(assay_module *m, assay_inst *outer, assay_inst *inner) {
    /* Any other decoration, such as an alignment, is a fact about the inner pointer alone. */
    if (assay_traits(m, inner->id) & ~(unsigned)(ASSAY_TRAIT_NON_UNIFORM | ASSAY_TRAIT_RELAXED))
        return;
    bool steps = has_element(outer) && !is_zero(m, assay_word(outer, 1));
    if (steps && !steps_like_its_result(m, inner)) return;
    bool adds = steps && inner->count > 1, keeps_element = steps && !adds;
    uint32_t first = 1 + (has_element(outer) && !keeps_element);
    if (inner->count + outer->count - first > 1 + MOST_INDICES) return;
    assay_id last = assay_word(inner, inner->count - 1u);
    uint32_t width = adds ? width_of_sum(m, inner, last, assay_word(outer, 1)) : 0;
    if ((adds && !width) || !assay_allow(m, "combine-access-chains")) return;

    uint32_t words[1 + MOST_INDICES], count = 0;
    for (uint32_t i = 0; i + 1 < inner->count; i++) words[count++] = assay_word(inner, i);
    words[count++] = adds ? add_indices(m, outer, last, assay_word(outer, 1), width) : last;
    for (uint32_t i = first; i < outer->count; i++) words[count++] = assay_word(outer, i);
    static const uint16_t opcodes[2][2] = {{SpvOpAccessChain, SpvOpInBoundsAccessChain},
                                           {SpvOpPtrAccessChain, SpvOpInBoundsPtrAccessChain}};
    uint32_t opcode =
        opcodes[has_element(inner) || keeps_element][is_in_bounds(inner) && is_in_bounds(outer)];
    assay_rewrite(m, outer, opcode, words, count);
    assay_keep_protections(m, inner->id, outer->id);
    if (!assay_is_used(m, inner->id)) assay_kill(m, inner);
}

static void combine_access_chains(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!assay_is_typed_chain(inst)) continue;
            assay_inst *base = assay_operand_def(m, inst, 0);
            if (assay_is_typed_chain(base)) combine(m, inst, base);
        }
    }
}

const assay_pass assay_pass_combine_access_chains = {
    .name = "combine-access-chains",
    .summary = "Make one access chain of a chain and the chain that is its base",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = combine_access_chains,
};
