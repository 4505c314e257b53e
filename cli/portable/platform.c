#ifdef _WIN32
#include "platform.h"
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

FILE *cli_binary_stream(FILE *stream) {
    _setmode(_fileno(stream), _O_BINARY);
    return stream;
}

const char *cli_replaceable_file(assay_arena *arena, const char *path) {
    (void)arena;
    return _stricmp(path, "NUL") == 0 ? NULL : path;
}

bool cli_replace_file(const char *temporary, const char *target) {
    errno = EACCES;
    return MoveFileExA(temporary, target, MOVEFILE_REPLACE_EXISTING);
}

#else
#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include "platform.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

FILE *cli_binary_stream(FILE *stream) { return stream; }

const char *cli_replaceable_file(assay_arena *arena, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode)) return path;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    return realpath(path, assay_alloc(arena, PATH_MAX));
}

bool cli_replace_file(const char *temporary, const char *target) {
    struct stat status;
    if (stat(target, &status) == 0) chmod(temporary, status.st_mode & 0777);
    return rename(temporary, target) == 0;
}
#endif
