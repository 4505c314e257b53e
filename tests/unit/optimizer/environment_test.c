/* Each case damages one place of a module that obeys every rule. */
#include "shader_text.h"
#include <assay/internal/environment.h>

static const char sound[] =
    "; Version: 1.5\nOpCapability Shader\nOpCapability StorageBuffer16BitAccess\n"
    "OpCapability StoragePushConstant16\nOpCapability VulkanMemoryModel\nOpCapability ImageQuery\n"
    "OpCapability StorageImageWriteWithoutFormat\n"
    "OpMemoryModel Logical Vulkan\n"
    "OpEntryPoint Fragment %main \"main\" %uv %id %coord %ubo %ssbo %push %texture %target\n"
    "OpExecutionMode %main OriginUpperLeft\n"
    "OpDecorate %uv Location 0\nOpDecorate %id Location 1\nOpDecorate %id Flat\n"
    "OpDecorate %coord BuiltIn FragCoord\n"
    "OpDecorate %ubo DescriptorSet 0\nOpDecorate %ubo Binding 0\n"
    "OpDecorate %ssbo DescriptorSet 0\nOpDecorate %ssbo Binding 1\n"
    "OpDecorate %texture DescriptorSet 0\nOpDecorate %texture Binding 2\n"
    "OpDecorate %target DescriptorSet 0\nOpDecorate %target Binding 3\n"
    "OpDecorate %Ubo Block\nOpMemberDecorate %Ubo 0 Offset 0\nOpMemberDecorate %Ubo 0 ColMajor\n"
    "OpMemberDecorate %Ubo 0 MatrixStride 16\nOpMemberDecorate %Ubo 1 Offset 32\n"
    "OpDecorate %pair ArrayStride 16\n"
    "OpDecorate %Ssbo Block\nOpMemberDecorate %Ssbo 0 Offset 0\nOpMemberDecorate %Ssbo 1 Offset 4\n"
    "OpMemberDecorate %Ssbo 2 Offset 8\n"
    "OpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\n"
    "OpDecorate %narrow FPRoundingMode RTZ\n"
    "%void = OpTypeVoid\n%action = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n"
    "%float = OpTypeFloat 32\n%half = OpTypeFloat 16\n%vec2 = OpTypeVector %float 2\n"
    "%vec4 = OpTypeVector %float 4\n%uvec2 = OpTypeVector %uint 2\n%mat2 = OpTypeMatrix %vec2 2\n"
    "%u0 = OpConstant %uint 0\n%u1 = OpConstant %uint 1\n%u2 = OpConstant %uint 2\n"
    "%queue = OpConstant %uint 5\n%release = OpConstant %uint 68\n%f1 = OpConstant %float 1\n"
    "%corner = OpConstantNull %uvec2\n"
    "%pair = OpTypeArray %float %u2\n%Ubo = OpTypeStruct %mat2 %pair\n"
    "%Ssbo = OpTypeStruct %half %uint %vec2\n%Push = OpTypeStruct %half\n"
    "%image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%sampled = OpTypeSampledImage %image\n"
    "%storage = OpTypeImage %float 2D 0 0 0 2 Unknown\n"
    "%to_uv = OpTypePointer Input %vec2\n%to_id = OpTypePointer Input %uint\n"
    "%to_coord = OpTypePointer Input %vec4\n%to_ubo = OpTypePointer Uniform %Ubo\n"
    "%to_ssbo = OpTypePointer StorageBuffer %Ssbo\n%to_push = OpTypePointer PushConstant %Push\n"
    "%to_half = OpTypePointer StorageBuffer %half\n%to_uint = OpTypePointer StorageBuffer %uint\n"
    "%to_texture = OpTypePointer UniformConstant %sampled\n"
    "%to_target = OpTypePointer UniformConstant %storage\n"
    "%to_uniform = OpTypePointer Uniform %float\n%to_local = OpTypePointer Function %uint\n"
    "%to_copy = OpTypePointer Function %pair\n"
    "%uv = OpVariable %to_uv Input\n%id = OpVariable %to_id Input\n"
    "%coord = OpVariable %to_coord Input\n%ubo = OpVariable %to_ubo Uniform\n"
    "%ssbo = OpVariable %to_ssbo StorageBuffer\n%push = OpVariable %to_push PushConstant\n"
    "%texture = OpVariable %to_texture UniformConstant\n"
    "%target = OpVariable %to_target UniformConstant\n";

