/* The value graph. A term is a scalar, a condition, a handle or a state of memory, as a function of
 * the shader's inputs. Terms are interned and their constructors simplify, so equal numbers are
 * equal values. Every term has a value on every input; the executor keeps track, apart, of when
 * that value is undefined. Terms have widths and no types, so a bitcast is nothing. */
#ifndef ASSAY_PROVE_GRAPH_H
#define ASSAY_PROVE_GRAPH_H

#include <assay/unstable/binary.h>

typedef uint32_t term;
enum { NO_TERM, TERM_FALSE, TERM_TRUE };

/* The width of what is no number: a handle, a type's description, a state of memory. */
enum { WIDTH_NONE = 0, WIDTH_BOOL = 1 };

typedef enum term_op {
    TERM_CONSTANT,
    TERM_IF,     /* a node of a decision diagram: atom, then, else */
    TERM_CHOICE, /* the same for what is no condition: condition, then, else */

    /* Integers, with the meanings of SMT-LIB where SPIR-V gives none. */
    TERM_SUM, /* the payload, plus pairs of a constant and a term to multiply */
    TERM_PRODUCT,
    TERM_UDIV,
    TERM_UMOD,
    TERM_SDIV,
    TERM_SREM,
    TERM_SMOD,
    TERM_AND,
    TERM_OR,
    TERM_XOR,
    TERM_SHL,
    TERM_SHR,
    TERM_SAR,
    TERM_UMUL_HIGH,
    TERM_SMUL_HIGH,
    TERM_RESIZE,
    TERM_SIGN_EXTEND,
    TERM_BIT_COUNT,
    TERM_BIT_REVERSE,
    TERM_LOWEST_BIT,
    TERM_HIGHEST_BIT,
    TERM_EQUAL,
    TERM_ULESS,
    TERM_SLESS,

    /* Floats. The payload is FLOAT_... flags. */
    TERM_FNEGATE,
    TERM_FABS,
    TERM_FADD,
    TERM_FMUL,
    TERM_FDIV,
    TERM_FMIN,
    TERM_FMAX,
    TERM_FCONVERT,
    TERM_FROM_SIGNED,
    TERM_FROM_UNSIGNED,
    TERM_FUNCTION, /* of GLSL.std.450, whose number is in the payload */
    TERM_FORMULA,  /* the same, for one that Vulkan defines by the argument's expression */
    TERM_TO_SIGNED,
    TERM_TO_UNSIGNED,
    TERM_FLESS, /* these four are false of a NaN */
    TERM_FAT_MOST,
    TERM_FEQUAL,
    TERM_FUNEQUAL,
    TERM_IS_NAN,
    TERM_IS_INFINITE,

    /* Nothing is known of the rest but that equal arguments give equal results. */
    TERM_NOT_FINITE, /* the argument met a NaN or a pole, and is undefined for that */
    TERM_HAZARD,     /* a way to go wrong that no term spells out; the payload says which */
    TERM_SPECIALIZATION,
    TERM_PARAMETER,
    TERM_CARRIED, /* a value at the start of a trip of a loop; after the loop, of its last trip */
    TERM_RECORD,  /* names something by its parts */
    TERM_SPACE,   /* the same for a variable's memory; the payload is SPACE_... flags */
    TERM_OPAQUE,  /* an instruction that is not modelled */
    TERM_GROUP,   /* one that sees other invocations: see GROUP_... */
    TERM_PART,    /* a scalar of what those two give */
    TERM_BLANK,   /* memory that nothing has written; the payload is BLANK_... */
    TERM_LOAD,
    TERM_STORE
} term_op;

enum {
    FLOAT_PRECISE = 1,    /* no identity of real numbers applies */
    FLOAT_CONTROLLED = 2, /* rounding or denormals are not the default, so nothing is folded */
    FLOAT_ANY_ORDER = 4,  /* a step of a precise sum whose order is the device's choice */
    FLOAT_DROPS_NAN = 8,  /* NMin and NMax */
    FLOAT_RELAXED = 16,   /* RelaxedPrecision: AFTER may lose it, and not gain it */
    FLOAT_ROUNDING_SHIFT = 5,
    FLOAT_FAST_MATH_SHIFT = 8,
    FLOAT_FUNCTION_SHIFT = 32
};

