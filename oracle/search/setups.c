/* The search for set-ups under which a kernel does its work: which feature to try for next, when to
 * stop, and what to keep. An episode starts from the best set-up known to have its target, or to
 * reach the guard before it. */
#include "searcher.h"

#include <math.h>

enum {
    /* The search ends after so many attempts with nothing new, and more for each parameter. */
    PATIENCE = 24,
    PATIENCE_PER_PARAMETER = 12,
    MORE_PATIENCE = 6, /* times that, for a narrow difference or while much is unshown */
    FEW_UNSHOWN = 12,  /* one block in so many, as kernels have ways out that show no work */
    /* In the machine's units, of which about forty million take a second. */
    BUDGET = 16000000,
    BUDGET_FOR_NARROW = 32000000,
    BUDGET_FOR_MUCH = 80000000,
    BUDGET_WHILE_HOLLOW = 160000000,
    FEW_SHOWINGS = 16, /* of a narrow difference */
    /* An attempt's, at first: enough for a few trips through the whole module. */
    FIRST_FUEL = 16000,
    FUEL_PER_INSTRUCTION = 8,
    AIM = 40 /* how much more a block is worth where the modules differ */
};

static float worth_of(const searcher *s, uint32_t block) {
    enum { USUAL_SIZE = 8 };
    const flow_block *b = &s->flow->blocks[block];
    float size = 1 + (float)(b->last_inst - b->first_inst) / USUAL_SIZE;
    bool is_wanted = assay_bit(s->differing, block) || (!s->worked && b->effect > RUN_IDLE);
    return is_wanted ? AIM * size : size;
}

/* Callees come after their callers, and loops seldom matter, so one pass does. */
static void find_worths(searcher *s) {
    for (uint32_t b = s->flow->count; b--;) {
        s->worths[b] = s->features[of_block(b)].shown ? 0 : worth_of(s, b);
        for (uint32_t i = 0; s->worths[b] && i < s->flow->blocks[b].edge_count; i++)
            s->worths[b] = fmaxf(s->worths[b], s->worths[flow_edges(s->flow, b)[i]]);
    }
}

typedef struct lottery {
    target winner;
    double total;
} lottery;

static void enter(searcher *s, lottery *l, target t, double worth) {
    /* One set-up that cannot be mended is the best for all the blocks that only it reached. */
    double tried =
        1 + s->features[t.feature].episodes + (t.start->shows_work ? 0 : t.start->episodes);
    double odds = worth / (tried * tried);
    l->total += odds;
    if ((double)(assay_random(s->changer.random) >> 11) * 0x1p-53 * l->total < odds) l->winner = t;
}

/* It has no start if no run has reached anything. */
static target choose_target(searcher *s) {
    enum { SHOWN_DIVISOR = 8, FAULTY_DIVISOR = 8 };
    lottery l = {{0}, 0};
    find_worths(s);
    for (uint32_t b = 0; b < s->flow->count; b++) {
        const feature *own = &s->features[of_block(b)];
        const flow_block *block = &s->flow->blocks[b];
        if (!own->best) continue;
        /* What has been shown is still worth variations, the more so the rarer it is. */
        double tried = 1 + own->episodes;
        enter(s, &l, (target){of_block(b), b, .start = own->best},
              own->shown ? worth_of(s, b) * tried * tried / (SHOWN_DIVISOR + own->shown)
                         : s->worths[b] / FAULTY_DIVISOR);
        for (uint32_t i = block->call_count; flow_decides(s->flow, b) && i < block->edge_count;
             i++) {
            uint32_t next = flow_edges(s->flow, b)[i];
            const feature *behind = &s->features[of_block(next)];
            if (own->shown ? !behind->shown : !behind->best)
                enter(s, &l, (target){of_block(next), b, i - block->call_count, own->best},
                      s->worths[next] / (own->shown ? 1 : FAULTY_DIVISOR));
        }
        for (uint32_t more = 1; block->header && own->shown && more < FEATURES_OF_BLOCK; more++)
            if (!own[more].shown && own[more - 1].shown)
                enter(s, &l, (target){of_block(b) + more, b, .start = own[more - 1].best},
                      (double)AIM / SHOWN_DIVISOR);
    }
    return l.winner;
}

static bool has_unshown_difference(const searcher *s) {
    for (uint32_t b = 0; b < s->flow->count; b++)
        if (assay_bit(s->differing, b) && s->features[of_block(b)].shown < FEW_SHOWINGS)
            return true;
    return false;
}

/* Effort goes in proportion to what is still to be seen. */
bool judge_may_go_on(const searcher *s) {
    pair *p = s->p;
    uint64_t effort = p->judge->options.effort, budget = BUDGET, patience = effort;
    bool is_narrow = judge_is_narrow(p);
    bool lacks_much = is_narrow ? has_unshown_difference(s)
                                : s->flow->count - s->shown_blocks > s->flow->count / FEW_UNSHOWN;
    if (is_narrow || lacks_much) patience *= MORE_PATIENCE;
    if (is_narrow) budget = BUDGET_FOR_NARROW;
    if (lacks_much) budget = BUDGET_FOR_MUCH;
    if (!s->worked) budget = BUDGET_WHILE_HOLLOW;
    uint32_t own = s->changer.all->count - s->changer.all->of_dispatch;
    return !p->over && p->spent - s->start < budget * effort &&
           s->attempts - s->last_progress < patience * (PATIENCE + PATIENCE_PER_PARAMETER * own) &&
           (judge_is_hollow(p) || p->spent - s->spent_at_progress < patience * judge_allowance(p));
}

