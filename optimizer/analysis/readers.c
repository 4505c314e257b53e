/* The readers of a writer. The search spreads the writer's channels forward over the lanes of moves
 * and phis. A phi's lane is ambiguous if one of its inputs is a lane that the search did not reach,
 * and so is all that follows from it. */
#include "analysis/reaching_store.h"

typedef struct carrier {
    const assay_inst *inst;
    assay_channels holds[ASSAY_MAX_LANES]; /* the writer's channels that each lane may hold */
    assay_channels ambiguous;              /* lanes */
    bool is_queued;
} carrier;

typedef ASSAY_VEC(carrier *) carriers;

typedef struct search {
    assay_arena *arena;
    const assay_module *m;
    assay_map index_of; /* by id: 1 + its place in `all` */
    carriers all, pending;
    bool stops;
    assay_readers result;
} search;

static carrier *find(const search *s, assay_id id) {
    uint64_t index = assay_map_get(&s->index_of, id);
    /* NOLINTNEXTLINE(*NullDereference): the map holds only places in `all` */
    return index ? s->all.items[index - 1] : NULL;
}

static void reach(search *s, const assay_inst *inst, uint32_t lane, assay_channels holds,
                  bool is_ambiguous) {
    if (!holds) return;
    carrier *c = find(s, inst->id);
    if (!c) {
        c = ASSAY_NEW(s->arena, carrier);
        c->inst = inst;
        assay_push(s->arena, &s->all, c);
        *assay_map_at(s->arena, &s->index_of, inst->id) = s->all.count;
    }
    assay_channels ambiguous = (assay_channels)((unsigned)is_ambiguous << lane);
    if (!(holds & ~c->holds[lane]) && !(ambiguous & ~c->ambiguous)) return;
    c->holds[lane] |= holds;
    c->ambiguous |= ambiguous;
    if (!c->is_queued) assay_push(s->arena, &s->pending, c);
    c->is_queued = true;
}

static bool passes_on(const assay_module *m, const assay_inst *inst) {
    return inst->opcode == SpvOpPhi || inst->opcode == SpvOpCopyObject || assay_is_move(m, inst);
}

static void spread(search *s) {
    while (s->pending.count) {
        carrier *from = assay_pop(&s->pending);
        from->is_queued = false;
        assay_foreach_use (use, s->m, from->inst->id) {
            const assay_inst *user = use->user;
            if (!passes_on(s->m, user)) continue;
            for (uint32_t i = 0; i < assay_channel_count(s->m, user->id); i++) {
                uint32_t lane = i;
                if (user->opcode == SpvOpPhi || assay_move_source(s->m, user, &lane) == use)
                    reach(s, user, i, from->holds[lane], from->ambiguous >> lane & 1);
            }
        }
    }
}

/* An OpUndef is no writer. */
static void mark_joins(search *s, const carrier *phi) {
    for (uint32_t i = 0; i < phi->inst->count; i += 2) {
        if (assay_operand_def(s->m, phi->inst, i)->opcode == SpvOpUndef) continue;
        const carrier *input = find(s, assay_word(phi->inst, i));
        for (uint32_t lane = 0; lane < ASSAY_MAX_LANES; lane++)
            if (!input || !input->holds[lane]) reach(s, phi->inst, lane, phi->holds[lane], true);
    }
}

static void add_reader(search *s, assay_reader reader) {
    if (!reader.mask) return;
    s->result.is_ambiguous |= reader.is_ambiguous;
    if (!reader.is_ambiguous || !s->stops) assay_push(s->arena, &s->result.list, reader);
}

static void list_readers(search *s, const carrier *c) {
    uint32_t first = s->result.list.count;
    assay_foreach_use (use, s->m, c->inst->id) {
        if (passes_on(s->m, use->user)) continue;
        assay_channels lanes = assay_read_mask(s->m, use, ASSAY_ALL_CHANNELS);
        assay_reader reader = {use, 0, lanes & c->ambiguous};
        for (uint32_t i = 0; lanes >> i; i++)
            if (lanes >> i & 1) reader.mask |= c->holds[i];
        add_reader(s, reader);
    }
    /* A use list has the latest use first. */
    assay_reader *list = s->result.list.items;
    for (uint32_t low = first, high = s->result.list.count; low + 1 < high; low++, high--) {
        assay_reader swapped = list[low];
        list[low] = list[high - 1];
        list[high - 1] = swapped;
    }
}

static void start_at_loads(search *s, assay_module *m, const assay_inst *store,
                           assay_channels part) {
    assay_reached_reads reads = assay_find_reached_reads(s->arena, m, store, part);
    assay_foreach (const assay_reached_read, read, &reads) {
        if (read->first_channel == ASSAY_NOT_BY_CHANNEL) {
            add_reader(s, (assay_reader){read->pointer, read->mask, read->ambiguous != 0});
            continue;
        }
        const assay_inst *load = read->pointer->user;
        for (uint32_t i = 0; read->mask >> i; i++)
            if (read->mask >> i & 1)
                reach(s, load, (uint32_t)((int)i - read->first_channel), (assay_channels)(1u << i),
                      read->ambiguous >> i & 1);
    }
}

assay_readers assay_find_readers(assay_arena *arena, assay_module *m, const assay_inst *writer,
                                 assay_channels part, unsigned flags) {
    search s = {.arena = arena, .m = m, .stops = flags & ASSAY_STOP_AT_AMBIGUITY};
    part &= assay_write_mask(m, writer);
    if (writer->opcode == SpvOpStore) {
        start_at_loads(&s, m, writer, part);
    } else {
        for (uint32_t i = 0; part >> i; i++)
            reach(&s, writer, i, (assay_channels)(part & 1u << i), false);
    }
    spread(&s);
    for (uint32_t i = 0; i < s.all.count; i++)
        if (s.all.items[i]->inst->opcode == SpvOpPhi && s.all.items[i]->inst != writer)
            mark_joins(&s, s.all.items[i]);
    spread(&s);
    assay_foreach (carrier *, c, &s.all) list_readers(&s, *c);
    return s.result;
}
