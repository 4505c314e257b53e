/* Turns what an optimizer declares into the terms that the judge holds it to. */
#include "internal.h"
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>

enum { LOCATION_LIMIT = 1024 };

void assay_changes_add(assay_arena *arena, assay_changes *changes, unsigned flags,
                       const assay_binary *after) {
    changes->flags |= flags;
    if (!(flags & ASSAY_CHANGED_SPEC_DEFAULTS)) return;
    /* A later step may freeze these, and then the output no longer tells their values. */
    uint32_t known = changes->spec_defaults.count;
    for (uint32_t i = 0; i < after->inst_count; i++) {
        const uint32_t *operands = assay_raw_operands(after, &after->insts[i]);
        if (after->insts[i].opcode != SpvOpDecorate || operands[1] != SpvDecorationSpecId) continue;
        const assay_raw_inst *constant = assay_raw_def(after, operands[0]);
        const uint32_t *words = assay_raw_operands(after, constant);
        assay_spec_default entry = {operands[2], constant->opcode == SpvOpSpecConstantTrue};
        if (constant->opcode == SpvOpSpecConstant)
            entry.bits = assay_pair(constant->count > 1 ? words[1] : 0, words[0]);
        uint32_t k = 0;
        while (k < known && changes->spec_defaults.items[k].spec_id != entry.spec_id) k++;
        if (k < known)
            changes->spec_defaults.items[k] = entry;
        else
            assay_push(arena, &changes->spec_defaults, entry);
    }
}

static void list_live_outputs(assay_arena *arena, const assay_options *options,
                              assay_terms *terms) {
    ASSAY_VEC(assay_live_output) live = {0};
    for (uint32_t location = 0; location < LOCATION_LIMIT; location++) {
        uint8_t channels = (uint8_t)options->live_output(options->live_output_user, location);
        if (channels) assay_push(arena, &live, (assay_live_output){location, channels});
    }
    terms->only_live_outputs = true;
    terms->live_outputs = live.items;
    terms->live_output_count = live.count;
}

assay_terms assay_terms_of_passes(assay_arena *arena, const assay_options *options,
                                  const assay_changes *changes) {
    unsigned flags = changes->flags;
    assay_terms terms = {
        .exact_floats = !(flags & ASSAY_CHANGED_PRECISION) &&
                        (options->exact_floats || !(flags & ASSAY_CHANGED_FLOATS)),
        .exact_invariants = !(flags & ASSAY_CHANGED_PRECISION),
        .preserve_bindings = options->preserve_bindings,
        .preserve_interface = options->preserve_interface,
        .preserve_spec_constants = options->preserve_spec_constants,
        .spec_constants_frozen = flags & ASSAY_CHANGED_SPEC_FROZEN,
        .spec_defaults_changed = flags & ASSAY_CHANGED_SPEC_DEFAULTS,
        .spec_defaults = changes->spec_defaults.items,
        .spec_default_count = changes->spec_defaults.count,
        .descriptors_split = flags & ASSAY_CHANGED_DESCRIPTORS,
        .prints_stripped = flags & ASSAY_CHANGED_PRINTS,
        .unused_outputs_removed = flags & ASSAY_CHANGED_UNUSED_OUTPUTS,
        .samplers_combined = flags & ASSAY_CHANGED_SAMPLERS,
        .memory_model_upgraded = flags & ASSAY_CHANGED_MEMORY_MODEL,
        .precision_relaxed = flags & ASSAY_CHANGED_PRECISION,
        .buffers_bound = flags & ASSAY_CHANGED_BUFFERS_NEEDED,
    };
    if ((flags & ASSAY_CHANGED_LIVE_OUTPUTS) && options->live_output)
        list_live_outputs(arena, options, &terms);
    return terms;
}

static bool has_flag(const assay_plan *plan, const char *flag) {
    const assay_strings *lists[] = {&plan->flags, &plan->with};
    size_t length = strlen(flag);
    for (size_t i = 0; i < ASSAY_COUNT(lists); i++)
        assay_foreach (const char *, word, lists[i])
            if (strncmp(*word, flag, length) == 0 && (!(*word)[length] || (*word)[length] == '='))
                return true;
    return false;
}

/* Of a command's --target-env, with or without "="; 0 if it has none. */
static uint32_t target_of_command(const assay_strings *words) {
    static const char flag[] = "--target-env";
    for (uint32_t i = 0; i < words->count; i++) {
        if (strncmp(words->items[i], flag, sizeof flag - 1) != 0) continue;
        const char *rest = words->items[i] + sizeof flag - 1;
        if (*rest) return assay_version_of_environment(rest + 1);
        if (i + 1 < words->count) return assay_version_of_environment(words->items[i + 1]);
    }
    return 0;
}

assay_options assay_plan_options(const assay_plan *plan) {
    assay_options options = plan->pipeline ? plan->pipeline->options : (assay_options){0};
    options.preserve_bindings |= has_flag(plan, "--preserve-bindings");
    options.preserve_interface |= has_flag(plan, "--preserve-interface");
    options.preserve_spec_constants |= has_flag(plan, "--preserve-spec-constants");
    options.before_legalization |=
        has_flag(plan, "--legalize-hlsl") || has_flag(plan, "--before-hlsl-legalization");
    if (!options.target_version) options.target_version = target_of_command(&plan->with);
    if (has_flag(plan, "--scalar-block-layout"))
        options.block_layout = ASSAY_MAX(options.block_layout, ASSAY_SCALAR_LAYOUT);
    if (has_flag(plan, "--skip-block-layout") || has_flag(plan, "--struct-packing"))
        options.block_layout = ASSAY_ANY_LAYOUT;
    return options;
}

assay_terms assay_terms_of_flags(assay_arena *arena, const assay_plan *plan) {
    assay_changes changes = {ASSAY_CHANGED_FLOATS | ASSAY_CHANGED_LIVE_OUTPUTS};
    assay_foreach (const char *, word, &plan->flags)
        changes.flags |= assay_flag_may_change(arena, *word);
    assay_foreach (const char *, word, &plan->with)
        changes.flags |= assay_flag_may_change(arena, *word);
    assay_options options = assay_plan_options(plan);
    assay_terms terms = assay_terms_of_passes(arena, &options, &changes);
    /* Vulkan asks only that two shaders agree, which one pair cannot show. */
    terms.exact_invariants = false;
    return terms;
}

unsigned assay_plan_verify_flags(const assay_plan *plan) {
    return assay_plan_options(plan).before_legalization ? ASSAY_VERIFY_BEFORE_LEGALIZATION : 0;
}
