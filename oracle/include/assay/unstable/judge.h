/* Decides whether one module refines another, by running both on inputs that it searches for.
 *
 * A judge serves one chain of modules, such as a shader after each pass. It keeps the inputs that
 * it found, and each subject keeps its results on them, so a pass's AFTER costs nothing as the next
 * pass's BEFORE. The same calls in the same order give the same judgements. */
#ifndef ASSAY_JUDGE_H
#define ASSAY_JUDGE_H

#include <assay/unstable/interp.h>

typedef struct assay_judge assay_judge;
typedef struct assay_subject assay_subject;

/* How an application runs a shader: specialization constants, push constants, workgroup counts. */
typedef struct assay_setup {
    const assay_input *pins;
    uint32_t pin_count;
} assay_setup;

/* Zeroed, these are the defaults. */
typedef struct assay_judge_options {
    uint64_t seed;
    uint32_t effort; /* multiplies the work spent on a pair; 0 means 1 */
    bool robust;
    /* Gives up soon on a module that does not end or is never defined, as a reducer makes many. */
    bool impatient;
    /* Every run has these values. To replay a finding, pin its inputs. */
    const assay_input *pins;
    uint32_t pin_count;
    const assay_setup *setups; /* tried first, each on several sets of data */
    uint32_t setup_count;
    uint32_t min_coverage; /* the percentage of blocks that a search must judge to be conclusive */
    /* The pins replay a finding, so a run on them counts even if it leaves before any store. */
    bool replays;
} assay_judge_options;

typedef struct assay_live_output {
    uint32_t location;
    uint8_t channels; /* bit 0 is x */
} assay_live_output;

typedef struct assay_spec_default {
    uint32_t spec_id;
    uint64_t bits;
} assay_spec_default;

/* What one step promises, and what it declares to have changed. Zeroed, it is plain refinement. */
typedef struct assay_terms {
    bool exact_floats;
    bool exact_invariants; /* the bits of Invariant outputs stay the same */
    bool preserve_bindings, preserve_interface, preserve_spec_constants;

    bool only_live_outputs; /* other outputs with a location are dead */
    const assay_live_output *live_outputs;
    uint32_t live_output_count;
    bool spec_constants_frozen; /* those that AFTER lacks are never specialized */
    bool spec_defaults_changed; /* BEFORE is judged with AFTER's defaults, or with those below */
    const assay_spec_default *spec_defaults;
    uint32_t spec_default_count;
    bool descriptors_split; /* element i of an array that AFTER lacks is at its binding + i */
    bool prints_stripped;
    bool unused_outputs_removed; /* outputs that BEFORE never writes may go */
    bool samplers_combined;      /* images and samplers were joined or parted */
    bool memory_model_upgraded;
    bool precision_relaxed;
    bool buffers_bound; /* AFTER may access one that BEFORE does not */
} assay_terms;

typedef enum assay_verdict { ASSAY_REFINES, ASSAY_DIFFERS, ASSAY_INCONCLUSIVE } assay_verdict;

typedef enum assay_difference_kind {
    ASSAY_DIFFERENCE_VALUE,           /* another value, or an effect on one side only */
    ASSAY_DIFFERENCE_UNDEFINED_VALUE, /* a defined value became undefined */
    ASSAY_DIFFERENCE_UNDEFINED_BEHAVIOUR,
    ASSAY_DIFFERENCE_RACE,
    ASSAY_DIFFERENCE_NO_END,
    ASSAY_DIFFERENCE_INTERFACE /* or a guarantee that no value shows; has no place or values */
} assay_difference_kind;

typedef struct assay_side {
    const assay_raw_inst *inst; /* that wrote the value or is at fault; NULL if there is none */
    const char *text;           /* "0.5 (0x3f000000)", "undefined", "not written", or the fault */
    uint32_t bits;
} assay_side;

typedef struct assay_difference {
    assay_difference_kind kind;
    const char *entry; /* its name; NULL if the difference is the whole module's */
    uint32_t model;
    const assay_input *inputs; /* all that either side read */
    uint32_t input_count;
    assay_place place; /* of kind ASSAY_PLACE_NONE unless two values differ */
    assay_side before, after;
    const char *rule; /* names the guarantee that was lost, as "descriptor-accessed"; else NULL */
} assay_difference;

typedef struct assay_run_counts {
    uint32_t judged;
    /* Discarded, by what BEFORE did. In a `skipped` run, nothing that it wrote could be judged. */
    uint32_t undefined, raced, out_of_fuel, skipped;
    uint32_t unsupported;
} assay_run_counts;

typedef struct assay_judgement {
    assay_verdict verdict;
    const char *reason;          /* one line; NULL if it refines */
    assay_difference difference; /* if it differs */
    assay_run_counts runs;
    uint32_t block_count;      /* of BEFORE, that control flow leads to */
    const assay_id *unreached; /* the labels of those that no judged run reached */
    uint32_t unreached_count;
    /* The same for those whose work reached no word that was compared. That is not traced for a
     * sample of inputs. */
    bool is_traced;
    const assay_id *unjudged;
    uint32_t unjudged_count;
    const assay_setup *setups; /* under which runs showed the shader's work, the best first */
    uint32_t setup_count;
    assay_warnings warnings; /* rules that BEFORE itself broke on some input */
} assay_judgement;

/* The judge and its judgements live in `arena`. NULL options are the defaults. */
assay_judge *assay_judge_create(assay_arena *arena, const assay_judge_options *options);
/* From now on a pair gets this many seeded inputs in place of the search; 0 brings that back. */
void assay_judge_sample(assay_judge *judge, uint32_t inputs);
/* The subject and its results live in `arena`, which may be destroyed before the judge's, but not
 * rewound while the subject is in use. The binary's ids must have been checked. */
assay_subject *assay_subject_prepare(assay_judge *judge, assay_arena *arena,
                                     const assay_binary *binary);
/* NULL terms are zeroed ones. */
assay_judgement assay_judge_pair(assay_judge *judge, assay_subject *before, assay_subject *after,
                                 const assay_terms *terms);
/* Judges the subject against itself run with the hooks: `access` hears of each access of the runs
 * that are defined, and junk in `dead_channels` that changes a result is a difference. */
assay_judgement assay_judge_hooks(assay_judge *judge, assay_subject *subject,
                                  const assay_hooks *hooks, const assay_terms *terms);

/* "value", "undefined-value", "undefined-behaviour", "race", "no-end" or "interface". */
const char *assay_difference_name(assay_difference_kind kind);

#endif
