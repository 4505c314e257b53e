/* What is known of an integer or boolean, in all its lanes: single bits, and a signed range. */
#ifndef ASSAY_KNOWN_BITS_H
#define ASSAY_KNOWN_BITS_H

#include "../ir/queries.h"

typedef struct facts {
    uint64_t zeros, ones;
    int64_t low, high;
    uint32_t width;
} facts;

facts assay_no_facts(uint32_t width);
facts assay_facts_of_bits(uint32_t width, uint64_t bits);
/* What holds of a value that is one or the other. */
facts assay_either_facts(facts a, facts b);
/* Adds that the value is in this signed range. */
facts assay_bound_facts(facts a, int64_t low, int64_t high);
/* Of the result of an operation on up to three operands. */
facts assay_derive_facts(uint32_t operation, uint32_t width, const facts *in);

static inline bool is_single_value(facts a) { return a.low == a.high; }
static inline uint64_t unsigned_low(facts a) {
    return a.low >= 0 || a.high < 0 ? (uint64_t)a.low & assay_width_mask(a.width) : a.ones;
}
static inline uint64_t unsigned_high(facts a) {
    return (a.low >= 0 || a.high < 0 ? (uint64_t)a.high : ~a.zeros) & assay_width_mask(a.width);
}

/* An integer comparison as "a < b" or "a <= b", its operands perhaps swapped. */
typedef struct ordering {
    bool is_signed, or_equal, swapped;
} ordering;

static inline bool is_ordering(uint32_t opcode) {
    const assay_op_info *op = assay_op(opcode);
    return op->operand_class == ASSAY_SCALAR_INT && (op->properties & ASSAY_OP_COMPARES) &&
           op->mirror != opcode;
}
static inline ordering ordering_of(uint32_t opcode) {
    uint64_t is = assay_op(opcode)->properties;
    return (ordering){is & ASSAY_OP_SIGNED, is & ASSAY_OP_EQUAL, is & ASSAY_OP_GREATER};
}
static inline ordering opposite_of(ordering o) {
    return (ordering){o.is_signed, !o.or_equal, !o.swapped};
}
/* Whether it holds of any two values with these facts. */
bool assay_always_ordered(ordering o, facts first, facts second);

#endif
