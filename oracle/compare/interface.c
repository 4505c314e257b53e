/* What the pipeline around a shader relies on, and running it cannot show. */
#include "pair.h"

static bool has_binding(const interp_variable *variable) {
    assay_place_kind kind = variable->space >> 56;
    return kind == ASSAY_PLACE_BUFFER || kind == ASSAY_PLACE_TEXEL;
}

static uint64_t binding_of(const interp_variable *variable) {
    return variable->space & interp_ones(56);
}

static const char *about_binding(assay_arena *arena, const interp_variable *variable,
                                 const char *what) {
    uint64_t binding = binding_of(variable);
    return assay_format(arena, "set %u binding %u %s", (unsigned)(binding >> 48),
                        (uint32_t)(binding >> 16), what);
}

/* The binding, and the kind of descriptor that the variable needs there. */
static uint64_t descriptor_key(const interp_variable *variable) {
    const interp_type *type = interp_innermost(variable->type);
    uint64_t key = assay_hash(assay_hash(variable->space, variable->attachment),
                              type->opcode * 2 + variable->read_only);
    if (type->opcode == SpvOpTypeSampledImage) type = type->element;
    /* All of an image's traits but the sampled type and the depth hint. */
    for (uint32_t i = 1; type->opcode == SpvOpTypeImage && i < 7; i++)
        if (i != 2) key = assay_hash(key, type->operands[i]);
    return key >> 1;
}

static bool is_coherent(const interp_variable *variable, const interp_member *member) {
    return variable->flags & IS_COHERENT || (member && member->flags & IS_COHERENT);
}

static bool drops_coherent(const interp_variable *before, const interp_variable *after) {
    const interp_type *was = interp_innermost(before->type), *is = interp_innermost(after->type);
    if (!((before->flags | was->flags) & IS_COHERENT)) return false;
    if (!was->members || !is->members)
        return is_coherent(before, NULL) && !is_coherent(after, NULL);
    const interp_member *old = was->members, *end = old + was->length;
    for (const interp_member *member = is->members; member < is->members + is->length; member++) {
        while (old < end && old->offset != member->offset) old++;
        if (old < end && is_coherent(before, old) && !is_coherent(after, member)) return true;
    }
    return false;
}

#define SEVERAL UINT32_MAX

/* By descriptor_key and by binding_of: the index of the variable, or SEVERAL. */
static assay_map index_bindings(assay_arena *arena, const assay_program *program) {
    assay_map bindings = {0};
    for (uint32_t i = FIRST_VARIABLE; i < program->variables.count; i++) {
        const interp_variable *variable = &program->variables.items[i];
        for (uint32_t k = 0; k < 2 && has_binding(variable); k++) {
            uint64_t *index =
                assay_map_at(arena, &bindings, k ? descriptor_key(variable) : binding_of(variable));
            *index = *index ? SEVERAL : i;
        }
    }
    return bindings;
}

static const char *changed_bindings(assay_arena *arena, assay_arena *scratch,
                                    const assay_program *before, const assay_program *after,
                                    const assay_terms *terms) {
    assay_map was = index_bindings(scratch, before), is = index_bindings(scratch, after);
    assay_foreach (interp_variable, variable, &after->variables) {
        if (!has_binding(variable) || !variable->used || terms->descriptors_split) continue;
        uint64_t index = assay_map_get(&was, descriptor_key(variable));
        if (!assay_map_get(&was, binding_of(variable)))
            return about_binding(arena, variable, "is new");
        if (!index && !terms->samplers_combined)
            return about_binding(arena, variable, "needs another kind of descriptor");
        if (index && index != SEVERAL && !terms->memory_model_upgraded &&
            drops_coherent(&before->variables.items[index], variable))
            return about_binding(arena, variable, "is no longer Coherent");
    }
    assay_foreach (interp_variable, variable, &before->variables) {
        if (terms->preserve_bindings && has_binding(variable) &&
            !assay_map_get(&is, binding_of(variable)) &&
            !(terms->descriptors_split && variable->type->length))
            return about_binding(arena, variable, "is gone, though bindings are to be preserved");
    }
    return NULL;
}

/* By SpecId: 1 + its index. */
static assay_map index_specs(assay_arena *arena, const assay_program *program) {
    assay_map specs = {0};
    for (uint32_t i = 0; i < program->specs.count; i++)
        *assay_map_at(arena, &specs, program->specs.items[i].id) = i + 1;
    return specs;
}

