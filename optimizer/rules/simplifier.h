/* The simplifier's worklist, and the edits that keep it current. Other passes on values use it to
 * clean up after their own rewrites. */
#ifndef ASSAY_RULES_SIMPLIFIER_H
#define ASSAY_RULES_SIMPLIFIER_H

#include "rule.h"

typedef struct simplifier {
    assay_module *m;
    assay_arena *arena;
    assay_floats floats;
    bool has_worklist; /* then an instruction's scratch says whether it waits for a visit */
    assay_insts pending, dying;
    uint64_t *firings;
} simplifier;

static inline simplifier assay_editor_of(assay_run *run, assay_func *f) {
    return (simplifier){run->module, run->scratch, assay_floats_of(run, f)};
}

void assay_revisit(simplifier *s, assay_inst *inst);
/* Kills the instruction if nothing uses it, and then the operands that only it used. */
bool assay_kill_if_unused(simplifier *s, assay_inst *inst);
/* Whether `value` may take the instruction's place; asks assay_allow last. */
bool assay_may_replace(simplifier *s, const assay_inst *inst, assay_id value, const char *name);
void assay_replace_value(simplifier *s, assay_inst *inst, assay_id value);
/* The two together. False if `value` is ASSAY_NO_ID. */
bool assay_try_replace(simplifier *s, assay_inst *inst, assay_id value, const char *name);
/* In place, so the decorations must still hold. */
void assay_rewrite_value(simplifier *s, assay_inst *inst, uint32_t opcode, const uint32_t *words,
                         uint32_t count);
void assay_change_operand(simplifier *s, assay_inst *inst, uint32_t index, assay_id value);
/* An opcode or GLSL.std.450 operation. Of `traits`, it gets those that suit it. */
assay_id assay_emit_value(simplifier *s, assay_inst *before, uint32_t code, assay_id type,
                          const uint32_t *arguments, uint32_t count, unsigned traits);
/* Makes `inst` compute this instead: in place if its decorations are just `traits`. */
void assay_recompute(simplifier *s, assay_inst *inst, uint32_t code, const uint32_t *arguments,
                     uint32_t count, unsigned traits);

/* Decorations that a rewrite knows how to carry or may drop. */
enum {
    CARRIED_TRAITS = ASSAY_TRAIT_RELAXED | ASSAY_TRAIT_NO_CONTRACTION | ASSAY_TRAIT_NON_UNIFORM,
    UNDERSTOOD_TRAITS = CARRIED_TRAITS | ASSAY_TRAIT_NO_WRAP
};
/* What it takes to add or multiply floats in another order. */
enum {
    REGROUPED = ASSAY_FP_EXACT | ASSAY_FP_ZERO_SIGN_FREE | ASSAY_FP_FINITE | ASSAY_FP_REASSOCIATE
};
/* For what stands for two instructions: it is relaxed only if both were. */
static inline unsigned merge_traits(unsigned a, unsigned b) {
    return ((a | b) & ~(unsigned)ASSAY_TRAIT_RELAXED) | (a & b);
}
/* Whether it builds a vector with one scalar in every lane. */
bool assay_is_splat(const assay_module *m, const assay_inst *inst);
/* Whether `user` holds every use of the instruction. */
bool assay_only_feeds(const assay_module *m, const assay_inst *inst, const assay_inst *user);

/* Each makes at most one rewrite, and says whether it did. */
bool assay_apply_rules(simplifier *s, assay_inst *inst, const operation *op);
bool assay_simplify_phi(simplifier *s, assay_inst *phi);
bool assay_simplify_select(simplifier *s, assay_inst *select);
bool assay_fold_through_choice(simplifier *s, assay_inst *inst);
bool assay_simplify_bitcast(simplifier *s, assay_inst *cast);
bool assay_ignore_signedness(simplifier *s, assay_inst *inst, uint32_t first);
bool assay_simplify_extract(simplifier *s, assay_inst *extract);
bool assay_simplify_insert(simplifier *s, assay_inst *insert);
bool assay_simplify_construct(simplifier *s, assay_inst *construct);
bool assay_simplify_logical_copy(simplifier *s, assay_inst *copy);
bool assay_simplify_dynamic_lane(simplifier *s, assay_inst *inst);
bool assay_simplify_matrix(simplifier *s, assay_inst *inst);

#endif
