/* Gives specialization constants new defaults, or makes their defaults final. */
#include "declarations.h"

#include <assay/unstable/text.h>

static const assay_use *spec_id_of(const assay_module *m, const assay_inst *inst) {
    const assay_use *found =
        assay_find_decoration(m, inst->id, ASSAY_NO_MEMBER, SpvDecorationSpecId);
    return found ? found + 1 : NULL;
}

/* ---- Setting ---- */

typedef struct new_defaults {
    assay_map place_by_spec_id;
    assay_arguments values;
} new_defaults;

static const void *parse_defaults(assay_arena *arena, const char *text, assay_options *options) {
    static const char usage[] =
        "--set-spec-const-default-value takes ID:VALUE pairs, as in \"1:100 2:0.5 3:true\"";
    (void)options;
    new_defaults *defaults = ASSAY_NEW(arena, new_defaults);
    assay_arguments pairs = assay_argument_words(arena, text, usage);
    assay_foreach (char *, pair, &pairs) {
        assay_push(arena, &defaults->values, assay_argument_split(arena, *pair, usage));
        uint64_t *place = assay_map_at(arena, &defaults->place_by_spec_id,
                                       assay_argument_number(arena, *pair, usage));
        if (*place) assay_fail(arena->context, ASSAY_BAD_USAGE, "%s; %s comes twice", usage, *pair);
        *place = defaults->values.count;
    }
    return defaults;
}

/* "!0x3f800000", as in assembly, gives the bits themselves, whatever the type. */
static bool parse_bits(const char *value, uint64_t *bits) {
    return *value == '!' && assay_number_parse((assay_number_format){.width = 64}, value + 1,
                                               strlen(value + 1), bits);
}

static bool set_bool(assay_module *m, assay_inst *constant, const char *value) {
    uint64_t bits;
    if (parse_bits(value, &bits)) value = bits ? "true" : "false";
    bool is_true = !strcmp(value, "true") || !strcmp(value, "1");
    if (!is_true && strcmp(value, "false") != 0 && strcmp(value, "0") != 0) return false;
    uint32_t opcode = is_true ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse;
    if (constant->opcode != opcode) assay_rewrite(m, constant, opcode, NULL, 0);
    return true;
}

static bool set_number(assay_module *m, assay_inst *constant, const char *value) {
    const assay_inst *type = assay_def(m, assay_type(constant));
    uint32_t width = assay_word(type, 0);
    bool is_float = type->opcode == SpvOpTypeFloat;
    if (width > 64 || (is_float && type->count > 1)) return false;
    assay_number_format format = {.width = (uint8_t)width};
    if (is_float)
        format.exponent_bits = width == 16 ? 5 : width == 32 ? 8 : 11;
    else
        format.is_signed = assay_word(type, 1);
    uint64_t bits = 0;
    if (parse_bits(value, &bits)) {
        uint64_t sign = 1ull << (width - 1);
        bits &= 2 * sign - 1;
        if (format.is_signed) bits = (bits ^ sign) - sign;
    } else if (!assay_number_parse(format, value, strlen(value), &bits)) {
        return false;
    }
    for (uint32_t i = 0; i < constant->count; i++, bits >>= 32)
        if (assay_word(constant, i) != (uint32_t)bits)
            assay_set_operand(m, constant, i, (uint32_t)bits);
    return true;
}

static void set_defaults(assay_run *run) {
    assay_module *m = run->module;
    const new_defaults *defaults = run->argument;
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        const assay_use *spec_id =
            assay_is(inst, ASSAY_OP_SPECIALIZABLE) ? spec_id_of(m, inst) : NULL;
        uint64_t place = spec_id ? assay_map_get(&defaults->place_by_spec_id, spec_id->word) : 0;
        if (!place) continue;
        const char *value = defaults->values.items[place - 1];
        if (!(inst->opcode == SpvOpSpecConstant ? set_number : set_bool)(m, inst, value))
            assay_fail(m->arena->context, ASSAY_BAD_USAGE,
                       "'%s' is no value for specialization constant %u, whose type is %s", value,
                       spec_id->word,
                       assay_inst_text(run->scratch, m, assay_def(m, assay_type(inst))));
        run->changed |= ASSAY_CHANGED_SPEC_DEFAULTS;
    }
}

const assay_pass assay_pass_set_spec_const_default_value = {
    .name = "set-spec-const-default-value",
    .summary = "Set the defaults of specialization constants, by SpecId",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .parse = parse_defaults,
    .example = "1:100,2:0.5",
    .run_on_module = set_defaults,
    .may_change = ASSAY_CHANGED_SPEC_DEFAULTS,
};

/* ---- Freezing ---- */

static const void *parse_chosen(assay_arena *arena, const char *text, assay_options *options) {
    static const char usage[] = "--freeze-spec-const takes nothing, or SpecIds as in =0,3";
    (void)options;
    if (!text) return NULL;
    assay_map *chosen = ASSAY_NEW(arena, assay_map);
    assay_arguments ids = assay_argument_words(arena, text, usage);
    assay_foreach (char *, id, &ids)
        *assay_map_at(arena, chosen, assay_argument_number(arena, *id, usage)) = true;
    return chosen;
}

static void freeze(assay_run *run) {
    assay_module *m = run->module;
    const assay_map *chosen = run->argument;
    assay_flatten_decoration_groups(m);
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        if (!assay_is(inst, ASSAY_OP_SPECIALIZABLE)) continue;
        const assay_use *spec_id = spec_id_of(m, inst);
        if (chosen && !(spec_id && assay_map_get(chosen, spec_id->word))) continue;
        assay_remove_decoration(run, inst->id, SpvDecorationSpecId);
        assay_rewrite(m, inst, assay_op_of(inst)->base, assay_operand_words(run->scratch, inst),
                      inst->count);
        run->changed |= ASSAY_CHANGED_SPEC_FROZEN;
    }
}

const assay_pass assay_pass_freeze_spec_const = {
    .name = "freeze-spec-const",
    .summary = "Make specialization constants ordinary ones: all, or after `=` the chosen SpecIds",
    .preserves = ASSAY_KEEPS_CODE,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .parse = parse_chosen,
    .example = "0,3",
    .run_on_module = freeze,
    .may_change = ASSAY_CHANGED_SPEC_FROZEN,
};
