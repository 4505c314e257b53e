/* The history of each shared word, and the conflicts in it.
 *
 * Two plain accesses of whole words with neither a control barrier nor a hand-over between them
 * leave the values to chance, and end the run. Whatever else the memory model calls a race is
 * noted, and the run goes on: many shaders have one, and work. */
#include "machine.h"

static uint32_t now(const machine *m) { return m->ordering.log.count; }

static void log_event(machine *m, sync_event event) {
    event.group = m->group_number;
    assay_push(m->scratch, &m->ordering.log, event);
}

void interp_start_group(machine *m) {
    log_event(m, (sync_event){.kind = SYNC_GROUP_START});
    m->ordering.group_start = now(m);
    m->ordering.released_classes = 0;
}

static void log_barrier(machine *m, const interp_op *op, sync_kind kind, uint64_t lanes) {
    interp_semantics semantics = op->order.semantics;
    log_event(m,
              (sync_event){lanes, .wave = m->wave->number, .kind = kind, .semantics = semantics});
    if (semantics.effects & RELEASES) m->ordering.released_classes |= semantics.classes;
}

void interp_do_fence(machine *m, const interp_op *op) { log_barrier(m, op, SYNC_FENCE, m->active); }

/* An invocation must begin and then end an interlock exactly once. */
void interp_do_interlock(machine *m, const interp_op *op) {
    wave *w = m->wave;
    uint64_t wrong = w->interlocked | ~w->left_interlock;
    if (op->sub == SpvOpBeginInvocationInterlockEXT) {
        wrong = w->interlocked | w->left_interlock;
        w->interlocked |= m->active;
    } else if (op->sub == SpvOpEndInvocationInterlockEXT) {
        wrong = ~w->interlocked;
        w->interlocked &= ~m->active;
        w->left_interlock |= m->active;
    }
    if (wrong & m->active & ~w->helpers)
        interp_note(m, op, NOTE_INTERLOCK_NOT_ONCE, (assay_place){0});
}

static void mark_ordered(barrier_times *times, interp_semantics semantics, unsigned scope) {
    if (semantics.scope < scope || ~semantics.effects & (ACQUIRES | RELEASES)) return;
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        if (!(semantics.classes >> i & 1)) continue;
        times->ordered[i] = times->passed;
        if (!(~semantics.effects & (MAKES_AVAILABLE | MAKES_VISIBLE)))
            times->visible[i] = times->passed;
    }
}

void interp_pass_workgroup_barrier(machine *m, const interp_op *op) {
    log_barrier(m, op, SYNC_WORKGROUP_BARRIER, UINT64_MAX);
    m->ordering.group.passed = now(m);
    mark_ordered(&m->ordering.group, op->order.semantics, IN_WORKGROUP);
}

void interp_pass_subgroup_barrier(machine *m, const interp_op *op) {
    log_barrier(m, op, SYNC_SUBGROUP_BARRIER, m->active);
    for (uint32_t lane = 0; lane < m->width; lane += m->subgroup_size) {
        uint64_t lanes = interp_subgroup_lanes(m, lane) & m->wave->lanes;
        barrier_times *times = &m->wave->subgroups[lane / m->subgroup_size];
        if (lanes & m->active) times->passed = now(m);
        if (lanes && !(lanes & ~m->active)) mark_ordered(times, op->order.semantics, IN_SUBGROUP);
    }
}

/* An access in the making. */
typedef struct access {
    const interp_op *op;
    memory_word *word;
    accessor self;
    uint64_t taint;
    unsigned lane;
    bool writes;
} access;

/* The narrowest scope that holds the earlier access and one of this workgroup. */
static unsigned distance(const machine *m, accessor earlier, accessor later) {
    if (earlier.time < m->ordering.group_start) return IN_DEVICE;
    unsigned apart = earlier.position ^ later.position;
    return !apart ? IN_INVOCATION : apart < m->subgroup_size ? IN_SUBGROUP : IN_WORKGROUP;
}