static const char code[] =
    "%main = OpFunction %void None %action\n%entry = OpLabel\n"
    "%local = OpVariable %to_local Function\n"
    "%at = OpLoad %vec2 %uv\n%t = OpLoad %sampled %texture\n"
    "%texel = OpImageSampleImplicitLod %vec4 %t %at\n"
    "%o = OpLoad %storage %target\nOpImageWrite %o %corner %texel\n"
    "%first = OpAccessChain %to_half %ssbo %u0\n%narrow = OpFConvert %half %f1\n"
    "OpStore %first %narrow\n%count = OpAccessChain %to_uint %ssbo %u1\n"
    "OpAtomicStore %count %queue %release %u1\n"
    "%constant = OpAccessChain %to_uniform %ubo %u1 %u0\nOpReturn\nOpFunctionEnd\n";

static const struct {
    const char *rule, *from, *to;
} damages[] = {
    {"binding", "OpDecorate %ubo Binding 0", ""},
    {"descriptor-set", "OpDecorate %ubo DescriptorSet 0", ""},
    {"location", "OpDecorate %uv Location 0", ""},
    {"location-overlap", "%id Location 1", "%id Location 0"},
    {"component", "%uv Location 0", "%uv Location 0\nOpDecorate %uv Component 3"},
    {"interpolation", "OpDecorate %id Flat", ""},
    {"offset", "OpMemberDecorate %Ssbo 0 Offset 0", ""},
    {"array-stride", "OpDecorate %pair ArrayStride 16", ""},
    {"matrix-layout", "OpMemberDecorate %Ubo 0 ColMajor", ""},
    {"matrix-layout", "OpMemberDecorate %Ubo 0 MatrixStride 16", ""},
    {"scalar-layout", "%Ssbo 1 Offset 4", "%Ssbo 1 Offset 2"},
    {"base-layout", "%Ssbo 2 Offset 8", "%Ssbo 2 Offset 12"},
    {"extended-layout", "ArrayStride 16", "ArrayStride 4"},
    {"needless-layout", "%to_local Function", "%to_copy Function"},
    {"block", "OpDecorate %Ssbo Block", ""},
    {"decoration-repeated", "%id Flat", "%id Flat\nOpDecorate %id Flat"},
    {"decoration-repeated", "%id Flat",
     "%id Flat\nOpDecorate %group Flat\n%group = OpDecorationGroup\nOpGroupDecorate %group %id"},
    {"decoration-conflict", "0 ColMajor", "0 ColMajor\nOpMemberDecorate %Ubo 0 RowMajor"},
    {"decoration-target", "%id Flat", "%id Flat\nOpDecorate %local Flat"},
    {"memory-model", "%id Flat", "%id Flat\nOpDecorate %ssbo Coherent"},
    {"built-in-stage", "FragCoord", "Position"},
    {"built-in-type", "FragCoord", "PointCoord"},
    {"missing-mode", "OpExecutionMode %main OriginUpperLeft", ""},
    {"execution-mode", "OriginUpperLeft", "OriginUpperLeft\nOpExecutionMode %main LocalSize 1 1 1"},
    {"small-storage", "OpCapability StoragePushConstant16", ""},
    {"capability", "OpCapability StorageImageWriteWithoutFormat", ""},
    {"capability", "%count %queue", "%count %u1"},
    {"not-in-vulkan", "OpCapability Shader", "OpCapability Shader\nOpCapability Linkage"},
    {"version", "Version: 1.5", "Version: 1.6"},
    {"rounding-mode", "RTZ", "RTP"},
    {"rounding-mode", "OpStore %first %narrow", "%wide = OpFConvert %float %narrow"},
    {"memory-operand", "%sampled %texture\n", "%sampled %texture NonPrivatePointer\n"},
    {"memory-operand", "%first %narrow", "%first %narrow MakePointerAvailable %queue"},
    {"scope", "%count %queue", "%count %u0"},
    {"stage", "%count %queue", "%count %u2"},
    {"memory-semantics", "%uint 68", "%uint 66"},
    {"atomic", "OpAtomicStore %count", "OpAtomicStore %local"},
    {"read-only", "OpReturn", "OpStore %constant %f1\nOpReturn"},
    {"image-load", "%texel = ", "OpBranch %next\n%next = OpLabel\n%texel = "},
    {"image-type", "0 0 0 2 Unknown", "0 0 0 2 R32ui"},
    {"image-use", "OpImageWrite", "%levels = OpImageQueryLevels %uint %o\nOpImageWrite"},
    {"image-operand", "%corner %texel", "%corner %texel Bias %f1"},
};

