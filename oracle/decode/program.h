/* A decoded module: register code, with types, offsets and branch targets resolved.
 *
 * Values live in 32-bit cells, one for each scalar and two for 64 bits, narrow ones zero-extended.
 * SPIR-V has no recursion, so each value and each Function or Private variable has fixed cells. A
 * pointer is an offset and a handle, or the two halves of a physical address. */
#ifndef ASSAY_INTERP_PROGRAM_H
#define ASSAY_INTERP_PROGRAM_H

#include <assay/unstable/interp.h>

enum {
    CELL_ZERO = 1, /* each of these three is 64 bits wide */
    CELL_ONE = 3,
    CELL_ALL_ONES = 5,
    FIRST_FREE_CELL = 7,
    MOST_CELLS = 1 << 22,
    MOST_INVOCATIONS = 4096,
    /* A handle is a variable's index above the element of its descriptor array. */
    HANDLE_SHIFT = 16,
    ELEMENT_MASK = 0xFFFF,
    HANDLE_CELLS = 1 << HANDLE_SHIFT, /* the offset is 4 times a cell's number */
    FIRST_VARIABLE = 2,
    GLSL_BASE = 0x8000 /* added to a GLSL.std.450 instruction, to tell it from an opcode */
};
#define OUT_OF_RANGE UINT32_MAX /* as a pointer's offset */

/* Decorations that take no operand. */
enum {
    IS_FLAT = 1 << 0,
    IS_NO_PERSPECTIVE = 1 << 1,
    IS_CENTROID = 1 << 2,
    IS_SAMPLE = 1 << 3,
    IS_PATCH = 1 << 4,
    IS_PER_PRIMITIVE = 1 << 5,
    IS_PER_VERTEX = 1 << 6,
    IS_INVARIANT = 1 << 7,
    IS_COHERENT = 1 << 8,
    IS_VOLATILE = 1 << 9,
    IS_ALIASED = 1 << 10,
    IS_NON_UNIFORM = 1 << 11,
    IS_NO_CONTRACTION = 1 << 12,
    IS_RELAXED = 1 << 13,
    IS_NO_SIGNED_WRAP = 1 << 14,
    IS_NO_UNSIGNED_WRAP = 1 << 15,
    IS_BLOCK = 1 << 16,
    IS_BUFFER_BLOCK = 1 << 17,
    IS_ROW_MAJOR = 1 << 18,
    IS_SATURATED = 1 << 20,
    IS_PASSTHROUGH = 1 << 21,
    IS_NON_WRITABLE = 1 << 22,
    IS_NON_READABLE = 1 << 23,
    IS_RESTRICT = 1 << 24, /* or RestrictPointer */
    HAS_OPERANDS = 1 << 19 /* some other decoration is there to look up */
};

/* What a module goes on to do with an integer. It only guides the choice of inputs. */
enum {
    USED_AS_INDEX = 1 << 0,
    USED_AS_BOUND = 1 << 1, /* in an ordering, a minimum or a maximum, or as a length */
    USED_AS_CHOICE = 1 << 2,
    USED_AS_SHIFT = 1 << 3,
    USED_AS_DIVISOR = 1 << 4,
    USED_AS_NUMBER = 1 << 5, /* converted to a float */
    USED_IN_FIELDS = 1 << 6,
    USED_AS_HALVES = 1 << 7,
    USED_AS_FLOAT = 1 << 8
};

/* Where one cell of a value lies in memory. */
typedef struct interp_leaf {
    uint32_t offset;
    uint8_t bytes, type;
    uint16_t uses; /* of what a load gives */
} interp_leaf;

typedef struct interp_member {
    struct interp_type *type; /* carries the member's matrix layout */
    uint32_t cell, offset, descriptor, flags;
} interp_member;

typedef struct interp_type {
    assay_id id;
    uint16_t opcode;
    uint8_t bits, word; /* of a scalar, or of the components of a vector or matrix; else 0 */
    uint16_t depth;
    uint16_t unsupported; /* the opcode of an unknown type within */
    bool is_float, unsized;
    uint32_t flags;        /* its own decorations, and Coherent from its members */
    uint32_t cells;        /* MOST_CELLS stands for any more */
    uint32_t length;       /* components, columns, elements or members; 0 for a runtime array */
    uint32_t stride, size; /* in an explicit layout */
    uint32_t descriptors;
    struct interp_type *element;
    interp_member *members;
    const struct interp_matrix
        *matrix; /* of a cooperative matrix, whose length is a lane's share */
    const uint32_t *operands;
    const interp_leaf *leaves[2]; /* natural and explicit, once needed */
} interp_type;

