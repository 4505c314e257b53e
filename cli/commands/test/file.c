/* A file test: assembly whose comment lines say how to optimize it and what to expect. */
#include "directives.h"
#include "test.h"

typedef struct test {
    cli_job *job;
    assay_arena *arena;
    assay_text source;
    test_lines lines;
    const line *reading; /* the line to blame for a failure */
    const char *line_end;
    bool updates, updated;
    int status;
    assay_check_result result;
} test;

#define FOREACH_DIRECTIVE(item, t, which)                                                          \
    assay_foreach (line, item, &(t)->lines)                                                        \
        if (item->directive == (which))

/* So that alignment never matters, and a carriage return neither. */
static char *squeezed(assay_arena *arena, const char *text, size_t length) {
    char *out = assay_alloc(arena, length + 1), *to = out;
    for (size_t i = 0; i < length; i++) {
        char c = text[i] == '\t' || text[i] == '\r' ? ' ' : text[i];
        if (c != ' ' || (to > out && to[-1] != ' ' && to[-1] != '\n')) *to++ = c;
    }
    *to = '\0';
    return out;
}

static void split_lines(void *argument) {
    test *t = argument;
    t->lines = test_read_lines(t->arena, t->source);
    t->line_end = t->lines.count && *t->lines.items->ending ? t->lines.items->ending : "\n";
}

static void read_test(test *t, const char *path) {
    t->source = cli_read(t->arena, path);
    if (!assay_has_magic(t->source.items, t->source.count))
        cli_about(t->arena->context, path, split_lines, t);
}

static line *first_directive(const test *t, directive which) {
    FOREACH_DIRECTIVE (l, t, which) return l;
    return NULL;
}

static unsigned number_of(const test *t, const line *l) {
    return (unsigned)(l - t->lines.items) + 1;
}

static void rewrite(test *t, line *l, const char *text) {
    l->text = text;
    l->length = (int)strlen(text);
    t->updated = true;
}

static void fail_line(test *t, const line *l, int status, const char *why) {
    test_say(t->job, "line %u: %s: %s: %s", number_of(t, l), test_directive_names[l->directive],
             l->value, why);
    t->status = cli_worse(t->status, status);
}

static assay_strings written_flags(test *t) {
    assay_strings flags = {0};
    FOREACH_DIRECTIVE (l, t, PASSES) {
        t->reading = l;
        assay_strings words = assay_split_words(t->arena, l->value);
        for (uint32_t i = 0; i < words.count; i++) {
            const char *word = words.items[i];
            bool is_level = word[0] == 'O' && (!word[1] || strcmp(word, "Os") == 0);
            word = assay_format(t->arena, "%s%s", *word == '-' ? "" : is_level ? "-" : "--", word);
            if (i + 1 < words.count && assay_flag_takes_next_word(word))
                word = assay_format(t->arena, "%s=%s", word, words.items[++i]);
            assay_push(t->arena, &flags, word);
        }
    }
    return flags;
}

static void read_passes(test *t, assay_plan *plan) {
    assay_strings flags = written_flags(t);
    if (!first_directive(t, PASSES) && !first_directive(t, WITH))
        assay_push(t->arena, &flags, "-O");
    assay_foreach (const char *, flag, &plan->flags) assay_push(t->arena, &flags, *flag);
    assay_plan_set_flags(t->arena, plan, flags.items, flags.count);
    FOREACH_DIRECTIVE (l, t, WITH) assay_plan_set_command(t->arena, plan, (t->reading = l)->value);
}

