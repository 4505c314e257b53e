/* Cached analyses. A pass lists those that it preserves; the runner drops the rest. */
#ifndef ASSAY_ANALYSIS_H
#define ASSAY_ANALYSIS_H

#include <assay/unstable/ir.h>

enum {
    /* Of a function. Each needs those before it. */
    ASSAY_CFG = 1 << 0,
    ASSAY_DOMINANCE = 1 << 1,
    ASSAY_LOOPS = 1 << 2,
    ASSAY_CONTROL_FLOW = ASSAY_CFG | ASSAY_DOMINANCE | ASSAY_LOOPS,
    /* Of the module. The edit API maintains these, so every pass that does not renumber ids can
     * declare them; the first two are part of the IR and are never dropped. */
    ASSAY_INST_BLOCKS = 1 << 3,
    ASSAY_NAMES = 1 << 4,
    ASSAY_DECORATIONS = 1 << 5,
    ASSAY_TYPES = 1 << 6,
    ASSAY_CONSTANTS = 1 << 7,
    ASSAY_TABLES =
        ASSAY_INST_BLOCKS | ASSAY_NAMES | ASSAY_DECORATIONS | ASSAY_TYPES | ASSAY_CONSTANTS,
    /* What a call of each function may do. Few passes preserve it; it is computed on demand. */
    ASSAY_EFFECTS = 1 << 8
};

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

/* ---- Names and decorations ---- */

/* NULL if it has no OpName. */
const char *assay_name(assay_arena *arena, const assay_module *m, assay_id id);

enum {
    ASSAY_TRAIT_RELAXED = 1 << 0,
    ASSAY_TRAIT_NO_CONTRACTION = 1 << 1,
    ASSAY_TRAIT_NON_UNIFORM = 1 << 2,
    ASSAY_TRAIT_VOLATILE = 1 << 3,
    ASSAY_TRAIT_COHERENT = 1 << 4,
    ASSAY_TRAIT_ALIASED = 1 << 5,  /* or AliasedPointer */
    ASSAY_TRAIT_RESTRICT = 1 << 6, /* or RestrictPointer */
    ASSAY_TRAIT_NON_WRITABLE = 1 << 7,
    ASSAY_TRAIT_INVARIANT = 1 << 8,
    ASSAY_TRAIT_BUILT_IN = 1 << 9,
    ASSAY_TRAIT_BLOCK = 1 << 10,
    ASSAY_TRAIT_BUFFER_BLOCK = 1 << 11,
    ASSAY_TRAIT_NO_WRAP = 1 << 12,    /* NoSignedWrap or NoUnsignedWrap */
    ASSAY_TRAIT_FLOAT_MODE = 1 << 13, /* FPFastMathMode or FPRoundingMode */
    ASSAY_TRAIT_LINKAGE = 1 << 14,
    ASSAY_TRAIT_OTHER = 1 << 15,
    /* On a struct type: some member has a decoration; some member is Volatile; or Coherent. */
    ASSAY_TRAIT_MEMBERS = 1 << 16,
    ASSAY_TRAIT_VOLATILE_MEMBER = 1 << 17,
    ASSAY_TRAIT_COHERENT_MEMBER = 1 << 18,
    ASSAY_TRAITS_KNOWN = 1 << 30
};

unsigned assay_compute_traits(const assay_module *m, assay_id id);
/* A summary of an id's decorations, those through groups included. 0 if it has none. */
static inline unsigned assay_traits(const assay_module *m, assay_id id) {
    assay_id_info *info = &m->ids.items[id];
    if (!info->uses[ASSAY_USE_NOTE]) return 0;
    if (!info->traits) info->traits = assay_compute_traits(m, id) | ASSAY_TRAITS_KNOWN;
    return info->traits ^ ASSAY_TRAITS_KNOWN;
}

enum { ASSAY_NO_MEMBER = -1 };
/* The operand that holds the decoration's number, followed by its parameters; or NULL. Looks
 * through groups. */
const assay_use *assay_find_decoration(const assay_module *m, assay_id id, int32_t member,
                                       uint32_t decoration);
bool assay_same_decorations(const assay_module *m, assay_id a, assay_id b);
/* Whether `value`, which equals the result of `inst`, may stand for it without the loss of a
 * NonUniform that matters. */
bool assay_can_replace(const assay_module *m, const assay_inst *inst, assay_id value);

/* ---- Effects ---- */

enum {
    ASSAY_READS = 1 << 0,  /* memory, an image or other state that can change */
    ASSAY_WRITES = 1 << 1, /* the same */
    /* Must happen as often as written and in order: barriers, atomics, Volatile accesses, events,
     * terminators, and all that is not understood. */
    ASSAY_ORDERED = 1 << 2,
    ASSAY_CONVERGENT = 1 << 3, /* depends on which lanes are active */
    ASSAY_MAY_TRAP = 1 << 4,   /* undefined behaviour on some operands: never speculate it */
    ASSAY_PINNED = 1 << 5,     /* tied to its block or identity: phis, variables, OpSampledImage */
    ASSAY_ANY_EFFECT = (1 << 5) - 1
};

/* 0 for a pure function of its operands. For a call, all that the callee may do outside its own
 * variables. */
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
