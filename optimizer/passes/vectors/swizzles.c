/* Peepholes on shuffles, inserts, extracts and constructs of vectors. Each lane of a move is traced
 * to its origin, and the move is rebuilt from the origins in the fewest instructions:
 *     vec4(v.x, v.y, v.z, 1.0)   =>   OpCompositeConstruct %v %one
 *     v.zyx.zy                   =>   OpVectorShuffle %v %v 0 1
 *     (v.x = a.y; v.y = a.x)     =>   OpVectorShuffle %a %v 1 0 4 5
 * A negation moves past a swizzle to its reader, where the simplifier's rules take it in. */
#include "lanes.h"

enum { MOST_OWNED = 48 }; /* moves weighed for one vector: three for each lane of the widest */
enum { NO_PLAN = 1000, NO_LANE = ASSAY_MAX_LANES };

typedef struct move {
    assay_module *m;
    assay_inst *inst;
    uint32_t count;
    lane lanes[ASSAY_MAX_LANES];
    assay_id owned[MOST_OWNED]; /* the moves that nothing else keeps alive */
    uint32_t owned_count;
} move;

static bool is_owned(const move *v, assay_id id) {
    for (uint32_t i = 0; i < v->owned_count; i++)
        if (v->owned[i] == id) return true;
    return false;
}

static bool is_used_only_within(const move *v, assay_id id) {
    assay_foreach_use (use, v->m, id)
        if (use->user != v->inst && !is_owned(v, use->user->id)) return false;
    return true;
}

static bool is_origin(const move *v, assay_id id) {
    for (uint32_t i = 0; i < v->count; i++)
        if (v->lanes[i].value == id) return true;
    return false;
}

static void find_owned(move *v) {
    for (uint32_t next = 0; next <= v->owned_count; next++) {
        assay_foreach_id_operand (use, next ? assay_def(v->m, v->owned[next - 1]) : v->inst) {
            if (v->owned_count < MOST_OWNED && assay_is_move(v->m, assay_def(v->m, use->word)) &&
                !is_owned(v, use->word) && !is_origin(v, use->word) &&
                is_used_only_within(v, use->word))
                v->owned[v->owned_count++] = use->word;
        }
    }
}

static void become(move *v, uint32_t opcode, const uint32_t *words, uint32_t count) {
    bool is_same = v->inst->opcode == opcode && v->inst->count == count;
    for (uint32_t i = 0; is_same && i < count; i++) is_same = assay_word(v->inst, i) == words[i];
    if (!is_same && assay_allow(v->m, "rebuild-move"))
        assay_rewrite(v->m, v->inst, opcode, words, count);
}

static bool replace(move *v, assay_id value) {
    if (!assay_can_replace(v->m, v->inst, value)) return false;
    if (assay_allow(v->m, "propagate-copy")) assay_replace(v->m, v->inst, value);
    return true;
}

/* The vector that lanes from `first` on, but for `skipped`, spell out whole; or ASSAY_NO_ID. */
static assay_id whole_vector(const move *v, uint32_t first, uint32_t skipped) {
    uint32_t at = first;
    while (at < v->count && (at == skipped || v->lanes[at].kind == LANE_UNDEFINED)) at++;
    if (at == v->count || v->lanes[at].kind != LANE_OF_VECTOR) return ASSAY_NO_ID;
    assay_id vector = v->lanes[at].value;
    uint32_t end = first + assay_channel_count(v->m, vector);
    if (end > v->count || at >= end) return ASSAY_NO_ID;
    for (; at < end; at++)
        if (at != skipped && v->lanes[at].kind != LANE_UNDEFINED &&
            (v->lanes[at].value != vector || v->lanes[at].channel != at - first))
            return ASSAY_NO_ID;
    return vector;
}

/* How many lanes from `first` on, `skipped` aside, one shuffle can gather. */
static uint32_t shuffle_reach(const move *v, uint32_t first, uint32_t skipped) {
    assay_id sources[2] = {0};
    uint32_t at = first;
    for (; at < v->count; at++) {
        const lane *l = &v->lanes[at];
        if (at == skipped || l->kind == LANE_UNDEFINED) continue;
        assay_id source = l->kind == LANE_CONSTANT ? UINT32_MAX : l->value;
        assay_id *slot = &sources[sources[0] && sources[0] != source];
        if (l->kind == LANE_SCALAR || (*slot && *slot != source)) break;
        *slot = source;
    }
    return at - first;
}

