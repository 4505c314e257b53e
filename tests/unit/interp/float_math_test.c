/* The interpreter's scalar arithmetic against MPFR. */
#include "../../../oracle/floats/float_math.h"
#include "reference_floats.h"

enum { SAMPLES = 3000 };

static const unsigned widths[] = {16, 32, 64};

static void every_half_survives_a_double(void **state) {
    (void)state;
    for (uint64_t bits = 0; bits <= 0xFFFF; bits++) {
        double value = assay_real_from_bits(bits, 16);
        assert_same_float(value, reference_value(bits, 16));
        if (!isnan(value))
            assert_int_equal(assay_real_to_bits(value, 16, SpvFPRoundingModeRTZ), bits);
    }
}

static void conversions_round_in_each_mode(void **state) {
    (void)state;
    static const mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD};
    uint64_t seed = 1;
    MPFR_DECL_INIT(exact, 64);
    for (unsigned i = 0; i < 12 * SAMPLES; i++) {
        unsigned width = widths[i % 3], mode = i / 3 % 4;
        double value =
            reference_value(reference_sample(&seed, i % 5 ? 2 * ASSAY_MIN(width, 32) : 64),
                            i % 5 ? 2 * ASSAY_MIN(width, 32) : 64);
        mpfr_set_d(exact, value, MPFR_RNDN);
        assert_same_float(reference_value(assay_real_to_bits(value, width, mode), width),
                          reference_round(exact, width, modes[mode]));

        int64_t integer = (int64_t)assay_random(&seed) >> i % 61;
        mpfr_set_sj(exact, integer, MPFR_RNDN);
        assert_same_float(reference_value(assay_real_from_signed(integer, width, mode), width),
                          reference_round(exact, width, modes[mode]));
        mpfr_set_uj(exact, (uint64_t)integer, MPFR_RNDN);
        assert_same_float(
            reference_value(assay_real_from_unsigned((uint64_t)integer, width, mode), width),
            reference_round(exact, width, modes[mode]));
    }
}

static void arithmetic_rounds_once(void **state) {
    (void)state;
    static const uint32_t opcodes[] = {SpvOpFAdd, SpvOpFSub, SpvOpFMul, SpvOpFDiv};
    uint64_t seed = 2;
    for (unsigned i = 0; i < 24 * SAMPLES; i++) {
        unsigned width = widths[i % 3], mode = i / 3 % 2;
        uint32_t opcode = opcodes[i / 6 % 4];
        double a = reference_value(reference_sample(&seed, width), width);
        double b = reference_value(reference_sample(&seed, width), width);
        assert_same_float(reference_value(assay_real_arithmetic(opcode, a, b, width, mode), width),
                          reference_arithmetic(opcode, a, b, width, mode ? MPFR_RNDZ : MPFR_RNDN));
    }
}

static void assert_accurate(uint32_t instruction, double x, double y, assay_real found,
                            mpfr_t exact) {
    double expected = mpfr_get_d(exact, MPFR_RNDN);
    if (isnan(expected)) assert_true(found.undefined);
    if (found.undefined || found.value == expected ||
        (fabs(expected) > 0x1p129 && found.value / expected > 0.5))
        return;
    if (!(fabs(found.value - expected) <= 0x1p-40 * fabs(expected) + 0x1p-200) ||
        !(found.error >= 0))
        fail_msg("instruction %u of %a, %a: %a +- %a, not %a", instruction, x, y, found.value,
                 found.error, expected);
}

static void functions_are_far_better_than_a_float(void **state) {
    (void)state;
    static const struct {
        uint32_t instruction;
        int (*reference)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    } functions[] = {
        {GLSLstd450Sin, mpfr_sin},          {GLSLstd450Cos, mpfr_cos},
        {GLSLstd450Tan, mpfr_tan},          {GLSLstd450Asin, mpfr_asin},
        {GLSLstd450Acos, mpfr_acos},        {GLSLstd450Atan, mpfr_atan},
        {GLSLstd450Sinh, mpfr_sinh},        {GLSLstd450Cosh, mpfr_cosh},
        {GLSLstd450Tanh, mpfr_tanh},        {GLSLstd450Asinh, mpfr_asinh},
        {GLSLstd450Acosh, mpfr_acosh},      {GLSLstd450Atanh, mpfr_atanh},
        {GLSLstd450Exp, mpfr_exp},          {GLSLstd450Exp2, mpfr_exp2},
        {GLSLstd450Log, mpfr_log},          {GLSLstd450Log2, mpfr_log2},
        {GLSLstd450Sqrt, mpfr_sqrt},        {GLSLstd450InverseSqrt, mpfr_rec_sqrt},
        {GLSLstd450Floor, mpfr_rint_floor}, {GLSLstd450Ceil, mpfr_rint_ceil},
        {GLSLstd450Trunc, mpfr_rint_trunc}, {GLSLstd450RoundEven, mpfr_rint_roundeven}};
    uint64_t seed = 3;
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(exact, 64);
    for (unsigned i = 0; i < SAMPLES; i++) {
        double x = reference_value(reference_sample(&seed, 32), 32),
               y = reference_value(reference_sample(&seed, 32), 32);
        if (!isfinite(x) || !isfinite(y)) continue;
        mpfr_set_d(a, x, MPFR_RNDN);
        mpfr_set_d(b, y, MPFR_RNDN);
        for (size_t k = 0; k < ASSAY_COUNT(functions); k++) {
            functions[k].reference(exact, a, MPFR_RNDN);
            assert_accurate(functions[k].instruction, x, 0,
                            assay_glsl_scalar(functions[k].instruction, 32, x, 0, 0), exact);
        }
        mpfr_atan2(exact, a, b, MPFR_RNDN);
        assert_accurate(GLSLstd450Atan2, x, y, assay_glsl_scalar(GLSLstd450Atan2, 32, x, y, 0),
                        exact);
        mpfr_pow(exact, a, b, MPFR_RNDN);
        assert_accurate(GLSLstd450Pow, x, y, assay_glsl_scalar(GLSLstd450Pow, 32, x, y, 0), exact);
        mpfr_fmod(exact, a, b, MPFR_RNDN);
        assert_accurate(SpvOpFRem, x, y, assay_real_remainder(SpvOpFRem, x, y, 32), exact);
    }
}

