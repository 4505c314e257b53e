/* Differences, in words. All that a judgement points at lives in the judge's arena or the binaries.
 */
#include "pair.h"

const char *assay_difference_name(assay_difference_kind kind) {
    static const char *const names[] = {"value", "undefined-value", "undefined-behaviour",
                                        "race",  "no-end",          "interface"};
    return names[kind];
}

static assay_difference *begin(assay_arena *arena, assay_judgement *judgement,
                               assay_difference_kind kind, const assay_program_entry *entry,
                               const assay_inputs *inputs) {
    judgement->verdict = ASSAY_DIFFERS;
    assay_difference *difference = &judgement->difference;
    *difference = (assay_difference){.kind = kind};
    if (entry) {
        difference->entry = assay_format(arena, "%s", entry->name);
        difference->model = entry->model;
    }
    if (inputs) {
        difference->input_count = inputs->values.count;
        difference->inputs =
            assay_copy(arena, inputs->values.items, inputs->values.count * sizeof(assay_input));
    }
    return difference;
}

void judge_report_interface(assay_arena *arena, assay_judgement *judgement,
                            const assay_program_entry *entry, const char *reason) {
    begin(arena, judgement, ASSAY_DIFFERENCE_INTERFACE, entry, NULL);
    judgement->reason = reason;
}

void judge_report_guarantee(pair *p, const char *rule, const assay_inputs *inputs,
                            const assay_raw_inst *inst, const char *reason) {
    assay_difference *difference = begin(p->judge->arena, p->judgement, ASSAY_DIFFERENCE_INTERFACE,
                                         &judge_entry(p, BEFORE)->public, inputs);
    difference->rule = rule;
    if (inst) difference->after = (assay_side){inst, rule};
    p->judgement->reason = reason;
}

const char *judge_fault_text(const pair *p, unsigned which, const assay_outcome *outcome) {
    const assay_binary *binary = judge_program(p, which)->binary;
    assay_arena *arena = p->judge->arena;
    return assay_format(arena, "%s at %s", outcome->cause,
                        assay_raw_place(arena, binary, &binary->insts[outcome->inst]));
}

void judge_report_fault(pair *p, const assay_inputs *inputs, const assay_outcome *after) {
    assay_arena *arena = p->judge->arena;
    assay_difference_kind kind = after->status == ASSAY_RUN_RACE ? ASSAY_DIFFERENCE_RACE
                                 : after->status == ASSAY_RUN_OUT_OF_FUEL
                                     ? ASSAY_DIFFERENCE_NO_END
                                     : ASSAY_DIFFERENCE_UNDEFINED_BEHAVIOUR;
    assay_difference *difference =
        begin(arena, p->judgement, kind, &judge_entry(p, BEFORE)->public, inputs);
    difference->before.text = "runs to its end";
    difference->after.text = kind == ASSAY_DIFFERENCE_NO_END ? "does not end" : after->cause;
    difference->after.inst = &judge_program(p, AFTER)->binary->insts[after->inst];
    p->judgement->reason = kind == ASSAY_DIFFERENCE_NO_END
                               ? "a run that ended no longer does"
                               : assay_format(arena, "a defined run now has %s", after->cause);
}

static assay_side side_of(const pair *p, unsigned which, const assay_value *value) {
    assay_arena *arena = p->judge->arena;
    bool written = value->inst != NOT_WRITTEN;
    assay_side described = {written ? &judge_program(p, which)->binary->insts[value->inst] : NULL,
                            NULL, value->bits};
    assay_place_kind kind = assay_kind_of_place(value->place);
    if (kind == ASSAY_PLACE_DISCARDED)
        described.text = written ? "discarded" : "not discarded";
    else if (kind == ASSAY_PLACE_EVENT && !(value->place.index & 0xFFFFFF))
        described.text = written ? assay_opcode_name(value->bits) : "no event";
    else if (value->undefined == 15)
        described.text = written ? "undefined" : "not written";
    else
        described.text =
            assay_format(arena, "%s%s", assay_word_text(arena, value->type, value->bits),
                         !written           ? ", not written"
                         : value->undefined ? ", partly undefined"
                                            : "");
    return described;
}

void judge_report_value(pair *p, const assay_inputs *inputs, const assay_value *before,
                        const assay_value *after) {
    assay_arena *arena = p->judge->arena;
    assay_difference_kind kind = after->undefined & ~before->undefined
                                     ? ASSAY_DIFFERENCE_UNDEFINED_VALUE
                                     : ASSAY_DIFFERENCE_VALUE;
    assay_difference *difference =
        begin(arena, p->judgement, kind, &judge_entry(p, BEFORE)->public, inputs);
    difference->place = before->place;
    difference->before = side_of(p, BEFORE, before);
    difference->after = side_of(p, AFTER, after);
    p->judgement->reason =
        assay_format(arena, "%s was %s and is now %s", assay_place_text(arena, before->place),
                     difference->before.text, difference->after.text);
}
