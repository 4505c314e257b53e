/* Computes analyses on demand, drops them, and checks that those kept are still true. */
#include "analysis/control_flow.h"
#include "analysis/effects.h"
#include "ir/internal.h"

#include <assay/unstable/analysis.h>

void assay_require(assay_func *f, unsigned analyses) {
    if (analyses & ASSAY_LOOPS) analyses |= ASSAY_DOMINANCE;
    if (analyses & ASSAY_DOMINANCE) analyses |= ASSAY_CFG;
    unsigned missing = analyses & ASSAY_CONTROL_FLOW & ~f->valid;
    if (missing & ASSAY_CFG) assay_compute_cfg(f);
    if (missing & ASSAY_DOMINANCE) assay_compute_dominance(f);
    if (missing & ASSAY_LOOPS) assay_compute_loops(f);
    f->valid |= missing;
}

void assay_invalidate(assay_func *f, unsigned analyses) {
    if (analyses & ASSAY_CFG) analyses |= ASSAY_DOMINANCE;
    if (analyses & ASSAY_DOMINANCE) analyses |= ASSAY_LOOPS;
    f->valid &= ~analyses;
}

void assay_invalidate_module(assay_module *m, unsigned analyses) {
    if (analyses & ASSAY_DECORATIONS)
        for (assay_id id = 0; id < m->ids.count; id++)
            if (m->ids.items[id].traits) m->ids.items[id].traits = 0;
    m->valid &= ~(analyses & (ASSAY_TYPES | ASSAY_CONSTANTS | ASSAY_EFFECTS));
}

static uint64_t with_block(uint64_t hash, const assay_block *block) {
    return assay_hash(hash, (uintptr_t)block);
}

static uint64_t digest_cfg(const assay_block *block) {
    uint64_t hash = assay_hash(block->placed ? block->order + 1 : 0,
                               assay_pair(block->reachable, block->in_continue));
    assay_foreach_predecessor (pred, block) hash = with_block(hash, pred);
    if (block == block->func->entry) hash = assay_hash(hash, block->func->placed.count);
    hash = with_block(hash, block->header);
    return with_block(with_block(hash, block->merge_of), block->continue_of);
}

static uint64_t digest_dominance(const assay_block *block) {
    return with_block(assay_pair(block->dom_enter, block->dom_leave), block->idom);
}

static uint64_t digest_loops(const assay_block *block) {
    const assay_loop *loop = block->loop;
    if (!loop) return 0;
    uint64_t hash = with_block(assay_pair(loop->depth, loop->end), loop->header);
    return with_block(with_block(hash, loop->latch), loop->continue_target);
}

static const struct {
    unsigned analysis;
    const char *name;
    uint64_t (*digest)(const assay_block *block);
} control_flow_analyses[] = {
    /* Dominators first: a change to them implies one to the CFG, and says more. */
    {ASSAY_DOMINANCE, "dominators", digest_dominance},
    {ASSAY_CFG, "CFG", digest_cfg},
    {ASSAY_LOOPS, "loops", digest_loops},
};

static const char *find_stale_control_flow(assay_arena *arena, assay_func *f,
                                           const assay_inst **where) {
    ASSAY_VEC(uint64_t) cached = {0};
    unsigned kept = f->valid;
    for (unsigned a = 0; a < ASSAY_COUNT(control_flow_analyses); a++) {
        if (!(kept & control_flow_analyses[a].analysis)) continue;
        assay_foreach_block (block, f) {
            assay_push(arena, &cached, control_flow_analyses[a].digest(block));
        }
    }
    assay_invalidate(f, ASSAY_CONTROL_FLOW);
    assay_require(f, kept);
    for (unsigned a = 0, i = 0; a < ASSAY_COUNT(control_flow_analyses); a++) {
        if (!(kept & control_flow_analyses[a].analysis)) continue;
        for (assay_block *block = f->entry; block && i < cached.count; block = block->next) {
            *where = block->label;
            if (cached.items[i++] != control_flow_analyses[a].digest(block))
                return control_flow_analyses[a].name;
        }
    }
    return NULL;
}

static const char *find_stale(assay_arena *arena, assay_module *m, const assay_inst **where) {
    if ((m->valid & ASSAY_TYPES) && (*where = assay_find_stale_table_entry(m, ASSAY_TYPES)))
        return "type table";
    if ((m->valid & ASSAY_CONSTANTS) && (*where = assay_find_stale_table_entry(m, ASSAY_CONSTANTS)))
        return "constant table";
    for (assay_id id = 1; id < m->ids.count; id++) {
        *where = assay_def(m, id);
        if (m->ids.items[id].traits && assay_traits(m, id) != assay_compute_traits(m, id))
            return "decorations";
    }
    assay_foreach_func (f, m) {
        const char *name = find_stale_control_flow(arena, f, where);
        if (name) return name;
    }
    if (m->valid & ASSAY_EFFECTS) {
        assay_words cached = {0};
        assay_foreach_func (f, m) assay_push(arena, &cached, f->effects);
        assay_compute_effects(m);
        assay_func *f = m->first_func;
        for (uint32_t i = 0; f && i < cached.count; i++, f = f->next) {
            *where = f->signature.label;
            if (f->effects != cached.items[i]) return "side effects";
        }
    }
    *where = NULL;
    return NULL;
}

const char *assay_find_stale_analysis(assay_module *m, const assay_inst **where) {
    assay_arena *arena = assay_arena_create(m->arena->context);
    const char *name = find_stale(arena, m, where);
    assay_arena_destroy(arena);
    return name;
}
