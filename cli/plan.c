/* Turns the options of the checking commands into a plan. */
#include "cli.h"
#include <assay/internal/prove.h>
#include <assay/unstable/plugin.h>
#include <dlfcn.h>

const cli_option cli_judge_options[] = {
    {"--prove", NULL, "also use Z3; what is neither proved nor a finding is inconclusive"},
    {"--no-proofs", NULL, "judge by runs alone"},
    {"--seed", "N", "try other inputs; the same seed gives the same verdict"},
    {"--effort", "N", "try N times as many inputs"},
    {"--input", "PLACE=VALUE", "pin an input, as in 'buffer(set=0,binding=1,offset=4)=-3'"},
    {"--robust", NULL, "judge accesses out of range as a robust device makes them"},
    {"--min-coverage", "PERCENT", "inconclusive if a smaller share of the blocks was judged"},
    {"--save-inputs", NULL, "write the set-ups that worked to NAME.inputs, unless that exists"},
    {NULL},
};

const cli_option cli_optimizer_options[] = {
    {"--with", "'CMD {in} {out}'", "check another optimizer; it runs without a shell"},
    {"--load", "FILE.so", "make the passes of a plugin flags"},
    {"--timeout", "SECONDS", "when a pass or command counts as hung (default: 30)"},
    {"--bisect-limit", "N", "make only the first N rewrites"},
    {NULL},
};

static void load_plugin(const cli_args *args, assay_plan *plan, const char *path) {
    /* Without a slash, dlopen would search the system's libraries instead. */
    void *library =
        dlopen(strchr(path, '/') ? path : assay_format(args->arena, "./%s", path), RTLD_NOW);
    if (!library) cli_usage_error(args, "cannot load %s", dlerror());
    const assay_plugin *plugin = dlsym(library, "assay_this_plugin");
    if (!plugin) cli_usage_error(args, "%s: its source lacks ASSAY_PLUGIN(&my_pass);", path);
    if (plugin->layout != ASSAY_PLUGIN_LAYOUT)
        cli_usage_error(args, "%s: built against another Assay's headers; build it again", path);
    for (size_t i = 0; i < ASSAY_COUNT(plugin->passes) && plugin->passes[i]; i++) {
        const assay_pass *pass = plugin->passes[i];
        if (!pass->name || !pass->run_on_function == !pass->run_on_module)
            cli_usage_error(args, "%s: a pass needs a name, and run_on_function or run_on_module",
                            path);
        assay_push(args->arena, &plan->extra_passes, pass);
    }
}

static assay_judge_options judge_options(const cli_args *args) {
    assay_strings texts = cli_values(args, "--input");
    assay_input *pins = ASSAY_NEW_ARRAY(args->arena, assay_input, texts.count);
    for (uint32_t i = 0; i < texts.count; i++)
        pins[i] = assay_pin_parse(args->arena, texts.items[i]);
    return (assay_judge_options){
        .seed = cli_number(args, "--seed", 0, 0, UINT64_MAX),
        .effort = (uint32_t)cli_number(args, "--effort", 0, 1, ASSAY_MOST_EFFORT),
        .robust = cli_has(args, "--robust"),
        .min_coverage = (uint32_t)cli_number(args, "--min-coverage", 0, 0, 100),
        .pins = pins,
        .pin_count = texts.count};
}

static assay_proofs proofs_of(const cli_args *args) {
    if (!cli_has(args, "--prove"))
        return cli_has(args, "--no-proofs") ? ASSAY_PROOFS_NONE : ASSAY_PROOFS_WHERE_EASY;
    if (cli_has(args, "--no-proofs"))
        cli_usage_error(args, "give --prove or --no-proofs, not both");
    const char *missing = assay_solver_missing();
    if (missing) cli_usage_error(args, "%s", missing);
    return ASSAY_PROOFS_REQUIRED;
}

assay_plan cli_plan(const cli_args *args, const char *default_flag) {
    assay_arena *arena = args->arena;
    assay_plan plan = {
        .judge = judge_options(args),
        .timeout = (uint32_t)cli_number(args, "--timeout", 0, 1, ASSAY_LONGEST_TIMEOUT),
        .limits_rewrites = cli_has(args, "--bisect-limit"),
        .rewrite_limit = cli_number(args, "--bisect-limit", UINT64_MAX, 0, UINT64_MAX),
        .keeps_steps = cli_has(args, "--html"),
        .proofs = proofs_of(args),
        .searches_if_proved = cli_has(args, "--save-inputs")};
    assay_strings plugins = cli_values(args, "--load");
    assay_foreach (const char *, path, &plugins) load_plugin(args, &plan, *path);

    assay_strings flags = args->pass_flags;
    assay_plan_set_flags(arena, &plan, flags.items, flags.count);
    if (cli_has(args, "--with")) {
        assay_plan_set_command(arena, &plan, cli_value(args, "--with"));
        if (plan.limits_rewrites) cli_usage_error(args, "--bisect-limit needs Assay's own passes");
        assay_foreach (const char *, flag, &flags)
            if (strncmp(*flag, "-O", 2) == 0)
                cli_usage_error(args, "with --with, %s belongs inside the command", *flag);
    } else if (default_flag && !plan.pipeline->steps.count) {
        assay_push(arena, &plan.flags, default_flag);
        assay_plan_set_flags(arena, &plan, plan.flags.items, plan.flags.count);
    }
    return plan;
}
