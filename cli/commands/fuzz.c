#include "generator.h"
#include "test/test.h"
#include <assay/internal/device.h>
#include <assay/internal/signals.h>
#include <assay/unstable/campaign.h>
#include <assay/unstable/generate.h>
#include <assay/unstable/json.h>
#include <assay/unstable/rules.h>
#include <stdio.h>
#include <unistd.h>

enum { LOG_INTERVAL_SECONDS = 30, LONGEST_SECONDS = 366 * 24 * 3600 };

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static uint32_t count_new(const assay_campaign_status *status) {
    uint32_t count = 0;
    assay_foreach (const assay_campaign_finding, finding, &status->findings)
        count += !finding->is_known && !finding->is_fixed;
    return count;
}

static void print_status(FILE *stream, const assay_campaign_status *status) {
    uint32_t fresh = count_new(status);
    fprintf(stream,
            "%.0f s: %llu runs (%.0f/s), %.1f%% valid, %.1f%% conclusive, %u rewrites covered, %u "
            "finding%s",
            status->seconds, (unsigned long long)status->runs,
            (double)status->runs / ASSAY_MAX(status->seconds, 0.01),
            percent(status->valid, status->runs), percent(status->conclusive, status->runs),
            status->rewrites.count, fresh, fresh == 1 ? "" : "s");
    uint32_t fixed = 0;
    assay_foreach (const assay_campaign_finding, finding, &status->findings)
        fixed += finding->is_fixed;
    if (fresh + fixed < status->findings.count)
        fprintf(stream, " and %u known", status->findings.count - fresh - fixed);
    if (fixed) fprintf(stream, " and %u fixed", fixed);
}

static void show_progress(void *user, const assay_campaign_status *status) {
    double *logged = user;
    if (*logged < 0) *logged = status->seconds;
    if (isatty(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
        print_status(stderr, status);
    } else if (status->seconds - *logged >= LOG_INTERVAL_SECONDS) {
        *logged = status->seconds;
        print_status(stderr, status);
        fputc('\n', stderr);
    }
}

static assay_engine engine(const cli_args *args) {
    const char *name = cli_value(args, "--engine");
    if (!name || strcmp(name, "builtin") == 0 || strcmp(name, "built-in") == 0)
        return ASSAY_BUILT_IN;
    if (strcmp(name, "libfuzzer") == 0) return ASSAY_LIBFUZZER;
    if (strcmp(name, "afl") == 0 || strcmp(name, "afl++") == 0) return ASSAY_AFL;
    cli_usage_error(args, "--engine is builtin, libfuzzer or afl, not '%s'", name);
}

/* Where ci/fuzz builds them, as seen from build/bin/assay. */
static const char *programs(const cli_args *args, assay_engine which) {
    if (cli_has(args, "--targets")) return cli_value(args, "--targets");
    const char *folder = which == ASSAY_AFL ? "build-afl/bin" : "build-sanitized/bin";
    char self[4096] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) return folder;
    return assay_format(args->arena, "%.*s/../../%s", (int)(strrchr(self, '/') - self), self,
                        folder);
}

typedef struct seed_plan {
    assay_arena *arena;
    assay_plan *plan;
    assay_strings flags;
} seed_plan;

static void set_flags(void *argument) {
    const seed_plan *own = argument;
    assay_plan_set_flags(own->arena, own->plan, own->flags.items, own->flags.count);
}

static void load_seeds(const cli_args *args, assay_campaign *campaign) {
    cli_args seeds = *args;
    seeds.names.count = seeds.values.count = 0; /* every shard takes all the seeds */
    seeds.operands = cli_values(args, "--seeds");
    if (!seeds.operands.count) return;
    assay_strings paths = cli_find_modules(&seeds);
    for (uint32_t i = 0; i < paths.count; i++) {
        assay_seed seed = {0};
        assay_plan plan = campaign->plan;
        if (cli_has(args, "--random-passes") && strcmp(paths.items[i], "-") != 0 &&
            !test_seed_flags(args->arena, paths.items[i], &seed.flags))
            continue;
        if (seed.flags.count) {
            seed_plan own = {args->arena, &plan, seed.flags};
            cli_about(args->arena->context, paths.items[i], set_flags, &own);
            seed.needs_flags = plan.pipeline->options.before_legalization;
        }
        seed.module = cli_load_valid(args->arena, args, &plan, paths.items[i]);
        assay_push(args->arena, &campaign->seeds, seed);
    }
}

