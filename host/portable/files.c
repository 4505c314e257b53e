#include "platform.h"
#include <assay/unstable/binary.h>
#include <errno.h>

enum { FIRST_READ_BYTES = 4096 };

void assay_file_fail(assay_arena *arena, const char *path, const char *action) {
    assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: cannot %s: %s", path, action, strerror(errno));
}

/* 0 if the stream has none. */
static long size_of(FILE *stream) {
    if (ftell(stream) != 0 || fseek(stream, 0, SEEK_END) != 0) return 0;
    long size = ftell(stream);
    fseek(stream, 0, SEEK_SET);
    return size;
}

assay_text assay_stream_read(assay_arena *arena, FILE *stream, const char *name) {
    assay_text bytes = {0};
    /* A huge file is refused after one read, which tells it from a folder. */
    long size = size_of(stream);
    size_t room = size > 0 && size <= ASSAY_MAX_MODULE_BYTES ? (size_t)size + 1 : FIRST_READ_BYTES;
    for (;; room = ASSAY_MIN(bytes.count, ASSAY_MAX_MODULE_BYTES + 1u - bytes.count)) {
        char *grown = assay_alloc(arena, bytes.count + room + 1);
        bytes.items = bytes.count ? memcpy(grown, bytes.items, bytes.count) : grown;
        size_t got = fread(bytes.items + bytes.count, 1, room, stream);
        if (ferror(stream)) assay_file_fail(arena, name, "read");
        bytes.capacity = bytes.count += (uint32_t)got;
        bytes.items[bytes.count] = '\0';
        if (size > ASSAY_MAX_MODULE_BYTES || bytes.count > ASSAY_MAX_MODULE_BYTES)
            assay_fail(arena->context, ASSAY_PAST_LIMIT,
                       "%s: the file is above the limit of %d MiB", name,
                       ASSAY_MAX_MODULE_BYTES >> 20);
        if (got < room) return bytes;
    }
}

typedef struct reading {
    assay_arena *arena;
    const char *path;
    FILE *file;
    assay_text bytes;
} reading;

static void read_open_file(void *argument) {
    reading *r = argument;
    r->bytes = assay_stream_read(r->arena, r->file, r->path);
}

assay_text assay_path_read(assay_arena *arena, const char *path) {
    reading r = {arena, path, fopen(path, "rb")};
    if (!r.file) assay_file_fail(arena, path, "open");
    setvbuf(r.file, NULL, _IONBF, 0);
    assay_status status = assay_try(arena->context, read_open_file, &r);
    fclose(r.file);
    if (status != ASSAY_OK)
        assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
    return r.bytes;
}

void assay_stream_write(assay_arena *arena, FILE *stream, const char *name, const void *bytes,
                        size_t size) {
    if (fwrite(bytes, 1, size, stream) != size || fflush(stream) != 0)
        assay_file_fail(arena, name, "write");
}

static bool write_and_close(FILE *file, const void *bytes, size_t size) {
    if (!file) return false;
    setvbuf(file, NULL, _IONBF, 0);
    bool written = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

void assay_file_write(assay_arena *arena, const char *path, const void *bytes, size_t size) {
    if (!write_and_close(fopen(path, "wb"), bytes, size)) assay_file_fail(arena, path, "write");
}

/* A new file beside the target. It is hidden, so that no search takes it for the real one. */
static FILE *create_draft(assay_arena *arena, const char *target, const char **draft) {
    int folder = (int)assay_folder_length(target);
    FILE *file;
    unsigned attempt = 0;
    do {
        *draft = assay_format(arena, "%.*s.draft-%u.tmp", folder, target, attempt++);
        file = fopen(*draft, "wbx");
    } while (!file && errno == EEXIST);
    return file;
}

void assay_file_replace(assay_arena *arena, const char *path, const void *bytes, size_t size) {
    const char *target = assay_replaceable_file(arena, path), *draft;
    if (!target) {
        assay_file_write(arena, path, bytes, size);
        return;
    }
    FILE *file = create_draft(arena, target, &draft);
    if (write_and_close(file, bytes, size) && assay_rename_over(draft, target)) return;
    int cause = errno;
    if (file) remove(draft);
    errno = cause;
    assay_file_fail(arena, path, "write");
}

void assay_file_expect_writable(assay_arena *arena, const char *path) {
    const char *target = assay_replaceable_file(arena, path), *draft;
    if (!target) return;
    FILE *file = create_draft(arena, target, &draft);
    if (!file) assay_file_fail(arena, path, "write");
    fclose(file);
    remove(draft);
}
