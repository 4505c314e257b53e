/* Places and the accesses to them. Blocks are numbered so that every way from one instruction to
 * a later one stays between their positions, but for the loops around the later one. A question
 * about paths is thus one about a range of a sorted list. */
#include "analysis/effects.h"
#include "ir/queries.h"

#include <assay/unstable/alias.h>
#include <assay/unstable/analysis.h>
#include <assay/unstable/types.h>

enum {
    REACH_BUFFERS = 1 << 0,
    REACH_OTHER_GLOBALS = 1 << 1,
    REACH_OWN = 1 << 2, /* Private variables, and locals whose address is passed on */
    REACH_ALL = REACH_BUFFERS | REACH_OTHER_GLOBALS | REACH_OWN
};
enum {
    SCAN_BUDGET = 64,   /* accesses for one question, which keeps a pass linear */
    TYPE_BUDGET = 1024, /* members looked at, since shared ones make a type's tree exponential */
    MAX_DEPTH = 256     /* steps of a path; the specification allows one chain 255 */
};

assay_memory *assay_memory_create(assay_arena *arena, assay_module *m, bool before_legalization) {
    assay_memory *memory = ASSAY_NEW(arena, assay_memory);
    memory->module = m;
    memory->arena = arena;
    memory->trusts_storage_classes = !before_legalization;
    return memory;
}

bool assay_is_buffer_class(uint32_t storage_class) {
    return storage_class == SpvStorageClassUniform ||
           storage_class == SpvStorageClassStorageBuffer ||
           storage_class == SpvStorageClassPhysicalStorageBuffer ||
           storage_class == SpvStorageClassShaderRecordBufferKHR ||
           storage_class == SpvStorageClassCrossWorkgroup;
}

bool assay_has_stage(const assay_module *m, uint32_t execution_model) {
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry, 0) == execution_model) return true;
    return false;
}

bool assay_is_unshared(const assay_module *m, const assay_access_path *place) {
    switch (place->origin->storage_class) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassRayPayloadKHR:
    case SpvStorageClassIncomingRayPayloadKHR:
    case SpvStorageClassCallableDataKHR:
    case SpvStorageClassIncomingCallableDataKHR: return true;
    case SpvStorageClassOutput:
        return !assay_has_stage(m, SpvExecutionModelTessellationControl) &&
               !assay_has_stage(m, SpvExecutionModelMeshEXT) &&
               !assay_has_stage(m, SpvExecutionModelMeshNV) &&
               !assay_has_stage(m, SpvExecutionModelTaskNV);
    default: return false;
    }
}

static bool may_hold_synchronized_member(const assay_module *m, assay_id type, int *budget) {
    const assay_inst *def = assay_def(m, assay_without_arrays(m, type));
    if (def->opcode != SpvOpTypeStruct) return false;
    *budget -= def->count + 1;
    if (*budget < 0 ||
        assay_traits(m, def->id) & (ASSAY_TRAIT_VOLATILE_MEMBER | ASSAY_TRAIT_COHERENT_MEMBER))
        return true;
    for (uint32_t i = 0; i < def->count; i++)
        if (may_hold_synchronized_member(m, assay_word(def, i), budget)) return true;
    return false;
}

static uint64_t binding_of(const assay_module *m, assay_id variable) {
    const assay_use *set =
        assay_find_decoration(m, variable, ASSAY_NO_MEMBER, SpvDecorationDescriptorSet);
    const assay_use *binding =
        assay_find_decoration(m, variable, ASSAY_NO_MEMBER, SpvDecorationBinding);
    return set && binding ? assay_pair(set[1].word, binding[1].word) + 1 : 0;
}

