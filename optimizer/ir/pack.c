/* Moves a function's blocks and instructions to fresh memory, in layout order. After heavy editing
 * they lie scattered among the dead, and on a function too large for the cache every later pass
 * would wait for memory at each step. */
#include "ir/internal.h"

/* A smaller function stays in the cache however it lies. */
enum { FEWEST_TO_PACK = 2048 };

static void adopt_use(assay_module *m, assay_use *use, const assay_use *old, assay_inst *user) {
    *use = *old;
    use->user = user;
    if (!assay_kind_is_id(use->kind) || !use->word) return;
    if (use->next) use->next->previous = use;
    if (use->previous)
        use->previous->next = use;
    else
        m->ids.items[use->word].uses[use->use_class] = use;
}

static assay_inst *relocate(assay_module *m, const assay_inst *old, assay_block *block) {
    assay_inst *inst = assay_alloc(m->arena, sizeof *inst + old->count * sizeof(assay_use));
    *inst = *old;
    inst->operands = (assay_use *)(inst + 1);
    inst->capacity = inst->count;
    inst->block = block;
    if (inst->id) m->ids.items[inst->id].def = inst;
    adopt_use(m, &inst->type, &old->type, inst);
    for (uint32_t i = 0; i < inst->count; i++)
        adopt_use(m, &inst->operands[i], &old->operands[i], inst);
    if (inst->records) inst->records->previous = inst;
    for (assay_inst *record = inst->records; record; record = record->next) record->block = block;
    block->func->contents |= assay_contents_of(m, inst);
    return inst;
}

void assay_pack_if_scattered(assay_func *f) {
    if (f->placements - f->removals < FEWEST_TO_PACK || f->removals < f->placements / 4) return;
    assay_module *m = f->module;
    const assay_block *first = f->entry;
    f->entry = f->last = NULL;
    f->contents = f->placements = f->removals = 0;
    assay_foreach_param (param, f) f->contents |= assay_contents_of(m, param);
    /* Blocks, labels and the rest lie apart, since most walks want only one of them. */
    for (const assay_block *old = first; old; old = old->next) {
        assay_block *block = ASSAY_NEW(m->arena, assay_block);
        *block = (assay_block){.id = old->id, .func = f, .previous = f->last};
        *(f->last ? &f->last->next : &f->entry) = block;
        f->last = block;
    }
    const assay_block *old = first;
    for (assay_block *block = f->entry; old && block; old = old->next, block = block->next)
        block->label = relocate(m, old->label, block);
    old = first;
    for (assay_block *block = f->entry; old && block; old = old->next, block = block->next) {
        for (const assay_inst *from = old->insts.first; from; from = from->next) {
            assay_inst *inst = relocate(m, from, block);
            inst->previous = block->insts.last;
            *(inst->previous ? &inst->previous->next : &block->insts.first) = inst;
            block->insts.last = inst;
            f->placements++;
        }
        if (old->merge) block->merge = relocate(m, old->merge, block);
    }
    f->valid &= ~(unsigned)ASSAY_CONTROL_FLOW;
}
