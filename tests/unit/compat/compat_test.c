#include "test.h"

#include <assay/spirv_tools.h>
#include <assay/unstable/text.h>
#include <stdio.h>

static long until_failure = -1;

/* The linker's --wrap dictates these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters { return until_failure-- == 0 ? NULL : __real_##name arguments; }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

static const char shader[] = "; Version: 1.3\n"
                             "OpCapability Shader\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpEntryPoint GLCompute %main \"main\"\n"
                             "OpExecutionMode %main LocalSize 1 1 1\n"
                             "OpDecorate %unused SpecId 7\n"
                             "%void = OpTypeVoid\n"
                             "%signature = OpTypeFunction %void\n"
                             "%bool = OpTypeBool\n"
                             "%unused = OpSpecConstantTrue %bool\n"
                             "%main = OpFunction %void None %signature\n"
                             "%entry = OpLabel\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

static char last_error[200];

static void consume(spv_message_level_t level, const char *source, const spv_position_t *position,
                    const char *message) {
    assert_int_equal(level, SPV_MSG_ERROR);
    assert_true(source && position);
    snprintf(last_error, sizeof last_error, "%s", message);
}

/* The size of the output of -O, or the error. */
static long run(const assay_binary *input, spv_target_env env, spv_optimizer_options options) {
    spv_optimizer_t *optimizer = spvOptimizerCreate(env);
    if (!optimizer) return SPV_ERROR_OUT_OF_MEMORY;
    spvOptimizerSetMessageConsumer(optimizer, consume);
    spvOptimizerRegisterPerformancePasses(optimizer);
    spv_binary output = NULL;
    long result = spvOptimizerRun(optimizer, input->words, input->word_count, &output, options);
    if (result == SPV_SUCCESS) {
        assert_int_equal(output->code[0], ASSAY_MAGIC);
        result = (long)output->wordCount;
    }
    spvBinaryDestroy(output);
    spvOptimizerDestroy(optimizer);
    return result;
}

ARENA_TEST(options_and_environment_take_effect) {
    const assay_binary *input = assay_assemble(arena, shader, strlen(shader), NULL);
    assert_in_range(run(input, SPV_ENV_VULKAN_1_1, NULL), 1, input->word_count - 1);
    assert_true(run(input, SPV_ENV_VULKAN_1_0, NULL) == SPV_ERROR_INVALID_BINARY);
    assert_contains(last_error, "SPIR-V 1.3");

    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spvOptimizerOptionsSetPreserveSpecConstants(options, true);
    assert_int_equal(run(input, SPV_ENV_VULKAN_1_1, options), input->word_count);
    spvOptimizerOptionsSetMaxIdBound(options, 3);
    assert_true(run(input, SPV_ENV_VULKAN_1_1, options) < 0);
    spvOptimizerOptionsDestroy(options);
}

static void a_bad_flag_is_refused_when_registered(void **state) {
    (void)state;
    spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_6);
    spvOptimizerSetMessageConsumer(optimizer, consume);
    assert_true(spvOptimizerRegisterPassFromFlag(optimizer, "--strip-debug"));
    assert_false(spvOptimizerRegisterPassesFromFlags(optimizer, (const char *[]){"-O", "-X"}, 2));
    assert_contains(last_error, "-X");
    spvOptimizerDestroy(optimizer);
}

/* A registration that cannot report its failure must not leave a run that quietly does less. */
ARENA_TEST(every_allocation_may_fail) {
    const assay_binary *input = assay_assemble(arena, shader, strlen(shader), NULL);
    long expected = run(input, SPV_ENV_VULKAN_1_1, NULL), failure = 0;
    for (bool failed = true; failed; failure++) {
        until_failure = failure;
        long result = run(input, SPV_ENV_VULKAN_1_1, NULL);
        failed = until_failure < 0;
        until_failure = -1;
        assert_true(result == (failed ? SPV_ERROR_OUT_OF_MEMORY : expected));
    }
    assert_true(failure > 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_environment_take_effect),
        cmocka_unit_test(a_bad_flag_is_refused_when_registered),
        cmocka_unit_test(every_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
