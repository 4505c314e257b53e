#include "ledger.h"
#include "test.h"

#include <assay/optimize.h>
#include <assay/unstable/text.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define FLAGS(...) ((const char *[]){__VA_ARGS__, NULL})

static assay_binary *load_shader(assay_arena *arena, const char *name) {
    enum { ROOM = 1 << 18 };
    char *text = assay_alloc(arena, ROOM);
    FILE *file =
        fopen(assay_format(arena, ASSAY_SOURCE_DIR "/corpus/shaders/%s.spvasm", name), "rb");
    assert_non_null(file);
    size_t size = fread(text, 1, ROOM, file);
    fclose(file);
    return assay_binary_load(arena, text, size, NULL);
}

static assay_output *optimized(assay_context *context, const uint32_t *words, size_t count,
                               const char *const *flags) {
    assay_output *output = NULL;
    if (assay_optimize(context, words, count, flags, NULL, &output) != ASSAY_OK)
        fail_msg("%s", assay_context_error(context));
    return output;
}

static bool same_output(const assay_output *a, const assay_output *b) {
    return a->word_count == b->word_count &&
           !memcmp(a->words, b->words, a->word_count * sizeof *a->words);
}

typedef struct heard {
    unsigned counts[ASSAY_SEVERITY_INFO + 1];
    char last[200];
} heard;

static void hear(void *user, assay_severity severity, const char *message) {
    heard *h = user;
    h->counts[severity]++;
    snprintf(h->last, sizeof h->last, "%s", message);
}

ARENA_TEST(failures_and_reports_reach_the_callback) {
    assay_binary *shader = load_shader(arena, "sort.comp");
    const struct {
        const char *flag;
        uint32_t cut;
        assay_status status;
        const char *message;
    } cases[] = {{"--nope", 0, ASSAY_BAD_USAGE, "--nope"},
                 {"-O", 1, ASSAY_BAD_INPUT, "truncated"},
                 {"--max-id-bound=5", 0, ASSAY_PAST_LIMIT, "id bound"},
                 {"--target-env=spv1.0", 0, ASSAY_BAD_INPUT, "target environment"},
                 {"--print-all", 0, ASSAY_OK, "OpCapability"}};
    shader->version = ((uint32_t *)shader->words)[1] = ASSAY_MAX(shader->version, 0x10100);
    for (size_t i = 0; i < ASSAY_COUNT(cases); i++) {
        heard h = {0};
        assay_output *output = NULL;
        assay_status status =
            assay_optimize(arena->context, shader->words, shader->word_count - cases[i].cut,
                           FLAGS(cases[i].flag), &(assay_diagnostics){hear, &h}, &output);
        assert_int_equal(status, cases[i].status);
        assert_int_equal(h.counts[ASSAY_SEVERITY_ERROR], status != ASSAY_OK);
        assert_int_equal(output != NULL, status == ASSAY_OK);
        assert_contains(h.last, cases[i].message);
        assay_output_release(output);
    }
}

/* Returns whether the call got as far as the allocation that fails. */
static bool survives_failure(const assay_binary *shader, const char *const *flags, long failure,
                             const assay_output *expected) {
    ledger l = {failure, 0};
    assay_context *context = assay_context_create(&(assay_allocator){allocate, release, &l});
    if (!context) return true;
    assay_output *output = NULL;
    assay_status status =
        assay_optimize(context, shader->words, shader->word_count, flags, NULL, &output);
    bool failed = l.until_failure < 0;
    assert_int_equal(status, failed ? ASSAY_OUT_OF_MEMORY : ASSAY_OK);
    if (failed) output = optimized(context, shader->words, shader->word_count, flags);
    assert_true(same_output(output, expected));
    assay_context_destroy(context);
    assert_int_equal(l.live, 0);
    return failed;
}

ARENA_TEST(every_allocation_may_fail) {
    const char *const *const flag_sets[] = {
        FLAGS("-O"), FLAGS("--legalize-hlsl", "-Os", "--validate-after-all"),
        FLAGS("--upgrade-memory-model", "--graphics-robust-access", "--trim-capabilities",
              "--canonicalize-ids", "--strip-debug", "--print-all")};
    static const char *const names[] = {"lighting.frag", "bytecode.comp", "skinning.vert"};
    for (size_t n = 0; n < ASSAY_COUNT(names); n++) {
        const assay_binary *shader = load_shader(arena, names[n]);
        for (size_t f = 0; f < ASSAY_COUNT(flag_sets); f++) {
            const assay_output *expected =
                optimized(arena->context, shader->words, shader->word_count, flag_sets[f]);
            long failure = 0;
            while (survives_failure(shader, flag_sets[f], failure, expected)) failure++;
            assert_true(failure > 3);
        }
    }
}

typedef struct job {
    const assay_binary *shader;
    const assay_output *expected;
    bool agreed;
} job;

static void *optimize_often(void *argument) {
    job *j = argument;
    assay_context *context = assay_context_create(NULL);
    j->agreed = context != NULL;
    for (int i = 0; j->agreed && i < 10; i++) {
        assay_output *output = NULL;
        assay_optimize(context, j->shader->words, j->shader->word_count, FLAGS("-O"), NULL,
                       &output);
        j->agreed = output && same_output(output, j->expected);
        assay_output_release(output);
    }
    assay_context_destroy(context);
    return NULL;
}

ARENA_TEST(threads_get_the_same_words) {
    const assay_binary *shader = load_shader(arena, "lighting.frag");
    const assay_output *expected =
        optimized(arena->context, shader->words, shader->word_count, FLAGS("-O"));
    assert_true(expected->word_count < shader->word_count);
    pthread_t threads[4];
    job jobs[ASSAY_COUNT(threads)];
    for (size_t i = 0; i < ASSAY_COUNT(threads); i++) {
        jobs[i] = (job){shader, expected, false};
        assert_int_equal(pthread_create(&threads[i], NULL, optimize_often, &jobs[i]), 0);
    }
    for (size_t i = 0; i < ASSAY_COUNT(threads); i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < ASSAY_COUNT(threads); i++) assert_true(jobs[i].agreed);
}

ARENA_TEST(canonical_ids_do_not_depend_on_the_old_ones) {
    const assay_binary *shader = load_shader(arena, "lighting.frag");
    assay_context *context = arena->context;
    const uint32_t *words = shader->words;
    size_t count = shader->word_count;
    assert_false(same_output(optimized(context, words, count, FLAGS("-O")),
                             optimized(context, words, count, FLAGS("-O", "--canonicalize-ids"))));
    assert_true(same_output(
        optimized(context, words, count, FLAGS("-O", "--canonicalize-ids")),
        optimized(context, words, count,
                  FLAGS("-O", "--canonicalize-ids", "--compact-ids", "--canonicalize-ids"))));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failures_and_reports_reach_the_callback),
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(threads_get_the_same_words),
        cmocka_unit_test(canonical_ids_do_not_depend_on_the_old_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
