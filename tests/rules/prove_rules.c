/* Proves the simplifier's rules from their own text; ci/prove-rules says how to call it.
 *
 * Each side of a rule becomes an exported function of its variables, constants too, that gives 0
 * unless the rule's condition holds. That is done for each way to give them widths. */
#include "rules/rule.h"

#include <assay/internal/prove.h>
#include <assay/unstable/judge.h>
#include <assay/unstable/rules.h>
#include <assay/unstable/text.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MATCH, WHEN, BUILD, EXPRESSION_COUNT };
/* A slot has a type: each node of each expression, and each variable. */
enum {
    FIRST_VARIABLE = EXPRESSION_COUNT * MAX_NODES,
    SLOT_COUNT = FIRST_VARIABLE + VARIABLE_COUNT
};
enum { DEFAULT_EXHAUSTIVE_BITS = 32, WORK_PER_QUESTION = 6000000 };

#define OUT_OF_WORK "ran out of work"

/* Sets of slots that must agree in one respect, and what is known of each set. */
typedef struct partition {
    uint8_t parent[SLOT_COUNT], known[SLOT_COUNT];
} partition;

typedef struct typing {
    assay_arena *arena;
    const rule *rule;
    const node *expressions[EXPRESSION_COUNT];
    partition scalars; /* known: the class */
    partition lanes;   /* known: their number */
    uint8_t widths[SLOT_COUNT];
    bool is_used[SLOT_COUNT];
} typing;

typedef struct tally {
    unsigned exhaustive_bits;
    uint32_t rules, cases, proved, exhausted, open, wrong;
    /* Of the rule in hand. */
    assay_prover *prover;
    unsigned hard_width;
    assay_text open_widths;
} tally;

static unsigned root_of(const partition *p, unsigned slot) {
    while (p->parent[slot] != slot) slot = p->parent[slot];
    return slot;
}

static void unite(partition *p, unsigned a, unsigned b) {
    unsigned first = root_of(p, a), second = root_of(p, b);
    p->parent[second] = (uint8_t)first;
    p->known[first] = ASSAY_MAX(p->known[first], p->known[second]);
}

static void require(partition *p, unsigned slot, unsigned known) {
    if (known) p->known[root_of(p, slot)] = (uint8_t)known;
}

static void unite_types(typing *t, unsigned a, unsigned b) {
    unite(&t->scalars, a, b);
    unite(&t->lanes, a, b);
}

static node node_at(const typing *t, unsigned slot) {
    return t->expressions[slot / MAX_NODES][slot % MAX_NODES];
}

static unsigned after_expression(const typing *t, unsigned slot) {
    const node *start = &t->expressions[slot / MAX_NODES][slot % MAX_NODES];
    return slot + (unsigned)(assay_skip_expression(start) - start);
}

static void relate_operand(typing *t, const operation *op, unsigned slot, unsigned operand,
                           unsigned i) {
    bool is_scalar = op->form == ASSAY_FORM_SPLAT || (op->form == ASSAY_FORM_SCALE && i);
    bool is_apart = (op->form == ASSAY_FORM_SHIFT && i) || (op->form == ASSAY_FORM_SELECT && !i) ||
                    op->form == ASSAY_FORM_COMPARE || op->form == ASSAY_FORM_CONVERT ||
                    op->form == ASSAY_FORM_RESIZE;
    if (!is_apart || op->code == SpvOpBitCount) unite(&t->scalars, slot, operand);
    if (op->form == ASSAY_FORM_COMPARE || op->form == ASSAY_FORM_REDUCE)
        unite_types(t, slot + 1, operand);
    bool is_condition = op->form == ASSAY_FORM_SELECT && !i;
    if (!is_scalar && !is_condition && op->form != ASSAY_FORM_REDUCE)
        unite(&t->lanes, slot, operand);
    require(&t->scalars, operand,
            op->form == ASSAY_FORM_SELECT && !i ? ASSAY_SCALAR_BOOL : op->operand_class);
    if (is_scalar) require(&t->lanes, operand, 1);
    if (op->form == ASSAY_FORM_REDUCE && needs_vectors(op)) require(&t->lanes, operand, 2);
}

static void infer(typing *t, unsigned slot) {
    node code = node_at(t, slot);
    t->is_used[slot] = true;
    if (is_variable(code)) {
        t->is_used[FIRST_VARIABLE + code - NODE_VARIABLE] = true;
        unite_types(t, slot, FIRST_VARIABLE + code - NODE_VARIABLE);
    }
    if (!is_operation(code)) return;
    const operation *op = assay_find_operation(code);
    require(&t->scalars, slot, op->result_class);
    if (op->form == ASSAY_FORM_REDUCE)
        require(&t->lanes, slot, 1);
    else if (needs_vectors(op) || op->form == ASSAY_FORM_SPLAT)
        require(&t->lanes, slot, needs_three_lanes(op) ? 3 : 2);
    for (unsigned i = 0, operand = slot + 1; i < op->arity;
         i++, operand = after_expression(t, operand)) {
        relate_operand(t, op, slot, operand, i);
        infer(t, operand);
    }
}

