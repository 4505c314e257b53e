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

bool judge_has_other_blocks(const pair *p, const uint64_t *blocks, const uint64_t *known) {
    for (uint32_t i = 0; i <= judge_program(p, BEFORE)->labels.count / 64; i++)
        if (blocks[i] & ~known[i]) return true;
    return false;
}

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

static void trace_from(pair *p, uint32_t first) {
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
        for (uint32_t i = first; i < p->judged_cases.count; i++) {
            const judged_case *judged = &p->judged_cases.items[i];
            bool is_essential = p->corpus->cases.items[judged->index].is_essential;
            bool is_all_compared =
                !judged->excused && judge_is_all_defined(&judged->before->outcome);
            if (rank == (is_all_compared ? !is_essential : RANKS - 1)) trace_case(&t, judged);
        }
    }
}

/* Where much was reached in vain, as behind a clamp that always saturated, other data may show it.
 */
void judge_find_judged_blocks(pair *p) {
    enum {
        MUCH = 4,
        ROUNDS = 3,
        RUNS = 8,
        ROUND_BUDGET = 100000
    }; /* one block in so many is much */
    uint32_t count = judge_flow(p, BEFORE)->count;
    uint64_t *in_vain = assay_bits_create(p->scratch, count);
    trace_from(p, 0);
    for (uint32_t round = 0;
         round < ROUNDS && !p->over && !p->judge->options.impatient && !p->judge->options.replays;
         round++) {
        uint32_t known = p->judged_cases.count, lacking = 0;
        for (uint32_t i = 0; i <= count / 64; i++) {
            in_vain[i] = p->reached[i] & ~p->judged_blocks[i];
            lacking += __builtin_popcountll(in_vain[i]);
        }
        if (lacking <= count / MUCH + 1) return;
        judge_vary_towards(p, in_vain, RUNS, (uint64_t)ROUND_BUDGET * p->judge->options.effort);
        trace_from(p, known);
    }
}
