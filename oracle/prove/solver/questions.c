/* The two questions for the solver. One that is to prove something is first put with little of what
 * the two sides share, since small formulas are the ones that it answers. */
#include "solver.h"

#include <stdlib.h>

typedef enum verdict { UNKNOWN, SATISFIABLE, UNSATISFIABLE } verdict;

typedef struct answer {
    const char *question;
    verdict verdict;
} answer;

/* A search for inputs may take this many times the work of a proof. */
enum { WITNESS_EFFORT = 14 };
/* So few that trying every value costs less than a question. */
enum { FEW_BITS = 17, WORK_OF_FEW_BITS = 500000 };
/* The work of a conflict in the SAT solver, and of making a gate, as measured. */
enum { GATES_PER_UNIT_OF_CONFLICT = 4, LEAST_CONFLICT = 200, WORK_PER_GATE = 10 };

/* Z3 takes far longer to turn floats into gates, and does not count that. */
enum { MOST_FLOAT_GATES = 80000 };

/* Z3's own limit on work is a setting of the whole process, and its rewriting of whole words can
 * run away uncounted. So the formula goes straight to a circuit, with a limit on conflicts. NULL
 * if there is no budget for it. */
static const char *check_of(const solver *s, assay_arena *arena, const formula *f, uint64_t limit) {
    if (!f->text.count || s->budget <= 0) return NULL;
    limit = ASSAY_MIN(limit, (uint64_t)s->budget);
    if (f->gates * WORK_PER_GATE > limit || (f->has_floats && f->gates > MOST_FLOAT_GATES))
        return NULL;
    uint64_t conflicts = limit / (f->gates / GATES_PER_UNIT_OF_CONFLICT + LEAST_CONFLICT);
    return assay_format(
        arena, "(check-sat-using (then simplify %sbit-blast (with sat :max_conflicts %u)))\n",
        f->has_floats ? "fpa2bv simplify ackermannize_bv " : "",
        (unsigned)ASSAY_MIN(conflicts, (uint64_t)INT32_MAX));
}

/* An error comes before the answer, and so makes it unknown. */
static verdict verdict_of(const char *reply) {
    if (!strncmp(reply, "unsat\n", strlen("unsat\n"))) return UNSATISFIABLE;
    return !strncmp(reply, "sat\n", strlen("sat\n")) ? SATISFIABLE : UNKNOWN;
}

/* Z3's count leaves out much of what a hard question costs, so one that it gives up on is charged
 * all that it was allowed. */
static const char *reply_to(solver *s, assay_arena *arena, const char *commands, uint64_t limit) {
    int64_t budget = s->budget;
    const char *reply = prove_solver_run(s, arena, commands);
    if (verdict_of(reply) == UNKNOWN) s->budget = ASSAY_MIN(s->budget, budget - (int64_t)limit);
    return reply;
}

/* Proofs leave enough for one search for inputs. */
static bool can_afford_proof(const solver *s) {
    return s->budget > (int64_t)(s->limit * WITNESS_EFFORT);
}

static verdict ask(solver *s, assay_arena *scratch, const formula *f) {
    if (!f->text.count) return UNKNOWN;
    uint64_t key = assay_hash_bytes(0, f->text.items, f->text.count) >> 1;
    uint64_t known = assay_map_get(&s->answers, key);
    if (known && !strcmp(s->known.items[known - 1].question, f->text.items))
        return s->known.items[known - 1].verdict;
    const char *check = check_of(s, scratch, f, s->limit);
    if (!check || !can_afford_proof(s)) return UNKNOWN;
    const char *commands = assay_format(scratch, "%s%s", f->text.items, check);
    s->budget -= (int64_t)(f->gates * WORK_PER_GATE);
    answer result = {assay_copy(s->arena, f->text.items, f->text.count + 1),
                     verdict_of(reply_to(s, scratch, commands, s->limit))};
    assay_push(s->arena, &s->known, result);
    *assay_map_at(s->arena, &s->answers, key) = s->known.count;
    return result.verdict;
}

bool prove_solver_refutes(solver *s, graph *g, assay_arena *scratch, const solver_query *query) {
    static const uint32_t depths[] = {0, 2, FORMULA_WHOLE};
    if (query->condition <= TERM_TRUE) return query->condition == TERM_FALSE;
    assay_arena *arena = assay_arena_create(scratch->context);
    verdict result = SATISFIABLE;
    bool is_cut = true;
    for (size_t i = 0; i < ASSAY_COUNT(depths) && result == SATISFIABLE && is_cut; i++) {
        formula f = prove_write_formula(g, arena, query, depths[i], false);
        result = ask(s, arena, &f);
        is_cut = f.is_cut;
    }
    if (result == UNKNOWN && can_afford_proof(s)) {
        s->budget -= WORK_OF_FEW_BITS;
        if (prove_by_every_input(g, arena, query, FEW_BITS, false)) result = UNSATISFIABLE;
    }
    if (result != UNSATISFIABLE && s->exhaustive_bits && query->is_ieee &&
        prove_by_every_input(g, arena, query, s->exhaustive_bits, true)) {
        result = UNSATISFIABLE;
        s->tried_every_input = true;
    }
    assay_arena_destroy(arena);
    s->gave_up |= result == UNKNOWN;
    return result == UNSATISFIABLE;
}

