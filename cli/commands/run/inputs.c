/* The inputs that the command line gives a module. */
#include "run.h"
#include <stdlib.h>

enum { MOST_GROUPS = 65535 };

static assay_input_style fill_style(const cli_args *args) {
    static const char *const styles[] = {
        [ASSAY_STYLE_ZERO] = "zero",   [ASSAY_STYLE_TAME] = "tame", [ASSAY_STYLE_SIGNED] = "signed",
        [ASSAY_STYLE_EXACT] = "exact", [ASSAY_STYLE_TINY] = "tiny", [ASSAY_STYLE_EDGES] = "edges",
        [ASSAY_STYLE_WILD] = "wild"};
    const char *name = cli_value(args, "--fill");
    if (!name) return ASSAY_STYLE_TAME;
    for (unsigned i = 0; i < ASSAY_COUNT(styles); i++)
        if (styles[i] && !strcmp(name, styles[i])) return (assay_input_style)i;
    cli_usage_error(args, "--fill takes zero, tame, signed, exact, tiny, edges or wild, not '%s'",
                    name);
}

/* Of several set-ups, the first. */
static void read_file(assay_inputs *inputs, const char *path) {
    cli_setups setups = cli_read_setups(inputs->arena, path);
    for (uint32_t i = 0; setups.count && i < setups.items->pin_count; i++) {
        assay_input pin = setups.items->pins[i];
        assay_inputs_set(inputs, pin.place, pin.type, pin.bits);
    }
}

static void set_groups(const cli_args *args, assay_inputs *inputs, const char *text) {
    for (unsigned axis = 0;; axis++) {
        char *end;
        unsigned long count = strtoul(text, &end, 10);
        if (!count || count > MOST_GROUPS || (*end && (*end != ',' || axis == 2)))
            cli_usage_error(args, "--groups takes up to three numbers from 1 to %d, as in 4,2",
                            MOST_GROUPS);
        assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_GROUPS_X + axis),
                         ASSAY_WORD_UINT, (uint32_t)count);
        if (!*end) return;
        text = end + 1;
    }
}

assay_inputs *run_inputs(const run_session *s) {
    const cli_args *args = s->args;
    assay_inputs *inputs = assay_inputs_create(
        s->arena, cli_number(args, "--seed", 0, 0, UINT64_MAX), fill_style(args));
    assay_strings files = cli_values(args, "--inputs"), texts = cli_values(args, "--input");
    assay_foreach (const char *, path, &files) read_file(inputs, *path);
    assay_foreach (const char *, text, &texts) cli_set_values(inputs, *text);
    if (cli_has(args, "--groups")) set_groups(args, inputs, cli_value(args, "--groups"));
    uint32_t subgroup_size =
        s->driver ? assay_driver_subgroup_size(s->driver) : s->interpreter.subgroup_size;
    if (subgroup_size)
        assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_SUBGROUP_SIZE),
                         ASSAY_WORD_UINT, subgroup_size);
    return s->driver ? assay_inputs_for_device(s->arena, inputs) : inputs;
}
