/* RelaxedPrecision that AFTER has on a value which BEFORE computed in full.
 *
 * Ids do not last through a pass, so a value is known by its bits. Those of a float that came from
 * random inputs are as good as a name, and so are those of an integer too large for 16 bits.
 * Several instructions may give one value, and what depends on each shows once it is spoiled. */
#include "relaxed_ids.h"
#include "words.h"

enum {
    MOST_RUNS = 16, /* of a pair; each must reach a block that the others did not */
    MOST_SUSPECTS = 32,
    MOST_VALUES_OF_A_SUSPECT = 4,
    MOST_TRACED = 1 << 16,  /* results; a longer run is not looked at */
    SPARSE_FRACTION = 0xFF, /* a float without these bits may be a constant, or come of one */
    RELAXED_INTEGER_BITS = 16
};

/* What BEFORE did with a value. */
enum { WAS_SEEN = 1, WAS_RELAXED = 2, WAS_USED_RELAXED = 4 };

/* A relaxed instruction of AFTER, and a value of it that BEFORE had only in full. */
typedef struct suspect {
    const assay_raw_inst *inst;
    uint32_t bits;
} suspect;

typedef struct tracing {
    assay_arena *arena;
    const assay_binary *binary;
    const relaxed_ids *relaxed;
    assay_map values;   /* by bits */
    assay_map computed; /* by opcode and bits */
    ASSAY_VEC(suspect) suspects;
    suspect on_trial;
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

static bool is_relaxed(const tracing *t, const assay_raw_inst *inst) {
    bool accesses = inst->opcode == SpvOpLoad || inst->opcode == SpvOpStore;
    return assay_bit(t->relaxed->results, inst->id) ||
           (accesses && assay_bit(t->relaxed->pointers, *assay_raw_operands(t->binary, inst)));
}

static void trace_before(void *user, const assay_raw_inst *inst, uint32_t invocation,
                         const assay_value *words, uint32_t count) {
    tracing *t = user;
    (void)invocation;
    unsigned use = WAS_SEEN | (is_relaxed(t, inst) ? WAS_RELAXED : 0) |
                   (assay_bit(t->relaxed->operands, inst->id) ? WAS_USED_RELAXED : 0);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_telling(&words[i]) || t->count++ >= MOST_TRACED) continue;
        *assay_map_at(t->arena, &t->values, words[i].bits) |= use;
        *assay_map_at(t->arena, &t->computed, assay_pair(inst->opcode, words[i].bits)) = 1;
    }
}

static void add_suspect(tracing *t, suspect new) {
    uint32_t values = 0;
    assay_foreach (suspect, each, &t->suspects) {
        if (each->inst == new.inst && each->bits == new.bits) return;
        values += each->inst == new.inst;
    }
    if (values < MOST_VALUES_OF_A_SUSPECT && t->suspects.count < MOST_SUSPECTS)
        assay_push(t->arena, &t->suspects, new);
}

/* A move on the way to a relaxed instruction may be relaxed as well. */
static void trace_after(void *user, const assay_raw_inst *inst, uint32_t invocation,
                        const assay_value *words, uint32_t count) {
    tracing *t = user;
    (void)invocation;
    for (uint32_t i = 0; is_relaxed(t, inst) && i < count; i++) {
        uint32_t bits = words[i].bits;
        uint64_t use = is_telling(&words[i]) ? assay_map_get(&t->values, bits) : 0;
        bool was_full = computes(inst)
                            ? use && !(use & WAS_RELAXED) &&
                                  assay_map_get(&t->computed, assay_pair(inst->opcode, bits))
                            : use == WAS_SEEN;
        if (was_full) add_suspect(t, (suspect){inst, bits});
    }
}

static bool is_on_trial(void *user, const assay_raw_inst *inst, uint32_t bits) {
    const tracing *t = user;
    return bits == t->on_trial.bits && inst == t->on_trial.inst;
}

static bool is_full_twin(void *user, const assay_raw_inst *inst, uint32_t bits) {
    const tracing *t = user;
    return bits == t->on_trial.bits && inst->opcode == t->on_trial.inst->opcode &&
           !is_relaxed(t, inst);
}

/* Each side's program with a hook that reports to `state`. */
struct relaxed_check {
    tracing state;
    assay_hooks hooks[2];
    assay_program *programs[2];
    relaxed_ids relaxed[2];
    uint64_t *traced[2]; /* BEFORE's blocks; in the second, on wild inputs, whose integers tell */
    uint32_t runs;
    assay_request request; /* of the run in hand */
    assay_outcome unspoiled[2];
};

static struct relaxed_check *prepare(pair *p) {
    struct relaxed_check *check = ASSAY_NEW(p->scratch, struct relaxed_check);
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        const assay_binary *binary = judge_program(p, which)->binary;
        check->hooks[which].user = &check->state;
        check->hooks[which].trace = which == BEFORE ? trace_before : trace_after;
        check->programs[which] = assay_program_decode(p->scratch, binary, &check->hooks[which]);
        check->traced[which] =
            assay_bits_create(p->scratch, judge_program(p, BEFORE)->labels.count);
        check->relaxed[which] = judge_find_relaxed(p->scratch, binary);
    }
    return check;
}

