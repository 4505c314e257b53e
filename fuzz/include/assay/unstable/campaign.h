/* A fuzzing campaign, kept in a folder; docs/fuzzing.md gives the format. It forks its workers, so
 * call it from a program that has no other threads. */
#ifndef ASSAY_CAMPAIGN_H
#define ASSAY_CAMPAIGN_H

#include <assay/unstable/generate.h>
#include <assay/unstable/harness.h>
#include <signal.h>

enum { ASSAY_CAMPAIGN_FORMAT = 1, ASSAY_MAX_WORKERS = 256 };

typedef enum assay_engine { ASSAY_BUILT_IN, ASSAY_LIBFUZZER, ASSAY_AFL } assay_engine;

typedef struct assay_coverage_point {
    double seconds;
    uint32_t count;
} assay_coverage_point;

typedef struct assay_campaign_finding {
    const char *signature, *folder;
    uint64_t hits; /* since this start */
    bool is_known, is_reduced;
    bool is_fixed; /* it no longer showed when it was replayed */
} assay_campaign_finding;

typedef struct assay_firing {
    const char *name; /* a flag that was given, or the command */
    uint64_t modules; /* that it changed */
} assay_firing;

/* Of all the campaign's starts together. */
typedef struct assay_campaign_status {
    double seconds;
    uint64_t runs, valid, conclusive;
    uint64_t instructions;  /* of the valid modules */
    assay_strings rewrites; /* the rules and other rewrites that fired, sorted: the coverage */
    ASSAY_VEC(assay_coverage_point) coverage;
    ASSAY_VEC(assay_campaign_finding) findings; /* sorted */
    const char *error;                          /* why it stopped early, or NULL */
    ASSAY_VEC(assay_firing) firings;
} assay_campaign_status;

typedef struct assay_seed {
    const assay_binary *module;
    assay_strings flags; /* of a file test, which was written to set off those passes */
    bool needs_flags;    /* it is valid only before legalization */
} assay_seed;

typedef struct assay_campaign {
    const char *folder;
    assay_plan plan; /* with neither flags nor a command, each case picks its own passes */
    assay_engine engine;
    const char *programs; /* the folder that has the engine's build of the targets */
    uint64_t seed;
    bool has_seed; /* else that of the folder, or 0 */
    uint32_t shard,
        shards; /* takes runs of its own, as number `shard` from 0; 0 shards: as before */
    assay_strings
        merged; /* campaigns whose findings and totals the folder takes; nothing then runs */
    uint64_t seconds, runs; /* for this start; 0 sets no limit */
    uint32_t jobs, size;    /* the size of generated modules; 0 leaves it to chance */
    bool stops_at_finding;  /* the first that is not known */
    bool skips_reduction;
    ASSAY_VEC(assay_seed) seeds;
    assay_strings known; /* folders with findings at any depth */

    const volatile sig_atomic_t *interrupted;
    void (*progress)(void *user, const assay_campaign_status *status); /* a few times a second */
    void *user;
    assay_gen_options generator; /* `size` above, unless 0, replaces its size */
    assay_strings
        plugins; /* the files of the plan's extra passes, which an engine's target loads */
} assay_campaign;

assay_campaign_status assay_campaign_run(assay_arena *arena, const assay_campaign *campaign);

/* ---- For a target that an engine runs within a campaign ---- */

typedef struct assay_board assay_board;

assay_board *assay_board_open(assay_arena *arena, const char *folder);
/* assay_check, counted on the board if there is one. */
assay_check_result assay_check_case(assay_arena *arena, assay_plan *plan,
                                    const assay_binary *module, assay_board *board);
/* Leaves the module for the campaign to reduce, unless it has had enough of the like. */
void assay_board_submit(assay_arena *arena, assay_board *board, const char *folder,
                        const assay_check_result *result);

#endif