/* A width that the left side leaves open is that of its first variable. */
static value_shape shape_at(const typing *t, unsigned slot) {
    unsigned set = root_of(&t->scalars, slot), lanes = t->lanes.known[root_of(&t->lanes, slot)];
    unsigned class = t->scalars.known[set] ? t->scalars.known[set] : ASSAY_SCALAR_INT,
             width = t->widths[set];
    if (!width) width = t->widths[root_of(&t->scalars, FIRST_VARIABLE)];
    if (class == ASSAY_SCALAR_BOOL) return bool_shape(lanes ? lanes : 1);
    return (value_shape){(uint8_t) class, (uint8_t)(width ? width : 32),
                         (uint8_t)(lanes ? lanes : 1), 1};
}

/* ---- Writing a side as a module ---- */

typedef struct writer {
    const typing *t;
    assay_text globals, code;
    assay_map types;
} writer;

#define PUT(text, ...) assay_text_printf(w->t->arena, &w->text, __VA_ARGS__)

static const char *type_name(writer *w, value_shape shape) {
    const char *element = shape.lanes > 1 ? type_name(w, with_lanes(shape, 1)) : NULL;
    const char *name =
        assay_format(w->t->arena, "%%t%u_%u_%u", shape.class, shape.width, shape.lanes);
    if ((*assay_map_at(w->t->arena, &w->types,
                       shape.class << 16 | shape.width << 8 | shape.lanes))++)
        return name;
    if (element)
        PUT(globals, "%s = OpTypeVector %s %u\n", name, element, shape.lanes);
    else if (shape.class == ASSAY_SCALAR_BOOL)
        PUT(globals, "%s = OpTypeBool\n", name);
    else
        PUT(globals,
            shape.class == ASSAY_SCALAR_INT ? "%s = OpTypeInt %u 0\n" : "%s = OpTypeFloat %u\n",
            name, shape.width);
    return name;
}

static bool write_literal(writer *w, unsigned slot, value_shape shape) {
    uint64_t bits;
    if (!assay_literal_bits(node_at(w->t, slot), shape, shape_at(w->t, FIRST_VARIABLE).width,
                            &bits))
        return false;
    const char *scalar = type_name(w, with_lanes(shape, 1)), *type = type_name(w, shape);
    assay_number_format format = {shape.width, shape.class != ASSAY_SCALAR_FLOAT ? 0
                                               : shape.width == 16               ? 5
                                               : shape.width == 32               ? 8
                                                                                 : 11};
    if (shape.class == ASSAY_SCALAR_BOOL)
        PUT(globals, "%%k%u = OpConstant%s %s\n", slot, bits ? "True" : "False", scalar);
    else
        PUT(globals, "%%k%u = OpConstant %s %s\n", slot, scalar,
            assay_number_print(format, bits).text);
    PUT(code, "%%v%u = %s %s", slot, shape.lanes > 1 ? "OpCompositeConstruct" : "OpCopyObject",
        type);
    for (unsigned i = 0; i < shape.lanes; i++) PUT(code, " %%k%u", slot);
    PUT(code, "\n");
    return true;
}

/* False if the rule does not apply at these widths. */
static bool write_expression(writer *w, unsigned slot) {
    node code = node_at(w->t, slot);
    value_shape shape = shape_at(w->t, slot);
    const char *type = type_name(w, shape);
    if (is_literal(code)) return write_literal(w, slot, shape);
    if (is_variable(code)) {
        PUT(code, "%%v%u = OpCopyObject %s %%p%u\n", slot, type, code - NODE_VARIABLE);
        return true;
    }
    unsigned end = after_expression(w->t, slot);
    for (unsigned operand = slot + 1; operand < end; operand = after_expression(w->t, operand))
        if (!write_expression(w, operand)) return false;
    bool keeps_width = shape_at(w->t, slot + 1).width == shape.width;
    if (assay_find_operation(code)->form == ASSAY_FORM_RESIZE && keeps_width) {
        if (slot < MAX_NODES) return false;
        code = SpvOpCopyObject;
    }
    if (code >= ASSAY_GLSL)
        PUT(code, "%%v%u = OpExtInst %s %%glsl %s", slot, type,
            assay_name_of(ASSAY_KIND_SetGlsl, code - ASSAY_GLSL));
    else
        PUT(code, "%%v%u = %s %s", slot,
            assay_opcode_name(code == NODE_SPLAT ? SpvOpCompositeConstruct : code), type);
    for (unsigned operand = slot + 1; operand < end; operand = after_expression(w->t, operand))
        for (unsigned i = 0; i < (code == NODE_SPLAT ? shape.lanes : 1u); i++)
            PUT(code, " %%v%u", operand);
    PUT(code, "\n");
    return true;
}

