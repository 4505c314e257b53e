/* Whether the passes that were named did anything. One that never fires has not been tested. */
#include "internal.h"
#include <assay/internal/subject.h>

static bool is_named(const assay_named_passes *all, const char *flag) {
    assay_foreach (const assay_named_pass, named, all)
        if (strcmp(named->name, flag) == 0) return true;
    return false;
}

assay_named_passes assay_plan_named_passes(assay_arena *arena, const assay_plan *plan) {
    assay_named_passes all = {0};
    if (plan->with.count) {
        assay_named_pass command = {assay_join_words(arena, plan->with.items, plan->with.count)};
        assay_push(arena, &all, command);
        return all;
    }
    assay_foreach (const char *, flag, &plan->flags) {
        assay_plan alone = *plan;
        assay_plan_set_flags(arena, &alone, flag, 1);
        assay_named_pass named = {*flag};
        assay_foreach (const assay_step, step, &alone.pipeline->steps)
            assay_push(arena, &named.passes, step->pass->name);
        if (named.passes.count && !is_named(&all, *flag)) assay_push(arena, &all, named);
    }
    return all;
}

static bool is_same_code(const assay_binary *a, const assay_binary *b) {
    return a->word_count == b->word_count &&
           memcmp(a->words + ASSAY_HEADER_WORDS, b->words + ASSAY_HEADER_WORDS,
                  (a->word_count - ASSAY_HEADER_WORDS) * sizeof(uint32_t)) == 0;
}

bool assay_has_fired(const assay_named_pass *named, const assay_check_result *result) {
    if (!named->passes.count)
        return result->finding || (result->output && !is_same_code(result->input, result->output));
    assay_foreach (const assay_checked_step, step, &result->steps)
        assay_foreach (const char *, pass, &named->passes)
            if (strcmp(step->pass, *pass) == 0) return true;
    return false;
}
