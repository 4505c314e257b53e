/* spvtools::Optimizer through SPIRV-Tools' own header, without its libraries. */
#include <spirv-tools/optimizer.hpp>

#include <algorithm>
#include <csetjmp>
#include <cstdarg>
#include <sstream>
extern "C" {
#include <cmocka.h>
}

namespace {

using Words = std::vector<uint32_t>;
constexpr uint32_t spec_constant = 0x40032, one = 0x3f800000, two = 0x40000000;

/* An empty compute shader with an unused float specialization constant, whose SpecId is 7. */
Words shader() {
    // clang-format off
    return {0x07230203, 0x10300, 0, 7, 0,
            0x20011, 1,                       /* OpCapability Shader */
            0x3000e, 0, 1,                    /* OpMemoryModel Logical GLSL450 */
            0x5000f, 5, 1, 0x6e69616d, 0,     /* OpEntryPoint GLCompute %1 "main" */
            0x60010, 1, 17, 1, 1, 1,          /* OpExecutionMode %1 LocalSize 1 1 1 */
            0x40047, 5, 1, 7,                 /* OpDecorate %5 SpecId 7 */
            0x20013, 2, 0x30021, 3, 2,        /* OpTypeVoid, OpTypeFunction */
            0x30016, 4, 32,                   /* OpTypeFloat */
            spec_constant, 4, 5, one,
            0x50036, 2, 1, 0, 3,              /* OpFunction */
            0x200f8, 6, 0x100fd, 0x10038};    /* OpLabel, OpReturn, OpFunctionEnd */
    // clang-format on
}

bool has(const Words &words, uint32_t word) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

struct Listening : spvtools::Optimizer {
    std::string errors;
    Words words = shader();

    Listening() : Optimizer(SPV_ENV_VULKAN_1_1) {
        SetMessageConsumer([this](spv_message_level_t level, const char *, const spv_position_t &,
                                  const char *message) {
            if (level == SPV_MSG_ERROR) errors += message;
        });
    }
    bool run() { return Run(words.data(), words.size(), &words); }
    bool said(const char *text) const { return errors.find(text) != std::string::npos; }
};

void options_take_effect(void **) {
    Listening optimizer;
    optimizer.RegisterPerformancePasses();
    spvtools::OptimizerOptions options;
    options.set_preserve_spec_constants(true);
    Words kept;
    assert_true(optimizer.Run(optimizer.words.data(), optimizer.words.size(), &kept, options));
    assert_true(has(kept, spec_constant));
    assert_true(optimizer.run() && !has(optimizer.words, spec_constant));
    optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_0);
    assert_true(!optimizer.run() && optimizer.said("SPIR-V 1.3"));
}

void passes_take_their_arguments(void **) {
    Listening bits, text;
    bits.RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(
        std::unordered_map<uint32_t, Words>{{7, {two}}}));
    text.RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(
        std::unordered_map<uint32_t, std::string>{{7, "2.0"}}));
    assert_true(bits.run() && text.run() && has(bits.words, two) && bits.words == text.words);

    Listening optimizer;
    std::ostringstream listings, times;
    optimizer.SetPrintAll(&listings)
        .SetTimeReport(&times)
        .SetValidateAfterAll(true)
        .RegisterPass(spvtools::CreateScalarReplacementPass())
        .RegisterPass(spvtools::CreateReduceLoadSizePass())
        .RegisterPass(spvtools::CreateLoopUnrollPass(false, 2))
        .RegisterPass(spvtools::CreateAggressiveDCEPass(false, true));
    assert_true(optimizer.run());
    assert_true(listings.str().find("OpFunctionEnd") != std::string::npos);
    assert_true(times.str().find("loop-unroll-partial") != std::string::npos);
    assert_string_equal(optimizer.GetPassNames().back(), "remove-unused-interface-variables");
}

void a_pass_that_is_lacking_is_an_error(void **) {
    Listening optimizer;
    optimizer.RegisterSizePasses().RegisterPass(
        spvtools::CreateEliminateDeadOutputComponentsPass());
    assert_true(!optimizer.run() && optimizer.said("CreateEliminateDeadOutputComponentsPass"));
    assert_true(optimizer.words == shader());
    assert_true(!optimizer.RegisterPassesFromFlags({"-O", "--polish"}) &&
                optimizer.said("--polish"));
    assert_false(optimizer.FlagHasValidForm("strip-debug"));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(options_take_effect),
        cmocka_unit_test(passes_take_their_arguments),
        cmocka_unit_test(a_pass_that_is_lacking_is_an_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
