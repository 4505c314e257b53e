/* Terms as SMT-LIB. Each is a constant with an equation; one that is opaque, or lies too deep, has
 * none and so may be anything. Terms are numbered as they are met, so equal shapes give equal text.
 */
#include "solver.h"

#include <inttypes.h>

enum { MOST_TERMS = 3000, MOST_ALIKE = 24, MOST_EXCLUSIONS = 64, HANDLE_WIDTH = 32 };
/* Writing a term out costs this many times as much as interning one. */
enum { WORK_PER_TERM = 40 };

typedef struct visit {
    term t;
    uint32_t depth;
} visit;

typedef struct writer {
    graph *g;
    assay_arena *arena;
    const solver_query *query;
    uint32_t most_depth;
    bool seeks_inputs;
    formula f;
    assay_text equations;
    ASSAY_VEC(visit) queue;
    uint32_t next, depth;
    assay_words applications; /* of functions that are not interpreted */
} writer;

static uint64_t gates_of(const graph *g, const term_node *node) {
    uint64_t width =
                 ASSAY_MAX(node->width,
                           node->count && node->op != TERM_IF ? term_width(g, node->args[0]) : 0),
             gates = 0;
    switch (node->op) {
    case TERM_SUM:
        for (uint32_t i = 0; i < node->count; i += 2) {
            uint64_t factor = term_at(g, node->args[i])->payload;
            int ones = __builtin_popcountll(factor),
                negated = __builtin_popcountll((0 - factor) & term_ones(node->width));
            bool is_product = node->count == 2 && !node->payload;
            gates += 2 * width * (is_product ? (unsigned)ASSAY_MIN(ones, negated) : 1);
        }
        return gates;
    case TERM_PRODUCT: return width * width * (node->count - 1u);
    case TERM_UDIV:
    case TERM_UMOD:
    case TERM_SDIV:
    case TERM_SREM:
    case TERM_SMOD:
    case TERM_UMUL_HIGH:
    case TERM_SMUL_HIGH: return 3 * width * width;
    case TERM_FDIV: return 12 * width * width;
    default:
        return node->op >= TERM_FADD && node->op <= TERM_TO_UNSIGNED && node->op != TERM_FMIN &&
                       node->op != TERM_FMAX
                   ? 4 * width * width
                   : 2 * width;
    }
}

static unsigned bits_of(const writer *w, term t) {
    return term_width(w->g, t) ? term_width(w->g, t) : HANDLE_WIDTH;
}

static const char *literal(writer *w, unsigned width, uint64_t bits) {
    return assay_format(w->arena, "(_ bv%" PRIu64 " %u)", bits & term_ones(width), width);
}

static const char *name(writer *w, term t) {
    const term_node *node = term_at(w->g, t);
    if (t <= TERM_TRUE) return t == TERM_TRUE ? "true" : "false";
    if (node->op == TERM_CONSTANT) return literal(w, bits_of(w, t), node->payload);
    uint64_t *number = assay_map_at(w->arena, &w->f.numbers, t);
    if (!*number) {
        bool is_common =
            node->marks[0] == w->query->marks[0] && node->marks[1] == w->query->marks[1];
        assay_push(w->arena, &w->queue, (visit){t, w->depth + (is_common && node->op != TERM_IF)});
        *number = w->queue.count;
        if (node->width == WIDTH_BOOL)
            assay_text_printf(w->arena, &w->f.text, "(declare-const t%u Bool)\n", w->queue.count);
        else
            assay_text_printf(w->arena, &w->f.text, "(declare-const t%u (_ BitVec %u))\n",
                              w->queue.count, bits_of(w, t));
    }
    return assay_format(w->arena, "t%u", (unsigned)*number);
}

#define TEXT(...) assay_format(w->arena, __VA_ARGS__)

static const char *resized(writer *w, const char *x, unsigned from, unsigned to, bool is_signed) {
    if (to <= from) return TEXT("((_ extract %u 0) %s)", to - 1, x);
    return TEXT("((_ %s_extend %u) %s)", is_signed ? "sign" : "zero", to - from, x);
}

