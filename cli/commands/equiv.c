#include "cli.h"

static int compare(cli_job *job) {
    assay_plan own = *(const assay_plan *)job->user, *plan = &own;
    cli_add_setups(job->arena, plan, job->args->operands.items[0]);
    cli_add_setups(job->arena, plan, job->path);
    const assay_binary *before =
        cli_load_valid(job->arena, job->args, plan, job->args->operands.items[0]);
    const assay_binary *after = cli_load_valid(job->arena, job->args, plan, job->path);
    assay_check_result result = assay_check_pair(job->arena, plan, before, after);
    return cli_conclude(job, plan, &result);
}

static int run(const cli_args *args) {
    assay_plan plan = cli_plan(args, NULL);
    cli_prepare_reports(args);
    cli_batch batch =
        cli_run_batch(args, (assay_strings){args->operands.items + 1, 1}, compare, &plan);
    cli_report_batch(args, batch);
    return batch.status;
}

static const cli_option options[] = {
    {"--out", "DIR", "save a finding under DIR/findings"},
    {NULL},
};

const cli_command cli_command_equiv = {
    .name = "equiv",
    .usage = "[PASSES] BEFORE AFTER",
    .summary = "Test whether AFTER does only what BEFORE was allowed to do",
    .details = "No pass is run. PASSES only say what the optimizer promised or changed on purpose, "
               "as\n--exact-floats, --preserve-bindings and --freeze-spec-const do.",
    .options = {cli_judge_options, options, cli_report_options, cli_inconclusive_option},
    .takes_passes = true,
    .operands = 2,
    .run = run,
};
