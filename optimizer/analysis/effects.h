#ifndef ASSAY_EFFECTS_H
#define ASSAY_EFFECTS_H

#include <assay/unstable/analysis.h>

/* Fills in each function's `effects`. */
void assay_compute_effects(assay_module *m);

#endif