/* A tree of adders, each no wider than its sum. */
static const char *count_of(writer *w, const char *x, unsigned first, unsigned count) {
    if (count == 1) return TEXT("((_ extract %u %u) %s)", first, first, x);
    return TEXT("(bvadd (concat #b0 %s) (concat #b0 %s))", count_of(w, x, first, count / 2),
                count_of(w, x, first + count / 2, count / 2));
}

static const char *by_bits(writer *w, const term_node *node, const char *x, unsigned from) {
    if (node->op == TERM_BIT_COUNT)
        return resized(w, count_of(w, x, 0, from), (unsigned)__builtin_ctz(from) + 1, node->width,
                       false);
    const char *result = literal(w, node->width, UINT64_MAX);
    for (unsigned i = 0; i < from; i++) {
        unsigned place = node->op == TERM_LOWEST_BIT ? from - 1 - i : i;
        const char *bit = TEXT("((_ extract %u %u) %s)", place, place, x);
        if (node->op == TERM_BIT_REVERSE)
            result = i ? TEXT("(concat %s %s)", result, bit) : bit;

        else
            result = TEXT("(ite (= %s #b1) %s %s)", bit, literal(w, node->width, place), result);
    }
    return result;
}

/* Adds to `start` the addends whose factors have this sign, without it. A small negative factor
 * costs far fewer gates that way. */
static const char *addends_of(writer *w, const term_node *node, bool negative, const char *start) {
    for (uint32_t i = 0; i < node->count; i += 2) {
        uint64_t factor = term_at(w->g, node->args[i])->payload;
        if ((term_signed(factor, node->width) < 0) != negative) continue;
        /* A product has a name, so that all sums share its circuit whatever their signs. */
        term scaled = term_scale(w->g, node->args[i + 1], negative ? 0 - factor : factor);
        if (term_at(w->g, scaled) == node || (term_is(w->g, node->args[i + 1], TERM_SUM))) {
            const char *size = literal(w, node->width, negative ? 0 - factor : factor);
            start = TEXT("(bvadd %s (bvmul %s %s))", start, size, name(w, node->args[i + 1]));
        } else {
            start = TEXT("(bvadd %s %s)", start, name(w, scaled));
        }
    }
    return start;
}

static const char *sum_of(writer *w, const term_node *node) {
    uint64_t ones = term_ones(node->width);
    if (node->count == 2 && node->payload == ones && term_at(w->g, node->args[0])->payload == ones)
        return TEXT("(bvnot %s)", name(w, node->args[1]));
    const char *added = addends_of(w, node, false, literal(w, node->width, node->payload));
    return TEXT("(bvsub %s %s)", added, addends_of(w, node, true, literal(w, node->width, 0)));
}

/* The graph writes x = y as x - y = 0, which would cost a subtractor. */
static const char *equation_of_sum(writer *w, const term_node *sum, term other) {
    const char *left = addends_of(w, sum, false, literal(w, sum->width, sum->payload));
    w->f.gates += gates_of(w->g, sum);
    return TEXT("(= %s %s)", left, addends_of(w, sum, true, name(w, other)));
}

static const char *integer_expression(writer *w, const term_node *node) {
    static const char *const operators[] = {
        [TERM_IF] = "ite",      [TERM_CHOICE] = "ite",  [TERM_PRODUCT] = "bvmul",
        [TERM_UDIV] = "bvudiv", [TERM_UMOD] = "bvurem", [TERM_SDIV] = "bvsdiv",
        [TERM_SREM] = "bvsrem", [TERM_SMOD] = "bvsmod", [TERM_AND] = "bvand",
        [TERM_OR] = "bvor",     [TERM_XOR] = "bvxor",   [TERM_SHL] = "bvshl",
        [TERM_SHR] = "bvlshr",  [TERM_SAR] = "bvashr",  [TERM_EQUAL] = "=",
        [TERM_ULESS] = "bvult", [TERM_SLESS] = "bvslt"};
    if (node->op == TERM_SUM) return sum_of(w, node);
    if (node->op == TERM_EQUAL && term_is(w->g, node->args[0], TERM_SUM) &&
        term_is(w->g, node->args[1], TERM_CONSTANT))
        return equation_of_sum(w, term_at(w->g, node->args[0]), node->args[1]);
    if (operators[node->op]) {
        const char *result = operators[node->op];
        for (uint32_t i = 0; i < node->count; i++)
            result = TEXT("%s %s", result, name(w, node->args[i]));
        return TEXT("(%s)", result);
    }
    const char *x = name(w, node->args[0]);
    unsigned from = term_width(w->g, node->args[0]);
    bool is_signed = node->op == TERM_SIGN_EXTEND || node->op == TERM_SMUL_HIGH;
    if (node->op == TERM_RESIZE || node->op == TERM_SIGN_EXTEND)
        return resized(w, x, from, node->width, is_signed);
    if (node->count == 1) return by_bits(w, node, x, from);
    const char *y = resized(w, name(w, node->args[1]), from, 2 * from, is_signed);
    return TEXT("((_ extract %u %u) (bvmul %s %s))", 2 * from - 1, from,
                resized(w, x, from, 2 * from, is_signed), y);
}

