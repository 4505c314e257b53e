#include "passes/loops/loop_edit.h"

#include <assay/unstable/alias.h>

enum { MAX_PHI_SCALARS = 1 << 16 }; /* bounds the walk over a type */

static bool is_first_edge(const assay_use *use) {
    for (const assay_use *target = assay_next_target(use->user, NULL); target != use;
         target = assay_next_target(use->user, target))
        if (target->word == use->word) return false;
    return true;
}

/* From the label's uses, since an edit of a neighbouring loop leaves `preds` stale. */
static assay_blocks branches_to(const assay_run *run, const assay_block *block) {
    assay_blocks sources = {0};
    assay_foreach_use (use, run->module, block->id)
        if (assay_is(use->user, ASSAY_OP_BRANCH) && is_first_edge(use))
            assay_push(run->scratch, &sources, use->user->block);
    return sources;
}

static bool is_top_level(const assay_loop *loop, const assay_block *block) {
    return block == loop->header ||
           (block->header == loop->header && block->loop == loop && !block->merge);
}

static bool only_continues_or_breaks(const assay_loop_shape *shape, const assay_block *block) {
    assay_foreach_successor (target, block)
        if (target->word != shape->loop->continue_target->id && target->word != shape->merge->id)
            return false;
    return is_top_level(shape->loop, block);
}

bool assay_find_loop_shape(assay_run *run, const assay_loop *loop, assay_loop_shape *shape) {
    assay_block *header = loop->header;
    *shape = (assay_loop_shape){run, loop, .header = header, .latch = loop->latch,
                                .merge = assay_merge_block(header)};
    if (!header->reachable || !loop->latch ||
        (loop->continue_target == header && loop->latch != header))
        return false;
    assay_blocks sources = branches_to(run, header);
    if (sources.count != 2) return false;
    shape->entry = sources.items[sources.items[0] == loop->latch];
    if (assay_loop_contains(loop, shape->entry)) return false;

    bool header_leaves = false;
    sources = branches_to(run, shape->merge);
    assay_foreach (assay_block *, at, &sources) {
        assay_block *block = *at;
        if (!assay_loop_contains(loop, block)) continue;
        assay_push(run->scratch, &shape->exits, block);
        header_leaves |= block == header;
        const assay_inst *branch = assay_terminator(block);
        if (branch->opcode == SpvOpBranchConditional && is_top_level(loop, block) &&
            assay_word(branch, 1) != assay_word(branch, 2) && assay_dominates(block, loop->latch) &&
            (!shape->test || block->order < shape->test->order)) {
            shape->test = block;
            shape->stays_if = assay_word(branch, 2) == shape->merge->id;
        }
    }
    sources = branches_to(run, loop->continue_target);
    shape->has_linear_body =
        loop->continue_target == header ||
        (sources.count == 1 && only_continues_or_breaks(shape, sources.items[0]));
    /* Once it is moved out of the header, any other branch would need a merge instruction. */
    return shape->exits.count && (header_leaves || assay_terminator(header)->opcode == SpvOpBranch);
}

static assay_block *block_at(const assay_loop *loop, uint32_t order) {
    return loop->header->func->placed.items[order];
}

uint32_t assay_loop_size(const assay_loop *loop) {
    uint32_t size = 0;
    for (uint32_t i = loop->header->order; i < loop->end; i++) {
        size += block_at(loop, i)->merge ? 2 : 1;
        for (const assay_inst *inst = block_at(loop, i)->insts.first; inst; inst = inst->next)
            size++;
    }
    return size;
}

static bool is_outside(const assay_loop_shape *shape, const assay_use *use) {
    return !assay_loop_contains(shape->loop, assay_use_block(shape->run->module, use));
}

bool assay_can_close_loop(const assay_loop_shape *shape) {
    const assay_module *m = shape->run->module;
    for (uint32_t i = shape->header->order; i < shape->loop->end; i++) {
        assay_foreach_inst (inst, block_at(shape->loop, i)) {
            if (!inst->id) continue;
            assay_foreach_use (use, m, inst->id)
                if (is_outside(shape, use) &&
                    (!assay_computable_scalars(m, assay_type(inst), MAX_PHI_SCALARS) ||
                     !assay_may_gain_users(m, inst->id)))
                    return false;
        }
    }
    return true;
}

static void add_own_merge_block(assay_loop_shape *shape) {
    assay_module *m = shape->run->module;
    assay_block *own = assay_split_edges(m, shape->exits.items, shape->exits.count, shape->merge,
                                         shape->merge->previous);
    assay_set_operand(m, shape->header->merge, 0, own->id);
    shape->merge = own;
}

