/* bfloat16 and the 8-bit floats, against the tables of their specifications. */
#include "../../../oracle/floats/small_formats.h"
#include "test.h"

#include <assay/unstable/spirv.h>
#include <math.h>

enum {
    RTE = SpvFPRoundingModeRTE,
    RTZ = SpvFPRoundingModeRTZ,
    RTP = SpvFPRoundingModeRTP,
    RTN = SpvFPRoundingModeRTN
};

static void every_number_survives_a_double(void **state) {
    (void)state;
    static const struct {
        assay_word_type type;
        uint32_t nans;
    } formats[] = {{ASSAY_WORD_BFLOATS, 254}, {ASSAY_WORD_E4M3S, 2}, {ASSAY_WORD_E5M2S, 6}};
    for (size_t i = 0; i < ASSAY_COUNT(formats); i++) {
        assay_word_type type = formats[i].type;
        uint32_t nans = 0;
        for (uint32_t bits = 0; bits < 1u << assay_small_float_width(type); bits++) {
            double value = assay_small_float_from_bits(bits, type);
            nans += isnan(value) != 0;
            for (unsigned mode = RTE; !isnan(value) && mode <= RTN; mode++)
                assert_int_equal(assay_small_float_to_bits(value, type, mode, false), bits);
        }
        assert_int_equal(nans, formats[i].nans);
    }
}

static void conversions_round_overflow_and_saturate(void **state) {
    (void)state;
    static const struct {
        double value;
        assay_word_type type;
        unsigned mode;
        uint32_t bits, saturated;
    } cases[] = {
        {1, ASSAY_WORD_BFLOATS, RTE, 0x3F80, 0x3F80},
        {0x1.01p0, ASSAY_WORD_BFLOATS, RTE, 0x3F80, 0x3F80},
        {0x1.03p0, ASSAY_WORD_BFLOATS, RTE, 0x3F82, 0x3F82},
        {-0x1.01p0, ASSAY_WORD_BFLOATS, RTN, 0xBF81, 0xBF81},
        {448, ASSAY_WORD_E4M3S, RTE, 0x7E, 0x7E},
        {464, ASSAY_WORD_E4M3S, RTE, 0x7E, 0x7E},
        {465, ASSAY_WORD_E4M3S, RTE, 0x7F, 0x7E},
        {-INFINITY, ASSAY_WORD_E4M3S, RTE, 0xFF, 0xFE},
        {0x1p-9, ASSAY_WORD_E4M3S, RTE, 0x01, 0x01},
        {0x1p-20, ASSAY_WORD_E4M3S, RTP, 0x01, 0x01},
        {57344, ASSAY_WORD_E5M2S, RTE, 0x7B, 0x7B},
        {1e300, ASSAY_WORD_E5M2S, RTE, 0x7C, 0x7B},
        {1e6, ASSAY_WORD_E5M2S, RTZ, 0x7B, 0x7B},
        {-0x1p-17, ASSAY_WORD_E5M2S, RTE, 0x80, 0x80},
    };
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++)
        for (int saturates = 0; saturates < 2; saturates++)
            assert_int_equal(
                assay_small_float_to_bits(cases[i].value, cases[i].type, cases[i].mode, saturates),
                saturates ? cases[i].saturated : cases[i].bits);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_number_survives_a_double),
                                       cmocka_unit_test(conversions_round_overflow_and_saturate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
