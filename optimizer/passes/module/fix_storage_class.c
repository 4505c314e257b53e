/* An HLSL compiler types a pointer by guess where it cannot yet know what that points into. Once
 * inlining has shown it, this gives each derived pointer and value the type that follows:
 *     OpAccessChain %ptr_Function_float %buffer %i   =>   OpAccessChain %ptr_Uniform_float ...
 * A store between types that differ only in layout gets a member-wise copy. */
#include "declarations.h"

enum { MOST_COPIED_ELEMENTS = 1 << 16 }; /* each takes an instruction */

static assay_id chain_type(assay_module *m, const assay_inst *chain) {
    assay_id base = assay_word(chain, 0), type = assay_pointee_of(m, base);
    for (uint32_t i = assay_is_access_chain(chain) ? 1 : 2; type && i < chain->count; i++)
        type = assay_indexed_type(m, type, assay_word(chain, i));
    uint32_t storage = assay_storage_class_of(m, base);
    if (!type ||
        (storage == assay_storage_class_of(m, chain->id) && type == assay_pointee_of(m, chain->id)))
        return ASSAY_NO_ID;
    return assay_pointer_type(m, storage, type);
}

static assay_id extract_type(const assay_module *m, const assay_inst *extract) {
    assay_id type = assay_type_of(m, assay_word(extract, 0));
    for (uint32_t i = 1; type && i < extract->count; i++)
        type = assay_element_type(m, type, assay_word(extract, i));
    return type;
}

/* The type that the operands imply, or ASSAY_NO_ID. Only the first input of a phi that is defined
 * before it counts, so that one sweep settles a loop. */
static assay_id implied_type(assay_module *m, const assay_inst *inst) {
    if (assay_is_typed_chain(inst)) return chain_type(m, inst);
    switch (inst->opcode) {
    case SpvOpLoad: return assay_pointee_of(m, assay_word(inst, 0));
    case SpvOpCompositeExtract: return extract_type(m, inst);
    case SpvOpCopyObject: return assay_type_of(m, assay_word(inst, 0));
    case SpvOpPhi:
        if (!assay_pointee_of(m, inst->id)) return ASSAY_NO_ID;
        return assay_type_of(m, assay_phi_value(inst, inst->block->preds.items[0]));
    case SpvOpSelect:
        return assay_pointee_of(m, inst->id) ? assay_type_of(m, assay_word(inst, 1)) : ASSAY_NO_ID;
    default: return ASSAY_NO_ID;
    }
}

/* Spends `budget` on each element. Types nest only so deep. */
static bool differ_only_in_layout(const assay_module *m, assay_id a, assay_id b, uint32_t *budget) {
    if (a == b) return true;
    uint32_t opcode = assay_opcode_of(m, a);
    uint64_t count = assay_element_count(m, a);
    if ((opcode != SpvOpTypeStruct && opcode != SpvOpTypeArray) ||
        opcode != assay_opcode_of(m, b) || !count || count != assay_element_count(m, b) ||
        count >= *budget)
        return false;
    *budget -= (uint32_t)count;
    for (uint32_t i = 0; i < count; i++)
        if (!differ_only_in_layout(m, assay_element_type(m, a, i), assay_element_type(m, b, i),
                                   budget))
            return false;
    return true;
}

static assay_id copy_as(assay_run *run, assay_inst *before, assay_id value, assay_id type) {
    assay_module *m = run->module;
    assay_id from = assay_type_of(m, value);
    if (from == type) return value;
    if (m->version >= SPIRV_1_4)
        return assay_emit(m, before, SpvOpCopyLogical, type, &value, 1)->id;
    assay_words parts = {0};
    for (uint32_t i = 0; i < assay_element_count(m, type); i++) {
        assay_inst *part = assay_emit(m, before, SpvOpCompositeExtract,
                                      assay_element_type(m, from, i), ASSAY_WORDS(value, i));
        assay_id copy = copy_as(run, before, part->id, assay_element_type(m, type, i));
        assay_push(run->scratch, &parts, copy);
    }
    return assay_emit(m, before, SpvOpCompositeConstruct, type, parts.items, parts.count)->id;
}

static void convert_operand(assay_run *run, assay_inst *user, uint32_t index, assay_id type) {
    assay_module *m = run->module;
    assay_id value = assay_word(user, index);
    uint32_t budget = MOST_COPIED_ELEMENTS;
    if (type && type != assay_type_of(m, value) &&
        differ_only_in_layout(m, assay_type_of(m, value), type, &budget))
        assay_set_operand(m, user, index, copy_as(run, user, value, type));
}

/* The users of a value go on seeing the type that they know; those of a pointer follow it. */
static void retype(assay_run *run, assay_inst *inst, assay_id type) {
    assay_module *m = run->module;
    uint32_t budget = MOST_COPIED_ELEMENTS;
    if (assay_pointee(m, type)) {
        assay_set_type(m, inst, type);
    } else if (differ_only_in_layout(m, type, assay_type(inst), &budget)) {
        assay_inst *typed = assay_clone(m, inst);
        assay_set_type(m, typed, type);
        assay_insert_before(m, typed, inst);
        assay_replace(m, inst, copy_as(run, inst, typed->id, assay_type(inst)));
    }
}

static void fix_types(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            assay_id type = implied_type(m, inst);
            if (type && type != assay_type(inst)) retype(run, inst, type);
            if (inst->opcode == SpvOpStore)
                convert_operand(run, inst, 1, assay_pointee_of(m, assay_word(inst, 0)));
        }
    }
}

const assay_pass assay_pass_fix_storage_class = {
    .name = "fix-storage-class",
    .summary = "Give each pointer the storage class and type of what it points into",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_function = fix_types,
};
