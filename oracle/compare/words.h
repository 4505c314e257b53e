/* The words that two runs wrote, side by side. */
#ifndef ASSAY_COMPARE_WORDS_H
#define ASSAY_COMPARE_WORDS_H

#include "pair.h"

/* An outcome's values by place. Both sides mostly write in the same order, so the table is built
 * only when a guess misses. */
typedef struct word_table {
    assay_arena *arena;
    const assay_outcome *outcome;
    uint32_t *table, size;
} word_table;

/* words.c */
const assay_value *judge_find(word_table *l, assay_place place, uint32_t guess);
/* What a place holds that one run wrote and the other did not. */
assay_value judge_unwritten(assay_inputs *inputs, const assay_value *other);

enum { MOST_NUMBERS = 4 }; /* in a word: four 8-bit floats */

typedef struct mismatch {
    assay_value values[2];
    uint32_t position; /* where to look first in either side's values */
    uint32_t mask;     /* the bits that are judged */
    uint8_t type;
    bool is_exact, is_cleared;
    double spreads[2][MOST_NUMBERS]; /* by side: how far other devices have moved each number */
} mismatch;

typedef struct mismatches {
    assay_arena *arena;
    ASSAY_VEC(mismatch) words;
    uint32_t open;             /* those that are not cleared */
    uint32_t written;          /* words that BEFORE wrote */
    uint32_t compared, stored; /* words that are judged; those of them that a plain store wrote */
    uint64_t *excused;    /* unless NULL, a bit for each of BEFORE's values that is not judged */
    assay_value unseen;   /* a word that one side alone wrote, with what it held; or no place */
    uint32_t last_writer; /* as most words have the same as the one before */
    bool last_is_store;
} mismatches;

/* mismatches.c */
void judge_find_mismatches(const pair *p, mismatches *found, assay_inputs *inputs,
                           const assay_outcome *before, const assay_outcome *after);
/* Runs both sides on up to `devices` others, and clears the mismatches that those explain, or a
 * fault of AFTER. False if the run turns out to be one that cannot be judged. */
bool judge_try_devices(pair *p, mismatches *found, test_case w, const run_result *const runs[2],
                       uint32_t devices);

#endif
