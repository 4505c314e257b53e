/* Stored findings under the campaign's own subject: whether they still show, and what they are
 * called now. A command that a folder stores is never run; its flags only pick among the
 * campaign's. */
#include "internal.h"
#include <assay/unstable/finding_folder.h>
#include <unistd.h>

typedef struct replay {
    assay_arena *arena;
    const worker *worker;
    const char *folder;
    assay_saved_finding saved;
    assay_plan plan;
    assay_check_result result;
} replay;

static bool has_word(assay_strings words, const char *word) {
    assay_foreach (const char *, other, &words)
        if (strcmp(*other, word) == 0) return true;
    return false;
}

static bool runs_pass(const campaign *c, const char *pass) {
    assay_foreach (const assay_named_pass, named, &c->named)
        if (has_word(named->passes, pass)) return true;
    return !c->options->plan.flags.count;
}

static void take_stored_flags(void *argument) {
    replay *r = argument;
    assay_plan_set_flags(r->arena, &r->plan, r->saved.flags.items, r->saved.flags.count);
}

/* A finding is reduced for the passes at fault, and others before them may hide it. So the subject
 * is narrowed to those, if it has them. */
static bool narrow_subject(replay *r) {
    const campaign *c = r->worker->campaign;
    if (r->plan.device || r->saved.is_driver) return false;
    if (!r->plan.with.count) {
        bool has_pass = r->saved.pass ? runs_pass(c, r->saved.pass) : !c->options->plan.flags.count;
        return has_pass && !r->saved.with.count &&
               assay_try(r->arena->context, take_stored_flags, r) == ASSAY_OK;
    }
    assay_strings passes = {0};
    assay_foreach (const char *, word, &r->saved.with)
        if (has_word(c->command.passes, *word)) assay_push(r->arena, &passes, *word);
    if (passes.count)
        r->plan.with = assay_command_with(r->arena, &c->command, passes.items, passes.count);
    return passes.count;
}

static void start_plan(replay *r) {
    r->plan = r->worker->campaign->options->plan;
    if (!r->plan.flags.count && !assay_subject_is_foreign(&r->plan))
        assay_plan_set_flags(r->arena, &r->plan, (const char *[]){"-O"}, 1);
    r->plan.judge = r->saved.judge;
}

static void check(void *argument) {
    replay *r = argument;
    r->saved = assay_finding_load(r->arena, r->folder);
    r->worker->slot->started++;
    r->worker->slot->is_checking = true;
    start_plan(r);
    bool is_conclusive = true;
    if (narrow_subject(r)) {
        r->result = assay_check(r->arena, &r->plan, r->saved.module);
        is_conclusive = r->result.verdict != ASSAY_INCONCLUSIVE;
    }
    if (!r->result.finding) {
        start_plan(r);
        r->result = assay_check(r->arena, &r->plan, r->saved.module);
    }
    if (!r->result.finding && !is_conclusive) r->result.verdict = ASSAY_INCONCLUSIVE;
}

static bool run(replay *r) {
    bool ended = assay_try(r->arena->context, check, r) == ASSAY_OK;
    r->worker->slot->is_checking = false;
    return ended;
}

static void isolate(replay *r) {
    if (!r->plan.with.count) return;
    assay_split_command split = assay_command_split(r->arena, &r->plan);
    assay_isolate_pass(r->arena, &split, &r->plan, &r->result);
}

static board_name *current_name(replay *r) {
    isolate(r);
    if (r->plan.with.count)
        campaign_shrink(r->arena, r->worker, &r->plan, &r->result);
    else
        assay_blame(r->arena, &r->plan, &r->result);
    return campaign_signature(r->arena, r->worker->campaign,
                              assay_finding_signature(r->arena, r->result.finding));
}

/* Its module may by now show another fault, which nobody has seen yet. */
static bool shows_its_own_fault(const replay *r) {
    const assay_finding *finding = r->result.finding;
    return finding &&
           (!r->saved.pass || (finding->pass && strcmp(finding->pass, r->saved.pass) == 0));
}

static void replay_known(void *argument) {
    replay *r = argument;
    if (run(r) && shows_its_own_fault(r)) current_name(r)->is_known = true;
}

static void replay_stored(void *argument) {
    replay *r = argument;
    const campaign *c = r->worker->campaign;
    board_name *name = campaign_signature(r->arena, c, strrchr(r->folder, '/') + 1);
    /* Only the engine's build can show its own crashes. */
    if (strcmp(name->text, "crash-engine") == 0 || !run(r) ||
        r->result.verdict == ASSAY_INCONCLUSIVE)
        return;
    const char *marker = campaign_entry(r->arena, c, "fixed", name->text);
    name->is_fixed = !r->result.finding;
    if (name->is_fixed)
        assay_file_write(r->arena, marker, "", 0);
    else
        unlink(marker);
    if (!shows_its_own_fault(r) || assay_signature_is_current(r->arena, r->folder)) return;
    board_name *current = current_name(r);
    if (current != name) current->same_as = (uint32_t)(name - c->board->signatures) + 1;
    current->has_older_name = current != name;
    name->is_known |= current->is_known;
}

/* One that killed the last worker is passed over, and so stays as it was. */
void campaign_replay_next(worker *w) {
    const campaign *c = w->campaign;
    uint32_t index = c->board->replays_done;
    if (c->board->replays_begun++ == index) {
        bool is_known = index < c->known.count;
        replay r = {assay_arena_create(w->context), w,
                    is_known ? c->known.items[index] : c->stored.items[index - c->known.count]};
        assay_try(w->context, is_known ? replay_known : replay_stored, &r);
        assay_arena_destroy(r.arena);
    }
    c->board->replays_begun = ++c->board->replays_done;
}

void campaign_reduce_stored(void *argument) {
    const worker *w = argument;
    assay_arena *arena = assay_arena_create(w->context);
    replay r = {arena, w, campaign_entry(arena, w->campaign, "findings", w->name)};
    if (run(&r) && r.result.finding) {
        isolate(&r);
        campaign_finish(arena, w, w->name, &r.plan, &r.result);
    }
    assay_arena_destroy(arena);
}
