/* Runs our pipeline. After each pass that changed the module, the IR is audited, written and read
 * back, and judged against what came before. At the end the output is judged against the input. */
#include "internal.h"
#include <assay/internal/environment.h>
#include <assay/internal/judge.h>
#include <assay/internal/signals.h>
#include <assay/unstable/claims.h>

/* Of a proved chain, the analyses are tested on this many inputs, since no search was made. */
enum { INPUTS_FOR_CLAIMS_IF_PROVED = 4, HURRIED_MODULES_PER_CLAIM = 4 };

/* The module at one point of the chain. Two take turns, so memory does not grow with the steps. */
typedef struct stage {
    assay_arena *arena;
    assay_mark empty;
    const assay_binary *binary;
    assay_subject *subject;
} stage;

typedef struct chain {
    assay_arena *arena, *module_arena;
    const assay_plan *plan;
    assay_check_result result;
    uint32_t focus;
    bool stopped, is_hurried;
    const char *last_rewrite;

    assay_module *module;
    assay_baseline *baseline;
    assay_referee referee;
    assay_proof proof; /* of the last pair */
    bool all_proved;   /* so far */
    stage input, turns[2], *current;
    assay_changes changes;
    assay_words output;

    /* The step under way. */
    enum { BETWEEN_STEPS, IN_PASS, IN_AUDIT, IN_WRITER } phase;
    assay_step step;
    uint32_t number;
    uint64_t rewrites_before, rewrites_after;
} chain;

static assay_subject *subject_of(chain *c, stage *s) {
    if (!s->subject) s->subject = assay_subject_prepare(c->referee.judge, s->arena, s->binary);
    return s->subject;
}

static bool same_code(const assay_binary *binary, assay_words words) {
    return binary->word_count == words.count &&
           memcmp(binary->words + ASSAY_HEADER_WORDS, words.items + ASSAY_HEADER_WORDS,
                  (words.count - ASSAY_HEADER_WORDS) * sizeof(uint32_t)) == 0;
}

/* Gives the ids the names that their instructions had in the source text. */
static void carry_names(assay_arena *arena, const assay_module *m, assay_binary *binary) {
    if (!m->source || !m->source->id_names) return;
    const char **names = ASSAY_NEW_ARRAY(arena, const char *, binary->id_limit);
    for (assay_id id = 1; id < ASSAY_MIN(binary->id_limit, m->ids.count); id++) {
        const assay_inst *def = assay_def(m, id);
        const assay_raw_inst *written = assay_raw_def(binary, id);
        if (def && def->origin && written && written->opcode == def->opcode)
            names[id] = m->source->id_names[m->source->insts[def->origin - 1].id];
    }
    binary->id_names = names;
}

static stage *spare_stage(chain *c) {
    stage *spare = &c->turns[c->current == &c->turns[0]];
    assay_arena_rewind(spare->arena, spare->empty);
    spare->binary = NULL;
    spare->subject = NULL;
    return spare;
}

/* NULL if the module is written as it was. */
static stage *write_stage(chain *c, const assay_module *m) {
    stage *next = spare_stage(c);
    c->phase = IN_WRITER;
    assay_words words = assay_module_write(next->arena, m, 0);
    if (same_code(c->current->binary, words)) return NULL;
    assay_binary *binary = assay_binary_read(next->arena, words.items, words.count * 4u);
    assay_binary_check_ids(next->arena, binary);
    carry_names(next->arena, m, binary);
    next->binary = binary;
    return next;
}

/* A copy that outlives the stage. */
static const assay_binary *keep(chain *c, const assay_binary *binary) {
    if (binary == c->result.input) return binary;
    assay_binary *copy = assay_binary_read(c->arena, binary->words, binary->word_count * 4u);
    if (binary->id_names)
        copy->id_names = assay_copy(c->arena, binary->id_names, binary->id_limit * sizeof(char *));
    return copy;
}

static void keep_side(assay_side *side, const assay_binary *from, const assay_binary *to) {
    if (side->inst) side->inst = to->insts + (side->inst - from->insts);
}

static assay_contest contest_of(chain *c, stage *before, stage *after, const assay_changes *changes,
                                uint32_t inputs) {
    assay_contest pair = {before->binary, after->binary, .inputs = inputs};
    pair.terms = assay_terms_of_passes(c->arena, &c->plan->pipeline->options, changes);
    return pair;
}

