/* Shortens each input array of a vertex shader to the last element that is read. Other stages'
 * inputs must match the outputs of the stage before, so they stay. */
#include "declarations.h"

/* 0 if any element may be read. */
static uint64_t elements_read(const assay_module *m, assay_id variable) {
    uint64_t count = 1;
    assay_foreach_use (use, m, variable) {
        uint64_t index = 0;
        if (!assay_is_access_chain(use->user) || use->user->count < 2 ||
            !assay_const_bits(m, assay_word(use->user, 1), &index) || index >= UINT32_MAX)
            return 0;
        count = ASSAY_MAX(count, index + 1);
    }
    return count;
}

static void eliminate_dead_input_components(assay_run *run) {
    assay_module *m = run->module;
    if (run->options->preserve_interface) return;
    assay_foreach_global (entry_point, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry_point, 0) != SpvExecutionModelVertex) return;

    uint64_t edits = m->edits;
    assay_foreach_global (variable, m, ASSAY_GLOBALS) {
        if (variable->opcode != SpvOpVariable || assay_word(variable, 0) != SpvStorageClassInput ||
            assay_traits(m, variable->id) & ASSAY_TRAIT_BUILT_IN)
            continue;
        const assay_inst *array = assay_def(m, assay_pointee_of(m, variable->id));
        uint64_t count = array->opcode == SpvOpTypeArray ? elements_read(m, variable->id) : 0;
        if (!count || count >= assay_element_count(m, array->id)) continue;
        assay_id length = assay_const_uint(m, (uint32_t)count);
        assay_id shorter =
            assay_intern(m, SpvOpTypeArray, ASSAY_NO_ID, ASSAY_WORDS(assay_word(array, 0), length));
        assay_set_type(m, variable, assay_pointer_type(m, SpvStorageClassInput, shorter));
    }
    if (m->edits != edits) assay_sort_globals(m);
}

const assay_pass assay_pass_eliminate_dead_input_components = {
    .name = "eliminate-dead-input-components",
    .summary = "Drop the unread last elements of a vertex shader's input arrays",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = eliminate_dead_input_components,
};
