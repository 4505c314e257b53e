#include "test.h"
#include <assay/unstable/generate.h>
#include <assay/unstable/harness.h>
#include <assay/unstable/mutate.h>
#include <assay/unstable/verify.h>

static const assay_binary *verified(assay_arena *arena, assay_words words) {
    const assay_binary *binary =
        assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
    assay_binary_check_ids(arena, binary);
    assay_module_load_verified(arena, binary, 0);
    return binary;
}

static const assay_binary *generated(assay_arena *arena, uint64_t seed, assay_gen_options options) {
    return verified(arena, assay_generate(arena, seed, &options));
}

static bool same(const assay_binary *a, const assay_binary *b) {
    return a->word_count == b->word_count &&
           memcmp(a->words, b->words, a->word_count * sizeof(uint32_t)) == 0;
}

static uint32_t count_opcode(const assay_binary *binary, uint32_t opcode) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < binary->inst_count; i++) count += binary->insts[i].opcode == opcode;
    return count;
}

static assay_judgement judged(assay_arena *arena, const assay_binary *before,
                              const assay_binary *after) {
    assay_judge *judge = assay_judge_create(arena, NULL);
    assay_subject *subject = assay_subject_prepare(judge, arena, before);
    return assay_judge_pair(judge, subject, assay_subject_prepare(judge, arena, after),
                            &(assay_terms){.exact_floats = true});
}

static const uint8_t *random_bytes(assay_arena *arena, uint64_t seed, size_t size) {
    uint8_t *bytes = assay_alloc(arena, size);
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)assay_random(&seed);
    return bytes;
}

ARENA_TEST(a_seed_gives_one_module) {
    assay_gen_options any = {0};
    assert_true(same(generated(arena, 7, any), generated(arena, 7, any)));
    assert_false(same(generated(arena, 7, any), generated(arena, 8, any)));
}

ARENA_TEST(features_can_be_forced_on_and_off) {
    static const struct {
        assay_feature feature;
        uint32_t opcode;
    } marks[] = {{ASSAY_FEATURE_LOOPS, SpvOpLoopMerge},
                 {ASSAY_FEATURE_SWITCHES, SpvOpSwitch},
                 {ASSAY_FEATURE_CALLS, SpvOpFunctionCall},
                 {ASSAY_FEATURE_PHIS, SpvOpPhi},
                 {ASSAY_FEATURE_BARRIERS, SpvOpControlBarrier},
                 {ASSAY_FEATURE_VARIABLE_POINTERS, SpvOpPtrAccessChain},
                 {ASSAY_FEATURE_IMAGES, SpvOpTypeImage},
                 {ASSAY_FEATURE_SPEC_CONSTANTS, SpvOpSpecConstant}};
    for (size_t i = 0; i < ASSAY_COUNT(marks); i++) {
        uint32_t bit = 1u << marks[i].feature, with = 0, without = 0;
        for (uint64_t seed = 0; seed < 12; seed++) {
            with +=
                count_opcode(generated(arena, seed, (assay_gen_options){.size = 400, .with = bit}),
                             marks[i].opcode);
            without += count_opcode(generated(arena, seed, (assay_gen_options){.without = bit}),
                                    marks[i].opcode);
        }
        assert_true(with > 0);
        assert_int_equal(without, 0);
    }
}

ARENA_TEST(any_bytes_give_a_valid_module) {
    uint8_t same_bytes[2000];
    for (unsigned i = 0; i < 64; i++) {
        memset(same_bytes, (int)(i * 255 / 63), sizeof same_bytes);
        verified(arena, assay_generate_from_bytes(arena, same_bytes, sizeof same_bytes));
        verified(arena, assay_generate_from_bytes(arena, random_bytes(arena, i, i * i), i * i));
    }
}

