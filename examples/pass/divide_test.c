#include <assay/unstable/pass_test.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

extern const assay_pass divide_pass;

static void a_division_keeps_its_value(void **state) {
    (void)state;
    assert_pass_refines(&divide_pass, "OpCapability Shader\n"
                                      "OpCapability Linkage\n"
                                      "OpMemoryModel Logical GLSL450\n"
                                      "OpDecorate %f LinkageAttributes \"f\" Export\n"
                                      "%int = OpTypeInt 32 1\n"
                                      "%signature = OpTypeFunction %int %int\n"
                                      "%eight = OpConstant %int 8\n"
                                      "%f = OpFunction %int None %signature\n"
                                      "%x = OpFunctionParameter %int\n"
                                      "%entry = OpLabel\n"
                                      "%q = OpSDiv %int %x %eight\n"
                                      "OpReturnValue %q\n"
                                      "OpFunctionEnd\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_division_keeps_its_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
