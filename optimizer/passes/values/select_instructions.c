/* Trades instructions for cycles, in ways that the rules would undo and that drivers leave alone:
 *     pow(x, 16.0)        =>   four squarings
 *     (x >> 4) & 15       =>   OpBitFieldUExtract %x 4 4
 *     x / d in a loop     =>   x * r, where r = 1 / d is computed before it
 *     dot(normalize(a), b)   =>   dot(a, b) * inversesqrt(dot(a, a))
 *     sum + dot(a, b) in a loop   =>   a chain of Fma that starts at the sum; a matrix's likewise
 *     (i + lane) * pitch in a loop   =>   i * pitch + lane * pitch, a uniform and an invariant */
#include "analysis/cost.h"
#include "rules/simplifier.h"

#include <assay/unstable/motion.h>

enum {
    WITHIN_ERROR = REGROUPED | ASSAY_FP_CONTRACT | ASSAY_FP_APPROXIMATE,
    BY_RECIPROCAL = REGROUPED | ASSAY_FP_CONTRACT | ASSAY_FP_RECIPROCAL,
    MOST_ADDENDS = 8,       /* of an index; more are seldom written */
    MOST_DISTRIBUTED = 16,  /* in one loop, since each may fill a register all through it */
    GREATEST_EXPONENT = 256 /* needs as many multiplications as a power costs */
};

static bool permits(simplifier *s, const assay_inst *inst, unsigned assumed) {
    return !(assay_traits(s->m, inst->id) & ~UNDERSTOOD_TRAITS) &&
           !(assumed & ~assay_float_permissions(&s->floats, inst));
}

/* A value of the instruction's own type and traits, just before it. */
static assay_id emit_like(simplifier *s, assay_inst *inst, uint32_t code, const uint32_t *words,
                          uint32_t count) {
    return assay_emit_value(s, inst, code, assay_type(inst), words, count,
                            assay_traits(s->m, inst->id));
}

static bool is_same_in_all_lanes(const constant *value) {
    for (uint32_t i = 1; i < value->shape.lanes; i++)
        if (value->lanes[i] != value->lanes[0]) return false;
    return true;
}

static void multiply_out(simplifier *s, assay_inst *power) {
    constant exponent;
    if (!assay_read_constant(s->m, assay_word(power, 3), &exponent) ||
        !is_same_in_all_lanes(&exponent))
        return;
    double real = assay_float_from_bits(exponent.lanes[0], exponent.shape.width);
    if (!(real > 2 && real < GREATEST_EXPONENT) || real != (uint32_t)real) return;
    uint32_t whole = (uint32_t)real, top = 0, multiplications = 0;
    while (whole >> (top + 1)) multiplications += 1 + (whole >> top++ & 1);
    if (multiplications >= assay_op_of(power)->cost || !permits(s, power, WITHIN_ERROR) ||
        !assay_allow(s->m, "multiply_out_power"))
        return;
    assay_id base = assay_word(power, 2), result = base;
    while (top--) {
        result = emit_like(s, power, SpvOpFMul, ASSAY_WORDS(result, result));
        if (whole >> top & 1) result = emit_like(s, power, SpvOpFMul, ASSAY_WORDS(result, base));
    }
    assay_use_permissions(&s->floats, WITHIN_ERROR);
    assay_replace_value(s, power, result);
}

/* A whole byte or half is picked for nothing by the instruction that reads it. */
static bool is_worth_extracting(uint64_t offset, uint64_t count) {
    return offset && offset + count < 32 && !((count == 8 || count == 16) && offset % count == 0);
}

