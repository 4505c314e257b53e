/* Decides one pair of modules: by a proof where there is one, and by runs. A proved pair is still
 * run on a few inputs, which compares the interface and keeps the prover honest. Where a proof
 * fails, the solver's guesses are run too. Only a run makes a finding. */
#include "internal.h"

enum { INPUTS_IF_PROVED = 2 };

assay_referee assay_referee_start(assay_arena *arena, const assay_plan *plan) {
    const char *missing = plan->proofs == ASSAY_PROOFS_REQUIRED ? assay_solver_missing() : NULL;
    if (missing) assay_fail(arena->context, ASSAY_BAD_USAGE, "%s", missing);
    bool uses_solver = plan->proofs == ASSAY_PROOFS_REQUIRED;
    assay_prover_options options = {uses_solver, plan->judge.effort,
                                    .is_hurried = plan->is_hurried && !uses_solver};
    return (assay_referee){arena, plan, assay_judge_create(arena, &plan->judge),
                           assay_prover_create(arena, options)};
}

void assay_referee_finish(assay_referee *r) { assay_prover_close(r->prover); }

assay_proof assay_referee_prove(assay_referee *r, const assay_contest *pair) {
    if (r->plan->proofs == ASSAY_PROOFS_NONE) return (assay_proof){0};
    if (r->plan->judge.robust) return (assay_proof){.reason = "robust access is not modelled"};
    if (pair->terms.spec_defaults_changed)
        return (assay_proof){.reason = "the step changes defaults on purpose"};
    return assay_prove(r->prover, pair->before, pair->after, pair->terms.exact_floats);
}

/* The pins of the plan come last, so they win. */
static assay_judgement run_on(assay_referee *r, const assay_contest *pair, const assay_input *guess,
                              uint32_t count) {
    assay_judge_options options = r->plan->judge;
    assay_input *pins = ASSAY_RAW_ARRAY(r->arena, assay_input, count + options.pin_count);
    memcpy(pins, guess, count * sizeof *pins);
    for (uint32_t i = 0; i < options.pin_count; i++) pins[count + i] = options.pins[i];
    options.pins = pins;
    options.pin_count += count;
    options.replays = true;
    options.min_coverage = options.setup_count = 0;
    assay_judge *judge = assay_judge_create(r->arena, &options);
    assay_subject *before = assay_subject_prepare(judge, r->arena, pair->before);
    return assay_judge_pair(judge, before, assay_subject_prepare(judge, r->arena, pair->after),
                            &pair->terms);
}

/* Only the judge compares what was promised of things that are never used. */
static bool promises_interface(const assay_terms *terms) {
    return terms->preserve_bindings || terms->preserve_interface || terms->preserve_spec_constants;
}

assay_judgement assay_referee_run(assay_referee *r, const assay_contest *pair, assay_proof *proof) {
    uint32_t inputs = pair->inputs;
    if (proof->proved && !pair->is_searched_anyway && (!inputs || inputs > INPUTS_IF_PROVED))
        inputs = INPUTS_IF_PROVED;
    assay_judge_sample(r->judge, inputs);
    assay_judgement judgement =
        assay_judge_pair(r->judge, pair->subjects[0], pair->subjects[1], &pair->terms);
    if (judgement.verdict == ASSAY_INCONCLUSIVE && proof->proved) {
        if (promises_interface(&pair->terms) && !judgement.block_count) {
            *proof = (assay_proof){.reason = judgement.reason};
        } else {
            judgement.verdict = ASSAY_REFINES;
            judgement.reason = NULL;
        }
    }
    const assay_input *guess;
    uint32_t count;
    while (judgement.verdict != ASSAY_DIFFERS && !proof->proved &&
           assay_prover_guess(r->prover, &guess, &count)) {
        assay_judgement replayed = run_on(r, pair, guess, count);
        if (replayed.verdict == ASSAY_DIFFERS) judgement = replayed;
    }
    return judgement;
}

void assay_add_proof(assay_arena *arena, const assay_plan *plan, assay_check_result *result,
                     const assay_proof *proof, const char *where) {
    assay_finding *finding = result->finding;
    if (finding) {
        const assay_difference *difference = &finding->difference;
        finding->was_proved = proof->proved && (difference->kind != ASSAY_DIFFERENCE_INTERFACE ||
                                                difference->input_count);
        return;
    }
    result->as_reals |= proof->proved && proof->as_reals;
    if (proof->proved || !proof->reason || result->unproved) return;
    result->unproved = assay_format(arena, "%s%s", where, proof->reason);
    if (plan->proofs != ASSAY_PROOFS_REQUIRED || result->verdict != ASSAY_REFINES) return;
    result->verdict = ASSAY_INCONCLUSIVE;
    result->reason =
        assay_format(arena, "no difference found, but not proved: %s", result->unproved);
}

const char *assay_proof_text(assay_arena *arena, const assay_check_result *result) {
    if (result->finding || !(result->proved || result->unproved)) return NULL;
    if (result->proved)
        return result->as_reals ? "proved, with floats equal as real expressions" : "proved";
    uint32_t count = 0;
    assay_foreach (assay_checked_step, step, &result->steps) count += step->proved;
    if (!result->steps.count) return assay_format(arena, "not proved: %s", result->unproved);
    return assay_format(arena, "%u of %u steps proved; %s", count, result->steps.count,
                        result->unproved);
}
