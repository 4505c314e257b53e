/* Coded rules for OpCompositeExtract: takes a part from where it was put in. */
#include "simplifier.h"

/* Bounds on a path, and on the walk along a chain of inserts, which keeps the pass linear. */
enum { MAX_DEPTH = 16, MAX_STEPS = 256, MAX_JOINED = 8 };

/* A part of a value. The path ends at the end of the array, so that it can grow at the front. */
typedef struct part {
    assay_id whole;
    uint32_t start;
    uint32_t path[MAX_DEPTH];
} part;

static bool enter(part *p, assay_id element, uint32_t levels) {
    if (!element) return false;
    p->whole = element;
    p->start += levels;
    return true;
}

static bool through_construct(const assay_module *m, part *p, const assay_inst *construct) {
    uint32_t *index = &p->path[p->start], type = assay_opcode_of(m, assay_type(construct));
    if (type == SpvOpTypeStruct || type == SpvOpTypeArray || type == SpvOpTypeMatrix)
        return *index < construct->count && enter(p, assay_word(construct, *index), 1);
    if (type != SpvOpTypeVector) return false;
    for (uint32_t i = 0, first = 0; i < construct->count; i++) {
        uint32_t lanes = assay_lane_count(m, assay_type_of(m, assay_word(construct, i)));
        if (*index - first < lanes) {
            *index -= first;
            return enter(p, assay_word(construct, i), lanes == 1);
        }
        first += lanes;
    }
    return false;
}

static bool through_insert(part *p, const assay_inst *insert) {
    uint32_t depth = insert->count - 2;
    for (uint32_t i = 0; i < depth; i++) {
        if (p->start + i == MAX_DEPTH) return false;
        if (p->path[p->start + i] != assay_word(insert, 2 + i))
            return enter(p, assay_word(insert, 1), 0);
    }
    return enter(p, assay_word(insert, 0), depth);
}

static bool through_shuffle(assay_module *m, part *p, const assay_inst *shuffle) {
    uint32_t *index = &p->path[p->start];
    if (*index >= shuffle->count - 2u) return false;
    uint32_t lane = assay_word(shuffle, 2 + *index);
    uint32_t split = assay_lane_count(m, assay_type_of(m, assay_word(shuffle, 0)));
    if (lane == UINT32_MAX)
        return enter(p, assay_undef(m, assay_scalar_type(m, assay_type(shuffle))), 1);
    *index = lane < split ? lane : lane - split;
    return enter(p, assay_word(shuffle, lane >= split), 0);
}

static bool keeps_type(const assay_module *m, const part *p, assay_id other) {
    assay_id a = assay_type_of(m, p->whole), b = assay_type_of(m, other);
    for (uint32_t i = p->start; i < MAX_DEPTH && a && b; i++) {
        a = assay_element_type(m, a, p->path[i]);
        b = assay_element_type(m, b, p->path[i]);
    }
    return a && a == b;
}

static bool step(assay_module *m, part *p) {
    const assay_inst *def = assay_def(m, p->whole);
    switch (def->opcode) {
    case SpvOpSpecConstantComposite:
        /* SPIRV-Cross declares no name for the parts of the workgroup's size. */
        return !assay_find_decoration(m, def->id, ASSAY_NO_MEMBER, SpvDecorationBuiltIn) &&
               through_construct(m, p, def);
    case SpvOpCompositeConstruct: return through_construct(m, p, def);
    case SpvOpCompositeInsert: return through_insert(p, def);
    case SpvOpVectorShuffle: return through_shuffle(m, p, def);
    case SpvOpCopyLogical:
        return keeps_type(m, p, assay_word(def, 0)) && enter(p, assay_word(def, 0), 0);
    case SpvOpConstantComposite:
    case SpvOpConstantNull:
    case SpvOpUndef: return enter(p, assay_const_element(m, def->id, p->path[p->start]), 1);
    default: return false;
    }
}

/* False if the walk was cut short. */
static bool trace(assay_module *m, part *p) {
    for (uint32_t steps = 0; steps < MAX_STEPS; steps++)
        if (p->start == MAX_DEPTH || !step(m, p)) return true;
    return false;
}

/* Writes the operands of the extract that gives the part. */
static uint32_t spell(const part *p, uint32_t *words) {
    words[0] = p->whole;
    memcpy(words + 1, p->path + p->start, (MAX_DEPTH - p->start) * sizeof *words);
    return 1 + MAX_DEPTH - p->start;
}

static bool is_at_hand(const assay_module *m, assay_id vector, uint32_t lane) {
    const assay_inst *def = assay_def(m, vector);
    return assay_is_constant(def) || (def->opcode == SpvOpCompositeConstruct && def->count > lane &&
                                      def->count == assay_lane_count(m, assay_type(def)));
}

