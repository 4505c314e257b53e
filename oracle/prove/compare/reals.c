/* Equality as real expressions. Both sides are expanded into polynomials, with reciprocals, over
 * what they share and what is not arithmetic. Vulkan's permissions have a direction, so equal
 * coefficients are not enough: AFTER may have no term, divisor or cancelled factor that BEFORE
 * lacks, and no term or intermediate constant much larger than BEFORE's. */
#include "comparison.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_FACTORS = 15,
    MOST_ATOMS = 512,
    MOST_TERMS = 4096,
    MOST_LEVELS = 5,
    MOST_NESTING = 400
};
static const double roundings_allowed = 2, roundings_in_a_merge = 16, growth_allowed = 4,
                    scale_allowed = 16;

/* Numbers of atoms in ascending order, then zeros. A negative number is a reciprocal. */
typedef struct monomial {
    int16_t factors[MOST_FACTORS + 1];
} monomial;

typedef struct real_term {
    monomial monomial;
    double value;
    double size;  /* what the coefficient would be if nothing cancelled */
    double error; /* how far folding it could round it */
} real_term;

typedef struct polynomial {
    real_term *terms;
    uint32_t count;
} polynomial;

typedef struct expansion {
    assay_map known; /* by term: 1 + an index in `polynomials` */
    uint64_t divisors[MOST_ATOMS / 64 + 1], cancelled[MOST_ATOMS / 64 + 1];
    bool has_relaxed, has_full_precision;
    double least, greatest; /* of the sizes of all coefficients on the way */
} expansion;

typedef struct algebra {
    comparison *c;
    assay_arena *arena;
    term given;
    unsigned width, side, nesting;
    bool too_large;
    assay_map expands, numbers;
    assay_words atoms;
    ASSAY_VEC(polynomial) polynomials;
    expansion sides[2];
} algebra;

static bool is_arithmetic(const term_node *node) {
    return term_is_loose(node) && node->op != TERM_FABS && node->op <= TERM_FDIV;
}

static bool is_root(const term_node *node) {
    return node->op == TERM_FUNCTION && node->payload == term_function_code(GLSLstd450Sqrt);
}

static bool is_arithmetic_or_root(const term_node *node) {
    return is_arithmetic(node) || is_root(node);
}

static bool is_constant_expression(const term_node *node) {
    bool keeps_width =
        node->op <= TERM_FMAX || node->op == TERM_FUNCTION || node->op == TERM_FORMULA;
    return term_is_loose(node) && keeps_width && node->count <= 2 && !(node->traits & TRAIT_INPUT);
}

bool prove_is_real_expression(const term_node *node) {
    return is_arithmetic(node) || is_constant_expression(node);
}

static double unit_roundoff(unsigned width) {
    return width == 16 ? 0x1p-11 : width == 32 ? 0x1p-24 : 0x1p-53;
}

static bool is_power_of_two(double value) {
    int exponent;
    return frexp(fabs(value), &exponent) == 0.5;
}

static double rounding_of(const algebra *p, double value, double scale) {
    bool fits =
        p->width < 64 && term_real_of_bits(term_bits_of_real(value, p->width), p->width) == value;
    return fits ? 0 : unit_roundoff(p->width) * scale;
}

static polynomial single(algebra *p, real_term t) {
    return (polynomial){assay_copy(p->arena, &t, sizeof t), 1};
}

static polynomial constant(algebra *p, double value, double error) {
    return single(p, (real_term){.value = value, .size = fabs(value), .error = error});
}

static int by_monomial(const void *a, const void *b) { return memcmp(a, b, sizeof(monomial)); }

static polynomial collected(algebra *p, polynomial raw) {
    p->c->fuel -= raw.count / 4;
    term_spend(p->c->g, raw.count);
    qsort(raw.terms, raw.count, sizeof(real_term), by_monomial);
    uint32_t count = 1;
    for (const real_term *t = raw.terms + 1; t < raw.terms + raw.count; t++) {
        real_term *last = &raw.terms[count - 1];
        if (by_monomial(last, t)) {
            raw.terms[count++] = *t;
            continue;
        }
        last->value += t->value;
        last->size += t->size;
        last->error += t->error + rounding_of(p, last->value, last->size);
    }
    return (polynomial){raw.terms, count};
}