enum {
    SPACE_READ_ONLY = 1,
    SPACE_ALIASED = 2,  /* may overlap any other that is */
    SPACE_BUFFER = 4,   /* may overlap physical memory */
    SPACE_PHYSICAL = 8, /* offsets are addresses */
    SPACE_UNIFORM = 16, /* all invocations read the same from it */
    SPACE_STARTS_UNDEFINED = 32
};
/* The payload of TERM_NOT_FINITE. */
enum { NOT_FINITE_MATTERS = 1, NOT_FINITE_ONLY_NAN = 2 };
enum { BLANK_OUTSIDE, BLANK_UNDEFINED, BLANK_ZERO };

/* In the payload of an effect whose first argument is the memory before it. */
enum { OPAQUE_WRITES_NO_VARIABLE = 1 << 16 };
/* A space's arguments: its storage class, two numbers that locate it, and its description. */
enum { SPACE_STORAGE, SPACE_MAJOR, SPACE_MINOR, SPACE_DESCRIPTION };

/* In memory without a layout of its own, each scalar takes this much. */
enum { PACKED_PART_BYTES = 8 };

/* The arguments of a load, and with two more, of a store. Their payload is the access's flags. */
enum { AT_MEMORY, AT_SPACE, AT_ELEMENT, AT_OFFSET, STORE_VALUE, STORE_UNDEFINED };
/* Above this in a load's payload: a number that what it reads is known to be less than, or 0. */
enum { LOAD_LIMIT_SHIFT = 32 };
/* A group operation's first arguments: the condition under which it runs, and its loop's trip. */
enum { GROUP_ACTIVE, GROUP_TRIP, GROUP_OPERANDS };

typedef enum hazard {
    HAZARD_UNDEFINED,  /* what came of an opaque instruction is undefined */
    HAZARD_UNWRITTEN,  /* so is what a load with these arguments reads; the detail is its width */
    HAZARD_SPREADS,    /* an undefined operand of an opaque instruction matters to its result */
    HAZARD_IMPRECISE,  /* RelaxedPrecision changed the value */
    HAZARD_UNBOUND,    /* the descriptor is not valid */
    HAZARD_BAD_INDEX,  /* an access chain passes the end of a runtime array */
    HAZARD_BAD_ACCESS, /* a load or store does */
    HAZARD_MISUSE,     /* an opaque instruction has undefined behaviour */
    HAZARD_DIVERGES,   /* what must be uniform is not */
    HAZARD_UNMARKED,   /* the same, and nothing on the way to it is decorated NonUniform */
    HAZARD_READ_RACE,
    HAZARD_WRITE_RACE,
    HAZARD_MISALIGNED,
    HAZARD_PROMISE, /* Restrict or its like is untrue */
    HAZARD_CONVERSION
} hazard;
enum { HAZARD_DETAIL_SHIFT = 8 };

enum {
    TRAIT_VARIES = 1,    /* may differ among the invocations of a draw */
    TRAIT_CHOICE = 2,    /* depends on a choice or a condition */
    TRAIT_FLOAT = 4,     /* depends on a float operation */
    TRAIT_INPUT = 8,     /* depends on more than constants */
    TRAIT_IMPRECISE = 16 /* depends on HAZARD_IMPRECISE */
};

enum { SAMPLE_COUNT = 4, MOST_ARGUMENTS = 255, SMALL_WORDS = 256 };

typedef struct term_node {
    uint64_t payload;
    uint64_t most;                  /* no value is greater, as an unsigned number */
    uint64_t samples[SAMPLE_COUNT]; /* its values on some inputs, once `sampled` */
    uint32_t hash;
    term anchor;          /* see term_order */
    uint32_t marks[2];    /* for whoever walks the graph; see term_new_mark */
    uint16_t newest_loop; /* the greatest number of a loop whose carried values it depends on */
    uint8_t op, width, count, traits;
    uint8_t low_zeros;       /* it is a multiple of 2 to this power */
    bool holds_with_no_atom; /* of TERM_IF: its value where every atom is false */
    bool sampled;
    bool is_float; /* a hint for choosing samples, and no part of its meaning */
    term args[];
} term_node;