/* The best run that ended, of those with a feature that is not covered; or NULL. */
static const attempt *best_attempt(const searcher *s, const uint64_t *covered) {
    const attempt *best = NULL;
    for (uint32_t i = 0; i < s->feature_count; i++) {
        const attempt *a = s->features[i].best;
        if (a && a->run.outcome.status == ASSAY_RUN_DONE && !(covered && assay_bit(covered, i)) &&
            (!best || a->merit > best->merit))
            best = a;
    }
    return best;
}

/* In the first workgroup, every offset that hangs on its number is 0. */
static void reach_later_groups(searcher *s) {
    enum { TRIES = 6, GROWTH = 8 }; /* of the fuel, when each of three sizes doubles */
    pair *p = s->p;
    for (uint32_t axis = 0; axis < AXES; axis++) {
        const attempt *best = best_attempt(s, NULL);
        const feature *later = &s->features[of_axis(s->flow, axis)];
        if (!best || !best->shows_work) return;
        uint64_t limit = p->spent + judge_allowance(p) * p->judge->options.effort;
        for (uint32_t i = 0; i < TRIES && !p->over && p->spent < limit &&
                             (!later->best || later->best->feature_count < best->feature_count);
             i++) {
            setup next = best->setup;
            judge_take_later_group(s->changer, &next, axis, i);
            judge_attempt(s, &next, 0, GROWTH * judge_fuel_used(&best->run));
        }
    }
}

/* The best set-ups that have all features between them become test cases. */
static void keep_cover(searcher *s) {
    pair *p = s->p;
    corpus *c = p->corpus;
    uint64_t *covered = assay_bits_create(s->kept, s->feature_count);
    while (!p->over) {
        const attempt *best = best_attempt(s, covered);
        if (!best) return;
        for (uint32_t i = 0; i <= s->feature_count / 64; i++) covered[i] |= best->features[i];
        if (best->shows_work) c->setup_cost = ASSAY_MAX(c->setup_cost, best->run.report.cost);
        if (best->shows_work)
            assay_push(p->judge->arena, &c->best_setups,
                       (setup *)assay_copy(p->judge->arena, &best->setup, sizeof(setup)));
        c->fuel = ASSAY_MAX(c->fuel, 2 * judge_fuel_used(&best->run));
        const run_result *runs[2];
        judge_try(p, judge_inputs_of_setup(p, p->judge->arena, &best->setup), runs);
        if (runs[AFTER]) assay_last(&c->cases).is_essential = true;
    }
}

void judge_search_setups(pair *p) {
    enum { FRESH_WHILE_HOLLOW = 2, FRESH = 10 }; /* one episode in so many starts afresh */
    assay_context *context = p->scratch->context;
    const flow *f = judge_flow(p, BEFORE);
    searcher s = {p,
                  f,
                  {p->corpus->parameters, &p->corpus->random},
                  {assay_arena_create(context), assay_arena_create(context)},
                  assay_arena_create(context),
                  .differing = judge_differing_blocks(p),
                  .feature_count = of_axis(f, AXES),
                  .start = p->spent,
                  .spent_at_progress = p->spent};
    s.fuel = (FIRST_FUEL +
              FUEL_PER_INSTRUCTION * (uint64_t)judge_program(p, BEFORE)->binary->inst_count) *
             judge_waves(p);
    s.sizing = judge_sizing_taints(p, s.kept);
    s.features = ASSAY_NEW_ARRAY(s.kept, feature, s.feature_count);
    s.worths = ASSAY_NEW_ARRAY(s.kept, float, f->count);
    for (unsigned i = 0; i < 2; i++) s.empty[i] = assay_arena_mark(s.turns[i]);
    for (uint32_t i = 0; i < p->judge->options.setup_count && judge_may_go_on(&s); i++) {
        setup given;
        judge_draw_setup(s.changer, &given);
        judge_read_setup(s.changer.all, judge_given_setup(p, s.kept, i, 0), &given);
        judge_attempt(&s, &given, 0, MOST_FUEL);
    }
    while (judge_may_go_on(&s)) {
        bool is_fresh = !judge_below(&p->corpus->random, s.worked ? FRESH : FRESH_WHILE_HOLLOW);
        target t = is_fresh ? (target){0} : choose_target(&s);
        if (t.start) {
            s.features[t.feature].episodes++;
            t.start->episodes++;
        }
        judge_run_episode(&s, t);
    }
    reach_later_groups(&s);
    keep_cover(&s);
    assay_arena_destroy(s.kept);
    for (unsigned i = 2; i--;) assay_arena_destroy(s.turns[i]);
}

void judge_retry_setups(pair *p) {
    assay_arena *arena = assay_arena_create(p->scratch->context);
    assay_mark empty = assay_arena_mark(arena);
    uint64_t limit = p->spent + judge_allowance(p) * p->judge->options.effort;
    for (uint32_t i = 0; i < p->corpus->setups.count && !p->over && p->spent < limit; i++) {
        run_result run;
        test_case w = {judge_inputs_of_setup(p, arena, p->corpus->setups.items[i]), MOST_FUEL};
        judge_try_once(p, arena, w, (interp_options){0}, &run);
        assay_arena_rewind(arena, empty);
    }
    assay_arena_destroy(arena);
}
