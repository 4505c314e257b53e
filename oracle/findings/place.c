/* Chooses a finding's folder, so that finding it again adds nothing and another one loses nothing.
 */
#include <assay/internal/files.h>
#include <assay/internal/finding_place.h>
#include <assay/unstable/text.h>

typedef struct comparison {
    assay_arena *arena;
    const assay_plan *plan;
    const assay_check_result *result;
    const char *folder;
    bool is_same;
} comparison;

static bool holds_module(const comparison *c, const char *name, const assay_binary *module) {
    const char *path = assay_path_in(c->arena, c->folder, name);
    if (!module || !assay_path_exists(path)) return !module && !assay_path_exists(path);
    return strcmp(assay_file_read(c->arena, path).items,
                  assay_disassemble(c->arena, module, 0).items) == 0;
}

static bool same_words(assay_arena *arena, assay_strings a, assay_strings b) {
    return strcmp(assay_join_words(arena, a.items, a.count),
                  assay_join_words(arena, b.items, b.count)) == 0;
}

static void compare(void *argument) {
    comparison *c = argument;
    const assay_finding *finding = c->result->finding;
    assay_saved_finding saved = assay_finding_load(c->arena, c->folder);
    c->is_same = holds_module(c, "before.spvasm", c->result->input) &&
                 holds_module(c, "after.spvasm", finding->after) &&
                 same_words(c->arena, saved.flags, c->plan->flags) &&
                 same_words(c->arena, saved.with, finding->with);
}

const char *assay_finding_add(assay_arena *arena, const char *folder, const assay_plan *plan,
                              const assay_check_result *result) {
    comparison c = {arena, plan, result, folder};
    for (unsigned number = 2; assay_path_exists(c.folder); number++) {
        /* A folder that cannot be read is someone else's. */
        if (assay_try(arena->context, compare, &c) == ASSAY_OK && c.is_same) break;
        c.folder = assay_format(arena, "%s-%u", folder, number);
    }
    assay_finding_save(arena, c.folder, plan, result);
    return c.folder;
}
