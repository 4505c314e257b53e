/* The counters and names that a campaign's processes share, through a mapped file. */
#include "internal.h"
#include <assay/unstable/finding_folder.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Before blame, one signature may cover several faults. So a few of each are passed on, and then
 * ever fewer. */
enum { FIRST_SUBMISSIONS = 16, LATER_SUBMISSION_INTERVAL = 16 };

assay_board *board_map(assay_arena *arena, const char *path) {
    int file = open(path, O_RDWR);
    void *memory =
        file < 0 ? MAP_FAILED
                 : mmap(NULL, sizeof(assay_board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int cause = errno;
    if (file >= 0) close(file);
    if (memory == MAP_FAILED)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: %s", path, strerror(cause));
    return memory;
}

assay_board *assay_board_open(assay_arena *arena, const char *folder) {
    return board_map(arena, assay_format(arena, "%s/board", folder));
}

board_name *board_find(board_name *table, const char *text) {
    uint64_t hash = assay_hash_bytes(0, text, strlen(text)) | 1;
    for (uint32_t probe = 0; probe < BOARD_NAMES; probe++) {
        board_name *name = &table[((hash >> 1) + probe) % BOARD_NAMES];
        uint64_t found = name->hash;
        if (found == 0 && atomic_compare_exchange_strong(&name->hash, &found, hash)) {
            snprintf(name->text, sizeof name->text, "%s", text);
            name->is_written = true;
            return name;
        }
        if (found == hash) return name;
    }
    return NULL;
}

void board_fail(assay_board *board, const char *message) {
    if (!atomic_exchange(&board->has_error, true))
        snprintf(board->error, sizeof board->error, "%s", message);
    board->stop = true;
}

typedef struct hearing {
    assay_board *board;
    assay_rewrite_listener next;
} hearing;

static void hear(void *user, const char *what) {
    const hearing *h = user;
    board_find(h->board->rewrites, what);
    if (h->next.hear) h->next.hear(h->next.user, what);
}

typedef struct checking {
    assay_arena *arena;
    const assay_plan *plan;
    const assay_binary *module;
    assay_check_result result;
} checking;

static void check(void *argument) {
    checking *call = argument;
    call->result = assay_check(call->arena, call->plan, call->module);
}

/* AFL++ runs each new input several times over, which is still one run. This has no branch on the
 * outcome, since that would look to it like an unstable target. */
static unsigned count_as_run(assay_board *board, const assay_binary *module) {
    if (!board->has_engine) return 1;
    uint64_t hash = assay_hash_bytes(0, module->words, module->word_count * sizeof(uint32_t));
    return atomic_exchange(&board->recent_modules[hash % ASSAY_MAX_WORKERS], hash) != hash;
}

assay_check_result assay_check_case(assay_arena *arena, assay_plan *plan,
                                    const assay_binary *module, assay_board *board) {
    if (!board) return assay_check(arena, plan, module);
    assay_pipeline *pipeline = assay_copy(arena, plan->pipeline, sizeof *pipeline);
    hearing listener = {board, pipeline->options.listener};
    pipeline->options.listener = (assay_rewrite_listener){hear, &listener};
    assay_plan listening = *plan;
    listening.pipeline = pipeline;
    checking call = {arena, &listening, module};
    assay_status status = assay_try(arena->context, check, &call);
    /* Only now, so that a run that is killed and later repeated counts once. */
    unsigned runs = count_as_run(board, module);
    board->runs += runs;
    if (status != ASSAY_OK)
        assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
    board->valid += runs;
    board->instructions += (uint64_t)runs * module->inst_count;
    board->conclusive += runs & (call.result.verdict != ASSAY_INCONCLUSIVE);
    assay_named_passes named = {0};
    if (board->has_named_passes) named = assay_plan_named_passes(arena, plan);
    for (uint32_t i = 0; i < ASSAY_MIN(named.count, MOST_FIRINGS); i++)
        board->firings[i] += runs & assay_has_fired(&named.items[i], &call.result);
    return call.result;
}

void assay_board_submit(assay_arena *arena, assay_board *board, const char *folder,
                        const assay_check_result *result) {
    board_name *name =
        board_find(board->submissions, assay_finding_signature(arena, result->finding));
    uint64_t hits = name ? ++name->hits : 0;
    if (hits > FIRST_SUBMISSIONS && hits % LATER_SUBMISSION_INTERVAL != 0) return;
    size_t size = result->input->word_count * sizeof(uint32_t);
    unsigned long long hash = assay_hash_bytes(0, result->input->words, size);
    assay_file_replace(arena, assay_format(arena, "%s/inbox/finding-%016llx", folder, hash),
                       result->input->words, size);
}
