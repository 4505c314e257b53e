#include <assay/unstable/analysis.h>

assay_funcs assay_callees_first(assay_arena *arena, const assay_module *m, bool *recursive) {
    assay_funcs order = {0};
    assay_map waiting_calls = {0}; /* by caller: those to functions not yet in the order */
    uint32_t count = 0;
    assay_foreach_func (f, m) {
        if (!f->entry) continue;
        count++;
        assay_foreach_use (use, m, f->id) {
            if (use->user->opcode == SpvOpFunctionCall && use->user->block)
                ++*assay_map_at(arena, &waiting_calls, use->user->block->func->id);
        }
    }
    assay_foreach_func (f, m) {
        if (f->entry && !assay_map_get(&waiting_calls, f->id)) assay_push(arena, &order, f);
    }
    for (uint32_t i = 0; i < order.count; i++) {
        assay_foreach_use (use, m, order.items[i]->id) {
            if (use->user->opcode != SpvOpFunctionCall || !use->user->block) continue;
            assay_func *caller = use->user->block->func;
            if (!--*assay_map_at(arena, &waiting_calls, caller->id))
                assay_push(arena, &order, caller);
        }
    }
    if (recursive) *recursive = order.count < count;
    return order;
}
