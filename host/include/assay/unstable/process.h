/* Running other programs, and the files that go to and from them. */
#ifndef ASSAY_PROCESS_H
#define ASSAY_PROCESS_H

#include <assay/unstable/containers.h>

typedef ASSAY_VEC(const char *) assay_strings;

typedef struct assay_process_result {
    enum { ASSAY_EXITED, ASSAY_SIGNALLED, ASSAY_TIMED_OUT } ending;
    int code;           /* the exit status or the signal */
    const char *output; /* the start of its standard output and error */
} assay_process_result;

/* Searches PATH, and uses no shell. `argv` ends with NULL. The program and its children are killed
 * after `timeout` seconds. Fails with ASSAY_BAD_USAGE if it cannot be started. */
assay_process_result assay_process_run(assay_arena *arena, const char *const *argv,
                                       uint32_t timeout);

/* Splits a command as a shell would, but expands nothing. */
assay_strings assay_split_words(assay_arena *arena, const char *text);
/* The inverse: words quoted so that a shell, too, takes each as it is. */
const char *assay_join_words(assay_arena *arena, const char *const *words, size_t count);
/* Every occurrence, as of {in} in a word of a command. */
const char *assay_replace_text(assay_arena *arena, const char *text, const char *from,
                               const char *to);

/* Calls `body` with a new folder under TMPDIR, and removes that and its files however it ends. */
void assay_with_temporary_folder(assay_arena *arena, void (*body)(void *user, const char *folder),
                                 void *user);
/* The folder and the files directly in it. */
void assay_folder_remove(const char *folder);
/* With its parents. */
void assay_folder_create(assay_arena *arena, const char *folder);

/* These fail with the file's name and the cause. */
assay_text assay_file_read(assay_arena *arena, const char *path);
void assay_file_write(assay_arena *arena, const char *path, const void *bytes, size_t size);

/* Turns a crash, an endless loop or runaway memory use in a pass into a finding, for the whole
 * process: it takes the fault signals and SIGVTALRM. A program calls it once; a fuzzer's target,
 * whose engine wants the crash, does not. */
void assay_guard_install(void);
/* The context that a guarded thread must use. Like assay_context_create, it may return NULL. */
assay_context *assay_guard_context(void);

#endif