static void extract_bit_field(simplifier *s, assay_inst *mask) {
    assay_module *m = s->m;
    const assay_inst *shift = assay_operand_def(m, mask, 0);
    constant ones, offsets;
    if (shift->opcode != SpvOpShiftRightLogical || !assay_sole_use(m, shift->id) ||
        shift->block->loop != mask->block->loop ||
        !assay_read_constant(m, assay_word(mask, 1), &ones) ||
        !assay_read_constant(m, assay_word(shift, 1), &offsets) || ones.shape.width != 32 ||
        !is_same_in_all_lanes(&ones) || !ones.lanes[0] || (ones.lanes[0] & (ones.lanes[0] + 1)) ||
        assay_type_of(m, assay_word(shift, 0)) != assay_type(mask) || assay_traits(m, mask->id) ||
        assay_traits(m, shift->id))
        return;
    uint64_t count = 0;
    assay_fold_integer(SpvOpBitCount, 32, ones.lanes[0], 0, &count);
    bool pays = false;
    for (uint32_t i = 0; i < offsets.shape.lanes; i++) {
        if (offsets.lanes[i] > 32 - count) return;
        pays |= is_worth_extracting(offsets.lanes[i], count);
    }
    const assay_inst *source = assay_operand_def(m, shift, 0);
    bool by_lanes = !is_same_in_all_lanes(&offsets);
    if (!pays || (by_lanes && !assay_is_splat(m, source)) || !assay_allow(m, "extract_bit_field"))
        return;
    assay_id from = by_lanes ? assay_word(source, 0) : source->id, fields[MAX_LANES];
    for (uint32_t i = 0; i < (by_lanes ? offsets.shape.lanes : 1u); i++)
        fields[i] =
            assay_emit_value(s, mask, SpvOpBitFieldUExtract, assay_type_of(m, from),
                             ASSAY_WORDS(from, assay_const_uint(m, (uint32_t)offsets.lanes[i]),
                                         assay_const_uint(m, (uint32_t)count)),
                             0);
    assay_replace_value(
        s, mask,
        by_lanes ? emit_like(s, mask, SpvOpCompositeConstruct, fields, offsets.shape.lanes)
                 : fields[0]);
}

static void multiply_by_reciprocal(simplifier *s, assay_inst *quotient) {
    assay_module *m = s->m;
    const assay_inst *divisor = assay_operand_def(m, quotient, 1);
    bool is_splat = assay_is_splat(m, divisor);
    if (is_splat) divisor = assay_operand_def(m, divisor, 0);
    const assay_loop *loop = quotient->block->loop;
    value_shape shape = assay_shape_of(m, divisor->id);
    bool is_invariant = loop && divisor->block && !assay_loop_contains(loop, divisor->block);
    if (!is_invariant || shape.width != 32 || !permits(s, quotient, BY_RECIPROCAL) ||
        !assay_operand_def(m, quotient, 0)->block || !assay_allow(m, "multiply_by_reciprocal"))
        return;
    unsigned traits = assay_traits(m, quotient->id);
    assay_id one = assay_const(m, assay_type(divisor), assay_float_to_bits(1, shape.width));
    assay_id reciprocal = assay_emit_value(s, quotient, SpvOpFDiv, assay_type(divisor),
                                           ASSAY_WORDS(one, divisor->id), traits);
    assay_use_permissions(&s->floats, BY_RECIPROCAL);
    assay_recompute(s, quotient, is_splat ? SpvOpVectorTimesScalar : SpvOpFMul,
                    ASSAY_WORDS(assay_word(quotient, 0), reciprocal), traits);
}

static void normalize_after_dot(simplifier *s, assay_inst *dot) {
    assay_module *m = s->m;
    for (uint32_t i = 0; i < 2; i++) {
        const assay_inst *unit = assay_operand_def(m, dot, i);
        if (assay_operation(unit) != GLSL(Normalize) || !assay_sole_use(m, unit->id) ||
            unit->block->loop != dot->block->loop || assay_bit_width(m, assay_type(dot)) != 32 ||
            assay_traits(m, unit->id) || assay_traits(m, dot->id) ||
            !permits(s, unit, WITHIN_ERROR) || !permits(s, dot, WITHIN_ERROR) ||
            !assay_allow(m, "normalize_after_dot"))
            continue;
        assay_id vector = assay_word(unit, 2),
                 square = emit_like(s, dot, SpvOpDot, ASSAY_WORDS(vector, vector));
        assay_id scale = emit_like(s, dot, GLSL(InverseSqrt), &square, 1);
        assay_id product = emit_like(s, dot, SpvOpDot, ASSAY_WORDS(vector, assay_word(dot, !i)));
        assay_use_permissions(&s->floats, WITHIN_ERROR);
        assay_rewrite_value(s, dot, SpvOpFMul, ASSAY_WORDS(product, scale));
        return;
    }
}

