#include "shader_text.h"
#include <assay/unstable/pipeline.h>

#define IF "OpSelectionMerge %merge None\nOpBranchConditional %true %then %merge\n%then = OpLabel\n"
#define END_IF "\nOpBranch %merge\n%merge = OpLabel\n"
#define LOOP                                                                                       \
    "OpBranch %head\n%head = OpLabel\nOpLoopMerge %exit %next None\n"                              \
    "OpBranchConditional %true %body %exit\n%body = OpLabel\n"
#define CONTINUE "\nOpBranch %next\n%next = OpLabel\n"
#define END_LOOP "\nOpBranch %head\n%exit = OpLabel\n"
#define SWITCH(cases) "OpSelectionMerge %merge None\nOpSwitch %i0 " cases "\n"
#define TEXTURE                                                                                    \
    "%image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%sampler = OpTypeSampler\n"                   \
    "%texture = OpTypeSampledImage %image\n%an_image = OpUndef %image\n"                           \
    "%a_sampler = OpUndef %sampler\n%uv = OpUndef %vec2\n"
#define COMBINE "%t = OpSampledImage %texture %an_image %a_sampler\n"

static const struct {
    const char *invariant, *cause;
    shader_text text;
} faults[] = {
    {"operands", "%int is not a value", {"%x = OpIAdd %int %int %i1"}},
    {"operands", "%main is not a value", {"%x = OpCopyObject %int %main"}},
    {"operands", "is a label", {"%x = OpIAdd %int %entry %i1"}},
    {"operands", "not a function", {"%x = OpFunctionCall %void %i1"}},
    {"operands", "not an instruction set", {"%x = OpExtInst %float %i1 1 %f1"}},
    {"types", "%i1 is not a type", {"%x = OpIAdd %i1 %i1 %i1"}},
    {"types", "%f1 is not an integer", {"%x = OpIAdd %int %i1 %f1"}},
    {"types", "not an unsigned", {"%x = OpUDiv %int %i1 %i1"}},
    {"types", "not of the result type", {"%x = OpExtInst %float %glsl Sqrt %i1"}},
    {"types", "does not change the width", {"%x = OpFConvert %float %f1"}},
    {"types", "differ in size", {"%x = OpBitcast %vec2 %f1"}},
    {"types", "index 4 is outside", {"%v = OpLoad %vec4 %in\n%x = OpCompositeExtract %float %v 4"}},
    {"types", "component 8", {"%v = OpLoad %vec4 %in\n%x = OpVectorShuffle %vec2 %v %v 0 8"}},
    {"types", "have 2 components", {"%x = OpCompositeConstruct %vec4 %f1 %f1"}},
    {"types", "does not point to the result", {"%x = OpLoad %float %in"}},
    {"types", "storage class", {"%x = OpAccessChain %local_float %in %i0"}},
    {"types",
     "the condition",
     {"OpSelectionMerge %merge None\nOpBranchConditional %i1 %then %merge\n%then = "
      "OpLabel" END_IF}},
    {"types", "SPIR-V 1.4", {"%v = OpLoad %vec4 %in\n%x = OpSelect %vec4 %true %v %v"}},
    {"types",
     "the coordinate needs 2",
     {COMBINE "%x = OpImageSampleImplicitLod %vec4 %t %f1", TEXTURE}},
    {"types",
     "one of Lod and Grad",
     {COMBINE "%x = OpImageSampleExplicitLod %vec4 %t %uv None", TEXTURE}},
    {"types",
     "does not work on",
     {"%p = OpVariable %local_float Function\n%x = OpAtomicIAdd %float %p %i1 %i0 %f1"}},
    {"types",
     "not a bool",
     {"%x = OpGroupNonUniformElect %int %i3", .capabilities = "OpCapability GroupNonUniform"}},
    {"types", "repeats %float", {.globals = "%again = OpTypeFloat 32"}},
    {"types", "below 1", {.globals = "%none = OpTypeArray %float %i0"}},
    {"types", "too few", {.globals = "%c = OpConstantComposite %vec2 %f1"}},
    {"dominance", "before its definition", {.globals = "%cycle = OpTypeStruct %cycle"}},
    {"dominance", "before its definition", {"%x = OpIAdd %int %x %i1"}},
    {"dominance",
     "does not dominate",
     {IF "%x = OpIAdd %int %i1 %i1" END_IF "%y = OpIAdd %int %x %i1"}},
    {"dominance",
     "the end of %entry",
     {IF "%x = OpIAdd %int %i1 %i1" END_IF "%y = OpPhi %int %x %entry %x %then"}},
    {"dominance",
     "another function",
     {"%x = OpIAdd %int %i1 %i1",
      .functions = "%f = OpFunction %void None %action\n%b = OpLabel\n%y = OpIAdd %int %x "
                   "%x\nOpReturn\nOpFunctionEnd"}},
    {"phi", "2 predecessors", {IF END_IF "%y = OpPhi %int %i1 %entry"}},
    {"phi", "comes twice", {IF END_IF "%y = OpPhi %int %i1 %entry %i2 %entry"}},
    {"phi", "not a predecessor", {IF END_IF "%y = OpPhi %int %i1 %entry %i2 %merge"}},
    {"phi",
     "come first",
     {IF END_IF "%x = OpIAdd %int %i1 %i1\n%y = OpPhi %int %i1 %entry %i2 %then"}},
    {"control-flow", "not a block", {"OpBranch %i1\n%b = OpLabel"}},
    {"control-flow", "entry block", {"OpBranch %entry\n%b = OpLabel"}},
    {"block-order",
     "before its dominator",
     {"OpBranch %a\n%b = OpLabel\nOpBranch %c\n%a = OpLabel\nOpBranch %b\n%c = OpLabel"}},
    {"structure",
     "needs an OpSelectionMerge",
     {"OpBranchConditional %true %then %merge\n%then = OpLabel" END_IF}},
    {"structure", "a loop header", {"OpBranch %a\n%a = OpLabel\nOpBranch %a\n%b = OpLabel"}},
    {"structure", "a loop header", {"OpReturn\n%a = OpLabel\nOpBranch %a\n%b = OpLabel"}},
    {"structure",
     "no structured exit",
     {IF "OpBranch %after\n%merge = OpLabel\nOpBranch %after\n%after = OpLabel"}},
    {"structure", "continue construct", {LOOP "OpBranch %head\n%next = OpLabel" END_LOOP}},
    {"structure",
     "must reach the back edge",
     {LOOP CONTINUE IF "OpKill\n%merge = OpLabel" END_LOOP}},
    {"structure",
     "only the back-edge block",
     {LOOP CONTINUE IF "OpBranch %exit\n%merge = OpLabel" END_LOOP}},
    {"structure",
     "just before",
     {SWITCH("%merge 1 %b 2 %a") "%a = OpLabel\nOpBranch %b\n%b = OpLabel" END_IF}},
    {"layout",
     "variables must come first",
     {"%x = OpIAdd %int %i1 %i1\n%p = OpVariable %local_float Function"}},
    {"handles",
     "outside the block",
     {COMBINE IF "%x = OpImageSampleImplicitLod %vec4 %t %uv" END_IF, TEXTURE}},
    {"handles", "phi or select", {"%x = OpSelect %image %true %an_image %an_image", TEXTURE}},
    {"pointers", "variable pointers", {"%x = OpSelect %in_vec4 %true %in %in"}},
    {"pointers", "read-only", {"%v = OpLoad %vec4 %in\nOpStore %in %v"}},
    {"interface",
     "used but not listed",
     {"%x = OpLoad %vec4 %other", "%other = OpVariable %in_vec4 Input"}},
    {"interface",
     "used but not listed",
     {"%x = OpLoad %int %p", "%ptr = OpTypePointer Private %int\n%p = OpVariable %ptr Private",
      .version = "1.4"}},
    {"decorations",
     "cannot decorate",
     {"%x = OpSDiv %int %i1 %i1", .annotations = "OpDecorate %x NoSignedWrap", .version = "1.4"}},
    {"decorations",
     "no member 1",
     {.globals = "%s = OpTypeStruct %int", .annotations = "OpMemberDecorate %s 1 Offset 0"}},
    {"capabilities", "Float64", {.globals = "%double = OpTypeFloat 64"}},
    {"capabilities", "DerivativeControl", {"%x = OpDPdxFine %float %f1"}},
    {"small-types",
     "stored or converted",
     {"%h = OpFConvert %half %f1\n%x = OpFNegate %half %h", "%half = OpTypeFloat 16",
      .capabilities = "OpCapability StorageBuffer16BitAccess"}},
};

