/* The campaign's folder: its lock, its state, and the findings that are already there or known. */
#include "internal.h"
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/json.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_KNOWN_DEPTH = 8 };

#define FAIL(arena, ...) assay_fail((arena)->context, ASSAY_BAD_INPUT, __VA_ARGS__)

const char *campaign_path(assay_arena *arena, const campaign *c, const char *name) {
    return assay_format(arena, "%s/%s", c->options->folder, name);
}

const char *campaign_entry(assay_arena *arena, const campaign *c, const char *kind,
                           const char *signature) {
    return assay_format(arena, "%s/%s/%s", c->options->folder, kind, signature);
}

static void add_known(campaign *c, const char *folder, uint32_t depth) {
    assay_arena *arena = c->arena;
    if (assay_is_finding_folder(arena, folder)) {
        /* Reduction may have changed the stored signature from that which named the folder. */
        const char *slash = strrchr(folder, '/');
        campaign_signature(arena, c, slash ? slash + 1 : folder)->is_known = true;
        campaign_signature(arena, c, assay_finding_load(arena, folder).signature)->is_known = true;
        if (!assay_signature_is_current(arena, folder)) assay_push(arena, &c->known, folder);
        return;
    }
    assay_strings names =
        depth < MAX_KNOWN_DEPTH ? assay_folder_list(arena, folder) : (assay_strings){0};
    for (uint32_t i = 0; i < names.count; i++)
        add_known(c, assay_format(arena, "%s/%s", folder, names.items[i]), depth + 1);
}

static void lock(campaign *c) {
    const char *path = campaign_path(c->arena, c, "lock");
    c->lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (c->lock_file < 0) FAIL(c->arena, "%s: %s", path, strerror(errno));
    if (fcntl(c->lock_file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) != 0)
        FAIL(c->arena, "%s: another campaign is running in this folder", c->options->folder);
}

/* Returns what is wrong, or NULL. */
static const char *unpack_state(assay_arena *arena, json_t *root, campaign_state *state) {
    json_error_t error;
    int format, shard, shards;
    if (json_unpack_ex(root, &error, 0, "{si}", "format", &format) != 0)
        return assay_format(arena, "format: %s", error.text);
    if (format != ASSAY_CAMPAIGN_FORMAT)
        return assay_format(arena, "has format %d, and this release reads format %d", format,
                            ASSAY_CAMPAIGN_FORMAT);
    const char *seed;
    double seconds;
    json_int_t next, counted, runs, valid, conclusive, instructions;
    json_t *rewrites, *coverage, *item;
    if (json_unpack_ex(root, &error, 0, "{sssisisIsIsFsIsIsIsIsoso}", "seed", &seed, "shard",
                       &shard, "shards", &shards, "next", &next, "counted", &counted, "seconds",
                       &seconds, "runs", &runs, "valid", &valid, "conclusive", &conclusive,
                       "instructions", &instructions, "rewrites", &rewrites, "coverage",
                       &coverage) != 0)
        return assay_format(arena, "%s", error.text);
    if (shard < 1 || shard > shards) return "shard: must be from 1 to shards";
    *state = (campaign_state){
        strtoull(seed, NULL, 10),
        (uint64_t)next,
        (uint64_t)counted,
        (uint32_t)shard - 1,
        (uint32_t)shards,
        {seconds, (uint64_t)runs, (uint64_t)valid, (uint64_t)conclusive, (uint64_t)instructions}};
    size_t i;
    json_array_foreach (rewrites, i, item) {
        if (!json_is_string(item)) return "rewrites: must be strings";
        assay_push(arena, &state->status.rewrites,
                   assay_format(arena, "%s", json_string_value(item)));
    }
    json_array_foreach (coverage, i, item) {
        int count;
        if (json_unpack_ex(item, &error, 0, "{sFsi}", "seconds", &seconds, "count", &count) != 0)
            return assay_format(arena, "coverage: %s", error.text);
        assay_push(arena, &state->status.coverage,
                   (assay_coverage_point){seconds, (uint32_t)count});
    }
    const char *name;
    json_object_foreach(json_object_get(root, "fired"), name, item) assay_push(
        arena, &state->status.firings,
        (assay_firing){assay_format(arena, "%s", name), (uint64_t)json_integer_value(item)});
    const char *survey_of, *survey;
    if (json_unpack(root, "{s{sIssss}}", "survey", "start", &next, "of", &survey_of, "runs",
                    &survey) == 0 &&
        strlen(survey) <= 2 * (size_t)SURVEY_RUNS) {
        state->survey_start = (uint64_t)next;
        state->survey_of = assay_format(arena, "%s", survey_of);
        state->survey = assay_format(arena, "%s", survey);
    }
    return NULL;
}