static assay_plan read_plan(test *t) {
    const test_setup *setup = t->job->user;
    assay_plan plan = setup->plan;
    if (!setup->overrides) read_passes(t, &plan);
    ASSAY_VEC(assay_input)
    pins = {(assay_input *)plan.judge.pins, plan.judge.pin_count, plan.judge.pin_count};
    assay_foreach (line, l, &t->lines) {
        t->reading = l;
        if (l->directive == INPUT) assay_push(t->arena, &pins, assay_pin_parse(t->arena, l->value));
        const char *rule = NULL;
        if (l->directive == ROBUST && strcmp(l->value, "true") != 0) rule = "be true";
        if (l->directive == EXPECT && strcmp(l->value, "finding") != 0 &&
            strcmp(l->value, "inconclusive") != 0)
            rule = "be finding or inconclusive";
        if (l->directive != NO_DIRECTIVE && l->directive != PASSES && !*l->value)
            rule = "not be empty";
        if (rule)
            assay_fail(t->arena->context, ASSAY_BAD_USAGE, "'%s:' must %s",
                       test_directive_names[l->directive], rule);
    }
    t->reading = NULL;
    plan.judge.robust |= first_directive(t, ROBUST) != NULL;
    plan.judge.pins = pins.items;
    plan.judge.pin_count = pins.count;
    plan.judge.replays = pins.count;
    return plan;
}

static void optimize(void *argument) {
    test *t = argument;
    assay_plan plan = read_plan(t);
    assay_assemble_options options = t->job->args->text;
    if (plan.pipeline->options.target_version)
        options.version = plan.pipeline->options.target_version;
    const assay_binary *input =
        assay_binary_load(t->arena, t->source.items, t->source.count, &options);
    t->result = test_check(t->job, &plan, input, NULL);
    assay_blame(t->arena, &plan, &t->result);
}

static void expect_verdict(test *t) {
    line *l = first_directive(t, EXPECT);
    bool ignores = cli_has(t->job->args, "--git-bisect") && l && *l->value == 'f';
    assay_verdict wanted = !l || ignores      ? ASSAY_REFINES
                           : *l->value == 'f' ? ASSAY_DIFFERS
                                              : ASSAY_INCONCLUSIVE;
    const assay_check_result *result = &t->result;
    /* The oracle may since have learned to judge the module. */
    if (result->verdict == wanted ||
        (wanted == ASSAY_INCONCLUSIVE && result->verdict == ASSAY_REFINES))
        return;
    /* --update never adds an expectation of a fault: that takes a person. */
    if (result->finding)
        test_say(t->job, "%s", assay_finding_text(t->arena, result->finding));
    else if (result->verdict == ASSAY_INCONCLUSIVE)
        test_say(t->job, "inconclusive: %s", result->reason);
    else if (l && t->updates)
        rewrite(t, l, "");
    else if (l)
        fail_line(t, l, CLI_FINDING, "no difference was found; --update removes the line");
    t->status = cli_worse(t->status, cli_status_of(result->verdict));
}

static void expect_calls(void *argument) {
    test *t = argument;
    FOREACH_DIRECTIVE (l, t, RUN) {
        t->reading = l;
        test_call call = test_run_call(t->arena, t->result.input, l->value);
        if (call.status == CLI_FINDING && call.actual && t->updates) {
            int kept = (int)(strstr(l->value, "==") - l->value);
            l->value = assay_format(t->arena, "%.*s== %s", kept, l->value, call.actual);
            rewrite(t, l, assay_format(t->arena, "; run: %s%s", l->value, t->line_end));
            call.status = CLI_OK;
        }
        const char *side = "input";
        if (call.status == CLI_OK && t->result.output) {
            call = test_run_call(t->arena, t->result.output, l->value);
            side = "output";
        }
        if (call.status != CLI_OK)
            fail_line(t, l, call.status, assay_format(t->arena, "the %s %s", side, call.problem));
    }
    t->reading = NULL;
}

/* Replaces the checks by one for each instruction in the output's functions, or in all of it. */
static void regenerate_checks(test *t, const char *listing) {
    const char *at = strstr(listing, " = OpFunction ");
    while (at && at > listing && at[-1] != '\n') at--;
    assay_text checks = {0};
    for (at = at ? at : listing; *at; at += strcspn(at, "\n") + 1)
        assay_text_printf(t->arena, &checks, "; check: %.*s%s", (int)strcspn(at, "\n"), at,
                          t->line_end);
    const line *first = first_directive(t, CHECK);
    FOREACH_DIRECTIVE (l, t, CHECK) rewrite(t, l, l == first && checks.count ? checks.items : "");
}

