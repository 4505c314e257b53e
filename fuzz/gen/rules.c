/* The left sides of the simplifier's rules, and near misses of them. The rule engine builds one in
 * a module of its own; this copies it over, with values on offer as its leaves, and makes it
 * defined. A guard goes on a leaf where it can, so that the rule still matches. */
#include "gen.h"
#include <assay/unstable/rules.h>

enum { MAX_OPERANDS = 8 };

typedef struct instance {
    gen *g;
    assay_module *m;
    assay_block *block;
    assay_map copies;
    uint32_t conversion; /* the opcode, if it converts a float to an integer */
    bool is_partial;     /* its value is undefined on some operands, so nothing may branch on it */
} instance;

static assay_id placeholder(void *user, assay_id type) {
    instance *n = user;
    return assay_emit_at_end(n->m, n->block, SpvOpUndef, type, NULL, 0)->id;
}

static assay_id copy_type(instance *n, assay_id type) {
    const assay_inst *scalar = assay_def(n->m, assay_scalar_type(n->m, type));
    assay_id copy = n->g->bool_type;
    if (scalar->opcode == SpvOpTypeInt)
        copy = gen_int_type(n->g, assay_word(scalar, 0), assay_word(scalar, 1));
    if (scalar->opcode == SpvOpTypeFloat) copy = gen_float_type(n->g, assay_word(scalar, 0));
    return gen_vector_type(n->g, copy, assay_lane_count(n->m, type));
}

static assay_id copy_constant(instance *n, assay_id constant) {
    assay_id type = copy_type(n, assay_type_of(n->m, constant));
    uint64_t bits;
    if (assay_const_bits(n->m, constant, &bits)) return gen_int(n->g, type, bits);
    uint32_t words[6] = {SpvOpConstantComposite, type}, lanes = gen_lanes(n->g, type);
    for (uint32_t i = 0; i < lanes; i++)
        words[2 + i] = copy_constant(n, assay_const_element(n->m, constant, i));
    return gen_intern(n->g, words, 2 + lanes);
}

static bool is_shift(uint32_t opcode) { return assay_op_is(opcode, ASSAY_OP_SHIFTS); }

static bool is_rounding_or_sign(uint32_t glsl) {
    return glsl == GLSLstd450Round || glsl == GLSLstd450RoundEven || glsl == GLSLstd450Trunc ||
           glsl == GLSLstd450Floor || glsl == GLSLstd450Ceil || glsl == GLSLstd450Fract ||
           glsl == GLSLstd450FAbs || glsl == GLSLstd450FSign;
}

static bool is_partial(const assay_inst *inst) {
    uint32_t glsl = assay_glsl_op(inst);
    if (!glsl)
        return inst->opcode == SpvOpFDiv || inst->opcode == SpvOpFRem ||
               inst->opcode == SpvOpFMod || inst->opcode == SpvOpBitcast;
    /* Those that commute are the minima, the maxima and Fma. */
    return !is_rounding_or_sign(glsl) && !assay_op_is(ASSAY_GLSL + glsl, ASSAY_OP_COMMUTES) &&
           glsl != GLSLstd450SAbs && glsl != GLSLstd450SSign && glsl != GLSLstd450Radians &&
           glsl != GLSLstd450Degrees && glsl != GLSLstd450FMix && glsl != GLSLstd450Step;
}

/* Whether the second operand of a division or a shift is a constant that suits it. */
static bool has_safe_constant(instance *n, const assay_inst *inst) {
    assay_id value = assay_word(inst, 1);
    uint32_t width = assay_bit_width(n->m, assay_type(inst)),
             lanes = assay_lane_count(n->m, assay_type(inst));
    bool is_signed = inst->opcode != SpvOpUDiv && inst->opcode != SpvOpUMod;
    for (uint32_t i = 0; i < lanes; i++) {
        uint64_t bits;
        assay_id lane = lanes == 1 ? value : assay_const_element(n->m, value, i);
        if (!lane || !assay_const_bits(n->m, lane, &bits)) return false;
        if (is_shift(inst->opcode) ? bits >= width
                                   : bits == 0 || (is_signed && !(~bits << (64 - width))))
            return false;
    }
    return true;
}

static assay_id guard(instance *n, const assay_inst *user, assay_id value) {
    gen *g = n->g;
    assay_id type = gen_type_of(g, value);
    uint64_t mask = is_shift(user->opcode) ? assay_bit_width(n->m, assay_type(user)) - 1 : 0x7d;
    value = OP(g, SpvOpBitwiseAnd, type, value, gen_int(g, type, mask));
    return is_shift(user->opcode) ? value : OP(g, SpvOpBitwiseOr, type, value, gen_int(g, type, 1));
}

static bool needs_guard(const assay_inst *user, uint32_t index) {
    return index == 1 && assay_op_is(user->opcode, ASSAY_OP_DIVIDES | ASSAY_OP_SHIFTS);
}