static void assert_violation(assay_arena *arena, assay_module *m, const char *invariant,
                             const char *cause) {
    const assay_violation *violation = assay_verify(arena, m, ASSAY_VERIFY_IR, 0);
    const char *text = violation ? assay_violation_text(arena, m, violation) : "nothing";
    assert_contains(text, cause);
    assert_string_equal(violation ? violation->invariant : "", invariant);
}

ARENA_TEST(each_fault_is_named) {
    for (size_t i = 0; i < ASSAY_COUNT(faults); i++)
        assert_violation(arena, assay_module_load(arena, assemble_shader(arena, faults[i].text)),
                         faults[i].invariant, faults[i].cause);
}

ARENA_TEST(unusual_control_flow_is_accepted) {
    static const char *const bodies[] = {
        LOOP IF "OpBranch %exit\n%merge = OpLabel" CONTINUE END_LOOP,
        LOOP "OpBranchConditional %true %exit %next\n%next = OpLabel" END_LOOP,
        LOOP "OpReturn\n%next = OpLabel" END_LOOP,
        LOOP SWITCH(
            "%merge 1 %a") "%a = OpLabel\nOpBranch %next\n%merge = OpLabel" CONTINUE END_LOOP,
        SWITCH("%b 1 %a 2 %c") "%a = OpLabel\nOpBranch %b\n%b = OpLabel\nOpBranch %c\n%c = "
                               "OpLabel" END_IF,
        ("OpBranch %a\n%a = OpLabel\nOpLoopMerge %b %a None\nOpBranchConditional %true %a %b\n%b = "
         "OpLabel"),
    };
    for (size_t i = 0; i < ASSAY_COUNT(bodies); i++)
        assert_null(
            assay_verify(arena, load_shader(arena, (shader_text){bodies[i]}), ASSAY_VERIFY_IR, 0));
}

