/* The state of decoding. A malformed instruction fails the whole module, by interp_malformed; one
 * that is merely unknown becomes an OP_UNSUPPORTED, which matters only if a run reaches it. */
#ifndef ASSAY_INTERP_DECODER_H
#define ASSAY_INTERP_DECODER_H

#include "program.h"

enum { WHOLE = 0xFFFF }; /* in place of a member's index */

enum { LARGE_VALUE = 128 }; /* cells, from which on a value's room and copies are worth counting */
/* The decorations that reach an access from wherever they stand on the way to it. */
enum {
    POINTER_FLAGS = IS_NON_UNIFORM | IS_VOLATILE | IS_COHERENT | IS_NON_WRITABLE | IS_NON_READABLE
};

/* How a pointer's offsets are counted. */
typedef enum interp_memory {
    MEMORY_CELLS,
    MEMORY_NATURAL, /* 4 bytes for each cell */
    MEMORY_EXPLICIT,
    MEMORY_PHYSICAL,
    MEMORY_DESCRIPTORS, /* images, samplers and the like, and arrays of them */
    MEMORY_BLOCKS       /* an array of buffers */
} interp_memory;

typedef struct interp_value {
    uint32_t cell;
    interp_type *type;
} interp_value;

typedef struct interp_pointer {
    interp_type *pointee;
    uint32_t cell;           /* 0 if it is fixed */
    uint32_t offset, handle; /* if it is fixed */
    uint32_t flags;          /* POINTER_FLAGS, from itself and what it came from */
    uint8_t memory;
    /* Where it is known to point at an element of a sized array: that array's length and stride,
     * and the index. */
    uint32_t siblings, stride;
    interp_value position;
    uint32_t indexed_push_array; /* unless 0, the cells of its last step into one by a variable */
    assay_id
        restricted; /* the declaration that promises that no other pointer reaches its memory */
    bool is_to_push_constants;
    interp_ordering order; /* of the access in hand */
} interp_pointer;

typedef struct interp_id {
    interp_type *type; /* of a value; for a type, itself */
    interp_pointer *pointer;
    uint32_t cell, flags;
    uint32_t link; /* 1 + a label's block, a function's number or a constant's spec; see users */
    bool shares_cells; /* with other large values, so that nothing else may point into them */
} interp_id;

typedef struct interp_function {
    uint32_t inst, start, result;
    bool has_body;
} interp_function;

typedef struct decoder {
    assay_arena *arena, *scratch;
    assay_program *program;
    const assay_binary *binary;
    interp_id *ids;
    assay_map decorations;
    interp_ops constants, code, *out;
    ASSAY_VEC(interp_function) functions;
    assay_inputs *specs;
    uint32_t subgroup_size;
    interp_evaluator *evaluate;
    struct interp_evaluation *evaluation; /* its state */
    uint32_t temporary, temporary_count;
    bool in_block, explicit_workgroup, is_variant, has_large_types;

    /* The instruction in hand. */
    const assay_raw_inst *inst;
    uint32_t opcode, count;
    const uint32_t *operands;
    interp_type *type;
    uint16_t op_flags;
    uint8_t rounding;
} decoder;

