/* The processes that check cases and record findings. A finding is on disk before it is reduced. */
#include "internal.h"
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/generate.h>
#include <assay/unstable/mutate.h>
#include <assay/unstable/reduce.h>
#include <fcntl.h>
#include <unistd.h>

enum { TESTS_IN_PROCESS = 20000, TESTS_WITH_COMMAND = 1500, TESTS_OF_HANG = 12 };

static const assay_binary *binary_of(assay_arena *arena, assay_words words) {
    return assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
}

static assay_seed base_module(assay_arena *arena, const campaign *c, bool is_seed,
                              uint64_t *random) {
    const assay_campaign *options = c->options;
    if (is_seed) return options->seeds.items[assay_random(random) % options->seeds.count];
    assay_gen_options generator = options->generator;
    if (options->size) generator.size = options->size;
    return (assay_seed){binary_of(arena, assay_generate(arena, assay_random(random), &generator))};
}

/* A function of the seed and the run's number alone, so that a campaign can resume, and finds the
 * same however many workers it has. */
assay_case campaign_case(assay_arena *arena, const campaign *c, uint64_t run) {
    uint64_t random = assay_hash(assay_hash(1, c->seed), run * c->shards + c->shard);
    bool has_seeds = c->options->seeds.count > 0,
         is_seed = has_seeds && assay_random(&random) % 3 == 0;
    assay_seed base = base_module(arena, c, is_seed, &random);
    assay_case made = {base.module};
    if (base.flags.count && (base.needs_flags || assay_random(&random) % 3))
        made.flags = base.flags;
    if (assay_random(&random) % 4 != 0) made.recipe = assay_random(&random) & ASSAY_RECIPE_MASK;
    if (!is_seed && assay_random(&random) % 5 != 0) return made;
    const assay_binary *donor =
        base_module(arena, c, has_seeds && assay_random(&random) % 2, &random).module;
    uint32_t edits = (made.flags.count ? 1u : 2u) << assay_random(&random) % 4;
    unsigned kinds = assay_random(&random) % 3 ? ASSAY_MUTATE_ANY : ASSAY_MUTATE_KEEPING;
    made.module = binary_of(
        arena, assay_mutate(arena, made.module, donor, assay_random(&random), kinds, edits));
    return made;
}

typedef struct worker {
    const campaign *campaign;
    assay_context *context;
    board_slot *slot;
    uint64_t run;
    const char *name; /* of a file in the inbox, or of a finding to reduce */
    const char *checker_fault;
} worker;

static void lock_findings(const campaign *c, short type) {
    fcntl(c->lock_file, F_SETLKW, &(struct flock){.l_type = type, .l_start = 1, .l_len = 1});
}

/* Of the runs that show one signature, the lowest gets the folder. Returns whether this one has it.
 */
static bool store(assay_arena *arena, const worker *w, const char *signature,
                  const assay_plan *plan, const assay_check_result *result, bool is_final) {
    const campaign *c = w->campaign;
    const char *marker = assay_format(arena, "%s/unreduced/%s", c->options->folder, signature);
    lock_findings(c, F_WRLCK);
    board_name *name = board_find(c->board->signatures, signature);
    if (!name)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "more than %d distinct findings", BOARD_NAMES);
    bool is_holder =
        is_final ? name->first_run == w->run + 1 : !name->first_run || w->run + 1 < name->first_run;
    if (!is_final) name->hits++;
    if (is_holder) {
        if (!is_final) assay_file_write(arena, marker, "", 0);
        assay_finding_save(arena,
                           assay_format(arena, "%s/findings/%s", c->options->folder, signature),
                           plan, result);
        name->first_run = w->run + 1;
        if (is_final) unlink(marker);
    }
    lock_findings(c, F_UNLCK);
    return is_holder;
}

static void reduce(assay_arena *arena, const worker *w, const char *signature, assay_plan *plan,
                   assay_check_result *result) {
    assay_reduction reduction = {result->finding->kind == ASSAY_FINDING_HANG ? TESTS_OF_HANG
                                 : plan->with.count                          ? TESTS_WITH_COMMAND
                                                                             : TESTS_IN_PROCESS};
    w->slot->is_reducing = true;
    assay_reduce_finding(arena, plan, result, &reduction);
    assay_blame(arena, plan, result);
    store(arena, w, signature, plan, result, true);
    w->slot->is_reducing = false;
}

