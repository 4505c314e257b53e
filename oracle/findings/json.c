#include "findings.h"
#include <assay/internal/labels.h>
#include <assay/internal/printable.h>
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/json.h>
#include <assay/unstable/text.h>
#include <stdio.h>
#include <stdlib.h>

json_t *assay_json_string(const char *text) {
    if (!text) return json_null();
    json_t *string = json_string(text);
    if (string) return string;
    size_t size = 0;
    char *escaped = malloc(strlen(text) * strlen("\\xNN") + 1);
    for (size_t length; escaped && *text; text += length ? length : 1) {
        length = assay_utf8_length(text);
        memcpy(escaped + size, text, length);
        size += length ? length : (size_t)sprintf(escaped + size, "\\x%02x", (uint8_t)*text);
    }
    string = json_stringn(escaped, size);
    free(escaped);
    return string;
}

json_t *assay_json_strings(assay_strings strings) {
    json_t *array = json_array();
    assay_foreach (const char *, string, &strings)
        json_array_append_new(array, assay_json_string(*string));
    return array;
}

static void set_string(json_t *object, const char *key, const char *text) {
    if (text && *text) json_object_set_new(object, key, assay_json_string(text));
}

static void set_number(json_t *object, const char *key, uint64_t number) {
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *excerpt_json(const char *inst, const char *value) {
    json_t *object = json_object();
    set_string(object, "instruction", inst);
    set_string(object, "value", value);
    return object;
}

static json_t *side_json(assay_arena *arena, const assay_binary *binary, const assay_side *side) {
    const char *inst = NULL;
    if (side->inst)
        inst = assay_raw_text(arena, binary, side->inst, assay_friendly_names(arena, binary));
    return excerpt_json(inst, side->text);
}

static void add_difference(assay_arena *arena, json_t *object, const assay_finding *finding) {
    const assay_difference *difference = &finding->difference;
    set_string(object, "entry", difference->entry);
    if (assay_kind_of_place(difference->place) != ASSAY_PLACE_NONE)
        set_string(object, "place", assay_place_text(arena, difference->place));
    json_object_set_new(object, "before", side_json(arena, finding->before, &difference->before));
    json_object_set_new(object, "after", side_json(arena, finding->after, &difference->after));
    json_t *inputs = json_array();
    for (uint32_t i = 0; i < difference->input_count; i++)
        json_array_append_new(inputs, json_string(assay_pin_text(arena, &difference->inputs[i])));
    json_object_set_new(object, "inputs", inputs);
}

json_t *assay_finding_json(assay_arena *arena, const assay_finding *finding) {
    json_t *object = json_object();
    set_string(object, "kind", assay_finding_name(finding));
    set_string(object, "signature", assay_finding_signature(arena, finding));
    set_string(object, "message", finding->message);
    set_string(object, "detail", finding->detail);
    set_string(object, "pass", finding->pass);
    if (finding->pass) set_number(object, "step", finding->step);
    set_string(object, "rewrite", finding->rewrite);
    if (finding->rewrite) set_number(object, "bisect_limit", finding->rewrite_number);
    if (finding->with.count) json_object_set_new(object, "with", assay_json_strings(finding->with));
    set_string(object, "source", finding->source);
    if (finding->kind == ASSAY_FINDING_DIFFERENCE) add_difference(arena, object, finding);
    const assay_excerpt *first = &finding->first_value;
    if (first->before)
        json_object_set_new(object, "first_value",
                            json_pack("{soso}", "before",
                                      excerpt_json(first->before, first->before_value), "after",
                                      excerpt_json(first->after, first->after_value)));
    if (finding->was_proved) json_object_set_new(object, "was_proved", json_true());
    set_string(object, "text", assay_finding_text(arena, finding));
    return object;
}

static const char *verdict_name(assay_verdict verdict) {
    return verdict == ASSAY_REFINES   ? "refines"
           : verdict == ASSAY_DIFFERS ? "differs"
                                      : "inconclusive";
}

/* The module that the result's `overall` judgement ran as BEFORE. */
static const assay_binary *covered_module(const assay_check_result *result) {
    return result->finding ? result->finding->before : result->input;
}

static json_t *labels_json(assay_arena *arena, const assay_binary *binary, const char *const *names,
                           const assay_id *labels, uint32_t count) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(array,
                              assay_json_string(assay_label_text(arena, binary, names, labels[i])));
    return array;
}

static json_t *coverage_json(assay_arena *arena, const assay_check_result *result) {
    const assay_judgement *j = &result->overall;
    const char *const *names = j->unreached_count || j->unjudged_count
                                   ? assay_friendly_names(arena, covered_module(result))
                                   : NULL;
    json_t *blocks = json_pack(
        "{siso}", "count", (int)j->block_count, "unreached",
        labels_json(arena, covered_module(result), names, j->unreached, j->unreached_count));
    if (!j->is_traced) return blocks;
    set_number(blocks, "judged", j->block_count - j->unjudged_count);
    json_object_set_new(
        blocks, "unjudged",
        labels_json(arena, covered_module(result), names, j->unjudged, j->unjudged_count));
    return blocks;
}

void assay_json_add_warnings(json_t *object, const assay_warnings *warnings) {
    if (!warnings->count) return;
    json_t *array = json_array();
    assay_foreach (assay_warning, warning, warnings)
        json_array_append_new(array, json_pack("{ssso}", "rule", warning->rule, "text",
                                               assay_json_string(warning->text)));
    json_object_set_new(object, "warnings", array);
}

json_t *assay_check_result_json(assay_arena *arena, const assay_check_result *result) {
    json_t *object = json_object(), *steps = json_array();
    set_string(object, "verdict", verdict_name(result->verdict));
    set_string(object, "reason", result->reason);
    json_object_set_new(object, "proved", json_boolean(result->proved));
    json_object_set_new(object, "as_reals", json_boolean(result->as_reals));
    set_string(object, "proof", assay_proof_text(arena, result));
    set_number(object, "instructions_before", result->input->inst_count);
    if (result->output) set_number(object, "instructions_after", result->output->inst_count);
    if (!result->finding || result->finding->kind == ASSAY_FINDING_DIFFERENCE) {
        const assay_run_counts *runs = &result->overall.runs;
        json_object_set_new(object, "runs",
                            json_pack("{sisisisisisi}", "judged", runs->judged, "undefined",
                                      runs->undefined, "raced", runs->raced, "out_of_fuel",
                                      runs->out_of_fuel, "skipped", runs->skipped, "unsupported",
                                      runs->unsupported));
        json_object_set_new(object, "blocks", coverage_json(arena, result));
    }
    assay_foreach (assay_checked_step, step, &result->steps)
        json_array_append_new(
            steps, json_pack("{sosisssisisbsb}", "pass", assay_json_string(step->pass), "step",
                             step->number, "verdict", verdict_name(step->verdict), "instructions",
                             step->instructions, "words", step->words, "proved", step->proved,
                             "as_reals", step->as_reals));
    json_object_set_new(object, "steps", steps);
    assay_json_add_warnings(object, &result->warnings);
    if (result->finding)
        json_object_set_new(object, "finding", assay_finding_json(arena, result->finding));
    return object;
}