static json_t *finding_json(assay_arena *arena, const assay_campaign_finding *finding) {
    json_t *manifest =
        json_load_file(assay_format(arena, "%s/finding.json", finding->folder), 0, NULL);
    json_t *described = json_incref(json_object_get(manifest, "finding"));
    json_decref(manifest);
    const char *report = assay_format(arena, "%s/report.txt", finding->folder);
    if (access(report, R_OK) == 0)
        json_object_set_new(described, "text",
                            assay_json_string(assay_file_read(arena, report).items));
    return json_pack("{sosisosbsbsbsIso*}", "file", assay_json_string(finding->folder), "status",
                     finding->is_known || finding->is_fixed ? CLI_OK : CLI_FINDING, "signature",
                     assay_json_string(finding->signature), "known", finding->is_known, "fixed",
                     finding->is_fixed, "reduced", finding->is_reduced, "hits",
                     (json_int_t)finding->hits, "finding", described);
}

static assay_strings never_fired(assay_arena *arena, const assay_campaign_status *status) {
    assay_strings names = {0};
    for (uint32_t i = 0; i < assay_rule_count(); i++) {
        bool fired = false;
        assay_foreach (const char *const, name, &status->rewrites)
            fired |= strcmp(*name, assay_rule_name(i)) == 0;
        if (!fired) assay_push(arena, &names, assay_rule_name(i));
    }
    return names;
}

static void report(const cli_args *args, const assay_campaign_status *status, int exit_status,
                   const char *trouble) {
    json_t *results = json_array(), *coverage = json_array(), *fired = json_object();
    assay_foreach (const assay_campaign_finding, finding, &status->findings)
        json_array_append_new(results, finding_json(args->arena, finding));
    assay_foreach (const assay_coverage_point, point, &status->coverage)
        json_array_append_new(
            coverage, json_pack("{sfsi}", "seconds", point->seconds, "count", (int)point->count));
    assay_foreach (const assay_firing, firing, &status->firings)
        json_object_set_new(fired, firing->name, json_integer((json_int_t)firing->modules));
    json_t *document = json_pack(
        "{sssisfsIsIsIsIsosososososo}", "command", "fuzz", "status", exit_status, "seconds",
        status->seconds, "runs", (json_int_t)status->runs, "valid", (json_int_t)status->valid,
        "conclusive", (json_int_t)status->conclusive, "instructions",
        (json_int_t)status->instructions, "rewrites", assay_json_strings(status->rewrites),
        "never_fired", assay_json_strings(never_fired(args->arena, status)), "coverage", coverage,
        "fired", fired, "results", results, "campaign",
        json_pack("{sssi}", "file", "campaign", "status",
                  status->error ? CLI_BAD_INPUT
                  : trouble     ? CLI_INCONCLUSIVE
                                : CLI_OK));
    if (trouble)
        json_object_set_new(json_object_get(document, "campaign"), "message",
                            assay_json_string(trouble));
    cli_report(args, document);
}

static void summarize(const cli_args *args, const assay_campaign_status *status) {
    if (cli_has(args, "--never-fired")) {
        assay_strings idle = never_fired(args->arena, status);
        cli_printf(stdout, "%u of %u rules never fired%s\n", idle.count, assay_rule_count(),
                   idle.count ? ":" : "");
        assay_foreach (const char *, name, &idle) cli_printf(stdout, "  %s\n", *name);
    }
    assay_foreach (const assay_campaign_finding, finding, &status->findings)
        cli_printf(stdout, "%s %s%s\n",
                   finding->is_fixed   ? "fixed  "
                   : finding->is_known ? "known  "
                                       : "finding",
                   finding->folder,
                   finding->is_reduced || finding->is_fixed
                       ? ""
                       : " (not yet reduced; the next start goes on)");
    assay_foreach (const assay_firing, firing, &status->firings)
        cli_printf(stdout, "%s fired on %llu modules\n", firing->name,
                   (unsigned long long)firing->modules);
    print_status(stdout, status);
    putchar('\n');
    if (count_new(status)) printf("Each folder has a report.md; `assay test FOLDER` replays it.\n");
}

/* What keeps the campaign from being evidence, or NULL. */
static const char *trouble_of(const cli_args *args, const assay_campaign_status *status) {
    const char *trouble = status->conclusive ? NULL : "inconclusive: no module could be judged";
    assay_foreach (const assay_firing, firing, &status->firings) {
        if (firing->modules) continue;
        const char *idle =
            assay_format(args->arena, "%s changed no module, so it was not tested", firing->name);
        if (cli_has(args, "--require-fired") && !trouble)
            trouble = assay_format(args->arena, "inconclusive: %s", idle);
        else
            fprintf(stderr, "%s: warning: %s\n", args->program, idle);
    }
    return status->error ? assay_format(args->arena, "stopped early: %s", status->error) : trouble;
}

