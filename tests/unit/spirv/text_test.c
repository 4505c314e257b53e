/* The assembler, the disassembler and the binary reader. */
#include "test.h"
#include <assay/unstable/text.h>

static const char sample[] = "OpCapability Shader\n"
                             "%glsl = OpExtInstImport \"GLSL.std.450\"\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "%file = OpString \"a \\\"b\\\" ; \\\\\n caf\xC3\xA9\"\n"
                             "OpSource !4000 1 %file\n"
                             "%void = OpTypeVoid\n"
                             "%sig = OpTypeFunction %void\n"
                             "%long = OpTypeInt 64 1\n"
                             "%short = OpTypeInt 16 1\n"
                             "%half = OpTypeFloat 16\n"
                             "%ptr = OpTypePointer Private %half\n"
                             "%big = OpConstant %long -5000000000\n"
                             "%unextended = OpConstant %short !65535\n"
                             "%one = OpConstant %half 0x1p+0\n"
                             "%sum = OpSpecConstantOp %long IAdd %big %big\n"
                             "%var = OpVariable %ptr Private\n"
                             "%main = OpFunction %void Inline|Pure %sig\n"
                             "%entry = OpLabel\n"
                             "%x = OpLoad %half %var Volatile|Aligned 2\n"
                             "%y = OpExtInst %half %glsl FMax %x %one\n"
                             "OpSwitch %big %end -1 %end 4294967296 %end\n"
                             "%end = OpLabel\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

static assay_binary *load(assay_arena *arena, const char *text) {
    return assay_binary_load(arena, text, strlen(text), NULL);
}

static void assert_same_words(const assay_binary *a, const assay_binary *b) {
    assert_int_equal(a->word_count, b->word_count);
    assert_memory_equal(a->words, b->words, a->word_count * sizeof(uint32_t));
}

typedef struct attempt {
    assay_arena *arena;
    const void *bytes;
    size_t size;
    assay_binary *binary;
} attempt;

static void try_load(void *argument) {
    attempt *a = argument;
    a->binary = assay_binary_load(a->arena, a->bytes, a->size, NULL);
}

static const char *error_of(assay_arena *arena, const void *bytes, size_t size) {
    attempt a = {arena, bytes, size};
    assert_int_not_equal(assay_try(arena->context, try_load, &a), ASSAY_OK);
    return assay_context_error(arena->context);
}

ARENA_TEST(text_survives) {
    assay_binary *binary = load(arena, sample);
    unsigned flags = ASSAY_DIS_NO_HEADER | ASSAY_DIS_NO_INDENT;
    assert_string_equal(assay_disassemble(arena, binary, flags).items, sample);
    assert_int_equal(binary->lines[4], 6);
}

ARENA_TEST(the_header_and_numeric_ids_survive) {
    assay_binary *binary = load(arena, sample);
    uint32_t *words = assay_copy(arena, binary->words, binary->word_count * 4);
    words[1] = 0x10300;
    words[2] = 8 << 16 | 11;
    words[3] = 500;
    binary = assay_binary_read(arena, words, binary->word_count * 4);
    assay_text text = assay_disassemble(arena, binary, ASSAY_DIS_RAW_IDS);
    assay_assemble_options options = {0x10500, true};
    assert_same_words(assay_assemble(arena, text.items, text.count, &options), binary);
    assert_int_equal(assay_assemble(arena, sample, strlen(sample), &options)->version, 0x10500);
}

ARENA_TEST(names_are_distinct) {
    assay_binary *text = load(arena, "OpName %a \"x y\" OpName %b \"x_y\" OpName %c \"4\"\n"
                                     "%a = OpTypeVoid %b = OpTypeBool %c = OpTypeSampler\n"
                                     "%d = OpTypeFunction %a %e = OpTypeInt 32 1\n"
                                     "%f = OpConstant %e -3");
    const char *const *names =
        assay_friendly_names(arena, assay_binary_read(arena, text->words, text->word_count * 4));
    const char *wanted[] = {"x_y", "x_y_0", "_4", "4", "int", "int_n3"};
    for (size_t i = 0; i < ASSAY_COUNT(wanted); i++) assert_string_equal(names[i + 1], wanted[i]);
}

ARENA_TEST(text_as_editors_save_it) {
    assay_text saved = {0}, wide = {0};
    assay_text_printf(arena, &saved, "\xEF\xBB\xBF");
    for (const char *c = sample; c[1]; c++)
        assay_text_printf(arena, &saved, *c == '\n' ? "\r%c" : *c == '=' ? "\t%c\t" : "%c", *c);
    assert_same_words(load(arena, saved.items), load(arena, sample));

    assay_text_append(arena, &wide, "\xFF\xFE", 2);
    for (const char *c = sample; *c; c++) {
        char unit[2] = {*c};
        if (*c == '\xC3') unit[0] = (char)(0x40 + *++c);
        assay_text_append(arena, &wide, unit, 2);
    }
    assert_same_words(assay_binary_load(arena, wide.items, wide.count, NULL), load(arena, sample));
}

ARENA_TEST(raw_words_make_instructions) {
    assert_same_words(load(arena, "!0x00020011 1 %v = OpTypeVoid !0x00020014 %b"),
                      load(arena, "OpCapability Shader %v = OpTypeVoid %b = OpTypeBool"));
}

