/* --live-outputs=0.xy,2 says that the next stage reads only x and y of location 0, and location 2.
 * It sets the options' `live_output`, which every run of vector-dce heeds, and runs that pass. */
#include "lanes.h"

enum { LOCATION_LIMIT = 1024 }; /* far more than any device has */

static unsigned listed_channels(void *user, uint32_t location) {
    return location < LOCATION_LIMIT ? ((const uint8_t *)user)[location] : 0;
}

/* Returns where the item ends, or NULL. */
static const char *parse_output(const char *at, uint8_t *live) {
    uint32_t location = 0;
    const char *start = at;
    for (; *at >= '0' && *at <= '9' && location < LOCATION_LIMIT; at++)
        location = location * 10 + (uint32_t)(*at - '0');
    if (at == start || location >= LOCATION_LIMIT) return NULL;
    if (*at != '.') {
        live[location] = 0xF;
        return at;
    }
    static const char names[] = "xyzwrgba";
    start = ++at;
    for (const char *name; *at && (name = strchr(names, *at)); at++)
        live[location] |= (uint8_t)(1u << (name - names) % 4);
    return at == start ? NULL : at;
}

static bool parse_outputs(const char *at, uint8_t *live) {
    if (strcmp(at, "none") == 0) return true;
    while ((at = parse_output(at, live)) && *at == ',') at += 1 + strspn(at + 1, " ");
    return at && !*at;
}

static const void *parse(assay_arena *arena, const char *text, assay_options *options) {
    /* A second list adds to the first. */
    uint8_t *live = options->live_output == listed_channels
                        ? options->live_output_user
                        : ASSAY_NEW_ARRAY(arena, uint8_t, LOCATION_LIMIT);
    if (!text || !parse_outputs(text, live))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "--live-outputs takes locations below %d, each with or without channels, or "
                   "'none', not '%s'; for example --live-outputs=0.xy,2",
                   LOCATION_LIMIT, text ? text : "");
    options->live_output = listed_channels;
    options->live_output_user = live;
    return NULL;
}

static void remove_dead_outputs(assay_run *run, assay_func *f) { assay_vector_dce(run, f, false); }

const assay_pass assay_pass_live_outputs = {
    .name = "live-outputs",
    .summary = "Remove all that feeds only outputs which the next stage does not read",
    .needs = ASSAY_CFG,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .flags = ASSAY_PASS_CHANGES_MEANING,
    .parse = parse,
    .example = "0.xy,2",
    .run_on_function = remove_dead_outputs,
};
