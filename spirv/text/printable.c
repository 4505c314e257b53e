#include <assay/internal/printable.h>

/* The code point, or -1 by the rules of RFC 3629. */
static int32_t decode(const char *text, size_t *length) {
    static const int32_t least[] = {0, 1, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)*text;
    *length = first < 0x80 ? 1 : first < 0xC0 ? 0 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    if (!*length || first >= 0xF8) return -1;
    int32_t code = *length == 1 ? first : first & 0x7F >> *length;
    for (size_t i = 1; i < *length; i++) {
        if ((text[i] & 0xC0) != 0x80) return -1;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[*length] || code > 0x10FFFF || is_surrogate ? -1 : code;
}

size_t assay_utf8_length(const char *text) {
    size_t length;
    return decode(text, &length) < 0 ? 0 : length;
}

size_t assay_printable_length(const char *text) {
    static const struct {
        int32_t first, last;
    } unprintable[] = {
        {-1, 0x1F},       /* malformed, and the controls */
        {0x7F, 0x9F},     /* more controls */
        {0x2028, 0x202E}, /* line separators, and overrides of the direction */
        {0x2066, 0x2069}, /* isolates of the direction */
        {0xFFFE, 0xFFFF}, /* which XML forbids */
    };
    size_t length;
    int32_t code = decode(text, &length);
    for (size_t i = 0; i < ASSAY_COUNT(unprintable); i++)
        if (code >= unprintable[i].first && code <= unprintable[i].last) return 0;
    return length;
}

static bool looks_escaped(const char *text) {
    return text[0] == '\\' && text[1] == 'x' && strspn(text + 2, "0123456789abcdef") >= 2;
}

static const char *escape(assay_arena *arena, const char *text, size_t (*length_at)(const char *),
                          bool is_name) {
    assay_text out = {0};
    assay_text_append(arena, &out, "", 0);
    while (*text) {
        size_t length = is_name && looks_escaped(text) ? 0 : length_at(text);
        if (length)
            assay_text_append(arena, &out, text, length);
        else
            assay_text_printf(arena, &out, "\\x%02x", (uint8_t)*text);
        text += length ? length : 1;
    }
    return out.items;
}

const char *assay_escape(assay_arena *arena, const char *text, size_t (*length_at)(const char *)) {
    return escape(arena, text, length_at, false);
}

const char *assay_escape_name(assay_arena *arena, const char *name,
                              size_t (*length_at)(const char *)) {
    return escape(arena, name, length_at, true);
}
