#ifndef ASSAY_FUZZ_CAMPAIGN_INTERNAL_H
#define ASSAY_FUZZ_CAMPAIGN_INTERNAL_H

#include <assay/internal/files.h>
#include <assay/internal/subject.h>
#include <assay/unstable/campaign.h>
#include <stdatomic.h>

enum { BOARD_NAMES = 4096, BOARD_NAME_BYTES = 128, TRIAGE_SLOT = ASSAY_MAX_WORKERS };
enum { SURVEY_RUNS = 512, MOST_FIRINGS = 64 };

typedef struct board_name {
    _Atomic uint64_t hash, hits;
    /* These two change under the findings' lock. */
    uint64_t first_run; /* 1 + the lowest run that showed it; 0 if it has no folder */
    uint32_t same_as;   /* 1 + the index of the signature whose folder has this cause; or 0 */
    atomic_bool is_written, is_known, is_fixed;
    bool has_older_name; /* `same_as` is a folder that an earlier release named */
    char text[BOARD_NAME_BYTES];
} board_name;

typedef struct board_slot {
    _Atomic uint64_t run;     /* 1 + the run that is not yet done with, or 0 */
    _Atomic uint64_t started; /* counts the checks begun, to show that the worker is alive */
    atomic_bool is_checking, is_reducing;
} board_slot;

/* Memory that all the campaign's processes share. */
struct assay_board {
    _Atomic uint64_t next, runs, valid, conclusive, instructions;
    atomic_bool stop, has_error, has_named_passes, has_engine;
    _Atomic uint64_t recent_modules[ASSAY_MAX_WORKERS]; /* hashes, each at its remainder */
    char error[512];
    _Atomic uint32_t replays_begun, replays_done;
    _Atomic uint64_t firings[MOST_FIRINGS]; /* by the campaign's named passes */
    _Atomic uint8_t survey[SURVEY_RUNS];    /* see steering.c */
    board_slot slots[ASSAY_MAX_WORKERS + 1];
    board_name rewrites[BOARD_NAMES], signatures[BOARD_NAMES], submissions[BOARD_NAMES];
    board_name provisional[BOARD_NAMES];
};

assay_board *board_map(assay_arena *arena, const char *path);
/* Adds the name if need be. NULL if the table is full. */
board_name *board_find(board_name *table, const char *text);
void board_fail(assay_board *board, const char *message);

typedef struct campaign {
    const assay_campaign *options;
    assay_arena *arena;
    assay_board *board;
    int lock_file;
    uint32_t shard, shards;
    uint64_t counted;   /* runs below this are in the totals already, should they be repeated */
    uint64_t seed, end; /* runs are numbered below `end` */
    uint64_t survey_start;
    assay_named_passes named;
    assay_split_command command;
    assay_strings known, stored; /* the folders of findings to replay: under --known, and its own */
    assay_strings unreduced;     /* signatures that earlier starts left */
    assay_campaign_status earlier; /* the time and coverage of earlier starts */
} campaign;

static inline bool campaign_is_replaying(const campaign *c) {
    return c->board->replays_done < c->known.count + c->stored.count;
}

typedef struct worker {
    const campaign *campaign;
    assay_context *context;
    board_slot *slot;
    uint64_t run;
    const char *name; /* of a file in the inbox, or of a finding to reduce */
    const char *checker_fault;
    const struct steering *steering; /* NULL until the survey is over */
} worker;

/* folder.c */
const char *campaign_path(assay_arena *arena, const campaign *c, const char *name);
/* What campaign.json holds. */
typedef struct campaign_state {
    uint64_t seed, next, counted;
    uint32_t shard, shards;
    assay_campaign_status status;
    uint64_t survey_start;
    const char *survey_of, *survey; /* or NULL */
} campaign_state;
/* False if the folder has no such file. */
bool campaign_read_state(assay_arena *arena, const char *folder, campaign_state *state);
void campaign_add_totals(campaign *c, const assay_campaign_status *status);
void campaign_open(campaign *c);
void campaign_close(campaign *c);
void campaign_save(assay_arena *arena, const campaign *c, const assay_campaign_status *status);
/* `kind` is "findings", "unreduced" or "fixed". */
const char *campaign_entry(assay_arena *arena, const campaign *c, const char *kind,
                           const char *signature);

/* merge.c */
void campaign_merge(campaign *c);

/* worker.c. `checker_fault` says how the last worker in this slot ended in mid-check, or is NULL.
 */
void campaign_work(const campaign *c, uint32_t slot, const char *checker_fault);

/* cases.c. A function of the seed, the run's number and the survey alone. `steering` may be NULL.
 */
assay_case campaign_case(assay_arena *arena, const campaign *c, uint64_t run,
                         const struct steering *steering);
/* The seed of the run's module before any steering; false if it is not a generated one. */
bool campaign_generator_seed(const campaign *c, uint64_t run, uint64_t *seed);
assay_gen_options campaign_generator(const campaign *c);

/* steering.c */
void survey_note(const campaign *c, uint64_t run, uint64_t fired, bool has_finding);
/* Waits for the runs of the survey that are still in hand. */
const struct steering *survey_conclude(assay_arena *arena, const campaign *c);
uint64_t steered_seed(const campaign *c, const struct steering *steering, uint64_t seed);

/* findings.c */
void campaign_record(assay_arena *arena, const worker *w, assay_plan *plan,
                     assay_check_result *result);
/* A crash or hang that no pass can be blamed for: one of the audit or the oracle, or one that only
 * the engine's sanitizer sees. It cannot be reduced here. */
void campaign_record_checker_fault(assay_arena *arena, const worker *w, const assay_plan *plan,
                                   const assay_binary *module, const char *checker_fault);
/* Reduces and blames. */
void campaign_shrink(assay_arena *arena, const worker *w, assay_plan *plan,
                     assay_check_result *result);
/* Reduces the finding that is stored under this signature. */
void campaign_finish(assay_arena *arena, const worker *w, const char *signature, assay_plan *plan,
                     assay_check_result *result);
board_name *campaign_signature(assay_arena *arena, const campaign *c, const char *signature);

/* replay.c */
void campaign_replay_next(worker *w);
void campaign_reduce_stored(void *worker);

/* engines.c */
void campaign_prepare_engine(campaign *c);
_Noreturn void campaign_become_engine(const campaign *c, uint32_t slot, uint32_t starts,
                                      uint64_t seconds);
/* Moves what AFL++ found into the inbox. */
void campaign_collect(assay_arena *arena, const campaign *c);

#endif
