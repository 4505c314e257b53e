/* Places and words as text. */
#include "floats/float_math.h"
#include "floats/small_formats.h"

#include <assay/unstable/grammar.h>
#include <assay/unstable/inputs.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { IN_INDEX = 1, OPTIONAL = 2, SIGNED = 4, BUILTIN = 8, SETTING = 16, HEX = 32 };

typedef struct field {
    const char *name;
    uint8_t shift, bits, flags;
} field;

/* clang-format off */
#define BINDING {"set", 48, 8, 0}, {"binding", 16, 32, 0}, {"element", 0, 16, OPTIONAL}
#define OFFSET {"offset", 0, 64, IN_INDEX}
#define WORD {"word", 0, 24, IN_INDEX}
#define INVOCATION {"invocation", 44, 20, IN_INDEX | OPTIONAL}
#define VERTEX {"vertex", 24, 20, IN_INDEX | OPTIONAL}
#define LOCATION {"location", 2, 22, IN_INDEX}, {"component", 0, 2, IN_INDEX}, \
                 {"index", 0, 8, OPTIONAL}, {"patch", 8, 1, OPTIONAL}, VERTEX, INVOCATION
#define NUMBER {"number", 24, 20, IN_INDEX}

static const struct {
    const char *name;
    field fields[9];
} kinds[ASSAY_PLACE_KIND_COUNT] = {
    {"none", {{0}}},
    {"dispatch", {{"setting", 0, 32, IN_INDEX | SETTING}}},
    {"spec", {{"id", 0, 32, 0}, {"word", 0, 24, IN_INDEX | OPTIONAL}}},
    {"push", {OFFSET}},
    {"buffer", {BINDING, OFFSET}},
    {"buffer_size", {BINDING}},
    {"aliased", {OFFSET}},
    {"memory", {{"address", 0, 64, IN_INDEX | HEX}}},
    {"shader_record", {OFFSET}},
    {"texel", {BINDING, {"x", 2, 22, IN_INDEX | SIGNED}, {"y", 24, 18, IN_INDEX | SIGNED},
               {"z", 42, 14, IN_INDEX | SIGNED | OPTIONAL}, {"level", 56, 8, IN_INDEX | OPTIONAL},
               {"component", 0, 2, IN_INDEX}}},
    {"image", {BINDING, {"parameter", 0, 32, IN_INDEX}}},
    {"input", {LOCATION}},
    {"builtin_input", {{"name", 0, 32, BUILTIN}, WORD, VERTEX, INVOCATION}},
    {"output", {LOCATION}},
    {"builtin_output", {{"name", 0, 32, BUILTIN}, WORD, VERTEX, INVOCATION}},
    {"payload", {{"class", 0, 32, 0}, WORD, INVOCATION}},
    {"task_payload", {WORD, INVOCATION}},
    {"argument", {{"parameter", 0, 32, 0}, WORD, INVOCATION}},
    {"result", {WORD, INVOCATION}},
    {"discarded", {INVOCATION}},
    {"event", {{"print", 0, 1, OPTIONAL}, NUMBER, WORD, INVOCATION}},
    {"reply", {NUMBER, WORD, INVOCATION}},
    {"ray_query", {{"opcode", 0, 32, 0}, {"step", 24, 20, IN_INDEX}, WORD, INVOCATION}},
    {"workgroup", {{"variable", 0, 32, 0}, OFFSET}},
};

static const char *const settings[ASSAY_DISPATCH_SETTING_COUNT] = {
    "groups_x", "groups_y", "groups_z", "first_group_x", "first_group_y", "first_group_z",
    "invocations", "first_invocation", "subgroup_size", "specialize", "alias", "matrix_spread"};
/* clang-format on */

static uint64_t field_mask(const field *f) { return UINT64_MAX >> (64 - f->bits); }