static const barrier_times *subgroup_times(const machine *m, accessor of) {
    return &m->wave->subgroups[of.position % WAVE_LANES >> __builtin_ctz(m->subgroup_size)];
}

static bool is_behind_barrier(const machine *m, accessor earlier, accessor later) {
    unsigned apart = distance(m, earlier, later);
    return apart == IN_INVOCATION ||
           (apart <= IN_WORKGROUP && earlier.time < m->ordering.group.passed) ||
           (apart == IN_SUBGROUP && earlier.time < subgroup_times(m, later)->passed);
}

static unsigned class_of(assay_place place) {
    switch (assay_kind_of_place(place)) {
    case ASSAY_PLACE_TEXEL: return CLASS_IMAGE;
    case ASSAY_PLACE_WORKGROUP:
    case ASSAY_PLACE_TASK_PAYLOAD: return CLASS_WORKGROUP;
    case ASSAY_PLACE_OUTPUT:
    case ASSAY_PLACE_BUILTIN_OUTPUT: return CLASS_OUTPUT;
    default: return CLASS_BUFFER;
    }
}

/* Whether one barrier of this scope orders the pair with no more ado. */
static bool is_ordered_by(const barrier_times *times, unsigned scope, access_pair pair) {
    if (pair.earlier.time < times->visible[pair.class]) return true;
    bool is_available = (pair.earlier.access & ACCESS_SCOPE) >= scope;
    bool is_visible = pair.later_writes || (pair.later.access & ACCESS_SCOPE) >= scope;
    return pair.earlier.time < times->ordered[pair.class] &&
           (!pair.earlier_writes || (is_available && is_visible));
}

static bool is_plainly_ordered(const machine *m, access_pair pair, unsigned apart) {
    if (apart == IN_DEVICE || !(pair.earlier.access & pair.later.access & ACCESS_NON_PRIVATE))
        return false;
    return is_ordered_by(&m->ordering.group, IN_WORKGROUP, pair) ||
           (apart == IN_SUBGROUP && is_ordered_by(subgroup_times(m, pair.later), apart, pair));
}

/* A read since the write may have made it visible for this one too. */
static bool was_shown(machine *m, const access *a, access_pair pair) {
    if (!pair.earlier_writes || a->writes) return false;
    for (unsigned i = 0; i < 2; i++) {
        accessor read = a->word->history.reads[i];
        if (!(read.bytes & a->self.bytes) || !(read.access & ACCESS_SCOPE)) continue;
        access_pair through = {read, a->self, pair.class, .earlier_shows = true};
        if (interp_replay_order(m, through) == LOCATION_ORDERED) return true;
    }
    return false;
}

/* Whether the values are to chance if nothing lies between the two. */
static bool is_grave(access_pair pair, unsigned apart) {
    unsigned earlier = pair.earlier.access, later = pair.later.access;
    if ((pair.earlier.bytes & pair.later.bytes) != WHOLE_WORD || earlier & later & ACCESS_ATOMIC)
        return false;
    /* Which lane moves an element of a cooperative matrix is not the shader's choice. */
    if ((earlier | later) & ACCESS_COOPERATIVE && apart == IN_SUBGROUP) return false;
    /* A look at data whose hand-over has not come yet finds the old value, and a flag says so. */
    bool looks_early = earlier & ACCESS_AFTER_ACQUIRE && earlier & later & ACCESS_NON_PRIVATE;
    return pair.earlier_writes || !(earlier & ACCESS_ATOMIC || looks_early);
}

/* The place that notes know a word's memory by. Workgroup variables have no name that lasts. */
static assay_place memory_of(assay_place place) {
    assay_place_kind kind = assay_kind_of_place(place);
    return (assay_place){kind <= ASSAY_PLACE_TEXEL ? place.space : assay_space(kind, 0), 0};
}

