/* Times -O in process, from bytes to bytes: throughput ROUNDS FILE...
 * Prints the instructions in the files and the seconds that the fastest round took. */
#include <assay/unstable/pipeline.h>
#include <assay/unstable/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct bench {
    assay_context *context;
    int rounds;
    char **paths;
} bench;

typedef ASSAY_VEC(assay_text) files;

static assay_text read_file(assay_arena *arena, const char *path) {
    assay_text bytes = {0};
    FILE *file = fopen(path, "rb");
    if (!file) assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: cannot be opened", path);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        assay_text_append(arena, &bytes, block, size);
    fclose(file);
    return bytes;
}

static void run(void *argument) {
    const bench *b = argument;
    assay_arena *arena = assay_arena_create(b->context);
    files inputs = {0};
    for (char **path = b->paths; *path; path++) assay_push(arena, &inputs, read_file(arena, *path));
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    assay_pipeline_add_optimization(pipeline);
    clock_t fastest = 0;
    unsigned long instructions = 0;
    for (int round = 0; round < b->rounds; round++) {
        clock_t start = clock();
        instructions = 0;
        assay_foreach (assay_text, input, &inputs) {
            assay_arena *work = assay_arena_create(b->context);
            const assay_binary *binary = assay_binary_load(work, input->items, input->count, NULL);
            assay_pipeline_optimize(work, pipeline, binary, NULL);
            instructions += binary->inst_count;
            assay_arena_destroy(work);
        }
        clock_t taken = clock() - start;
        if (round == 0 || taken < fastest) fastest = taken;
    }
    printf("%lu %f\n", instructions, (double)fastest / CLOCKS_PER_SEC);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: throughput ROUNDS FILE...\n", stderr);
        return 2;
    }
    bench b = {assay_context_create(NULL), (int)strtol(argv[1], NULL, 10), argv + 2};
    if (!b.context) return 2;
    assay_status status = assay_try(b.context, run, &b);
    if (status) fprintf(stderr, "throughput: %s\n", assay_context_error(b.context));
    assay_context_destroy(b.context);
    return status ? 2 : 0;
}
