#include "relaxed_ids.h"
#include <assay/unstable/grammar.h>

static void note_decoration(const assay_binary *binary, const assay_raw_inst *inst,
                            relaxed_ids *ids, assay_arena *arena, assay_map *members) {
    const uint32_t *words = assay_raw_operands(binary, inst);
    if (inst->opcode == SpvOpDecorate && words[1] == SpvDecorationRelaxedPrecision) {
        assay_bit_set(ids->results, words[0]);
        assay_bit_set(ids->pointers, words[0]);
    }
    if (inst->opcode == SpvOpMemberDecorate && words[2] == SpvDecorationRelaxedPrecision)
        *assay_map_at(arena, members, assay_pair(words[0], words[1])) = 1;
    for (uint32_t i = 1; inst->opcode == SpvOpGroupDecorate && i < inst->count; i++) {
        if (!assay_bit(ids->results, words[0])) break;
        assay_bit_set(ids->results, words[i]);
        assay_bit_set(ids->pointers, words[i]);
    }
}

static bool leads_through_relaxed(const assay_binary *binary, const assay_raw_inst *chain,
                                  const assay_map *members) {
    const uint32_t *words = assay_raw_operands(binary, chain);
    const assay_raw_inst *type = assay_raw_def(binary, assay_raw_def(binary, words[0])->type);
    if (!type || type->opcode != SpvOpTypePointer) return false;
    type = assay_raw_def(binary, assay_raw_operands(binary, type)[1]);
    for (uint32_t i = 1; i < chain->count && type; i++) {
        const assay_raw_inst *index = assay_raw_def(binary, words[i]);
        bool is_member = type->opcode == SpvOpTypeStruct && index->opcode == SpvOpConstant;
        uint32_t part = is_member ? *assay_raw_operands(binary, index) : 0;
        if (is_member && assay_map_get(members, assay_pair(type->id, part))) return true;
        type = part < type->count ? assay_raw_def(binary, assay_raw_operands(binary, type)[part])
                                  : NULL;
    }
    return false;
}

static void mark_operands(const assay_binary *binary, const assay_raw_inst *inst, uint64_t *ids) {
    for (uint32_t i = 0; i < inst->count; i++)
        if (assay_kind_is_id(assay_raw_kinds(binary, inst)[i]))
            assay_bit_set(ids, assay_raw_operands(binary, inst)[i]);
}

relaxed_ids judge_find_relaxed(assay_arena *arena, const assay_binary *binary) {
    uint32_t limit = binary->id_limit + 1;
    relaxed_ids ids = {assay_bits_create(arena, limit), assay_bits_create(arena, limit),
                       assay_bits_create(arena, limit)};
    assay_map members = {0};
    for (const assay_raw_inst *inst = binary->insts; inst < binary->insts + binary->inst_count;
         inst++) {
        const uint32_t *words = assay_raw_operands(binary, inst);
        note_decoration(binary, inst, &ids, arena, &members);
        bool is_chain =
            inst->opcode == SpvOpAccessChain || inst->opcode == SpvOpInBoundsAccessChain;
        if (is_chain &&
            (assay_bit(ids.pointers, words[0]) || leads_through_relaxed(binary, inst, &members)))
            assay_bit_set(ids.pointers, inst->id);
        if (assay_bit(ids.results, inst->id)) mark_operands(binary, inst, ids.operands);
    }
    return ids;
}
