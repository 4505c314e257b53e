/* Structured control flow, in one walk that shares nothing with the CFG analysis. A header gives
 * its merge block to the construct around it, and any other block belongs to the construct of the
 * first branch that reaches it. Each further branch must stay in its construct or take one of the
 * exits that the specification lists. */
#include "verifier.h"

typedef enum construct_kind { BODY, SELECTION, CASE, LOOP, CONTINUE } construct_kind;
typedef enum block_role { PLAIN, MERGE_BLOCK, CONTINUE_TARGET, CASE_TARGET } block_role;

typedef struct node node;

typedef struct construct {
    construct_kind kind;
    node *header, *merge;
    node *case_target;
    node *loop;         /* the innermost header */
    node *switch_merge; /* of the innermost switch, if no loop lies between */
    bool in_own_continue, in_any_continue;
} construct;

struct node {
    const assay_block *block;
    const construct *within;
    node *merge, *continue_target, *latch;
    node *falls_to;
    block_role role;
    bool is_entered, is_left, is_fallen_into, is_announced;
    uint32_t next_successor, end_of_successors;
};

typedef struct walk {
    verifier *v;
    node *nodes;
    ASSAY_VEC(node *) successors, stack, postorder;
} walk;

#define REQUIRE_STRUCTURE(w, condition, ...) REQUIRE((w)->v, condition, "structure", __VA_ARGS__)

static node *node_of(const walk *w, assay_id label) { return &w->nodes[w->v->facts[label].index]; }
static const char *name(const walk *w, const node *n) { return id_text(w->v, n->block->id); }

static void claim(walk *w, node *n, const construct *within, block_role role) {
    REQUIRE_STRUCTURE(w, !n->within, "%s can be reached without passing through this header",
                      name(w, n));
    n->within = within;
    n->role = role;
    assay_push(w->v->scratch, &w->successors, n);
}

static construct *nest(walk *w, const construct *outer, construct_kind kind, node *header) {
    construct *inner = assay_copy(w->v->scratch, outer, sizeof *outer);
    inner->kind = kind;
    inner->header = header;
    inner->merge = header->merge;
    if (kind == CASE) inner->switch_merge = header->merge;
    if (kind == LOOP || kind == CONTINUE) {
        inner->loop = header;
        inner->switch_merge = NULL;
        inner->in_own_continue = kind == CONTINUE;
        inner->in_any_continue |= kind == CONTINUE;
    }
    return inner;
}

static bool branches_to(const node *from, const node *to) {
    assay_foreach_successor (target, from->block)
        if (target->word == to->block->id) return true;
    return false;
}

static void check_back_edge(walk *w, node *from, const construct *inside) {
    node *loop = inside->loop;
    REQUIRE_STRUCTURE(
        w, inside->kind == CONTINUE || (from == loop && loop->continue_target == loop),
        "the back edge to %s does not end the loop's continue construct", name(w, loop));
    REQUIRE_STRUCTURE(w, !loop->latch || loop->latch == from, "loop %s has a second back edge",
                      name(w, loop));
    loop->latch = from;
}

static void check_fall_through(walk *w, node *from_case, node *to) {
    if (from_case->falls_to == to) return;
    REQUIRE_STRUCTURE(w, !from_case->falls_to, "case %s falls through to two cases",
                      name(w, from_case));
    REQUIRE_STRUCTURE(w, !to->is_fallen_into, "two cases fall through to %s", name(w, to));
    from_case->falls_to = to;
    to->is_fallen_into = true;
}

static void follow(walk *w, node *from, const construct *inside, node *to) {
    node *loop = inside->loop;
    if (to == loop) {
        check_back_edge(w, from, inside);
        return;
    }
    if (loop && to == loop->merge) {
        REQUIRE_STRUCTURE(w, !inside->in_own_continue || branches_to(from, loop),
                          "only the back-edge block may leave a continue construct");
        return;
    }
    if (to == inside->merge || to == inside->switch_merge) return;
    if (loop && to == loop->continue_target && !inside->in_own_continue) return;

    if (!to->within) to->within = inside;
    if (to->role == CASE_TARGET && inside->kind == CASE && to->within->header == inside->header)
        check_fall_through(w, inside->case_target, to);
    else
        REQUIRE_STRUCTURE(w, to->within == inside && to->role != MERGE_BLOCK,
                          "the branch to %s is no structured exit, or enters a construct past its "
                          "header",
                          name(w, to));
    assay_push(w->v->scratch, &w->successors, to);
}

static void open_cases(walk *w, node *header) {
    assay_foreach_successor (target, header->block) {
        node *to = node_of(w, target->word);
        if (to == header->merge || (to->role == CASE_TARGET && to->within->header == header))
            continue;
        construct *inner = nest(w, header->within, CASE, header);
        inner->case_target = to;
        claim(w, to, inner, CASE_TARGET);
    }
}

static const construct *open_construct(walk *w, node *n) {
    const assay_inst *merge = w->v->inst = n->block->merge;
    n->merge = node_of(w, assay_word(merge, 0));
    claim(w, n->merge, n->within, MERGE_BLOCK);
    if (merge->opcode == SpvOpSelectionMerge) return nest(w, n->within, SELECTION, n);
    n->continue_target = node_of(w, assay_word(merge, 1));
    if (n->continue_target != n)
        claim(w, n->continue_target, nest(w, n->within, CONTINUE, n), CONTINUE_TARGET);
    return nest(w, n->within, LOOP, n);
}

