/* Walks over the graph. A term's arguments are older than it, and no walk recurses. */
#include "graph.h"

static term rebuilt_sum(graph *g, const term_node *node, const term *args) {
    term sum = term_constant(g, node->width, node->payload);
    for (uint32_t i = 0; i < node->count; i += 2)
        sum = term_add_scaled(g, sum, term_at(g, node->args[i])->payload, args[i + 1]);
    return sum;
}

static term rebuilt_access(graph *g, const term_node *node, const term *args) {
    term_address at = {args[AT_SPACE], args[AT_ELEMENT], args[AT_OFFSET]};
    if (node->op == TERM_HAZARD)
        return term_load(g, args[AT_MEMORY], at, node->payload >> HAZARD_DETAIL_SHIFT, 0).undefined;
    if (node->op == TERM_LOAD)
        return term_load(g, args[AT_MEMORY], at, node->width, node->payload).bits;
    scalar value = {args[STORE_VALUE], args[STORE_UNDEFINED]};
    return term_store(g, args[AT_MEMORY], at, value, node->payload);
}

static term rebuilt(graph *g, const term_node *node, const term *args) {
    term_op op = node->op;
    if (op == TERM_IF || op == TERM_CHOICE) return term_choice(g, args[0], args[1], args[2]);
    if (op == TERM_SUM) return rebuilt_sum(g, node, args);
    bool is_unwritten = op == TERM_HAZARD && term_hazard_kind(node) == HAZARD_UNWRITTEN;
    if (op == TERM_LOAD || op == TERM_STORE || is_unwritten) return rebuilt_access(g, node, args);
    if (op == TERM_PRODUCT) {
        term product = args[0];
        for (uint32_t i = 1; i < node->count; i++) product = term_multiply(g, product, args[i]);
        return product;
    }
    if (term_is_float_op(op))
        return term_float(g, op, node->width, node->payload, args, node->count);
    if (!term_is_integer_op(op))
        return term_intern(g, op, node->width, node->payload, args, node->count);
    return node->count == 1 ? term_unary(g, op, node->width, args[0])
                            : term_binary(g, op, args[0], args[1]);
}

term term_rebuild(graph *g, term t, const term *args) {
    const term_node *node = term_at(g, t);
    if (!memcmp(node->args, args, node->count * sizeof(term))) return t;
    g->anchor = node->anchor;
    term result = rebuilt(g, node, args);
    if (term_is(g, result, node->op)) term_at(g, result)->is_float |= node->is_float;
    return result;
}

static term image_of(term_rewriter *r, term t) {
    if (t <= TERM_TRUE || r->keeps(r->user, t)) return t;
    return (term)assay_map_get(&r->images, t);
}

term term_rewrite(term_rewriter *r, term root) {
    term known = image_of(r, root);
    if (known) return known;
    graph *g = r->g;
    uint32_t base = g->stack.count;
    term args[MOST_ARGUMENTS] = {0};
    assay_push(g->arena, &g->stack, root);
    while (g->stack.count > base) {
        term t = assay_last(&g->stack);
        if (image_of(r, t)) {
            g->stack.count--;
            continue;
        }
        const term_node *node = term_at(g, t);
        uint32_t height = g->stack.count;
        term_spend(g, 1);
        for (uint32_t i = node->count; i--;) {
            args[i] = image_of(r, node->args[i]);
            if (!args[i]) assay_push(g->arena, &g->stack, node->args[i]);
        }
        if (g->stack.count > height) continue;
        term image = r->finish(r->user, t, term_rebuild(g, t, args));
        *assay_map_at(r->arena, &r->images, t) = image;
    }
    return image_of(r, root);
}

void term_collect(graph *g, term root, unsigned which, uint32_t mark, assay_arena *arena,
                  assay_words *found) {
    if (term_at(g, root)->marks[which] == mark) return;
    term_at(g, root)->marks[which] = mark;
    uint32_t next = found->count;
    assay_push(arena, found, root);
    for (; next < found->count; next++) {
        const term_node *node = term_at(g, found->items[next]);
        term_spend(g, 1);
        for (uint32_t i = 0; i < node->count; i++) {
            term_node *argument = term_at(g, node->args[i]);
            if (argument->marks[which] == mark) continue;
            argument->marks[which] = mark;
            assay_push(arena, found, node->args[i]);
        }
    }
}
