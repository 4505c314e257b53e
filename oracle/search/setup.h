/* A set-up is the values of the integers that a host gives a kernel: specialization constants,
 * sizes, pitches and the dispatch. A kernel does its work only where they agree. */
#ifndef ASSAY_SEARCH_SETUP_H
#define ASSAY_SEARCH_SETUP_H

#include "search.h"

enum { MOST_PARAMETERS = 96 }; /* a push constant block's worth, and as many constants as any has */

typedef struct parameter {
    assay_place place;
    uint32_t usual; /* a specialization constant's default */
    uint16_t uses;
    uint8_t type;
    bool is_structural;
} parameter;

typedef struct parameters {
    parameter items[MOST_PARAMETERS];
    uint32_t count;
    uint32_t sizes, structural; /* that bound, index or divide; that size arrays or the workgroup */
    uint32_t of_dispatch;       /* so many come first */
} parameters;

/* With the seed and style of the data under it. */
typedef struct setup {
    uint32_t values[MOST_PARAMETERS];
    uint64_t seed;
    uint8_t style;
} setup;

/* parameters.c */
parameters *judge_list_parameters(const pair *p);
/* By id: the taint of the specialization constants that size it, or what it points into. At
 * ASSAY_NO_ID, of those that size the workgroup. A run's taints know nothing of sizes. */
const uint64_t *judge_sizing_taints(const pair *p, assay_arena *arena);
/* The work that is worth spending with nothing new to show, by how many sizes must agree. */
uint64_t judge_allowance(const pair *p);
void judge_apply_setup(const parameters *all, const setup *s, assay_inputs *inputs);
assay_inputs *judge_inputs_of_setup(pair *p, assay_arena *arena, const setup *s);
/* Whether the first workgroup that runs on this axis is not the dispatch's first. */
bool judge_has_later_group(const parameters *all, const setup *s, uint32_t axis);
/* Takes over what the inputs have of it. */
void judge_read_setup(const parameters *all, const assay_inputs *inputs, setup *s);

/* changes.c */
typedef struct changer {
    const parameters *all;
    uint64_t *random;
} changer;

void judge_draw_setup(changer c, setup *s);
void judge_draw_data(changer c, setup *s);
/* Changes a few values, mostly of the parameters with this taint. */
void judge_change_setup(changer c, setup *s, uint64_t taint);
/* Changes one so that the comparison may come out another way. */
void judge_turn_comparison(changer c, setup *s, const interp_comparison *comparison);
void judge_shrink_setup(changer c, setup *s, uint64_t taint);
/* Makes a workgroup other than the first run on this axis, and doubles bounds to leave it work:
 * none, then all, then some. */
void judge_take_later_group(changer c, setup *s, uint32_t axis, uint32_t earlier_tries);

#endif
