/* Read-only walks over a module and its def-use. */
#include <assay/unstable/ir.h>

typedef void visitor(void *user, assay_inst *inst);

static void walk_block(const assay_block *block, visitor *visit, void *user) {
    visit(user, block->label);
    assay_foreach_inst (inst, block) {
        ASSAY_FOREACH_FROM(record, inst->records, true) visit(user, record);
        if (!inst->next && block->merge) visit(user, block->merge);
        visit(user, inst);
    }
}

void assay_walk_func(const assay_func *f, visitor *visit, void *user) {
    walk_block(&f->signature, visit, user);
    assay_foreach_block (block, f) walk_block(block, visit, user);
}

void assay_walk_insts(const assay_module *m, visitor *visit, void *user) {
    for (unsigned section = 0; section < ASSAY_SECTION_COUNT; section++) {
        if (section == ASSAY_TRAILER) {
            assay_foreach_func (f, m) assay_walk_func(f, visit, user);
        }
        assay_foreach_global (inst, m, section) visit(user, inst);
    }
}

void assay_walk_def_use(const assay_module *m,
                        void (*visit)(void *user, assay_inst *def, const assay_use *use),
                        void *user) {
    for (assay_id id = 1; id < m->ids.count; id++) {
        assay_inst *def = assay_def(m, id);
        if (!def) continue;
        visit(user, def, NULL);
        for (unsigned c = 0; c < ASSAY_USE_CLASSES; c++) {
            assay_foreach_use_of_class (use, m, id, c) visit(user, def, use);
        }
    }
}

assay_insts assay_users(assay_arena *arena, const assay_module *m, assay_id id) {
    assay_insts users = {0};
    assay_foreach_use (use, m, id) assay_push(arena, &users, use->user);
    return users;
}

assay_insts assay_annotations(assay_arena *arena, const assay_module *m, assay_id id) {
    assay_insts annotations = {0};
    assay_foreach_note (use, m, id) {
        if (use->user->home == ASSAY_ANNOTATIONS) assay_push(arena, &annotations, use->user);
    }
    return annotations;
}
