/* The generator's state. It writes words directly, without the optimizer's IR, so that a fault in
 * the IR cannot shape its own tests.
 *
 * Almost every function here draws choices. C leaves the order of a call's arguments open, so at
 * most one of them may draw, or else seeds would differ between compilers. */
#ifndef ASSAY_FUZZ_GEN_H
#define ASSAY_FUZZ_GEN_H

#include <assay/unstable/generate.h>

enum { GEN_MAX_REGISTERS = 6, GEN_MAX_PARAMETERS = 4, GEN_MAX_ELEMENTS = 16, GEN_SCRATCH = 8 };

typedef struct gen_id {
    assay_id id, type;
    uint32_t opcode;
    const uint32_t *operands;
    uint32_t operand_count;

    /* Of a type. A vector has its component's `scalar` and `width`. */
    assay_id scalar, element;
    uint32_t width, count, storage;
    bool laid_out; /* has explicit layout, so it stays in its buffer */

    /* Of a value on offer. These form a tree in which a value's ancestors dominate it. */
    struct gen_id *older;
    uint32_t depth;
    bool used, read_only;
    bool is_small;   /* a float constant below 3 in magnitude */
    bool repeatable; /* pure, and defined on its operands in either order */
} gen_id;

/* What holds at a point of a function. Registers are variables kept in SSA form. The first is a
 * checksum of results. */
typedef struct gen_state {
    assay_id block; /* ASSAY_NO_ID once control has left */
    gen_id *newest;
    assay_id registers[GEN_MAX_REGISTERS];
} gen_state;

/* A block that has not begun, and the edges to it so far. */
typedef struct gen_join {
    assay_id label;
    ASSAY_VEC(gen_state) edges;
} gen_join;

typedef struct gen_function {
    assay_id id, result, parameters[GEN_MAX_PARAMETERS];
    uint32_t parameter_count;
    uint32_t cost; /* an upper estimate of the instructions that a call executes */
    bool may_discard, called;
} gen_function;

typedef struct gen_nesting {
    gen_join *loop_exit, *loop_continue, *switch_exit;
    uint32_t depth, trips;
    bool in_continue;
} gen_nesting;

typedef struct gen {
    assay_arena *arena;
    const uint8_t *bytes, *bytes_end; /* NULL when choices come from `random` */
    uint64_t random;
    uint32_t features, minor_version, rule_percent, constant_percent;
    assay_gen_stage stage;

    assay_words capabilities, extensions, imports, modes, sources, names, annotations, globals;
    assay_words functions_code, interface;
    ASSAY_VEC(gen_id *) ids;
    assay_map interned;
    assay_words palette; /* the types that this module favours */
    assay_id void_type, bool_type, uint_type, float_type, glsl;
    assay_words group_members;
    gen_id *newest_global;
    ASSAY_VEC(gen_function) functions;

    struct {
        assay_id inputs, results, results_again, counters, invocation, local_index, shared,
            position;
        assay_id int_outputs, float_outputs;
        assay_id combined, image, sampler, image_type, sampled_type, storage_image;
        uint32_t buffer_class, group_size, slots, next_int_slot, next_float_slot;
    } io;

    struct {
        assay_id set, file, source, unit, type, signature, expression, function;
        uint32_t line;
    } debug;

    /* The function being written. */
    gen_function *function;
    assay_words variables, code;
    gen_state at;
    gen_nesting nesting;
    assay_id register_types[GEN_MAX_REGISTERS];
    uint32_t register_count, expression_depth;
    int32_t budget;
    int32_t instructions, least_instructions; /* of the whole module */
    bool uniform;                             /* every invocation comes here, together */
    assay_id invocation, int_sink, float_sink, scratch, scratch_again;
} gen;

#define GEN_WORDS(...)                                                                             \
    (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)
/* Each takes the opcode and then the words. EMIT writes them as they are; OP and GLOBAL take a
 * result type, or 0, and return a new result; INTERN returns an equal older one if there is one. */
#define EMIT(g, section, ...) gen_emit(g, &(g)->section, GEN_WORDS(__VA_ARGS__))
#define OP(g, ...) gen_define(g, &(g)->code, GEN_WORDS(__VA_ARGS__))
#define GLOBAL(g, ...) gen_define(g, &(g)->globals, GEN_WORDS(__VA_ARGS__))
#define INTERN(g, ...) gen_intern(g, GEN_WORDS(__VA_ARGS__))
#define GLSL(g, type, ...) OP(g, SpvOpExtInst, type, (g)->glsl, __VA_ARGS__)
#define ONE_OF(g, ...) gen_one_of(g, GEN_WORDS(__VA_ARGS__))
#define HAS(g, feature) ((g)->features >> ASSAY_FEATURE_##feature & 1)

