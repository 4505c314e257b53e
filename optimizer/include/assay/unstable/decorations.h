/* Names and decorations, which the edit API keeps current. */
#ifndef ASSAY_DECORATIONS_H
#define ASSAY_DECORATIONS_H

#include <assay/unstable/ir.h>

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
    /* FLOAT_MODE, told apart; OTHER, where it is SaturatedConversion. */
    ASSAY_TRAIT_FAST_MATH = 1 << 19,
    ASSAY_TRAIT_ROUNDING = 1 << 20,
    ASSAY_TRAIT_SATURATED = 1 << 21,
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

/* ---- What follows a value ----
 *
 * A promise (NoSignedWrap, Aligned, Restrict, RelaxedPrecision) may be lost but never gained. A
 * protection (NonUniform, Coherent, Volatile, Aliased) may be gained but never lost. assay_replace
 * and assay_rewrite keep to that, and so do these. */

/* Whether `value`, which equals the result of `inst`, may stand for it as it is. */
bool assay_can_replace(const assay_module *m, const assay_inst *inst, assay_id value);
/* A conversion with FPRoundingMode may feed nothing but stores. */
bool assay_may_gain_users(const assay_module *m, assay_id value);
/* `to` takes the place of `from`. */
void assay_keep_protections(assay_module *m, assay_id from, assay_id to);
/* Whether the decorations and memory operands of two instructions that do the same let one stand
 * for both; and gives `kept` the promises that both made, and the protections of either. */
bool assay_can_merge(const assay_module *m, const assay_inst *kept, const assay_inst *other);
void assay_merge_promises(assay_module *m, assay_inst *kept, const assay_inst *other);
/* Takes away the decorations with any of these traits, those through groups too. */
void assay_drop_traits(assay_module *m, assay_id id, unsigned traits);

#endif
