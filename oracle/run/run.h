/* What the judge may ask of a run, and learn from it, beyond its outcome. */
#ifndef ASSAY_INTERP_RUN_H
#define ASSAY_INTERP_RUN_H

#include "notes.h"
#include <float.h>
#include <math.h>

/* The indices of ASSAY_PLACE_IMAGE. */
enum {
    IMAGE_BASE = 0, /* four floats, around which the samples lie */
    IMAGE_AMPLITUDE = 4,
    IMAGE_PATTERN,
    IMAGE_SIZE, /* three */
    IMAGE_LEVELS = IMAGE_SIZE + 3,
    IMAGE_SAMPLES,
    IMAGE_RESIDENCY
};

/* An emitted vertex has output word w at EMITTED_OUTPUT + w. Built-ins follow, 64 words each. */
enum { EMITTED_OUTPUT = 16, EMITTED_BUILTIN = 1 << 20 };

/* Work that goes lane by lane takes fuel too: a step for so much of its cost. */
enum { COST_OF_STEP = 16 };

/* How BEFORE is to see the world, under what a pass declared. */
typedef struct interp_view {
    assay_map frozen;   /* by SpecId */
    assay_map defaults; /* by SpecId: 1 + an index into default_values */
    ASSAY_VEC(uint64_t) default_values;
    assay_map split; /* by the space of a descriptor array */
    bool ignore_samplers, ignore_volatile;
} interp_view;

/* What the index of a place grows by from one word to the next. */
static inline uint32_t interp_word_step(assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    return kind >= ASSAY_PLACE_PUSH && kind <= ASSAY_PLACE_SHADER_RECORD ? 4 : 1;
}

/* Each value carries a taint: the OR of these bits for the inputs that it came from. Push constants
 * count up from the lowest and specialization constants down from the dispatch's, so that the
 * inputs of a set-up seldom share one. */
static inline uint64_t interp_taint_of(assay_place place) {
    enum { FIRST_DISPATCH_BIT = 60 };
    uint64_t word = place.index & 0xFFFFFF;
    assay_place_kind kind = assay_kind_of_place(place);
    if (kind == ASSAY_PLACE_DISPATCH)
        return 1ull << (FIRST_DISPATCH_BIT + ASSAY_MIN(word - ASSAY_DISPATCH_FIRST_GROUP_X, 3));
    if (kind == ASSAY_PLACE_SPEC)
        return 1ull << (FIRST_DISPATCH_BIT - 1 - (uint32_t)place.space % FIRST_DISPATCH_BIT);
    if (kind == ASSAY_PLACE_PUSH) return 1ull << word / 4 % 64;
    word /= interp_word_step(place);
    return 1ull << ((place.space * 0x9e3779b97f4a7c15u >> 58) + word) % 64;
}

typedef struct interp_comparison {
    uint64_t a, b, taint;
    uint32_t inst, invocation;
    uint16_t part; /* the component, or the case of a switch */
    uint8_t bits, mode;
    uint8_t relation;
    bool tests_equality;
    bool is_case;    /* only equality is of interest */
    bool is_implied; /* by an address, a minimum or the like, where no branch hangs on it */
    bool keeps_nan;
} interp_comparison;

typedef ASSAY_VEC(interp_comparison) interp_comparisons;

/* On which sides of equality each test of floats has fallen, over the runs of one input. */
typedef struct interp_sides {
    assay_arena *arena;
    assay_map by_test;
} interp_sides;

/* One of the devices that Vulkan permits. Zeroed, its arithmetic is IEEE 754's. */
typedef struct interp_device {
    uint64_t seed; /* unless 0, makes the choices that `errs` and `doubts` open */
    /* Each inexact result strays within its bound, denormals may flush, and zeros change sign. */
    bool errs;
    /* A NaN that is computed has any bits. If it also errs, whatever hangs on a NaN or an overflow
     * that need not be kept is undefined, and a branch on that goes either way. */
    bool doubts;
    bool reverse;               /* invocations take their turns in the opposite order */
    bool fine_derivatives;      /* where it may choose; else they are coarse */
    uint8_t least_erring_width; /* narrower floats do not err; with 0, RelaxedPrecision does too */
    interp_sides *sides;        /* unless NULL: a test that has fallen on both sides may be a tie */
    double most_error;          /* unless 0, it errs by no more than twice this */
} interp_device;

