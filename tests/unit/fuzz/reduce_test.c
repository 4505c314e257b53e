/* The reducer on our seed shaders, with a test that wants one opcode to stay. */
#include "test.h"
#include <assay/unstable/process.h>
#include <assay/unstable/reduce.h>
#include <assay/unstable/text.h>
#include <assay/unstable/verify.h>

static bool has_opcode(void *opcode, assay_arena *arena, const assay_binary *module) {
    assay_module_load_verified(arena, module, 0);
    for (uint32_t i = 0; i < module->inst_count; i++)
        if (module->insts[i].opcode == *(uint32_t *)opcode) return true;
    return false;
}

static const assay_binary *reduce(assay_arena *arena, const char *shader, uint32_t opcode,
                                  assay_reduction *reduction) {
    assay_text text = assay_file_read(
        arena, assay_format(arena, "%s/corpus/shaders/%s.spvasm", ASSAY_SOURCE_DIR, shader));
    const assay_binary *input = assay_binary_load(arena, text.items, text.count, NULL);
    const assay_binary *output =
        assay_reduce_module(arena, input, 0, has_opcode, &opcode, reduction);
    assert_true(has_opcode(&opcode, arena, output));
    return output;
}

ARENA_TEST(little_more_than_the_opcode_stays) {
    static const struct {
        const char *shader;
        uint32_t opcode, most;
    } cases[] = {{"bytecode.comp", SpvOpSMod, 3},        {"bytecode.comp", SpvOpSwitch, 8},
                 {"sort.comp", SpvOpLoopMerge, 8},       {"lighting.frag", SpvOpDPdx, 3},
                 {"lighting.frag", SpvOpKill, 1},        {"blur.comp", SpvOpImageRead, 4},
                 {"billboard.geom", SpvOpEmitVertex, 2}, {"histogram.comp", SpvOpAtomicUMax, 3}};
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++) {
        const assay_binary *output =
            reduce(arena, cases[i].shader, cases[i].opcode, &(assay_reduction){0});
        const char *text = assay_disassemble(arena, output, 0).items;
        if (assay_body_instructions(output) > cases[i].most || strstr(text, "OpUndef"))
            fail_msg("%s", text);
    }
}

ARENA_TEST(the_limit_on_tests_holds) {
    assay_reduction reduction = {.max_tests = 3};
    reduce(arena, "bytecode.comp", SpvOpSMod, &reduction);
    assert_int_equal(reduction.tests, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(little_more_than_the_opcode_stays),
        cmocka_unit_test(the_limit_on_tests_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
