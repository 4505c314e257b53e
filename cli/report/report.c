#include "report.h"

const cli_option cli_report_options[] = {
    {"--json", NULL, "report as JSON on standard output"},
    {"--junit", "FILE", "write a JUnit XML report"},
    {"--html", "FILE", "write a self-contained page with diffs and coverage"},
    {NULL},
};

const char *cli_escaped(assay_arena *arena, const char *text) {
    assay_text out = {0};
    assay_text_append(arena, &out, "", 0);
    for (const char *c = text; c && *c;) {
        size_t length = *c == '\n' || *c == '\t' ? 1 : assay_printable_length(c);
        if (!length)
            assay_text_printf(arena, &out, "\\x%02x", (uint8_t)*c);
        else if (strchr("<>&\"'", *c))
            assay_text_printf(arena, &out, "&#%d;", *c);
        else
            assay_text_append(arena, &out, c, length);
        c += length ? length : 1;
    }
    return out.items;
}

const char *cli_result_message(const json_t *result) {
    const char *candidates[] = {cli_text_field(result, "error"), cli_text_field(result, "message"),
                                cli_text_field(json_object_get(result, "finding"), "text"),
                                cli_text_field(result, "reason")};
    for (size_t i = 0; i < ASSAY_COUNT(candidates); i++)
        if (candidates[i]) return candidates[i];
    return "";
}

assay_text cli_junit(assay_arena *arena, const json_t *document) {
    static const char *const elements[CLI_STATUS_COUNT] = {NULL, "failure", "error", "skipped"};
    const char *command = cli_text_field(document, "command");
    markup cases = {arena}, out = {arena};
    unsigned counts[CLI_STATUS_COUNT] = {0};
    /* A campaign is a case of its own, so that a clean one is not a suite without tests. */
    json_t *all = json_array(), *result;
    json_array_append(all, json_object_get(document, "campaign"));
    json_array_extend(all, json_object_get(document, "results"));
    size_t i;
    json_array_foreach (all, i, result) {
        int status = json_object_get(result, "skipped") ? CLI_INCONCLUSIVE
                                                        : cli_number_field(result, "status");
        counts[status]++;
        put(&cases, "    <testcase classname=\"assay.%s\" name=\"%s\">", command,
            cli_escaped(arena, cli_text_field(result, "file")));
        const char *message = cli_escaped(arena, cli_result_message(result));
        if (status != CLI_OK)
            put(&cases, "<%s message=\"%.*s\">%s</%s>", elements[status],
                (int)strcspn(message, "\n"), message, message, elements[status]);
        if (cli_text_field(result, "proof"))
            put(&cases, "<system-out>%s</system-out>",
                cli_escaped(arena, cli_text_field(result, "proof")));
        put(&cases, "</testcase>\n");
    }
    json_decref(all);
    put(&out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"assay %s\" tests=\"%zu\" failures=\"%u\" errors=\"%u\" "
        "skipped=\"%u\">\n"
        "%s  </testsuite>\n</testsuites>\n",
        command, i, counts[CLI_FINDING], counts[CLI_BAD_INPUT], counts[CLI_INCONCLUSIVE],
        i ? cases.text.items : "");
    return out.text;
}

void cli_prepare_reports(const cli_args *args) {
    static const char *const options[] = {"--junit", "--html"};
    assay_arena *arena = args->arena;
    const char *out = cli_value(args, "--out");
    if (out && assay_path_exists(out) && !assay_is_folder(out))
        cli_usage_error(args, "%s: --out takes a folder", out);
    /* A report may go into the folder that the run is about to make. */
    if (out && (cli_has(args, "--junit") || cli_has(args, "--html")))
        assay_folder_create(arena, out);
    for (size_t i = 0; i < ASSAY_COUNT(options); i++) {
        const char *path = cli_value(args, options[i]);
        if (!path) continue;
        if (!*path || assay_is_folder(path))
            cli_usage_error(args, "%s takes a file, not '%s'", options[i], path);
        cli_expect_writable(arena, path);
    }
}

void cli_report(const cli_args *args, json_t *document) {
    assay_arena *arena = args->arena;
    assay_text junit = {0}, html = {0};
    if (cli_has(args, "--junit")) junit = cli_junit(arena, document);
    if (cli_has(args, "--html")) html = cli_html(arena, document);
    size_t i;
    json_t *result;
    json_array_foreach (json_object_get(document, "results"), i, result)
        json_object_del(result, "html");
    if (cli_has(args, "--json"))
        cli_print_json(document);
    else
        json_decref(document);
    if (junit.count) cli_write(arena, cli_value(args, "--junit"), junit.items, junit.count);
    if (html.count) cli_write(arena, cli_value(args, "--html"), html.items, html.count);
}

void cli_report_batch(const cli_args *args, cli_batch batch) {
    cli_report(args, json_pack("{sssssiso}", "command", args->command->name, "version",
                               assay_version(), "status", batch.status, "results", batch.results));
}
