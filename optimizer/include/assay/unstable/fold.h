/* The constant folder, and what a rewrite may assume about floats.
 *
 * Folding gives the same bits on every host. It leaves alone whatever is undefined (a division by
 * zero, a shift by the width, sqrt(-1)) or up to the device (Round(0.5), the payload of a NaN). */
#ifndef ASSAY_FOLD_H
#define ASSAY_FOLD_H

#include <assay/unstable/pass.h>

/* ---- Float permissions ---- */

enum {
    /* A rewrite that assumes only these two is still bit-exact. */
    ASSAY_FP_FLUSH_OPTIONAL = 1 << 0, /* denormals may be kept */
    ASSAY_FP_NEAREST = 1 << 1,        /* results may be rounded to nearest even */
    ASSAY_FP_EXACT = ASSAY_FP_FLUSH_OPTIONAL | ASSAY_FP_NEAREST,

    ASSAY_FP_ZERO_SIGN_FREE = 1 << 2,
    ASSAY_FP_FINITE = 1 << 3, /* NaN and infinity may be assumed not to occur */
    ASSAY_FP_CONTRACT = 1 << 4,
    ASSAY_FP_REASSOCIATE = 1 << 5, /* distribution and other identities of the reals too */
    ASSAY_FP_RECIPROCAL = 1 << 6,
    ASSAY_FP_APPROXIMATE = 1 << 7, /* any result within the instruction's error bound will do */
    ASSAY_FP_ALL = (1 << 8) - 1
};

/* Lives in the run's scratch arena and is computed on first use. */
typedef struct assay_floats {
    assay_run *run;
    assay_func *func;
    bool known;
    uint8_t defaults[3], ceilings[3]; /* for 16, 32 and 64 bits */
    uint64_t *invariant;              /* by id, below `id_limit`; NULL if no output is Invariant */
    uint32_t id_limit;
} assay_floats;

static inline assay_floats assay_floats_of(assay_run *run, assay_func *f) {
    return (assay_floats){.run = run, .func = f};
}
/* What the execution modes, the instruction's decorations, the Invariant outputs that it flows
 * into and --exact-floats leave allowed. */
unsigned assay_float_permissions(assay_floats *floats, const assay_inst *inst);
/* Call with what a rewrite assumed, once it is made. */
static inline void assay_use_permissions(assay_floats *floats, unsigned assumed) {
    if (assumed & ~(unsigned)ASSAY_FP_EXACT) floats->run->changed |= ASSAY_CHANGED_FLOATS;
}

/* ---- Folding instructions. The result is a constant, or ASSAY_NO_ID ---- */

/* With `words` in place of the instruction's operands, unless that is NULL. Adds what it assumed to
 * `assumed`; if that is NULL, the fold is bit-exact. */
assay_id assay_fold(assay_floats *floats, const assay_inst *inst, const uint32_t *words,
                    unsigned *assumed);
/* A core instruction that need not exist, such as the one in an OpSpecConstantOp. Bit-exact in
 * every float mode. */
assay_id assay_fold_op(assay_module *m, uint32_t opcode, assay_id type, const uint32_t *words,
                       uint32_t count);
/* Whether the folder knows the instruction at all. */
bool assay_is_foldable(const assay_inst *inst);

/* ---- Folding bits, which adds nothing to the module ---- */

/* Integer or boolean arithmetic or a comparison, of one or two zero-extended operands, the first of
 * `width` bits. False if the operation is another, or undefined on them. */
bool assay_fold_integer(uint32_t operation, uint32_t width, uint64_t a, uint64_t b,
                        uint64_t *result);

#endif
