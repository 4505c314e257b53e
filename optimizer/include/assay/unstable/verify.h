/* The audit: the invariants that hold of every input, and after every pass. */
#ifndef ASSAY_VERIFY_H
#define ASSAY_VERIFY_H

#include <assay/unstable/ir.h>

enum {
    /* Also check the IR itself: def-use against a rebuild, the lists, and the cached analyses. A
     * module that was just loaded does not need it. */
    ASSAY_VERIFY_IR = 1,
    /* Accept what an HLSL compiler emits before legalization. */
    ASSAY_VERIFY_BEFORE_LEGALIZATION = 2,
    /* Check only what passes rely on: no capabilities, decorations' targets or interface lists. */
    ASSAY_VERIFY_STRUCTURE_ONLY = 4
};

typedef struct assay_violation {
    const char *invariant;  /* a constant, short name such as "def-use" or "dominance" */
    const char *message;    /* the cause */
    const assay_inst *inst; /* NULL if it concerns the whole module */
} assay_violation;

/* The first violation, in `arena`, or NULL. Functions whose `changed_at` is below `since` are
 * taken to be as sound as they were; 0 checks all. Safe on any module that loads. */
const assay_violation *assay_verify(assay_arena *arena, assay_module *m, unsigned flags,
                                    uint64_t since);

/* "line 12: types: CAUSE, in: %x = OpIAdd ..." */
const char *assay_violation_text(assay_arena *arena, const assay_module *m,
                                 const assay_violation *violation);

/* Loads and verifies an input. Fails with ASSAY_BAD_INPUT and the violation's text. */
assay_module *assay_module_load_verified(assay_arena *arena, const assay_binary *binary,
                                         unsigned flags);

#endif
