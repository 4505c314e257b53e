/* A finding in words. */
#include "findings.h"
#include <assay/internal/printable.h>
#include <assay/unstable/finding_folder.h>
#include <assay/unstable/text.h>
#include <inttypes.h>

enum { MOST_INPUTS = 8, VALUE_COLUMN = 48 };

const char *assay_finding_name(const assay_finding *finding) {
    static const char *const names[] = {"",      "invariant", "invalid-output",
                                        "crash", "hang",      "failure"};
    return finding->kind == ASSAY_FINDING_DIFFERENCE
               ? assay_difference_name(finding->difference.kind)
               : names[finding->kind];
}

bool assay_same_finding(const assay_finding *a, const assay_finding *b) {
    return strcmp(assay_finding_name(a), assay_finding_name(b)) == 0 &&
           strcmp(a->pass ? a->pass : "", b->pass ? b->pass : "") == 0 &&
           strcmp(a->detail, b->detail) == 0;
}

static const char *what_happened(const assay_finding *finding) {
    static const char *const faults[] = {"",     "broken invariant", "invalid output", "crash",
                                         "hang", "failure"};
    static const char *const differences[] = {
        "wrong result",  "undefined result", "new undefined behaviour",
        "new data race", "endless run",      "changed interface"};
    if (finding->difference.rule) return "lost guarantee";
    return finding->kind == ASSAY_FINDING_DIFFERENCE ? differences[finding->difference.kind]
                                                     : faults[finding->kind];
}

/* Strings from a module or a program must not steer the terminal, or fake a line. */
static void add_line(assay_arena *arena, assay_text *text, const char *label, const char *content) {
    if (label) assay_text_printf(arena, text, "  %-9s", label);
    assay_text_printf(arena, text, "%s\n", assay_escape(arena, content, assay_printable_length));
}

static void add_value(assay_arena *arena, assay_text *text, const char *label, const char *inst,
                      const char *value) {
    add_line(arena, text, label,
             inst ? assay_format(arena, "%-*s %s", VALUE_COLUMN, inst, value) : value);
}

static void add_side(assay_arena *arena, assay_text *text, const char *label,
                     const assay_binary *binary, const assay_side *side) {
    if (!side->text) return;
    const char *inst = NULL;
    if (side->inst)
        inst = assay_raw_text(arena, binary, side->inst, assay_friendly_names(arena, binary));
    add_value(arena, text, label, inst, side->text);
}

/* Whether both places belong to invocations, and to different ones. */
static bool of_another_invocation(assay_place input, assay_place output) {
    assay_place_kind from = assay_kind_of_place(input), to = assay_kind_of_place(output);
    uint64_t unit = assay_invocation_index(1, 0, 0);
    return (from == ASSAY_PLACE_INPUT || from == ASSAY_PLACE_BUILTIN_INPUT ||
            from == ASSAY_PLACE_ARGUMENT) &&
           (to == ASSAY_PLACE_OUTPUT || to == ASSAY_PLACE_BUILTIN_OUTPUT ||
            to == ASSAY_PLACE_RESULT) &&
           input.index / unit != output.index / unit;
}

static void add_inputs(assay_arena *arena, assay_text *text, const assay_difference *difference) {
    uint32_t shown = 0, hidden = 0;
    assay_text launch = {0};
    for (uint32_t i = 0; i < difference->input_count; i++) {
        const assay_input *input = &difference->inputs[i];
        if (assay_kind_of_place(input->place) == ASSAY_PLACE_DISPATCH) {
            const char *setting = strchr(assay_place_text(arena, input->place), '=') + 1;
            if (input->bits)
                assay_text_printf(arena, &launch, "%s%.*s = %u", launch.count ? ", " : "",
                                  (int)strcspn(setting, ")"), setting, input->bits);
        } else if (shown == MOST_INPUTS || of_another_invocation(input->place, difference->place)) {
            hidden++;
        } else {
            add_line(arena, text, shown++ ? "" : "input",
                     assay_format(arena, "%s = %s", assay_place_text(arena, input->place),
                                  assay_word_text(arena, input->type, input->bits)));
        }
    }
    if (hidden)
        add_line(arena, text, shown ? "" : "input", assay_format(arena, "%u more words", hidden));
    if (launch.count) add_line(arena, text, "dispatch", launch.items);
}

static void add_difference(assay_arena *arena, assay_text *text, const assay_finding *finding) {
    const assay_difference *difference = &finding->difference;
    if (difference->entry)
        add_line(arena, text, "entry",
                 assay_format(arena, "%s (%s)", difference->entry,
                              difference->model == ASSAY_MODEL_FUNCTION
                                  ? "function"
                                  : assay_name_of(ASSAY_KIND_ExecutionModel, difference->model)));
    add_inputs(arena, text, difference);
    if (assay_kind_of_place(difference->place) != ASSAY_PLACE_NONE)
        add_line(arena, text, "place", assay_place_text(arena, difference->place));
    else
        add_line(arena, text, "cause", finding->message);
    add_side(arena, text, "before", finding->before, &difference->before);
    add_side(arena, text, "after", finding->after, &difference->after);
}

static const char *headline(assay_arena *arena, const assay_finding *finding) {
    const char *what = what_happened(finding);
    if (finding->device) return assay_format(arena, "%s from: %s", what, finding->device);
    if (finding->with.count && finding->flag)
        what = assay_format(arena, "%s after %s", what, finding->flag);
    if (finding->with.count)
        return assay_format(arena, "%s from: %s", what,
                            assay_join_words(arena, finding->with.items, finding->with.count));
    if (!finding->pass) return what;
    bool inside = finding->kind == ASSAY_FINDING_CRASH || finding->kind == ASSAY_FINDING_HANG;
    return assay_format(arena, "%s %s pass '%s' (step %u)%s%s", what, inside ? "in" : "after",
                        finding->pass, finding->step, finding->rewrite ? ", rewrite " : "",
                        finding->rewrite ? finding->rewrite : "");
}

const char *assay_finding_text(assay_arena *arena, const assay_finding *finding) {
    assay_text text = {0};
    add_line(arena, &text, NULL, headline(arena, finding));
    if (finding->kind == ASSAY_FINDING_DIFFERENCE)
        add_difference(arena, &text, finding);
    else
        add_line(arena, &text, "cause", finding->message);
    const assay_excerpt *first = &finding->first_value;
    if (first->before) {
        add_value(arena, &text, "first", assay_format(arena, "- %s", first->before),
                  first->before_value);
        add_value(arena, &text, "", assay_format(arena, "+ %s", first->after), first->after_value);
    }
    const assay_excerpt *edits = finding->edits.items;
    bool told = first->before && finding->edits.count == 2 && edits[0].before && edits[1].after &&
                strcmp(edits[0].before, first->before) == 0 &&
                strcmp(edits[1].after, first->after) == 0;
    for (const assay_excerpt *edit = edits; edit && !told && edit < edits + finding->edits.count;
         edit++)
        add_line(arena, &text, edit == edits ? "edit" : "",
                 assay_format(arena, "%c %s", edit->before ? '-' : '+',
                              edit->before ? edit->before : edit->after));
    if (finding->was_proved)
        add_line(arena, &text, "prover", "had proved this step, so Assay itself is at fault too");
    if (finding->source) add_line(arena, &text, "source", finding->source);
    if (finding->rewrite)
        add_line(arena, &text, "bisect",
                 assay_format(arena, "first seen with --bisect-limit %" PRIu64,
                              finding->rewrite_number));
    return text.items;
}