/* A condition that is undefined makes the branch so, and the rule then does not apply either. */
static const assay_binary *write_side(const typing *t, unsigned side) {
    writer all = {t}, *w = &all;
    const char *result = type_name(w, shape_at(t, 0)), *signature = result;
    PUT(code, "%%f = OpFunction %s None %%signature\n", result);
    for (unsigned i = 0; i < VARIABLE_COUNT; i++) {
        if (!t->is_used[FIRST_VARIABLE + i]) continue;
        const char *type = type_name(w, shape_at(t, FIRST_VARIABLE + i));
        signature = assay_format(t->arena, "%s %s", signature, type);
        PUT(code, "%%p%u = OpFunctionParameter %s\n", i, type);
    }
    PUT(code, "%%entry = OpLabel\n");
    if (t->rule->when[0]) {
        if (!write_expression(w, WHEN * MAX_NODES)) return NULL;
        const char *truth = type_name(w, bool_shape(1));
        PUT(code,
            "%%holds = %s %s %%v%u\nOpSelectionMerge %%applies None\n"
            "OpBranchConditional %%holds %%applies %%otherwise\n%%otherwise = OpLabel\n"
            "OpReturnValue %%nothing\n%%applies = OpLabel\n",
            shape_at(t, WHEN * MAX_NODES).lanes > 1 ? "OpAll" : "OpCopyObject", truth,
            WHEN * MAX_NODES);
    }
    if (!write_expression(w, side * MAX_NODES)) return NULL;
    const char *text = assay_format(
        t->arena,
        "OpCapability Shader\nOpCapability Linkage\n%%glsl = OpExtInstImport \"GLSL.std.450\"\n"
        "OpMemoryModel Logical GLSL450\nOpDecorate %%f LinkageAttributes \"rule\" Export\n"
        "%s%%nothing = OpConstantNull %s\n%%signature = OpTypeFunction %s\n%s"
        "OpReturnValue %%v%u\nOpFunctionEnd\n",
        w->globals.items, result, signature, w->code.items, side * MAX_NODES);
    return assay_binary_load(t->arena, text, strlen(text), NULL);
}

/* ---- Proving ---- */

static bool has_right_widths(const typing *t) {
    if (t->rule->flags & WIDENS) return shape_at(t, 2).width < shape_at(t, 1).width;
    return !(t->rule->flags & NARROWS) || shape_at(t, 0).width < shape_at(t, 1).width;
}

/* Only a run shows that a rule is wrong. */
static bool differs(assay_arena *arena, const assay_binary *before, const assay_binary *after,
                    const assay_input *pins, uint32_t count) {
    assay_judge *judge =
        assay_judge_create(arena, &(assay_judge_options){.pins = pins, .pin_count = count});
    assay_subject *first = assay_subject_prepare(judge, arena, before),
                  *second = assay_subject_prepare(judge, arena, after);
    return assay_judge_pair(judge, first, second, &(assay_terms){.exact_floats = true}).verdict ==
           ASSAY_DIFFERS;
}

static unsigned input_bits(const typing *t) {
    unsigned bits = 0;
    for (unsigned slot = FIRST_VARIABLE; slot < FIRST_VARIABLE + VARIABLE_COUNT; slot++)
        if (t->is_used[slot]) bits += shape_at(t, slot).lanes * shape_at(t, slot).width;
    return bits;
}

static void prove_case(const typing *t, tally *counts, const char *widths) {
    const assay_binary *before = has_right_widths(t) ? write_side(t, MATCH) : NULL;
    const assay_binary *after = before ? write_side(t, BUILD) : NULL;
    if (!after) return;
    assay_prover *prover = counts->prover;
    unsigned width = shape_at(t, FIRST_VARIABLE).width;
    /* What is too hard at one width is harder at a greater. */
    assay_proof proof = {.reason = OUT_OF_WORK};
    if (width < counts->hard_width || input_bits(t) <= counts->exhaustive_bits)
        proof = assay_prove(prover, before, after, true);
    const assay_input *inputs;
    uint32_t count;
    bool is_open = !proof.proved && strstr(proof.reason, OUT_OF_WORK);
    if (is_open) counts->hard_width = ASSAY_MIN(counts->hard_width, width);
    counts->cases++;
    if (proof.proved) {
        ++*(proof.tried_every_input ? &counts->exhausted : &counts->proved);
    } else if (!is_open && assay_prover_guess(prover, &inputs, &count) &&
               differs(t->arena, before, after, inputs, count)) {
        counts->wrong++;
        printf("WRONG %s at%s:", t->rule->name, widths);
        for (uint32_t i = 0; i < count; i++)
            printf(" %s=%#" PRIx32, assay_place_text(t->arena, inputs[i].place), inputs[i].bits);
        printf("\n");
    } else {
        counts->open++;
        assay_text_printf(t->arena, &counts->open_widths, "%s%s",
                          counts->open_widths.count ? "," : "", widths);
    }
}

