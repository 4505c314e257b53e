#include "cli.h"
#include <assay/internal/environment.h>
#include <stdio.h>

typedef struct audit {
    cli_job *job;
    const assay_binary *binary;
} audit;

static void verify_module(void *argument) {
    audit *a = argument;
    unsigned flags = 0;
    if (cli_has(a->job->args, "--before-hlsl-legalization"))
        flags |= ASSAY_VERIFY_BEFORE_LEGALIZATION;
    assay_arena *arena = a->job->arena;
    assay_module *m = assay_module_load(arena, a->binary);
    const assay_binary *input = a->job->user;
    assay_options options = {.target_version = a->job->args->text.version};
    const assay_violation *violation =
        input ? assay_verify_against(arena, m, flags, 0,
                                     assay_baseline_create(arena, input, &options))
              : assay_verify(arena, m, flags, 0);
    if (!violation) return;
    json_object_set_new(a->job->json, "invariant", json_string(violation->invariant));
    assay_fail(arena->context, ASSAY_BAD_INPUT, "%s", assay_violation_text(arena, m, violation));
}

static int verify_file(cli_job *job) {
    audit a = {job, cli_load(job->arena, job->args, job->path)};
    cli_about(job->arena->context, job->path, verify_module, &a);
    return CLI_OK;
}

static int run(const cli_args *args) {
    assay_strings paths = cli_find_modules(args);
    const assay_binary *input = NULL;
    if (cli_has(args, "--against")) {
        assay_pipeline pipeline = {.options.before_legalization =
                                       cli_has(args, "--before-hlsl-legalization")};
        assay_plan plan = {.pipeline = &pipeline};
        input = cli_load_valid(args->arena, args, &plan, cli_value(args, "--against"));
    }
    cli_batch batch = cli_run_batch(args, paths, verify_file, (void *)input);
    if (cli_has(args, "--json")) {
        cli_print_json(json_pack("{sssiso}", "command", "verify", "status", batch.status, "results",
                                 batch.results));
    } else {
        printf("%u of %u modules hold the invariants\n", batch.counts[CLI_OK], paths.count);
        json_decref(batch.results);
    }
    return batch.status;
}

static const cli_option options[] = {
    {"--before-hlsl-legalization", NULL, "accept what an HLSL compiler emits before legalization"},
    {"--against", "INPUT", "also demand each rule of SPIR-V and Vulkan that INPUT obeys"},
    {NULL},
};

const cli_command cli_command_verify = {
    .name = "verify",
    .usage = "PATH...",
    .summary = "Audit the invariants of modules",
    .details = "A module that breaks one is bad input, and gives exit status 2.",
    .options = {options, cli_json_option, cli_jobs_option},
    .operands = CLI_ONE_OR_MORE,
    .run = run,
};
