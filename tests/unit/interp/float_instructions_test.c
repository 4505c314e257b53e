/* Float instructions, as the interpreter runs them, against MPFR. */
#include "reference_floats.h"
#include <assay/unstable/interp.h>
#include <assay/unstable/text.h>

enum { SAMPLES = 500 };

static assay_program *program_of(assay_arena *arena, uint32_t opcode, unsigned width) {
    const char *text = assay_format(
        arena,
        "OpCapability Shader\nOpCapability Linkage\nOpCapability Float16\nOpCapability Float64\n"
        "OpMemoryModel Logical GLSL450\nOpDecorate %%f LinkageAttributes \"f\" Export\n"
        "%%t = OpTypeFloat %u\n%%signature = OpTypeFunction %%t %%t %%t\n"
        "%%f = OpFunction %%t None %%signature\n%%a = OpFunctionParameter %%t\n%%b = "
        "OpFunctionParameter %%t\n"
        "%%entry = OpLabel\n%%r = %s %%t %%a %%b\nOpReturnValue %%r\nOpFunctionEnd\n",
        width, assay_opcode_name(opcode));
    return assay_program_decode(arena, assay_binary_load(arena, text, strlen(text), NULL), NULL);
}

/* False if the result is undefined. */
static bool call(assay_arena *arena, assay_program *program, unsigned width,
                 const uint64_t operands[2], double *value) {
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    for (uint32_t i = 0; i < 4; i++)
        assay_inputs_set(inputs, assay_argument_place(i / 2, i % 2), ASSAY_WORD_UINT,
                         (uint32_t)(operands[i / 2] >> i % 2 * 32));
    assay_outcome outcome = assay_program_run(program, arena, &(assay_request){.inputs = inputs});
    assert_int_equal(outcome.status, ASSAY_RUN_DONE);
    const assay_value *low = assay_outcome_find(&outcome, assay_result_place(0));
    const assay_value *high = assay_outcome_find(&outcome, assay_result_place(1));
    *value = reference_value(assay_pair(high ? high->bits : 0, low->bits), width);
    return !(low->undefined & 1);
}

ARENA_TEST(arithmetic_is_correctly_rounded) {
    static const uint32_t opcodes[] = {SpvOpFAdd, SpvOpFSub, SpvOpFMul, SpvOpFDiv};
    uint64_t seed = 1;
    for (unsigned kind = 0; kind < 12; kind++) {
        unsigned width = 16u << kind % 3;
        assay_program *program = program_of(arena, opcodes[kind % 4], width);
        for (unsigned i = 0; i < SAMPLES; i++) {
            uint64_t operands[2];
            for (unsigned k = 0; k < 2; k++) operands[k] = reference_sample(&seed, width);
            double a = reference_value(operands[0], width), b = reference_value(operands[1], width),
                   value;
            double expected = reference_arithmetic(opcodes[kind % 4], a, b, width, MPFR_RNDN);
            if (call(arena, program, width, operands, &value))
                assert_same_float(value, expected);
            else
                assert_false(isfinite(expected));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(arithmetic_is_correctly_rounded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
