/* The interpreter on hand-written modules, against results worked out from the specification. */
#include "test.h"

#include <assay/unstable/interp.h>
#include <assay/unstable/text.h>

static const char types[] =
    "%void = OpTypeVoid | %fn = OpTypeFunction %void | %bool = OpTypeBool | %uint = OpTypeInt 32 0 "
    "|"
    "%byte = OpTypeInt 8 0 | %long = OpTypeInt 64 0 | %float = OpTypeFloat 32 | %uvec2 = "
    "OpTypeVector %uint 2 |"
    "%bytes = OpTypeVector %byte 4 | %vec2 = OpTypeVector %float 2 | %mat2 = OpTypeMatrix %vec2 2 |"
    "%Pair = OpTypeStruct %uint %uint | %0u = OpConstant %uint 0 | %1u = OpConstant %uint 1 |"
    "%2u = OpConstant %uint 2 | %3u = OpConstant %uint 3 | %4u = OpConstant %uint 4 |";

static assay_binary *load(assay_arena *arena, char *text) {
    for (char *bar = text; (bar = strchr(bar, '|'));) *bar = '\n';
    return assay_binary_load(arena, text, strlen(text), NULL);
}

/* The body computes %v from the words %a and %b. */
static assay_outcome call(assay_arena *arena, const char *body, uint32_t a, uint32_t b) {
    char *text = assay_format(
        arena,
        "OpCapability Shader | OpCapability Linkage | %%glsl = OpExtInstImport \"GLSL.std.450\" |"
        "%%amd = OpExtInstImport \"SPV_AMD_shader_trinary_minmax\" |"
        "OpMemoryModel Logical GLSL450 | OpDecorate %%f LinkageAttributes \"f\" Export | %s"
        "%%sig = OpTypeFunction %%uint %%uint %%uint | %%f = OpFunction %%uint None %%sig |"
        "%%a = OpFunctionParameter %%uint | %%b = OpFunctionParameter %%uint | %%entry = OpLabel | "
        "%s |"
        "OpReturnValue %%v | OpFunctionEnd",
        types, body);
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    assay_inputs_set(inputs, assay_argument_place(0, 0), ASSAY_WORD_UINT, a);
    assay_inputs_set(inputs, assay_argument_place(1, 0), ASSAY_WORD_UINT, b);
    return assay_program_run(assay_program_decode(arena, load(arena, text), NULL), arena,
                             &(assay_request){.inputs = inputs, .fuel = 1000});
}

enum { DEFINED, UNDEFINED_VALUE, UNDEFINED_BEHAVIOUR };