/* One cell of an input or output. */
typedef struct interp_slot {
    uint64_t space;
    uint32_t word, flags;
    uint32_t feedback; /* a digest of its transform feedback decorations */
    uint8_t type;
} interp_slot;

typedef struct interp_variable {
    assay_id id;
    uint32_t storage, flags;
    interp_type *type;
    uint64_t space;
    uint32_t attachment; /* 1 + its InputAttachmentIndex */
    uint32_t cell;       /* of a variable that lives in cells */
    const interp_slot *slots;
    uint32_t slot_count; /* for one vertex, if it is arrayed by vertex */
    bool used, explicit_layout, read_only, shared, zeroed, length_queried, is_heap;
} interp_variable;

typedef struct interp_spec {
    uint32_t id;
    uint8_t type, bits;
    bool structural; /* it sizes an array or the workgroup, so the code depends on it */
    uint64_t value;  /* the default, or what a variant was decoded for */
    uint16_t uses;
} interp_spec;

/* Float widths, as a mask of the numbers 16, 32 and 64. */
typedef struct interp_float_modes {
    uint8_t keep_special, keep_denormals, flush_denormals, toward_zero, precise;
} interp_float_modes;

typedef struct interp_entry {
    assay_program_entry public;
    const assay_raw_inst *inst; /* NULL for a function */
    uint32_t start;
    uint32_t group_size[3]; /* zeros if its invocations form no group */
    bool has_quads, square_quads, arithmetic_poison, has_interlock;
    interp_float_modes floats;
    assay_words interface; /* the indices of its input and output variables */
    assay_words modes;     /* the indices of its execution mode instructions */
} interp_entry;

/* Scopes, each within the next. */
enum { IN_INVOCATION, IN_SUBGROUP, IN_WORKGROUP, IN_DEVICE };
/* The storage classes that memory semantics tell apart. */
enum { CLASS_BUFFER, CLASS_WORKGROUP, CLASS_IMAGE, CLASS_OUTPUT, CLASS_COUNT };
enum { ACQUIRES = 1, RELEASES = 2, MAKES_AVAILABLE = 4, MAKES_VISIBLE = 8 };
enum {
    ACCESS_SCOPE = 3, /* within which it makes its write available, or others' visible */
    ACCESS_NON_PRIVATE = 1 << 2,
    ACCESS_COHERENT = ACCESS_NON_PRIVATE | IN_DEVICE,
    ACCESS_ATOMIC = 1 << 3,
    ACCESS_VOLATILE = 1 << 4,
    ACCESS_COOPERATIVE = 1 << 5,
    ACCESS_AFTER_ACQUIRE = 1 << 6 /* its invocation has made an atomic acquire */
};

typedef struct interp_semantics {
    uint8_t scope, classes, effects;
} interp_semantics;

/* An operation's part in the memory model. */
typedef struct interp_ordering {
    uint8_t access;
    uint8_t aligned_bits;                /* of the address, that are promised to be 0 */
    interp_semantics semantics, unequal; /* the second is of a comparing exchange that fails */
} interp_ordering;

/* What a run may note: see run/notes.h. */
typedef enum interp_note_kind {
    /* These break a rule of SPIR-V or Vulkan. */
    NOTE_UNORDERED,
    NOTE_INCOHERENT,
    NOTE_DIVERGENT_DESCRIPTOR,
    NOTE_DIVERGENT_IN_SUBGROUP,
    NOTE_DIVERGENT_PUSH_INDEX,
    NOTE_DIVERGENT_MATRIX,
    NOTE_CHAIN_OUT_OF_RANGE,
    NOTE_STALE_HELPER,
    NOTE_INTERLOCK_NOT_ONCE,
    NOTE_FORBIDDEN_WRITE,
    NOTE_FORBIDDEN_READ,
    /* These ask something of the application, or show that its inputs did not do as asked. */
    NOTE_DESCRIPTOR_USED,
    FIRST_DEMAND = NOTE_DESCRIPTOR_USED,
    NOTE_MISALIGNED,
    NOTE_FALSE_ASSUMPTION,
    NOTE_RESTRICTED, /* the place of both is an address's region */
    NOTE_RESTRICT_BROKEN,
    NOTE_PADDING_WRITTEN,
    NOTE_OUTSIDE_INTERLOCK,
    NOTE_ALIGNMENT, /* the place is an address's region, and the alignment promised there */
    NOTE_KIND_COUNT
} interp_note_kind;