/* A lane that does not matter repeats another, since some consumers refuse 0xFFFFFFFF. */
static void spell_shuffle(const move *v, assay_id type, uint32_t first, uint32_t skipped,
                          uint32_t *words) {
    uint32_t count = assay_lane_count(v->m, type), filler = 0;
    words[0] = words[1] = ASSAY_NO_ID;
    for (uint32_t i = 0; i < count; i++) {
        lane l = v->lanes[first + i];
        words[2 + i] = UINT32_MAX;
        if (first + i == skipped || l.kind == LANE_UNDEFINED) continue;
        if (l.kind == LANE_CONSTANT)
            l = (lane){.value = assay_constant_of_lanes(v->m, type, v->lanes + first),
                       .channel = i};
        if (!words[0]) words[0] = words[1] = l.value;
        if (l.value != words[0]) words[1] = l.value;
        filler = words[2 + i] =
            l.channel + (l.value == words[0] ? 0 : assay_channel_count(v->m, words[0]));
    }
    for (uint32_t i = 0; i < count; i++)
        if (words[2 + i] == UINT32_MAX) words[2 + i] = filler;
}

static assay_id emit_shuffle(move *v, assay_id type, uint32_t first, uint32_t skipped) {
    uint32_t words[2 + ASSAY_MAX_LANES];
    spell_shuffle(v, type, first, skipped, words);
    return assay_emit(v->m, v->inst, SpvOpVectorShuffle, type, words,
                      2 + assay_lane_count(v->m, type))
        ->id;
}

/* The instructions that it takes to have the lane as a scalar. */
static uint32_t scalar_cost(const move *v, const lane *l) {
    return l->kind == LANE_OF_VECTOR && (!l->extracted || is_owned(v, l->extracted));
}

static assay_id as_scalar(move *v, const lane *l) {
    assay_id type = assay_scalar_type(v->m, assay_type(v->inst));
    if (l->kind == LANE_UNDEFINED) {
        for (uint32_t i = 0; i < v->count; i++)
            if (v->lanes[i].kind == LANE_SCALAR) return v->lanes[i].value;
        return assay_const(v->m, type, 0);
    }
    if (l->kind == LANE_CONSTANT) return assay_lane_constant(v->m, *l);
    if (l->kind == LANE_SCALAR) return l->value;
    if (l->extracted) return l->extracted;
    return assay_emit(v->m, v->inst, SpvOpCompositeExtract, type, ASSAY_WORDS(l->value, l->channel))
        ->id;
}

/* A construct's operands: by the lane at which each starts, its length, and the least number of
 * other instructions that the lanes from there on take. */
typedef struct parts {
    uint32_t length[ASSAY_MAX_LANES], cost[ASSAY_MAX_LANES + 1];
    assay_id whole[ASSAY_MAX_LANES];
    bool reads_extracts;
} parts;

static parts plan_construct(const move *v) {
    parts p = {0};
    for (uint32_t at = v->count; at-- > 0;) {
        p.length[at] = 1;
        p.cost[at] = scalar_cost(v, &v->lanes[at]) + p.cost[at + 1];
        uint32_t reach = v->lanes[at].kind == LANE_OF_VECTOR ? shuffle_reach(v, at, NO_LANE) : 0;
        for (uint32_t length = 2; length <= reach && length <= 4 && length < v->count; length++) {
            if (1 + p.cost[at + length] >= p.cost[at]) continue;
            p.cost[at] = 1 + p.cost[at + length];
            p.length[at] = length;
        }
        assay_id whole = whole_vector(v, at, NO_LANE);
        uint32_t length = whole ? assay_channel_count(v->m, whole) : 0;
        if (!whole || length == v->count || p.cost[at + length] > p.cost[at]) continue;
        p.cost[at] = p.cost[at + length];
        p.length[at] = length;
        p.whole[at] = whole;
    }
    for (uint32_t at = 0; at < v->count; at += p.length[at])
        p.reads_extracts |= p.length[at] == 1 && v->lanes[at].kind == LANE_OF_VECTOR;
    return p;
}

