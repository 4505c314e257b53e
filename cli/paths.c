#include "cli.h"
#include <assay/unstable/finding_folder.h>

static bool is_module(const char *path) {
    return cli_has_extension(path, ".spv") || cli_has_extension(path, ".spirv") ||
           cli_has_extension(path, ".spvasm");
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

static assay_strings find(const cli_args *args, bool findings) {
    assay_strings found = {0};
    assay_foreach (const char *, path, &args->operands) {
        if (!assay_is_folder(*path)) {
            assay_push(args->arena, &found, *path);
            continue;
        }
        /* A folder that cannot be listed is left for its job to report. */
        assay_strings below = assay_folder_search(args->arena, *path, is_module,
                                                  findings ? assay_is_finding_folder : NULL);
        if (!below.count)
            cli_usage_error(args, "%s: the folder holds no .spv, .spirv or .spvasm file", *path);
        assay_foreach (const char *, file, &below) assay_push(args->arena, &found, *file);
    }
    cli_shard shard = cli_shard_of(args);
    uint32_t kept = 0;
    for (uint64_t i = shard.number - 1; i < found.count; i += shard.count)
        found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}

assay_strings cli_find_modules(const cli_args *args) { return find(args, false); }
assay_strings cli_find_tests(const cli_args *args) { return find(args, true); }
