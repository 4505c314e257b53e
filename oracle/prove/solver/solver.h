/* Z3, opened at run time and spoken to in SMT-LIB. Its work is counted in its own units, never in
 * time, so its answers do not depend on the host's speed. */
#ifndef ASSAY_PROVE_SOLVER_H
#define ASSAY_PROVE_SOLVER_H

#include "../graph/graph.h"

#include <assay/unstable/inputs.h>

typedef struct solver {
    assay_arena *arena;
    struct z3 *z3;     /* NULL until the first question */
    int64_t budget;    /* for all questions together */
    uint64_t limit;    /* for one question that is to prove something */
    assay_map answers; /* by the hash of a question's text: 1 + an index in `known` */
    ASSAY_VEC(struct answer) known;
    unsigned exhaustive_bits;
    bool tried_every_input;
    bool gave_up; /* on some question, for want of budget */
} solver;

typedef struct solver_query {
    term condition;
    /* Pairs of conditions that never hold together. Those that bear on the question are used. */
    const term *excluded;
    uint32_t excluded_count;
    /* A term with both marks is common to the two sides, so what lies below it seldom matters. */
    uint32_t marks[2];
    bool is_ieee; /* float arithmetic rounds to nearest; else it is any function */
} solver_query;

typedef ASSAY_VEC(assay_input) solver_inputs;

/* ---- questions.c ---- */

bool prove_solver_refutes(solver *s, graph *g, assay_arena *scratch, const solver_query *query);
/* Inputs on which the condition may hold, in the solver's arena. They are only a guess, since the
 * solver takes what is opaque to be anything. */
bool prove_solver_satisfies(solver *s, graph *g, assay_arena *scratch, const solver_query *query,
                            solver_inputs *inputs);

/* ---- formula.c ---- */

typedef struct formula {
    assay_text text;
    assay_words variables; /* the terms that it leaves free */
    assay_map numbers;     /* by term: n, where its name is tn */
    uint64_t gates;        /* about how large it is as a circuit */
    bool has_floats, is_cut;
} formula;

enum { FORMULA_WHOLE = 1 << 20 };
/* Goes `depth` terms into what is common to the two sides. Where it seeks inputs, it takes every
 * hazard to be absent. The text is empty if it would be too large. */
formula prove_write_formula(graph *g, assay_arena *arena, const solver_query *query, uint32_t depth,
                            bool seeks_inputs);

/* ---- exhaustive.c ---- */

/* Whether the condition holds on no input. False if there are over 2^most_bits. Unless `is_whole`,
 * the inputs are the terms that the two sides share. */
bool prove_by_every_input(graph *g, assay_arena *arena, const solver_query *query,
                          unsigned most_bits, bool is_whole);

/* ---- z3.c ---- */

/* NULL if the library is there, or else what to do about it. */
const char *prove_solver_missing(void);
/* Runs the commands in a scope of their own, and charges the budget. The reply is in `arena`.
 */
const char *prove_solver_run(solver *s, assay_arena *arena, const char *commands);
void prove_solver_close(solver *s);

#endif
