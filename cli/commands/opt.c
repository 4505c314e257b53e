#include "cli.h"
#include <stdio.h>

/* Prints all but a clean result. Returns CLI_OK if the output is to be written. */
static int check(const cli_args *args, const assay_plan *plan, const char *path,
                 const assay_binary *input, const assay_binary **output) {
    assay_guard_install();
    assay_check_result result = cli_check(args->arena, plan, path, input);
    *output = result.output;
    if (!result.finding && cli_has(args, "--save-inputs"))
        cli_save_setups(args->arena, &result.overall, path);
    if (result.verdict == ASSAY_REFINES) return CLI_OK;
    cli_job job = {args, NULL, path, args->arena};
    int status = cli_conclude(&job, plan, &result);
    if (status == CLI_INCONCLUSIVE && !cli_has(args, "--strict")) status = CLI_OK;
    cli_printf(stderr, "assay: %s%s", status == CLI_OK ? "warning: " : "", job.out.items);
    return status;
}

static int run(const cli_args *args) {
    assay_arena *arena = args->arena;
    assay_plan plan = cli_plan(args, NULL);
    bool checks = cli_has(args, "--check") || cli_has(args, "--strict");
    if (plan.with.count && !checks) cli_usage_error(args, "--with needs --check");
    bool prints = plan.pipeline->print_all || plan.pipeline->time_report;
    if (prints && plan.limits_rewrites)
        cli_usage_error(args, "--bisect-limit excludes --print-all and --time-report");
    const char *target = cli_required(args, "-o");
    const char *path = args->operands.count ? args->operands.items[0] : "-";
    const assay_binary *input = cli_load_any(arena, args, path), *output = NULL;
    if (checks) cli_add_setups(arena, &plan, path);
    int status = checks ? check(args, &plan, path, input, &output) : CLI_OK;
    if (status != CLI_OK) return status;
    if (!output || prints) {
        assay_words words = cli_optimize(arena, plan.pipeline, path, input, plan.rewrite_limit);
        if (!output) cli_write_module(arena, target, words.items, words.count);
    }
    if (output) cli_write_module(arena, target, output->words, output->word_count);
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write; text if it ends in .spvasm"},
    {"--check", NULL, "check as `assay check` does; a finding writes nothing"},
    {"--strict", NULL, "--check, and an inconclusive result writes nothing either"},
    {NULL},
};

const cli_command cli_command_opt = {
    .name = "opt",
    .usage = "[PASSES] [IN] -o OUT",
    .summary = "Optimize a module",
    .details = "With no PASSES, none is run. With no IN, standard input is read.",
    .options = {options, cli_optimizer_options, cli_judge_options},
    .takes_passes = true,
    .operands = 1,
    .operand_is_optional = true,
    .run = run,
};
