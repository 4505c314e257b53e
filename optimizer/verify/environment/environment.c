/* Lists the rules that a module breaks, and compares the list with its input's. */
#include "environment.h"

#include <assay/internal/environment.h>

struct assay_baseline {
    assay_arena *arena;
    const assay_binary *input;
    assay_options options;
    bool is_known;
    assay_map is_broken; /* by a breach's key */
};

void assay_note_breach(survey *s, const char *rule, uint32_t which, const char *format, ...) {
    assay_arena *scratch = s->v->scratch;
    uint64_t key = assay_hash(assay_hash_bytes(0, rule, strlen(rule)), which) >> 1;
    if ((*assay_map_at(scratch, &s->is_listed, key))++) return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = assay_vformat(scratch, format, arguments);
    va_end(arguments);
    assay_push(scratch, &s->breaches, (breach){key, {rule, message, s->inst}});
}

static void survey_body(survey *s, const assay_func *f) {
    unsigned stages = s->stages[f->id];
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (inst->records) assay_survey_records(s, inst);
            s->inst = inst;
            assay_survey_features_of(s, inst);
            if (!s->v->is_shader) continue;
            if (is_variable(inst->opcode)) assay_survey_variable(s, inst);
            if (assay_opcode_class(inst->opcode) == ASSAY_CLASS_IMAGE) assay_survey_image(s, inst);
            assay_survey_stage_of(s, inst, stages);
            assay_survey_access(s, inst, stages);
        }
    }
}

static void survey_globals(survey *s) {
    assay_foreach_global (inst, s->m, ASSAY_GLOBALS) {
        s->inst = inst;
        if (s->v->facts[inst->id].sort == SORT_TYPE) assay_survey_type(s, inst);
        if (!is_variable(inst->opcode)) continue;
        assay_survey_variable(s, inst);
        assay_survey_stages_of_variable(s, inst);
    }
    assay_survey_block_layouts(s);
    assay_survey_entry_points(s);
}

static survey survey_module(verifier *v, const assay_options *options, uint64_t since) {
    assay_module *m = v->m;
    survey s = {.v = v,
                .m = m,
                .options = options,
                .decorations = ASSAY_NEW_ARRAY(v->scratch, decorations *, m->ids.count),
                .contents = ASSAY_NEW_ARRAY(v->scratch, uint8_t, m->ids.count),
                .locations = ASSAY_NEW_ARRAY(v->scratch, uint16_t, m->ids.count)};
    assay_survey_declared_features(&s);
    assay_survey_decorations(&s);
    assay_find_stages(&s);
    if (v->is_shader) survey_globals(&s);
    assay_foreach_func (f, m)
        if (f->changed_at >= since) survey_body(&s, f);
    return s;
}

assay_baseline *assay_baseline_create(assay_arena *arena, const assay_binary *input,
                                      const assay_options *options) {
    return assay_copy(arena, &(assay_baseline){arena, input, *options}, sizeof(assay_baseline));
}

static void record_breaches(verifier *v, void *user) {
    assay_baseline *baseline = user;
    survey s = survey_module(v, &baseline->options, 0);
    assay_foreach (const breach, each, &s.breaches)
        *assay_map_at(baseline->arena, &baseline->is_broken, each->key) = true;
    baseline->is_known = true;
}

typedef struct comparison {
    assay_baseline *baseline;
    unsigned flags;
    uint64_t since;
} comparison;

static void find_new_breach(verifier *v, void *user) {
    const comparison *c = user;
    assay_baseline *baseline = c->baseline;
    survey s = survey_module(v, &baseline->options, c->since);
    if (s.breaches.count && !baseline->is_known)
        assay_verify_then(v->scratch, assay_module_load(v->scratch, baseline->input), c->flags, 0,
                          record_breaches, baseline);
    /* An input that was let in without its invariants promises nothing. */
    if (!baseline->is_known) return;
    assay_foreach (const breach, each, &s.breaches) {
        v->inst = each->violation.inst;
        REQUIRE(v, assay_map_get(&baseline->is_broken, each->key), each->violation.invariant, "%s",
                each->violation.message);
    }
}

const assay_violation *assay_verify_against(assay_arena *arena, assay_module *m, unsigned flags,
                                            uint64_t since, assay_baseline *baseline) {
    bool has_changed_function = false;
    assay_foreach_func (f, m) has_changed_function |= f->changed_at >= since;
    /* Then the change is to something that all functions rely on, such as a capability. */
    if (!has_changed_function) since = 0;
    comparison c = {baseline, flags & ~(unsigned)ASSAY_VERIFY_IR, since};
    return assay_verify_then(arena, m, flags, since, find_new_breach, &c);
}
