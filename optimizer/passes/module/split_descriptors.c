/* Replaces an array or struct of descriptors by one variable for each element that is used:
 *     %textures at binding 4;  OpAccessChain %textures 2   =>   %textures[2] at binding 6
 * An element takes as many bindings as it holds descriptors. A variable stays whole if an index
 * into it is not constant, or if another variable has one of the bindings that it would take. */
#include "declarations.h"

#include <assay/unstable/motion.h>

enum { ARRAYS = 1, STRUCTS = 2 };
enum { MOST_BINDINGS = 1 << 16 }; /* about as many globals as SPIR-V allows */

typedef struct splitter {
    assay_run *run;
    assay_module *module;
    unsigned kinds;
    assay_map sizes;        /* by array or struct type: the bindings that it takes */
    assay_map variables_at; /* by set and binding: how many the module came with */
    assay_insts pending;
    assay_map elements; /* by variable and index */
} splitter;

static bool is_descriptor_struct(const assay_module *m, assay_id type) {
    return assay_opcode_of(m, type) == SpvOpTypeStruct &&
           !(assay_traits(m, type) & (ASSAY_TRAIT_BLOCK | ASSAY_TRAIT_BUFFER_BLOCK));
}

static uint64_t size_of(const splitter *s, assay_id type) {
    return ASSAY_MAX(assay_map_get(&s->sizes, type), 1);
}

/* The bindings that the elements before `index` take. */
static uint64_t offset_of(const splitter *s, const assay_inst *type, uint64_t index) {
    if (type->opcode == SpvOpTypeArray)
        return ASSAY_MIN(index, MOST_BINDINGS + 1) * size_of(s, assay_word(type, 0));
    uint64_t offset = 0;
    for (uint32_t i = 0; i < index; i++) offset += size_of(s, assay_word(type, i));
    return offset;
}

static bool bindings_are_free(const splitter *s, const assay_inst *variable) {
    uint64_t first = assay_set_and_binding(s->module, variable->id);
    uint64_t count = size_of(s, assay_pointee_of(s->module, variable->id));
    if (count > MOST_BINDINGS || (uint32_t)first + count > UINT32_MAX) return false;
    for (uint64_t i = 1; i < count; i++)
        if (assay_map_get(&s->variables_at, first + i)) return false;
    return true;
}

static bool is_only_taken_apart(const assay_module *m, const assay_inst *load) {
    assay_foreach_use (use, m, load->id)
        if (use->user->opcode != SpvOpCompositeExtract) return false;
    return true;
}

static bool can_split(const splitter *s, const assay_inst *variable) {
    const assay_module *m = s->module;
    assay_id type = assay_pointee_of(m, variable->id);
    bool is_array = assay_opcode_of(m, type) == SpvOpTypeArray;
    if (!(s->kinds & (is_array ? ARRAYS : is_descriptor_struct(m, type) ? STRUCTS : 0)))
        return false;
    uint64_t count = assay_element_count(m, type);
    assay_foreach_use (use, m, variable->id) {
        const assay_inst *user = use->user;
        uint64_t index = 0;
        if (user->opcode == SpvOpLoad
                ? !is_only_taken_apart(m, user)
                : !assay_is_access_chain(user) || user->count < 2 ||
                      !assay_const_bits(m, assay_word(user, 1), &index) || index >= count)
            return false;
    }
    return count != 0;
}

static const char *member_name(assay_run *run, assay_id type, uint32_t member) {
    assay_foreach_note (note, run->module, type)
        if (note->user->opcode == SpvOpMemberName && assay_word(note->user, 1) == member)
            return assay_operand_string(run->scratch, note->user, 2);
    return assay_format(run->scratch, "%u", member);
}

static void name_element(assay_run *run, const assay_inst *variable, uint32_t index,
                         assay_id element) {
    assay_module *m = run->module;
    const char *name = assay_name(run->scratch, m, variable->id);
    if (!name) return;
    assay_id type = assay_pointee_of(m, variable->id);
    assay_set_name(m, element,
                   assay_is_array_type(m, type)
                       ? assay_format(run->scratch, "%s[%u]", name, index)
                       : assay_format(run->scratch, "%s.%s", name, member_name(run, type, index)));
}

static void inherit_member_decorations(assay_run *run, assay_id type, uint32_t member,
                                       assay_id element) {
    static const uint32_t qualifiers[] = {SpvDecorationRelaxedPrecision, SpvDecorationVolatile,
                                          SpvDecorationCoherent, SpvDecorationNonWritable,
                                          SpvDecorationNonReadable};
    for (size_t i = 0; i < ASSAY_COUNT(qualifiers); i++)
        if (assay_find_decoration(run->module, type, (int32_t)member, qualifiers[i]) &&
            !assay_find_decoration(run->module, element, ASSAY_NO_MEMBER, qualifiers[i]))
            assay_decorate(run->module, element, qualifiers[i], NULL, 0);
}