static void classify_origin(assay_memory *memory, assay_origin *origin, assay_id pointee) {
    const assay_module *m = memory->module;
    uint32_t storage_class = origin->storage_class;
    bool is_variable = origin->def->opcode == SpvOpVariable;
    origin->is_tracked =
        !(assay_traits(m, origin->def->id) & (ASSAY_TRAIT_VOLATILE | ASSAY_TRAIT_COHERENT));
    if (storage_class == SpvStorageClassFunction || storage_class == SpvStorageClassPrivate) {
        origin->accesses = ASSAY_NEW(memory->arena, assay_accesses);
        origin->reached_by = REACH_OWN;
        origin->is_tracked &= is_variable;
        return;
    }
    origin->is_aliased =
        !is_variable || assay_traits(m, origin->def->id) & ASSAY_TRAIT_ALIASED ||
        (storage_class == SpvStorageClassWorkgroup && assay_traits(m, pointee) & ASSAY_TRAIT_BLOCK);
    int budget = TYPE_BUDGET;
    origin->is_tracked &= !may_hold_synchronized_member(m, pointee, &budget);
    if (assay_is_buffer_class(storage_class)) {
        origin->accesses = &memory->buffers;
        origin->binding = binding_of(m, origin->def->id);
        origin->reached_by = REACH_BUFFERS;
        /* A logical pointer of unknown origin may lead into a Coherent variable. */
        origin->is_tracked &=
            is_variable || (memory->trusts_storage_classes &&
                            storage_class == SpvStorageClassPhysicalStorageBuffer);
    } else {
        bool is_workgroup = storage_class == SpvStorageClassWorkgroup;
        origin->accesses = is_workgroup ? &memory->workgroup : &memory->others;
        origin->reached_by = REACH_OTHER_GLOBALS;
        origin->is_tracked &= is_variable;
    }
}

static assay_access_path *add_origin(assay_memory *memory, assay_inst *def) {
    const assay_module *m = memory->module;
    assay_access_path *place = ASSAY_NEW(memory->arena, assay_access_path);
    place->origin = ASSAY_NEW(memory->arena, assay_origin);
    place->origin->def = def;
    place->number = memory->place_count++;
    place->type = assay_pointee(m, assay_type(def));
    place->in_bounds = def->opcode == SpvOpVariable;
    /* A pointer that the function computes is another one on each trip of a loop. */
    place->is_dynamic =
        def->block && def->opcode != SpvOpVariable && def->opcode != SpvOpFunctionParameter;
    if (!place->type) return place;
    place->origin->storage_class = assay_storage_class_of(m, def->id);
    classify_origin(memory, place->origin, place->type);

    if (def->opcode == SpvOpVariable && def->block) {
        assay_mark mark = assay_arena_mark(memory->arena);
        assay_pointer_uses uses;
        if (assay_find_pointer_uses(memory->arena, m, def->id, &uses))
            place->origin->reached_by = 0;
        assay_arena_rewind(memory->arena, mark);
    }
    return place;
}

uint32_t assay_step_of(const assay_module *m, assay_id index) {
    uint64_t bits = 0;
    /* An index is signed, so a narrow one with its top bit set is no small number. */
    bool is_constant = assay_const_bits(m, index, &bits) && bits < ASSAY_DYNAMIC_STEP &&
                       !(bits >> (assay_bit_width(m, assay_type_of(m, index)) - 1));
    return is_constant ? (uint32_t)bits : index | ASSAY_DYNAMIC_STEP;
}

static assay_access_path *step_into(assay_memory *memory, assay_access_path *parent,
                                    assay_id index) {
    const assay_module *m = memory->module;
    if (!parent->type || parent->depth > MAX_DEPTH) return parent;
    uint32_t step = assay_step_of(m, index);
    bool is_constant = !(step & ASSAY_DYNAMIC_STEP);
    uint64_t *slot =
        assay_map_at(memory->arena, &memory->by_step, assay_pair(parent->number, step));
    if (*slot) return (assay_access_path *)(uintptr_t)*slot; // NOLINT(performance-no-int-to-ptr)

    uint32_t *steps = ASSAY_RAW_ARRAY(memory->arena, uint32_t, parent->depth + 1);
    for (uint32_t i = 0; i < parent->depth; i++) steps[i] = parent->steps[i];
    steps[parent->depth] = step;
    assay_access_path *place = ASSAY_NEW(memory->arena, assay_access_path);
    *place = (assay_access_path){
        .origin = parent->origin,
        .parent = parent,
        .steps = steps,
        .depth = parent->depth + 1,
        .number = memory->place_count++,
        .type = assay_element_type(m, parent->type,
                                   assay_opcode_of(m, parent->type) == SpvOpTypeStruct ? step : 0),
        .is_dynamic = parent->is_dynamic || !is_constant,
        .in_bounds =
            parent->in_bounds && is_constant && step < assay_element_count(m, parent->type),
    };
    *slot = (uintptr_t)place;
    return place;
}

static assay_access_path *known_place(const assay_memory *memory, assay_id pointer) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (assay_access_path *)(uintptr_t)assay_map_get(&memory->by_pointer, pointer);
}

