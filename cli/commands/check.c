#include "cli.h"
#include <assay/internal/subject.h>
#include <stdio.h>

static int check_file(cli_job *job) {
    assay_plan own = *(const assay_plan *)job->user, *plan = &own;
    cli_add_setups(job->arena, plan, job->path);
    assay_check_result result =
        cli_check(job->arena, plan, job->path, cli_load_any(job->arena, job->args, job->path));
    assay_named_passes all = assay_plan_named_passes(job->arena, plan);
    json_t *fired = json_object();
    assay_foreach (const assay_named_pass, named, &all)
        json_object_set_new(fired, named->name, json_boolean(assay_has_fired(named, &result)));
    json_object_set_new(job->json, "fired", fired);
    return cli_conclude(job, plan, &result);
}

/* Tells of each named pass that changed no module. */
static bool all_fired(const cli_args *args, const assay_plan *plan, const json_t *results) {
    assay_named_passes all = assay_plan_named_passes(args->arena, plan);
    bool is_every_one = true;
    assay_foreach (const assay_named_pass, named, &all) {
        bool has_fired = false;
        for (size_t i = 0; i < json_array_size(results); i++)
            has_fired |= json_is_true(
                json_object_get(json_object_get(json_array_get(results, i), "fired"), named->name));
        if (!has_fired)
            cli_printf(stderr, "%s: inconclusive: %s changed no module, so it was not tested\n",
                       args->program, named->name);
        is_every_one &= has_fired;
    }
    return is_every_one;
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
    if (cli_has(args, "--require-fired") && !all_fired(args, &plan, batch.results) &&
        !cli_has(args, "--allow-inconclusive"))
        batch.status = cli_worse(batch.status, CLI_INCONCLUSIVE);
    cli_report_batch(args, batch);
    return batch.status;
}

static const cli_option options[] = {
    {"--out", "DIR", "reduce each finding, and save it under DIR/findings"},
    {"--require-fired", NULL, "inconclusive if a pass that is named changes no module"},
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
