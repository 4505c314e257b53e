/* Symbolic execution. Blocks run once each, in structured order, under the condition that control
 * reaches them; where paths join, what differs becomes a choice. */
#ifndef ASSAY_PROVE_EXECUTOR_H
#define ASSAY_PROVE_EXECUTOR_H

#include "summary.h"

/* What decorations say of an id or a member. */
enum {
    MARK_RELAXED = 1 << 0,
    MARK_NO_CONTRACTION = 1 << 1,
    MARK_NO_SIGNED_WRAP = 1 << 2,
    MARK_NO_UNSIGNED_WRAP = 1 << 3,
    MARK_NON_UNIFORM = 1 << 4,
    MARK_FLOAT_MODE = 1 << 5,
    MARK_COHERENT = 1 << 6,
    MARK_VOLATILE = 1 << 7,
    MARK_RESTRICT = 1 << 8,
    MARK_ALIASED = 1 << 9,
    MARK_NON_WRITABLE = 1 << 10,
    MARK_ROW_MAJOR = 1 << 11,
    MARK_BLOCK = 1 << 12,
    MARK_BUFFER_BLOCK = 1 << 13,
    MARK_INVARIANT = 1 << 14,
    MARK_BINDS_PIPELINE = 1 << 15, /* declaring it has a meaning, though it is never used */
    MARK_OTHER = 1 << 16,          /* one that no value in a function may have */
    MARK_NON_PRIVATE = 1 << 17,    /* of an access, by its memory operands */
    MARKS_OF_ACCESS = MARK_RELAXED | MARK_COHERENT | MARK_VOLATILE
};
#define WHOLE_ID UINT32_MAX

typedef struct member {
    const struct type *type;
    uint32_t first_part, offset, matrix_stride, marks;
    term packed_offset;
} member;

typedef struct type {
    assay_id id;
    uint16_t opcode;
    uint8_t width;  /* of a scalar, or of the scalars of a vector or matrix */
    bool is_float;  /* likewise */
    bool is_opaque; /* a handle, or made of numbers that are not modelled */
    bool is_sized;  /* its values have a known and modest number of parts */
    uint32_t parts;
    uint32_t length; /* elements or members; 0 if not known */
    uint32_t stride, storage;
    uint32_t marks;      /* its own, and all that any member has */
    term length_term;    /* of an array that has a length */
    term packed_size;    /* in memory without a layout of its own */
    term description;    /* all that it is, apart from ids and names */
    assay_id pointee_id; /* which may be declared later */
    const struct type *element;
    const member *members;
} type;

/* A variable in cells is a list of scalars. Cell groups 0 and 1 are one term each: all memory that
 * others can see, and the last effect that may have synchronized it. */
enum { CELLS_WORLD, CELLS_EPOCH, CELLS_FIRST_VARIABLE };
typedef struct cells {
    uint32_t count;
    scalar parts[];
} cells;

typedef struct cell_choice {
    term when; /* unless an earlier one holds; the last is taken regardless */
    uint32_t first;
} cell_choice;

typedef struct pointer {
    const type *pointee;
    enum { TO_CELLS, TO_MEMORY, TO_HANDLE } kind;
    uint32_t group; /* the cells, or the one cell that holds the memory */
    uint32_t marks;
    const cell_choice *choices;
    uint32_t choice_count;
    const uint32_t *limits; /* of each component of an index within the workgroup, or NULL */
    term component;         /* of the opaque matrix in those cells, or NO_TERM */

    term_address at;
    term bound; /* the hazard of passing a runtime array's end, or NO_TERM */
    uint32_t storage, matrix_stride, component_stride;
    bool has_layout, has_descriptor, is_shared;
    bool among_descriptors; /* an index chooses a descriptor */
} pointer;

typedef struct value {
    const type *type; /* NULL if the id has no value */
    const scalar *parts;
    const pointer *pointer; /* a physical one has its address as a part too */
    bool was_marked;        /* something on the way to it was decorated NonUniform */
} value;

