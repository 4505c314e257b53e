/* Marks as Volatile the built-ins that can change while a shader runs, as Vulkan requires: by a
 * decoration, or under the Vulkan memory model, which forbids that, on each load. */
#include "analysis/effects.h"
#include "memory_operands.h"

/* Before SPIR-V 1.6 a demoted invocation learns of it from an instruction instead. */
static bool is_changing(const assay_module *m, assay_id variable, const assay_inst *entry_point) {
    uint32_t built_in = assay_built_in_of(m, variable, ASSAY_NO_MEMBER);
    return assay_built_in_changes(built_in, assay_word(entry_point, 0)) &&
           (built_in != SpvBuiltInHelperInvocation || m->version >= SPIRV_1_6);
}

static void mark_loads(assay_run *run, const assay_inst *entry_point) {
    assay_module *m = run->module;
    assay_funcs funcs = assay_entry_point_funcs(run->scratch, m, entry_point);
    assay_foreach (assay_func *, f, &funcs)
        assay_foreach_block (block, *f)
            assay_foreach_inst (inst, block)
                if (inst->opcode == SpvOpLoad &&
                    is_changing(m, assay_pointer_root(m, assay_word(inst, 0))->id, entry_point))
                    assay_set_access_bit(run, inst, ASSAY_KIND_MemoryAccess, 1,
                                         SpvMemoryAccessVolatileMask, ASSAY_NO_ID);
}

static void mark_variables(assay_module *m, const assay_inst *entry_point) {
    assay_foreach_id_operand (use, entry_point)
        if (is_changing(m, use->word, entry_point) &&
            !(assay_traits(m, use->word) & ASSAY_TRAIT_VOLATILE))
            assay_decorate(m, use->word, SpvDecorationVolatile, NULL, 0);
}

static void spread_volatile_semantics(assay_run *run) {
    assay_module *m = run->module;
    uint64_t edits = m->edits;
    assay_foreach_global (entry_point, m, ASSAY_ENTRY_POINTS) {
        if (entry_point->opcode != SpvOpEntryPoint) continue;
        if (assay_has_capability(m, SpvCapabilityVulkanMemoryModel))
            mark_loads(run, entry_point);
        else
            mark_variables(m, entry_point);
    }
    if (m->edits != edits) run->changed |= ASSAY_CHANGED_MEMORY_MODEL;
}

const assay_pass assay_pass_spread_volatile_semantics = {
    .name = "spread-volatile-semantics",
    .summary = "Make Volatile the built-ins that can change while a shader runs",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .run_on_module = spread_volatile_semantics,
    .may_change = ASSAY_CHANGED_MEMORY_MODEL,
};
