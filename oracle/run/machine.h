/* The state of a run. Up to 64 invocations make a wave, whose lanes execute in step under a mask.
 * A cell has one word for each lane, side by side, so that an operation is a few vector
 * instructions. */
#ifndef ASSAY_INTERP_MACHINE_H
#define ASSAY_INTERP_MACHINE_H

#include "floats/float_math.h"
#include "ordering.h"
#include "run.h"

enum { WAVE_LANES = 64, VECTOR_LANES = 8, USUAL_SUBGROUP_SIZE = 32 };
enum { WHOLE_WORD = 15 }; /* a bit for each byte */

#define interp_foreach_lane(lane, mask)                                                            \
    for (uint64_t rest_ = (mask), lane; rest_ && (lane = __builtin_ctzll(rest_), 1);               \
         rest_ &= rest_ - 1)

typedef struct cell_state {
    uint64_t undefined; /* a bit for each lane */
    uint64_t taint;
} cell_state;

typedef struct waiting {
    uint64_t lanes;
    uint32_t pc;
} waiting;

typedef struct frame {
    uint64_t lanes;
    uint32_t return_pc, first_waiting;
} frame;

/* A branch or call on which the running of the present block hangs. */
typedef struct control {
    uint32_t depth, join; /* it ends at that block of that frame, or with the frame */
    uint64_t taint;       /* with that of the controls around it */
} control;

typedef struct wave {
    uint32_t *cells;
    cell_state *states;
    uint64_t lanes, alive, active, helpers;
    uint32_t pc;
    uint32_t first; /* the local index of lane 0 */
    bool at_barrier;
    /* Each frame's lanes that wait at another block, the earliest block last. */
    waiting waiting[WAVE_LANES];
    uint32_t waiting_count;
    ASSAY_VEC(frame) frames;
    ASSAY_VEC(control) controls;    /* while tracing */
    uint32_t events[2][WAVE_LANES]; /* so far: others, and prints */
    uint32_t number;                /* in its workgroup */
    uint64_t acquired;              /* the lanes that have made an atomic acquire */
    uint64_t interlocked, left_interlock;
    barrier_times subgroups[WAVE_LANES / 4];
} wave;

typedef struct memory_word {
    assay_value value;
    uint64_t taint;
    access_history history;
    bool written, given;
} memory_word;

typedef struct machine {
    const assay_program *program;
    const interp_entry *entry;
    const assay_request *request;
    assay_inputs *inputs;
    const interp_options *options;
    interp_device device;
    interp_report *report;
    assay_arena *scratch;

    /* Of the wave that runs. */
    wave *wave;
    uint32_t *cells;
    cell_state *states;
    uint64_t active;
    uint64_t kept_taint; /* all ones while some lanes rest, whose values a write leaves alone */
    uint32_t width, active_count;
    uint32_t masks[WAVE_LANES];

    uint32_t subgroup_size, invocations, group_number;
    uint32_t group[3], group_end[3];
    ordering ordering;
    uint8_t access; /* ACCESS_... of the load or store in hand */
    assay_map noted;
    /* What was noted last, to spare most accesses the map. */
    uint32_t used_handles[16];
    assay_place last_aligned;
    bool aliased, slow_floats, in_constants, stopped, ended_lanes;
    assay_map tests; /* by instruction and invocation: how many tests of equality it has made */
    assay_map ties;  /* the same: the float's bits by which the last tie missed */
    uint64_t choices, fuel, discarded;
    uint64_t last_nan; /* the bits of the last operand that was one */
    uint64_t *blocks;
    interp_visit *visits;
    uint64_t tracing;                      /* all ones if so */
    uint64_t work;                         /* then, the taint of whatever runs now */
    uint64_t stored_pointer, stored_taint; /* of the last store at an address that inputs decided */
    uint8_t *logged; /* by instruction: how often its comparison was looked at */

    struct interp_published *published; /* operands of cooperative matrix operations */
    uint32_t meetings;                  /* how often the waves have passed an OP_MEET */

    ASSAY_VEC(memory_word) words;
    uint32_t *table, table_size, last_word;
    assay_outcome outcome;
} machine;

