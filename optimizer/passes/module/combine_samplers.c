/* Makes the image at a given set and binding a combined image sampler. A sampler at the same set
 * and binding becomes its sampler:
 *     OpSampledImage (OpLoad %image) (OpLoad %sampler)   =>   OpLoad %image */
#include "declarations.h"

static const void *parse_bindings(assay_arena *arena, const char *text, assay_options *options) {
    static const char usage[] =
        "--convert-to-sampled-image takes SET:BINDING pairs, as in \"0:1 0:2\"";
    (void)options;
    assay_map *chosen = ASSAY_NEW(arena, assay_map);
    assay_arguments pairs = assay_argument_words(arena, text, usage);
    assay_foreach (char *, pair, &pairs) {
        uint32_t binding =
            assay_argument_number(arena, assay_argument_split(arena, *pair, usage), usage);
        uint32_t set = assay_argument_number(arena, *pair, usage);
        *assay_map_at(arena, chosen, assay_pair(ASSAY_MIN(set, UINT32_MAX - 1), binding)) = true;
    }
    return chosen;
}

static _Noreturn void refuse(assay_run *run, const assay_inst *variable, const char *cause) {
    uint64_t place = assay_set_and_binding(run->module, variable->id);
    assay_fail(run->scratch->context, ASSAY_BAD_INPUT, "cannot make %u:%u a sampled image: %s",
               (uint32_t)(place >> 32), (uint32_t)place, cause);
}

/* The same arrays around a sampled image. Types nest only so deep. */
static assay_id combined_type(assay_module *m, assay_id type) {
    const assay_inst *def = assay_def(m, type);
    if (!assay_is_array_type(m, type))
        return assay_intern(m, SpvOpTypeSampledImage, ASSAY_NO_ID, &type, 1);
    uint32_t words[] = {combined_type(m, assay_word(def, 0)), assay_word(def, def->count - 1u)};
    return assay_intern(m, def->opcode, ASSAY_NO_ID, words, def->count);
}

static bool same_element(const assay_module *m, const assay_inst *a, const assay_inst *b) {
    for (; assay_is_access_chain(a) && assay_is_access_chain(b) && a->count == b->count;
         a = assay_operand_def(m, a, 0), b = assay_operand_def(m, b, 0))
        for (uint32_t i = 1; i < a->count; i++)
            if (assay_word(a, i) != assay_word(b, i)) return false;
    return assay_is_descriptor(m, a) && assay_is_descriptor(m, b) &&
           assay_set_and_binding(m, a->id) == assay_set_and_binding(m, b->id);
}

static void combine_load(assay_run *run, assay_inst *load) {
    assay_module *m = run->module;
    assay_inst *both = assay_clone(m, load);
    assay_set_type(m, both, combined_type(m, assay_type(load)));
    assay_insert_before(m, both, load);
    assay_insts users = assay_users(run->scratch, m, load->id);
    assay_foreach (assay_inst *, user, &users) {
        if ((*user)->opcode != SpvOpSampledImage || assay_type(*user) != assay_type(both)) continue;
        const assay_inst *sampler = assay_operand_def(m, *user, 1);
        if (sampler->opcode == SpvOpLoad &&
            same_element(m, assay_operand_def(m, load, 0), assay_operand_def(m, sampler, 0))) {

            assay_replace(m, *user, both->id);
        }
    }
    if (assay_is_used(m, load->id))
        assay_rewrite(m, load, SpvOpImage, &both->id, 1);
    else
        assay_kill(m, load);
}

static void combine_image(assay_run *run, assay_inst *variable) {
    assay_module *m = run->module;
    assay_insts pointers = {0};
    assay_push(run->scratch, &pointers, variable);
    while (pointers.count) {
        assay_inst *pointer = assay_pop(&pointers);
        assay_id type = combined_type(m, assay_pointee_of(m, pointer->id));
        assay_set_type(m, pointer, assay_pointer_type(m, SpvStorageClassUniformConstant, type));
        assay_insts users = assay_users(run->scratch, m, pointer->id);
        assay_foreach (assay_inst *, user, &users) {
            if (assay_is_access_chain(*user) || (*user)->opcode == SpvOpCopyObject)
                assay_push(run->scratch, &pointers, *user);
            else if ((*user)->opcode == SpvOpLoad && !assay_is_array_type(m, type))
                combine_load(run, *user);
            else
                refuse(run, variable, "it is passed or copied whole; run -O first");
        }
    }
}

/* One with no image beside it still holds the binding. */
static void remove_sampler(assay_run *run, assay_inst *variable, bool has_image) {
    assay_module *m = run->module;
    assay_insts doomed = {0};
    assay_push(run->scratch, &doomed, variable);
    for (uint32_t i = 0; i < doomed.count; i++) {
        assay_foreach_use (use, m, doomed.items[i]->id) {
            if (!assay_is_access_chain(use->user) && use->user->opcode != SpvOpLoad)
                refuse(run, variable, "its sampler is used apart from its image");
            assay_push(run->scratch, &doomed, use->user);
        }
    }
    while (has_image && doomed.count) assay_kill(m, assay_pop(&doomed));
}

static void convert_to_sampled_image(assay_run *run) {
    assay_module *m = run->module;
    assay_insts samplers = {0};
    assay_map combined = {0};
    assay_foreach_global (variable, m, ASSAY_GLOBALS) {
        if (!assay_is_descriptor(m, variable) ||
            !assay_map_get(run->argument, assay_set_and_binding(m, variable->id)))
            continue;
        const assay_inst *type =
            assay_def(m, assay_without_arrays(m, assay_pointee_of(m, variable->id)));
        if (type->opcode == SpvOpTypeSampler) assay_push(run->scratch, &samplers, variable);
        if (type->opcode != SpvOpTypeImage) continue;
        if (assay_word(type, 5) == 2 || assay_word(type, 1) == SpvDimBuffer)
            refuse(run, variable, "a storage image or a texel buffer has no sampler");
        combine_image(run, variable);
        *assay_map_at(run->scratch, &combined, assay_set_and_binding(m, variable->id)) = true;
        run->changed |= ASSAY_CHANGED_SAMPLERS;
    }
    assay_foreach (assay_inst *, sampler, &samplers)
        remove_sampler(run, *sampler,
                       assay_map_get(&combined, assay_set_and_binding(m, (*sampler)->id)));
    if (run->changed) assay_sort_globals(m);
}

const assay_pass assay_pass_convert_to_sampled_image = {
    .name = "convert-to-sampled-image",
    .summary = "Make the image at each SET:BINDING a combined image sampler",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .parse = parse_bindings,
    .example = "0:1,0:2",
    .run_on_module = convert_to_sampled_image,
    .may_change = ASSAY_CHANGED_SAMPLERS,
};
