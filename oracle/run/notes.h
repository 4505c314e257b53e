/* What a run did that no value shows, and that may matter on a device. Each kind is noted once for
 * each place. Whether it is a finding is for oracle/compare to say. */
#ifndef ASSAY_INTERP_NOTES_H
#define ASSAY_INTERP_NOTES_H

#include "decode/program.h"

enum { REGION_BITS = 16 }; /* the addresses that inputs get are multiples of such a region */

typedef struct interp_noted {
    assay_place place;
    uint32_t inst;
    uint8_t kind;
} interp_noted;

typedef ASSAY_VEC(interp_noted) interp_notes;

static inline uint64_t interp_note_key(interp_note_kind kind, assay_place place) {
    return assay_hash(assay_hash(kind + 1ull, place.space), place.index) >> 1;
}

/* "unordered-access" */
const char *interp_note_name(interp_note_kind kind);
/* "OpLoad at word 80 races with ..." */
const char *interp_note_text(assay_arena *arena, const assay_binary *binary,
                             const interp_noted *note);
/* Adds one for each broken rule that has none yet. */
void interp_list_warnings(assay_arena *arena, const assay_binary *binary, const interp_notes *notes,
                          assay_warnings *warnings);

#endif
