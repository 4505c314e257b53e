/* What the parts of the search for inputs share. */
#ifndef ASSAY_SEARCH_H
#define ASSAY_SEARCH_H

#include "compare/pair.h"

/* runs.c */
/* Judges the pair in a test case of the corpus, or in a new one, which joins it if BEFORE is
 * defined there. Gives both runs; AFTER's is NULL unless BEFORE ran to its end. */
void judge_replay(pair *p, uint32_t index, const run_result *runs[2]);
void judge_try(pair *p, assay_inputs *inputs, const run_result *runs[2]);

/* search.c */
void judge_search(pair *p);
/* Whether the input may have a part in what has this taint in this invocation. */
bool judge_may_influence(const pair *p, const assay_input *input, uint64_t taint,
                         uint32_t invocation);
/* Tries the test case, and where BEFORE is undefined there, changes the inputs at fault and tries
 * again. */
void judge_try_and_repair(pair *p, assay_inputs *inputs, const run_result *runs[2]);

static inline uint64_t judge_site(const interp_comparison *c) {
    return assay_pair(c->inst, c->part);
}
/* The relation that shows that the target was met. */
static inline unsigned judge_witness(const interp_comparison *c, unsigned target) {
    return c->mode != AS_FLOAT || target & (EQUAL | UNORDERED) ? target
           : target == JUST_LESS                               ? LESS
                                                               : GREATER;
}

/* solve.c */
void judge_solve(pair *p, goal g);
/* How far a is above where the target wants it. */
double judge_gap(const interp_comparison *c, unsigned target);

/* goals.c */
void judge_note_comparisons(pair *p, const assay_inputs *inputs, const run_result *const runs[2]);
/* Works on one goal: a relation that some comparison has never had, or if `spare`, one that it has
 * had in other circumstances. False if there is none. */
bool judge_pursue(pair *p, bool spare);

#endif
