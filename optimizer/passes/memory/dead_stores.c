/* Removes a store if, on every way on from it, the place is overwritten or ceases to exist before
 * anything can read it. */
#include <assay/unstable/alias.h>
#include <assay/unstable/pass.h>

enum { MAX_BLOCKS = 32 }; /* searched after each store, which keeps the pass linear */

typedef enum fate { MAY_BE_READ, OVERWRITTEN, UNTOUCHED } fate;

static fate fate_in_block(const assay_memory *memory, const assay_access_path *place,
                          uint32_t after, const assay_block *block) {
    assay_scan scan = assay_scan_between(memory, place, after, assay_terminator(block)->scratch);
    for (const assay_access *access; (access = assay_scan_next(&scan));) {
        if (access->reads) return MAY_BE_READ;
        if (access->place && assay_place_covers(access->place, place)) return OVERWRITTEN;
    }
    return UNTOUCHED;
}

static bool is_dead_store(const assay_memory *memory, const assay_access *store) {
    const assay_access_path *place = store->place;
    /* The store's own block comes a second time, from its start, if a loop leads back to it. */
    const assay_block *blocks[MAX_BLOCKS] = {store->inst->block};
    for (unsigned next = 0, count = 1; next < count; next++) {
        const assay_block *block = blocks[next];
        fate here = fate_in_block(memory, place, next ? block->scratch : store->position, block);
        if (here == MAY_BE_READ) return false;
        if (here == OVERWRITTEN) continue;
        if (!assay_next_target(assay_terminator(block), NULL) &&
            place->origin->storage_class != SpvStorageClassFunction)
            return false;
        assay_foreach_successor (target, block) {
            const assay_block *successor = assay_block_of(memory->module, target->word);
            /* In the next iteration the same index may have another value. */
            if (place->is_dynamic && successor->order <= block->order) return false;
            unsigned seen = 1;
            while (seen < count && blocks[seen] != successor) seen++;
            if (seen == MAX_BLOCKS) return false;
            if (seen == count) blocks[count++] = successor;
        }
    }
    return true;
}

static void eliminate_dead_stores(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_memory *memory = assay_memory_create(run->scratch, m, run->options->before_legalization);
    assay_find_accesses(memory, f);
    assay_foreach (assay_access *, at, &memory->plain) {
        assay_access *access = *at;
        if (!access->writes || !is_dead_store(memory, access) || !assay_allow(m, "dead store"))
            continue;
        assay_kill(m, access->inst);
        access->inst = NULL;
    }
}

const assay_pass assay_pass_eliminate_dead_stores = {
    .name = "eliminate-dead-stores",
    .summary = "Remove each store that is overwritten, or out of scope, before it can be read",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = eliminate_dead_stores,
};
