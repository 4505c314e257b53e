/* Everything starts uniform and is lowered, in sweeps over the blocks in order.
 *
 * Invocations part at branches and meet at merge blocks. A construct's merge instruction holds the
 * least uniformity of the branches that decide the way through it: its own, and those of each inner
 * construct that some way leaves early. That bounds the phis where those ways meet, and whatever is
 * carried out of a loop. */
#include "analysis/effects.h"
#include "ir/queries.h"

#include <assay/unstable/uniformity.h>

/* A sweep carries news round one back edge. Past this many, what loops carry is taken to vary. */
enum { MOST_SWEEPS = 8 };
/* Loops left between a definition and a use, past which the value is taken to vary. */
enum { MOST_LOOPS_LEFT = 16 };

typedef struct analysis {
    assay_module *m;
    assay_func *f;
    uint32_t *furthest; /* by a header's order: the greatest order to which its construct leads */
    bool changed, distrusts_loops;
} analysis;

const char *assay_uniformity_name(assay_uniformity uniformity) {
    static const char *const names[] = {"varying", "quad", "subgroup", "workgroup", "draw"};
    return names[uniformity];
}

assay_uniformity assay_uniformity_at(const assay_module *m, assay_id value,
                                     const assay_block *block) {
    const assay_inst *def = assay_def(m, value);
    if (!def->block || def->home == ASSAY_AS_LABEL) return ASSAY_UNIFORM_IN_DRAW;
    unsigned least = def->uniformity, left = 0;
    for (const assay_loop *loop = def->block->loop;
         least && loop && !assay_loop_contains(loop, block); loop = loop->parent)
        least = ++left > MOST_LOOPS_LEFT || !loop->header->merge
                    ? ASSAY_VARYING
                    : ASSAY_MIN(least, loop->header->merge->uniformity);
    return (assay_uniformity)least;
}

static void lower(analysis *a, assay_inst *inst, unsigned uniformity) {
    if (uniformity >= inst->uniformity) return;
    inst->uniformity = (uint8_t)uniformity;
    a->changed = true;
}

/* ---- Memory ---- */

static bool only_shades_fragments(const assay_module *m) {
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry, 0) != SpvExecutionModelFragment) return false;
    return m->sections[ASSAY_ENTRY_POINTS].first;
}

static unsigned input_uniformity(const assay_module *m, const assay_inst *variable) {
    switch (assay_built_in_of(m, variable->id, ASSAY_NO_MEMBER)) {
    case SpvBuiltInNumWorkgroups:
    case SpvBuiltInLaunchSizeKHR:
    case SpvBuiltInDrawIndex: return ASSAY_UNIFORM_IN_DRAW;
    case SpvBuiltInWorkgroupId:
    case SpvBuiltInNumSubgroups: return ASSAY_UNIFORM_IN_WORKGROUP;
    case SpvBuiltInSubgroupId:
    case SpvBuiltInSubgroupSize: return ASSAY_UNIFORM_IN_SUBGROUP;
    /* A quad lies in one primitive. */
    case UINT32_MAX:
        return assay_find_decoration(m, variable->id, ASSAY_NO_MEMBER, SpvDecorationFlat) &&
                       only_shades_fragments(m)
                   ? ASSAY_UNIFORM_IN_QUAD
                   : ASSAY_VARYING;
    default: return ASSAY_VARYING;
    }
}

/* Of what two invocations find at the same address. */
static unsigned memory_uniformity(analysis *a, const assay_inst *load) {
    if (assay_effects(a->m, load) & (ASSAY_READS | ASSAY_ORDERED)) return ASSAY_VARYING;
    const assay_inst *root = assay_pointer_root(a->m, assay_word(load, 0));
    switch (assay_storage_class_of(a->m, root->id)) {
    case SpvStorageClassInput: return input_uniformity(a->m, root);
    case SpvStorageClassShaderRecordBufferKHR: return ASSAY_VARYING;
    default: return ASSAY_UNIFORM_IN_DRAW;
    }
}

/* ---- Values ---- */

static unsigned of_operands(const analysis *a, const assay_inst *inst) {
    unsigned least = ASSAY_UNIFORM_IN_DRAW;
    assay_foreach_id_operand (use, inst) {
        unsigned own = assay_uniformity_at(a->m, use->word, inst->block);
        least = ASSAY_MIN(least, own);
    }
    return least;
}

static bool is_reduction(const assay_inst *inst) {
    for (uint32_t i = 0; i < inst->count; i++)
        if (inst->operands[i].kind == ASSAY_KIND_GroupOperation)
            return assay_word(inst, i) == SpvGroupOperationReduce;
    return true;
}

/* The most that an instruction can have, given uniform operands. */
static unsigned ceiling_of(analysis *a, const assay_inst *inst) {
    const assay_op_info *op = assay_op_of(inst);
    if (op->code == SpvOpLoad) return memory_uniformity(a, inst);
    if (op->properties & ASSAY_OP_AGREES)
        return is_reduction(inst) ? ASSAY_UNIFORM_IN_SUBGROUP : ASSAY_VARYING;
    if (op->properties & ASSAY_OP_AGREES_IN_QUAD) return ASSAY_UNIFORM_IN_QUAD;
    if (op->code == SpvOpPhi || (op->properties & ASSAY_OP_TERMINATOR))
        return ASSAY_UNIFORM_IN_DRAW;
    /* Each invocation has its own locals. */
    if (!inst->id || inst->opcode == SpvOpFunctionCall || (op->properties & ASSAY_OP_VARIABLE))
        return ASSAY_VARYING;
    unsigned effects = assay_effects(a->m, inst);
    bool sees_others =
        (effects & ASSAY_CONVERGENT) && assay_company_needed(a->m, inst) != NEEDS_NO_MORE;
    return sees_others || (effects & (ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED))
               ? ASSAY_VARYING
               : ASSAY_UNIFORM_IN_DRAW;
}