typedef enum interp_code {
    /* On all lanes at once. Operands are 32 bits wide. */
    OP_MOVE,
    OP_CONSTANT, /* a */
    OP_UNDEFINE,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_SIGNED,
    OP_COMPARE_UNSIGNED, /* sub: the relations that give true */
    OP_COMPARE_SIGNED,
    OP_COMPARE_FLOAT,
    OP_SELECT,
    OP_FADD,
    OP_FSUBTRACT,
    OP_FMULTIPLY,
    OP_FDIVIDE,
    OP_FNEGATE,
    OP_SIGNED_TO_FLOAT,
    OP_UNSIGNED_TO_FLOAT,
    /* Control. Those that end a block have its number in dst and its length in n. */
    OP_JUMP,   /* to b */
    OP_BRANCH, /* on a, to b or c */
    OP_SWITCH, /* on a, to one of the `extra` interp_cases in data, else b */
    OP_RETURN,
    OP_STOP,    /* sub: the terminator, which ends the invocation */
    OP_CALL,    /* b; with n set, from the block numbered dst */
    OP_BARRIER, /* a: only for the subgroup */
    OP_FENCE,
    OP_MEET,   /* waits for the other waves of the workgroup, and orders no memory */
    OP_SKIP,   /* the lanes where a is not 0 wait n operations further on */
    OP_CHARGE, /* n steps for each vector of lanes, ahead of an operation on a large value */
    OP_END,
    /* Lane by lane. `sub` is the instruction. */
    OP_INTEGER,
    OP_FLOAT,
    OP_FLOAT_VECTOR,
    OP_COMPARE_WIDE,
    OP_REPACK,
    OP_DYNAMIC_COMPONENT,
    OP_SPEC, /* a: its index */
    OP_INDEX,
    OP_LOAD,
    OP_STORE, /* its n leaves are followed by `extra` more, where its padding starts */
    OP_ATOMIC,
    OP_ARRAY_LENGTH,
    OP_IMAGE,
    OP_DERIVATIVE,
    OP_SUBGROUP,
    OP_HELPER,
    OP_EVENT,
    OP_RAY_QUERY,
    OP_TRANSFER,
    OP_MATRIX,
    OP_SMALL_FLOAT,
    OP_CHECK_UNIFORM, /* sub: what to note if a differs within the scope `mode` */
    OP_IS_FLAT,       /* of the input that a points at */
    OP_INTERLOCK,     /* sub: its begin or its end; any other stands at the end of the shader */
    OP_TENSOR,        /* a: its handle; b: `extra` coordinates; c: unless 0, the value outside it */
    OP_JUNK,
    OP_TRACE,
    OP_UNSUPPORTED, /* data: the name */
    OP_CODE_COUNT
} interp_code;

enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, JUST_LESS = 16, JUST_GREATER = 32 };
enum { AS_UNSIGNED, AS_SIGNED, AS_FLOAT };

enum {
    /* Arithmetic */
    PRECISE = 1,
    NOT_PRECISE = 2,
    KEEP_SPECIAL = 4,
    LOSE_SPECIAL = 8,
    RELAXED = 16,
    NO_SIGNED_WRAP = 32,
    NO_UNSIGNED_WRAP = 64,
    /* Memory */
    FIXED_POINTER = 1 << 7, /* a is the offset and c the handle; else a is the pointer's cell */
    PHYSICAL = 1 << 8,      /* c is the id of the Restrict declaration that it came through, or 0 */
    EXPLICIT = 1 << 9,
    NON_UNIFORM = 1 << 11,
    STEPS_HANDLE = 1 << 12,
    MAY_STEP_BACK = 1 << 13,
    INITIALIZES = 1 << 14
};

typedef struct interp_op {
    uint8_t code;
    uint8_t bits, a_bits, b_bits;   /* of the components of the result and of the operands */
    uint8_t a_step, b_step, c_step; /* in cells, from one component to the next */
    uint8_t mode; /* 1 + a rounding mode; or how to compare; or a group operation */
    uint16_t sub, flags;
    uint32_t n; /* components */
    uint32_t dst, a, b, c, extra;
    uint32_t inst;
    interp_ordering order;
    const void *data;
} interp_op;

