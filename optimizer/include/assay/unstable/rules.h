/* The simplifier's declarative rules, for tests and fuzzers. */
#ifndef ASSAY_RULES_H
#define ASSAY_RULES_H

#include <assay/unstable/pass.h>

/* Rules are numbered from 0. The numbers are stable within a build only. */
uint32_t assay_rule_count(void);
const char *assay_rule_name(uint32_t number);
/* The ASSAY_FP_... permissions that the rule needs. */
unsigned assay_rule_assumes(uint32_t number);

typedef struct assay_rule_request {
    uint32_t number;
    /* The widths that may be used, as a sum of 8, 16, 32 and 64. The caller declares their
     * capabilities. */
    unsigned int_widths, float_widths;
    /* Changes one thing (a constant, an operand, an opcode, an order), so that the rule should
     * mostly not apply. */
    bool near_miss;
    uint64_t *random;   /* a state for assay_random; picks widths, lanes, signedness, constants */
    assay_inst *before; /* where the instructions go; if NULL, at the end of `block` */
    assay_block *block;
    /* Any value of this scalar or vector type that is available there. */
    assay_id (*operand)(void *user, assay_id type);
    void *user;
} assay_rule_request;

/* Emits the rule's left side and returns its result; or emits nothing and returns ASSAY_NO_ID if
 * the widths do not suit it. Its behaviour may be undefined on some operands, as a division's is.
 */
assay_id assay_instantiate_rule(assay_module *m, const assay_rule_request *request);

/* The pass `simplify`. Unless it is NULL, `firings` has a counter for each rule. */
void assay_simplify(assay_run *run, assay_func *f, uint64_t *firings);

#endif
