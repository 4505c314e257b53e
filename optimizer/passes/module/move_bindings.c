/* Moves descriptors to another set, or to bindings of their own. */
#include "declarations.h"

#include <stdlib.h>

typedef struct set_switch {
    uint32_t from, to;
} set_switch;

static const void *parse_sets(assay_arena *arena, const char *text, assay_options *options) {
    static const char usage[] = "--switch-descriptorset takes FROM:TO, as in =0:1";
    (void)options;
    char *from = assay_format(arena, "%s", text ? text : "");
    set_switch *sets = ASSAY_NEW(arena, set_switch);
    sets->to = assay_argument_number(arena, assay_argument_split(arena, from, usage), usage);
    sets->from = assay_argument_number(arena, from, usage);
    return sets;
}

static void switch_set(assay_run *run) {
    const set_switch *sets = run->argument;
    assay_foreach_global (inst, run->module, ASSAY_ANNOTATIONS) {
        if (assay_decoration_of(inst) != SpvDecorationDescriptorSet ||
            assay_word(inst, inst->count - 1u) != sets->from)
            continue;
        assay_set_operand(run->module, inst, inst->count - 1u, sets->to);
        run->changed |= ASSAY_CHANGED_LAYOUT;
    }
}

const assay_pass assay_pass_switch_descriptorset = {
    .name = "switch-descriptorset",
    .summary = "Move the descriptors of set FROM to set TO",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .parse = parse_sets,
    .example = "0:1",
    .run_on_module = switch_set,
    .may_change = ASSAY_CHANGED_LAYOUT,
};

typedef struct descriptor {
    uint64_t place;
    bool is_sampler;
    assay_id variable;
} descriptor;

static int compare_descriptors(const void *first, const void *second) {
    const descriptor *a = first, *b = second;
    if (a->place != b->place) return a->place < b->place ? -1 : 1;
    return a->is_sampler - b->is_sampler;
}

/* Variables of one kind that share a binding are views of one resource, and stay together. */
static void resolve_conflicts(assay_run *run) {
    assay_module *m = run->module;
    ASSAY_VEC(descriptor) all = {0};
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        if (!assay_is_descriptor(m, inst)) continue;
        assay_id type = assay_without_arrays(m, assay_pointee_of(m, inst->id));
        assay_push(run->scratch, &all,
                   (descriptor){assay_set_and_binding(m, inst->id),
                                assay_opcode_of(m, type) == SpvOpTypeSampler, inst->id});
    }
    if (!all.count) return;
    qsort(all.items, all.count, sizeof *all.items, compare_descriptors);
    uint64_t place = all.items[0].place;
    for (const descriptor *d = all.items + 1; d != all.items + all.count; d++) {
        if (compare_descriptors(d - 1, d)) place = ASSAY_MAX(place + 1, d->place);
        if (place == d->place) continue;
        if (!run->changed) assay_flatten_decoration_groups(m);
        assay_set_decoration(run, d->variable, SpvDecorationBinding, (uint32_t)place);
        run->changed |= ASSAY_CHANGED_LAYOUT;
    }
}

const assay_pass assay_pass_resolve_binding_conflicts = {
    .name = "resolve-binding-conflicts",
    .summary = "Move a sampler that shares an image's binding to the next, and others up as needed",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = resolve_conflicts,
    .may_change = ASSAY_CHANGED_LAYOUT,
};
