/* The order of blocks, their predecessors, constructs, dominators and loops. */
#include "analysis/control_flow.h"

#include <assay/unstable/edit.h>

enum { UNPLACED = INT32_MAX };

typedef struct visit {
    assay_block *block;
    bool leaving;
} visit;
typedef ASSAY_VEC(visit) visits;

static void push_visit(assay_arena *arena, visits *stack, assay_block *block) {
    if (block && !block->placed) assay_push(arena, stack, (visit){block, false});
}

/* A depth-first search that takes a header's merge block first, so that it comes last. */
static void place_blocks(assay_func *f, const assay_blocks *layout, assay_arena *arena) {
    assay_module *m = f->module;
    visits stack = {0};
    push_visit(arena, &stack, f->entry);
    while (stack.count) {
        visit top = assay_pop(&stack);
        assay_block *block = top.block;
        if (top.leaving) assay_push(m->arena, &f->placed, block);
        if (block->placed) continue;
        block->placed = true;
        assay_prefetch_after(layout, block->order - UNPLACED);
        assay_push(arena, &stack, (visit){block, true});
        uint32_t first = stack.count;
        assay_foreach_successor (target, block) {
            push_visit(arena, &stack, assay_block_of(m, target->word));
        }
        /* Two arms keep their layout, so that inverting a condition leaves the order alone. */
        visit *arms = stack.items + first;
        if (stack.count == first + 2 && arms[0].block->order > arms[1].block->order) {
            visit later = arms[0];
            arms[0] = arms[1];
            arms[1] = later;
        }
        push_visit(arena, &stack, assay_continue_block(block));
        push_visit(arena, &stack, assay_merge_block(block));
    }
    assay_block **blocks = f->placed.items;
    for (uint32_t i = 0, j = f->placed.count; i + 1 < j; i++, j--) {
        assay_block *block = blocks[i];
        blocks[i] = blocks[j - 1];
        blocks[j - 1] = block;
    }
}

static void mark_reachable(assay_func *f, assay_arena *arena) {
    assay_blocks stack = {0};
    f->entry->reachable = true;
    assay_push(arena, &stack, f->entry);
    while (stack.count) {
        assay_block *block = assay_pop(&stack);
        assay_foreach_successor (target, block) {
            assay_block *next = assay_block_of(f->module, target->word);
            if (!next->reachable) assay_push(arena, &stack, next);
            next->reachable = true;
        }
    }
}

static void add_pred(assay_arena *arena, assay_block *block, assay_block *pred) {
    assay_blocks *preds = &block->preds;
    if (preds->count && assay_last(preds) == pred) return;
    if (!preds->capacity) *preds = (assay_blocks){ASSAY_RAW_ARRAY(arena, assay_block *, 2), 0, 2};
    assay_push(arena, preds, pred);
}

/* Fills in the block's place among the constructs. Returns the innermost header after it. */
static assay_block *enter_block(assay_block *block, assay_block *header) {
    while (header && assay_merge_block(header)->order <= block->order) header = header->header;
    block->header = header;
    if (header) {
        const assay_block *target = assay_continue_block(header);
        block->in_continue = header->in_continue || (target && target->order <= block->order);
    }
    if (!block->merge) return header;
    assay_merge_block(block)->merge_of = block;
    assay_block *target = assay_continue_block(block);
    if (target) target->continue_of = block;
    block->in_continue |= target == block;
    return block;
}

/* One sweep in order, which also spreads reachability. False if that had to spread backward, as
 * only an invalid merge instruction makes it. */
static bool link_blocks(assay_func *f) {
    assay_module *m = f->module;
    assay_block *header = NULL;
    bool is_complete = true;
    f->reachable.count = 0;
    for (uint32_t i = 0; i < f->placed.count; i++) {
        assay_block *block = f->placed.items[i];
        assay_prefetch_after(&f->placed, i);
        block->order = i;
        header = enter_block(block, header);
        if (!block->reachable) continue;
        f->reachable.items[f->reachable.count++] = block;
        assay_foreach_successor (target, block) {
            assay_block *next = assay_block_of(m, target->word);
            is_complete &= next->reachable || next->order > i;
            next->reachable = true;
            add_pred(m->arena, next, block);
        }
    }
    return is_complete;
}

