/* How a rule is stored, and the operations that rules speak of. An expression is an array of nodes
 * in prefix order, so the tables hold no pointers and cost nothing at start-up. */
#ifndef ASSAY_RULES_RULE_H
#define ASSAY_RULES_RULE_H

#include "value.h"

typedef uint16_t node;

/* Any other node is an operation. */
enum {
    NODE_SPLAT = 0x1FF, /* an OpCompositeConstruct of one scalar in every lane */
    NODE_VARIABLE = 0x1000,
    NODE_NON_CONSTANT = NODE_VARIABLE + 4,
    NODE_CONSTANT = NODE_VARIABLE + 6,
    NODE_LITERAL = NODE_VARIABLE + 9,
    NODE_SIGN_BIT = NODE_LITERAL, /* the least signed integer, or -0.0 */
    NODE_SIGNED_MAX,
    NODE_WIDTH,           /* of the first variable */
    NODE_NUMBER = 0x4000, /* plus a small number, in sixteenths */
    VARIABLE_COUNT = NODE_LITERAL - NODE_VARIABLE,
    MAX_NODES = 16
};

static inline bool is_variable(node n) { return n >= NODE_VARIABLE && n < NODE_LITERAL; }
static inline bool is_literal(node n) { return n >= NODE_LITERAL && n < ASSAY_GLSL; }
static inline bool is_operation(node n) { return n < NODE_VARIABLE || n >= ASSAY_GLSL; }

/* A rule's flags besides ASSAY_FP_...: it applies only if... */
enum {
    ALL_DIE = 1 << 8, /* every instruction that it matches dies */
    WIDENS = 1 << 9,  /* the second instruction that it matches is wider than its operand */
    NARROWS = 1 << 10 /* the first is narrower than the second */
};

/* A key is one thing that a rule asks of the root's operands, as a bit's number, so that most rules
 * are turned away at a glance. */
enum { KEY_NONE, KEY_CONSTANT, KEY_TWINS, KEY_OPERATIONS };
#define KEY_OF_OPERATION(code) (KEY_OPERATIONS + (int)(code) % 61)

typedef struct rule {
    uint8_t key;
    node match[MAX_NODES];
    uint16_t flags;
    node when[MAX_NODES], build[MAX_NODES];
    char name[28];
} rule;

typedef struct rule_list {
    const rule *items;
    uint32_t count;
} rule_list;

/* How the shapes of the operands relate to the result's. */
typedef enum signature {
    SIG_SAME,
    SIG_SHIFT,   /* the second has any width */
    SIG_COMPARE, /* alike, with the result's lanes */
    SIG_SELECT,
    SIG_CONVERT, /* of another class, with any width */
    SIG_RESIZE,  /* of another width */
    SIG_BITCAST,
    SIG_REDUCE, /* vectors of the result's type */
    SIG_SCALE,  /* the second is a scalar */
    SIG_SPLAT
} signature;

enum {
    OP_STRICT = 1,   /* operands of the result's shape must have its very type */
    OP_UNSIGNED = 2, /* the result type must be unsigned */
    OP_NARROW = 4,   /* at most 32 bits */
    OP_ONLY_32 = 8,
    OP_VECTORS = 16,  /* the operands are never scalars */
    OP_THREE = 32,    /* lanes */
    OP_COMMUTES = 64, /* in its first two operands */
};

typedef struct operation {
    node code;
    node mirror; /* gives the same result from swapped operands; 0 if none does */
    uint8_t arity, signature, result_class, operand_class, flags;
    const rule_list *rules;
} operation;

/* NULL if no rule speaks of it. */
const operation *assay_find_operation(uint32_t code);
extern const operation assay_operations[];
extern const uint32_t assay_operation_count;
const rule *assay_rule_by_number(uint32_t number);
uint32_t assay_rule_number(const operation *root, const rule *r);
/* The node after the expression that starts here. */
const node *assay_skip_expression(const node *expression);
/* False if the shape cannot hold it. */
bool assay_literal_bits(node literal, value_shape shape, uint32_t first_width, uint64_t *bits);

static inline uint32_t first_argument(const assay_inst *inst) {
    return inst->set == ASSAY_KIND_SetGlsl ? 2 : 0;
}
/* Whether each lane of the result depends only on that lane of each vector operand. */
static inline bool is_lane_wise(const operation *op) {
    return op && op->signature != SIG_REDUCE && op->signature != SIG_BITCAST &&
           op->signature != SIG_SPLAT && op->code != GLSL(Normalize) && op->code != GLSL(Cross) &&
           op->code != GLSL(Reflect);
}

/* ---- Plans: a rule's right side or condition, typed and with its constants folded ---- */

typedef struct term {
    node code;   /* 0 for a variable or a constant */
    assay_id id; /* of a variable */
    bool is_constant, is_signed, needs_cast;
    uint8_t arguments[3];
    constant value; /* its shape is always set */
} term;

typedef struct plan {
    const assay_module *m;
    term variables[VARIABLE_COUNT], terms[MAX_NODES];
    uint32_t count;
    uint32_t cost; /* in instructions */
    unsigned assumed;
} plan;

/* These need `m` and the rule's variables. The first term is the result. */
bool assay_plan_condition_holds(plan *p, const rule *r);
bool assay_plan_result(plan *p, const rule *r, value_shape shape, bool is_signed);

#endif