static void expect_text(test *t) {
    assay_text text = assay_disassemble(t->arena, t->result.output, ASSAY_DIS_NO_HEADER);
    const char *listing = squeezed(t->arena, text.items, text.count), *rest = listing;
    bool failed = false;
    assay_foreach (line, l, &t->lines) {
        if (l->directive != CHECK_NOT && (l->directive != CHECK || !rest)) continue;
        const char *wanted = squeezed(t->arena, l->value, strlen(l->value));
        const char *problem = NULL;
        if (l->directive == CHECK_NOT) {
            if (strstr(listing, wanted)) problem = "the output has it";
        } else if ((rest = strstr(rest, wanted))) {
            rest += strlen(wanted);
        } else {
            problem =
                strstr(listing, wanted) ? "the output has it only earlier" : "the output lacks it";
        }
        if (!problem) continue;
        failed |= !t->updates;
        if (!t->updates)
            fail_line(t, l, CLI_FINDING, problem);
        else if (l->directive == CHECK)
            regenerate_checks(t, listing);
        else
            rewrite(t, l, "");
    }
    if (failed) assay_text_printf(t->arena, &t->job->out, "%s", text.items);
}

static void write_updates(test *t) {
    assay_text text = {0};
    assay_foreach (line, l, &t->lines)
        assay_text_append(t->arena, &text, l->text, (size_t)l->length);
    cli_write(t->arena, t->job->path, text.items, text.count);
    test_say(t->job, "updated");
}

static _Noreturn void refuse(const test *t, assay_status status) {
    assay_context *context = t->arena->context;
    const char *place =
        t->reading ? assay_format(t->arena, "line %u: ", number_of(t, t->reading)) : "";
    assay_fail(context, status, "%s: %s%s", cli_file_name(t->job->path), place,
               assay_context_error(context));
}

static bool grammar_has(const char *name) {
    return assay_entry_by_name(ASSAY_KIND_Op, name, strlen(name)) ||
           assay_entry_by_name(ASSAY_KIND_Capability, name, strlen(name));
}

bool test_seed_flags(assay_arena *arena, const char *path, assay_strings *flags) {
    test t = {.arena = arena};
    read_test(&t, path);
    FOREACH_DIRECTIVE (l, &t, NEEDS)
        if (!grammar_has(l->value)) return false;
    *flags = written_flags(&t);
    return !first_directive(&t, ERROR) && !first_directive(&t, EXPECT);
}

int test_file(cli_job *job) {
    assay_arena *arena = job->arena;
    test t = {job, arena, .updates = cli_has(job->args, "--update")};
    read_test(&t, job->path);
    FOREACH_DIRECTIVE (l, &t, NEEDS) {
        if (grammar_has(l->value)) continue;
        test_say(job, "skipped: the grammar lacks %s", l->value);
        json_object_set_new(job->json, "skipped", json_true());
        return CLI_OK;
    }
    if (!((const test_setup *)job->user)->overrides)
        FOREACH_DIRECTIVE (l, &t, WITH) test_allow_command(job, l->value);
    assay_status status = assay_try(arena->context, optimize, &t);
    const line *error = first_directive(&t, ERROR);
    if (error) {
        const char *message = status == ASSAY_OK ? "" : assay_context_error(arena->context);
        if (status == ASSAY_OK || !strstr(message, error->value))
            fail_line(&t, error, CLI_FINDING, *message ? message : "nothing was refused");
        return t.status;
    }
    if (status != ASSAY_OK) refuse(&t, status);
    cli_add_result(job, &t.result);
    expect_verdict(&t);
    status = assay_try(arena->context, expect_calls, &t);
    if (status != ASSAY_OK) refuse(&t, status);
    if (t.result.output) expect_text(&t);
    if (t.updated) write_updates(&t);
    return t.status;
}
