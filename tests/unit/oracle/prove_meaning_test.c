/* What the prover takes each scalar instruction to mean is what the interpreter computes: by the
 * graph's folding, and by the solver's formulas. */
#include "test.h"

#include <assay/internal/prove.h>
#include <assay/unstable/interp.h>
#include <assay/unstable/text.h>
#include <inttypes.h>

/* The types of the result and the operands: i and f have the width under test, I and F another, and
 * b is Boolean. An instruction that Vulkan defines by a formula is compared as a real number. */
typedef struct instruction {
    const char *types, *names;
    bool is_formula;
} instruction;

static const instruction instructions[] = {
    {"ii", "OpSNegate OpNot OpBitCount OpBitReverse SAbs SSign FindILsb FindUMsb FindSMsb"},
    {"iii", "OpIAdd OpISub OpIMul OpUDiv OpSDiv OpUMod OpSRem OpSMod OpBitwiseAnd OpBitwiseOr "
            "OpBitwiseXor UMin UMax SMin SMax"},
    {"iiI", "OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic"},
    {"iiii", "UClamp SClamp OpBitFieldUExtract OpBitFieldSExtract"},
    {"iiiii", "OpBitFieldInsert"},
    {"iI", "OpUConvert OpSConvert"},
    {"bii", "OpIEqual OpINotEqual OpULessThan OpSLessThan OpUGreaterThan OpSGreaterThan "
            "OpULessThanEqual OpSLessThanEqual OpUGreaterThanEqual OpSGreaterThanEqual"},
    {"bbb", "OpLogicalAnd OpLogicalOr OpLogicalEqual OpLogicalNotEqual"},
    {"bb", "OpLogicalNot"},
    {"ibii", "OpSelect"},
    {"ff", "OpFNegate FAbs Floor Ceil Trunc RoundEven"},
    {"fff", "OpFAdd OpFSub OpFMul OpFDiv FMin FMax NMin NMax Step"},
    {"ffff", "FClamp NClamp"},
    {"fF", "OpFConvert"},
    {"fI", "OpConvertSToF OpConvertUToF"},
    {"If", "OpConvertFToS OpConvertFToU"},
    {"bf", "OpIsNan OpIsInf"},
    {"bff", "OpFOrdEqual OpFUnordEqual OpFOrdNotEqual OpFUnordNotEqual OpFOrdLessThan "
            "OpFUnordLessThan OpFOrdGreaterThan OpFUnordGreaterThan OpFOrdLessThanEqual "
            "OpFUnordLessThanEqual OpFOrdGreaterThanEqual OpFUnordGreaterThanEqual"},
    {"ff", "FSign Sqrt InverseSqrt Fract Length Normalize Radians Degrees Exp2 Log2 Atan", true},
    {"fff", "OpFMod OpFRem Distance Reflect", true},
    {"ffff", "FMix Fma FaceForward", true},
};

enum { MOST_OPERANDS = 4, TRIALS = 12 };

typedef struct trial {
    assay_arena *arena;
    const instruction *instruction;
    const char *name;
    unsigned width;
    uint64_t operands[MOST_OPERANDS];
    bool hides_operands; /* from the graph, so that only the solver knows them */
} trial;

static unsigned width_of(const trial *t, char type) {
    return type == 'b' ? 1 : type >= 'a' ? t->width : t->width == 32 ? 16 : 32;
}
static bool is_float(char type) { return type == 'f' || type == 'F'; }
static uint64_t mask_of(unsigned width) { return UINT64_MAX >> (64 - width); }

static uint64_t infinity_of(unsigned width) {
    return width == 16 ? 0x7C00 : width == 32 ? 0x7F800000 : 0x7FFull << 52;
}

static const char *type_name(const trial *t, char type) {
    return assay_format(t->arena, "%%%c%u", is_float(type) ? 'f' : 'u', width_of(t, type));
}

