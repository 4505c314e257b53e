/* Each function's control flow as SVG. A block lies one row below its lowest predecessor; an edge
 * that passes rows, or goes back, goes around the side. */
#include "report.h"
#include <assay/internal/opcodes.h>

enum {
    BOX_WIDTH = 96,
    BOX_HEIGHT = 22,
    COLUMN = 116,
    ROW = 54,
    LANES = 8,
    MARGIN = 60,
    MOST_BLOCKS = 400,
    LABEL = 10
};

typedef struct node {
    assay_id label;
    assay_words targets; /* labels, then indices of nodes */
    uint32_t row, column;
    enum { UNSEEN, OPEN, CLOSED } state;
    uint32_t next_target, finish;
} node;

typedef struct graph {
    markup *out;
    assay_arena *arena;
    const char *const *names;
    const uint64_t *missed;
    uint32_t *node_of; /* by label */
    ASSAY_VEC(node) nodes;
    uint32_t *row_widths, rows, widest, lanes_used[2];
} graph;

/* Reverse post-order puts every block after its predecessors, but for back edges. */
static void place_nodes(graph *g) {
    node *nodes = g->nodes.items;
    assay_words stack = {0}, order = {0};
    assay_push(g->arena, &stack, 0);
    for (nodes[0].state = OPEN; stack.count;) {
        node *n = &nodes[assay_last(&stack)];
        if (n->next_target < n->targets.count) {
            uint32_t target = n->targets.items[n->targets.count - ++n->next_target];
            if (nodes[target].state != UNSEEN) continue;
            nodes[target].state = OPEN;
            assay_push(g->arena, &stack, target);
        } else {
            n->state = CLOSED;
            n->finish = order.count;
            uint32_t index = assay_pop(&stack);
            assay_push(g->arena, &order, index);
        }
    }
    g->row_widths = ASSAY_NEW_ARRAY(g->arena, uint32_t, order.count);
    g->rows = g->widest = 0;
    while (order.count) {
        node *n = &nodes[assay_pop(&order)];
        n->column = g->row_widths[n->row]++;
        g->rows = ASSAY_MAX(g->rows, n->row + 1);
        g->widest = ASSAY_MAX(g->widest, n->column + 1);
        assay_foreach (uint32_t, target, &n->targets)
            if (nodes[*target].finish < n->finish)
                nodes[*target].row = ASSAY_MAX(nodes[*target].row, n->row + 1);
    }
}

static int x_of(const graph *g, const node *n) {
    return MARGIN + (int)(g->widest - g->row_widths[n->row] + 2 * n->column + 1) * COLUMN / 2;
}
static int y_of(const node *n) { return 4 + (int)n->row * ROW; }

static void put_edge(graph *g, const node *from, const node *to) {
    int x0 = x_of(g, from), y0 = y_of(from), x1 = x_of(g, to), y1 = y_of(to);
    if (to->row == from->row + 1) {
        put(g->out, "<path marker-end=url(#arrow) d=\"M%d %dL%d %d\"/>", x0, y0 + BOX_HEIGHT, x1,
            y1);
        return;
    }
    /* Along the gaps between rows, to a lane beside all blocks: right if onward, left if back. */
    bool onward = to->row > from->row;
    int side = onward ? 1 : -1, lane = (int)(g->lanes_used[onward]++ % LANES);
    int half = (int)g->widest * COLUMN / 2,
        x = MARGIN + half + side * (half + lane * MARGIN / LANES);
    put(g->out, "<path marker-end=url(#arrow)%s d=\"M%d %dv%dH%dV%dH%dV%d\"/>",
        onward ? "" : " class=back", x0 + side * 30, y0 + BOX_HEIGHT, 5 + lane % 3 * 2, x,
        y1 - 11 - lane % 3 * 2, x1 + side * 30, y1);
}

static void put_node(graph *g, const node *n) {
    const char *name = g->names[n->label];
    size_t length = ASSAY_MIN(strlen(name), LABEL);
    while (length && (name[length] & 0xC0) == 0x80) length--;
    bool missed = assay_bit(g->missed, n->label);
    put(g->out,
        "<g><title>%%%s: %s</title><rect class=%s x=%d y=%d width=%d height=%d rx=4 />"
        "<text x=%d y=%d text-anchor=middle>%%%s</text></g>",
        cli_escaped(g->arena, name), missed ? "not reached" : "reached",
        missed ? "missed" : "reached", x_of(g, n) - BOX_WIDTH / 2, y_of(n), BOX_WIDTH, BOX_HEIGHT,
        x_of(g, n), y_of(n) + 15,
        cli_escaped(g->arena, assay_format(g->arena, "%.*s", (int)length, name)));
}

