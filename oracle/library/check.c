#include <assay/check.h>
#include <assay/unstable/checker.h>
#include <assay/unstable/verify.h>

typedef struct call {
    assay_context *context;
    const uint32_t *words[2];
    size_t word_counts[2];
    bool is_pair;
    const char *const *flags;
    const assay_diagnostics *diagnostics;
    assay_proof_method method;
    assay_proof_result *proof; /* NULL if it is not asked for */
    assay_conclusion conclusion;
} call;

static void report(const call *c, assay_severity severity, const char *message) {
    if (c->diagnostics && c->diagnostics->report)
        c->diagnostics->report(c->diagnostics->user, severity, message);
}

static void set_flags(assay_arena *arena, assay_plan *plan, const char *const *words) {
    assay_strings flags = {0};
    for (; words && *words; words++) {
        const char *flag = *words;
        if (words[1] && assay_flag_takes_next_word(flag))
            flag = assay_format(arena, "%s=%s", flag, *++words);
        assay_push(arena, &flags, flag);
    }
    assay_plan_set_flags(arena, plan, flags.items, flags.count);
}

static const assay_binary *read_module(assay_arena *arena, const call *c, const assay_plan *plan,
                                       unsigned side) {
    if (!c->words[side]) assay_fail(c->context, ASSAY_BAD_INPUT, "the module is empty");
    assay_binary *binary = assay_binary_read_any(
        arena, c->words[side], assay_array_size(c->word_counts[side], sizeof(uint32_t)));
    if (c->is_pair && !binary->undecoded)
        assay_module_load_verified(arena, binary, assay_plan_verify_flags(plan));
    return binary;
}

static void check(void *argument) {
    call *c = argument;
    assay_arena *arena = assay_arena_create(c->context);
    assay_plan plan = {.proofs = c->method == ASSAY_PROVE_WITH_SOLVER ? ASSAY_PROOFS_REQUIRED
                                                                      : ASSAY_PROOFS_WHERE_EASY};
    set_flags(arena, &plan, c->flags);
    const assay_binary *before = read_module(arena, c, &plan, 0);
    assay_check_result result =
        c->is_pair ? assay_check_pair(arena, &plan, before, read_module(arena, c, &plan, 1))
                   : assay_check(arena, &plan, before);
    if (result.finding) {
        report(c, ASSAY_SEVERITY_ERROR, assay_finding_text(arena, result.finding));
        c->conclusion = ASSAY_CONCLUSION_FINDING;
    } else if (result.verdict == ASSAY_REFINES) {
        c->conclusion = ASSAY_CONCLUSION_REFINES;
        if (c->proof && result.proved)
            *c->proof = result.as_reals ? ASSAY_PROVED_AS_REALS : ASSAY_PROVED;
        else if (c->proof)
            report(c, ASSAY_SEVERITY_WARNING, assay_proof_text(arena, &result));
    } else {
        report(c, ASSAY_SEVERITY_WARNING, result.reason);
    }
    assay_arena_destroy(arena);
}

static assay_status make_call(call *c, assay_conclusion *conclusion) {
    c->conclusion = ASSAY_CONCLUSION_INCONCLUSIVE;
    if (c->proof) *c->proof = ASSAY_NOT_PROVED;
    assay_status status = assay_try(c->context, check, c);
    if (status != ASSAY_OK) report(c, ASSAY_SEVERITY_ERROR, assay_context_error(c->context));
    *conclusion = c->conclusion;
    return status;
}

assay_status assay_check_passes(assay_context *context, const uint32_t *words, size_t word_count,
                                const char *const *flags, const assay_diagnostics *diagnostics,
                                assay_conclusion *conclusion) {
    return make_call(&(call){context, {words}, {word_count}, false, flags, diagnostics},
                     conclusion);
}

assay_status assay_check_refinement(assay_context *context, const uint32_t *before,
                                    size_t before_count, const uint32_t *after, size_t after_count,
                                    const char *const *flags, const assay_diagnostics *diagnostics,
                                    assay_conclusion *conclusion) {
    call c = {context, {before, after}, {before_count, after_count}, true, flags, diagnostics};
    return make_call(&c, conclusion);
}

assay_status assay_prove_passes(assay_context *context, const uint32_t *words, size_t word_count,
                                const char *const *flags, assay_proof_method method,
                                const assay_diagnostics *diagnostics, assay_conclusion *conclusion,
                                assay_proof_result *proof) {
    call c = {context, {words}, {word_count}, false, flags, diagnostics, method, proof};
    return make_call(&c, conclusion);
}

assay_status assay_prove_refinement(assay_context *context, const uint32_t *before,
                                    size_t before_count, const uint32_t *after, size_t after_count,
                                    const char *const *flags, assay_proof_method method,
                                    const assay_diagnostics *diagnostics,
                                    assay_conclusion *conclusion, assay_proof_result *proof) {
    call c = {
        context, {before, after}, {before_count, after_count}, true, flags, diagnostics, method,
        proof};
    return make_call(&c, conclusion);
}
