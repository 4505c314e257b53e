/* Where the two modules differ, and runs that are spent there. A pass keeps the ids of what it
 * leaves alone, so an instruction is the same if its words are. Where ids have changed, all
 * differs, and the search spreads evenly. */
#include "search.h"

enum {
    NARROW = 8,       /* instructions: so few differences can each get runs of their own */
    AIMED_RUNS = 200, /* that reach a narrow difference, however rare it is */
    SEEKING = 4,      /* times as many, while none has */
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

/* Most steps of a chain are narrow, and its ends are judged again. */
bool judge_is_narrow(pair *p) {
    if (p->judge->in_step) return false;
    judge_differing_blocks(p);
    return p->differences && p->differences <= NARROW;
}

static bool reaches_any(const pair *p, const run_result *before, const uint64_t *blocks) {
    for (uint32_t i = 0; i <= judge_flow(p, BEFORE)->count / 64; i++)
        if (before->outcome.blocks[i] & blocks[i]) return true;
    return false;
}

static uint64_t steering_taint(const run_result *before) {
    uint64_t taint = 0;
    assay_foreach (interp_comparison, c, &before->report.comparisons)
        if (!c->is_implied) taint |= c->taint;
    return taint;
}

typedef enum variation { KEEP_WAY, REDRAW_SOME, SCALE_SOME, VARIATION_COUNT, LEAVE_WAY } variation;

static bool is_varied(uint64_t *random, const assay_input *input, variation how, uint64_t steering,
                      uint32_t count) {
    enum { REDRAWN = 4, SCALED = 3 }; /* one in so many; so many */
    bool steers = interp_taint_of(input->place) & steering;
    switch (how) {
    case KEEP_WAY: return !steers;
    case LEAVE_WAY: return steers && judge_below(random, 2);
    case REDRAW_SOME: return !judge_below(random, REDRAWN);
    default: return input->type == ASSAY_WORD_FLOAT && judge_below(random, count) < SCALED;
    }
}

/* One large or small factor undoes a saturation or a coarse rounding that no style does. */
static uint32_t scaled(uint64_t *random, uint32_t bits) {
    enum { MOST_DOUBLINGS = 9 };
    float factor = 1u << (1 + judge_below(random, MOST_DOUBLINGS));
    return interp_float_bits(judge_below(random, 3) ? interp_float(bits) * factor
                                                    : interp_float(bits) / factor);
}

static assay_inputs *vary(pair *p, const judged_case *from, variation how) {
    static const uint8_t styles[] = {ASSAY_STYLE_SIGNED, ASSAY_STYLE_TAME,  ASSAY_STYLE_WILD,
                                     ASSAY_STYLE_FAINT,  ASSAY_STYLE_EXACT, ASSAY_STYLE_EDGES};
    uint64_t *random = &p->corpus->random, steering = steering_taint(from->before);
    assay_inputs *inputs =
        assay_inputs_copy(p->judge->arena, p->corpus->cases.items[from->index].inputs);
    inputs->seed = assay_random(random);
    inputs->style = styles[judge_below(random, ASSAY_COUNT(styles))];
    assay_foreach (assay_input, input, &inputs->values) {
        if (!judge_is_data(p, input->place) ||
            !is_varied(random, input, how, steering, inputs->values.count))
            continue;
        input->bits = how == SCALE_SOME ? scaled(random, input->bits)
                                        : assay_inputs_generate(inputs, input->place, input->type);
    }
    return inputs;
}

/* A word that is 0, 1 or undefined has seldom kept a trace of what went into it. */
static bool is_telling(const judged_case *judged) {
    const assay_outcome *outcome = &judged->before->outcome;
    for (uint32_t i = 0; i < outcome->value_count; i++) {
        const assay_value *value = &outcome->values[i];
        if (!value->undefined &&
            (value->type == ASSAY_WORD_FLOAT ? value->bits << 16 : value->bits > 1))
            return true;
    }
    return false;
}

void judge_vary_towards(pair *p, const uint64_t *blocks, uint32_t count, uint64_t budget) {
    enum { ALL, REACHING, TELLING, RANKS };
    uint64_t limit = p->spent + budget, *random = &p->corpus->random;
    assay_words ranked[RANKS] = {{0}};
    for (uint32_t seen = 0, tries = 0; !p->over && p->spent < limit; tries++) {
        if (tries >= count * p->judge->options.effort * (ranked[REACHING].count ? 1 : SEEKING))
            return;
        for (; seen < p->judged_cases.count; seen++) {
            const judged_case *judged = &p->judged_cases.items[seen];
            unsigned top = !reaches_any(p, judged->before, blocks) ? ALL
                           : is_telling(judged)                    ? TELLING
                                                                   : REACHING;
            for (unsigned rank = ALL; rank <= top; rank++)
                assay_push(p->scratch, &ranked[rank], seen);
        }
        unsigned rank = ranked[TELLING].count && judge_below(random, 3) ? TELLING
                        : ranked[REACHING].count                        ? REACHING
                                                                        : ALL;
        if (!ranked[rank].count) return;
        const judged_case *from =
            &p->judged_cases.items[ranked[rank].items[judge_below(random, ranked[rank].count)]];
        const run_result *runs[2];
        judge_try(p, vary(p, from, rank == ALL ? LEAVE_WAY : judge_below(random, VARIATION_COUNT)),
                  runs);
        if (!p->over && tries % 2) judge_pursue(p, tries % 4 == 1);
    }
}

void judge_aim(pair *p, uint64_t budget) {
    judge_vary_towards(p, judge_differing_blocks(p), AIMED_RUNS, AIMED_BUDGET * budget);
}
