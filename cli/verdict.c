/* Checks one module, and tells the result. */
#include "cli.h"
#include "report/report.h"
#include <assay/internal/finding_place.h>
#include <assay/internal/labels.h>
#include <assay/unstable/reduce.h>
#include <assay/unstable/verify.h>
#include <inttypes.h>

enum { MOST_BLOCK_NAMES = 6, LONGEST_FOLDER_NAME = 60 };
/* In a larger batch, the page only names the modules that passed. */
enum { MOST_DETAILED_PASSES = 20 };

typedef struct checking {
    assay_arena *arena;
    const assay_plan *plan;
    const assay_binary *input;
    assay_check_result result;
} checking;

static void check(void *argument) {
    checking *c = argument;
    c->result = assay_check(c->arena, c->plan, c->input);
}

assay_check_result cli_check(assay_arena *arena, const assay_plan *plan, const char *path,
                             const assay_binary *input) {
    checking c = {arena, plan, input};
    cli_about(arena->context, path, check, &c);
    return c.result;
}

int cli_status_of(assay_verdict verdict) {
    return verdict == ASSAY_REFINES   ? CLI_OK
           : verdict == ASSAY_DIFFERS ? CLI_FINDING
                                      : CLI_INCONCLUSIVE;
}

static void describe_coverage(cli_job *job, const assay_check_result *result) {
    const assay_judgement *overall = &result->overall;
    uint32_t count = overall->block_count, missed = overall->unreached_count;
    const assay_id *labels = overall->unreached;
    assay_text_printf(job->arena, &job->out, "; %u of %u blocks reached", count - missed, count);
    if (overall->is_traced) {
        missed = overall->unjudged_count;
        labels = overall->unjudged;
        assay_text_printf(job->arena, &job->out, ", %u judged", count - missed);
    }
    if (!missed) return;
    const char *const *names = assay_friendly_names(job->arena, result->input);
    for (uint32_t i = 0; i < ASSAY_MIN(missed, MOST_BLOCK_NAMES); i++)
        assay_text_printf(job->arena, &job->out, "%s %s", i ? "" : " (not",
                          assay_label_text(job->arena, result->input, names, labels[i]));
    assay_text_printf(job->arena, &job->out, missed > MOST_BLOCK_NAMES ? " ...)" : ")");
}

static void save_setups(cli_job *job, const assay_check_result *result) {
    const char *module = result->is_pair ? job->args->operands.items[0] : job->path;
    const char *path = cli_save_setups(job->arena, &result->overall, module);
    if (path)
        assay_text_printf(job->arena, &job->out, "  saved    %s\n",
                          cli_shown_name(job->arena, path));
}

static void describe_clean(cli_job *job, const assay_check_result *result) {
    assay_arena *arena = job->arena;
    const assay_run_counts *runs = &result->overall.runs;
    uint32_t discarded = runs->undefined + runs->raced + runs->out_of_fuel + runs->skipped;
    const char *proof = assay_proof_text(arena, result);
    if (result->proved) {
        assay_text_printf(arena, &job->out, "%s", proof);
    } else if (runs->judged) {
        assay_text_printf(arena, &job->out, "no difference on %u input%s", runs->judged,
                          runs->judged == 1 ? "" : "s");
        if (discarded) assay_text_printf(arena, &job->out, " (%u more discarded)", discarded);
        describe_coverage(job, result);
    } else {
        assay_text_printf(arena, &job->out, "no difference in the interface, and nothing to run");
    }
    assay_text_printf(arena, &job->out, "; %u -> %u instructions\n", result->input->inst_count,
                      result->output->inst_count);
    if (proof && !result->proved) assay_text_printf(arena, &job->out, "  proof    %s\n", proof);
}

/* The file's own name tells a reader which it is; the hash tells apart two of that name. */
static const char *folder_for(const cli_job *job, const assay_finding *finding) {
    const char *slash = strrchr(job->path, '/'), *name = slash ? slash + 1 : job->path;
    /* Of a pair or an older finding, the folder has the telling name. */
    if (slash && (strncmp(name, "before.", 7) == 0 || strncmp(name, "after.", 6) == 0))
        for (name = slash; name > job->path && name[-1] != '/';) name--;
    assay_text plain = {0};
    assay_text_append(job->arena, &plain, "", 0);
    while (*name && !strchr("./", *name) && plain.count < LONGEST_FOLDER_NAME) {
        size_t length = *name == '\\' ? 0 : assay_printable_length(name);
        assay_text_append(job->arena, &plain, length ? name : "_", length ? length : 1);
        name += length ? length : 1;
    }
    return assay_format(job->arena, "%s/findings/%s-%s-%06" PRIx64, cli_value(job->args, "--out"),
                        assay_finding_signature(job->arena, finding), plain.items,
                        assay_hash_bytes(0, job->path, strlen(job->path)) >> 40);
}

