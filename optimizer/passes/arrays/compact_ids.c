/* Renumbers the ids from 1 up without gaps, keeping their order. */
#include <assay/unstable/pass.h>

static void compact_ids(assay_run *run) {
    assay_module *m = run->module;
    assay_id *new_ids = ASSAY_NEW_ARRAY(run->scratch, assay_id, m->ids.count), next = 1;
    bool has_gap = false;
    for (assay_id id = 1; id < m->ids.count; id++) {
        if (!assay_def(m, id)) continue;
        has_gap |= id != next;
        new_ids[id] = next++;
    }
    /* That alone can change what is written, and a checker must hear of it from this step. */
    m->edits += !m->wants_dense_ids;
    m->wants_dense_ids = true;
    if (has_gap && assay_allow(m, "compact-ids")) assay_renumber(m, new_ids, next);
}

const assay_pass assay_pass_compact_ids = {
    .name = "compact-ids",
    .summary = "Renumber the ids densely",
    /* Not the type and constant tables: they are keyed by id. */
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_INST_BLOCKS | ASSAY_NAMES | ASSAY_DECORATIONS,
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = compact_ids,
};
