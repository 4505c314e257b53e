/* Gives each element of a local struct, array or matrix a variable of its own, where every access
 * names its element by a constant:
 *     %p = OpAccessChain %ptr %v %c2 %i   =>   %p = OpAccessChain %ptr %v_2 %i
 * A load or store of the whole becomes one for each element that is needed. */
#include "debug/debug_info.h"

enum { NO_POINTER = INT32_MAX };

typedef struct splitter {
    assay_module *m;
    assay_arena *scratch;
    uint64_t most_elements;
    bool before_legalization;
    assay_insts waiting;
    /* Of the variable in hand: */
    assay_inst *whole;
    assay_id type;
    assay_map parts;   /* variable by element */
    assay_words order; /* the elements in `parts` */
} splitter;

static bool only_feeds_extracts(const assay_module *m, const assay_inst *load) {
    assay_foreach_use (use, m, load->id) {
        if (use->user->opcode != SpvOpCompositeExtract || use->user->count < 2) return false;
    }
    return true;
}

static bool is_worth_splitting(const splitter *s, uint64_t elements) {
    assay_module *m = s->m;
    uint64_t selections = 0, whole_loads = 0, whole_stores = 0, index;
    assay_foreach_use (use, m, s->whole->id) {
        const assay_inst *user = use->user;
        if (use->index != 0) return false;
        if (assay_is_access_chain(user)) {
            if (user->count < 2 || !assay_const_bits(m, assay_word(user, 1), &index) ||
                index >= elements)
                return false;
            selections++;
        } else if ((user->opcode != SpvOpLoad && user->opcode != SpvOpStore) ||
                   (assay_effects(m, user) & ASSAY_ORDERED)) {
            return false;
        } else if (user->opcode == SpvOpStore) {
            whole_stores++;
        } else if (only_feeds_extracts(m, user)) {
            assay_foreach_use (extract, m, user->id) selections++;
        } else {
            whole_loads++;
        }
    }
    /* With few elements named, inserts into the whole value are shorter than taking it apart. */
    if (!selections || (whole_loads && elements > 2 * selections)) return false;
    uint64_t added = (whole_loads + whole_stores) * ASSAY_MIN(elements, 2 * selections);
    return added <= 64 + 16 * (selections + whole_loads + whole_stores) &&
           (!whole_loads || elements <= ASSAY_MAX_OPERANDS);
}

/* The storage class of the pointer that a type is, or is an array of; else NO_POINTER. */
static uint32_t pointer_class(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    while (def->opcode == SpvOpTypeArray) def = assay_operand_def(m, def, 0);
    bool is_pointer = def->opcode == SpvOpTypePointer || def->opcode == SpvOpTypeUntypedPointerKHR;
    return is_pointer ? assay_word(def, 0) : NO_POINTER;
}

/* A struct may hold one where a variable of its own may not. */
static bool has_logical_pointer_member(const assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    for (uint32_t i = 0; def->opcode == SpvOpTypeStruct && i < def->count; i++) {
        uint32_t storage = pointer_class(m, assay_word(def, i));
        if (storage != NO_POINTER && storage != SpvStorageClassPhysicalStorageBuffer) return true;
    }
    return false;
}

static assay_id part_for(splitter *s, uint32_t index) {
    assay_module *m = s->m;
    uint64_t *known = assay_map_at(s->scratch, &s->parts, index);
    if (*known) return (assay_id)*known;
    assay_inst *part =
        assay_add_temporary(m, s->whole->block->func, assay_element_type(m, s->type, index));
    *known = part->id;
    part->location = s->whole->location;
    if (s->whole->count > 1)
        assay_add_operand(m, part, ASSAY_KIND_IdRef,
                          assay_const_element(m, assay_word(s->whole, 1), index));
    if ((assay_traits(m, s->whole->id) & ASSAY_TRAIT_RELAXED) ||
        assay_find_decoration(m, s->type, (int32_t)index, SpvDecorationRelaxedPrecision))
        assay_decorate(m, part->id, SpvDecorationRelaxedPrecision, NULL, 0);

    assay_debug_note_part(m, s->whole, index, part);
    assay_push(s->scratch, &s->order, index);
    assay_push(s->scratch, &s->waiting, part);
    return part->id;
}

/* Makes a chain or an extract start at `base`, one level down. */
static void rebase(assay_module *m, assay_inst *inst, assay_id base) {
    if (inst->count == 2 && (assay_is_access_chain(inst) || assay_can_replace(m, inst, base)) &&
        assay_type(inst) == assay_type_of(m, base)) {
        assay_replace(m, inst, base);
        return;
    }
    assay_set_operand(m, inst, 0, base);
    assay_remove_operands(m, inst, 1, 1);
    if (inst->count == 1 && inst->opcode == SpvOpCompositeExtract)
        assay_rewrite(m, inst, SpvOpCopyObject, &base, 1);
}

static assay_id load_part(splitter *s, assay_inst *before, uint32_t index) {
    return assay_emit(s->m, before, SpvOpLoad, assay_element_type(s->m, s->type, index),
                      ASSAY_WORDS(part_for(s, index)))
        ->id;
}

