/* Gives each cause one folder. A finding is on disk before it is reduced.
 *
 * Blame names the cause of a fault in our own passes at once. Another optimizer's, or a driver's,
 * is told by what changed, which only a reduced module shows truly, so its first signature is
 * provisional. */
#include "internal.h"
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/reduce.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    TESTS_IN_PROCESS = 20000,
    TESTS_WITH_COMMAND = 1500,
    TESTS_OF_FOREIGN_HANG = 200, /* each is cut short */
    TESTS_OF_HANG = 12,
    SAMPLE_SPACING = 3
};

static void lock_findings(const campaign *c, short type) {
    fcntl(c->lock_file, F_SETLKW, &(struct flock){.l_type = type, .l_start = 1, .l_len = 1});
}

board_name *campaign_signature(assay_arena *arena, const campaign *c, const char *signature) {
    board_name *name = board_find(c->board->signatures, signature);
    if (!name)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "more than %d distinct findings", BOARD_NAMES);
    return name;
}

static board_name *folder_of(const campaign *c, board_name *name) {
    return name->same_as && !name->first_run ? &c->board->signatures[name->same_as - 1] : name;
}

/* Of the runs that show one signature, the lowest gets the folder, unless that is a fixed one's. */
static bool has_claim(const worker *w, const board_name *name) {
    return !name->first_run || name->is_fixed || w->run + 1 < name->first_run;
}

static void write_folder(assay_arena *arena, const worker *w, board_name *name,
                         const assay_plan *plan, const assay_check_result *result,
                         bool is_reduced) {
    const campaign *c = w->campaign;
    const char *marker = campaign_entry(arena, c, "unreduced", name->text);
    if (!is_reduced) assay_file_write(arena, marker, "", 0);
    unlink(campaign_entry(arena, c, "fixed", name->text));
    assay_finding_save(arena, campaign_entry(arena, c, "findings", name->text), plan, result);
    name->first_run = w->run + 1;
    name->is_fixed = false;
    if (is_reduced) unlink(marker);
}

static uint32_t most_tests(const assay_plan *plan, const assay_finding *finding) {
    if (finding->kind == ASSAY_FINDING_HANG)
        return assay_subject_is_foreign(plan) ? TESTS_OF_FOREIGN_HANG : TESTS_OF_HANG;
    return assay_subject_is_foreign(plan) ? TESTS_WITH_COMMAND : TESTS_IN_PROCESS;
}

void campaign_shrink(assay_arena *arena, const worker *w, assay_plan *plan,
                     assay_check_result *result) {
    assay_reduction reduction = {most_tests(plan, result->finding)};
    w->slot->is_reducing = true;
    assay_reduce_finding(arena, plan, result, &reduction);
    assay_blame(arena, plan, result);
    if (plan->with.count) assay_blame_first_alike(arena, &w->campaign->command, plan, result);
    w->slot->is_reducing = false;
}

/* The cause has its true name now, so the provisional folder goes. */
static void regroup(assay_arena *arena, const worker *w, board_name *first, board_name *final) {
    const campaign *c = w->campaign;
    first->same_as = (uint32_t)(final - c->board->signatures) + 1;
    const char *marker = campaign_entry(arena, c, "unreduced", first->text);
    if (!assay_path_exists(marker)) return;
    assay_folder_remove(campaign_entry(arena, c, "findings", first->text));
    unlink(marker);
    first->first_run = 0;
    final->hits += atomic_exchange(&first->hits, 0);
}

void campaign_finish(assay_arena *arena, const worker *w, const char *signature, assay_plan *plan,
                     assay_check_result *result) {
    const campaign *c = w->campaign;
    campaign_shrink(arena, w, plan, result);
    /* A reduction that was cut short goes on at the next start. */
    if (*c->options->interrupted) return;
    lock_findings(c, F_WRLCK);
    board_name *first = campaign_signature(arena, c, signature), *final = first;
    if (assay_subject_is_foreign(plan))
        final = campaign_signature(arena, c, assay_finding_signature(arena, result->finding));
    if (final->has_older_name) final = folder_of(c, final);
    bool is_unreduced = assay_path_exists(campaign_entry(arena, c, "unreduced", final->text));
    if (assay_subject_is_foreign(plan) ? is_unreduced || has_claim(w, final)
                                       : final->first_run == w->run + 1)
        write_folder(arena, w, final, plan, result, true);
    if (final != first) regroup(arena, w, first, final);
    final->hits += !final->hits;
    lock_findings(c, F_UNLCK);
}

/* Returns whether this run got the folder. */
static bool claim(assay_arena *arena, const worker *w, const char *signature,
                  const assay_plan *plan, const assay_check_result *result, bool is_reduced) {
    const campaign *c = w->campaign;
    lock_findings(c, F_WRLCK);
    board_name *name = folder_of(c, campaign_signature(arena, c, signature));
    name->hits++;
    /* What is provisional must not replace what is reduced. */
    bool is_holder = assay_subject_is_foreign(plan) && name->first_run && !name->is_fixed
                         ? false
                         : has_claim(w, name);
    if (is_holder) write_folder(arena, w, name, plan, result, is_reduced);
    lock_findings(c, F_UNLCK);
    return is_holder;
}

/* One provisional signature may cover several causes, so more of its findings are reduced, ever
 * more rarely. */
static bool is_sampled(const campaign *c, const char *signature) {
    board_name *name = board_find(c->board->provisional, signature);
    uint64_t count = name ? ++name->hits : 0;
    for (uint64_t sample = SAMPLE_SPACING; sample <= count; sample *= SAMPLE_SPACING)
        if (sample == count) return true;
    return false;
}

void campaign_record(assay_arena *arena, const worker *w, assay_plan *plan,
                     assay_check_result *result) {
    const campaign *c = w->campaign;
    plan->is_hurried = false;
    if (plan->with.count)
        assay_isolate_pass(arena, &c->command, plan, result);
    else
        assay_blame(arena, plan, result);
    const char *signature = assay_finding_signature(arena, result->finding);
    w->slot->is_checking = false;
    bool is_holder = claim(arena, w, signature, plan, result, false);
    /* A driver's first name says next to nothing, so all of its findings are reduced but the slow.
     */
    bool is_vague = plan->device && result->finding->kind != ASSAY_FINDING_HANG;
    bool is_sample = assay_subject_is_foreign(plan) && (is_sampled(c, signature) || is_vague);
    if (!assay_subject_is_foreign(plan))
        signature = folder_of(c, campaign_signature(arena, c, signature))->text;
    if ((is_holder || is_sample) && !c->options->skips_reduction)
        campaign_finish(arena, w, signature, plan, result);
}

void campaign_record_checker_fault(assay_arena *arena, const worker *w, const assay_plan *plan,
                                   const assay_binary *module, const char *checker_fault) {
    assay_finding finding = {.kind = strcmp(checker_fault, "checker-timeout") == 0
                                         ? ASSAY_FINDING_HANG
                                         : ASSAY_FINDING_CRASH,
                             .detail = checker_fault,
                             .message = "the process that checked this module did not survive it",
                             .before = module};
    assay_check_result result = {.verdict = ASSAY_DIFFERS, .finding = &finding, .input = module};
    claim(arena, w, assay_finding_signature(arena, &finding), plan, &result, true);
}