void assay_compute_cfg(assay_func *f) {
    assay_module *m = f->module;
    f->placed.count = f->reachable.count = 0;
    if (!f->entry) return;
    assay_arena *arena = assay_arena_create(m->arena->context);
    assay_blocks layout = {0};
    for (assay_block *block = f->entry; block; block = block->next) {
        block->reachable = block->placed = block->in_continue = false;
        block->order = UNPLACED + layout.count;
        assay_push(arena, &layout, block);
        block->preds.count = 0;
        block->header = block->merge_of = block->continue_of = NULL;
    }
    assay_reserve(m->arena, &f->placed, layout.count);
    assay_reserve(m->arena, &f->reachable, layout.count);
    place_blocks(f, &layout, arena);
    f->entry->reachable = true;
    if (!link_blocks(f)) {
        assay_foreach_block (block, f) {
            block->reachable = false;
            block->preds.count = 0;
        }
        mark_reachable(f, arena);
        link_blocks(f);
    }
    assay_arena_destroy(arena);
}

static assay_block *intersect(assay_block *a, assay_block *b) {
    while (a != b) {
        if (a->order > b->order)
            a = a->idom;
        else
            b = b->idom;
    }
    return a;
}

/* One sweep of Cooper, Harvey and Kennedy's iteration. Predecessors go from last to first, so that
 * a long chain of early exits to one block is climbed once. */
static bool refine_dominators(assay_func *f, bool *saw_back_edge) {
    bool changed = false;
    for (uint32_t i = 1; i < f->reachable.count; i++) {
        assay_block *block = f->reachable.items[i], *idom = NULL;
        for (uint32_t p = block->preds.count; p-- > 0;) {
            assay_block *pred = block->preds.items[p];
            if (pred == f->entry || pred->idom)
                idom = idom ? intersect(pred, idom) : pred;
            else
                *saw_back_edge = true;
        }
        changed |= block->idom != idom;
        block->idom = idom;
    }
    return changed;
}

/* An invalid merge instruction can put a block before all its predecessors. */
static bool order_is_sound(const assay_func *f) {
    for (uint32_t i = 1; i < f->reachable.count; i++) {
        const assay_block *block = f->reachable.items[i];
        if (block->preds.items[0]->order >= block->order) return false;
    }
    return true;
}

void assay_compute_dominance(assay_func *f) {
    for (assay_block *block = f->entry; block; block = block->next) {
        block->idom = block->first_child = block->next_sibling = NULL;
        block->dom_enter = block->dom_depth = 0;
        block->dom_leave = block->reachable; /* for now, the size of its subtree */
    }
    if (!f->entry) return;
    if (order_is_sound(f)) {
        bool saw_back_edge = false;
        while (refine_dominators(f, &saw_back_edge) && saw_back_edge) continue;
    } else {
        for (uint32_t i = 1; i < f->reachable.count; i++) f->reachable.items[i]->idom = f->entry;
    }
    for (uint32_t i = f->reachable.count; i-- > 1;) {
        assay_block *block = f->reachable.items[i];
        /* NOLINTNEXTLINE(*NullDereference): only the entry has no idom */
        block->idom->dom_leave += block->dom_leave;
        block->next_sibling = block->idom->first_child;
        block->idom->first_child = block;
    }
    f->entry->dom_enter = 1; /* the signature has 0 */
    assay_foreach_reachable_block (block, f) {
        uint32_t next = block->dom_enter + 1;
        block->dom_leave += block->dom_enter;
        for (assay_block *child = block->first_child; child; child = child->next_sibling) {
            child->dom_enter = next;
            child->dom_depth = block->dom_depth + 1;
            next += child->dom_leave;
        }
    }
}

assay_block *assay_common_dominator(assay_block *a, assay_block *b) {
    while (a && !assay_dominates(a, b)) a = a->idom;
    return a;
}

void assay_compute_loops(assay_func *f) {
    uint32_t count = 0;
    for (assay_block *block = f->entry; block; block = block->next) {
        block->loop = NULL;
        count += assay_is_loop_header(block);
    }
    f->loops.count = 0;
    if (!count) return;
    assay_reserve(f->module->arena, &f->loops, count);
    assay_loop *around = NULL;
    for (uint32_t i = 0; i < f->placed.count; i++) {
        assay_block *block = f->placed.items[i];
        while (around && around->end <= i) around = around->parent;
        if (assay_is_loop_header(block)) {
            assay_loop *loop = &f->loops.items[f->loops.count++];
            *loop = (assay_loop){.header = block,
                                 .continue_target = assay_continue_block(block),
                                 .merge = assay_merge_block(block),
                                 .parent = around,
                                 .depth = around ? around->depth + 1 : 1,
                                 .end = assay_merge_block(block)->order};
            if (block->preds.count && assay_last(&block->preds)->order >= i)
                loop->latch = assay_last(&block->preds);
            around = loop;
        }
        block->loop = around;
    }
}

void assay_sort_blocks(assay_module *m, assay_func *f) {
    assay_require(f, ASSAY_CFG);
    for (uint32_t i = 1; i < f->placed.count; i++)
        assay_move_block(m, f->placed.items[i], f->placed.items[i - 1]);
}
