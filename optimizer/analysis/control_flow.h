/* What assay_require runs. Each needs the results of those before it. */
#ifndef ASSAY_CONTROL_FLOW_H
#define ASSAY_CONTROL_FLOW_H

#include <assay/unstable/analysis.h>

void assay_compute_cfg(assay_func *f);
void assay_compute_dominance(assay_func *f);
void assay_compute_loops(assay_func *f);

#endif
