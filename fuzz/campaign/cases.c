/* The module and the passes of each run. They depend on no clock and no other worker, so that a
 * campaign can resume, and finds the same however many workers it has. */
#include "internal.h"
#include <assay/unstable/mutate.h>

#define DEVICE_BIT(feature) (1u << ASSAY_DEVICE_FEATURE_##feature)

/* What needs an extension, or more than a driver's trial sets up. */
enum {
    BEYOND_A_TRIAL = DEVICE_BIT(PHYSICAL_POINTERS) | DEVICE_BIT(UNTYPED_POINTERS) |
                     DEVICE_BIT(INTERLOCKS) | DEVICE_BIT(SAMPLE_SHADING) |
                     DEVICE_BIT(IMAGE_OPERANDS) | DEVICE_BIT(COOPERATIVE_MATRICES) |
                     DEVICE_BIT(RAY_QUERIES)
};

static const assay_binary *binary_of(assay_arena *arena, assay_words words) {
    return assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
}

assay_gen_options campaign_generator(const campaign *c) {
    assay_gen_options generator = c->options->generator;
    if (c->options->size) generator.size = c->options->size;
    if (!c->options->plan.device) return generator;
    /* A device without maintenance8 may do as it likes with a negative remainder. */
    generator.without |= 1u << ASSAY_FEATURE_NEGATIVE_REMAINDERS & ~generator.with;
    generator.device_without |= BEYOND_A_TRIAL & ~generator.device_with;
    return generator;
}

static assay_seed base_module(assay_arena *arena, const campaign *c, bool is_seed,
                              uint64_t number) {
    if (is_seed) return c->options->seeds.items[number % c->options->seeds.count];
    assay_gen_options generator = campaign_generator(c);
    if (c->options->plan.device && !generator.stage) {
        assay_gen_stage stage = assay_gen_choices(number, &generator).stage;
        bool runs =
            stage == ASSAY_GEN_COMPUTE || stage == ASSAY_GEN_VERTEX || stage == ASSAY_GEN_FRAGMENT;
        generator.stage = runs ? stage : ASSAY_GEN_MESH;
    }
    return (assay_seed){binary_of(arena, assay_generate(arena, number, &generator))};
}

static uint64_t random_of(const campaign *c, uint64_t run) {
    return assay_hash(assay_hash(1, c->seed), run * c->shards + c->shard);
}

bool campaign_generator_seed(const campaign *c, uint64_t run, uint64_t *seed) {
    *seed = assay_hash(random_of(c, run), 1);
    return !c->options->seeds.count || assay_hash(*seed, 2) % 3 != 0;
}

assay_case campaign_case(assay_arena *arena, const campaign *c, uint64_t run,
                         const struct steering *steering) {
    uint64_t random = random_of(c, run), number;
    bool is_seed = !campaign_generator_seed(c, run, &number);
    if (steering && !is_seed) number = steered_seed(c, steering, number);
    assay_seed base = base_module(arena, c, is_seed, number);
    assay_case made = {base.module};
    if (base.flags.count && (base.needs_flags || assay_random(&random) % 3))
        made.flags = base.flags;
    if (assay_random(&random) % 4 != 0) made.recipe = assay_random(&random) & ASSAY_RECIPE_MASK;
    if (!is_seed && assay_random(&random) % 5 != 0) return made;
    bool donor_is_seed = c->options->seeds.count && assay_random(&random) % 2;
    const assay_binary *donor = base_module(arena, c, donor_is_seed, assay_random(&random)).module;
    uint32_t edits = (made.flags.count ? 1u : 2u) << assay_random(&random) % 4;
    unsigned kinds = assay_random(&random) % 3 && !c->options->plan.device ? ASSAY_MUTATE_ANY
                                                                           : ASSAY_MUTATE_KEEPING;
    made.module = binary_of(
        arena, assay_mutate(arena, made.module, donor, assay_random(&random), kinds, edits));
    return made;
}