static void build_construct(move *v, const parts *p) {
    uint32_t words[ASSAY_MAX_LANES], count = 0;
    assay_id scalar = assay_scalar_type(v->m, assay_type(v->inst));
    for (uint32_t at = 0; at < v->count; at += p->length[at]) {
        if (p->whole[at])
            words[count++] = p->whole[at];
        else if (p->length[at] == 1)
            words[count++] = as_scalar(v, &v->lanes[at]);
        else
            words[count++] =
                emit_shuffle(v, assay_vector_type(v->m, scalar, p->length[at]), at, NO_LANE);
    }
    if (p->cost[0])
        assay_rewrite(v->m, v->inst, SpvOpCompositeConstruct, words, count);
    else
        become(v, SpvOpCompositeConstruct, words, count);
}

static assay_id same_size_vector(const move *v, uint32_t skipped) {
    assay_id whole = whole_vector(v, 0, skipped);
    return whole && assay_channel_count(v->m, whole) == v->count ? whole : ASSAY_NO_ID;
}

static uint32_t insert_cost(const move *v, uint32_t at) {
    const lane *l = &v->lanes[at];
    if (l->kind != LANE_SCALAR && l->kind != LANE_OF_VECTOR) return NO_PLAN;
    if (same_size_vector(v, at)) return scalar_cost(v, l);
    return shuffle_reach(v, 0, at) == v->count ? 1 + scalar_cost(v, l) : NO_PLAN;
}

static void build_insert(move *v, uint32_t at, uint32_t cost) {
    assay_id base = same_size_vector(v, at);
    if (!base) base = emit_shuffle(v, assay_type(v->inst), 0, at);
    const uint32_t words[] = {as_scalar(v, &v->lanes[at]), base, at};
    if (cost)
        assay_rewrite(v->m, v->inst, SpvOpCompositeInsert, words, 3);
    else
        become(v, SpvOpCompositeInsert, words, 3);
}

/* Where one instruction will do, the choice depends on the lanes alone, so that equal vectors are
 * spelled alike. Anything longer must save an instruction. */
static void rebuild_vector(move *v, unsigned kinds) {
    assay_module *m = v->m;
    assay_id type = assay_type(v->inst), whole = same_size_vector(v, NO_LANE);
    if (kinds == 1u << LANE_UNDEFINED) whole = assay_undef(m, type);
    if ((kinds & ~(1u << LANE_UNDEFINED)) == 1u << LANE_CONSTANT)
        whole = assay_constant_of_lanes(m, type, v->lanes);
    if (whole) {
        if (!replace(v, whole)) become(v, SpvOpCopyObject, &whole, 1);
        return;
    }
    find_owned(v);
    parts p = plan_construct(v);
    if (p.cost[0] == 0 && !p.reads_extracts) {
        build_construct(v, &p);
        return;
    }
    if (shuffle_reach(v, 0, NO_LANE) == v->count) {
        uint32_t words[2 + ASSAY_MAX_LANES];
        spell_shuffle(v, type, 0, NO_LANE, words);
        become(v, SpvOpVectorShuffle, words, 2 + v->count);
        return;
    }
    uint32_t best = 0, least = NO_PLAN;
    for (uint32_t at = 0; at < v->count; at++) {
        uint32_t cost = insert_cost(v, at);
        if (cost >= least) continue;
        best = at;
        least = cost;
    }
    uint32_t cost = ASSAY_MIN(least, p.cost[0]);
    if (cost && (cost >= v->owned_count || !assay_allow(m, "rebuild-move"))) return;
    if (least == 0 || least < p.cost[0])
        build_insert(v, best, least);
    else
        build_construct(v, &p);
}

static void rebuild_extract(move *v) {
    const lane *l = v->lanes;
    if (l->kind == LANE_OF_VECTOR)
        become(v, SpvOpCompositeExtract, ASSAY_WORDS(l->value, l->channel));
    else if (l->kind == LANE_UNDEFINED)
        replace(v, assay_undef(v->m, assay_type(v->inst)));
    else
        replace(v, as_scalar(v, l));
}