/* A lane of a vector or a column of a matrix; ASSAY_NO_ID if it would take an instruction. */
static assay_id known_part(const assay_module *m, assay_id whole, uint32_t index) {
    const assay_inst *def = assay_def(m, whole);
    bool lists_parts =
        def->opcode == SpvOpCompositeConstruct || def->opcode == SpvOpConstantComposite;
    return lists_parts && def->count == assay_element_count(m, assay_type(def))
               ? assay_word(def, index)
               : ASSAY_NO_ID;
}

static assay_id part_of(assay_module *m, assay_inst *before, assay_id whole, uint32_t index) {
    assay_id known = known_part(m, whole, index);
    if (known) return known;
    assay_id type = assay_word(assay_def(m, assay_type_of(m, whole)), 0);
    return assay_emit(m, before, SpvOpCompositeExtract, type, ASSAY_WORDS(whole, index))->id;
}

static assay_id spread_lane(assay_module *m, assay_inst *before, assay_id vector, uint32_t lane) {
    uint32_t words[2 + MAX_LANES] = {vector, vector},
                       lanes = assay_lane_count(m, assay_type(before));
    for (uint32_t i = 0; i < lanes; i++) words[2 + i] = lane;
    return assay_emit(m, before, SpvOpVectorShuffle, assay_type(before), words, 2 + lanes)->id;
}

static bool is_product(const assay_inst *inst) {
    return inst->opcode == SpvOpFMul || inst->opcode == SpvOpVectorTimesScalar;
}

/* It saves one addition and takes several instructions, so only a loop repays it. */
static void accumulate(simplifier *s, assay_inst *sum) {
    assay_module *m = s->m;
    if (!sum->block->loop) return;
    for (uint32_t i = 2; i-- > 0;) {
        const assay_inst *product = assay_operand_def(m, sum, i),
                         *start = assay_operand_def(m, sum, !i);
        bool is_dot = product->opcode == SpvOpDot;
        if ((!is_dot && product->opcode != SpvOpMatrixTimesVector) ||
            !assay_sole_use(m, product->id) || product->block != sum->block ||
            (is_product(start) && assay_sole_use(m, start->id)) ||
            assay_traits(m, sum->id) != assay_traits(m, product->id) ||
            !permits(s, sum, WITHIN_ERROR) || !permits(s, product, WITHIN_ERROR) ||
            !assay_allow(m, "accumulate"))
            continue;
        assay_id left = assay_word(product, 0), right = assay_word(product, 1), total = start->id;
        for (uint32_t k = 0; k < assay_lane_count(m, assay_type_of(m, right)); k++) {
            assay_id a = part_of(m, sum, left, k);
            assay_id b = is_dot ? part_of(m, sum, right, k) : spread_lane(m, sum, right, k);
            total = emit_like(s, sum, GLSL(Fma), ASSAY_WORDS(a, b, total));
        }
        assay_use_permissions(&s->floats, WITHIN_ERROR);
        assay_replace_value(s, sum, total);
        return;
    }
}

enum { WHOLE = INT32_MAX };
typedef struct addend {
    assay_id value;
    uint32_t lane;   /* or WHOLE */
    bool is_uniform; /* else it is invariant */
} addend;

typedef struct addends {
    addend items[MOST_ADDENDS];
    uint32_t count, steps;
    bool changes, varies;
} addends;

