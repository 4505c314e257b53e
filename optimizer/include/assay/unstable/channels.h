/* Dataflow by channel. A channel is one component of a vector, and bit i of a mask is component i.
 * A value of any other type counts as the one channel x. */
#ifndef ASSAY_CHANNELS_H
#define ASSAY_CHANNELS_H

#include <assay/unstable/pass.h>

typedef uint16_t assay_channels;

enum {
    ASSAY_MAX_LANES = 16,
    /* The halves of a four-wide operation. */
    ASSAY_COLOUR = 0x7,
    ASSAY_ALPHA = 0x8,
    ASSAY_ALL_CHANNELS = 0xFFFF
};

static inline uint32_t assay_channel_count(const assay_module *m, assay_id value) {
    assay_id type = assay_type_of(m, value);
    return type ? assay_lane_count(m, type) : 1;
}
static inline assay_channels assay_channels_of(const assay_module *m, assay_id value) {
    return (assay_channels)((1u << assay_channel_count(m, value)) - 1);
}

/* ---- One instruction ---- */

/* A shuffle, or a construct, insert, extract or copy of a vector: it only moves channels. */
bool assay_is_move(const assay_module *m, const assay_inst *inst);
/* The operand that a move takes `*channel` of its result from, or NULL if that is undefined.
 * `*channel` becomes the operand's. */
const assay_use *assay_move_source(const assay_module *m, const assay_inst *move,
                                   uint32_t *channel);
/* Whether channel i of the result depends only on channel i of each vector operand, and on the
 * scalar operands. Phis are. */
bool assay_is_channelwise(const assay_module *m, const assay_inst *inst);

/* What the instruction writes: its result's channels, or for a store those of its object. */
assay_channels assay_write_mask(const assay_module *m, const assay_inst *inst);
/* The channels of a value operand that `part` of its user's writes depend on. */
assay_channels assay_read_mask(const assay_module *m, const assay_use *source, assay_channels part);

/* Any of the functions may be NULL. */
typedef struct assay_channel_visitor {
    void (*source)(void *user, const assay_use *source, assay_channels mask);
    void (*channel)(void *user, assay_id value, uint32_t channel);
    void (*mask)(void *user, assay_id value, assay_channels mask); /* once for each value */
    void *user;
} assay_channel_visitor;

/* `part` is ASSAY_ALL_CHANNELS, a half, or any other mask of the instruction's writes. What a store
 * writes is named by its pointer. To change the ids instead, see assay_remap. */
void assay_visit_reads(const assay_module *m, const assay_inst *inst, assay_channels part,
                       const assay_channel_visitor *visitor);
void assay_visit_writes(const assay_module *m, const assay_inst *inst, assay_channels part,
                        const assay_channel_visitor *visitor);

/* ---- Live channels ---- */

enum {
    /* An instruction whose result is dead may still be undefined on some operands. With this flag
     * they stay live, so a dead channel may hold anything. Without it, the caller must remove each
     * such instruction. */
    ASSAY_KEEP_UNUSED = 1
};

/* Sets the `scratch` of each instruction of the function to the mask of its writes that matter. The
 * options, which may be NULL, say which outputs do. Returns whether that made a difference. */
bool assay_find_live_channels(assay_arena *arena, assay_func *f, const assay_options *options,
                              unsigned flags);
/* The channels of an object, stored through this pointer to an output, that the next stage reads
 * according to the options' `live_output`. */
assay_channels assay_live_output_channels(const assay_module *m, const assay_options *options,
                                          assay_id pointer);

/* ---- Readers ---- */

typedef struct assay_reader {
    const assay_use *source;
    assay_channels mask; /* of the writer's channels */
    bool is_ambiguous;   /* another writer's value may arrive in their place */
} assay_reader;

typedef struct assay_readers {
    ASSAY_VEC(assay_reader) list;
    bool is_ambiguous; /* some reader is, or would be had the search gone on */
} assay_readers;

enum { ASSAY_STOP_AT_AMBIGUITY = 1 };

/* Who reads `part` of a result, or of a store to a Function variable. The search passes through
 * moves, phis and the loads that the store reaches, and lists what is none of these. */
assay_readers assay_find_readers(assay_arena *arena, assay_module *m, const assay_inst *writer,
                                 assay_channels part, unsigned flags);

/* ---- Hardware swizzles ---- */

typedef enum assay_selector {
    ASSAY_SELECT_X,
    ASSAY_SELECT_Y,
    ASSAY_SELECT_Z,
    ASSAY_SELECT_W,
    ASSAY_SELECT_ZERO,
    ASSAY_SELECT_ONE,
    ASSAY_SELECT_HALF
} assay_selector;

/* What the colour and the alpha part can each read from a source of their own. */
typedef struct assay_swizzle_set {
    const uint8_t (*colour)[3]; /* assay_selector for x, y and z */
    uint32_t colour_count;
    unsigned alpha; /* a bit for each assay_selector */
} assay_swizzle_set;

extern const assay_swizzle_set assay_r300_swizzles;

/* The work of --split-swizzles, for a pass that describes other hardware. */
void assay_split_swizzles(assay_run *run, assay_func *f, const assay_swizzle_set *native);

#endif