static void check_conflict(machine *m, const access *a, accessor earlier, bool earlier_writes) {
    unsigned apart = distance(m, earlier, a->self);
    if (apart == IN_INVOCATION) return;
    unsigned scopes = ASSAY_MIN(earlier.access & ACCESS_SCOPE, a->self.access & ACCESS_SCOPE);
    if (earlier.access & a->self.access & ACCESS_ATOMIC && scopes >= apart) return;
    access_pair pair = {earlier, a->self, class_of(a->word->value.place), earlier_writes,
                        a->writes};
    if (is_plainly_ordered(m, pair, apart)) return;
    assay_place memory = memory_of(a->word->value.place);
    bool may_end_run = is_grave(pair, apart) && !is_behind_barrier(m, earlier, a->self);
    if (!may_end_run && interp_is_noted(m, NOTE_UNORDERED, memory)) return;
    order_strength strength = interp_replay_order(m, pair);
    if (strength == UNORDERED_ACCESS && may_end_run)
        interp_fault(m, a->op, a->lane, ASSAY_RUN_RACE, "a data race", a->taint);
    else if (strength == UNORDERED_ACCESS)
        interp_note(m, a->op, NOTE_UNORDERED, memory);
    else if (strength == HAPPENS_BEFORE && !was_shown(m, a, pair))
        interp_note(m, a->op, NOTE_INCOHERENT, memory);
}

static inline void check_conflicts(machine *m, const access *a, const accessor *earlier,
                                   bool earlier_writes) {
    for (unsigned i = 0; i < 2; i++)
        if (earlier[i].bytes & a->self.bytes) check_conflict(m, a, earlier[i], earlier_writes);
}

/* Keeps the two accesses that a later one is least likely to be ordered after. */
static void remember(const machine *m, accessor *slots, accessor self) {
    for (unsigned i = 0; i < 2; i++) {
        if (slots[i].bytes && distance(m, slots[i], self) != IN_INVOCATION) continue;
        if (slots[i].time == self.time && slots[i].access == self.access)
            self.bytes |= slots[i].bytes;
        if (slots[i].bytes & ~self.bytes) continue;
        slots[i] = self;
        return;
    }
    unsigned older = slots[1].time < slots[0].time;
    if (is_behind_barrier(m, slots[older], self))
        slots[older] = self;
    else if (distance(m, slots[0], self) > IN_SUBGROUP ||
             distance(m, slots[1], self) <= IN_SUBGROUP || is_behind_barrier(m, slots[1], self))
        slots[1] = self;
}

static void forget(accessor *slots, unsigned bytes) {
    slots[0].bytes &= ~bytes;
    slots[1].bytes &= ~bytes;
}

/* Memory that is reached through a Restrict pointer and in another way too must not change. */
static void check_restrict(machine *m, const interp_op *op, memory_word *word) {
    const uint32_t several = UINT32_MAX;
    uint32_t *way = &word->history.way;
    assay_place region = {word->value.place.index >> REGION_BITS, 0};
    if (op->c) interp_note(m, op, NOTE_RESTRICTED, region);
    *way = !*way || *way == op->c + 1 ? op->c + 1 : several;
    if (*way == several && (word->written || op->code == OP_STORE))
        interp_note(m, op, NOTE_RESTRICT_BROKEN, region);
}

static access begin_access(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                           unsigned bytes, uint64_t taint) {
    accessor self = {now(m), m->wave->number * WAVE_LANES + lane, m->access, bytes};
    if (m->wave->acquired >> lane & 1) self.access |= ACCESS_AFTER_ACQUIRE;
    if (m->entry->has_interlock && self.access & ACCESS_NON_PRIVATE &&
        !(m->wave->interlocked >> lane & 1))
        interp_note(m, op, NOTE_OUTSIDE_INTERLOCK, word->value.place);
    if (m->program->has_restrict && op->flags & PHYSICAL) check_restrict(m, op, word);
    return (access){op, word, self, taint, lane};
}

