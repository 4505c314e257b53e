/* Lists of debug records. The first one's `previous` is the instruction that holds the list, or
 * NULL for a block's trailing records; its `records` is a hint at where the list ends, so that
 * killing a long run of instructions stays linear. */
#include "ir/internal.h"

static assay_inst *last_record(assay_inst *first) {
    assay_inst *last = first->records ? first->records : first;
    while (last && assay_is_dead(last)) last = last->previous;
    if (!last || last->home != ASSAY_AS_RECORD) last = first;
    while (last->next) last = last->next;
    first->records = last == first ? NULL : last;
    return last;
}

void assay_hand_over_records(assay_inst **from, assay_block *block, assay_inst *to) {
    assay_inst **slot = to ? &to->records : &block->trailing_records;
    assay_inst *first = *from, *later = *slot;
    if (later) {
        later->previous = last_record(first);
        later->previous->next = later;
        first->records = last_record(later);
        later->records = NULL;
    }
    first->previous = to;
    *slot = first;
    *from = NULL;
}

void assay_unlink_record(assay_inst *record) {
    assay_inst *previous = record->previous;
    if (record->next) record->next->previous = previous;
    if (!previous)
        record->block->trailing_records = record->next;
    else if (previous->home == ASSAY_AS_RECORD)
        previous->next = record->next;
    else
        previous->records = record->next;
    record->records = NULL;
}

void assay_add_record(assay_module *m, assay_inst *record, assay_inst *position) {
    record->home = ASSAY_AS_RECORD;
    record->block = position->block;
    record->next = NULL;
    record->previous = position->records ? last_record(position->records) : position;
    *(position->records ? &record->previous->next : &position->records) = record;
    if (!record->location) record->location = position->location;
    m->has_records = true;
    assay_touch(m, position->block);
}
