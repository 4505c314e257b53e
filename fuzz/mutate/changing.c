/* Mutations that change what a module computes. */
#include "mutator.h"
#include <assay/unstable/rules.h>

enum { MAX_GRAFT_DEPTH = 4 };

typedef struct family {
    uint16_t count, members[14];
} family;

/* The members of each take the same operands, and give the same type. */
static const family core_families[] = {
    {9,
     {SpvOpIAdd, SpvOpISub, SpvOpIMul, SpvOpSDiv, SpvOpSRem, SpvOpSMod, SpvOpBitwiseOr,
      SpvOpBitwiseXor, SpvOpBitwiseAnd}},
    {6, {SpvOpFAdd, SpvOpFSub, SpvOpFMul, SpvOpFDiv, SpvOpFRem, SpvOpFMod}},
    {4, {SpvOpLogicalEqual, SpvOpLogicalNotEqual, SpvOpLogicalOr, SpvOpLogicalAnd}},
    {2, {SpvOpUDiv, SpvOpUMod}},
    {2, {SpvOpSNegate, SpvOpNot}},
    {2, {SpvOpAny, SpvOpAll}},
    {2, {SpvOpConvertSToF, SpvOpConvertUToF}},
    {2, {SpvOpBitFieldSExtract, SpvOpBitFieldUExtract}},
    {3, {SpvOpShiftRightLogical, SpvOpShiftRightArithmetic, SpvOpShiftLeftLogical}},
    {10,
     {SpvOpIEqual, SpvOpINotEqual, SpvOpUGreaterThan, SpvOpSGreaterThan, SpvOpUGreaterThanEqual,
      SpvOpSGreaterThanEqual, SpvOpULessThan, SpvOpSLessThan, SpvOpULessThanEqual,
      SpvOpSLessThanEqual}},
    {12,
     {SpvOpFOrdEqual, SpvOpFUnordEqual, SpvOpFOrdNotEqual, SpvOpFUnordNotEqual, SpvOpFOrdLessThan,
      SpvOpFUnordLessThan, SpvOpFOrdGreaterThan, SpvOpFUnordGreaterThan, SpvOpFOrdLessThanEqual,
      SpvOpFUnordLessThanEqual, SpvOpFOrdGreaterThanEqual, SpvOpFUnordGreaterThanEqual}},
};
enum { INTEGER_FAMILY, FLOAT_FAMILY, LOGIC_FAMILY };

static const family glsl_families[] = {
    {4, {GLSLstd450SMin, GLSLstd450SMax, GLSLstd450UMin, GLSLstd450UMax}},
    {5, {GLSLstd450FMin, GLSLstd450FMax, GLSLstd450NMin, GLSLstd450NMax, GLSLstd450Step}},
    {10,
     {GLSLstd450FAbs, GLSLstd450FSign, GLSLstd450Floor, GLSLstd450Ceil, GLSLstd450Trunc,
      GLSLstd450RoundEven, GLSLstd450Fract, GLSLstd450Sqrt, GLSLstd450InverseSqrt,
      GLSLstd450Normalize}},
    {7,
     {GLSLstd450Sin, GLSLstd450Cos, GLSLstd450Exp, GLSLstd450Exp2, GLSLstd450Log, GLSLstd450Log2,
      GLSLstd450Atan}},
    {5, {GLSLstd450FClamp, GLSLstd450NClamp, GLSLstd450FMix, GLSLstd450Fma, GLSLstd450SmoothStep}},
    {2, {GLSLstd450SAbs, GLSLstd450SSign}},
    {2, {GLSLstd450SClamp, GLSLstd450UClamp}},
};

static uint32_t member_of(mutator *x, const family *f) {
    return f->members[mutator_below(x, f->count)];
}

static uint32_t sibling(mutator *x, const family *families, size_t count, uint32_t number) {
    for (const family *f = families; f < families + count; f++)
        for (uint32_t i = 0; i < f->count; i++)
            if (f->members[i] == number) return member_of(x, f);
    return number;
}

bool mutate_opcode(mutator *x, assay_inst *site) {
    /* A decoration may suit only the present opcode. */
    if (!mutator_is_computation(x->m, site) || assay_traits(x->m, site->id) & ~ASSAY_TRAIT_RELAXED)
        return false;
    uint32_t glsl = assay_glsl_op(site), old = glsl ? glsl : site->opcode;
    uint32_t next = glsl ? sibling(x, glsl_families, ASSAY_COUNT(glsl_families), old)
                         : sibling(x, core_families, ASSAY_COUNT(core_families), old);
    if (next == old) return false;
    uint32_t *words = assay_operand_words(x->arena, site);
    if (glsl) words[1] = next;
    assay_rewrite(x->m, site, glsl ? site->opcode : next, words, site->count);
    return true;
}

