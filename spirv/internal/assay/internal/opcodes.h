/* The table of opcode properties, generated from spirv/opcodes.txt. An operation is an opcode, or
 * ASSAY_GLSL plus the number of a GLSL.std.450 instruction.
 *
 * The interpreter and the prover take only signatures from it, so that a wrong row cannot hide
 * itself; tests/unit/oracle/opcode_table_test.c holds the other columns against the interpreter. */
#ifndef ASSAY_INTERNAL_OPCODES_H
#define ASSAY_INTERNAL_OPCODES_H

#include <assay/unstable/grammar.h>

#define ASSAY_GLSL_OP(name) (ASSAY_GLSL + GLSLstd450##name)

/* Control flow */
#define ASSAY_OP_TERMINATOR (1ull << 0)
#define ASSAY_OP_BRANCH (1ull << 1) /* names its successors */
#define ASSAY_OP_RETURNS (1ull << 2)
#define ASSAY_OP_ABORTS (1ull << 3) /* ends the invocation, or its part in a ray's traversal */

/* Declarations */
#define ASSAY_OP_DESCRIBES                                                                         \
    (1ull << 4)                          /* its first operand is the id that it names or decorates \
                                          */
#define ASSAY_OP_OF_MEMBER (1ull << 5)   /* and its second a member of that */
#define ASSAY_OP_HANDLE_TYPE (1ull << 6) /* an image, a sampler, or both */
#define ASSAY_OP_ARRAY_TYPE (1ull << 7)
#define ASSAY_OP_CONSTANT (1ull << 8) /* of a value that no specialization changes */
#define ASSAY_OP_SPECIALIZABLE                                                                     \
    (1ull << 9) /* takes a SpecId; `base` is the constant that it becomes */

/* Pointers */
#define ASSAY_OP_VARIABLE (1ull << 10)
#define ASSAY_OP_CHAIN (1ull << 11) /* an access chain of any sort */
#define ASSAY_OP_STEPS (1ull << 12) /* its first index steps the pointer itself */
#define ASSAY_OP_IN_BOUNDS (1ull << 13)
#define ASSAY_OP_UNTYPED (1ull << 14) /* a type comes before its pointer or initializer */

/* Arithmetic */
#define ASSAY_OP_COMPUTES (1ull << 15) /* a function of its operands' values alone */
#define ASSAY_OP_FOLDS (1ull << 16)    /* the constant folder knows it */
#define ASSAY_OP_LANEWISE                                                                          \
    (1ull << 17)                       /* a lane depends only on that lane of each vector operand  \
                                        */
#define ASSAY_OP_COMMUTES (1ull << 18) /* in its first two operands */
#define ASSAY_OP_ASSOCIATES (1ull << 19) /* over the integers, or the reals */
#define ASSAY_OP_TOTAL (1ull << 20)      /* defined wherever its operands are */
#define ASSAY_OP_ONTO (1ull << 21)       /* any one operand can make the result anything */
#define ASSAY_OP_CONTRACTS (1ull << 22)  /* float arithmetic, which NoContraction concerns */
#define ASSAY_OP_SIGNED (1ull << 23)     /* reads integers as signed, or converts to them */
#define ASSAY_OP_DIVIDES (1ull << 24)    /* integers; undefined behaviour on a divisor of 0 */
#define ASSAY_OP_SHIFTS (1ull << 25)
#define ASSAY_OP_CONVERTS (1ull << 26) /* numbers, to another class or width */
#define ASSAY_OP_PAIR (1ull << 27)     /* gives a struct of two results */
#define ASSAY_OP_INTEGER_DOT (1ull << 28)
#define ASSAY_OP_MIXED (1ull << 29) /* an integer dot product whose second vector is unsigned */
#define ASSAY_OP_SATURATES (1ull << 30)
#define ASSAY_OP_NARROW (1ull << 31)  /* Vulkan has it for at most 32 bits */
#define ASSAY_OP_ONLY_32 (1ull << 32) /* or for exactly 32 */
#define ASSAY_OP_VECTORS (1ull << 33) /* it takes no scalars, though its signature would */

/* A comparison, and the outcomes on which it is true */
#define ASSAY_OP_COMPARES (1ull << 34)
#define ASSAY_OP_LESS (1ull << 35)
#define ASSAY_OP_EQUAL (1ull << 36)
#define ASSAY_OP_GREATER (1ull << 37)
#define ASSAY_OP_UNORDERED (1ull << 38)

/* Several invocations */
#define ASSAY_OP_DERIVES (1ull << 39) /* takes differences across the quad */
#define ASSAY_OP_INTERPOLATES (1ull << 40)
#define ASSAY_OP_COOPERATIVE_TYPE (1ull << 41) /* a matrix that a subgroup or workgroup holds */
#define ASSAY_OP_AGREES (1ull << 42)         /* gives all active lanes one result, as a reduction */
#define ASSAY_OP_AGREES_IN_QUAD (1ull << 43) /* the same, for a quad whose last operand agrees */
#define ASSAY_OP_INTERLOCK (1ull << 44)
#define ASSAY_OP_REPACKS (1ull << 45)    /* a shader call, which may regroup invocations */
#define ASSAY_OP_USES_IMAGE (1ull << 46) /* through the handle or pointer in operand 0 */