static uint64_t edge_value(const trial *t, char type, uint64_t *random) {
    static const char *const reals[] = {"0.5",   "-1.25", "2",      "3",      "-7",  "0.75",
                                        "0",     "-0.0",  "1",      "2.5",    "0.1", "-0.9",
                                        "40000", "65504", "-32768", "0x1p-14"};
    unsigned width = width_of(t, type), choice = assay_random(random) % 20;
    uint64_t sign = 1ull << (width - 1), bits;
    uint64_t integers[] = {0,     1,    2,        3,          5,     width - 1,
                           width, sign, sign - 1, UINT64_MAX, -2ull, -7ull};
    if (!is_float(type))
        return (choice < ASSAY_COUNT(integers) ? integers[choice] : assay_random(random)) &
               mask_of(width);
    assay_number_format format = {width, width == 16 ? 5 : width == 32 ? 8 : 11};
    uint64_t infinity = infinity_of(width);
    if (t->instruction->is_formula) choice %= 6;
    if (choice >= ASSAY_COUNT(reals))
        return choice % 2 ? sign - 1 : infinity | (choice & 2 ? sign : 0);
    assert_true(assay_number_parse(format, reals[choice], strlen(reals[choice]), &bits));
    return bits;
}

static void add_constant(const trial *t, assay_text *globals, assay_text *code, const char *name,
                         char type, uint64_t bits) {
    assay_text_printf(t->arena, globals, "%%%s_bits = OpConstant %%u%u %" PRIu64 "\n", name,
                      type == 'b' ? 32 : width_of(t, type), bits);
    if (type == 'b')
        assay_text_printf(t->arena, code, "%%%s = OpINotEqual %%u1 %%%s_bits %%zero\n", name, name);
    else
        assay_text_printf(t->arena, code, "%%%s = OpBitcast %s %%%s_bits\n", name,
                          type_name(t, type), name);
}

/* The constant again, by way of (x | ~x), which is all ones. */
static void add_hidden(const trial *t, assay_text *code, unsigned i, char type) {
    unsigned width = width_of(t, type);
    assay_text_printf(
        t->arena, code,
        "%%m%u = OpSConvert %%u%u %%ones\n%%h%u = OpBitwiseAnd %%u%u %%m%u %%c%u_bits\n"
        "%%x%u = OpBitcast %s %%h%u\n",
        i, width, i, width, i, i, i, type_name(t, type), i);
}

/* A function that returns the instruction's result, or else the given bits. */
static const assay_binary *module_of(const trial *t, const uint64_t *result) {
    const char *types = t->instruction->types, *result_type = type_name(t, types[0]),
               *operands = "";
    assay_text globals = {0}, code = {0};
    for (unsigned i = 0; types[i + 1]; i++) {
        bool hides = t->hides_operands && types[i + 1] != 'b';
        add_constant(t, &globals, &code, assay_format(t->arena, "c%u", i), types[i + 1],
                     t->operands[i]);
        if (hides) add_hidden(t, &code, i, types[i + 1]);
        operands = assay_format(t->arena, "%s %%%c%u", operands, hides ? 'x' : 'c', i);
    }
    if (result)
        add_constant(t, &globals, &code, "result", types[0], *result);
    else if (t->name[0] == 'O')
        assay_text_printf(t->arena, &code, "%%result = %s %s%s\n", t->name, result_type, operands);
    else
        assay_text_printf(t->arena, &code, "%%result = OpExtInst %s %%glsl %s%s\n", result_type,
                          t->name, operands);
    const char *text = assay_format(
        t->arena,
        "OpCapability Shader\nOpCapability Linkage\n%%glsl = OpExtInstImport \"GLSL.std.450\"\n"
        "OpMemoryModel Logical GLSL450\nOpDecorate %%f LinkageAttributes \"f\" Export\n"
        "%%u1 = OpTypeBool\n%%u8 = OpTypeInt 8 0\n%%u16 = OpTypeInt 16 0\n%%u32 = OpTypeInt 32 0\n"
        "%%u64 = OpTypeInt 64 0\n%%f16 = OpTypeFloat 16\n%%f32 = OpTypeFloat 32\n%%f64 = "
        "OpTypeFloat 64\n"
        "%%zero = OpConstant %%u32 0\n%s%%signature = OpTypeFunction %s %%u8\n"
        "%%f = OpFunction %s None %%signature\n%%p = OpFunctionParameter %%u8\n%%entry = OpLabel\n"
        "%%not = OpNot %%u8 %%p\n%%ones = OpBitwiseOr %%u8 %%p %%not\n%sOpReturnValue "
        "%%result\nOpFunctionEnd\n",
        globals.items, result_type, result_type, code.items);
    return assay_binary_load(t->arena, text, strlen(text), NULL);
}

