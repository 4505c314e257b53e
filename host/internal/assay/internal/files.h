/* Files and folders. A failure names the path and the cause. */
#ifndef ASSAY_FILES_H
#define ASSAY_FILES_H

#include <assay/unstable/process.h>
#include <stdio.h>

/* ---- Plain C11 ---- */

/* Stops the translation of line ends, where the system makes any. */
FILE *assay_binary_stream(FILE *stream);
/* To its end, up to the limit on a module's size. `name` is what messages call it. */
assay_text assay_stream_read(assay_arena *arena, FILE *stream, const char *name);
void assay_stream_write(assay_arena *arena, FILE *stream, const char *name, const void *bytes,
                        size_t size);
/* Unlike assay_file_read, it also takes a pipe or a device. */
assay_text assay_path_read(assay_arena *arena, const char *path);
/* Whole or not at all. A link is followed, and a pipe or a device is written in place. */
void assay_file_replace(assay_arena *arena, const char *path, const void *bytes, size_t size);
/* Fails now if assay_file_replace would find no place to write. */
void assay_file_expect_writable(assay_arena *arena, const char *path);
/* "PATH: cannot ACTION: " and errno's text. */
_Noreturn void assay_file_fail(assay_arena *arena, const char *path, const char *action);

/* ---- POSIX ---- */

const char *assay_path_in(assay_arena *arena, const char *folder, const char *name);
bool assay_path_exists(const char *path);
bool assay_is_folder(const char *path);
/* The names in it, sorted, without hidden ones such as drafts. None if it cannot be listed. */
assay_strings assay_folder_list(assay_arena *arena, const char *folder);
void assay_strings_sort(assay_strings strings);

/* Sorted: the files below `root` that `is_wanted` picks, and the folders that cannot be listed or
 * that `is_leaf` picks, which may be NULL. Links to folders are not followed, so that a cycle of
 * them cannot trap the search. */
assay_strings assay_folder_search(assay_arena *arena, const char *root,
                                  bool (*is_wanted)(const char *path),
                                  bool (*is_leaf)(assay_arena *arena, const char *folder));

#endif
