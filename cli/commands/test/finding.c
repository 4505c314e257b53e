/* Replays a finding's folder, and promotes it to a file test. */
#include "test.h"
#include <assay/internal/device.h>
#include <assay/unstable/finding_folder.h>
#include <stdlib.h>

typedef struct replay {
    cli_job *job;
    assay_saved_finding saved;
    assay_plan plan;
    const assay_binary *given_output;
    assay_check_result result;
} replay;

static const char *file_of(const cli_job *job, const char *name) {
    return assay_path_in(job->arena, job->path, name);
}

static void use_stored_passes(void *argument) {
    replay *r = argument;
    assay_arena *arena = r->job->arena;
    assay_strings flags = r->saved.flags;
    assay_foreach (const char *, flag, &r->plan.flags) assay_push(arena, &flags, *flag);
    assay_plan_set_flags(arena, &r->plan, flags.items, flags.count);
    r->plan.with = r->saved.with;
}

static void make_plan(replay *r) {
    cli_job *job = r->job;
    const test_setup *setup = job->user;
    assay_judge_options given = setup->plan.judge, *judge = &r->plan.judge;
    r->plan = setup->plan;
    *judge = r->saved.judge;
    if (cli_has(job->args, "--seed")) judge->seed = given.seed;
    if (given.effort) judge->effort = given.effort;
    if (given.pin_count) judge->pins = given.pins, judge->pin_count = given.pin_count;
    judge->robust |= given.robust;
    if (!r->plan.timeout) r->plan.timeout = r->saved.timeout;
    if (setup->overrides) return;
    if (r->saved.is_driver) r->plan.device = assay_device_create(job->arena, r->saved.device);
    assay_strings with = r->saved.with;
    if (with.count) test_allow_command(job, assay_join_words(job->arena, with.items, with.count));

    assay_context *context = job->arena->context;
    assay_status status = assay_try(context, use_stored_passes, r);
    if (status != ASSAY_OK)
        assay_fail(context, status, "%s: field 'passes': %s (a plugin's pass needs its --load)",
                   file_of(job, "finding.json"), assay_context_error(context));
    if (!r->saved.is_pair) return;
    r->saved.module =
        cli_load_valid(job->arena, job->args, &r->plan, file_of(job, "before.spvasm"));
    r->given_output = cli_load_valid(job->arena, job->args, &r->plan, file_of(job, "after.spvasm"));
}

static void check(void *argument) {
    replay *r = argument;
    r->result = test_check(r->job, &r->plan, r->saved.module, r->given_output);
    if (r->plan.device) assay_device_stop(r->plan.device);
    assay_blame(r->job->arena, &r->plan, &r->result);
}

static void set_expectation(cli_job *job, bool finding) {
    const char *path = file_of(job, "finding.json");
    assay_text text = cli_read(job->arena, path);
    json_t *root = json_loads(text.items + strcspn(text.items, "{"), 0, NULL);
    json_object_set_new(root, "expect", json_string(finding ? "finding" : "fixed"));
    char *dumped = json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    if (!dumped) assay_fail(job->arena->context, ASSAY_BAD_INPUT, "%s: cannot update it", path);
    const char *updated = assay_format(job->arena, "%s\n", dumped);
    free(dumped);
    cli_write(job->arena, path, updated, strlen(updated));
    test_say(job, "updated: %s", finding ? "the finding is now expected" : "it is fixed");
}

/* A line end in a stored string must not start a line of its own. */
static void add_comment(assay_arena *arena, assay_text *text, const char *label,
                        const char *value) {
    if (strpbrk(value, "\r\n"))
        assay_fail(arena->context, ASSAY_BAD_INPUT, "a file test cannot hold this: %s", value);
    assay_text_printf(arena, text, "; %s%s\n", label, value);
}

static assay_text as_file_test(const replay *r) {
    assay_arena *arena = r->job->arena;
    const assay_plan *plan = &r->plan;
    assay_text text = {0};
    add_comment(arena, &text, "Found as ", r->saved.signature);
    add_comment(arena, &text,
                "passes: ", assay_join_words(arena, plan->flags.items, plan->flags.count));
    if (plan->with.count)
        add_comment(arena, &text,
                    "with: ", assay_join_words(arena, plan->with.items, plan->with.count));
    if (plan->judge.robust) add_comment(arena, &text, "robust: ", "true");
    if (r->result.finding) add_comment(arena, &text, "expect: ", "finding");
    for (uint32_t i = 0; i < r->saved.judge.pin_count; i++)
        add_comment(arena, &text, "input: ", assay_pin_text(arena, &r->saved.judge.pins[i]));
    assay_text_printf(arena, &text, "%s", assay_disassemble(arena, r->saved.module, 0).items);
    return text;
}

static void promote(const replay *r, const char *corpus) {
    cli_job *job = r->job;
    assay_arena *arena = job->arena;
    if (r->given_output || r->plan.device)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "%s: %s has no passes; name some to promote it",
                   job->path, r->given_output ? "a pair" : "a driver");
    char *folder = realpath(job->path, assay_alloc(arena, 1 << 16));
    const char *path =
        assay_format(arena, "%s/%s.spvasm", corpus, folder ? strrchr(folder, '/') + 1 : "finding");
    assay_text text = as_file_test(r);
    if (assay_path_exists(path) && strcmp(cli_read(arena, path).items, text.items) != 0)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "%s: another test has that name", path);
    assay_folder_create(arena, corpus);
    cli_write(arena, path, text.items, text.count);
    test_say(job, "promoted to %s%s", path,
             r->result.finding ? ", which expects the finding until it is fixed" : "");
}

int test_finding(cli_job *job) {
    replay r = {job, assay_finding_load(job->arena, job->path)};
    make_plan(&r);
    cli_about(job->arena->context, file_of(job, "before.spvasm"), check, &r);
    cli_add_result(job, &r.result);
    if (r.result.verdict == ASSAY_INCONCLUSIVE) {
        test_say(job, "inconclusive: %s", r.result.reason);
        return CLI_INCONCLUSIVE;
    }
    if (cli_has(job->args, "--promote")) {
        promote(&r, cli_value(job->args, "--promote"));
        return CLI_OK;
    }
    bool found = r.result.finding,
         expected = r.saved.is_expected && !cli_has(job->args, "--git-bisect");
    if (found == expected) return CLI_OK;
    if (cli_has(job->args, "--update")) {
        set_expectation(job, found);
        return CLI_OK;
    }
    test_say(job, "%s",
             found ? assay_finding_text(job->arena, r.result.finding)
                   : "the expected finding is gone; --update records that");
    return CLI_FINDING;
}
