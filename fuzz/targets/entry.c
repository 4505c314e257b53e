/* The entry points that libFuzzer calls, and that AFL++'s persistent driver calls too. The build
 * names the target in ASSAY_FUZZ_TARGET, and defines ASSAY_FUZZ_PLUGIN if it links a pass of the
 * user's. The engines' interface has no room for state, so that is global here. */
#include <assay/unstable/campaign.h>
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/plugin.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static const assay_target *target;
static assay_context *settings;
static assay_plan plan;
static assay_board *board;
static const char *campaign_folder;
static assay_gen_options generator;

/* The rules are rows of tables, so edges cannot tell one from another. Each rewrite that fires is
 * therefore a feature of its own. */
#ifdef __AFL_COMPILER
/* Not __afl_area_ptr itself: the instrumentation declares that, and a second one does not link. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __afl_coverage_interesting(uint8_t count, uint32_t at);
extern unsigned int __afl_map_size;
/* NOLINTEND(bugprone-reserved-identifier) */

/* The map is shared with the edges, few of which are taken this often. */
static void note_feature(uint64_t hash) {
    __afl_coverage_interesting(128, (uint32_t)(hash % __afl_map_size));
}
#else
__attribute__((used, section("__libfuzzer_extra_counters"))) static uint8_t features[1 << 14];

static void note_feature(uint64_t hash) { features[hash % sizeof features] = 1; }
#endif

static void note_rewrite(void *unused, const char *name) {
    (void)unused;
    note_feature(assay_hash_bytes(0, name, strlen(name)));
}

static void add_passes(assay_arena *arena, const assay_plugin *plugin) {
    for (size_t i = 0; i < ASSAY_COUNT(plugin->passes) && plugin->passes[i]; i++)
        assay_push(arena, &plan.extra_passes, plugin->passes[i]);
}

static void load_plugin(assay_arena *arena, const char *path) {
    void *library = dlopen(strchr(path, '/') ? path : assay_format(arena, "./%s", path), RTLD_NOW);
    const assay_plugin *plugin = library ? dlsym(library, "assay_this_plugin") : NULL;
    if (!plugin || plugin->layout != ASSAY_PLUGIN_LAYOUT)
        assay_fail(arena->context, ASSAY_BAD_USAGE, "cannot load %s: %s", path,
                   plugin ? "built against another Assay's headers" : dlerror());
    add_passes(arena, plugin);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static void read_settings(void *unused) {
    (void)unused;
    assay_arena *arena = assay_arena_create(settings);
#ifdef ASSAY_FUZZ_PLUGIN
    add_passes(arena, &assay_this_plugin);
#endif
    assay_strings plugins =
        assay_split_words(arena, variable("ASSAY_FUZZ_LOAD") ? variable("ASSAY_FUZZ_LOAD") : "");
    assay_foreach (const char *, path, &plugins) load_plugin(arena, *path);
    generator = assay_gen_options_parse(variable("ASSAY_FUZZ_GENERATOR"));
    const char *passes = variable("ASSAY_FUZZ_PASSES"), *command = variable("ASSAY_FUZZ_WITH");
    assay_strings flags = assay_split_words(arena, passes ? passes : "");
    if (command) assay_plan_set_command(arena, &plan, command);
    assay_plan_set_flags(arena, &plan, flags.items, flags.count);
    campaign_folder = variable("ASSAY_FUZZ_OUT");
    if (campaign_folder) board = assay_board_open(arena, campaign_folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    target = assay_find_target(ASSAY_FUZZ_TARGET);
    settings = assay_context_create(NULL);
    if (assay_try(settings, read_settings, NULL) == ASSAY_OK) return 0;
    fprintf(stderr, "assay-fuzz-%s: %s\n", target->name, assay_context_error(settings));
    exit(2);
}

typedef struct input {
    assay_context *context;
    const uint8_t *data;
    size_t size;
} input;

static void run(void *argument) {
    const input *in = argument;
    assay_arena *arena = assay_arena_create(in->context);
    if (target->run) {
        target->run(arena, in->data, in->size);
        return;
    }
    assay_case decoded = target->decode(arena, in->data, in->size);
    assay_plan own = assay_case_plan(arena, &plan, decoded);
    assay_pipeline *listening = assay_copy(arena, own.pipeline, sizeof *listening);
    listening->options.listener = (assay_rewrite_listener){note_rewrite};
    own.pipeline = listening;
    assay_check_result result = assay_check_case(arena, &own, decoded.module, board);
    if (!result.finding) return;
    if (board) {
        assay_board_submit(arena, board, campaign_folder, &result);
        return;
    }
    assay_blame(arena, &own, &result);
    fprintf(stderr, "%s\n  passes   %s\n", assay_finding_text(arena, result.finding),
            assay_join_words(arena, own.flags.items, own.flags.count));
    const char *folder = variable("ASSAY_FUZZ_SAVE");
    if (folder) assay_finding_save(arena, folder, &own, &result);
    assay_fail(in->context, ASSAY_BROKEN, "%s", assay_finding_signature(arena, result.finding));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* A new context each time, so that no run depends on the memory that another left. */
    input in = {assay_context_create(NULL), data, size};
    assay_status status = assay_try(in.context, run, &in);
    if (status == ASSAY_BROKEN || (status == ASSAY_BAD_USAGE && plan.with.count)) {
        fprintf(stderr, "ERROR: assay: %s\n", assay_context_error(in.context));
        abort();
    }
    assay_context_destroy(in.context);
    return 0;
}

#ifdef ASSAY_FUZZ_MODULES
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t capacity, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    if (seed % 100 >= target->module_percent) return LLVMFuzzerMutate(data, size, capacity);
    return assay_mutate_or_generate(settings, data, size, NULL, 0, data, capacity, seed,
                                    &generator);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t capacity, unsigned seed) {
    if (seed % 100 >= target->module_percent) return 0;
    return assay_mutate_or_generate(settings, data, size, other, other_size, out, capacity, seed,
                                    &generator);
}
#endif
