/* What a module's RelaxedPrecision decorations apply to. */
#ifndef ASSAY_COMPARE_RELAXED_IDS_H
#define ASSAY_COMPARE_RELAXED_IDS_H

#include <assay/unstable/binary.h>

/* A bit for each id. */
typedef struct relaxed_ids {
    uint64_t *results;  /* decorated so */
    uint64_t *pointers; /* to a variable or member that is */
    uint64_t *operands; /* of an instruction whose result is */
} relaxed_ids;

relaxed_ids judge_find_relaxed(assay_arena *arena, const assay_binary *binary);

#endif
