/* Conditions are decision diagrams over atoms, in a fixed order, so two that are equal as
 * Boolean functions are one term. An atom is any other term of width 1, and is its own diagram. */
#include "graph.h"

enum { DECISION_CACHE_SIZE = 2048 };

/* In place of a third operand, these say which operation was cached. */
#define GIVEN UINT32_MAX
#define UNIFORM_PART (UINT32_MAX - 1)

typedef struct decision {
    term a, b, c, result;
} decision;

static decision *cached(graph *g, term a, term b, term c) {
    if (!g->decisions) g->decisions = ASSAY_NEW_ARRAY(g->arena, decision, DECISION_CACHE_SIZE);
    return &g->decisions[(assay_hash(assay_hash(0, assay_pair(a, b)), c) >> 8) %
                         DECISION_CACHE_SIZE];
}

static bool holds(const decision *entry, term a, term b, term c) {
    return entry->a == a && entry->b == b && entry->c == c;
}

static term first_atom(const graph *g, term t) {
    return t <= TERM_TRUE ? NO_TERM : term_is(g, t, TERM_IF) ? term_arg(g, t, 0) : t;
}

static term earlier(const graph *g, term a, term b) {
    return term_order(g, a) > term_order(g, b) ? a : b;
}

term_branches term_branches_of(const graph *g, term condition) {
    const term_node *node = term_at(g, condition);
    if (node->op != TERM_IF) return (term_branches){condition, TERM_TRUE, TERM_FALSE};
    return (term_branches){node->args[0], node->args[1], node->args[2]};
}

static term_branches split(const graph *g, term t, term atom) {
    return first_atom(g, t) == atom ? term_branches_of(g, t) : (term_branches){atom, t, t};
}

static bool holds_when_no_atom_does(const graph *g, term condition) {
    return condition == TERM_TRUE || term_at(g, condition)->holds_with_no_atom;
}

static term test(graph *g, term atom, term then, term otherwise) {
    if (then == otherwise) return then;
    if (then == TERM_TRUE && otherwise == TERM_FALSE) return atom;
    term made = term_intern(g, TERM_IF, WIDTH_BOOL, 0, TERM_LIST(atom, then, otherwise));
    term_at(g, made)->holds_with_no_atom = holds_when_no_atom_does(g, otherwise);
    return made;
}

term term_if_open(graph *g, term condition, term then, term otherwise) {
    if (then == condition) then = TERM_TRUE;
    if (otherwise == condition) otherwise = TERM_FALSE;
    if (then == otherwise) return then;
    if (then == TERM_TRUE && otherwise == TERM_FALSE) return condition;
    decision *entry = cached(g, condition, then, otherwise);
    if (holds(entry, condition, then, otherwise)) return entry->result;
    term_spend(g, 1);
    term atom = earlier(g, first_atom(g, then), first_atom(g, otherwise));
    atom = earlier(g, atom, first_atom(g, condition));
    term_branches c = split(g, condition, atom), t = split(g, then, atom),
                  o = split(g, otherwise, atom);
    term_descend(g);
    term high = term_if(g, c.then, t.then, o.then);
    term result = test(g, atom, high, term_if(g, c.otherwise, t.otherwise, o.otherwise));
    term_ascend(g);
    *entry = (decision){condition, then, otherwise, result};
    return result;
}

/* Coudert and Madre's restriction. */
term term_given(graph *g, term condition, term given) {
    if (condition <= TERM_TRUE || given <= TERM_TRUE) return condition;
    if (condition == given) return TERM_TRUE;
    decision *entry = cached(g, condition, given, GIVEN);
    if (holds(entry, condition, given, GIVEN)) return entry->result;
    term_spend(g, 1);
    term atom = earlier(g, first_atom(g, condition), first_atom(g, given)), result;
    term_branches c = split(g, condition, atom), care = split(g, given, atom);
    term_descend(g);
    if (care.then == TERM_FALSE) {
        result = term_given(g, c.otherwise, care.otherwise);
    } else if (care.otherwise == TERM_FALSE) {
        result = term_given(g, c.then, care.then);
    } else if (c.then == c.otherwise) {
        result = term_given(g, condition, term_either(g, care.then, care.otherwise));
    } else {
        term high = term_given(g, c.then, care.then);
        result = test(g, atom, high, term_given(g, c.otherwise, care.otherwise));
    }
    term_ascend(g);
    *entry = (decision){condition, given, GIVEN, result};
    return result;
}

term term_uniform_part(graph *g, term condition) {
    if (!term_varies(g, condition)) return condition;
    decision *entry = cached(g, condition, NO_TERM, UNIFORM_PART);
    if (holds(entry, condition, NO_TERM, UNIFORM_PART)) return entry->result;
    term_spend(g, 1);
    term_branches c = term_branches_of(g, condition);
    term_descend(g);
    term high = term_uniform_part(g, c.then), low = term_uniform_part(g, c.otherwise);
    term_ascend(g);
    term result = term_varies(g, c.atom) ? term_either(g, high, low) : test(g, c.atom, high, low);
    *entry = (decision){condition, NO_TERM, UNIFORM_PART, result};
    return result;
}

/* Skips the choices at the top of an arm that its condition decides. */
static term arm_under(graph *g, term arm, term condition) {
    while (term_is(g, arm, TERM_CHOICE)) {
        term inner = term_both(g, term_arg(g, arm, 0), condition);
        if (inner != TERM_FALSE && inner != condition) break;
        arm = term_arg(g, arm, inner == condition ? 1 : 2);
    }
    return arm;
}

term term_under(graph *g, term t, term given) {
    if (term_width(g, t) != WIDTH_BOOL) return arm_under(g, t, given);
    term both = term_both(g, t, given);
    return both == TERM_FALSE ? TERM_FALSE : both == given ? TERM_TRUE : term_given(g, t, given);
}

/* If the arm is a choice with `other` on one side: when it gives that, and what it gives else. */
static bool shares_arm(graph *g, term arm, term other, term *when, term *rest) {
    const term_node *node = term_at(g, arm);
    if (node->op != TERM_CHOICE || (node->args[1] != other && node->args[2] != other)) return false;
    bool first = node->args[1] == other;
    *when = first ? node->args[0] : term_not(g, node->args[0]);
    *rest = node->args[first ? 2 : 1];
    return true;
}

term term_choice(graph *g, term condition, term then, term otherwise) {
    if (term_width(g, then) == WIDTH_BOOL) return term_if(g, condition, then, otherwise);
    for (;;) {
        if (condition == TERM_TRUE || then == otherwise) return then;
        if (condition == TERM_FALSE) return otherwise;
        term_spend(g, 1);
        term opposite = term_not(g, condition), when, rest;
        then = arm_under(g, then, condition);
        otherwise = arm_under(g, otherwise, opposite);
        if (then == otherwise) return then;
        if (shares_arm(g, then, otherwise, &when, &rest)) {
            condition = term_unless(g, condition, when);
            then = rest;
        } else if (shares_arm(g, otherwise, then, &when, &rest)) {
            condition = term_either(g, condition, when);
            otherwise = rest;
        } else if (holds_when_no_atom_does(g, condition)) {
            return term_intern(g, TERM_CHOICE, term_width(g, then), 0,
                               TERM_LIST(opposite, otherwise, then));
        } else {
            return term_intern(g, TERM_CHOICE, term_width(g, then), 0,
                               TERM_LIST(condition, then, otherwise));
        }
    }
}
