/* The little that standard C cannot say about files. */
#ifndef ASSAY_HOST_PLATFORM_H
#define ASSAY_HOST_PLATFORM_H

#include <assay/internal/files.h>

/* Of what comes before the file's own name, the last separator included. */
size_t assay_folder_length(const char *path);
/* The file that a write to `path` should replace, or NULL for a device or a pipe. */
const char *assay_replaceable_file(assay_arena *arena, const char *path);
/* Atomically, keeping the target's permissions. Sets errno on failure. */
bool assay_rename_over(const char *temporary, const char *target);

#endif
