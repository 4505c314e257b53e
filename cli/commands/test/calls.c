/* `; run: %f(1, {2.5, 3}) == -1`. Values are lists of scalars; brackets only help the reader. */
#include "test.h"

enum { MOST_SCALARS = 4096, FUEL = 1 << 26 };

static const assay_number_format boolean = {1, 0, false};

typedef ASSAY_VEC(assay_number_format) formats;

#define REFUSE(arena, ...) assay_fail((arena)->context, ASSAY_BAD_INPUT, __VA_ARGS__)

static void flatten(assay_arena *arena, const assay_binary *binary, assay_id id, unsigned depth,
                    formats *out) {
    const assay_raw_inst *type = assay_raw_def(binary, id);
    const uint32_t *operands = assay_raw_operands(binary, type);
    if (out->count > MOST_SCALARS || depth > 32)
        REFUSE(arena, "the function's values are too large");
    uint32_t repeats = 0;
    switch (type->opcode) {
    case SpvOpTypeVoid: return;
    case SpvOpTypeBool: assay_push(arena, out, boolean); return;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        if (!assay_raw_number_format(binary, id).width) break;
        assay_push(arena, out, assay_raw_number_format(binary, id));
        return;
    case SpvOpTypePointer: flatten(arena, binary, operands[1], depth + 1, out); return;
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < type->count; i++)
            flatten(arena, binary, operands[i], depth + 1, out);
        return;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: repeats = operands[1]; break;
    case SpvOpTypeArray:
        if (assay_raw_def(binary, operands[1])->opcode == SpvOpConstant)
            repeats = assay_raw_operands(binary, assay_raw_def(binary, operands[1]))[0];
        break;
    default: break;
    }
    if (!repeats || repeats > MOST_SCALARS)
        REFUSE(arena, "a value of this %s cannot be spelled", assay_opcode_name(type->opcode));
    while (repeats--) flatten(arena, binary, operands[0], depth + 1, out);
}

static uint64_t ones(unsigned count) { return count >= 64 ? UINT64_MAX : (1ull << count) - 1; }

static uint64_t infinity(assay_number_format format) {
    return ones(format.width - 1u) & ~ones(format.width - 1u - format.exponent_bits);
}

static bool is_nan(assay_number_format format, uint64_t bits) {
    return format.exponent_bits && (bits & ones(format.width - 1u)) > infinity(format);
}

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static bool parse_scalar(assay_number_format format, const char *text, size_t length,
                         uint64_t *bits) {
    if (format.width == boolean.width) {
        *bits = is_word(text, length, "true");
        return *bits || is_word(text, length, "false");
    }
    if (assay_number_parse(format, text, length, bits)) return true;
    /* An integer of either signedness will do, and 0x... gives a float's bits. */
    assay_number_format integer = {format.width, 0, !format.is_signed && !format.exponent_bits};
    if (!format.exponent_bits || strncmp(text, "0x", 2) == 0)
        return assay_number_parse(integer, text, length, bits);
    bool negative = *text == '-', nan = is_word(text + negative, length - negative, "nan");
    *bits = (negative ? ~ones(format.width - 1u) : 0) | infinity(format) |
            (nan ? infinity(format) >> 1 : 0);
    return nan || is_word(text + negative, length - negative, "inf");
}

static const char separators[] = " \t,(){}[]";

static uint64_t next_scalar(assay_arena *arena, const char **at, assay_number_format format) {
    *at += strspn(*at, separators);
    size_t length = strcspn(*at, separators);
    uint64_t bits;
    if (!length) REFUSE(arena, "a value is missing");
    if (!parse_scalar(format, *at, length, &bits))
        REFUSE(arena, "'%.*s' is no value of its type", (int)length, *at);
    *at += length;
    return bits & ones(format.width);
}

static void expect_end(assay_arena *arena, const char *at) {
    at += strspn(at, separators);
    if (*at) REFUSE(arena, "too many values: '%s'", at);
}

