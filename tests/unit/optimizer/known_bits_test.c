/* What is derived from facts must hold of the result on any operands that have those facts. */
#include "../../../optimizer/analysis/known_bits.h"
#include "../../../optimizer/rules/rule.h"
#include "test.h"

static bool holds(facts f, uint64_t bits) {
    int64_t value = assay_sign_extend(bits, f.width);
    return !(bits & f.zeros) && (bits & f.ones) == f.ones && value >= f.low && value <= f.high &&
           bits >= unsigned_low(f) && bits <= unsigned_high(f);
}

static uint64_t random_bits(uint64_t *random, uint32_t width) {
    uint64_t bits = assay_random(random) >> assay_random(random) % 64;
    if (assay_random(random) % 2) bits %= 70;
    if (assay_random(random) % 8 == 0) bits += 1ull << (width - 1);
    return (assay_random(random) % 4 ? bits : ~bits) & assay_width_mask(width);
}

static facts facts_around(uint64_t *random, uint32_t width, uint64_t bits) {
    facts f = assay_facts_of_bits(width, bits);
    for (uint64_t others = assay_random(random) % 3; others; others--)
        f = assay_either_facts(f, assay_facts_of_bits(width, random_bits(random, width)));
    return f;
}

/* Returns whether anything was learnt. */
static bool check_once(const operation *op, uint64_t *random) {
    value_shape shape = {ASSAY_SCALAR_INT, (uint8_t)(8 << assay_random(random) % 4), 1, 1};
    if (op->operand_class == ASSAY_SCALAR_BOOL) shape = bool_shape(1);
    constant arguments[3];
    facts in[3];
    evaluation e = {op->code, op->arity, {arguments, arguments + 1, arguments + 2}, {shape}};
    if (op->result_class == ASSAY_SCALAR_BOOL) e.result.shape = bool_shape(1);
    if (op->form == ASSAY_FORM_RESIZE)
        e.result.shape.width = (uint8_t)(8 << assay_random(random) % 4);
    for (uint32_t i = 0; i < 3; i++) {
        value_shape own = op->form == ASSAY_FORM_SELECT && i == 0 ? bool_shape(1) : shape;
        arguments[i] = (constant){own, {random_bits(random, own.width)}};
        in[i] = facts_around(random, own.width, arguments[i].lanes[0]);
    }
    if (!assay_evaluate(&e)) return false;
    facts result = assay_derive_facts(op->code, e.result.shape.width, in);
    if (!holds(result, e.result.lanes[0]))
        fail_msg("operation %#x of %#llx and %#llx at %d bits", op->code,
                 (unsigned long long)arguments[0].lanes[0],
                 (unsigned long long)arguments[1].lanes[0], shape.width);
    return result.zeros || result.ones;
}

static void derived_facts_hold(void **state) {
    (void)state;
    uint64_t random = 1, learnt = 0;
    for (uint32_t i = 0; i < assay_operation_count; i++) {
        const operation *op = assay_find_operation(assay_operations[i]);
        if (op->result_class == ASSAY_SCALAR_FLOAT || op->operand_class == ASSAY_SCALAR_FLOAT)
            continue;
        for (uint32_t trial = 0; trial < 10000; trial++) learnt += check_once(op, &random);
    }
    assert_true(learnt > 100000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(derived_facts_hold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