static const char *format_of(unsigned width) {
    return width == 16 ? "5 11" : width == 32 ? "8 24" : "11 53";
}

static const char *as_float(writer *w, term t) {
    w->f.has_floats = true;
    return TEXT("((_ to_fp %s) %s)", format_of(term_width(w->g, t)), name(w, t));
}

/* One with a float's value. NULL if it is not interpreted. */
static const char *real_expression(writer *w, const term_node *node) {
    static const char *const roundings[] = {[GLSLstd450RoundEven] = "RNE",
                                            [GLSLstd450Trunc] = "RTZ",
                                            [GLSLstd450Floor] = "RTN",
                                            [GLSLstd450Ceil] = "RTP"};
    term a = node->args[0], b = node->args[node->count - 1];
    uint32_t function = term_function_of(node);
    const char *format = format_of(node->width);
    if (node->op == TERM_FROM_SIGNED || node->op == TERM_FROM_UNSIGNED)
        return TEXT("((_ to_fp%s %s) RNE %s)", node->op == TERM_FROM_SIGNED ? "" : "_unsigned",
                    format, name(w, a));
    if (node->op == TERM_FCONVERT) return TEXT("((_ to_fp %s) RNE %s)", format, as_float(w, a));
    if (node->op == TERM_FUNCTION && function < ASSAY_COUNT(roundings) && roundings[function])
        return TEXT("(fp.roundToIntegral %s %s)", roundings[function], as_float(w, a));
    if (node->op > TERM_FDIV || !w->query->is_ieee) return NULL;
    const char *first = as_float(w, a);
    return TEXT("(fp.%s RNE %s %s)",
                node->op == TERM_FADD   ? "add"
                : node->op == TERM_FMUL ? "mul"
                                        : "div",
                first, as_float(w, b));
}

/* Comparisons are made on the bits, which is far cheaper than the solver's floats. */
static const char *size_of(writer *w, term t) {
    unsigned width = term_width(w->g, t);
    return TEXT("(bvand %s %s)", name(w, t), literal(w, width, term_sign_bit(width) - 1));
}

static const char *against_infinity(writer *w, const char *relation, term t) {
    unsigned width = term_width(w->g, t);
    uint64_t infinity = width == 16 ? 0x7C00 : width == 32 ? 0x7F800000 : 0x7FFull << 52;
    return TEXT("(%s %s %s)", relation, size_of(w, t), literal(w, width, infinity));
}

/* A signed integer in the same order as the float. */
static const char *rank_of(writer *w, term t) {
    const char *x = name(w, t);
    return TEXT("(ite (bvslt %s %s) (bvneg %s) %s)", x, literal(w, term_width(w->g, t), 0),
                size_of(w, t), x);
}

static const char *ordered(writer *w, const char *relation, term a, term b) {
    const char *first = rank_of(w, a), *second = rank_of(w, b);
    return TEXT("(and %s %s (%s %s %s))", against_infinity(w, "bvule", a),
                against_infinity(w, "bvule", b), relation, first, second);
}

