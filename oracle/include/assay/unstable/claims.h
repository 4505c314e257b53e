/* Holds the optimizer's analyses to what a module does when it runs: each array element that a run
 * touches must be marked, junk in the channels called dead must change no result, and invocations
 * must agree on what is called uniform. */
#ifndef ASSAY_CLAIMS_H
#define ASSAY_CLAIMS_H

#include <assay/unstable/array_refs.h>
#include <assay/unstable/checker.h>

/* What the analyses say of one module. The tables are by id, below the binary's id_limit. */
typedef struct assay_claims {
    uint16_t *dead_channels;
    const assay_array_refs **refs; /* NULL where all of the variable may be touched */
    bool can_be_wrong;             /* false if they rule nothing out */
    uint8_t *agreeing;             /* as in assay_hooks */
} assay_claims;

/* The module must be verified. The options may say which outputs are live. */
assay_claims assay_make_claims(assay_arena *arena, const assay_binary *binary,
                               const assay_options *options);
/* An ASSAY_FINDING_INVARIANT whose detail is "array-refs", "live-channels" or "uniformity", or
 * NULL. */
assay_finding *assay_test_claims(assay_arena *arena, assay_judge *judge, assay_subject *subject,
                                 const assay_binary *binary, const assay_claims *claims,
                                 const assay_options *options);

#endif
