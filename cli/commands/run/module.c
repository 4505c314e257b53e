/* Runs one entry point, and shows what it read and wrote. */
#include "run.h"
#include <assay/unstable/verify.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *run_value_text(assay_arena *arena, const assay_value *words, uint32_t count,
                           uint32_t *taken) {
    uint8_t type = words->type;
    bool is_wide = (type == ASSAY_WORD_LONG_LOW || type == ASSAY_WORD_DOUBLE_LOW ||
                    type == ASSAY_WORD_ADDRESS_LOW) &&
                   count > 1 && words[1].type == type + 1 &&
                   words[1].place.space == words->place.space;
    *taken = 1 + is_wide;
    if (words->undefined == 0xF || (is_wide && (words->undefined || words[1].undefined)))
        return "undefined";
    if (!is_wide)
        return assay_format(arena, words->undefined ? "%s, partly undefined" : "%s",
                            assay_word_text(arena, type, words->bits));
    uint64_t bits = assay_pair(words[1].bits, words->bits);
    double real;
    memcpy(&real, &bits, sizeof real);
    if (type == ASSAY_WORD_DOUBLE_LOW)
        return assay_format(arena, "%.17g (0x%016" PRIx64 ")", real, bits);
    return assay_format(arena, "%" PRId64 " (0x%016" PRIx64 ")", (int64_t)bits, bits);
}

static void show_values(run_session *s, const char *title, const assay_value *values,
                        uint32_t count) {
    json_t *list = s->json ? json_array() : NULL;
    if (s->json)
        json_object_set_new(s->json, title, list);
    else
        cli_printf(stdout, "%s%s\n", title, count ? "" : ": none");
    for (uint32_t i = 0, taken = 1; i < count; i += taken) {
        assay_mark mark = assay_arena_mark(s->arena);
        const assay_value *value = &values[i];
        const char *place = assay_place_text(s->arena, value->place);
        const char *text = run_value_text(s->arena, value, s->json ? 1 : count - i, &taken);
        if (value->type == ASSAY_WORD_UINT &&
            assay_kind_of_place(value->place) == ASSAY_PLACE_EVENT &&
            !(value->place.index & 0xFFFFFF))
            text = assay_opcode_name(value->bits);
        if (s->json)
            json_array_append_new(list,
                                  json_pack("{sssssIsb}", "place", place, "value", text, "bits",
                                            (json_int_t)value->bits, "defined", !value->undefined));
        else
            cli_printf(stdout, "  %s = %s\n", place, text);
        assay_arena_rewind(s->arena, mark);
    }
}

static int compare_places(const void *left, const void *right) {
    assay_place a = ((const assay_value *)left)->place, b = ((const assay_value *)right)->place;
    if (a.space != b.space) return a.space < b.space ? -1 : 1;
    return (a.index > b.index) - (a.index < b.index);
}

static void show_inputs(run_session *s, const assay_inputs *inputs) {
    assay_value *values = ASSAY_NEW_ARRAY(s->arena, assay_value, inputs->values.count);
    uint32_t count = 0;
    assay_foreach (assay_input, input, &inputs->values)
        values[count++] = (assay_value){input->place, input->bits, .type = input->type};
    qsort(values, count, sizeof *values, compare_places);
    show_values(s, "inputs", values, count);
}

static const char *entry_label(assay_arena *arena, const assay_program_entry *entry) {
    const char *model = entry->model == ASSAY_MODEL_FUNCTION
                            ? "function"
                            : assay_name_of(ASSAY_KIND_ExecutionModel, entry->model);
    return assay_format(arena, "%s:%s", entry->name, model);
}

static uint32_t choose_entry(run_session *s, const assay_program *program) {
    const char *wanted = cli_value(s->args, "--entry");
    uint32_t chosen = 0, matches = 0;
    assay_text all = {0};
    for (uint32_t i = 0; i < assay_program_entry_count(program); i++) {
        const assay_program_entry *entry = assay_program_entry_at(program, i);
        const char *label = entry_label(s->arena, entry);
        assay_text_printf(s->arena, &all, " %s", label);
        if (wanted && strcmp(wanted, entry->name) != 0 && strcmp(wanted, label) != 0) continue;
        chosen = i;
        matches++;
    }
    if (!all.count) cli_usage_error(s->args, "it has no entry point and exports no function");
    if (matches != 1) cli_usage_error(s->args, "give --entry one of:%s", all.items);
    return chosen;
}

void run_module(void *session) {
    run_session *s = session;
    const assay_binary *binary =
        assay_binary_load(s->arena, s->file.items, s->file.count, &s->args->text);
    assay_module_load_verified(s->arena, binary, s->driver ? 0 : ASSAY_VERIFY_BEFORE_LEGALIZATION);
    const assay_interpreter *options = &s->interpreter;
    s->interpreter.running = binary;
    assay_program *program = assay_program_decode(s->arena, binary, options->hooks);
    assay_request request = {choose_entry(s, program), run_inputs(s), .fuel = options->fuel,
                             .robust = options->robust, .lenient = options->lenient};
    const assay_program_entry *entry = assay_program_entry_at(program, request.entry);
    if (s->driver && entry->model != SpvExecutionModelGLCompute)
        cli_usage_error(s->args, "--driver runs only compute shaders");

    assay_outcome outcome = assay_program_run(program, s->arena, &request);
    show_inputs(s, request.inputs);
    if (outcome.status != ASSAY_RUN_DONE) {
        run_inconclusive(s, assay_outcome_fault(s->arena, binary, &outcome));
        return;
    }
    show_values(s, "outputs", outcome.values, outcome.value_count);
    if (s->json) assay_json_add_warnings(s->json, &outcome.warnings);
    for (uint32_t i = 0; !s->json && i < outcome.warnings.count; i++)
        cli_printf(stdout, "warning: %s\n", outcome.warnings.items[i].text);
    if (s->json)
        json_object_update_new(s->json,
                               json_pack("{sosI}", "entry", assay_json_string(entry->name),
                                         "instructions", (json_int_t)outcome.instructions));
    else
        cli_printf(stdout, "%s: ran %" PRIu64 " instructions\n", cli_shown_name(s->arena, s->path),
                   outcome.instructions);
    if (s->driver) run_compare_with_device(s, entry->name, request.inputs, &outcome);
}
