#ifndef ASSAY_FINDING_PLACE_H
#define ASSAY_FINDING_PLACE_H

#include <assay/unstable/finding_folder.h>

/* Saves the finding as `folder`, unless another finding is there, and then as `folder`-2, -3 and so
 * on. Returns where it went. */
const char *assay_finding_add(assay_arena *arena, const char *folder, const assay_plan *plan,
                              const assay_check_result *result);

#endif
