/* Places, and the values that a run finds in them. A place names one 32-bit word of the world
 * outside a shader by set, binding, location and the like, never by id, so that it means the same
 * to every module. */
#ifndef ASSAY_INPUTS_H
#define ASSAY_INPUTS_H

#include <assay/unstable/containers.h>

#undef assay_place /* alias.h has it as another name of assay_access_path */

/* Stored findings depend on what a sample, a ray query or a derived built-in makes of its inputs.
 */
enum { ASSAY_TEXEL_FUNCTION_VERSION = 1 };

typedef enum assay_place_kind {
    ASSAY_PLACE_NONE,
    ASSAY_PLACE_DISPATCH,
    ASSAY_PLACE_SPEC,
    ASSAY_PLACE_PUSH,
    ASSAY_PLACE_BUFFER,
    ASSAY_PLACE_BUFFER_SIZE,
    ASSAY_PLACE_ALIASED, /* the one buffer behind all Aliased bindings, on some inputs */
    ASSAY_PLACE_ADDRESS, /* physical storage */
    ASSAY_PLACE_SHADER_RECORD,
    ASSAY_PLACE_TEXEL,
    ASSAY_PLACE_IMAGE, /* sizes, and the parameters of the texel function */
    ASSAY_PLACE_INPUT,
    ASSAY_PLACE_BUILTIN_INPUT,
    ASSAY_PLACE_OUTPUT,
    ASSAY_PLACE_BUILTIN_OUTPUT,
    ASSAY_PLACE_PAYLOAD, /* an incoming ray payload, callable data or hit attribute */
    ASSAY_PLACE_TASK_PAYLOAD,
    ASSAY_PLACE_ARGUMENT,
    ASSAY_PLACE_RESULT,
    ASSAY_PLACE_DISCARDED,
    ASSAY_PLACE_EVENT, /* word 0 is the opcode; the rest is what left the shader */
    ASSAY_PLACE_REPLY, /* what came back from an event */
    ASSAY_PLACE_RAY_QUERY,
    ASSAY_PLACE_WORKGROUP, /* neither an input nor observable */
    ASSAY_PLACE_KIND_COUNT
} assay_place_kind;

/* The indices of ASSAY_PLACE_DISPATCH. */
typedef enum assay_dispatch_setting {
    ASSAY_DISPATCH_GROUPS_X, /* workgroups that run; 1 unless set */
    ASSAY_DISPATCH_GROUPS_Y,
    ASSAY_DISPATCH_GROUPS_Z,
    ASSAY_DISPATCH_FIRST_GROUP_X, /* as in vkCmdDispatchBase */
    ASSAY_DISPATCH_FIRST_GROUP_Y,
    ASSAY_DISPATCH_FIRST_GROUP_Z,
    ASSAY_DISPATCH_INVOCATIONS, /* how many run, of each workgroup; unless set, all, else one */
    ASSAY_DISPATCH_FIRST_INVOCATION,
    ASSAY_DISPATCH_SUBGROUP_SIZE, /* 4 to 64; 32 unless set */
    ASSAY_DISPATCH_SPECIALIZE,    /* 1: specialization constants that are not set get values too */
    ASSAY_DISPATCH_ALIAS,         /* 1: bindings decorated Aliased name one buffer */
    ASSAY_DISPATCH_MATRIX_SPREAD, /* 0 to 3: which elements of a cooperative matrix a lane holds */
    ASSAY_DISPATCH_SETTING_COUNT
} assay_dispatch_setting;

typedef struct assay_place {
    uint64_t space; /* the kind, and which resource of that kind */
    uint64_t index; /* where in it: for a buffer, the byte offset of the word */
} assay_place;

static inline uint64_t assay_space(assay_place_kind kind, uint64_t which) {
    return (uint64_t)kind << 56 | which;
}
static inline uint64_t assay_binding_space(assay_place_kind kind, uint32_t set, uint32_t binding,
                                           uint32_t element) {
    return assay_space(kind, (uint64_t)(set & 0xFF) << 48 | (uint64_t)binding << 16 | element);
}
static inline assay_place_kind assay_kind_of_place(assay_place place) {
    return (assay_place_kind)(place.space >> 56);
}
static inline bool assay_same_place(assay_place a, assay_place b) {
    return a.space == b.space && a.index == b.index;
}
/* The index of a place that each invocation has for itself. `vertex` counts per-vertex arrays. */
static inline uint64_t assay_invocation_index(uint32_t invocation, uint32_t vertex, uint32_t word) {
    return (uint64_t)invocation << 44 | (uint64_t)(vertex & 0xFFFFF) << 24 | (word & 0xFFFFFF);
}

