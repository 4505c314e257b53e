/* Whether one access is ordered before another, by a replay of the barriers and atomics between.
 *
 * What is known of the earlier access spreads as *facts*: that it happened, that its write is
 * available in some domain. A release hands an invocation's facts to an atomic or a control
 * barrier, and an acquire takes them from there. Each fact travels under one storage class, and
 * passes only where the semantics name that class, as inter-thread-happens-before<SC> does. */
#include "machine.h"

/* A byte of these for each storage class. The domains are those of the earlier access. */
enum {
    HAPPENED = 1,
    AVAILABLE = 1, /* shifted left by the domain's scope */
    VISIBLE = 8,   /* the same, for a subgroup or workgroup of the invocation that knows it */
    IS_OWN = 64,   /* the last two are not handed on */
    IS_SEEN = 128
};
#define IN_EACH_CLASS 0x01010101u

typedef enum stage {
    KNOWN,
    RELEASED, /* by a fence of this scope and these classes */
    STORED,   /* in a release sequence, for those within this scope */
    PENDING /* received from so far away, by an atomic of one of these classes, but not acquired */
} stage;

enum { EARLIER_GROUP = UINT16_MAX, ALL_CLASSES = (1 << CLASS_COUNT) - 1 };

/* Facts that some lanes of a wave hold. */
typedef struct token {
    uint64_t lanes;
    uint32_t facts;
    uint32_t event; /* if stored: one of the sequence, not beyond the replay's position */
    uint16_t wave;
    uint8_t stage, scope, classes;
} token;

/* It goes on from where it was if the next question is about the same access. */
struct replay {
    ASSAY_VEC(token) tokens;
    accessor origin;
    uint32_t origin_facts, origin_group, position, group;
};

static uint32_t under_classes(unsigned classes) {
    uint32_t mask = 0;
    for (unsigned i = 0; i < CLASS_COUNT; i++) mask |= classes >> i & 1 ? 0xFFu << 8 * i : 0;
    return mask;
}

static unsigned under_any(uint32_t facts, unsigned classes) {
    facts &= under_classes(classes);
    return (facts | facts >> 8 | facts >> 16 | facts >> 24) & 0xFF;
}

static unsigned available_up_to(unsigned scope) { return (AVAILABLE << (scope + 1)) - 2; }

static unsigned visible_up_to(unsigned scope) {
    return (VISIBLE << (ASSAY_MIN(scope, IN_WORKGROUP) + 1)) - 2 * VISIBLE;
}

static uint32_t handed_over(uint32_t facts, unsigned distance) {
    return facts & ~((IS_OWN | IS_SEEN | visible_up_to(distance - 1)) * IN_EACH_CLASS);
}

static uint32_t sequence_of(const machine *m, const token *t) {
    return m->ordering.log.items[t->event].sequence;
}

static void add(machine *m, token added) {
    struct replay *r = m->ordering.replay;
    if (!added.lanes || !added.facts) return;
    assay_foreach (token, t, &r->tokens) {
        if (t->wave != added.wave || t->stage != added.stage || t->scope != added.scope ||
            t->classes != added.classes || t->facts != added.facts ||
            (t->stage == STORED && sequence_of(m, t) != sequence_of(m, &added)))
            continue;
        t->lanes |= added.lanes;
        return;
    }
    assay_push(m->scratch, &r->tokens, added);
}

static uint64_t whole_subgroups(const machine *m, uint64_t lanes) {
    uint64_t whole = 0;
    while (lanes & ~whole) whole |= interp_subgroup_lanes(m, __builtin_ctzll(lanes & ~whole));
    return whole;
}

/* The lanes of a wave that are in the earlier access's instance of a scope. */
static uint64_t lanes_of_domain(const machine *m, unsigned scope, uint32_t wave_number) {
    const struct replay *r = m->ordering.replay;
    if (scope == IN_DEVICE) return UINT64_MAX;
    if (r->group != r->origin_group) return 0;
    if (scope == IN_WORKGROUP) return UINT64_MAX;
    return wave_number == r->origin.position / WAVE_LANES
               ? interp_subgroup_lanes(m, r->origin.position % WAVE_LANES)
               : 0;
}

/* The token as far as it is at this stage, and held by lanes that take part in the event. */
static bool concerns(const sync_event *e, token *t, stage wanted) {
    if (t->stage != wanted) return false;
    if (e->kind != SYNC_WORKGROUP_BARRIER) t->lanes &= t->wave == e->wave ? e->lanes : 0;
    return t->lanes;
}

/* Visits a copy of each token that there was at the start. */
#define foreach_token(t, m)                                                                        \
    for (uint32_t i_ = 0, count_ = (m)->ordering.replay->tokens.count; i_ < count_; i_++)          \
        for (token t = (m)->ordering.replay->tokens.items[i_], *once_ = &(t); once_; once_ = NULL)

static void learn(machine *m, const token *t, uint64_t lanes, uint32_t facts) {
    add(m, (token){.lanes = lanes, .facts = facts, .wave = t->wave, .stage = KNOWN});
}

