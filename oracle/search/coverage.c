/* Which blocks were judged. Reaching one is not enough: what it computed, stored or decided must
 * have reached a word that was compared. */
#include "search.h"

enum {
    MARKS = 64, /* blocks that one run can trace, a bit of its taints for each */
    RANKS = 3,
    MOST_TRACES = 3, /* of one block in each rank of cases, whose work may well be dead */
    SPARE_RUNS = 3   /* for each essential case, beyond those that trace each block once */
};

typedef struct tracer {
    pair *p;
    const flow *flow;
    uint8_t *traces; /* by block */
    uint64_t *marks;
    uint64_t spent, budget;
} tracer;

static void trace(tracer *t, const judged_case *judged, const uint32_t *blocks, uint32_t count) {
    pair *p = t->p;
    test_case w = p->corpus->cases.items[judged->index];
    for (uint32_t i = 0; i < count; i++) t->marks[blocks[i]] = 1ull << i;
    assay_mark mark = assay_arena_mark(p->scratch);
    run_result run =
        judge_run(p, BEFORE, p->scratch, w.inputs, w.fuel,
                  (interp_options){.tracing = &(interp_tracing){t->marks, t->flow->joins}});
    uint64_t compared = 0;
    for (uint32_t i = 0; run.outcome.value_count == judged->before->outcome.value_count &&
                         i < run.outcome.value_count;
         i++) {
        const assay_value *value = &run.outcome.values[i];
        if (value->undefined != 15 && judge_counts(p, value->place) &&
            !(judged->excused && assay_bit(judged->excused, i)))
            compared |= run.report.taints[i];
    }
    assay_arena_rewind(p->scratch, mark);
    t->spent += run.report.cost;
    for (uint32_t i = 0; i < count; i++) {
        t->marks[blocks[i]] = 0;
        t->traces[blocks[i]]++;
        if (compared >> i & 1) assay_bit_set(p->judged_blocks, blocks[i]);
    }
}

static void trace_case(tracer *t, const judged_case *judged) {
    uint32_t waiting[MARKS], count = 0;
    for (uint32_t block = 0; block < t->flow->count; block++) {
        if (!assay_bit(judged->before->outcome.blocks, block)) continue;
        if (!t->flow->blocks[block].has_work) assay_bit_set(t->p->judged_blocks, block);
        if (assay_bit(t->p->judged_blocks, block) || t->traces[block] >= MOST_TRACES ||
            judged->verdict == RUN_IDLE || t->spent > t->budget)
            continue;
        waiting[count++] = block;
        if (count < MARKS) continue;
        trace(t, judged, waiting, count);
        count = 0;
    }
    if (count) trace(t, judged, waiting, count);
}

void judge_find_judged_blocks(pair *p) {
    const flow *f = judge_flow(p, BEFORE);
    tracer t = {p, f, ASSAY_NEW_ARRAY(p->scratch, uint8_t, f->count),
                ASSAY_NEW_ARRAY(p->scratch, uint64_t, f->count)};
    assay_foreach (judged_case, judged, &p->judged_cases)
        if (p->corpus->cases.items[judged->index].is_essential)
            t.budget += judged->before->report.cost * (SPARE_RUNS + f->count / MARKS);
    /* Those that reached something new need the fewest runs, and a word that was not compared may
     * hide any work. */
    for (unsigned rank = 0; rank < RANKS; rank++) {
        memset(t.traces, 0, f->count);
        assay_foreach (judged_case, judged, &p->judged_cases) {
            bool is_essential = p->corpus->cases.items[judged->index].is_essential;
            bool is_all_compared =
                !judged->excused && judge_is_all_defined(&judged->before->outcome);
            if (rank == (is_all_compared ? !is_essential : RANKS - 1)) trace_case(&t, judged);
        }
    }
}
