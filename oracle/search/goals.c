/* Which comparisons are worth turning another way, and in what order. */
#include "search.h"

#include <math.h>

/* A site's word in `seen` holds, from the low bits up: the relations that it has had, the tries at
 * each target, the relations that it had without solving, and the last attempt that reached it. */
enum { TRY_SHIFT = 8, BY_CHANCE_SHIFT = 24 };
enum {
    MOST_TRIES = 3,         /* at one relation: each starts from another case */
    MOST_CLOSER_TRIES = 12, /* while they keep coming closer; four bits count them */
    MOST_GOALS = 16384      /* waiting, which is more than any budget reaches */
};

static const uint8_t targets[] = {EQUAL, JUST_LESS, JUST_GREATER, UNORDERED};

static bool is_at_boundary(const interp_comparison *c) {
    return c->relation & (EQUAL | JUST_LESS | JUST_GREATER);
}

static void add_goals(pair *p, goal g) {
    const interp_comparison *c = g.comparison;
    for (uint32_t i = 0; i < (c->is_case ? 1u : 3u + c->keeps_nan); i++) {
        g.relation = targets[i];
        if (c->relation & judge_witness(c, g.relation) ||
            p->goals.goals.count - p->goals.next >= MOST_GOALS)
            continue;
        /* A few goals for each way that the comparisons before it stood at their boundaries, and
         * more while the runs keep coming closer. */
        uint64_t key = assay_hash(g.boundaries * 0x100000001u, judge_site(c) * 4 + i) | 1ull << 63;
        uint64_t *count = assay_map_at(p->scratch, &p->sides[g.side].seen, key & ~1ull);
        float apart = (float)fmin(fabs(judge_gap(c, g.relation)), 1e38),
              closest = interp_float(*count >> 32);
        uint32_t added = *count;
        g.closer = added && apart < 0.75f * closest;
        if (added >= MOST_TRIES && !g.closer) continue;
        *count = assay_pair(interp_float_bits(!added || g.closer ? apart : closest), added + 1);
        assay_push(p->scratch, &p->goals.goals, g);
    }
}

/* A digest of the comparisons that stand at a boundary where no seed has had them; 0 if none do. */
static uint32_t rare_boundaries(const pair *p, unsigned which, const interp_comparisons *log) {
    uint64_t digest = 0;
    for (uint32_t i = 0; p->solving && i < log->count; i++) {
        const interp_comparison *c = &log->items[i];
        uint64_t by_chance = assay_map_get(&p->sides[which].seen, judge_site(c)) >> BY_CHANCE_SHIFT;
        unsigned rare = c->relation & ~by_chance &
                        (c->tests_equality ? EQUAL : EQUAL | JUST_LESS | JUST_GREATER);
        if (rare && !c->is_implied) digest = assay_hash(digest + rare, judge_site(c)) | 1;
    }
    return digest;
}

void judge_note_comparisons(pair *p, const assay_inputs *inputs, const run_result *const runs[2]) {
    p->noted++;
    for (unsigned which = BEFORE; which <= AFTER && runs[which]; which++) {
        const interp_comparisons *log = &runs[which]->report.comparisons;
        uint32_t rare = rare_boundaries(p, which, log);
        uint64_t context = rare;
        for (uint32_t i = 0; i < log->count; i++) {
            const interp_comparison *c = &log->items[i];
            uint64_t *seen = assay_map_at(p->scratch, &p->sides[which].seen, judge_site(c));
            bool repeats = *seen >> 32 == p->noted;
            *seen = assay_pair(p->noted, (uint32_t)*seen | (runs[AFTER] ? c->relation : 0));
            if (!p->solving) *seen |= (uint64_t)c->relation << BY_CHANCE_SHIFT;
            if (repeats) continue;
            add_goals(p, (goal){c, inputs, i, which,
                                .escapes = runs[which]->outcome.status == ASSAY_RUN_OUT_OF_FUEL,
                                .follows = rare, .boundaries = context});
            if (c->is_case ? c->relation & EQUAL : is_at_boundary(c))
                context = assay_hash(context + c->relation, judge_site(c));
        }
    }
}

/* False if some pair of the chain has tried the same. */
static bool is_first_attempt(pair *p, goal g) {
    const interp_comparison *c = g.comparison;
    uint64_t key = assay_hash(assay_hash(assay_hash(c->a + 1, c->b), c->taint),
                              g.inputs->seed + assay_pair(g.boundaries, g.relation)) >>
                   1;
    return !(*assay_map_at(p->judge->arena, &p->corpus->attempted, key))++;
}

/* Whether the relation is one that the comparison has never had, and is still worth a try. A new
 * boundary matters less than a new outcome, and waits for spare time. */
static bool is_urgent(pair *p, goal g) {
    static const uint8_t outcomes[] = {EQUAL, LESS, GREATER, UNORDERED};
    const interp_comparison *c = g.comparison;
    uint64_t *seen = assay_map_at(p->scratch, &p->sides[g.side].seen, judge_site(c));
    unsigned slot = 0;
    while (targets[slot] != g.relation) slot++;
    unsigned outcome = outcomes[slot], shift = TRY_SHIFT + 4 * slot;
    if (g.follows && outcome == EQUAL && c->tests_equality && !c->is_implied &&
        !(*seen >> BY_CHANCE_SHIFT & EQUAL) && *seen & EQUAL && !c->is_case)
        return true;
    if (*seen & outcome || (*seen >> shift & 15) >= (c->is_implied ? 1
                                                     : g.closer    ? MOST_CLOSER_TRIES
                                                                   : MOST_TRIES))
        return false;
    bool orders = outcome & (LESS | GREATER);
    if (c->tests_equality ? orders && *seen & (LESS | GREATER)
                          : c->mode == AS_FLOAT && outcome == EQUAL)
        return false;
    if (c->mode == AS_UNSIGNED && outcome == LESS && !c->b) return false;
    *seen += 1u << shift;
    return true;
}

bool judge_pursue(pair *p, bool spare) {
    goal_queue *queue = spare ? &p->spare_goals : &p->goals;
    while (queue->next < queue->goals.count) {
        goal *first = &queue->goals.items[queue->next++], g = *first;
        if (spare) {
            /* The newest goals lie deepest, so they come first every other time. */
            uint64_t random = assay_random(&p->corpus->random),
                     waiting = queue->goals.count - queue->next + 1;
            goal *other = first + (random & 1 ? waiting - 1 - (random >> 8) % ASSAY_MIN(waiting, 4)
                                              : (random >> 8) % waiting);
            g = *other;
            *other = *first;
        } else if (!is_urgent(p, g)) {
            if (p->spare_goals.goals.count < MOST_GOALS)
                assay_push(p->scratch, &p->spare_goals.goals, g);
            continue;
        }
        if (!is_first_attempt(p, g)) continue;
        p->solving = true;
        judge_solve(p, g);
        p->solving = false;
        return true;
    }
    return false;
}
