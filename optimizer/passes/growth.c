#include "passes/growth.h"

/* Under twice the input, to leave room for what is not counted: labels, constants and tuning. */
enum { MOST_PERCENT_OF_INPUT = 170 };

const char assay_within_budget[] = "budget";

const void *assay_parse_budget(assay_arena *arena, const char *flag, const char *text) {
    if (text && strcmp(text, assay_within_budget) != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "--%s takes no value but '%s'", flag,
                   assay_within_budget);
    return text ? assay_within_budget : NULL;
}

int64_t assay_room_to_grow(const assay_module *m) {
    int64_t room = m->loaded_code_size * MOST_PERCENT_OF_INPUT / 100 - m->code_size;
    return ASSAY_MAX(room, 0);
}
