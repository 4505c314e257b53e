/* A load of what was stored or loaded before, and not written since, is that value:
 *     OpStore %p %v ... %x = OpLoad %p          =>   %v
 *     OpStore %p %v ... %x = OpLoad %p[2]       =>   OpCompositeExtract %v 2
 * A store of the value that the place already holds goes too. */

#include <assay/unstable/motion.h>

enum {
    MAX_SCALARS = 1 << 16, /* bounds the walk over a type */
    MAX_UPDATE_LENGTH = 8  /* instructions followed from a load to its store, as in x += y */
};

/* A buffer may drop a store: one out of range under robust access, or a helper invocation's. */
static bool store_takes_effect(const assay_module *m, const assay_access_path *place) {
    return !assay_is_buffer_class(place->origin->storage_class) ||
           (place->in_bounds && !assay_has_stage(m, SpvExecutionModelFragment));
}

/* As in `x += y`. If the earlier store was dropped, so is this one, and the value is never seen. */
static bool is_only_stored_back(assay_memory *memory, const assay_access *load) {
    const assay_inst *value = load->inst;
    for (unsigned i = 0; i < MAX_UPDATE_LENGTH; i++) {
        const assay_use *use = assay_sole_use(memory->module, value->id);
        if (!use) return false;
        value = use->user;
        if (value->opcode == SpvOpStore)
            return assay_place_of(memory, assay_word(value, 0)) == load->place;
        if (!value->id || assay_effects(memory->module, value)) return false;
    }
    return false;
}

static const assay_access *find_source(assay_memory *memory, const assay_access *access) {
    const assay_module *m = memory->module;
    const assay_access_path *place = access->place;
    assay_scan scan = assay_scan_between(memory, place, 0, access->position);
    for (const assay_access *earlier; (earlier = assay_scan_previous(&scan));) {
        if (earlier->place && earlier->value && assay_place_covers(earlier->place, place) &&
            assay_dominates(earlier->inst->block, access->inst->block) &&
            assay_steps_are_literal(m, place, earlier->place->depth)) {
            if (earlier->writes && access->reads && !store_takes_effect(m, earlier->place) &&
                !is_only_stored_back(memory, access))
                return NULL;
            return assay_may_write_between(memory, place, earlier->inst, access->inst) ? NULL
                                                                                       : earlier;
        }
        if (earlier->writes) return NULL;
    }
    return NULL;
}

static void forward_to_load(assay_run *run, assay_access *access, const assay_access *source) {
    assay_module *m = run->module;
    assay_inst *load = access->inst;
    uint32_t depth = source->place->depth, extra = access->place->depth - depth;
    /* A relaxed load may have rounded what it read. */
    if (source->reads &&
        (assay_traits(m, source->inst->id) & ~assay_traits(m, load->id) & ASSAY_TRAIT_RELAXED))
        return;
    if (!assay_may_gain_users(m, source->value)) return;
    if (!extra) {
        if (assay_type_of(m, source->value) == assay_type(load) &&
            assay_can_replace(m, load, source->value) && assay_allow(m, "forward a value"))
            access->value = source->value;
        return;
    }
    if (assay_type_of(m, source->value) != source->place->type ||
        !assay_computable_scalars(m, source->place->type, MAX_SCALARS) ||
        !assay_allow(m, "forward a part of a value"))
        return;
    uint32_t *words = ASSAY_RAW_ARRAY(run->scratch, uint32_t, extra + 1);
    words[0] = source->value;
    memcpy(words + 1, access->place->steps + depth, extra * sizeof *words);
    assay_rewrite(m, load, SpvOpCompositeExtract, words, extra + 1);
}

static void forward_stores(assay_run *run, assay_func *f) {
    assay_module *m = run->module;
    assay_memory *memory = assay_memory_create(run->scratch, m, run->options->before_legalization);
    assay_find_accesses(memory, f);
    assay_foreach (assay_access *, at, &memory->plain) {
        assay_access *access = *at;
        assay_inst *inst = access->inst;
        const assay_access *source = find_source(memory, access);
        access->value = access->reads ? inst->id : assay_word(inst, 1);
        if (!source) continue;
        if (access->reads) {
            forward_to_load(run, access, source);
            if (assay_replace_uses(m, inst->id, access->value))
                assay_localize_handle(m, assay_def(m, access->value));
        } else if (source->place == access->place && source->value == access->value &&
                   assay_allow(m, "drop a store that changes nothing")) {
            assay_kill(m, inst);
            access->inst = NULL;
        }
    }
    /* Only now, since a replaced load was the nearest source for those after it. */
    assay_foreach (assay_access *, at, &memory->plain)
        if ((*at)->reads && (*at)->value != (*at)->inst->id) assay_kill(m, (*at)->inst);
}

const assay_pass assay_pass_forward_stores = {
    .name = "forward-stores",
    .summary = "Replace each load whose value was stored or loaded before by that value",
    .needs = ASSAY_CONTROL_FLOW,
    .preserves = ASSAY_CONTROL_FLOW | ASSAY_TABLES,
    .run_on_function = forward_stores,
};
