#include "test/test.h"
#include <assay/unstable/finding_folder.h>
#include <stdio.h>

enum { GIT_BISECT_SKIP = 125 };

void test_say(cli_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = assay_vformat(job->arena, format, arguments);
    va_end(arguments);
    assay_text_printf(job->arena, &job->out, "%s: %s%s", cli_shown_name(job->arena, job->path),
                      text, cli_ends_with(text, "\n") ? "" : "\n");
}

assay_check_result test_check(cli_job *job, assay_plan *plan, const assay_binary *input,
                              const assay_binary *given_output) {
    for (;; plan->judge.pin_count = 0) {
        assay_check_result result = given_output
                                        ? assay_check_pair(job->arena, plan, input, given_output)
                                        : assay_check(job->arena, plan, input);
        if (result.finding || !plan->judge.pin_count) return result;
    }
}

static int replay(cli_job *job) {
    int status =
        assay_is_finding_folder(job->arena, job->path) ? test_finding(job) : test_file(job);
    if (job->out.count)
        json_object_set_new(job->json, "message", assay_json_string(job->out.items));
    return status;
}

typedef struct session {
    const cli_args *args;
    int status;
} session;

static void run_tests(void *argument) {
    session *s = argument;
    const cli_args *args = s->args;
    test_setup setup = {cli_plan(args, NULL)};
    setup.overrides = setup.plan.with.count || setup.plan.pipeline->steps.count;
    assay_strings paths = cli_find_tests(args);
    assay_guard_install();
    cli_prepare_reports(args);
    setup.answers = json_object();
    cli_batch batch = cli_run_batch(args, paths, replay, &setup);
    json_decref(setup.answers);
    if (!cli_has(args, "--json"))
        cli_printf(stdout, "%u test%s: %u passed, %u failed, %u inconclusive, %u refused\n",
                   paths.count, paths.count == 1 ? "" : "s", batch.counts[CLI_OK],
                   batch.counts[CLI_FINDING], batch.counts[CLI_INCONCLUSIVE],
                   batch.counts[CLI_BAD_INPUT]);
    cli_report_batch(args, batch);
    s->status = batch.status;
}

static int run(const cli_args *args) {
    session s = {args, CLI_BAD_INPUT};
    if (!cli_has(args, "--git-bisect")) {
        run_tests(&s);
        return s.status;
    }
    /* Git would take any other failure, such as a flag that this commit lacks, for a bad commit. */
    if (assay_try(args->arena->context, run_tests, &s) != ASSAY_OK)
        cli_printf(stderr, "assay: %s\n", assay_context_error(args->arena->context));
    return s.status > CLI_FINDING ? GIT_BISECT_SKIP : s.status;
}

static const cli_option options[] = {
    {"--update", NULL, "rewrite the expectations that fail"},
    {"--promote", "DIR", "copy each finding into DIR as a file test"},
    {"--no-commands", NULL, "refuse a test that stores a command to run"},
    {"--run-commands", NULL, "run such commands without asking, on a terminal too"},
    {"--git-bisect", NULL, "exit with 0 if good, 1 if bad, 125 if it cannot be judged"},
    {NULL},
};

const cli_command cli_command_test = {
    .name = "test",
    .usage = "[PASSES | --with 'CMD {in} {out}'] PATH...",
    .summary = "Replay findings and file tests",
    .details = "Each brings its own passes or command; those given here take their place.\n"
               "A file test is assembly with comment lines:\n"
               "  ; passes: FLAGS           default -O\n"
               "  ; run: %f(1, 2) == 3      of the input and of the output\n"
               "  ; check: TEXT             in the output's listing, in this order\n"
               "  ; check-not: TEXT         nowhere in it\n"
               "  ; expect: finding         a fault not yet fixed; or: inconclusive\n"
               "  ; error: TEXT             the module or the flags are refused so\n"
               "  ; needs: NAME             skip if the grammar lacks the opcode or capability\n"
               "  ; with: CMD, ; input: PLACE=VALUE, ; robust: true     as those options",
    .options = {options, cli_optimizer_options, cli_judge_options, cli_report_options,
                cli_jobs_option, cli_inconclusive_option},
    .takes_passes = true,
    .operands = CLI_ONE_OR_MORE,
    .run = run,
};