static void put_function(graph *g, assay_id function) {
    unsigned missed = 0;
    assay_foreach (node, n, &g->nodes) {
        missed += assay_bit(g->missed, n->label);
        assay_foreach (uint32_t, target, &n->targets) *target = g->node_of[*target];
    }
    put(g->out,
        "<details%s><summary>%%%s <span class=note>%u blocks, %u not reached</span></summary>",
        missed || g->nodes.count > 1 ? " open" : "", cli_escaped(g->arena, g->names[function]),
        g->nodes.count, missed);
    if (g->nodes.count > MOST_BLOCKS) {
        put(g->out, "<p class=note>Too large to draw.</p></details>");
        return;
    }
    place_nodes(g);
    put(g->out, "<div class=graph><svg width=%u height=%u>", g->widest * COLUMN + 2 * MARGIN,
        g->rows * ROW - 12);
    assay_foreach (node, n, &g->nodes) {
        if (n->state == UNSEEN) continue;
        assay_foreach (uint32_t, target, &n->targets) put_edge(g, n, &g->nodes.items[*target]);
        put_node(g, n);
    }
    put(g->out, "</svg></div></details>");
}

/* Whether any entry point or export could call it. The judge lists no block of the others. */
static uint64_t *called_functions(assay_arena *arena, const assay_binary *binary) {
    uint64_t *called = assay_bits_create(arena, binary->id_limit);
    assay_words work = {0};
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        const uint32_t *operands = assay_raw_operands(binary, &binary->insts[i]);
        if (binary->insts[i].opcode == SpvOpEntryPoint) assay_push(arena, &work, operands[1]);
        if (binary->insts[i].opcode == SpvOpDecorate &&
            operands[1] == SpvDecorationLinkageAttributes)
            assay_push(arena, &work, operands[0]);
    }
    while (work.count) {
        const assay_raw_inst *inst = assay_raw_def(binary, assay_pop(&work));
        if (inst->opcode != SpvOpFunction || assay_bit(called, inst->id)) continue;
        for (assay_bit_set(called, inst->id); inst->opcode != SpvOpFunctionEnd; inst++)
            if (inst->opcode == SpvOpFunctionCall)
                assay_push(arena, &work, assay_raw_operands(binary, inst)[0]);
    }
    return called;
}

void cli_html_graph(markup *out, const assay_binary *binary, const assay_judgement *judgement) {
    assay_arena *arena = assay_arena_create(out->arena->context);
    uint64_t *missed = assay_bits_create(arena, binary->id_limit),
             *called = called_functions(arena, binary);
    for (uint32_t i = 0; i < judgement->unreached_count; i++)
        if (judgement->unreached[i] < binary->id_limit)
            assay_bit_set(missed, judgement->unreached[i]);
    graph g = {out, arena, assay_friendly_names(arena, binary), missed,
               ASSAY_NEW_ARRAY(arena, uint32_t, binary->id_limit)};
    put(out, "<h3>Control flow <span class=note>(dashed blocks were not reached)</span></h3>");
    assay_id function = ASSAY_NO_ID;
    for (uint32_t i = 0; i < binary->inst_count; i++) {
        const assay_raw_inst *inst = &binary->insts[i];
        if (inst->opcode == SpvOpFunction) {
            function = inst->id;
            g.nodes.count = 0;
        } else if (inst->opcode == SpvOpLabel) {
            g.node_of[inst->id] = g.nodes.count;
            assay_push(arena, &g.nodes, (node){inst->id});
        } else if (assay_op_is(inst->opcode, ASSAY_OP_BRANCH) && g.nodes.count) {
            for (uint32_t k = inst->opcode != SpvOpBranch; k < inst->count; k++)
                if (assay_kind_is_id(assay_raw_kinds(binary, inst)[k]))
                    assay_push(arena, &assay_last(&g.nodes).targets,
                               assay_raw_operands(binary, inst)[k]);
        } else if (inst->opcode == SpvOpFunctionEnd && g.nodes.count &&
                   assay_bit(called, function)) {
            put_function(&g, function);
        }
    }
    assay_arena_destroy(arena);
}