bool campaign_read_state(assay_arena *arena, const char *folder, campaign_state *state) {
    const char *path = assay_format(arena, "%s/campaign.json", folder);
    if (!assay_path_exists(path)) return false;
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    if (!root) FAIL(arena, "%s: line %d: %s", path, error.line, error.text);
    const char *fault = unpack_state(arena, root, state);
    json_decref(root);
    if (fault) FAIL(arena, "%s: %s", path, fault);
    return true;
}

void campaign_add_totals(campaign *c, const assay_campaign_status *status) {
    c->earlier.seconds += status->seconds;
    c->board->runs += status->runs;
    c->board->valid += status->valid;
    c->board->conclusive += status->conclusive;
    c->board->instructions += status->instructions;
    assay_foreach (const char *const, name, &status->rewrites)
        board_find(c->board->rewrites, *name);
    assay_foreach (const assay_firing, firing, &status->firings)
        for (uint32_t i = 0; i < c->named.count; i++)
            if (strcmp(firing->name, c->named.items[i].name) == 0)
                c->board->firings[i] += firing->modules;
}

/* A survey holds for one subject and one choice of modules. */
static const char *survey_subject(assay_arena *arena, const campaign *c) {
    assay_gen_options generator = campaign_generator(c);
    uint64_t hash = assay_hash_bytes(c->options->seeds.count, &generator, sizeof generator);
    assay_foreach (const assay_named_pass, named, &c->named)
        hash = assay_hash_bytes(hash, named->name, strlen(named->name));
    return assay_format(arena, "%s %016llx", assay_version(), (unsigned long long)hash);
}

static void resume_survey(campaign *c, const campaign_state *state) {
    c->survey_start = state->next;
    if (!state->survey || state->survey_start > state->next ||
        strcmp(state->survey_of, survey_subject(c->arena, c)) != 0)
        return;
    c->survey_start = state->survey_start;
    for (size_t i = 0; i < strlen(state->survey) / 2; i++)
        c->board->survey[i] =
            (uint8_t)strtoul((char[]){state->survey[2 * i], state->survey[2 * i + 1], 0}, NULL, 16);
}

static json_t *survey_json(assay_arena *arena, const campaign *c) {
    assay_text runs = {0};
    for (uint32_t i = 0; i < SURVEY_RUNS; i++)
        assay_text_printf(arena, &runs, "%02x", (unsigned)c->board->survey[i]);
    while (runs.count && strcmp(runs.items + runs.count - 2, "00") == 0)
        runs.items[runs.count -= 2] = 0;
    return json_pack("{sIssss}", "start", (json_int_t)c->survey_start, "of",
                     survey_subject(arena, c), "runs", runs.items);
}

static void resume(campaign *c) {
    const assay_campaign *options = c->options;
    campaign_state state = {.shards = 1};
    campaign_read_state(c->arena, options->folder, &state);
    c->seed = options->has_seed ? options->seed : state.seed;
    c->shard = options->shards ? options->shard : state.shard;
    c->shards = options->shards ? options->shards : state.shards;
    if (options->merged.count) {
        campaign_merge(c);
        return;
    }
    if (c->seed == state.seed && c->shard == state.shard && c->shards == state.shards) {
        c->board->next = state.next;
        c->counted = state.counted;
        resume_survey(c, &state);
    }
    c->earlier.coverage = state.status.coverage;
    campaign_add_totals(c, &state.status);
}