static polynomial sum(algebra *p, polynomial a, polynomial b) {
    p->too_large |= a.count + b.count > MOST_TERMS;
    if (p->too_large) return a;
    real_term *terms = ASSAY_RAW_ARRAY(p->arena, real_term, a.count + b.count);
    memcpy(terms, a.terms, a.count * sizeof *terms);
    memcpy(terms + a.count, b.terms, b.count * sizeof *terms);
    return collected(p, (polynomial){terms, a.count + b.count});
}

static void multiply_by(algebra *p, monomial *m, int16_t factor) {
    uint32_t count = 0, place = 0;
    while (m->factors[count]) count++;
    for (uint32_t i = 0; i < count; i++) {
        if (m->factors[i] != -factor) continue;
        memmove(&m->factors[i], &m->factors[i + 1], (count - i) * sizeof factor);
        assay_bit_set(p->sides[p->side].cancelled, (size_t)abs(factor));
        return;
    }
    p->too_large |= count == MOST_FACTORS;
    if (p->too_large) return;
    while (place < count && m->factors[place] < factor) place++;
    memmove(&m->factors[place + 1], &m->factors[place], (count - place) * sizeof factor);
    m->factors[place] = factor;
}

static polynomial atom(algebra *p, term t);

/* The square of a root is what is under it. */
static void take_square(algebra *p, monomial *m) {
    for (int16_t *factor = m->factors; *factor; factor++) {
        if (factor[0] != factor[1]) continue;
        const term_node *root = term_at(p->c->g, p->atoms.items[abs(*factor) - 1]);
        if (!is_root(root)) continue;
        bool divides = *factor < 0;
        int16_t under = atom(p, root->args[0]).terms->monomial.factors[0];
        size_t rest = (size_t)(m->factors + ASSAY_COUNT(m->factors) - (factor + 2));
        memmove(factor, factor + 2, rest * sizeof *factor);
        factor[rest] = factor[rest + 1] = 0;
        multiply_by(p, m, (int16_t)(divides ? -under : under));
        if (divides) assay_bit_set(p->sides[p->side].divisors, (size_t)under);
        return;
    }
}

static polynomial product(algebra *p, polynomial a, polynomial b) {
    p->too_large |= a.count * b.count > MOST_TERMS;
    if (p->too_large) return a;
    real_term *terms = ASSAY_RAW_ARRAY(p->arena, real_term, a.count * b.count), *t = terms;
    for (const real_term *x = a.terms; x < a.terms + a.count; x++) {
        for (const real_term *y = b.terms; y < b.terms + b.count; y++, t++) {
            *t = (real_term){x->monomial, x->value * y->value, x->size * y->size,
                             x->error * fabs(y->value) + y->error * fabs(x->value)};
            if (!is_power_of_two(x->value) && !is_power_of_two(y->value))
                t->error += rounding_of(p, t->value, fabs(t->value));
            for (const int16_t *factor = y->monomial.factors; *factor; factor++)
                multiply_by(p, &t->monomial, *factor);
            take_square(p, &t->monomial);
        }
    }
    return collected(p, (polynomial){terms, a.count * b.count});
}

/* AFTER's atom takes the number of one of BEFORE's that is the same. */
static polynomial atom(algebra *p, term t) {
    comparison *c = p->c;
    uint64_t number = assay_map_get(&p->numbers, t);

    unsigned samples = number || p->side == BEFORE ? 0 : prove_samples_where(c, p->given, t);
    for (uint32_t i = 0; !number && p->side == AFTER && i < p->atoms.count; i++) {
        term other = p->atoms.items[i];
        if (!(prove_is_shared(c, t) && prove_is_shared(c, other)) &&
            prove_samples_agree(c, other, t, samples) && prove_same(c, other, t, p->given))
            number = i + 1;
    }
    if (!number) {
        p->too_large |= p->atoms.count == MOST_ATOMS;
        if (!p->too_large) assay_push(p->arena, &p->atoms, t);
        number = p->atoms.count;
    }
    *assay_map_at(p->arena, &p->numbers, t) = number;
    return single(p, (real_term){{{(int16_t)number}}, 1, 1, 0});
}