static assay_id copy_leaf(instance *n, const assay_inst *leaf) {
    gen *g = n->g;
    assay_id type = copy_type(n, assay_type(leaf));
    /* A constant would be folded before the rule is tried. */
    assay_id value = gen_chance(g, 50) ? gen_find_of_type(g, type) : ASSAY_NO_ID;
    if (!value) value = gen_converted_input(g, type);
    if (gen_scalar_kind(g, type) == SpvOpTypeFloat && (n->is_partial || n->conversion)) {
        value = gen_bounded(g, value, 16);
        if (n->conversion == SpvOpConvertFToU || (!n->conversion && gen_chance(g, 70)))
            value = OP(g, SpvOpFAdd, type, GLSL(g, type, GLSLstd450FAbs, value),
                       gen_float(g, type, 0.5));
    }
    assay_foreach_use (use, n->m, leaf->id)
        if (needs_guard(use->user, use->index)) value = guard(n, use->user, value);
    return value;
}

static bool is_float_to_int(const assay_inst *inst) {
    return inst->opcode == SpvOpConvertFToS || inst->opcode == SpvOpConvertFToU;
}

/* Whether it converts a leaf, which is bounded, or undoes an exact conversion. */
static bool stays_in_range(const assay_module *m, const assay_inst *conversion) {
    const assay_inst *source = assay_operand_def(m, conversion, 0);
    if (source->opcode ==
        (conversion->opcode == SpvOpConvertFToS ? SpvOpConvertSToF : SpvOpConvertUToF)) {
        uint32_t width = assay_bit_width(m, assay_type_of(m, assay_word(source, 0)));
        return width < assay_bit_width(m, assay_type(source)) &&
               width <= assay_bit_width(m, assay_type(conversion));
    }
    if (source->opcode == SpvOpFConvert || is_rounding_or_sign(assay_glsl_op(source)))
        source = assay_operand_def(m, source, source->count - 1u);
    return source->opcode == SpvOpUndef;
}

static assay_id copy_operation(instance *n, const assay_inst *inst) {
    gen *g = n->g;
    uint32_t words[2 + MAX_OPERANDS] = {inst->opcode, copy_type(n, assay_type(inst))};
    for (uint32_t i = 0; i < inst->count; i++) {
        const assay_inst *def = assay_is_id(inst, i) ? assay_operand_def(n->m, inst, i) : NULL;
        uint32_t *word = &words[2 + i];
        if (!def)
            *word = assay_word(inst, i);
        else if (def->opcode == SpvOpExtInstImport)
            *word = g->glsl;
        else
            *word = assay_is_constant(def) ? copy_constant(n, def->id)
                                           : assay_mapped(&n->copies, def->id);
        if (def && needs_guard(inst, i) && def->opcode != SpvOpUndef && !has_safe_constant(n, inst))
            *word = guard(n, inst, *word);
    }
    if (is_float_to_int(inst) && !stays_in_range(n->m, inst))
        return gen_convert(g, words[1], words[2]);
    return gen_define(g, &g->code, words, 2 + inst->count);
}

static unsigned widths(const gen *g, bool of_floats) {
    if (of_floats) return HAS(g, FLOATS) * 32 + HAS(g, FLOAT16) * 16 + HAS(g, FLOAT64) * 64;
    return 32 + HAS(g, INT8) * 8 + HAS(g, INT16) * 16 + HAS(g, INT64) * 64;
}

static assay_id instantiate(instance *n) {
    gen *g = n->g;
    assay_id nothing = assay_void_type(n->m);
    assay_func *f = assay_add_func(n->m, nothing, 0,
                                   assay_intern(n->m, SpvOpTypeFunction, ASSAY_NO_ID, &nothing, 1));
    n->block = assay_add_block(n->m, f, NULL);
    uint64_t random = gen_below(g, 65536);
    assay_rule_request request = {gen_below(g, assay_rule_count()),
                                  widths(g, false),
                                  widths(g, true),
                                  .random = &random,
                                  .block = n->block,
                                  .operand = placeholder,
                                  .user = n};
    request.near_miss = gen_chance(g, 45);
    assay_id root = assay_instantiate_rule(n->m, &request);
    assay_foreach_inst (inst, n->block) {
        n->is_partial |= is_partial(inst);
        if (is_float_to_int(inst)) n->conversion = inst->opcode;
        if ((inst->opcode == SpvOpSRem || inst->opcode == SpvOpSMod) &&
            !HAS(g, NEGATIVE_REMAINDERS))
            return ASSAY_NO_ID;
    }
    return root;
}

void gen_rule_statement(gen *g) {
    assay_arena *arena = assay_arena_create(g->arena->context);
    instance n = {g, assay_module_create(arena, 1 << 16 | g->minor_version << 8)};
    assay_id root = instantiate(&n);
    if (root) {
        assay_foreach_inst (inst, n.block) {
            assay_id copy =
                inst->opcode == SpvOpUndef ? copy_leaf(&n, inst) : copy_operation(&n, inst);
            *assay_map_at(arena, &n.copies, inst->id) = copy;
        }
        assay_id result = assay_mapped(&n.copies, root);
        if (!n.is_partial) gen_offer(g, result);
        if (n.is_partial || gen_chance(g, 70)) gen_observe(g, result);
    }
    assay_arena_destroy(arena);
}
