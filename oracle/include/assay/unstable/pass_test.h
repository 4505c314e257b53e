/* One call that gives a unit test of a pass the audit and the oracle. Include <cmocka.h> too. */
#ifndef ASSAY_PASS_TEST_H
#define ASSAY_PASS_TEST_H

#include <assay/unstable/pass.h>

typedef struct assay_pass_trial {
    bool passed;  /* audited and judged, with no finding */
    bool changed; /* the pass changed the module */
    char message[4000];
} assay_pass_trial;

/* Runs the pass alone on assembly text. */
assay_pass_trial assay_try_pass(const assay_pass *pass, const char *assembly);

/* Also fails if the pass leaves the module as it is, since then nothing was tested. */
#define assert_pass_refines(pass, assembly)                                                        \
    do {                                                                                           \
        assay_pass_trial trial_ = assay_try_pass(pass, assembly);                                  \
        if (!trial_.passed) fail_msg("%s", trial_.message);                                        \
        if (!trial_.changed) fail_msg("the pass changed nothing");                                 \
    } while (0)

#endif
