/* Checks another optimizer, by running its command on files. */
#include "internal.h"
#include <assay/internal/files.h>
#include <assay/internal/signals.h>
#include <assay/unstable/verify.h>

typedef struct command_run {
    assay_arena *arena;
    const assay_plan *plan;
    assay_check_result *result;
    assay_text output;
} command_run;

static void add_fault(command_run *run, assay_finding_kind kind, const char *detail,
                      const char *what, const char *said) {
    said += strspn(said, " \t\r\n");
    int length = (int)ASSAY_MIN(strcspn(said, "\r\n"), 300);
    assay_add_finding(run->arena, run->result, kind, detail,
                      assay_format(run->arena, "%s%s%.*s", what, length ? ": " : "", length, said));
}

static void run_in_folder(void *user, const char *folder) {
    command_run *run = user;
    assay_arena *arena = run->arena;
    const assay_binary *input = run->result->input;
    const char *in = assay_format(arena, "%s/in.spv", folder);
    const char *out = assay_format(arena, "%s/out.spv", folder);
    assay_file_write(arena, in, input->words, input->word_count * sizeof(uint32_t));

    assay_strings with = run->plan->with;
    const char **argv = ASSAY_NEW_ARRAY(arena, const char *, with.count + 1);
    for (uint32_t i = 0; i < with.count; i++)
        argv[i] = assay_replace_text(arena, assay_replace_text(arena, with.items[i], "{in}", in),
                                     "{out}", out);
    uint32_t timeout = assay_plan_timeout(run->plan);
    assay_process_result ran = assay_process_run(arena, argv, timeout);
    /* The folder's name differs from run to run, and reports must not. */
    const char *said =
        assay_replace_text(arena, assay_replace_text(arena, ran.output, in, "{in}"), out, "{out}");

    if (ran.ending == ASSAY_TIMED_OUT) {
        add_fault(run, ASSAY_FINDING_HANG, "",
                  assay_format(arena, "the command did not end within %u s", timeout), "");
    } else if (ran.ending == ASSAY_SIGNALLED) {
        const char *name = assay_signal_name(ran.code);
        add_fault(run, ASSAY_FINDING_CRASH, name,
                  assay_format(arena, "the command died of %s (%d)", name, ran.code), said);
    } else if (ran.code) {
        add_fault(run, ASSAY_FINDING_FAILURE, assay_format(arena, "%d", ran.code),
                  assay_format(arena, "the command exited with status %d", ran.code), said);
    } else if (!assay_path_exists(out) || assay_is_folder(out)) {
        add_fault(run, ASSAY_FINDING_INVALID_OUTPUT, "missing", "the command wrote no {out}", said);
    } else {
        run->output = assay_file_read(arena, out);
    }
}

assay_check_result assay_check_command(assay_arena *arena, const assay_plan *plan,
                                       const assay_binary *input) {
    assay_arena *scratch = assay_arena_create(arena->context);
    assay_module_load_verified(scratch, input, assay_plan_verify_flags(plan));
    assay_arena_destroy(scratch);

    assay_check_result result = {.input = input};
    command_run run = {arena, plan, &result};
    assay_with_temporary_folder(arena, run_in_folder, &run);
    const assay_binary *output =
        result.finding
            ? NULL
            : assay_read_output(arena, plan, &result, run.output.items, run.output.count);
    if (output) result = assay_check_pair(arena, plan, input, output);
    result.is_pair = false;
    if (result.finding) result.finding->with = plan->with;
    return result;
}
