#include "shader_text.h"
#include <assay/unstable/decorations.h>
#include <assay/unstable/edit.h>

static assay_block *block_named(const assay_module *m, const char *name) {
    return assay_block_of(m, id_named(m->source, name));
}

ARENA_TEST(cases_are_walked_at_any_width) {
    assay_module *m = load_shader(
        arena,
        (shader_text){
            .capabilities = "OpCapability Int64",
            .globals = "%long = OpTypeInt 64 0\n%wide = OpConstant %long 1",
            .body =
                "OpSelectionMerge %end None\nOpSwitch %wide %end 1 %low 4294967297 %high\n"
                "%low = OpLabel\nOpBranch %end\n%high = OpLabel\nOpBranch %end\n%end = OpLabel"});
    const assay_inst *branch = assay_terminator(m->first_func->entry);
    uint64_t sum = 0;
    assay_foreach_case (each, m, branch) sum += each.value;
    assert_int_equal(sum, 4294967298);
    assert_int_equal(assay_target_on(m, branch, 4294967297), block_named(m, "high")->id);
    assert_int_equal(assay_target_on(m, branch, 2), block_named(m, "end")->id);
}

ARENA_TEST(a_redirected_edge_brings_its_value) {
    assay_module *m = load_shader(
        arena,
        (shader_text){.body = "OpSelectionMerge %end None\nOpBranchConditional %true %left %right\n"
                              "%left = OpLabel\nOpBranch %between\n"
                              "%between = OpLabel\n%inner = OpPhi %int %i1 %left\nOpBranch %end\n"
                              "%right = OpLabel\nOpBranch %end\n"
                              "%end = OpLabel\n%outer = OpPhi %int %inner %between %i2 %right"});
    assay_block *left = block_named(m, "left");
    assay_redirect_edge(m, left, block_named(m, "between"), block_named(m, "end"));
    assert_int_equal(assay_phi_value(inst_named(m, "outer"), left), id_named(m->source, "i1"));
    assert_int_equal(inst_named(m, "inner")->count, 0);
}

ARENA_TEST(a_rewrite_drops_promises_and_keeps_protections) {
    assay_module *m = load_shader(
        arena,
        (shader_text){
            .version = "1.3",
            .capabilities =
                "OpCapability ShaderNonUniform\nOpExtension \"SPV_EXT_descriptor_indexing\"\n"
                "OpExtension \"SPV_KHR_no_integer_wrap_decoration\"",
            .annotations = "OpDecorate %sum NoSignedWrap\nOpDecorate %sum NonUniform",
            .body = "%sum = OpIAdd %int %i1 %i1"});
    assay_inst *sum = inst_named(m, "sum");
    assay_id one = assay_word(sum, 0);
    assay_rewrite(m, sum, SpvOpShiftLeftLogical, ASSAY_WORDS(one, one));
    assert_int_equal(assay_traits(m, sum->id), ASSAY_TRAIT_NON_UNIFORM);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_are_walked_at_any_width),
        cmocka_unit_test(a_redirected_edge_brings_its_value),
        cmocka_unit_test(a_rewrite_drops_promises_and_keeps_protections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