const char *judge_module_interface(assay_arena *arena, assay_arena *scratch,
                                   const assay_program *before, const assay_program *after,
                                   const assay_terms *terms) {
    if (before->memory_model != after->memory_model && !terms->memory_model_upgraded)
        return assay_format(arena, "the memory model was %s and is now %s",
                            assay_name_of(ASSAY_KIND_MemoryModel, before->memory_model),
                            assay_name_of(ASSAY_KIND_MemoryModel, after->memory_model));
    if (after->has_relaxed && !before->has_relaxed && !terms->precision_relaxed)
        return "RelaxedPrecision is new";
    if (terms->preserve_spec_constants && !terms->spec_constants_frozen) {
        assay_map kept = index_specs(scratch, after);
        assay_foreach (interp_spec, spec, &before->specs) {
            if (!assay_map_get(&kept, spec->id))
                return assay_format(
                    arena, "specialization constant %u is gone, though they are to be preserved",
                    spec->id);
        }
    }
    return changed_bindings(arena, scratch, before, after, terms);
}

static void set_default(assay_arena *arena, interp_view *view, uint32_t id, uint64_t value) {
    assay_push(arena, &view->default_values, value);
    *assay_map_at(arena, &view->defaults, id) = view->default_values.count;
}

static void view_specs(assay_arena *arena, interp_view *view, const assay_program *before,
                       const assay_program *after, const assay_terms *terms) {
    assay_map kept = index_specs(arena, after);
    assay_foreach (interp_spec, spec, &before->specs) {
        uint64_t number = assay_map_get(&kept, spec->id);
        if (!number && terms->spec_constants_frozen)
            *assay_map_at(arena, &view->frozen, spec->id) = 1;
        if (number && terms->spec_defaults_changed)
            set_default(arena, view, spec->id, after->specs.items[number - 1].value);
    }
    for (uint32_t i = 0; i < terms->spec_default_count; i++)
        set_default(arena, view, terms->spec_defaults[i].spec_id, terms->spec_defaults[i].bits);
}

static bool is_aggregate(const interp_variable *variable) {
    return interp_is_array(variable->type) ||
           (variable->type->members && !variable->explicit_layout);
}

/* An array that is still there, though perhaps one of its rows was parted from it, is flattened on
 * both sides alike. */
static void view_split(assay_arena *arena, interp_view *view, const assay_program *program) {
    assay_foreach (interp_variable, variable, &program->variables) {
        if (has_binding(variable) && is_aggregate(variable))
            *assay_map_at(arena, &view->split, variable->space) = 1;
    }
}

const interp_view *judge_view(assay_arena *arena, const assay_program *before,
                              const assay_program *after, const assay_terms *terms,
                              unsigned which) {
    interp_view view = {.ignore_samplers = terms->samplers_combined,
                        .ignore_volatile = terms->memory_model_upgraded};
    if (which == BEFORE &&
        (terms->spec_constants_frozen || terms->spec_defaults_changed || terms->spec_default_count))
        view_specs(arena, &view, before, after, terms);
    if (terms->descriptors_split) view_split(arena, &view, which == BEFORE ? before : after);
    bool changes = view.ignore_samplers || view.ignore_volatile || view.frozen.count ||
                   view.defaults.count || view.split.count;
    return changes ? assay_copy(arena, &view, sizeof view) : NULL;
}

static uint64_t mode_key(const assay_binary *binary, uint32_t index) {
    const assay_raw_inst *inst = &binary->insts[index];
    uint32_t literals = inst->opcode == SpvOpExecutionMode ? inst->count - 1 : 1;
    return assay_hash_bytes(0, assay_raw_operands(binary, inst) + 1, literals * sizeof(uint32_t)) >>
           1;
}

static const char *changed_modes(const pair *p) {
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        const assay_binary *binary = judge_program(p, which)->binary;
        assay_map others = {0};
        assay_foreach (uint32_t, index, &judge_entry(p, !which)->modes) {
            *assay_map_at(p->scratch, &others, mode_key(judge_program(p, !which)->binary, *index)) =
                1;
        }
        assay_foreach (uint32_t, index, &judge_entry(p, which)->modes) {
            if (assay_map_get(&others, mode_key(binary, *index))) continue;
            uint32_t mode = assay_raw_operands(binary, &binary->insts[*index])[1];
            return assay_format(p->judge->arena, "execution mode %s is %s",
                                assay_name_of(ASSAY_KIND_ExecutionMode, mode),
                                which == BEFORE ? "gone or changed" : "new");
        }
    }
    bool same = !memcmp(&judge_entry(p, BEFORE)->floats, &judge_entry(p, AFTER)->floats,
                        sizeof(interp_float_modes));
    return same ? NULL : "execution mode FPFastMathDefault is changed";
}