ARENA_TEST(integer_instructions_give_what_the_specification_says) {
    static const struct {
        const char *body;
        uint32_t a, b, result, kind;
    } cases[] = {
        {"%v = OpSDiv %uint %a %b", -7u, 2, -3u},
        {"%v = OpSRem %uint %a %b", -7u, 2, -1u},
        {"%v = OpSMod %uint %a %b", -7u, 2, 1},
        {"%v = OpSMod %uint %a %b", 7, -2u, -1u},
        {"%v = OpUMod %uint %a %b", 7, 0, 0, UNDEFINED_BEHAVIOUR},
        {"%v = OpSDiv %uint %a %b", 1u << 31, -1u, 0, UNDEFINED_BEHAVIOUR},
        {"%v = OpShiftRightArithmetic %uint %a %b", -8u, 1, -4u},
        {"%v = OpShiftLeftLogical %uint %a %b", 1, 32, 0, UNDEFINED_VALUE},
        {"%v = OpBitFieldSExtract %uint %a %b %4u", 0xA00, 8, -6u},
        {"%v = OpBitFieldUExtract %uint %a %b %4u", 0, 29, 0, UNDEFINED_VALUE},
        {"%v = OpBitFieldInsert %uint %a %b %4u %4u", 0xFFF, 0x12, 0xF2F},
        {"%v = OpBitReverse %uint %a", 6, 0, 0x60000000},
        {"%v = OpExtInst %uint %glsl FindSMsb %a", -5u, 0, 2},
        {"%v = OpExtInst %uint %glsl SClamp %0u %a %b", 2, 1, 0, UNDEFINED_VALUE},
        {"%v = OpExtInst %uint %amd SMid3AMD %a %b %3u", 9, -1u, 3},
        {"%v = OpExtInst %uint %amd UMid3AMD %a %b %3u", 9, -1u, 9},
        {"%v = OpExtInst %uint %amd SMin3AMD %a %b %3u", 9, 5, 3},
        {"%p = OpSMulExtended %Pair %a %b | %v = OpCompositeExtract %uint %p 1", -2u, 3, -1u},
        {"%p = OpIAddCarry %Pair %a %b | %v = OpCompositeExtract %uint %p 1", -2u, 3, 1},
        {"%v = OpSDot %uint %a %b PackedVectorFormat4x8Bit", 0x01FF0203, 0x01020304, 17},
        {"%v = OpUDotAccSat %uint %a %a %b PackedVectorFormat4x8Bit", 0xFF, -9u, -1u},
        {"%w = OpBitcast %bytes %a | %n = OpCompositeExtract %byte %w 2 | %v = OpSConvert %uint %n",
         0x11F23344, 0, -14u},
        {"%w = OpCompositeConstruct %uvec2 %a %b | %l = OpBitcast %long %w | %s = "
         "OpShiftRightLogical %long %l %4u | %v = OpUConvert %uint %s",
         0x10, 0xA, 0xA0000001},
        {"%w = OpCompositeConstruct %uvec2 %a %a | %v = OpVectorExtractDynamic %uint %w %b", 1, 2,
         0, UNDEFINED_BEHAVIOUR},
        {"%x = OpBitcast %float %a | %v = OpConvertFToU %uint %x", 0xBF800000, 0, 0,
         UNDEFINED_BEHAVIOUR},
        {"%u = OpUndef %uint | %c = OpULessThan %bool %a %b | %v = OpSelect %uint %c %a %u", 1, 2,
         1},
        {"%u = OpUndef %uint | %c = OpULessThan %bool %a %b | %v = OpSelect %uint %c %a %u", 2, 1,
         0, UNDEFINED_VALUE},
        {"%u = OpUndef %bool | OpSelectionMerge %m None | OpBranchConditional %u %m %m | %m = "
         "OpLabel | %v = OpCopyObject %uint %a",
         0, 0, 0, UNDEFINED_BEHAVIOUR},
        /* The phis swap a and b on each of three trips. */
        {"OpBranch %h | %h = OpLabel | %v = OpPhi %uint %a %entry %w %h | %w = OpPhi %uint %b "
         "%entry %v %h |"
         "%i = OpPhi %uint %0u %entry %n %h | %n = OpIAdd %uint %i %1u | %c = OpULessThan %bool %i "
         "%3u |"
         "OpLoopMerge %m %h None | OpBranchConditional %c %h %m | %m = OpLabel",
         5, 6, 6},
    };
    for (uint32_t i = 0; i < ASSAY_COUNT(cases); i++) {
        assay_outcome outcome = call(arena, cases[i].body, cases[i].a, cases[i].b);
        const assay_value *value = assay_outcome_find(&outcome, assay_result_place(0));
        bool right = cases[i].kind == UNDEFINED_BEHAVIOUR ? outcome.status == ASSAY_RUN_UNDEFINED
                     : cases[i].kind == UNDEFINED_VALUE
                         ? value && value->undefined
                         : value && !value->undefined && value->bits == cases[i].result;
        if (!right)
            fail_msg("%s: %s, %#x", cases[i].body, outcome.cause ? outcome.cause : "done",
                     value ? value->bits : 0);
    }
}

/* A program this large keeps its cells. The bits of a variable that was never written would show
 * what the run before left there. */
