/* The entry points, and how judgements add up to a result. */
#include "internal.h"
#include <assay/internal/environment.h>

assay_finding *assay_add_finding(assay_arena *arena, assay_check_result *result,
                                 assay_finding_kind kind, const char *detail, const char *message) {
    assay_finding *finding = ASSAY_NEW(arena, assay_finding);
    *finding = (assay_finding){.kind = kind,
                               .detail = assay_format(arena, "%s", detail),
                               .message = assay_format(arena, "%s", message),
                               .before = result->input};
    result->verdict = ASSAY_DIFFERS;
    result->reason = NULL;
    result->output = NULL;
    return result->finding = finding;
}

assay_finding *assay_add_judgement(assay_arena *arena, assay_check_result *result,
                                   const assay_judgement *judgement) {
    result->overall = *judgement;
    if (!result->warnings.count) result->warnings = judgement->warnings;
    if (judgement->verdict == ASSAY_INCONCLUSIVE && result->verdict == ASSAY_REFINES) {
        result->verdict = ASSAY_INCONCLUSIVE;
        result->reason = judgement->reason;
    }
    if (judgement->verdict != ASSAY_DIFFERS) return NULL;
    const char *rule = judgement->difference.rule;
    assay_finding *finding = assay_add_finding(arena, result, ASSAY_FINDING_DIFFERENCE,
                                               rule ? rule : "", judgement->reason);
    finding->difference = judgement->difference;
    return finding;
}

typedef struct reading {
    assay_arena *arena, *scratch;
    const void *bytes;
    size_t size;
    unsigned flags;
    const assay_binary *binary;
    const char *invariant;
} reading;

static void read_and_verify(void *argument) {
    reading *r = argument;
    r->binary = assay_binary_read(r->arena, r->bytes, r->size);
    assay_binary_check_ids(r->scratch, r->binary);
    assay_module *m = assay_module_load(r->scratch, r->binary);
    const assay_violation *violation = assay_verify(r->scratch, m, r->flags, 0);
    if (!violation) return;
    r->invariant = violation->invariant;
    assay_fail(r->arena->context, ASSAY_BAD_INPUT, "%s",
               assay_violation_text(r->scratch, m, violation));
}

const assay_binary *assay_read_output(assay_arena *arena, const assay_plan *plan,
                                      assay_check_result *result, const void *bytes, size_t size) {
    assay_context *context = arena->context;
    reading r = {arena, assay_arena_create(context), bytes, size, assay_plan_verify_flags(plan)};
    assay_status status = assay_try(context, read_and_verify, &r);
    assay_arena_destroy(r.scratch);
    if (status == ASSAY_OK) return r.binary;
    if (status == ASSAY_OUT_OF_MEMORY) assay_fail(context, status, "out of memory");
    assay_add_finding(arena, result, ASSAY_FINDING_INVALID_OUTPUT,
                      r.invariant ? r.invariant : "format", assay_context_error(context))
        ->after = r.binary;
    return NULL;
}

void assay_check_rules(assay_arena *arena, const assay_plan *plan, assay_check_result *result,
                       const assay_binary *after) {
    if (result->finding) return;
    assay_arena *scratch = assay_arena_create(arena->context);
    assay_options options = assay_plan_options(plan);
    assay_module *m = assay_module_load(scratch, after);
    const assay_violation *violation =
        assay_verify_against(scratch, m, assay_plan_verify_flags(plan), 0,
                             assay_baseline_create(scratch, result->input, &options));
    if (violation)
        assay_add_finding(arena, result, ASSAY_FINDING_INVALID_OUTPUT, violation->invariant,
                          assay_violation_text(scratch, m, violation))
            ->after = after;
    assay_arena_destroy(scratch);
}

static assay_check_result not_understood(const assay_binary *input, const assay_binary *newer) {
    return (assay_check_result){
        .verdict = ASSAY_INCONCLUSIVE, .reason = newer->undecoded, .input = input};
}

static assay_check_result decide_pair(assay_arena *arena, const assay_plan *plan,
                                      const assay_binary *before, const assay_binary *after) {
    assay_check_result result = {.is_pair = true, .input = before, .output = after};
    assay_referee referee = assay_referee_start(arena, plan);
    assay_contest pair = {before, after, .terms = assay_terms_of_flags(arena, plan),
                          .is_searched_anyway = plan->searches_if_proved};
    pair.subjects[0] = assay_subject_prepare(referee.judge, arena, before);
    pair.subjects[1] = assay_subject_prepare(referee.judge, arena, after);
    assay_proof proof = assay_referee_prove(&referee, &pair);
    assay_judgement judgement = assay_referee_run(&referee, &pair, &proof);
    assay_referee_finish(&referee);
    if (assay_add_judgement(arena, &result, &judgement)) result.finding->after = after;
    assay_add_proof(arena, plan, &result, &proof, "");
    assay_check_rules(arena, plan, &result, after);
    result.proved = proof.proved && !result.finding;
    return result;
}

assay_check_result assay_check_pair(assay_arena *arena, const assay_plan *plan,
                                    const assay_binary *before, const assay_binary *after) {
    if (before->undecoded || after->undecoded)
        return not_understood(before, before->undecoded ? before : after);
    /* The solver would spend all its budget on a wrong pair, which a search finds far sooner. */
    if (plan->proofs == ASSAY_PROOFS_REQUIRED && !assay_solver_missing()) {
        assay_plan easy = *plan;
        easy.proofs = ASSAY_PROOFS_WHERE_EASY;
        assay_check_result result = decide_pair(arena, &easy, before, after);
        if (result.finding || result.proved) return result;
    }
    return decide_pair(arena, plan, before, after);
}

assay_check_result assay_check(assay_arena *arena, const assay_plan *plan,
                               const assay_binary *input) {
    if (input->undecoded) return not_understood(input, input);
    if (plan->device) return assay_check_device(arena, plan, input);
    if (plan->with.count) return assay_check_command(arena, plan, input);
    assay_check_result result = assay_check_steps(arena, plan, input, 0, NULL);
    const assay_finding *finding = result.finding;
    if (!finding || finding->kind == ASSAY_FINDING_HANG) return result;
    if (!plan->is_hurried && (finding->pass || !finding->difference.input_count)) return result;
    /* The faulty step may not have been audited in full, or run on the input that shows it. */
    assay_plan pinned = *plan;
    pinned.is_hurried = false;
    if (finding->difference.input_count) {
        pinned.judge.pins = finding->difference.inputs;
        pinned.judge.pin_count = finding->difference.input_count;
    }
    assay_check_result again = assay_check_steps(arena, &pinned, input, 0, NULL);
    return again.finding && again.finding->pass ? again : result;
}
