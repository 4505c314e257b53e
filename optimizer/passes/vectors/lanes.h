/* What the passes on vectors share. */
#ifndef ASSAY_LANES_H
#define ASSAY_LANES_H

#include <assay/unstable/channels.h>

typedef enum lane_kind { LANE_UNDEFINED, LANE_CONSTANT, LANE_SCALAR, LANE_OF_VECTOR } lane_kind;

/* Where a channel comes from. */
typedef struct lane {
    lane_kind kind;
    assay_id value; /* the scalar, the vector, or the constant that holds it */
    uint32_t channel;
    assay_id extracted; /* of a vector's lane: an instruction that has it as a scalar, if any */
} lane;

enum { MOST_MOVES = 24 }; /* followed for one lane, so that long chains stay linear */

/* Looks through at most `moves` moves. */
lane assay_trace_lane(const assay_module *m, assay_id value, uint32_t channel, uint32_t moves);
/* The scalar of a LANE_CONSTANT. */
assay_id assay_lane_constant(assay_module *m, lane constant);
/* A constant vector with those lanes that are constants; the rest repeat the first of them. */
assay_id assay_constant_of_lanes(assay_module *m, assay_id type, const lane *lanes);
/* A shuffle that keeps some lanes of `old` and writes others, each in its place. The rest are
 * undefined. */
assay_inst *assay_emit_masked_write(assay_module *m, assay_inst *before, assay_id type,
                                    assay_id old, assay_channels kept, assay_id source,
                                    assay_channels written);
/* The bits of 1 in a scalar type. */
uint64_t assay_bits_of_one(const assay_module *m, assay_id type);
/* Some 8- and 16-bit types may only be loaded, stored and converted. */
bool assay_can_shuffle(const assay_module *m, assay_id type);
/* Pushes the instructions that define the operands, as candidates for assay_kill_unused. */
void assay_push_sources(assay_arena *arena, assay_module *m, assay_insts *list,
                        const assay_inst *inst);
/* Empties the list, killing the unused moves and arithmetic in it and those that only they used. */
void assay_kill_unused(assay_arena *arena, assay_module *m, assay_insts *list);

/* swizzles.c: the peepholes, on one instruction. `unused` is for assay_kill_unused. */
void assay_combine_move(assay_run *run, assay_inst *inst, assay_insts *unused);
/* transposes.c */
bool assay_find_transpose(assay_module *m, assay_inst *construct);
/* vector_dce.c. With `may_grow`, it narrows even where that takes more shuffles than it saves. */
void assay_vector_dce(assay_run *run, assay_func *f, bool may_grow);
/* narrow.c. The `scratch` fields hold the live channels. Returns the moves that may now combine. */
assay_insts assay_narrow_vectors(assay_run *run, assay_func *f, bool may_grow);

#endif
