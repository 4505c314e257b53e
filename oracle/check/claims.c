#include "internal.h"
#include <assay/unstable/channels.h>
#include <assay/unstable/claims.h>
#include <assay/unstable/uniformity.h>

typedef struct maker {
    assay_arena *arena;
    const assay_module *m;
    assay_claims claims;
} maker;

static void claim_references(void *user, assay_inst *inst) {
    maker *k = user;
    if (inst->opcode != SpvOpVariable) return;
    /* A run reports an output's initializer as a store, though no code refers to the variable. */
    if (inst->count > 1 && assay_word(inst, 0) == SpvStorageClassOutput) return;
    const assay_array_refs *refs = assay_find_array_refs(k->arena, k->m, inst, 0);
    if (!refs->dimensions && refs->is_referenced) return;
    k->claims.refs[inst->id] = refs;
    /* Variables that nothing uses are too common to be worth runs of their own. */
    if (!assay_is_used(k->m, inst->id)) return;
    assay_element_ranges ranges = assay_referenced_ranges(k->arena, refs, 3);
    uint64_t count = 1;
    for (uint32_t i = 0; i < refs->dimensions; i++) count *= refs->sizes[i];
    k->claims.can_be_wrong |=
        ranges.list.count != 1 || !ranges.is_exact || ranges.list.items[0].first != 0 ||
        ranges.list.items[0].last != (count ? count - 1 : ASSAY_NO_LAST_ELEMENT);
}

static void claim_dead_channels(maker *k, assay_func *f, const assay_options *options) {
    assay_find_live_channels(k->arena, f, options, ASSAY_KEEP_UNUSED);
    assay_foreach_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!assay_type(inst) || !assay_bit_width(k->m, assay_type(inst)) ||
                !assay_is_used(k->m, inst->id))
                continue;
            k->claims.dead_channels[inst->id] =
                (uint16_t)(assay_write_mask(k->m, inst) & ~inst->scratch);
            k->claims.can_be_wrong |= k->claims.dead_channels[inst->id] != 0;
        }
    }
}

/* Junk differs among invocations, so a value with dead channels is left out. */
static void claim_uniformity(maker *k, assay_func *f) {
    assay_find_uniformity(f);
    assay_foreach_reachable_block (block, f) {
        assay_foreach_inst (inst, block) {
            if (!assay_type(inst) || !assay_bit_width(k->m, assay_type(inst)) ||
                !assay_is_used(k->m, inst->id) || k->claims.dead_channels[inst->id])
                continue;
            assay_uniformity own = assay_uniformity_at(k->m, inst->id, block);
            k->claims.agreeing[inst->id] = own == ASSAY_VARYING           ? ASSAY_AGREE_NONE
                                           : own == ASSAY_UNIFORM_IN_QUAD ? ASSAY_AGREE_IN_QUAD
                                           : own == ASSAY_UNIFORM_IN_SUBGROUP
                                               ? ASSAY_AGREE_IN_SUBGROUP
                                               : ASSAY_AGREE_ALL;
            /* Plain arithmetic on uniform buffers is too common to be worth runs of its own. */
            k->claims.can_be_wrong |= own != ASSAY_VARYING && (inst->opcode == SpvOpPhi ||
                                                               own == ASSAY_UNIFORM_IN_SUBGROUP);
        }
    }
}

/* There, several invocations may store one value to an output. Junk would make that a race. */
static bool shares_outputs(const assay_module *m) {
    assay_foreach_global (entry, m, ASSAY_ENTRY_POINTS) {
        uint32_t model = assay_word(entry, 0);
        if (model == SpvExecutionModelTessellationControl || model == SpvExecutionModelMeshNV ||
            model == SpvExecutionModelMeshEXT)
            return true;
    }
    return false;
}

assay_claims assay_make_claims(assay_arena *arena, const assay_binary *binary,
                               const assay_options *options) {
    assay_module *m = assay_module_load(arena, binary);
    maker k = {arena,
               m,
               {ASSAY_NEW_ARRAY(arena, uint16_t, binary->id_limit),
                ASSAY_NEW_ARRAY(arena, const assay_array_refs *, binary->id_limit)}};
    k.claims.agreeing = ASSAY_NEW_ARRAY(arena, uint8_t, binary->id_limit);
    assay_walk_insts(m, claim_references, &k);
    if (shares_outputs(m)) options = NULL;
    assay_foreach_func (f, m) {
        if (!f->entry) continue;
        claim_dead_channels(&k, f, options);
        claim_uniformity(&k, f);
    }
    return k.claims;
}

typedef struct watch {
    const assay_claims *claims;
    assay_id variable; /* of the first access that was not marked */
    uint64_t element;
    assay_id disputed; /* the first value on which invocations disagreed */
} watch;

static void on_access(void *user, assay_id variable, uint64_t first, uint64_t last) {
    watch *w = user;
    const assay_array_refs *refs = w->claims->refs[variable];
    if (w->variable || !refs || assay_elements_are_referenced(refs, first, last)) return;
    while (first < last && assay_element_is_referenced(refs, first)) first++;
    w->variable = variable;
    w->element = first;
}

static void on_disagreement(void *user, assay_id id) {
    watch *w = user;
    if (!w->disputed) w->disputed = id;
}

assay_finding *assay_test_claims(assay_arena *arena, assay_judge *judge, assay_subject *subject,
                                 const assay_binary *binary, const assay_claims *claims,
                                 const assay_options *options) {
    watch w = {claims};
    assay_hooks hooks = {.user = &w,
                         .access = on_access,
                         .dead_channels = claims->dead_channels,
                         .agreeing = claims->agreeing,
                         .disagreement = on_disagreement};
    assay_terms terms =
        assay_terms_of_passes(arena, options, &(assay_changes){ASSAY_CHANGED_LIVE_OUTPUTS});
    assay_judgement judgement = assay_judge_hooks(judge, subject, &hooks, &terms);
    assay_check_result result = {.input = binary};
    if (judgement.verdict == ASSAY_DIFFERS)
        return assay_add_finding(
            arena, &result, ASSAY_FINDING_INVARIANT, "live-channels",
            assay_format(arena, "live-channels: junk in the channels called dead matters: %s",
                         judgement.reason));
    if (w.disputed)
        return assay_add_finding(
            arena, &result, ASSAY_FINDING_INVARIANT, "uniformity",
            assay_format(arena, "uniformity: invocations disagreed on %s, which is called uniform",
                         assay_raw_id_text(arena, binary, w.disputed)));
    if (!w.variable) return NULL;
    return assay_add_finding(
        arena, &result, ASSAY_FINDING_INVARIANT, "array-refs",
        assay_format(arena, "array-refs: a run touched element %llu of %s, which is not marked",
                     (unsigned long long)w.element, assay_raw_id_text(arena, binary, w.variable)));
}
