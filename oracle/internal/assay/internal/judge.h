/* What the checker asks of the judge beyond the installed header. */
#ifndef ASSAY_INTERNAL_JUDGE_H
#define ASSAY_INTERNAL_JUDGE_H

#include <assay/unstable/judge.h>

/* From now on pairs are steps of a chain whose ends will be judged too, or are not. A step replays
 * fewer of a kernel's costly cases, and its blocks are not traced. */
void assay_judge_in_step(assay_judge *judge, bool in_step);

#endif
