/* A test may come from anyone, so a command that it stores is never run unannounced. */
#include "test.h"
#include <unistd.h>

static bool is_agreed(void) {
    fputs("Run it? [y/N] ", stderr);
    int first = getchar(), c = first;
    while (c != '\n' && c != EOF) c = getchar();
    return first == 'y' || first == 'Y';
}

void test_allow_command(cli_job *job, const char *command) {
    const cli_args *args = job->args;
    const char *name = cli_shown_name(job->arena, job->path);
    const char *shown = assay_escape(job->arena, command, assay_printable_length);
    bool is_allowed = !cli_has(args, "--no-commands");
    if (is_allowed) {
        /* The stream's lock also guards the answers, and keeps other threads off the question. */
        flockfile(stderr);
        json_t *answers = ((test_setup *)job->user)->answers;
        const json_t *answer = json_object_get(answers, shown);
        bool asks = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) &&
                    !cli_has(args, "--run-commands") && !cli_has(args, "--git-bisect");
        fprintf(stderr, "assay: %s stores a command to run: %s\n", name, shown);
        is_allowed = answer ? json_is_true(answer) : !asks || is_agreed();
        json_object_set_new(answers, shown, json_boolean(is_allowed));
        funlockfile(stderr);
    }
    if (!is_allowed)
        cli_usage_error(job, "%s: its command was not run: %s", cli_file_name(job->path), shown);
}