/* (a * b).x is a.x * b.x, which is no longer if one of the two lanes is at hand. */
static bool narrow_operation(simplifier *s, assay_inst *extract, assay_inst *source) {
    assay_module *m = s->m;
    const operation *op = assay_find_operation(assay_operation(source));
    uint32_t first = first_argument(source), lane = assay_word(extract, 1), needed = 0;
    if (!is_lane_wise(op) || source->count != first + op->arity ||
        assay_lane_count(m, assay_type(source)) == 1 || !assay_sole_use(m, source->id) ||
        !assay_may_be_constant(m, assay_type(source)))
        return false;
    unsigned traits = assay_traits(m, source->id);
    traits |= assay_traits(m, extract->id) & ~ASSAY_TRAIT_RELAXED;
    uint32_t arguments[3] = {0};
    for (uint32_t i = 0; i < op->arity; i++) {
        arguments[i] = assay_word(source, first + i);
        if (!assay_may_be_constant(m, assay_type_of(m, arguments[i]))) return false;
        needed += assay_shape_of(m, arguments[i]).lanes > 1 && !is_at_hand(m, arguments[i], lane);
    }
    if (needed > 1 || (traits & ~UNDERSTOOD_TRAITS) || !assay_allow(m, "narrow_to_lane"))
        return false;
    for (uint32_t i = 0; i < op->arity; i++) {
        assay_id type = assay_type_of(m, arguments[i]);
        if (assay_lane_count(m, type) == 1) continue;
        arguments[i] =
            assay_emit_value(s, source, SpvOpCompositeExtract, assay_scalar_type(m, type),
                             ASSAY_WORDS(arguments[i], lane), traits & ASSAY_TRAIT_NON_UNIFORM);
    }
    uint32_t code = op->code == SpvOpVectorTimesScalar ? SpvOpFMul : op->code;
    assay_replace_value(
        s, extract,
        assay_emit_value(s, source, code, assay_type(extract), arguments, op->arity, traits));
    return true;
}

/* Of a result with two parts, only the first may be wanted. */
static bool narrow_pair(simplifier *s, assay_inst *extract, assay_inst *source) {
    uint32_t opcode = source->opcode == SpvOpIAddCarry    ? SpvOpIAdd
                      : source->opcode == SpvOpISubBorrow ? SpvOpISub
                                                          : SpvOpIMul;
    if (extract->count != 2 || assay_word(extract, 1) != 0 || !assay_sole_use(s->m, source->id) ||
        !assay_allow(s->m, "low_part_only"))
        return false;
    assay_recompute(s, extract, opcode, ASSAY_WORDS(assay_word(source, 0), assay_word(source, 1)),
                    assay_traits(s->m, extract->id));
    return true;
}

/* Whether an extract would die if its users took their parts straight from its operand. A vector
 * with several users stays, for the passes that work on lanes. */
static bool dies_by_joining(const assay_module *m, const assay_inst *extract) {
    if (assay_lane_count(m, assay_type(extract)) > 1) return assay_sole_use(m, extract->id);
    uint32_t count = 0;
    assay_foreach_use (use, m, extract->id)
        if (use->user->opcode != SpvOpCompositeExtract || ++count > MAX_JOINED) return false;
    return true;
}

bool assay_simplify_extract(simplifier *s, assay_inst *extract) {
    assay_module *m = s->m;
    uint32_t depth = extract->count - 1u, words[1 + MAX_DEPTH];
    if (depth > MAX_DEPTH) return false;
    part p = {assay_word(extract, 0), MAX_DEPTH - depth};
    for (uint32_t i = 0; i < depth; i++) p.path[p.start + i] = assay_word(extract, 1 + i);
    assay_inst *source = assay_def(m, p.whole);
    if (source->opcode == SpvOpCompositeExtract && source->count - 1u <= p.start &&
        dies_by_joining(m, source) && assay_can_replace(m, source, assay_word(source, 0))) {
        for (uint32_t i = source->count; --i;) p.path[--p.start] = assay_word(source, i);
        p.whole = assay_word(source, 0);
    }
    if (!trace(m, &p)) return false;
    if (p.start == MAX_DEPTH) return assay_try_replace(s, extract, p.whole, "extract_known_part");
    if (p.whole != source->id) {
        if (!assay_allow(m, "extract_from_origin")) return false;
        uint32_t count = spell(&p, words);
        assay_rewrite_value(s, extract, SpvOpCompositeExtract, words, count);
        return true;
    }
    if (source->home != ASSAY_IN_BLOCK) return false;
    if (assay_op_is(source->opcode, ASSAY_OP_PAIR)) return narrow_pair(s, extract, source);
    return narrow_operation(s, extract, source);
}

bool assay_simplify_dynamic_lane(simplifier *s, assay_inst *inst) {
    assay_module *m = s->m;
    const assay_inst *vector = assay_operand_def(m, inst, 0);
    assay_id index = assay_word(inst, inst->count - 1u);
    bool extracts = inst->opcode == SpvOpVectorExtractDynamic;
    uint64_t lane;
    if (assay_const_bits(m, index, &lane)) {
        if (lane >= assay_lane_count(m, assay_type(vector)) || !assay_allow(m, "constant_lane"))
            return false;
        if (extracts)
            assay_rewrite_value(s, inst, SpvOpCompositeExtract,
                                ASSAY_WORDS(vector->id, (uint32_t)lane));
        else
            assay_rewrite_value(s, inst, SpvOpCompositeInsert,
                                ASSAY_WORDS(assay_word(inst, 1), vector->id, (uint32_t)lane));
        return true;
    }
    if (!extracts) return false;
    if (assay_is_splat(m, vector))
        return assay_try_replace(s, inst, assay_word(vector, 0), "lane_of_splat");
    return vector->opcode == SpvOpVectorInsertDynamic && assay_word(vector, 2) == index &&
           assay_try_replace(s, inst, assay_word(vector, 1), "lane_just_inserted");
}
