/* The HTML report. It has no script and loads nothing. */
#include "report.h"

enum { CHART_WIDTH = 640, CHART_HEIGHT = 180, BAR_WIDTH = 320, DIFF_BUDGET = 200 << 10 };
/* Past this many bytes, a module gets its message but no diffs or graph. */
enum { PAGE_BUDGET = 5 << 20 };

static const char style[] =
    ":root{color-scheme:light dark;--line:#8884;--good:#2a9d5c;--bad:#d9453d;--unsure:#c98a12}"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:1200px;margin:2em auto;padding:0 1em}"
    "h1{font-size:1.5em}h2{font-size:1.15em;margin-top:1.6em}h3{font-size:1em;margin:1em 0 .3em}"
    "pre,code,.diff,svg text{font:12.5px/1.4 ui-monospace,monospace}"
    "pre{background:#8881;padding:.8em;border-radius:6px;overflow:auto}"
    "summary{cursor:pointer;overflow-wrap:anywhere}"
    ".module{border-top:1px solid var(--line);padding:.4em 0}.module>div{margin:0 0 1em 1.2em}"
    ".note{opacity:.7}.tag{display:inline-block;min-width:7.5em;font-weight:600}"
    ".s0{color:var(--good)}.s1,.s2{color:var(--bad)}.s3{color:var(--unsure)}"
    "table{border-collapse:collapse}td{padding:0 .6em;vertical-align:top}"
    ".sizes td:nth-child(3){text-align:right}.sizes td{vertical-align:middle}"
    ".bar{height:.7em;background:#4c86d6;border-radius:2px}"
    ".diff{width:100%;table-layout:fixed;margin:.4em 0}"
    ".diff td{white-space:pre-wrap;overflow-wrap:anywhere;border-left:1px solid var(--line)}"
    ".diff .gap{text-align:center;background:#8881}.gone{background:#d9453d2e}"
    ".new{background:#2a9d5c2e}.graph{overflow:auto;max-height:640px}"
    "svg text{fill:currentColor}svg path{fill:none;stroke:#888}"
    "svg .reached{fill:#2a9d5c33;stroke:var(--good)}"
    "svg .missed{fill:#d9453d22;stroke:var(--bad);stroke-dasharray:4 3}"
    "svg .back{stroke:#4c86d6}svg .curve{stroke:#4c86d6;stroke-width:2}svg marker path{fill:#888}";

static const char *const status_names[CLI_STATUS_COUNT] = {"passed", "finding", "refused",
                                                           "inconclusive"};

static void put_size(markup *out, const char *step, const char *name, uint32_t size,
                     uint32_t most) {
    put(out, "<tr><td class=note>%s<td>%s<td>%u<td><div class=bar style=\"width:%upx\"></div>",
        step, cli_escaped(out->arena, name), size,
        (unsigned)((uint64_t)size * BAR_WIDTH / ASSAY_MAX(most, 1)));
}

static void put_sizes(markup *out, const assay_check_result *result) {
    uint32_t most =
        ASSAY_MAX(result->input->inst_count, result->output ? result->output->inst_count : 0);
    assay_foreach (assay_checked_step, step, &result->steps)
        most = ASSAY_MAX(most, step->instructions);
    put(out, "<h3>Instructions by pass</h3><table class=sizes>");
    put_size(out, "", "input", result->input->inst_count, most);
    assay_foreach (assay_checked_step, step, &result->steps)
        if (step->instructions)
            put_size(out, assay_format(out->arena, "step %u", step->number), step->pass,
                     step->instructions, most);
    if (result->output) put_size(out, "", "output", result->output->inst_count, most);
    put(out, "</table>");
}

static void put_change(markup *out, const char *title, bool at_fault, const assay_binary *before,
                       const assay_binary *after) {
    put(out, "<details%s><summary%s>%s</summary>", at_fault ? " open" : "",
        at_fault ? " class=s1" : "", cli_escaped(out->arena, title));
    if (at_fault || out->text.count < DIFF_BUDGET)
        cli_html_diff(out, before, after);
    else
        put(out, "<p class=note>Left out to keep the page small; <code>assay opt "
                 "--print-all</code> shows it.</p>");
    put(out, "</details>");
}

const char *cli_html_details(assay_arena *arena, const assay_check_result *result) {
    markup out = {arena};
    const assay_finding *finding = result->finding;
    put_sizes(&out, result);
    put(&out, "<h3>Changes</h3>");
    const assay_binary *before = result->input;
    assay_foreach (assay_checked_step, step, &result->steps) {
        if (!step->after) continue;
        const char *note = !step->proved    ? ""
                           : step->as_reals ? " (proved, as real expressions)"
                                            : " (proved)";
        put_change(&out, assay_format(arena, "step %u: %s%s", step->number, step->pass, note),
                   step->verdict == ASSAY_DIFFERS, before, step->after);
        before = step->after;
    }
    if (finding ? finding->after && !finding->pass : !result->steps.count)
        put_change(&out, "input and output", finding, result->input,
                   finding ? finding->after : result->output);
    if (result->overall.block_count && (!finding || finding->kind == ASSAY_FINDING_DIFFERENCE))
        cli_html_graph(&out, finding ? finding->before : result->input, &result->overall);
    return out.text.items;
}