static polynomial expand(algebra *p, term t);

static bool is_accurate(const algebra *p, double value, double error) {
    double most = p->width == 16 ? 0x1p-7 : 0x1p-16;
    return isfinite(value) && error <= most * fabs(value);
}

static polynomial reciprocal(algebra *p, term t) {
    polynomial divisor = expand(p, t);
    const real_term *only = divisor.terms;
    if (divisor.count > 1 || only->value == 0 || !is_accurate(p, only->value, only->error))
        only = atom(p, t).terms;
    real_term inverse = {.value = 1 / only->value, .size = 1 / fabs(only->value)};
    inverse.error = only->error * inverse.size * inverse.size;
    if (!is_power_of_two(only->value)) inverse.error += unit_roundoff(p->width) * inverse.size;
    for (const int16_t *factor = only->monomial.factors; *factor; factor++) {
        multiply_by(p, &inverse.monomial, (int16_t) - *factor);
        assay_bit_set(p->sides[p->side].divisors, (size_t)abs(*factor));
    }
    return single(p, inverse);
}

static double computed(const term_node *node, double x, double y) {
    uint64_t args[] = {term_bits_of_real(x, 64), term_bits_of_real(y, 64)};
    return term_real_of_bits(term_compute(node->op, 64, 64, node->payload, args), 64);
}

/* A function of constants, as the number that a folder would make of it. */
static polynomial evaluated(algebra *p, term t) {
    const term_node *node = term_at(p->c->g, t);
    double unused;
    if (node->op == TERM_FUNCTION && !term_compute_function(term_function_of(node), 1, 1, &unused))
        return atom(p, t);
    p->sides[p->side].has_relaxed |= node->payload & FLOAT_RELAXED;
    polynomial a = expand(p, node->args[0]), b = expand(p, node->args[node->count - 1]);
    const real_term *x = a.terms, *y = b.terms;
    if (a.count > 1 || b.count > 1 || x->monomial.factors[0] || y->monomial.factors[0])
        return atom(p, t);
    double value = computed(node, x->value, y->value),
           error = 2 * unit_roundoff(p->width) * fabs(value);
    error += fabs(computed(node, x->value + x->error, y->value) -
                  computed(node, x->value - x->error, y->value));
    error += fabs(computed(node, x->value, y->value + y->error) -
                  computed(node, x->value, y->value - y->error));
    return is_accurate(p, value, error) ? constant(p, value, error) : atom(p, t);
}

static polynomial expand_anew(algebra *p, term t) {
    const term_node *node = term_at(p->c->g, t);
    if (node->op == TERM_CONSTANT) {
        double value = term_real_of_bits(node->payload, p->width);
        double least_normal = p->width == 16 ? 0x1p-14 : p->width == 32 ? 0x1p-126 : 0x1p-1022;
        return isfinite(value) && (value == 0 || fabs(value) >= least_normal)
                   ? constant(p, value, 0)
                   : atom(p, t);
    }
    if (!is_arithmetic(node)) return is_constant_expression(node) ? evaluated(p, t) : atom(p, t);
    if (node->op == TERM_FNEGATE) return product(p, constant(p, -1, 0), expand(p, node->args[0]));
    if (!assay_map_get(&p->expands, t) && node->traits & TRAIT_INPUT) return atom(p, t);
    expansion *e = &p->sides[p->side];
    e->has_relaxed |= node->payload & FLOAT_RELAXED;
    e->has_full_precision |= !(node->payload & FLOAT_RELAXED) && node->traits & TRAIT_INPUT;
    polynomial first = expand(p, node->args[0]);
    if (node->op == TERM_FADD) return sum(p, first, expand(p, node->args[1]));
    return product(p, first,
                   node->op == TERM_FMUL ? expand(p, node->args[1]) : reciprocal(p, node->args[1]));
}

