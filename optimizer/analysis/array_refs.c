/* Follows a variable's pointers and records each reference as a path of positions in a tree. */
#include <assay/unstable/analysis.h>
#include <assay/unstable/array_refs.h>
#include <assay/unstable/edit.h>
#include <assay/unstable/types.h>
#include <stdlib.h>

enum { MOST_STEPS = 512 }; /* of one query, after which the element counts as referenced */

struct assay_array_node {
    uint64_t position;
    assay_array_node *parent, *first_child, *next_sibling, *any;
    uint32_t number, depth;
    bool is_whole;  /* all below it is referenced */
    bool is_marked; /* something is */
};

typedef assay_array_node node;
typedef ASSAY_VEC(node *) nodes;

typedef struct pointer {
    assay_id id;
    node *at;
} pointer;

typedef struct finder {
    assay_arena *arena;
    const assay_module *m;
    assay_array_refs *refs;
    bool only_reads;
    ASSAY_VEC(pointer) pending;
} finder;

uint64_t assay_index_position(const assay_module *m, assay_id index, uint64_t size) {
    uint64_t bits;
    if (!assay_const_bits(m, index, &bits) ||
        bits >> (assay_bit_width(m, assay_type_of(m, index)) - 1) || bits >= UINT32_MAX ||
        (size != ASSAY_UNKNOWN_SIZE && bits >= size))
        return ASSAY_ANY_POSITION;
    return bits;
}

static uint64_t child_key(const node *parent, uint64_t position) {
    return assay_pair(parent->number, (uint32_t)position);
}

static node *find_child(const assay_array_refs *refs, const node *parent, uint64_t position) {
    if (position >= UINT32_MAX) return NULL;
    uint64_t number = assay_map_get(&refs->children, child_key(parent, position));
    return number ? refs->nodes.items[number] : NULL;
}

static node *add_node(finder *f, node *parent, uint64_t position) {
    node *n = ASSAY_NEW(f->arena, node);
    *n = (node){position, parent, .number = f->refs->nodes.count,
                .depth = parent ? parent->depth + 1 : 0};
    assay_push(f->arena, &f->refs->nodes, n);
    return n;
}

static node *descend(finder *f, node *parent, uint64_t position) {
    if (position == ASSAY_ANY_POSITION)
        return parent->any ? parent->any : (parent->any = add_node(f, parent, position));
    node *child = find_child(f->refs, parent, position);
    if (child) return child;
    child = add_node(f, parent, position);
    *assay_map_at(f->arena, &f->refs->children, child_key(parent, position)) = child->number;
    return child;
}

/* Only marked nodes are listed among their parent's children. */
static void mark(node *n) {
    n->is_whole = true;
    for (; n && !n->is_marked; n = n->parent) {
        n->is_marked = true;
        if (!n->parent || n->parent->any == n) continue;
        n->next_sibling = n->parent->first_child;
        n->parent->first_child = n;
    }
}

/* Whoever gets such a pointer may step it to the elements beside it. */
static bool can_step(const assay_module *m, assay_id id) {
    uint32_t storage = assay_word(assay_def(m, assay_type_of(m, id)), 0);
    return assay_has_capability(m, SpvCapabilityAddresses) ||
           ((storage == SpvStorageClassWorkgroup || storage == SpvStorageClassStorageBuffer) &&
            (assay_has_capability(m, SpvCapabilityVariablePointers) ||
             assay_has_capability(m, SpvCapabilityVariablePointersStorageBuffer)));
}

static void follow_use(finder *f, const assay_use *use, node *at) {
    const assay_inst *user = use->user;
    const assay_array_refs *refs = f->refs;
    if (use->index == 0 && (assay_is_access_chain(user) || user->opcode == SpvOpCopyObject)) {
        for (uint32_t i = 1; i < user->count && at->depth < refs->dimensions; i++)
            at = descend(f, at,
                         assay_index_position(f->m, assay_word(user, i), refs->sizes[at->depth]));
        if (!assay_is_used(f->m, user->id) && !f->only_reads) mark(at);
        assay_push(f->arena, &f->pending, (pointer){user->id, at});
        return;
    }
    bool is_target =
        use->index == 0 && (user->opcode == SpvOpStore || user->opcode == SpvOpCopyMemory);
    bool is_access = is_target || user->opcode == SpvOpLoad || user->opcode == SpvOpCopyMemory ||
                     user->opcode == SpvOpArrayLength ||
                     assay_opcode_class(user->opcode) == ASSAY_CLASS_ATOMIC;
    if (is_target && f->only_reads) return;
    bool steps = assay_opcode_class(user->opcode) == ASSAY_CLASS_MEMORY &&
                 user->opcode != SpvOpImageTexelPointer && user->opcode != SpvOpStore;
    mark(!is_access && (steps || can_step(f->m, use->word)) ? refs->nodes.items[0] : at);
}

