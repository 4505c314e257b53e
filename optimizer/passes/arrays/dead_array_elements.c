/* Drops the stores to elements of Function and Private arrays that nothing reads, and then packs
 * each dimension that only constants index:
 *     float a[8];  a[2] = x;  a[5] = y;  a[7] = z;  use(a[2], a[7]);
 *  => float a[2];  a[0] = x;  a[1] = z;  use(a[0], a[1]); */
#include "ir/queries.h"

#include <assay/unstable/array_refs.h>
#include <assay/unstable/pass.h>
#include <stdlib.h>

enum {
    MOST_DIMENSIONS = 16,  /* more than any shader nests */
    MOST_REBUILT = 1 << 16 /* elements of an initializer, about an instruction's limit */
};

/* A pointer to the array or a sub-array, or the first that goes further. */
typedef struct pointer {
    assay_inst *inst;
    uint32_t base_depth, depth; /* how many dimensions its base, and it, have indexed */
    uint64_t positions[MOST_DIMENSIONS];
} pointer;

typedef struct dimension {
    bool is_fixed;
    assay_words kept; /* positions, ascending */
    assay_id type;    /* of the array from this dimension in, once packed */
} dimension;

typedef struct array {
    assay_module *m;
    assay_arena *arena;
    assay_inst *variable;
    const assay_array_refs *reads;
    ASSAY_VEC(pointer) pointers; /* each after its base */
    dimension dimensions[MOST_DIMENSIONS + 1];
    uint32_t packed_depth; /* no dimension from here in changes */
} array;

static bool derives(const assay_use *use) {
    return use->index == 0 &&
           (assay_is_access_chain(use->user) || use->user->opcode == SpvOpCopyObject);
}

static bool is_plain_store(assay_module *m, const assay_use *use) {
    return use->index == 0 && use->user->opcode == SpvOpStore &&
           !(assay_effects(m, use->user) & ASSAY_ORDERED);
}

static void find_pointers(array *a) {
    assay_push(a->arena, &a->pointers, (pointer){a->variable});
    for (uint32_t next = 0; next < a->pointers.count; next++) {
        assay_foreach_use (use, a->m, a->pointers.items[next].inst->id) {
            if (!derives(use)) continue;
            pointer p = a->pointers.items[next];
            p.inst = use->user;
            p.base_depth = p.depth;
            for (uint32_t i = 1; i < p.inst->count && p.depth < a->reads->dimensions;
                 i++, p.depth++)
                p.positions[p.depth] =
                    assay_index_position(a->m, assay_word(p.inst, i), a->reads->sizes[p.depth]);
            assay_push(a->arena, &a->pointers, p);
        }
    }
}

static void drop_dead_stores(array *a) {
    for (uint32_t i = a->pointers.count; i-- > 0;) {
        const pointer *p = &a->pointers.items[i];
        if (assay_sub_array_is_referenced(a->reads, p->positions, p->depth)) continue;
        assay_foreach_use (use, a->m, p->inst->id)
            if (is_plain_store(a->m, use) && assay_allow(a->m, "dead-element-store"))
                assay_kill(a->m, use->user);
        if (!assay_is_used(a->m, p->inst->id) && assay_allow(a->m, "dead-element-pointer"))
            assay_kill(a->m, p->inst);
    }
}

/* ---- Packing ---- */

static void fix_from(array *a, uint32_t depth) {
    for (; depth < a->reads->dimensions; depth++) a->dimensions[depth].is_fixed = true;
}

static bool lists_elements(const assay_inst *value) {
    return value->opcode == SpvOpConstantComposite || value->opcode == SpvOpCompositeConstruct;
}

/* A stored sub-array can be packed too as far as it is spelled out. */
static void fix_what_is_opaque(array *a, assay_id id, uint32_t depth, uint32_t *budget) {
    const assay_inst *value = assay_def(a->m, id);
    if (depth == a->reads->dimensions || value->opcode == SpvOpConstantNull ||
        value->opcode == SpvOpUndef)
        return;
    if (!lists_elements(value) || value->count > *budget) {
        fix_from(a, depth);
        return;
    }
    *budget -= value->count;
    assay_foreach_id_operand (use, value) fix_what_is_opaque(a, use->word, depth + 1, budget);
}