const char *assay_place_text(assay_arena *arena, assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    assay_text text = {0};
    assay_text_printf(arena, &text, "%s(", kinds[kind].name);
    const char *comma = "";
    for (const field *f = kinds[kind].fields; f->name; f++) {
        uint64_t value = (f->flags & IN_INDEX ? place.index : place.space) >> f->shift;
        value &= field_mask(f);
        if (!value && f->flags & OPTIONAL) continue;
        assay_text_printf(arena, &text, "%s%s=", comma, f->name);
        comma = ",";
        if (f->flags & BUILTIN && assay_entry_by_number(ASSAY_KIND_BuiltIn, value))
            assay_text_printf(arena, &text, "%s", assay_name_of(ASSAY_KIND_BuiltIn, value));
        else if (f->flags & SETTING && value < ASSAY_DISPATCH_SETTING_COUNT)
            assay_text_printf(arena, &text, "%s", settings[value]);
        else if (f->flags & SIGNED && value >> (f->bits - 1))
            assay_text_printf(arena, &text, "-%" PRIu64, field_mask(f) - value + 1);
        else
            assay_text_printf(arena, &text, f->flags & HEX ? "0x%" PRIx64 : "%" PRIu64, value);
    }
    assay_text_append(arena, &text, ")", 1);
    return text.items;
}

static bool parse_value(const field *f, const char *text, uint64_t *value) {
    for (uint32_t i = 0; f->flags & SETTING && i < ASSAY_DISPATCH_SETTING_COUNT; i++)
        if (!strcasecmp(text, settings[i])) return *value = i, true;
    const assay_entry *builtin =
        f->flags & BUILTIN ? assay_entry_by_name(ASSAY_KIND_BuiltIn, text, strlen(text)) : NULL;
    if (builtin) return *value = builtin->number, true;
    bool negative = f->flags & SIGNED && *text == '-';
    text += negative;
    if (*text < '0' || *text > '9') return false;
    char *end;
    uint64_t number = strtoull(text, &end, text[1] == 'x' || text[1] == 'X' ? 16 : 10);
    *value = (negative ? 0 - number : number) & field_mask(f);
    return !*end && number <= field_mask(f);
}

bool assay_place_parse(const char *text, size_t length, assay_place *place) {
    char copy[256], *rest;
    if (!length || length >= sizeof copy) return false;
    memcpy(copy, text, length);
    copy[length] = 0;
    const char *separators = "(), \t=", *name = strtok_r(copy, separators, &rest);
    uint32_t kind = 1;
    while (name && kind < ASSAY_PLACE_KIND_COUNT && strcasecmp(name, kinds[kind].name) != 0) kind++;
    if (!name || kind == ASSAY_PLACE_KIND_COUNT) return false;
    *place = (assay_place){assay_space(kind, 0), 0};
    while ((name = strtok_r(NULL, separators, &rest))) {
        const char *number = strtok_r(NULL, separators, &rest);
        const field *f = kinds[kind].fields;
        while (f->name && strcasecmp(f->name, name) != 0) f++;
        uint64_t value;
        if (!f->name || !number || !parse_value(f, number, &value)) return false;
        *(f->flags & IN_INDEX ? &place->index : &place->space) |= value << f->shift;
    }
    return true;
}

const char *assay_word_text(assay_arena *arena, assay_word_type type, uint32_t bits) {
    float real;
    memcpy(&real, &bits, sizeof real);
    switch (type) {
    case ASSAY_WORD_UINT: return assay_format(arena, "%u (0x%08x)", bits, bits);
    case ASSAY_WORD_INT: return assay_format(arena, "%d (0x%08x)", (int32_t)bits, bits);
    case ASSAY_WORD_FLOAT: return assay_format(arena, "%.9g (0x%08x)", real, bits);
    case ASSAY_WORD_BOOL: return bits ? "true" : "false";
    case ASSAY_WORD_HALVES:
        return assay_format(arena, "%.5g, %.5g (0x%08x)", assay_real_of_half(bits),
                            assay_real_of_half(bits >> 16), bits);
    case ASSAY_WORD_BFLOATS:
        return assay_format(arena, "%.4g, %.4g (0x%08x)", assay_small_float_from_bits(bits, type),
                            assay_small_float_from_bits(bits >> 16, type), bits);
    default: return assay_format(arena, "0x%08x", bits);
    }
}