static void enter(walk *w, node *n) {
    n->is_entered = true;
    n->next_successor = w->successors.count;
    const construct *inside = n->block->merge ? open_construct(w, n) : n->within;
    const assay_inst *branch = w->v->inst = assay_terminator(n->block);
    if (branch->opcode == SpvOpSwitch) {
        REQUIRE_STRUCTURE(w, n->merge, "a switch needs an OpSelectionMerge");
        open_cases(w, n);
    } else {
        REQUIRE_STRUCTURE(w, !inside->in_any_continue || assay_next_target(branch, NULL),
                          "every path through a continue construct must reach the back edge");
        assay_foreach_successor (target, n->block) follow(w, n, inside, node_of(w, target->word));
    }
    n->end_of_successors = w->successors.count;
    assay_push(w->v->scratch, &w->stack, n);
}

static void walk_blocks(walk *w) {
    enter(w, w->nodes);
    while (w->stack.count) {
        node *n = assay_last(&w->stack);
        if (n->next_successor == n->end_of_successors) {
            n->is_left = true;
            w->stack.count--;
            assay_push(w->v->scratch, &w->postorder, n);
            continue;
        }
        node *to = w->successors.items[n->next_successor++];
        w->v->inst = assay_terminator(n->block);
        REQUIRE_STRUCTURE(w, !to->is_entered || to->is_left,
                          "the back edge to %s does not go to a loop header", name(w, to));
        if (!to->is_entered) enter(w, to);
    }
}

/* A case comes just before the one that it falls into. A default that is no case has no place in
 * that order, so what counts is where it falls in turn. */
static void check_case_order(walk *w, const node *header) {
    const assay_inst *branch = assay_terminator(header->block);
    const assay_use *first = assay_next_target(branch, NULL);
    const node *fallback = node_of(w, first->word);
    for (const assay_use *at = first; (at = assay_next_target(branch, at));)
        if (at->word == first->word) fallback = NULL;
    for (const assay_use *at = assay_next_target(branch, first), *next; at; at = next) {
        next = assay_next_target(branch, at);
        const node *from = node_of(w, at->word);
        if (!from || from == header->merge || (next && next->word == at->word)) continue;
        const node *to =
            fallback && from->falls_to == fallback ? fallback->falls_to : from->falls_to;
        REQUIRE_STRUCTURE(w, !to || (next && next->word == to->block->id),
                          "case %s falls through to %s, but does not come just before it",
                          name(w, from), name(w, to));
    }
}

/* Without an OpSelectionMerge, one of two targets must be known from further up. */
static void check_divergence(walk *w, const node *n) {
    const assay_inst *branch = w->v->inst = assay_terminator(n->block);
    if (n->merge) n->merge->is_announced = true;
    if (n->continue_target) n->continue_target->is_announced = true;
    if (branch->opcode == SpvOpBranch) return;
    uint32_t fresh = 0;
    assay_foreach_successor (target, n->block) {
        node *to = node_of(w, target->word);
        fresh += !to->is_announced;
        to->is_announced = true;
    }
    REQUIRE_STRUCTURE(w, fresh < 2 || (n->merge && !n->continue_target),
                      "the branch needs an OpSelectionMerge");
    if (branch->opcode == SpvOpSwitch) check_case_order(w, n);
}

/* The walk never gets to these blocks, but a cycle among them needs a loop header all the same. */
static void check_unreached_cycles(walk *w, uint32_t block_count) {
    for (node *root = w->nodes; root != w->nodes + block_count; root++) {
        if (!root->is_entered) assay_push(w->v->scratch, &w->stack, root);
        while (w->stack.count) {
            node *n = assay_last(&w->stack);
            if (n->is_entered || assay_is_loop_header(n->block)) {
                n->is_entered = n->is_left = true;
                w->stack.count--;
                continue;
            }
            n->is_entered = true;
            w->v->inst = assay_terminator(n->block);
            assay_foreach_successor (target, n->block) {
                node *to = node_of(w, target->word);
                REQUIRE_STRUCTURE(w, !to->is_entered || to->is_left,
                                  "the back edge to %s does not go to a loop header", name(w, to));
                if (!to->is_entered) assay_push(w->v->scratch, &w->stack, to);
            }
        }
    }
}

void assay_verify_structure(verifier *v, const assay_func *f, uint32_t block_count) {
    static const construct body = {BODY};
    walk w = {.v = v, .nodes = ASSAY_NEW_ARRAY(v->scratch, node, block_count)};
    assay_reserve(v->scratch, &w.successors, 2 * block_count);
    assay_reserve(v->scratch, &w.postorder, block_count);
    assay_foreach_block (block, f) node_of(&w, block->id)->block = block;
    w.nodes[0].within = &body;
    walk_blocks(&w);
    check_unreached_cycles(&w, block_count);
    while (w.postorder.count) {
        const node *n = assay_pop(&w.postorder);
        v->inst = n->block->merge;
        REQUIRE_STRUCTURE(&w, !n->continue_target || n->latch, "the loop has no back edge");
        check_divergence(&w, n);
    }
}
