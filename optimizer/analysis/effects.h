#ifndef ASSAY_EFFECTS_H
#define ASSAY_EFFECTS_H

#include <assay/unstable/analysis.h>

/* Fills in each function's `effects`. */
void assay_compute_effects(assay_module *m);

/* The ways in which an ASSAY_CONVERGENT instruction depends on the invocations that run it. */
enum {
    NEEDS_NO_FEWER = 1 << 0, /* its whole quad or scope must be there */
    NEEDS_NO_MORE = 1 << 1,  /* those that are there must agree on its operand 0 */
    NEEDS_THE_SAME = 1 << 2  /* its result depends on who is there */
};
unsigned assay_company_needed(const assay_module *m, const assay_inst *inst);

/* The variable or parameter that a pointer leads into, or that an image or sampler was loaded from.
 */
assay_inst *assay_resource_of(const assay_module *m, assay_id value);
/* Whether the test holds of the variable, or of a member of its block. */
typedef bool assay_decoration_test(const assay_module *m, assay_id id, int32_t member);
bool assay_variable_or_member(const assay_module *m, const assay_inst *variable,
                              assay_decoration_test *test);
/* UINT32_MAX if it is none. */
uint32_t assay_built_in_of(const assay_module *m, assay_id id, int32_t member);
/* Whether the built-in can change while a shader of this execution model runs. */
bool assay_built_in_changes(uint32_t built_in, uint32_t model);
/* Whether an input or output changes how the stage runs by being in its interface. */
bool assay_acts_unused(const assay_module *m, const assay_inst *variable);
/* Whether the chain's indices are constants within their bounds. */
bool assay_stays_in_bounds(const assay_module *m, const assay_inst *chain);

/* The variable that the pointer leads into by such chains alone, or NULL. */
const assay_inst *assay_variable_in_bounds(const assay_module *m, assay_id pointer);

/* Of assay_effects, only ASSAY_READS, ASSAY_WRITES and ASSAY_ORDERED: these need no indices. */
unsigned assay_memory_effects(assay_module *m, const assay_inst *inst);

#endif
