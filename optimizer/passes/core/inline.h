/* The inliner, for passes that want only some calls gone. */
#ifndef ASSAY_INLINE_H
#define ASSAY_INLINE_H

#include <assay/unstable/pass.h>

/* `wanted` has a bit for the id of each function type whose functions may be inlined; NULL: all. */
void assay_inline_calls(assay_run *run, const uint64_t *wanted);
/* Moves a loop header's code into the loop, since the header must keep its OpLoopMerge. False if
 * that cannot be done. */
bool assay_empty_loop_header(assay_module *m, assay_block *header);

#endif
