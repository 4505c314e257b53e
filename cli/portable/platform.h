/* The little that standard C cannot say about files. */
#ifndef ASSAY_CLI_PLATFORM_H
#define ASSAY_CLI_PLATFORM_H

#include <assay/unstable/arena.h>
#include <stdio.h>

FILE *cli_binary_stream(FILE *stream);
/* The file that a write to `path` should replace, or NULL for a device or a pipe. */
const char *cli_replaceable_file(assay_arena *arena, const char *path);
/* Atomically, keeping the target's permissions. Sets errno on failure. */
bool cli_replace_file(const char *temporary, const char *target);

#endif
