#define _XOPEN_SOURCE 700 /* NOLINT(bugprone-reserved-identifier) */
#include <assay/internal/files.h>
#include <assay/internal/signals.h>
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *assay_path_in(assay_arena *arena, const char *folder, const char *name) {
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    return assay_format(arena, "%s%s%s", folder, has_slash ? "" : "/", name);
}

bool assay_path_exists(const char *path) { return access(path, F_OK) == 0; }

bool assay_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

assay_text assay_file_read(assay_arena *arena, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) assay_file_fail(arena, path, "open");
    if (!S_ISREG(status.st_mode))
        assay_fail(arena->context, ASSAY_BAD_INPUT, "%s: not a regular file", path);
    return assay_path_read(arena, path);
}

static int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void assay_strings_sort(assay_strings strings) {
    if (strings.count) qsort(strings.items, strings.count, sizeof *strings.items, compare_strings);
}

static bool list(assay_arena *arena, const char *folder, assay_strings *names) {
    DIR *listing = opendir(folder);
    if (!listing) return false;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            assay_push(arena, names, assay_format(arena, "%s", entry->d_name));
    closedir(listing);
    return true;
}

assay_strings assay_folder_list(assay_arena *arena, const char *folder) {
    assay_strings names = {0};
    list(arena, folder, &names);
    assay_strings_sort(names);
    return names;
}

assay_strings assay_folder_search(assay_arena *arena, const char *root,
                                  bool (*is_wanted)(const char *path),
                                  bool (*is_leaf)(assay_arena *arena, const char *folder)) {
    assay_strings folders = {0}, found = {0};
    assay_push(arena, &folders, root);
    while (folders.count) {
        const char *folder = assay_pop(&folders);
        assay_strings names = {0};
        if ((is_leaf && is_leaf(arena, folder)) || !list(arena, folder, &names))
            assay_push(arena, &found, folder);
        assay_foreach (const char *, name, &names) {
            const char *path = assay_path_in(arena, folder, *name);
            struct stat status;
            if (lstat(path, &status) != 0) continue;
            if (S_ISDIR(status.st_mode))
                assay_push(arena, &folders, path);
            else if ((S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) && is_wanted(path))
                assay_push(arena, &found, path);
        }
    }
    assay_strings_sort(found);
    return found;
}

void assay_folder_remove(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    for (struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}

void assay_folder_create(assay_arena *arena, const char *folder) {
    char *path = assay_format(arena, "%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            assay_file_fail(arena, path, "create the folder");
        *slash = '/';
    }
}

typedef struct temporary_folder {
    assay_arena *arena;
    void (*body)(void *user, const char *folder);
    void *user;
    char *path;
    bool exists;
} temporary_folder;

static void create_and_enter(void *argument) {
    temporary_folder *folder = argument;
    folder->exists = mkdtemp(folder->path) != NULL;
    if (!folder->exists) assay_file_fail(folder->arena, folder->path, "create the folder");
    folder->body(folder->user, folder->path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void assay_with_temporary_folder(assay_arena *arena, void (*body)(void *user, const char *folder),
                                 void *user) {
    enum { MOST_OPEN_FOLDERS = 8 };
    const char *parent = getenv("TMPDIR");
    temporary_folder folder = {
        arena, body, user,
        assay_format(arena, "%s/assay-XXXXXX", parent && *parent ? parent : "/tmp")};
    assay_interrupts_hold();
    assay_status status = assay_try(arena->context, create_and_enter, &folder);
    /* A command may have made folders of its own there. Links are removed, not followed. */
    if (folder.exists)
        nftw(folder.path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    assay_interrupts_release();
    if (status != ASSAY_OK)
        assay_fail(arena->context, status, "%s", assay_context_error(arena->context));
}