ARENA_TEST(a_run_leaves_nothing_behind_for_the_next) {
    enum { SUMS = 3000 };
    assay_text sums = {0};
    for (unsigned i = 0; i < SUMS; i++)
        assay_text_printf(arena, &sums, "%%s%u = OpIAdd %%uint %%s%u %%1u |", i + 1, i);
    char *text = assay_format(
        arena,
        "OpCapability Shader | OpCapability Linkage | OpMemoryModel Logical GLSL450 |"
        "OpDecorate %%f LinkageAttributes \"f\" Export | %s %%ptr = OpTypePointer Function %%uint |"
        "%%sig = OpTypeFunction %%uint %%uint | %%f = OpFunction %%uint None %%sig |"
        "%%s0 = OpFunctionParameter %%uint | %%entry = OpLabel | %%v = OpVariable %%ptr Function |"
        "%%c = OpIEqual %%bool %%s0 %%0u | OpSelectionMerge %%end None |"
        "OpBranchConditional %%c %%end %%long_way | %%long_way = OpLabel | %s OpStore %%v %%s%u |"
        "OpBranch %%end | %%end = OpLabel | %%r = OpLoad %%uint %%v | OpReturnValue %%r | "
        "OpFunctionEnd",
        types, sums.items, SUMS);
    assay_program *program = assay_program_decode(arena, load(arena, text), NULL);
    static const struct {
        uint32_t argument, invocations, bits;
    } runs[] = {{5, 64, 5 + SUMS}, {0, 1, 0}, {1, 1, 1 + SUMS}, {0, 1, 0}, {0, 64, 0}};
    for (size_t i = 0; i < ASSAY_COUNT(runs); i++) {
        assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
        assay_inputs_set(inputs, assay_argument_place(0, 0), ASSAY_WORD_UINT, runs[i].argument);
        assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_INVOCATIONS), ASSAY_WORD_UINT,
                         runs[i].invocations);
        assay_outcome outcome =
            assay_program_run(program, arena, &(assay_request){.inputs = inputs});
        assert_int_equal(assay_outcome_find(&outcome, assay_result_place(0))->bits, runs[i].bits);
    }
}

/* 100 invocations, so two waves, of which the second is not full. Each has %i, and %mine in %words.
 */
static assay_outcome dispatch(assay_arena *arena, const char *body, uint32_t *words,
                              uint32_t subgroup_size, const assay_hooks *hooks) {
    char *text = assay_format(
        arena,
        "OpCapability Shader | OpMemoryModel Logical GLSL450 | OpEntryPoint GLCompute %%main "
        "\"main\" %%index |"
        "OpExecutionMode %%main LocalSize 100 1 1 | OpDecorate %%index BuiltIn "
        "LocalInvocationIndex |"
        "OpDecorate %%Data Block | OpMemberDecorate %%Data 0 Offset 0 | OpDecorate %%array "
        "ArrayStride 4 |"
        "OpDecorate %%words DescriptorSet 0 | OpDecorate %%words Binding 0 |"
        "OpDecorate %%Rows Block | OpMemberDecorate %%Rows 0 Offset 0 | OpMemberDecorate %%Rows 0 "
        "RowMajor |"
        "OpMemberDecorate %%Rows 0 MatrixStride 16 | OpDecorate %%rows DescriptorSet 0 | "
        "OpDecorate %%rows Binding 0 | %s"
        "%%99 = OpConstant %%uint 99 | %%100 = OpConstant %%uint 100 | %%array = "
        "OpTypeRuntimeArray %%uint | %%Data = OpTypeStruct %%array |"
        "%%pData = OpTypePointer StorageBuffer %%Data | %%words = OpVariable %%pData StorageBuffer "
        "|"
        "%%Rows = OpTypeStruct %%mat2 | %%pRows = OpTypePointer StorageBuffer %%Rows | %%rows = "
        "OpVariable %%pRows StorageBuffer |"
        "%%pcolumn = OpTypePointer StorageBuffer %%vec2 |"
        "%%Shared = OpTypeArray %%uint %%100 | %%pShared = OpTypePointer Workgroup %%Shared | "
        "%%shared = OpVariable %%pShared Workgroup |"
        "%%pslot = OpTypePointer Workgroup %%uint |"
        "%%pword = OpTypePointer StorageBuffer %%uint | %%pin = OpTypePointer Input %%uint | "
        "%%index = OpVariable %%pin Input |"
        "%%main = OpFunction %%void None %%fn | %%entry = OpLabel | %%i = OpLoad %%uint %%index |"
        "%%mine = OpAccessChain %%pword %%words %%0u %%i | %s | OpReturn | OpFunctionEnd",
        types, body);
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_SUBGROUP_SIZE), ASSAY_WORD_UINT,
                     subgroup_size);
    assay_buffer buffer = {.space = assay_binding_space(ASSAY_PLACE_BUFFER, 0, 0, 0),
                           .bytes = (uint8_t *)words,
                           .size = 400};
    return assay_program_run(
        assay_program_decode(arena, load(arena, text), hooks), arena,
        &(assay_request){.inputs = inputs, .buffers = &buffer, .buffer_count = 1});
}

