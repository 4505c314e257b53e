/* The judge on small pairs. Each test names the rule that decides it. */
#include "test.h"

#include <assay/unstable/judge.h>
#include <assay/unstable/text.h>

/* The parts of a module. The body may use the inputs %a and %b (integers) and %x and %y (floats),
 * and writes through %r (an integer) or %f (a float). */
typedef struct shader {
    const char *body;
    const char *head, *notes, *globals; /* execution modes, decorations and declarations */
    const char *size;                   /* the workgroup's width */
    bool fragment;                      /* then %p is an input, and %color an output */
} shader;

static const char common_notes[] =
    "OpDecorate %Data Block\n OpDecorate %ints ArrayStride 4\n"
    "OpMemberDecorate %Data 0 Offset 0\n OpMemberDecorate %Data 1 Offset 4\n"
    "OpMemberDecorate %Data 2 Offset 8\n OpMemberDecorate %Data 3 Offset 12\n"
    "OpMemberDecorate %Data 4 Offset 16\n"
    "OpDecorate %in DescriptorSet 0\n OpDecorate %in Binding 0\n"
    "OpDecorate %out DescriptorSet 0\n OpDecorate %out Binding 1\n";

static const char common_globals[] =
    "%void = OpTypeVoid\n %fn = OpTypeFunction %void\n %bool = OpTypeBool\n"
    "%uint = OpTypeInt 32 0\n %float = OpTypeFloat 32\n %vec2 = OpTypeVector %float 2\n"
    "%vec4 = OpTypeVector %float 4\n %ints = OpTypeRuntimeArray %uint\n"
    "%0u = OpConstant %uint 0\n %1u = OpConstant %uint 1\n %2u = OpConstant %uint 2\n"
    "%3u = OpConstant %uint 3\n %4u = OpConstant %uint 4\n %half = OpConstant %float 0.5\n"
    "%Data = OpTypeStruct %uint %uint %float %float %ints\n"
    "%pData = OpTypePointer StorageBuffer %Data\n %puint = OpTypePointer StorageBuffer %uint\n"
    "%pfloat = OpTypePointer StorageBuffer %float\n"
    "%in = OpVariable %pData StorageBuffer\n %out = OpVariable %pData StorageBuffer\n";

static const char common_start[] =
    "%main = OpFunction %void None %fn\n %entry = OpLabel\n"
    "%pa = OpAccessChain %puint %in %0u\n %a = OpLoad %uint %pa\n"
    "%pb = OpAccessChain %puint %in %1u\n %b = OpLoad %uint %pb\n"
    "%px = OpAccessChain %pfloat %in %2u\n %x = OpLoad %float %px\n"
    "%py = OpAccessChain %pfloat %in %3u\n %y = OpLoad %float %py\n"
    "%r = OpAccessChain %puint %out %0u\n %f = OpAccessChain %pfloat %out %2u\n";

static const char *or_empty(const char *text) { return text ? text : ""; }

static assay_binary *build(assay_arena *arena, shader s) {
    const char *entry = s.fragment ? "OpEntryPoint Fragment %main \"main\" %varying %color\n"
                                     "OpExecutionMode %main OriginUpperLeft\n"
                                   : assay_format(arena,
                                                  "OpEntryPoint GLCompute %%main \"main\" %%index\n"
                                                  "OpExecutionMode %%main LocalSize %s 1 1\n",
                                                  s.size ? s.size : "1");
    const char *notes = s.fragment
                            ? "OpDecorate %varying Location 0\n OpDecorate %color Location 0\n"
                            : "OpDecorate %index BuiltIn LocalInvocationIndex\n";
    const char *globals =
        s.fragment ? "%pin = OpTypePointer Input %vec2\n %varying = OpVariable %pin Input\n"
                     "%pout = OpTypePointer Output %vec4\n %color = OpVariable %pout Output\n"
                   : "%pin = OpTypePointer Input %uint\n %index = OpVariable %pin Input\n";
    char *text = assay_format(
        arena,
        "OpCapability Shader\n %%glsl = OpExtInstImport \"GLSL.std.450\"\n"
        "OpMemoryModel Logical GLSL450\n%s%s\n%s%s%s\n%s%s%s\n%s%s%s\nOpReturn\n OpFunctionEnd\n",
        entry, or_empty(s.head), common_notes, notes, or_empty(s.notes), common_globals, globals,
        or_empty(s.globals), common_start,
        s.fragment ? "%p = OpLoad %vec2 %varying\n" : "%i = OpLoad %uint %index\n", s.body);
    /* A bar stands for a new line. */
    for (char *bar = text; (bar = strchr(bar, '|'));) *bar = '\n';
    return assay_binary_load(arena, text, strlen(text), NULL);
}