static void put_coverage(markup *out, const json_t *samples) {
    double longest = 1e-3, most = 1;
    size_t i;
    json_t *sample;
    json_array_foreach (samples, i, sample) {
        longest = ASSAY_MAX(longest, json_number_value(json_object_get(sample, "seconds")));
        most = ASSAY_MAX(most, cli_number_field(sample, "count"));
    }
    if (most <= 1) return;
    put(out,
        "<h2>Coverage over time</h2><p class=note>Distinct rules and other rewrites that have "
        "fired.</p><svg role=img aria-label=\"coverage over time\" width=%d "
        "viewBox=\"-70 -12 %d %d\"><path d=\"M0 0V%dH%d\"/><path class=curve d=\"M0 %d",
        CHART_WIDTH + 90, CHART_WIDTH + 90, CHART_HEIGHT + 40, CHART_HEIGHT, CHART_WIDTH,
        CHART_HEIGHT);
    json_array_foreach (samples, i, sample)
        put(out, "L%.0f %.0f",
            CHART_WIDTH * json_number_value(json_object_get(sample, "seconds")) / longest,
            CHART_HEIGHT * (1 - cli_number_field(sample, "count") / most));
    put(out,
        "\"/><g text-anchor=end><text x=-8 y=4>%.0f</text><text x=-8 y=%d>0</text>"
        "<text x=%d y=%d>%.0f s</text></g></svg>",
        most, CHART_HEIGHT + 4, CHART_WIDTH, CHART_HEIGHT + 18, longest);
}

typedef struct saved_diff {
    markup *out;
    const char *folder;
} saved_diff;

static const assay_binary *saved_module(const saved_diff *d, const char *name) {
    const char *path = assay_format(d->out->arena, "%s/%s", d->folder, name);
    if (!assay_path_exists(path)) return NULL;
    assay_text text = cli_read(d->out->arena, path);
    return assay_binary_load(d->out->arena, text.items, text.count, NULL);
}

static void put_saved_diff(void *argument) {
    const saved_diff *d = argument;
    const assay_binary *before = saved_module(d, "before-step.spvasm"),
                       *after = saved_module(d, "after.spvasm");
    if (!before) before = saved_module(d, "before.spvasm");
    if (before && after) put_change(d->out, "the change at fault", true, before, after);
}

static const char *tag_of(const json_t *result) {
    static const char *const marks[] = {"skipped", "fixed", "known"};
    for (size_t i = 0; i < ASSAY_COUNT(marks); i++) {
        const json_t *mark = json_object_get(result, marks[i]);
        if (mark && !json_is_false(mark)) return marks[i];
    }
    return status_names[cli_number_field(result, "status")];
}

static void put_result(markup *out, const json_t *result, bool open) {
    assay_arena *arena = out->arena;
    int status = cli_number_field(result, "status");
    if (status == CLI_OK && !cli_text_field(result, "html") && !*cli_result_message(result)) {
        put(out, "<div class=module>%s</div>\n",
            cli_escaped(arena, cli_text_field(result, "file")));
        return;
    }
    put(out, "<details class=module%s><summary><span class=\"tag s%d\">%s</span> %s",
        open ? " open" : "", status, tag_of(result),
        cli_escaped(arena, cli_text_field(result, "file")));
    const json_t *blocks = json_object_get(result, "blocks");
    int count = cli_number_field(blocks, "count");
    if (blocks)
        put(out, " <span class=note>inputs judged: %d; %d of %d blocks reached</span>",
            cli_number_field(json_object_get(result, "runs"), "judged"),
            count - (int)json_array_size(json_object_get(blocks, "unreached")), count);
    if (cli_text_field(result, "proof"))
        put(out, " <span class=note>%s</span>",
            cli_escaped(arena, cli_text_field(result, "proof")));
    put(out, "</summary><div>");
    if (*cli_result_message(result))
        put(out, "<pre>%s</pre>", cli_escaped(arena, cli_result_message(result)));
    if (cli_text_field(result, "replay"))
        put(out, "<p>Replay: <code>%s</code></p>",
            cli_escaped(arena, cli_text_field(result, "replay")));
    /* A campaign's result is a folder. If that is damaged, the page does without its diff. */
    if (out->text.count > PAGE_BUDGET)
        put(out, "<p class=note>Check it alone to see its details.</p>");
    else if (cli_text_field(result, "html"))
        put(out, "%s", cli_text_field(result, "html"));
    else if (json_object_get(result, "finding"))
        assay_try(arena->context, put_saved_diff,
                  &(saved_diff){out, cli_text_field(result, "file")});
    put(out, "</div></details>\n");
}

