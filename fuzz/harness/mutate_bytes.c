/* The module mutator as engines call it: on bytes that need not be a module. */
#include <assay/unstable/generate.h>
#include <assay/unstable/harness.h>
#include <assay/unstable/mutate.h>
#include <assay/unstable/text.h>

enum { GENERATOR_WORD = 2 };

typedef struct request {
    assay_context *context;
    const uint8_t *data, *other;
    size_t size, other_size;
    uint8_t *out;
    size_t capacity, written;
    uint64_t random;
} request;

static void mutate(void *argument) {
    request *r = argument;
    assay_arena *arena = assay_arena_create(r->context);
    assay_words words;
    uint32_t generator = 0;
    if (r->data) {
        const assay_binary *binary = assay_binary_load(arena, r->data, r->size, NULL);
        const assay_binary *donor =
            r->other ? assay_binary_load(arena, r->other, r->other_size, NULL) : binary;
        uint32_t count = 1u << assay_random(&r->random) % 4;
        words =
            assay_mutate(arena, binary, donor, assay_random(&r->random), ASSAY_MUTATE_ANY, count);
        generator = binary->generator;
    } else {
        words = assay_generate(arena, assay_random(&r->random), NULL);
    }
    if (assay_random(&r->random) % 4 == 0)
        generator =
            (uint32_t)ASSAY_RECIPE_MARK << 24 | (assay_random(&r->random) & ASSAY_RECIPE_MASK);
    words.items[GENERATOR_WORD] = generator;
    if (words.count <= r->capacity / sizeof(uint32_t)) {
        r->written = words.count * sizeof(uint32_t);
        memcpy(r->out, words.items, r->written);
    }
    assay_arena_destroy(arena);
}

size_t assay_mutate_bytes(assay_context *context, const uint8_t *data, size_t size,
                          const uint8_t *other, size_t other_size, uint8_t *out, size_t capacity,
                          uint64_t seed) {
    request r = {context, data, other, size, other_size, out, capacity, 0, seed};
    /* Fresh modules keep a corpus from growing inbred. */
    if (assay_random(&r.random) % 16 != 0 && assay_try(context, mutate, &r) == ASSAY_OK)
        return r.written;
    r.data = NULL;
    assay_try(context, mutate, &r);
    return r.written;
}
