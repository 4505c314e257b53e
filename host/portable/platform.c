#ifdef _WIN32
#include "platform.h"
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

FILE *assay_binary_stream(FILE *stream) {
    _setmode(_fileno(stream), _O_BINARY);
    return stream;
}

size_t assay_folder_length(const char *path) {
    size_t length = strlen(path);
    while (length && !strchr("/\\:", path[length - 1])) length--;
    return length;
}

const char *assay_replaceable_file(assay_arena *arena, const char *path) {
    (void)arena;
    return _stricmp(path, "NUL") == 0 ? NULL : path;
}

bool assay_rename_over(const char *temporary, const char *target) {
    errno = EACCES;
    return MoveFileExA(temporary, target, MOVEFILE_REPLACE_EXISTING);
}

#else
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include "platform.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

FILE *assay_binary_stream(FILE *stream) { return stream; }

size_t assay_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

const char *assay_replaceable_file(assay_arena *arena, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode)) return path;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    return realpath(path, assay_alloc(arena, PATH_MAX));
}

bool assay_rename_over(const char *temporary, const char *target) {
    struct stat status;
    if (stat(target, &status) == 0) chmod(temporary, status.st_mode & 0777);
    return rename(temporary, target) == 0;
}
#endif
