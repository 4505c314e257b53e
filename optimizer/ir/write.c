/* Encodes the IR, putting back the markers and records that it keeps aside. */
#include <assay/unstable/ir.h>

typedef struct writer {
    assay_arena *arena;
    const assay_module *m;
    assay_words out;
    assay_location in_force;
    assay_id next_spare_id, highest_id;
    assay_id *dense_ids; /* NULL keeps the ids */
} writer;

static inline assay_id output_id(writer *w, assay_id id) {
    if (!w->dense_ids) return id;
    if (!w->dense_ids[id]) w->dense_ids[id] = w->next_spare_id++;
    return w->dense_ids[id];
}

static inline uint32_t *add_words(writer *w, uint32_t opcode, uint32_t length) {
    if (length > UINT16_MAX)
        assay_fail(w->arena->context, ASSAY_PAST_LIMIT, "%s is too long to encode",
                   assay_opcode_name(opcode));
    assay_reserve(w->arena, &w->out, length);
    uint32_t *at = w->out.items + w->out.count;
    w->out.count += length;
    *at = length << 16 | opcode;
    return at + 1;
}

static inline uint32_t *encode(writer *w, const assay_inst *inst, assay_id id, uint32_t count) {
    uint32_t *at = add_words(w, inst->opcode, 1u + (assay_type(inst) != 0) + (id != 0) + count);
    if (assay_type(inst)) *at++ = output_id(w, assay_type(inst));
    if (id) *at++ = id;
    w->highest_id = ASSAY_MAX(w->highest_id, id);
    for (uint32_t i = 0; i < count; i++) at[i] = assay_word(inst, i);
    for (uint32_t i = 0; w->dense_ids && i < count; i++)
        if (assay_is_id(inst, i)) at[i] = output_id(w, at[i]);
    return at;
}

static inline void write_inst(writer *w, const assay_inst *inst) {
    encode(w, inst, inst->id ? output_id(w, inst->id) : ASSAY_NO_ID, inst->count);
}

static bool same_marker(const assay_inst *a, const assay_inst *b) {
    if (a == b) return true;
    if (!a || !b || a->count != b->count) return false;
    for (uint32_t i = 0; i < a->count; i++)
        if (assay_word(a, i) != assay_word(b, i)) return false;
    return true;
}

/* A marker may be written many times or never, so each takes the lowest id that nothing else has.
 */
static assay_id spare_id(writer *w) {
    for (; !w->dense_ids && w->next_spare_id < w->m->ids.count; w->next_spare_id++) {
        const assay_inst *def = assay_def(w->m, w->next_spare_id);
        if (!def || def->home == ASSAY_MARKERS) break;
    }
    return w->next_spare_id++;
}

/* `ending` is the number of the extended instruction that ends such a marker. */
static void switch_marker(writer *w, assay_inst **in_force, assay_inst *wanted, uint32_t ending) {
    if (wanted && assay_is_dead(wanted)) wanted = NULL;
    if (same_marker(*in_force, wanted)) return;
    if (!wanted && (*in_force)->opcode == SpvOpLine) {
        add_words(w, SpvOpNoLine, 1);
    } else if (!wanted) {
        encode(w, *in_force, spare_id(w), 2)[1] = ending;
    } else {
        encode(w, wanted, wanted->id ? spare_id(w) : ASSAY_NO_ID, wanted->count);
    }
    *in_force = wanted;
}

/* Extended instructions may not come among phis and variables, nor outside a block. */
static inline void write_location(writer *w, const assay_inst *inst, bool with_extended) {
    if (!w->m->sections[ASSAY_MARKERS].first) return;
    assay_location wanted = inst->location ? *inst->location : (assay_location){0};
    if (with_extended) {
        switch_marker(w, &w->in_force.scope, wanted.scope, ShaderDebugInfoDebugNoScope);
        switch_marker(w, &w->in_force.debug_line, wanted.debug_line, ShaderDebugInfoDebugNoLine);
    }
    switch_marker(w, &w->in_force.line, wanted.line, 0);
}

static void write_records(writer *w, const assay_inst *holder) {
    for (const assay_inst *record = holder->records; record; record = record->next) {
        write_location(w, record, true);
        write_inst(w, record);
    }
}

static void write_block(writer *w, const assay_block *block) {
    write_inst(w, block->label);
    const assay_inst *ordinary = assay_first_ordinary(block), *inst;
    for (inst = block->insts.first; inst != ordinary; inst = inst->next) {
        write_location(w, inst, false);
        write_inst(w, inst);
    }
    for (inst = block->insts.first; inst != ordinary; inst = inst->next) write_records(w, inst);
    for (; inst; inst = inst->next) {
        write_records(w, inst);
        write_location(w, inst, true);
        if (!inst->next && block->merge) write_inst(w, block->merge);
        write_inst(w, inst);
    }
    w->in_force = (assay_location){0};
}

static void write_func(writer *w, const assay_func *f) {
    write_location(w, f->signature.label, false);
    write_inst(w, f->signature.label);
    assay_foreach_param (param, f) write_inst(w, param);
    assay_foreach_block (block, f) write_block(w, block);
    add_words(w, SpvOpFunctionEnd, 1);
    w->in_force = (assay_location){0};
}

static void write_module(writer *w) {
    const assay_module *m = w->m;

    assay_reserve(w->arena, &w->out, m->source ? m->source->word_count + 64 : 1024);
    w->out.count = ASSAY_HEADER_WORDS;
    for (unsigned section = 0; section <= ASSAY_TRAILER; section++) {
        if (section == ASSAY_TRAILER) {
            assay_foreach_func (f, m) write_func(w, f);
        }
        for (const assay_inst *inst = m->sections[section].first; inst; inst = inst->next) {
            if (section >= ASSAY_GLOBALS) write_location(w, inst, false);
            write_inst(w, inst);
        }
    }
    const uint32_t header[] = {ASSAY_MAGIC, m->version, m->generator, w->highest_id + 1, 0};
    memcpy(w->out.items, header, sizeof header);
}

assay_words assay_module_write(assay_arena *arena, const assay_module *m, uint32_t max_id_bound) {
    if (!max_id_bound) max_id_bound = ASSAY_MAX_ID;
    writer w = {.arena = arena, .m = m, .next_spare_id = 1};
    write_module(&w);
    bool may_have_gaps = m->wants_dense_ids && m->sections[ASSAY_MARKERS].first;
    if (w.highest_id < max_id_bound && !may_have_gaps) return w.out;

    w = (writer){.arena = arena, .m = m, .next_spare_id = 1};
    w.dense_ids = ASSAY_NEW_ARRAY(arena, assay_id, m->ids.count);
    write_module(&w);
    if (w.highest_id >= max_id_bound)
        assay_fail(arena->context, ASSAY_PAST_LIMIT,
                   "the output needs an id bound of %u, above the limit of %u (--max-id-bound)",
                   w.highest_id + 1, max_id_bound);
    return w.out;
}
