/* Removes computation channel by channel, through phis, loops and local variables:
 *     %w = OpFMul %float %a %b
 *     %v = OpCompositeInsert %v4float %w %u 3
 *     %r = OpVectorShuffle %v3float %v %v 0 1 2   =>   OpVectorShuffle %v3float %u %u 0 1 2
 * and then narrows the arithmetic that is left (narrow.c). */
#include "lanes.h"

static const char no_growth[] = "no-growth";

/* Dead instructions go together or not at all: one that stayed might trap on an undefined operand.
 */
static void remove_dead_channels(assay_run *run, assay_func *f, assay_insts *moves) {
    assay_module *m = run->module;
    assay_insts dead = {0}, bypassed = {0};
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!inst->scratch)
                assay_push(run->scratch, &dead, inst);
            else if (inst->opcode == SpvOpCompositeInsert && assay_is_move(m, inst) &&
                     !(inst->scratch >> assay_word(inst, 2) & 1))
                assay_push(run->scratch, &bypassed, inst);
        }
    }
    if (!(dead.count || bypassed.count) || !assay_allow(m, "dead-channels")) return;
    assay_foreach (assay_inst *, insert, &bypassed)
        if (assay_can_replace(m, *insert, assay_word(*insert, 1)))
            assay_replace(m, *insert, assay_word(*insert, 1));
    assay_foreach (assay_inst *, inst, &dead) {
        if (!(*inst)->id) continue;
        assay_foreach_use (use, m, (*inst)->id) {
            if (!use->user->scratch) continue;
            assay_push(run->scratch, moves, use->user);
            assay_set_operand(m, use->user, use->index, assay_undef(m, assay_type(*inst)));
        }
    }
    assay_foreach (assay_inst *, inst, &dead) assay_kill(m, *inst);
}

static void combine_moves(assay_run *run, const assay_insts *moves) {
    assay_insts unused = {0};
    assay_foreach (assay_inst *, inst, moves)
        if (!assay_is_dead(*inst) && (*inst)->block->reachable)
            assay_combine_move(run, *inst, &unused);
    assay_foreach (assay_inst *, inst, moves)
        if ((*inst)->id) assay_push(run->scratch, &unused, *inst);
    assay_kill_unused(run->scratch, run->module, &unused);
}

void assay_vector_dce(assay_run *run, assay_func *f, bool may_grow) {
    if (assay_find_live_channels(run->scratch, f, run->options, 0))
        run->changed |= ASSAY_CHANGED_LIVE_OUTPUTS;
    assay_insts orphans = {0};
    remove_dead_channels(run, f, &orphans);
    assay_insts moves = assay_narrow_vectors(run, f, may_grow);
    assay_foreach (assay_inst *, inst, &orphans) assay_push(run->scratch, &moves, *inst);
    combine_moves(run, &moves);
}

static void vector_dce(assay_run *run, assay_func *f) {
    assay_vector_dce(run, f, run->argument != no_growth);
}

static const void *parse_mode(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    if (text && strcmp(text, no_growth) != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--vector-dce has no mode '%s'; write --vector-dce or --vector-dce=%s", text,
                   no_growth);
    return text ? no_growth : NULL;
}

const assay_pass assay_pass_vector_dce = {
    .name = "vector-dce",
    .summary = "Remove dead channels of vectors, and narrow the arithmetic that remains",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .parse = parse_mode,
    .example = no_growth,
    .run_on_function = vector_dce,
    .may_change = ASSAY_CHANGED_LIVE_OUTPUTS,
};