static void read_sizes(finder *f, assay_id type) {
    ASSAY_VEC(uint64_t) sizes = {0};
    for (; type && (assay_opcode_of(f->m, type) == SpvOpTypeArray ||
                    assay_opcode_of(f->m, type) == SpvOpTypeRuntimeArray);
         type = assay_element_type(f->m, type, 0))
        assay_push(f->arena, &sizes, assay_element_count(f->m, type));
    f->refs->sizes = sizes.items;
    f->refs->dimensions = sizes.count;
}

/* OpReportIntersectionKHR reads the hit attributes without naming them. */
static bool is_reported(const assay_module *m, const assay_inst *variable) {
    if (variable->opcode != SpvOpVariable ||
        assay_word(variable, 0) != SpvStorageClassHitAttributeKHR)
        return false;
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS)
        if (assay_word(entry, 0) == SpvExecutionModelIntersectionKHR) return true;
    return false;
}

assay_array_refs *assay_find_array_refs(assay_arena *arena, const assay_module *m,
                                        const assay_inst *variable, unsigned flags) {
    finder f = {arena, m, ASSAY_NEW(arena, assay_array_refs),
                .only_reads = flags & ASSAY_ONLY_READS};
    read_sizes(&f, assay_pointee(m, assay_type(variable)));
    node *root = add_node(&f, NULL, 0);
    if (is_reported(m, variable)) mark(root);
    assay_push(arena, &f.pending, (pointer){variable->id, root});
    while (f.pending.count) {
        pointer p = assay_pop(&f.pending);
        /* Of the uses outside functions, only another global's definition hands the pointer on. */
        assay_foreach_use (use, m, p.id)
            if (use->user->block || use->user->id) follow_use(&f, use, p.at);
    }
    f.refs->is_referenced = root->is_marked;
    return f.refs;
}

/* ---- Queries ---- */

/* The number of elements in one position of a dimension; 0 if there is no numbering. */
static uint64_t stride_of(const assay_array_refs *refs, uint32_t dimension) {
    uint64_t stride = 1;
    for (uint32_t i = dimension + 1; i < refs->dimensions; i++) {
        if (!refs->sizes[i] || refs->sizes[i] > ASSAY_NO_LAST_ELEMENT / stride) return 0;
        stride *= refs->sizes[i];
    }
    return stride;
}

static uint64_t last_element(const assay_array_refs *refs) {
    if (!refs->dimensions) return 0;
    uint64_t stride = stride_of(refs, 0), size = refs->sizes[0];
    return stride && size && size <= ASSAY_NO_LAST_ELEMENT / stride ? size * stride - 1
                                                                    : ASSAY_NO_LAST_ELEMENT;
}

/* How many elements from this one on are known to be referenced, by the first path that has it. */
static uint64_t run_from(const assay_array_refs *refs, const node *n, uint64_t element,
                         uint64_t left_in_node) {
    if (!n || !n->is_marked) return 0;
    if (n->is_whole) return left_in_node;
    uint64_t stride = stride_of(refs, n->depth), rest = element % stride;
    if (n->any && n->any->is_whole) return left_in_node;
    uint64_t run = run_from(refs, find_child(refs, n, element / stride), rest, stride - rest);
    return run ? run : run_from(refs, n->any, rest, stride - rest);
}

bool assay_elements_are_referenced(const assay_array_refs *refs, uint64_t first, uint64_t last) {
    uint64_t end = last_element(refs);
    if (!refs->is_referenced || (refs->dimensions && !stride_of(refs, 0)))
        return refs->is_referenced;
    if (last > end) return false;
    for (uint64_t run; first <= last; first += run)
        if (!(run = run_from(refs, refs->nodes.items[0], first, end - first + 1))) return false;
    return true;
}

bool assay_element_is_referenced(const assay_array_refs *refs, uint64_t element) {
    return assay_elements_are_referenced(refs, element, element);
}

static bool meets(const assay_array_refs *refs, const node *n, const uint64_t *positions,
                  uint32_t count, uint32_t *steps) {
    if (!n || !n->is_marked) return false;
    if (n->is_whole || n->depth >= count || ++*steps > MOST_STEPS) return true;
    if (meets(refs, n->any, positions, count, steps)) return true;
    if (positions[n->depth] != ASSAY_ANY_POSITION)
        return meets(refs, find_child(refs, n, positions[n->depth]), positions, count, steps);
    for (const node *child = n->first_child; child; child = child->next_sibling)
        if (meets(refs, child, positions, count, steps)) return true;
    return false;
}