static inline assay_place assay_dispatch_place(assay_dispatch_setting setting) {
    return (assay_place){assay_space(ASSAY_PLACE_DISPATCH, 0), setting};
}
static inline assay_place assay_spec_place(uint32_t spec_id, uint32_t word) {
    return (assay_place){assay_space(ASSAY_PLACE_SPEC, spec_id), word};
}
/* Arguments and results have one word for each scalar, two for 64 bits, the low one first. */
static inline assay_place assay_argument_place(uint32_t parameter, uint32_t word) {
    return (assay_place){assay_space(ASSAY_PLACE_ARGUMENT, parameter), word};
}
static inline assay_place assay_result_place(uint32_t word) {
    return (assay_place){assay_space(ASSAY_PLACE_RESULT, 0), word};
}

/* "buffer(set=0,binding=1,offset=16)", "input(location=2,component=1,invocation=3)". Findings store
 * this text. The parser takes fields in any order, and those left out are 0. */
const char *assay_place_text(assay_arena *arena, assay_place place);
bool assay_place_parse(const char *text, size_t length, assay_place *place);

/* How a word was read or written. */
typedef enum assay_word_type {
    ASSAY_WORD_UINT,
    ASSAY_WORD_INT,
    ASSAY_WORD_FLOAT,
    ASSAY_WORD_BOOL,
    ASSAY_WORD_BYTES,
    ASSAY_WORD_SHORTS,
    ASSAY_WORD_HALVES,
    ASSAY_WORD_LONG_LOW, /* each low word is followed by its high word */
    ASSAY_WORD_LONG_HIGH,
    ASSAY_WORD_DOUBLE_LOW,
    ASSAY_WORD_DOUBLE_HIGH,
    ASSAY_WORD_ADDRESS_LOW,
    ASSAY_WORD_ADDRESS_HIGH,
    ASSAY_WORD_HANDLE,
    ASSAY_WORD_BFLOATS, /* two bfloat16 */
    ASSAY_WORD_E4M3S,   /* four 8-bit floats */
    ASSAY_WORD_E5M2S
} assay_word_type;

/* "-1 (0xffffffff)", "0.5 (0x3f000000)". */
const char *assay_word_text(assay_arena *arena, assay_word_type type, uint32_t bits);

typedef struct assay_input {
    assay_place place;
    uint32_t bits;
    uint8_t type; /* an assay_word_type */
} assay_input;

/* How to fill a place that a run reads and that has no value yet. */
typedef enum assay_input_style {
    ASSAY_STYLE_ZERO,
    ASSAY_STYLE_TAME,   /* small integers; floats between 0 and 1 */
    ASSAY_STYLE_SIGNED, /* larger integers; floats of either sign */
    ASSAY_STYLE_FAINT,  /* small integers; floats near 0 */
    ASSAY_STYLE_EXACT,  /* integers and halves, so that ties occur */
    ASSAY_STYLE_TINY,   /* integers 0 and 1 */
    ASSAY_STYLE_EDGES,  /* limits, and the module's constants with their neighbours */
    ASSAY_STYLE_WILD    /* any bits */
} assay_input_style;

/* One input to a shader. A value is computed from the seed and the place when first read, and then
 * kept, so every module that runs on these inputs sees the same world. */
typedef struct assay_inputs {
    assay_arena *arena;
    uint64_t seed;
    assay_input_style style;
    ASSAY_VEC(assay_input) values; /* all that was set or read, in that order */
    uint32_t *table, table_size;
    uint32_t after_last_read; /* an index in `values` */
    /* The constants that ASSAY_STYLE_EDGES draws on. */
    const assay_words *integers, *floats;
    const struct assay_inputs *fallback; /* unless NULL, its values come before the seed's */
} assay_inputs;

assay_inputs *assay_inputs_create(assay_arena *arena, uint64_t seed, assay_input_style style);
assay_inputs *assay_inputs_copy(assay_arena *arena, const assay_inputs *inputs);
void assay_inputs_set(assay_inputs *inputs, assay_place place, assay_word_type type, uint32_t bits);
/* NULL if the place has no value yet. Valid until the next value is added. */
assay_input *assay_inputs_find(const assay_inputs *inputs, assay_place place);
uint32_t assay_inputs_read(assay_inputs *inputs, assay_place place, assay_word_type type);
/* The value that `inputs`, by its fallback, seed and style, gives the place. */
uint32_t assay_inputs_generate(const assay_inputs *inputs, assay_place place, assay_word_type type);

#endif