typedef struct interp_case {
    uint64_t value;
    uint32_t target;
} interp_case;

/* The cells of an image instruction's operands, as 32-bit values, or 0. */
typedef struct interp_image_op {
    uint32_t image, sampler, coordinate, reference, component, texel;
    uint32_t bias, lod, gradient[2], offset, sample, min_lod, residency;
    uint8_t dimensions, offset_count, texel_count, type, access;
    bool arrayed, projective, implicit, cube, subpass, sampled;
} interp_image_op;

typedef ASSAY_VEC(interp_op) interp_ops;

typedef struct interp_cell_range {
    uint32_t first, end;
} interp_cell_range;

/* What a program keeps between runs: see run/cells.c. */
typedef struct interp_kept_cells {
    uint32_t *cells;
    struct cell_state *states;
    size_t words, clear_words;
} interp_kept_cells;

struct assay_program {
    assay_arena *arena;
    const assay_binary *binary;
    const assay_hooks *hooks;
    const char *failure; /* why it could not be decoded */
    /* Unless 0, its specialization makes a size 0 or huge, and it cannot run: the taint of the
     * constants at fault. Defaults are often such placeholders. */
    uint64_t misfit;
    interp_ops ops;           /* the first of which set the constants, up to an OP_END */
    struct interp_uses *uses; /* once a load or a constant has asked */
    uint32_t cell_count;
    /* A cell is written only by the block in whose range it lies, unless it is a common one. */
    ASSAY_VEC(interp_cell_range) block_cells, common_cells;
    interp_kept_cells *kept_cells; /* NULL if a stray pointer could write any cell */
    uint64_t copies;               /* the fuel for copying each large value once */
    ASSAY_VEC(interp_entry) entries;
    ASSAY_VEC(interp_variable) variables; /* from FIRST_VARIABLE on */
    ASSAY_VEC(interp_variable) locals;    /* ascending by cell; only for the access hook */
    ASSAY_VEC(interp_spec) specs;
    assay_words labels;
    assay_words integers, floats; /* the words of its constants */
    uint32_t memory_model;
    bool has_barriers, has_subgroups, has_aliases, has_precise, has_relaxed;
    bool has_matrices, has_bound_addresses, has_restrict, has_heaps, has_atomics;
    uint32_t matrix_subgroup_size; /* unless 0, the only subgroup size that the code is good for */
    struct assay_program *next_variant; /* the same, for other structural constants */
};

/* Runs the constants emitted since the last call, and returns the cell. */
struct decoder;
typedef struct interp_evaluated {
    uint32_t value;
    uint64_t taint; /* of the specialization constants that it comes from */
} interp_evaluated;
typedef interp_evaluated interp_evaluator(struct decoder *d, uint32_t cell);
/* `like` has the binary and hooks, and the uses if they are known. `specs` gives the structural
 * constants their values; NULL leaves the defaults. */
assay_program *interp_decode(assay_arena *arena, const assay_program *like, assay_inputs *specs,
                             uint32_t subgroup_size, interp_evaluator *evaluate);

/* Whether it is a store, a copy or an image write whose target can be seen from outside. */
bool interp_is_visible_store(const assay_binary *binary, const assay_raw_inst *inst);
/* Whether what this pointer leads to can be. */
bool interp_is_visible(const assay_binary *binary, assay_id pointer);

static inline bool interp_ends_block(const interp_op *op) {
    return op->code >= OP_JUMP && op->code <= OP_STOP;
}
static inline uint32_t interp_cells_of(unsigned bits) { return bits == 64 ? 2 : 1; }
static inline uint64_t interp_ones(unsigned bits) { return bits ? UINT64_MAX >> (64 - bits) : 0; }
static inline int64_t interp_signed(uint64_t value, unsigned bits) {
    unsigned spare = (64 - bits) % 64;
    return (int64_t)(value << spare) >> spare;
}
static inline bool interp_is_array(const interp_type *type) {
    return type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeRuntimeArray;
}
static inline interp_type *interp_innermost(interp_type *type) {
    while (interp_is_array(type)) type = type->element;
    return type;
}
static inline float interp_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
static inline uint32_t interp_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
