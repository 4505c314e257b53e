#include "memory_operands.h"

void assay_set_access_bit(assay_run *run, assay_inst *inst, assay_kind kind, uint32_t at,
                          uint32_t bit, assay_id parameter) {
    uint32_t mask = at < inst->count ? assay_word(inst, at) : 0;
    if (mask & bit) return;
    uint32_t place = at + 1;
    for (uint32_t lower = 1; lower < bit; lower <<= 1)
        if (mask & lower) place += assay_entry_by_number(kind, lower)->operand_count;

    assay_words words = {0};
    for (uint32_t i = 0; i < place; i++)
        assay_push(run->scratch, &words, i == at ? mask | bit : assay_word(inst, i));
    if (parameter) assay_push(run->scratch, &words, parameter);
    for (uint32_t i = place; i < inst->count; i++)
        assay_push(run->scratch, &words, assay_word(inst, i));
    assay_rewrite(run->module, inst, inst->opcode, words.items, words.count);
}
