/* Decides whether one summary refines another. AFTER's terms are rewritten, from the inputs upward,
 * into BEFORE's wherever the two can be shown equal; what is left is compared from the top down,
 * under the condition that it matters. Every function here may fail to see that something holds,
 * and none may claim what does not. */
#ifndef ASSAY_PROVE_COMPARISON_H
#define ASSAY_PROVE_COMPARISON_H

#include "../execute/summary.h"
#include "../solver/solver.h"

enum { BEFORE, AFTER };
/* A claim's scope is the loop of BEFORE on any of whose trips it must hold, or 0. A claim that must
 * hold on any trip of every loop has this one. */
#define ANY_SCOPE UINT32_MAX

/* A carried value that something observable depends on. */
typedef struct tracked {
    const carried *value;
    unsigned side;
    uint32_t loop;   /* BEFORE's number for it */
    uint32_t leader; /* the first that it is taken to equal */
    term step;       /* if each trip adds this, which no trip changes; else NO_TERM */
} tracked;

/* One of AFTER's carried conditions for being undefined, and those of BEFORE's that it is taken to
 * imply; NULL stands for false. */
typedef struct implication {
    const carried *value;
    uint32_t loop;
    ASSAY_VEC(const carried *) implied;
} implication;

typedef struct side {
    struct comparison *c;
    const summary *summary;
    term_rewriter rewriter;
    assay_map
        carried; /* by term: 1 + an index in `values` or, if it is undefinedness, `implications` */
    assay_words roots;
} side;

typedef struct comparison {
    graph *g;
    assay_arena *arena;
    solver *solver; /* may be NULL */
    bool allows_reals;
    bool only_invariants;
    side sides[2];

    uint32_t *partners; /* by the number of AFTER's loop: BEFORE's */
    ASSAY_VEC(tracked) values;
    ASSAY_VEC(implication) implications;

    /* For one set of beliefs about the loops. */
    bool merges;
    uint32_t marks[2];   /* of the terms of each side, before any are merged */
    assay_words terms;   /* all of BEFORE's */
    assay_words orphans; /* BEFORE's terms that AFTER lacks, oldest first */
    const fault *faults; /* see prove_faults_of_before */
    assay_map answers;
    assay_map assumptions; /* by condition: 1 + an index in `rewriters` */
    ASSAY_VEC(term_rewriter *) rewriters;

    /* For one claim. */
    uint32_t scope, depth, splits;
    uint32_t goal_depth; /* that at which an observable scalar is being compared */
    int64_t fuel;
    bool solver_waits; /* a caller will ask it about more */

    bool used_reals, used_solver;
    uint32_t roundings; /* grows whenever an answer rests on two constants that are only close */
    const char *failure;
    assay_words doubts; /* conditions under which AFTER may be wrong */
} comparison;

static inline bool prove_is_of(const comparison *c, term t, unsigned which) {
    return term_at(c->g, t)->marks[which] == c->marks[which];
}

static inline bool prove_is_shared(const comparison *c, term t) {
    return prove_is_of(c, t, BEFORE) && prove_is_of(c, t, AFTER);
}

/* ---- refinement.c ---- */

/* Sets `failure` if it returns false. */
bool prove_refinement(comparison *c);

/* ---- sweep.c ---- */

/* Forgets all images. Without `merges`, they only name carried values and loosen floats. */
void prove_start_sweep(comparison *c, bool merges);
term prove_image(comparison *c, unsigned which, term t);
/* Gives the next claim its scope and its share of work. */
void prove_start_claim(comparison *c, uint32_t scope);

/* ---- match_loops.c ---- */

bool prove_pair_loops(comparison *c);
/* Settles which carried values are equal, and leaves a sweep under way that knows it. */
void prove_match_values(comparison *c);
term prove_image_of_carried(comparison *c, unsigned which, term t);
/* Whether, in the claim's scope, BEFORE's loop has run to its last trip. */
bool prove_loop_has_ended(const comparison *c, uint32_t number);

/* ---- equal.c ---- */

/* Whether AFTER's `b` is BEFORE's `a` wherever `given` holds. */
bool prove_same(comparison *c, term a, term b, term given);
bool prove_same_operation(const term_node *a, const term_node *b);
/* Of a comparison of floats that may be taken as reals: the difference of its sides. Else NO_TERM.
 */
term prove_margin(comparison *c, const term_node *node);
bool prove_congruent(comparison *c, term a, term b, term given);
/* The term with what the condition decides taken out. */
term prove_assuming(comparison *c, term t, term given);
/* The samples, as bits, that satisfy the condition and are possible in the claim's scope. */
unsigned prove_samples_where(comparison *c, term condition, term about);
bool prove_samples_agree(comparison *c, term a, term b, unsigned samples);

/* The terms, newest first, that lie between two and what they share. */
typedef struct region {
    assay_words own, shared;
} region;
region prove_region(comparison *c, term a, term b, bool (*enters)(const term_node *node));

/* ---- impossible.c ---- */

bool prove_impossible(comparison *c, term condition);
bool prove_ask_solver(comparison *c, term condition);
/* That the two differ in more than the bits of a NaN that arithmetic made. */
term prove_difference(comparison *c, term a, term b);

/* ---- stores.c, reals.c, faults.c ---- */

/* Whether `b` is defined and the same wherever `a` is defined. */
bool prove_refines_scalar(comparison *c, scalar a, scalar b, term given);
bool prove_same_stores(comparison *c, term a, term b, term given);
bool prove_is_real_expression(const term_node *node);
bool prove_same_reals(comparison *c, term a, term b, term given);
bool prove_no_new_faults(comparison *c);
/* Those that may be taken never to happen, as images. */
const fault *prove_faults_of_before(comparison *c);
/* How many of BEFORE's faults, from the first, could happen along with a claim of this scope. */
uint32_t prove_faults_in_scope(const comparison *c, uint32_t scope);

static inline void prove_doubt(comparison *c, term condition) {
    assay_push(c->arena, &c->doubts, condition);
}

#endif