static bool reaches_more(pair *p, const run_result *before, bool is_wild) {
    uint64_t *traced = p->relaxed_check->traced[is_wild], gained = 0;
    for (uint32_t i = 0; i <= judge_program(p, BEFORE)->labels.count / 64; i++) {
        gained |= before->outcome.blocks[i] & ~traced[i];
        traced[i] |= before->outcome.blocks[i];
    }
    return gained;
}

typedef bool spoiler(void *user, const assay_raw_inst *inst, uint32_t bits);

static assay_outcome run_side(pair *p, unsigned which, spoiler *spoils) {
    struct relaxed_check *check = p->relaxed_check;
    interp_options options = {.view = p->sides[which].view, .spoils = spoils};
    check->request.entry = p->sides[which].entry;
    check->state.relaxed = &check->relaxed[which];
    check->state.binary = judge_program(p, which)->binary;
    return interp_run(check->programs[which], check->state.arena, &check->request, &options,
                      &(interp_report){.cost = 0});
}

/* A bit for each word that BEFORE wrote, if on this side it depends on what is spoiled. */
static uint64_t *dependent_words(pair *p, unsigned which, spoiler *spoils) {
    struct relaxed_check *check = p->relaxed_check;
    assay_arena *arena = check->state.arena;
    const assay_outcome *written = &check->unspoiled[BEFORE], spoiled = run_side(p, which, spoils);
    word_table in_unspoiled = {arena, &check->unspoiled[which]}, in_spoiled = {arena, &spoiled};
    uint64_t *dependent = assay_bits_create(arena, written->value_count);
    for (uint32_t i = 0; i < written->value_count; i++) {
        const assay_value *was = judge_find(&in_unspoiled, written->values[i].place, i),
                          *is = judge_find(&in_spoiled, written->values[i].place, i);
        if (was && !written->values[i].undefined && (!is || is->bits != was->bits))
            assay_bit_set(dependent, i);
    }
    return dependent;
}

/* Whether a word that depended on the value in full now depends on it in relaxed form alone. */
static bool lowers_a_word(pair *p, suspect accused) {
    if (!accused.inst->id) return true;
    struct relaxed_check *check = p->relaxed_check;
    check->state.on_trial = accused;
    uint64_t *lowered = dependent_words(p, AFTER, is_on_trial), any = 0;
    bool has_twins = computes(accused.inst);
    const uint64_t *were_full = has_twins ? dependent_words(p, BEFORE, is_full_twin) : lowered,
                   *are_full = has_twins ? dependent_words(p, AFTER, is_full_twin) : NULL;
    for (uint32_t i = 0; i <= check->unspoiled[BEFORE].value_count / 64; i++)
        any |= lowered[i] & were_full[i] & ~(are_full ? are_full[i] : 0);
    return any;
}

static const assay_raw_inst *find_culprit(pair *p) {
    struct relaxed_check *check = p->relaxed_check;
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        check->unspoiled[which] = run_side(p, which, NULL);
        if (check->unspoiled[which].status != ASSAY_RUN_DONE || check->state.count > MOST_TRACED)
            return NULL;
    }
    assay_foreach (suspect, each, &check->state.suspects)
        if (lowers_a_word(p, *each)) return each->inst;
    return NULL;
}

bool judge_lowered_precision(pair *p, test_case w, const run_result *before) {
    if (!judge_program(p, AFTER)->has_relaxed || p->terms->precision_relaxed) return false;
    if (w.inputs->style == ASSAY_STYLE_EXACT || w.inputs->style == ASSAY_STYLE_TINY) return false;
    if (!p->relaxed_check) p->relaxed_check = prepare(p);
    if (!reaches_more(p, before, w.inputs->style == ASSAY_STYLE_WILD) ||
        p->relaxed_check->runs++ >= MOST_RUNS)
        return false;
    tracing *t = &p->relaxed_check->state;
    *t = (tracing){.arena = assay_arena_create(p->scratch->context)};
    p->relaxed_check->request = (assay_request){.inputs = w.inputs,
                                                .fuel = judge_fuel_for_after(p, before),
                                                .robust = p->judge->options.robust};
    const assay_raw_inst *culprit = find_culprit(p);
    assay_arena_destroy(t->arena);
    if (!culprit) return false;
    assay_arena *arena = p->judge->arena;
    judge_report_guarantee(
        p, "precision-relaxed", w.inputs, culprit,
        assay_format(arena, "%s at %s is RelaxedPrecision, and its value had full precision",
                     assay_opcode_name(culprit->opcode),
                     assay_raw_place(arena, judge_program(p, AFTER)->binary, culprit)));
    return true;
}