static const char *cause_of(const json_t *result) {
    const char *signature = cli_text_field(result, "signature");
    return signature ? signature : cli_text_field(json_object_get(result, "finding"), "signature");
}

/* The results of one status; findings under a heading for each cause. */
static void put_results(markup *out, const json_t *results, int status, bool open) {
    json_t *by_cause = json_object(), *result, *group;
    size_t i;
    json_array_foreach (results, i, result) {
        if (cli_number_field(result, "status") != status) continue;
        const char *cause = status == CLI_FINDING && cause_of(result) ? cause_of(result) : "";
        if (!json_object_get(by_cause, cause)) json_object_set_new(by_cause, cause, json_array());
        json_array_append(json_object_get(by_cause, cause), result);
    }
    const char *cause;
    json_object_foreach(by_cause, cause, group) {
        int hits = cli_number_field(json_array_get(group, 0), "hits");
        size_t modules = hits ? (size_t)hits : json_array_size(group);
        if (*cause)
            put(out, "<h3><code>%s</code> <span class=note>%zu module%s</span></h3>\n",
                cli_escaped(out->arena, cause), modules, modules == 1 ? "" : "s");
        json_array_foreach (group, i, result) put_result(out, result, open && (!*cause || i == 0));
    }
    json_decref(by_cause);
}

static void put_firings(markup *out, json_t *fired) {
    if (!json_object_size(fired)) return;
    put(out, "<h2>Modules changed</h2><table>");
    const char *name;
    json_t *count;
    json_object_foreach(fired, name, count)
        put(out, "<tr%s><td><code>%s</code><td>%.0f", json_integer_value(count) ? "" : " class=s3",
            cli_escaped(out->arena, name), json_number_value(count));
    put(out, "</table>");
}

assay_text cli_html(assay_arena *arena, const json_t *document) {
    static const int order[] = {CLI_FINDING, CLI_BAD_INPUT, CLI_INCONCLUSIVE, CLI_OK};
    static const char *const headings[] = {"Passed", "Findings", "Refused", "Inconclusive"};
    markup out = {arena};
    const char *command = cli_text_field(document, "command");
    const json_t *results = json_object_get(document, "results");
    unsigned counts[CLI_STATUS_COUNT] = {0};
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) counts[cli_number_field(result, "status")]++;
    const char *rest =
        json_object_get(document, "valid")
            ? assay_format(arena, " in %.0f valid modules, of which %.0f were conclusive",
                           json_number_value(json_object_get(document, "valid")),
                           json_number_value(json_object_get(document, "conclusive")))
            : assay_format(arena, ", %u refused, %u inconclusive, %u passed", counts[CLI_BAD_INPUT],
                           counts[CLI_INCONCLUSIVE], counts[CLI_OK]);
    put(&out,
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>"
        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none';style-src "
        "'unsafe-inline'\">"
        "<meta name=viewport content=\"width=device-width\"><title>assay %s</title>\n"
        "<style>%s</style>\n<svg width=0 height=0 style=\"position:absolute\"><marker id=arrow "
        "refX=6 refY=3 markerWidth=7 markerHeight=7 orient=auto><path d=\"M0 0L6 3L0 "
        "6z\"/></marker>"
        "</svg><h1>assay %s</h1><p>%u finding%s%s. "
        "<span class=note>Unless it says proved, passing is evidence from the inputs tried. Assay "
        "%s.</span></p>\n",
        command, style, command, counts[CLI_FINDING], counts[CLI_FINDING] == 1 ? "" : "s", rest,
        assay_version());
    const json_t *campaign = json_object_get(document, "campaign");
    if (*cli_result_message(campaign))
        put(&out, "<p class=s3>%s</p>", cli_escaped(arena, cli_result_message(campaign)));
    put_firings(&out, json_object_get(document, "fired"));
    put_coverage(&out, json_object_get(document, "coverage"));
    for (size_t k = 0; k < ASSAY_COUNT(order); k++) {
        if (counts[order[k]])
            put(&out, "<h2>%s</h2>\n",
                campaign && order[k] == CLI_OK ? "Known or fixed" : headings[order[k]]);
        put_results(&out, results, order[k],
                    json_array_size(results) == 1 ||
                        (order[k] != CLI_OK && counts[order[k]] <= 10));
    }
    put(&out, "</html>\n");
    return out.text;
}
