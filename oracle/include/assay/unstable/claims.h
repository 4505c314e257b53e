/* Holds the optimizer's analyses to what a module does when it runs: each array element that a run
 * touches must be marked, and junk in the channels called dead must change no result. */
#ifndef ASSAY_CLAIMS_H
#define ASSAY_CLAIMS_H

#include <assay/unstable/array_refs.h>
#include <assay/unstable/checker.h>

/* What the analyses say of one module. Both tables are by id, below the binary's id_limit. */
typedef struct assay_claims {
    uint16_t *dead_channels;
    const assay_array_refs **refs; /* NULL where all of the variable may be touched */
    bool can_be_wrong;             /* false if they rule nothing out */
} assay_claims;

/* The module must be verified. The options may say which outputs are live. */
assay_claims assay_make_claims(assay_arena *arena, const assay_binary *binary,
                               const assay_options *options);
/* An ASSAY_FINDING_INVARIANT whose detail is "array-refs" or "live-channels", or NULL. */
assay_finding *assay_test_claims(assay_arena *arena, assay_judge *judge, assay_subject *subject,
                                 const assay_binary *binary, const assay_claims *claims,
                                 const assay_options *options);

#endif
