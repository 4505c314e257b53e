/* Random edits that keep a module valid, so that real shaders serve as seeds. The same module and
 * seed give the same result. A module that fails the audit is ASSAY_BAD_INPUT. */
#ifndef ASSAY_MUTATE_H
#define ASSAY_MUTATE_H

#include <assay/unstable/binary.h>

enum {
    ASSAY_MUTATE_KEEPING = 1,  /* the result refines the module */
    ASSAY_MUTATE_CHANGING = 2, /* it may do anything, even loop or have undefined behaviour */
    ASSAY_MUTATE_ANY = 3
};

/* Makes up to `count` edits. With a `donor`, changing edits include grafts of its expressions. */
assay_words assay_mutate(assay_arena *arena, const assay_binary *binary, const assay_binary *donor,
                         uint64_t seed, unsigned kinds, uint32_t count);

#endif