ARENA_TEST(hlsl_is_accepted_only_before_legalization) {
    shader_text text = {"%x = OpSelect %image %true %an_image %an_image", TEXTURE};
    assay_module *m = assay_module_load(arena, assemble_shader(arena, text));
    assert_non_null(assay_verify(arena, m, 0, 0));
    assert_null(assay_verify(arena, m, ASSAY_VERIFY_BEFORE_LEGALIZATION, 0));
}

ARENA_TEST(type_nesting_is_limited) {
    assay_text globals = {0};
    assay_text_printf(arena, &globals, "%%t0 = OpTypeStruct %%int\n");
    for (int i = 1; i < 256; i++)
        assay_text_printf(arena, &globals, "%%t%d = OpTypeStruct %%t%d\n", i, i - 1);
    assay_module *m = load_shader(arena, (shader_text){.globals = globals.items});
    assay_intern(m, SpvOpTypeStruct, 0, &inst_named(m, "t255")->id, 1);
    assert_violation(arena, m, "limits", "256 deep");
}

ARENA_TEST(a_module_cut_short_is_refused) {
    static const char *const texts[] = {"OpCapability Shader",
                                        "OpCapability Shader\nOpMemoryModel Logical GLSL450"};
    for (size_t i = 0; i < ASSAY_COUNT(texts); i++)
        assert_violation(
            arena,
            assay_module_load(arena, assay_binary_load(arena, texts[i], strlen(texts[i]), NULL)),
            "layout", "truncated");
}