static assay_id element_of(splitter *s, const assay_inst *variable, uint32_t index) {
    assay_module *m = s->module;
    uint64_t *known = assay_map_at(s->run->scratch, &s->elements, assay_pair(variable->id, index));
    if (*known) return (assay_id)*known;
    const assay_inst *type = assay_def(m, assay_pointee_of(m, variable->id));
    assay_inst *element =
        assay_add_variable_like(s->run, variable, assay_element_type(m, type->id, index));
    *known = element->id;

    uint32_t offset = (uint32_t)offset_of(s, type, index);
    assay_set_decoration(s->run, element->id, SpvDecorationBinding,
                         (uint32_t)assay_set_and_binding(m, variable->id) + offset);
    uint32_t attachment =
        assay_decoration_value(m, variable->id, SpvDecorationInputAttachmentIndex, UINT32_MAX);
    if (attachment != UINT32_MAX)
        assay_set_decoration(s->run, element->id, SpvDecorationInputAttachmentIndex,
                             attachment + offset);
    inherit_member_decorations(s->run, type->id, index, element->id);
    name_element(s->run, variable, index, element->id);
    assay_push(s->run->scratch, &s->pending, element);
    return element->id;
}

/* Makes an access chain or an extract start from `element`, which its first index selected. */
static void drop_first_index(splitter *s, assay_inst *inst, assay_id element) {
    if (inst->count == 2) {
        assay_replace(s->module, inst, element);
        return;
    }
    assay_remove_operands(s->module, inst, 1, 1);
    assay_set_operand(s->module, inst, 0, element);
}

static void split_load(splitter *s, const assay_inst *variable, assay_inst *load) {
    assay_module *m = s->module;
    assay_insts extracts = assay_users(s->run->scratch, m, load->id);
    assay_foreach (assay_inst *, extract, &extracts) {
        assay_id element = element_of(s, variable, assay_word(*extract, 1));
        assay_inst *part =
            assay_emit(m, load, SpvOpLoad, assay_pointee_of(m, element), &element, 1);
        drop_first_index(s, *extract, part->id);
        assay_localize_handle(m, part);
    }
    assay_kill(m, load);
}

static void split(splitter *s, assay_inst *variable) {
    assay_module *m = s->module;
    if (s->run->options->preserve_bindings) {
        uint64_t count = assay_element_count(m, assay_pointee_of(m, variable->id));
        for (uint32_t i = 0; i < count; i++) element_of(s, variable, i);
    }
    assay_insts users = assay_users(s->run->scratch, m, variable->id);
    assay_foreach (assay_inst *, user, &users) {
        uint64_t index = 0;
        if ((*user)->opcode == SpvOpLoad)
            split_load(s, variable, *user);
        else if (assay_const_bits(m, assay_word(*user, 1), &index))
            drop_first_index(s, *user, element_of(s, variable, (uint32_t)index));
    }
    assay_kill(m, variable);
    s->run->changed |= ASSAY_CHANGED_DESCRIPTORS;
}

static void split_descriptors(assay_run *run, unsigned kinds) {
    assay_module *m = run->module;
    splitter s = {run, m, kinds};
    assay_insts descriptors = {0};
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        if (inst->opcode == SpvOpTypeArray || (inst->id && is_descriptor_struct(m, inst->id))) {
            uint64_t size = offset_of(&s, inst, assay_element_count(m, inst->id));
            *assay_map_at(run->scratch, &s.sizes, inst->id) = ASSAY_MIN(size, MOST_BINDINGS + 1);
        } else if (assay_is_descriptor(m, inst)) {
            ++*assay_map_at(run->scratch, &s.variables_at, assay_set_and_binding(m, inst->id));
            assay_push(run->scratch, &descriptors, inst);
        }
    }
    assay_foreach (assay_inst *, variable, &descriptors)
        if (can_split(&s, *variable) && bindings_are_free(&s, *variable))
            assay_push(run->scratch, &s.pending, *variable);
    if (s.pending.count) assay_flatten_decoration_groups(m);
    for (uint32_t i = 0; i < s.pending.count; i++)
        if (can_split(&s, s.pending.items[i])) split(&s, s.pending.items[i]);
}

static void split_all(assay_run *run) { split_descriptors(run, ARRAYS | STRUCTS); }
static void split_arrays(assay_run *run) { split_descriptors(run, ARRAYS); }
static void split_structs(assay_run *run) { split_descriptors(run, STRUCTS); }

const assay_pass assay_pass_descriptor_scalar_replacement = {
    .name = "descriptor-scalar-replacement",
    .summary = "Split arrays and structs of descriptors into variables at consecutive bindings",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = split_all,
    .may_change = ASSAY_CHANGED_DESCRIPTORS,
};

const assay_pass assay_pass_descriptor_array_scalar_replacement = {
    .name = "descriptor-array-scalar-replacement",
    .summary = "Split arrays of descriptors into variables at consecutive bindings",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = split_arrays,
    .may_change = ASSAY_CHANGED_DESCRIPTORS,
};

const assay_pass assay_pass_descriptor_composite_scalar_replacement = {
    .name = "descriptor-composite-scalar-replacement",
    .summary = "Split structs of descriptors into variables at consecutive bindings",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = split_structs,
    .may_change = ASSAY_CHANGED_DESCRIPTORS,
};