/* False unless the value is a sum of uniform addends and invariant ones. */
static bool find_addends(const assay_module *m, const assay_block *block, assay_id value,
                         uint32_t lane, addends *t) {
    const assay_inst *def = assay_def(m, value);
    if (t->count == MOST_ADDENDS || ++t->steps > 4 * MOST_ADDENDS) return false;
    bool is_invariant = !def->block || !assay_loop_contains(block->loop, def->block);
    bool is_uniform = assay_uniformity_at(m, value, block) >= ASSAY_UNIFORM_IN_SUBGROUP;
    if (is_invariant || is_uniform) {
        t->items[t->count++] = (addend){value, lane, is_uniform};
        t->changes |= !is_invariant;
        t->varies |= !is_uniform;
        return true;
    }
    if (def->opcode == SpvOpIAdd)
        return find_addends(m, block, assay_word(def, 0), lane, t) &&
               find_addends(m, block, assay_word(def, 1), lane, t);
    if (lane != WHOLE)
        return known_part(m, value, lane) &&
               find_addends(m, block, known_part(m, value, lane), WHOLE, t);
    return def->opcode == SpvOpCompositeExtract && def->count == 2 &&
           assay_opcode_of(m, assay_type_of(m, assay_word(def, 0))) == SpvOpTypeVector &&
           find_addends(m, block, assay_word(def, 0), assay_word(def, 1), t);
}

static assay_id scaled_addends(assay_module *m, assay_inst *before, assay_id type, const addends *t,
                               bool uniform, assay_id factor) {
    assay_id sum = ASSAY_NO_ID;
    for (const addend *each = t->items; each != t->items + t->count; each++) {
        if (each->is_uniform != uniform) continue;
        assay_id value =
            each->lane == WHOLE ? each->value : part_of(m, before, each->value, each->lane);
        sum = sum ? assay_emit(m, before, SpvOpIAdd, type, ASSAY_WORDS(sum, value))->id : value;
    }
    return assay_emit(m, before, SpvOpIMul, type, ASSAY_WORDS(sum, factor))->id;
}

/* The scalar unit takes one product, and the other leaves the loop. The scratch of a loop's header
 * counts them. */
static void distribute(simplifier *s, assay_motion *motion, assay_inst *product) {
    assay_module *m = s->m;
    const assay_block *block = product->block;
    if (!block->loop || !block->loop->header->idom ||
        block->loop->header->scratch == MOST_DISTRIBUTED || assay_traits(m, product->id) ||
        assay_opcode_of(m, assay_type(product)) != SpvOpTypeInt)
        return;
    assay_know_uniformity(motion);
    for (uint32_t i = 0; i < 2; i++) {
        const assay_inst *factor = assay_operand_def(m, product, !i);
        uint64_t bits;
        addends t = {0};
        if ((assay_const_bits(m, factor->id, &bits) && !(bits & (bits - 1))) ||
            (factor->block && assay_loop_contains(block->loop, factor->block)) ||
            assay_uniformity_at(m, factor->id, block) < ASSAY_UNIFORM_IN_SUBGROUP ||
            !find_addends(m, block, assay_word(product, i), WHOLE, &t) || !t.changes || !t.varies ||
            !assay_allow(m, "distribute"))
            continue;
        block->loop->header->scratch++;
        assay_inst *entrance = assay_terminator(block->loop->header->idom);
        assay_id steady = scaled_addends(m, entrance, assay_type(product), &t, false, factor->id);
        assay_id moving = scaled_addends(m, product, assay_type(product), &t, true, factor->id);
        assay_rewrite_value(s, product, SpvOpIAdd, ASSAY_WORDS(steady, moving));
        return;
    }
}

static void select_instructions(assay_run *run, assay_func *f) {
    simplifier s = assay_editor_of(run, f);
    assay_motion motion = assay_motion_of(run, f);
    if (run->options->prefer_size || assay_has_capability(s.m, SpvCapabilityKernel)) return;
    assay_foreach_reachable_block (block, f) {
        block->scratch = 0;
        assay_foreach_inst (inst, block) {
            switch (assay_operation(inst)) {
            case GLSL(Pow): multiply_out(&s, inst); break;
            case SpvOpBitwiseAnd: extract_bit_field(&s, inst); break;
            case SpvOpFDiv: multiply_by_reciprocal(&s, inst); break;
            case SpvOpDot: normalize_after_dot(&s, inst); break;
            case SpvOpFAdd: accumulate(&s, inst); break;
            case SpvOpIMul: distribute(&s, &motion, inst); break;
            default: break;
            }
        }
    }
}

const assay_pass assay_pass_select_instructions = {
    .name = "select-instructions",
    .summary = "Spell powers, bit fields, divisions and products in more instructions that take "
               "fewer cycles",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = select_instructions,
};
