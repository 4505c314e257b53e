/* Files of inputs: a line for each PLACE=VALUE, and a line of dashes between two set-ups. */
#include "cli.h"
#include <assay/internal/files.h>
#include <assay/internal/lines.h>

static bool counts_bytes(assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    return kind == ASSAY_PLACE_BUFFER || kind == ASSAY_PLACE_PUSH || kind == ASSAY_PLACE_ALIASED ||
           kind == ASSAY_PLACE_ADDRESS || kind == ASSAY_PLACE_SHADER_RECORD;
}

void cli_set_values(assay_inputs *inputs, const char *text) {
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

typedef struct reading {
    assay_inputs *inputs;
    cli_setups setups;
} reading;

static void end_setup(reading *r) {
    assay_arena *arena = r->inputs->arena;
    if (!r->inputs->values.count) return;
    assay_push(arena, &r->setups, (assay_setup){r->inputs->values.items, r->inputs->values.count});
    r->inputs = assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO);
}

static void read_line(void *user, const char *line) {
    reading *r = user;
    if (line[strspn(line, "-")])
        cli_set_values(r->inputs, line);
    else
        end_setup(r);
}

cli_setups cli_read_setups(assay_arena *arena, const char *path) {
    assay_text file = cli_read(arena, path);
    reading r = {assay_inputs_create(arena, 0, ASSAY_STYLE_ZERO)};
    assay_visit_lines(arena, cli_file_name(path), file.items, file.count, read_line, &r);
    end_setup(&r);
    return r.setups;
}

/* NULL for standard input. */
static const char *file_beside(assay_arena *arena, const char *module) {
    if (strcmp(module, "-") == 0) return NULL;
    const char *dot = strrchr(module, '.');
    size_t length = dot && !strchr(dot, '/') ? (size_t)(dot - module) : strlen(module);
    return assay_format(arena, "%.*s.inputs", (int)length, module);
}

void cli_add_setups(assay_arena *arena, assay_plan *plan, const char *module) {
    const char *path = file_beside(arena, module);
    if (plan->judge.setup_count || !path || !assay_path_exists(path)) return;
    cli_setups setups = cli_read_setups(arena, path);
    plan->judge.setups = setups.items;
    plan->judge.setup_count = setups.count;
}

static const char *line_of(assay_arena *arena, const assay_input *pin) {
    const char *place = assay_place_text(arena, pin->place);
    if (pin->type == ASSAY_WORD_UINT) return assay_format(arena, "%s = %u", place, pin->bits);
    if (pin->type == ASSAY_WORD_INT)
        return assay_format(arena, "%s = %d", place, (int32_t)pin->bits);
    return assay_pin_text(arena, pin);
}

const char *cli_save_setups(assay_arena *arena, const assay_judgement *judgement,
                            const char *module) {
    const char *path = file_beside(arena, module);
    if (!judgement->setup_count || !path || assay_path_exists(path)) return NULL;
    assay_text text = {0};
    assay_text_printf(arena, &text, "# Set-ups under which this shader was seen to do its work.\n");
    for (uint32_t i = 0; i < judgement->setup_count; i++) {
        if (i) assay_text_printf(arena, &text, "---\n");
        for (uint32_t k = 0; k < judgement->setups[i].pin_count; k++)
            assay_text_printf(arena, &text, "%s\n", line_of(arena, &judgement->setups[i].pins[k]));
    }
    assay_file_replace(arena, path, text.items, text.count);
    return path;
}
