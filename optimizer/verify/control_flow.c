/* Blocks end as they must, branches name blocks of their function, and phis match predecessors. */
#include "verifier.h"

typedef struct block_facts {
    uint32_t first_edge, pred_count; /* unreachable predecessors count too */
    uint32_t last_pred;              /* 1 + its index */
    uint32_t stamp;
    bool is_merge;
} block_facts;

typedef struct edge {
    uint32_t from, next;
} edge;

typedef struct graph {
    verifier *v;
    const assay_func *f;
    block_facts *blocks;
    ASSAY_VEC(edge) edges; /* linked by 1 + index */
    uint32_t stamp;
} graph;

static block_facts *block_named(graph *g, assay_id id) {
    const assay_inst *label = assay_def(g->v->m, id);
    REQUIRE(g->v, label->opcode == SpvOpLabel && label->block && label->block->func == g->f,
            "control-flow", "%s is not a block of this function", id_text(g->v, id));
    return &g->blocks[g->v->facts[id].index];
}

static void check_merge(graph *g, const assay_block *block) {
    verifier *v = g->v;
    const assay_inst *merge = v->inst = block->merge;
    uint32_t branch = assay_terminator(block)->opcode;
    bool is_loop = merge->opcode == SpvOpLoopMerge;
    REQUIRE(v, branch == SpvOpBranchConditional || branch == (is_loop ? SpvOpBranch : SpvOpSwitch),
            "structure", "an %s cannot follow it", assay_opcode_name(branch));
    block_facts *target = block_named(g, assay_word(merge, 0));
    REQUIRE(v, !target->is_merge, "structure", "%s is already the merge block of another header",
            id_text(v, assay_word(merge, 0)));
    target->is_merge = true;
    REQUIRE(v, assay_word(merge, 0) != block->id && assay_word(merge, 0) != g->f->entry->id,
            "structure", "a header must come before its merge block");
    if (!is_loop) return;
    block_named(g, assay_word(merge, 1));
    REQUIRE(v, assay_word(merge, 0) != assay_word(merge, 1), "structure",
            "the merge block is also the continue target");
}

static void check_exits(graph *g, const assay_block *block, uint32_t index) {
    verifier *v = g->v;
    const assay_inst *last = assay_terminator(block);
    v->inst = last ? last : block->label;
    REQUIRE(v, last && assay_opcode_is_terminator(last->opcode), "control-flow",
            "block %s has no terminator", id_text(v, block->id));
    assay_foreach_successor (target, block) {
        block_facts *to = block_named(g, target->word);
        REQUIRE(v, to != g->blocks, "control-flow", "nothing may branch to the entry block");
        if (to->last_pred == index + 1) continue;
        to->last_pred = index + 1;
        to->pred_count++;
        assay_push(v->scratch, &g->edges, (edge){index, to->first_edge});
        to->first_edge = g->edges.count;
    }
    if (last->opcode == SpvOpBranchConditional) {
        REQUIRE_IN_FULL(v, assay_word(last, 1) != assay_word(last, 2) || !is_version(v, 6),
                        "control-flow", "from SPIR-V 1.6 on, the two targets must differ");
        REQUIRE(v, last->count == 3 || last->count == 5, "operands",
                "a branch has two weights or none");
    }
    if (block->merge) check_merge(g, block);
}

/* The predecessors bear the current stamp, and each phi moves them on to the next. */
static void check_phis(graph *g, const assay_block *block, const block_facts *facts) {
    verifier *v = g->v;
    g->stamp++;
    for (uint32_t at = facts->first_edge; at; at = g->edges.items[at - 1].next)
        /* NOLINTNEXTLINE(*NullDereference): first_edge counts only edges that were pushed */
        g->blocks[g->edges.items[at - 1].from].stamp = g->stamp;
    assay_foreach_phi (phi, block) {
        v->inst = phi;
        REQUIRE(v, block != g->f->entry, "phi", "the entry block cannot have a phi");
        for (uint32_t i = 1; i < phi->count; i += 2) {
            block_facts *pred = block_named(g, assay_word(phi, i));
            REQUIRE(v, pred->stamp == g->stamp, "phi",
                    pred->stamp > g->stamp ? "%s comes twice" : "%s is not a predecessor",
                    id_text(v, assay_word(phi, i)));
            pred->stamp++;
        }
        REQUIRE(v, phi->count == 2 * facts->pred_count, "phi",
                "the phi has %u inputs, and its block %u predecessors", phi->count / 2u,
                facts->pred_count);
        g->stamp++;
    }
}

void assay_verify_control_flow(verifier *v, assay_func *f) {
    assay_mark mark = assay_arena_mark(v->scratch);
    uint32_t count = 0;
    assay_foreach_block (block, f) v->facts[block->id].index = count++;
    graph g = {.v = v, .f = f, .blocks = ASSAY_NEW_ARRAY(v->scratch, block_facts, count)};
    assay_foreach_block (block, f) check_exits(&g, block, v->facts[block->id].index);
    assay_foreach_block (block, f)
        if (block->insts.first->opcode == SpvOpPhi)
            check_phis(&g, block, &g.blocks[v->facts[block->id].index]);
    if (v->is_shader && (count > 1 || f->entry->merge)) assay_verify_structure(v, f, count);
    assay_arena_rewind(v->scratch, mark);
}
