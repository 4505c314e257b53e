/* A selection whose arms are short and safe to speculate becomes straight code:
 *     if (c) x = a + 1; else x = b;   =>   x = OpSelect c (a + 1) b
 * That covers the branches of && and ||. Inner selections go first, so a nest goes in one run. */
#include "analysis/cost.h"
#include "ir/queries.h"

#include <assay/unstable/motion.h>

enum {
    /* Of both arms and the selects. Where invocations disagree, a branch runs both arms anyway and
     * costs about this much itself; where they agree, it costs next to nothing and saves an arm. */
    MAX_COST = 6,
    MAX_COST_IF_UNIFORM = 2,
    /* By the Flatten hint or for size; and on a specialization constant, which leaves one arm. */
    MAX_COST_WHEN_ASKED = 128,
    MAX_LENGTH = 128, /* instructions, free ones included */

    MAX_ARM_BLOCKS = 16,
    MAX_SCALARS = 16, /* of the largest matrix */
    SELECTS_ANY_TYPE = SPIRV_1_4
};

/* A chain of blocks from the header to the merge block; the `scratch` of a block is the number of
 * edges that now lead to it. */
typedef struct arm {
    assay_block *blocks[MAX_ARM_BLOCKS];
    uint32_t count;
    assay_block *last; /* the header, if there are no blocks */
} arm;

static bool find_arm(assay_motion *motion, assay_block *header, uint32_t operand, arm *a,
                     int *budget, int *length_budget) {
    const assay_module *m = motion->run->module;
    const assay_block *merge = assay_merge_block(header);
    a->count = 0;
    a->last = header;
    for (assay_block *block = assay_block_of(m, assay_word(assay_terminator(header), operand));
         block != merge; block = assay_block_of(m, assay_word(assay_terminator(block), 0))) {
        if (a->count == MAX_ARM_BLOCKS || block->scratch != 1 || block->merge ||
            block->continue_of || block->order >= merge->order ||
            assay_terminator(block)->opcode != SpvOpBranch)
            return false;
        for (const assay_inst *inst = block->insts.first; inst->next; inst = inst->next) {
            *budget -= (int)assay_varying_cost(m, inst);
            if (*budget < 0 || --*length_budget < 0 ||
                !assay_may(motion, ASSAY_SPECULATE, inst, assay_terminator(header)))
                return false;
        }
        a->blocks[a->count++] = a->last = block;
    }
    return true;
}

static bool can_select(const assay_module *m, assay_id type) {
    return assay_computable_scalars(m, type, MAX_SCALARS) &&
           (m->version >= SELECTS_ANY_TYPE || assay_bit_width(m, type));
}

static void select_for_phis(assay_module *m, assay_block *header, const arm *arms) {
    assay_inst *branch = assay_terminator(header);
    assay_id by_lanes[MAX_SCALARS + 1] = {[1] = assay_word(branch, 0)};
    assay_foreach_phi (phi, assay_merge_block(header)) {
        uint32_t lanes = m->version >= SELECTS_ANY_TYPE ? 1 : assay_lane_count(m, assay_type(phi));
        if (!by_lanes[lanes]) {
            assay_id splat[MAX_SCALARS];
            for (uint32_t i = 0; i < lanes; i++) splat[i] = by_lanes[1];
            by_lanes[lanes] =
                assay_emit(m, branch, SpvOpCompositeConstruct,
                           assay_vector_type(m, assay_bool_type(m), lanes), splat, lanes)
                    ->id;
        }
        assay_rewrite(m, phi, SpvOpSelect,
                      ASSAY_WORDS(by_lanes[lanes], assay_phi_value(phi, arms[0].last),
                                  assay_phi_value(phi, arms[1].last)));
        assay_insert_before(m, phi, branch);
    }
}

static bool convert(assay_motion *motion, assay_block *header) {
    const assay_run *run = motion->run;
    assay_module *m = run->module;
    assay_inst *branch = assay_terminator(header);
    assay_block *merge = assay_merge_block(header);
    uint32_t control = assay_word(header->merge, 1);
    if (control & SpvSelectionControlDontFlattenMask || merge->scratch != 2 ||
        assay_is_loop_header(merge) || assay_word(branch, 1) == assay_word(branch, 2))
        return false;
    bool is_asked = control & SpvSelectionControlFlattenMask || run->options->prefer_size ||
                    !assay_operand_def(m, branch, 0)->block;
    int most = is_asked ? MAX_COST_WHEN_ASKED : MAX_COST, budget = most, length_budget = MAX_LENGTH;
    arm arms[2];
    if (!find_arm(motion, header, 1, &arms[0], &budget, &length_budget) ||
        !find_arm(motion, header, 2, &arms[1], &budget, &length_budget))
        return false;
    assay_foreach_phi (phi, merge) {
        if (!can_select(m, assay_type(phi))) return false;
        budget -= (int)assay_computable_scalars(m, assay_type(phi), MAX_SCALARS);
    }
    if (budget < 0) return false;
    assay_know_uniformity(motion);
    if ((!is_asked && most - budget > MAX_COST_IF_UNIFORM && assay_is_uniform(branch)) ||
        !assay_allow(m, "convert a selection"))
        return false;

    for (const arm *a = arms; a != arms + 2; a++)
        for (uint32_t i = 0; i < a->count; i++)
            assay_foreach_inst (inst, a->blocks[i])
                if (inst->next) assay_insert_before(m, inst, branch);
    select_for_phis(m, header, arms);
    assay_rewrite(m, branch, SpvOpBranch, ASSAY_WORDS(merge->id));
    assay_kill(m, header->merge);
    for (const arm *a = arms; a != arms + 2; a++)
        for (uint32_t i = 0; i < a->count; i++) assay_kill(m, a->blocks[i]->label);
    merge->scratch = 1;
    return true;
}

static void convert_selections(assay_run *run, assay_func *f) {
    if (f->reachable.count < 3) return;
    assay_foreach_block (block, f) block->scratch = 0;
    assay_foreach_block (block, f)
        assay_foreach_successor (target, block)
            assay_block_of(run->module, target->word)->scratch++;
    bool changed = false;
    assay_motion motion = assay_motion_of(run, f);
    for (uint32_t i = f->reachable.count; i-- > 0;) {
        assay_block *block = f->reachable.items[i];
        if (block->merge && block->merge->opcode == SpvOpSelectionMerge &&
            assay_terminator(block)->opcode == SpvOpBranchConditional)
            changed |= convert(&motion, block);
    }
    if (changed) assay_invalidate(f, ASSAY_CONTROL_FLOW);
}

const assay_pass assay_pass_if_conversion = {
    .name = "if-conversion",
    .summary = "Turn short selections without effects into OpSelect",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_TABLES,
    .run_on_function = convert_selections,
};
