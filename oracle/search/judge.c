/* A pair of modules, entry point by entry point. */
#include "search.h"
#include <assay/internal/judge.h>

enum { MOST_EFFORT = 1 << 20 }; /* keeps counts of attempts within 32 bits */

assay_judge *assay_judge_create(assay_arena *arena, const assay_judge_options *options) {
    assay_judge *judge = ASSAY_NEW(arena, assay_judge);
    judge->arena = arena;
    if (options) judge->options = *options;
    judge->options.effort = ASSAY_MIN(ASSAY_MAX(judge->options.effort, 1), MOST_EFFORT);
    return judge;
}

void assay_judge_sample(assay_judge *judge, uint32_t inputs) { judge->sample_size = inputs; }

void assay_judge_in_step(assay_judge *judge, bool in_step) { judge->in_step = in_step; }

static assay_subject *prepare(assay_arena *arena, const assay_binary *binary,
                              const assay_hooks *hooks) {
    assay_subject *subject = ASSAY_NEW(arena, assay_subject);
    subject->arena = arena;
    subject->program = assay_program_decode(arena, binary, hooks);
    return subject;
}

assay_subject *assay_subject_prepare(assay_judge *judge, assay_arena *arena,
                                     const assay_binary *binary) {
    (void)judge;
    return prepare(arena, binary, NULL);
}

static uint64_t key_of(const assay_program_entry *entry) {
    return assay_hash_bytes(entry->model, entry->name, strlen(entry->name)) >> 1;
}

static corpus *corpus_of(assay_judge *judge, const assay_program_entry *entry) {
    uint64_t *number = assay_map_at(judge->arena, &judge->corpus_by_name, key_of(entry));
    if (!*number) {
        corpus *created = ASSAY_NEW(judge->arena, corpus);
        created->random = assay_hash(judge->options.seed, entry->model + 1ull);
        assay_push(judge->arena, &judge->corpora, created);
        *number = judge->corpora.count;
    }
    return judge->corpora.items[*number - 1];
}

/* By key: 1 + the index of the entry. */
static assay_map index_entries(assay_arena *arena, const assay_program *program) {
    assay_map entries = {0};
    for (uint32_t i = program->entries.count; i--;)
        *assay_map_at(arena, &entries, key_of(&program->entries.items[i].public)) = i + 1;
    return entries;
}

static bool has_all_entries(pair *p, const assay_program *of, const assay_map *in,
                            const char *format) {
    assay_foreach (interp_entry, entry, &of->entries) {
        if (assay_map_get(in, key_of(&entry->public))) continue;
        assay_arena *arena = p->judge->arena;
        judge_report_interface(
            arena, p->judgement, &entry->public,
            assay_format(arena, "entry point '%s' is %s", entry->public.name, format));
        return false;
    }
    return true;
}

static void pool_constants(assay_judge *judge, const assay_program *before,
                           const assay_program *after) {
    judge->integers.count = judge->floats.count = 0;
    for (unsigned which = BEFORE; which <= AFTER; which++) {
        const assay_program *program = which == BEFORE ? before : after;
        assay_foreach (uint32_t, word, &program->integers)
            assay_push(judge->arena, &judge->integers, *word);
        assay_foreach (uint32_t, word, &program->floats)
            assay_push(judge->arena, &judge->floats, *word);
    }
}

static void leave_open(assay_judgement *judgement, const char *reason) {
    if (judgement->verdict != ASSAY_REFINES) return;
    judgement->verdict = ASSAY_INCONCLUSIVE;
    judgement->reason = reason;
}

/* A step of a chain is traced only if something hangs on that. */
static bool is_traced(const assay_judge *judge) {
    return !judge->sample_size && (!judge->in_step || judge->options.min_coverage);
}

static void judge_entry_point(pair p) {
    assay_arena *arena = p.judge->arena;
    const assay_program_entry *entry = &judge_entry(&p, BEFORE)->public;
    p.scratch = assay_arena_create(arena->context);
    p.corpus = corpus_of(p.judge, entry);
    const char *change = judge_entry_interface(&p);
    if (change) {
        judge_report_interface(arena, p.judgement, entry, change);
    } else if (!judge_lost_declaration(&p)) {
        judge_search(&p);
        if (!p.over && is_traced(p.judge)) judge_find_judged_blocks(&p);
        if (p.over && p.judgement->verdict != ASSAY_DIFFERS)
            leave_open(p.judgement, assay_format(arena, "not supported: %s", p.discarded_for));
        else if (!p.over && (p.judge->options.replays ? !p.judged : judge_is_hollow(&p)))
            leave_open(p.judgement, judge_why_hollow(&p));
        if (!p.over && is_traced(p.judge)) judge_list_setups(&p);
    }
    for (unsigned which = BEFORE; which <= AFTER; which++)
        if (p.sides[which].variant.arena) assay_arena_destroy(p.sides[which].variant.arena);
    assay_arena_destroy(p.scratch);
}

