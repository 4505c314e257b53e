/* Random modules that are valid for Vulkan, terminate, and have no undefined behaviour. */
#ifndef ASSAY_GENERATE_H
#define ASSAY_GENERATE_H

#include <assay/unstable/binary.h>

/* Each seed turns on a random subset. A mask has bit N for feature N. */
#define ASSAY_FEATURES(X)                                                                          \
    X(INT8, "int8")                                                                                \
    X(INT16, "int16")                                                                              \
    X(INT64, "int64")                                                                              \
    X(FLOATS, "floats")                                                                            \
    X(FLOAT16, "float16")                                                                          \
    X(FLOAT64, "float64")                                                                          \
    X(FLOAT_CONTROLS, "float-controls")                                                            \
    X(ELEMENTARY, "elementary")                                                                    \
    X(NEGATIVE_REMAINDERS, "negative-remainders")                                                  \
    X(VECTORS, "vectors")                                                                          \
    X(MATRICES, "matrices")                                                                        \
    X(AGGREGATES, "aggregates")                                                                    \
    X(LOCALS, "locals")                                                                            \
    X(PRIVATES, "privates")                                                                        \
    X(PHIS, "phis")                                                                                \
    X(VARIABLE_POINTERS, "variable-pointers")                                                      \
    X(ALIASING, "aliasing")                                                                        \
    X(CALLS, "calls")                                                                              \
    X(BRANCHES, "branches")                                                                        \
    X(LOOPS, "loops")                                                                              \
    X(SWITCHES, "switches")                                                                        \
    X(JUMPS, "jumps")                                                                              \
    X(SPEC_CONSTANTS, "spec-constants")                                                            \
    X(DECORATIONS, "decorations")                                                                  \
    X(DEBUG_INFO, "debug-info")                                                                    \
    X(IMAGES, "images")                                                                            \
    X(ATOMICS, "atomics")                                                                          \
    X(BARRIERS, "barriers")                                                                        \
    X(SUBGROUPS, "subgroups")                                                                      \
    X(RULES, "rules")

typedef enum assay_feature {
#define X(constant, name) ASSAY_FEATURE_##constant,
    ASSAY_FEATURES(X)
#undef X
        ASSAY_FEATURE_COUNT
} assay_feature;

extern const char *const assay_feature_names[ASSAY_FEATURE_COUNT];

/* The same for features that bear on what a device guarantees. They have masks of their own. */
#define ASSAY_DEVICE_FEATURES(X)                                                                   \
    X(DESCRIPTOR_ARRAYS, "descriptor-arrays")                                                      \
    X(OPTIONAL_DESCRIPTORS, "optional-descriptors")                                                \
    X(PHYSICAL_POINTERS, "physical-pointers")                                                      \
    X(UNTYPED_POINTERS, "untyped-pointers")                                                        \
    X(PADDING, "padding")                                                                          \
    X(NARROW_STORAGE, "narrow-storage")                                                            \
    X(HAND_OVERS, "hand-overs")                                                                    \
    X(VULKAN_MEMORY_MODEL, "vulkan-memory-model")                                                  \
    X(VOLATILE, "volatile")                                                                        \
    X(PROMISES, "promises")                                                                        \
    X(DERIVATIVES, "derivatives")                                                                  \
    X(DEMOTE, "demote")                                                                            \
    X(INTERLOCKS, "interlocks")                                                                    \
    X(SAMPLE_SHADING, "sample-shading")                                                            \
    X(PASSTHROUGH, "passthrough")                                                                  \
    X(SHUFFLES, "shuffles")                                                                        \
    X(IMAGE_OPERANDS, "image-operands")                                                            \
    X(DOT_PRODUCTS, "dot-products")                                                                \
    X(COOPERATIVE_MATRICES, "cooperative-matrices")                                                \
    X(RAY_QUERIES, "ray-queries")

typedef enum assay_device_feature {
#define X(constant, name) ASSAY_DEVICE_FEATURE_##constant,
    ASSAY_DEVICE_FEATURES(X)
#undef X
        ASSAY_DEVICE_FEATURE_COUNT
} assay_device_feature;

extern const char *const assay_device_feature_names[ASSAY_DEVICE_FEATURE_COUNT];

typedef enum assay_gen_stage {
    ASSAY_GEN_ANY_STAGE,
    ASSAY_GEN_COMPUTE,
    ASSAY_GEN_VERTEX,
    ASSAY_GEN_FRAGMENT,
    ASSAY_GEN_TESSELLATION_CONTROL,
    ASSAY_GEN_TESSELLATION_EVALUATION,
    ASSAY_GEN_GEOMETRY,
    ASSAY_GEN_TASK,
    ASSAY_GEN_MESH,
    ASSAY_GEN_RAY_GENERATION,
    ASSAY_GEN_INTERSECTION,
    ASSAY_GEN_ANY_HIT,
    ASSAY_GEN_CLOSEST_HIT,
    ASSAY_GEN_MISS,
    ASSAY_GEN_CALLABLE,
    ASSAY_GEN_STAGE_COUNT
} assay_gen_stage;

extern const char *const assay_gen_stage_names[ASSAY_GEN_STAGE_COUNT];

enum { ASSAY_GEN_MAX_SIZE = 20000 };

typedef struct assay_gen_options {
    assay_gen_stage stage;
    uint32_t size;          /* about how many instructions in functions; 0 leaves it to chance */
    uint32_t with, without; /* masks of features to force on and off */
    uint32_t device_with, device_without;
} assay_gen_options;

/* NULL options leave all to chance. */
assay_words assay_generate(assay_arena *arena, uint64_t seed, const assay_gen_options *options);
/* What assay_generate would choose: the stage, and each feature either forced on or forced off. */
assay_gen_options assay_gen_choices(uint64_t seed, const assay_gen_options *options);
/* Takes each choice from the next byte, so that bytes that are alike give modules that are alike.
 * Any bytes will do; the module ends soon after they do. */
assay_words assay_generate_from_bytes(assay_arena *arena, const uint8_t *bytes, size_t size);

#endif
