/* Narrows another optimizer's finding to the fewest flags, and to the first pass that goes wrong.
 */
#include "findings.h"
#include <assay/internal/files.h>
#include <assay/internal/subject.h>
#include <assay/unstable/finding_folder.h>

enum { QUESTION_TIMEOUT = 5 };

static bool is_placeholder(const char *word) {
    return strstr(word, "{in}") || strstr(word, "{out}");
}

/* How many words from `at` make one flag that may go; 0 if none. Other single-dash flags stay,
 * since they tend to be a wrapper's own, like the -c of a shell. */
static uint32_t flag_length(assay_strings words, uint32_t at) {
    const char *word = words.items[at];
    if (word[0] != '-' || (word[1] != '-' && word[1] != 'O') || is_placeholder(word)) return 0;
    const char *next = at + 1 < words.count ? words.items[at + 1] : "-";
    return 1 + (!strchr(word, '=') && next[0] != '-' && !is_placeholder(next));
}

static void add_words(assay_arena *arena, assay_strings *to, const char *const *words,
                      uint32_t count) {
    for (uint32_t i = 0; i < count; i++) assay_push(arena, to, words[i]);
}

const char *assay_command_version(assay_arena *arena, assay_strings with) {
    uint32_t count = 1;
    while (count < with.count && !is_placeholder(with.items[count]) && !flag_length(with, count))
        count++;
    while (count > 1 && with.items[count - 1][0] == '-') count--;
    assay_strings argv = {0};
    add_words(arena, &argv, with.items, count);
    add_words(arena, &argv, (const char *[]){"--version", NULL}, 2);
    assay_process_result ran = assay_process_run(arena, argv.items, QUESTION_TIMEOUT);
    int length = (int)ASSAY_MIN(strcspn(ran.output, "\r\n"), 200);
    if (ran.ending != ASSAY_EXITED || ran.code || !length) return NULL;
    return assay_format(arena, "%.*s", length, ran.output);
}

typedef struct question {
    assay_arena *arena;
    assay_strings with;
    uint32_t at; /* the flag that is asked about */
    assay_strings passes;
} question;

/* The command on an empty module, with these in place of its own flags. */
static assay_process_result run_on_nothing(const question *q, const char *folder,
                                           const char *const *flags, uint32_t count) {
    static const uint32_t empty[] = {ASSAY_MAGIC,
                                     1 << 16,
                                     0,
                                     1,
                                     0,
                                     2 << 16 | SpvOpCapability,
                                     SpvCapabilityShader,
                                     2 << 16 | SpvOpCapability,
                                     SpvCapabilityLinkage,
                                     3 << 16 | SpvOpMemoryModel,
                                     SpvAddressingModelLogical,
                                     SpvMemoryModelGLSL450};
    assay_arena *arena = q->arena;
    const char *in = assay_path_in(arena, folder, "in.spv"),
               *out = assay_path_in(arena, folder, "out.spv");
    assay_file_write(arena, in, empty, sizeof empty);
    assay_strings argv = {0};
    for (uint32_t i = 0; i < q->with.count;) {
        uint32_t length = i ? flag_length(q->with, i) : 0;
        if (i == q->at) add_words(arena, &argv, flags, count);
        if (!length)
            assay_push(arena, &argv,
                       assay_replace_text(arena,
                                          assay_replace_text(arena, q->with.items[i], "{in}", in),
                                          "{out}", out));
        i += ASSAY_MAX(length, 1);
    }
    assay_push(arena, &argv, NULL);
    return assay_process_run(arena, argv.items, QUESTION_TIMEOUT);
}

static bool takes(const question *q, const char *folder, const char *const *flags, uint32_t count) {
    assay_process_result ran = run_on_nothing(q, folder, flags, count);
    return ran.ending == ASSAY_EXITED && !ran.code;
}

