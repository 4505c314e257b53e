/* Generated compute shaders give the same buffers on lavapipe as in the interpreter. As a program,
 * it takes the first seed, a count, and "floats" to include those. */
#include "test.h"
#include <assay/unstable/generate.h>
#include <assay/unstable/job.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The generator's layout: each invocation has 32 integers, 32 floats and 8 more integers. */
enum { INPUT_WORDS = 28, FIRST_FLOAT_INPUT = 8, PART_WORDS = 72, FLOATS = 32, INVOCATIONS = 8 };
enum { INPUTS, RESULTS, COUNTERS, STORE_COUNT };

static unsigned first_seed, seed_count = 12;
static bool has_floats;

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool is_push_constant(const assay_binary *module) {
    for (const assay_raw_inst *inst = module->insts; inst < module->insts + module->inst_count;
         inst++)
        if (inst->opcode == SpvOpVariable &&
            assay_raw_operands(module, inst)[0] == SpvStorageClassPushConstant)
            return true;
    return false;
}

static assay_job job_for(assay_arena *arena, const assay_binary *module, uint64_t random) {
    static const size_t sizes[STORE_COUNT] = {INPUT_WORDS, PART_WORDS * INVOCATIONS, 4};
    assay_job job = {module, "main", {1, 1, 1}};
    for (uint32_t i = 0; i < STORE_COUNT; i++) {
        uint32_t *words = ASSAY_NEW_ARRAY(arena, uint32_t, sizes[i]);
        for (uint32_t n = 0; i == INPUTS && n < INPUT_WORDS; n++) {
            uint64_t drawn = assay_random(&random);
            words[n] = n < FIRST_FLOAT_INPUT ? (uint32_t)(drawn >> 32) >> drawn % 32
                                             : bits_of((float)(drawn % 4001) / 997 - 2);
        }
        assay_store *store = ASSAY_NEW(arena, assay_store);
        *store = (assay_store){"buffer",
                               {ASSAY_SCALAR_UINT, 32, 1, 1, 4},
                               (uint8_t *)words,
                               ASSAY_NEW_ARRAY(arena, uint8_t, 4 * sizes[i]),
                               4 * sizes[i]};
        assay_attachment_kind kind = i != INPUTS                ? ASSAY_ATTACH_STORAGE
                                     : is_push_constant(module) ? ASSAY_ATTACH_PUSH_CONSTANTS
                                                                : ASSAY_ATTACH_UNIFORM;
        assay_push(arena, &job.attachments,
                   (assay_attachment){kind, 0, i, 0, store, 0, store->size});
    }
    return job;
}

static bool are_close(const uint8_t *a, const uint8_t *b) {
    float x, y;
    memcpy(&x, a, sizeof x);
    memcpy(&y, b, sizeof y);
    return !isfinite(x) || fabsf(x - y) <= 0.01f * (1 + fabsf(x));
}

static bool agree(unsigned seed, const assay_job *expected, const assay_job *found) {
    for (uint32_t i = RESULTS; i < STORE_COUNT; i++) {
        const assay_store *a = expected->attachments.items[i].store,
                          *b = found->attachments.items[i].store;
        for (size_t at = 0; at < a->size; at += 4) {
            bool is_float = i == RESULTS && at / 4 % PART_WORDS / FLOATS == 1;
            if (a->undefined[at] || memcmp(a->bytes + at, b->bytes + at, 4) == 0 ||
                (is_float && are_close(a->bytes + at, b->bytes + at)))
                continue;
            printf("seed %u: %s at byte %zu of binding %u differs\n", seed,
                   is_float ? "float" : "integer", at, i);
            return false;
        }
    }
    return true;
}

ARENA_TEST(lavapipe_agrees_with_the_interpreter) {
    const char *why;
    assay_driver *driver = assay_driver_open(arena, "llvmpipe", &why);
    if (!driver) skip();
    assay_interpreter interpreter = {.subgroup_size = assay_driver_subgroup_size(driver)};
    assay_executor executors[] = {assay_interpreter_executor(&interpreter),
                                  assay_driver_executor(driver)};
    /* Without maintenance8, a device may do as it likes with a negative remainder. */
    assay_gen_options options = {ASSAY_GEN_COMPUTE,
                                 .without = 1u << ASSAY_FEATURE_IMAGES |
                                            1u << ASSAY_FEATURE_NEGATIVE_REMAINDERS |
                                            !has_floats << ASSAY_FEATURE_FLOATS};
    unsigned differing = 0, not_run = 0;
    for (unsigned seed = first_seed; seed < first_seed + seed_count; seed++) {
        assay_arena *own = assay_arena_create(arena->context);
        assay_words words = assay_generate(own, seed, &options);
        const assay_binary *module =
            assay_binary_read(own, words.items, words.count * sizeof(uint32_t));
        assay_job jobs[] = {job_for(own, module, seed), job_for(own, module, seed)};
        why = NULL;
        for (int i = 0; i < 2 && !why; i++)
            why = executors[i].execute(executors[i].user, own, &jobs[i]);
        if (why) printf("seed %u: not run: %s\n", seed, why);
        not_run += why != NULL;
        differing += !why && !agree(seed, &jobs[0], &jobs[1]);
        fflush(stdout);
        assay_arena_destroy(own);
    }
    assay_driver_close(driver);
    printf("%u modules: %u differ, %u not run\n", seed_count, differing, not_run);
    assert_int_equal(differing, 0);
    assert_true(not_run < seed_count);
}

int main(int argc, char **argv) {
    if (argc > 2) {
        first_seed = (unsigned)strtoul(argv[1], NULL, 10);
        seed_count = (unsigned)strtoul(argv[2], NULL, 10);
        has_floats = argc > 3 && strcmp(argv[3], "floats") == 0;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(lavapipe_agrees_with_the_interpreter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
