/* Literal strings: bytes packed from the low end of each word, whatever the host's byte order. */
#include <assay/unstable/binary.h>

static char byte_at(const uint32_t *words, size_t i) { return (char)(words[i / 4] >> i % 4 * 8); }

static size_t string_length(const uint32_t *words) {
    size_t length = 0;
    while (byte_at(words, length)) length++;
    return length;
}

uint32_t assay_string_words(const uint32_t *words) {
    return (uint32_t)(string_length(words) / 4 + 1);
}

char *assay_string_decode(assay_arena *arena, const uint32_t *words) {
    size_t size = string_length(words) + 1;
    char *text = assay_alloc(arena, size);
    for (size_t i = 0; i < size; i++) text[i] = byte_at(words, i);
    return text;
}

void assay_string_encode(assay_arena *arena, assay_words *out, const char *text, size_t length) {
    size_t count = length / 4 + 1;
    assay_reserve(arena, out, count);
    uint32_t *words = memset(out->items + out->count, 0, count * sizeof *words);
    for (size_t i = 0; i < length; i++) words[i / 4] |= (uint32_t)(uint8_t)text[i] << i % 4 * 8;
    out->count += (uint32_t)count;
}

assay_kind assay_raw_set(const assay_binary *binary, assay_id import) {
    const assay_raw_inst *def = assay_raw_def(binary, import);
    if (!def || def->opcode != SpvOpExtInstImport) return ASSAY_KIND_SetUnknown;
    const uint32_t *words = assay_raw_operands(binary, def);
    char name[64] = ""; /* longer than any name that the grammar has */
    for (size_t i = 0; i < sizeof name - 1 && byte_at(words, i); i++) name[i] = byte_at(words, i);
    return assay_set_of_import(name);
}
