/* Prints a dictionary, in the format of both engines, from the grammar that was built in:
 *     assay-fuzz-dictionary binary|text */
#include <assay/unstable/grammar.h>
#include <stdio.h>
#include <string.h>

static void print_word(uint32_t word) {
    printf("\"\\x%02x\\x%02x\\x%02x\\x%02x\"\n", word & 255, word >> 8 & 255, word >> 16 & 255,
           word >> 24);
}

/* The first word of the instruction at its shortest. */
static uint32_t first_word(const assay_entry *entry) {
    uint32_t count = 1u + entry->has_type + entry->has_result;
    for (unsigned i = 0; i < entry->operand_count; i++)
        count += assay_grammar_operands[entry->first_operand + i].quantifier == ASSAY_ONE;
    return count << 16 | entry->number;
}

int main(int argc, char **argv) {
    bool is_text = argc == 2 && strcmp(argv[1], "text") == 0;
    if (!is_text && (argc != 2 || strcmp(argv[1], "binary") != 0)) {
        fprintf(stderr, "usage: assay-fuzz-dictionary binary|text\n");
        return 2;
    }
    printf("\"GLSL.std.450\"\n\"NonSemantic.Shader.DebugInfo.100\"\n\"NonSemantic.DebugPrintf\"\n");
    if (!is_text) print_word(ASSAY_MAGIC);
    for (unsigned kind = 0; kind < ASSAY_KIND_COUNT; kind++) {
        const assay_kind_info *info = &assay_grammar_kinds[kind];
        for (unsigned i = 0; i < info->entry_count; i++) {
            const assay_entry *entry = &assay_grammar_entries[info->first_entry + i];
            if (is_text)
                printf("\"%s\"\n", assay_entry_text(entry));
            else if (kind == ASSAY_KIND_Op)
                print_word(first_word(entry));
            else if (entry->number > 255)
                print_word(entry->number);
        }
    }
    return 0;
}
