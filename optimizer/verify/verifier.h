/* What the parts of the audit share. They run in an order in which each may rely on those before
 * it, and the first violation ends the run. */
#ifndef ASSAY_VERIFIER_H
#define ASSAY_VERIFIER_H

#include <assay/internal/opcodes.h>
#include <assay/unstable/analysis.h>
#include <assay/unstable/types.h>
#include <assay/unstable/verify.h>
#include <setjmp.h>

enum { MAX_TYPE_DEPTH = 256, MAX_LANES = 16, CAPABILITY_LIMIT = 8192 };

/* An id is UNSEEN until the walk has passed its definition. */
typedef enum id_sort { SORT_UNSEEN, SORT_TYPE, SORT_VALUE, SORT_OTHER } id_sort;

/* Of a scalar type, or of the components of a vector or a cooperative type. */
enum {
    FAMILY_BOOL = 1,
    FAMILY_SIGNED = 2,
    FAMILY_UNSIGNED = 4,
    FAMILY_FLOAT = 8,
    FAMILY_INT = FAMILY_SIGNED | FAMILY_UNSIGNED,
    FAMILY_NUMBER = FAMILY_INT | FAMILY_FLOAT
};

/* What a type is or contains. */
enum {
    HOLDS_STORAGE_ONLY = 1, /* an 8- or 16-bit number without the capability to compute with it */
    HOLDS_LOGICAL_POINTER = 2,
    HOLDS_HANDLE = 4,
    HOLDS_RUNTIME_ARRAY = 8
};

typedef struct id_facts {
    assay_id type;   /* of a value; a type's own id */
    assay_id scalar; /* of a type that has a family */
    uint32_t index;  /* of a label or function, in order; a stamp for a global variable */
    uint16_t opcode, depth;
    uint8_t width;
    uint8_t lanes; /* 1 for a scalar; 0 for a cooperative type, and without a family */
    uint8_t family, holds, sort;
} id_facts;

typedef struct verifier {
    assay_arena *arena, *scratch;
    assay_module *m;
    bool before_legalization, structure_only;
    id_facts *facts;
    const assay_inst *inst; /* the one under examination */

    uint64_t capabilities[CAPABILITY_LIMIT / 64]; /* implied ones included */
    bool has_unknown_capability, is_shader, has_variable_pointers;
    uint32_t addressing;
    assay_map extensions; /* by the hash of the name */
    assay_map distinct_types, matching_types;

    assay_violation *violation;
    jmp_buf stop;
} verifier;

_Noreturn void assay_violate(verifier *v, const char *invariant, const char *format, ...)
    ASSAY_PRINTF(3, 4);
#define REQUIRE(v, condition, ...) ((condition) ? (void)0 : assay_violate(v, __VA_ARGS__))
/* For an invariant whose loss cannot harm a pass. */
#define REQUIRE_IN_FULL(v, condition, ...)                                                         \
    REQUIRE(v, (v)->structure_only || (condition), __VA_ARGS__)
#define REQUIRE_TYPES(v, condition, ...) REQUIRE(v, condition, "types", __VA_ARGS__)

static inline const char *id_text(const verifier *v, assay_id id) {
    return assay_id_text(v->arena, v->m, id);
}
static inline bool has_capability(const verifier *v, uint32_t capability) {
    return capability < CAPABILITY_LIMIT && assay_bit(v->capabilities, capability);
}
static inline bool is_version(const verifier *v, uint32_t minor) {
    return (v->m->version >> 8 & 0xFF) >= minor;
}
/* For what the grammar describes but the audit has no rules for. */
static inline bool is_vendor_opcode(uint32_t opcode) { return opcode >= 4096; }

static inline const id_facts *result_type(const verifier *v, const assay_inst *inst) {
    return &v->facts[assay_type(inst)];
}
static inline const id_facts *operand_type(const verifier *v, const assay_inst *inst, uint32_t i) {
    return &v->facts[v->facts[assay_word(inst, i)].type];
}
/* Operand `i` of the type's declaration. */
static inline uint32_t type_word(const verifier *v, const id_facts *type, uint32_t i) {
    return assay_word(assay_def(v->m, type->type), i);
}
static inline const id_facts *type_part(const verifier *v, const id_facts *type, uint32_t i) {
    return &v->facts[type_word(v, type, i)];
}
static inline bool is_scalar(const id_facts *type, unsigned family) {
    return type->family & family && type->lanes == 1;
}
static inline bool is_vector(const id_facts *type, unsigned family) {
    return type->family & family && type->lanes != 1;
}
static inline bool is_cooperative(const id_facts *type) { return type->family && !type->lanes; }
static inline bool is_pointer(const id_facts *type) {
    return type->opcode == SpvOpTypePointer || type->opcode == SpvOpTypeUntypedPointerKHR;
}
static inline bool is_variable(uint32_t opcode) { return assay_op_is(opcode, ASSAY_OP_VARIABLE); }
/* A constant of any kind, or an undefined value. */
static inline bool is_constant_like(const verifier *v, assay_id id) {
    uint32_t opcode = v->facts[id].opcode;
    return opcode == SpvOpUndef || opcode == SpvOpPoisonKHR ||
           assay_opcode_class(opcode) == ASSAY_CLASS_CONSTANT_CREATION;
}

/* What an instruction that samples, fetches, reads or writes a texel does. */
enum {
    IMAGE_SAMPLED = 1 << 0, /* takes a sampled image and float coordinates */
    IMAGE_IMPLICIT = 1 << 1,
    IMAGE_EXPLICIT = 1 << 2,
    IMAGE_DREF = 1 << 3,
    IMAGE_PROJ = 1 << 4,
    IMAGE_GATHER = 1 << 5,
    IMAGE_FETCH = 1 << 6,
    IMAGE_STORAGE = 1 << 7,
    IMAGE_SPARSE = 1 << 8
};
/* 0 for any other instruction. */
unsigned assay_image_access(uint32_t opcode);

/* assay_verify; if the invariants hold, `more` goes on with what the audit has gathered. */
const assay_violation *assay_verify_then(assay_arena *arena, assay_module *m, unsigned flags,
                                         uint64_t since, void (*more)(verifier *v, void *user),
                                         void *user);

/* representation.c */
void assay_verify_representation(verifier *v, uint64_t since);
/* features.c */
void assay_verify_declared_features(verifier *v);
void assay_verify_features_of(verifier *v, const assay_inst *inst);
/* globals.c */
void assay_verify_globals(verifier *v);
/* interface.c */
void assay_verify_annotations(verifier *v);
void assay_verify_entry_points(verifier *v);
/* functions.c */
void assay_verify_signature(verifier *v, assay_func *f);
void assay_verify_body(verifier *v, assay_func *f);
/* control_flow.c */
void assay_verify_control_flow(verifier *v, assay_func *f);
/* structure.c. The labels' `index` must number the blocks. */
void assay_verify_structure(verifier *v, const assay_func *f, uint32_t block_count);

/* The types of one instruction, whose operands are of the right sorts. */
void assay_verify_operation(verifier *v, const assay_inst *inst);
void assay_verify_by_signature(verifier *v, const assay_inst *inst);
void assay_verify_glsl(verifier *v, const assay_inst *inst);
void assay_verify_composite(verifier *v, const assay_inst *inst);
void assay_verify_constituents(verifier *v, const assay_inst *inst);
bool assay_types_match_logically(verifier *v, const id_facts *a, const id_facts *b);
void assay_verify_memory(verifier *v, const assay_inst *inst);
void assay_verify_atomic(verifier *v, const assay_inst *inst);
void assay_verify_image(verifier *v, const assay_inst *inst);

#endif
