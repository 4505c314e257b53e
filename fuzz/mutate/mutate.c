/* Picks sites, values and mutations. */
#include "mutator.h"
#include <assay/internal/opcodes.h>
#include <assay/unstable/verify.h>

enum { ATTEMPTS_PER_EDIT = 12, LOOK_BACK = 64 };

assay_insts mutator_sites(assay_arena *arena, assay_module *m) {
    assay_insts sites = {0};
    assay_foreach_func (f, m) {
        if (!f->entry) continue;
        assay_require(f, ASSAY_CFG | ASSAY_DOMINANCE);
        assay_foreach_reachable_block (block, f)
            for (assay_inst *inst = assay_first_ordinary(block); inst; inst = inst->next)
                assay_push(arena, &sites, inst);
    }
    return sites;
}

uint32_t mutator_scalar_kind(const assay_module *m, assay_id type) {
    if (!type) return 0;
    const assay_inst *scalar = assay_def(m, assay_scalar_type(m, type));
    bool is_plain_float = scalar->opcode == SpvOpTypeFloat && scalar->count == 1;
    if (scalar->opcode != SpvOpTypeBool && scalar->opcode != SpvOpTypeInt && !is_plain_float)
        return 0;
    /* Without these capabilities, narrow types may only be loaded, stored and converted. */
    uint32_t width = assay_bit_width(m, type);
    uint32_t needs = is_plain_float ? SpvCapabilityFloat16
                     : width == 8   ? SpvCapabilityInt8
                                    : SpvCapabilityInt16;
    return width == 1 || width >= 32 || assay_has_capability(m, needs) ? scalar->opcode : 0;
}

bool mutator_is_computation(const assay_module *m, const assay_inst *inst) {
    uint32_t glsl = assay_glsl_op(inst);
    bool is_pure = assay_op_is(glsl ? ASSAY_GLSL + glsl : inst->opcode, ASSAY_OP_COMPUTES);
    if (!is_pure || !mutator_scalar_kind(m, assay_type(inst))) return false;
    for (uint32_t i = glsl ? 2 : 0; i < inst->count; i++)
        if (assay_is_id(inst, i) && !mutator_scalar_kind(m, assay_type_of(m, assay_word(inst, i))))
            return false;
    return true;
}

assay_use *mutator_free_operand(mutator *x, assay_inst *inst) {
    uint32_t index, first = assay_glsl_op(inst) ? 2 : 0;
    if (inst->opcode == SpvOpStore)
        index = 1;
    else if (inst->opcode == SpvOpBranchConditional || inst->opcode == SpvOpSwitch ||
             inst->opcode == SpvOpReturnValue)
        index = 0;
    else if (mutator_is_computation(x->m, inst) || inst->opcode == SpvOpCompositeInsert)
        index = first + mutator_below(x, inst->count - first);
    else
        return NULL;
    bool is_free = assay_is_id(inst, index) &&
                   mutator_scalar_kind(x->m, assay_type_of(x->m, assay_word(inst, index)));
    return is_free ? &inst->operands[index] : NULL;
}

assay_id mutator_available(mutator *x, const assay_inst *site, assay_id type) {
    assay_id found = ASSAY_NO_ID;
    const assay_block *block = site->block;
    const assay_inst *inst = site->previous;
    for (uint32_t steps = 0; block && steps < LOOK_BACK; steps++) {
        if (!inst) {
            const assay_func *f = block->func;
            block = block == &f->signature ? NULL : block == f->entry ? &f->signature : block->idom;
            inst = block ? block->insts.last : NULL;
            continue;
        }
        if (assay_type(inst) == type) {
            found = inst->id;
            if (mutator_below(x, 3) == 0) break;
        }
        inst = inst->previous;
    }
    return found;
}

static uint64_t edge_bits(mutator *x, uint32_t kind, uint32_t width) {
    uint64_t sign = 1ull << (width - 1), power = 1ull << mutator_below(x, width);
    if (kind != SpvOpTypeFloat) {
        const uint64_t edges[] = {0,        1,     2,         3,         UINT64_MAX, sign,
                                  sign - 1, power, power - 1, 0 - power, width - 1};
        return MUTATOR_PICK(x, edges);
    }
    uint64_t doubling = 1ull << (width == 16   ? 10
                                 : width == 32 ? 23
                                               : 52),
             two = sign / 2, one = two - doubling;
    const uint64_t edges[] = {
        0, sign, one, one, one | sign, two, one - doubling, two + doubling / 2, one + 1};
    return MUTATOR_PICK(x, edges);
}

assay_id mutator_constant(mutator *x, assay_id type) {
    assay_module *m = x->m;
    uint32_t lanes = assay_lane_count(m, type), elements[4];
    if (lanes == 1 || lanes > 4 || mutator_below(x, 3))
        return assay_const(m, type,
                           edge_bits(x, mutator_scalar_kind(m, type), assay_bit_width(m, type)));
    for (uint32_t i = 0; i < lanes; i++)
        elements[i] = mutator_constant(x, assay_scalar_type(m, type));
    return assay_intern(m, SpvOpConstantComposite, type, elements, lanes);
}

assay_id mutator_value(mutator *x, const assay_inst *site, assay_id type) {
    assay_id value = mutator_below(x, 4) ? mutator_available(x, site, type) : ASSAY_NO_ID;
    return value ? value : mutator_constant(x, type);
}

static mutation *const keeping[] = {
    mutate_dead_block,     mutate_opaque_branch,     mutate_single_trip, mutate_outline,
    mutate_through_memory, mutate_through_composite, mutate_identity};
static mutation *const changing[] = {mutate_opcode,
                                     mutate_opcode,
                                     mutate_operand,
                                     mutate_operand_order,
                                     mutate_constant,
                                     mutate_constant,
                                     mutate_selector,
                                     mutate_insert_operation,
                                     mutate_insert_operation,
                                     mutate_store,
                                     mutate_graft,
                                     mutate_graft,
                                     mutate_rule};

assay_words assay_mutate(assay_arena *arena, const assay_binary *binary, const assay_binary *donor,
                         uint64_t seed, unsigned kinds, uint32_t count) {
    unsigned flags = ASSAY_VERIFY_BEFORE_LEGALIZATION;
    mutator x = {arena, assay_module_load_verified(arena, binary, flags), NULL, seed};
    if (donor) x.donor = assay_module_load_verified(arena, donor, flags);
    bool is_shader = assay_has_capability(x.m, SpvCapabilityShader);
    assay_insts sites = mutator_sites(arena, x.m);
    for (uint32_t attempts = count * ATTEMPTS_PER_EDIT;
         is_shader && sites.count && count && attempts; attempts--) {
        bool keeps =
            kinds == ASSAY_MUTATE_ANY ? mutator_below(&x, 3) == 0 : kinds == ASSAY_MUTATE_KEEPING;
        mutation *edit = keeps ? MUTATOR_PICK(&x, keeping) : MUTATOR_PICK(&x, changing);
        assay_inst *site = sites.items[mutator_below(&x, sites.count)];
        if (assay_is_dead(site)) continue;
        assay_func *f = site->block->func;
        assay_require(f, ASSAY_CFG | ASSAY_DOMINANCE);
        if (!site->block->reachable || !edit(&x, site)) continue;
        assay_invalidate(f, ASSAY_CFG);
        count--;
    }
    return assay_module_write(arena, x.m, 0);
}