static bool replace_operand(mutator *x, assay_use *use, assay_id value) {
    if (!value || value == use->word) return false;
    assay_set_operand(x->m, use->user, use->index, value);
    return true;
}

bool mutate_operand(mutator *x, assay_inst *site) {
    assay_use *use = mutator_free_operand(x, site);
    return use &&
           replace_operand(x, use, mutator_available(x, site, assay_type_of(x->m, use->word)));
}

bool mutate_constant(mutator *x, assay_inst *site) {
    assay_use *use = mutator_free_operand(x, site);
    if (!use) return false;
    assay_id type = assay_type_of(x->m, use->word);
    uint64_t bits;
    if (mutator_below(x, 24) == 0) return replace_operand(x, use, assay_undef(x->m, type));
    if (assay_const_bits(x->m, use->word, &bits) && mutator_below(x, 2))
        return replace_operand(x, use,
                               assay_const(x->m, type, mutator_below(x, 2) ? bits + 1 : bits - 1));
    return replace_operand(x, use, mutator_constant(x, type));
}

bool mutate_operand_order(mutator *x, assay_inst *site) {
    assay_use *a = mutator_free_operand(x, site), *b = mutator_free_operand(x, site);
    if (site->opcode == SpvOpBranchConditional) {
        a = &site->operands[1];
        b = &site->operands[2];
    }
    if (!a || !b || assay_type_of(x->m, a->word) != assay_type_of(x->m, b->word)) return false;
    assay_id first = a->word;
    return replace_operand(x, a, b->word) && replace_operand(x, b, first);
}

/* Another lane of a shuffle, an extract or an insert. */
bool mutate_selector(mutator *x, assay_inst *site) {
    assay_module *m = x->m;
    bool is_shuffle = site->opcode == SpvOpVectorShuffle,
         is_insert = site->opcode == SpvOpCompositeInsert;
    if (!is_shuffle && !is_insert && site->opcode != SpvOpCompositeExtract) return false;
    uint32_t lanes = assay_lane_count(m, assay_type_of(m, assay_word(site, is_insert)));
    if (lanes == 1) return false;
    if (is_shuffle) lanes += assay_lane_count(m, assay_type_of(m, assay_word(site, 1)));
    uint32_t index = is_shuffle ? 2 + mutator_below(x, site->count - 2u) : site->count - 1u;
    bool is_undefined = is_shuffle && mutator_below(x, 12) == 0;
    assay_set_operand(m, site, index, is_undefined ? UINT32_MAX : mutator_below(x, lanes));
    return true;
}

bool mutate_insert_operation(mutator *x, assay_inst *site) {
    assay_use *use = mutator_free_operand(x, site);
    if (!use) return false;
    assay_id type = assay_type_of(x->m, use->word), operands[2];
    uint32_t kind = mutator_scalar_kind(x->m, type), side = mutator_below(x, 2);
    operands[side] = use->word;
    if (mutator_below(x, 4) == 0) {
        uint32_t opcode = kind == SpvOpTypeFloat  ? SpvOpFNegate
                          : kind == SpvOpTypeBool ? SpvOpLogicalNot
                          : side                  ? SpvOpNot
                                                  : SpvOpSNegate;
        return replace_operand(x, use, assay_emit(x->m, site, opcode, type, &use->word, 1)->id);
    }
    operands[!side] = mutator_value(x, site, type);
    uint32_t which = kind == SpvOpTypeInt     ? INTEGER_FAMILY
                     : kind == SpvOpTypeFloat ? FLOAT_FAMILY
                                              : LOGIC_FAMILY;
    return replace_operand(
        x, use, assay_emit(x->m, site, member_of(x, &core_families[which]), type, operands, 2)->id);
}

/* Drops a store, or adds one before a load or after another. */
bool mutate_store(mutator *x, assay_inst *site) {
    if (site->opcode != SpvOpStore && site->opcode != SpvOpLoad) return false;
    assay_id pointer = assay_word(site, 0), pointer_type = assay_type_of(x->m, pointer);
    assay_id type = assay_pointee(x->m, pointer_type);
    uint32_t storage = assay_word(assay_def(x->m, pointer_type), 0);
    if (site->opcode == SpvOpStore && mutator_below(x, 2)) {
        assay_kill(x->m, site);
        return true;
    }
    if (!mutator_scalar_kind(x->m, type) ||
        (storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate) ||
        assay_is_read_only(x->m, pointer))
        return false;
    assay_emit(x->m, site, SpvOpStore, ASSAY_NO_ID,
               ASSAY_WORDS(pointer, mutator_value(x, site, type)));
    return true;
}

