/* A program's blocks as a graph, calls included. They are numbered in the order of the code, in
 * which only a loop's back edge leads to an earlier block of the same function. */
#ifndef ASSAY_SEARCH_FLOW_H
#define ASSAY_SEARCH_FLOW_H

#include "compare/pair.h"

typedef struct flow_block {
    uint32_t start;                 /* its first operation */
    uint32_t first_inst, last_inst; /* its label and its terminator */
    uint32_t first_edge;
    uint32_t call_count, edge_count; /* calls come first; of a switch, the default is next */
    uint32_t header;                 /* 1 + the block to which it leads back, or 0 */
    uint8_t effect;                  /* the run_verdict that comparing its effects would give */
    bool has_work;                   /* it computes, stores or decides something */
} flow_block;

typedef struct flow {
    uint32_t count;
    flow_block *blocks;
    uint32_t *edges;
    uint32_t *joins;    /* by block: the first that every way from it passes, or UINT32_MAX */
    uint32_t *block_of; /* by instruction: 1 + its block, or 0 */
} flow;

const flow *judge_flow(const pair *p, unsigned which);
/* A bit for each block that the side's entry point can lead to. */
uint64_t *judge_entry_blocks(const pair *p, unsigned which);

static inline const uint32_t *flow_edges(const flow *f, uint32_t block) {
    return f->edges + f->blocks[block].first_edge;
}
static inline bool flow_decides(const flow *f, uint32_t block) {
    return f->blocks[block].edge_count > f->blocks[block].call_count + 1;
}

#endif