/* Takes the proof from the chain. */
static assay_verdict judge_contest(chain *c, assay_contest *pair, stage *before, stage *after) {
    pair->subjects[0] = subject_of(c, before);
    pair->subjects[1] = subject_of(c, after);
    assay_judgement judgement = assay_referee_run(&c->referee, pair, &c->proof);
    assay_finding *finding = assay_add_judgement(c->arena, &c->result, &judgement);
    if (finding) {
        finding->before = keep(c, pair->before);
        finding->after = keep(c, pair->after);
        keep_side(&finding->difference.before, pair->before, finding->before);
        keep_side(&finding->difference.after, pair->after, finding->after);
        c->result.overall.difference = finding->difference;
    }
    return judgement.verdict;
}

static assay_verdict judge_step(chain *c, stage *next, const assay_changes *changes) {
    assay_contest pair = contest_of(c, c->current, next, changes, c->plan->inputs_per_step);
    bool was_clear = c->result.verdict == ASSAY_REFINES;
    c->proof = assay_referee_prove(&c->referee, &pair);
    if (c->proof.proved && c->is_hurried) {
        c->result.as_reals |= c->proof.as_reals;
        return ASSAY_REFINES;
    }
    const char *where =
        assay_format(c->arena, "at pass '%s' (step %u): ", c->step.pass->name, c->number);
    assay_judge_in_step(c->referee.judge, true);
    assay_verdict verdict = judge_contest(c, &pair, c->current, next);
    if (was_clear && verdict == ASSAY_INCONCLUSIVE && c->current != &c->input)
        c->result.reason = assay_format(c->arena, "%s%s", where, c->result.reason);
    assay_add_proof(c->arena, c->plan, &c->result, &c->proof, where);
    c->all_proved &= c->proof.proved;
    return verdict;
}

/* The input against the output. Proofs of the steps prove it, if the output is the last of them. */
static void judge_chain(chain *c, stage *end) {
    assay_contest pair = contest_of(c, &c->input, end, &c->changes, c->plan->inputs_end_to_end);
    pair.is_searched_anyway = c->plan->searches_if_proved;
    assay_judge_in_step(c->referee.judge, false);
    c->proof = (assay_proof){.proved = c->all_proved};
    if (c->all_proved && end != c->current) {
        assay_contest rest = {c->current->binary, end->binary, .terms = {.exact_floats = true}};
        c->proof = assay_referee_prove(&c->referee, &rest);
    }
    judge_contest(c, &pair, &c->input, end);
    assay_add_proof(c->arena, c->plan, &c->result, &c->proof, "as written: ");
    c->all_proved &= c->proof.proved;
}

static void record_step(chain *c, const assay_binary *after, assay_verdict verdict) {
    const char *name = c->step.pass->name, *text = c->step.text;
    assay_checked_step step = {
        .pass = name,
        .flag = assay_format(c->arena, "--%s%s%s", name, text ? "=" : "", text ? text : ""),
        .number = c->number,
        .instructions = after ? after->inst_count : 0,
        .words = after ? after->word_count : 0,
        .verdict = verdict,
        .proved = verdict == ASSAY_REFINES && c->proof.proved,
        .as_reals = c->proof.proved && c->proof.as_reals,
        .after = after && c->plan->keeps_steps ? keep(c, after) : NULL};
    assay_push(c->arena, &c->result.steps, step);
    assay_finding *finding = c->result.finding;
    if (!finding) return;
    finding->pass = name;
    finding->flag = step.flag;
    finding->step = c->number;
    finding->rewrites_before = c->rewrites_before;
    finding->rewrites_after = c->rewrites_after;
}

static void blame_step(chain *c, assay_finding_kind kind, const char *detail, const char *message) {
    assay_add_finding(c->arena, &c->result, kind, detail, message)->before =
        keep(c, c->current->binary);
    record_step(c, NULL, ASSAY_DIFFERS);
}

static void before_step(void *user, assay_module *m, const assay_step_report *report) {
    chain *c = user;
    if (c->plan->limits_rewrites) m->rewrite_limit = c->plan->rewrite_limit;
    if (report->number == c->focus) {
        stage *start = write_stage(c, m);
        if (start) c->current = start;
    }
    c->module = m;
    c->step = *report->step;
    c->number = report->number;
    c->rewrites_before = c->rewrites_after = m->rewrites;
    c->phase = IN_PASS;
    assay_guard_enter(c->arena->context, assay_plan_timeout(c->plan));
}

/* Our passes reach def-use only through the edit API, and what breaks there stays broken. So in a
 * hurry it waits for the end, with Vulkan's rules. */