/* A write is made available by its own invocation, or further by one that shares a domain with it.
 */
static void make_available(machine *m, const sync_event *e) {
    interp_semantics s = e->semantics;
    uint32_t gained = available_up_to(s.scope) * IN_EACH_CLASS & under_classes(s.classes);
    foreach_token(t, m) {
        if (!concerns(e, &t, KNOWN)) continue;
        unsigned facts = under_any(t.facts, s.classes);
        uint64_t able = facts & IS_OWN ? UINT64_MAX : 0;
        for (unsigned scope = IN_SUBGROUP; scope <= s.scope; scope++)
            if (facts & AVAILABLE << scope) able |= lanes_of_domain(m, scope, t.wave);
        learn(m, &t, t.lanes & able, gained);
    }
}

/* The lanes of the token that find the write in their domain of this scope. */
static uint64_t lanes_that_find(const machine *m, const token *t, unsigned facts, unsigned scope) {
    if (scope <= IN_WORKGROUP && facts & VISIBLE << scope) return t->lanes;
    return facts & AVAILABLE << scope ? t->lanes & lanes_of_domain(m, scope, t->wave) : 0;
}

static void make_visible(machine *m, const sync_event *e) {
    interp_semantics s = e->semantics;
    foreach_token(t, m) {
        if (!concerns(e, &t, KNOWN)) continue;
        for (unsigned scope = IN_SUBGROUP; scope <= s.scope; scope++)
            learn(m, &t, lanes_that_find(m, &t, under_any(t.facts, s.classes), scope),
                  (IS_SEEN | visible_up_to(scope)) * IN_EACH_CLASS & under_classes(s.classes));
    }
}

static void acquire_pending(machine *m, const sync_event *e, interp_semantics s) {
    if (!(s.effects & ACQUIRES)) return;
    foreach_token(t, m) {
        if (concerns(e, &t, PENDING) && t.scope <= s.scope && t.classes & s.classes)
            learn(m, &t, t.lanes, t.facts & under_classes(s.classes));
    }
}

static void release_known(machine *m, const sync_event *e, stage to, uint32_t event) {
    interp_semantics s = e->semantics;
    if (!(s.effects & RELEASES)) return;
    foreach_token(t, m) {
        if (concerns(e, &t, KNOWN))
            add(m, (token){t.lanes, t.facts & under_classes(s.classes), event, t.wave, to, s.scope,
                           to == RELEASED ? s.classes : 0});
    }
}

static void pass_control_barrier(machine *m, const sync_event *e) {
    uint32_t waves = (m->invocations + WAVE_LANES - 1) / WAVE_LANES;
    bool is_wide = e->kind == SYNC_WORKGROUP_BARRIER;
    foreach_token(t, m) {
        if (!concerns(e, &t, RELEASED) || t.scope < IN_SUBGROUP) continue;
        add(m, (token){whole_subgroups(m, t.lanes) & e->lanes, handed_over(t.facts, IN_SUBGROUP), 0,
                       t.wave, PENDING, IN_SUBGROUP, ALL_CLASSES});
        for (uint32_t i = 0; is_wide && t.scope >= IN_WORKGROUP && i < waves; i++)
            add(m, (token){UINT64_MAX, handed_over(t.facts, IN_WORKGROUP), 0, i, PENDING,
                           IN_WORKGROUP, ALL_CLASSES});
    }
    /* Before the Vulkan model, shaders put a memory barrier ahead of the control barrier, and none
     * after it. */
    interp_semantics older = {IN_DEVICE, ALL_CLASSES, ACQUIRES};
    acquire_pending(m, e, m->program->memory_model == SpvMemoryModelVulkan ? e->semantics : older);
    release_known(m, e, RELEASED, 0);
}

static void read_sequence(machine *m, const sync_event *e) {
    interp_semantics s = e->semantics;
    foreach_token(t, m) {
        if (t.stage != STORED || sequence_of(m, &t) != e->sequence) continue;
        bool is_near = t.wave == e->wave && whole_subgroups(m, e->lanes) & t.lanes;
        unsigned distance = is_near                   ? IN_SUBGROUP
                            : t.wave != EARLIER_GROUP ? IN_WORKGROUP
                                                      : IN_DEVICE;
        if (distance > t.scope || distance > s.scope) continue;
        token got = {e->lanes,     handed_over(t.facts, distance), 0, e->wave, PENDING, distance,
                     1 << e->class};
        add(m, got);
        if (s.effects & ACQUIRES) learn(m, &got, got.lanes, got.facts & under_classes(s.classes));
    }
}

static void write_sequence(machine *m, const sync_event *e, uint32_t event) {
    foreach_token(t, m) {
        if (concerns(e, &t, RELEASED) && t.classes >> e->class & 1)
            add(m, (token){t.lanes, t.facts, event, t.wave, STORED,
                           ASSAY_MIN(t.scope, e->semantics.scope)});
    }
    release_known(m, e, STORED, event);
}

