#include "cli.h"
#include <stdio.h>

static int check_file(cli_job *job) {
    assay_plan own = *(const assay_plan *)job->user, *plan = &own;
    cli_add_setups(job->arena, plan, job->path);
    assay_check_result result =
        cli_check(job->arena, plan, job->path, cli_load_any(job->arena, job->args, job->path));
    return cli_conclude(job, plan, &result);
}

static int run(const cli_args *args) {
    assay_plan plan = cli_plan(args, "-O");
    if (plan.pipeline->print_all || plan.pipeline->time_report)
        cli_usage_error(args, "--print-all and --time-report belong to `assay opt`; try --html");
    assay_strings paths = cli_find_modules(args);
    cli_prepare_reports(args);
    assay_guard_install();
    cli_batch batch = cli_run_batch(args, paths, check_file, &plan);
    if (paths.count != 1 && !cli_has(args, "--json"))
        printf("%u modules: %u with no difference found, %u with a finding, %u inconclusive, "
               "%u refused\n",
               paths.count, batch.counts[CLI_OK], batch.counts[CLI_FINDING],
               batch.counts[CLI_INCONCLUSIVE], batch.counts[CLI_BAD_INPUT]);
    cli_report_batch(args, batch);
    return batch.status;
}

static const cli_option options[] = {
    {"--out", "DIR", "reduce each finding, and save it under DIR/findings"},
    {"--shard", "K/N", "take every Nth module, from the Kth on"},
    {NULL},
};

const cli_command cli_command_check = {
    .name = "check",
    .usage = "[PASSES | --with 'CMD {in} {out}'] PATH...",
    .summary = "Optimize, and after each pass audit the module and run it before and after",
    .details = "PASSES default to -O. A folder is searched for .spv, .spirv and .spvasm files.",
    .options = {cli_optimizer_options, cli_judge_options, options, cli_report_options,
                cli_jobs_option, cli_inconclusive_option},
    .takes_passes = true,
    .operands = CLI_ONE_OR_MORE,
    .run = run,
};
