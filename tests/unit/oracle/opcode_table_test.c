/* Holds the opcode table's properties against the interpreter, which reads none of them. Each is
 * a pair of small shaders that must, or must not, do the same. */
#include "test.h"

#include <assay/internal/opcodes.h>
#include <assay/unstable/judge.h>
#include <assay/unstable/text.h>

typedef struct subject {
    assay_arena *arena;
    const assay_op_info *op;
    const char *operand, *result; /* the names of scalar types */
} subject;

static const char *const scalar_names[] = {NULL, "bool", "uint", "float"};

/* Has %a, %b and %c of each scalar type, and the same in lane 1 of %av, %bv and %cv. */
static const assay_binary *shader(const subject *s, const char *body, const char *result_type) {
    assay_text text = {0};
    assay_text_printf(
        s->arena, &text, "%s",
        "OpCapability Shader\n%glsl = OpExtInstImport \"GLSL.std.450\"\n"
        "OpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %ints %floats %out\n"
        "OpExecutionMode %main OriginUpperLeft\nOpDecorate %ints Location 0\nOpDecorate %ints "
        "Flat\n"
        "OpDecorate %floats Location 1\nOpDecorate %out Location 0\n"
        "%void = OpTypeVoid\n%action = OpTypeFunction %void\n%bool = OpTypeBool\n"
        "%uint = OpTypeInt 32 0\n%float = OpTypeFloat 32\n%bool2 = OpTypeVector %bool 2\n"
        "%uint2 = OpTypeVector %uint 2\n%float2 = OpTypeVector %float 2\n"
        "%uint4 = OpTypeVector %uint 4\n%float4 = OpTypeVector %float 4\n"
        "%uint_0 = OpConstant %uint 0\n%uint_1 = OpConstant %uint 1\n%uint_2 = OpConstant %uint 2\n"
        "%uint_n = OpConstant %uint 0xfffffff8\n%float_1 = OpConstant %float 1\n"
        "%float_2 = OpConstant %float 2\n%float_n = OpConstant %float -1\n"
        "%true = OpConstantTrue %bool\n%false = OpConstantFalse %bool\n"
        "%in_ints = OpTypePointer Input %uint4\n%in_floats = OpTypePointer Input %float4\n"
        "%to_out = OpTypePointer Output %uint\n%ints = OpVariable %in_ints Input\n"
        "%floats = OpVariable %in_floats Input\n%out = OpVariable %to_out Output\n"
        "%main = OpFunction %void None %action\n%entry = OpLabel\n"
        "%uints = OpLoad %uint4 %ints\n%all_floats = OpLoad %float4 %floats\n");
    const char *type = s->operand;
    for (int i = 0; i < 3; i++) {
        char name = (char)('a' + i);
        if (*type == 'b')
            assay_text_printf(s->arena, &text,
                              "%%%c0 = OpCompositeExtract %%uint %%uints %d\n"
                              "%%%c = OpULessThan %%bool %%%c0 %%uint_2\n",
                              name, i, name, name);
        else
            assay_text_printf(s->arena, &text, "%%%c = OpCompositeExtract %%%s %%%s %d\n", name,
                              type, *type == 'u' ? "uints" : "all_floats", i);
        assay_text_printf(s->arena, &text, "%%%cv = OpCompositeConstruct %%%s2 %s %%%c\n", name,
                          type,
                          *type == 'b'   ? "%true"
                          : *type == 'u' ? "%uint_1"
                                         : "%float_1",
                          name);
    }
    assay_text_printf(
        s->arena, &text, "%s\n%%word = %s\nOpStore %%out %%word\nOpReturn\nOpFunctionEnd\n", body,
        *result_type == 'b' ? "OpSelect %uint %r %uint_1 %uint_0" : "OpBitcast %uint %r");
    return assay_binary_load(s->arena, text.items, text.count, NULL);
}

/* "OpIAdd %uint" or "OpExtInst %uint %glsl UMin", and as many of the operands as it takes. */
static const char *call(const subject *s, uint32_t code, const char *lanes, const char *a,
                        const char *b, const char *c) {
    const char *operands = assay_format(s->arena, "%%%s", a);
    if (s->op->arity > 1) operands = assay_format(s->arena, "%s %%%s", operands, b);
    if (s->op->arity > 2) operands = assay_format(s->arena, "%s %%%s", operands, c);
    if (code < ASSAY_GLSL)
        return assay_format(s->arena, "%s %%%s%s %s", assay_opcode_name(code), s->result, lanes,
                            operands);
    return assay_format(s->arena, "OpExtInst %%%s%s %%glsl %s %s", s->result, lanes,
                        assay_name_of(ASSAY_KIND_SetGlsl, code - ASSAY_GLSL), operands);
}

static const char *result_is(const subject *s, const char *a, const char *b) {
    return assay_format(s->arena, "%%r = %s", call(s, s->op->code, "", a, b, "c"));
}

static assay_verdict verdict(const subject *s, const char *before, const char *after,
                             const char *type) {
    assay_judge *judge = assay_judge_create(s->arena, NULL);
    return assay_judge_pair(judge, assay_subject_prepare(judge, s->arena, shader(s, before, type)),
                            assay_subject_prepare(judge, s->arena, shader(s, after, type)), NULL)
        .verdict;
}

static void expect(const subject *s, const char *property, bool holds, const char *before,
                   const char *after, const char *type) {
    if (verdict(s, before, after, type) != (holds ? ASSAY_REFINES : ASSAY_DIFFERS))
        fail_msg("the table says that '%s' is %s of: %s", property, holds ? "true" : "false",
                 result_is(s, "a", "b"));
}