bool assay_sub_array_is_referenced(const assay_array_refs *refs, const uint64_t *positions,
                                   uint32_t count) {
    uint32_t steps = 0;
    return meets(refs, refs->nodes.items[0], positions, count, &steps);
}

/* ---- Ranges ---- */

typedef struct lister {
    assay_arena *arena, *scratch;
    const assay_array_refs *refs;
    assay_element_ranges result;
    uint32_t most_ranges;
    uint64_t end, steps_left;
} lister;

static void add_range(lister *l, uint64_t first, uint64_t last) {
    if (l->result.list.count && assay_last(&l->result.list).last + 1 == first)
        assay_last(&l->result.list).last = last;
    else
        assay_push(l->arena, &l->result.list, (assay_element_range){first, last});
}

static int by_position(const void *a, const void *b) {
    uint64_t x = (*(node *const *)a)->position, y = (*(node *const *)b)->position;
    return (x > y) - (x < y);
}

/* The last element of `count` positions from the one that starts at `first`. */
static uint64_t last_of(const lister *l, uint64_t first, uint64_t count, uint64_t stride) {
    return count > (l->end - first) / stride ? l->end : first + count * stride - 1;
}

static void list_nodes(lister *l, const nodes *active, uint64_t first, uint64_t last);

/* Positions that only dynamic indices reach all look alike, so if one is whole, all are. */
static void list_gap(lister *l, const nodes *dynamic, uint64_t first, uint64_t last,
                     uint64_t stride) {
    for (uint64_t at = first; dynamic->count && at <= last && l->result.is_exact; at += stride) {
        list_nodes(l, dynamic, at, last_of(l, at, 1, stride));
        assay_element_range *latest = &assay_last(&l->result.list);
        if (latest->first > at || latest->last != at + stride - 1) continue;
        latest->last = ASSAY_MAX(latest->last, last);
        return;
    }
}

/* `active` are marked nodes of one depth, which all describe the elements `first` to `last`. */
static void list_nodes(lister *l, const nodes *active, uint64_t first, uint64_t last) {
    if (!l->result.is_exact) return;
    if (l->result.list.count + 1 >= l->most_ranges || l->steps_left < active->count) {
        l->result.is_exact = false;
        add_range(l, first, l->end);
        return;
    }
    l->steps_left -= active->count;
    assay_foreach (node *const, n, active) {
        if (!(*n)->is_whole) continue;
        add_range(l, first, last);
        return;
    }
    assay_mark mark = assay_arena_mark(l->scratch);
    nodes dynamic = {0}, fixed = {0};
    assay_foreach (node *const, n, active) {
        if ((*n)->any && (*n)->any->is_marked) assay_push(l->scratch, &dynamic, (*n)->any);
        for (node *child = (*n)->first_child; child; child = child->next_sibling)
            assay_push(l->scratch, &fixed, child);
    }
    l->steps_left -= ASSAY_MIN(l->steps_left, fixed.count);
    if (fixed.count) qsort(fixed.items, fixed.count, sizeof(node *), by_position);

    uint64_t stride = stride_of(l->refs, active->items[0]->depth), next = first;
    uint32_t dynamic_count = dynamic.count;
    for (uint32_t i = 0; i < fixed.count && fixed.items[i]->position <= (last - first) / stride;) {
        uint64_t position = fixed.items[i]->position, start = first + position * stride;
        if (start > next) list_gap(l, &dynamic, next, start - 1, stride);
        for (; i < fixed.count && fixed.items[i]->position == position; i++)
            assay_push(l->scratch, &dynamic, fixed.items[i]);
        next = last_of(l, start, 1, stride) + 1;
        list_nodes(l, &dynamic, start, next - 1);
        dynamic.count = dynamic_count;
    }
    list_gap(l, &dynamic, next, last, stride);
    assay_arena_rewind(l->scratch, mark);
}

assay_element_ranges assay_referenced_ranges(assay_arena *arena, const assay_array_refs *refs,
                                             uint32_t most_ranges) {
    lister l = {.arena = arena,
                .refs = refs,
                .result = {.is_exact = true},
                .most_ranges = most_ranges,
                .end = last_element(refs),
                .steps_left = 64 * ((uint64_t)most_ranges + refs->nodes.count)};
    if (!refs->is_referenced) return l.result;
    if (refs->dimensions && !stride_of(refs, 0)) {
        add_range(&l, 0, l.end);
        return l.result;
    }
    l.scratch = assay_arena_create(arena->context);
    list_nodes(&l, &(nodes){refs->nodes.items, 1, 1}, 0, l.end);
    assay_arena_destroy(l.scratch);
    return l.result;
}
