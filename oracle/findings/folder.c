/* Saves and loads finding folders. */
#include "driver/child.h"
#include "findings.h"
#include <assay/internal/files.h>
#include <assay/internal/lines.h>
#include <assay/internal/subject.h>
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/json.h>
#include <assay/unstable/text.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

enum { SIGNATURE_VERSION = 2 };

bool assay_is_finding_folder(assay_arena *arena, const char *folder) {
    return assay_path_exists(assay_path_in(arena, folder, "finding.json"));
}

typedef struct saving {
    assay_arena *arena;
    const char *folder, *draft;
    const assay_plan *plan;
    const assay_check_result *result;
    const char *version; /* of the subject, or NULL */
} saving;

static void save_text(const saving *s, const char *name, const char *text) {
    if (text)
        assay_file_write(s->arena, assay_path_in(s->arena, s->draft, name), text, strlen(text));
}

static void save_module(const saving *s, const char *name, const assay_binary *binary) {
    if (binary) save_text(s, name, assay_disassemble(s->arena, binary, 0).items);
}

/* A file of flags will not be there on another machine. */
static assay_strings standalone_flags(const saving *s) {
    assay_foreach (const char *, flag, &s->plan->flags)
        if (strncmp(*flag, "-Oconfig", strlen("-Oconfig")) == 0)
            return assay_flags_of_steps(s->arena, s->plan, s->result);
    return s->plan->flags;
}

static const char *manifest(const saving *s) {
    const assay_plan *plan = s->plan;
    const assay_finding *finding = s->result->finding;
    const char *seed = assay_format(s->arena, "%" PRIu64, plan->judge.seed);
    json_t *described = assay_finding_json(s->arena, finding);
    json_object_del(described, "text");
    json_t *root =
        json_pack("{si s{sssssi} ss so so ss si sb si ss so}", "format", ASSAY_FINDING_FORMAT,
                  "versions", "assay", assay_version(), "grammar", ASSAY_GRAMMAR_VERSION,
                  "texel_function", ASSAY_TEXEL_FUNCTION_VERSION, "subject",
                  s->result->is_pair ? "pair"
                  : finding->device  ? "driver"
                                     : "optimizer",
                  "passes", assay_json_strings(standalone_flags(s)), "with",
                  assay_json_strings(finding->with), "seed", seed, "effort",
                  ASSAY_MAX(plan->judge.effort, 1), "robust", plan->judge.robust, "timeout",
                  assay_plan_timeout(plan), "expect", "fixed", "finding", described);
    if (finding->device) json_object_set_new(root, "device", assay_json_string(plan->device->name));
    json_t *versions = json_object_get(root, "versions");
    json_object_set_new(versions, "signature", json_integer(SIGNATURE_VERSION));
    if (s->version) json_object_set_new(versions, "subject", assay_json_string(s->version));
    if (finding->with.count && finding->flag)
        json_object_set_new(described, "flag", assay_json_string(finding->flag));
    size_t size = json_dumpb(root, NULL, 0, JSON_INDENT(2));
    char *text = assay_alloc_zeroed(s->arena, size + 2);
    text[json_dumpb(root, text, size, JSON_INDENT(2))] = '\n';
    json_decref(root);
    return text;
}

static void fill_draft(void *argument) {
    const saving *s = argument;
    const assay_finding *finding = s->result->finding;
    save_module(s, "before.spvasm", s->result->input);
    save_module(s, "after.spvasm", finding->after);
    if (finding->before != s->result->input) save_module(s, "before-step.spvasm", finding->before);
    save_text(s, "report.txt", assay_finding_text(s->arena, finding));
    save_text(s, "report.md", assay_finding_markdown(s->arena, s->plan, s->result, s->version));
    if (finding->device) {
        save_text(s, "test.amber", assay_device_script(s->arena, s->plan, finding));
    } else {
        save_text(s, "before.amber", assay_finding_amber(s->arena, finding, finding->before));
        save_text(s, "after.amber", assay_finding_amber(s->arena, finding, finding->after));
    }
    save_text(s, "finding.json", manifest(s));

    if (assay_is_finding_folder(s->arena, s->folder)) assay_folder_remove(s->folder);
    if (rename(s->draft, s->folder) != 0)
        assay_fail(s->arena->context, ASSAY_BAD_INPUT, "%s: cannot save the finding: %s", s->folder,
                   strerror(errno));
}