/* Calls `test` on each operation that takes scalars of one type and that Vulkan has. */
static void for_each_row(assay_arena *arena, void (*test)(const subject *s)) {
    uint32_t tested = 0;
    for (const assay_op_info *op = assay_op_rows; op != assay_op_rows + assay_op_row_count; op++) {
        bool takes_scalars = op->form == ASSAY_FORM_SAME || op->form == ASSAY_FORM_SHIFT ||
                             op->form == ASSAY_FORM_COMPARE || op->form == ASSAY_FORM_CONVERT;
        const assay_entry *entry = assay_opcode_entry(op->code);
        if (!(op->properties & ASSAY_OP_COMPUTES) || !takes_scalars ||
            op->signature[0] == ASSAY_DEMAND_FLOATS_X3 || !op->result_class ||
            (entry && entry->capability_count &&
             assay_entry_capability(entry, 0) == SpvCapabilityKernel))
            continue;
        assay_arena *own = assay_arena_create(arena->context);
        test(&(subject){own, op, scalar_names[op->operand_class], scalar_names[op->result_class]});
        assay_arena_destroy(own);
        tested++;
    }
    assert_true(tested > 100);
}

static void test_mirror(const subject *s) {
    bool commutes = s->op->properties & ASSAY_OP_COMMUTES;
    bool must_differ = s->op->arity == 2 && *s->operand != 'f';
    if (!commutes && !s->op->mirror && !must_differ) return;
    uint32_t code = s->op->mirror ? s->op->mirror : s->op->code;
    const char *swapped = assay_format(s->arena, "%%r = %s", call(s, code, "", "b", "a", "c"));
    expect(s, "commutes", commutes || s->op->mirror, result_is(s, "a", "b"), swapped, s->result);
}

static void test_association(const subject *s) {
    if (!(s->op->properties & ASSAY_OP_ASSOCIATES)) return;
    expect(s, "associates", true,
           assay_format(s->arena, "%%t = %s\n%s", call(s, s->op->code, "", "a", "b", NULL),
                        result_is(s, "t", "c")),
           assay_format(s->arena, "%%t = %s\n%s", call(s, s->op->code, "", "b", "c", NULL),
                        result_is(s, "a", "t")),
           s->result);
}

static void test_lanes(const subject *s) {
    const char *in_lane = assay_format(s->arena, "%%v = %s\n%%r = OpCompositeExtract %%%s %%v 1",
                                       call(s, s->op->code, "2", "av", "bv", "cv"), s->result);
    expect(s, "lanewise", s->op->properties & ASSAY_OP_LANEWISE, result_is(s, "a", "b"), in_lane,
           s->result);
}

/* Running it unasked is harmless unless it traps, and its result is defined if it is total. */
static void test_definedness(const subject *s) {
    const char *constant = "%r = OpCopyObject %uint %uint_1",
               *run = call(s, s->op->code, "", "a", "b", "c");
    expect(s, "never traps", !s->op->effects, constant,
           assay_format(s->arena, "%%t = %s\n%s", run, constant), "uint");
    if (!(s->op->properties & ASSAY_OP_TOTAL)) return;
    const char *same = *s->result == 'b' ? "OpLogicalEqual" : "OpIEqual";
    expect(s, "total", true, "%r = OpCopyObject %bool %true",
           assay_format(s->arena, "%%t = %s\n%%r = %s %%bool %%t %%t", run, same), "bool");
}

static void expect_outcome(const subject *s, const char *a, const char *b, uint64_t outcome) {
    const char *wanted = s->op->properties & outcome ? "true" : "false";
    const char *body = result_is(s, assay_format(s->arena, "%s_%s", s->operand, a),
                                 assay_format(s->arena, "%s_%s", s->operand, b));
    expect(s, "its outcomes", true,
           assay_format(s->arena, "%%r = OpCopyObject %%bool %%%s", wanted), body, "bool");
}

static void test_comparison(const subject *s) {
    if (!(s->op->properties & ASSAY_OP_COMPARES)) return;
    expect_outcome(s, "1", "2", ASSAY_OP_LESS);
    expect_outcome(s, "1", "1", ASSAY_OP_EQUAL);
    expect_outcome(s, "2", "1", ASSAY_OP_GREATER);
    bool has_negatives = *s->operand == 'f' || (s->op->properties & ASSAY_OP_SIGNED);
    expect_outcome(s, "n", "1", has_negatives ? ASSAY_OP_LESS : ASSAY_OP_GREATER);
    const char *name = assay_opcode_name(s->op->code);
    assert_int_equal(!(s->op->properties & ASSAY_OP_UNORDERED), !strstr(name, "Unord"));
}

ARENA_TEST(mirrors_give_the_same_from_swapped_operands) { for_each_row(arena, test_mirror); }
ARENA_TEST(what_associates_may_be_regrouped) { for_each_row(arena, test_association); }
ARENA_TEST(a_lane_depends_only_on_that_lane) { for_each_row(arena, test_lanes); }
ARENA_TEST(only_what_traps_is_unsafe_to_run) { for_each_row(arena, test_definedness); }
ARENA_TEST(comparisons_are_true_on_their_outcomes) { for_each_row(arena, test_comparison); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mirrors_give_the_same_from_swapped_operands),
        cmocka_unit_test(what_associates_may_be_regrouped),
        cmocka_unit_test(a_lane_depends_only_on_that_lane),
        cmocka_unit_test(only_what_traps_is_unsafe_to_run),
        cmocka_unit_test(comparisons_are_true_on_their_outcomes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
