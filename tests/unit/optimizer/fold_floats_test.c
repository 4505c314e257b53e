/* The folder's float arithmetic against MPFR. */
#include "reference_floats.h"
#include <assay/unstable/fold.h>

enum { SAMPLES = 12000 };

static const unsigned widths[] = {16, 32, 64};

/* With an instruction in a function, since only there is rounding to nearest known to be allowed.
 * False if the folder leaves it alone. */
static bool fold(assay_arena *arena, uint32_t opcode, unsigned width, unsigned operand_width,
                 const uint64_t *operands, uint32_t count, double *value) {
    assay_arena *scratch = assay_arena_create(arena->context);
    assay_module *m = assay_module_create(scratch, 0x10300);
    assay_add_capability(m, SpvCapabilityShader);
    assay_add_capability(m, SpvCapabilityFloat16);
    assay_add_capability(m, SpvCapabilityFloat64);
    assay_id nothing = assay_void_type(m), words[2];
    assay_func *f = assay_add_func(
        m, nothing, 0, assay_intern(m, SpvOpTypeFunction, ASSAY_NO_ID, ASSAY_WORDS(nothing)));
    assay_id operand_type = opcode == SpvOpConvertSToF ? assay_int_type(m, operand_width, true)
                                                       : assay_float_type(m, operand_width);
    for (uint32_t i = 0; i < count; i++) words[i] = assay_const(m, operand_type, operands[i]);
    assay_inst *inst = assay_emit_at_end(m, assay_add_block(m, f, NULL), opcode,
                                         assay_float_type(m, width), words, count);
    assay_run run = {m, scratch, &(assay_options){0}};
    assay_floats floats = assay_floats_of(&run, f);
    assay_id result = assay_fold(&floats, inst, NULL, NULL);
    uint64_t bits;
    bool folded = result && assay_const_bits(m, result, &bits);
    if (folded) *value = reference_value(bits, width);
    assay_arena_destroy(scratch);
    return folded;
}

ARENA_TEST(arithmetic_is_correctly_rounded) {
    static const uint32_t opcodes[] = {SpvOpFAdd, SpvOpFSub, SpvOpFMul, SpvOpFDiv};
    uint64_t seed = 1;
    unsigned folded = 0;
    for (unsigned i = 0; i < SAMPLES; i++) {
        unsigned width = widths[i % 3];
        uint64_t operands[2];
        for (unsigned k = 0; k < 2; k++) operands[k] = reference_sample(&seed, width);
        double value;
        if (!fold(arena, opcodes[i % 4], width, width, operands, 2, &value)) continue;
        assert_same_float(
            value, reference_arithmetic(opcodes[i % 4], reference_value(operands[0], width),
                                        reference_value(operands[1], width), width, MPFR_RNDN));
        folded++;
    }
    assert_true(folded > SAMPLES / 2);
}

ARENA_TEST(conversions_are_correctly_rounded) {
    uint64_t seed = 2;
    unsigned folded = 0;
    MPFR_DECL_INIT(exact, 64);
    for (unsigned i = 0; i < SAMPLES; i++) {
        unsigned width = widths[i % 3], from = i % 2 ? 64 : widths[(i + 1) % 3];
        uint64_t bits = i % 2 ? (uint64_t)((int64_t)assay_random(&seed) >> i % 61)
                              : reference_sample(&seed, from);
        if (i % 2)
            mpfr_set_sj(exact, (int64_t)bits, MPFR_RNDN);
        else
            mpfr_set_d(exact, reference_value(bits, from), MPFR_RNDN);
        double value;
        if (!fold(arena, i % 2 ? SpvOpConvertSToF : SpvOpFConvert, width, from, &bits, 1, &value))
            continue;
        assert_same_float(value, reference_round(exact, width, MPFR_RNDN));
        folded++;
    }
    assert_true(folded > SAMPLES / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_is_correctly_rounded),
        cmocka_unit_test(conversions_are_correctly_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
