/* The reducer's edits. A strategy lists the places where it applies, and changes one bluntly;
 * assay_reduce_repair then mends what a batch of such changes broke. */
#ifndef ASSAY_REDUCE_EDITS_H
#define ASSAY_REDUCE_EDITS_H

#include <assay/unstable/pass.h>

typedef struct reduce_site {
    assay_inst *inst;
    uint32_t choice;
} reduce_site;

typedef struct reduce_draft {
    assay_arena *arena;
    assay_module *m;
    ASSAY_VEC(reduce_site) sites;
    const uint64_t *was_dead; /* by an instruction's `origin` */
} reduce_draft;

typedef struct reduce_strategy {
    /* Adds the sites at this instruction. The control-flow analyses are cached. */
    void (*list)(reduce_draft *draft, assay_inst *inst);
    /* The instruction is live, but other sites may have changed all around it. */
    void (*apply)(reduce_draft *draft, reduce_site site);
    bool one_at_a_time;
} reduce_strategy;

extern const reduce_strategy assay_reduce_entry_points, assay_reduce_effects,
    assay_reduce_dead_code, assay_reduce_constructs, assay_reduce_branches, assay_reduce_loops,
    assay_reduce_cases, assay_reduce_blocks, assay_reduce_to_zero, assay_reduce_to_one,
    assay_reduce_to_operand, assay_reduce_to_ancestor, assay_reduce_decorations,
    assay_reduce_early_stores, assay_reduce_paths, assay_reduce_to_value, assay_reduce_to_null,
    assay_reduce_nulls;

static inline void reduce_add_site(reduce_draft *draft, assay_inst *inst, uint32_t choice) {
    assay_push(draft->arena, &draft->sites, (reduce_site){inst, choice});
}

/* Zero or one of this type, never OpUndef; ASSAY_NO_ID if the type has no constants. */
assay_id assay_reduce_constant(assay_module *m, assay_id type, bool one);

/* Removes the blocks that nothing leads to, fits phis to their predecessors, and puts constants
 * where a definition is gone or no longer dominates. False if that is not enough. */
bool assay_reduce_repair(reduce_draft *draft);

/* The origins of the instructions that nothing observable depends on. */
const uint64_t *assay_reduce_find_dead(assay_arena *arena, assay_module *m);
/* Kills such instructions, but for those in `kept`, which may be NULL, and what they need. */
void assay_reduce_sweep(assay_arena *arena, assay_module *m, const uint64_t *kept);

#endif