typedef struct graph {
    assay_arena *arena;
    ASSAY_VEC(term_node *) nodes;
    term *table;
    uint32_t table_size;
    term small_words[SMALL_WORDS]; /* a cache of 32-bit constants: most are offsets and opcodes */
    struct decision *decisions;    /* a cache of conditions.c */
    assay_map reads;               /* a cache of memory.c */
    assay_words stack;
    uint32_t last_mark, depth;
    term anchor;          /* for new terms, or NO_TERM */
    term first_of_module; /* older terms are of the modules before */
    int64_t budget;       /* of work */
    const char *gave_up;  /* why; it lives in `arena` */
} graph;

graph *term_graph_create(assay_arena *arena);
/* Unwinds to the nearest assay_try, with `gave_up` set. The graph stays usable. */
_Noreturn void term_give_up(graph *g, const char *reason);
static inline void term_spend(graph *g, int64_t work) {
    g->budget -= work;
    if (g->budget < 0) term_give_up(g, "it is too large to prove");
}
/* Around each call of a recursion whose depth the module decides. */
void term_descend(graph *g);
static inline void term_ascend(graph *g) { g->depth--; }

static inline term_node *term_at(const graph *g, term t) { return g->nodes.items[t]; }
static inline unsigned term_width(const graph *g, term t) { return term_at(g, t)->width; }
static inline bool term_is(const graph *g, term t, term_op op) { return term_at(g, t)->op == op; }
static inline term term_arg(const graph *g, term t, unsigned i) { return term_at(g, t)->args[i]; }
static inline bool term_varies(const graph *g, term t) {
    return term_at(g, t)->traits & TRAIT_VARIES;
}
static inline bool term_is_integer_op(unsigned op) { return op >= TERM_SUM && op <= TERM_SLESS; }
static inline bool term_is_float_op(unsigned op) {
    return op >= TERM_FNEGATE && op <= TERM_IS_INFINITE;
}
/* Diagrams test the greatest atom first. They stay small only if atoms from one part of the shader
 * lie together, so one that a later module or a rewrite makes is anchored beside an older one. */
static inline uint64_t term_order(const graph *g, term atom) {
    return assay_pair(term_at(g, atom)->anchor, atom);
}
void term_sort(assay_words *terms);
bool term_commutes(const term_node *node);

static inline uint64_t term_ones(unsigned width) {
    return width >= 64 ? UINT64_MAX : (1ull << width) - 1;
}
static inline uint64_t term_sign_bit(unsigned width) { return term_ones(width) / 2 + 1; }
static inline int64_t term_signed(uint64_t bits, unsigned width) {
    return (int64_t)((bits ^ term_sign_bit(width)) - term_sign_bit(width));
}

/* For term_intern alone. */
term term_add_node(graph *g, term_op op, unsigned width, uint64_t payload, const term *args,
                   uint32_t count, uint32_t hash);
/* Interns the node as it is. Inline, since most callers have a fixed count. */
static inline __attribute__((always_inline)) term term_intern(graph *g, term_op op, unsigned width,
                                                              uint64_t payload, const term *args,
                                                              uint32_t count) {
    uint64_t mixed = assay_hash(op << 8 | width, payload << 16 | payload >> 48);
    for (uint32_t i = 0; i < count; i++) mixed = mixed * 0x100000001b3u + args[i];
    uint32_t hash = (uint32_t)(assay_hash(0, mixed) >> 32), last = g->table_size - 1;
    term_spend(g, 1);
    for (uint32_t slot = hash & last; g->table[slot]; slot = (slot + 1) & last) {
        term found = g->table[slot];
        const term_node *node = term_at(g, found);
        if (node->hash != hash || node->count != count) continue;
        uint64_t differs = (node->op ^ op) | (node->width ^ width) | (node->payload ^ payload);
        for (uint32_t i = 0; i < count; i++) differs |= node->args[i] ^ args[i];
        if (differs) continue;
        if (width == WIDTH_BOOL && op > TERM_IF && found < g->first_of_module)
            g->anchor = node->anchor;
        return found;
    }
    return term_add_node(g, op, width, payload, args, count, hash);
}
#define TERM_LIST(...) (const term[]){__VA_ARGS__}, sizeof((term[]){__VA_ARGS__}) / sizeof(term)
static inline term term_leaf(graph *g, term_op op, unsigned width, uint64_t payload) {
    return term_intern(g, op, width, payload, NULL, 0);
}
static inline term term_constant(graph *g, unsigned width, uint64_t bits) {
    if (width != 32 || bits >= SMALL_WORDS)
        return term_leaf(g, TERM_CONSTANT, width, bits & term_ones(width));
    if (!g->small_words[bits]) g->small_words[bits] = term_leaf(g, TERM_CONSTANT, width, bits);
    term_spend(g, 1);
    return g->small_words[bits];
}
static inline bool term_is_constant(const graph *g, term t, uint64_t *bits) {
    *bits = term_at(g, t)->payload;
    return term_is(g, t, TERM_CONSTANT);
}
static inline term term_hazard(graph *g, hazard kind, uint64_t detail, const term *args,
                               uint32_t count) {
    return term_intern(g, TERM_HAZARD, WIDTH_BOOL, kind | detail << HAZARD_DETAIL_SHIFT, args,
                       count);
}

