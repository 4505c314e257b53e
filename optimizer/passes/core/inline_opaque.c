/* Inlines the functions that take or return an image or a sampler, even inside a struct or behind a
 * pointer. Later passes can then do without storing those, which Vulkan forbids. */
#include "ir/queries.h"
#include "passes/core/inline.h"

static void inline_opaque(assay_run *run) {
    const assay_module *m = run->module;
    uint64_t *is_opaque = assay_bits_create(run->scratch, m->ids.count);
    assay_foreach_global (type, m, ASSAY_GLOBALS) {
        if (assay_opcode_class(type->opcode) != ASSAY_CLASS_TYPE_DECLARATION) continue;
        bool holds_handle = assay_is(type, ASSAY_OP_HANDLE_TYPE);
        assay_foreach_id_operand (use, type) holds_handle |= assay_bit(is_opaque, use->word);
        if (holds_handle) assay_bit_set(is_opaque, type->id);
    }
    assay_inline_calls(run, is_opaque);
}

const assay_pass assay_pass_inline_entry_points_opaque = {
    .name = "inline-entry-points-opaque",
    .summary = "Inline the functions that take or return an image or a sampler",
    .preserves = ASSAY_TABLES,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = inline_opaque,
};
