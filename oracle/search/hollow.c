/* Runs that leave before the shader's work judge nothing. Says whether any did more, and if none
 * did, what stopped them. */
#include "search.h"

enum { MOST_NAMED = 4 }; /* inputs, in a reason */

/* If an entry point has stores, comparing its events or atomics alone does not do. */
static run_verdict needed(pair *p) {
    for (unsigned which = BEFORE; !p->needed && which <= AFTER; which++) {
        const flow *f = judge_flow(p, which);
        const uint64_t *blocks = judge_entry_blocks(p, which);
        for (uint32_t i = 0; i < f->count; i++)
            if (assay_bit(blocks, i) && f->blocks[i].effect > RUN_IDLE)
                p->needed = ASSAY_MAX(p->needed, f->blocks[i].effect);
    }
    return p->needed = ASSAY_MAX(p->needed, RUN_IDLE);
}

bool judge_shows_work(pair *p, run_verdict verdict) {
    return verdict == RUN_STORED || (verdict != RUN_SKIPPED && verdict >= needed(p));
}

const char *judge_inputs_to_pin(const pair *p, const assay_inputs *inputs, uint64_t taint) {
    assay_arena *arena = p->judge->arena;
    assay_text text = {0};
    uint32_t named = 0;
    /* Data that shares a taint with a constant is seldom the cause. */
    static const uint8_t kinds[][2] = {{ASSAY_PLACE_SPEC, ASSAY_PLACE_PUSH},
                                       {ASSAY_PLACE_BUFFER, ASSAY_PLACE_KIND_COUNT},
                                       {ASSAY_PLACE_DISPATCH, ASSAY_PLACE_DISPATCH}};
    for (uint32_t i = 0; i < ASSAY_COUNT(kinds); i++) {
        uint64_t explained = 0;
        assay_foreach (assay_input, input, &inputs->values) {
            assay_place_kind kind = assay_kind_of_place(input->place);
            if (named == MOST_NAMED || kind < kinds[i][0] || kind > kinds[i][1] ||
                !judge_may_influence(p, input, taint, UINT32_MAX))
                continue;
            assay_text_printf(arena, &text, "%s%s", named++ ? " or " : "; pin ",
                              assay_place_text(arena, input->place));
            explained |= interp_taint_of(input->place);
        }
        taint &= ~explained;
    }
    return named ? text.items : "";
}

/* A bit for each block that no judged run reached and that leads to the work, or does it. */
static uint64_t *find_ways_to_work(pair *p, const flow *f) {
    uint64_t *leads = assay_bits_create(p->scratch, f->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = f->count; b--;) {
            if (assay_bit(leads, b) || assay_bit(p->reached, b)) continue;
            bool does = f->blocks[b].effect >= p->needed;
            for (uint32_t i = 0; i < f->blocks[b].edge_count; i++)
                does |= assay_bit(leads, flow_edges(f, b)[i]);
            if (does) assay_bit_set(leads, b);
            changed |= does;
        }
    }
    return leads;
}

static const char *name_guard(pair *p, uint32_t block) {
    const assay_binary *binary = judge_program(p, BEFORE)->binary;
    const char *pins = "";
    assay_foreach (judged_case, judged, &p->judged_cases) {
        if (!assay_bit(judged->before->outcome.blocks, block)) continue;
        test_case w = p->corpus->cases.items[judged->index];
        run_result run = judge_run(p, BEFORE, p->scratch, w.inputs, w.fuel,
                                   (interp_options){.counts_visits = true});
        pins = judge_inputs_to_pin(p, w.inputs, run.report.visits[block].taint);
        break;
    }
    const assay_raw_inst *branch = &binary->insts[judge_flow(p, BEFORE)->blocks[block].last_inst];
    return assay_format(p->judge->arena, "no run got past the guard %s at %s%s",
                        assay_raw_id_text(p->scratch, binary, *assay_raw_operands(binary, branch)),
                        assay_raw_place(p->scratch, binary, branch), pins);
}

static const char *what_stopped(pair *p) {
    const flow *f = judge_flow(p, BEFORE);
    const uint64_t *leads = find_ways_to_work(p, f);
    for (uint32_t b = 0; p->stopped_blocks && b < f->count; b++)
        if (assay_bit(leads, b) && assay_bit(p->stopped_blocks, b)) return p->discarded_for;
    for (uint32_t b = 0; b < f->count; b++)
        for (uint32_t i = 0;
             assay_bit(p->reached, b) && flow_decides(f, b) && i < f->blocks[b].edge_count; i++)
            if (assay_bit(leads, flow_edges(f, b)[i])) return name_guard(p, b);
    return p->discarded_for ? p->discarded_for
                            : "what was stored did not count, or only the second module has any";
}

const char *judge_why_hollow(pair *p) {
    const char *name = judge_entry(p, BEFORE)->public.name;
    if (!p->judged)
        return assay_format(p->judge->arena, "no run of '%s' could be judged: %s", name,
                            p->discarded_for);
    return assay_format(p->judge->arena, "no run of '%s' compared %s: %s", name,
                        p->needed == RUN_STORED ? "a store" : "an effect", what_stopped(p));
}