static uint64_t slot_key(const interp_slot *slot) {
    return interp_place_hash((assay_place){slot->space, slot->word}) >> 1;
}

/* Tells apart the slots of variables that share a location. */
static uint64_t full_key(const interp_slot *slot) {
    uint64_t qualifiers =
        assay_pair(slot->feedback, (slot->flags & (2 * IS_INVARIANT - 1)) << 8 | slot->type);
    return assay_hash(slot_key(slot), qualifiers) >> 1;
}

/* By slot_key and by full_key: the variable's index, and the slot's within it. */
static assay_map index_slots(const pair *p, unsigned which) {
    assay_map slots = {0};
    assay_foreach (uint32_t, index, &judge_entry(p, which)->interface) {
        const interp_variable *variable = &judge_program(p, which)->variables.items[*index];
        for (uint32_t i = 0; i < variable->slot_count; i++) {
            uint64_t *known = assay_map_at(p->scratch, &slots, slot_key(&variable->slots[i]));
            if (!*known || variable->used) *known = assay_pair(*index, i);
            if (which == BEFORE)
                *assay_map_at(p->scratch, &slots, full_key(&variable->slots[i])) =
                    assay_pair(*index, i);
        }
    }
    return slots;
}

static const char *changed_qualifier(const interp_slot *before, const interp_slot *after) {
    static const char *const changes[] = {"changed in Flat",         "changed in NoPerspective",
                                          "changed in Centroid",     "changed in Sample",
                                          "changed in Patch",        "changed in PerPrimitiveEXT",
                                          "changed in PerVertexKHR", "is no longer Invariant"};
    uint32_t changed = (before->flags ^ after->flags) & (IS_INVARIANT - 1);
    if (before->space >> 56 >= ASSAY_PLACE_OUTPUT)
        changed |= before->flags & ~after->flags & IS_INVARIANT;
    if (changed) return changes[__builtin_ctz(changed)];
    if (before->type != after->type) return "has another type";
    return before->feedback != after->feedback ? "changed in its transform feedback or stream"
                                               : NULL;
}

static const char *changed_slot(const pair *p, unsigned which, const interp_variable *variable,
                                const interp_slot *slot, const assay_map *others) {
    const assay_terms *terms = p->terms;
    assay_place_kind kind = slot->space >> 56;
    uint64_t other = assay_map_get(others, slot_key(slot));
    if (which == BEFORE) {
        bool may_go = terms->unused_outputs_removed || terms->only_live_outputs;
        bool must_stay =
            kind == ASSAY_PLACE_OUTPUT ? !may_go : terms->preserve_interface && !may_go;
        return !other && must_stay ? "is gone" : NULL;
    }
    if (!variable->used || assay_map_get(others, full_key(slot))) return NULL;
    if (!other) return kind == ASSAY_PLACE_BUILTIN_INPUT ? NULL : "is new";
    const interp_variable *old = &judge_program(p, BEFORE)->variables.items[other >> 32];
    return old->used ? changed_qualifier(&old->slots[(uint32_t)other], slot) : NULL;
}

const char *judge_entry_interface(const pair *p) {
    const char *change = changed_modes(p);
    for (unsigned which = BEFORE; !change && which <= AFTER; which++) {
        assay_map others = index_slots(p, !which);
        assay_foreach (uint32_t, index, &judge_entry(p, which)->interface) {
            const interp_variable *variable = &judge_program(p, which)->variables.items[*index];
            for (const interp_slot *slot = variable->slots;
                 slot < variable->slots + variable->slot_count; slot++) {
                change = changed_slot(p, which, variable, slot, &others);
                if (change)
                    return assay_format(
                        p->judge->arena, "%s %s",
                        assay_place_text(p->judge->arena, (assay_place){slot->space, slot->word}),
                        change);
            }
        }
    }
    return change;
}
