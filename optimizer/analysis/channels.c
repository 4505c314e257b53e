/* Which channels one instruction reads and writes. */
#include "ir/queries.h"

#include <assay/unstable/channels.h>

static bool is_vector_type(const assay_module *m, assay_id type) {
    return assay_opcode_of(m, type) == SpvOpTypeVector;
}

/* A vector whose length is an id may stand where a vector does. */
static bool has_known_channels(const assay_module *m, const assay_inst *inst) {
    assay_foreach_id_operand (use, inst)
        if (!assay_bit_width(m, assay_type_of(m, use->word))) return false;
    return true;
}

bool assay_is_move(const assay_module *m, const assay_inst *inst) {
    switch (inst->opcode) {
    case SpvOpCompositeExtract: return is_vector_type(m, assay_type_of(m, assay_word(inst, 0)));
    case SpvOpCompositeInsert:
    case SpvOpCopyObject: return is_vector_type(m, assay_type(inst));
    case SpvOpVectorShuffle:
    case SpvOpCompositeConstruct:
        return is_vector_type(m, assay_type(inst)) && has_known_channels(m, inst);
    default: return false;
    }
}

const assay_use *assay_move_source(const assay_module *m, const assay_inst *move,
                                   uint32_t *channel) {
    const assay_use *source = move->operands;
    switch (move->opcode) {
    case SpvOpCopyObject: return source;
    case SpvOpCompositeExtract: *channel = assay_word(move, 1); return source;
    case SpvOpCompositeInsert:
        if (*channel != assay_word(move, 2)) return source + 1;
        *channel = 0;
        return source;
    case SpvOpVectorShuffle:
        *channel = assay_word(move, 2 + *channel);
        if (*channel == UINT32_MAX) return NULL;
        break;
    default: break;
    }
    for (uint32_t count; *channel >= (count = assay_channel_count(m, source->word)); source++)
        *channel -= count;
    return source;
}

bool assay_is_channelwise(const assay_module *m, const assay_inst *inst) {
    if (inst->opcode != SpvOpBitcast) return assay_is(inst, ASSAY_OP_LANEWISE);
    return assay_bit_width(m, assay_type(inst)) ==
           assay_bit_width(m, assay_type_of(m, assay_word(inst, 0)));
}

assay_channels assay_write_mask(const assay_module *m, const assay_inst *inst) {
    if (inst->opcode == SpvOpStore) return assay_channels_of(m, assay_word(inst, 1));
    if (!assay_type(inst) || assay_opcode_of(m, assay_type(inst)) == SpvOpTypeVoid) return 0;
    return assay_channels_of(m, inst->id);
}

assay_channels assay_read_mask(const assay_module *m, const assay_use *source,
                               assay_channels part) {
    const assay_inst *inst = source->user;
    assay_channels all = assay_channels_of(m, source->word), written = assay_write_mask(m, inst);
    if (written) part &= written;
    if (!part) return 0;
    if (assay_is_move(m, inst)) {
        assay_channels mask = 0;
        for (uint32_t i = 0; part >> i; i++) {
            uint32_t channel = i;
            if (part >> i & 1 && assay_move_source(m, inst, &channel) == source)
                mask |= (assay_channels)(1u << channel);
        }
        return mask;
    }
    if (all == 1) return all;
    return inst->opcode == SpvOpStore || assay_is_channelwise(m, inst) ? part & all : all;
}

static void visit_value(const assay_channel_visitor *visitor, assay_id value, assay_channels mask) {
    if (visitor->mask && mask) visitor->mask(visitor->user, value, mask);
    for (uint32_t i = 0; visitor->channel && mask >> i; i++)
        if (mask >> i & 1) visitor->channel(visitor->user, value, i);
}

static bool reads_value(const assay_module *m, const assay_use *use) {
    const assay_inst *def = assay_def(m, use->word);
    return assay_type(def) && def->opcode != SpvOpFunction;
}

void assay_visit_reads(const assay_module *m, const assay_inst *inst, assay_channels part,
                       const assay_channel_visitor *visitor) {
    assay_arena *arena = assay_arena_create(m->arena->context);
    assay_map masks = {0};
    assay_words values = {0};
    assay_foreach_id_operand (use, inst) {
        assay_channels mask = reads_value(m, use) ? assay_read_mask(m, use, part) : 0;
        if (!mask) continue;
        if (visitor->source) visitor->source(visitor->user, use, mask);
        uint64_t *merged = assay_map_at(arena, &masks, use->word);
        if (!*merged) assay_push(arena, &values, use->word);
        *merged |= mask;
    }
    assay_foreach (uint32_t, value, &values)
        visit_value(visitor, *value, (assay_channels)assay_map_get(&masks, *value));
    assay_arena_destroy(arena);
}

void assay_visit_writes(const assay_module *m, const assay_inst *inst, assay_channels part,
                        const assay_channel_visitor *visitor) {
    assay_channels mask = assay_write_mask(m, inst) & part;
    bool is_store = inst->opcode == SpvOpStore;
    if (is_store && mask && visitor->source) visitor->source(visitor->user, inst->operands, mask);
    visit_value(visitor, is_store ? assay_word(inst, 0) : inst->id, mask);
}