static assay_module *sound_module(assay_arena *arena) {
    return load_shader(arena, (shader_text){"%x = OpIAdd %int %i1 %i2\n" IF
                                            "%y = OpIMul %int %x %x" END_IF,
                                            .annotations = "OpDecorate %y RelaxedPrecision"});
}

ARENA_TEST(edits_around_the_api_are_caught) {
    assay_module *m = sound_module(arena);
    inst_named(m, "x")->operands[0].word = inst_named(m, "i3")->id;
    assert_violation(arena, m, "def-use", "lacks this use");

    m = sound_module(arena);
    assay_kill(m, inst_named(m, "x"));
    assert_violation(arena, m, "def-use", "%x is used but has no definition");

    m = sound_module(arena);
    assay_create(m, SpvOpSNegate, inst_named(m, "int")->id, &inst_named(m, "x")->id, 1);
    assert_violation(arena, m, "def-use", "stale use");

    m = sound_module(arena);
    inst_named(m, "y")->id = inst_named(m, "x")->id;
    assert_violation(arena, m, "single-definition", "another definition");

    m = sound_module(arena);
    inst_named(m, "y")->block = m->first_func->entry;
    assert_violation(arena, m, "instruction-to-block", "not in the block");

    m = sound_module(arena);
    assay_set_name(m, assay_new_id(m), "ghost");
    assert_violation(arena, m, "dead-id", "has no definition");

    m = sound_module(arena);
    assay_decorate(m, inst_named(m, "y")->id, SpvDecorationRelaxedPrecision, NULL, 0);
    assert_violation(arena, m, "decorations", "twice");
}

ARENA_TEST(stale_dominators_are_caught) {
    assay_module *m = sound_module(arena);
    assay_require(m->first_func, ASSAY_DOMINANCE);
    assay_set_operand(m, assay_terminator(m->first_func->entry), 2, inst_named(m, "then")->id);
    assert_violation(arena, m, "preserved-analyses", "dominators");
}

typedef struct audited_run {
    assay_arena *arena;
    const assay_pass *pass;
} audited_run;

static void compact_after_a_kill(void *argument) {
    const audited_run *run = argument;
    assay_module *m = sound_module(run->arena);
    assay_const_uint(m, 7);
    assay_kill(m, inst_named(m, "glsl"));
    assay_pipeline *pipeline = assay_pipeline_create(run->arena);
    pipeline->options.validate_after_all = true;
    assay_pipeline_add_pass(pipeline, run->pass, NULL);
    assay_pipeline_run(pipeline, m, NULL);
    for (assay_id id = 1; id < m->ids.count; id++) assert_non_null(assay_def(m, id));
}

ARENA_TEST(compact_ids_may_not_claim_the_tables) {
    const assay_pass *honest = assay_find_pass("compact-ids");
    assert_int_equal(assay_try(arena->context, compact_after_a_kill, &(audited_run){arena, honest}),
                     ASSAY_OK);
    static const unsigned tables[] = {ASSAY_TYPES, ASSAY_CONSTANTS};
    for (size_t i = 0; i < ASSAY_COUNT(tables); i++) {
        assay_pass liar = *honest;
        liar.preserves |= tables[i];
        assert_int_equal(
            assay_try(arena->context, compact_after_a_kill, &(audited_run){arena, &liar}),
            ASSAY_BROKEN);
        assert_contains(assay_context_error(arena->context), "after pass 'compact-ids'");
        assert_contains(assay_context_error(arena->context), i ? "constant table" : "type table");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_named),
        cmocka_unit_test(unusual_control_flow_is_accepted),
        cmocka_unit_test(hlsl_is_accepted_only_before_legalization),
        cmocka_unit_test(type_nesting_is_limited),
        cmocka_unit_test(a_module_cut_short_is_refused),
        cmocka_unit_test(edits_around_the_api_are_caught),
        cmocka_unit_test(stale_dominators_are_caught),
        cmocka_unit_test(compact_ids_may_not_claim_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