static inline uint32_t *interp_at(const machine *m, uint32_t cell) {
    return m->cells + (size_t)cell * m->width;
}
static inline uint64_t interp_get(const machine *m, uint32_t cell, unsigned lane, unsigned bits) {
    uint64_t low = interp_at(m, cell)[lane];
    return bits == 64 ? low | (uint64_t)interp_at(m, cell + 1)[lane] << 32 : low;
}
static inline void interp_put(machine *m, uint32_t cell, unsigned lane, unsigned bits,
                              uint64_t value) {
    interp_at(m, cell)[lane] = value & interp_ones(bits);
    if (bits == 64) interp_at(m, cell + 1)[lane] = value >> 32;
}
/* What any of the cells is. */
static inline cell_state interp_state(const machine *m, uint32_t cell, uint32_t count) {
    cell_state state = {0};
    for (uint32_t i = 0; i < count; i++) {
        state.undefined |= m->states[cell + i].undefined;
        state.taint |= m->states[cell + i].taint;
    }
    return state;
}
static inline cell_state interp_either(cell_state a, cell_state b) {
    return (cell_state){a.undefined | b.undefined, a.taint | b.taint};
}
/* For the active lanes. */
static inline void interp_set_state(machine *m, uint32_t cell, uint32_t count, cell_state state) {
    for (cell_state *at = m->states + cell; count--; at++) {
        at->undefined = (at->undefined & ~m->active) | (state.undefined & m->active);
        at->taint = (at->taint & m->kept_taint) | state.taint | m->work;
    }
}
static inline uint64_t interp_input_taint(const machine *m, assay_place place) {
    return interp_taint_of(place) & ~m->tracing;
}
/* Of component i of a, b and c, for an operation that works component by component. */
static inline cell_state interp_operand_state(const machine *m, const interp_op *op, uint32_t i) {
    cell_state state =
        interp_either(interp_state(m, op->a + i * op->a_step, interp_cells_of(op->a_bits)),
                      interp_state(m, op->b + i * op->b_step, interp_cells_of(op->b_bits)));
    return interp_either(state,
                         interp_state(m, op->c + i * op->c_step, interp_cells_of(op->extra)));
}
static inline uint32_t interp_local_index(const machine *m, unsigned lane) {
    return m->wave->first + lane;
}
/* The number that places know the invocation by. */
static inline uint32_t interp_invocation(const machine *m, unsigned lane) {
    const uint32_t *size = m->entry->group_size;
    return (m->group_number * size[0] * size[1] * size[2] + interp_local_index(m, lane)) & 0xFFFFF;
}
static inline unsigned interp_real_relation(double a, double b) {
    return a < b ? LESS : a == b ? EQUAL : a > b ? GREATER : UNORDERED;
}
static inline bool interp_tests_equality(const interp_op *op) {
    return !(op->sub & LESS) == !(op->sub & GREATER);
}
static inline bool interp_doubts_values(const machine *m) {
    return m->device.doubts && m->device.errs;
}
static inline uint64_t interp_subgroup_lanes(const machine *m, unsigned lane) {
    return interp_ones(m->subgroup_size) << (lane & ~(m->subgroup_size - 1));
}
/* The lanes of the quads that have any of these. */
static inline uint64_t interp_whole_quads(uint64_t lanes) {
    return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x1111111111111111u) * 15;
}

/* machine.c. A lenient run goes on after all but ASSAY_RUN_OUT_OF_FUEL and ASSAY_RUN_UNSUPPORTED.
 */
void interp_fault(machine *m, const interp_op *op, unsigned lane, assay_run_status status,
                  const char *cause, uint64_t taint);
/* What is undefined behaviour, unless the entry point makes it an undefined value. */
void interp_arithmetic_fault(machine *m, const interp_op *op, unsigned lane, const char *cause,
                             cell_state *result);
void interp_log_comparison(machine *m, const interp_op *op, uint32_t i);
void interp_log_switch(machine *m, const interp_op *op);
void interp_log_division(machine *m, const interp_op *op);
void interp_log_address(machine *m, const interp_op *op);
void interp_log_extremum(machine *m, const interp_op *op);
uint32_t interp_setting(const assay_inputs *inputs, assay_dispatch_setting which,
                        uint32_t otherwise);

/* cells.c */
void interp_allocate_wave(machine *m, wave *w, uint32_t cells);
void interp_take_cells(machine *m, wave *waves, uint32_t count);
void interp_give_back_cells(machine *m, wave *waves, uint32_t count);

/* specialize.c: the program for the run's structural constants; NULL if there can be none. */
const assay_program *interp_specialize(machine *m, assay_program *base);

/* tracing.c: the wave goes on at `op`. */
void interp_trace_arrival(machine *m, const interp_op *op);
/* It branches there, on a condition with this taint, or calls. */
void interp_trace_control(machine *m, const interp_op *op, uint64_t taint);
/* Adds to the work what the operation sends out, and where to. */
void interp_trace_operands(machine *m, const interp_op *op);

/* execute.c: runs the wave until it ends or reaches a barrier, or the run stops. */
void interp_execute(machine *m, wave *w);

/* memory.c. The word is valid until the next one is touched. */
memory_word *interp_touch(machine *m, assay_place place, bool *is_new);
/* Writes a word that only this invocation can reach. */
void interp_record(machine *m, const interp_op *op, assay_place place, assay_word_type type,
                   uint32_t bits, bool undefined);
