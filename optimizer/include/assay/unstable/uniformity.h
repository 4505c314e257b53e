/* Uniformity: the widest scope in which invocations are sure to agree. For a value, they are those
 * that compute it together; for a block, either all of them run it together or none does.
 *
 * The results lie in the instructions, and hold until control flow changes. Variables that may be
 * written, parameters and the results of calls are taken to vary, so it is sharpest after -O. */
#ifndef ASSAY_UNIFORMITY_H
#define ASSAY_UNIFORMITY_H

#include <assay/unstable/analysis.h>

typedef enum assay_uniformity {
    ASSAY_VARYING,
    ASSAY_UNIFORM_IN_QUAD,
    ASSAY_UNIFORM_IN_SUBGROUP,
    ASSAY_UNIFORM_IN_WORKGROUP, /* from here on it is what Vulkan calls dynamically uniform */
    ASSAY_UNIFORM_IN_DRAW       /* or dispatch */
} assay_uniformity;

/* Computes ASSAY_CONTROL_FLOW if need be, and leaves every `scratch` alone. */
void assay_find_uniformity(assay_func *f);

/* Of the value as `block` sees it: invocations that left a loop apart bring different trips'
 * values. */
assay_uniformity assay_uniformity_at(const assay_module *m, assay_id value,
                                     const assay_block *block);
static inline assay_uniformity assay_block_uniformity(const assay_block *block) {
    return (assay_uniformity)block->label->uniformity;
}
/* In which those that enter the block go on together: to its successor, or if it is a header,
 * through the whole construct. */
static inline assay_uniformity assay_branch_uniformity(const assay_block *block) {
    return (assay_uniformity)(block->merge ? block->merge : assay_terminator(block))->uniformity;
}
/* "varying", "quad", "subgroup", "workgroup" or "draw". */
const char *assay_uniformity_name(assay_uniformity uniformity);

#endif
