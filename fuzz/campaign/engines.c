/* Runs libFuzzer or AFL++ on the target for mutated modules. The target reports to the campaign
 * through the board and the inbox, where the engine's own crashes go too. */
#include "internal.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GENERATED_SEEDS = 16, MAX_INPUT_BYTES = 65536 };

static const char *program(const campaign *c, const char *name) {
    const char *path = assay_format(c->arena, "%s/%s", c->options->programs, name);
    if (access(path, R_OK) != 0)
        assay_fail(c->arena->context, ASSAY_BAD_USAGE,
                   "%s: %s; build it with `ci/fuzz build %s`, or name its folder with --targets",
                   path, strerror(errno), c->options->engine == ASSAY_AFL ? "afl" : "libfuzzer");
    return path;
}

static void add_to_corpus(const campaign *c, const assay_binary *module) {
    size_t size = module->word_count * sizeof(uint32_t);
    unsigned long long hash = assay_hash_bytes(0, module->words, size);
    if (size <= MAX_INPUT_BYTES)
        assay_file_replace(
            c->arena, assay_format(c->arena, "%s/corpus/seed-%016llx", c->options->folder, hash),
            module->words, size);
}

void campaign_prepare_engine(campaign *c) {
    program(c, "assay-fuzz-mutated");
    if (c->options->engine == ASSAY_AFL) program(c, "assay-afl-mutator.so");
    assay_folder_create(c->arena, campaign_path(c->arena, c, "corpus"));
    for (uint32_t i = 0; i < c->options->seeds.count; i++)
        add_to_corpus(c, c->options->seeds.items[i].module);
    for (uint32_t i = 0; i < GENERATED_SEEDS; i++)
        add_to_corpus(c, campaign_case(c->arena, c, i, NULL).module);
}

/* With so many features to an input, the entropic schedule takes longer than the target. */
static void become_libfuzzer(const campaign *c, unsigned seed, unsigned long long seconds) {
    assay_arena *arena = c->arena;
    const char *target = program(c, "assay-fuzz-mutated");
    execl(target, target, assay_format(arena, "-seed=%u", seed),
          assay_format(arena, "-max_total_time=%llu", seconds),
          assay_format(arena, "-max_len=%d", MAX_INPUT_BYTES), "-timeout=60",
          "-report_slow_units=60", "-entropic=0",
          assay_format(arena, "-artifact_prefix=%s/inbox/", c->options->folder),
          campaign_path(arena, c, "corpus"), (char *)NULL);
}

static void become_afl(const campaign *c, uint32_t slot, unsigned seed,
                       unsigned long long seconds) {
    static const char *const switches[] = {"AFL_CUSTOM_MUTATOR_ONLY",
                                           "AFL_DISABLE_TRIM",
                                           "AFL_AUTORESUME",
                                           "AFL_NO_UI",
                                           "AFL_NO_AFFINITY",
                                           "AFL_SKIP_CPUFREQ",
                                           "AFL_FAST_CAL",
                                           "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"};
    assay_arena *arena = c->arena;
    for (size_t i = 0; i < ASSAY_COUNT(switches); i++) setenv(switches[i], "1", true);
    setenv("AFL_CUSTOM_MUTATOR_LIBRARY", program(c, "assay-afl-mutator.so"), true);
    execlp("afl-fuzz", "afl-fuzz", "-i", campaign_path(arena, c, "corpus"), "-o",
           campaign_path(arena, c, "afl"), "-S", assay_format(arena, "%u", slot), "-s",
           assay_format(arena, "%u", seed), "-t", "20000", "-V",
           assay_format(arena, "%llu", seconds ? seconds : INT32_MAX), "--",
           program(c, "assay-fuzz-mutated"), (char *)NULL);
}

void campaign_become_engine(const campaign *c, uint32_t slot, uint32_t starts, uint64_t seconds) {
    const assay_plan *plan = &c->options->plan;
    c->board->has_engine = true;
    setenv("ASSAY_FUZZ_OUT", c->options->folder, true);
    setenv("ASSAY_FUZZ_PASSES", assay_join_words(c->arena, plan->flags.items, plan->flags.count),
           true);
    setenv("ASSAY_FUZZ_WITH", assay_join_words(c->arena, plan->with.items, plan->with.count), true);
    const assay_strings *plugins = &c->options->plugins;
    setenv("ASSAY_FUZZ_LOAD", assay_join_words(c->arena, plugins->items, plugins->count), true);
    assay_gen_options generator = campaign_generator(c);
    setenv("ASSAY_FUZZ_GENERATOR", assay_gen_options_text(c->arena, &generator), true);
    const char *log = assay_format(c->arena, "%s/engine-%u.log", c->options->folder, slot);
    int file = open(log, O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (file >= 0 && dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0) {
        uint64_t mixed = assay_hash(assay_hash(c->seed, c->board->runs), assay_pair(slot, starts));
        unsigned seed = (unsigned)(mixed >> 33) | 1;
        if (c->options->engine == ASSAY_AFL)
            become_afl(c, slot, seed, seconds);
        else
            become_libfuzzer(c, seed, seconds);
    }
    board_fail(c->board, assay_format(c->arena, "cannot start %s: %s",
                                      c->options->engine == ASSAY_AFL ? "afl-fuzz" : "libFuzzer",
                                      strerror(errno)));
    _exit(1);
}

void campaign_collect(assay_arena *arena, const campaign *c) {
    for (uint32_t i = 0; c->options->engine == ASSAY_AFL && i < 2 * c->options->jobs; i++) {
        const char *folder = assay_format(arena, "%s/afl/%u/%s", c->options->folder, i / 2,
                                          i % 2 ? "hangs" : "crashes");
        assay_strings names = assay_folder_list(arena, folder);
        for (uint32_t n = 0; n < names.count; n++)
            if (strncmp(names.items[n], "id:", 3) == 0)
                rename(
                    assay_format(arena, "%s/%s", folder, names.items[n]),
                    assay_format(arena, "%s/inbox/%u-%s", c->options->folder, i, names.items[n]));
    }
}
