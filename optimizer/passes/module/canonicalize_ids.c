/* Numbers each id by a hash of what it is, so that like things get like ids in different modules,
 * and the modules compress better together. The result does not depend on the input's ids. */
#include "declarations.h"

enum { SMALLEST_RANGE = 1 << 13, OPCODES_IN_WINDOW = 4 };

typedef struct numbering {
    assay_arena *arena;
    const assay_module *module;
    uint64_t *hashes; /* by id; 0 until its definition is seen */
    assay_words in_order;
    uint64_t function, window;
} numbering;

static uint64_t hash_contents(const numbering *n, const assay_inst *inst) {
    uint64_t hash = assay_hash(inst->opcode, n->hashes[assay_type(inst)]);
    for (uint32_t i = 0; i < inst->count; i++)
        hash = assay_hash(hash, assay_is_id(inst, i) ? n->hashes[assay_word(inst, i)]
                                                     : assay_word(inst, i));
    return hash;
}

/* A value in a function is known by the few opcodes up to it, so that an edit moves few ids. */
static uint64_t hash_of(numbering *n, const assay_inst *inst) {
    const char *name = assay_name(n->arena, n->module, inst->id);
    if (name && *name) return assay_hash_bytes(inst->opcode, name, strlen(name));
    if (!inst->block || inst->opcode == SpvOpFunction) return hash_contents(n, inst);
    return assay_hash(assay_hash(n->function, n->window), n->hashes[assay_type(inst)]);
}

static void hash_inst(void *user, assay_inst *inst) {
    numbering *n = user;
    if (inst->opcode == SpvOpFunction) n->window = 0;
    if (inst->block) n->window = n->window << (64 / OPCODES_IN_WINDOW) | inst->opcode;
    if (!inst->id) return;
    n->hashes[inst->id] = hash_of(n, inst) >> 1;
    if (inst->opcode == SpvOpFunction) n->function = n->hashes[inst->id];
    assay_push(n->arena, &n->in_order, inst->id);
}

static void canonicalize_ids(assay_run *run) {
    assay_module *m = run->module;
    numbering n = {run->scratch, m, ASSAY_NEW_ARRAY(run->scratch, uint64_t, m->ids.count)};
    assay_walk_insts(m, hash_inst, &n);

    uint32_t range = SMALLEST_RANGE;
    while (range / 2 < n.in_order.count) range *= 2;
    uint64_t *taken = assay_bits_create(n.arena, range);
    assay_bit_set(taken, ASSAY_NO_ID);
    assay_id *new_ids = ASSAY_NEW_ARRAY(n.arena, assay_id, m->ids.count);
    /* Ids with one hash go on where the last stopped, which keeps the search linear. */
    assay_map tries_by_hash = {0};
    bool moved = false;
    uint32_t limit = 1;
    assay_foreach (uint32_t, id, &n.in_order) {
        uint64_t *tries = assay_map_at(n.arena, &tries_by_hash, n.hashes[*id]);
        assay_id chosen = ASSAY_NO_ID;
        while (assay_bit(taken, chosen)) {
            uint64_t state = assay_hash(n.hashes[*id], (*tries)++);
            chosen = (assay_id)(assay_random(&state) % range);
        }
        assay_bit_set(taken, chosen);
        new_ids[*id] = chosen;
        moved |= chosen != *id;
        limit = ASSAY_MAX(limit, chosen + 1);
    }
    if (moved) assay_renumber(m, new_ids, limit);
}

const assay_pass assay_pass_canonicalize_ids = {
    .name = "canonicalize-ids",
    .summary = "Number ids by what they are, so that modules compress better together",
    .flags = ASSAY_PASS_IDEMPOTENT,
    .run_on_module = canonicalize_ids,
};