/* False if the result, or the behaviour, is undefined. */
static bool interpret(const trial *t, const assay_binary *module, uint64_t *result) {
    assay_request request = {.inputs = assay_inputs_create(t->arena, 0, ASSAY_STYLE_ZERO)};
    assay_outcome outcome =
        assay_program_run(assay_program_decode(t->arena, module, NULL), t->arena, &request);
    if (outcome.status == ASSAY_RUN_UNDEFINED) return false;
    assert_int_equal(outcome.status, ASSAY_RUN_DONE);
    const assay_value *low = assay_outcome_find(&outcome, assay_result_place(0));
    const assay_value *high = assay_outcome_find(&outcome, assay_result_place(1));
    *result = assay_pair(high ? high->bits : 0, low->bits) &
              mask_of(width_of(t, t->instruction->types[0]));
    return !low->undefined;
}

static bool is_nan(const trial *t, char type, uint64_t bits) {
    unsigned width = width_of(t, type);
    return is_float(type) && (bits & mask_of(width - 1)) > infinity_of(width);
}

static void expect(const trial *t, bool holds, const char *what) {
    if (!holds)
        fail_msg("%s at %u bits on %#" PRIx64 " %#" PRIx64 " %#" PRIx64 ": %s", t->name, t->width,
                 t->operands[0], t->operands[1], t->operands[2], what);
}

static void run_trial(const trial *t) {
    const char *types = t->instruction->types;
    const assay_binary *computed = module_of(t, NULL);
    uint64_t result = 0;
    bool is_defined = interpret(t, computed, &result), is_exact = !t->instruction->is_formula;
    assay_prover *prover = assay_prover_create(t->arena, (assay_prover_options){t->hides_operands});
    const assay_binary *known = module_of(t, &result);
    bool has_special = is_nan(t, types[0], result);
    for (unsigned i = 0; types[i + 1]; i++)
        has_special |= is_nan(t, types[i + 1], t->operands[i]) && is_float(types[0]);
    /* An undefined result may be any constant, but no constant may become one. */
    if (!is_defined)
        expect(t, !assay_prove(prover, known, computed, is_exact).proved, "taken to be defined");
    else if (!has_special)
        expect(t, assay_prove(prover, computed, known, is_exact).proved, "another result");
    if (is_defined && !is_nan(t, types[0], result)) {
        uint64_t wrong = result ^ (is_exact ? 1 : 1ull << (t->width - 3));
        expect(t, !assay_prove(prover, computed, module_of(t, &wrong), is_exact).proved,
               "taken to be undefined");
    }
    assay_prover_close(prover);
}

static void try_each(assay_arena *arena, bool hides_operands) {
    uint64_t random = 1;
    for (const instruction *row = instructions; row < instructions + ASSAY_COUNT(instructions);
         row++) {
        if (hides_operands && row->is_formula) continue;
        for (const char *name = row->names; *name;
             name += strcspn(name, " "), name += *name == ' ') {
            /* The solver is slow, so it gets fewer trials, and narrow ones. */
            unsigned least = strpbrk(row->types, "fF") ? 16 : 8, most = hides_operands ? least : 64;
            for (unsigned width = least; width <= most; width *= 2) {
                for (unsigned i = 0; i < (hides_operands ? 1 : TRIALS); i++) {
                    assay_mark mark = assay_arena_mark(arena);
                    trial t = {arena, row,
                               assay_format(arena, "%.*s", (int)strcspn(name, " "), name), width,
                               .hides_operands = hides_operands};
                    for (unsigned k = 0; row->types[k + 1]; k++)
                        t.operands[k] = edge_value(&t, row->types[k + 1], &random);
                    run_trial(&t);
                    assay_arena_rewind(arena, mark);
                }
            }
        }
    }
}

ARENA_TEST(the_graph_computes_what_the_interpreter_does) { try_each(arena, false); }

ARENA_TEST(so_does_the_solver) {
    assert_null(assay_solver_missing());
    try_each(arena, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_graph_computes_what_the_interpreter_does),
        cmocka_unit_test(so_does_the_solver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