static assay_words labels_outside(const pair *p, const uint64_t *blocks) {
    const assay_program *program = judge_program(p, BEFORE);
    assay_words labels = {0};
    for (uint32_t i = 0; i < program->labels.count; i++)
        if (!assay_bit(blocks, i)) assay_push(p->judge->arena, &labels, program->labels.items[i]);
    return labels;
}

static void report_coverage(pair *p) {
    assay_judgement *judgement = p->judgement;
    assay_words unreached = labels_outside(p, p->reached);
    uint32_t count = judgement->block_count = judge_program(p, BEFORE)->labels.count;
    judgement->unreached = unreached.items;
    judgement->unreached_count = unreached.count;
    judgement->is_traced = is_traced(p->judge) && judgement->verdict != ASSAY_DIFFERS;
    if (!judgement->is_traced) return;
    assay_words unjudged = labels_outside(p, p->judged_blocks);
    judgement->unjudged = unjudged.items;
    judgement->unjudged_count = unjudged.count;
    uint32_t judged = count - unjudged.count, least = p->judge->options.min_coverage;
    if (100ull * judged < (uint64_t)least * count)
        leave_open(judgement, assay_format(p->judge->arena,
                                           "%u of %u blocks were judged, under the %u%% asked for",
                                           judged, count, least));
}

static void judge_modules(pair p) {
    const assay_program *before = judge_program(&p, BEFORE), *after = judge_program(&p, AFTER);
    assay_arena *arena = p.judge->arena;
    assay_map before_entries = index_entries(p.scratch, before),
              after_entries = index_entries(p.scratch, after);
    if (!has_all_entries(&p, before, &after_entries, "gone") ||
        !has_all_entries(&p, after, &before_entries, "new"))
        return;
    if (before->failure || after->failure) {
        leave_open(p.judgement, assay_format(arena, "cannot interpret %s",
                                             before->failure ? before->failure : after->failure));
        return;
    }
    const char *change = judge_module_interface(arena, p.scratch, before, after, p.terms);
    if (change) {
        judge_report_interface(arena, p.judgement, NULL, change);
        return;
    }
    pool_constants(p.judge, before, after);
    p.judged_blocks = assay_bits_create(p.scratch, before->labels.count);
    p.reached = assay_bits_create(p.scratch, before->labels.count);
    for (unsigned which = BEFORE; which <= AFTER; which++)
        p.sides[which].view = judge_view(p.scratch, before, after, p.terms, which);
    for (uint32_t i = 0; i < before->entries.count && p.judgement->verdict != ASSAY_DIFFERS; i++) {
        uint64_t key = key_of(&before->entries.items[i].public);
        if (assay_map_get(&before_entries, key) != i + 1) continue;
        p.sides[BEFORE].entry = i;
        p.sides[AFTER].entry = assay_map_get(&after_entries, key) - 1;
        judge_entry_point(p);
    }
    report_coverage(&p);
}

assay_judgement assay_judge_pair(assay_judge *judge, assay_subject *before, assay_subject *after,
                                 const assay_terms *terms) {
    static const assay_terms plain;
    assay_judgement judgement = {0};
    assay_arena *scratch = assay_arena_create(judge->arena->context);
    judge_modules((pair){.judge = judge,
                         .terms = terms ? terms : &plain,
                         .scratch = scratch,
                         .judgement = &judgement,
                         .sides = {{before}, {after}}});
    assay_arena_destroy(scratch);
    return judgement;
}

assay_judgement assay_judge_hooks(assay_judge *judge, assay_subject *subject,
                                  const assay_hooks *hooks, const assay_terms *terms) {
    assay_arena *scratch = assay_arena_create(judge->arena->context);
    assay_judge was = *judge;
    judge->in_step = true;
    judge->options.min_coverage = 0;
    assay_judgement judgement =
        assay_judge_pair(judge, subject, prepare(scratch, subject->program->binary, hooks), terms);
    judge->in_step = was.in_step;
    judge->options = was.options;
    assay_arena_destroy(scratch);
    return judgement;
}
