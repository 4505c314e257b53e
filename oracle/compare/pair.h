/* What the parts of the judge share. A test case is one set of inputs, a run result what one module
 * does on it, and a pair the judging of one entry point of two modules. */
#ifndef ASSAY_COMPARE_PAIR_H
#define ASSAY_COMPARE_PAIR_H

#include "run/run.h"
#include <assay/unstable/judge.h>

typedef struct test_case {
    assay_inputs *inputs;
    uint64_t fuel;
    uint64_t cost;     /* of its first run */
    bool is_essential; /* it had something first, so every pair replays it */
} test_case;

/* The cases in which an entry point was found to be defined. */
typedef struct corpus {
    ASSAY_VEC(test_case) cases;
    uint32_t seed_count, sample_count, races, long_runs;
    uint64_t fuel, random; /* fuel is what a new test case gets */
    assay_map attempted;   /* goals, by what was compared, so that no later pair tries them again */
    const struct parameters *parameters;
    ASSAY_VEC(struct setup *) setups, best_setups; /* a sample of those that work; a cover */
    uint64_t setup_cost;                           /* of the costliest in that */
    bool has_tried_given;
} corpus;

typedef struct run_result {
    assay_outcome outcome;
    interp_report report;
} run_result;

struct assay_judge {
    assay_arena *arena;
    assay_judge_options options;
    uint32_t sample_size;
    bool in_step;
    ASSAY_VEC(corpus *) corpora;
    assay_map corpus_by_name;
    assay_words integers, floats; /* the constants of the pair in hand */
};

struct assay_subject {
    assay_arena *arena;
    assay_program *program;
    assay_map runs; /* by entry and test case */
    const struct flow *flow;
};

typedef struct side {
    assay_subject *subject;
    uint32_t entry;
    const interp_view *view;
    interp_variant variant;
    assay_map seen; /* by comparison: the relations that it has had, and the attempts at others */
} side;

enum { BEFORE, AFTER };

/* To make a comparison that a run made come out another way. */
typedef struct goal {
    const interp_comparison *comparison;
    const assay_inputs *inputs;
    uint32_t position; /* of the comparison in its log */
    uint8_t side, relation;
    bool closer;  /* than any run before it came */
    bool escapes; /* the run never ended, so every invocation must meet the goal */
    bool follows; /* the run had something that only solving had reached, so more may hang on it */
    uint32_t boundaries; /* a digest of the earlier comparisons that stood at theirs */
} goal;

typedef struct goal_queue {
    ASSAY_VEC(goal) goals;
    uint32_t next;
} goal_queue;

typedef enum run_verdict {
    RUN_SKIPPED,
    /* The runs agree: on having no effect; on events or atomics alone; on what a store wrote. */
    RUN_IDLE,
    RUN_ACTED,
    RUN_STORED,
    RUN_DIFFERS
} run_verdict;

/* A case of the corpus on which the pair agreed. */
typedef struct judged_case {
    uint32_t index;
    run_verdict verdict;
    const run_result *before;
    const uint64_t *excused; /* unless NULL, a bit for each of BEFORE's values that was in doubt */
} judged_case;

typedef struct pair {
    assay_judge *judge;
    const assay_terms *terms;
    assay_arena *scratch;
    assay_judgement *judgement;
    corpus *corpus;
    side sides[2];
    /* Of BEFORE's blocks, those that judged runs reached, that they judged, where the modules
     * differ, and that the discarded run which got furthest reached. */
    uint64_t *reached, *judged_blocks, *differing, *stopped_blocks;
    uint32_t differences, stopped_count;
    ASSAY_VEC(judged_case) judged_cases;
    const uint64_t *excused; /* of the last comparison */
    run_verdict best, needed;
    uint32_t discoveries; /* runs that reached a block first */
    uint64_t spent;
    uint32_t attempts, noted, judged, precision_checks;
    assay_value unseen; /* of the last comparison; see `mismatches` */
    uint32_t unseen_checks;
    uint32_t shifted_addresses;
    struct relaxed_check *relaxed_check;
    bool solving;
    bool fine_derivatives; /* for BEFORE, while that choice is tried */
    bool over;             /* there is a finding, or something is unsupported */
    const char *discarded_for;
    goal_queue goals, spare_goals;
} pair;

static inline const assay_program *judge_program(const pair *p, unsigned which) {
    return p->sides[which].subject->program;
}
static inline const interp_entry *judge_entry(const pair *p, unsigned which) {
    return &judge_program(p, which)->entries.items[p->sides[which].entry];
}

/* runs.c */
run_result judge_run(pair *p, unsigned which, assay_arena *arena, assay_inputs *inputs,
                     uint64_t fuel, interp_options options);
static inline uint64_t judge_fuel_used(const run_result *t) {
    return t->outcome.steps + t->report.cost / COST_OF_STEP;
}
uint64_t judge_fuel_for_after(const pair *p, const run_result *before);

/* words.c: false of what the terms declare to be dead. */
bool judge_counts(const pair *p, assay_place place);
bool judge_is_pinned(const pair *p, assay_place place);

/* compare.c */
/* BEFORE has run to its end. Fills in the judgement's difference and reason if it differs. */
run_verdict judge_compare(pair *p, test_case w, const run_result *before, const run_result *after);

/* precision.c: whether AFTER lets a value stray that NoContraction held still in BEFORE. */
bool judge_lost_precision(pair *p, test_case w, const run_result *before, const run_result *after);

/* guarantees.c, relaxed.c and declarations.c. Each reports what it finds. The runs agree in value.
 */
bool judge_lost_guarantee(pair *p, test_case w, const run_result *before, const run_result *after);
bool judge_lowered_precision(pair *p, test_case w, const run_result *before);
bool judge_lost_declaration(pair *p);

/* report.c. Each makes the verdict ASSAY_DIFFERS. */
void judge_report_fault(pair *p, const assay_inputs *inputs, const assay_outcome *after);
void judge_report_value(pair *p, const assay_inputs *inputs, const assay_value *before,
                        const assay_value *after);
/* The inputs and AFTER's instruction may be NULL. */
void judge_report_guarantee(pair *p, const char *rule, const assay_inputs *inputs,
                            const assay_raw_inst *inst, const char *reason);
/* `entry` may be NULL. */
void judge_report_interface(assay_arena *arena, assay_judgement *judgement,
                            const assay_program_entry *entry, const char *reason);
const char *judge_fault_text(const pair *p, unsigned which, const assay_outcome *outcome);

/* interface.c. Each returns what changed, or NULL. */
const char *judge_module_interface(assay_arena *arena, assay_arena *scratch,
                                   const assay_program *before, const assay_program *after,
                                   const assay_terms *terms);
const char *judge_entry_interface(const pair *p);
/* NULL if the terms ask for no other view. */
const interp_view *judge_view(assay_arena *arena, const assay_program *before,
                              const assay_program *after, const assay_terms *terms, unsigned which);

#define NOT_WRITTEN UINT32_MAX /* as the `inst` of a value */

#endif
