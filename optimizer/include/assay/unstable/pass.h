/* All that a pass needs. A pass is one file under optimizer/passes that defines
 *     const assay_pass assay_pass_NAME = {...};
 * The build finds it, and its name becomes a flag. */
#ifndef ASSAY_PASS_H
#define ASSAY_PASS_H

#include <assay/unstable/analysis.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>

/* The layouts of blocks that an output may have. */
enum {
    ASSAY_INPUT_LAYOUT, /* the strictest of Vulkan's that the input meets */
    ASSAY_SCALAR_LAYOUT,
    ASSAY_ANY_LAYOUT
};

typedef struct assay_options {
    bool exact_floats;
    bool prefer_size; /* -Os */
    bool preserve_bindings, preserve_interface, preserve_spec_constants;
    bool before_legalization; /* the input may be HLSL that is not yet legal */
    bool skip_validation, validate_after_all;
    uint32_t max_id_bound;      /* 0: the universal limit */
    uint32_t peeling_threshold; /* for a --loop-peeling without its own; 0: the default */
    uint32_t target_version;    /* of --target-env, as in a module's header; 0 if not given */
    /* The channels (bit 0 is x) of an output location that the next stage reads. NULL: all. */
    unsigned (*live_output)(void *user, uint32_t location);
    void *live_output_user;
    assay_rewrite_listener listener;
    uint32_t block_layout; /* ASSAY_..._LAYOUT */
} assay_options;

/* How a step changed the meaning on purpose. The oracle judges it under these. */
enum {
    ASSAY_CHANGED_FLOATS = 1 << 0,         /* used what Vulkan allows; else compared by bits */
    ASSAY_CHANGED_SPEC_FROZEN = 1 << 1,    /* those that are gone keep their defaults */
    ASSAY_CHANGED_SPEC_DEFAULTS = 1 << 2,  /* those that remain have new defaults */
    ASSAY_CHANGED_LIVE_OUTPUTS = 1 << 3,   /* only the options' live outputs count */
    ASSAY_CHANGED_UNUSED_OUTPUTS = 1 << 4, /* outputs that are never written may go */
    ASSAY_CHANGED_DESCRIPTORS = 1 << 5,    /* arrays became consecutive bindings */
    ASSAY_CHANGED_SAMPLERS = 1 << 6,       /* images and samplers were combined */
    ASSAY_CHANGED_PRINTS = 1 << 7,         /* debug prints are gone */
    ASSAY_CHANGED_MEMORY_MODEL = 1 << 8,
    ASSAY_CHANGED_PRECISION = 1 << 9, /* RelaxedPrecision was added or acted on */
    ASSAY_CHANGED_LAYOUT = 1 << 10,   /* only sets, bindings, offsets or execution modes differ */
    ASSAY_CHANGED_BUFFERS_NEEDED = 1 << 11 /* one that is pointed into must be bound */
};

/* One run of one pass. */
typedef struct assay_run {
    assay_module *module;
    assay_arena *scratch; /* emptied after each call of the pass */
    const assay_options *options;
    const void *argument; /* from `parse`; NULL if the pass has none */
    unsigned changed;     /* ASSAY_CHANGED_..., set by the pass */
} assay_run;

enum {
    ASSAY_PASS_IDEMPOTENT = 1,     /* a second run straight after it would change nothing */
    ASSAY_PASS_CHANGES_MEANING = 2 /* in more than floats; not for a fuzzer to pick blindly */
};

typedef struct assay_pass {
    const char *name; /* the flag, without its dashes */
    const char *summary;
    unsigned needs; /* of ASSAY_CONTROL_FLOW; computed for each function first */
    unsigned preserves;
    unsigned flags;
    /* For --name=TEXT. `text` is NULL for the bare flag. Returns the run's `argument`, or fails
     * with ASSAY_BAD_USAGE and an example. May set options. Without it, the flag takes no value. */
    const void *(*parse)(assay_arena *arena, const char *text, assay_options *options);
    const char *example; /* of TEXT */
    /* One of the two. A function pass sees each function that has a body, and is not run again on
     * one that has not changed. */
    void (*run_on_function)(assay_run *run, assay_func *f);
    void (*run_on_module)(assay_run *run);
    /* The ASSAY_CHANGED_... that it may report, beyond FLOATS. Another optimizer's flag of the same
     * name is judged under these. */
    unsigned may_change;
} assay_pass;

/* For `parse`: the decimal number of --flag=N, from `least` to `most`; `otherwise` if bare. */
const uint32_t *assay_parse_number(assay_arena *arena, const char *flag, const char *text,
                                   uint32_t least, uint32_t most, uint32_t otherwise);

/* Every built-in pass, by name. */
extern const assay_pass *const assay_passes[];
extern const unsigned assay_pass_count;
const assay_pass *assay_find_pass(const char *name);

#endif
