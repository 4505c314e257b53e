/* Keeps a process running in each slot until it is time to stop. Workers are processes so that a
 * crash anywhere, the oracle included, costs one case and becomes a finding. */
#include "internal.h"
#include <assay/internal/signals.h>
#include <assay/internal/workers.h>
#include <errno.h>
#include <time.h>

/* In seconds. A reduction that is cut short goes on at the next start. */
enum {
    SAVE_INTERVAL = 2,
    CHECK_GRACE = 3,
    REDUCTION_GRACE = 25,
    INTERRUPT_GRACE = 1,
    CLEAN_UP_GRACE = 2
};
enum {
    POLL_NANOSECONDS = 20000000,
    POLLS_PER_REPORT = 10,
    MAX_IDLE_DEATHS = 3,
    TIMEOUTS_PER_CHECK = 4
};

typedef struct child {
    pid_t pid; /* 0 if there is none */
    uint32_t starts, idle_deaths;
    uint64_t started, runs_at_start;
    double alive_at;
    bool is_done, was_killed;
    const char *checker_fault;
} child;

typedef struct supervisor {
    campaign *c;
    child children[ASSAY_MAX_WORKERS + 1];
    double began, stopped, saved;
    assay_campaign_status status;
    assay_arena *status_arena;
} supervisor;

static bool is_engine(const campaign *c, uint32_t slot) {
    return slot != TRIAGE_SLOT && c->options->engine != ASSAY_BUILT_IN;
}

typedef struct assignment {
    const supervisor *s;
    uint32_t slot;
} assignment;

static void work(void *argument) {
    const assignment *a = argument;
    const campaign *c = a->s->c;
    const child *self = &a->s->children[a->slot];
    if (is_engine(c, a->slot))
        campaign_become_engine(c, a->slot, self->starts, c->options->seconds);
    else
        campaign_work(c, a->slot, self->checker_fault);
}

static void work_or_report(void *argument) {
    const campaign *c = ((const assignment *)argument)->s->c;
    if (assay_try(c->arena->context, work, argument) != ASSAY_OK)
        board_fail(c->board, assay_context_error(c->arena->context));
}

static void spawn(supervisor *s, uint32_t slot) {
    campaign *c = s->c;
    child *it = &s->children[slot];
    bool was_replaying = campaign_is_replaying(c);
    pid_t pid = assay_worker_start(work_or_report, &(assignment){s, slot});
    if (pid < 0) {
        board_fail(c->board, assay_format(c->arena, "cannot start a worker: %s", strerror(errno)));
        it->is_done = true;
        it->checker_fault = NULL;
        return;
    }
    *it = (child){pid, it->starts + 1, it->idle_deaths, .runs_at_start = c->board->runs,
                  .alive_at = assay_seconds_now()};
    if (slot == TRIAGE_SLOT && !was_replaying) c->unreduced.count = 0;
}

static void reap(supervisor *s, uint32_t slot, bool succeeded) {
    campaign *c = s->c;
    child *it = &s->children[slot];
    const board_slot *shown = &c->board->slots[slot];
    it->pid = 0;
    /* An interrupt may have been sent to the worker too, and its end then says nothing. */
    it->is_done |= !succeeded && *c->options->interrupted;
    if (it->is_done) return;
    if (is_engine(c, slot)) {
        it->idle_deaths = c->board->runs == it->runs_at_start ? it->idle_deaths + 1 : 0;
    } else if (succeeded) {
        it->is_done = slot != TRIAGE_SLOT;
    } else if (shown->is_checking) {
        it->checker_fault = it->was_killed ? "checker-timeout" : "checker";
    } else if (!shown->is_reducing) {
        it->idle_deaths++;
    }
    if (it->idle_deaths < MAX_IDLE_DEATHS) return;
    it->is_done = true;
    board_fail(c->board,
               is_engine(c, slot)
                   ? assay_format(c->arena, "the engine does not run; see %s/engine-%u.log",
                                  c->options->folder, slot)
                   : "workers keep dying while they make or save a case");
}

static double grace(const supervisor *s, uint32_t slot) {
    if (*s->c->options->interrupted) return INTERRUPT_GRACE;
    return slot == TRIAGE_SLOT || s->c->board->slots[slot].is_reducing ? REDUCTION_GRACE
                                                                       : CHECK_GRACE;
}

static void watch(supervisor *s, uint32_t slot, double time) {
    const campaign *c = s->c;
    child *it = &s->children[slot];
    const board_slot *shown = &c->board->slots[slot];
    double overdue = s->stopped ? time - s->stopped - grace(s, slot) : 0;
    if (overdue > (is_engine(c, slot) ? 0 : CLEAN_UP_GRACE)) {
        it->is_done = true;
        assay_worker_kill(it->pid);
    } else if (s->stopped && !it->is_done && (overdue > 0 || is_engine(c, slot))) {
        it->is_done = true;
        assay_worker_ask_to_end(it->pid);
    }
    if (shown->started != it->started || !shown->is_checking) {
        it->started = shown->started;
        it->alive_at = time;
    }
    /* Blame repeats a check many times, and each may run into the timeout. */
    double timeout = c->options->plan.timeout ? c->options->plan.timeout : ASSAY_DEFAULT_TIMEOUT;
    if (time - it->alive_at > ASSAY_DEFAULT_TIMEOUT * TIMEOUTS_PER_CHECK +
                                  timeout * TIMEOUTS_PER_CHECK * TIMEOUTS_PER_CHECK) {
        it->was_killed = true;
        assay_worker_kill(it->pid);
    }
}

