/* Two modules side by side. Instructions that are the same, and unique in each, are the anchors:
 * their longest common order is found in n log n, and equal neighbours join them. */
#include "report.h"

enum { CONTEXT = 2, MOST_ROWS = 400, LONGEST_LINE = 400 };

typedef struct column {
    const assay_binary *binary;
    const char *const *names;
    uint64_t *hashes;
    uint32_t count;
} column;

typedef struct diff {
    markup *out;
    assay_arena *scratch;
    column left, right;
    uint32_t rows;
} diff;

static column column_of(assay_arena *arena, const assay_binary *binary, bool by_name) {
    column c = {binary, assay_friendly_names(arena, binary),
                ASSAY_RAW_ARRAY(arena, uint64_t, binary->inst_count), binary->inst_count};
    for (uint32_t i = 0; i < c.count; i++) {
        const uint32_t *words = binary->words + binary->insts[i].offset;
        const char *text =
            by_name ? assay_raw_text(arena, binary, &binary->insts[i], c.names) : NULL;
        c.hashes[i] = (text ? assay_hash_bytes(0, text, strlen(text))
                            : assay_hash_bytes(0, words, (words[0] >> 16) * sizeof *words)) >>
                      1;
    }
    return c;
}

/* By hash: 1 + the index, or UINT32_MAX if there are several. */
static assay_map index_lines(assay_arena *arena, const column *c) {
    assay_map map = {0};
    for (uint32_t i = 0; i < c->count; i++) {
        uint64_t *slot = assay_map_at(arena, &map, c->hashes[i]);
        *slot = *slot ? UINT32_MAX : i + 1;
    }
    return map;
}

/* By left line: 1 + its right line if it is an anchor, else 0. */
static uint32_t *find_anchors(const diff *d) {
    assay_arena *arena = d->scratch;
    uint32_t count = d->left.count;
    assay_map left = index_lines(arena, &d->left), right = index_lines(arena, &d->right);
    uint32_t *partner = ASSAY_NEW_ARRAY(arena, uint32_t, count),
             *previous = ASSAY_NEW_ARRAY(arena, uint32_t, count);
    uint32_t *tails = ASSAY_NEW_ARRAY(arena, uint32_t, count), length = 0;
    for (uint32_t i = 0; i < count; i++) {
        partner[i] = (uint32_t)assay_map_get(&right, d->left.hashes[i]);
        if (!partner[i] || partner[i] == UINT32_MAX ||
            assay_map_get(&left, d->left.hashes[i]) == UINT32_MAX)
            continue;
        uint32_t low = 0, high = length;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (partner[tails[middle]] < partner[i])
                low = middle + 1;
            else
                high = middle;
        }
        previous[i] = low ? tails[low - 1] + 1 : 0;
        tails[low] = i;
        length += low == length;
    }
    uint32_t *anchors = ASSAY_NEW_ARRAY(arena, uint32_t, count);
    for (uint32_t link = length ? tails[length - 1] + 1 : 0; link; link = previous[link - 1])
        anchors[link - 1] = partner[link - 1];
    return anchors;
}

static void put_cell(diff *d, const column *c, uint32_t index, uint32_t end,
                     const char *attribute) {
    const char *text =
        index < end ? assay_raw_text(d->scratch, c->binary, &c->binary->insts[index], c->names)
                    : "";
    size_t length = ASSAY_MIN(strlen(text), LONGEST_LINE);
    while ((text[length] & 0xC0) == 0x80 && length) length--;
    put(d->out, "<td%s>%s%s", *text ? attribute : "",
        cli_escaped(d->scratch, assay_format(d->scratch, "%.*s", (int)length, text)),
        text[length] ? "..." : "");
}

static void put_rows(diff *d, uint32_t left, uint32_t left_end, uint32_t right, uint32_t right_end,
                     bool changed) {
    for (; (left < left_end || right < right_end) && d->rows < MOST_ROWS; d->rows++) {
        put(d->out, "<tr>");
        put_cell(d, &d->left, left++, left_end, changed ? " class=gone" : "");
        put_cell(d, &d->right, right++, right_end, changed ? " class=new" : "");
    }
}

/* A run of equal lines that ends before `left` and `right`. */
static void put_same(diff *d, uint32_t left, uint32_t right, uint32_t length, bool is_last) {
    uint32_t head = length == left && length == right ? 0 : CONTEXT, tail = is_last ? 0 : CONTEXT;
    if (length <= head + tail + 1) head = length, tail = 0;
    put_rows(d, left - length, left - length + head, right - length, right - length + head, false);
    if (length > head + tail && d->rows < MOST_ROWS)
        put(d->out, "<tr><td class=gap colspan=2>%u lines the same", length - head - tail);
    put_rows(d, left - tail, left, right - tail, right, false);
}

void cli_html_diff(markup *out, const assay_binary *before, const assay_binary *after) {
    assay_arena *scratch = assay_arena_create(out->arena->context);
    /* Two texts were numbered each on its own, so only their names can be compared. */
    bool by_name = before->lines && after->lines;
    diff d = {out, scratch, column_of(scratch, before, by_name),
              column_of(scratch, after, by_name)};
    const uint64_t *a = d.left.hashes, *b = d.right.hashes;
    uint32_t *anchors = find_anchors(&d), left = 0, right = 0, same = 0;
    put(out, "<table class=diff><tr><th>before<th>after");
    for (uint32_t stop = 0; stop <= d.left.count; stop++) {
        bool at_end = stop == d.left.count;
        if (!at_end && !anchors[stop]) continue;
        uint32_t left_end = stop, right_end = at_end ? d.right.count : anchors[stop] - 1, tail = 0;
        for (; left < left_end && right < right_end && a[left] == b[right]; same++) left++, right++;
        for (; left < left_end && right < right_end && a[left_end - 1] == b[right_end - 1]; tail++)
            left_end--, right_end--;
        if (left < left_end || right < right_end) {
            put_same(&d, left, right, same, false);
            put_rows(&d, left, left_end, right, right_end, true);
            same = 0;
        }
        same += tail + !at_end;
        left = left_end + tail + !at_end;
        right = right_end + tail + !at_end;
    }
    put_same(&d, left, right, same, true);
    if (d.rows == MOST_ROWS) put(out, "<tr><td class=gap colspan=2>cut off at %d lines", MOST_ROWS);
    put(out, "</table>");
    assay_arena_destroy(scratch);
}
