/* Forward dataflow with two facts for each stored channel: it may still hold this store's value,
 * and it may hold another's. */
#include "analysis/reaching_store.h"

enum { MOST_INDICES = 256 }; /* types nest no deeper */
#define DYNAMIC UINT64_MAX

typedef struct path {
    uint32_t count;
    uint64_t indices[MOST_INDICES];
} path;

/* How a pointer lies to the stored object. */
typedef struct overlap {
    assay_channels mask;
    bool is_certain; /* a store through it overwrites those channels */
    int first_channel;
} overlap;

typedef struct state {
    assay_channels ours, others;
} state;

typedef struct flow {
    assay_arena *arena;
    assay_module *m;
    const assay_inst *store, *variable;
    path stored;
    assay_channels all, part;
    assay_reached_reads reads;
} flow;

static bool derives_pointer(const assay_inst *inst) {
    return assay_is_access_chain(inst) || inst->opcode == SpvOpCopyObject;
}

static const assay_inst *find_path(const assay_module *m, assay_id pointer, path *out) {
    const assay_inst *root = assay_def(m, pointer);
    out->count = 0;
    for (; derives_pointer(root); root = assay_operand_def(m, root, 0))
        out->count += root->count - 1u;
    if (out->count > MOST_INDICES) return NULL;
    uint32_t at = out->count;
    for (const assay_inst *def = assay_def(m, pointer); def != root;
         def = assay_operand_def(m, def, 0))
        for (uint32_t i = def->count; i-- > 1;)
            if (!assay_const_bits(m, assay_word(def, i), &out->indices[--at]))
                out->indices[at] = DYNAMIC;
    return root;
}

static overlap overlap_of(const flow *f, assay_id pointer) {
    const assay_module *m = f->m;
    path other; /* large, and find_path fills what is read */
    if (find_path(m, pointer, &other) != f->variable) return (overlap){0};
    overlap result = {f->all, true, ASSAY_NOT_BY_CHANNEL};
    const path *stored = &f->stored;
    bool is_same_pointer = pointer == assay_word(f->store, 0);
    for (uint32_t i = 0; i < ASSAY_MIN(other.count, stored->count) && !is_same_pointer; i++) {
        if (other.indices[i] == DYNAMIC || stored->indices[i] == DYNAMIC)
            result.is_certain = false;
        else if (other.indices[i] != stored->indices[i])
            return (overlap){0};
    }
    assay_id pointee = assay_pointee(m, assay_type_of(m, pointer));
    if (other.count == stored->count) {
        result.first_channel = 0;
    } else if (other.count < stored->count) {
        uint64_t lane = stored->indices[other.count];
        if (lane < assay_lane_count(m, pointee) && assay_opcode_of(m, pointee) == SpvOpTypeVector)
            result.first_channel = -(int)lane;
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): below other.count */
    } else if (f->all > 1 && other.indices[stored->count] < ASSAY_MAX_LANES) {
        result.first_channel = (int)other.indices[stored->count];
        result.mask &= (assay_channels)(1u << result.first_channel);
    } else {
        result.is_certain = false;
    }
    return result;
}

static void apply_use(flow *f, const assay_use *use, state *at, bool records) {
    const assay_inst *inst = use->user;
    overlap where = overlap_of(f, use->word);
    bool is_target =
        use->index == 0 && (inst->opcode == SpvOpStore || inst->opcode == SpvOpCopyMemory);
    assay_channels seen = at->ours & where.mask & f->part;
    if (!is_target && records && seen) {
        /* Behind a dynamic index, the read may be of some other element. */
        bool is_elsewhere = !where.is_certain && use->word != assay_word(f->store, 0) &&
                            where.first_channel != ASSAY_NOT_BY_CHANNEL;
        assay_push(f->arena, &f->reads,
                   (assay_reached_read){use, seen, is_elsewhere ? seen : at->others & seen,
                                        inst->opcode == SpvOpLoad ? where.first_channel
                                                                  : ASSAY_NOT_BY_CHANNEL});
    }
    if (inst->opcode == SpvOpLoad || (inst->opcode == SpvOpCopyMemory && !is_target)) return;
    /* Whatever else gets the pointer may write through it. */
    at->others |= where.mask;
    if (is_target && where.is_certain) at->ours &= (assay_channels)~where.mask;
}

static state through_block(flow *f, const assay_block *block, state at, bool records) {
    assay_foreach_inst (inst, block) {
        if (inst == f->store) {
            at = (state){f->all, 0};
        } else if (!derives_pointer(inst)) {
            assay_foreach_id_operand (use, inst) {
                assay_id type = assay_type_of(f->m, use->word);
                if (type && assay_pointee(f->m, type)) apply_use(f, use, &at, records);
            }
        }
    }
    return at;
}

static state on_entry(const flow *f, const assay_block *block, const state *exits) {
    state at = {0, block == block->func->entry && f->variable->count > 1 ? f->all : 0};
    assay_foreach_predecessor (pred, block) {
        at.ours |= exits[pred->order].ours;
        at.others |= exits[pred->order].others;
    }
    return at;
}

assay_reached_reads assay_find_reached_reads(assay_arena *arena, assay_module *m,
                                             const assay_inst *store, assay_channels part) {
    flow f = {arena, m, store, .all = assay_write_mask(m, store), .part = part};
    f.variable = find_path(m, assay_word(store, 0), &f.stored);
    if (!f.variable || f.variable->opcode != SpvOpVariable || !f.variable->block) return f.reads;

    assay_func *func = store->block->func;
    assay_require(func, ASSAY_CFG);
    state *exits = ASSAY_NEW_ARRAY(arena, state, func->placed.count);
    for (bool changed = true; changed;) {
        changed = false;
        assay_foreach_reachable_block (block, func) {
            state at = through_block(&f, block, on_entry(&f, block, exits), false);
            changed |=
                at.ours != exits[block->order].ours || at.others != exits[block->order].others;
            exits[block->order] = at;
        }
    }
    assay_foreach_reachable_block (block, func)
        through_block(&f, block, on_entry(&f, block, exits), true);
    return f.reads;
}
