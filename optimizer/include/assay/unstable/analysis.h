/* Cached analyses. A pass lists those that it preserves; the runner drops the rest. */
#ifndef ASSAY_ANALYSIS_H
#define ASSAY_ANALYSIS_H

#include <assay/unstable/decorations.h>

/* Computes those of ASSAY_CONTROL_FLOW that are asked for and not cached. */
void assay_require(assay_func *f, unsigned analyses);
/* Drops them and those that depend on them. */
void assay_invalidate(assay_func *f, unsigned analyses);
/* Drops the module's own analyses among them; the functions keep theirs. */
void assay_invalidate_module(assay_module *m, unsigned analyses);

/* Recomputes each cached analysis. Returns the name of the first that differs, and in `where` an
 * instruction at which it does; or NULL. */
const char *assay_find_stale_analysis(assay_module *m, const assay_inst **where);

/* ---- Control flow; the results are fields of assay_block and assay_func ---- */

/* In the order of the CFG as last computed, so that definitions come before their uses. */
#define assay_foreach_reachable_block(block, f)                                                    \
    for (assay_block **block##_at_ = (f)->reachable.items, *block = NULL;                          \
         block##_at_ && block##_at_ != (f)->reachable.items + (f)->reachable.count &&              \
         (assay_prefetch_after(&(f)->reachable, (size_t)(block##_at_ - (f)->reachable.items)),     \
          block = *block##_at_);                                                                   \
         block##_at_++)
#define assay_foreach_predecessor(pred, block)                                                     \
    for (assay_block **pred##_at_ = (block)->preds.items, *pred = NULL;                            \
         pred##_at_ && pred##_at_ != (block)->preds.items + (block)->preds.count &&                \
         (pred = *pred##_at_);                                                                     \
         pred##_at_++)

/* A block dominates itself. False if either is unreachable. */
static inline bool assay_dominates(const assay_block *a, const assay_block *b) {
    return a->reachable && b->reachable && a->dom_enter <= b->dom_enter &&
           b->dom_enter < a->dom_leave;
}
assay_block *assay_common_dominator(assay_block *a, assay_block *b);
/* The block in which a use needs its value: for a phi, the predecessor. */
static inline assay_block *assay_use_block(const assay_module *m, const assay_use *use) {
    const assay_inst *user = use->user;
    return user->opcode == SpvOpPhi && use->index != ASSAY_TYPE_OPERAND
               ? assay_block_of(m, assay_word(user, use->index | 1u))
               : user->block;
}

/* What an OpLoopMerge declares. A cycle without one, as Kernel modules have, is not listed. */
struct assay_loop {
    assay_block *header, *continue_target, *merge;
    assay_block *latch; /* has the back edge; NULL if that is unreachable */
    assay_loop *parent;
    uint32_t depth; /* 1 for an outermost loop */
    /* Its blocks are func->placed from header->order up to `end`. They include those that only
     * leave the loop, by a break or a return. */
    uint32_t end;
};

static inline bool assay_loop_contains(const assay_loop *loop, const assay_block *block) {
    return block->placed && block->order >= loop->header->order && block->order < loop->end;
}

/* ---- Effects ---- */

enum {
    ASSAY_READS = 1 << 0,  /* memory, an image or other state that can change */
    ASSAY_WRITES = 1 << 1, /* the same */
    /* Must happen as often as written and in order: barriers, atomics, Volatile accesses, events,
     * terminators, and all that is not understood. */
    ASSAY_ORDERED = 1 << 2,
    /* It matters which invocations run it together: derivatives, subgroup operations, whatever
     * touches a cooperative matrix, and an index into descriptors or push constants that must
     * agree. */
    ASSAY_CONVERGENT = 1 << 3,
    ASSAY_MAY_TRAP = 1 << 4, /* undefined behaviour on some operands or bindings */
    /* Tied to its block or identity: phis, variables, and what makes or uses an image's handle. */
    ASSAY_PINNED = 1 << 5,
    ASSAY_ANY_EFFECT = (1 << 5) - 1
};

/* 0 for a pure function of its operands. For a call, all that the callee may do outside its own
 * variables. motion.h tells what follows from it. */
unsigned assay_effects(assay_module *m, const assay_inst *inst);
/* Whether it may go once its result is unused. */
static inline bool assay_is_removable(assay_module *m, const assay_inst *inst) {
    return !(assay_effects(m, inst) & (ASSAY_WRITES | ASSAY_ORDERED));
}

/* The variable, parameter or other origin that access chains and copies lead back to. */
assay_inst *assay_pointer_root(const assay_module *m, assay_id pointer);
static inline bool assay_is_access_chain(const assay_inst *inst) {
    return inst->opcode == SpvOpAccessChain || inst->opcode == SpvOpInBoundsAccessChain;
}
/* Whether nothing can change the memory while the shader runs. */
bool assay_is_read_only(const assay_module *m, assay_id pointer);

/* Functions with bodies, each after all that it calls. Sets `recursive` if there is no such order.
 */
typedef ASSAY_VEC(assay_func *) assay_funcs;
assay_funcs assay_callees_first(assay_arena *arena, const assay_module *m, bool *recursive);

#endif
