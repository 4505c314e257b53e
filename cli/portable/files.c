#include "command.h"
#include "platform.h"
#include <errno.h>

static bool is_standard(const char *path) { return strcmp(path, "-") == 0; }

const char *cli_file_name(const char *path) { return is_standard(path) ? "<stdin>" : path; }

bool cli_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

typedef struct file_job {
    assay_arena *arena;
    FILE *file;
    assay_text bytes;
    const assay_assemble_options *options;
    assay_binary *binary;
} file_job;

static void read_stream(void *argument) {
    file_job *job = argument;
    assay_text *bytes = &job->bytes;
    /* The size, where the stream has one, refuses a huge file unread. */
    long start = ftell(job->file), size = 0;
    if (start == 0 && fseek(job->file, 0, SEEK_END) == 0) {
        size = ftell(job->file);
        fseek(job->file, 0, SEEK_SET);
    }
    for (size_t room = size > 0 && size <= ASSAY_MAX_MODULE_BYTES ? (size_t)size + 1 : 4096;;
         room = ASSAY_MIN(bytes->count, ASSAY_MAX_MODULE_BYTES + 1u - bytes->count)) {
        char *grown = assay_alloc(job->arena, bytes->count + room + 1);
        bytes->items = bytes->count ? memcpy(grown, bytes->items, bytes->count) : grown;
        size_t got = fread(bytes->items + bytes->count, 1, room, job->file);
        if (ferror(job->file))
            assay_fail(job->arena->context, ASSAY_BAD_INPUT, "cannot read: %s", strerror(errno));
        bytes->capacity = bytes->count += (uint32_t)got;
        bytes->items[bytes->count] = '\0';
        if (size > ASSAY_MAX_MODULE_BYTES || bytes->count > ASSAY_MAX_MODULE_BYTES)
            assay_fail(job->arena->context, ASSAY_PAST_LIMIT,
                       "the file is above the limit of %d MiB", ASSAY_MAX_MODULE_BYTES >> 20);
        if (got < room) return;
    }
}

static void fail_about(assay_context *context, assay_status status, const char *path) {
    if (status != ASSAY_OK)
        assay_fail(context, status, "%s: %s", cli_file_name(path), assay_context_error(context));
}

void cli_about(assay_context *context, const char *path, void (*body)(void *), void *argument) {
    fail_about(context, assay_try(context, body, argument), path);
}

assay_text cli_read(assay_arena *arena, const char *path) {
    file_job job = {arena, is_standard(path) ? cli_binary_stream(stdin) : fopen(path, "rb")};
    if (!job.file)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: cannot open: %s", path, strerror(errno));
    if (job.file != stdin) setvbuf(job.file, NULL, _IONBF, 0);
    assay_status status = assay_try(arena->context, read_stream, &job);
    if (job.file != stdin) fclose(job.file);
    fail_about(arena->context, status, path);
    return job.bytes;
}

static void load_bytes(void *argument) {
    file_job *job = argument;
    job->binary = assay_binary_load(job->arena, job->bytes.items, job->bytes.count, job->options);
}

assay_binary *cli_load(assay_arena *arena, const cli_args *args, const char *path) {
    file_job job = {.arena = arena, .bytes = cli_read(arena, path), .options = &args->text};
    cli_about(arena->context, path, load_bytes, &job);
    return job.binary;
}

static bool write_and_close(FILE *file, const void *bytes, size_t size) {
    if (!file) return false;
    if (file != stdout) setvbuf(file, NULL, _IONBF, 0);
    bool written = fwrite(bytes, 1, size, file) == size;
    return (file == stdout ? fflush(file) : fclose(file)) == 0 && written;
}

static bool replace(assay_arena *arena, const char *target, const void *bytes, size_t size) {
    const char *temporary;
    FILE *file;
    unsigned attempt = 0;
    do {
        temporary = assay_format(arena, "%s.%u.tmp", target, attempt++);
        file = fopen(temporary, "wbx");
    } while (!file && errno == EEXIST);
    if (!file) return false;
    if (write_and_close(file, bytes, size) && cli_replace_file(temporary, target)) return true;
    int cause = errno;
    remove(temporary);
    errno = cause;
    return false;
}

void cli_write(assay_arena *arena, const char *path, const void *bytes, size_t size) {
    bool written;
    if (is_standard(path)) {
        written = write_and_close(cli_binary_stream(stdout), bytes, size);
        path = "<stdout>";
    } else {
        const char *target = cli_replaceable_file(arena, path);
        written = target ? replace(arena, target, bytes, size)
                         : write_and_close(fopen(path, "wb"), bytes, size);
    }
    if (!written)
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: cannot write: %s", path, strerror(errno));
}

void cli_write_module(assay_arena *arena, const char *path, const uint32_t *words, uint32_t count) {
    size_t size = count * sizeof *words;
    if (cli_ends_with(path, ".spvasm")) {
        assay_text text = assay_disassemble(arena, assay_binary_read(arena, words, size), 0);
        cli_write(arena, path, text.items, text.count);
    } else {
        cli_write(arena, path, words, size);
    }
}
