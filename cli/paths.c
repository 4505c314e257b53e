#include "cli.h"
#include <assay/unstable/finding_folder.h>
#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Hidden entries are passed over. Links to folders are not followed, so that a cycle of them cannot
 * trap the search. */
static void search(assay_arena *arena, const char *root, bool findings, cli_strings *found) {
    cli_strings folders = {0};
    assay_push(arena, &folders, root);
    while (folders.count) {
        const char *folder = assay_pop(&folders);
        DIR *listing = findings && assay_is_finding_folder(arena, folder) ? NULL : opendir(folder);
        /* One that cannot be listed is left for its job to report. */
        if (!listing) assay_push(arena, found, folder);
        for (struct dirent *entry; listing && (entry = readdir(listing));) {
            if (entry->d_name[0] == '.') continue;
            const char *path = assay_format(arena, "%s%s%s", folder,
                                            cli_ends_with(folder, "/") ? "" : "/", entry->d_name);
            struct stat status;
            if (lstat(path, &status) != 0) continue;
            if (S_ISDIR(status.st_mode))
                assay_push(arena, &folders, path);
            else if ((S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) &&
                     (cli_ends_with(path, ".spv") || cli_ends_with(path, ".spvasm")))
                assay_push(arena, found, path);
        }
        if (listing) closedir(listing);
    }
}

cli_shard cli_shard_of(const cli_args *args) {
    const char *text = cli_has(args, "--shard") ? cli_value(args, "--shard") : "1/1";
    const assay_number_format whole = {.width = 32};
    size_t slash = strcspn(text, "/");
    uint64_t number, count;
    if (!text[slash] || !assay_number_parse(whole, text, slash, &number) ||
        !assay_number_parse(whole, text + slash + 1, strlen(text + slash + 1), &count) ||
        number < 1 || number > count)
        cli_usage_error(args, "--shard takes K/N with K from 1 to N, not '%s'", text);
    return (cli_shard){(uint32_t)number, (uint32_t)count};
}

static cli_strings find(const cli_args *args, bool findings) {
    cli_strings found = {0};
    assay_foreach (const char *, path, &args->operands) {
        struct stat status;
        if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode)) {
            assay_push(args->arena, &found, *path);
            continue;
        }
        uint32_t first = found.count;
        search(args->arena, *path, findings, &found);
        if (found.count == first)
            cli_usage_error(args, "%s: the folder holds no .spv or .spvasm file", *path);
        qsort(found.items + first, found.count - first, sizeof *found.items, compare_paths);
    }
    cli_shard shard = cli_shard_of(args);
    uint32_t kept = 0;
    for (uint64_t i = shard.number - 1; i < found.count; i += shard.count)
        found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}

cli_strings cli_find_modules(const cli_args *args) { return find(args, false); }
cli_strings cli_find_tests(const cli_args *args) { return find(args, true); }
