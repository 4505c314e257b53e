#include "print.h"
#include "command.h"
#include <stdlib.h>

void cli_put(FILE *stream, const char *text) {
    while (*text) {
        size_t plain = 0;
        for (size_t length = 1; length; plain += length)
            length = text[plain] == '\n' || text[plain] == '\t'
                         ? 1
                         : assay_printable_length(text + plain);
        fwrite(text, 1, plain, stream);
        text += plain;
        if (*text) fprintf(stream, "\\x%02x", (uint8_t)*text++);
    }
}

void cli_printf(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = malloc(size);
    va_start(arguments, format);
    if (text) vsnprintf(text, size, format, arguments);
    va_end(arguments);
    cli_put(stream, text ? text : "out of memory\n");
    free(text);
}

const char *cli_shown_name(assay_arena *arena, const char *path) {
    return assay_escape_name(arena, cli_file_name(path), assay_printable_length);
}

/* As "$(printf '...')", since not every shell knows $'...'. That alone keeps a last line end. */
static void spell_word(assay_arena *arena, assay_text *out, const char *word) {
    size_t length = strlen(word);
    while (length && word[length - 1] == '\n') length--;
    assay_text_printf(arena, out, "\"$(printf '");
    for (size_t i = 0; i < length; i++) {
        uint8_t c = (uint8_t)word[i];
        bool is_plain = c >= ' ' && c <= '~' && !strchr("%\\'", c) && (i || c != '-');
        assay_text_printf(arena, out, is_plain ? "%c" : "\\%03o", c);
    }
    assay_text_printf(arena, out, "')\"");
    for (; word[length]; length++) assay_text_printf(arena, out, "$'\\n'");
}

const char *cli_shell_command(assay_arena *arena, assay_strings words) {
    assay_text out = {0};
    assay_foreach (const char *, word, &words) {
        assay_text_printf(arena, &out, "%s", word == words.items ? "" : " ");
        if (strcmp(*word, assay_escape(arena, *word, assay_printable_length)) == 0)
            assay_text_printf(arena, &out, "%s", assay_join_words(arena, word, 1));
        else
            spell_word(arena, &out, *word);
    }
    return out.items;
}