/* Of two zeros the negative one is the lesser. Which operand a NaN gives is left open. */
static const char *extremum_equation(writer *w, term t, const term_node *node) {
    term a = node->args[0], b = node->args[1];
    const char *x = name(w, a), *y = name(w, b), *result = name(w, t);
    bool least = node->op == TERM_FMIN;
    const char *tie = TEXT("(%s %s %s)", least ? "bvor" : "bvand", x, y);
    const char *chosen = TEXT("(ite %s %s (ite %s %s %s))", ordered(w, "bvslt", a, b),
                              least ? x : y, ordered(w, "=", a, b), tie, least ? y : x);
    const char *first_nan = against_infinity(w, "bvugt", a),
               *second_nan = against_infinity(w, "bvugt", b);
    if (node->payload & FLOAT_DROPS_NAN || !w->query->is_ieee || w->seeks_inputs)
        return TEXT("(= %s (ite %s %s (ite %s %s %s)))", result, first_nan, y, second_nan, x,
                    chosen);
    return TEXT("(ite (or %s %s) (or (= %s %s) (= %s %s)) (= %s %s))", first_nan, second_nan,
                result, x, result, y, result, chosen);
}

static const char *float_equation(writer *w, term t, const term_node *node) {
    term a = node->args[0], b = node->args[node->count - 1];
    const char *value = NULL;
    /* An equation would lose the decoration, which AFTER must keep. */
    unsigned kept = FLOAT_CONTROLLED |
                    (node->op >= TERM_FADD && node->op <= TERM_FORMULA ? FLOAT_PRECISE : 0) |
                    FLOAT_RELAXED;
    if (node->payload & kept && !w->seeks_inputs) return NULL;
    switch (node->op) {
    case TERM_FNEGATE:
        value =
            TEXT("(bvxor %s %s)", name(w, a), literal(w, node->width, term_sign_bit(node->width)));
        break;
    case TERM_FABS: value = size_of(w, a); break;
    case TERM_FLESS: value = ordered(w, "bvslt", a, b); break;
    case TERM_FAT_MOST: value = ordered(w, "bvsle", a, b); break;
    case TERM_FEQUAL: value = ordered(w, "=", a, b); break;
    case TERM_FUNEQUAL: value = ordered(w, "distinct", a, b); break;
    case TERM_IS_NAN: value = against_infinity(w, "bvugt", a); break;
    case TERM_IS_INFINITE: value = against_infinity(w, "=", a); break;
    case TERM_FMIN:
    case TERM_FMAX: return extremum_equation(w, t, node);
    case TERM_FORMULA: value = w->seeks_inputs ? name(w, a) : NULL; break;
    case TERM_TO_SIGNED:
    case TERM_TO_UNSIGNED:
        value = TEXT("((_ fp.to_%cbv %u) RTZ %s)", node->op == TERM_TO_SIGNED ? 's' : 'u',
                     node->width, as_float(w, a));
        break;
    default:
        value = real_expression(w, node);
        return value ? TEXT("(= %s %s)", as_float(w, t), value) : NULL;
    }
    return value ? TEXT("(= %s %s)", name(w, t), value) : NULL;
}

static const char *equation_of(writer *w, term t) {
    const term_node *node = term_at(w->g, t);
    if (term_is_float_op(node->op)) return float_equation(w, t, node);
    if (node->op <= TERM_SLESS && node->width)
        return TEXT("(= %s %s)", name(w, t), integer_expression(w, node));
    if (node->op == TERM_NOT_FINITE && node->payload & NOT_FINITE_ONLY_NAN)
        return TEXT("(= %s %s)", name(w, t), against_infinity(w, "bvugt", node->args[0]));
    if (w->seeks_inputs && (node->op == TERM_HAZARD || node->op == TERM_NOT_FINITE))
        return TEXT("(not %s)", name(w, t));
    term choice = term_load_past_store(w->g, t);
    return choice ? TEXT("(= %s %s)", name(w, t), name(w, choice)) : NULL;
}

static void claim(writer *w, const char *text) {
    assay_text_printf(w->arena, &w->equations, "(assert %s)\n", text);
}

/* Whether the two apply one function to arguments that could be equal. */
static bool are_alike(const graph *g, const term_node *a, const term_node *b) {
    if (a->op != b->op || a->payload != b->payload || a->width != b->width || a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const term_node *x = term_at(g, a->args[i]), *y = term_at(g, b->args[i]);
        bool both_constant = x->op == TERM_CONSTANT && y->op == TERM_CONSTANT;
        if (x != y && (x->width != y->width || !x->width || both_constant)) return false;
    }
    return true;
}