/* support.c */
_Noreturn void interp_malformed(decoder *d, const char *cause);
static inline void interp_require(decoder *d, bool condition) {
    if (!condition) interp_malformed(d, "its operands do not fit it");
}
void interp_take(decoder *d, const assay_raw_inst *inst);
static inline uint32_t interp_word(decoder *d, uint32_t i) {
    interp_require(d, i < d->count);
    return d->operands[i];
}
interp_id *interp_info(decoder *d, assay_id id);
/* Cells that only the block in hand writes, if there is one; and cells that other code may. */
uint32_t interp_allocate(decoder *d, uint32_t cells);
uint32_t interp_allocate_common(decoder *d, uint32_t cells);
/* Cells that are free again when the instruction ends. */
uint32_t interp_temporary(decoder *d, uint32_t cells);
interp_value interp_value_of(decoder *d, assay_id id);
static inline interp_value interp_operand(decoder *d, uint32_t i) {
    return interp_value_of(d, interp_word(d, i));
}
/* The first cell of an operand that must have at least so many. */
uint32_t interp_cells(decoder *d, uint32_t i, uint32_t cells);
uint32_t interp_result(decoder *d);
/* Makes the result share the cells of a value that dominates it. */
void interp_alias(decoder *d, uint32_t cell);
/* Valid until the next one. */
interp_op *interp_emit(decoder *d, interp_code code, uint32_t dst, uint32_t n);
void interp_move(decoder *d, uint32_t dst, uint32_t source, uint32_t cells);
uint32_t interp_constant(decoder *d, uint64_t value);
void interp_unsupported(decoder *d, const char *name);
/* False unless the id is a plain integer constant. */
bool interp_literal(decoder *d, assay_id id, uint64_t *value);
static inline uint32_t interp_components(const interp_type *type) {
    return type->cells / interp_cells_of(type->bits);
}

/* types.c */
void interp_scan_decorations(decoder *d);
uint32_t interp_member_flags(decoder *d, assay_id id, uint32_t member);
/* The decoration's operands, or NULL. */
const uint32_t *interp_decoration(decoder *d, assay_id id, uint32_t member, uint32_t decoration);
void interp_decode_type(decoder *d);
interp_type *interp_type_of(decoder *d, assay_id type);
const interp_leaf *interp_leaves(decoder *d, interp_type *type, bool explicit_layout);

/* constants.c */
void interp_decode_constant(decoder *d);
/* One cell of a constant that the code will depend on. */
uint32_t interp_structural(decoder *d, assay_id id, uint32_t cell);
/* The same for a size. If specialization puts it outside 1 to `most`, the program is a misfit, and
 * 1 stands in. */
uint32_t interp_size(decoder *d, assay_id id, uint32_t cell, uint32_t most);

/* uses.c */
unsigned interp_uses_of(decoder *d, assay_id id);
/* The leaves of the load in hand, with their uses, and typed by those. */
const interp_leaf *interp_leaves_as_used(decoder *d, const interp_type *type,
                                         const interp_leaf *leaves);

/* large_values.c: gives large values that are never live together the same cells. The blocks of
 * the function are in the order of its code. */
typedef struct interp_span {
    uint32_t first, last; /* the label and the terminator */
} interp_span;
void interp_share_cells(decoder *d, const interp_span *blocks, uint32_t count);

/* variables.c */
void interp_decode_variable(decoder *d);
void interp_place_interface(decoder *d, interp_variable *variable, uint32_t model);

/* function.c */
interp_function *interp_need_function(decoder *d, assay_id id);
void interp_decode_function(decoder *d, uint32_t number);
void interp_call(decoder *d, assay_id function, const interp_value *arguments, uint32_t count,
                 interp_value result);
/* The lanes where the cell is not 0 pass over what is emitted between these two. */
uint32_t interp_begin_skip(decoder *d, uint32_t condition);
void interp_end_skip(decoder *d, uint32_t begun);

/* memory.c */
interp_pointer interp_pointer_of(decoder *d, assay_id id);
interp_memory interp_memory_of(decoder *d, uint32_t storage, interp_type *pointee);
uint32_t interp_pointer_cell(decoder *d, interp_pointer pointer);
/* The pointer of an access, whose memory operands are at `mask_at` if it has any. */
interp_pointer interp_accessed_pointer(decoder *d, uint32_t operand, uint32_t mask_at, bool writes);
uint32_t interp_after_memory_operands(decoder *d, uint32_t mask_at);
void interp_load(decoder *d, uint32_t dst, interp_pointer from);
void interp_store(decoder *d, interp_pointer to, uint32_t source);

/* arithmetic.c: converts each component to `bits`, into temporary cells if need be. */
uint32_t interp_resize(decoder *d, interp_value value, unsigned bits, bool is_signed);
void interp_convert(decoder *d, uint32_t opcode, uint32_t dst, unsigned bits, uint32_t source,
                    unsigned source_bits, uint32_t n);

