/* The type and constant tables: hash chains through the ids, keyed by opcode and operands. */
#include "ir/internal.h"

/* Enough to tell most composites apart, and a change to a long one stays cheap. */
enum { HASHED_WORDS = 16 };

static unsigned table_for(uint32_t opcode) {
    if (opcode == SpvOpTypeStruct || opcode == SpvOpTypeForwardPointer) return 0;
    if (opcode == SpvOpUndef || opcode == SpvOpConstantSampler ||
        assay_op_is(opcode, ASSAY_OP_CONSTANT))
        return ASSAY_CONSTANTS;
    return assay_opcode_class(opcode) == ASSAY_CLASS_TYPE_DECLARATION ? ASSAY_TYPES : 0;
}

static assay_intern_table *table_of(assay_module *m, unsigned analysis) {
    return analysis == ASSAY_TYPES ? &m->types : &m->constants;
}

static assay_id *bucket(const assay_intern_table *table, uint32_t opcode, assay_id type,
                        const uint32_t *words, uint32_t count) {
    uint64_t hash = assay_hash(count, assay_pair(opcode, type));
    for (uint32_t i = 0; i < count && i < HASHED_WORDS; i++) hash = assay_hash(hash, words[i]);
    return &table->buckets[hash >> 32 & (table->bucket_count - 1)];
}

static assay_id *bucket_of(const assay_intern_table *table, const assay_inst *inst) {
    uint32_t words[HASHED_WORDS];
    for (uint32_t i = 0; i < inst->count && i < HASHED_WORDS; i++) words[i] = assay_word(inst, i);
    return bucket(table, inst->opcode, assay_type(inst), words, inst->count);
}

static void file(assay_module *m, assay_intern_table *table, const assay_inst *inst) {
    assay_id *head = bucket_of(table, inst);
    m->ids.items[inst->id].next_in_table = *head;
    *head = inst->id;
    table->count++;
}

static void build(assay_module *m, unsigned analysis) {
    assay_intern_table *table = table_of(m, analysis);
    uint32_t count = 0, bucket_count = 64;
    assay_foreach_global (inst, m, ASSAY_GLOBALS) count += table_for(inst->opcode) == analysis;
    while (bucket_count < count * 2) bucket_count *= 2;
    *table = (assay_intern_table){ASSAY_NEW_ARRAY(m->arena, assay_id, bucket_count), bucket_count};
    /* Backwards, so that of two duplicates the earlier is found. */
    for (const assay_inst *inst = m->sections[ASSAY_GLOBALS].last; inst; inst = inst->previous)
        if (table_for(inst->opcode) == analysis) file(m, table, inst);
    m->valid |= analysis;
}

void assay_table_insert(assay_module *m, assay_inst *global) {
    if (!(m->valid & (ASSAY_TYPES | ASSAY_CONSTANTS))) return;
    unsigned analysis = table_for(global->opcode) & m->valid;
    if (!analysis) return;
    assay_intern_table *table = table_of(m, analysis);
    file(m, table, global);
    if (table->count > table->bucket_count) build(m, analysis);
}

void assay_table_remove(assay_module *m, assay_inst *global) {
    unsigned analysis = table_for(global->opcode) & m->valid;
    if (!analysis) return;
    assay_intern_table *table = table_of(m, analysis);
    assay_id *link = bucket_of(table, global);
    while (*link && *link != global->id) link = &m->ids.items[*link].next_in_table;
    if (*link) *link = m->ids.items[global->id].next_in_table;
    table->count--;
}

static bool matches(const assay_inst *inst, uint32_t opcode, assay_id type, const uint32_t *words,
                    uint32_t count) {
    if (inst->opcode != opcode || assay_type(inst) != type || inst->count != count) return false;
    for (uint32_t i = 0; i < count; i++)
        if (assay_word(inst, i) != words[i]) return false;
    return true;
}

assay_id assay_intern(assay_module *m, uint32_t opcode, assay_id type, const uint32_t *words,
                      uint32_t count) {
    unsigned analysis = table_for(opcode);
    if (analysis) {
        if (!(m->valid & analysis)) build(m, analysis);
        /* A second copy of any other type is invalid, whatever decorates the first. */
        bool may_repeat = analysis == ASSAY_CONSTANTS || opcode == SpvOpTypePointer ||
                          opcode == SpvOpTypeArray || opcode == SpvOpTypeRuntimeArray;
        for (assay_id id = *bucket(table_of(m, analysis), opcode, type, words, count); id;
             id = m->ids.items[id].next_in_table)
            if (matches(assay_def(m, id), opcode, type, words, count) &&
                !(may_repeat && assay_traits(m, id)))
                return id;
    }
    m->interning_edits++;
    return assay_emit_global(m, ASSAY_GLOBALS, opcode, type, words, count)->id;
}

const assay_inst *assay_find_stale_table_entry(const assay_module *m, unsigned analysis) {
    const assay_intern_table *table = analysis == ASSAY_TYPES ? &m->types : &m->constants;
    assay_arena *arena = assay_arena_create(m->arena->context);
    uint64_t *filed = assay_bits_create(arena, m->ids.count);
    const assay_inst *stale = NULL, *anywhere = m->sections[ASSAY_GLOBALS].first;
    for (uint32_t i = 0; i < table->bucket_count && !stale; i++) {
        for (assay_id id = table->buckets[i]; id; id = m->ids.items[id].next_in_table) {
            const assay_inst *def = id < m->ids.count ? assay_def(m, id) : NULL;
            if (!def || def->home != ASSAY_GLOBALS || table_for(def->opcode) != analysis ||
                assay_bit(filed, id) || bucket_of(table, def) != &table->buckets[i]) {
                stale = def ? def : anywhere;
                break;
            }
            assay_bit_set(filed, id);
        }
    }
    assay_foreach_global (inst, m, ASSAY_GLOBALS) {
        if (!stale && table_for(inst->opcode) == analysis && !assay_bit(filed, inst->id))
            stale = inst;
    }
    assay_arena_destroy(arena);
    return stale;
}