/* Equal arguments give equal results. What a group operation gives is behind a handle, so this says
 * nothing of it. */
static void relate_to_others(writer *w, term t) {
    const term_node *node = term_at(w->g, t);
    uint32_t related = 0;
    if (!node->count || !node->width || (node->op >= TERM_FADD && node->op <= TERM_FDIV)) return;
    for (uint32_t k = w->applications.count; k-- && related < MOST_ALIKE;) {
        term other = w->applications.items[k];
        const char *same = "true";
        if (!are_alike(w->g, node, term_at(w->g, other))) continue;
        for (uint32_t i = 0; i < node->count; i++) {
            if (node->args[i] == term_arg(w->g, other, i)) continue;
            const char *first = name(w, node->args[i]);
            same = TEXT("(and %s (= %s %s))", same, first, name(w, term_arg(w->g, other, i)));
        }
        claim(w, TEXT("(=> %s (= %s %s))", same, name(w, t), name(w, other)));
        related++;
        w->f.gates += HANDLE_WIDTH * (node->count + 1u);
    }
    assay_push(w->arena, &w->applications, t);
}

static void leave_free(writer *w, term t) {
    const term_node *node = term_at(w->g, t);
    assay_push(w->arena, &w->f.variables, t);
    if (node->width <= WIDTH_BOOL) return;
    if (node->most < term_ones(node->width))
        claim(w, TEXT("(bvule %s %s)", name(w, t), literal(w, node->width, node->most)));
    if (node->low_zeros)
        claim(w, TEXT("(= ((_ extract %u 0) %s) (_ bv0 %u))", node->low_zeros - 1u, name(w, t),
                      node->low_zeros));
    if (w->seeks_inputs && node->op == TERM_LOAD) {
        name(w, node->args[AT_ELEMENT]);
        name(w, node->args[AT_OFFSET]);
    }
}

static void write_queued(writer *w) {
    for (; w->next < w->queue.count && w->queue.count <= MOST_TERMS; w->next++) {
        visit v = w->queue.items[w->next];
        const term_node *node = term_at(w->g, v.t);
        bool is_too_deep = v.depth > w->most_depth && node->op != TERM_IF;
        w->depth = v.depth;
        term_spend(w->g, WORK_PER_TERM);
        const char *equation = is_too_deep ? NULL : equation_of(w, v.t);
        w->f.is_cut |= is_too_deep && (node->op <= TERM_IS_INFINITE || node->op == TERM_LOAD);
        if (equation) {
            w->f.gates += gates_of(w->g, node);
            claim(w, equation);
            continue;
        }
        leave_free(w, v.t);
        if (!is_too_deep) relate_to_others(w, v.t);
    }
}

/* Whether the condition's first atom is about a term that the formula has. */
static bool bears_on_formula(const writer *w, term condition) {
    if (condition <= TERM_TRUE) return condition == TERM_TRUE;
    term atom = term_branches_of(w->g, condition).atom;
    const term_node *node = term_at(w->g, atom);
    bool bears = w->seeks_inputs || assay_map_get(&w->f.numbers, atom);
    for (uint32_t i = 0; i < node->count && node->op != TERM_HAZARD; i++)
        bears |= assay_map_get(&w->f.numbers, node->args[i]) != 0;
    return bears;
}

formula prove_write_formula(graph *g, assay_arena *arena, const solver_query *query, uint32_t depth,
                            bool seeks_inputs) {
    writer all = {g, arena, query, depth, seeks_inputs}, *w = &all;
    claim(w, name(w, query->condition));
    write_queued(w);
    w->depth = 0;
    for (uint32_t i = 0, used = 0; i < query->excluded_count && used < MOST_EXCLUSIONS; i += 2) {
        if (!bears_on_formula(w, query->excluded[i])) continue;
        const char *first = name(w, query->excluded[i]);
        claim(w, TEXT("(not (and %s %s))", first, name(w, query->excluded[i + 1])));
        used++;
    }
    write_queued(w);
    assay_text_append(arena, &w->f.text, w->equations.items, w->equations.count);
    if (w->queue.count > MOST_TERMS) w->f.text.count = 0;
    return w->f;
}
