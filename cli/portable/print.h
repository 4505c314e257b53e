/* Printing what may hold users' bytes: file names, strings of a module, another program's words. */
#ifndef ASSAY_CLI_PRINT_H
#define ASSAY_CLI_PRINT_H

#include <assay/internal/printable.h>
#include <assay/unstable/process.h>
#include <stdio.h>

/* As fputs and fprintf, but what is neither printable, a tab nor a line end is spelled \xNN. */
void cli_put(FILE *stream, const char *text);
void cli_printf(FILE *stream, const char *format, ...) ASSAY_PRINTF(2, 3);
/* A path on one line, and distinct from every other; "<stdin>" for "-". */
const char *cli_shown_name(assay_arena *arena, const char *path);
/* Printable text of which any POSIX shell makes exactly these words. */
const char *cli_shell_command(assay_arena *arena, assay_strings words);

#endif