static polynomial expand(algebra *p, term t) {
    expansion *e = &p->sides[p->side];
    uint64_t known = assay_map_get(&e->known, t);
    if (known && known <= p->polynomials.count) return p->polynomials.items[known - 1];
    p->too_large |= p->nesting == MOST_NESTING || p->c->fuel < 0;
    if (p->too_large) return constant(p, 1, 0);
    p->nesting++;
    term_descend(p->c->g);
    polynomial result = expand_anew(p, t);
    term_ascend(p->c->g);
    p->nesting--;
    /* A constant counts once it scales something: alone it may be an addend or a divisor. */
    for (const real_term *r = result.terms; r < result.terms + result.count; r++) {
        if (r->size == 0 || !r->monomial.factors[0]) continue;
        e->least = fmin(e->least, r->size);
        e->greatest = fmax(e->greatest, r->size);
    }
    assay_push(p->arena, &p->polynomials, result);
    *assay_map_at(p->arena, &e->known, t) = p->polynomials.count;
    return result;
}

/* A merge holds for every use of a term, so it allows little, however much had cancelled. */
static double tolerance(const algebra *p, const real_term *x, const real_term *y) {
    double of_folding = roundings_allowed * (x->error + y->error);
    if (p->c->scope != ANY_SCOPE) return of_folding;
    return fmin(of_folding, roundings_in_a_merge * unit_roundoff(p->width) * fabs(x->value));
}

static bool same_coefficients(const algebra *p, polynomial a, polynomial b) {
    const real_term *y = b.terms, *end = b.terms + b.count;
    if (!y->monomial.factors[0] && y->size == 0 && a.terms->monomial.factors[0]) y++;
    for (const real_term *x = a.terms; x < a.terms + a.count; x++) {
        real_term other = y < end && !by_monomial(x, y) ? *y++ : (real_term){0};
        if (!(fabs(x->value - other.value) <= tolerance(p, x, &other)) ||
            !(other.size <= growth_allowed * x->size) || !isfinite(x->size))
            return false;
        p->c->roundings += x->value != other.value;
    }
    return y == end;
}

static bool goes_the_permitted_way(const expansion *before, const expansion *after) {
    for (size_t i = 0; i < ASSAY_COUNT(after->divisors); i++)
        if (after->divisors[i] & ~before->divisors[i] ||
            after->cancelled[i] & ~before->cancelled[i])
            return false;
    if (after->has_relaxed && (before->has_full_precision || !before->has_relaxed)) return false;
    return after->greatest <= before->greatest * scale_allowed &&
           after->least >= before->least / scale_allowed;
}

/* False if nothing more can be expanded. */
static bool expand_atoms(algebra *p) {
    bool found = false;
    assay_foreach (term, t, &p->atoms) {
        if (!is_arithmetic(term_at(p->c->g, *t))) continue;
        uint64_t *expands = assay_map_at(p->arena, &p->expands, *t);
        found |= !*expands;
        *expands = 1;
    }
    return found;
}

bool prove_same_reals(comparison *c, term a, term b, term given) {
    algebra *p = ASSAY_NEW(c->arena, algebra);
    *p = (algebra){c, assay_arena_create(c->arena->context), given, term_width(c->g, a)};
    region r = prove_region(c, a, b, is_arithmetic_or_root);
    assay_foreach (term, t, &r.own) *assay_map_at(p->arena, &p->expands, *t) = 1;
    bool same = false;
    for (unsigned level = 0; level < MOST_LEVELS && !same && !p->too_large; level++) {
        if (level && !expand_atoms(p)) break;
        polynomial sides[2];
        p->numbers = (assay_map){0};
        p->atoms.count = 0;
        for (p->side = BEFORE; p->side <= AFTER; p->side++) {
            p->sides[p->side] = (expansion){.least = 1, .greatest = 1};
            sides[p->side] = expand(p, p->side == BEFORE ? a : b);
        }
        same = !p->too_large && same_coefficients(p, sides[BEFORE], sides[AFTER]) &&
               goes_the_permitted_way(&p->sides[BEFORE], &p->sides[AFTER]);
    }
    assay_arena_destroy(p->arena);
    return same;
}