static const char *subject_version(assay_arena *arena, const assay_check_result *result) {
    if (result->finding->device) return result->finding->device;
    if (result->finding->with.count) return assay_command_version(arena, result->finding->with);
    return result->is_pair ? NULL : assay_format(arena, "Assay %s", assay_version());
}

void assay_finding_save(assay_arena *arena, const char *folder, const assay_plan *plan,
                        const assay_check_result *result) {
    int length = (int)strlen(folder);
    while (length > 1 && folder[length - 1] == '/') length--;
    int name = length;
    while (name && folder[name - 1] != '/') name--;
    if (name) assay_folder_create(arena, assay_format(arena, "%.*s", name, folder));
    /* Hidden, so that nothing mistakes it for a finding if we are killed. */
    saving s = {arena, folder, NULL, plan, result, subject_version(arena, result)};
    for (unsigned attempt = 0; !s.draft || mkdir(s.draft, 0777) != 0; attempt++) {
        if (s.draft && errno != EEXIST)
            assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: cannot save the finding: %s", folder,
                       strerror(errno));
        s.draft = assay_format(arena, "%.*s.draft-%u", name, folder, attempt);
    }
    assay_status status = assay_try(arena->context, fill_draft, &s);
    if (status == ASSAY_OK) return;
    assay_folder_remove(s.draft);
    assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
}

typedef struct loading {
    assay_arena *arena;
    json_t *root;
    const char *field; /* the one being read */
    assay_text module_text;
    assay_saved_finding saved;
} loading;

static _Noreturn void must_be(const loading *l, const char *what) {
    assay_fail(l->arena->context, ASSAY_BAD_INPUT, "must be %s", what);
}

/* "finding.kind" is a field of a field. */
static json_t *field(loading *l, const char *name) {
    l->field = name;
    const char *dot = strchr(name, '.');
    if (!dot) return json_object_get(l->root, name);
    return json_object_get(json_object_getn(l->root, name, (size_t)(dot - name)), dot + 1);
}

static const char *text_of(const loading *l, const json_t *value) {
    if (!json_is_string(value)) must_be(l, "a string");
    return assay_format(l->arena, "%s", json_string_value(value));
}

static uint32_t number_field(loading *l, const char *name, uint32_t most) {
    json_t *value = field(l, name);
    if (!json_is_integer(value) || json_integer_value(value) < 1 ||
        json_integer_value(value) > most)
        must_be(l, assay_format(l->arena, "a whole number from 1 to %u", most));
    return (uint32_t)json_integer_value(value);
}

static assay_strings list_field(loading *l, const char *name) {
    json_t *array = field(l, name);
    assay_strings strings = {0};
    for (size_t i = 0; !json_is_array(array) || i < json_array_size(array); i++) {
        if (!json_is_string(json_array_get(array, i))) must_be(l, "a list of strings");
        assay_push(l->arena, &strings, text_of(l, json_array_get(array, i)));
    }
    return strings;
}

/* True for the second of two words. */
static bool choice_field(loading *l, const char *name, const char *first, const char *second) {
    const char *text = text_of(l, field(l, name));
    if (strcmp(text, first) != 0 && strcmp(text, second) != 0)
        must_be(l, assay_format(l->arena, "\"%s\" or \"%s\"", first, second));
    return strcmp(text, second) == 0;
}

static void read_version(loading *l, const char *name, uint32_t newest) {
    uint32_t version = number_field(l, name, INT32_MAX);
    if (version > newest)
        assay_fail(l->arena->context, ASSAY_BAD_INPUT,
                   "version %u needs a newer Assay; this one reads up to %u", version, newest);
}

