#include "test.h"
#include <assay/unstable/text.h>
#include <locale.h>

static const assay_number_format u16 = {16, 0, false}, i16 = {16, 0, true}, u32 = {32, 0, false},
                                 i64 = {64, 0, true}, u64 = {64, 0, false}, f16 = {16, 5, false},
                                 bf16 = {16, 8, false}, f32 = {32, 8, false}, f64 = {64, 11, false};

static uint64_t parsed(assay_number_format format, const char *text) {
    uint64_t bits;
    if (!assay_number_parse(format, text, strlen(text), &bits)) fail_msg("refused %s", text);
    return bits;
}

static bool refused(assay_number_format format, const char *text) {
    uint64_t bits;
    return !assay_number_parse(format, text, strlen(text), &bits);
}

static void expect_text(assay_number_format format, uint64_t bits, const char *text) {
    assay_number_text printed = assay_number_print(format, bits);
    assert_string_equal(printed.text, text);
}

static void integers_keep_to_their_range(void **state) {
    (void)state;
    assert_int_equal(parsed(i16, "-32768"), (uint64_t)-32768);
    assert_int_equal(parsed(i16, "0xffff"), UINT64_MAX);
    assert_int_equal(parsed(u16, "0xFFFF"), 0xFFFF);
    assert_int_equal(parsed(u32, "010"), 8);
    assert_int_equal(parsed(u64, "18446744073709551615"), UINT64_MAX);
    assert_int_equal(parsed(i64, "-9223372036854775808"), 1ull << 63);
    assert_true(refused(i16, "32768") && refused(i16, "-32769") && refused(u16, "65536"));
    assert_true(refused(u32, "-1") && refused(u64, "18446744073709551616"));
    assert_true(refused(u32, "") && refused(u32, "0x") && refused(u32, "1.0"));
}

static void floats_are_read_as_by_spirv_as(void **state) {
    (void)state;
    assert_int_equal(parsed(f32, "0.1"), 0x3DCCCCCD);
    assert_int_equal(parsed(f32, "-0"), 0x80000000);
    assert_int_equal(parsed(f32, ".5e+1"), 0x40A00000);
    assert_int_equal(parsed(f32, "1.40129846e-45"), 1);
    assert_int_equal(parsed(f32, "0x1p+128"), 0x7F800000);
    assert_int_equal(parsed(f32, "-0x1.8p+128"), 0xFFC00000);
    assert_int_equal(parsed(f16, "65504"), 0x7BFF);
    assert_int_equal(parsed(f16, "0.3"), 0x34CC);
    assert_int_equal(parsed(f64, "1.7976931348623157e+308"), 0x7FEFFFFFFFFFFFFF);
    assert_true(refused(f32, "1e39") && refused(f16, "65536") && refused(f32, "0x1p+129"));
    assert_true(refused(f32, "nan") && refused(f32, "1,5") && refused(f32, "1.5f"));
    assert_true(refused(f32, ".") && refused(f32, "1e") && refused(f32, "0x1.8"));
}

static void numbers_are_written_as_by_spirv_dis(void **state) {
    (void)state;
    expect_text(i16, 0xFFFF, "-1");
    expect_text(f32, 0x3DCCCCCD, "0.100000001");
    expect_text(f32, 1, "0x1p-149");
    expect_text(f32, 0x7FC00001, "0x1.800002p+128");
    expect_text(f16, 0x8000, "-0x0p+0");
    expect_text(f16, 0x3E00, "0x1.8p+0");
}

static void expect_round_trip(assay_number_format format, uint64_t bits) {
    assay_number_text printed = assay_number_print(format, bits);
    assert_int_equal(parsed(format, printed.text), bits);
}

static void every_float_survives(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (uint64_t bits = 0; bits <= 0xFFFF; bits++) {
        expect_round_trip(f16, bits);
        expect_round_trip(bf16, bits);
        uint64_t random = assay_random(&seed);
        expect_round_trip(f32, random >> 32);
        expect_round_trip(f64, random >> bits % 16);
    }
}

static void the_locale_does_not_matter(void **state) {
    (void)state;
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) skip();
    assert_int_equal(parsed(f32, "1.5"), 0x3FC00000);
    expect_text(f32, 0x3FC00000, "1.5");
    setlocale(LC_NUMERIC, "C");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_keep_to_their_range),
        cmocka_unit_test(floats_are_read_as_by_spirv_as),
        cmocka_unit_test(numbers_are_written_as_by_spirv_dis),
        cmocka_unit_test(every_float_survives),
        cmocka_unit_test(the_locale_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
