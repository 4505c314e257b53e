#include <assay/internal/opcodes.h>
#include <assay/unstable/grammar.h>
#include <string.h>

_Static_assert((int)ASSAY_KIND_COUNT <= (int)ASSAY_KIND_SetOtherNonSemantic, "kinds fit a byte");

const assay_entry *assay_entry_by_number(assay_kind kind, uint32_t number) {
    if (kind >= ASSAY_KIND_COUNT) return NULL;
    const assay_entry *entries = &assay_grammar_entries[assay_grammar_kinds[kind].first_entry];
    uint32_t low = 0, high = assay_grammar_kinds[kind].entry_count;
    /* Numbers ascend from 0 with few gaps at first, so most entries sit at or just below theirs. */
    if (number < high) {
        for (uint32_t i = number; entries[i].number >= number; i--) {
            if (entries[i].number == number) return &entries[i];
            high = i;
            if (i == 0 || number - i == 2) break;
        }
    }
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (entries[middle].number == number) return &entries[middle];
        if (entries[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const assay_entry *assay_entry_by_name(assay_kind kind, const char *name, size_t length) {
    if (kind >= ASSAY_KIND_COUNT || memchr(name, '\0', length)) return NULL;
    const assay_entry_name *names = &assay_grammar_names[assay_grammar_kinds[kind].first_name];
    uint32_t low = 0, high = assay_grammar_kinds[kind].name_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        const char *candidate = assay_grammar_strings + names[middle].name;
        int order = strncmp(candidate, name, length);
        if (order == 0 && candidate[length] == '\0')
            return &assay_grammar_entries[names[middle].entry];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const char *assay_name_of(assay_kind kind, uint32_t number) {
    const assay_entry *entry = assay_entry_by_number(kind, number);
    return entry ? assay_entry_text(entry) : "unknown";
}

assay_kind assay_set_of_import(const char *name) {
    static const char non_semantic[] = "NonSemantic.";
    for (unsigned i = 0; i < ASSAY_SET_COUNT; i++) {
        const char *known = assay_grammar_strings + assay_grammar_imports[i];
        size_t length = strlen(known);
        bool version_follows = known[length - 1] == '.';
        if (strncmp(name, known, length + !version_follows) == 0)
            return (assay_kind)(ASSAY_KIND_SetGlsl + i);
    }
    return strncmp(name, non_semantic, sizeof non_semantic - 1) == 0
               ? ASSAY_KIND_SetOtherNonSemantic
               : ASSAY_KIND_SetUnknown;
}

bool assay_set_is_non_semantic(assay_kind set) {
    return set == ASSAY_KIND_SetOtherNonSemantic ||
           (set >= ASSAY_KIND_SetShaderDebugInfo && set <= ASSAY_KIND_SetVkspReflection);
}

bool assay_opcode_is_terminator(uint32_t opcode) {
    return assay_op_is(opcode, ASSAY_OP_TERMINATOR);
}
