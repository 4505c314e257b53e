/* Finds a built-in pass, and reads the number after its flag. */
#include <assay/unstable/pass.h>
#include <stdlib.h>

const assay_pass *assay_find_pass(const char *name) {
    for (unsigned i = 0; i < assay_pass_count; i++)
        if (assay_passes[i]->name[0] == name[0] && strcmp(assay_passes[i]->name, name) == 0)
            return assay_passes[i];
    return NULL;
}

const uint32_t *assay_parse_number(assay_arena *arena, const char *flag, const char *text,
                                   uint32_t least, uint32_t most, uint32_t otherwise) {
    uint32_t *result = ASSAY_NEW(arena, uint32_t);
    *result = otherwise;
    if (!text) return result;
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || number < least || number > most)
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--%s takes a number from %u to %u, as in --%s=4", flag, least, most, flag);
    *result = (uint32_t)number;
    return result;
}