/* The most that it may do; assay_effects, whose bits these are, also looks at the operands. */
enum {
    ASSAY_EFFECT_READS = 1 << 0,
    ASSAY_EFFECT_WRITES = 1 << 1,
    ASSAY_EFFECT_ORDERED = 1 << 2,
    ASSAY_EFFECT_CONVERGENT = 1 << 3,
    ASSAY_EFFECT_TRAPS = 1 << 4,
    ASSAY_EFFECT_PINNED = 1 << 5,
    ASSAY_EFFECT_ANY = ASSAY_EFFECT_PINNED - 1
};

/* What a signature asks of a type. A plural admits a scalar or a vector. SAME is the result's type
 * and FIRST the first operand's; ALIKE has the result's width and lanes, LANES only its lanes. */
typedef enum assay_demand {
    ASSAY_DEMAND_ANY,
    ASSAY_DEMAND_BOOLS,
    ASSAY_DEMAND_INTS,
    ASSAY_DEMAND_UINTS,
    ASSAY_DEMAND_FLOATS,
    ASSAY_DEMAND_PRIMITIVES,
    ASSAY_DEMAND_BOOL,
    ASSAY_DEMAND_INT,
    ASSAY_DEMAND_FLOAT,
    ASSAY_DEMAND_BOOL_VECTOR,
    ASSAY_DEMAND_FLOAT_VECTOR,
    ASSAY_DEMAND_BALLOT,
    ASSAY_DEMAND_INT32,
    ASSAY_DEMAND_INT32_X2,
    ASSAY_DEMAND_FLOAT32_X2,
    ASSAY_DEMAND_FLOAT32_X4,
    ASSAY_DEMAND_FLOAT64,
    ASSAY_DEMAND_FLOATS_X3,
    ASSAY_DEMAND_ACCELERATION_STRUCTURE,
    ASSAY_DEMAND_POINTER,
    ASSAY_DEMAND_SAME,
    ASSAY_DEMAND_SAME_AS_FIRST,
    ASSAY_DEMAND_COMPONENT,
    ASSAY_DEMAND_INTS_ALIKE,
    ASSAY_DEMAND_INTS_LIKE_FIRST,
    ASSAY_DEMAND_INT_LANES,
    ASSAY_DEMAND_FLOAT_LANES,
    ASSAY_DEMAND_FLOATS_OF_RESULT,
    ASSAY_DEMAND_POINTER_TO_SAME
} assay_demand;

/* How the shapes of the operands relate to the result's. It follows from the signature. */
typedef enum assay_form {
    ASSAY_FORM_OTHER,
    ASSAY_FORM_SAME,
    ASSAY_FORM_SHIFT,   /* the second has any width */
    ASSAY_FORM_COMPARE, /* alike, with the result's lanes */
    ASSAY_FORM_SELECT,
    ASSAY_FORM_CONVERT, /* with the result's lanes, and any width */
    ASSAY_FORM_RESIZE,  /* of another width */
    ASSAY_FORM_REDUCE,  /* vectors of the result's type */
    ASSAY_FORM_SCALE,   /* the second is a scalar */
    ASSAY_FORM_SPLAT    /* of no opcode: the rules have a node for it */
} assay_form;

enum { ASSAY_SCALAR_NONE, ASSAY_SCALAR_BOOL, ASSAY_SCALAR_INT, ASSAY_SCALAR_FLOAT };
enum { ASSAY_SIGNATURE_LENGTH = 12 };

typedef struct assay_op_info {
    uint64_t properties;
    uint16_t code;
    uint16_t mirror; /* gives the same result from the two operands swapped; 0 if none does */
    uint16_t base;   /* what it is a variant of, as OpISub is of OpIAdd; 0 if nothing */
    uint8_t effects;
    uint8_t cost; /* of one lane, in simple machine instructions */
    uint8_t arity, form;
    uint8_t result_class, operand_class; /* ASSAY_SCALAR_..., the latter of the first operand */
    /* The result's demand, then that of each operand that is a plain id: no scope, no literal. */
    uint8_t signature[ASSAY_SIGNATURE_LENGTH];
} assay_op_info;

/* Row 0 stands for every operation that has none. */
extern const assay_op_info assay_op_rows[];
extern const uint32_t assay_op_row_count;

enum { ASSAY_GLSL_SLOTS = 128, ASSAY_OP_SLOTS = ASSAY_GLSL_SLOTS + ASSAY_OPCODE_LIMIT };
#define ASSAY_OP_SLOT(code) ((code) >= ASSAY_GLSL ? (code)-ASSAY_GLSL : (code) + ASSAY_GLSL_SLOTS)
extern const uint16_t assay_op_row_of[ASSAY_OP_SLOTS];

static inline const assay_op_info *assay_op(uint32_t operation) {
    bool has_slot = operation < ASSAY_OPCODE_LIMIT || operation - ASSAY_GLSL < ASSAY_GLSL_SLOTS;
    return &assay_op_rows[has_slot ? assay_op_row_of[ASSAY_OP_SLOT(operation)] : 0];
}
/* Whether it has any of the properties. */
static inline bool assay_op_is(uint32_t operation, uint64_t properties) {
    return assay_op(operation)->properties & properties;
}

#endif