/* For the devices of a trial, numbered from 1. Those that err by their whole bound never leave a
 * zero, whose sign is free, and after a cancellation give only vast values. So some later ones are
 * accurate, and the others show what lies between. */
static inline double interp_most_error(uint32_t number) {
    enum { UNBOUNDED = 12, ACCURATE = UNBOUNDED + 3, LEAST_EXPONENT = -8 };
    if (number <= ACCURATE) return number <= UNBOUNDED ? 0 : DBL_MIN;
    return ldexp(1, LEAST_EXPONENT + 2 * (int)(number - ACCURATE));
}

/* Where a caller keeps the program as last decoded for other structural constants. */
typedef struct interp_variant {
    assay_arena *arena;
    assay_mark empty;
    const assay_program *program;
} interp_variant;

/* Makes taints name blocks in place of inputs, to find whose work reaches which word. By block: */
typedef struct interp_tracing {
    const uint64_t *marks; /* the taint of all that it computes or stores */
    const uint32_t *joins; /* the first block whose running no longer hangs on its branch */
} interp_tracing;

typedef struct interp_visit {
    uint32_t count; /* of waves that ran the block to its end */
    uint64_t taint; /* of the condition on which it branched */
} interp_visit;

/* How to run, beyond the request. */
typedef struct interp_options {
    const interp_view *view;
    interp_device device;
    interp_variant *variant; /* if NULL, the program keeps a few itself */
    const interp_tracing *tracing;
    /* Takes the place of the program's `trace` hook, with its `user`: a word of a result for which
     * it is true becomes another number. */
    bool (*spoils)(void *user, const assay_raw_inst *inst, uint32_t bits);
    bool log, counts_visits;
    uint32_t most_words;         /* unless 0, the most that the cells of all invocations may take */
    uint32_t largest_structural; /* unless 0, the most that may size an array or the workgroup */
} interp_options;

/* What happened, beyond the outcome. */
typedef struct interp_report {
    const interp_visit *visits;     /* if counted: by block */
    const uint64_t *taints;         /* if tracing: of each of the outcome's values */
    interp_comparisons comparisons; /* if logged: the first few that inputs decided */
    uint64_t fault_taint;           /* of the operand at fault, or of the last branch */
    uint64_t undefined_taint;       /* of the operands and addresses that gave undefined values */
    uint64_t cost;                  /* roughly in proportion to the time taken */
    uint32_t group_size[3];
    uint32_t first_invocation; /* a shader that can tell starts at a whole subgroup */
    interp_notes notes;
    uint32_t precise_count, loose_count; /* float operations with and without NoContraction */
    uint8_t narrowest; /* the least width that could err; RelaxedPrecision counts as 16 */
    bool may_fault;    /* some value of an undefined operand would have been undefined behaviour */
    bool may_race;     /* unordered stores of undefined values met, and the values may differ */
    bool ignored_sign; /* of a negative zero, in arithmetic that need not keep it */
    bool chose_derivatives;
    bool chose;       /* the device made some choice by its seed */
    bool atomics_met; /* several invocations changed one word atomically */
} interp_report;

assay_outcome interp_run(assay_program *program, assay_arena *arena, const assay_request *request,
                         const interp_options *options, interp_report *report);
int interp_compare_places(assay_place a, assay_place b);
/* Whether the index of such a place starts with an invocation. */
static inline bool interp_is_per_invocation(assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    return kind >= ASSAY_PLACE_INPUT && kind <= ASSAY_PLACE_RAY_QUERY;
}
static inline uint32_t interp_invocation_of(assay_place place) { return place.index >> 44; }
static inline uint64_t interp_place_hash(assay_place place) {
    return assay_hash(place.space * 0xd6e8feb86659fd93u, place.index);
}

#endif
