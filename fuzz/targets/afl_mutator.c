/* The module mutator as a library for afl-fuzz: name it in AFL_CUSTOM_MUTATOR_LIBRARY. */
#include <assay/unstable/harness.h>
#include <stdlib.h>

enum { MAX_MODULE_BYTES = 65536, MUTANTS_PER_ENTRY = 32 };

typedef struct state {
    assay_context *context;
    uint64_t random;
    assay_gen_options generator;
    uint8_t mutant[MAX_MODULE_BYTES];
} state;

void *afl_custom_init(void *afl, unsigned seed);
unsigned afl_custom_fuzz_count(void *opaque, const unsigned char *data, size_t size);
size_t afl_custom_fuzz(void *opaque, unsigned char *data, size_t size, unsigned char **out,
                       unsigned char *other, size_t other_size, size_t capacity);
void afl_custom_deinit(void *opaque);

void *afl_custom_init(void *afl, unsigned seed) {
    (void)afl;
    state *s = malloc(sizeof *s);
    if (!s) abort();
    s->context = assay_context_create(NULL);
    s->random = seed;
    s->generator = assay_gen_options_parse(getenv("ASSAY_FUZZ_GENERATOR"));
    return s;
}

/* A run is slow by AFL++'s measure, so it should move on to the next entry sooner than it would. */
unsigned afl_custom_fuzz_count(void *opaque, const unsigned char *data, size_t size) {
    (void)opaque, (void)data, (void)size;
    return MUTANTS_PER_ENTRY;
}

size_t afl_custom_fuzz(void *opaque, unsigned char *data, size_t size, unsigned char **out,
                       unsigned char *other, size_t other_size, size_t capacity) {
    state *s = opaque;
    *out = s->mutant;
    return assay_mutate_or_generate(s->context, data, size, other_size ? other : NULL, other_size,
                                    s->mutant, ASSAY_MIN(capacity, sizeof s->mutant),
                                    assay_random(&s->random), &s->generator);
}

void afl_custom_deinit(void *opaque) {
    state *s = opaque;
    assay_context_destroy(s->context);
    free(s);
}