static bool has_work(supervisor *s, uint32_t slot, double time) {
    campaign *c = s->c;
    if (s->children[slot].is_done || c->board->has_error) return false;
    if (campaign_is_replaying(c)) return slot == TRIAGE_SLOT && !s->stopped;
    if (slot != TRIAGE_SLOT) return !s->stopped || s->children[slot].checker_fault;
    if (s->stopped && time - s->stopped > grace(s, slot)) return false;
    assay_mark mark = assay_arena_mark(c->arena);
    campaign_collect(c->arena, c);
    bool has_mail = assay_folder_list(c->arena, campaign_path(c->arena, c, "inbox")).count > 0;
    assay_arena_rewind(c->arena, mark);
    return has_mail || c->unreduced.count;
}

/* Returns whether the slot has a process. */
static bool tend(supervisor *s, uint32_t slot, double time) {
    child *it = &s->children[slot];
    bool succeeded;
    if (it->pid && assay_worker_has_ended(it->pid, &succeeded)) reap(s, slot, succeeded);
    if (it->pid)
        watch(s, slot, time);
    else if (has_work(s, slot, time))
        spawn(s, slot);
    return it->pid != 0;
}

static assay_strings names_in(assay_arena *arena, const board_name *table) {
    assay_strings names = {0};
    for (const board_name *name = table; name < table + BOARD_NAMES; name++)
        if (name->is_written) assay_push(arena, &names, assay_format(arena, "%s", name->text));
    assay_strings_sort(names);
    return names;
}

static void take_status(supervisor *s) {
    campaign *c = s->c;
    assay_board *board = c->board;
    if (s->status_arena) assay_arena_destroy(s->status_arena);
    assay_arena *arena = s->status_arena = assay_arena_create(c->arena->context);
    assay_campaign_status *status = &s->status;
    *status = (assay_campaign_status){
        c->earlier.seconds + (s->stopped ? s->stopped : assay_seconds_now()) - s->began,
        board->runs,
        board->valid,
        board->conclusive,
        board->instructions,
        names_in(arena, board->rewrites)};
    if (!c->earlier.coverage.count ||
        assay_last(&c->earlier.coverage).count != status->rewrites.count)
        assay_push(c->arena, &c->earlier.coverage,
                   (assay_coverage_point){status->seconds, status->rewrites.count});
    status->coverage = c->earlier.coverage;

    assay_strings signatures = names_in(arena, board->signatures);
    for (uint32_t i = 0; i < signatures.count; i++) {
        const char *signature = signatures.items[i];
        const board_name *name = board_find(board->signatures, signature);
        if (!name->first_run) continue;
        assay_campaign_finding finding = {
            signature,
            campaign_entry(arena, c, "findings", signature),
            name->hits,
            name->is_known,
            !assay_path_exists(campaign_entry(arena, c, "unreduced", signature)),
            name->is_fixed};
        assay_push(arena, &status->findings, finding);
        bool is_provisional = assay_subject_is_foreign(&c->options->plan) && !finding.is_reduced &&
                              !c->options->skips_reduction;
        if (!finding.is_known && finding.hits && !is_provisional && c->options->stops_at_finding)
            board->stop = true;
    }
    for (uint32_t i = 0; i < c->named.count; i++)
        assay_push(arena, &status->firings,
                   (assay_firing){c->named.items[i].name, board->firings[i]});
}

static void save(void *argument) {
    supervisor *s = argument;
    campaign_save(s->status_arena, s->c, &s->status);
}

static void report(supervisor *s, bool is_last) {
    const campaign *c = s->c;
    take_status(s);
    if (is_last || assay_seconds_now() - s->saved >= SAVE_INTERVAL) {
        s->saved = assay_seconds_now();
        if (assay_try(c->arena->context, save, s) != ASSAY_OK)
            board_fail(c->board, assay_context_error(c->arena->context));
    }
    if (c->options->progress) c->options->progress(c->options->user, &s->status);
}

assay_campaign_status assay_campaign_run(assay_arena *arena, const assay_campaign *options) {
    campaign c = {options, arena};
    campaign_open(&c);
    c.end = options->runs ? c.board->next + options->runs : UINT64_MAX;
    uint64_t runs_before = c.board->runs;
    if (options->engine != ASSAY_BUILT_IN) campaign_prepare_engine(&c);
    supervisor *s = ASSAY_NEW(arena, supervisor);
    s->c = &c;
    s->began = assay_seconds_now();
    if (options->merged.count) s->stopped = s->began;
    for (uint32_t polls = 0; !options->merged.count; polls++) {
        if (polls % POLLS_PER_REPORT == 0) report(s, false);
        double time = assay_seconds_now();
        if (campaign_is_replaying(&c)) s->began = time;
        bool has_run_enough = options->engine != ASSAY_BUILT_IN && options->runs &&
                              c.board->runs - runs_before >= options->runs;
        if (*options->interrupted || has_run_enough ||
            (options->seconds && time - s->began >= (double)options->seconds))
            c.board->stop = true;
        if (c.board->stop && !s->stopped) s->stopped = time;
        bool is_busy = campaign_is_replaying(&c) && !s->stopped;
        for (uint32_t slot = 0; slot < options->jobs; slot++) is_busy |= tend(s, slot, time);
        if (!tend(s, TRIAGE_SLOT, time) && !is_busy) break;
        nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
    }
    report(s, true);
    if (c.board->has_error) s->status.error = assay_format(arena, "%s", c.board->error);
    campaign_close(&c);
    return s->status;
}