/* Reads the names from what --print-all prints. A pass that has no flag of its name is left out. */
static void ask_for_passes(void *user, const char *folder) {
    static const char heading[] = "; IR before pass ";
    question *q = user;
    const char *text =
        run_on_nothing(q, folder, (const char *[]){"--print-all", q->with.items[q->at]}, 2).output;
    assay_strings names = {0};
    while ((text = strstr(text, heading))) {
        text += strlen(heading);
        assay_push(q->arena, &names,
                   assay_format(q->arena, "--%.*s", (int)strcspn(text, " \r\n"), text));
    }
    bool are_all_flags = names.count < 2 || takes(q, folder, names.items, names.count);
    assay_foreach (const char *, name, &names)
        if (are_all_flags || takes(q, folder, name, 1)) assay_push(q->arena, &q->passes, *name);
}

assay_split_command assay_command_split(assay_arena *arena, const assay_plan *plan) {
    assay_split_command split = {0};
    for (uint32_t at = 0; at < plan->with.count; at++) {
        question q = {arena, plan->with, at};
        if (at && flag_length(plan->with, at) == 1)
            assay_with_temporary_folder(arena, ask_for_passes, &q);
        if (q.passes.count && !split.passes.count) split.position = split.rest.count;
        /* A pass's name need not be its flag, so one that has a flag of its own keeps that. */
        if (q.passes.count > 1)
            add_words(arena, &split.passes, q.passes.items, q.passes.count);
        else
            assay_push(arena, q.passes.count ? &split.passes : &split.rest, plan->with.items[at]);
    }
    return split;
}

assay_strings assay_command_with(assay_arena *arena, const assay_split_command *split,
                                 const char *const *passes, uint32_t count) {
    assay_strings words = {0};
    add_words(arena, &words, split->rest.items, split->position);
    add_words(arena, &words, passes, count);
    add_words(arena, &words, split->rest.items + split->position,
              split->rest.count - split->position);
    return words;
}

static void narrow_flags(assay_arena *arena, assay_plan plan, assay_check_result *result) {
    for (uint32_t at = plan.with.count; at-- > 1;) {
        uint32_t length = flag_length(plan.with, at);
        if (!length) continue;
        assay_plan fewer = plan;
        fewer.with = (assay_strings){0};
        for (uint32_t i = 0; i < plan.with.count; i++)
            if (i < at || i >= at + length) assay_push(arena, &fewer.with, plan.with.items[i]);
        /* The terms stay those of the whole command. */
        fewer.flags.capacity = fewer.flags.count;
        assay_push(arena, &fewer.flags, plan.with.items[at]);

        assay_arena *scratch = assay_arena_create(arena->context);
        assay_check_result rerun = assay_check(scratch, &fewer, result->input);
        bool same = rerun.finding && assay_same_finding(rerun.finding, result->finding);
        assay_arena_destroy(scratch);
        if (same) plan = fewer;
    }
    if (plan.with.count == result->finding->with.count) return;
    assay_check_result narrow = assay_check(arena, &plan, result->input);
    if (narrow.finding) *result = narrow;
}

/* Of the lists that begin the passes, the shortest that shows any fault. `result` becomes what it
 * shows, and `clean` the output of the one before. Returns its length, or 0 if none does. */
static uint32_t first_faulty_prefix(assay_arena *arena, const assay_split_command *split,
                                    assay_plan plan, assay_check_result *result,
                                    const assay_binary **clean) {
    uint32_t good = 0, bad = split->passes.count + 1;
    *clean = result->input;
    while (bad - good > 1) {
        uint32_t middle = good + (bad - good) / 2;
        plan.with = assay_command_with(arena, split, split->passes.items, middle);
        assay_check_result rerun = assay_check(arena, &plan, result->input);
        if (rerun.finding) {
            bad = middle;
            *result = rerun;
        } else {
            good = middle;
            *clean = rerun.output;
        }
    }
    return bad <= split->passes.count ? bad : 0;
}

