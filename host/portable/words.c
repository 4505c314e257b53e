/* The words of a command. */
#include <assay/unstable/process.h>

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

const char *assay_replace_text(assay_arena *arena, const char *text, const char *from,
                               const char *to) {
    assay_text out = {0};
    for (const char *at; (at = strstr(text, from)); text = at + strlen(from))
        assay_text_printf(arena, &out, "%.*s%s", (int)(at - text), text, to);
    assay_text_printf(arena, &out, "%s", text);
    return out.items;
}
