/* The cells of a run's waves, which start as zeros.
 *
 * To clear them all would make each run of a large module cost as much as the module is long,
 * however little of it runs. So such a program keeps its cells between runs, and a run clears those
 * of the blocks that it ran. */
#include "machine.h"

enum {
    FEWEST_KEPT_CELLS = 2048, /* fewer are cleared faster than their blocks are looked up */
    WORDS_PER_UNIT_OF_COST = 64
};

void interp_allocate_wave(machine *m, wave *w, uint32_t cells) {
    w->cells = ASSAY_NEW_ARRAY(m->scratch, uint32_t, (size_t)cells * m->width);
    w->states = ASSAY_NEW_ARRAY(m->scratch, cell_state, cells);
}

static bool keeps_cells(const machine *m, uint32_t wave_count) {
    return wave_count == 1 && m->program->kept_cells && m->program->cell_count >= FEWEST_KEPT_CELLS;
}

void interp_take_cells(machine *m, wave *waves, uint32_t count) {
    const assay_program *program = m->program;
    size_t words = (size_t)program->cell_count * m->width;
    if (!keeps_cells(m, count)) {
        for (uint32_t i = 0; i < count; i++)
            interp_allocate_wave(m, &waves[i], program->cell_count);
        m->report->cost += count * words / WORDS_PER_UNIT_OF_COST;
        return;
    }
    interp_kept_cells *kept = program->kept_cells;
    if (kept->clear_words < words) {
        kept->cells = ASSAY_NEW_ARRAY(program->arena, uint32_t, words);
        kept->states = ASSAY_NEW_ARRAY(program->arena, cell_state, program->cell_count);
        kept->words = words;
    }
    kept->clear_words = 0;
    waves->cells = kept->cells;
    waves->states = kept->states;
}

static size_t clear(machine *m, wave *w, interp_cell_range range) {
    size_t count = range.end - range.first;
    memset(w->cells + (size_t)range.first * m->width, 0, count * m->width * sizeof *w->cells);
    memset(w->states + range.first, 0, count * sizeof *w->states);
    return count;
}

void interp_give_back_cells(machine *m, wave *waves, uint32_t count) {
    const assay_program *program = m->program;
    if (!keeps_cells(m, count)) return;
    size_t cleared = 0;
    /* A fault, or an invocation that ends in a callee, leaves blocks half done and unmarked. */
    if (m->stopped || m->ended_lanes) {
        cleared = clear(m, waves, (interp_cell_range){0, program->cell_count});
    } else {
        assay_foreach (interp_cell_range, range, &program->common_cells)
            cleared += clear(m, waves, *range);
        for (uint32_t i = 0; i <= program->labels.count / 64; i++)
            interp_foreach_lane (bit, m->blocks[i])
                cleared += clear(m, waves, program->block_cells.items[64 * i + bit]);
    }
    program->kept_cells->clear_words = program->kept_cells->words;
    m->report->cost += cleared * m->width / WORDS_PER_UNIT_OF_COST;
}
