/* Succeeds if the oracle finds no difference after any pass of -O. */
#include <assay/check.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static uint32_t words[1 << 16];
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    size_t count = file ? fread(words, sizeof *words, 1 << 16, file) : 0;
    if (file) fclose(file);
    assay_context *context = assay_context_create(NULL);
    assay_conclusion conclusion = ASSAY_CONCLUSION_INCONCLUSIVE;
    if (!context) return 1;
    if (assay_check_passes(context, words, count, (const char *[]){"-O", NULL}, NULL, &conclusion))
        fprintf(stderr, "%s\n", assay_context_error(context));
    assay_context_destroy(context);
    return conclusion != ASSAY_CONCLUSION_REFINES;
}
