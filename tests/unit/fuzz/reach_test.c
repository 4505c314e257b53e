/* The manual's list of what is never generated is the true one. */
#include "test.h"

#include <assay/unstable/generate.h>
#include <assay/unstable/process.h>
#include <stdio.h>

enum { SEEDS = 12000 };

static bool *generated_opcodes(assay_arena *arena) {
    bool *seen = ASSAY_NEW_ARRAY(arena, bool, ASSAY_OPCODE_LIMIT);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        /* Half have every feature, so that a rare opcode of a rare feature is sure to come. */
        uint32_t all = seed % 2 ? UINT32_MAX : 0;
        assay_gen_options options = {
            .size = 300, .with = all, .without = 1u << ASSAY_FEATURE_RULES};
        options.stage = seed % 4 == 1   ? ASSAY_GEN_FRAGMENT
                        : seed % 4 == 3 ? ASSAY_GEN_COMPUTE
                                        : 1 + seed / 2 % (ASSAY_GEN_STAGE_COUNT - 1);
        options.device_with = all & (uint32_t)assay_hash(1, seed);
        assay_arena *own = assay_arena_create(arena->context);
        assay_words words = assay_generate(own, seed, &options);
        for (uint32_t at = ASSAY_HEADER_WORDS; at < words.count; at += words.items[at] >> 16)
            seen[words.items[at] & 0xFFFF] = true;
        assay_arena_destroy(own);
    }
    return seen;
}

static bool is_for_vulkan(uint32_t capability) {
    const assay_entry *entry = assay_entry_by_number(ASSAY_KIND_Capability, capability);
    if (capability == SpvCapabilityKernel || capability == SpvCapabilityAddresses) return false;
    return !entry->capability_count || is_for_vulkan(assay_entry_capability(entry, 0));
}

static bool is_usable(const assay_entry *instruction) {
    for (unsigned i = 0; i < instruction->capability_count; i++)
        if (is_for_vulkan(assay_entry_capability(instruction, i))) return true;
    return !instruction->capability_count;
}

static const char *paragraph(assay_arena *arena, const char *first_words) {
    char *start =
        strstr(assay_file_read(arena, ASSAY_SOURCE_DIR "/docs/fuzzing.md").items, first_words);
    assert_non_null(start);
    *strstr(start, "\n\n") = 0;
    return start;
}

/* An item is `OpName`, or has one * that stands for any letters. */
static bool is_listed(const char *text, const char *name) {
    size_t length = strlen(name);
    while ((text = strstr(text, "`Op"))) {
        size_t head = strcspn(++text, "`*");
        if (strncmp(text, name, head) != 0) continue;
        if (text[head] == '`' && head == length) return true;
        size_t tail = text[head] == '*' ? strcspn(text + head + 1, "`") : SIZE_MAX;
        if (tail <= length - head && strncmp(text + head + 1, name + length - tail, tail) == 0)
            return true;
    }
    return false;
}

static void compare_lists(assay_arena *arena) {
    const char *left_out = paragraph(arena, "Of the core instructions");
    const char *taken_in = paragraph(arena, "Of the extensions' instructions");
    const bool *seen = generated_opcodes(arena);
    assay_text wrong = {0};
    for (uint32_t opcode = 0; opcode < ASSAY_OPCODE_LIMIT; opcode++) {
        const assay_entry *entry = assay_opcode_entry(opcode);
        if (!entry || !is_usable(entry)) continue;
        const char *name = assay_entry_text(entry);
        bool is_promised = entry->minor_version == ASSAY_NOT_IN_CORE ? is_listed(taken_in, name)
                                                                     : !is_listed(left_out, name);
        if (seen[opcode] != is_promised) assay_text_printf(arena, &wrong, " %s", name);
    }
    if (wrong.count) printf("wrongly listed or left out:%s\n", wrong.items);
    assert_int_equal(wrong.count, 0);
}

static void the_manual_lists_what_is_never_generated(void **state) {
    (void)state;
    /* The lists are for a current grammar: an old one has other names, and gives other modules. */
    if (strstr(assay_entry_text(assay_opcode_entry(SpvOpReportIntersectionKHR)), "NV")) skip();
    test_run(compare_lists);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_manual_lists_what_is_never_generated)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
