#include "optimizer/shader_text.h"
#include <assay/unstable/claims.h>

static const assay_options no_options;

/* Reads x and y of a sum, and one element of a table. */
static const assay_binary *shader(assay_arena *arena, const char *index) {
    const char *body = assay_format(
        arena,
        "%%v = OpLoad %%vec4 %%in\n%%sum = OpFAdd %%vec4 %%v %%v\n"
        "%%at = OpAccessChain %%to_float %%table %s\n%%entry_value = OpLoad %%float %%at\n"
        "%%xy = OpVectorShuffle %%vec2 %%sum %%sum 0 1\n"
        "%%colour = OpCompositeConstruct %%vec4 %%xy %%entry_value %%f1\nOpStore %%out %%colour",
        index);
    return assemble_shader(
        arena,
        (shader_text){
            body,
            "%list = OpTypeArray %float %i4\n%ones = OpConstantComposite %list %f1 %f1 %f1 %f1\n"
            "%to_list = OpTypePointer Private %list\n%to_float = OpTypePointer Private %float\n"
            "%table = OpVariable %to_list Private %ones"});
}

static const char *verdict(assay_arena *arena, const assay_binary *binary,
                           const assay_claims *claims) {
    assay_judge *judge = assay_judge_create(arena, NULL);
    const assay_finding *finding = assay_test_claims(
        arena, judge, assay_subject_prepare(judge, arena, binary), binary, claims, &no_options);
    return finding ? finding->message : "no finding";
}

ARENA_TEST(true_claims_pass) {
    const assay_binary *binary = shader(arena, "%i2");
    assay_claims claims = assay_make_claims(arena, binary, &no_options);
    assert_true(claims.can_be_wrong);
    assert_int_equal(claims.dead_channels[id_named(binary, "sum")], 0xC);
    assert_string_equal(verdict(arena, binary, &claims), "no finding");
}

ARENA_TEST(a_live_channel_called_dead_is_a_finding) {
    const assay_binary *binary = shader(arena, "%i2");
    assay_claims claims = assay_make_claims(arena, binary, &no_options);
    claims.dead_channels[id_named(binary, "sum")] |= 2;
    assert_contains(verdict(arena, binary, &claims), "live-channels");
}

ARENA_TEST(a_touched_element_left_unmarked_is_a_finding) {
    assay_claims of_another = assay_make_claims(arena, shader(arena, "%i1"), &no_options);
    assert_contains(verdict(arena, shader(arena, "%i2"), &of_another),
                    "array-refs: a run touched element 2 of %table");
}

ARENA_TEST(a_varying_value_called_uniform_is_a_finding) {
    const assay_binary *binary = assemble_shader(
        arena, (shader_text){"%v = OpLoad %vec4 %in\n%slope = OpDPdx %vec4 %v\n%sum = OpFAdd %vec4 "
                             "%v %slope\nOpStore %out %sum"});
    assay_claims claims = assay_make_claims(arena, binary, &no_options);
    assert_string_equal(verdict(arena, binary, &claims), "no finding");
    claims.agreeing[id_named(binary, "v")] = ASSAY_AGREE_IN_QUAD;
    assert_contains(verdict(arena, binary, &claims), "uniformity: invocations disagreed on %v");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_claims_pass),
        cmocka_unit_test(a_varying_value_called_uniform_is_a_finding),
        cmocka_unit_test(a_live_channel_called_dead_is_a_finding),
        cmocka_unit_test(a_touched_element_left_unmarked_is_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
