#include <assay/unstable/checker.h>
#include <assay/unstable/pass_test.h>
#include <assay/unstable/text.h>
#include <stdio.h>

typedef struct request {
    assay_context *context;
    const assay_pass *pass;
    const char *assembly;
    assay_pass_trial trial;
} request;

static void run(void *argument) {
    request *r = argument;
    assay_arena *arena = assay_arena_create(r->context);
    assay_plan plan = {0};
    assay_push(arena, &plan.extra_passes, r->pass);
    const char *flag = assay_format(arena, "--%s", r->pass->name);
    assay_plan_set_flags(arena, &plan, &flag, 1);
    assay_check_result result =
        assay_check(arena, &plan, assay_binary_load(arena, r->assembly, strlen(r->assembly), NULL));
    assay_blame(arena, &plan, &result);
    r->trial.passed = result.verdict == ASSAY_REFINES;
    r->trial.changed = result.steps.count > 0;
    snprintf(r->trial.message, sizeof r->trial.message, "%s%s",
             result.verdict == ASSAY_INCONCLUSIVE ? "inconclusive: " : "",
             result.finding  ? assay_finding_text(arena, result.finding)
             : result.reason ? result.reason
                             : "");
}

assay_pass_trial assay_try_pass(const assay_pass *pass, const char *assembly) {
    request r = {assay_context_create(NULL), pass, assembly, {.message = "out of memory"}};
    if (r.context && assay_try(r.context, run, &r) != ASSAY_OK)
        snprintf(r.trial.message, sizeof r.trial.message, "%s", assay_context_error(r.context));
    assay_context_destroy(r.context);
    return r.trial;
}
