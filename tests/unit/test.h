/* What every unit test includes. */
#ifndef ASSAY_TEST_H
#define ASSAY_TEST_H

#include <assay/unstable/containers.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct test_call {
    void (*body)(assay_arena *arena);
    assay_context *context;
} test_call;

static inline void test_enter(void *argument) {
    test_call *call = argument;
    call->body(assay_arena_create(call->context));
}

static inline void test_run(void (*body)(assay_arena *arena)) {
    test_call call = {body, assay_context_create(NULL)};
    assert_non_null(call.context);
    if (assay_try(call.context, test_enter, &call) != ASSAY_OK)
        fail_msg("%s", assay_context_error(call.context));
    assay_context_destroy(call.context);
}

/* Defines a cmocka test whose body has an `arena`, and which an assay_fail fails. */
#define ARENA_TEST(name)                                                                           \
    static void name##_body(assay_arena *arena);                                                   \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        test_run(name##_body);                                                                     \
    }                                                                                              \
    static void name##_body(assay_arena *arena)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_ = (text);                                                               \
        if (!strstr(whole_, part)) fail_msg("no \"%s\" in:\n%s", part, whole_);                    \
    } while (0)

#endif