/* declare.c: choices, words, types and constants */
uint32_t gen_below(gen *g, uint32_t limit);
bool gen_chance(gen *g, uint32_t percent);
uint32_t gen_one_of(gen *g, const uint32_t *options, size_t count);
assay_id gen_new_id(gen *g);
void gen_emit(gen *g, assay_words *section, const uint32_t *words, size_t count);
/* Adds to the instruction that starts at `start`, which is the section's last. */
void gen_extend(gen *g, assay_words *section, uint32_t start, uint32_t word);
void gen_extend_string(gen *g, assay_words *section, uint32_t start, const char *text);
assay_id gen_define(gen *g, assay_words *section, const uint32_t *words, size_t count);
assay_id gen_intern(gen *g, const uint32_t *words, size_t count);
void gen_capability(gen *g, uint32_t capability);
void gen_extension(gen *g, const char *name);
assay_id gen_int_type(gen *g, uint32_t width, bool is_signed);
assay_id gen_float_type(gen *g, uint32_t width);
assay_id gen_vector_type(gen *g, assay_id scalar, uint32_t lanes);
assay_id gen_pointer_type(gen *g, uint32_t storage, assay_id pointee);
/* A stride of 0 gives an array without layout; a count of 0 a runtime array. */
assay_id gen_array_type(gen *g, assay_id element, uint32_t count, uint32_t stride);
assay_id gen_element_type(const gen *g, assay_id type, uint32_t index);
assay_id gen_random_int_type(gen *g);
assay_id gen_random_float_type(gen *g);
void gen_choose_palette(gen *g);
/* For a vector type, the same in every lane. */
assay_id gen_int(gen *g, assay_id type, uint64_t bits);
assay_id gen_float(gen *g, assay_id type, double value);
assay_id gen_uint(gen *g, uint32_t value);
uint64_t gen_edge_bits(gen *g, uint32_t width);
assay_id gen_constant(gen *g, assay_id type);

static inline gen_id *gen_info(const gen *g, assay_id id) { return g->ids.items[id]; }
static inline assay_id gen_type_of(const gen *g, assay_id id) { return gen_info(g, id)->type; }
static inline uint32_t gen_kind(const gen *g, assay_id type) { return gen_info(g, type)->opcode; }
/* SpvOpTypeBool, SpvOpTypeInt or SpvOpTypeFloat for those and their vectors; else 0. */
static inline uint32_t gen_scalar_kind(const gen *g, assay_id type) {
    return gen_kind(g, gen_info(g, type)->scalar);
}
static inline uint32_t gen_lanes(const gen *g, assay_id type) {
    return gen_kind(g, type) == SpvOpTypeVector ? gen_info(g, type)->count : 1;
}
static inline assay_id gen_pointee(const gen *g, assay_id pointer) {
    return gen_info(g, gen_type_of(g, pointer))->element;
}

/* values.c: what is on offer, and how results reach the outputs */
typedef bool gen_filter(const gen *g, const gen_id *value, uint32_t argument);
assay_id gen_offer(gen *g, assay_id value);
/* A value on offer, more likely a recent or an unused one; or ASSAY_NO_ID. */
assay_id gen_find(gen *g, gen_filter *filter, uint32_t argument);
assay_id gen_find_of_type(gen *g, assay_id type);
assay_id gen_value(gen *g, assay_id type);
assay_id gen_any_type(gen *g);
assay_id gen_index_below(gen *g, uint32_t limit);
void gen_observe(gen *g, assay_id value);
void gen_observe_unused(gen *g, const gen_id *since);
void gen_output_int(gen *g, assay_id value);

/* arithmetic.c and composites.c. Each returns a value that is not yet on offer. */
assay_id gen_expression(gen *g, assay_id type);
assay_id gen_convert(gen *g, assay_id type, assay_id value);
assay_id gen_converted_input(gen *g, assay_id type);
assay_id gen_bounded(gen *g, assay_id value, double limit);
assay_id gen_repeat(gen *g);
assay_id gen_select(gen *g, assay_id type);
assay_id gen_construct(gen *g, assay_id type);
assay_id gen_rearrange(gen *g, assay_id type);
assay_id gen_extract(gen *g);
assay_id gen_linear_algebra(gen *g, assay_id type);

/* glsl.c */
assay_id gen_positive_float(gen *g, assay_id type);
assay_id gen_elementary(gen *g, assay_id type);

/* rules.c */
void gen_rule_statement(gen *g);

/* idioms.c */
void gen_signed_quotient(gen *g);
void gen_overlapping_inserts(gen *g);
void gen_twin_loops(gen *g);

/* memory.c */
assay_id gen_variable(gen *g, assay_id type, assay_id initializer);
assay_id gen_local(gen *g, assay_id type);
assay_id gen_global_variable(gen *g, uint32_t storage, assay_id type, assay_id initializer);
assay_id gen_scratch_pointer(gen *g);
assay_id gen_load_input(gen *g, bool is_float);
void gen_memory_statement(gen *g);
void gen_observe_memory(gen *g, const gen_id *since);

/* control.c */
void gen_statements(gen *g, uint32_t count);
void gen_call(gen *g, gen_function *callee);
void gen_return(gen *g);

/* stage.c */
void gen_declare_interface(gen *g, assay_id entry);
void gen_reach_outputs(gen *g, bool is_entry);
void gen_stage_statement(gen *g);

/* annotate.c */
void gen_declare_debug_info(gen *g);
void gen_debug_function(gen *g);
void gen_debug_scope(gen *g);
void gen_debug_line(gen *g);
/* Adds memory operands to the load or store at `start`, now and then. */
void gen_annotate_access(gen *g, uint32_t start, assay_id pointer);
void gen_annotate(gen *g, assay_id value);
void gen_finish_annotations(gen *g);

#endif