/* (-v).yx => -(v.yx), if nothing else reads -v. */
static void sink_negation(assay_module *m, assay_inst *inst) {
    bool is_swizzle =
        inst->opcode == SpvOpVectorShuffle && assay_word(inst, 0) == assay_word(inst, 1);
    if (!is_swizzle && inst->opcode != SpvOpCompositeExtract) return;
    assay_inst *negation = assay_operand_def(m, inst, 0);
    if ((negation->opcode != SpvOpFNegate && negation->opcode != SpvOpSNegate) ||
        negation->block != inst->block ||
        assay_type_of(m, assay_word(negation, 0)) != assay_type(negation) ||
        assay_channel_count(m, inst->id) > assay_channel_count(m, negation->id) ||
        assay_traits(m, negation->id) != assay_traits(m, inst->id) ||
        assay_traits(m, inst->id) & ~(unsigned)ASSAY_TRAIT_RELAXED)
        return;
    assay_foreach_use (use, m, negation->id)
        if (use->user != inst) return;
    if (!assay_allow(m, "sink-negation")) return;
    assay_inst *moved = assay_clone(m, inst);
    assay_insert_before(m, moved, inst);
    assay_foreach_id_operand (use, moved)
        assay_set_operand(m, moved, use->index, assay_word(negation, 0));
    assay_rewrite(m, inst, negation->opcode, &moved->id, 1);
    assay_kill(m, negation);
}

void assay_combine_move(assay_run *run, assay_inst *inst, assay_insts *unused) {
    assay_module *m = run->module;
    if (assay_is_dead(inst) || !assay_is_move(m, inst)) return;
    move v;
    v.m = m;
    v.inst = inst;
    v.count = assay_channel_count(m, inst->id);
    v.owned_count = 0;
    unsigned kinds = 0;
    for (uint32_t i = 0; i < v.count; i++) {
        v.lanes[i] = assay_trace_lane(m, inst->id, i, MOST_MOVES);
        kinds |= 1u << v.lanes[i].kind;
    }
    uint64_t edits = m->edits;
    assay_push_sources(run->scratch, m, unused, inst);
    if (v.count == 1)
        rebuild_extract(&v);
    else
        rebuild_vector(&v, kinds);
    if (m->edits == edits) unused->count = 0;
    assay_kill_unused(run->scratch, m, unused);
    if (!assay_is_dead(inst)) sink_negation(m, inst);
}

static void make_index_literal(assay_module *m, assay_inst *inst) {
    uint64_t index;
    assay_id vector = assay_word(inst, 0);
    if (!assay_const_bits(m, assay_word(inst, inst->count - 1u), &index) ||
        index >= assay_element_count(m, assay_type_of(m, vector)) ||
        !assay_allow(m, "constant-channel"))
        return;
    if (inst->opcode == SpvOpVectorExtractDynamic)
        assay_rewrite(m, inst, SpvOpCompositeExtract, ASSAY_WORDS(vector, (uint32_t)index));
    else
        assay_rewrite(m, inst, SpvOpCompositeInsert,
                      ASSAY_WORDS(assay_word(inst, 1), vector, (uint32_t)index));
}

/* v * vec3(s) => OpVectorTimesScalar %v %s */
static bool multiply_by_scalar(assay_module *m, assay_inst *product) {
    for (uint32_t side = 2; side-- > 0;) {
        const assay_inst *splat = assay_operand_def(m, product, side);
        bool is_splat = splat->opcode == SpvOpCompositeConstruct &&
                        splat->count == assay_element_count(m, assay_type(splat));
        for (uint32_t i = 1; is_splat && i < splat->count; i++)
            is_splat = assay_word(splat, i) == assay_word(splat, 0);
        if (!is_splat || !assay_allow(m, "multiply-by-scalar")) continue;
        assay_rewrite(m, product, SpvOpVectorTimesScalar,
                      ASSAY_WORDS(assay_word(product, 1 - side), assay_word(splat, 0)));
        return true;
    }
    return false;
}

static void combine_swizzles(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_insts unused = {0};
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            uint32_t opcode = inst->opcode;
            if (opcode == SpvOpVectorExtractDynamic || opcode == SpvOpVectorInsertDynamic)
                make_index_literal(m, inst);
            if (opcode != SpvOpFMul &&
                (opcode != SpvOpCompositeConstruct || assay_is_move(m, inst))) {
                assay_combine_move(run, inst, &unused);
                continue;
            }
            assay_push_sources(run->scratch, m, &unused, inst);
            if (opcode == SpvOpFMul ? multiply_by_scalar(m, inst) : assay_find_transpose(m, inst))
                assay_kill_unused(run->scratch, m, &unused);
            unused.count = 0;
        }
    }
}

const assay_pass assay_pass_combine_swizzles = {
    .name = "combine-swizzles",
    .summary =
        "Rebuild shuffles, inserts, extracts and constructs of vectors in fewer instructions",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = combine_swizzles,
};