ARENA_TEST(bad_text_names_the_line_and_cause) {
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"; nothing\n", "no instruction"},
        {"OpNop\nOpBogus", "line 2: unknown opcode 'OpBogus'"},
        {"\nOpCapability Shadr", "line 2: unknown Capability 'Shadr'"},
        {"OpCapability\nOpNop", "line 1: OpCapability lacks its Capability"},
        {"OpNop 3", "OpNop takes no more"},
        {"OpTypeVoid", "needs a result id"},
        {"%a = OpNop", "has no result"},
        {"%a = OpString \"x\n\n", "line 1: a string lacks its closing quote"},
        {"%a = OpTypeInt 8 0\n%b = OpConstant %a 256",
         "line 2: expected an unsigned integer of 8 bits"},
        {"%b = OpConstant %a 1", "declared earlier"},
        {"OpNop\nOpName %gone \"x\"", "line 2: OpName names %gone, which is never defined"},
        {"%a = OpTypeVoid\n%a = OpTypeBool", "line 2: OpTypeBool names %a, which is already"},
        {"OpNop\n\n!0x0001FFF0", "line 3: unknown opcode 65520"},
        {"; Version: 2.0\nOpNop", "version 2.0"},
        {"#version 450\nvoid main() {}", "looks like GLSL"},
        {"float4 main() : SV_Target { return 0; }", "looks like HLSL"},
        {"0x07230203, 0x00010000,", "hex dump"},
        {"00000000: 0302 2307 0000 0100", "hex dump"},
    };
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++)
        assert_contains(error_of(arena, cases[i][0], strlen(cases[i][0])), cases[i][1]);
}

ARENA_TEST(either_byte_order_at_any_alignment) {
    assay_binary *binary = load(arena, sample);
    size_t size = binary->word_count * 4;
    uint8_t *swapped = (uint8_t *)assay_alloc(arena, size + 1) + 1;
    for (size_t i = 0; i < size; i++) swapped[i] = ((const uint8_t *)binary->words)[i ^ 3];
    assert_same_words(assay_binary_read(arena, swapped, size), binary);
}

ARENA_TEST(bad_binaries_name_the_word_and_cause) {
    static const struct {
        uint32_t words[3];
        const char *error;
    } cases[] = {
        {{0}, "word 5: an instruction has a length of 0"},
        {{4 << 16 | SpvOpTypeInt, 1, 32}, "word 5: truncated"},
        {{3 << 16 | SpvOpTypeInt, 1, 32}, "word 5: OpTypeInt lacks"},
        {{3 << 16 | SpvOpTypeVoid, 1, 1}, "more operand words"},
        {{3 << 16 | SpvOpTypeFloat, 0, 32}, "word 6: 0 is not an id"},
        {{3 << 16 | SpvOpTypeFloat, 9, 32}, "bound of 9"},
        {{3 << 16 | SpvOpString, 1, 0x41414141}, "middle of a string"},
        {{3 << 16 | 0xFFF0}, "unknown opcode 65520"},
    };
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++) {
        uint32_t words[8] = {ASSAY_MAGIC, 0x10000, 0, 9, 0};
        memcpy(words + 5, cases[i].words, sizeof cases[i].words);
        assert_contains(error_of(arena, words, sizeof words), cases[i].error);
        assert_contains(error_of(arena, words, 22), "truncated");
    }
}

/* Whatever a damaged module turns into, if the reader takes it, text must hold it. */
ARENA_TEST(damaged_modules_are_refused_or_survive) {
    assay_binary *original = load(arena, sample);
    uint64_t seed = 2;
    unsigned survivors = 0;
    for (int round = 0; round < 4000; round++) {
        assay_mark mark = assay_arena_mark(arena);
        uint32_t *words = assay_copy(arena, original->words, original->word_count * 4);
        words[5 + assay_random(&seed) % (original->word_count - 5)] ^= 1u << round % 20;
        attempt a = {arena, words, original->word_count * 4};
        if (assay_try(arena->context, try_load, &a) == ASSAY_OK) {
            assay_text text = assay_disassemble(arena, a.binary, ASSAY_DIS_RAW_IDS);
            assay_binary *again =
                assay_assemble(arena, text.items, text.count, &(assay_assemble_options){0, true});
            assert_int_equal(again->word_count, original->word_count);
            assert_string_equal(assay_disassemble(arena, again, ASSAY_DIS_RAW_IDS).items,
                                text.items);
            survivors++;
        }
        char *text = assay_copy(arena, sample, sizeof sample - 1);
        text[assay_random(&seed) % (sizeof sample - 1)] = "%!\"\\;= 0|"[round % 10];
        a = (attempt){arena, text, sizeof sample - 1};
        if (assay_try(arena->context, try_load, &a) != ASSAY_OK && round % 10 != 9)
            assert_contains(assay_context_error(arena->context), "line ");
        assay_arena_rewind(arena, mark);
    }
    assert_true(survivors > 400);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_survives),
        cmocka_unit_test(the_header_and_numeric_ids_survive),
        cmocka_unit_test(names_are_distinct),
        cmocka_unit_test(text_as_editors_save_it),
        cmocka_unit_test(raw_words_make_instructions),
        cmocka_unit_test(bad_text_names_the_line_and_cause),
        cmocka_unit_test(either_byte_order_at_any_alignment),
        cmocka_unit_test(bad_binaries_name_the_word_and_cause),
        cmocka_unit_test(damaged_modules_are_refused_or_survive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
