/* All that one invocation of an entry point does, as terms. */
#ifndef ASSAY_PROVE_SUMMARY_H
#define ASSAY_PROVE_SUMMARY_H

#include "../graph/graph.h"

/* A scalar of an output or of a function's result. */
typedef struct output {
    term name;
    scalar initial, final;
    bool is_invariant;
} output;

/* Behaviour is undefined, or a guarantee is broken, if both conditions hold. */
typedef struct fault {
    term path, condition;
    uint32_t loop;    /* the innermost one around it, or 0 */
    uint16_t opcode;  /* of the instruction */
    bool is_repeated; /* a loop's first trip, which the faults of all its trips also cover */
} fault;

/* Each half of `at_start` is a TERM_CARRIED, unless no trip changes it. */
typedef struct carried {
    scalar at_start, initial, next;
    enum { CARRIES_WORLD, CARRIES_EPOCH, CARRIES_VARIABLE } kind;
} carried;

typedef struct loop {
    term entered, repeats;
    uint32_t parent;
    uint32_t faults_end; /* faults from this one on come after the loop */
    assay_id header;
    ASSAY_VEC(carried) values; /* slots 2i + 1 and 2i + 2 are the halves of value i */
} loop;

typedef struct summary {
    const char *name;
    uint32_t model;
    term interface; /* its modes, and what the pipeline takes from its declarations */
    term ends;      /* it does not reach OpUnreachable */
    term returns;   /* nor is it discarded, so that its outputs count */
    term memory;    /* at the end, with every effect */
    bool has_invariants_in_memory;
    ASSAY_VEC(output) outputs;
    ASSAY_VEC(fault) faults;
    ASSAY_VEC(loop) loops; /* loop n is at n - 1; they are in the order of their starts */
} summary;

typedef ASSAY_VEC(summary) summaries;

/* Which counted loops to execute trip by trip. The others are summarized. */
typedef struct unrolling {
    enum { UNROLL_NONE, UNROLL_UNMATCHED, UNROLL_ALL } which;
    const assay_binary *other; /* an unmatched loop's header heads none in this module */
} unrolling;

/* One summary for each entry point and exported function, in the graph's arena. Gives up on what
 * it cannot model. */
summaries prove_summarize(graph *g, assay_arena *scratch, const assay_binary *binary,
                          unrolling unroll);

#endif
