/* The state of one search for set-ups.
 *
 * A feature is a block, a loop's making two trips or three, or work by a workgroup that is not the
 * first on an axis. An attempt is one run under one set-up. An episode is a series of attempts that
 * takes one feature as its target. */
#ifndef ASSAY_SEARCH_SEARCHER_H
#define ASSAY_SEARCH_SEARCHER_H

#include "setup.h"

enum {
    FEATURES_OF_BLOCK = 3, /* it ran; it led back to a header twice for each entry; three times */
    AXES = 3,
    MOST_FUEL = 2000000 /* of an attempt: a tenth of a second */
};

typedef struct attempt {
    setup setup;
    run_result run;
    uint64_t *features;
    uint32_t feature_count;
    bool shows_work, runs_away;
    double merit;
    uint64_t cause;    /* the taint of what kept it from showing work */
    uint32_t episodes; /* that started from it */
} attempt;

typedef struct feature {
    attempt *best;
    uint32_t shown;    /* by so many runs that showed work */
    uint32_t episodes; /* that had it as their target */
} feature;

typedef struct searcher {
    pair *p;
    const flow *flow;
    changer changer;
    assay_arena *turns[2], *kept; /* the present attempt and the next take turns */
    assay_mark empty[2];
    const uint64_t *differing;
    feature *features;
    assay_map tried;
    assay_map experience; /* by obstacle, parameter and direction: changes that helped, and all */
    const uint64_t *sizing;
    float *worths; /* by block: of the best that lies behind it */
    uint32_t feature_count;
    uint32_t attempts, last_progress, long_runs, worked, shown_blocks;
    uint64_t fuel, start, spent_at_progress, spent_in_vain;
} searcher;

typedef struct target {
    uint32_t feature;
    uint32_t guard, edge; /* the block whose branch decides it, or its own */
    attempt *start;
} target;

static inline uint32_t of_block(uint32_t block) { return block * FEATURES_OF_BLOCK; }
static inline uint32_t of_axis(const flow *f, uint32_t axis) { return of_block(f->count) + axis; }

/* attempts.c. The result lives until the next attempt in the same turn. */
const attempt *judge_attempt(searcher *s, const setup *next, unsigned turn, uint64_t fuel);
uint64_t judge_taint_of_loop(const searcher *s, const interp_visit *visits, uint32_t latch);
/* Where an invocation's index has a part, so has the workgroup's size. */
uint64_t judge_with_group_size(const searcher *s, uint64_t taint);

/* episodes.c. Starts afresh where the target has no start. */
void judge_run_episode(searcher *s, target t);

/* setups.c */
bool judge_may_go_on(const searcher *s);

#endif