static const char *replaced(assay_arena *arena, const char *text, const char *from,
                            const char *to) {
    const char *at = strstr(text, from);
    assert_non_null(at);
    return assay_format(arena, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
}

static const char *new_breach(assay_arena *arena, const char *before, const char *after,
                              assay_options options) {
    const assay_binary *input = assay_binary_load(arena, before, strlen(before), NULL);
    assay_module *m =
        assay_module_load_verified(arena, assay_binary_load(arena, after, strlen(after), NULL), 0);
    const assay_violation *violation =
        assay_verify_against(arena, m, 0, 0, assay_baseline_create(arena, input, &options));
    return violation ? violation->invariant : "none";
}

static const char *whole(assay_arena *arena) { return assay_format(arena, "%s%s", sound, code); }

ARENA_TEST(each_rule_binds_only_where_the_input_obeyed_it) {
    const char *text = whole(arena);
    for (size_t i = 0; i < ASSAY_COUNT(damages); i++) {
        const char *damaged = replaced(arena, text, damages[i].from, damages[i].to);
        assay_options options = {.target_version = 0x10500};
        assert_string_equal(new_breach(arena, text, damaged, options), damages[i].rule);
        assert_string_equal(new_breach(arena, damaged, damaged, options), "none");
        assert_string_equal(new_breach(arena, damaged, text, options), "none");
    }
}

ARENA_TEST(one_missing_capability_does_not_excuse_another) {
    const char *before = replaced(arena, whole(arena), "%count %queue", "%count %u1");
    const char *after = replaced(arena, before, "OpCapability StorageImageWriteWithoutFormat", "");
    assert_string_equal(new_breach(arena, before, after, (assay_options){0}), "capability");
}

ARENA_TEST(a_debug_definition_stays_in_the_entry_block) {
    const char *text =
        replaced(arena, whole(arena), "OpMemoryModel",
                 "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\nOpMemoryModel");
    text = replaced(arena, text, "OpReturn",
                    "%d = OpExtInst %void %debug DebugFunctionDefinition %u0 %main\nOpReturn");
    const char *moved = replaced(arena, text, "%d = ", "OpBranch %next\n%next = OpLabel\n%d = ");
    assert_string_equal(new_breach(arena, text, moved, (assay_options){0}), "debug-definition");
}

ARENA_TEST(options_admit_looser_layouts) {
    const char *text = whole(arena);
    const char *packed = replaced(arena, text, "ArrayStride 16", "ArrayStride 4");
    const char *overlapping = replaced(arena, text, "ArrayStride 16", "ArrayStride 2");
    assay_options scalar = {.block_layout = ASSAY_SCALAR_LAYOUT};
    assert_string_equal(new_breach(arena, text, packed, scalar), "none");
    assert_string_equal(new_breach(arena, text, overlapping, scalar), "scalar-layout");
    assert_string_equal(
        new_breach(arena, text, overlapping, (assay_options){.block_layout = ASSAY_ANY_LAYOUT}),
        "none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_binds_only_where_the_input_obeyed_it),
        cmocka_unit_test(one_missing_capability_does_not_excuse_another),
        cmocka_unit_test(a_debug_definition_stays_in_the_entry_block),
        cmocka_unit_test(options_admit_looser_layouts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
