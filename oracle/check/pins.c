/* Input values as text, as findings store them and users type them. */
#include <assay/unstable/checker.h>
#include <assay/unstable/text.h>
#include <strings.h>

static const char *const type_names[] = {
    "uint",         "int",      "float",     "bool",       "bytes",       "shorts",
    "halves",       "long_low", "long_high", "double_low", "double_high", "address_low",
    "address_high", "handle",   "bfloats",   "e4m3s",      "e5m2s"};

const char *assay_pin_text(assay_arena *arena, const assay_input *input) {
    return assay_format(arena, "%s = 0x%08x %s", assay_place_text(arena, input->place), input->bits,
                        input->type < ASSAY_COUNT(type_names) ? type_names[input->type] : "uint");
}

static bool parse_value(const char *text, assay_input *input) {
    static const assay_number_format formats[] = {[ASSAY_WORD_UINT] = {32, 0, false},
                                                  [ASSAY_WORD_INT] = {32, 0, true},
                                                  [ASSAY_WORD_FLOAT] = {32, 8, false}};
    static const struct {
        const char *name;
        assay_word_type type;
        uint32_t bits;
    } named[] = {{"true", ASSAY_WORD_BOOL, 1},          {"false", ASSAY_WORD_BOOL, 0},
                 {"nan", ASSAY_WORD_FLOAT, 0x7FC00000}, {"-nan", ASSAY_WORD_FLOAT, 0xFFC00000},
                 {"inf", ASSAY_WORD_FLOAT, 0x7F800000}, {"-inf", ASSAY_WORD_FLOAT, 0xFF800000}};
    for (size_t i = 0; i < ASSAY_COUNT(named); i++) {
        if (strcasecmp(text, named[i].name) != 0) continue;
        input->type = named[i].type;
        input->bits = named[i].bits;
        return true;
    }
    uint64_t bits;
    for (input->type = 0; !assay_number_parse(formats[input->type], text, strlen(text), &bits);)
        if (++input->type == ASSAY_COUNT(formats)) return false;
    input->bits = (uint32_t)bits;
    return true;
}

/* A finding prints them after the value, as in 0.375 (0x3ec00000). */
static bool parse_exact_bits(const char *text, assay_input *input) {
    size_t length = strlen(text);
    uint64_t bits;
    if (text[0] != '(' || text[length - 1] != ')' ||
        !assay_number_parse((assay_number_format){32, 0, false}, text + 1, length - 2, &bits))
        return false;
    input->bits = (uint32_t)bits;
    return true;
}

assay_input assay_pin_parse(assay_arena *arena, const char *text) {
    assay_input input = {0};
    const char *close = strchr(text, ')');
    const char *equals = close ? close + 1 + strspn(close + 1, " \t") : "";
    if (*equals != '=' || !assay_place_parse(text, (size_t)(close + 1 - text), &input.place))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "'%s' is not PLACE=VALUE, as in buffer(set=0,binding=1,offset=4)=-3", text);
    assay_strings words = assay_split_words(arena, equals + 1);
    if (words.count < 1 || words.count > 2 || !parse_value(words.items[0], &input))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "the value in '%s' is not a 32-bit integer, a float, true or false", text);
    if (words.count == 1 || parse_exact_bits(words.items[1], &input)) return input;
    for (input.type = 0; strcasecmp(words.items[1], type_names[input.type]) != 0;)
        if (++input.type == ASSAY_COUNT(type_names))
            assay_fail(arena->context, ASSAY_BAD_USAGE, "unknown type '%s' in '%s'", words.items[1],
                       text);
    return input;
}