static void close_value(const assay_loop_shape *shape, const assay_inst *def) {
    assay_module *m = shape->run->module;
    assay_inst *phi = NULL;
    assay_foreach_use (use, m, def->id) {
        if (!is_outside(shape, use)) continue;
        if (!phi) phi = assay_add_phi(m, shape->merge, assay_type(def));
        assay_set_operand(m, use->user, use->index, phi->id);
    }
    assay_insts lost_records = {0};
    assay_foreach_use_of_class (use, m, def->id, ASSAY_USE_DEBUG) {
        if (!use->user->block || assay_loop_contains(shape->loop, use->user->block)) continue;
        if (phi)
            assay_set_operand(m, use->user, use->index, phi->id);
        else
            assay_push(shape->run->scratch, &lost_records, use->user);
    }
    assay_foreach (assay_inst *, record, &lost_records) assay_kill(m, *record);
    if (!phi) return;
    assay_keep_protections(m, def->id, phi->id);
    assay_foreach (assay_block *, exit, &shape->exits)
        assay_add_incoming(
            m, phi, assay_dominates(def->block, *exit) ? def->id : assay_undef(m, assay_type(def)),
            *exit);
}

/* The old header becomes the entry block, since other constructs may name it. */
static void split_header(assay_loop_shape *shape) {
    assay_module *m = shape->run->module;
    assay_block *entry = shape->header;
    assay_block *header = assay_split_block(m, entry->insts.first);
    assay_block *first = assay_split_block(m, assay_first_ordinary(header));
    assay_set_merge(m, header, first->merge);
    assay_emit_at_end(m, entry, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(header->id));
    assay_emit_at_end(m, header, SpvOpBranch, ASSAY_NO_ID, ASSAY_WORDS(first->id));

    if (shape->latch == entry) shape->latch = first;
    if (shape->test == entry) shape->test = first;
    assay_foreach (assay_block *, exit, &shape->exits)
        if (*exit == entry) *exit = first;
    if (assay_word(header->merge, 1) == entry->id)
        assay_set_operand(m, header->merge, 1, first->id);
    assay_retarget(m, shape->latch, entry, header);
    assay_foreach_phi (phi, header)
        for (uint32_t i = 1; i < phi->count; i += 2)
            if (assay_word(phi, i) == shape->entry->id) assay_set_operand(m, phi, i, entry->id);
    shape->entry = entry;
    shape->header = header;
    assay_push(shape->run->scratch, &shape->body, first);
}

void assay_isolate_loop(assay_loop_shape *shape, bool closes) {
    const assay_loop *loop = shape->loop;
    add_own_merge_block(shape);
    for (uint32_t i = loop->header->order; closes && i < loop->end; i++)
        assay_foreach_inst (inst, block_at(loop, i))
            if (inst->id) close_value(shape, inst);
    split_header(shape);
    for (uint32_t i = loop->header->order + 1; i < loop->end; i++)
        assay_push(shape->run->scratch, &shape->body, block_at(loop, i));
}

assay_block *assay_copy_loop(const assay_loop_shape *shape, assay_map *map) {
    assay_arena *arena = shape->run->scratch;
    assay_blocks blocks = {0};
    assay_push(arena, &blocks, shape->header);
    assay_foreach (assay_block *, block, &shape->body) assay_push(arena, &blocks, *block);
    assay_clone_blocks(shape->run->module, blocks.items, blocks.count, shape->entry, arena, map);
    return shape->entry->next;
}

void assay_decide_branch(assay_module *m, assay_block *block, bool condition) {
    assay_inst *branch = assay_terminator(block);
    assay_id taken = assay_word(branch, condition ? 1 : 2);
    assay_remove_incoming(m, assay_block_of(m, assay_word(branch, condition ? 2 : 1)), block);
    assay_rewrite(m, branch, SpvOpBranch, ASSAY_WORDS(taken));
}

bool assay_has_stray_blocks(const assay_func *f) {
    assay_foreach_block (block, f)
        if (!block->placed) return true;
    return false;
}

void assay_transform_loops(assay_run *run, assay_func *f, bool once,
                           bool (*transform)(assay_run *run, const assay_loop *loop)) {
    for (bool goes_on = true; goes_on && f->loops.count && !assay_has_stray_blocks(f);) {
        bool *is_stale = ASSAY_NEW_ARRAY(run->scratch, bool, f->loops.count);
        bool changed = false;
        goes_on = false;
        for (uint32_t i = f->loops.count; i-- > 0;) {
            const assay_loop *loop = &f->loops.items[i];
            if (!is_stale[i] && !transform(run, loop)) continue;
            changed = true;
            if (!loop->parent) continue;
            is_stale[loop->parent - f->loops.items] = true;
            goes_on = !once;
        }
        if (!changed) return;
        assay_invalidate(f, ASSAY_CONTROL_FLOW);
        assay_sort_blocks(run->module, f);
        if (goes_on) assay_require(f, ASSAY_CONTROL_FLOW);
    }
}