/* Gives each set of the left side, from this slot on, each class and width that it may have. */
static void prove_typings(typing t, unsigned slot, tally *counts, const char *widths) {
    while (slot < MAX_NODES && (!t.is_used[slot] || t.widths[root_of(&t.scalars, slot)])) slot++;
    if (slot == MAX_NODES) {
        prove_case(&t, counts, widths);
        return;
    }
    unsigned set = root_of(&t.scalars, slot), known = t.scalars.known[set];
    for (unsigned class = ASSAY_SCALAR_BOOL; class <= ASSAY_SCALAR_FLOAT; class ++) {
        bool is_float = class == ASSAY_SCALAR_FLOAT, is_bool = class == ASSAY_SCALAR_BOOL;
        if (known && class != known) continue;
        for (unsigned width = is_float ? 16 : 8; width <= (is_bool ? 8 : 64); width *= 2) {
            t.scalars.known[set] = (uint8_t) class;
            t.widths[set] = (uint8_t)width;
            prove_typings(
                t, slot + 1, counts,
                is_bool ? widths
                        : assay_format(t.arena, "%s %c%u", widths, is_float ? 'f' : 'i', width));
        }
    }
}

static void prove_rule(assay_arena *arena, const rule *r, tally *counts) {
    typing t = {arena, r, {r->match, r->when, r->build}};
    for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
        t.scalars.parent[slot] = t.lanes.parent[slot] = (uint8_t)slot;
    unite_types(&t, MATCH * MAX_NODES, BUILD * MAX_NODES);
    for (unsigned i = 0; i < EXPRESSION_COUNT; i++)
        if (t.expressions[i][0]) infer(&t, i * MAX_NODES);
    uint32_t cases = counts->cases;
    counts->open_widths = (assay_text){0};
    counts->rules++;
    counts->hard_width = UINT8_MAX;
    counts->prover = assay_prover_create(
        arena, (assay_prover_options){true, 1, WORK_PER_QUESTION, counts->exhaustive_bits});
    prove_typings(t, 0, counts, "");
    assay_prover_close(counts->prover);
    if (counts->cases == cases)
        assay_fail(arena->context, ASSAY_BROKEN, "%s fits no types", r->name);
    if (counts->open_widths.count) printf("open  %s:%s\n", r->name, counts->open_widths.items);
    fflush(stdout);
}

typedef struct request {
    assay_context *context;
    char **names;
    tally counts;
} request;

static bool is_wanted(char **names, const rule *r, uint32_t number) {
    if (!*names) return !(assay_rule_assumes(number) & ~ASSAY_FP_FLUSH_OPTIONAL);
    while (*names && strcmp(*names, r->name) != 0) names++;
    return *names;
}

static void prove_rules(void *argument) {
    request *r = argument;
    if (assay_solver_missing())
        assay_fail(r->context, ASSAY_BAD_USAGE, "%s", assay_solver_missing());
    for (uint32_t number = 0; number < assay_rule_count(); number++) {
        if (!is_wanted(r->names, assay_rule_by_number(number), number)) continue;
        assay_arena *arena = assay_arena_create(r->context);
        prove_rule(arena, assay_rule_by_number(number), &r->counts);
        assay_arena_destroy(arena);
    }
    if (!r->counts.rules) assay_fail(r->context, ASSAY_BAD_USAGE, "no rule has that name");
}

int main(int argc, char **argv) {
    request r = {assay_context_create(NULL), argv + 1, {DEFAULT_EXHAUSTIVE_BITS}};
    if (argc > 2 && strcmp(argv[1], "--bits") == 0) {
        r.counts.exhaustive_bits = (unsigned)strtoul(argv[2], NULL, 10);
        r.names += 2;
    }
    assay_status status = assay_try(r.context, prove_rules, &r);
    const tally *c = &r.counts;
    if (status != ASSAY_OK)
        fprintf(stderr, "prove-rules: %s\n", assay_context_error(r.context));
    else
        printf("%u rules at %u choices of widths: %u proved, %u by trying every input, %u open, %u "
               "wrong\n",
               c->rules, c->cases, c->proved, c->exhausted, c->open, c->wrong);
    assay_context_destroy(r.context);
    return status != ASSAY_OK ? 2 : c->wrong != 0;
}
