/* Removes the functions that no entry point or export leads to. */
#include <assay/unstable/pass.h>

static bool is_root(const assay_module *m, const assay_func *f) {
    if (f->entry && (assay_traits(m, f->id) & ASSAY_TRAIT_LINKAGE)) return true;
    assay_foreach_use (use, m, f->id) {
        if (!use->user->block) return true;
    }
    return false;
}

typedef struct reference {
    assay_func *to;
    uint32_t earlier; /* 1 + the index of the one before it in the same function, or 0 */
} reference;

static void run_on_module(assay_run *run) {
    assay_module *m = run->module;
    ASSAY_VEC(reference) references = {0};
    assay_funcs reached = {0};
    assay_foreach_func (f, m) f->scratch = 0;
    assay_foreach_func (f, m) {
        f->signature.scratch = is_root(m, f);
        if (f->signature.scratch) assay_push(run->scratch, &reached, f);
        assay_foreach_use (use, m, f->id) {
            if (!use->user->block) continue;
            assay_func *from = use->user->block->func;
            assay_push(run->scratch, &references, (reference){f, from->scratch});
            from->scratch = references.count;
        }
    }
    while (reached.count && references.count) {
        for (uint32_t i = assay_pop(&reached)->scratch; i; i = references.items[i - 1].earlier) {
            assay_func *to = references.items[i - 1].to;
            if (!to->signature.scratch) assay_push(run->scratch, &reached, to);
            to->signature.scratch = true;
        }
    }
    assay_foreach_func (f, m) {
        if (!f->signature.scratch) assay_kill(m, f->signature.label);
    }
}

const assay_pass assay_pass_eliminate_dead_functions = {
    .name = "eliminate-dead-functions",
    .summary = "Remove functions that no entry point or export leads to",
    .preserves = ASSAY_TABLES | ASSAY_CONTROL_FLOW,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = run_on_module,
};
