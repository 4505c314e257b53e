/* Drives an optimizer, ours or another, and audits and judges what it does. Bad input and bad usage
 * go to assay_fail; a fault of the optimizer is a finding. Results live in the given arena. */
#ifndef ASSAY_CHECKER_H
#define ASSAY_CHECKER_H

#include <assay/unstable/judge.h>
#include <assay/unstable/pipeline.h>
#include <assay/unstable/process.h>

typedef enum assay_proofs {
    ASSAY_PROOFS_WHERE_EASY, /* without the solver; what is not proved is run */
    ASSAY_PROOFS_REQUIRED,   /* with it; what is neither proved nor a finding is inconclusive */
    ASSAY_PROOFS_NONE
} assay_proofs;

/* What to check. Read-only once built, so threads may share one. */
typedef struct assay_plan {
    /* Set both through assay_plan_set_flags: a finding stores the flags. */
    assay_strings flags;
    const assay_pipeline *pipeline;
    ASSAY_VEC(const assay_pass *) extra_passes; /* that flags may name */
    /* The words of another optimizer's command, with {in} and {out}. The flags then run no pass,
     * and only say what the command promises or changes, as its own flags do. */
    assay_strings with;

    assay_judge_options judge;
    /* For a fuzzer's many modules: so many seeded inputs in place of the search, unless 0. */
    uint32_t inputs_per_step, inputs_end_to_end;
    uint32_t timeout; /* seconds for a command, or a guarded pass; 0 is the default */
    bool limits_rewrites;
    uint64_t rewrite_limit;
    bool keeps_steps;            /* the module after each step, for a report */
    struct assay_device *device; /* unless NULL, its driver is the subject, and no optimizer */
    assay_proofs proofs;
    bool searches_if_proved; /* the input against the output, as for its set-ups */
    /* For a fuzzer: a proved step is not run, and a hard proof gives way to runs. Vulkan's rules,
     * and def-use after our own passes, wait for the end; a finding is checked again in full. */
    bool is_hurried;
} assay_plan;

enum { ASSAY_DEFAULT_TIMEOUT = 30, ASSAY_LONGEST_TIMEOUT = 1000000, ASSAY_MOST_EFFORT = 100000 };

/* Builds the pipeline anew in `arena`. Each flag is one word. */
void assay_plan_set_flags(assay_arena *arena, assay_plan *plan, const char *const *flags,
                          size_t count);
/* Splits it with assay_split_words. Demands {in} and {out}. */
void assay_plan_set_command(assay_arena *arena, assay_plan *plan, const char *command);

/* "buffer(set=0,binding=1,offset=4) = 0xfffffffd int". The parser also takes decimal integers,
 * floats, true and false, needs no type, and fails with ASSAY_BAD_USAGE. */
const char *assay_pin_text(assay_arena *arena, const assay_input *input);
assay_input assay_pin_parse(assay_arena *arena, const char *text);

typedef enum assay_finding_kind {
    ASSAY_FINDING_DIFFERENCE,
    ASSAY_FINDING_INVARIANT, /* of the IR, after a pass */
    ASSAY_FINDING_INVALID_OUTPUT,
    ASSAY_FINDING_CRASH,
    ASSAY_FINDING_HANG,
    ASSAY_FINDING_FAILURE /* a command's exit status was not 0 */
} assay_finding_kind;

/* One instruction as it was and as it is. */
typedef struct assay_excerpt {
    const char *before, *after; /* either may be NULL */
    const char *before_value, *after_value;
    uint32_t opcode; /* BEFORE's, where there are values */
} assay_excerpt;

typedef struct assay_finding {
    assay_finding_kind kind;
    const char *pass;    /* NULL for a command, a pair, or a fault of the pipeline as a whole */
    const char *flag;    /* that runs this pass alone, or a command's first faulty one */
    uint32_t step;       /* counts the steps run, from 1; 0 without a pass */
    const char *detail;  /* the invariant, signal or exit status; else "" */
    const char *message; /* one line */
    const assay_binary *before, *after;       /* around the fault; `after` may be NULL */
    assay_difference difference;              /* for that kind */
    uint64_t rewrites_before, rewrites_after; /* the module's count around the step */

    /* From assay_blame, where it could tell. */
    const char *rewrite;
    uint64_t rewrite_number; /* the lowest rewrite limit that shows the fault */
    assay_strings with;      /* the command with the fewest flags that show it */
    ASSAY_VEC(assay_excerpt) edits;
    assay_excerpt first_value; /* the first result that differs */
    const char *source;        /* "shader.frag:12" */
    const char *culprit;       /* of another optimizer: the operation that it rewrote wrongly */
    const char *device;        /* whose driver is at fault, with its version; or NULL */
    bool was_proved;           /* so the prover or the interpreter is wrong too */
} assay_finding;

typedef struct assay_checked_step {
    const char *pass, *flag;
    uint32_t number;
    uint32_t instructions, words; /* after it */
    assay_verdict verdict;
    const assay_binary *after; /* if the plan keeps steps */
    bool proved, as_reals;
} assay_checked_step;

typedef struct assay_check_result {
    assay_verdict verdict;  /* ASSAY_DIFFERS for every kind of finding */
    const char *reason;     /* if inconclusive */
    assay_finding *finding; /* the first, or NULL */
    bool is_pair;           /* two given modules, and no optimizer */
    const assay_binary *input;
    const assay_binary *output;          /* NULL after a finding */
    ASSAY_VEC(assay_checked_step) steps; /* those that changed the module */
    assay_judgement
        overall; /* of the input against the output, or the one that found a difference */
    assay_warnings warnings; /* rules that the input itself breaks */
    bool proved;             /* for all inputs, at every step */
    bool as_reals;           /* some proof shows floats equal only as real expressions */
    const char *unproved;    /* the first step that was not, and why; NULL if no proof was tried */
} assay_check_result;

/* The input's ids must have been checked; it is verified here. */
assay_check_result assay_check(assay_arena *arena, const assay_plan *plan,
                               const assay_binary *input);
/* Both must be verified. The plan's flags say what AFTER promises or changes. */
assay_check_result assay_check_pair(assay_arena *arena, const assay_plan *plan,
                                    const assay_binary *before, const assay_binary *after);
/* Narrows the result's finding to one rewrite or the fewest flags, and finds the first value that
 * differs. Costs a few checks. */
void assay_blame(assay_arena *arena, const assay_plan *plan, assay_check_result *result);
/* The plan's options, then one flag for each step that changed the module, up to any finding. It is
 * a start for shrinking the list: test it before trusting it, as -Os has no such spelling. */
assay_strings assay_flags_of_steps(assay_arena *arena, const assay_plan *plan,
                                   const assay_check_result *result);
/* The ASSAY_VERIFY_... that inputs must pass under this plan. */
unsigned assay_plan_verify_flags(const assay_plan *plan);

/* "proved", or how many steps were and why the first of the others was not. NULL after a finding,
 * or if no proof was tried. */
const char *assay_proof_text(assay_arena *arena, const assay_check_result *result);

/* "value", "race" and the other differences; "invariant", "invalid-output", "crash", "hang" or
 * "failure". */
const char *assay_finding_name(const assay_finding *finding);
/* The same kind, pass and detail: what a reduction must keep. */
bool assay_same_finding(const assay_finding *a, const assay_finding *b);
/* A headline such as "wrong result after pass 'simplify' (step 3)", then indented lines. */
const char *assay_finding_text(assay_arena *arena, const assay_finding *finding);

#endif
