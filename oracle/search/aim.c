/* Where the two modules differ, and runs that are spent there. A pass keeps the ids of what it
 * leaves alone, so an instruction is the same if its words are. Where ids have changed, all
 * differs, and the search spreads evenly. */
#include "search.h"

enum {
    NARROW = 8,       /* instructions: so few differences can each get runs of their own */
    AIMED_RUNS = 96,  /* that reach a narrow difference, however rare it is */
    AIMED_BUDGET = 40 /* budgets: what those may cost */
};

static uint64_t digest(const assay_binary *binary, const assay_raw_inst *inst, assay_id label) {
    uint64_t hash = assay_hash(assay_pair(inst->opcode, inst->id ? inst->id : label), inst->type);
    const uint32_t *operands = assay_raw_operands(binary, inst);
    for (uint32_t i = 0; i < inst->count; i++) hash = assay_hash(hash, operands[i]);
    return hash >> 1;
}

static assay_id label_of(const pair *p, unsigned which, uint32_t inst) {
    uint32_t block = judge_flow(p, which)->block_of[inst];
    return block ? judge_program(p, which)->labels.items[block - 1] : ASSAY_NO_ID;
}

static bool uses_any(const assay_binary *binary, const assay_raw_inst *inst, const uint64_t *ids) {
    for (uint32_t i = 0; i < inst->count; i++)
        if (assay_kind_is_id(assay_raw_kinds(binary, inst)[i]) &&
            assay_bit(ids, assay_raw_operands(binary, inst)[i]))
            return true;
    return false;
}

/* Marks BEFORE's blocks in which this side has an instruction that the other lacks. */
static void mark_differences(pair *p, unsigned which, const assay_map *sides) {
    const assay_binary *binary = judge_program(p, which)->binary;
    const assay_binary *before = judge_program(p, BEFORE)->binary;
    uint64_t *changed_globals = assay_bits_create(p->scratch, binary->id_limit);
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        assay_id label = label_of(p, which, i);
        if (assay_map_get(sides, digest(binary, inst, label)) == (1 << BEFORE | 1 << AFTER) &&
            !uses_any(binary, inst, changed_globals))
            continue;
        if (!label && inst->id) assay_bit_set(changed_globals, inst->id);
        const assay_raw_inst *same = label ? assay_raw_def(before, label) : NULL;
        uint32_t block = same ? judge_flow(p, BEFORE)->block_of[same - before->insts] : 0;
        if (block) assay_bit_set(p->differing, block - 1);
        p->differences += label != ASSAY_NO_ID;
    }
}

const uint64_t *judge_differing_blocks(pair *p) {
    if (p->differing) return p->differing;
    p->differing = assay_bits_create(p->scratch, judge_flow(p, BEFORE)->count);
    assay_map sides = {0};
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        const assay_binary *binary = judge_program(p, which)->binary;
        for (uint32_t i = 0; i < binary->inst_count; i++)
            *assay_map_at(p->scratch, &sides,
                          digest(binary, &binary->insts[i], label_of(p, which, i))) |= 1u << which;
    }
    for (unsigned which = BEFORE; which <= AFTER; which++) mark_differences(p, which, &sides);
    return p->differing;
}

bool judge_is_narrow(pair *p) {
    judge_differing_blocks(p);
    return p->differences && p->differences <= NARROW;
}

static bool reaches_difference(const pair *p, const run_result *before) {
    for (uint32_t i = 0; i <= judge_flow(p, BEFORE)->count / 64; i++)
        if (before->outcome.blocks[i] & p->differing[i]) return true;
    return false;
}

static uint64_t steering_taint(const run_result *before) {
    uint64_t taint = 0;
    assay_foreach (interp_comparison, c, &before->report.comparisons)
        if (!c->is_implied) taint |= c->taint;
    return taint;
}

/* Other data on the same way: keeps either all inputs that a comparison saw, or most of all. */
static assay_inputs *vary(pair *p, const judged_case *from) {
    static const uint8_t styles[] = {ASSAY_STYLE_SIGNED, ASSAY_STYLE_TAME,  ASSAY_STYLE_WILD,
                                     ASSAY_STYLE_FAINT,  ASSAY_STYLE_EXACT, ASSAY_STYLE_EDGES};
    enum { ONE_IN = 4 };
    const assay_inputs *old = p->corpus->cases.items[from->index].inputs;
    uint64_t *random = &p->corpus->random;
    assay_inputs *inputs = assay_inputs_copy(p->judge->arena, old);
    inputs->seed = assay_random(random);
    inputs->style = styles[judge_below(random, ASSAY_COUNT(styles))];
    bool keeps_way = judge_below(random, 2);
    uint64_t steering = keeps_way ? steering_taint(from->before) : 0;
    assay_foreach (assay_input, input, &inputs->values) {
        assay_place_kind kind = assay_kind_of_place(input->place);
        if (kind <= ASSAY_PLACE_SPEC || kind == ASSAY_PLACE_BUFFER_SIZE ||
            judge_is_of_setup(p, input->place) ||
            (keeps_way ? interp_taint_of(input->place) & steering : judge_below(random, ONE_IN)))
            continue;
        input->bits = assay_inputs_generate(inputs, input->place, input->type);
    }
    return inputs;
}

void judge_aim(pair *p, uint64_t budget) {
    uint64_t limit = p->spent + AIMED_BUDGET * budget;
    assay_words reaching = {0};
    for (uint32_t seen = 0, tries = 0;
         !p->over && p->spent < limit && tries < AIMED_RUNS * p->judge->options.effort; tries++) {
        for (; seen < p->judged_cases.count; seen++)
            if (reaches_difference(p, p->judged_cases.items[seen].before))
                assay_push(p->scratch, &reaching, seen);
        if (!reaching.count) return;
        uint32_t chosen = reaching.items[judge_below(&p->corpus->random, reaching.count)];
        const run_result *runs[2];
        judge_try(p, vary(p, &p->judged_cases.items[chosen]), runs);
        if (!p->over) judge_pursue(p, tries % 2);
    }
}
