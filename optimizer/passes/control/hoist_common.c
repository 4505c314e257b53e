/* What two nearby branches both compute is computed once, before they part:
 *     if (c) f(a * b); else g(a * b);   =>   t = a * b; if (c) f(t); else g(t); */
#include <assay/unstable/motion.h>

/* Further up the dominator tree, a value is kept alive for too long to be worth it. */
enum { MAX_CLIMB = 8 };

static uint64_t hash_of(const assay_inst *inst) {
    uint64_t hash = assay_pair(inst->opcode, assay_type(inst));
    for (uint32_t i = 0; i < inst->count; i++) hash = assay_hash(hash, assay_word(inst, i));
    return hash >> 1;
}

static bool computes_the_same(const assay_module *m, const assay_inst *a, const assay_inst *b) {
    if (a->opcode != b->opcode || assay_type(a) != assay_type(b) || a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (assay_word(a, i) != assay_word(b, i)) return false;
    return assay_can_merge(m, a, b);
}

static assay_block *nearby_dominator(assay_block *earlier, assay_block *later) {
    assay_block *block = earlier;
    for (unsigned i = 0; !assay_dominates(block, later); i++, block = block->idom)
        if (i == MAX_CLIMB) return NULL;
    if (block == earlier) return block;
    bool enters_loop = block->loop && !(assay_loop_contains(block->loop, earlier) &&
                                        assay_loop_contains(block->loop, later));
    return enters_loop || later->dom_depth - block->dom_depth > MAX_CLIMB ? NULL : block;
}

/* Whether every way on from `header` runs one of the two first thing, but for what has no effect.
 */
static bool is_run_either_way(const assay_block *header, const assay_inst *a, const assay_inst *b) {
    const assay_inst *branch = assay_terminator(header);
    return branch->opcode == SpvOpBranchConditional && a->scratch && b->scratch &&
           a->block->idom == header && b->block->idom == header && a->block->preds.count == 1 &&
           b->block->preds.count == 1;
}

static bool may_share(assay_motion *motion, const assay_block *home, const assay_inst *twin,
                      const assay_inst *inst) {
    if (home == twin->block) return assay_may(motion, ASSAY_REUSE, inst, twin);
    assay_action action = is_run_either_way(home, twin, inst) ? ASSAY_HOIST : ASSAY_SPECULATE;
    return assay_may(motion, action, twin, assay_terminator(home)) &&
           assay_may(motion, action, inst, assay_terminator(home));
}

static void hoist_common_code(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    if (f->reachable.count < 3) return;
    assay_map latest = {0};
    assay_motion motion = assay_motion_of(run, f);
    assay_foreach_reachable_block (block, f) {
        if (block == f->entry) continue;
        bool is_before_effects = true;
        assay_foreach_inst (inst, block) {
            unsigned effects = assay_effects(m, inst);
            inst->scratch = is_before_effects;
            is_before_effects &= !(effects & ASSAY_ORDERED);
            if (!inst->id ||
                (effects & (ASSAY_READS | ASSAY_WRITES | ASSAY_ORDERED | ASSAY_PINNED)))
                continue;
            uint64_t *slot = assay_map_at(run->scratch, &latest, hash_of(inst));
            assay_inst *twin = *slot ? assay_def(m, (assay_id)*slot) : NULL;
            assay_block *home = twin && computes_the_same(m, twin, inst)
                                    ? nearby_dominator(twin->block, block)
                                    : NULL;
            if (!home || !may_share(&motion, home, twin, inst) ||
                !assay_allow(m, "hoist common code")) {
                *slot = inst->id;
                continue;
            }
            if (home != twin->block) {
                assay_insert_before(m, twin, assay_terminator(home));
                twin->scratch = false;
            }
            assay_merge_promises(m, twin, inst);
            assay_replace(m, inst, twin->id);
        }
    }
}

const assay_pass assay_pass_hoist_common_code = {
    .name = "hoist-common-code",
    .summary = "Compute once, before a branch, what several of its arms compute",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = hoist_common_code,
};