static void record(assay_arena *arena, const worker *w, assay_plan *plan,
                   assay_check_result *result) {
    assay_blame(arena, plan, result);
    const char *signature = assay_finding_signature(arena, result->finding);
    w->slot->is_checking = false;
    if (store(arena, w, signature, plan, result, false) && !w->campaign->options->skips_reduction)
        reduce(arena, w, signature, plan, result);
}

/* A crash or hang that no pass can be blamed for: one of the audit or the oracle, or one that only
 * the engine's sanitizer sees. It cannot be reduced here. */
static void record_checker_fault(assay_arena *arena, const worker *w, const assay_plan *plan,
                                 const assay_binary *module, const char *checker_fault) {
    assay_finding finding = {.kind = strcmp(checker_fault, "checker-timeout") == 0
                                         ? ASSAY_FINDING_HANG
                                         : ASSAY_FINDING_CRASH,
                             .detail = checker_fault,
                             .message = "the process that checked this module did not survive it",
                             .before = module};
    assay_check_result result = {.verdict = ASSAY_DIFFERS, .finding = &finding, .input = module};
    const char *signature = assay_finding_signature(arena, &finding);
    if (store(arena, w, signature, plan, &result, false))
        store(arena, w, signature, plan, &result, true);
}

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
        a->input = campaign_case(a->arena, c, w->run);
    }
    a->plan = assay_case_plan(a->arena, &c->options->plan, a->input);
    if (w->checker_fault) return;
    w->slot->started++;
    w->slot->is_checking = true;
    a->result = assay_check_case(a->arena, &a->plan, a->input.module,
                                 w->name || w->run < c->counted ? NULL : c->board);
}

static void check_one(void *argument) {
    worker *w = argument;
    attempt a = {assay_arena_create(w->context), w};
    assay_status status = assay_try(w->context, make_and_check, &a);
    /* A command that cannot start never will, but a flag's value may suit the next module. */
    if ((status == ASSAY_BAD_USAGE && a.plan.with.count) || status == ASSAY_OUT_OF_MEMORY)
        assay_fail(w->context, status, "%s", assay_context_error(w->context));
    bool killed_engine = w->name && strncmp(w->name, "finding-", strlen("finding-")) != 0;
    if (a.result.finding)
        record(a.arena, w, &a.plan, &a.result);
    else if (a.input.module && (w->checker_fault || killed_engine || status == ASSAY_BROKEN))
        record_checker_fault(a.arena, w, &a.plan, a.input.module,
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

/* Takes up a finding whose reduction an earlier start did not finish. */
static void reduce_saved(void *argument) {
    worker *w = argument;
    const campaign *c = w->campaign;
    assay_arena *arena = assay_arena_create(w->context);
    const char *folder = assay_format(arena, "%s/findings/%s", c->options->folder, w->name);
    if (!assay_is_finding_folder(arena, folder)) return;
    assay_saved_finding saved = assay_finding_load(arena, folder);
    assay_plan plan = c->options->plan;
    plan.judge = saved.judge;
    if (!plan.with.count) assay_plan_set_flags(arena, &plan, saved.flags.items, saved.flags.count);
    assay_check_result result = assay_check(arena, &plan, saved.module);
    if (result.finding) reduce(arena, w, w->name, &plan, &result);
    assay_arena_destroy(arena);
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
        assay_try(w.context, reduce_saved, &w);
    }
}

void campaign_work(const campaign *c, uint32_t slot, const char *checker_fault) {
    assay_guard_install();
    worker w = {c, assay_guard_context(), &c->board->slots[slot], .checker_fault = checker_fault};
    if (!w.context) assay_fail(c->arena->context, ASSAY_OUT_OF_MEMORY, "out of memory");
    w.slot->is_checking = w.slot->is_reducing = false;
    if (slot == TRIAGE_SLOT)
        triage(w);
    else
        take_runs(w);
    assay_context_destroy(w.context);
}