/* ---- Crossover ---- */

static assay_id import_type(mutator *x, assay_id type) {
    uint32_t kind = mutator_scalar_kind(x->donor, type), width = assay_bit_width(x->donor, type);
    const assay_inst *def = assay_def(x->donor, assay_scalar_type(x->donor, type));
    assay_id scalar =
        assay_intern(x->m, kind, ASSAY_NO_ID, assay_operand_words(x->arena, def), def->count);
    if (width == 8) assay_add_capability(x->m, SpvCapabilityInt8);
    if (width == 16)
        assay_add_capability(x->m,
                             kind == SpvOpTypeInt ? SpvCapabilityInt16 : SpvCapabilityFloat16);
    if (width == 64)
        assay_add_capability(x->m,
                             kind == SpvOpTypeInt ? SpvCapabilityInt64 : SpvCapabilityFloat64);
    return assay_vector_type(x->m, scalar, assay_lane_count(x->donor, type));
}

/* Copies the donor's expression to before the site, with the site's values as its leaves. */
static assay_id import_expression(mutator *x, assay_inst *site, assay_id value, uint32_t depth) {
    const assay_inst *def = assay_def(x->donor, value);
    assay_id type = import_type(x, assay_type(def));
    uint64_t bits;
    if (assay_const_bits(x->donor, value, &bits)) return assay_const(x->m, type, bits);
    const assay_entry *entry = assay_opcode_entry(def->opcode);
    bool needs_extension = entry->minor_version > 0;
    /* A select of vectors on one condition needs SPIR-V 1.4. */
    if (depth == MAX_GRAFT_DEPTH || !mutator_is_computation(x->donor, def) || needs_extension ||
        (def->opcode == SpvOpSelect && x->donor->version > x->m->version))
        return mutator_value(x, site, type);
    uint32_t *words = assay_operand_words(x->arena, def), first = assay_glsl_op(def) ? 2 : 0;
    if (first) words[0] = assay_import(x->m, "GLSL.std.450");
    for (uint32_t i = first; i < def->count; i++)
        if (assay_is_id(def, i)) words[i] = import_expression(x, site, words[i], depth + 1);
    return assay_emit(x->m, site, def->opcode, type, words, def->count)->id;
}

bool mutate_graft(mutator *x, assay_inst *site) {
    assay_use *use = x->donor ? mutator_free_operand(x, site) : NULL;
    if (!use || !assay_has_capability(x->donor, SpvCapabilityShader)) return false;
    assay_id type = assay_type_of(x->m, use->word);
    assay_insts roots = mutator_sites(x->arena, x->donor);
    for (uint32_t n = 0, first = mutator_below(x, roots.count); n < roots.count; n++) {
        const assay_inst *root = roots.items[(first + n) % roots.count];
        if (!mutator_is_computation(x->donor, root) ||
            assay_bit_width(x->donor, assay_type(root)) != assay_bit_width(x->m, type) ||
            assay_lane_count(x->donor, assay_type(root)) != assay_lane_count(x->m, type))
            continue;
        if (import_type(x, assay_type(root)) == type)
            return replace_operand(x, use, import_expression(x, site, root->id, 0));
    }
    return false;
}

/* ---- Rules ---- */

typedef struct leaves {
    mutator *mutator;
    const assay_inst *site;
} leaves;

static assay_id leaf(void *user, assay_id type) {
    const leaves *from = user;
    return mutator_value(from->mutator, from->site, type);
}

/* Tries rules until the left side of one has the type of the site's operand. */
bool mutate_rule(mutator *x, assay_inst *site) {
    enum { ATTEMPTS = 12 };
    assay_use *use = mutator_free_operand(x, site);
    if (!use) return false;
    assay_id type = assay_type_of(x->m, use->word);
    const assay_inst *last_old = site->previous;
    for (uint32_t n = 0; n < ATTEMPTS; n++) {
        assay_rule_request request = {mutator_below(x, assay_rule_count()),
                                      32,
                                      32,
                                      .random = &x->random,
                                      .before = site,
                                      .operand = leaf,
                                      .user = &(leaves){x, site}};
        request.near_miss = mutator_below(x, 2);
        assay_id root = assay_instantiate_rule(x->m, &request);
        if (root && assay_type_of(x->m, root) == type) return replace_operand(x, use, root);
        while (site->previous != last_old) assay_kill(x->m, site->previous);
    }
    return false;
}