static void add_words(assay_arena *arena, assay_strings *words, const char *first,
                      const char *second) {
    assay_push(arena, words, first);
    if (second) assay_push(arena, words, second);
}

/* The command line again, for this one file or for its saved folder. */
static const char *replay_command(const cli_job *job, const assay_plan *plan,
                                  const assay_check_result *result, const char *folder) {
    static const char *const kept[] = {"--load",  "--with",     "--seed",         "--effort",
                                       "--input", "--timeout",  "--bisect-limit", "--robust",
                                       "--prove", "--no-proofs"};
    const cli_args *args = job->args;
    assay_arena *arena = job->arena;
    assay_strings words = {0};
    add_words(arena, &words, "assay", folder ? "test" : result->is_pair ? "equiv" : "check");
    for (uint32_t i = 0; i < args->names.count; i++)
        for (size_t k = 0; k < (folder ? 1 : ASSAY_COUNT(kept)); k++)
            if (strcmp(args->names.items[i], kept[k]) == 0)
                add_words(arena, &words, kept[k],
                          *args->values.items[i] ? args->values.items[i] : NULL);
    for (uint32_t i = 0; !folder && i < plan->flags.count; i++)
        add_words(arena, &words, plan->flags.items[i], NULL);
    if (!folder && result->is_pair) add_words(arena, &words, args->operands.items[0], NULL);
    const char *path = folder ? folder : job->path;
    add_words(arena, &words, path[0] == '-' && path[1] ? assay_path_in(arena, ".", path) : path,
              NULL);
    return cli_shell_command(arena, words);
}

static void describe_finding(cli_job *job, const assay_plan *shared, assay_check_result *result) {
    assay_arena *arena = job->arena;
    assay_plan own = *shared, *plan = &own;
    uint32_t size = result->input->inst_count;
    if (cli_has(job->args, "--out") && !result->is_pair)
        assay_reduce_finding(arena, plan, result, &(assay_reduction){0});
    assay_blame(arena, plan, result);
    assay_text_printf(arena, &job->out, "%s", assay_finding_text(arena, result->finding));
    const char *folder = NULL;
    if (cli_has(job->args, "--out")) {
        folder = assay_finding_add(arena, folder_for(job, result->finding), plan, result);
        if (result->input->inst_count < size)
            assay_text_printf(arena, &job->out, "  reduced  %u -> %u instructions\n", size,
                              result->input->inst_count);
        assay_text_printf(arena, &job->out, "  saved    %s\n", cli_shown_name(arena, folder));
        json_object_set_new(job->json, "folder", cli_json_path(arena, folder));
    }
    const char *replay = replay_command(job, plan, result, folder);
    assay_text_printf(arena, &job->out, "  replay   %s\n", replay);
    json_object_set_new(job->json, "replay", assay_json_string(replay));
}

void cli_add_result(cli_job *job, const assay_check_result *result) {
    if (cli_has(job->args, "--json") || cli_has(job->args, "--junit") ||
        cli_has(job->args, "--html"))
        json_object_update_new(job->json, assay_check_result_json(job->arena, result));
    bool needs_look = result->verdict != ASSAY_REFINES || job->batch_size <= MOST_DETAILED_PASSES;
    if (cli_has(job->args, "--html") && needs_look && (result->output || result->finding))
        json_object_set_new(job->json, "html",
                            assay_json_string(cli_html_details(job->arena, result)));
}

int cli_conclude(cli_job *job, const assay_plan *plan, assay_check_result *result) {
    assay_text_printf(job->arena, &job->out, "%s: ", cli_shown_name(job->arena, job->path));
    if (result->finding)
        describe_finding(job, plan, result);
    else if (result->verdict == ASSAY_INCONCLUSIVE)
        assay_text_printf(job->arena, &job->out, "inconclusive: %s\n", result->reason);
    else
        describe_clean(job, result);
    assay_foreach (assay_warning, warning, &result->warnings)
        assay_text_printf(job->arena, &job->out, "  warning  on some inputs, already: %s\n",
                          warning->text);
    if (!result->finding && cli_has(job->args, "--save-inputs")) save_setups(job, result);
    cli_add_result(job, result);
    return cli_status_of(result->verdict);
}

static void verify(void *argument) {
    checking *c = argument;
    assay_arena *scratch = assay_arena_create(c->arena->context);
    assay_module_load_verified(scratch, c->input, assay_plan_verify_flags(c->plan));
    assay_arena_destroy(scratch);
}

const assay_binary *cli_load_valid(assay_arena *arena, const cli_args *args, const assay_plan *plan,
                                   const char *path) {
    checking c = {arena, plan, cli_load_any(arena, args, path)};
    if (!c.input->undecoded) cli_about(arena->context, path, verify, &c);
    return c.input;
}