static bool audit(chain *c, assay_module *m, uint64_t since) {
    c->phase = IN_AUDIT;
    assay_arena *scratch = spare_stage(c)->arena;
    unsigned of_ir = c->is_hurried && since ? ASSAY_VERIFY_CACHES : ASSAY_VERIFY_IR;
    const assay_violation *violation =
        assay_verify_step(scratch, m, of_ir | assay_plan_verify_flags(c->plan), since,
                          c->is_hurried ? NULL : c->baseline);
    if (violation)
        blame_step(c, ASSAY_FINDING_INVARIANT, violation->invariant,
                   assay_violation_text(scratch, m, violation));
    return !violation;
}

static void audit_what_waited(chain *c, const assay_binary *output) {
    if (c->result.finding || !c->module) return;
    const assay_violation *violation =
        assay_verify_against(c->module_arena, c->module,
                             ASSAY_VERIFY_IR | assay_plan_verify_flags(c->plan), 0, c->baseline);
    if (violation)
        assay_add_finding(c->arena, &c->result, ASSAY_FINDING_INVALID_OUTPUT, violation->invariant,
                          assay_violation_text(c->module_arena, c->module, violation))
            ->after = output;
}

static void start_chain_at(chain *c, const assay_binary *binary) {
    c->input = (stage){c->module_arena, .binary = keep(c, binary)};
    c->current = &c->input;
    c->changes = (assay_changes){0};
}

/* The chain so far is judged end to end, and starts anew from the new layout. */
static void take_new_layout(chain *c, stage *next) {
    if (!assay_only_layout_differs(next->arena, c->current->binary, next->binary)) {
        blame_step(c, ASSAY_FINDING_INVARIANT, "layout", "changed more than the layout");
        return;
    }
    if (c->current != &c->input) judge_chain(c, c->current);
    if (c->result.finding) return;
    bool tries = c->plan->proofs != ASSAY_PROOFS_NONE;
    c->proof = (assay_proof){.reason = tries ? "a step changes the layout on purpose" : NULL};
    assay_add_proof(c->arena, c->plan, &c->result, &c->proof, "");
    c->all_proved = false;
    record_step(c, next->binary, ASSAY_REFINES);
    start_chain_at(c, next->binary);
}

static bool is_ours(const assay_pass *pass) {
    unsigned i = 0;
    while (i < assay_pass_count && assay_passes[i] != pass) i++;
    return i < assay_pass_count;
}

static bool after_step(void *user, assay_module *m, const assay_step_report *report) {
    chain *c = user;
    c->rewrites_after = m->rewrites;
    c->last_rewrite = m->last_rewrite;
    /* A user's pass may have gone around the edit API, and so around its count of edits. */
    bool trusted = is_ours(c->step.pass);
    bool examined = c->focus ? c->focus == c->number : m->edits > report->edits_before || !trusted;
    stage *next = NULL;
    if (examined && audit(c, m, trusted ? report->edits_before + 1 : 0)) next = write_stage(c, m);
    assay_guard_leave();
    c->phase = BETWEEN_STEPS;
    /* A step may act on RelaxedPrecision that an earlier one added, and that the input lacks. */
    if (next && report->changed & c->changes.flags & ASSAY_CHANGED_PRECISION) {
        judge_chain(c, c->current);
        start_chain_at(c, c->current->binary);
        if (c->result.finding) next = NULL;
    }
    if (next && report->changed & ASSAY_CHANGED_LAYOUT) {
        take_new_layout(c, next);
    } else if (next) {
        assay_changes own = {0};
        assay_changes_add(c->arena, &own, report->changed, next->binary);
        assay_changes_add(c->arena, &c->changes, report->changed, next->binary);
        record_step(c, next->binary, judge_step(c, next, &own));
        c->current = next;
    }
    /* Unwinds rather than returns: not even the writer may touch an IR that a pass has broken. */
    c->stopped = c->result.finding || c->focus == c->number;
    if (c->stopped) assay_fail(c->arena->context, ASSAY_BROKEN, "stopped");
    return true;
}

static void run_pipeline(void *argument) {
    chain *c = argument;
    assay_pipeline pipeline = *c->plan->pipeline;
    pipeline.options.skip_validation = pipeline.options.validate_after_all = false;
    c->output = assay_pipeline_optimize(c->module_arena, &pipeline, c->result.input,
                                        &(assay_observer){before_step, after_step, c});
}

