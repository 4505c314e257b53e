/* The processes that check cases. */
#include "internal.h"
#include <unistd.h>

typedef struct attempt {
    assay_arena *arena;
    const worker *worker;
    assay_case input;
    assay_plan plan;
    assay_check_result result;
} attempt;

static void make_and_check(void *argument) {
    attempt *a = argument;
    const worker *w = a->worker;
    const campaign *c = w->campaign;
    if (w->name) {
        assay_text bytes = assay_file_read(
            a->arena, assay_format(a->arena, "%s/inbox/%s", c->options->folder, w->name));
        a->input = assay_find_target("mutated")->decode(a->arena, (const uint8_t *)bytes.items,
                                                        bytes.count);
    } else {
        a->input = campaign_case(a->arena, c, w->run, w->steering);
    }
    a->plan = assay_case_plan(a->arena, &c->options->plan, a->input);
    if (w->checker_fault) return;
    w->slot->started++;
    w->slot->is_checking = true;
    a->result = assay_check_case(a->arena, &a->plan, a->input.module,
                                 w->name || w->run < c->counted ? NULL : c->board);
}

static uint64_t firings_of(const assay_named_passes *named, const assay_check_result *result) {
    uint64_t fired = 0;
    for (uint32_t i = 0; i < ASSAY_MIN(named->count, MOST_FIRINGS); i++)
        fired |= (uint64_t)assay_has_fired(&named->items[i], result) << i;
    return fired;
}

static void check_one(void *argument) {
    worker *w = argument;
    if (!w->name && !w->steering && w->run >= w->campaign->survey_start + SURVEY_RUNS)
        w->steering = survey_conclude(w->campaign->arena, w->campaign);
    attempt a = {assay_arena_create(w->context), w};
    assay_status status = assay_try(w->context, make_and_check, &a);
    /* A command that cannot start never will, but a flag's value may suit the next module. */
    if ((status == ASSAY_BAD_USAGE && assay_subject_is_foreign(&a.plan)) ||
        status == ASSAY_OUT_OF_MEMORY)
        assay_fail(w->context, status, "%s", assay_context_error(w->context));
    bool killed_engine = w->name && strncmp(w->name, "finding-", strlen("finding-")) != 0;
    const campaign *c = w->campaign;
    uint64_t fired = firings_of(&c->named, &a.result);
    if (!w->name) survey_note(c, w->run, fired, a.result.finding);
    if (a.result.finding)
        campaign_record(a.arena, w, &a.plan, &a.result);
    else if (a.input.module && (w->checker_fault || killed_engine || status == ASSAY_BROKEN))
        campaign_record_checker_fault(a.arena, w, &a.plan, a.input.module,
                                      w->checker_fault ? w->checker_fault
                                      : killed_engine  ? "engine"
                                                       : "checker");
    w->slot->is_checking = false;
    w->checker_fault = NULL;
    assay_arena_destroy(a.arena);
}

static bool succeeds(worker *w, void (*body)(void *)) {
    if (assay_try(w->context, body, w) == ASSAY_OK) return true;
    board_fail(w->campaign->board, assay_context_error(w->context));
    return false;
}

static void take_runs(worker w) {
    const campaign *c = w.campaign;
    w.run = w.slot->run - 1;
    if (w.checker_fault && !succeeds(&w, check_one)) return;
    while (!c->board->stop) {
        /* The slot must never be ahead of the run in hand, whenever the state is saved. */
        w.slot->run = c->board->next + 1;
        w.run = c->board->next++;
        if (w.run >= c->end) break;
        w.slot->run = w.run + 1;
        if (!succeeds(&w, check_one)) return;
    }
    w.slot->run = 0;
}

static void triage(worker w) {
    const campaign *c = w.campaign;
    const char *checker_fault = w.checker_fault;
    const char *inbox = campaign_path(c->arena, c, "inbox");
    assay_strings names = assay_folder_list(c->arena, inbox);
    /* The slot's run is the hash of the file in hand, by which the next worker knows it. */
    uint64_t fatal = checker_fault ? w.slot->run : 0;
    for (uint32_t i = 0; i < names.count; i++) {
        w.name = names.items[i];
        w.slot->run = assay_hash_bytes(0, w.name, strlen(w.name));
        w.checker_fault = w.slot->run == fatal ? checker_fault : NULL;
        if (!succeeds(&w, check_one)) return;
        unlink(assay_format(c->arena, "%s/%s", inbox, w.name));
    }
    for (uint32_t i = 0; i < c->unreduced.count; i++) {
        w.name = c->unreduced.items[i];
        assay_try(w.context, campaign_reduce_stored, &w);
    }
}

void campaign_work(const campaign *c, uint32_t slot, const char *checker_fault) {
    assay_guard_install();
    worker w = {c, assay_guard_context(), &c->board->slots[slot], .checker_fault = checker_fault};
    if (!w.context) assay_fail(c->arena->context, ASSAY_OUT_OF_MEMORY, "out of memory");
    w.slot->is_checking = w.slot->is_reducing = false;
    if (slot == TRIAGE_SLOT && campaign_is_replaying(c))
        while (campaign_is_replaying(c) && !c->board->stop) campaign_replay_next(&w);
    else if (slot == TRIAGE_SLOT)
        triage(w);
    else
        take_runs(w);
    assay_context_destroy(w.context);
}
