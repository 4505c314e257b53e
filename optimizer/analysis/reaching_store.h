/* The reads that one store to a Function variable reaches. */
#ifndef ASSAY_REACHING_STORE_H
#define ASSAY_REACHING_STORE_H

#include <assay/unstable/channels.h>

enum { ASSAY_NOT_BY_CHANNEL = ASSAY_MAX_LANES };

typedef struct assay_reached_read {
    const assay_use *pointer;
    assay_channels mask, ambiguous; /* of the stored object's channels */
    /* For a load that yields the object's channels as they are, the one in its lane 0; negative if
     * the object is a later lane of what is loaded. Else ASSAY_NOT_BY_CHANNEL. */
    int first_channel;
} assay_reached_read;

typedef ASSAY_VEC(assay_reached_read) assay_reached_reads;

/* None for a store to any other memory. */
assay_reached_reads assay_find_reached_reads(assay_arena *arena, assay_module *m,
                                             const assay_inst *store, assay_channels part);

#endif
