/* Turns each construct of a vector into masked writes to a temporary:
 *     vec4(-a.y, 1.0, -a.x, s)   =>   t = vec4(1.0);  t.xz = -a.yx;  t.w = s
 * All constant lanes go in one write, and so do the lanes of one vector under one unary operation.
 * With =keep-swizzles, a construct that hardware reads as an extended swizzle stays. */
#include "lanes.h"

static const char keep_swizzles[] = "keep-swizzles";

typedef struct construct {
    assay_module *m;
    assay_inst *inst;
    uint32_t count;
    lane lanes[ASSAY_MAX_LANES];
    assay_id operands[ASSAY_MAX_LANES];
    const assay_inst *operations[ASSAY_MAX_LANES]; /* the unary one on each lane, or NULL */
    assay_id temporary;
    assay_channels written;
} construct;

static uint32_t argument_index(const assay_inst *inst) { return assay_glsl_op(inst) ? 2 : 0; }

/* One that may just as well be applied to lanes that nobody reads. */
static bool is_unary(assay_module *m, const assay_inst *inst) {
    return inst->count == argument_index(inst) + 1 && inst->home == ASSAY_IN_BLOCK &&
           assay_is_channelwise(m, inst) &&
           assay_type_of(m, assay_word(inst, argument_index(inst))) == assay_type(inst) &&
           !assay_effects(m, inst) && !(assay_traits(m, inst->id) & ~(unsigned)ASSAY_TRAIT_RELAXED);
}

static void read_lane(construct *c, uint32_t i) {
    uint32_t channel = i;
    c->operands[i] = assay_move_source(c->m, c->inst, &channel)->word;
    const assay_inst *def = assay_def(c->m, c->operands[i]);
    if (assay_channel_count(c->m, def->id) > 1) {
        c->lanes[i] = assay_trace_lane(c->m, def->id, channel, 0);
        return;
    }
    c->lanes[i] = assay_trace_lane(c->m, def->id, 0, 1);
    if (c->lanes[i].kind != LANE_SCALAR || !is_unary(c->m, def)) return;
    lane argument = assay_trace_lane(c->m, assay_word(def, argument_index(def)), 0, 1);
    if (argument.kind != LANE_OF_VECTOR) return;
    c->lanes[i] = argument;
    c->operations[i] = def;
}

static bool is_swizzle_constant(assay_module *m, lane l) {
    assay_id scalar = assay_lane_constant(m, l), type = assay_type_of(m, scalar);
    uint64_t bits, one = assay_bits_of_one(m, type), sign = 1ull << (assay_bit_width(m, type) - 1);
    uint64_t minus_one = one == 1 ? sign | (sign - 1) : sign | one;
    return assay_const_bits(m, scalar, &bits) && (bits == 0 || bits == one || bits == minus_one);
}

static bool is_extended_swizzle(const construct *c) {
    assay_id vector = ASSAY_NO_ID;
    for (uint32_t i = 0; i < c->count; i++) {
        lane l = c->lanes[i];
        const assay_inst *operation = c->operations[i];
        if (l.kind == LANE_SCALAR || (l.kind == LANE_CONSTANT && !is_swizzle_constant(c->m, l)))
            return false;
        if (l.kind != LANE_OF_VECTOR) continue;
        if (operation && operation->opcode != SpvOpFNegate && operation->opcode != SpvOpSNegate)
            return false;
        if (vector && vector != l.value) return false;
        vector = l.value;
    }
    return true;
}

static bool is_same_operation(const assay_inst *a, const assay_inst *b) {
    return a && b ? a->opcode == b->opcode && assay_glsl_op(a) == assay_glsl_op(b) : a == b;
}

static assay_channels group_of(const construct *c, uint32_t first) {
    unsigned mask = 0;
    for (uint32_t i = first; i < c->count; i++)
        if (c->lanes[i].kind == LANE_OF_VECTOR && c->lanes[i].value == c->lanes[first].value &&
            is_same_operation(c->operations[i], c->operations[first]))
            mask |= 1u << i;
    return (assay_channels)mask;
}

static void advance(construct *c, const assay_inst *write, assay_channels mask) {
    assay_copy_decorations(c->m, c->inst->id, write->id);
    c->temporary = write->id;
    c->written |= mask;
}

