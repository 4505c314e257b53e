/* What the passes that copy loops share. */
#ifndef ASSAY_LOOP_EDIT_H
#define ASSAY_LOOP_EDIT_H

#include "ir/queries.h"

#include <assay/unstable/pass.h>

/* A loop with one way in, one back edge, and at least one way out to its merge block. */
typedef struct assay_loop_shape {
    assay_run *run;
    const assay_loop *loop;
    assay_block *entry, *header, *latch, *merge;
    assay_blocks exits; /* the blocks that branch to the merge block */
    /* The first exit that every iteration passes, if there is one, and the value of its condition
     * that stays in the loop. */
    assay_block *test;
    bool stays_if;
    /* Whether a copy of the body is well structured without a continue target of its own. */
    bool has_linear_body;
    assay_blocks body; /* from assay_isolate_loop: all blocks but the header, in order */
} assay_loop_shape;

bool assay_find_loop_shape(assay_run *run, const assay_loop *loop, assay_loop_shape *shape);
uint32_t assay_loop_size(const assay_loop *loop);
static inline bool assay_loop_has_hint(const assay_loop *loop, uint32_t mask) {
    return assay_word(loop->header->merge, 2) & mask;
}
/* Whether each value that is used after the loop can go through a phi. */
bool assay_can_close_loop(const assay_loop_shape *shape);

/* Gives the loop an entry block and a merge block of its own, and a header that holds only phis.
 * With `closes`, each value that is used after the loop then leaves by a phi of the merge block. */
void assay_isolate_loop(assay_loop_shape *shape, bool closes);
/* Copies an isolated loop with its header, to just before it. The copy leaves to the same merge
 * block, whose phis are not told; nothing leads to it yet. */
assay_block *assay_copy_loop(const assay_loop_shape *shape, assay_map *map);
/* Replaces a block's two-way branch by the one that it takes on `condition`. */
void assay_decide_branch(assay_module *m, assay_block *block, bool condition);

/* A block that nothing leads to could branch into a loop, or use its values, unseen. */
bool assay_has_stray_blocks(const assay_func *f);
/* Calls `transform` on loops from the inside out, until it has declined them all. It may edit its
 * own loop only. With `once`, loops around a transformed one, and new loops, are left alone. */
void assay_transform_loops(assay_run *run, assay_func *f, bool once,
                           bool (*transform)(assay_run *run, const assay_loop *loop));

#endif