static void read_judge_options(loading *l, assay_judge_options *judge) {
    const char *seed = text_of(l, field(l, "seed"));
    if (!assay_number_parse((assay_number_format){.width = 64}, seed, strlen(seed), &judge->seed))
        must_be(l, "a whole number in a string");
    judge->effort = number_field(l, "effort", ASSAY_MOST_EFFORT);
    if (!json_is_boolean(field(l, "robust"))) must_be(l, "true or false");
    judge->robust = json_is_true(field(l, "robust"));
    if (!field(l, "finding.inputs")) return;
    assay_strings inputs = list_field(l, "finding.inputs");
    assay_input *pins = ASSAY_NEW_ARRAY(l->arena, assay_input, inputs.count);
    for (uint32_t i = 0; i < inputs.count; i++)
        pins[i] = assay_pin_parse(l->arena, inputs.items[i]);
    judge->pins = pins;
    judge->pin_count = inputs.count;
    judge->replays = inputs.count;
}

static void read_manifest(void *argument) {
    loading *l = argument;
    assay_saved_finding *saved = &l->saved;
    read_version(l, "format", ASSAY_FINDING_FORMAT);
    read_version(l, "versions.texel_function", ASSAY_TEXEL_FUNCTION_VERSION);
    saved->is_driver = strcmp(text_of(l, field(l, "subject")), "driver") == 0;
    if (saved->is_driver && json_is_string(field(l, "device")))
        saved->device = text_of(l, field(l, "device"));
    saved->is_pair = !saved->is_driver && choice_field(l, "subject", "optimizer", "pair");
    saved->is_expected = choice_field(l, "expect", "fixed", "finding");
    saved->flags = list_field(l, "passes");
    saved->with = list_field(l, "with");
    assay_plan checked;
    if (saved->with.count)
        assay_plan_set_command(l->arena, &checked,
                               assay_join_words(l->arena, saved->with.items, saved->with.count));
    saved->timeout = number_field(l, "timeout", ASSAY_LONGEST_TIMEOUT);
    saved->kind = text_of(l, field(l, "finding.kind"));
    saved->signature = text_of(l, field(l, "finding.signature"));
    if (field(l, "finding.pass")) saved->pass = text_of(l, field(l, "finding.pass"));
    read_judge_options(l, &saved->judge);
}

static void read_module(void *argument) {
    loading *l = argument;
    l->saved.module = assay_binary_load(l->arena, l->module_text.items, l->module_text.count, NULL);
}

assay_saved_finding assay_finding_load(assay_arena *arena, const char *folder) {
    assay_context *context = arena->context;
    const char *path = assay_path_in(arena, folder, "finding.json");
    assay_text text = assay_file_read(arena, path);
    assay_span json = assay_text_decode(arena, text.items, text.count);
    json_error_t error;
    loading l = {arena, json_loadb(json.text, json.length, JSON_REJECT_DUPLICATES, &error)};
    if (!l.root)
        assay_fail(context, ASSAY_BAD_INPUT, "%s: line %d: %s", path, error.line, error.text);
    assay_status status = assay_try(context, read_manifest, &l);
    json_decref(l.root);
    if (status != ASSAY_OK)
        assay_fail(context, status, "%s: field '%s': %s", path, l.field,
                   assay_context_error(context));

    path = assay_path_in(arena, folder, "before.spvasm");
    l.module_text = assay_file_read(arena, path);
    status = assay_try(context, read_module, &l);
    if (status != ASSAY_OK)
        assay_fail(context, status, "%s: %s", path, assay_context_error(context));
    return l.saved;
}

bool assay_signature_is_current(assay_arena *arena, const char *folder) {
    json_t *root = json_load_file(assay_path_in(arena, folder, "finding.json"), 0, NULL);
    json_int_t version =
        json_integer_value(json_object_get(json_object_get(root, "versions"), "signature"));
    json_decref(root);
    return version == SIGNATURE_VERSION;
}
