/* The words of an outcome: where each is, and whether it counts. */
#include "words.h"

static uint32_t *entry_for(const word_table *l, assay_place place) {
    uint32_t at = interp_place_hash(place) & (l->size - 1);
    while (l->table[at] && !assay_same_place(l->outcome->values[l->table[at] - 1].place, place))
        at = (at + 1) & (l->size - 1);
    return &l->table[at];
}

const assay_value *judge_find(word_table *l, assay_place place, uint32_t guess) {
    const assay_value *values = l->outcome->values;
    if (guess < l->outcome->value_count && assay_same_place(values[guess].place, place))
        return &values[guess];
    if (!l->table) {
        for (l->size = 8; l->size < 2 * l->outcome->value_count;) l->size *= 2;
        l->table = ASSAY_NEW_ARRAY(l->arena, uint32_t, l->size);
        for (uint32_t i = 0; i < l->outcome->value_count; i++)
            *entry_for(l, values[i].place) = i + 1;
    }
    uint32_t number = *entry_for(l, place);
    return number ? &values[number - 1] : NULL;
}

assay_value judge_unwritten(assay_inputs *inputs, const assay_value *other) {
    assay_value value = {.place = other->place, .inst = NOT_WRITTEN, .type = other->type};
    assay_place_kind kind = assay_kind_of_place(other->place);
    if ((kind >= ASSAY_PLACE_BUFFER && kind <= ASSAY_PLACE_TEXEL) || kind == ASSAY_PLACE_PAYLOAD)
        value.bits = assay_inputs_read(inputs, value.place, value.type);
    else if (kind != ASSAY_PLACE_DISCARDED &&
             (kind != ASSAY_PLACE_EVENT || value.place.index & 0xFFFFFF))
        value.undefined = 15;
    return value;
}

static bool is_live(const assay_terms *terms, uint32_t word) {
    for (uint32_t i = 0; i < terms->live_output_count; i++)
        if (terms->live_outputs[i].location == word / 4 &&
            terms->live_outputs[i].channels >> word % 4 & 1)
            return true;
    return false;
}

bool judge_counts(const pair *p, assay_place place) {
    const assay_terms *terms = p->terms;
    assay_place_kind kind = assay_kind_of_place(place);
    uint32_t word = place.index & 0xFFFFFF;
    if (kind == ASSAY_PLACE_EVENT && place.space & 1) return !terms->prints_stripped;
    if (!terms->only_live_outputs) return true;
    if (kind == ASSAY_PLACE_EVENT &&
        judge_entry(p, BEFORE)->public.model == SpvExecutionModelGeometry &&
        word >= EMITTED_OUTPUT && word < EMITTED_BUILTIN)
        return is_live(terms, word - EMITTED_OUTPUT);
    return kind != ASSAY_PLACE_OUTPUT || is_live(terms, word);
}

bool judge_is_pinned(const pair *p, assay_place place) {
    for (uint32_t i = 0; i < p->judge->options.pin_count; i++)
        if (assay_same_place(p->judge->options.pins[i].place, place)) return true;
    return false;
}