/* Makes a finding of a failure that is the running pass's fault. Any other goes on its way. */
static void account_for_failure(chain *c, assay_status status) {
    assay_context *context = c->arena->context;
    const char *error = assay_context_error(context);
    int tripped = assay_guard_leave();
    if (c->stopped) return;
    if (tripped == ASSAY_GUARD_TIME) {
        blame_step(c, ASSAY_FINDING_HANG, "",
                   assay_format(c->arena, "did not end within %u s", assay_plan_timeout(c->plan)));
    } else if (tripped == ASSAY_GUARD_MEMORY) {
        blame_step(c, ASSAY_FINDING_HANG, "", "kept taking memory, past 2 GiB");
    } else if (tripped) {
        const char *name = assay_signal_name(tripped);
        blame_step(c, ASSAY_FINDING_CRASH, name,
                   assay_format(c->arena, "%s%s", name,
                                c->phase == IN_PASS ? "" : " on reading the IR that it left"));
    } else if (c->phase == IN_WRITER && status == ASSAY_BAD_INPUT) {
        blame_step(c, ASSAY_FINDING_INVALID_OUTPUT, "format", error);
    } else if (c->phase != BETWEEN_STEPS && status == ASSAY_BROKEN) {
        blame_step(c, ASSAY_FINDING_INVARIANT, "edit", error);
    } else {
        assay_fail(context, status, "%s", error);
    }
}

static void test_analyses(chain *c, stage *s) {
    if (c->result.finding) return;
    const assay_options *options = &c->plan->pipeline->options;
    assay_claims claims = assay_make_claims(c->module_arena, s->binary, options);
    if (!claims.can_be_wrong) return;
    const assay_finding *wrong_claim = assay_test_claims(
        c->module_arena, c->referee.judge, subject_of(c, s), s->binary, &claims, options);
    if (wrong_claim)
        assay_add_finding(c->arena, &c->result, wrong_claim->kind, wrong_claim->detail,
                          wrong_claim->message)
            ->before = keep(c, s->binary);
}

static void judge_ends(chain *c) {
    assay_binary *output = (assay_binary *)assay_read_output(c->arena, c->plan, &c->result,
                                                             c->output.items, c->output.count * 4u);
    if (!output) return;
    stage last = {c->module_arena, .binary = output}, *end = &last;
    if (same_code(c->current->binary, c->output)) {
        const assay_binary *same = c->current->binary;
        if (same->id_names)
            output->id_names =
                assay_copy(c->arena, same->id_names, same->id_limit * sizeof(char *));
        if (c->current != &c->input) end = c->current;
    }
    c->result.output = output;
    judge_chain(c, end);
    if (c->is_hurried)
        audit_what_waited(c, output);
    else
        assay_check_rules(c->arena, c->plan, &c->result, output);
    if (c->is_hurried && output->word_count % HURRIED_MODULES_PER_CLAIM) return;
    uint32_t inputs = c->plan->inputs_per_step;
    assay_judge_sample(c->referee.judge,
                       c->all_proved && !inputs ? INPUTS_FOR_CLAIMS_IF_PROVED : inputs);
    test_analyses(c, &c->input);
    if (c->current != &c->input) test_analyses(c, end);
}

assay_check_result assay_check_steps(assay_arena *arena, const assay_plan *plan,
                                     const assay_binary *input, uint32_t focus,
                                     const char **last_rewrite) {
    assay_context *context = arena->context;
    chain c = {arena, assay_arena_create(context), plan, {.input = input}, focus};
    c.input = (stage){c.module_arena, .binary = input};
    c.current = &c.input;
    c.referee = assay_referee_start(arena, plan);
    c.all_proved = true;
    assay_options options = assay_plan_options(plan);
    c.is_hurried = plan->is_hurried && !focus;
    c.baseline = assay_baseline_create(c.module_arena, input, &options);
    for (int i = 0; i < 2; i++) {
        c.turns[i].arena = assay_arena_create(context);
        c.turns[i].empty = assay_arena_mark(c.turns[i].arena);
    }
    assay_status status = assay_try(context, run_pipeline, &c);
    if (status != ASSAY_OK)
        account_for_failure(&c, status);
    else if (!focus)
        judge_ends(&c);
    assay_referee_finish(&c.referee);
    c.result.proved = c.all_proved && !focus && c.result.verdict == ASSAY_REFINES;
    if (last_rewrite) *last_rewrite = c.last_rewrite;
    assay_arena_destroy(c.turns[1].arena);
    assay_arena_destroy(c.turns[0].arena);
    assay_arena_destroy(c.module_arena);
    return c.result;
}