typedef struct block {
    assay_id label;
    uint32_t first, last; /* instruction indices: after the label, and the terminator */
    uint32_t loop_end;    /* of a loop's header: the position after the loop */
    assay_id merge;
    assay_words phis;     /* instruction indices */
    assay_words escapees; /* of a loop's header: ids that the loop defines for later blocks */
    assay_map changes;    /* of a loop's header: see loops.c */
    bool knows_escapees;
} block;

typedef struct function {
    uint32_t first; /* the index of its OpFunction */
    ASSAY_VEC(block) blocks;
    assay_words variables; /* cell groups */
    bool is_running;
} function;

/* Control at the start of a block. Nothing changes one but the block that it belongs to. */
typedef struct arrival {
    term path;
    const cells **groups;
    value *phis;
    uint32_t phi_count;
} arrival;

typedef struct frame {
    function *function;
    arrival **arrivals; /* by position; the one after the last block is the return */
    uint32_t position;
    uint32_t header;  /* 1 + the position of the innermost loop's, or 0 */
    arrival *back;    /* at that header, for the next trip */
    bool was_counted; /* a branch of that trip had a constant condition */
} frame;

typedef struct decoration {
    const assay_raw_inst *inst;
    const struct decoration *next;
} decoration;

typedef struct id_info {
    value value;
    union {
        type *type;
        function *function;
    };
    uint32_t marks;
    const decoration *decorations;
    uint32_t place; /* 1 + a label's position, or a variable's cell group */
} id_info;

typedef struct executor {
    graph *g;
    assay_arena *arena;
    const assay_binary *binary;
    unrolling unroll;

    /* The module. */
    id_info *ids;

    assay_words globals, entries, modes;
    assay_map bindings; /* marks of all variables, by set and binding */
    uint64_t *is_used;  /* by id: a function mentions it; NULL until needed */
    uint32_t group_count;
    term addressing, workgroup_size;
    bool has_addresses, has_aliased_images, has_volatile_images, has_demotion;

    /* The entry point. */
    summary *summary;
    unsigned float_flags;
    uint32_t local_size[4]; /* then their product; 0 where it is not known */
    assay_map last_fault;   /* by condition: 1 + its index */
    arrival *discarded;
    assay_map nameless; /* by description: how many such variables there are */
    uint32_t opaque_locals;
    bool is_scouting; /* see loops.c */

    /* The instruction under way. */
    frame *frame;
    term path;
    const cells **groups;
    uint32_t loop;
    term spec_fault; /* outside functions, a fault makes the result undefined */
    const assay_raw_inst *inst;
    uint32_t opcode, count;
    const uint32_t *operands;
    const type *type;
} executor;

/* ---- module.c, types.c ---- */

void prove_read_module(executor *x);
void prove_read_type(executor *x);
void prove_begin_instruction(executor *x, uint32_t index);
_Noreturn void prove_unsupported(executor *x);
static inline void prove_require(executor *x, bool condition) {
    if (!condition) prove_unsupported(x);
}
const type *prove_type(executor *x, assay_id id);
/* The decoration's first operand, or NULL if it is absent. */
const uint32_t *prove_decoration(const executor *x, assay_id id, uint32_t member_index,
                                 uint32_t kind);
/* Of all that the decorations of the id and its members mean to the world outside. */
term prove_describe_decorations(executor *x, assay_id id);
/* Names an instruction by its opcode and its operands from `first` on. */
term prove_describe_instruction(executor *x, const assay_raw_inst *inst, uint32_t first);
term prove_describe_list(executor *x, assay_words *terms, bool as_set);
unsigned prove_marks_of(uint32_t kind, const uint32_t *operands);
static inline term prove_word(executor *x, uint64_t word) { return term_constant(x->g, 32, word); }
static inline const type *prove_innermost(const type *t) {
    while (t->opcode == SpvOpTypeArray || t->opcode == SpvOpTypeRuntimeArray) t = t->element;
    return t;
}

/* ---- values.c ---- */

