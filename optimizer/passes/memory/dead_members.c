/* Removes the members of a struct that no access chain names. The others keep their offsets, so
 * the layout of a buffer does not change. A struct is left whole if a value of it exists, if a
 * pointer to it goes anywhere but into a chain, or if it is laid out by its members' order. */
#include "ir/queries.h"

#include <assay/unstable/pass.h>

typedef struct structs {
    assay_run *run;
    uint64_t *is_whole;     /* by type id; of a pointer type, it says so of the pointee */
    assay_map live_members; /* by struct and member; later, 1 + the member's new index */
} structs;

static uint32_t member_of(const assay_module *m, assay_id index) {
    uint64_t bits = 0;
    assay_const_bits(m, index, &bits);
    return (uint32_t)bits;
}

static void keep_whole(structs *s, assay_id type) {
    const assay_module *m = s->run->module;
    if (assay_bit(s->is_whole, type)) return;
    assay_bit_set(s->is_whole, type);
    assay_words pending = {0};
    for (;; type = assay_pop(&pending)) {
        assay_foreach_id_operand (use, assay_def(m, type)) {
            if (assay_bit(s->is_whole, use->word)) continue;
            assay_bit_set(s->is_whole, use->word);
            assay_push(s->run->scratch, &pending, use->word);
        }
        if (!pending.count) return;
    }
}

static bool may_lose_members(const assay_module *m, const assay_inst *variable) {
    switch (assay_word(variable, 0)) {
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPushConstant:
    case SpvStorageClassPrivate:
    case SpvStorageClassFunction:
        return variable->count == 1 && !(assay_traits(m, variable->id) & ASSAY_TRAIT_LINKAGE) &&
               !assay_has_capability(m, SpvCapabilityKernel);
    default: return false;
    }
}

/* Calls `visit` with each operand of the instruction that picks a member of a struct. */
static void walk_members(structs *s, assay_inst *inst,
                         void (*visit)(structs *s, assay_use *index, assay_id type,
                                       uint32_t member)) {
    const assay_module *m = s->run->module;
    if (!assay_is_access_chain(inst) && inst->opcode != SpvOpArrayLength) return;
    assay_id type = assay_pointee(m, assay_type_of(m, assay_word(inst, 0)));
    for (uint32_t i = 1; i < inst->count && type; i++) {
        bool is_struct = assay_opcode_of(m, type) == SpvOpTypeStruct;
        uint32_t member = !is_struct             ? 0
                          : assay_is_id(inst, i) ? member_of(m, assay_word(inst, i))
                                                 : assay_word(inst, i);
        if (is_struct) visit(s, &inst->operands[i], type, member);
        type = assay_element_type(m, type, member);
    }
}

static uint64_t *member_slot(structs *s, assay_id type, uint32_t member) {
    return assay_map_at(s->run->scratch, &s->live_members, assay_pair(type, member));
}

static void mark_member(structs *s, assay_use *index, assay_id type, uint32_t member) {
    (void)index;
    *member_slot(s, type, member) = 1;
}

static void mark_uses(void *user, assay_inst *inst) {
    structs *s = user;
    const assay_module *m = s->run->module;
    bool is_followed = assay_is_access_chain(inst) || inst->opcode == SpvOpArrayLength;
    walk_members(s, inst, mark_member);
    if (assay_type(inst) && !is_followed &&
        !(inst->opcode == SpvOpVariable && may_lose_members(m, inst)))
        keep_whole(s, assay_type(inst));
    if (is_followed || assay_opcode_class(inst->opcode) == ASSAY_CLASS_TYPE_DECLARATION) return;
    assay_foreach_id_operand (use, inst) {
        if (use->use_class != ASSAY_USE_VALUE) continue;
        const assay_inst *def = assay_def(m, use->word);
        if (assay_opcode_class(def->opcode) == ASSAY_CLASS_TYPE_DECLARATION)
            keep_whole(s, def->id);
        else if (assay_type(def))
            keep_whole(s, assay_type(def));
    }
}

static bool has_group_notes(const assay_module *m, assay_id type) {
    assay_foreach_note (use, m, type)
        if (use->user->opcode == SpvOpGroupMemberDecorate) return true;
    return false;
}

/* False if the struct stays as it is. */
static bool number_members(structs *s, const assay_inst *type) {
    assay_module *m = s->run->module;
    uint32_t count = 0;
    for (uint32_t i = 0; i < type->count; i++)
        if (*member_slot(s, type->id, i)) *member_slot(s, type->id, i) = ++count;
    if (!count) *member_slot(s, type->id, 0) = ++count; /* a block may not be empty */
    return count < type->count && !has_group_notes(m, type->id) && assay_allow(m, "dead members");
}

static void renumber_member(structs *s, assay_use *index, assay_id type, uint32_t member) {
    assay_module *m = s->run->module;
    if (assay_bit(s->is_whole, type)) return;
    uint32_t number = (uint32_t)*member_slot(s, type, member) - 1;
    if (number == member) return;
    if (assay_kind_is_id(index->kind))
        number = assay_const(m, assay_type_of(m, index->word), number);
    assay_set_operand(m, index->user, index->index, number);
}

static void remove_members(structs *s, assay_inst *type) {
    assay_module *m = s->run->module;
    assay_foreach_note (use, m, type->id) {
        assay_inst *note = use->user;
        if (!assay_is(note, ASSAY_OP_OF_MEMBER)) continue;
        uint64_t slot = *member_slot(s, type->id, assay_word(note, 1));
        if (slot)
            assay_set_operand(m, note, 1, (uint32_t)slot - 1);
        else
            assay_kill(m, note);
    }
    assay_words members = {0};
    for (uint32_t i = 0; i < type->count; i++)
        if (*member_slot(s, type->id, i))
            assay_push(s->run->scratch, &members, assay_word(type, i));
    assay_rewrite(m, type, SpvOpTypeStruct, members.items, members.count);
}

static void eliminate_dead_members(assay_run *run) {
    assay_module *m = run->module;
    structs s = {run, assay_bits_create(run->scratch, m->ids.count)};
    assay_walk_insts(m, mark_uses, &s);
    assay_insts shrinking = {0};
    assay_foreach_global (type, m, ASSAY_GLOBALS) {
        if (type->opcode != SpvOpTypeStruct || assay_bit(s.is_whole, type->id)) continue;
        if (number_members(&s, type))
            assay_push(run->scratch, &shrinking, type);
        else
            assay_bit_set(s.is_whole, type->id);
    }
    if (!shrinking.count) return;
    assay_foreach_func (f, m)
        assay_foreach_block (block, f)
            assay_foreach_inst (inst, block) walk_members(&s, inst, renumber_member);
    assay_foreach (assay_inst *, type, &shrinking) remove_members(&s, *type);
}

const assay_pass assay_pass_eliminate_dead_members = {
    .name = "eliminate-dead-members",
    .summary = "Remove the members of structs that nothing uses",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_module = eliminate_dead_members,
};
