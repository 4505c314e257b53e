/* The two kinds of test that `assay test` replays. */
#ifndef ASSAY_CLI_TEST_H
#define ASSAY_CLI_TEST_H

#include "cli.h"

typedef struct test_setup {
    assay_plan plan;
    bool overrides; /* the command line names passes or a command, to use in place of each test's */
    json_t *answers; /* by command: whether it may run */
} test_setup;

/* Each returns an exit status, and says why in the job's text unless the test passed. */
int test_file(cli_job *job);
int test_finding(cli_job *job);

/* The flags of a file test's `; passes:` lines; none for another module. Returns false for a test
 * that is to be refused or to show a finding, or that this build's grammar cannot read. */
bool test_seed_flags(assay_arena *arena, const char *path, assay_strings *flags);

/* Announces a stored command, and fails if the user does not want it run. */
void test_allow_command(cli_job *job, const char *command);

void test_say(cli_job *job, const char *format, ...) ASSAY_PRINTF(2, 3);
/* Checks on the pinned input and, if that shows nothing, on inputs of the judge's own choosing. */
assay_check_result test_check(cli_job *job, assay_plan *plan, const assay_binary *input,
                              const assay_binary *given_output);

/* ---- `; run:` lines ---- */

typedef struct test_call {
    int status;         /* CLI_OK, CLI_FINDING or CLI_INCONCLUSIVE */
    const char *actual; /* the result as a line would spell it, if there is one */
    const char *problem;
} test_call;

/* `text` is "%f(1, 2) == 3". A malformed one fails. */
test_call test_run_call(assay_arena *arena, const assay_binary *binary, const char *text);

#endif
