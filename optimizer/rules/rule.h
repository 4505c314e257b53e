/* How a rule is stored, and the operations that rules speak of. An expression is an array of nodes
 * in prefix order, so the tables hold no pointers and cost nothing at start-up. */
#ifndef ASSAY_RULES_RULE_H
#define ASSAY_RULES_RULE_H

#include "../fold/value.h"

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

typedef assay_op_info operation;

/* Operands of the result's shape must have its very type, signedness included. */
static inline bool is_strict(const operation *op) {
    return op->form == ASSAY_FORM_SELECT ||
           (op->result_class == ASSAY_SCALAR_INT && op->signature[1] == ASSAY_DEMAND_SAME);
}
static inline bool gives_unsigned(const operation *op) {
    return op->signature[0] == ASSAY_DEMAND_UINTS;
}
static inline bool needs_three_lanes(const operation *op) {
    return op->signature[0] == ASSAY_DEMAND_FLOATS_X3;
}
static inline bool needs_vectors(const operation *op) {
    return (op->properties & ASSAY_OP_VECTORS) || needs_three_lanes(op) ||
           op->form == ASSAY_FORM_SCALE || op->signature[1] == ASSAY_DEMAND_BOOL_VECTOR;
}

/* NULL if no rule speaks of it. */
const operation *assay_find_operation(uint32_t code);
/* NULL if none starts with it. */
const rule_list *assay_rules_of(const operation *op);
/* The codes of all that rules speak of. */
extern const node assay_operations[];
extern const uint32_t assay_operation_count;
const rule *assay_rule_by_number(uint32_t number);
uint32_t assay_rule_number(const operation *root, const rule *r);
/* The node after the expression that starts here. */
const node *assay_skip_expression(const node *expression);
/* False if the shape cannot hold it. */
bool assay_literal_bits(node literal, value_shape shape, uint32_t first_width, uint64_t *bits);

/* Whether each lane of the result depends only on that lane of each vector operand. */
static inline bool is_lane_wise(const operation *op) {
    return op && (op->properties & ASSAY_OP_LANEWISE);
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
