#include "ledger.h"
#include "test.h"

#include <assay/check.h>
#include <assay/unstable/text.h>
#include <stdio.h>
#include <stdlib.h>

static const assay_binary *shader_with(assay_arena *arena, const char *operation) {
    const char *text = assay_format(arena,
                                    "OpCapability Shader\n"
                                    "OpMemoryModel Logical GLSL450\n"
                                    "OpEntryPoint Vertex %%main \"main\" %%in %%out\n"
                                    "OpDecorate %%in Location 0\n"
                                    "OpDecorate %%out Location 0\n"
                                    "%%void = OpTypeVoid\n"
                                    "%%signature = OpTypeFunction %%void\n"
                                    "%%int = OpTypeInt 32 1\n"
                                    "%%zero = OpConstant %%int 0\n"
                                    "%%to_in = OpTypePointer Input %%int\n"
                                    "%%to_out = OpTypePointer Output %%int\n"
                                    "%%in = OpVariable %%to_in Input\n"
                                    "%%out = OpVariable %%to_out Output\n"
                                    "%%main = OpFunction %%void None %%signature\n"
                                    "%%entry = OpLabel\n"
                                    "%%x = OpLoad %%int %%in\n"
                                    "%%y = %s %%int %%x %%zero\n"
                                    "OpStore %%out %%y\n"
                                    "OpReturn\n"
                                    "OpFunctionEnd\n",
                                    operation);
    return assay_assemble(arena, text, strlen(text), NULL);
}

static void count_report(void *user, assay_severity severity, const char *message) {
    assert_true(*message);
    ((unsigned *)user)[severity]++;
}

ARENA_TEST(each_conclusion_has_its_report) {
    static const struct {
        const char *before, *after;
        assay_conclusion conclusion;
    } cases[] = {{"OpIAdd", "OpISub", ASSAY_CONCLUSION_REFINES},
                 {"OpIAdd", "OpIMul", ASSAY_CONCLUSION_FINDING},
                 {"OpSDiv", "OpIMul", ASSAY_CONCLUSION_INCONCLUSIVE}};
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++) {
        const assay_binary *a = shader_with(arena, cases[i].before);
        const assay_binary *b = shader_with(arena, cases[i].after);
        unsigned reports[ASSAY_SEVERITY_INFO + 1] = {0};
        assay_conclusion conclusion = ASSAY_CONCLUSION_REFINES;
        assert_int_equal(
            assay_check_refinement(arena->context, a->words, a->word_count, b->words, b->word_count,
                                   NULL, &(assay_diagnostics){count_report, reports}, &conclusion),
            ASSAY_OK);
        assert_int_equal(conclusion, cases[i].conclusion);
        assert_int_equal(reports[ASSAY_SEVERITY_ERROR], conclusion == ASSAY_CONCLUSION_FINDING);
        assert_int_equal(reports[ASSAY_SEVERITY_WARNING],
                         conclusion == ASSAY_CONCLUSION_INCONCLUSIVE);
    }
}

/* Lack of memory must never pass for a verdict. `after` may be NULL, to check -O. */
static void fail_each_allocation(const assay_binary *before, const assay_binary *after,
                                 assay_conclusion expected) {
    long failure = 1;
    for (bool failed = true; failed; failure++) {
        ledger l = {failure, 0};
        assay_context *context = assay_context_create(&(assay_allocator){allocate, release, &l});
        assay_conclusion conclusion = expected;
        assay_status status =
            after ? assay_check_refinement(context, before->words, before->word_count, after->words,
                                           after->word_count, NULL, NULL, &conclusion)
                  : assay_check_passes(context, before->words, before->word_count,
                                       (const char *[]){"-O", NULL}, NULL, &conclusion);
        failed = l.until_failure < 0;
        assert_int_equal(status, failed ? ASSAY_OUT_OF_MEMORY : ASSAY_OK);
        assert_int_equal(conclusion, failed ? ASSAY_CONCLUSION_INCONCLUSIVE : expected);
        assay_context_destroy(context);
        assert_int_equal(l.live, 0);
    }
    assert_true(failure > 4);
}

ARENA_TEST(every_allocation_may_fail) {
    const assay_binary *sum = shader_with(arena, "OpIAdd");
    fail_each_allocation(sum, NULL, ASSAY_CONCLUSION_REFINES);
    fail_each_allocation(sum, shader_with(arena, "OpIMul"), ASSAY_CONCLUSION_FINDING);

    enum { ROOM = 1 << 18 };
    char *text = assay_alloc(arena, ROOM);
    FILE *file = fopen(ASSAY_SOURCE_DIR "/corpus/shaders/skinning.vert.spvasm", "rb");
    assert_non_null(file);
    size_t size = fread(text, 1, ROOM, file);
    fclose(file);
    fail_each_allocation(assay_binary_load(arena, text, size, NULL), NULL,
                         ASSAY_CONCLUSION_REFINES);
}

ARENA_TEST(a_conclusion_says_whether_it_is_proved) {
    const assay_binary *sum = shader_with(arena, "OpIAdd");
    assay_conclusion conclusion;
    assay_proof_result proof;
    assert_int_equal(assay_prove_passes(arena->context, sum->words, sum->word_count,
                                        (const char *[]){"-O", NULL}, ASSAY_PROVE_WITHOUT_SOLVER,
                                        NULL, &conclusion, &proof),
                     ASSAY_OK);
    assert_int_equal(conclusion, ASSAY_CONCLUSION_REFINES);
    assert_int_equal(proof, ASSAY_PROVED);

    const assay_binary *product = shader_with(arena, "OpIMul");
    assert_int_equal(assay_prove_refinement(arena->context, sum->words, sum->word_count,
                                            product->words, product->word_count, NULL,
                                            ASSAY_PROVE_WITH_SOLVER, NULL, &conclusion, &proof),
                     ASSAY_OK);
    assert_int_equal(conclusion, ASSAY_CONCLUSION_FINDING);
    assert_int_equal(proof, ASSAY_NOT_PROVED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_conclusion_has_its_report),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(a_conclusion_says_whether_it_is_proved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
