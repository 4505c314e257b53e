#ifndef ASSAY_FUZZ_CAMPAIGN_INTERNAL_H
#define ASSAY_FUZZ_CAMPAIGN_INTERNAL_H

#include <assay/internal/files.h>
#include <assay/unstable/campaign.h>
#include <stdatomic.h>

enum { BOARD_NAMES = 4096, BOARD_NAME_BYTES = 128, TRIAGE_SLOT = ASSAY_MAX_WORKERS };

typedef struct board_name {
    _Atomic uint64_t hash, hits;
    uint64_t first_run; /* under the findings' lock: 1 + the lowest run that showed it */
    atomic_bool is_written;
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
    atomic_bool stop, has_error;
    char error[512];
    board_slot slots[ASSAY_MAX_WORKERS + 1];
    board_name rewrites[BOARD_NAMES], signatures[BOARD_NAMES], submissions[BOARD_NAMES];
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
    assay_strings known, unreduced; /* signatures; the latter are left from earlier starts */
    assay_campaign_status earlier;  /* the time and coverage of earlier starts */
} campaign;

/* folder.c */
const char *campaign_path(assay_arena *arena, const campaign *c, const char *name);
/* What campaign.json holds. */
typedef struct campaign_state {
    uint64_t seed, next, counted;
    uint32_t shard, shards;
    assay_campaign_status status;
} campaign_state;
/* False if the folder has no such file. */
bool campaign_read_state(assay_arena *arena, const char *folder, campaign_state *state);
void campaign_add_totals(campaign *c, const assay_campaign_status *status);
void campaign_open(campaign *c);
void campaign_close(campaign *c);
void campaign_save(assay_arena *arena, const campaign *c, const assay_campaign_status *status);
bool campaign_knows(const campaign *c, const char *signature);

/* merge.c */
void campaign_merge(campaign *c);

/* worker.c. `checker_fault` says how the last worker in this slot ended in mid-check, or is NULL.
 */
void campaign_work(const campaign *c, uint32_t slot, const char *checker_fault);
assay_case campaign_case(assay_arena *arena, const campaign *c, uint64_t run);

/* engines.c */
void campaign_prepare_engine(campaign *c);
_Noreturn void campaign_become_engine(const campaign *c, uint32_t slot, uint32_t starts,
                                      uint64_t seconds);
/* Moves what AFL++ found into the inbox. */
void campaign_collect(assay_arena *arena, const campaign *c);

#endif
