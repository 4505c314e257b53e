#include "run/run.h"
#include <assay/unstable/amber.h>
#include <stdio.h>

static const uint64_t default_fuel = 1000000000;

void run_inconclusive(run_session *s, const char *why) {
    s->status = cli_worse(s->status, CLI_INCONCLUSIVE);
    if (s->json)
        json_object_set_new(s->json, "reason", assay_json_string(why));
    else
        cli_printf(stdout, "%s: inconclusive: %s\n", cli_shown_name(s->arena, s->path), why);
}

const char *run_instruction_text(run_session *s, assay_arena *arena, const assay_raw_inst *inst) {
    if (s->named != s->interpreter.running) {
        s->named = s->interpreter.running;
        s->names = assay_friendly_names(s->arena, s->named);
    }
    return assay_raw_text(arena, s->named, inst, s->names);
}

static void trace(void *session, const assay_raw_inst *inst, uint32_t invocation,
                  const assay_value *words, uint32_t word_count) {
    run_session *s = session;
    if (cli_has(s->args, "--invocation") &&
        invocation != cli_number(s->args, "--invocation", 0, 0, UINT32_MAX))
        return;
    assay_arena *scratch = assay_arena_create(s->arena->context);
    const char *instruction = run_instruction_text(s, scratch, inst);
    assay_text values = {0};
    for (uint32_t i = 0, taken; i < word_count; i += taken) {
        const char *value = run_value_text(scratch, words + i, word_count - i, &taken);
        assay_text_printf(scratch, &values, "%s%s", i ? ", " : "", value);
    }
    /* Standard output must stay one JSON document. */
    fprintf(s->json ? stderr : stdout, values.count ? "[%u] %-60s ; %s\n" : "[%u] %s\n", invocation,
            instruction, values.items);
    assay_arena_destroy(scratch);
}

static void report_script(run_session *s, const assay_amber_result *result) {
    const char *name = cli_shown_name(s->arena, s->path);
    if (s->json) {
        assay_strings failures = {result->failures.items, result->failures.count};
        json_object_update_new(s->json, json_pack("{sIsIsIso}", "runs", (json_int_t)result->runs,
                                                  "expectations", (json_int_t)result->expectations,
                                                  "failed", (json_int_t)result->failed, "failures",
                                                  assay_json_strings(failures)));
        return;
    }
    assay_foreach (const char *, failure, &result->failures)
        cli_printf(stdout, "%s: %s\n", name, *failure);
    if (result->failed || !result->inconclusive)
        cli_printf(stdout, "%s: %u of %u expectations met on %s\n", name,
                   result->expectations - result->failed, result->expectations,
                   s->driver ? assay_driver_name(s->driver) : "the interpreter");
}

void run_script(void *session) {
    run_session *s = session;
    static const char *const module_only[] = {"--entry", "--input", "--inputs",
                                              "--fill",  "--seed",  "--groups"};
    for (size_t i = 0; i < ASSAY_COUNT(module_only); i++)
        if (cli_has(s->args, module_only[i]))
            cli_usage_error(s->args, "%s is for modules; a script gives its own inputs",
                            module_only[i]);
    if (s->driver && s->interpreter.hooks)
        cli_usage_error(s->args, "a device cannot --trace a script");
    const char *slash = strrchr(s->path, '/');
    assay_amber_options options = {
        slash ? assay_format(s->arena, "%.*s", (int)(slash - s->path), s->path) : "."};
    assay_amber *script = assay_amber_parse(s->arena, s->file.items, s->file.count, &options);
    assay_amber_result result = assay_amber_run(
        s->arena, script,
        s->driver ? assay_driver_executor(s->driver) : assay_interpreter_executor(&s->interpreter));
    if (result.failed) s->status = CLI_FINDING;
    report_script(s, &result);
    if (result.inconclusive) run_inconclusive(s, result.inconclusive);
}

static int run(const cli_args *args) {
    run_session s = {args, args->arena, args->operands.items[0]};
    s.hooks = (assay_hooks){&s, trace};
    s.interpreter = (assay_interpreter){
        .hooks = cli_has(args, "--trace") || cli_has(args, "--invocation") ? &s.hooks : NULL,
        .fuel = cli_number(args, "--fuel", default_fuel, 0, UINT64_MAX),
        .subgroup_size = (uint32_t)cli_number(args, "--subgroup-size", 0, 4, 64),
        .robust = cli_has(args, "--robust"),
        .lenient = cli_has(args, "--lenient")};
    if (s.interpreter.subgroup_size & (s.interpreter.subgroup_size - 1))
        cli_usage_error(args, "--subgroup-size takes 4, 8, 16, 32 or 64");
    s.file = cli_read(s.arena, s.path);
    if (cli_has(args, "--json"))
        s.json = json_pack("{ssso}", "command", "run", "file", cli_json_path(s.arena, s.path));

    const char *why = NULL;
    if (cli_has(args, "--driver") || cli_has(args, "--device"))
        s.driver = assay_driver_open(s.arena, cli_value(args, "--device"), &why);
    if (why) {
        run_inconclusive(&s, why);
    } else {
        bool is_script =
            assay_is_amber(s.file.items, s.file.count) || cli_has_extension(s.path, ".amber");
        cli_about(s.arena->context, s.path, is_script ? run_script : run_module, &s);
    }
    if (s.status == CLI_INCONCLUSIVE && cli_has(args, "--allow-inconclusive")) s.status = CLI_OK;
    if (s.json) {
        if (s.driver)
            json_object_set_new(s.json, "device", assay_json_string(assay_driver_name(s.driver)));
        json_object_set_new(s.json, "status", json_integer(s.status));
        cli_print_json(s.json);
    }
    if (s.driver) assay_driver_close(s.driver);
    return s.status;
}

static const cli_option options[] = {
    {"--entry", "NAME", "the entry point or exported function, if there are several"},
    {"--input", "PLACE=VALUES", "set inputs, as in 'buffer(set=0,binding=1)=-3,2.5'"},
    {"--inputs", "FILE", "the same, one on each line"},
    {"--fill", "STYLE", "other inputs: zero, tame (default), signed, exact, tiny, edges or wild"},
    {"--seed", "N", "fill them with other values"},
    {"--groups", "X[,Y[,Z]]", "how many workgroups run (default: 1)"},
    {"--subgroup-size", "N", "4 to 64 (default: 32)"},
    {"--trace", NULL, "print each instruction that runs, with its result"},
    {"--invocation", "N", "trace only this invocation"},
    {"--robust", NULL, "out of a descriptor's range, read zero and drop writes"},
    {"--lenient", NULL, "carry on through races and undefined behaviour"},
    {"--fuel", "N", "stop after N steps (default: 1000000000; 0: never)"},
    {"--driver", NULL, "run a script on a Vulkan device; compare a compute module with one"},
    {"--device", "NAME", "the same, on the device whose name contains NAME"},
    {NULL},
};

const cli_command cli_command_run = {
    .name = "run",
    .usage = "FILE",
    .summary = "Execute a module, or an AmberScript test with its expectations",
    .details = "For a module, it prints each input that was read and each output that was written.",
    .options = {options, cli_json_option, cli_inconclusive_option},
    .operands = 1,
    .run = run,
};
