/* What the mutations share. Each is tried at one instruction, and returns false, having changed
 * nothing that matters, if it does not apply there. */
#ifndef ASSAY_FUZZ_MUTATOR_H
#define ASSAY_FUZZ_MUTATOR_H

#include <assay/unstable/mutate.h>
#include <assay/unstable/pass.h>

typedef struct mutator {
    assay_arena *arena;
    assay_module *m, *donor;
    uint64_t random;
} mutator;

typedef bool mutation(mutator *x, assay_inst *site);

static inline uint32_t mutator_below(mutator *x, uint32_t limit) {
    return (uint32_t)((assay_random(&x->random) >> 32) * limit >> 32);
}
#define MUTATOR_PICK(x, array) (array)[mutator_below(x, ASSAY_COUNT(array))]

/* The instructions of reachable blocks, but for phis and variables. */
assay_insts mutator_sites(assay_arena *arena, assay_module *m);
/* SpvOpTypeBool, SpvOpTypeInt or SpvOpTypeFloat for those and their vectors; else 0. */
uint32_t mutator_scalar_kind(const assay_module *m, assay_id type);
/* Arithmetic, logic, or a move among composites: it takes any values of the right types. */
bool mutator_is_computation(const assay_module *m, const assay_inst *inst);
/* An operand that may be any value of its type, which is a scalar or vector; or NULL. */
assay_use *mutator_free_operand(mutator *x, assay_inst *inst);
/* A value that dominates the site, or ASSAY_NO_ID. */
assay_id mutator_available(mutator *x, const assay_inst *site, assay_id type);
/* These are for a scalar or vector type. */
assay_id mutator_constant(mutator *x, assay_id type);
assay_id mutator_value(mutator *x, const assay_inst *site, assay_id type);

mutation mutate_opcode, mutate_operand, mutate_operand_order, mutate_constant, mutate_selector,
    mutate_insert_operation, mutate_store, mutate_graft, mutate_rule;
mutation mutate_dead_block, mutate_opaque_branch, mutate_single_trip, mutate_outline,
    mutate_through_memory, mutate_through_composite, mutate_identity;

#endif
