/* What the parts of the search for inputs share. */
#ifndef ASSAY_SEARCH_H
#define ASSAY_SEARCH_H

#include "flow.h"

/* runs.c */
/* Judges the pair in a test case of the corpus, or in a new one, which joins it if BEFORE is
 * defined there. Gives both runs; AFTER's is NULL unless BEFORE ran to its end. */
void judge_replay(pair *p, uint32_t index, const run_result *runs[2]);
void judge_try(pair *p, assay_inputs *inputs, const run_result *runs[2]);
/* The same for a case that is not kept. BEFORE's result lives in `arena`. */
run_verdict judge_try_once(pair *p, assay_arena *arena, test_case w, interp_options options,
                           run_result *before);

/* hollow.c: whether a run with this verdict compared some of the entry point's work. */
bool judge_shows_work(pair *p, run_verdict verdict);
static inline bool judge_is_hollow(pair *p) { return !judge_shows_work(p, p->best); }
const char *judge_why_hollow(pair *p);
/* "; pin push(offset=4) or spec(id=1)", or "". */
const char *judge_inputs_to_pin(const pair *p, const assay_inputs *inputs, uint64_t taint);

/* coverage.c */
/* Whether some of these blocks of BEFORE are not among the known ones. */
bool judge_has_other_blocks(const pair *p, const uint64_t *blocks, const uint64_t *known);
void judge_find_judged_blocks(pair *p);

/* aim.c */
const uint64_t *judge_differing_blocks(pair *p);
bool judge_is_narrow(pair *p);
/* Tries so many variations of the cases that reach one of these blocks. */
void judge_vary_towards(pair *p, const uint64_t *blocks, uint32_t count, uint64_t budget);
/* The same for where the modules differ. */
void judge_aim(pair *p, uint64_t budget);

/* setups.c: finds the corpus's set-ups; judges the pair under those that an earlier one found. */
void judge_search_setups(pair *p);
void judge_retry_setups(pair *p);
/* parameters.c: whether set-ups have been found, and say what is at this place. */
bool judge_is_of_setup(const pair *p, assay_place place);
/* Whether the input may be drawn anew and leave the set-up, the dispatch and the sizes as they are.
 */
static inline bool judge_is_data(const pair *p, assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    return kind > ASSAY_PLACE_SPEC && kind != ASSAY_PLACE_BUFFER_SIZE &&
           !judge_is_of_setup(p, place);
}
/* Adds to the judgement those of a few cases that reach most between them. */
void judge_list_setups(pair *p);

/* seeds.c. The number chooses the dispatch, and for a seeded case the style. */
assay_inputs *judge_new_inputs(pair *p, assay_arena *arena, uint64_t seed, assay_input_style style,
                               uint32_t number);
assay_inputs *judge_seeded(pair *p, uint32_t number);
assay_inputs *judge_given_setup(pair *p, assay_arena *arena, uint32_t index, uint32_t number);
static inline uint32_t judge_group_size(const pair *p) {
    const uint32_t *size = judge_entry(p, BEFORE)->group_size;
    return size[0] * size[1] * size[2];
}
static inline bool judge_has_workgroups(const pair *p) {
    return judge_group_size(p) &&
           judge_entry(p, BEFORE)->public.model != SpvExecutionModelTessellationControl;
}
/* Otherwise its invocations cannot tell how many others run, and a few stand for all. */
bool judge_needs_whole_group(const pair *p);
/* How many times a lone invocation's fuel a run should get. */
uint32_t judge_waves(const pair *p);
static inline uint32_t judge_below(uint64_t *random, uint32_t limit) {
    return (assay_random(random) >> 32) * limit >> 32;
}

/* search.c */
void judge_search(pair *p);

/* repair.c */
/* Whether the input may have a part in what has this taint in this invocation. */
bool judge_may_influence(const pair *p, const assay_input *input, uint64_t taint,
                         uint32_t invocation);
/* Draws anew what made stored words undefined, in the cases that alone reached some block. */
void judge_mend_undefined(pair *p, uint64_t budget);
bool judge_is_all_defined(const assay_outcome *outcome);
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
