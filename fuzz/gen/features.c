/* Which stage, features and version a module has. */
#include "gen.h"

#define NAME(constant, name) name,
const char *const assay_feature_names[ASSAY_FEATURE_COUNT] = {ASSAY_FEATURES(NAME)};
const char *const assay_device_feature_names[ASSAY_DEVICE_FEATURE_COUNT] = {
    ASSAY_DEVICE_FEATURES(NAME)};
const char *const assay_gen_stage_names[ASSAY_GEN_STAGE_COUNT] = {"any",
                                                                  "compute",
                                                                  "vertex",
                                                                  "fragment",
                                                                  "tessellation-control",
                                                                  "tessellation-evaluation",
                                                                  "geometry",
                                                                  "task",
                                                                  "mesh",
                                                                  "ray-generation",
                                                                  "intersection",
                                                                  "any-hit",
                                                                  "closest-hit",
                                                                  "miss",
                                                                  "callable"};

#define BIT(feature) (1ull << GEN_##feature)
#define STAGE(stage) (1u << ASSAY_GEN_##stage)

enum { WORKGROUPS = STAGE(COMPUTE) | STAGE(TASK) | STAGE(MESH) };
enum { COMMON = 65, USUAL = 30, RARE = 15, MOSTLY_RULES = 18 }; /* in percent */

static const struct {
    uint32_t percent;       /* of the modules that could have it; 0 is USUAL */
    uint32_t stages;        /* 0 is all */
    uint32_t minor_version; /* the least */
    uint32_t opcode;        /* which the grammar must have */
    uint64_t needs;         /* features that need no others themselves */
} features[GEN_FEATURE_COUNT] = {
    [GEN_FLOATS] = {COMMON},
    [GEN_FLOAT16] = {.needs = BIT(FLOATS)},
    [GEN_FLOAT64] = {.needs = BIT(FLOATS)},
    [GEN_FLOAT_CONTROLS] = {.minor_version = 4, .needs = BIT(FLOATS)},
    [GEN_ELEMENTARY] = {.needs = BIT(FLOATS)},
    [GEN_VECTORS] = {COMMON},
    [GEN_MATRICES] = {.needs = BIT(FLOATS)},
    [GEN_AGGREGATES] = {COMMON},
    [GEN_LOCALS] = {COMMON},
    [GEN_PHIS] = {COMMON},
    [GEN_VARIABLE_POINTERS] = {.stages = WORKGROUPS, .minor_version = 3},
    [GEN_ALIASING] = {.stages = WORKGROUPS},
    [GEN_CALLS] = {COMMON},
    [GEN_BRANCHES] = {COMMON},
    [GEN_LOOPS] = {COMMON},
    [GEN_JUMPS] = {COMMON},
    [GEN_IMAGES] = {.needs = BIT(FLOATS)},
    [GEN_ATOMICS] = {.stages = WORKGROUPS},
    [GEN_BARRIERS] = {.stages = WORKGROUPS | STAGE(TESSELLATION_CONTROL)},
    [GEN_SUBGROUPS] = {.stages = WORKGROUPS, .minor_version = 3},
    [GEN_RULES] = {COMMON},
    [GEN_OPTIONAL_DESCRIPTORS] = {RARE},
    [GEN_PHYSICAL_POINTERS] = {RARE, WORKGROUPS, 5},
    [GEN_UNTYPED_POINTERS] = {RARE, WORKGROUPS, 4, .opcode = SpvOpUntypedVariableKHR},
    [GEN_PADDING] = {RARE, WORKGROUPS},
    [GEN_NARROW_STORAGE] = {RARE, WORKGROUPS, 5},
    [GEN_HAND_OVERS] = {COMMON, WORKGROUPS, .needs = BIT(BARRIERS)},
    [GEN_VULKAN_MEMORY_MODEL] = {RARE, .minor_version = 5},
    [GEN_VOLATILE] = {RARE, WORKGROUPS},
    [GEN_PROMISES] = {RARE, .minor_version = 4},
    [GEN_DERIVATIVES] = {COMMON, STAGE(FRAGMENT), .needs = BIT(FLOATS)},
    [GEN_DEMOTE] = {.stages = STAGE(FRAGMENT)},
    [GEN_INTERLOCKS] = {RARE, STAGE(FRAGMENT)},
    [GEN_SAMPLE_SHADING] = {RARE, STAGE(FRAGMENT)},
    [GEN_PASSTHROUGH] = {.stages = STAGE(GEOMETRY)},
    [GEN_SHUFFLES] = {COMMON, WORKGROUPS, .needs = BIT(SUBGROUPS)},
    [GEN_IMAGE_OPERANDS] = {COMMON, .needs = BIT(IMAGES) | BIT(FLOATS)},
    [GEN_DOT_PRODUCTS] = {RARE},
    [GEN_COOPERATIVE_MATRICES] = {USUAL, STAGE(COMPUTE), 6, SpvOpTypeCooperativeMatrixKHR,
                                  BIT(VULKAN_MEMORY_MODEL)},
    [GEN_RAY_QUERIES] = {RARE / 2, .minor_version = 4, .needs = BIT(FLOATS)},
};

