/* The manual's list of the opcodes that the interpreter lacks is the true one. */
#include "test.h"

#include <assay/unstable/interp.h>
#include <stdio.h>

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static bool is_for_vulkan(uint32_t capability) {
    const assay_entry *entry = assay_entry_by_number(ASSAY_KIND_Capability, capability);
    const char *name = assay_entry_text(entry);
    if (capability == SpvCapabilityIntegerFunctions2INTEL) return true;
    if (capability == SpvCapabilityKernel || capability == SpvCapabilityAddresses ||
        ends_with(name, "INTEL") || ends_with(name, "ALTERA"))
        return false;
    return !entry->capability_count || is_for_vulkan(assay_entry_capability(entry, 0));
}

static bool is_usable(const assay_entry *instruction) {
    for (unsigned i = 0; i < instruction->capability_count; i++)
        if (is_for_vulkan(assay_entry_capability(instruction, i))) return true;
    return !instruction->capability_count;
}

/* The section's text, where each `OpName` or `OpPrefix*` is an item. */
static const char *listed_text(assay_arena *arena) {
    FILE *file = fopen(ASSAY_SOURCE_DIR "/docs/oracle.md", "r");
    assert_non_null(file);
    char *text = ASSAY_NEW_ARRAY(arena, char, 1 << 16);
    assert_true(fread(text, 1, (1 << 16) - 1, file) > 0);
    fclose(file);
    char *start = strstr(text, "## Opcodes that the interpreter lacks");
    assert_non_null(start);
    char *end = strstr(start, "\n## ");
    if (end) *end = 0;
    return start;
}

static bool is_listed(const char *text, const char *name) {
    while ((text = strstr(text, "`Op"))) {
        size_t length = strcspn(++text, "`*");
        if (!strncmp(text, name, length) && (text[length] == '*' || !name[length])) return true;
    }
    return false;
}

ARENA_TEST(the_manual_lists_what_is_lacking) {
    const char *text = listed_text(arena);
    assay_text wrong = {0};
    for (uint32_t opcode = 0; opcode < ASSAY_OPCODE_LIMIT; opcode++) {
        const assay_entry *entry = assay_opcode_entry(opcode);
        if (entry && is_usable(entry) &&
            assay_interp_supports(opcode) == is_listed(text, assay_entry_text(entry)))
            assay_text_printf(arena, &wrong, " %s", assay_entry_text(entry));
    }
    if (wrong.count) printf("wrongly listed or left out:%s\n", wrong.items);
    assert_int_equal(wrong.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_manual_lists_what_is_lacking)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
