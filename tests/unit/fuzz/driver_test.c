/* Generated shaders give the same results on lavapipe as in the interpreter. As a program, it takes
 * the first seed and a count, and explains each module that is not judged. */
#include "test.h"
#include <assay/internal/device.h>
#include <assay/unstable/checker.h>
#include <assay/unstable/generate.h>
#include <assay/unstable/process.h>
#include <assay/unstable/text.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned first_seed, seed_count = 8;
static bool has_loops;

typedef struct opening {
    assay_arena *arena;
    assay_device *device;
} opening;

static void start(void *argument) {
    const opening *o = argument;
    assay_device_start(o->arena, o->device);
}

static assay_plan plan_for_lavapipe(assay_arena *arena) {
    assay_plan plan = {.device = assay_device_create(arena, "llvmpipe")};
    if (assay_try(arena->context, start, &(opening){arena, plan.device}) != ASSAY_OK) {
        assert_null(getenv("CI"));
        skip();
    }
    return plan;
}

static bool lacks_meshes(const assay_check_result *result) {
    return result->reason && strstr(result->reason, "MeshShadingEXT");
}

static void every_module_agrees(assay_arena *arena, assay_gen_stage stage) {
    assay_plan plan = plan_for_lavapipe(arena);
    /* Lavapipe 22.3 lacks maintenance8, and loses loads in loops that lanes leave apart. */
    assay_gen_options options = {stage, .with = 1u << ASSAY_FEATURE_IMAGES,
                                 .without = 1u << ASSAY_FEATURE_NEGATIVE_REMAINDERS |
                                            (uint32_t)!has_loops << ASSAY_FEATURE_LOOPS,
                                 .device_without = ~(1u << ASSAY_DEVICE_FEATURE_DERIVATIVES |
                                                     1u << ASSAY_DEVICE_FEATURE_PADDING)};
    unsigned agreeing = 0;
    bool has_stage = true;
    for (unsigned seed = first_seed; has_stage && seed < first_seed + seed_count; seed++) {
        assay_arena *own = assay_arena_create(arena->context);
        assay_words words = assay_generate(own, seed, &options);
        assay_binary *module =
            assay_binary_load(own, words.items, words.count * sizeof(uint32_t), NULL);
        assay_check_result result = assay_check(own, &plan, module);
        agreeing += result.verdict == ASSAY_REFINES;
        if (result.verdict != ASSAY_REFINES)
            printf("seed %u: %s\n", seed, result.finding ? result.finding->message : result.reason);
        has_stage = !lacks_meshes(&result);
        assay_arena_destroy(own);
    }
    assay_device_stop(plan.device);
    if (!has_stage) skip();
    assert_int_equal(agreeing, seed_count);
}

ARENA_TEST(compute_shaders_agree) { every_module_agrees(arena, ASSAY_GEN_COMPUTE); }
ARENA_TEST(vertex_shaders_agree) { every_module_agrees(arena, ASSAY_GEN_VERTEX); }
ARENA_TEST(fragment_shaders_agree) { every_module_agrees(arena, ASSAY_GEN_FRAGMENT); }
ARENA_TEST(mesh_shaders_agree) { every_module_agrees(arena, ASSAY_GEN_MESH); }

/* Two triangles of three vertices, whose only effect is the store that `path` and `value` give. */
static const assay_binary *mesh_shader(assay_arena *arena, const char *path, const char *value) {
    const char *text = assay_format(
        arena, "%s%%place = OpAccessChain %s\nOpStore %%place %s\nOpReturn\nOpFunctionEnd\n",
        assay_file_read(arena, ASSAY_SOURCE_DIR "/tests/unit/fuzz/mesh_opening.txt").items, path,
        value);
    return assay_binary_load(arena, text, strlen(text), NULL);
}

ARENA_TEST(each_kind_of_mesh_output_is_compared) {
    static const char *const stores[][2] = {
        {"%to_uint %vertex_words %one", "%three"},
        {"%to_uint %primitive_words %one", "%three"},
        {"%to_uint %triangles %one %two", "%two"},
        {"%to_float %vertices %one %zero %three", "%half"}, /* Position */
        {"%to_distances %vertices %one %one", "%both"},     /* ClipDistance */
    };
    assay_plan plan = plan_for_lavapipe(arena);
    unsigned agreeing = 0;
    bool has_stage = true;
    for (size_t i = 0; has_stage && i < ASSAY_COUNT(stores); i++) {
        assay_check_result result =
            assay_check(arena, &plan, mesh_shader(arena, stores[i][0], stores[i][1]));
        agreeing += result.verdict == ASSAY_REFINES;
        if (result.verdict != ASSAY_REFINES)
            printf("%s: %s\n", stores[i][0],
                   result.finding ? result.finding->message : result.reason);
        has_stage = !lacks_meshes(&result);
    }
    assay_device_stop(plan.device);
    if (!has_stage) skip();
    assert_int_equal(agreeing, ASSAY_COUNT(stores));
}

int main(int argc, char **argv) {
    if (argc > 2) {
        first_seed = (unsigned)strtoul(argv[1], NULL, 10);
        seed_count = (unsigned)strtoul(argv[2], NULL, 10);
        has_loops = true;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compute_shaders_agree), cmocka_unit_test(vertex_shaders_agree),
        cmocka_unit_test(fragment_shaders_agree), cmocka_unit_test(mesh_shaders_agree),
        cmocka_unit_test(each_kind_of_mesh_output_is_compared)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
