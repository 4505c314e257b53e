#include "cli.h"
#include <assay/internal/finding_place.h>
#include <assay/internal/signals.h>
#include <assay/unstable/reduce.h>
#include <stdio.h>

typedef struct test_command {
    assay_strings words;
    uint32_t timeout;
    assay_arena *arena;
    const assay_binary *candidate;
    assay_process_result result;
} test_command;

static void run_in_folder(void *user, const char *folder) {
    test_command *test = user;
    assay_arena *arena = test->arena;
    const char *path = assay_format(arena, "%s/in.spv", folder);
    assay_file_write(arena, path, test->candidate->words,
                     test->candidate->word_count * sizeof(uint32_t));
    const char **argv = ASSAY_NEW_ARRAY(arena, const char *, test->words.count + 2);
    bool is_named = false;
    for (uint32_t i = 0; i < test->words.count; i++) {
        argv[i] = assay_replace_text(arena, test->words.items[i], "{in}", path);
        is_named |= strcmp(argv[i], test->words.items[i]) != 0;
    }
    if (!is_named) argv[test->words.count] = path;
    test->result = assay_process_run(arena, argv, test->timeout);
}

static bool command_succeeds(void *user, assay_arena *arena, const assay_binary *candidate) {
    test_command *test = user;
    test->arena = arena;
    test->candidate = candidate;
    assay_with_temporary_folder(arena, run_in_folder, test);
    return test->result.ending == ASSAY_EXITED && test->result.code == 0;
}

static const assay_binary *reduce_by_command(const cli_args *args, const assay_plan *plan,
                                             const assay_binary *input,
                                             assay_reduction *reduction) {
    if (plan->with.count || plan->pipeline->steps.count || cli_has(args, "--out"))
        cli_usage_error(
            args, "--test decides alone what is interesting: give no passes, --with or --out");
    test_command test = {assay_split_words(args->arena, cli_value(args, "--test")),
                         plan->timeout ? plan->timeout : ASSAY_DEFAULT_TIMEOUT};
    if (!test.words.count) cli_usage_error(args, "--test needs a command");
    if (!command_succeeds(&test, args->arena, input))
        assay_fail(args->arena->context, ASSAY_BAD_INPUT,
                   "%s: nothing to reduce: the command must exit with 0 on it, but %s%s%s",
                   cli_file_name(args->operands.items[0]),
                   test.result.ending == ASSAY_TIMED_OUT
                       ? "did not end"
                       : assay_format(args->arena,
                                      test.result.ending == ASSAY_EXITED ? "exited with %d"
                                                                         : "died of signal %d",
                                      test.result.code),
                   *test.result.output ? ":\n" : "", test.result.output);
    assay_interrupts_ask_to_stop();
    return assay_reduce_module(args->arena, input, assay_plan_verify_flags(plan), command_succeeds,
                               &test, reduction);
}

static assay_check_result reduce_finding(const cli_args *args, assay_plan *plan,
                                         const assay_binary *input, assay_reduction *reduction) {
    const char *path = args->operands.items[0];
    assay_check_result result = cli_check(args->arena, plan, path, input);
    if (!result.finding)
        assay_fail(args->arena->context, ASSAY_BAD_INPUT,
                   "%s: no finding, so nothing to reduce%s%s", cli_file_name(path),
                   result.reason ? "; the check is inconclusive: " : "",
                   result.reason ? result.reason : "");
    assay_interrupts_ask_to_stop();
    assay_reduce_finding(args->arena, plan, &result, reduction);
    assay_blame(args->arena, plan, &result);
    return result;
}

static int run(const cli_args *args) {
    assay_arena *arena = args->arena;
    const char *path = args->operands.items[0], *output = cli_required(args, "-o"), *folder = NULL;
    bool by_command = cli_has(args, "--test");
    assay_plan plan = cli_plan(args, by_command ? NULL : "-O");
    assay_reduction reduction = {(uint32_t)cli_number(args, "--max-tests", 0, 1, UINT32_MAX)};
    const assay_binary *input = cli_load_valid(arena, args, &plan, path);
    cli_expect_writable(arena, output);
    assay_guard_install();
    assay_check_result result = {0};
    if (by_command)
        result.input = reduce_by_command(args, &plan, input, &reduction);
    else
        result = reduce_finding(args, &plan, input, &reduction);
    cli_write_module(arena, output, result.input->words, result.input->word_count);
    if (assay_interrupt_count())
        fputs("assay: interrupted; the smallest module so far is written\n", stderr);
    if (cli_has(args, "--out")) {
        folder = assay_format(arena, "%s/findings/%s", cli_value(args, "--out"),
                              assay_finding_signature(arena, result.finding));
        folder = assay_finding_add(arena, folder, &plan, &result);
    }

    uint32_t from = assay_body_instructions(input), to = assay_body_instructions(result.input);
    /* The module may have taken standard output. */
    FILE *stream = strcmp(output, "-") != 0 ? stdout : stderr;
    if (cli_has(args, "--json")) {
        json_t *json = json_pack(
            "{sssosisIsIsIsoso}", "command", "reduce", "file", cli_json_path(arena, path), "status",
            CLI_OK, "instructions_before", (json_int_t)from, "instructions_after", (json_int_t)to,
            "tests", (json_int_t)reduction.tests, "flags", assay_json_strings(plan.flags),
            "finding", result.finding ? assay_finding_json(arena, result.finding) : json_null());
        if (folder) json_object_set_new(json, "folder", assay_json_string(folder));
        json_dumpf(json, stream, JSON_INDENT(2));
        fputc('\n', stream);
        json_decref(json);
        return CLI_OK;
    }
    cli_printf(stream, "%s: %s", cli_shown_name(arena, path),
               result.finding ? assay_finding_text(arena, result.finding) : "interesting\n");
    fprintf(stream, "  reduced  %u -> %u instructions in functions, in %u tests\n", from, to,
            reduction.tests);
    if (plan.flags.count)
        cli_printf(stream, "  passes   %s\n",
                   assay_join_words(arena, plan.flags.items, plan.flags.count));
    if (folder) cli_printf(stream, "  saved    %s\n", folder);
    return CLI_OK;
}

static const cli_option options[] = {
    {"-o", "OUT", "where to write the module; text if it ends in .spvasm"},
    {"--test", "'CMD {in}'", "keep a module if this exits with 0 on it; it runs without a shell"},
    {"--out", "DIR", "also save the reduced finding under DIR/findings"},
    {"--max-tests", "N", "stop after N tests, with the smallest module so far"},
    {NULL},
};

const cli_command cli_command_reduce = {
    .name = "reduce",
    .usage = "[PASSES | --with 'CMD {in} {out}' | --test 'CMD {in}'] IN -o OUT",
    .summary = "Shrink a module while its finding stays the same",
    .details = "PASSES default to -O. A module without a finding is bad input.\nCtrl-C stops "
               "early, with the smallest module so far.",
    .options = {options, cli_optimizer_options, cli_judge_options, cli_json_option},
    .takes_passes = true,
    .operands = 1,
    .run = run,
};
