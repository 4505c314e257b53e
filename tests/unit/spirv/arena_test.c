/* Arenas, unwinding and the containers. */
#include "test.h"
#include <stdlib.h>

typedef struct budget {
    int allowed, live;
} budget;

static void *counted_allocate(void *user, size_t size) {
    budget *b = user;
    if (b->allowed-- <= 0) return NULL;
    b->live++;
    return malloc(size);
}

static void counted_release(void *user, void *memory) {
    ((budget *)user)->live--;
    free(memory);
}

static void fill_arenas(void *context) {
    for (int i = 0; i < 3; i++) {
        assay_arena *arena = assay_arena_create(context);
        assay_words words = {0};
        for (uint32_t k = 0; k < 40000; k++) assay_push(arena, &words, k);
    }
}

static void every_allocation_may_fail(void **state) {
    (void)state;
    assay_status status = ASSAY_OUT_OF_MEMORY;
    int allowed = 1;
    for (; status == ASSAY_OUT_OF_MEMORY; allowed++) {
        budget b = {allowed, 0};
        assay_context *context =
            assay_context_create(&(assay_allocator){counted_allocate, counted_release, &b});
        status = assay_try(context, fill_arenas, context);
        assay_context_destroy(context);
        assert_int_equal(b.live, 0);
    }
    assert_int_equal(status, ASSAY_OK);
    assert_true(allowed > 6);
}

static void fail_inside(void *context) { assay_fail(context, ASSAY_PAST_LIMIT, "inner %d", 7); }

static void fail_outside(void *context) {
    assert_int_equal(assay_try(context, fail_inside, context), ASSAY_PAST_LIMIT);
    assay_fail(context, ASSAY_BAD_INPUT, "outer: %s", assay_context_error(context));
}

ARENA_TEST(failures_nest_and_spare_older_arenas) {
    const char *kept = assay_format(arena, "kept");
    assert_int_equal(assay_try(arena->context, fail_outside, arena->context), ASSAY_BAD_INPUT);
    assert_string_equal(assay_context_error(arena->context), "outer: inner 7");
    assert_string_equal(kept, "kept");
}

static void ask_too_much(void *arena) { (void)ASSAY_RAW_ARRAY(arena, uint64_t, SIZE_MAX / 4); }

ARENA_TEST(an_overflowing_size_is_out_of_memory) {
    assert_int_equal(assay_try(arena->context, ask_too_much, arena), ASSAY_OUT_OF_MEMORY);
}

ARENA_TEST(rewinding_reuses_memory) {
    assay_mark mark = assay_arena_mark(arena);
    void *first = assay_alloc(arena, 3);
    assert_int_equal((uintptr_t)assay_alloc(arena, 1) % 8, 0);
    memset(assay_alloc(arena, 1 << 20), 1, 1 << 20);
    assay_arena_rewind(arena, mark);
    assert_ptr_equal(assay_alloc(arena, 3), first);
}

ARENA_TEST(a_map_agrees_with_an_array) {
    enum { KEYS = 5000 };
    uint64_t *model = ASSAY_NEW_ARRAY(arena, uint64_t, KEYS), seed = 3;
    assay_map map = {0};
    for (int i = 0; i < KEYS; i++) {
        uint32_t key = (uint32_t)(assay_random(&seed) % KEYS);
        *assay_map_at(arena, &map, assay_pair(key, 0)) += key;
        model[key] += key;
    }
    for (uint32_t key = 0; key < KEYS; key++)
        assert_int_equal(assay_map_get(&map, assay_pair(key, 0)), model[key]);
}

ARENA_TEST(bits_and_text) {
    uint64_t *bits = assay_bits_create(arena, 65);
    assay_bit_set(bits, 63);
    assay_bit_set(bits, 64);
    assay_bit_clear(bits, 63);
    assert_true(assay_bit(bits, 64) && !assay_bit(bits, 63) && !assay_bit(bits, 0));

    assay_text text = {0};
    assay_text_append(arena, &text, "abc", 2);
    assay_text_printf(arena, &text, "%500d", 7);
    assert_int_equal(text.count, 502);
    assert_string_equal(text.items + 500, " 7");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(failures_nest_and_spare_older_arenas),
        cmocka_unit_test(an_overflowing_size_is_out_of_memory),
        cmocka_unit_test(rewinding_reuses_memory),
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(bits_and_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