static void note_pointer(array *a, const pointer *p, uint32_t *budget) {
    for (uint32_t d = p->base_depth; d < p->depth; d++) {
        if (p->positions[d] == ASSAY_ANY_POSITION)
            a->dimensions[d].is_fixed = true;
        else
            assay_push(a->arena, &a->dimensions[d].kept, (uint32_t)p->positions[d]);
    }
    assay_foreach_use (use, a->m, p->inst->id) {
        if (is_plain_store(a->m, use))
            fix_what_is_opaque(a, assay_word(use->user, 1), p->depth, budget);
        else if (!derives(use))
            fix_from(a, p->depth);
        /* A pointer that steps reaches any element. */
        if (assay_is(use->user, ASSAY_OP_STEPS)) fix_from(a, 0);
    }
}

static int ascending(const void *a, const void *b) {
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static void sort_distinct(assay_words *words) {
    if (!words->count) return;
    qsort(words->items, words->count, sizeof(uint32_t), ascending);
    uint32_t count = 1;
    for (uint32_t i = 1; i < words->count; i++)
        if (words->items[i] != words->items[count - 1]) words->items[count++] = words->items[i];
    words->count = count;
}

static void plan_packing(array *a) {
    uint32_t budget = MOST_REBUILT;
    assay_foreach (const pointer, p, &a->pointers)
        if (!assay_is_dead(p->inst)) note_pointer(a, p, &budget);
    if (a->variable->count > 1) fix_what_is_opaque(a, assay_word(a->variable, 1), 0, &budget);
    for (uint32_t d = 0; d < a->reads->dimensions; d++) {
        dimension *dim = &a->dimensions[d];
        sort_distinct(&dim->kept);
        dim->is_fixed |= !dim->kept.count || dim->kept.count >= a->reads->sizes[d];
        if (!dim->is_fixed) a->packed_depth = d + 1;
    }
}

static void make_types(array *a, assay_id type, uint32_t depth) {
    dimension *dim = &a->dimensions[depth];
    dim->type = type;
    if (depth == a->packed_depth) return;
    make_types(a, assay_element_type(a->m, type, 0), depth + 1);
    assay_id length = dim->is_fixed ? assay_word(assay_def(a->m, type), 1)
                                    : assay_const_uint(a->m, dim->kept.count);
    dim->type = assay_intern(a->m, SpvOpTypeArray, 0, ASSAY_WORDS(dim[1].type, length));
}

static assay_id packed_value(array *a, assay_id id, uint32_t depth, assay_inst *before) {
    if (depth >= a->packed_depth) return id;
    const assay_inst *value = assay_def(a->m, id);
    const dimension *dim = &a->dimensions[depth];
    if (!lists_elements(value)) return assay_intern(a->m, value->opcode, dim->type, NULL, 0);
    uint32_t count = dim->is_fixed ? value->count : dim->kept.count;
    uint32_t *words = ASSAY_RAW_ARRAY(a->arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] = packed_value(a, assay_word(value, dim->is_fixed ? i : dim->kept.items[i]),
                                depth + 1, before);
    return value->block ? assay_emit(a->m, before, value->opcode, dim->type, words, count)->id
                        : assay_intern(a->m, value->opcode, dim->type, words, count);
}

static void pack_pointer(array *a, const pointer *p, uint32_t storage) {
    assay_module *m = a->m;
    for (uint32_t d = p->base_depth; d < p->depth; d++) {
        const assay_words *kept = &a->dimensions[d].kept;
        if (a->dimensions[d].is_fixed) continue;
        uint32_t position = (uint32_t)p->positions[d], operand = 1 + d - p->base_depth;
        const uint32_t *found =
            bsearch(&position, kept->items, kept->count, sizeof position, ascending);
        assay_id type = assay_type_of(m, assay_word(p->inst, operand));
        assay_set_operand(m, p->inst, operand,
                          assay_const(m, type, (uint64_t)(found - kept->items)));
    }
    if (p->depth >= a->packed_depth) return;
    assay_set_type(m, p->inst, assay_pointer_type(m, storage, a->dimensions[p->depth].type));
    assay_foreach_use (use, m, p->inst->id)
        if (use->user->opcode == SpvOpStore)
            assay_set_operand(m, use->user, 1,
                              packed_value(a, assay_word(use->user, 1), p->depth, use->user));
}

/* The packed array is a new variable, so that debug information does not describe it wrongly. */
static void pack(array *a) {
    assay_module *m = a->m;
    assay_inst *old = a->variable;
    make_types(a, assay_pointee(m, assay_type(old)), 0);
    uint32_t words[] = {assay_word(old, 0), 0};
    if (old->count > 1) words[1] = packed_value(a, assay_word(old, 1), 0, NULL);
    assay_id type = assay_pointer_type(m, words[0], a->dimensions[0].type);
    assay_inst *packed =
        old->block ? assay_emit(m, old, SpvOpVariable, type, words, old->count)
                   : assay_emit_global(m, ASSAY_GLOBALS, SpvOpVariable, type, words, old->count);
    assay_foreach_use (use, m, old->id) assay_set_operand(m, use->user, use->index, packed->id);
    assay_foreach_note (use, m, old->id) assay_set_operand(m, use->user, use->index, packed->id);
    assay_kill(m, old);
    a->pointers.items[0].inst = packed;
    assay_foreach (const pointer, p, &a->pointers)
        if (!assay_is_dead(p->inst)) pack_pointer(a, p, words[0]);
}

static void trim_variable(assay_run *run, assay_inst *variable) {
    assay_module *m = run->module;
    if (variable->opcode != SpvOpVariable ||
        (assay_word(variable, 0) != SpvStorageClassFunction &&
         assay_word(variable, 0) != SpvStorageClassPrivate) ||
        assay_opcode_of(m, assay_pointee(m, assay_type(variable))) != SpvOpTypeArray ||
        assay_traits(m, variable->id) & (ASSAY_TRAIT_VOLATILE | ASSAY_TRAIT_LINKAGE) ||
        (!variable->block && run->options->preserve_interface))
        return;
    assay_mark mark = assay_arena_mark(run->scratch);
    array a = {m, run->scratch, variable,
               assay_find_array_refs(run->scratch, m, variable, ASSAY_ONLY_READS)};
    if (a.reads->dimensions <= MOST_DIMENSIONS) {
        find_pointers(&a);
        drop_dead_stores(&a);
        /* With physical addresses, a pointer to one element that escapes may reach the others. */
        if (!assay_is_dead(variable) && !assay_has_capability(m, SpvCapabilityAddresses))
            plan_packing(&a);
        if (a.packed_depth && assay_allow(m, "pack-array")) pack(&a);
    }
    assay_arena_rewind(run->scratch, mark);
}

static void eliminate_dead_array_elements(assay_run *run) {
    assay_foreach_global (inst, run->module, ASSAY_GLOBALS) trim_variable(run, inst);
    assay_foreach_func (f, run->module) {
        assay_insts variables = {0};
        for (assay_inst *inst = f->entry ? f->entry->insts.first : NULL;
             inst && inst->opcode == SpvOpVariable; inst = inst->next)
            assay_push(run->scratch, &variables, inst);
        assay_foreach (assay_inst *, variable, &variables) trim_variable(run, *variable);
    }
}

const assay_pass assay_pass_eliminate_dead_array_elements = {
    .name = "eliminate-dead-array-elements",
    .summary = "Drop stores to local array elements that are never read, and shrink the arrays",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_module = eliminate_dead_array_elements,
};
