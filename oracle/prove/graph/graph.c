/* Interning. */
#include "graph.h"

#include <stdlib.h>

enum { FIRST_TABLE_SIZE = 4096, MOST_DEPTH = 1000 };

graph *term_graph_create(assay_arena *arena) {
    graph *g = ASSAY_NEW(arena, graph);
    g->arena = arena;
    g->budget = INT64_MAX;
    g->table_size = FIRST_TABLE_SIZE;
    g->table = ASSAY_NEW_ARRAY(arena, term, g->table_size);
    term_node *none = ASSAY_NEW(arena, term_node);
    none->op = TERM_RECORD;
    assay_push(arena, &g->nodes, none);
    term_constant(g, WIDTH_BOOL, 0);
    term_constant(g, WIDTH_BOOL, 1);
    return g;
}

void term_give_up(graph *g, const char *reason) {
    g->gave_up = reason;
    g->depth = g->stack.count = 0;
    assay_fail(g->arena->context, ASSAY_BAD_INPUT, "%s", reason);
}

void term_descend(graph *g) {
    if (++g->depth > MOST_DEPTH) term_give_up(g, "it is nested too deeply");
}

bool term_commutes(const term_node *node) {
    switch (node->op) {
    case TERM_PRODUCT: return node->count == 2;
    case TERM_AND:
    case TERM_OR:
    case TERM_XOR:
    case TERM_UMUL_HIGH:
    case TERM_SMUL_HIGH:
    case TERM_EQUAL:
    case TERM_FADD:
    case TERM_FMUL:
    case TERM_FMIN:
    case TERM_FMAX:
    case TERM_FEQUAL:
    case TERM_FUNEQUAL: return true;
    default: return false;
    }
}

static int oldest_first(const void *a, const void *b) {
    return (*(const term *)a > *(const term *)b) - (*(const term *)a < *(const term *)b);
}

void term_sort(assay_words *terms) {
    if (terms->count > 1) qsort(terms->items, terms->count, sizeof(term), oldest_first);
}

static void enter_in_table(graph *g, term t) {
    uint32_t slot = term_at(g, t)->hash & (g->table_size - 1);
    while (g->table[slot]) slot = (slot + 1) & (g->table_size - 1);
    g->table[slot] = t;
}

static void grow_table(graph *g) {
    g->table = ASSAY_NEW_ARRAY(g->arena, term, (size_t)g->table_size * 4);
    g->table_size *= 4;
    for (term t = TERM_FALSE; t < g->nodes.count; t++) enter_in_table(g, t);
}

static unsigned own_traits(const term_node *node) {
    switch (node->op) {
    case TERM_IF:
    case TERM_CHOICE: return TRAIT_CHOICE;
    case TERM_SPACE: return node->payload & SPACE_UNIFORM ? 0 : TRAIT_VARIES;
    case TERM_HAZARD:
        return TRAIT_VARIES | (term_hazard_kind(node) == HAZARD_IMPRECISE ? TRAIT_IMPRECISE : 0);
    case TERM_PARAMETER:
    case TERM_CARRIED:
    case TERM_GROUP:
    case TERM_PART: return TRAIT_VARIES;
    default: return term_is_float_op(node->op) || node->op == TERM_NOT_FINITE ? TRAIT_FLOAT : 0;
    }
}

static void describe(const graph *g, term_node *node) {
    node->traits = own_traits(node) | (node->op > TERM_IS_INFINITE ? TRAIT_INPUT : 0);
    node->is_float = node->op >= TERM_FNEGATE && node->op <= TERM_FORMULA;
    for (uint32_t i = 0; i < node->count; i++) {
        const term_node *argument = term_at(g, node->args[i]);
        node->traits |= argument->traits | (argument->width == WIDTH_BOOL ? TRAIT_CHOICE : 0);
        node->newest_loop = ASSAY_MAX(node->newest_loop, argument->newest_loop);
        node->is_float |= node->op == TERM_CHOICE && argument->is_float;
    }
    if (node->op == TERM_CARRIED) {
        node->newest_loop = (uint16_t)(node->payload >> CARRIED_LOOP_SHIFT);
        node->is_float = node->payload >> CARRIED_FLOAT_SHIFT & 1;
    }
    term_find_bounds(g, node);
}

term term_add_node(graph *g, term_op op, unsigned width, uint64_t payload, const term *args,
                   uint32_t count, uint32_t hash) {
    if (count > MOST_ARGUMENTS) term_give_up(g, "an instruction has too many operands");
    term_node *node = assay_alloc(g->arena, sizeof *node + count * sizeof(term));
    *node = (term_node){.payload = payload, .hash = hash, .op = op, .width = width, .count = count};
    for (uint32_t i = 0; i < count; i++) node->args[i] = args[i];
    node->anchor = g->anchor ? g->anchor : g->nodes.count;
    describe(g, node);
    assay_push(g->arena, &g->nodes, node);
    if (g->nodes.count > g->table_size / 4)
        grow_table(g);
    else
        enter_in_table(g, g->nodes.count - 1);
    return g->nodes.count - 1;
}
