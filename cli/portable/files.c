#include "command.h"
#include <ctype.h>

static bool is_standard(const char *path) { return strcmp(path, "-") == 0; }

const char *cli_file_name(const char *path) { return is_standard(path) ? "<stdin>" : path; }

bool cli_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

bool cli_has_extension(const char *path, const char *extension) {
    const char *own = strrchr(path, '.');
    while (own && *own && tolower((unsigned char)*own) == *extension) own++, extension++;
    return own && !*own && !*extension;
}

typedef struct file_job {
    assay_arena *arena;
    assay_text bytes;
    const assay_assemble_options *options;
    bool admits_newer;
    assay_binary *binary;
} file_job;

void cli_about(assay_context *context, const char *path, void (*body)(void *), void *argument) {
    assay_status status = assay_try(context, body, argument);
    if (status != ASSAY_OK)
        assay_fail(context, status, "%s: %s", cli_file_name(path), assay_context_error(context));
}

assay_text cli_read(assay_arena *arena, const char *path) {
    return is_standard(path) ? assay_stream_read(arena, assay_binary_stream(stdin), "<stdin>")
                             : assay_path_read(arena, path);
}

static void load_bytes(void *argument) {
    file_job *job = argument;
    const assay_text *bytes = &job->bytes;
    job->binary = job->admits_newer && assay_has_magic(bytes->items, bytes->count)
                      ? assay_binary_read_any(job->arena, bytes->items, bytes->count)
                      : assay_binary_load(job->arena, bytes->items, bytes->count, job->options);
}

static assay_binary *load(assay_arena *arena, const cli_args *args, const char *path,
                          bool admits_newer) {
    file_job job = {.arena = arena,
                    .bytes = cli_read(arena, path),
                    .options = &args->text,
                    .admits_newer = admits_newer};
    cli_about(arena->context, path, load_bytes, &job);
    return job.binary;
}

assay_binary *cli_load(assay_arena *arena, const cli_args *args, const char *path) {
    return load(arena, args, path, false);
}

assay_binary *cli_load_any(assay_arena *arena, const cli_args *args, const char *path) {
    return load(arena, args, path, true);
}

void cli_write(assay_arena *arena, const char *path, const void *bytes, size_t size) {
    if (is_standard(path))
        assay_stream_write(arena, assay_binary_stream(stdout), "<stdout>", bytes, size);
    else
        assay_file_replace(arena, path, bytes, size);
}

void cli_expect_writable(assay_arena *arena, const char *path) {
    if (!is_standard(path)) assay_file_expect_writable(arena, path);
}

void cli_write_module(assay_arena *arena, const char *path, const uint32_t *words, uint32_t count) {
    size_t size = count * sizeof *words;
    if (cli_has_extension(path, ".spvasm")) {
        assay_text text = assay_disassemble(arena, assay_binary_read(arena, words, size), 0);
        cli_write(arena, path, text.items, text.count);
    } else {
        cli_write(arena, path, words, size);
    }
}