void campaign_open(campaign *c) {
    assay_arena *arena = c->arena;
    for (uint32_t i = 0; i < c->options->known.count; i++) {
        const char *folder = c->options->known.items[i];
        struct stat info;
        if (stat(folder, &info) != 0) FAIL(arena, "%s: %s", folder, strerror(errno));
    }
    c->named = assay_plan_named_passes(arena, &c->options->plan);
    c->named.count = ASSAY_MIN(c->named.count, MOST_FIRINGS);
    if (!c->options->merged.count) c->command = assay_command_split(arena, &c->options->plan);
    static const char *const parts[] = {"findings", "unreduced", "fixed", "inbox"};
    for (size_t i = 0; i < ASSAY_COUNT(parts); i++)
        assay_folder_create(arena, campaign_path(arena, c, parts[i]));
    lock(c);
    /* An engine's target is no fork of this process, so it needs a file. That is written in full,
     * so that a disk that fills later cannot fault the mapping. */
    bool needs_file = c->options->engine != ASSAY_BUILT_IN;
    const char *board = needs_file ? campaign_path(arena, c, "board") : "/dev/zero";
    if (needs_file)
        assay_file_replace(arena, board, ASSAY_NEW(arena, assay_board), sizeof(assay_board));
    c->board = board_map(arena, board);
    c->board->has_named_passes = c->named.count;
    assay_foreach (const char *, folder, &c->options->known) add_known(c, *folder, 0);
    resume(c);
    if (!c->options->skips_reduction)
        c->unreduced = assay_folder_list(arena, campaign_path(arena, c, "unreduced"));

    assay_strings names = assay_folder_list(arena, campaign_path(arena, c, "findings"));
    for (uint32_t i = 0; i < names.count; i++) {
        board_name *name = campaign_signature(arena, c, names.items[i]);
        name->first_run = 1;
        name->is_fixed = assay_path_exists(campaign_entry(arena, c, "fixed", names.items[i]));
        assay_push(arena, &c->stored, campaign_entry(arena, c, "findings", names.items[i]));
    }
    if (c->options->merged.count) c->known.count = c->stored.count = 0;
}

void campaign_close(campaign *c) {
    munmap(c->board, sizeof *c->board);
    unlink(campaign_path(c->arena, c, "board"));
    close(c->lock_file);
}

/* A later start begins at the first run that is not done with, and so meets again any finding that
 * could not be written. */
static uint64_t first_unfinished_run(const campaign *c) {
    uint64_t first = ASSAY_MIN((uint64_t)c->board->next, c->end);
    for (uint32_t i = 0; i < ASSAY_MAX_WORKERS; i++) {
        uint64_t run = c->board->slots[i].run;
        if (run && run - 1 < first) first = run - 1;
    }
    return first;
}

void campaign_save(assay_arena *arena, const campaign *c, const assay_campaign_status *status) {
    uint64_t counted = ASSAY_MAX(ASSAY_MIN((uint64_t)c->board->next, c->end), c->counted);
    json_t *coverage = json_array();
    assay_foreach (const assay_coverage_point, point, &status->coverage)
        json_array_append_new(
            coverage, json_pack("{sfsi}", "seconds", point->seconds, "count", (int)point->count));
    json_t *state = json_pack(
        "{sisssisisIsIsfsIsIsIsIsoso}", "format", ASSAY_CAMPAIGN_FORMAT, "seed",
        assay_format(arena, "%llu", (unsigned long long)c->seed), "shard", (int)c->shard + 1,
        "shards", (int)c->shards, "next", (json_int_t)first_unfinished_run(c), "counted",
        (json_int_t)counted, "seconds", status->seconds, "runs", (json_int_t)status->runs, "valid",
        (json_int_t)status->valid, "conclusive", (json_int_t)status->conclusive, "instructions",
        (json_int_t)status->instructions, "rewrites", assay_json_strings(status->rewrites),
        "coverage", coverage);
    json_t *fired = json_object();
    assay_foreach (const assay_firing, firing, &status->firings)
        json_object_set_new(fired, firing->name, json_integer((json_int_t)firing->modules));
    json_object_set_new(state, "fired", fired);
    json_object_set_new(state, "survey", survey_json(arena, c));
    size_t flags = JSON_INDENT(1) | JSON_REAL_PRECISION(9),
           size = json_dumpb(state, NULL, 0, flags);
    char *text = assay_alloc(arena, size + 1);
    json_dumpb(state, text, size, flags);
    json_decref(state);
    text[size] = '\n';
    assay_file_replace(arena, campaign_path(arena, c, "campaign.json"), text, size + 1);
}