/* The group's lanes, each in its place, of a vector that may be shorter or longer. */
static assay_id gather(const construct *c, uint32_t first, assay_channels mask) {
    assay_module *m = c->m;
    assay_id value = c->lanes[first].value;
    uint32_t words[2 + ASSAY_MAX_LANES] = {value, value};
    bool is_in_place = true;
    for (uint32_t i = 0; i < c->count; i++) {
        words[2 + i] = c->lanes[mask >> i & 1 ? i : first].channel;
        is_in_place &= !(mask >> i & 1) || words[2 + i] == i;
    }
    if (!is_in_place)
        value = assay_emit(m, c->inst, SpvOpVectorShuffle, assay_type(c->inst), words, 2 + c->count)
                    ->id;
    const assay_inst *operation = c->operations[first];
    if (!operation) return value;
    for (uint32_t i = 0; i < operation->count; i++) words[i] = assay_word(operation, i);
    words[argument_index(operation)] = value;
    return assay_emit(m, c->inst, operation->opcode, assay_type_of(m, value), words,
                      operation->count)
        ->id;
}

static void write_group(construct *c, uint32_t first, assay_channels mask) {
    assay_id type = assay_type(c->inst), value = gather(c, first, mask);
    if (!c->written && assay_type_of(c->m, value) == type) {
        c->temporary = value;
        c->written = mask;
        return;
    }
    assay_id old = c->written ? c->temporary : value;
    advance(c, assay_emit_masked_write(c->m, c->inst, type, old, c->written, value, mask), mask);
}

static void lower(construct *c) {
    assay_module *m = c->m;
    assay_id type = assay_type(c->inst);
    for (uint32_t i = 0; i < c->count; i++)
        if (c->lanes[i].kind == LANE_CONSTANT) c->written |= (assay_channels)(1u << i);
    if (c->written) c->temporary = assay_constant_of_lanes(m, type, c->lanes);
    for (uint32_t i = 0; i < c->count; i++) {
        if (c->written >> i & 1 || c->lanes[i].kind != LANE_OF_VECTOR) continue;
        assay_channels mask = group_of(c, i);
        if (mask != 1u << i || assay_channel_count(m, c->operands[i]) > 1) write_group(c, i, mask);
    }
    if (!c->written) c->temporary = assay_undef(m, type);
    for (uint32_t i = 0; i < c->count; i++) {
        if (c->written >> i & 1 || c->lanes[i].kind == LANE_UNDEFINED) continue;
        advance(c,
                assay_emit(m, c->inst, SpvOpCompositeInsert, type,
                           ASSAY_WORDS(c->operands[i], c->temporary, i)),
                (assay_channels)(1u << i));
    }
    if (assay_can_replace(m, c->inst, c->temporary))
        assay_replace(m, c->inst, c->temporary);
    else
        assay_rewrite(m, c->inst, SpvOpCopyObject, &c->temporary, 1);
}

static void lower_vectors(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_insts unused = {0};
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (inst->opcode != SpvOpCompositeConstruct || !assay_is_move(m, inst)) continue;
            construct c = {m, inst, assay_channel_count(m, inst->id)};
            for (uint32_t i = 0; i < c.count; i++) read_lane(&c, i);
            if ((run->argument && is_extended_swizzle(&c)) || !assay_allow(m, "lower-vector"))
                continue;
            assay_push_sources(run->scratch, m, &unused, inst);
            lower(&c);
        }
    }
    assay_kill_unused(run->scratch, m, &unused);
}

static const void *parse_mode(assay_arena *arena, const char *text, assay_options *options) {
    (void)options;
    if (text && strcmp(text, keep_swizzles) != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--lower-vector has no mode '%s'; write --lower-vector or --lower-vector=%s",
                   text, keep_swizzles);
    return text ? keep_swizzles : NULL;
}

const assay_pass assay_pass_lower_vector = {
    .name = "lower-vector",
    .summary = "Turn each construct of a vector into masked writes to a temporary",
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .parse = parse_mode,
    .example = keep_swizzles,
    .run_on_function = lower_vectors,
};