ARENA_TEST(generated_modules_are_defined_and_equal_their_keeping_mutants) {
    enum { SEEDS = 40 };
    uint32_t conclusive = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const assay_binary *before = generated(arena, seed, (assay_gen_options){0});
        const assay_binary *after =
            verified(arena, assay_mutate(arena, before, NULL, seed, ASSAY_MUTATE_KEEPING, 10));
        assert_true(after->inst_count > before->inst_count);
        assay_judgement judgement = judged(arena, before, after);
        if (judgement.verdict == ASSAY_DIFFERS)
            fail_msg("seed %u: %s", (unsigned)seed, judgement.reason);
        conclusive += judgement.verdict == ASSAY_REFINES;
    }
    assert_true(conclusive >= SEEDS * 95 / 100);
}

/* This also shows that what a generated module computes reaches its outputs. */
ARENA_TEST(changing_mutants_are_valid_and_most_differ) {
    enum { SEEDS = 40 };
    uint32_t differing = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        const assay_binary *before = generated(arena, seed, (assay_gen_options){0});
        const assay_binary *donor = generated(arena, seed + SEEDS, (assay_gen_options){0});
        const assay_binary *after =
            verified(arena, assay_mutate(arena, before, donor, seed, ASSAY_MUTATE_CHANGING, 6));
        differing += judged(arena, before, after).verdict == ASSAY_DIFFERS;
    }
    assert_true(differing > SEEDS / 2);
}

ARENA_TEST(the_engines_mutator_makes_a_module_of_anything_and_keeps_to_its_room) {
    enum { ROOM = 65536 };
    uint8_t *first = assay_alloc(arena, ROOM), *second = assay_alloc(arena, ROOM);
    const uint8_t *junk = (const uint8_t *)" ";
    size_t size = assay_mutate_bytes(arena->context, junk, 1, NULL, 0, first, ROOM, 5);
    verified(arena, (assay_words){(uint32_t *)first, (uint32_t)size / 4});
    assert_int_equal(assay_mutate_bytes(arena->context, junk, 1, NULL, 0, second, ROOM, 5), size);
    assert_memory_equal(first, second, size);
    assert_int_equal(assay_mutate_bytes(arena->context, first, size, junk, 1, second, 16, 6), 0);
}

ARENA_TEST(def_use_follows_its_model_through_random_edits) {
    for (uint64_t seed = 0; seed < 100; seed++)
        assay_check_edits(arena, random_bytes(arena, seed, 800), 800);
}

ARENA_TEST(recipes_reach_every_pass_and_yield_to_the_users_flags) {
    assay_plan plan = {0};
    const assay_binary *module = generated(arena, 0, (assay_gen_options){0});
    assay_map seen = {0};
    for (uint32_t recipe = 0; recipe < 1500; recipe++) {
        assay_plan own = assay_case_plan(arena, &plan, (assay_case){module, recipe});
        assay_foreach (const assay_step, step, &own.pipeline->steps)
            *assay_map_at(arena, &seen, (uintptr_t)step->pass) = 1;
    }
    for (unsigned i = 0; i < assay_pass_count; i++)
        if (!assay_map_get(&seen, (uintptr_t)assay_passes[i]))
            fail_msg("no recipe has %s", assay_passes[i]->name);
    assay_plan_set_flags(arena, &plan, (const char *[]){"--strip-debug"}, 1);
    assert_int_equal(assay_case_plan(arena, &plan, (assay_case){module, 77}).pipeline->steps.count,
                     1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_gives_one_module),
        cmocka_unit_test(features_can_be_forced_on_and_off),
        cmocka_unit_test(any_bytes_give_a_valid_module),
        cmocka_unit_test(generated_modules_are_defined_and_equal_their_keeping_mutants),
        cmocka_unit_test(changing_mutants_are_valid_and_most_differ),
        cmocka_unit_test(the_engines_mutator_makes_a_module_of_anything_and_keeps_to_its_room),
        cmocka_unit_test(def_use_follows_its_model_through_random_edits),
        cmocka_unit_test(recipes_reach_every_pass_and_yield_to_the_users_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
