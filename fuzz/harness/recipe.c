/* Turns a number into a list of passes and options. */
#include <assay/unstable/harness.h>

enum { MAX_PASSES = 8, SEARCH_INTERVAL = 32 };

static uint32_t below(uint64_t *random, uint32_t limit) {
    return (uint32_t)(assay_random(random) % limit);
}

static const char *flag_of(assay_arena *arena, const assay_pass *pass) {
    if (pass->parse && pass->example)
        return assay_format(arena, "--%s=%s", pass->name, pass->example);
    return assay_format(arena, "--%s", pass->name);
}

typedef struct trial {
    assay_arena *arena;
    const assay_pass *pass;
} trial;

static void parse_nothing(void *argument) {
    const trial *t = argument;
    t->pass->parse(t->arena, NULL, &(assay_options){0});
}

static bool works_without_value(assay_arena *arena, const assay_pass *pass) {
    return !pass->parse ||
           assay_try(arena->context, parse_nothing, &(trial){arena, pass}) == ASSAY_OK;
}

static const char *random_pass(assay_arena *arena, const assay_plan *plan, bool is_last,
                               uint64_t *random) {
    const assay_pass *pass = plan->extra_passes.count && below(random, 2)
                                 ? plan->extra_passes.items[below(random, plan->extra_passes.count)]
                                 : assay_passes[below(random, assay_pass_count)];
    /* What one such pass declares need not combine with what another does. */
    if (pass->flags & ASSAY_PASS_CHANGES_MEANING && !is_last) return NULL;
    bool is_bare = below(random, 2) && works_without_value(arena, pass);
    return is_bare ? assay_format(arena, "--%s", pass->name) : flag_of(arena, pass);
}

static assay_strings recipe_flags(assay_arena *arena, const assay_plan *plan, uint32_t recipe) {
    static const char *const options[] = {"--exact-floats", "--exact-floats", "--preserve-bindings",
                                          "--preserve-interface", "--preserve-spec-constants"};
    assay_strings flags = {0};
    uint64_t random = recipe;
    for (size_t i = 0; recipe && i < ASSAY_COUNT(options); i++)
        if (below(&random, 8) == 0) assay_push(arena, &flags, options[i]);

    /* A pipeline comes before the loose passes, after them, or not at all. */
    enum {
        FIRST,
        LAST,
        ALONE,
        NONE
    } pipeline = recipe ? ASSAY_MIN(below(&random, 5), (uint32_t)NONE) : ALONE;
    const char *level = recipe && below(&random, 4) == 0 ? "-Os" : "-O";
    if (pipeline == FIRST || pipeline == ALONE) assay_push(arena, &flags, level);
    uint32_t count = pipeline == ALONE || !assay_pass_count ? 0 : 1 + below(&random, MAX_PASSES);
    for (; count > 0; count--) {
        const char *flag = random_pass(arena, plan, count == 1, &random);
        if (flag) assay_push(arena, &flags, flag);
    }
    if (pipeline == LAST || !flags.count) assay_push(arena, &flags, level);
    for (uint32_t i = 0; !recipe && i < plan->extra_passes.count; i++)
        assay_push(arena, &flags, flag_of(arena, plan->extra_passes.items[i]));
    return flags;
}

assay_plan assay_case_plan(assay_arena *arena, const assay_plan *plan, assay_case input) {
    assay_plan own = *plan;
    /* Many mutants never end, and the next case is worth more than a long wait for this one. */
    own.judge.impatient = !own.judge.effort;
    /* Most faults show on almost any input, once a module has the right shape. The others last to
     * the end of the pipeline, where an input costs two runs, and not one for every pass. */
    if (!own.judge.effort) {
        own.inputs_per_step = 1;
        own.is_hurried = input.module->word_count % SEARCH_INTERVAL != 0;
        own.inputs_end_to_end = own.is_hurried ? 8 : 0;
    }
    assay_strings flags = plan->flags.count || plan->with.count || plan->device ? plan->flags
                          : input.flags.count                                   ? input.flags
                                              : recipe_flags(arena, plan, input.recipe);
    assay_plan_set_flags(arena, &own, flags.items, flags.count);
    return own;
}
