/* A campaign's first runs are a survey. A run of it is fruitful if the named pass that fires least
 * did fire, and no fault showed: any that shows this early is common, and from then on known. Later
 * runs favour the features and stages that went with fruitful runs. */
#include "internal.h"
#include <math.h>
#include <time.h>

/* A run's byte: these two, and below them a bit for each of the first named passes that fired. */
enum { SURVEYED_PASSES = 6, HAS_FINDING = 1 << SURVEYED_PASSES, IS_DONE = HAS_FINDING << 1 };
enum { TRAITS = ASSAY_FEATURE_COUNT + ASSAY_DEVICE_FEATURE_COUNT + ASSAY_GEN_STAGE_COUNT };
enum { CANDIDATES = 24, UNSTEERED_ONE_IN = 4, WAIT_NANOSECONDS = 2000000 };

/* In standard errors. Chance gets one trait in a hundred this far. */
static const double SIGNIFICANT = 2.6;

typedef struct steering {
    int32_t weights[TRAITS];
    bool has_weights;
} steering;

void survey_note(const campaign *c, uint64_t run, uint64_t fired, bool has_finding) {
    if (run - c->survey_start < SURVEY_RUNS)
        c->board->survey[run - c->survey_start] =
            IS_DONE | has_finding * HAS_FINDING | (fired & (HAS_FINDING - 1));
}

static void traits_of(const campaign *c, uint64_t seed, bool traits[TRAITS]) {
    assay_gen_options options = campaign_generator(c), chosen = assay_gen_choices(seed, &options);
    for (uint32_t i = 0; i < ASSAY_FEATURE_COUNT; i++) *traits++ = chosen.with >> i & 1;
    for (uint32_t i = 0; i < ASSAY_DEVICE_FEATURE_COUNT; i++)
        *traits++ = chosen.device_with >> i & 1;
    for (uint32_t i = 0; i < ASSAY_GEN_STAGE_COUNT; i++) *traits++ = chosen.stage == i;
}

static bool is_under_way(const campaign *c) {
    for (uint32_t slot = 0; slot < c->options->jobs; slot++) {
        uint64_t index = c->board->slots[slot].run - 1 - c->survey_start;
        if (index < SURVEY_RUNS && !c->board->survey[index]) return true;
    }
    return false;
}

/* As a bit of a run's byte; 0 if none fired. */
static uint8_t rarest_pass(const campaign *c) {
    uint8_t rarest = 0;
    uint32_t least = UINT32_MAX;
    for (uint32_t pass = 0; pass < SURVEYED_PASSES; pass++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < SURVEY_RUNS; i++) count += c->board->survey[i] >> pass & 1;
        if (!count || count >= least) continue;
        least = count;
        rarest = 1 << pass;
    }
    return rarest;
}

const steering *survey_conclude(assay_arena *arena, const campaign *c) {
    while (is_under_way(c) && !c->board->stop)
        nanosleep(&(struct timespec){0, WAIT_NANOSECONDS}, NULL);
    uint8_t wanted = rarest_pass(c);
    double runs = 0, fruitful = 0, runs_with[TRAITS] = {0}, fruitful_with[TRAITS] = {0};
    for (uint32_t i = 0; i < SURVEY_RUNS; i++) {
        uint64_t seed;
        uint8_t outcome = c->board->survey[i];
        if (!outcome || !campaign_generator_seed(c, c->survey_start + i, &seed)) continue;
        bool traits[TRAITS], is_fruitful = (outcome & (wanted | HAS_FINDING)) == wanted;
        traits_of(c, seed, traits);
        runs++;
        fruitful += is_fruitful;
        for (uint32_t t = 0; t < TRAITS; t++) {
            runs_with[t] += traits[t];
            fruitful_with[t] += traits[t] && is_fruitful;
        }
    }
    steering *result = ASSAY_NEW(arena, steering);
    /* A rare fault costs few runs, and others may lie near it. */
    if (fruitful == 0 || fruitful > 0.9 * runs) return result;
    for (uint32_t t = 0; t < TRAITS; t++) {
        double rate = fruitful / runs,
               variance = runs_with[t] * (1 - runs_with[t] / runs) * rate * (1 - rate);
        double excess =
            variance > 0 ? (fruitful_with[t] - rate * runs_with[t]) / sqrt(variance) : 0;
        if (fabs(excess) < SIGNIFICANT) continue;
        result->weights[t] = (int32_t)excess;
        result->has_weights = true;
    }
    return result;
}

uint64_t steered_seed(const campaign *c, const steering *by, uint64_t seed) {
    uint64_t random = seed, best = seed;
    if (!by->has_weights || assay_random(&random) % UNSTEERED_ONE_IN == 0) return seed;
    int32_t best_score = INT32_MIN;
    for (uint32_t n = 0; n < CANDIDATES; n++) {
        uint64_t candidate = assay_random(&random);
        bool traits[TRAITS];
        traits_of(c, candidate, traits);
        int32_t score = 0;
        for (uint32_t t = 0; t < TRAITS; t++) score += traits[t] * by->weights[t];
        if (score <= best_score) continue;
        best_score = score;
        best = candidate;
    }
    return best;
}