/* Of the choice among the block's predecessors. All that meet at a loop's header are on one trip.
 */
static unsigned of_arrival(const analysis *a, const assay_block *block) {
    uint32_t forward = block->preds.count;
    while (forward && block->preds.items[forward - 1]->order >= block->order) forward--;
    if (forward < block->preds.count && (a->distrusts_loops || !assay_is_loop_header(block)))
        return ASSAY_VARYING;
    if (forward < 2) return ASSAY_UNIFORM_IN_DRAW;
    const assay_block *header =
        block->merge_of && !block->continue_of ? block->merge_of : block->header;
    return header ? header->merge->uniformity : ASSAY_VARYING;
}

static void visit(analysis *a, assay_inst *inst) {
    if (!inst->uniformity || assay_is(inst, ASSAY_OP_AGREES)) return;
    if (assay_is(inst, ASSAY_OP_AGREES_IN_QUAD))
        lower(a, inst, assay_uniformity_at(a->m, assay_word(inst, inst->count - 1u), inst->block));
    else if (inst->id || assay_is(inst, ASSAY_OP_BRANCH))
        lower(a, inst, of_operands(a, inst));
    if (inst->opcode == SpvOpPhi) lower(a, inst, of_arrival(a, inst->block));
}

/* ---- Control flow ---- */

static bool leaves_early(const analysis *a, const assay_block *header) {
    return a->furthest[header->order] > assay_merge_block(header)->order;
}

/* A callee may end some of the invocations that call it. */
static bool may_end_in_call(assay_module *m, const assay_inst *inst) {
    return inst->opcode == SpvOpFunctionCall && (assay_effects(m, inst) & ASSAY_ORDERED);
}

static void start(analysis *a) {
    assay_foreach_param (param, a->f) param->uniformity = ASSAY_VARYING;
    assay_foreach_block (block, a->f) {
        bool ends_some = false;
        assay_foreach_inst (inst, block) {
            inst->uniformity = (uint8_t)(block->reachable ? ceiling_of(a, inst) : ASSAY_VARYING);
            ends_some |= may_end_in_call(a->m, inst);
        }
        block->label->uniformity = ASSAY_VARYING;
        if (block->merge) block->merge->uniformity = ASSAY_UNIFORM_IN_DRAW;
        if (!block->reachable) continue;
        assay_inst *end = assay_terminator(block);
        if (ends_some) end->uniformity = ASSAY_VARYING;
        if (ends_some || assay_is(end, ASSAY_OP_RETURNS | ASSAY_OP_ABORTS))
            a->furthest[block->order] = UINT32_MAX;
        assay_foreach_successor (target, block) {
            uint32_t order = assay_block_of(a->m, target->word)->order;
            a->furthest[block->order] = ASSAY_MAX(a->furthest[block->order], order);
        }
    }
    for (uint32_t i = a->f->placed.count; i-- > 0;) {
        const assay_block *header = a->f->placed.items[i]->header;
        if (header)
            a->furthest[header->order] = ASSAY_MAX(a->furthest[header->order], a->furthest[i]);
    }
}

/* The construct has been swept. */
static void close_construct(analysis *a, const assay_block *header) {
    if (header->header && leaves_early(a, header))
        lower(a, header->header->merge, header->merge->uniformity);
}

static void note_branch(analysis *a, const assay_block *block) {
    const assay_block *header = block->merge ? block : block->header;
    bool is_distrusted = a->distrusts_loops && assay_is_loop_header(block);
    if (header)
        lower(a, header->merge,
              is_distrusted ? ASSAY_VARYING : assay_terminator(block)->uniformity);
}

static bool is_only_an_entry_point(const assay_func *f) {
    assay_foreach_use (use, f->module, f->id)
        if (use->user->block) return false;
    return !(assay_traits(f->module, f->id) & ASSAY_TRAIT_LINKAGE);
}

static void label_blocks(const analysis *a) {
    /* Of the invocations that are still there, outside all constructs. */
    unsigned present = is_only_an_entry_point(a->f) ? ASSAY_UNIFORM_IN_DRAW : ASSAY_VARYING;
    assay_foreach_reachable_block (block, a->f) {
        const assay_block *header = block->header;
        unsigned own =
            header ? ASSAY_MIN(header->label->uniformity, header->merge->uniformity) : present;
        if (assay_is_loop_header(block)) own = ASSAY_MIN(own, block->merge->uniformity);
        block->label->uniformity = (uint8_t)own;
        if (!header && (!block->merge || leaves_early(a, block)))
            present = ASSAY_MIN(present, (unsigned)assay_branch_uniformity(block));
    }
}

void assay_find_uniformity(assay_func *f) {
    if (!f->entry) return;
    assay_require(f, ASSAY_CONTROL_FLOW);
    assay_arena *arena = assay_arena_create(f->module->arena->context);
    analysis a = {f->module, f, ASSAY_NEW_ARRAY(arena, uint32_t, f->placed.count)};
    start(&a);

    for (unsigned sweeps = 0; sweeps == 0 || a.changed; sweeps++) {
        a.changed = false;
        a.distrusts_loops = sweeps >= MOST_SWEEPS;
        assay_foreach (assay_block *, at, &f->placed) {
            const assay_block *block = *at;
            if (block->merge_of) close_construct(&a, block->merge_of);
            if (!block->reachable) continue;
            assay_foreach_inst (inst, block) visit(&a, inst);
            note_branch(&a, block);
        }
        if (!f->loops.count) break;
    }
    label_blocks(&a);
    assay_arena_destroy(arena);
}