/* Both operands are `bits` wide. A step of 0 repeats one. */
interp_op *interp_binary(decoder *d, uint32_t opcode, unsigned bits, uint32_t dst, uint32_t n,
                         uint32_t a, uint32_t a_step, uint32_t b, uint32_t b_step);

/* small_floats.c. False if the instruction in hand neither takes nor gives one. */
bool interp_decode_small_float(decoder *d);
/* A dot product whose operands may be narrower than its result, or small floats. */
void interp_decode_mixed_dot(decoder *d);
/* Any other value stays as it is. */
interp_value interp_widen_small_float(decoder *d, interp_value value);
void interp_narrow_small_float(decoder *d, interp_value result, uint32_t source, unsigned bits);

/* events.c */
void interp_decode_print(decoder *d);
void interp_decode_import_call(decoder *d);
/* Moves a value between cells and each invocation's words of `space`. */
void interp_transfer(decoder *d, bool is_output, uint64_t space, uint32_t cell, interp_type *type);

/* instruction.c: any instruction that may stand in a block, but for control flow. */
typedef void interp_handler(decoder *d);
interp_handler *interp_handler_of(uint32_t opcode);
void interp_decode_instruction(decoder *d);
interp_handler *interp_arithmetic_handler(uint32_t opcode);
interp_handler *interp_composite_handler(uint32_t opcode);
interp_handler *interp_memory_handler(uint32_t opcode);
interp_handler *interp_image_handler(uint32_t opcode);
interp_handler *interp_effect_handler(uint32_t opcode);
void interp_decode_glsl(decoder *d, uint32_t instruction);
void interp_decode_trinary(decoder *d, uint32_t instruction);
void interp_decode_amd_ballot(decoder *d, uint32_t instruction);
void interp_decode_amd_cube(decoder *d, uint32_t instruction);
void interp_decode_amd_time(decoder *d);
void interp_decode_call(decoder *d);
/* One operation on each component of `arity` operands. Scalars are repeated. */
interp_op *interp_componentwise(decoder *d, interp_code code, uint32_t sub, uint32_t arity);

/* heaps.c */
interp_handler interp_decode_heap, interp_decode_descriptor_size, interp_decode_buffer_pointer;
/* Whether it is descriptors alone, one right after the other. */
bool interp_fits_heap(decoder *d, const interp_type *type);

/* ordering.c */
interp_handler interp_decode_memory_barrier, interp_decode_control_barrier;
interp_ordering interp_atomic_ordering(decoder *d);
interp_ordering interp_pointer_ordering(decoder *d, uint32_t mask_at, bool writes);
/* Of an image instruction with this mask of operands, whose scope if any is at `scope_operand`. */
uint8_t interp_texel_access(decoder *d, uint32_t mask, uint32_t scope_operand);
/* What Coherent and Volatile among these flags mean for an access. */
uint8_t interp_decorated_access(decoder *d, uint32_t flags);
/* Notes an access that NonWritable or NonReadable among these flags rules out. */
void interp_check_permission(decoder *d, uint32_t flags, bool reads, bool writes);
void interp_emit_note(decoder *d, interp_note_kind kind);
void interp_emit_uniform_check(decoder *d, interp_note_kind kind, unsigned scope, uint32_t cell,
                               uint32_t count);

/* matrices.c and matrix_memory.c */
void interp_decode_matrix_type(decoder *d, interp_type *type);
interp_handler *interp_matrix_handler(uint32_t opcode);
interp_handler *interp_matrix_memory_handler(uint32_t opcode);
/* An instruction that makes a matrix as `handler` would make a vector. */
void interp_decode_elementwise(decoder *d, interp_handler *handler);
interp_value interp_matrix_operand(decoder *d, uint32_t i);
/* For an instruction that all invocations of the matrix's scope must reach together. */
void interp_check_scope(decoder *d, const interp_type *type);
/* For cells that must be the same throughout that scope. */
void interp_check_matrix_operand(decoder *d, const interp_type *type, uint32_t cell,
                                 uint32_t count);

#endif