static inline hazard term_hazard_kind(const term_node *node) {
    return (hazard)(node->payload & term_ones(HAZARD_DETAIL_SHIFT));
}

/* Loops are numbered from 1. Slot 0 counts the trips, modulo 2^32. */
enum { CARRIED_LOOP_SHIFT = 32, CARRIED_FLOAT_SHIFT = 48, CARRIED_FOREIGN_SHIFT = 49 };
static inline term term_carried(graph *g, unsigned width, uint32_t loop, uint32_t slot,
                                bool is_float) {
    uint64_t name = assay_pair(loop, slot) | (uint64_t)is_float << CARRIED_FLOAT_SHIFT;
    return term_leaf(g, TERM_CARRIED, width, name);
}
static inline term term_trip(graph *g, uint32_t loop) {
    return term_carried(g, 32, loop, 0, false);
}

/* ---- conditions.c: a term of width 1 is a reduced, ordered decision diagram ---- */

term term_if_open(graph *g, term condition, term then, term otherwise);
static inline term term_if(graph *g, term condition, term then, term otherwise) {
    if (condition == TERM_TRUE || then == otherwise) return then;
    return condition == TERM_FALSE ? otherwise : term_if_open(g, condition, then, otherwise);
}
static inline term term_not(graph *g, term a) { return term_if(g, a, TERM_FALSE, TERM_TRUE); }
static inline term term_both(graph *g, term a, term b) { return term_if(g, a, b, TERM_FALSE); }
static inline term term_either(graph *g, term a, term b) {
    return a == TERM_FALSE ? b : b == TERM_FALSE ? a : term_if(g, a, TERM_TRUE, b);
}
static inline term term_unless(graph *g, term a, term b) { return term_if(g, b, TERM_FALSE, a); }
static inline term term_differ(graph *g, term a, term b) {
    return term_if(g, a, term_not(g, b), b);
}
static inline bool term_implies(graph *g, term a, term b) {
    return term_if(g, a, b, TERM_TRUE) == TERM_TRUE;
}

typedef struct term_branches {
    term atom, then, otherwise;
} term_branches;
/* The first test of a condition that is not constant. */
term_branches term_branches_of(const graph *g, term condition);
/* A condition, mostly simpler, that agrees with this one wherever `given` holds. */
term term_given(graph *g, term condition, term given);
/* What the condition says that is the same for all invocations. */
term term_uniform_part(graph *g, term condition);
/* The same for any term, though it looks only at the choices on top. */
term term_under(graph *g, term t, term given);
/* Of any width. */
term term_choice(graph *g, term condition, term then, term otherwise);

/* ---- sums.c and integers.c ---- */