static void split_load(splitter *s, assay_inst *load, uint32_t elements) {
    assay_module *m = s->m;
    if (only_feeds_extracts(m, load)) {
        for (const assay_use *use; (use = assay_first_use(m, load->id));)
            rebase(m, use->user, load_part(s, load, assay_word(use->user, 1)));
        assay_kill(m, load);
        return;
    }
    assay_id *values = ASSAY_RAW_ARRAY(s->scratch, assay_id, elements);
    for (uint32_t i = 0; i < elements; i++) values[i] = load_part(s, load, i);
    assay_rewrite(m, load, SpvOpCompositeConstruct, values, elements);
}

static void split_store(splitter *s, assay_inst *store) {
    assay_module *m = s->m;
    assay_foreach (uint32_t, index, &s->order) {
        const assay_inst *value =
            assay_emit(m, store, SpvOpCompositeExtract, assay_element_type(m, s->type, *index),
                       ASSAY_WORDS(assay_word(store, 1), *index));
        assay_emit(m, store, SpvOpStore, ASSAY_NO_ID, ASSAY_WORDS(part_for(s, *index), value->id));
    }
    assay_kill(m, store);
}

static void try_split(splitter *s, assay_inst *whole) {
    assay_module *m = s->m;
    s->whole = whole;
    s->type = assay_pointee(m, assay_type(whole));
    uint64_t elements = assay_element_count(m, s->type), index = 0;
    if (assay_opcode_of(m, s->type) == SpvOpTypeVector || elements > s->most_elements) return;
    if (!elements || (assay_traits(m, whole->id) & ASSAY_TRAIT_VOLATILE) ||
        (assay_traits(m, s->type) & ASSAY_TRAIT_VOLATILE_MEMBER))
        return;
    uint32_t initializer = whole->count > 1 ? assay_operand_def(m, whole, 1)->opcode : 0;
    if (initializer && initializer != SpvOpConstantComposite && initializer != SpvOpConstantNull)
        return;
    if (!s->before_legalization && has_logical_pointer_member(m, s->type)) return;
    if (!is_worth_splitting(s, elements) || !assay_allow(m, "split a variable")) return;

    s->parts = (assay_map){0};
    s->order.count = 0;
    assay_foreach_use (use, m, whole->id) {
        assay_inst *user = use->user;
        if (user->opcode == SpvOpLoad) {
            split_load(s, user, (uint32_t)elements);
        } else if (user->opcode != SpvOpStore) {
            assay_const_bits(m, assay_word(user, 1), &index);
            rebase(m, user, part_for(s, (uint32_t)index));
        }
    }
    /* Only now is it known which elements are needed. */
    assay_foreach_use (use, m, whole->id) split_store(s, use->user);
    assay_kill(m, whole);
}

/* A copy to or from a local becomes a load and a store, which later steps can see through. */
static void expand_copies(assay_module *m, assay_arena *scratch, assay_func *f) {
    assay_insts pointers = {0};
    ASSAY_FOREACH_FROM(variable, f->entry->insts.first, variable->opcode == SpvOpVariable) {
        assay_push(scratch, &pointers, variable);
    }
    assay_insts copies = {0};
    while (pointers.count) {
        assay_id pointer = assay_pop(&pointers)->id;
        assay_foreach_use (use, m, pointer) {
            if (assay_is_access_chain(use->user)) assay_push(scratch, &pointers, use->user);
            if (use->user->opcode == SpvOpCopyMemory) assay_push(scratch, &copies, use->user);
        }
    }
    assay_foreach (assay_inst *, at, &copies) {
        assay_inst *copy = *at;
        if (copy->opcode != SpvOpCopyMemory || copy->count > 2) continue;
        assay_id target = assay_word(copy, 0), source = assay_word(copy, 1);
        assay_id type = assay_pointee(m, assay_type_of(m, source));
        if (!type || type != assay_pointee(m, assay_type_of(m, target))) continue;
        const assay_inst *value = assay_emit(m, copy, SpvOpLoad, type, &source, 1);
        assay_rewrite(m, copy, SpvOpStore, ASSAY_WORDS(target, value->id));
    }
}

static void run_on_function(assay_run *run, assay_func *f) {
    if (f->entry->insts.first->opcode != SpvOpVariable) return;
    splitter s = {.m = run->module, .scratch = run->scratch};
    const uint32_t *limit = run->argument;
    s.most_elements = limit && *limit ? *limit : INT32_MAX;
    s.before_legalization = run->options->before_legalization;
    expand_copies(s.m, s.scratch, f);
    ASSAY_FOREACH_FROM(variable, f->entry->insts.first, variable->opcode == SpvOpVariable) {
        assay_push(s.scratch, &s.waiting, variable);
    }
    while (s.waiting.count) try_split(&s, assay_pop(&s.waiting));
}

static const void *parse(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    return text ? assay_parse_number(arena, "scalar-replacement", text, 0, INT32_MAX, 0) : NULL;
}

const assay_pass assay_pass_scalar_replacement = {
    .name = "scalar-replacement",
    .summary = "Split local structs, arrays and matrices into a variable for each element",
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .parse = parse,
    .example = "100",
    .run_on_function = run_on_function,
};
