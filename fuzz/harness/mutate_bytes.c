/* The module mutator as engines call it: on bytes that need not be a module. */
#include <assay/unstable/generate.h>
#include <assay/unstable/harness.h>
#include <assay/unstable/mutate.h>
#include <assay/unstable/text.h>
#include <stdlib.h>

/* A new module reaches more rewrites than a mutant does, and a mutant the edges between them. */
enum { GENERATOR_WORD = 2, PERCENT_GENERATED = 75 };
/* An engine's own work on an input outweighs the check, so its modules are larger than a
 * campaign's. */
enum { LEAST_SIZE = 80 };

typedef struct request {
    assay_context *context;
    const uint8_t *data, *other;
    size_t size, other_size;
    uint8_t *out;
    size_t capacity, written;
    uint64_t random;
    const assay_gen_options *generator;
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
        assay_gen_options options = r->generator ? *r->generator : (assay_gen_options){0};
        if (!options.size) options.size = LEAST_SIZE << assay_random(&r->random) % 3;
        words = assay_generate(arena, assay_random(&r->random), &options);
    }
    if (assay_random(&r->random) % 4 < (r->data ? 1 : 3))
        generator =
            (uint32_t)ASSAY_RECIPE_MARK << 24 | (assay_random(&r->random) & ASSAY_RECIPE_MASK);
    words.items[GENERATOR_WORD] = generator;
    if (words.count <= r->capacity / sizeof(uint32_t)) {
        r->written = words.count * sizeof(uint32_t);
        memcpy(r->out, words.items, r->written);
    }
    assay_arena_destroy(arena);
}

size_t assay_mutate_or_generate(assay_context *context, const uint8_t *data, size_t size,
                                const uint8_t *other, size_t other_size, uint8_t *out,
                                size_t capacity, uint64_t seed,
                                const assay_gen_options *generator) {
    request r = {context, data, other, size, other_size, out, capacity, 0, seed, generator};
    if (assay_random(&r.random) % 100 >= PERCENT_GENERATED &&
        assay_try(context, mutate, &r) == ASSAY_OK)
        return r.written;
    r.data = NULL;
    assay_try(context, mutate, &r);
    return r.written;
}

size_t assay_mutate_bytes(assay_context *context, const uint8_t *data, size_t size,
                          const uint8_t *other, size_t other_size, uint8_t *out, size_t capacity,
                          uint64_t seed) {
    return assay_mutate_or_generate(context, data, size, other, other_size, out, capacity, seed,
                                    NULL);
}

const char *assay_gen_options_text(assay_arena *arena, const assay_gen_options *options) {
    return assay_format(arena, "%x %x %x %x %x %x", (unsigned)options->stage, options->size,
                        options->with, options->without, options->device_with,
                        options->device_without);
}

assay_gen_options assay_gen_options_parse(const char *text) {
    uint32_t numbers[6] = {0};
    for (size_t i = 0; text && i < ASSAY_COUNT(numbers); i++) {
        char *end;
        numbers[i] = (uint32_t)strtoul(text, &end, 16);
        text = end;
    }
    return (assay_gen_options){numbers[0] % ASSAY_GEN_STAGE_COUNT,
                               numbers[1],
                               numbers[2],
                               numbers[3],
                               numbers[4],
                               numbers[5]};
}