assay_access_path *assay_place_of(assay_memory *memory, assay_id pointer) {
    const assay_module *m = memory->module;
    assay_insts chains = {0};
    assay_inst *def = assay_def(m, pointer);
    assay_access_path *place = known_place(memory, pointer);
    while (!place && (assay_is_access_chain(def) || def->opcode == SpvOpCopyObject)) {
        assay_push(memory->arena, &chains, def);
        def = assay_operand_def(m, def, 0);
        place = known_place(memory, def->id);
    }
    if (!place) {
        place = add_origin(memory, def);
        *assay_map_at(memory->arena, &memory->by_pointer, def->id) = (uintptr_t)place;
    }
    while (chains.count) {
        const assay_inst *chain = assay_pop(&chains);
        for (uint32_t i = 1; i < chain->count; i++)
            place = step_into(memory, place, assay_word(chain, i));
        *assay_map_at(memory->arena, &memory->by_pointer, chain->id) = (uintptr_t)place;
    }
    return place;
}

static bool origins_may_overlap(const assay_memory *memory, const assay_origin *a,
                                const assay_origin *b) {
    if (a->accesses != b->accesses) return false;
    return a->is_aliased || b->is_aliased ||
           (a->accesses == &memory->buffers &&
            (!a->binding || !b->binding || a->binding == b->binding));
}

static bool is_descriptor_array(const assay_module *m, const assay_origin *origin) {
    return origin->def->opcode == SpvOpVariable && assay_is_buffer_class(origin->storage_class) &&
           assay_is_array_type(m, assay_pointee_of(m, origin->def->id));
}

bool assay_may_overlap(const assay_memory *memory, const assay_access_path *a,
                       const assay_access_path *b) {
    if (a->origin != b->origin) return origins_may_overlap(memory, a->origin, b->origin);
    uint32_t depth = ASSAY_MIN(a->depth, b->depth);
    /* Two descriptors of an array may be bound to one buffer, at any offsets. */
    if (depth && a->steps[0] != b->steps[0] && is_descriptor_array(memory->module, a->origin))
        return true;
    for (uint32_t i = 0; i < depth; i++)
        if (a->steps[i] != b->steps[i] && !((a->steps[i] | b->steps[i]) & ASSAY_DYNAMIC_STEP))
            return false;
    return true;
}

bool assay_place_covers(const assay_access_path *outer, const assay_access_path *inner) {
    while (inner->depth > outer->depth) inner = inner->parent;
    return inner == outer;
}

bool assay_steps_are_literal(const assay_module *m, const assay_access_path *place,
                             uint32_t first) {
    for (; place->depth > first; place = place->parent) {
        uint32_t step = place->steps[place->depth - 1];
        if (step & ASSAY_DYNAMIC_STEP || step >= assay_element_count(m, place->parent->type))
            return false;
    }
    return true;
}

static uint8_t reach_of(const assay_inst *inst) {
    switch (assay_opcode_class(inst->opcode)) {
    case ASSAY_CLASS_IMAGE: return REACH_BUFFERS; /* a texel buffer may be bound over one */
    case ASSAY_CLASS_BARRIER: return REACH_BUFFERS | REACH_OTHER_GLOBALS;
    default: return REACH_ALL;
    }
}

static void add_access(assay_memory *memory, assay_inst *inst, unsigned effects) {
    assay_access *access = ASSAY_NEW(memory->arena, assay_access);
    access->inst = inst;
    access->position = inst->scratch;
    access->reads = effects & (ASSAY_READS | ASSAY_ORDERED);
    access->writes = effects & (ASSAY_WRITES | ASSAY_ORDERED);
    if (assay_is_plain_access(inst)) {
        assay_access_path *place = assay_place_of(memory, assay_word(inst, 0));
        if (place->origin->is_tracked && place->type && place->depth <= MAX_DEPTH &&
            !(effects & ASSAY_ORDERED)) {
            access->place = place;
            assay_push(memory->arena, &memory->plain, access);
            assay_push(memory->arena, place->origin->accesses, access);
            return;
        }
        place->origin->reached_by |= REACH_OWN;
    }
    access->reach = reach_of(inst);
    assay_push(memory->arena, &memory->wild, access);
}

