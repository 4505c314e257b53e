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

/* A bit for each id. */
typedef struct relaxed_ids {
    uint64_t *results;  /* decorated so */
    uint64_t *pointers; /* to a variable or member that is */
    uint64_t *operands; /* of an instruction whose result is */
    uint64_t *needed;   /* by more than arithmetic whose result nothing needs */
} relaxed_ids;

/* What BEFORE did with a value. */
enum { WAS_SEEN = 1, WAS_RELAXED = 2, WAS_USED_RELAXED = 4 };

/* A relaxed instruction of AFTER, and its key in `was_full`, or 0 for a move. */
typedef struct suspect {
    const assay_raw_inst *inst;
    uint64_t key;
} suspect;

typedef struct tracing {
    assay_arena *arena;
    const assay_binary *binary;
    const relaxed_ids *relaxed;
    assay_map values;   /* by bits */
    assay_map was_full; /* by opcode and bits */
    ASSAY_VEC(suspect) suspects;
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
        if (computes(inst) && assay_bit(t->relaxed->needed, inst->id))
            *assay_map_at(t->arena, &t->was_full, assay_pair(inst->opcode, words[i].bits)) = 1;
    }
}

/* A move on the way to a relaxed instruction may be relaxed as well. So may a second instruction
 * for a value that AFTER still computes in full: it may be one that BEFORE had on another path. */
static void trace_after(void *user, const assay_raw_inst *inst, uint32_t invocation,
                        const assay_value *words, uint32_t count) {
    tracing *t = user;
    (void)invocation;
    if (inst->id && !assay_bit(t->relaxed->needed, inst->id)) return;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_telling(&words[i])) continue;
        uint64_t use = assay_map_get(&t->values, words[i].bits);
        uint64_t key = computes(inst) ? assay_pair(inst->opcode, words[i].bits) : 0;
        bool is_lowered =
            key ? !(use & WAS_RELAXED) && assay_map_get(&t->was_full, key) : use == WAS_SEEN;
        if (!is_lowered) continue;
        if (!is_relaxed(t, inst))
            *assay_map_at(t->arena, &t->was_full, key) = 0;
        else if (t->suspects.count < MOST_TRACED)
            assay_push(t->arena, &t->suspects, (suspect){inst, key});
    }
}

static const assay_raw_inst *find_culprit(const tracing *t) {
    assay_foreach (suspect, each, &t->suspects)
        if (!each->key || assay_map_get(&t->was_full, each->key)) return each->inst;
    return NULL;
}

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

/* The decoration is about a result, so on one that goes nowhere it changes nothing. */
static uint64_t *find_needed(assay_arena *arena, const assay_binary *binary) {
    uint64_t *needed = assay_bits_create(arena, binary->id_limit + 1);
    const assay_raw_inst *code = binary->insts, *end = code + binary->inst_count;
    while (code < end && code->opcode != SpvOpFunction) code++;
    for (const assay_raw_inst *inst = code; inst < end; inst++)
        if (!inst->id || !computes(inst)) mark_operands(binary, inst, needed);
    while (end-- > code)
        if (assay_bit(needed, end->id)) mark_operands(binary, end, needed);
    return needed;
}

static relaxed_ids find_relaxed(assay_arena *arena, const assay_binary *binary) {
    uint32_t limit = binary->id_limit + 1;
    relaxed_ids ids = {assay_bits_create(arena, limit), assay_bits_create(arena, limit),
                       assay_bits_create(arena, limit), find_needed(arena, binary)};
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

/* Each side's program with a hook that reports to `state`. */
struct relaxed_check {
    tracing state;
    assay_hooks hooks[2];
    assay_program *programs[2];
    relaxed_ids relaxed[2];
    uint64_t *traced[2]; /* BEFORE's blocks; in the second, on wild inputs, whose integers tell */
    uint32_t runs;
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
        check->relaxed[which] = find_relaxed(p->scratch, binary);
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

static bool run_traced(pair *p, unsigned which, assay_inputs *inputs, uint64_t fuel) {
    struct relaxed_check *check = p->relaxed_check;
    assay_request request = {.entry = p->sides[which].entry,
                             .inputs = inputs,
                             .fuel = fuel,
                             .robust = p->judge->options.robust};
    interp_report report = {.cost = 0};
    check->state.relaxed = &check->relaxed[which];
    check->state.binary = judge_program(p, which)->binary;
    assay_outcome outcome = interp_run(check->programs[which], check->state.arena, &request,
                                       &(interp_options){.view = p->sides[which].view}, &report);
    return outcome.status == ASSAY_RUN_DONE && check->state.count <= MOST_TRACED;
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
    uint64_t fuel = judge_fuel_for_after(p, before);
    if (run_traced(p, BEFORE, w.inputs, fuel)) run_traced(p, AFTER, w.inputs, fuel);
    const assay_raw_inst *culprit = find_culprit(t);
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