/* The variable and space behind a handle. NULL, after a fault, if there is none. */
const interp_variable *interp_resource(machine *m, const interp_op *op, unsigned lane,
                                       uint32_t handle, uint64_t *space);
/* A shared word that starts as an input, or as the caller's. */
memory_word *interp_shared_word(machine *m, assay_place place, assay_word_type type,
                                bool needs_value);
void interp_write_word(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                       uint32_t source, interp_leaf leaf, uint64_t taint);
uint8_t *interp_given_bytes(const machine *m, assay_place place, size_t *size);
const assay_image *interp_given_image(const machine *m, uint64_t space);
const assay_buffer *interp_given_buffer(const machine *m, uint64_t space);
uint8_t *interp_given_undefined(const machine *m, assay_place place);

/* races.c. `bytes` has a bit for each of the word's that an access touches. */
void interp_start_group(machine *m);
/* Sets m->access, for the accesses that follow. There may be no variable. */
void interp_choose_access(machine *m, const interp_op *op, const interp_variable *variable);
void interp_track_read(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                       unsigned bytes, uint64_t taint);
typedef enum write_effect { CHANGES_VALUE, KEEPS_VALUE, STAYS_UNDEFINED } write_effect;
void interp_track_write(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                        write_effect effect, unsigned bytes, uint64_t taint);
void interp_track_atomic(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                         bool writes, uint64_t taint);
/* replay.c */
order_strength interp_replay_order(machine *m, access_pair pair);

/* notes.c */
void interp_note(machine *m, const interp_op *op, interp_note_kind kind, assay_place place);
bool interp_is_noted(const machine *m, interp_note_kind kind, assay_place place);
void interp_check_uniform(machine *m, const interp_op *op, uint32_t handle_cell);
void interp_note_alignment(machine *m, const interp_op *op, uint64_t address);

/* builtins.c */
uint32_t interp_read_input(machine *m, unsigned lane, const interp_slot *slot, uint32_t vertex,
                           uint64_t *taint);

/* device.c: whether NaN, the infinities and the sign of zero must come out right. */
bool interp_keeps_special(const machine *m, const interp_op *op, unsigned width);
unsigned interp_rounding(const machine *m, const interp_op *op, unsigned width);
/* Which of two permitted results the device gives; false unless it errs. */
bool interp_takes_other(machine *m);
/* Whether `difference`, which is not 0 here, is so on this device. */
bool interp_is_tie(machine *m, const interp_op *op, unsigned lane, double difference);
/* These set the lane's bit in `undefined` where the device doubts the value. */
double interp_real(machine *m, const interp_op *op, uint64_t bits, unsigned width, unsigned lane,
                   uint64_t *undefined);
uint64_t interp_round(machine *m, const interp_op *op, assay_real real, unsigned width,
                      unsigned lane, uint64_t *undefined);
/* OpFAdd, OpFSub, OpFMul or OpFDiv. */
uint64_t interp_arithmetic(machine *m, const interp_op *op, double x, double y, unsigned lane,
                           uint64_t *undefined);
unsigned interp_compare_reals(machine *m, const interp_op *op, double x, double y, unsigned lane,
                              uint64_t *undefined);

/* floats.c */
/* OpFAdd, OpFSub, OpFMul, OpFDiv, or GLSL_BASE and FMin or FMax. */
uint64_t interp_float_binary(machine *m, const interp_op *op, uint32_t opcode, uint64_t a,
                             uint64_t b, unsigned lane, uint64_t *undefined);
/* integers.c: an operation that cannot go wrong. */
uint64_t interp_integer_binary(uint32_t opcode, uint64_t a, uint64_t b, unsigned bits);
unsigned interp_relation(uint64_t a, uint64_t b, unsigned bits, unsigned mode);

/* events.c */
void interp_volatile_event(machine *m, const interp_op *op, unsigned lane, assay_place place);
void interp_discard(machine *m, const interp_op *op);

typedef void interp_operation(machine *m, const interp_op *op);
interp_operation interp_do_integer, interp_do_compare, interp_do_repack,
    interp_do_dynamic_component, interp_do_junk, interp_do_float, interp_do_float_vector,
    interp_do_derivative, interp_do_spec, interp_do_trace, interp_do_index, interp_do_load,
    interp_do_store, interp_do_atomic, interp_do_array_length, interp_do_image, interp_do_subgroup,
    interp_do_helper, interp_do_event, interp_do_transfer, interp_do_ray_query, interp_do_matrix,
    interp_place_in_tensor, interp_do_small_float, interp_do_fence, interp_pass_workgroup_barrier,
    interp_pass_subgroup_barrier, interp_do_check_uniform, interp_do_is_flat, interp_do_interlock,
    interp_do_tensor;

#endif