static assay_inputs *read_arguments(assay_arena *arena, const assay_binary *binary,
                                    const assay_raw_inst *function, const char *text) {
    assay_inputs *inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
    uint32_t parameter = 0;
    for (const assay_raw_inst *inst = function;
         inst->opcode != SpvOpLabel && inst->opcode != SpvOpFunctionEnd; inst++) {
        if (inst->opcode != SpvOpFunctionParameter) continue;
        formats scalars = {0};
        flatten(arena, binary, inst->type, 0, &scalars);
        uint32_t word = 0;
        assay_foreach (assay_number_format, format, &scalars) {
            uint64_t bits = next_scalar(arena, &text, *format);
            for (unsigned shift = 0; shift < format->width; shift += 32)
                assay_inputs_set(inputs, assay_argument_place(parameter, word++), ASSAY_WORD_UINT,
                                 (uint32_t)(bits >> shift));
        }
        parameter++;
    }
    expect_end(arena, text);
    return inputs;
}

static const assay_raw_inst *find_function(assay_arena *arena, const assay_binary *binary,
                                           const char *name) {
    const char *const *names = assay_friendly_names(arena, binary);
    for (uint32_t i = 0; i < binary->inst_count; i++)
        if (binary->insts[i].opcode == SpvOpFunction &&
            strcmp(names[binary->insts[i].id], name) == 0)
            return &binary->insts[i];
    return NULL;
}

static test_call compare(assay_arena *arena, const assay_outcome *outcome, formats scalars,
                         const char *expected) {
    assay_text actual = {0};
    assay_text_append(arena, &actual, "", 0);
    bool equal = true;
    uint32_t word = 0;
    assay_foreach (assay_number_format, format, &scalars) {
        uint64_t wanted = next_scalar(arena, &expected, *format), bits = 0;
        for (unsigned shift = 0; shift < format->width; shift += 32) {
            const assay_value *value = assay_outcome_find(outcome, assay_result_place(word++));
            if (!value || (value->undefined & ones(ASSAY_MIN(format->width + 7u, 32u) / 8)))
                return (test_call){CLI_FINDING, NULL, "gives an undefined value"};
            bits |= (uint64_t)value->bits << shift;
        }
        bits = format->width == boolean.width ? bits != 0 : bits & ones(format->width);
        equal &= bits == wanted || (is_nan(*format, bits) && is_nan(*format, wanted));
        assay_number_text number = assay_number_print(*format, bits);
        assay_text_printf(arena, &actual, "%s%s", actual.count ? ", " : "",
                          format->width != boolean.width ? number.text
                          : bits                         ? "true"
                                                         : "false");
    }
    expect_end(arena, expected);
    const char *spelled =
        scalars.count > 1 ? assay_format(arena, "{%s}", actual.items) : actual.items;
    return (test_call){equal ? CLI_OK : CLI_FINDING, spelled,
                       assay_format(arena, "gives %s", spelled)};
}

test_call test_run_call(assay_arena *arena, const assay_binary *binary, const char *text) {
    const char *open = strchr(text, '('), *equals = strstr(text, "==");
    if (*text != '%' || !open || !equals || equals < open)
        REFUSE(arena, "expected a call such as %%f(1, 2) == 3");
    const char *name = assay_format(arena, "%.*s", (int)strcspn(text + 1, " \t("), text + 1);
    const assay_raw_inst *function = find_function(arena, binary, name);
    if (!function) return (test_call){CLI_FINDING, NULL, "has no such function; is it exported?"};
    const char *arguments = assay_format(arena, "%.*s", (int)(equals - open), open);
    assay_request request = {.inputs = read_arguments(arena, binary, function, arguments),
                             .fuel = FUEL};
    formats results = {0};
    flatten(arena, binary, function->type, 0, &results);

    assay_hooks hooks = {.extra_function = function->id};
    assay_program *program = assay_program_decode(arena, binary, &hooks);
    for (uint32_t i = 0; i < assay_program_entry_count(program); i++)
        if (assay_program_entry_at(program, i)->function == function->id) request.entry = i;
    assay_outcome outcome = assay_program_run(program, arena, &request);
    if (outcome.status == ASSAY_RUN_DONE) return compare(arena, &outcome, results, equals + 2);
    return (test_call){outcome.status == ASSAY_RUN_UNSUPPORTED ? CLI_INCONCLUSIVE : CLI_FINDING,
                       NULL, assay_format(arena, "stops: %s", outcome.cause)};
}