ARENA_TEST(lanes_leave_a_loop_apart_and_meet_again_after_it) {
    const char *body =
        "%last = OpBitwiseAnd %uint %i %3u | OpBranch %h | %h = OpLabel | %k = OpPhi %uint %0u "
        "%entry %n %h |"
        "%inside = OpGroupNonUniformIAdd %uint %3u Reduce %1u | %n = OpIAdd %uint %k %1u |"
        "%c = OpULessThan %bool %k %last | OpLoopMerge %m %h None | OpBranchConditional %c %h %m | "
        "%m = OpLabel |"
        "%after = OpGroupNonUniformIAdd %uint %3u Reduce %100 | %v = OpIAdd %uint %inside %after | "
        "OpStore %mine %v";
    for (uint32_t size = 4; size <= 64; size *= 2) {
        uint32_t words[100] = {0};
        assert_int_equal(dispatch(arena, body, words, size, NULL).status, ASSAY_RUN_DONE);
        for (uint32_t i = 0; i < 100; i++) {
            uint32_t members = ASSAY_MIN(size, 100 - i / size * size);
            assert_int_equal(words[i], 100 * members + members / 4 * (4 - i % 4));
        }
    }
}

static const char *reversal(assay_arena *arena, const char *between) {
    return assay_format(
        arena,
        "%%own = OpAccessChain %%pslot %%shared %%i | OpStore %%own %%i | %s |"
        "%%j = OpISub %%uint %%99 %%i | %%other = OpAccessChain %%pslot %%shared %%j |"
        "%%v = OpLoad %%uint %%other | OpStore %%mine %%v",
        between);
}

ARENA_TEST(a_barrier_orders_the_waves) {
    uint32_t words[100] = {0};
    assert_int_equal(
        dispatch(arena, reversal(arena, "OpControlBarrier %2u %2u %0u"), words, 32, NULL).status,
        ASSAY_RUN_DONE);
    for (uint32_t i = 0; i < 100; i++) assert_int_equal(words[i], 99 - i);
    assert_int_equal(dispatch(arena, reversal(arena, ""), words, 32, NULL).status, ASSAY_RUN_RACE);
    assert_int_equal(
        dispatch(arena, reversal(arena, "OpControlBarrier %3u %2u %0u"), words, 32, NULL).status,
        ASSAY_RUN_RACE);
    const char *partial =
        "%c = OpULessThan %bool %i %99 | OpSelectionMerge %m None | OpBranchConditional %c %t %m |"
        "%t = OpLabel | OpControlBarrier %2u %2u %0u | OpBranch %m | %m = OpLabel";
    assert_int_equal(dispatch(arena, reversal(arena, partial), words, 32, NULL).status,
                     ASSAY_RUN_UNDEFINED);
}

