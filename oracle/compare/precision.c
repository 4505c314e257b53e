/* The loss of NoContraction: a word that no device could move in BEFORE moves in AFTER. */
#include "words.h"

enum { PRECISION_ROUNDS = 12 }; /* devices, of which none may move BEFORE's word */

/* Clears the bit of each of BEFORE's values that an erring run of one side gives otherwise. */
static run_result keep_steady(pair *p, unsigned which, test_case w, const run_result *before,
                              uint32_t round, uint64_t *steady) {
    interp_options options = {
        .device = {.seed = assay_hash(w.inputs->seed, round) | 1, .errs = true}};
    run_result again =
        judge_run(p, which, p->scratch, w.inputs, judge_fuel_for_after(p, before), options);
    word_table in_again = {p->scratch, &again.outcome};
    for (uint32_t i = 0; i < before->outcome.value_count; i++) {
        const assay_value *value = &before->outcome.values[i],
                          *other = judge_find(&in_again, value->place, i);
        if (!other || (other->bits != value->bits && (other->bits | value->bits) << 1))
            assay_bit_clear(steady, i);
    }
    return again;
}

bool judge_lost_precision(pair *p, test_case w, const run_result *before, const run_result *after) {
    uint32_t count = before->outcome.value_count;
    uint64_t *steady[2];
    run_result first[2];
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        steady[which] =
            memset(assay_bits_create(p->scratch, count), 0xFF, (count / 64 + 1) * sizeof(uint64_t));
        first[which] = keep_steady(p, which, w, before, 0, steady[which]);
    }
    if (first[AFTER].outcome.status != ASSAY_RUN_DONE ||
        first[AFTER].report.precise_count >= first[BEFORE].report.precise_count ||
        first[AFTER].report.loose_count <= first[BEFORE].report.loose_count)
        return false;
    for (uint32_t round = 1; round < PRECISION_ROUNDS; round++)
        keep_steady(p, BEFORE, w, before, round, steady[BEFORE]);
    word_table in_after = {p->scratch, &after->outcome};
    for (uint32_t i = 0; i < count; i++) {
        const assay_value *value = &before->outcome.values[i];
        if (value->undefined || !judge_counts(p, value->place) || !assay_bit(steady[BEFORE], i) ||
            assay_bit(steady[AFTER], i) || !judge_find(&in_after, value->place, i))
            continue;
        assay_arena *arena = p->judge->arena;
        judge_report_interface(arena, p->judgement, &judge_entry(p, BEFORE)->public,
                               assay_format(arena,
                                            "%s was computed under NoContraction and no longer is",
                                            assay_place_text(arena, value->place)));
        p->judgement->difference.rule = "no-contraction-lost";
        return true;
    }
    return false;
}
