/* RelaxedPrecision that AFTER has on a value which BEFORE computed in full.
 *
 * Ids do not last through a pass, so a value is known by its bits. Those of a float that came from
 * random inputs are as good as a name, and so are those of an integer too large for 16 bits. */
#include "pair.h"

enum {
    MOST_RUNS = 16,         /* of a pair; each must reach a block that the others did not */
    MOST_TRACED = 1 << 16,  /* results; a longer run is not looked at */
    SPARSE_FRACTION = 0xFF, /* a float without these bits may be a constant, or come of one */
    RELAXED_INTEGER_BITS = 16
};

typedef struct tracing {
    assay_arena *arena;
    uint64_t *relaxed;               /* a bit for each id */
    assay_map was_relaxed, was_full; /* by bits; by opcode and bits */
    const assay_raw_inst *culprit;
    uint32_t count;
} tracing;

static bool is_telling(const assay_value *word) {
    if (word->undefined) return false;
    if (word->type == ASSAY_WORD_FLOAT)
        return word->bits & SPARSE_FRACTION && (word->bits & INT32_MAX) < 0x7F800000;
    int64_t value = (int32_t)word->bits;
    return word->type <= ASSAY_WORD_INT &&
           (value >> RELAXED_INTEGER_BITS > 0 || value >> RELAXED_INTEGER_BITS < -1);
}

/* A move only passes on what precision its operand had. */
static bool computes(const assay_raw_inst *inst) {
    unsigned class = assay_opcode_class(inst->opcode);
    return class == ASSAY_CLASS_ARITHMETIC || class == ASSAY_CLASS_BIT ||
           class == ASSAY_CLASS_DERIVATIVE || class == ASSAY_CLASS_IMAGE ||
           class == ASSAY_CLASS_CONVERSION || inst->opcode == SpvOpExtInst;
}

static void trace_before(void *user, const assay_raw_inst *inst, uint32_t invocation,
                         const assay_value *words, uint32_t count) {
    tracing *t = user;
    (void)invocation;
    bool is_relaxed = assay_bit(t->relaxed, inst->id);
    for (uint32_t i = 0; i < count && (is_relaxed || computes(inst)); i++) {
        if (!is_telling(&words[i]) || t->count++ >= MOST_TRACED) continue;
        if (is_relaxed)
            *assay_map_at(t->arena, &t->was_relaxed, words[i].bits) = 1;
        else
            *assay_map_at(t->arena, &t->was_full, assay_pair(inst->opcode, words[i].bits)) = 1;
    }
}

static void trace_after(void *user, const assay_raw_inst *inst, uint32_t invocation,
                        const assay_value *words, uint32_t count) {
    tracing *t = user;
    (void)invocation;
    for (uint32_t i = 0; i < count && !t->culprit && assay_bit(t->relaxed, inst->id); i++) {
        if (is_telling(&words[i]) && !assay_map_get(&t->was_relaxed, words[i].bits) &&
            assay_map_get(&t->was_full, assay_pair(inst->opcode, words[i].bits)))
            t->culprit = inst;
    }
}

static uint64_t *relaxed_ids(assay_arena *arena, const assay_binary *binary) {
    uint64_t *relaxed = assay_bits_create(arena, binary->id_limit + 1);
    for (uint32_t i = 0; i < binary->inst_count && binary->insts[i].opcode != SpvOpFunction; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        const uint32_t *words = assay_raw_operands(binary, inst);
        if (inst->opcode == SpvOpDecorate && words[1] == SpvDecorationRelaxedPrecision)
            assay_bit_set(relaxed, words[0]);
        for (uint32_t k = 1; inst->opcode == SpvOpGroupDecorate && k < inst->count; k++)
            if (assay_bit(relaxed, words[0])) assay_bit_set(relaxed, words[k]);
    }
    return relaxed;
}

/* Each side's program with a hook that reports to `state`. */
struct relaxed_check {
    tracing state;
    assay_hooks hooks[2];
    assay_program *programs[2];
    uint64_t *relaxed[2];
    uint64_t *traced; /* a bit for each of BEFORE's blocks */
    uint32_t runs;
};

static struct relaxed_check *prepare(pair *p) {
    struct relaxed_check *check = ASSAY_NEW(p->scratch, struct relaxed_check);
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        const assay_binary *binary = judge_program(p, which)->binary;
        check->hooks[which].user = &check->state;
        check->hooks[which].trace = which == BEFORE ? trace_before : trace_after;
        check->programs[which] = assay_program_decode(p->scratch, binary, &check->hooks[which]);
        check->relaxed[which] = relaxed_ids(p->scratch, binary);
    }
    check->traced = assay_bits_create(p->scratch, judge_program(p, BEFORE)->labels.count);
    return check;
}

static bool reaches_more(pair *p, const run_result *before) {
    uint64_t *traced = p->relaxed_check->traced, gained = 0;
    for (uint32_t i = 0; i <= judge_program(p, BEFORE)->labels.count / 64; i++) {
        gained |= before->outcome.blocks[i] & ~traced[i];
        traced[i] |= before->outcome.blocks[i];
    }
    return gained;
}

static bool run_traced(pair *p, unsigned which, assay_inputs *inputs, uint64_t fuel) {
    struct relaxed_check *check = p->relaxed_check;
    assay_request request = {.entry = p->sides[which].entry,
                             .inputs = inputs,
                             .fuel = fuel,
                             .robust = p->judge->options.robust};
    interp_report report = {.cost = 0};
    check->state.relaxed = check->relaxed[which];
    assay_outcome outcome = interp_run(check->programs[which], check->state.arena, &request,
                                       &(interp_options){.view = p->sides[which].view}, &report);
    return outcome.status == ASSAY_RUN_DONE && check->state.count <= MOST_TRACED;
}

bool judge_lowered_precision(pair *p, test_case w, const run_result *before) {
    if (!judge_program(p, AFTER)->has_relaxed || p->terms->precision_relaxed) return false;
    if (w.inputs->style == ASSAY_STYLE_EXACT || w.inputs->style == ASSAY_STYLE_TINY) return false;
    if (!p->relaxed_check) p->relaxed_check = prepare(p);
    if (!reaches_more(p, before) || p->relaxed_check->runs++ >= MOST_RUNS) return false;
    tracing *t = &p->relaxed_check->state;
    *t = (tracing){.arena = assay_arena_create(p->scratch->context)};
    uint64_t fuel = judge_fuel_for_after(p, before);
    if (run_traced(p, BEFORE, w.inputs, fuel)) run_traced(p, AFTER, w.inputs, fuel);
    assay_arena_destroy(t->arena);
    if (!t->culprit) return false;
    assay_arena *arena = p->judge->arena;
    judge_report_guarantee(
        p, "precision-relaxed", w.inputs, t->culprit,
        assay_format(arena, "%s at %s is RelaxedPrecision, and its value was computed in full",
                     assay_opcode_name(t->culprit->opcode),
                     assay_raw_place(arena, judge_program(p, AFTER)->binary, t->culprit)));
    return true;
}
