#include "lanes.h"

lane assay_trace_lane(const assay_module *m, assay_id value, uint32_t channel, uint32_t moves) {
    const assay_inst *def = assay_def(m, value);
    assay_id extracted = ASSAY_NO_ID;
    for (; moves && assay_is_move(m, def); moves--) {
        if (def->opcode == SpvOpCompositeExtract) extracted = def->id;
        const assay_use *source = assay_move_source(m, def, &channel);
        if (!source) return (lane){LANE_UNDEFINED};
        def = assay_def(m, source->word);
    }
    if (def->opcode == SpvOpConstantComposite) {
        def = assay_operand_def(m, def, channel);
        channel = 0;
    }
    if (def->opcode == SpvOpUndef) return (lane){LANE_UNDEFINED};
    if (assay_is_constant(def)) return (lane){LANE_CONSTANT, def->id, channel};
    if (assay_channel_count(m, def->id) == 1) return (lane){LANE_SCALAR, def->id};
    return (lane){LANE_OF_VECTOR, def->id, channel, extracted};
}

assay_id assay_lane_constant(assay_module *m, lane constant) {
    return assay_channel_count(m, constant.value) == 1
               ? constant.value
               : assay_const_element(m, constant.value, constant.channel);
}

assay_id assay_constant_of_lanes(assay_module *m, assay_id type, const lane *lanes) {
    uint32_t count = assay_lane_count(m, type), words[ASSAY_MAX_LANES], first = 0;
    while (lanes[first].kind != LANE_CONSTANT) first++;
    for (uint32_t i = 0; i < count; i++)
        words[i] = assay_lane_constant(m, lanes[lanes[i].kind == LANE_CONSTANT ? i : first]);
    return count == 1 ? words[0] : assay_intern(m, SpvOpConstantComposite, type, words, count);
}

assay_inst *assay_emit_masked_write(assay_module *m, assay_inst *before, assay_id type,
                                    assay_id old, assay_channels kept, assay_id source,
                                    assay_channels written) {
    uint32_t count = assay_lane_count(m, type), old_count = assay_channel_count(m, old);
    uint32_t words[2 + ASSAY_MAX_LANES] = {old, source};
    for (uint32_t i = 0; i < count; i++)
        words[2 + i] = written >> i & 1 ? old_count + i : kept >> i & 1 ? i : UINT32_MAX;
    return assay_emit(m, before, SpvOpVectorShuffle, type, words, 2 + count);
}

uint64_t assay_bits_of_one(const assay_module *m, assay_id type) {
    if (assay_opcode_of(m, type) != SpvOpTypeFloat) return 1;
    uint32_t width = assay_bit_width(m, type);
    return width == 16 ? 0x3C00 : width == 32 ? 0x3F800000 : 0x3FF0000000000000;
}

bool assay_can_shuffle(const assay_module *m, assay_id type) {
    uint32_t width = assay_bit_width(m, type);
    if (width != 8 && width != 16) return width != 0;
    if (assay_opcode_of(m, assay_scalar_type(m, type)) == SpvOpTypeFloat)
        return width == 16 && assay_has_capability(m, SpvCapabilityFloat16);
    return assay_has_capability(m, width == 8 ? SpvCapabilityInt8 : SpvCapabilityInt16);
}

void assay_push_sources(assay_arena *arena, assay_module *m, assay_insts *list,
                        const assay_inst *inst) {
    assay_foreach_id_operand (use, inst) {
        assay_inst *def = assay_def(m, use->word);
        if (def && def->home == ASSAY_IN_BLOCK) assay_push(arena, list, def);
    }
}

void assay_kill_unused(assay_arena *arena, assay_module *m, assay_insts *list) {
    while (list->count) {
        assay_inst *inst = assay_pop(list);
        if (assay_is_dead(inst) || assay_is_used(m, inst->id)) continue;
        if (assay_opcode_class(inst->opcode) != ASSAY_CLASS_COMPOSITE &&
            !assay_is_channelwise(m, inst))
            continue;
        assay_push_sources(arena, m, list, inst);
        assay_kill(m, inst);
    }
}