typedef struct model {
    graph *g;
    const formula *formula;
    uint64_t *values; /* by number */
} model;

static void read_values(model *m, const char *reply) {
    for (const char *at = strstr(reply, "(t"); at; at = strstr(at + 1, "(t")) {
        char *end;
        unsigned long number = strtoul(at + 2, &end, 10);
        if (number > m->formula->numbers.count || *end != ' ') continue;
        m->values[number] =
            end[1] == '#' ? strtoull(end + 3, NULL, end[2] == 'x' ? 16 : 2) : end[1] == 't';
    }
}

static uint64_t value_of(const model *m, term t) {
    uint64_t bits;
    return term_is_constant(m->g, t, &bits) ? bits
                                            : m->values[assay_map_get(&m->formula->numbers, t)];
}

/* The place of a load's first word, and its first byte there. An input is taken for a vector. */
static bool locate_load(const model *m, const term_node *load, assay_place *place, unsigned *byte) {
    enum { WORDS_PER_LOCATION = 4 };
    const term_node *space = term_at(m->g, load->args[AT_SPACE]);
    uint32_t major = (uint32_t)value_of(m, space->args[SPACE_MAJOR]),
             minor = (uint32_t)value_of(m, space->args[SPACE_MINOR]);
    uint64_t offset = value_of(m, load->args[AT_OFFSET]);
    *byte = offset % 4;
    place->index = offset - *byte;
    switch (value_of(m, space->args[SPACE_STORAGE])) {
    case SpvStorageClassStorageBuffer:
        place->space = assay_binding_space(ASSAY_PLACE_BUFFER, major, minor,
                                           (uint16_t)value_of(m, load->args[AT_ELEMENT]));
        break;
    case SpvStorageClassPushConstant: place->space = assay_space(ASSAY_PLACE_PUSH, 0); break;
    case SpvStorageClassInput:
        place->space = assay_space(ASSAY_PLACE_INPUT, 0);
        place->index = major * WORDS_PER_LOCATION + minor +
                       offset / PACKED_PART_BYTES * (load->width == 64 ? 2 : 1);
        return major != UINT32_MAX;
    default: return false;
    }
    return term_is(m->g, load->args[AT_MEMORY], TERM_BLANK);
}

static void add_word(solver *s, solver_inputs *inputs, assay_input word) {
    assay_foreach (assay_input, other, inputs) {
        if (!assay_same_place(other->place, word.place)) continue;
        other->bits |= word.bits;
        return;
    }
    assay_push(s->arena, inputs, word);
}

static void add_input(solver *s, const model *m, term t, solver_inputs *inputs) {
    const term_node *node = term_at(m->g, t);
    assay_place place;
    unsigned byte = 0;
    if (node->op == TERM_SPECIALIZATION)
        place = assay_spec_place((uint32_t)node->payload, 0);
    else if (node->op == TERM_PARAMETER)
        place = assay_argument_place((uint32_t)(node->payload >> 32), (uint32_t)node->payload);
    else if (node->op != TERM_LOAD || !locate_load(m, node, &place, &byte))
        return;
    uint64_t bits = value_of(m, t);
    uint8_t type = node->is_float && node->width == 32 ? ASSAY_WORD_FLOAT : ASSAY_WORD_UINT;
    add_word(s, inputs, (assay_input){place, (uint32_t)bits << 8 * byte, type});
    if (node->width < 64) return;
    assay_place_kind kind = assay_kind_of_place(place);
    place.index += kind == ASSAY_PLACE_BUFFER || kind == ASSAY_PLACE_PUSH ? 4 : 1;
    add_word(s, inputs, (assay_input){place, (uint32_t)(bits >> 32), type});
}

bool prove_solver_satisfies(solver *s, graph *g, assay_arena *scratch, const solver_query *query,
                            solver_inputs *inputs) {
    formula f = prove_write_formula(g, scratch, query, FORMULA_WHOLE, true);
    const char *check = check_of(s, scratch, &f, s->limit * WITNESS_EFFORT);
    if (!check || !f.numbers.count) return false;
    assay_text_printf(scratch, &f.text, "%s(get-value (", check);
    for (uint32_t i = 1; i <= f.numbers.count; i++) assay_text_printf(scratch, &f.text, " t%u", i);
    assay_text_printf(scratch, &f.text, "))\n");
    const char *reply = reply_to(s, scratch, f.text.items, s->limit * WITNESS_EFFORT);
    if (verdict_of(reply) != SATISFIABLE) return false;
    model m = {g, &f, ASSAY_NEW_ARRAY(scratch, uint64_t, f.numbers.count + 1)};
    read_values(&m, reply);
    assay_foreach (term, t, &f.variables) add_input(s, &m, *t, inputs);
    return inputs->count;
}