ARENA_TEST(a_column_of_a_row_major_matrix_is_gathered) {
    uint32_t words[100] = {[1] = 7, [5] = 9};
    const char *body = "%pc = OpAccessChain %pcolumn %rows %0u %1u | %column = OpLoad %vec2 %pc | "
                       "OpControlBarrier %2u %2u %0u |"
                       "%bits = OpBitcast %uvec2 %column | %k = OpBitwiseAnd %uint %i %1u | %v = "
                       "OpVectorExtractDynamic %uint %bits %k | OpStore %mine %v";
    assert_int_equal(dispatch(arena, body, words, 32, NULL).status, ASSAY_RUN_DONE);
    assert_int_equal(words[10], 7);
    assert_int_equal(words[11], 9);
}

ARENA_TEST(a_buffer_ends_where_the_caller_says) {
    uint32_t words[100] = {0};
    assert_int_equal(
        dispatch(arena, "%n = OpArrayLength %uint %words 0 | OpStore %mine %n", words, 32, NULL)
            .status,
        ASSAY_RUN_DONE);
    assert_int_equal(words[99], 100);
    assay_outcome past =
        dispatch(arena, "%end = OpAccessChain %pword %words %0u %100 | %v = OpLoad %uint %end",
                 words, 32, NULL);
    assert_int_equal(past.status, ASSAY_RUN_UNDEFINED);
    assert_contains(past.cause, "out of range");
}

static void note_access(void *user, assay_id variable, uint64_t first, uint64_t last) {
    (void)variable;
    for (uint64_t element = first; element <= last; element++) assay_bit_set(user, element);
}

ARENA_TEST(the_access_hook_hears_of_each_element) {
    uint32_t words[100];
    uint64_t touched[2] = {0};
    const char *body = "%k = OpBitwiseAnd %uint %i %4u | %j = OpISub %uint %99 %k | %p = "
                       "OpAccessChain %pslot %shared %j | %v = OpLoad %uint %p";
    dispatch(arena, body, words, 32, &(assay_hooks){.user = touched, .access = note_access});
    assert_int_equal(touched[0], 1); /* the index, which is no array */
    assert_int_equal(touched[1], 1ull << (99 - 64) | 1ull << (95 - 64));
}

/* Stored findings hold these texts. */
ARENA_TEST(places_survive_being_text) {
    static const char *const texts[] = {"buffer(set=1,binding=20,element=3,offset=16)",
                                        "push(offset=0)",
                                        "spec(id=7)",
                                        "dispatch(setting=subgroup_size)",
                                        "texel(set=0,binding=2,x=-1,y=5,level=2,component=3)",
                                        "input(location=2,component=1,vertex=4,invocation=3)",
                                        "builtin_output(name=Position,word=3)",
                                        "memory(address=0x100000010)",
                                        "event(number=2,word=0,invocation=1)"};
    assay_place place;
    for (uint32_t i = 0; i < ASSAY_COUNT(texts); i++) {
        assert_true(assay_place_parse(texts[i], strlen(texts[i]), &place));
        assert_string_equal(assay_place_text(arena, place), texts[i]);
    }
    static const char *const wrong[] = {
        "", "bufer(set=0)", "buffer(sett=0)", "buffer(set=x)", "buffer(set=256)", "push(offset)"};
    for (uint32_t i = 0; i < ASSAY_COUNT(wrong); i++)
        assert_false(assay_place_parse(wrong[i], strlen(wrong[i]), &place));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_instructions_give_what_the_specification_says),
        cmocka_unit_test(a_run_leaves_nothing_behind_for_the_next),
        cmocka_unit_test(lanes_leave_a_loop_apart_and_meet_again_after_it),
        cmocka_unit_test(a_barrier_orders_the_waves),
        cmocka_unit_test(a_column_of_a_row_major_matrix_is_gathered),
        cmocka_unit_test(a_buffer_ends_where_the_caller_says),
        cmocka_unit_test(the_access_hook_hears_of_each_element),
        cmocka_unit_test(places_survive_being_text),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