static assay_judgement judge_with(assay_arena *arena, shader before, shader after,
                                  const assay_judge_options *options, const assay_terms *terms) {
    assay_judge *judge = assay_judge_create(arena, options);
    assay_subject *first = assay_subject_prepare(judge, arena, build(arena, before));
    return assay_judge_pair(judge, first, assay_subject_prepare(judge, arena, build(arena, after)),
                            terms);
}

static assay_judgement judge(assay_arena *arena, shader before, shader after) {
    return judge_with(arena, before, after, NULL, NULL);
}

static shader with_body(shader s, const char *body) { return s.body = body, s; }

#define assert_refines(judgement)                                                                  \
    do {                                                                                           \
        assay_judgement j_ = (judgement);                                                          \
        if (j_.verdict != ASSAY_REFINES) fail_msg("%s", j_.reason);                                \
    } while (0)
#define assert_differs(judgement, how)                                                             \
    do {                                                                                           \
        assay_judgement j_ = (judgement);                                                          \
        assert_int_equal(j_.verdict, ASSAY_DIFFERS);                                               \
        assert_int_equal(j_.difference.kind, ASSAY_DIFFERENCE_##how);                              \
    } while (0)

static const shader sum = {"%v = OpIAdd %uint %a %b | OpStore %r %v"};
static const shader difference = {"%v = OpISub %uint %a %b | OpStore %r %v"};

ARENA_TEST(a_finding_has_its_place_values_and_instructions) {
    assay_judgement j = judge(arena, sum, difference);
    assert_differs(j, VALUE);
    assert_string_equal(assay_place_text(arena, j.difference.place),
                        "buffer(set=0,binding=1,offset=0)");
    assert_int_equal(j.difference.before.inst->opcode, SpvOpStore);
    uint32_t operands[2] = {0};
    for (uint32_t i = 0; i < j.difference.input_count; i++) {
        assay_input input = j.difference.inputs[i];
        if (assay_kind_of_place(input.place) == ASSAY_PLACE_BUFFER && input.place.index < 8)
            operands[input.place.index / 4] = input.bits;
    }
    assert_int_equal(j.difference.before.bits, (uint32_t)(operands[0] + operands[1]));
    assert_int_equal(j.difference.after.bits, (uint32_t)(operands[0] - operands[1]));
}

ARENA_TEST(a_finding_replays_from_its_inputs_under_any_seed) {
    assay_difference found = judge(arena, sum, difference).difference;
    assay_judge_options options = {
        .seed = 99, .pins = found.inputs, .pin_count = found.input_count};
    assay_judgement again = judge_with(arena, sum, difference, &options, NULL);
    assert_int_equal(again.runs.judged, 1);
    assert_int_equal(again.difference.after.bits, found.after.bits);

    assay_input zero = {{assay_binding_space(ASSAY_PLACE_BUFFER, 0, 0, 0), 4}, 0};
    assert_refines(judge_with(arena, sum, difference,
                              &(assay_judge_options){.pins = &zero, .pin_count = 1}, NULL));
}

ARENA_TEST(the_undefined_may_become_defined_but_not_the_reverse) {
    shader masked = {
        "%n = OpBitwiseAnd %uint %b %31 | %v = OpShiftLeftLogical %uint %a %n | OpStore %r %v",
        .globals = "%31 = OpConstant %uint 31"};
    shader bare = with_body(masked, "%v = OpShiftLeftLogical %uint %a %b | OpStore %r %v");
    assert_refines(judge(arena, bare, masked));
    assert_differs(judge(arena, masked, bare), UNDEFINED_VALUE);

    shader divides = {"%unused = OpUDiv %uint %a %b | OpStore %r %a"}, copies = {"OpStore %r %a"};
    assay_judgement j = judge(arena, divides, copies);
    assert_refines(j);
    assert_true(j.runs.undefined > 0);
    assert_differs(judge(arena, copies, divides), UNDEFINED_BEHAVIOUR);
}

/* An undefined value may be any, so also one that no integer can hold. */
ARENA_TEST(converting_an_undefined_value_excuses_a_fault) {
    shader open = {"%u = OpUndef %float | %v = OpConvertFToU %uint %u | OpStore %r %a",
                   .globals = "%minus = OpConstant %float -3"};
    assert_int_equal(
        judge(arena, open, with_body(open, "%v = OpConvertFToU %uint %minus | OpStore %r %a"))
            .verdict,
        ASSAY_INCONCLUSIVE);
}

/* Vulkan: FMix inherits its precision from x * (1 - a) + y * a, which may overflow. */
ARENA_TEST(a_formula_that_may_overflow_is_not_judged) {
    assay_input huge = {{assay_binding_space(ASSAY_PLACE_BUFFER, 0, 0, 0), 8}, 0xE0AD78EC};
    shader mixes = {"%v = OpExtInst %float %glsl FMix %x %x %x | OpStore %f %v | OpStore %r %a"};
    assert_refines(judge_with(arena, mixes, (shader){"OpStore %f %x | OpStore %r %a"},
                              &(assay_judge_options){.pins = &huge, .pin_count = 1}, NULL));
}

/* Vulkan: a runtime array has as many elements as fit in the buffer whole. */
ARENA_TEST(an_element_partly_in_the_buffer_is_out_of_range) {
    assay_input size = {{assay_binding_space(ASSAY_PLACE_BUFFER_SIZE, 0, 5, 0), 0}, 24};
    assay_judge_options options = {.pins = &size, .pin_count = 1};
    shader reads = {
        "%e = OpAccessChain %puint %wide %0u %1u | %v = OpLoad %uint %e | OpStore %r %v",
        .notes = "OpDecorate %Spaced ArrayStride 16 | OpDecorate %Box Block | OpMemberDecorate "
                 "%Box 0 Offset 0 | OpDecorate %wide DescriptorSet 0 | OpDecorate %wide Binding 5",
        .globals = "%Spaced = OpTypeRuntimeArray %uint | %Box = OpTypeStruct %Spaced | %pBox = "
                   "OpTypePointer StorageBuffer %Box | %wide = OpVariable %pBox StorageBuffer"};
    assert_int_equal(judge_with(arena, reads, reads, &options, NULL).verdict, ASSAY_INCONCLUSIVE);
    size.bits = 32;
    assert_refines(judge_with(arena, reads, reads, &options, NULL));
}

ARENA_TEST(what_was_not_judged_does_not_pass) {
    shader by_zero = {"%v = OpUDiv %uint %a %0u | OpStore %r %v"};
    shader undefined = {"%v = OpUndef %uint | OpStore %r %v"};
    shader unknown = {"%v = OpFragmentMaskFetchAMD %uint %a %b | OpStore %r %v"};
    assert_int_equal(judge(arena, by_zero, sum).verdict, ASSAY_INCONCLUSIVE);
    assert_int_equal(judge(arena, undefined, sum).verdict, ASSAY_INCONCLUSIVE);
    assert_int_equal(judge(arena, unknown, unknown).verdict, ASSAY_INCONCLUSIVE);
    assert_contains(judge(arena, sum, unknown).reason, "OpFragmentMaskFetchAMD");
}

ARENA_TEST(a_run_that_ended_must_still_end) {
    shader endless = {"OpBranch %loop | %loop = OpLabel | OpLoopMerge %end %loop None | OpBranch "
                      "%loop | %end = OpLabel"};
    assert_differs(judge(arena, sum, endless), NO_END);
    assay_judgement j = judge(arena, endless, sum);
    assert_int_equal(j.verdict, ASSAY_INCONCLUSIVE);
    assert_true(j.runs.out_of_fuel > 0);
}

static shader guarded(assay_arena *arena, const char *condition) {
    return (shader){
        assay_format(arena,
                     "%s | OpSelectionMerge %%end None | OpBranchConditional %%c %%then %%end |"
                     "%%then = OpLabel | OpStore %%r %%1u | OpBranch %%end | %%end = OpLabel",
                     condition),
        .globals = "%magic = OpConstant %uint 0x5eed1234 | %odd = OpConstant %uint 77777 |"
                   "%24 = OpConstant %uint 24 | %201 = OpConstant %uint 201 |"
                   "%far = OpConstant %float 1234.75"};
}

ARENA_TEST(the_search_enters_rare_branches_under_every_seed) {
    static const char *const conditions[] = {
        "%c = OpIEqual %bool %a %magic",
        "%s = OpIAdd %uint %a %odd | %c = OpIEqual %bool %s %magic",
        "%s = OpIMul %uint %a %odd | %c = OpIEqual %bool %s %magic",
        "%s = OpBitwiseXor %uint %a %odd | %c = OpIEqual %bool %s %magic",
        "%s = OpShiftRightLogical %uint %b %24 | %c = OpIEqual %bool %s %201",
        "%s = OpFAdd %float %x %half | %c = OpFOrdEqual %bool %s %far",
        ("%c1 = OpIEqual %bool %a %magic | %s = OpIAdd %uint %b %201 |"
         "%c2 = OpIEqual %bool %s %odd | %c = OpLogicalAnd %bool %c1 %c2")};
    for (uint32_t i = 0; i < ASSAY_COUNT(conditions); i++)
        for (uint64_t seed = 0; seed < 8; seed++)
            if (judge_with(arena, guarded(arena, conditions[i]), (shader){""},
                           &(assay_judge_options){seed}, NULL)
                    .verdict != ASSAY_DIFFERS)
                fail_msg("seed %d missed: %s", (int)seed, conditions[i]);
}

ARENA_TEST(the_search_mends_a_condition_that_solving_a_later_one_broke) {
    shader nested = guarded(
        arena,
        "%s = OpIAdd %uint %b %odd | %c1 = OpIEqual %bool %a %s | OpSelectionMerge %join None |"
        "OpBranchConditional %c1 %more %join | %more = OpLabel | %c2 = OpIEqual %bool %b %magic | "
        "OpBranch %join |"
        "%join = OpLabel | %c = OpPhi %bool %c1 %entry %c2 %more");
    /* Under some of these, the word already holds what the store writes. */
    for (uint64_t seed = 0; seed < 32; seed++)
        assert_differs(judge_with(arena, nested, (shader){""}, &(assay_judge_options){seed}, NULL),
                       VALUE);
}

ARENA_TEST(blocks_that_no_run_reached_are_reported) {
    shader never = guarded(arena, "OpStore %f %x | %c = OpINotEqual %bool %a %a");
    assay_judgement j = judge(arena, never, (shader){"OpStore %f %x"});
    assert_refines(j);
    assert_int_equal(j.block_count, 3);
    assert_int_equal(j.unreached_count, 1);
}

/* Vulkan: without NoContraction, operations may be regrouped. */
ARENA_TEST(floats_may_be_regrouped_unless_told_otherwise) {
    shader cancels = {"%s = OpFAdd %float %x %y | %v = OpFSub %float %s %x | OpStore %f %v"};
    shader plain = {"OpStore %f %y"};
    for (uint64_t seed = 0; seed < 8; seed++)
        assert_refines(judge_with(arena, cancels, plain, &(assay_judge_options){seed}, NULL));
    assert_differs(judge_with(arena, cancels, plain, NULL, &(assay_terms){.exact_floats = true}),
                   VALUE);
    shader precise = cancels;
    precise.notes = "OpDecorate %s NoContraction | OpDecorate %v NoContraction";
    assert_differs(judge(arena, precise, plain), VALUE);
    assert_differs(judge(arena, precise, cancels), INTERFACE);
    assert_refines(judge(arena, cancels, precise));
}

/* Vulkan: division is good to 2.5 ULP, so a floor that follows may go either way. */
ARENA_TEST(a_reciprocal_is_allowed_but_a_wrong_constant_is_not) {
    shader divides = {"%q = OpFDiv %float %x %k | %v = OpExtInst %float %glsl Floor %q | OpStore "
                      "%f %v | OpStore %py %q",
                      .globals = "%k = OpConstant %float 0.3 | %good = OpConstant %float 3.3333333 "
                                 "| %bad = OpConstant %float 3.3334"};
    for (uint64_t seed = 0; seed < 8; seed++)
        assert_refines(
            judge_with(arena, divides,
                       with_body(divides, "%q = OpFMul %float %x %good | %v = OpExtInst %float "
                                          "%glsl Floor %q | OpStore %f %v | OpStore %py %q"),
                       &(assay_judge_options){seed}, NULL));
    assert_differs(judge(arena, divides,
                         with_body(divides, "%q = OpFMul %float %x %bad | %v = OpExtInst %float "
                                            "%glsl Floor %q | OpStore %f %v | OpStore %py %q")),
                   VALUE);
}

/* Vulkan: NaN and the infinities need be kept only under SignedZeroInfNanPreserve. */
ARENA_TEST(nan_counts_only_where_it_is_preserved) {
    shader not_less =
        guarded(arena, "%l = OpFOrdLessThan %bool %x %y | %c = OpLogicalNot %bool %l");
    shader at_least = guarded(arena, "%c = OpFOrdGreaterThanEqual %bool %x %y");
    assert_refines(judge(arena, not_less, at_least));
    not_less.head = at_least.head = "OpExecutionMode %main SignedZeroInfNanPreserve 32";
    for (uint64_t seed = 0; seed < 32; seed++)
        assert_differs(judge_with(arena, not_less, at_least, &(assay_judge_options){seed}, NULL),
                       VALUE);
}

ARENA_TEST(a_new_race_is_a_finding) {
    const char *start = "%mine = OpAccessChain %puint %out %4u %i | OpStore %mine %i |";
    const char *end = "%j = OpBitwiseXor %uint %i %64 | %next = OpAccessChain %puint %out %4u %j | "
                      "%v = OpLoad %uint %next";
    shader ordered = {assay_format(arena, "%s OpControlBarrier %%2u %%2u %%0u | %s", start, end),
                      .globals = "%64 = OpConstant %uint 64", .size = "128"};
    assert_refines(judge(arena, ordered, ordered));
    assert_differs(
        judge(arena, ordered, with_body(ordered, assay_format(arena, "%s %s", start, end))), RACE);
}

/* The schedule is one of many, so a result that depends on the order of atomics is not judged. */
ARENA_TEST(the_order_of_atomics_is_not_observable) {
    const char *format = "%s %%mine = OpAccessChain %%puint %%out %%4u %%i | OpStore %%mine %%v | "
                         "OpControlBarrier %%2u %%2u %%0u";
    shader twice = {
        assay_format(
            arena, format,
            "%v = OpAtomicIAdd %uint %r %1u %0u %1u | %w = OpAtomicIAdd %uint %r %1u %0u %1u |"),
        .size = "4"};
    assert_refines(judge(
        arena, twice,
        with_body(twice, assay_format(arena, format, "%v = OpAtomicIAdd %uint %r %1u %0u %2u |"))));
    assert_differs(
        judge(arena, twice,
              with_body(twice,
                        assay_format(arena, format, "%v = OpAtomicIAdd %uint %r %1u %0u %3u |"))),
        VALUE);
}

ARENA_TEST(robust_access_judges_runs_out_of_range) {
    shader far = {
        "%far = OpAccessChain %puint %in %4u %big | %v = OpLoad %uint %far | OpStore %r %v",
        .globals = "%big = OpConstant %uint 0x7fffffff"};
    assay_judge_options robust = {.robust = true};
    assert_int_equal(judge(arena, far, sum).verdict, ASSAY_INCONCLUSIVE);
    assert_refines(judge_with(arena, far, (shader){"OpStore %r %0u"}, &robust, NULL));
    assert_differs(judge_with(arena, far, (shader){"OpStore %r %1u"}, &robust, NULL), VALUE);
}

/* SPIR-V: a pointer access chain takes its base to be an element of an array, and stays in that. */
ARENA_TEST(a_pointer_that_steps_out_of_its_array_is_undefined) {
    shader steps = {
        "%e = OpAccessChain %puint %pair %0u %1u | %n = OpPtrAccessChain %puint %e %a | %v = "
        "OpLoad %uint %n | OpStore %r %v",
        .notes = "OpDecorate %puint ArrayStride 4 | OpDecorate %Four ArrayStride 4 | OpDecorate "
                 "%Box Block | OpMemberDecorate %Box 0 Offset 0 |"
                 "OpDecorate %pair DescriptorSet 0 | OpDecorate %pair Binding 5",
        .globals = "%Four = OpTypeArray %uint %4u | %Box = OpTypeStruct %Four | %pBox = "
                   "OpTypePointer StorageBuffer %Box | %pair = OpVariable %pBox StorageBuffer"};
    shader indexes = with_body(steps, "%k = OpIAdd %uint %a %1u | %n = OpAccessChain %puint %pair "
                                      "%0u %k | %v = OpLoad %uint %n | OpStore %r %v");
    assert_refines(judge(arena, steps, indexes));
    assert_refines(judge(arena, indexes, steps));
}

ARENA_TEST(specialization_is_an_input_unless_a_step_declares_otherwise) {
    shader open = {"OpStore %r %n", .notes = "OpDecorate %n SpecId 7",
                   .globals = "%n = OpSpecConstant %uint 4"};
    shader frozen = {"OpStore %r %4u"}, other = open;
    other.globals = "%n = OpSpecConstant %uint 5";
    assert_differs(judge(arena, open, frozen), VALUE);
    assert_refines(
        judge_with(arena, open, frozen, NULL, &(assay_terms){.spec_constants_frozen = true}));
    assert_differs(judge_with(arena, open, (shader){"OpStore %r %3u"}, NULL,
                              &(assay_terms){.spec_constants_frozen = true}),
                   VALUE);
    assert_differs(judge(arena, open, other), VALUE);
    assert_refines(
        judge_with(arena, open, other, NULL, &(assay_terms){.spec_defaults_changed = true}));
    assert_differs(judge_with(arena, with_body(open, ""), (shader){""}, NULL,
                              &(assay_terms){.preserve_spec_constants = true}),
                   INTERFACE);
}

ARENA_TEST(an_array_sized_by_a_specialization_constant_changes_size) {
    shader last = {"%cell = OpAccessChain %pcell %array %3u | OpStore %cell %a",
                   .notes = "OpDecorate %n SpecId 0",
                   .globals = "%n = OpSpecConstant %uint 3 | %m = OpSpecConstantOp %uint IAdd %n "
                              "%1u | %A = OpTypeArray %uint %m |"
                              "%pA = OpTypePointer Private %A | %pcell = OpTypePointer Private "
                              "%uint | %array = OpVariable %pA Private"};
    assert_differs(judge(arena, with_body(last, ""), last), UNDEFINED_BEHAVIOUR);
    assert_refines(
        judge(arena, with_body(last, ""),
              with_body(last, "%cell = OpAccessChain %pcell %array %0u | OpStore %cell %a")));
}

static const shader samples = {
    "%t = OpLoad %Sampled %texture | %v = OpImageSampleImplicitLod %vec4 %t %p | OpStore %color %v",
    .notes = "OpDecorate %texture DescriptorSet 0 | OpDecorate %texture Binding 2",
    .globals =
        "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown | %Sampled = OpTypeSampledImage %Image |"
        "%pSampled = OpTypePointer UniformConstant %Sampled | %texture = OpVariable %pSampled "
        "UniformConstant |"
        "%third = OpConstant %float 0.33333334 | %three = OpConstant %float 3",
    .fragment = true};

static shader sampling(assay_arena *arena, const char *coordinate, const char *operands) {
    return with_body(
        samples, assay_format(arena,
                              "%%t = OpLoad %%Sampled %%texture | %s | %%v = "
                              "OpImageSampleImplicitLod %%vec4 %%t %%q %s | OpStore %%color %%v",
                              coordinate, operands));
}

ARENA_TEST(a_sample_is_continuous_and_depends_on_each_operand) {
    const char *rounded =
        "%s = OpVectorTimesScalar %vec2 %p %third | %q = OpVectorTimesScalar %vec2 %s %three";
    assert_refines(judge(arena, sampling(arena, rounded, ""), samples));
    assert_differs(
        judge(arena, samples, sampling(arena, "%q = OpVectorShuffle %vec2 %p %p 1 0", "")), VALUE);
    assert_differs(
        judge(arena, samples, sampling(arena, "%q = OpCopyObject %vec2 %p", "Bias %half")), VALUE);
}

static shader sloping(assay_arena *arena, const char *opcode) {
    return with_body(samples,
                     assay_format(arena,
                                  "%%s = OpFMul %%vec2 %%p %%p | %%d = %s %%vec2 %%s | %%v = "
                                  "OpVectorShuffle %%vec4 %%d %%d 0 1 2 3 | OpStore %%color %%v",
                                  opcode));
}

/* SPIR-V: OpDPdx is the same as either OpDPdxFine or OpDPdxCoarse. */
ARENA_TEST(a_derivative_may_be_chosen_but_not_left_open) {
    assert_refines(judge(arena, sloping(arena, "OpDPdx"), sloping(arena, "OpDPdxFine")));
    assert_refines(judge(arena, sloping(arena, "OpDPdx"), sloping(arena, "OpDPdxCoarse")));
    assert_differs(judge(arena, sloping(arena, "OpDPdxFine"), sloping(arena, "OpDPdx")), VALUE);
    assert_differs(judge(arena, sloping(arena, "OpDPdx"), sloping(arena, "OpDPdy")), VALUE);
}

ARENA_TEST(precision_may_not_be_given_up) {
    shader product = {"%m = OpFMul %float %x %y | %v = OpFAdd %float %m %half | OpStore %f %v",
                      .globals = "%f16 = OpTypeFloat 16"};
    shader fused =
        with_body(product, "%v = OpExtInst %float %glsl Fma %x %y %half | OpStore %f %v");
    shader narrow = with_body(
        product, "%s = OpFConvert %f16 %x | %t = OpFConvert %f16 %y | %n = OpFMul %f16 %s %t |"
                 "%m = OpFConvert %float %n | %v = OpFAdd %float %m %half | OpStore %f %v");
    shader precise = product, relaxed = product;
    precise.notes = "OpDecorate %m NoContraction | OpDecorate %v NoContraction";
    relaxed.notes = "OpDecorate %m RelaxedPrecision";
    assert_refines(judge(arena, product, fused));
    assert_int_equal(judge(arena, precise, fused).verdict, ASSAY_DIFFERS);
    assert_differs(judge(arena, product, narrow), VALUE);
    assert_differs(judge(arena, product, relaxed), INTERFACE);
    assert_refines(judge(arena, relaxed, narrow));
    assert_refines(judge(arena, relaxed, product));
}

ARENA_TEST(a_barrier_must_keep_ordering_its_memory) {
    const char *format = "%%mine = OpAccessChain %%puint %%out %%4u %%i | OpStore %%mine %%i | %s |"
                         "%%j = OpBitwiseXor %%uint %%i %%1u | %%next = OpAccessChain %%puint "
                         "%%out %%4u %%j | %%v = OpLoad %%uint %%next";
    shader whole = {assay_format(arena, format, "OpControlBarrier %2u %2u %buffers"),
                    .globals = "%buffers = OpConstant %uint 0x48", .size = "8"};
    shader parted = with_body(
        whole,
        assay_format(arena, format, "OpMemoryBarrier %1u %buffers | OpControlBarrier %2u %2u %0u"));
    assert_refines(judge(arena, whole, parted));
    assert_differs(
        judge(arena, parted,
              with_body(whole, assay_format(arena, format, "OpControlBarrier %2u %2u %0u"))),
        INTERFACE);
}

ARENA_TEST(only_live_outputs_count_when_a_step_declares_them) {
    shader other_alpha = with_body(
        samples, "%t = OpLoad %Sampled %texture | %v = OpImageSampleImplicitLod %vec4 %t %p |"
                 "%w = OpCompositeInsert %vec4 %half %v 3 | OpStore %color %w");
    assay_live_output live = {0, 7};
    assay_terms terms = {.only_live_outputs = true, .live_outputs = &live, .live_output_count = 1};
    assert_refines(judge_with(arena, samples, other_alpha, NULL, &terms));
    live.channels = 8;
    assert_differs(judge_with(arena, samples, other_alpha, NULL, &terms), VALUE);
}

ARENA_TEST(the_interface_must_stay) {
    static const char *const notes[] = {"OpDecorate %varying Flat", "OpDecorate %varying Centroid",
                                        "OpDecorate %color Invariant", "OpDecorate %in Coherent",
                                        "OpMemberDecorate %Data 1 Coherent"};
    for (uint32_t i = 0; i < ASSAY_COUNT(notes); i++) {
        shader decorated = samples;
        decorated.notes = assay_format(arena, "%s | %s", samples.notes, notes[i]);
        assert_differs(judge(arena, decorated, samples), INTERFACE);
    }
    shader early = samples, wider = sum;
    early.head = "OpExecutionMode %main EarlyFragmentTests";
    wider.size = "2";
    assert_differs(judge(arena, early, samples), INTERFACE);
    assert_differs(judge(arena, sum, wider), INTERFACE);
    assert_differs(judge(arena, sum, samples), INTERFACE);
}

ARENA_TEST(non_uniform_must_stay_where_descriptors_differ) {
    shader bare = {"%k = OpBitwiseAnd %uint %i %1u | %e = OpAccessChain %puint %many %k %0u | %v = "
                   "OpLoad %uint %e",
                   .notes = "OpDecorate %many DescriptorSet 1 | OpDecorate %many Binding 0",
                   .globals = "%Many = OpTypeArray %Data %2u | %pMany = OpTypePointer "
                              "StorageBuffer %Many | %many = OpVariable %pMany StorageBuffer",
                   .size = "4"};
    shader marked = bare;
    marked.notes = assay_format(arena, "%s | OpDecorate %%e NonUniform", bare.notes);
    assert_differs(judge(arena, marked, bare), INTERFACE);
    assert_refines(judge(arena, bare, marked));
}

ARENA_TEST(aliased_bindings_are_one_buffer_on_some_inputs) {
    shader reloads = {"OpStore %r %4u | %v = OpLoad %uint %pa | OpStore %pb %v"};
    shader forwards = {"OpStore %r %4u | OpStore %pb %a"};
    assert_refines(judge(arena, reloads, forwards));
    reloads.notes = forwards.notes = "OpDecorate %in Aliased | OpDecorate %out Aliased";
    assert_differs(judge(arena, reloads, forwards), VALUE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_has_its_place_values_and_instructions),
        cmocka_unit_test(a_finding_replays_from_its_inputs_under_any_seed),
        cmocka_unit_test(the_undefined_may_become_defined_but_not_the_reverse),
        cmocka_unit_test(converting_an_undefined_value_excuses_a_fault),
        cmocka_unit_test(a_formula_that_may_overflow_is_not_judged),
        cmocka_unit_test(an_element_partly_in_the_buffer_is_out_of_range),
        cmocka_unit_test(what_was_not_judged_does_not_pass),
        cmocka_unit_test(a_run_that_ended_must_still_end),
        cmocka_unit_test(the_search_enters_rare_branches_under_every_seed),
        cmocka_unit_test(the_search_mends_a_condition_that_solving_a_later_one_broke),
        cmocka_unit_test(blocks_that_no_run_reached_are_reported),
        cmocka_unit_test(floats_may_be_regrouped_unless_told_otherwise),
        cmocka_unit_test(a_reciprocal_is_allowed_but_a_wrong_constant_is_not),
        cmocka_unit_test(nan_counts_only_where_it_is_preserved),
        cmocka_unit_test(a_new_race_is_a_finding),
        cmocka_unit_test(the_order_of_atomics_is_not_observable),
        cmocka_unit_test(robust_access_judges_runs_out_of_range),
        cmocka_unit_test(a_pointer_that_steps_out_of_its_array_is_undefined),
        cmocka_unit_test(specialization_is_an_input_unless_a_step_declares_otherwise),
        cmocka_unit_test(an_array_sized_by_a_specialization_constant_changes_size),
        cmocka_unit_test(a_sample_is_continuous_and_depends_on_each_operand),
        cmocka_unit_test(a_derivative_may_be_chosen_but_not_left_open),
        cmocka_unit_test(precision_may_not_be_given_up),
        cmocka_unit_test(a_barrier_must_keep_ordering_its_memory),
        cmocka_unit_test(only_live_outputs_count_when_a_step_declares_them),
        cmocka_unit_test(the_interface_must_stay),
        cmocka_unit_test(non_uniform_must_stay_where_descriptors_differ),
        cmocka_unit_test(aliased_bindings_are_one_buffer_on_some_inputs),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
