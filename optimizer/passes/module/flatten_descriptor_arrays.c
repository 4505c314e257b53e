/* Vulkan allows arrays of descriptors only one dimension:
 *     textures[2][3];  textures[i][j]   =>   textures[6];  textures[i * 3 + j] */
#include "declarations.h"

/* 0 if a length is not constant, or the product is too large. */
static uint32_t descriptors_in(const assay_module *m, assay_id type) {
    uint64_t count = 1;
    for (; assay_is_array_type(m, type); type = assay_word(assay_def(m, type), 0)) {
        uint64_t length = assay_element_count(m, type);
        if (length > INT32_MAX || (count *= length) > INT32_MAX) return 0;
    }
    return (uint32_t)count;
}

/* The variable and each access chain that leads to one of its arrays, definitions first. Empty if
 * such a pointer has any other use. */
static assay_insts pointers_to_arrays(assay_run *run, assay_inst *variable) {
    const assay_module *m = run->module;
    assay_insts pointers = {0};
    assay_push(run->scratch, &pointers, variable);
    for (uint32_t i = 0; i < pointers.count; i++) {
        assay_foreach_use (use, m, pointers.items[i]->id) {
            if (!assay_is_access_chain(use->user)) return (assay_insts){0};
            assay_id type = assay_pointee_of(m, pointers.items[i]->id);
            for (uint32_t k = 1; k < use->user->count && assay_is_array_type(m, type); k++)
                type = assay_word(assay_def(m, type), 0);
            if (assay_is_array_type(m, type)) assay_push(run->scratch, &pointers, use->user);
        }
    }
    return pointers;
}

static assay_id add_dimension(assay_module *m, assay_inst *before, assay_id outer, uint32_t length,
                              assay_id inner) {
    assay_id type = assay_int_type(m, 32, false);
    if (assay_bit_width(m, assay_type_of(m, inner)) != 32)
        inner = assay_emit(m, before, SpvOpUConvert, type, &inner, 1)->id;
    if (!outer) return inner;
    uint64_t x = 0, y = 0;
    if (assay_const_bits(m, outer, &x) && assay_const_bits(m, inner, &y))
        return assay_const_uint(m, (uint32_t)(x * length + y));
    assay_id row =
        assay_emit(m, before, SpvOpIMul, type, ASSAY_WORDS(outer, assay_const_uint(m, length)))->id;
    assay_id sum = assay_emit(m, before, SpvOpIAdd, type, ASSAY_WORDS(row, inner))->id;
    assay_keep_protections(m, outer, sum);
    assay_keep_protections(m, inner, sum);
    return sum;
}

/* `indices` gives each pointer to an inner array that array's place among those of its depth. */
static void flatten_chain(assay_run *run, assay_id variable, assay_map *indices,
                          assay_inst *chain) {
    assay_module *m = run->module;
    assay_id type = assay_pointee_of(m, assay_word(chain, 0));
    assay_id index = (assay_id)assay_map_get(indices, assay_word(chain, 0));
    uint32_t next = 1;
    for (; next < chain->count && assay_is_array_type(m, type); next++) {
        index = add_dimension(m, chain, index, (uint32_t)assay_element_count(m, type),
                              assay_word(chain, next));
        type = assay_word(assay_def(m, type), 0);
    }
    if (assay_is_array_type(m, type)) {
        *assay_map_at(run->scratch, indices, chain->id) = index;
        return;
    }
    assay_remove_operands(m, chain, 2, next - 2);
    assay_set_operand(m, chain, 0, variable);
    assay_set_operand(m, chain, 1, index);
}

static void flatten(assay_run *run, assay_inst *variable) {
    assay_module *m = run->module;
    const assay_inst *outer = assay_def(m, assay_pointee_of(m, variable->id));
    if (!assay_is_array_type(m, outer->id) || !assay_is_array_type(m, assay_word(outer, 0))) return;
    bool is_sized = outer->opcode == SpvOpTypeArray;
    uint32_t count = descriptors_in(m, is_sized ? outer->id : assay_word(outer, 0));
    assay_insts pointers = pointers_to_arrays(run, variable);
    if (!count || !pointers.count) return;

    assay_map indices = {0};
    assay_foreach (assay_inst *, pointer, &pointers) {
        assay_insts chains = assay_users(run->scratch, m, (*pointer)->id);
        assay_foreach (assay_inst *, chain, &chains)
            flatten_chain(run, variable->id, &indices, *chain);
    }
    while (pointers.count > 1) assay_kill(m, assay_pop(&pointers));
    uint32_t words[] = {assay_without_arrays(m, outer->id), assay_const_uint(m, count)};
    assay_id flat = assay_intern(m, outer->opcode, ASSAY_NO_ID, words, outer->count);
    assay_set_type(m, variable, assay_pointer_type(m, assay_word(variable, 0), flat));
}

static void flatten_descriptor_arrays(assay_run *run) {
    assay_module *m = run->module;
    uint64_t edits = m->edits;
    assay_foreach_global (inst, m, ASSAY_GLOBALS)
        if (assay_is_descriptor(m, inst)) flatten(run, inst);
    if (m->edits != edits) assay_sort_globals(m);
}

const assay_pass assay_pass_legalize_multidim_array = {
    .name = "legalize-multidim-array",
    .summary = "Give each array of arrays of descriptors one dimension",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = flatten_descriptor_arrays,
};
