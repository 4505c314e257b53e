/* Adds the MaximallyReconvergesKHR execution mode to every entry point, or removes it. */
#include "declarations.h"

static const char extension[] = "SPV_KHR_maximal_reconvergence";

/* The argument is NULL for "remove". */
static const void *parse_action(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    if (text && !strcmp(text, "remove")) return NULL;
    if (!text || strcmp(text, "add") != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--modify-maximal-reconvergence takes =add or =remove");
    if (!assay_entry_by_number(ASSAY_KIND_ExecutionMode, SpvExecutionModeMaximallyReconvergesKHR))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--modify-maximal-reconvergence=add needs a build with newer SPIRV-Headers");
    return text;
}

/* Why the mode is not allowed on code with this block, or NULL. */
static const char *obstacle_in(const assay_block *block) {
    assay_foreach_inst (inst, block)
        if (assay_is(inst, ASSAY_OP_REPACKS))
            return "it has an instruction that repacks invocations";
    const assay_inst *end = assay_terminator(block);
    if (end->opcode == SpvOpBranchConditional && assay_word(end, 1) == assay_word(end, 2))
        return "a conditional branch has one target; run --simplify-cfg first";
    return NULL;
}

static void check_entry_point(assay_run *run, const assay_inst *entry_point) {
    assay_funcs funcs = assay_entry_point_funcs(run->scratch, run->module, entry_point);
    assay_foreach (assay_func *, f, &funcs) {
        assay_foreach_block (block, *f) {
            const char *obstacle = obstacle_in(block);
            if (obstacle)
                assay_fail(run->scratch->context, ASSAY_BAD_INPUT,
                           "entry point '%s' cannot reconverge maximally: %s",
                           assay_operand_string(run->scratch, entry_point, 2), obstacle);
        }
    }
}

static void modify_reconvergence(assay_run *run) {
    assay_module *m = run->module;
    uint64_t edits = m->edits;
    assay_map has_mode = {0};
    assay_foreach_global (mode, m, ASSAY_MODES) {
        if (assay_word(mode, 1) != SpvExecutionModeMaximallyReconvergesKHR) continue;
        *assay_map_at(run->scratch, &has_mode, assay_word(mode, 0)) = true;
        if (!run->argument) assay_kill(m, mode);
    }
    if (!run->argument) assay_remove_extension(m, extension);
    assay_foreach_global (entry_point, m, ASSAY_ENTRY_POINTS) {
        assay_id function = assay_word(entry_point, 1);
        if (!run->argument || assay_word(entry_point, 0) == SpvExecutionModelKernel ||
            (*assay_map_at(run->scratch, &has_mode, function))++)
            continue;
        check_entry_point(run, entry_point);
        assay_add_extension(m, extension);
        assay_emit_global(m, ASSAY_MODES, SpvOpExecutionMode, ASSAY_NO_ID,
                          ASSAY_WORDS(function, SpvExecutionModeMaximallyReconvergesKHR));
    }
    if (m->edits != edits) run->changed |= ASSAY_CHANGED_LAYOUT;
}

const assay_pass assay_pass_modify_maximal_reconvergence = {
    .name = "modify-maximal-reconvergence",
    .summary = "With `add` or `remove`, do that to every entry point's MaximallyReconvergesKHR",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_IDEMPOTENT | ASSAY_PASS_CHANGES_MEANING,
    .parse = parse_action,
    .example = "remove",
    .run_on_module = modify_reconvergence,
    .may_change = ASSAY_CHANGED_LAYOUT,
};