/* As the reducer will write it, which loses oddities such as a debug marker after a terminator. */
static const assay_binary *rewritten(assay_arena *arena, const assay_binary *binary) {
    assay_words words = assay_module_write(arena, assay_module_load(arena, binary), 0);
    return assay_binary_read(arena, words.items, words.count * sizeof(uint32_t));
}

void assay_isolate_pass(assay_arena *arena, const assay_split_command *split, assay_plan *plan,
                        assay_check_result *result) {
    assay_finding_kind kind = result->finding->kind;
    assay_plan pinned = *plan;
    if (result->finding->difference.input_count) {
        pinned.judge.pins = result->finding->difference.inputs;
        pinned.judge.pin_count = result->finding->difference.input_count;
    }
    /* Each rerun of a hang would take the whole time limit, and a failure is any failure. */
    if (kind == ASSAY_FINDING_HANG || kind == ASSAY_FINDING_FAILURE) return;
    const assay_binary *clean = NULL;
    uint32_t count = first_faulty_prefix(arena, split, pinned, result, &clean);
    assay_check_result alone = {0};
    if (count && clean) {
        pinned.with = assay_command_with(arena, split, &split->passes.items[count - 1], 1);
        if (count > 1) clean = rewritten(arena, clean);
        alone = assay_check(arena, &pinned, clean);
    }
    if (alone.finding && assay_same_finding(alone.finding, result->finding)) *result = alone;
    pinned.with = result->finding->with;
    narrow_flags(arena, pinned, result);
    assay_finding *finding = result->finding;
    if (count) finding->flag = split->passes.items[count - 1];
    if (finding->kind == ASSAY_FINDING_DIFFERENCE && finding->after)
        assay_explain(arena, &pinned, finding, result->input == clean);
    /* Without passes to go by, the terms stay those of the whole command. */
    if (!count) return;
    plan->with = finding->with;
    plan->judge = pinned.judge;
}

static bool comes_earlier_too(const assay_strings *passes, uint32_t index) {
    for (uint32_t i = 0; i < index; i++)
        if (strcmp(passes->items[i], passes->items[index]) == 0) return true;
    return false;
}

void assay_blame_first_alike(assay_arena *arena, const assay_split_command *split, assay_plan *plan,
                             assay_check_result *result) {
    const char *flag = result->finding->flag;
    if (!flag || result->finding->kind == ASSAY_FINDING_HANG) return;
    const char *signature = assay_finding_signature(arena, result->finding);
    for (uint32_t i = 0; i < split->passes.count; i++) {
        if (strcmp(split->passes.items[i], flag) == 0) return;
        if (comes_earlier_too(&split->passes, i)) continue;
        assay_plan alone = *plan;
        alone.with = assay_command_with(arena, split, &split->passes.items[i], 1);
        assay_check_result other = assay_check(arena, &alone, result->input);
        if (!other.finding) continue;
        if (other.finding->kind == ASSAY_FINDING_DIFFERENCE && other.finding->after)
            assay_explain(arena, &alone, other.finding, true);
        other.finding->flag = flag;
        if (strcmp(assay_finding_signature(arena, other.finding), signature) != 0) continue;
        other.finding->flag = split->passes.items[i];
        *plan = alone;
        *result = other;
        return;
    }
}

/* The result keeps its input, and so a command that shows the fault on that. */
void assay_blame_command(assay_arena *arena, const assay_plan *plan, assay_check_result *result) {
    narrow_flags(arena, *plan, result);
    assay_plan narrow = *plan;
    narrow.with = result->finding->with;
    assay_split_command split = assay_command_split(arena, &narrow);
    assay_finding *whole = result->finding;
    if (!split.passes.count) {
        if (whole->kind == ASSAY_FINDING_DIFFERENCE && whole->after)
            assay_explain(arena, plan, whole, false);
        return;
    }
    assay_check_result isolated = *result;
    assay_isolate_pass(arena, &split, &narrow, &isolated);
    isolated.finding->with = whole->with;
    isolated.input = result->input;
    *result = isolated;
}