static void replay_event(machine *m, uint32_t index, unsigned class) {
    const sync_event *e = &m->ordering.log.items[index];
    unsigned effects = e->semantics.classes >> class & 1 ? e->semantics.effects : 0;
    if (effects & MAKES_AVAILABLE) make_available(m, e);
    if (e->kind >= SYNC_ATOMIC_READ) {
        if (e->kind != SYNC_ATOMIC_WRITE) read_sequence(m, e);
        if (e->kind != SYNC_ATOMIC_READ) write_sequence(m, e, index);
    } else {
        acquire_pending(m, e, e->semantics);
        release_known(m, e, RELEASED, 0);
        if (e->kind != SYNC_FENCE) pass_control_barrier(m, e);
    }
    if (effects & MAKES_VISIBLE) make_visible(m, e);
}

/* Only what is stored for the whole device outlives a workgroup, so the replay goes on at the next
 * event that may read some of that. */
static void leave_group(machine *m) {
    struct replay *r = m->ordering.replay;
    const sync_event *log = m->ordering.log.items;
    uint32_t kept = 0, resume = m->ordering.log.count;
    assay_foreach (token, t, &r->tokens) {
        if (t->stage != STORED || t->scope != IN_DEVICE) continue;
        while (log[t->event].next && log[t->event].next < r->position)
            t->event = log[t->event].next;
        if (log[t->event].next) resume = ASSAY_MIN(resume, log[t->event].next);
        t->wave = EARLIER_GROUP;
        r->tokens.items[kept++] = *t;
    }
    r->tokens.count = kept;
    r->position = resume;
    r->group = resume < m->ordering.log.count ? log[resume].group : m->group_number;
}

static unsigned facts_at_start(access_pair pair) {
    unsigned scope = pair.earlier.access & ACCESS_SCOPE;
    if (pair.earlier_shows) return HAPPENED | IS_SEEN | visible_up_to(scope);
    return HAPPENED | (pair.earlier_writes ? IS_OWN | available_up_to(scope) : 0);
}

static struct replay *start_replay(machine *m, access_pair pair) {
    if (!m->ordering.replay) m->ordering.replay = ASSAY_NEW(m->scratch, struct replay);
    struct replay *r = m->ordering.replay;
    uint32_t facts = facts_at_start(pair) << 8 * pair.class;
    if (facts == r->origin_facts && pair.earlier.time == r->origin.time &&
        pair.earlier.position == r->origin.position)
        return r;
    r->origin = pair.earlier;
    r->origin_facts = facts;
    r->position = pair.earlier.time;
    r->group = r->origin_group = m->ordering.log.items[r->position - 1].group;
    r->tokens.count = 0;
    learn(m, &(token){.wave = pair.earlier.position / WAVE_LANES},
          1ull << pair.earlier.position % WAVE_LANES, facts);
    return r;
}

/* By what the later access's invocation knows so far. */
static order_strength strength_known(const machine *m, access_pair pair) {
    uint64_t lane = 1ull << pair.later.position % WAVE_LANES;
    token own = {.lanes = lane, .wave = pair.later.position / WAVE_LANES};
    assay_foreach (token, t, &m->ordering.replay->tokens)
        if (t->stage == KNOWN && t->wave == own.wave && t->lanes & lane) own.facts |= t->facts;
    unsigned facts = under_any(own.facts, 1 << pair.class);
    if (!facts) return UNORDERED_ACCESS;
    if (!(pair.earlier.access & pair.later.access & ACCESS_NON_PRIVATE)) return HAPPENS_BEFORE;
    if (!pair.earlier_writes && !pair.earlier_shows) return LOCATION_ORDERED;
    if (!pair.later_writes && facts & IS_SEEN) return LOCATION_ORDERED;
    unsigned reach = pair.later_writes ? IN_DEVICE : pair.later.access & ACCESS_SCOPE;
    for (unsigned scope = IN_SUBGROUP; scope <= reach; scope++)
        if (lanes_that_find(m, &own, facts, scope)) return LOCATION_ORDERED;
    return HAPPENS_BEFORE;
}

order_strength interp_replay_order(machine *m, access_pair pair) {
    enum { EVENTS_PER_UNIT_OF_COST = 2 };
    struct replay *r = start_replay(m, pair);
    bool are_shared = pair.earlier.access & pair.later.access & ACCESS_NON_PRIVATE;
    order_strength best = are_shared ? LOCATION_ORDERED : HAPPENS_BEFORE, known = UNORDERED_ACCESS;
    uint64_t replayed = 0;
    for (;; replayed++) {
        if (r->group == m->group_number) known = strength_known(m, pair);
        if (known >= best || r->position == m->ordering.log.count) break;
        if (m->ordering.log.items[r->position].kind == SYNC_GROUP_START)
            leave_group(m);
        else
            replay_event(m, r->position++, pair.class);
    }
    m->report->cost += replayed / EVENTS_PER_UNIT_OF_COST;
    return known;
}
