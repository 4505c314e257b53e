/* The generator's state. It writes words directly, so that a fault in the optimizer's IR cannot
 * shape its own tests; only rules.c builds a pattern in that IR, and copies it over.
 *
 * Almost every function here draws choices, so the order of calls decides the module. Compilers
 * evaluate a function's arguments in different orders, so at most one of those may draw. The words
 * of OP and its kin form an initializer list. C leaves its order open too, but gcc and clang go
 * from left to right: with another compiler a seed may give another module, though a valid one. */
#ifndef ASSAY_FUZZ_GEN_H
#define ASSAY_FUZZ_GEN_H

#include <assay/internal/opcodes.h>
#include <assay/unstable/generate.h>

enum { GEN_MAX_REGISTERS = 8, GEN_MAX_PARAMETERS = 4, GEN_MAX_ELEMENTS = 16, GEN_SCRATCH = 8 };
enum { GEN_ROW = 16 }; /* the bytes of four words */

/* Both kinds of feature, as bits of one mask. */
typedef enum gen_feature {
#define X(constant, name) GEN_##constant,
    ASSAY_FEATURES(X) ASSAY_DEVICE_FEATURES(X)
#undef X
        GEN_FEATURE_COUNT
} gen_feature;

/* All are in set 0. */
typedef enum gen_binding {
    BINDING_INPUTS,
    BINDING_RESULTS,
    BINDING_COUNTERS,
    BINDING_TABLES,
    BINDING_IMAGE,
    BINDING_SAMPLER,
    BINDING_STORAGE_IMAGE,
    BINDING_COMBINED,
    BINDING_BLOCKS,
    BINDING_OPTIONAL_BLOCK,
    BINDING_OPTIONAL_TABLE,
    BINDING_ADDRESSES,
    BINDING_UNTYPED,
    BINDING_PADDED,
    BINDING_NARROW,
    BINDING_ALIASED_VIEW,
    BINDING_ALIASED_DATA,
    BINDING_MAILBOXES,
    BINDING_MAIL_IMAGE,
    BINDING_VOLATILE,
    BINDING_VOLATILE_IMAGE,
    BINDING_PIXELS,
    BINDING_DEPTH,
    BINDING_MATRIX_SOURCE,
    BINDING_MATRIX_RESULTS,
    BINDING_SCENE,
    BINDING_COUNT
} gen_binding;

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
    bool may_discard, may_return_early, called;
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
    uint64_t features;
    uint32_t minor_version, rule_percent, constant_percent;
    assay_gen_stage stage;

    assay_words capabilities, extensions, imports, modes, sources, names, annotations, globals;
    assay_words functions_code, helpers_code, interface;
    assay_id entry;
    ASSAY_VEC(gen_id *) ids;
    assay_map interned;
    assay_words palette; /* the types that this module favours */
    assay_id void_type, bool_type, uint_type, float_type, glsl;
    assay_words group_members;
    gen_id *newest_global;
    ASSAY_VEC(gen_function) functions;

    struct {
        assay_id bound[BINDING_COUNT]; /* most are declared at their first use */
        assay_id inputs, results_again, invocation, varying, position, vertex_words;
        assay_id int_outputs, float_outputs, payload, incoming, shared, flags, padded_tags;
        uint32_t emitted_vertices;
        bool has_interlock;
        uint32_t buffer_class, group_size, slots, next_int_slot, next_float_slot;
    } io;

    struct {
        assay_id set, file, source, unit, type, signature, expression, function, scope;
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
#define HAS(g, feature) ((g)->features >> GEN_##feature & 1)
#define DECORATE(g, ...) EMIT(g, annotations, SpvOpDecorate, __VA_ARGS__)
#define MODE(g, ...) EMIT(g, modes, SpvOpExecutionMode, (g)->entry, __VA_ARGS__)

/* features.c */
void gen_choose_features(gen *g, const assay_gen_options *options);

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
/* Declares the extension too, in versions before the one that took it in. */
void gen_core_capability(gen *g, uint32_t capability, uint32_t minor_version,
                         const char *extension);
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
/* An opcode that compares operands of the class, an ASSAY_SCALAR_... */
uint32_t gen_comparison(gen *g, uint32_t operand_class);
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
void gen_locals_in_nest(gen *g);
void gen_idle_loops(gen *g);
void gen_dot_product(gen *g);

/* memory.c */
assay_id gen_variable(gen *g, assay_id type, assay_id initializer);
assay_id gen_local(gen *g, assay_id type);
assay_id gen_global_variable(gen *g, uint32_t storage, assay_id type, assay_id initializer);
assay_id gen_scratch_pointer(gen *g);
assay_id gen_load_input(gen *g, bool is_float);
void gen_memory_statement(gen *g);
void gen_observe_memory(gen *g, const gen_id *since);

/* blocks.c: edges and joins, and constructs whose bodies the caller writes */
gen_join gen_new_join(gen *g);
/* Notes an edge from the current block, and returns the label for the terminator. */
assay_id gen_edge_to(gen *g, gen_join *join);
void gen_jump(gen *g, gen_join *join);
void gen_branch(gen *g, assay_id condition, gen_join *if_true, gen_join *if_false);
/* Begins the block, with phis for the registers. Returns false if nothing leads there. */
bool gen_enter(gen *g, const gen_join *join);
void gen_enter_merge(gen *g, const gen_join *join);

/* A value that outlasts a construct: a register, or else a variable. Close the newest first. */
typedef struct gen_cell {
    assay_id variable;
    uint32_t index;
} gen_cell;
gen_cell gen_open_cell(gen *g, assay_id value);
void gen_set_cell(gen *g, gen_cell cell, assay_id value);
assay_id gen_read_cell(gen *g, gen_cell cell);
assay_id gen_close_cell(gen *g, gen_cell cell);

typedef struct gen_if {
    gen_join otherwise, merge;
    bool was_uniform;
} gen_if;
gen_if gen_begin_if(gen *g, assay_id condition, bool has_else);
void gen_begin_else(gen *g, gen_if *selection);
void gen_end_if(gen *g, gen_if *selection);

typedef struct gen_loop {
    gen_join header, latch, merge;
    gen_cell counter; /* from 0 */
    gen_nesting outer;
    uint32_t phis;
    bool was_uniform;
} gen_loop;
/* The caller sees to it that the loop ends. */
gen_loop gen_begin_loop(gen *g);
void gen_leave_unless(gen *g, assay_id condition, gen_join *target);
/* Leaves unless the counter is below the bound, and returns the counter. */
assay_id gen_count_to(gen *g, gen_loop *loop, assay_id bound);
void gen_end_loop(gen *g, gen_loop *loop);

/* Calls a new function, whose one block `body` writes from the parameters alone. It returns the
 * result, or ASSAY_NO_ID if `type` is void. */
typedef assay_id gen_helper_body(gen *g, const assay_id *parameters);
assay_id gen_call_helper(gen *g, assay_id type, gen_helper_body *body, const assay_id *arguments,
                         size_t count);

/* control.c */
void gen_statements(gen *g, uint32_t count);
void gen_call(gen *g, gen_function *callee);
void gen_return(gen *g);

/* temptations.c: an operation that may not be moved, put where passes like to move things */
typedef struct gen_bait {
    /* The same operation on the same operands at each call. It gives a word or a float. */
    assay_id (*emit)(gen *g, const struct gen_bait *bait);
    uint32_t opcode;
    assay_id operands[3];
    assay_id guard;     /* it is defined only where this holds */
    assay_id divider;   /* or only among invocations that agree on this */
    bool needs_company; /* or only where all invocations are together */
} gen_bait;
void gen_tempt(gen *g, const gen_bait *bait);
/* Its only use, to which a pass would like to sink it. */
void gen_use_in_branch(gen *g, assay_id value);
/* A word that all invocations agree on; a condition on which they seldom do. */
assay_id gen_uniform_word(gen *g);
assay_id gen_divergent_condition(gen *g);
assay_id gen_masked(gen *g, assay_id word, uint32_t mask);

/* interface.c */
assay_id gen_resource(gen *g, uint32_t storage, assay_id type, gen_binding binding);
assay_id gen_stage_variable(gen *g, uint32_t storage, assay_id type, uint32_t decoration,
                            uint32_t value);
/* Declares the input at its first use. */
assay_id gen_built_in(gen *g, assay_id type, uint32_t which);
/* Its members lie `spacing` bytes apart. */
assay_id gen_laid_out_struct(gen *g, uint32_t spacing, const uint32_t *members, size_t count);
assay_id gen_block_type(gen *g, bool is_storage, uint32_t spacing, const uint32_t *members,
                        size_t count);
assay_id gen_storage_buffer(gen *g, assay_id member, gen_binding binding);
assay_id gen_rows_of(gen *g, assay_id scalar, uint32_t count, uint32_t stride);
assay_id gen_load(gen *g, assay_id pointer);
/* Access chains, into an array or a vector, and by a constant into anything. */
assay_id gen_element(gen *g, assay_id pointer, assay_id index);
assay_id gen_member(gen *g, assay_id pointer, uint32_t index);
/* The element that is this invocation's, of the array that is the buffer's one member. */
assay_id gen_own_element(gen *g, assay_id buffer);
void gen_declare_inputs(gen *g);
void gen_declare_results(gen *g);
void gen_reach_outputs(gen *g, bool is_entry);
void gen_clear_outputs(gen *g);

/* stages.c */
typedef struct gen_stage {
    uint32_t model;
    void (*declare)(gen *g);
    void (*begin)(gen *g), (*statement)(gen *g); /* these and `end` may be NULL */
    void (*end)(gen *g);                         /* the entry function is about to return */
} gen_stage;
extern const gen_stage gen_stages[ASSAY_GEN_STAGE_COUNT];
/* One that needs the stage, other invocations or a resource. */
void gen_device_statement(gen *g);

/* rays.c */
void gen_declare_ray_stage(gen *g);
void gen_ray_stage_statement(gen *g);
void gen_end_any_hit(gen *g);
void gen_ray_query(gen *g);

/* fragment.c */
void gen_declare_sample_shading(gen *g);
void gen_derivative(gen *g);
void gen_demote(gen *g);
void gen_interlock(gen *g);
void gen_interpolation(gen *g);

/* images.c */
assay_id gen_combined_images(gen *g);
assay_id gen_storage_image(gen *g, gen_binding binding);
assay_id gen_read_texel(gen *g, assay_id image, assay_id x);
void gen_write_texel(gen *g, assay_id image, assay_id x, assay_id word);
void gen_image_statement(gen *g);
void gen_image_with_operands(gen *g);

/* descriptors.c */
void gen_descriptor_array(gen *g);
void gen_optional_descriptor(gen *g);
void gen_guarded_element(gen *g);
void gen_input_array(gen *g);

/* pointers.c */
void gen_scratch_walk(gen *g);
void gen_physical_pointers(gen *g);
void gen_untyped_pointers(gen *g);

/* layouts.c */
void gen_aliased_bindings(gen *g);
void gen_padded_stores(gen *g);
void gen_narrow_storage(gen *g);

/* synchronization.c */
void gen_atomic(gen *g);
void gen_barrier_exchange(gen *g);
void gen_hand_over(gen *g);
void gen_volatile_access(gen *g);
/* Accesses that others may see. Under the GLSL450 model, the memory must be Coherent. */
assay_id gen_load_coherent(gen *g, assay_id pointer);
void gen_store_coherent(gen *g, assay_id pointer, assay_id value);
void gen_make_coherent(gen *g, assay_id object);

/* subgroups.c */
void gen_subgroup_statement(gen *g);
void gen_shuffle(gen *g);
void gen_cooperative_matrices(gen *g);

/* promises.c */
void gen_promise(gen *g);

/* annotate.c */
void gen_declare_debug_info(gen *g);
void gen_debug_function(gen *g);
void gen_debug_scope(gen *g);
void gen_debug_lexical_block(gen *g);
void gen_debug_line(gen *g);
/* Adds memory operands to the load or store at `start`, now and then. */
void gen_annotate_access(gen *g, uint32_t start, assay_id pointer);
void gen_annotate(gen *g, assay_id value);
void gen_finish_annotations(gen *g);

#endif
