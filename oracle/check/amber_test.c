#include "internal.h"

const char *assay_finding_amber(assay_arena *arena, const assay_finding *finding,
                                const assay_binary *module) {
    (void)arena, (void)finding, (void)module;
    return NULL;
}