void interp_choose_access(machine *m, const interp_op *op, const interp_variable *variable) {
    uint32_t flags = variable ? variable->flags | variable->type->flags : 0;
    bool is_older = m->program->memory_model != SpvMemoryModelVulkan;
    /* Outputs and payloads cannot say that they are shared. */
    bool is_implied =
        variable && variable->shared &&
        (variable->storage == SpvStorageClassWorkgroup ? is_older : !variable->explicit_layout);
    m->access = op->order.access | (flags & IS_VOLATILE ? ACCESS_VOLATILE : 0);
    if (!(m->access & ACCESS_ATOMIC) &&
        (is_implied || (is_older && (flags & IS_COHERENT || m->access & ACCESS_VOLATILE))))
        m->access |= ACCESS_COHERENT;
}

void interp_track_read(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                       unsigned bytes, uint64_t taint) {
    if (m->wave->helpers >> lane & 1) return;
    access a = begin_access(m, op, lane, word, bytes, taint);
    access_history *history = &word->history;
    check_conflicts(m, &a, history->writes, true);
    check_conflicts(m, &a, history->atomic_writes, true);
    remember(m, history->reads, a.self);
}

void interp_track_write(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                        write_effect effect, unsigned bytes, uint64_t taint) {
    access a = begin_access(m, op, lane, word, bytes, taint);
    access_history *history = &word->history;
    a.writes = true;
    for (unsigned i = 0; effect == STAYS_UNDEFINED && i < 2; i++)
        m->report->may_race |=
            history->writes[i].bytes & bytes && !is_behind_barrier(m, history->writes[i], a.self);
    if (effect == CHANGES_VALUE) {
        check_conflicts(m, &a, history->writes, true);
        forget(history->writes, bytes);
    }
    check_conflicts(m, &a, history->reads, false);
    check_conflicts(m, &a, history->atomic_writes, true);
    forget(history->reads, bytes);
    forget(history->atomic_writes, bytes);
    /* A store of the same value takes the place of those that it is plainly ordered after. */
    for (unsigned i = 0; i < 2; i++)
        if (is_behind_barrier(m, history->writes[i], a.self)) history->writes[i].bytes &= ~bytes;
    remember(m, history->writes, a.self);
    history->sequence = 0;
}

/* Only an atomic that may carry something from a release to an acquire is logged. */
static void log_atomic(machine *m, const access *a, interp_semantics semantics, sync_kind kind) {
    uint32_t *last = &a->word->history.sequence;
    unsigned class = class_of(a->word->value.place);
    if (kind == SYNC_ATOMIC_WRITE) *last = 0;
    bool may_release = kind != SYNC_ATOMIC_READ && m->ordering.released_classes >> class & 1;
    if (!*last && !semantics.effects && !may_release) return;
    sync_event event = {1ull << a->lane, .sequence = now(m), .wave = m->wave->number,
                        .kind = kind,    .class = class,     .semantics = semantics};
    if (*last) {
        m->ordering.log.items[*last - 1].next = now(m);
        event.sequence = m->ordering.log.items[*last - 1].sequence;
    }
    log_event(m, event);
    if (*last || kind != SYNC_ATOMIC_READ) *last = now(m);
}

void interp_track_atomic(machine *m, const interp_op *op, unsigned lane, memory_word *word,
                         bool writes, uint64_t taint) {
    access a = begin_access(m, op, lane, word, WHOLE_WORD, taint);
    access_history *history = &word->history;
    bool failed = !writes && op->sub != SpvOpAtomicLoad;
    interp_semantics semantics = failed ? op->order.unequal : op->order.semantics;
    a.writes = writes;
    m->report->atomics_met |= m->invocations > 1;
    if (semantics.effects & ACQUIRES) m->wave->acquired |= 1ull << lane;
    log_atomic(m, &a, semantics,
               !writes                       ? SYNC_ATOMIC_READ
               : op->sub == SpvOpAtomicStore ? SYNC_ATOMIC_WRITE
                                             : SYNC_ATOMIC_UPDATE);
    check_conflicts(m, &a, history->writes, true);
    check_conflicts(m, &a, history->atomic_writes, true);
    if (writes) check_conflicts(m, &a, history->reads, false);
    remember(m, writes ? history->atomic_writes : history->reads, a.self);
}
