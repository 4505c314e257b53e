#include "internal.h"

void assay_plan_set_flags(assay_arena *arena, assay_plan *plan, const char *const *flags,
                          size_t count) {
    assay_pipeline *pipeline = assay_pipeline_create(arena);
    assay_foreach (const assay_pass *, pass, &plan->extra_passes)
        assay_push(arena, &pipeline->extra_passes, *pass);
    assay_strings kept = {0};
    for (size_t i = 0; i < count; i++) {
        assay_pipeline_add_flag(pipeline, flags[i]);
        assay_push(arena, &kept, flags[i]);
    }
    plan->flags = kept;
    plan->pipeline = pipeline;
}

static bool mentions(assay_strings words, const char *placeholder) {
    assay_foreach (const char *, word, &words)
        if (strstr(*word, placeholder)) return true;
    return false;
}

void assay_plan_set_command(assay_arena *arena, assay_plan *plan, const char *command) {
    plan->with = assay_split_words(arena, command);
    if (!mentions(plan->with, "{in}") || !mentions(plan->with, "{out}"))
        assay_fail(arena->context, ASSAY_BAD_USAGE,
                   "the command must name {in} and {out}, as in 'spirv-opt -O {in} -o {out}'");
}

assay_strings assay_split_words(assay_arena *arena, const char *text) {
    static const char spaces[] = " \t\r\n";
    assay_strings words = {0};
    for (const char *at = text; *(at += strspn(at, spaces));) {
        assay_text word = {0};
        assay_text_append(arena, &word, "", 0);
        char quote = 0;
        for (; *at && (quote || !strchr(spaces, *at)); at++) {
            if (*at == quote) {
                quote = 0;
            } else if (!quote && (*at == '"' || *at == '\'')) {
                quote = *at;
            } else {
                at += *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])));
                assay_text_append(arena, &word, at, 1);
            }
        }
        if (quote)
            assay_fail(arena->context, ASSAY_BAD_USAGE, "a quote is not closed in: %s", text);
        assay_push(arena, &words, word.items);
    }
    return words;
}

const char *assay_join_words(assay_arena *arena, const char *const *words, size_t count) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=:./@%";
    assay_text text = {0};
    assay_text_append(arena, &text, "", 0);
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        bool bare = (*word && !word[strspn(word, plain)]) || strcmp(word, "{in}") == 0 ||
                    strcmp(word, "{out}") == 0;
        const char *quote = bare ? "" : "'";
        assay_text_printf(arena, &text, "%s%s", i ? " " : "", quote);
        for (; *word; word++)
            assay_text_printf(arena, &text, *word == '\'' ? "'\\%c'" : "%c", *word);
        assay_text_printf(arena, &text, "%s", quote);
    }
    return text.items;
}

assay_strings assay_flags_of_steps(assay_arena *arena, const assay_plan *plan,
                                   const assay_check_result *result) {
    const assay_options *options = &plan->pipeline->options;
    const struct {
        bool set;
        const char *flag;
    } switches[] = {
        {options->exact_floats, "--exact-floats"},
        {options->preserve_bindings, "--preserve-bindings"},
        {options->preserve_interface, "--preserve-interface"},
        {options->preserve_spec_constants, "--preserve-spec-constants"},
        {options->before_legalization, "--before-hlsl-legalization"},
    };
    assay_strings flags = {0};
    for (size_t i = 0; i < ASSAY_COUNT(switches); i++)
        if (switches[i].set) assay_push(arena, &flags, switches[i].flag);
    assay_foreach (assay_checked_step, step, &result->steps) assay_push(arena, &flags, step->flag);
    return flags;
}
