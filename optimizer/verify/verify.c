/* Runs the parts of the audit in order, and words the result. */
#include "verifier.h"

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
    if (flags & ASSAY_VERIFY_IR) check_cached_analyses(v);
    assay_foreach_func (f, m)
        if (f->entry && f->changed_at >= since) assay_verify_body(v, f);
    assay_verify_entry_points(v);
}

static void check_until_violated(verifier *v, unsigned flags, uint64_t since) {
    if (setjmp(v->stop) == 0) check_module(v, flags, since);
}

const assay_violation *assay_verify(assay_arena *arena, assay_module *m, unsigned flags,
                                    uint64_t since) {
    verifier v = {.arena = arena,
                  .scratch = assay_arena_create(arena->context),
                  .m = m,
                  .before_legalization = flags & ASSAY_VERIFY_BEFORE_LEGALIZATION};
    v.facts = ASSAY_NEW_ARRAY(v.scratch, id_facts, m->ids.count + 1);
    check_until_violated(&v, flags, since);
    assay_arena_destroy(v.scratch);
    return v.violation;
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