static inline const value *prove_value(executor *x, assay_id id) {
    prove_require(x, id < x->binary->id_limit && x->ids[id].value.type);
    return &x->ids[id].value;
}
static inline uint32_t prove_literal(executor *x, uint32_t i) {
    prove_require(x, i < x->count);
    return x->operands[i];
}
static inline const value *prove_operand(executor *x, uint32_t i) {
    return prove_value(x, prove_literal(x, i));
}
/* The parts of an operand that must have this many, of this width. */
const scalar *prove_parts(executor *x, uint32_t i, uint32_t count, unsigned width);
/* Of a scalar integer operand. */
scalar prove_integer(executor *x, uint32_t i);
scalar *prove_new_parts(executor *x, const type *t);
/* The type of a value's part. */
const type *prove_part_type(const type *t, uint32_t part);
/* Zeros, or undefined values. */
scalar *prove_filled(executor *x, const type *t, term undefined);
/* What the id's decorations do to its value, and a fault of a constant's operation. */
void prove_apply_marks(executor *x, assay_id id);
static inline void prove_define_value(executor *x, assay_id id, value v) {
    x->ids[id].value = v;
    if (x->ids[id].marks || x->spec_fault != TERM_FALSE) prove_apply_marks(x, id);
}
void prove_define(executor *x, scalar *parts);
scalar prove_imprecise(executor *x, scalar s);
scalar prove_choose(graph *g, term condition, scalar then, scalar otherwise);
value prove_choose_value(executor *x, term condition, value then, value otherwise);
void prove_fault(executor *x, term condition);
/* A term that stands for these across the invocations that are active here. */
term prove_across_group(executor *x, uint64_t payload, const term *args, uint32_t count);
/* That the term must be the same in all of them. */
void prove_needs_uniform(executor *x, hazard kind, term t);
/* The same for a descriptor that operand i names, unless it is decorated NonUniform. */
void prove_use_descriptor(executor *x, uint32_t i, term descriptor);

/* ---- Instructions. Each of these returns false if the one under way is not of its kind. ---- */

bool prove_composite_instruction(executor *x);
bool prove_integer_instruction(executor *x);
bool prove_integer_function(executor *x, uint32_t function);
bool prove_float_instruction(executor *x);
bool prove_float_function(executor *x, uint32_t function);
bool prove_memory_instruction(executor *x);
/* Takes any. */
void prove_opaque_instruction(executor *x);
uint64_t prove_float_flags(executor *x);

/* ---- variables.c, pointers.c, access.c ---- */

void prove_note_global(executor *x);
void prove_start_globals(executor *x, const assay_raw_inst *entry);
void prove_finish_outputs(executor *x, const cells **groups);
void prove_start_local(executor *x);
const pointer *prove_pointer(executor *x, uint32_t i);
/* Moves to a member or element, whose number is a constant. */
void prove_step_into(executor *x, pointer *p, uint32_t index);
void prove_access_chain(executor *x);
/* What any access through operand i relies on. */
void prove_use_pointer(executor *x, uint32_t i, const pointer *p);
void prove_store(executor *x, const pointer *p, const value *v);
cells *prove_new_cells(executor *x, uint32_t count);
static inline term prove_cell(const executor *x, uint32_t group) {
    return x->groups[group]->parts[0].bits;
}
void prove_set_cell(executor *x, uint32_t group, term t);

/* ---- functions.c, flow.c, loops.c ---- */

function *prove_function(executor *x, assay_id id);
void prove_find_escapees(executor *x, function *f, uint32_t header);
/* Leaves `path` false if the function never returns. */
value prove_call(executor *x, function *f, const value *arguments, uint32_t count);
void prove_run_block(executor *x, uint32_t position, arrival *from);
void prove_run_blocks(executor *x, uint32_t first, uint32_t end);
void prove_run_loop(executor *x, uint32_t position, const arrival *entry);
arrival *prove_copy_arrival(executor *x, const arrival *a);
/* Either may be NULL. */
arrival *prove_join(executor *x, arrival *a, arrival *b);

#endif
