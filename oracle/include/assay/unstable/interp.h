/* The reference interpreter. A module is decoded once into a program, which then runs on any
 * number of inputs. A program serves one thread at a time. */
#ifndef ASSAY_INTERP_H
#define ASSAY_INTERP_H

#include <assay/unstable/binary.h>
#include <assay/unstable/inputs.h>

typedef struct assay_program assay_program;

/* What a word of a value or of memory holds. */
typedef struct assay_value {
    assay_place place;
    uint32_t bits;
    uint32_t inst;     /* the index of the instruction that wrote it */
    uint8_t type;      /* an assay_word_type */
    uint8_t undefined; /* a bit for each byte */
    bool invariant;    /* of an output decorated so */
} assay_value;

enum { ASSAY_AGREE_NONE, ASSAY_AGREE_IN_QUAD, ASSAY_AGREE_IN_SUBGROUP, ASSAY_AGREE_ALL };

/* Each of these slows the program down, and must outlive it. */
typedef struct assay_hooks {
    void *user;
    /* After each instruction, for each invocation that ran it. `words` are its result, or what it
     * stored; they have no place. */
    void (*trace)(void *user, const assay_raw_inst *inst, uint32_t invocation,
                  const assay_value *words, uint32_t word_count);
    /* A load, store, copy or atomic touched these elements, inclusive, of the variable's array or
     * array of arrays, numbered row-major. A variable that is no array has element 0. */
    void (*access)(void *user, assay_id variable, uint64_t first, uint64_t last);
    /* By id, below id_limit: the channels of a scalar or vector result to overwrite with junk. */
    const uint16_t *dead_channels;
    /* A function to list as the last entry, though the module does not export it. */
    assay_id extra_function;
    /* By id, below id_limit: which invocations should agree on a scalar or vector result, of those
     * that compute it together. `disagreement` hears of each time that they do not. */
    const uint8_t *agreeing;
    void (*disagreement)(void *user, assay_id id);
} assay_hooks;

enum { ASSAY_MODEL_FUNCTION = 0x7FFFFFFF };

typedef struct assay_program_entry {
    const char *name;
    uint32_t model; /* an execution model, or ASSAY_MODEL_FUNCTION for an exported function */
    assay_id function;
} assay_program_entry;

/* The binary's ids must have been checked, and it must outlive the program. `hooks` may be NULL. A
 * module that cannot be decoded gives a program whose every run is ASSAY_RUN_UNSUPPORTED. */
assay_program *assay_program_decode(assay_arena *arena, const assay_binary *binary,
                                    const assay_hooks *hooks);
uint32_t assay_program_entry_count(const assay_program *program);
const assay_program_entry *assay_program_entry_at(const assay_program *program, uint32_t index);
/* Blocks are numbered from 0. */
uint32_t assay_program_block_count(const assay_program *program);
assay_id assay_program_block_label(const assay_program *program, uint32_t block);

bool assay_interp_supports(uint32_t opcode);

/* Memory that the caller owns. A run reads it in place of the inputs, and writes it when it ends.
 */
typedef struct assay_buffer {
    /* assay_binding_space(ASSAY_PLACE_BUFFER, ...), or assay_space(ASSAY_PLACE_PUSH, 0) */
    uint64_t space;
    uint8_t *bytes;
    size_t size;
    uint8_t *undefined; /* NULL, or 1 for each byte that is */
} assay_buffer;

/* The same for an image or texel buffer of one level. */
typedef struct assay_image {
    uint64_t space;      /* assay_binding_space(ASSAY_PLACE_TEXEL, ...) */
    uint32_t size[3];    /* at least 1 each; layers come after the last dimension */
    uint32_t *texels;    /* four 32-bit floats or integers for each, x fastest */
    bool linear, repeat; /* how it is sampled; else nearest, and clamped to the edge */
    uint32_t samples;    /* of each texel, which lie together; 0 means 1 */
} assay_image;

typedef struct assay_request {
    uint32_t entry;
    /* Specialization constants, arguments and the size of the dispatch are inputs too. */
    assay_inputs *inputs;
    const assay_buffer *buffers;
    const assay_image *images;
    uint32_t buffer_count, image_count;
    uint64_t fuel; /* the most steps to take; 0 is no limit */
    bool robust;   /* out of a descriptor's range, reads give zero and writes are dropped */
    bool lenient;  /* carry on through races and undefined behaviour, as a device would */
} assay_request;

typedef enum assay_run_status {
    ASSAY_RUN_DONE,
    ASSAY_RUN_UNDEFINED,
    ASSAY_RUN_RACE,
    ASSAY_RUN_OUT_OF_FUEL,
    ASSAY_RUN_UNSUPPORTED
} assay_run_status;

/* A rule that a run broke, though it could go on. */
typedef struct assay_warning {
    const char *rule; /* "incoherent-access" */
    const char *text;
} assay_warning;
typedef ASSAY_VEC(assay_warning) assay_warnings;

typedef struct assay_outcome {
    assay_run_status status;
    const char *cause; /* unless done: "division by zero", or the name of what is unsupported */
    uint32_t inst;     /* unless done: the index of the instruction at fault */
    uint32_t invocation;
    /* If done, each observable word that was written, events included, ascending by place. Words of
     * the caller's buffers and images are left out. */
    assay_value *values;
    uint32_t value_count;
    uint64_t instructions;   /* executed, summed over the invocations */
    uint64_t steps;          /* the same, where 64 in step count once; large values cost more */
    const uint64_t *blocks;  /* a bit for each block that ran to its end */
    assay_warnings warnings; /* one for each rule */
} assay_outcome;

/* The outcome's arrays are allocated in `arena`. */
assay_outcome assay_program_run(assay_program *program, assay_arena *arena,
                                const assay_request *run);
/* NULL if the run did not write the place. */
const assay_value *assay_outcome_find(const assay_outcome *outcome, assay_place place);

#endif
