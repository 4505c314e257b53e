/* The inputs that the command line gives a module. */
#include "run.h"
#include <assay/internal/lines.h>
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

static bool counts_bytes(assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    return kind == ASSAY_PLACE_BUFFER || kind == ASSAY_PLACE_PUSH || kind == ASSAY_PLACE_ALIASED ||
           kind == ASSAY_PLACE_ADDRESS || kind == ASSAY_PLACE_SHADER_RECORD;
}

/* PLACE=A,B,C fills the place and the words after it. */
static void set_values(assay_inputs *inputs, const char *text) {
    assay_arena *arena = inputs->arena;
    const char *close = strchr(text, ')'), *equals = close ? strchr(close, '=') : NULL;
    int start = equals ? (int)(equals + 1 - text) : 0;
    const char *value = text + start;
    for (uint64_t i = 0;; i++) {
        int length = (int)(equals ? strcspn(value, ",") : strlen(value));
        assay_input input =
            assay_pin_parse(arena, assay_format(arena, "%.*s%.*s", start, text, length, value));
        input.place.index += i * (counts_bytes(input.place) ? 4 : 1);
        assay_inputs_set(inputs, input.place, input.type, input.bits);
        if (!value[length]) return;
        value += length + 1;
    }
}

static void set_line(void *inputs, const char *line) { set_values(inputs, line); }

static void read_file(assay_inputs *inputs, const char *path) {
    assay_text file = cli_read(inputs->arena, path);
    assay_visit_lines(inputs->arena, cli_file_name(path), file.items, file.count, set_line, inputs);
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
    assay_foreach (const char *, text, &texts) set_values(inputs, *text);
    if (cli_has(args, "--groups")) set_groups(args, inputs, cli_value(args, "--groups"));
    uint32_t subgroup_size =
        s->driver ? assay_driver_subgroup_size(s->driver) : s->interpreter.subgroup_size;
    if (subgroup_size)
        assay_inputs_set(inputs, assay_dispatch_place(ASSAY_DISPATCH_SUBGROUP_SIZE),
                         ASSAY_WORD_UINT, subgroup_size);
    return s->driver ? assay_inputs_for_device(s->arena, inputs) : inputs;
}