void assay_find_accesses(assay_memory *memory, assay_func *f) {
    uint32_t position = 1;
    assay_foreach (assay_block *, at, &f->placed) {
        assay_block *block = *at;
        block->scratch = position;
        position += 2; /* leaves one for assay_move_access */
        if (!block->reachable) continue;
        if (block->preds.count && assay_last(&block->preds)->order >= block->order &&
            !(assay_is_loop_header(block) &&
              assay_loop_contains(block->loop, assay_last(&block->preds))))
            memory->has_unstructured_cycle = true;
        assay_foreach_inst (inst, block) {
            inst->scratch = position++;
            if (!inst->next) break;
            if (assay_is(inst, ASSAY_OP_COMPUTES | ASSAY_OP_CHAIN)) continue;
            unsigned effects = assay_memory_effects(memory->module, inst);
            if (effects) add_access(memory, inst, effects);
        }
    }
}

static uint32_t first_from(const assay_accesses *list, uint32_t position) {
    uint32_t low = 0, high = list->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list->items[middle]->position < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void assay_move_access(assay_access *access, assay_inst *inst) {
    assay_accesses *list = access->place->origin->accesses;
    uint32_t i = first_from(list, access->position);
    while (list->items[i] != access) i++;
    access->inst = inst;
    access->position = inst->scratch = inst->block->scratch + 1;
    for (; i + 1 < list->count && list->items[i + 1]->position < access->position; i++)
        list->items[i] = list->items[i + 1];
    list->items[i] = access;
}

assay_scan assay_scan_between(const assay_memory *memory, const assay_access_path *place,
                              uint32_t after, uint32_t before) {
    assay_scan scan = {memory, place, .budget = SCAN_BUDGET,
                       .unknown = {.reads = true, .writes = true}};
    const assay_accesses *lists[] = {place->origin->accesses, &memory->wild};
    for (unsigned i = 0; i < (place->origin->reached_by ? 2u : 1u); i++)
        scan.lists[i] = (struct assay_scan_list){lists[i]->items, first_from(lists[i], after + 1),
                                                 first_from(lists[i], before)};
    return scan;
}

static assay_access *peek(const struct assay_scan_list *list, bool forward) {
    return list->first < list->end ? list->items[forward ? list->first : list->end - 1] : NULL;
}

static assay_access *advance(assay_scan *scan, bool forward) {
    for (;;) {
        assay_access *plain = peek(&scan->lists[0], forward),
                     *wild = peek(&scan->lists[1], forward);
        if (!plain && !wild) return NULL;
        if (!scan->budget) return &scan->unknown;
        scan->budget--;
        bool takes_wild = !plain || (wild && (wild->position < plain->position) == forward);
        if (forward)
            scan->lists[takes_wild].first++;
        else
            scan->lists[takes_wild].end--;
        if (takes_wild) {
            if (wild->reach & scan->place->origin->reached_by) return wild;
        } else if (plain->inst && assay_may_overlap(scan->memory, plain->place, scan->place)) {
            return plain;
        }
    }
}

assay_access *assay_scan_next(assay_scan *scan) { return advance(scan, true); }
assay_access *assay_scan_previous(assay_scan *scan) { return advance(scan, false); }

static bool range_may_write(const assay_memory *memory, const assay_access_path *place,
                            uint32_t after, uint32_t before) {
    assay_scan scan = assay_scan_between(memory, place, after, before);
    for (const assay_access *access; (access = assay_scan_next(&scan));)
        if (access->writes) return true;
    return false;
}

static uint32_t position_after(const assay_loop *loop) {
    const assay_blocks *placed = &loop->header->func->placed;
    return loop->end < placed->count ? placed->items[loop->end]->scratch : UINT32_MAX;
}

bool assay_loop_may_write(const assay_memory *memory, const assay_loop *loop,
                          const assay_access_path *place) {
    return memory->has_unstructured_cycle ||
           range_may_write(memory, place, loop->header->scratch, position_after(loop));
}

bool assay_may_write_between(const assay_memory *memory, const assay_access_path *place,
                             const assay_inst *from, const assay_inst *to) {
    if (memory->has_unstructured_cycle && from->block != to->block) return true;
    uint32_t end = to->scratch;
    for (const assay_loop *loop = to->block->loop; loop && !assay_loop_contains(loop, from->block);
         loop = loop->parent)
        end = position_after(loop);
    return range_may_write(memory, place, from->scratch, end);
}