/* a + factor * b */
term term_add_scaled(graph *g, term a, uint64_t factor, term b);
static inline term term_add(graph *g, term a, term b) { return term_add_scaled(g, a, 1, b); }
static inline term term_subtract(graph *g, term a, term b) {
    return term_add_scaled(g, a, UINT64_MAX, b);
}
static inline term term_scale(graph *g, term a, uint64_t factor) {
    return term_add_scaled(g, term_constant(g, term_width(g, a), 0), factor, a);
}
term term_multiply(graph *g, term a, term b);
/* From TERM_UDIV to TERM_SMUL_HIGH, and the comparisons. Both operands have one width. */
term term_binary(graph *g, term_op op, term a, term b);
/* From TERM_RESIZE to TERM_HIGHEST_BIT. */
term term_unary_open(graph *g, term_op op, unsigned width, term a);
static inline term term_unary(graph *g, term_op op, unsigned width, term a) {
    bool resizes = op == TERM_RESIZE || op == TERM_SIGN_EXTEND;
    return resizes && width == term_width(g, a) ? a : term_unary_open(g, op, width, a);
}
/* Sets `most` and `low_zeros` of a new node. */
void term_find_bounds(const graph *g, term_node *node);

/* ---- floats.c ---- */

term term_float(graph *g, term_op op, unsigned width, uint64_t payload, const term *args,
                uint32_t count);
term term_real(graph *g, unsigned width, double value);
/* The same node, or a simpler one if NaNs, infinities and error bounds are of no account. */
term term_loosen(graph *g, term t);
static inline uint64_t term_function_code(uint32_t instruction) {
    return (uint64_t)instruction << FLOAT_FUNCTION_SHIFT;
}
static inline uint32_t term_function_of(const term_node *node) {
    return (uint32_t)(node->payload >> FLOAT_FUNCTION_SHIFT);
}
static inline bool term_is_loose(const term_node *node) {
    return term_is_float_op(node->op) && !(node->payload & (FLOAT_PRECISE | FLOAT_CONTROLLED));
}

/* ---- meaning.c: what an operation gives on numbers ---- */

double term_real_of_bits(uint64_t bits, unsigned width);
uint64_t term_bits_of_real(double value, unsigned width);
/* For integer and float operations but sums. `from` is the width of the first argument. */
uint64_t term_compute(term_op op, unsigned width, unsigned from, uint64_t payload,
                      const uint64_t *args);
enum { TERM_BATCH = 256 };
/* The same for this many first and second arguments. */
void term_compute_batch(const term_node *node, unsigned from, const uint64_t *restrict a,
                        const uint64_t *restrict b, uint64_t *restrict results);
/* False if the function is not one that the C library has. */
bool term_compute_function(uint32_t instruction, double x, double y, double *result);

/* ---- samples.c: values on a few inputs. They only choose what to try. ---- */

const uint64_t *term_samples(graph *g, term t);
bool term_samples_close(const graph *g, term a, term b, unsigned sample, bool as_reals);

/* ---- memory.c ---- */

typedef struct term_address {
    term space, element; /* which variable, and which descriptor of an array */
    term offset;         /* in bytes */
} term_address;

typedef struct scalar {
    term bits;
    term undefined; /* when it is */
} scalar;

static inline term_address term_address_of(const term_node *access) {
    return (term_address){access->args[AT_SPACE], access->args[AT_ELEMENT],
                          access->args[AT_OFFSET]};
}
unsigned term_bytes_of(unsigned width);
/* When two accesses of these widths may touch the same byte. */
term term_overlap(graph *g, term_address a, unsigned a_width, term_address b, unsigned b_width);
scalar term_load(graph *g, term memory, term_address at, unsigned width, uint64_t flags);
/* The load as a choice on whether it reads the store before it, or NO_TERM if it is not so simple.
 */
term term_load_past_store(graph *g, term load);
term term_store(graph *g, term memory, term_address at, scalar value, uint64_t flags);

/* ---- rewrite.c ---- */

/* The node's operation on other arguments, through its constructor. */
term term_rebuild(graph *g, term t, const term *args);

typedef struct term_rewriter {
    graph *g;
    assay_arena *arena;
    void *user;
    bool (*keeps)(void *user, term t); /* as it is, with all below it */
    term (*finish)(void *user, term original, term rebuilt);
    assay_map images;
} term_rewriter;

term term_rewrite(term_rewriter *r, term root);

/* A number that no node has among its marks. */
static inline uint32_t term_new_mark(graph *g) { return ++g->last_mark; }
/* Marks all that the root depends on, and appends what was not yet marked to `found`. */
void term_collect(graph *g, term root, unsigned which, uint32_t mark, assay_arena *arena,
                  assay_words *found);

#endif
