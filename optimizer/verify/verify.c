/* Runs the parts of the audit in order, and words the result. */
#include "verifier.h"

#include <assay/internal/environment.h>

void assay_violate(verifier *v, const char *invariant, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = assay_vformat(v->arena, format, arguments);
    va_end(arguments);
    v->violation = ASSAY_NEW(v->arena, assay_violation);
    *v->violation = (assay_violation){invariant, message, v->inst};
    longjmp(v->stop, 1);
}

static void check_cached_analyses(verifier *v) {
    v->inst = NULL;
    const char *stale = assay_find_stale_analysis(v->m, &v->inst);
    REQUIRE(v, !stale, "preserved-analyses",
            "the %s analysis is declared preserved, but differs from a recomputation", stale);
}

static void check_module(verifier *v, unsigned flags, uint64_t since) {
    assay_module *m = v->m;
    if (flags & ASSAY_VERIFY_IR) assay_verify_representation(v, since);
    assay_verify_declared_features(v);
    assay_verify_globals(v);
    assay_foreach_func (f, m) assay_verify_signature(v, f);
    assay_verify_annotations(v);
    /* Recomputing an analysis is safe only on sound control flow, and the bodies' check reads the
     * cached dominators. */
    assay_foreach_func (f, m)
        if (f->entry && f->changed_at >= since) assay_verify_control_flow(v, f);
    if (flags & (ASSAY_VERIFY_IR | ASSAY_VERIFY_CACHES)) check_cached_analyses(v);
    assay_foreach_func (f, m)
        if (f->entry && f->changed_at >= since) assay_verify_body(v, f);
    assay_verify_entry_points(v);
}

static void check_until_violated(verifier *v, unsigned flags, uint64_t since,
                                 void (*more)(verifier *v, void *user), void *user) {
    if (setjmp(v->stop) != 0) return;
    check_module(v, flags, since);
    if (more) more(v, user);
}

const assay_violation *assay_verify_then(assay_arena *arena, assay_module *m, unsigned flags,
                                         uint64_t since, void (*more)(verifier *v, void *user),
                                         void *user) {
    verifier v = {.arena = arena,
                  .scratch = assay_arena_create(arena->context),
                  .m = m,
                  .before_legalization =
                      flags & (ASSAY_VERIFY_BEFORE_LEGALIZATION | ASSAY_VERIFY_STRUCTURE_ONLY),
                  .structure_only = flags & ASSAY_VERIFY_STRUCTURE_ONLY};
    v.facts = ASSAY_NEW_ARRAY(v.scratch, id_facts, m->ids.count + 1);
    check_until_violated(&v, flags, since, more, user);
    assay_arena_destroy(v.scratch);
    return v.violation;
}

/* SPIR-V 1.4 and 1.6 each forbade something that was valid before. */
static bool is_valid_only_earlier(assay_arena *arena, const assay_binary *source, unsigned flags) {
    enum { BEFORE_1_4 = 0x10300, BEFORE_1_6 = 0x10500 };
    assay_module *m = assay_module_load(arena, source);
    if (!assay_verify_then(arena, m, flags, 0, NULL, NULL)) return false;
    m->version = BEFORE_1_4;
    if (!assay_verify_then(arena, m, flags, 0, NULL, NULL)) return true;
    m->version = BEFORE_1_6;
    return !assay_verify_then(arena, m, flags, 0, NULL, NULL);
}

const assay_violation *assay_verify(assay_arena *arena, assay_module *m, unsigned flags,
                                    uint64_t since) {
    const assay_violation *violation = assay_verify_then(arena, m, flags, since, NULL, NULL);
    if (!violation || !m->source || !m->source->version_is_assumed ||
        !is_valid_only_earlier(arena, m->source, flags))
        return violation;
    assay_violation explained = *violation;
    explained.message = assay_format(
        arena,
        "%s (the text has no \"; Version:\" line, so SPIR-V 1.%u is assumed; it is valid in an "
        "earlier version, which that line or --target-env can name)",
        violation->message, m->version >> 8 & 0xFF);
    return assay_copy(arena, &explained, sizeof explained);
}

const char *assay_violation_text(assay_arena *arena, const assay_module *m,
                                 const assay_violation *violation) {
    const assay_inst *inst = violation->inst;
    const char *cause = assay_format(arena, "%s: %s", violation->invariant, violation->message);
    if (inst) cause = assay_format(arena, "%s, in: %s", cause, assay_inst_text(arena, m, inst));

    const assay_binary *source = m->source;
    if (!source) return cause;
    if (inst && inst->origin) {
        const char *place = assay_raw_place(arena, source, &source->insts[inst->origin - 1]);
        return assay_format(arena, "%s: %s", place, cause);
    }
    if (inst || m->edits) return cause;
    /* Something is missing from an input, so the place is its end. */
    if (source->lines && source->inst_count)
        return assay_format(arena, "line %u: %s", source->lines[source->inst_count - 1], cause);
    return assay_format(arena, "word %u: %s", source->word_count, cause);
}

assay_module *assay_module_load_verified(assay_arena *arena, const assay_binary *binary,
                                         unsigned flags) {
    assay_module *m = assay_module_load(arena, binary);
    const assay_violation *violation = assay_verify(arena, m, flags, 0);
    if (violation)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s",
                   assay_violation_text(arena, m, violation));
    return m;
}