static assay_plan subject(const cli_args *args) {
    bool is_driver = cli_has(args, "--driver") || cli_has(args, "--device");
    assay_plan plan = cli_plan(args, is_driver || cli_has(args, "--random-passes") ? NULL : "-O");
    if (!is_driver) return plan;
    if (plan.flags.count || plan.with.count || cli_has(args, "--random-passes") ||
        engine(args) != ASSAY_BUILT_IN)
        cli_usage_error(args,
                        "--driver takes the place of PASSES, --with, --random-passes and --engine");
    plan.device = assay_device_create(args->arena, cli_value(args, "--device"));
    assay_device_start(args->arena, plan.device);
    assay_device_stop(plan.device);
    return plan;
}

static int run(const cli_args *args) {
    double logged = -1;
    assay_campaign campaign = {.folder = cli_required(args, "--out"),
                               .plan = subject(args),
                               .engine = engine(args),
                               .has_seed = cli_has(args, "--seed"),
                               .seconds = cli_number(args, "--time", 0, 1, LONGEST_SECONDS),
                               .runs = cli_number(args, "--runs", 0, 1, INT64_MAX),
                               .jobs = ASSAY_MIN(cli_jobs(args), (unsigned)ASSAY_MAX_WORKERS),
                               .generator = cli_generator(args),
                               .stops_at_finding = cli_has(args, "--stop-at-finding"),
                               .skips_reduction = cli_has(args, "--no-reduce"),
                               .progress = show_progress,
                               .user = &logged};
    if (cli_has(args, "--random-passes") && (campaign.plan.flags.count || campaign.plan.with.count))
        cli_usage_error(args, "--random-passes takes the place of PASSES and --with");
    campaign.seed = campaign.plan.judge.seed;
    campaign.plan.judge.seed = 0;
    campaign.plan.keeps_steps = false;
    campaign.plugins = cli_values(args, "--load");
    campaign.programs = programs(args, campaign.engine);
    assay_strings known = cli_values(args, "--known");
    campaign.known = (assay_strings){known.items, known.count};
    assay_strings merged = cli_values(args, "--merge");
    campaign.merged = (assay_strings){merged.items, merged.count};
    if (cli_has(args, "--shard")) {
        campaign.shard = cli_shard_of(args).number - 1;
        campaign.shards = cli_shard_of(args).count;
    }
    cli_prepare_reports(args);
    load_seeds(args, &campaign);

    campaign.interrupted = assay_interrupts_ask_to_stop();
    signal(SIGXFSZ, SIG_IGN);
    assay_campaign_status status = assay_campaign_run(args->arena, &campaign);
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);

    int exit_status = count_new(&status) ? CLI_FINDING : status.error ? CLI_BAD_INPUT : CLI_OK;
    const char *trouble = trouble_of(args, &status);
    if (trouble) fprintf(stderr, "%s: %s\n", args->program, trouble);
    if (trouble && exit_status == CLI_OK && !cli_has(args, "--allow-inconclusive"))
        exit_status = CLI_INCONCLUSIVE;
    if (!cli_has(args, "--json")) summarize(args, &status);
    report(args, &status, exit_status, trouble);
    return exit_status;
}

static const cli_option options[] = {
    {"--out", "DIR", "the campaign's folder; one that exists is resumed"},
    {"--time", "SECONDS", "stop after this long (default: at Ctrl-C)"},
    {"--runs", "N", "stop after this many modules"},
    {"--stop-at-finding", NULL, "stop at the first finding that is not known"},
    {"--no-reduce", NULL, "leave the findings for a later start to reduce"},
    {"--known", "DIR", "findings like those under DIR do not fail the campaign"},
    {"--seeds", "PATH", "also mutate these modules"},
    {"--random-passes", NULL, "give each module its own list of passes and options"},
    {"--driver", NULL, "the subject is a Vulkan driver, judged against the interpreter"},
    {"--device", "NAME", "the same, on the device whose name contains NAME"},
    {"--require-fired", NULL, "inconclusive if a pass that is named changes no module"},
    {"--never-fired", NULL, "list the rules that did not fire"},
    {"--shard", "K/N", "take the Kth of N shares of the modules"},
    {"--merge", "DIR", "run nothing, but gather these campaigns into --out"},
    {"--engine", "NAME", "builtin (the default), libfuzzer or afl"},
    {"--targets", "DIR", "where the engine's build of the targets is"},
    {NULL},
};

const cli_command cli_command_fuzz = {
    .name = "fuzz",
    .usage = "[PASSES | --with 'CMD {in} {out}' | --driver] --time SECONDS --out DIR",
    .summary = "Check an optimizer on random modules, and reduce what is found",
    .details = "PASSES default to -O. Each distinct finding gets a folder under DIR/findings. The\n"
               "folder's findings fail the campaign, those of earlier starts too, unless they are\n"
               "known or no longer show. --seed picks the modules.",
    .options = {options, cli_generator_options, cli_optimizer_options, cli_judge_options,
                cli_report_options, cli_jobs_option, cli_inconclusive_option},
    .takes_passes = true,
    .run = run,
};