static void results_are_undefined_where_the_specification_says(void **state) {
    (void)state;
    assert_true(assay_glsl_scalar(GLSLstd450Log, 32, 0, 0, 0).undefined);
    assert_true(assay_glsl_scalar(GLSLstd450Pow, 32, -2, 2, 0).undefined);
    assert_true(assay_glsl_scalar(GLSLstd450Pow, 32, 0, 0, 0).undefined);
    assert_false(assay_glsl_scalar(GLSLstd450Pow, 32, 0, 2, 0).undefined);
    assert_false(assay_glsl_scalar(GLSLstd450Sqrt, 32, -0.0, 0, 0).undefined);
    assert_true(assay_glsl_scalar(GLSLstd450FClamp, 32, 0, 2, 1).undefined);
    assert_true(assay_glsl_scalar(GLSLstd450SmoothStep, 32, 1, 1, 0).undefined);
    assert_true(assay_glsl_scalar(GLSLstd450FMin, 32, NAN, 1, 0).undefined);
    assert_same_float(assay_glsl_scalar(GLSLstd450NMin, 32, NAN, 1, 0).value, 1);
    assert_same_float(assay_glsl_scalar(GLSLstd450NClamp, 32, NAN, 1, 2).value, 1);
    assert_true(assay_glsl_ldexp(2, 127, 32).undefined);
    assert_same_float(assay_real_remainder(SpvOpFMod, -1, 4, 32).value, 3);
    uint64_t bits;
    assert_false(assay_real_to_integer(0x1p31, 32, true, &bits));
    assert_false(assay_real_to_integer(NAN, 32, false, &bits));
    assert_true(assay_real_to_integer(-0.75, 32, false, &bits) && bits == 0);
    assert_true(assay_real_to_integer(-128.5, 8, true, &bits) && bits == 0x80);
}

static void an_inverse_undoes_its_matrix(void **state) {
    (void)state;
    uint64_t seed = 4;
    for (unsigned size = 2; size <= 4; size++) {
        double matrix[16];
        for (unsigned i = 0; i < size * size; i++)
            matrix[i] = (double)(assay_random(&seed) % 7) + (i % (size + 1) ? 0 : 20);
        assay_real inverse[16];
        assert_int_equal(
            assay_glsl_vector(GLSLstd450MatrixInverse, 32, size, matrix, NULL, NULL, inverse),
            size * size);
        for (unsigned i = 0; i < size * size; i++) {
            double sum = 0;
            for (unsigned k = 0; k < size; k++)
                sum += matrix[k * size + i % size] * inverse[i / size * size + k].value;
            assert_true(fabs(sum - (i % (size + 1) == 0)) < 1e-12 && !inverse[i].undefined);
        }
    }
    assay_real results[4];
    assay_glsl_vector(GLSLstd450Determinant, 32, 2, (double[]){1, 2, 3, 4}, NULL, NULL, results);
    assert_same_float(results[0].value, -2);
    assay_glsl_vector(GLSLstd450MatrixInverse, 32, 2, (double[]){1, 2, 2, 4}, NULL, NULL, results);
    assert_true(results[0].undefined);
}

static void packing_undoes_unpacking(void **state) {
    (void)state;
    static const uint32_t pairs[][2] = {{GLSLstd450UnpackSnorm4x8, GLSLstd450PackSnorm4x8},
                                        {GLSLstd450UnpackUnorm4x8, GLSLstd450PackUnorm4x8},
                                        {GLSLstd450UnpackSnorm2x16, GLSLstd450PackSnorm2x16},
                                        {GLSLstd450UnpackUnorm2x16, GLSLstd450PackUnorm2x16},
                                        {GLSLstd450UnpackHalf2x16, GLSLstd450PackHalf2x16}};
    for (size_t k = 0; k < ASSAY_COUNT(pairs); k++) {
        assay_real parts[4] = {{0}};
        assay_glsl_unpack(pairs[k][0], 0xC1FF017B, parts);
        double values[] = {parts[0].value, parts[1].value, parts[2].value, parts[3].value};
        assert_int_equal(assay_glsl_pack(pairs[k][1], values).bits, 0xC1FF017B);
    }
    assay_packed tie = assay_glsl_pack(GLSLstd450PackUnorm4x8, (double[]){0.5, -3, 1, 9});
    assert_int_equal(tie.bits, 0xFFFF0080);
    assert_int_equal(tie.other_bits, 0xFFFF007F);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_survives_a_double),
        cmocka_unit_test(conversions_round_in_each_mode),
        cmocka_unit_test(arithmetic_rounds_once),
        cmocka_unit_test(functions_are_far_better_than_a_float),
        cmocka_unit_test(results_are_undefined_where_the_specification_says),
        cmocka_unit_test(an_inverse_undoes_its_matrix),
        cmocka_unit_test(packing_undoes_unpacking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
