#ifndef ASSAY_FUZZ_PROOFS_H
#define ASSAY_FUZZ_PROOFS_H

#include <assay/unstable/harness.h>

/* Makes a pair of the case, and returns whether it is proved. Fails with ASSAY_BROKEN if it is and
 * a search finds a difference. */
bool assay_test_prover(assay_arena *arena, assay_case input);

#endif