static uint64_t joined(uint32_t mask, uint32_t device_mask) {
    uint32_t known = (1u << ASSAY_FEATURE_COUNT) - 1;
    return (mask & known) | (uint64_t)device_mask << ASSAY_FEATURE_COUNT;
}

static bool suits(uint32_t feature, uint32_t stages) {
    return !features[feature].stages || features[feature].stages & stages;
}

/* One that has the wanted features; if none has them all, the earlier ones decide. */
static assay_gen_stage choose_stage(gen *g, uint64_t wanted) {
    static const uint8_t weights[ASSAY_GEN_STAGE_COUNT] = {[ASSAY_GEN_COMPUTE] = 26,
                                                           [ASSAY_GEN_VERTEX] = 6,
                                                           [ASSAY_GEN_FRAGMENT] = 14,
                                                           [ASSAY_GEN_TESSELLATION_CONTROL] = 2,
                                                           [ASSAY_GEN_TESSELLATION_EVALUATION] = 1,
                                                           [ASSAY_GEN_GEOMETRY] = 3,
                                                           [ASSAY_GEN_TASK] = 2,
                                                           [ASSAY_GEN_MESH] = 2,
                                                           [ASSAY_GEN_RAY_GENERATION] = 1,
                                                           [ASSAY_GEN_INTERSECTION] = 1,
                                                           [ASSAY_GEN_ANY_HIT] = 1,
                                                           [ASSAY_GEN_CLOSEST_HIT] = 1,
                                                           [ASSAY_GEN_MISS] = 1,
                                                           [ASSAY_GEN_CALLABLE] = 1};
    uint32_t stages = UINT32_MAX, total = 0;
    for (uint32_t i = 0; i < GEN_FEATURE_COUNT; i++)
        if (wanted >> i & 1 && features[i].stages & stages) stages &= features[i].stages;
    for (uint32_t i = 0; i < ASSAY_GEN_STAGE_COUNT; i++) total += weights[i] * (stages >> i & 1);
    uint32_t stage = 0;
    for (uint32_t left = gen_below(g, total);; stage++) {
        uint32_t weight = weights[stage] * (stages >> stage & 1);
        if (left < weight) return stage;
        left -= weight;
    }
}

static void choose_version(gen *g) {
    g->minor_version = ONE_OF(g, 0, 0, 3, 3, 4, 5, 6);
    if (g->stage >= ASSAY_GEN_TASK) g->minor_version = ASSAY_MAX(g->minor_version, 4);
    for (uint32_t i = 0; i < GEN_FEATURE_COUNT; i++)
        if (g->features >> i & 1)
            g->minor_version = ASSAY_MAX(g->minor_version, features[i].minor_version);
}

void gen_choose_features(gen *g, const assay_gen_options *options) {
    for (uint32_t i = 0; i < GEN_FEATURE_COUNT; i++)
        g->features |= (uint64_t)gen_chance(g, features[i].percent ? features[i].percent : USUAL)
                       << i;
    /* There are hundreds of rules, and each needs many instances, so some modules are little else.
     */
    bool is_mostly_rules = gen_chance(g, MOSTLY_RULES);
    if (is_mostly_rules) g->features = (g->features | BIT(RULES) | BIT(FLOATS)) & ~BIT(CALLS);

    uint64_t with = joined(options->with, options->device_with);
    g->stage = choose_stage(g, with);
    if (options->stage) g->stage = options->stage;
    for (uint32_t i = 0; i < GEN_FEATURE_COUNT; i++)
        if (with >> i & 1) g->features |= 1ull << i | features[i].needs;
    g->features &= ~joined(options->without, options->device_without);
    for (uint32_t i = 0; i < GEN_FEATURE_COUNT; i++)
        if (features[i].needs & ~g->features || !suits(i, 1u << g->stage) ||
            !assay_opcode_entry(features[i].opcode))
            g->features &= ~(1ull << i);

    choose_version(g);
    g->constant_percent = is_mostly_rules ? 8 : ONE_OF(g, 8, 15, 15, 30, 60);
    g->rule_percent = is_mostly_rules && HAS(g, RULES) ? 95 : 0;
}

assay_gen_options assay_gen_choices(uint64_t seed, const assay_gen_options *options) {
    gen g = {.random = assay_random(&seed)};
    gen_choose_features(&g, options);
    uint32_t with = g.features & ((1u << ASSAY_FEATURE_COUNT) - 1);
    uint32_t device_with = (uint32_t)(g.features >> ASSAY_FEATURE_COUNT);
    return (assay_gen_options){g.stage, options->size, with, ~with, device_with, ~device_with};
}
