/* Succeeds if -O makes the module smaller. */
#include <assay/optimize.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static uint32_t words[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    size_t count = file ? fread(words, sizeof *words, 1 << 16, file) : 0;
    if (file) fclose(file);
    assay_context *context = assay_context_create(NULL);
    assay_output *output = NULL;
    if (!context) return 1;
    if (assay_optimize(context, words, count, (const char *[]){"-O", NULL}, NULL, &output))
        fprintf(stderr, "%s\n", assay_context_error(context));
    int is_smaller = output && output->word_count < count;
    assay_context_destroy(context);
    return !is_smaller;
}
